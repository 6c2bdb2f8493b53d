//! An MCP server for the Beakr API, over stdio or streamable HTTP.
//!
//! ```no_run
//! # async fn example() -> beakr_sdk::Result<()> {
//! let options = beakr_mcp::Options::new(beakr_sdk::Beakr::builder().api_key("bk_live_..."));
//! beakr_mcp::serve_stdio(options).await
//! # }
//! ```
//!
//! A tool is a declaration in `tools/`, compiled against the contract, and one function in
//! `handlers`. A call passes through `session` (the protocol), `repair` (its arguments) and
//! `request` (its project, handler and budget).

mod catalog;
mod handlers;
mod http;
mod inputs;
mod listing;
mod options;
mod paging;
mod projects;
mod repair;
mod request;
mod server;
mod session;

pub use http::{Http, serve_http};
pub use listing::Selection;
pub use options::{Options, Updates};
pub use server::serve_stdio;

/// The reference of every tool and callable operation, as Markdown.
pub const REFERENCE: &str = include_str!(concat!(env!("OUT_DIR"), "/mcp-tools.md"));
