//! A typed, asynchronous client for the Beakr API.
//!
//! ```no_run
//! # async fn example() -> beakr_sdk::Result<()> {
//! let beakr = beakr_sdk::Beakr::from_env()?;
//! let project = beakr.projects().create("Research").description("Launch work").await?;
//! let mut files = beakr.files().list().project_id(project.id).stream();
//! while let Some(file) = files.try_next().await? {
//!     println!("{}", file.title);
//! }
//! # Ok(()) }
//! ```
//!
//! Required inputs are arguments and optional ones are setters. [`api`] and [`models`] are
//! generated from the contract; [`auth`], [`sessions`] and [`flows`] are written by hand.

pub mod auth;
#[cfg(feature = "blocking")]
pub mod blocking;
mod client;
mod credential;
#[doc(hidden)]
pub mod detached;
#[doc(hidden)]
pub mod files;
#[cfg(feature = "flows")]
pub mod flows;
#[cfg(feature = "flows")]
pub mod redact;
mod refusal;
#[cfg(feature = "flows")]
pub mod render;
mod service;
pub mod sessions;
pub mod text;

/// One module for each area of the API, with its requests and their descriptors.
#[allow(missing_docs, unused, non_upper_case_globals, clippy::all, rustdoc::all)]
pub mod api {
    include!(concat!(env!("OUT_DIR"), "/api.rs"));
}

/// The types that requests and replies are made of.
#[allow(missing_docs, unused, clippy::all, rustdoc::all)]
pub mod models {
    include!(concat!(env!("OUT_DIR"), "/models.rs"));

    impl From<&crate::Error> for ErrorCode {
        fn from(error: &crate::Error) -> Self {
            error.code().into()
        }
    }
}

pub use beakr_runtime as runtime;
pub use beakr_runtime::{BoxFuture, Call, Error, ErrorKind, Nullable, Reply, Result, Rows, Secret, Writes};
pub use client::{Beakr, Builder, DEFAULT_BASE_URL};
pub use credential::{DevIdentity, TokenProvider};
pub use refusal::{not_provided, optional_area};
