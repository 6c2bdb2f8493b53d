//! Beakr, as the MCP runtime sees it.

use std::{
    sync::{Arc, PoisonError},
    time::Duration,
};

use beakr_mcp_runtime::{
    Answer, Answering, App, Catalog, Collection, Library, Offer, Origin, Prompt, Request, Running,
};
use beakr_sdk::{
    BoxFuture, Call, Error, ErrorKind, Result, Writes, api,
    flows::{import::Batch, organization},
    render::Rendered,
    runtime::{Client, Object, Operation, Output},
    sessions, text,
};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::time::{Instant, timeout_at};

use crate::{
    answer::answer,
    catalog::CATALOG,
    handlers,
    library::COLLECTIONS,
    locks::{self, Notices},
    secrets,
    service::{Caller, Service},
};

const PINNED: &str = "A project is pinned here: searches and changes go to it by default.";
/// The longest that the API can hold up a listing. Past it, nothing is hidden.
const PATIENCE: Duration = Duration::from_millis(1500);
/// How long a caller's token counts as good before the API is asked again, and how long it has to answer.
const TOKEN_LIFETIME: Duration = Duration::from_secs(5);

impl App for Service {
    fn catalog(&self) -> &'static Catalog {
        &CATALOG
    }

    fn writes(&self) -> Writes {
        self.writes
    }

    fn caller(self: Arc<Self>, origin: Origin<'_>) -> Result<Box<dyn beakr_mcp_runtime::Caller>> {
        let agent = self.options.agent.clone().or_else(|| origin.host.map(agent_label)).unwrap_or_default();
        let client = self.options.client()?.agent(&agent).run(self.options.run.as_deref().unwrap_or(origin.session));
        let notices = Arc::new(Notices::default());
        let client = client.attendant(notices.clone()).confirm_lock(locks::take_confirmed(origin.arguments)?);
        let Some(token) = origin.token() else {
            // Codex names its conversation in no variable of the server's, but with each call.
            let thread =
                origin.meta.get("x-codex-turn-metadata").map(|turn| &turn["thread_id"]).or(origin.meta.get("threadId"));
            self.scope.iter().zip(thread).for_each(|(scope, thread)| scope.keeper().adopt(thread.as_str()));
            return Ok(Box::new(Caller { service: self, beakr: client.build()?, identity: String::new(), notices }));
        };
        // MCP forbids passing on a token that was issued for another server, as a sign-in's JWT is.
        if token.expose().starts_with("eyJ") {
            return Err(Error::new(ErrorKind::Auth, "A sign-in's token is not taken here."));
        }
        let organization =
            origin.headers.and_then(|headers| headers.get("x-org-id")?.to_str().ok()).unwrap_or_default();
        let identity = text::hex(Sha256::digest([token.expose(), organization].join("\n")));
        Ok(Box::new(Caller {
            service: self,
            beakr: client.api_key(token).org_id(organization).build()?,
            identity,
            notices,
        }))
    }

    fn answer(&self, content: String) -> Box<dyn Answer> {
        answer(Rendered::new(content))
    }

    fn collections(&self) -> &'static [Collection] {
        &COLLECTIONS
    }

    fn prompts(&self) -> &[Prompt] {
        &self.options.prompts
    }

    fn screen(&self, name: &str, arguments: &mut Object) -> Option<String> {
        let count = secrets::screen(name, arguments);
        (count > 0).then(|| format!("Secrets redacted: {count}. Tell the user that they were not stored."))
    }

    /// It goes by whatever the API has said within [`PATIENCE`].
    fn offer(&self) -> BoxFuture<'_, Offer> {
        let (asked, installation) = self.survey();
        Box::pin(async move {
            let installation = timeout_at(asked + PATIENCE, installation).await.ok().flatten();
            let pinned = timeout_at(asked + PATIENCE, self.options.pinned_project.clone()).await.ok().flatten();
            let is_held = timeout_at(asked + PATIENCE, self.joined.clone()).await.is_ok_and(|id| id.is_some());
            let (known, embedded) = (installation.clone(), self.options.embedded);
            let has_sessions = embedded.is_none() && known.as_ref().is_none_or(|it| it.serves(&api::sessions::CREATE));
            let has_authors = known.as_ref().is_some_and(|it| it.lists(&api::uploads::COMPLETE, "authored_by"));
            let described = installation.clone();
            let takes = move |operation: &Operation, input: &str| match embedded {
                Some(engine) => (engine.takes)(operation, input),
                None => described.as_ref().is_none_or(|it| it.takes(operation, input)),
            };
            let serves = move |operation: &Operation| match embedded {
                Some(engine) => (engine.serves)(operation),
                _ if operation.shares_route(&api::sessions::UPDATE) => is_held,
                None => installation.as_ref().is_none_or(|it| it.serves(operation)),
            };
            Offer {
                amend: Box::new(move |tool, properties| {
                    properties.retain(|name, _| has_authors || !["authors", "authored_at"].contains(&name.as_str()));
                    if has_sessions {
                        locks::list(tool.name, properties);
                    }
                }),
                further: known.as_ref().map_or(&[], |it| it.further()),
                revise: Box::new(move |operation| known.as_ref()?.revise(operation)),
                serves: Box::new(serves),
                takes: Box::new(takes),
                lead: Some("research"),
                pinned: pinned.map(|_| PINNED),
                notice: self.options.updates.as_ref().filter(|_| !self.is_remote).and_then(|updates| updates.notice()),
            }
        })
    }

    /// A door's refusal of one command has the same code, and no HTTP status.
    fn is_absent(&self, error: &Error) -> bool {
        error.code() == "not_provided" && error.status() == Some(404)
    }
}

