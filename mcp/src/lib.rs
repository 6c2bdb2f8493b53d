//! An MCP server for the Beakr API, over stdio or streamable HTTP.
//!
//! ```no_run
//! # async fn example() -> beakr_sdk::Result<()> {
//! let options = beakr_mcp::Options::new(beakr_sdk::Beakr::builder().api_key("bk_live_..."));
//! beakr_mcp::serve_stdio(options).await
//! # }
//! ```
//!
//! A tool is a declaration in `tools/`, compiled against the contract, with a function in `handlers` if one
//! request and a template will not do. `beakr-mcp-runtime` runs them, and `service` is Beakr as it sees it.

mod background;
mod catalog;
mod handlers;
mod library;
mod options;
mod paging;
mod parts;
mod projects;
mod request;
mod secrets;
mod service;

pub use beakr_mcp_runtime::Prompt;
use beakr_sdk::Result;
pub use options::{Http, Options, Selection, Updates};
use service::Service;

/// Serves one host over standard input and output, until it closes them.
pub async fn serve_stdio(options: Options) -> Result<()> {
    let tools = options.tools.0.clone();
    beakr_mcp_runtime::serve_stdio(Service::start(options, false), tools).await
}

/// Serves `/mcp` on `listener` until the future is dropped.
///
/// Nothing of the operator's reaches a caller: not the credential, organization, labels or project.
pub async fn serve_http(options: Options, listener: tokio::net::TcpListener, http: Http) -> Result<()> {
    let Options { client, tools, cache, updates, prompts, .. } = options;
    let options = Options { cache, updates, prompts, ..Options::new(client.api_key("").org_id("").session("")) };
    beakr_mcp_runtime::serve_http(Service::start(options, true), tools.0, listener, http.into()).await
}

/// The reference of every tool and callable operation, as Markdown.
pub const REFERENCE: &str = include_str!(concat!(env!("OUT_DIR"), "/mcp-tools.md"));
