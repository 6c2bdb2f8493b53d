//! The `mcp` command of a program, whether that is compiled or not.

use std::sync::Arc;

use beakr_cli_runtime::Standard;
use beakr_mcp_runtime::{Catalog, Http, Plain, Selection};
use beakr_runtime::{Error, Result};

pub async fn serve(cx: &Standard, catalog: &'static Catalog) -> Result<()> {
    let tools = cx.arg::<Option<String>>("tools")?.or_else(|| cx.program.variable("MCP_TOOLS"));
    let tools = Selection::parse(catalog, &tools.unwrap_or_default())?;
    let signer = cx.signer();
    let own = move || signer.as_ref().map_err(Clone::clone)?.client();
    let server = Arc::new(Plain::new(catalog, own, cx.anonymous(), cx.globals.writes()));
    if !cx.arg("http")? {
        return beakr_mcp_runtime::serve_stdio(server, tools).await;
    }
    let api = cx.anonymous()?;
    let listener = beakr_mcp_runtime::listen(cx.arg::<Option<String>>("addr")?.as_deref()).await?;
    let bound = listener.local_addr().map_err(|cause| Error::failed(cause.to_string()))?;
    cx.out.note(&format!("Serving MCP at http://{bound}/mcp for {}", api.base_url()));
    if !bound.ip().is_loopback() {
        cx.out.warn("Callers' keys travel unencrypted to this address. Put a TLS proxy in front of it.");
    }
    let http = Http { hosts: cx.arg("allow_host")?, origins: cx.arg("allow_origin")? };
    beakr_mcp_runtime::serve_http(server, tools, listener, http).await
}