impl beakr_mcp_runtime::Caller for Caller {
    fn client(&self) -> &Client {
        self.beakr.transport()
    }

    fn is_rejected(&self) -> BoxFuture<'_, bool> {
        let accepted = || self.service.accepted.lock().unwrap_or_else(PoisonError::into_inner);
        Box::pin(async move {
            accepted().retain(|_, taken| taken.elapsed() < TOKEN_LIFETIME);
            if accepted().contains_key(&self.identity) {
                return false;
            }
            let answer = timeout_at(Instant::now() + TOKEN_LIFETIME, self.beakr.account().whoami().raw()).await;
            let is_rejected = matches!(answer, Ok(Err(error)) if error.status() == Some(401));
            accepted().extend((!is_rejected).then(|| (self.identity.clone(), Instant::now())));
            is_rejected
        })
    }

    fn resolve<'a>(&'a self, name: &'a str, given: Option<&'a str>) -> Running<'a, Option<String>> {
        Box::pin(self.project(name, given))
    }

    /// Resolves a project's name, fills in the organization and the session, and redacts a conversation.
    fn prepare<'a>(&'a self, call: &'a mut Call) -> Running<'a, ()> {
        Box::pin(async move {
            let operation = *call.operation();
            if operation.output == Output::Bytes {
                let error = Error::usage(format!("{} returns a file, which cannot be shown as text.", operation.id));
                return Err(error.with_fix("use discover_tools to find the operation that gives its text"));
            }
            if sessions::needs_person(call) {
                let error = Error::new(
                    ErrorKind::Auth,
                    format!("{} decides what agents may reach, so no tool runs it.", operation.id),
                );
                return Err(error
                    .with_code("session_outside_conversation")
                    .with_fix("ask the user to run it in a terminal of their own"));
            }
            if operation.shares_route(&api::sessions::TRAIL) && call.get("session_id").is_none() {
                call.set("session_id", self.beakr.sessions().current_status().await?.session_id);
            }
            for field in operation.inputs.iter().filter(|field| field.name.ends_with("project_id")) {
                if let Some(project) = call.value_of(field).and_then(Value::as_str) {
                    let id = self.project_id(project).await?;
                    call.put(field, id.into());
                }
            }
            if operation.id == api::conversations::IMPORT.id {
                let body = serde_json::from_value(call.body().cloned().unwrap_or_default());
                let body = body.map_err(|cause| Error::usage(format!("{cause}.")).with_code("invalid_arguments"))?;
                *call = Batch::new(body).call();
            }
            if operation.input("org_id").is_some_and(|field| field.required) && call.get("org_id").is_none() {
                call.set("org_id", organization::resolve(&self.beakr, None).await?);
            }
            Ok(())
        })
    }

    fn handle<'a>(&'a self, request: &'a Request<'a>) -> Answering<'a> {
        handlers::handle(self, request)
    }

    fn notice(&self) -> Option<String> {
        self.notices.take()
    }

    fn library(&self) -> Option<&dyn Library> {
        Some(self)
    }
}

fn agent_label((name, version): (&str, &str)) -> String {
    match (text::label(name), text::label(version)) {
        (name, version) if name.is_empty() || version.is_empty() => name,
        (name, version) => format!("{name}/{version}"),
    }
}
