//! Runs generated API descriptors over HTTP.
//!
//! A generator turns each operation of a contract into one [`Operation`] of a [`catalog`]. A [`Call`] pairs
//! it with arguments and [`Client::execute`] sends it, so retries, time limits and the guard on
//! writes exist once. Whatever belongs to one API (its credentials, headers and error bodies) is
//! supplied as a [`Service`].

mod batches;
mod body;
mod call;
mod check;
mod client;
mod credential;
mod encode;
mod error;
mod events;
mod exchange;
#[cfg(feature = "sign-in")]
pub mod files;
mod items;
#[cfg(feature = "jq")]
#[doc(hidden)]
pub mod jq;
mod keyring;
mod lenient;
mod media;
mod middleware;
mod model;
pub mod number;
mod oauth;
mod page;
mod paging;
mod pool;
#[doc(hidden)]
pub mod rank;
#[doc(hidden)]
pub mod record;
mod reply;
#[doc(hidden)]
pub mod request;
pub mod reqwest;
mod retry;
mod rows;
#[cfg(feature = "server")]
pub mod server;
mod servers;
mod service;
#[cfg(feature = "sign-in")]
pub mod sign_in;
pub mod template;
pub mod text;
mod time;
pub mod unfinished;
#[doc(hidden)]
pub mod union;
mod whole;

pub use batches::Batches;
pub use beakr_catalog::{
    self as catalog, Api, Body, Described, Field, Kind, Location, Operation, Output, PageStyle, Paging, Scheme,
    SchemeKind, Security, Shape,
};
pub use call::{Call, Part};
pub use check::{Check, Formats};
pub use client::{Client, Writes};
pub use credential::{Credential, TokenProvider};
pub use error::{Error, ErrorKind, Result};
pub use events::{Event, Events};
pub use media::MediaTypes;
pub use middleware::{Middleware, Next};
pub use model::{Nullable, Secret};
pub use page::Page;
pub use pool::{Pool, http_client};
pub use reply::{MAX_REPLY_BYTES, Response};
pub use retry::backoff;
pub use rows::Rows;
pub use service::{Anonymous, Bearer, Service};
pub use time::DateTime;
pub use whole::Reply;

pub use bytes::Bytes;
pub use futures_util::future::BoxFuture;
pub use indexmap::IndexMap;
pub use serde_json::Value;
#[doc(hidden)]
pub use tokio;
pub use {http, jiff, serde, serde_json, uuid};
pub use {jiff::civil::Date, uuid::Uuid};

/// A JSON object. Its keys keep their order with the `preserve-order` feature, and are sorted without it.
pub type Object = serde_json::Map<String, Value>;

/// Its manifest and sources.
#[cfg(feature = "source")]
#[doc(hidden)]
pub static SOURCE: (&str, include_dir::Dir<'_>) =
    (include_str!("../Cargo.toml"), include_dir::include_dir!("$CARGO_MANIFEST_DIR/src"));
