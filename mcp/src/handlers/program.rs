//! The version of the program that runs the server, which supplies the answers itself.

use beakr_mcp_runtime::Request;
use beakr_sdk::{Error, Result, Writes, render::Rendered};

use crate::service::Caller;

pub async fn beakr_version(cx: &Caller, _: &Request<'_>) -> Result<Rendered> {
    Ok(Rendered::new(match &cx.service.options.updates {
        Some(updates) => updates.check().await?,
        None => concat!("beakr-mcp ", env!("CARGO_PKG_VERSION")).into(),
    }))
}

pub async fn update_beakr(cx: &Caller, _: &Request<'_>) -> Result<Rendered> {
    let server = &cx.service;
    let updates = server.options.updates.as_ref();
    let updates = updates.ok_or_else(|| Error::usage("This server cannot update itself.").with_code("not_provided"))?;
    Ok(Rendered::new(match server.writes {
        Writes::Send => updates.install().await?,
        _ => format!("Dry run: nothing was installed.\n{}", updates.check().await?),
    }))
}
