//! `beakr mcp`: gives the MCP server this machine's settings and runs it.

use std::{env, sync::Arc, time::Duration};

use beakr_mcp::{CATALOG, Options, Updates};
use beakr_mcp_runtime::{Http, Prompt, Selection};
use beakr_sdk::{
    Beakr, BoxFuture, Error, Result,
    auth::{switch, variable},
    sessions::Holder,
};
use futures_util::FutureExt;
use tokio::{sync::Mutex, time::Instant};

use crate::{
    Context, args,
    commands::{setup::SKILLS, update},
};

/// Research and connected services may take 150 seconds.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(170);
const CHECK_LIFETIME: Duration = Duration::from_secs(3600);

pub async fn serve(cx: &Context, args: args::Mcp) -> Result<()> {
    if args.http && cx.settings()?.is_local() {
        return Err(Error::usage(
            "The local engine has one owner, so --http cannot serve it to callers with their own keys.",
        )
        .with_fix("run `beakr local serve`, and give its address here as --api-url"));
    }
    // An empty list is more likely a variable that is not set than a wish for every tool.
    if args.tools.as_ref().is_some_and(|list| list.trim_matches([',', ' ']).is_empty()) {
        return Err(Error::usage("--tools names no tool.").with_fix("list some, or give `all`"));
    }
    let tools = Selection::parse(&CATALOG, &args.tools.or_else(|| variable("BEAKR_MCP_TOOLS")).unwrap_or_default())?;
    // A host shows little of a server that exits, so over stdio each call gives the reason instead.
    let holder = if switch("BEAKR_MCP_SESSIONS") == Some(false) { Holder::Program } else { Holder::Server };
    let client = match cx.builder_as(holder).await {
        Ok(client) if cx.globals.request_timeout.is_none() => client.timeout(REQUEST_TIMEOUT),
        Ok(client) => client,
        Err(error) if args.http => return Err(error),
        Err(error) => {
            cx.out.warn(&error.to_string());
            let idle = Options::new(Beakr::builder().writes(cx.globals.writes()));
            return beakr_mcp::serve_stdio(Options { tools, fault: Some(error), ..idle }).await;
        }
    };
    let settings = cx.settings()?.clone();
    let mut options = Options::new(client.clone());
    options.tools = tools;
    options.prompts = prompts();
    options.cache = Some(cx.cache()?);
    options.embedded =
        settings.is_local().then_some(beakr_mcp::Embedded { serves: beakr_local::serves, takes: beakr_local::takes });
    options.updates = Some(Arc::new(ThisProgram::default()));
    if args.http {
        return serve_http(cx, options, args.addr, Http { hosts: args.allow_host, origins: args.allow_origin }).await;
    }
    (options.agent, options.run) = (variable("BEAKR_AGENT"), variable("BEAKR_RUN"));
    // Desktop hosts start their servers in the root, which would confine nothing.
    options.directory = env::current_dir().ok().filter(|directory| directory.parent().is_some());
    options.default_project = settings.default_project().map(Into::into);
    options.pinned_project = async move { settings.pinned_project(&client.build().ok()?).await }.boxed().shared();
    beakr_mcp::serve_stdio(options).await
}

/// The slash commands, for the hosts that have none.
fn prompts() -> Vec<Prompt> {
    let name = |path: &'static str| path.trim_start_matches("commands/").trim_end_matches(".md");
    SKILLS.commands.iter().map(|(path, text)| Prompt::from_command(name(path), text)).collect()
}

async fn serve_http(cx: &Context, options: Options, address: Option<String>, http: Http) -> Result<()> {
    let listener = beakr_mcp_runtime::listen(address.as_deref()).await?;
    let bound = listener.local_addr().map_err(|cause| Error::failed(cause.to_string()))?;
    cx.out.note(&format!("Serving MCP at http://{bound}/mcp for {}", cx.settings()?.base_url()));
    if !bound.ip().is_loopback() {
        cx.out.warn("Callers' keys travel unencrypted to this address. Put a TLS proxy in front of it.");
    }
    beakr_mcp::serve_http(options, listener, http).await
}

#[derive(Default)]
struct ThisProgram {
    last_check: Mutex<Option<(Instant, String)>>,
}

impl Updates for ThisProgram {
    fn notice(&self) -> Option<String> {
        update::known().filter(|status| status.update_available).map(|status| status.to_string())
    }

    fn check(&self) -> BoxFuture<'_, Result<String>> {
        Box::pin(async {
            let mut last = self.last_check.lock().await;
            match &*last {
                Some((checked, status)) if checked.elapsed() < CHECK_LIFETIME => Ok(status.clone()),
                _ => Ok(last.insert((Instant::now(), update::check().await?.to_string())).1.clone()),
            }
        })
    }

    fn install(&self) -> BoxFuture<'_, Result<String>> {
        Box::pin(async {
            // Held throughout, so that two calls never replace the binary at once.
            let mut last = self.last_check.lock().await;
            Ok(last.insert((Instant::now(), update::install(false).await?.to_string())).1.clone())
        })
    }
}
