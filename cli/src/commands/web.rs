//! `beakr web`: gives the page this machine's client, and serves it until it is interrupted.

use beakr_cli_runtime::interrupt;
use beakr_sdk::{Result, sessions::Holder};
use beakr_web::Server;
use serde_json::json;

use crate::{Context, args, browser};

pub async fn serve(cx: &Context, args: args::Web) -> Result<()> {
    // The person is at the browser, and would never see a question at the terminal.
    let beakr = cx.builder_as(Holder::Command).await?.build()?;
    let server = Server::bind(beakr, args.project, args.port as u16).await?;
    let (stopped, url) = (interrupt::next()?, server.url());
    if cx.out.wants_data() {
        cx.out.json_lines([json!({"url": url}).to_string().as_bytes()])?;
    } else {
        cx.out.verbatim(format!("{url}\n").as_bytes());
    }
    let is_open = !args.no_browser && browser::open(&url);
    let lead = if is_open { "It is opening in your browser." } else { "Open this in a browser on this machine." };
    cx.out.note(&format!("{lead} Press Ctrl-C to stop."));
    cx.out.finish()?;
    tokio::select! {
        never = server.run() => match never {},
        _ = stopped => Ok(()),
    }
}
