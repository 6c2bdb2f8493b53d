//! One host's side of the protocol, under both the `initialize` revisions and 2026-07-28.

use std::{
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex},
    time::Duration,
};

use beakr_sdk::{Error, ErrorKind, Result, render::Rendered, runtime::Object, text};
use futures_util::FutureExt;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, DiscoverResult,
        Implementation, InitializeRequestParams, InitializeResult, ListToolsResult, PaginatedRequestParams,
        ProgressNotificationParam, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use tokio::sync::watch;

use crate::{
    catalog::Tool,
    handlers, http,
    listing::Listing,
    request::Caller,
    server::{Server, Transport, lock},
};

/// How often a call that has nothing new to report says that it is still running.
const HEARTBEAT: Duration = Duration::from_secs(2);
const MAX_ERROR_CHARS: usize = 20_000;

type Context = RequestContext<RoleServer>;

pub struct Session {
    server: Arc<Server>,
    listing: Mutex<Listing>,
    run: String,
}

impl Session {
    pub fn new(server: Arc<Server>) -> Self {
        let transport = if server.transport == Transport::Stdio { "stdio" } else { "http" };
        let run = server.options.run.clone();
        Self {
            run: run.unwrap_or_else(|| format!("{transport}:{}", uuid::Uuid::new_v4().simple())),
            listing: Mutex::new(Listing::new(server.options.tools.clone())),
            server,
        }
    }

    async fn instructions(&self) -> String {
        let offer = self.server.offer().await;
        let notice = self.server.options.updates.as_ref().filter(|_| self.server.transport == Transport::Stdio);
        lock(&self.listing).instructions(&offer, notice.and_then(|updates| updates.notice()))
    }

    async fn call(
        &self,
        name: &str,
        given: Object,
        context: &Context,
        progress: watch::Sender<String>,
    ) -> Result<Rendered> {
        let tool = Tool::named(name).ok_or_else(|| handlers::unknown_name(name))?;
        let options = &self.server.options;
        let agent = options.agent.clone().or_else(|| context.client_info().map(|host| agent_label(&host)));
        let client = options.client()?.agent(&agent.unwrap_or_default()).run(&self.run);
        let (client, identity) = match self.server.transport {
            Transport::Stdio => (client, String::new()),
            Transport::Http => http::Credential::of(context)?.apply(client),
        };
        let listing = Some(&self.listing).filter(|_| may_change_listing(context));
        Caller { server: &self.server, beakr: client.build()?, identity, listing, progress }.run(tool, given).await
    }
}

impl ServerHandler for Session {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build())
            .with_server_info(Implementation::new("beakr", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        context.peer.set_peer_info(request.clone());
        Ok(self.negotiate_initialize(&request)?.with_instructions(self.instructions().await))
    }

    async fn discover(&self, _: Context) -> Result<DiscoverResult, ErrorData> {
        let mut info = self.get_info().with_instructions(self.instructions().await);
        // Under this revision no call changes the listing, so there is nothing to subscribe to.
        info.capabilities = ServerCapabilities::builder().enable_tools().build();
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        let offer = self.server.offer().await;
        let tools = lock(&self.listing).tools(&offer).into_iter().map(|tool| tool.listing(offer.pinned));
        Ok(ListToolsResult::with_all_items(tools.collect()).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let (progress, reports) = watch::channel(format!("Running {}", request.name));
        let work = self.call(&request.name, request.arguments.unwrap_or_default(), &context, progress);
        let outcome = tokio::select! {
            // Dropping the work drops its requests, so the API stops too.
            () = context.ct.cancelled() => Err(Error::failed("The call was cancelled.").with_code("cancelled")),
            outcome = AssertUnwindSafe(work).catch_unwind() => outcome.unwrap_or_else(|_| {
                Err(Error::failed("The tool failed unexpectedly.").with_code("internal_error"))
            }),
            never = report(&context, reports) => match never {},
        };
        let changed = lock(&self.listing).take_change();
        if changed {
            _ = context.peer.notify_tool_list_changed().await;
        }
        Ok(result(outcome).into())
    }
}

/// 2026-07-28 forbids a call from changing the listing.
fn may_change_listing(context: &Context) -> bool {
    context.protocol_version().is_none_or(|version| version.has_initialize())
}

fn agent_label(host: &Implementation) -> String {
    match (text::label(&host.name), text::label(&host.version)) {
        (name, version) if name.is_empty() || version.is_empty() => name,
        (name, version) => format!("{name}/{version}"),
    }
}

/// Sends each report, and the last one again every [`HEARTBEAT`], if the host asked for progress.
async fn report(context: &Context, mut reports: watch::Receiver<String>) -> std::convert::Infallible {
    if let Some(token) = context.meta.get_progress_token() {
        for step in 1_u32.. {
            if let Ok(Err(_)) = tokio::time::timeout(HEARTBEAT, reports.changed()).await {
                break;
            }
            let message = reports.borrow_and_update().clone();
            let progress = ProgressNotificationParam::new(token.clone(), step.into()).with_message(message);
            _ = context.peer.notify_progress(progress).await;
        }
    }
    std::future::pending().await
}

fn result(outcome: Result<Rendered>) -> CallToolResult {
    let success = |rendered: Rendered| CallToolResult::success(vec![ContentBlock::text(rendered.to_string())]);
    match outcome {
        Ok(rendered) => success(rendered),
        Err(error) if error.kind() == ErrorKind::DryRun => {
            let preview = text::clip(&error.details().to_string(), MAX_ERROR_CHARS);
            success(Rendered::new(format!("{}\n\n{preview}", error.message())))
        }
        Err(error) => {
            let message = text::clip(error.message(), MAX_ERROR_CHARS);
            let fields = [
                ("status", Some("error")),
                ("error_code", Some(error.code())),
                ("message", Some(&*message)),
                ("fix", error.fix()),
                ("request_id", error.request_id()),
            ];
            let json: serde_json::Value = fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
            CallToolResult::error(vec![ContentBlock::text(text::printable(&json.to_string()))])
        }
    }
}
