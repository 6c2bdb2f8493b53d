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
    Answer, App, Caller, Catalog, Collection, Library, Origin, Request, Selection,
    answer::Text,
    library::{Offered, failure},
    listing::Listing,
    run,
};

/// How often a call that has nothing new to report says that it is still running.
const HEARTBEAT: Duration = Duration::from_secs(2);
const MAX_ERROR_CHARS: usize = 20_000;

type Context = RequestContext<RoleServer>;
type Outcome = Result<Box<dyn Answer>>;

pub struct Session {
    app: Arc<dyn App>,
    given: Selection,
    listing: Listing,
    is_remote: bool,
    id: String,
}

impl Session {
    pub fn new(app: Arc<dyn App>, tools: Selection, is_remote: bool) -> Self {
        let id = format!("{}:{}", if is_remote { "http" } else { "stdio" }, uuid::Uuid::new_v4().simple());
        Self { app, listing: Listing::new(tools.clone()), given: tools, is_remote, id }
    }

    async fn instructions(&self) -> String {
        self.listing.instructions(&self.app.available(self.is_remote).await)
    }

    fn caller(&self, context: &Context) -> Result<Box<dyn Caller>> {
        self.caller_with(context, &mut Object::new())
    }

    fn caller_with(&self, context: &Context, arguments: &mut Object) -> Result<Box<dyn Caller>> {
        let headers = context.extensions.get::<Parts>().map(|parts| &parts.headers);
        if self.is_remote && headers.is_none() {
            return Err(Error::new(ErrorKind::Auth, "The request has no bearer token."));
        }
        let host = context.client_info();
        let host = host.as_ref().map(|host| (&*host.name, &*host.version));
        self.app.clone().caller(Origin { host, session: &self.id, headers, meta: &context.meta, arguments })
    }

    fn offered(&self) -> Result<Offered<'_>, ErrorData> {
        let (all, catalog) = (self.app.collections(), self.app.catalog());
        let is_given = |of: &&Collection| catalog.tool(of.tool).is_some_and(|tool| self.given.allows(catalog, tool));
        let (first, prompts) = (all.first().ok_or_else(only_tools)?, self.app.prompts());
        Ok(Offered { collections: all.iter().filter(is_given).collect(), prompts, first })
    }

    fn capabilities(&self, lists_change: bool) -> ServerCapabilities {
        let mut all = match self.app.collections() {
            [] => ServerCapabilities::builder().build(),
            _ => ServerCapabilities::builder().enable_completions().enable_prompts().enable_resources().build(),
        };
        let tools = ServerCapabilities::builder().enable_tools();
        all.tools = if lists_change { tools.enable_tool_list_changed() } else { tools }.build().tools;
        all
    }

    async fn call(&self, asked: CallToolRequestParams, context: &Context, progress: &watch::Sender<String>) -> Outcome {
        let (app, is_remote, given) = (&*self.app, self.is_remote, &self.given);
        let tool = app.catalog().tool(&asked.name).ok_or_else(|| app.catalog().unknown(&asked.name))?;
        let mut arguments = asked.arguments.unwrap_or_default();
        let caller = &*self.caller_with(context, &mut arguments)?;
        let listing = Some(&self.listing).filter(|_| may_change_listing(context));
        let outcome = run::tool(Request { tool, arguments, app, caller, is_remote, given, listing, progress }).await;
        match (caller.notice(), outcome) {
            (None, outcome) => outcome,
            (Some(notice), Err(error)) => Err(error.clone().with_message(format!("{notice}\n{}", error.message()))),
            (Some(notice), Ok(answer)) => {
                Ok(Box::new(Text { content: format!("{notice}\n{answer}"), ..Text::default() }))
            }
        }
    }
}

impl ServerHandler for Session {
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
        let available = self.app.available(self.is_remote).await;
        let tools = self.listing.tools(&available).into_iter().map(|tool| available.listed(tool));
        Ok(ListToolsResult::with_all_items(tools.collect()).with_cache_scope(CacheScope::Private))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(self.offered()?.templates())
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        self.offered()?
            .resources(library(&*self.caller(&context).map_err(failure)?)?, page.and_then(|page| page.cursor))
            .await
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        self.offered()?.read(library(&*self.caller(&context).map_err(failure)?)?, &request.uri).await.map(Into::into)
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(self.offered()?.prompts())
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, _: Context) -> Result<GetPromptResponse, ErrorData> {
        self.offered()?.prompt(&request.name, &request.arguments.unwrap_or_default()).map(Into::into)
    }

    async fn complete(&self, request: CompleteRequestParams, context: Context) -> Result<CompleteResult, ErrorData> {
        self.offered()?
            .complete(library(&*self.caller(&context).map_err(failure)?)?, &request.r#ref, &request.argument.value)
            .await
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let (progress, reports) = watch::channel(format!("Running {}", request.name));
        let work = self.call(request, &context, &progress);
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
        Ok(result(&*self.app, outcome).into())
    }
}

fn library(caller: &dyn Caller) -> Result<&dyn Library, ErrorData> {
    caller.library().ok_or_else(only_tools)
}

fn only_tools() -> ErrorData {
    ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "This server has only tools.", None)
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

fn result(app: &dyn App, outcome: Outcome) -> CallToolResult {
    let success = |answer: Box<dyn Answer>| CallToolResult::success(vec![ContentBlock::text(answer.to_string())]);
    match outcome {
        Ok(answer) => success(answer),
        Err(error) if error.kind() == ErrorKind::DryRun => {
            let preview = text::clip(&error.details().to_string(), MAX_ERROR_CHARS);
            success(app.answer(format!("{}\n\n{preview}", error.message())))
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
