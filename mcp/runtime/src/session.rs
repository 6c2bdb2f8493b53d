//! One host's side of the protocol, under both the `initialize` revisions and 2026-07-28.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use axum::http::request::Parts;
use beakr_runtime::{Error, ErrorKind, Object, Result, text};
use futures_util::FutureExt;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, CompleteRequestParams, CompleteResult,
        ContentBlock, DiscoverResult, ErrorCode, GetPromptRequestParams, GetPromptResponse, Implementation,
        InitializeRequestParams, InitializeResult, ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult,
        ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ReadResourceRequestParams,
        ReadResourceResponse, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use tokio::sync::watch;

use crate::{
    Caller, Catalog, Collection, Handlers, Origin, Selection,
    app::answer,
    library::{Shelves, failure},
    listing::{Available, Listing},
    run,
};

/// How often a call that has nothing new to report says that it is still running.
const HEARTBEAT: Duration = Duration::from_secs(2);
const MAX_ERROR_CHARS: usize = 20_000;

type Context = RequestContext<RoleServer>;

pub struct Session<A> {
    app: Arc<A>,
    given: Selection,
    listing: Listing,
    is_remote: bool,
    id: String,
}

impl<A: Handlers> Session<A> {
    pub fn new(app: Arc<A>, tools: Selection, is_remote: bool) -> Self {
        let id = format!("{}:{}", if is_remote { "http" } else { "stdio" }, uuid::Uuid::new_v4().simple());
        Self { app, listing: Listing::new(tools.clone()), given: tools, is_remote, id }
    }

    async fn instructions(&self) -> String {
        self.listing.instructions(&Available::of(&*self.app, self.is_remote).await)
    }

    fn client(&self, context: &Context) -> Result<A::Client> {
        let headers = context.extensions.get::<Parts>().map(|parts| &parts.headers);
        if self.is_remote && headers.is_none() {
            return Err(Error::new(ErrorKind::Auth, "The request has no bearer token."));
        }
        let host = context.client_info();
        let host = host.as_ref().map(|host| (&*host.name, &*host.version));
        self.app.client(Origin { host, session: &self.id, headers })
    }

    fn shelves(&self) -> Result<Shelves<'_, A::Client>, ErrorData> {
        let absent = || ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "This server has only tools.", None);
        let (library, catalog) = (self.app.library().ok_or_else(absent)?, self.app.catalog());
        let is_given = |of: &&Collection| catalog.tool(of.tool).is_some_and(|tool| self.given.allows(catalog, tool));
        Ok(Shelves(library, library.collections().iter().filter(is_given).collect()))
    }

    fn capabilities(&self, lists_change: bool) -> ServerCapabilities {
        let mut all = match self.app.library() {
            Some(_) => ServerCapabilities::builder().enable_completions().enable_prompts().enable_resources().build(),
            None => ServerCapabilities::builder().build(),
        };
        let tools = ServerCapabilities::builder().enable_tools();
        all.tools = if lists_change { tools.enable_tool_list_changed() } else { tools }.build().tools;
        all
    }

    async fn call(
        &self,
        name: &str,
        given: Object,
        context: &Context,
        progress: watch::Sender<String>,
    ) -> Result<A::Answer> {
        let (app, is_remote) = (&*self.app, self.is_remote);
        let tool = app.catalog().tool(name).ok_or_else(|| app.catalog().unknown(name))?;
        let client = self.client(context)?;
        let listing = Some(&self.listing).filter(|_| may_change_listing(context));
        run::tool(&Caller { app, client, is_remote, given: &self.given, listing, progress }, tool, given).await
    }
}

impl<A: Handlers> ServerHandler for Session<A> {
    fn get_info(&self) -> ServerConfig {
        let Catalog { name, version, .. } = *self.app.catalog();
        ServerConfig::new(self.capabilities(true)).with_server_info(Implementation::new(name, version))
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
        info.capabilities = self.capabilities(false);
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        let available = Available::of(&*self.app, self.is_remote).await;
        let tools = self.listing.tools(&available).into_iter().map(|tool| available.listed(tool));
        Ok(ListToolsResult::with_all_items(tools.collect()).with_cache_scope(CacheScope::Private))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(self.shelves()?.templates())
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        let (shelves, client) = (self.shelves()?, self.client(&context).map_err(failure)?);
        shelves.resources(&client, page.and_then(|page| page.cursor)).await
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let (shelves, client) = (self.shelves()?, self.client(&context).map_err(failure)?);
        shelves.read(&client, &request.uri).await.map(Into::into)
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(self.shelves()?.prompts())
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, _: Context) -> Result<GetPromptResponse, ErrorData> {
        self.shelves()?.prompt(&request.name, &request.arguments.unwrap_or_default()).map(Into::into)
    }

    async fn complete(&self, request: CompleteRequestParams, context: Context) -> Result<CompleteResult, ErrorData> {
        let (shelves, client) = (self.shelves()?, self.client(&context).map_err(failure)?);
        shelves.complete(&client, &request.r#ref, &request.argument.value).await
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
        if self.listing.take_change() {
            _ = context.peer.notify_tool_list_changed().await;
        }
        Ok(result::<A>(outcome).into())
    }
}

/// 2026-07-28 forbids a call from changing the listing.
fn may_change_listing(context: &Context) -> bool {
    context.protocol_version().is_none_or(|version| version.has_initialize())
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

fn result<A: Handlers>(outcome: Result<A::Answer>) -> CallToolResult {
    let success = |answer: A::Answer| CallToolResult::success(vec![ContentBlock::text(answer.to_string())]);
    match outcome {
        Ok(answer) => success(answer),
        Err(error) if error.kind() == ErrorKind::DryRun => {
            let preview = text::clip(&error.details().to_string(), MAX_ERROR_CHARS);
            success(answer::<A>(format!("{}\n\n{preview}", error.message())))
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
