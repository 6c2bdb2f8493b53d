//! The transport of a server that its host starts.

use std::sync::Arc;

use beakr_runtime::Error;
use rmcp::{ServiceExt, service::ServerInitializeError};

use crate::{App, Running, Selection, session::Session};

/// Serves one host over standard input and output, until it closes them.
pub fn serve_stdio(app: Arc<dyn App>, tools: Selection) -> Running<'static, ()> {
    let failed = |cause: &dyn std::fmt::Display| Error::failed(format!("The MCP session ended: {cause}."));
    Box::pin(async move {
        match Session::new(app, tools, false).serve(rmcp::transport::io::stdio_pipes()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| failed(&cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(&cause)),
        }
    })
}
