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
//! request and a template will not do. `beakr-mcp-runtime` runs them, and `server` is Beakr as it sees it.

mod answer;
mod catalog;
mod handlers;
mod library;
mod locks;
mod options;
mod parts;
mod projects;
mod secrets;
mod server;
mod service;

use beakr_mcp_runtime::{Http, Running};
pub use catalog::CATALOG;
pub use options::{Embedded, Options, Updates};
use service::Service;

/// Serves one host over standard input and output, until it closes them. It must be called within Tokio's runtime.
pub fn serve_stdio(options: Options) -> Running<'static, ()> {
    let tools = options.tools.clone();
    let service = Service::start(options, false);
    Box::pin(async move {
        let served = beakr_mcp_runtime::serve_stdio(service.clone(), tools).await;
        if let Some(scope) = &service.scope {
            scope.leave().await;
        }
        served
    })
}

/// Serves `/mcp` on `listener` until the future is dropped.
///
/// Nothing of the operator's reaches a caller: not the credential, organization, labels or project.
pub fn serve_http(options: Options, listener: tokio::net::TcpListener, http: Http) -> Running<'static, ()> {
    let Options { client, tools, cache, updates, prompts, .. } = options;
    let options = Options { cache, updates, prompts, ..Options::new(client.api_key("").org_id("").session("")) };
    beakr_mcp_runtime::serve_http(Service::start(options, true), tools, listener, http)
}
