//! Beakr, as the MCP runtime sees it: what every session of one process shares.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use beakr_mcp_runtime::{App, Catalog, Library, Offer, Origin, Parts};
use beakr_sdk::{
    BoxFuture, Builder, Call, Error, ErrorKind, Result, Writes, api,
    flows::import::Batch,
    flows::{installation::Installation, organization},
    render::Rendered,
    runtime::{Object, Output},
    text,
};
use futures_util::FutureExt;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::time::{Instant, timeout_at};

use crate::{
    background::Background,
    catalog::CATALOG,
    options::{Options, Pending},
    parts,
    projects::{Caller, Projects},
    secrets,
};

/// In place of a project: do not fall back to the pinned or saved one.
const EVERY_PROJECT: &str = "*";
const PINNED: &str = "A project is pinned here: searches and changes go to it by default.";
/// The longest that the API can hold up a listing. Past it, nothing is hidden.
const PATIENCE: Duration = Duration::from_millis(1500);
const SURVEY_LIFETIME: Duration = Duration::from_secs(300);

/// How long a caller's token counts as good before the API is asked again, and how long it has to answer.
const TOKEN_LIFETIME: Duration = Duration::from_secs(5);

pub struct Service {
    pub options: Options,
    pub writes: Writes,
    pub uploads: Background,
    is_remote: bool,
    projects: Projects,
    /// When each caller's token was last taken.
    accepted: Mutex<HashMap<String, Instant>>,
    /// When the installation was last asked what it serves, and its answer.
    survey: Mutex<(Instant, Pending<Arc<Installation>>)>,
}

impl Service {
    pub fn start(mut options: Options, is_remote: bool) -> Self {
        options.client = options.client.client_name(concat!("beakr-mcp/", env!("CARGO_PKG_VERSION")));
        tokio::spawn(options.pinned_project.clone());
        Self {
            // A client that cannot be built sends nothing, and each call says why.
            writes: options.client.clone().build().map_or(Writes::Send, |beakr| beakr.transport().writes()),
            uploads: Background::default(),
            is_remote,
            projects: Projects::default(),
            accepted: Mutex::default(),
            survey: Mutex::new(survey(&options)),
            options,
        }
    }

    /// The id of the pinned project, if there is one.
    pub async fn pinned(&self, caller: &Caller) -> Result<Option<String>> {
        self.project(caller, "pinned_project", None).await
    }

    /// The project resolvers, which mean what they do for a command. `scope` leaves a given name to the server.
    async fn project(&self, caller: &Caller, resolver: &str, given: Option<&str>) -> Result<Option<String>> {
        let pinned = self.options.pinned_project.clone();
        let fallback = match (resolver, given) {
            (_, Some(EVERY_PROJECT)) | ("named_project", None) => None,
            ("scope", Some(name)) => return Ok(Some(name.into())),
            (_, Some(reference)) => return self.projects.check(caller, reference).await.map(Some),
            ("project", None) => pinned.await.or_else(|| self.options.default_project.clone()),
            (_, None) => pinned.await,
        };
        match fallback {
            Some(reference) => self.projects.resolve(caller, &reference).await.map(Some),
            None => Ok(None),
        }
    }
}

impl App for Service {
    type Client = Caller;
    type Answer = Rendered;

    fn catalog(&self) -> &'static Catalog {
        &CATALOG
    }

    fn writes(&self) -> Writes {
        self.writes
    }

    fn client(&self, origin: Origin<'_>) -> Result<Caller> {
        let agent = self.options.agent.clone().or_else(|| origin.host.map(agent_label)).unwrap_or_default();
        let client = self.options.client()?.agent(&agent).run(self.options.run.as_deref().unwrap_or(origin.session));
        let Some(token) = origin.token() else { return Ok(Caller { beakr: client.build()?, identity: String::new() }) };
        // MCP forbids passing on a token that was issued for another server, as a sign-in's JWT is.
        if token.expose().starts_with("eyJ") {
            return Err(Error::new(ErrorKind::Auth, "A sign-in's token is not taken here."));
        }
        let organization =
            origin.headers.and_then(|headers| headers.get("x-org-id")?.to_str().ok()).unwrap_or_default();
        let identity = text::hex(Sha256::digest([token.expose(), organization].join("\n")));
        Ok(Caller { beakr: client.api_key(token).org_id(organization).build()?, identity })
    }

    fn parts(Rendered { content, coverage, next, .. }: &mut Rendered) -> Parts<'_> {
        Parts { content, coverage, next }
    }

    fn cut(answer: &mut Rendered, budget: usize, hint: &str) {
        parts::cut(answer, budget, hint);
    }

    fn rejects<'a>(&'a self, caller: &'a Caller) -> BoxFuture<'a, bool> {
        let accepted = || self.accepted.lock().unwrap_or_else(PoisonError::into_inner);
        Box::pin(async move {
            accepted().retain(|_, taken| taken.elapsed() < TOKEN_LIFETIME);
            if accepted().contains_key(&caller.identity) {
                return false;
            }
            let answer = timeout_at(Instant::now() + TOKEN_LIFETIME, caller.beakr.account().whoami().raw()).await;
            let is_rejected = matches!(answer, Ok(Err(error)) if error.status() == Some(401));
            accepted().extend((!is_rejected).then(|| (caller.identity.clone(), Instant::now())));
            is_rejected
        })
    }

    fn screen(&self, name: &str, arguments: &mut Object) -> Option<String> {
        let count = secrets::screen(name, arguments);
        (count > 0).then(|| format!("Secrets redacted: {count}. Tell the user that they were not stored."))
    }

    fn library(&self) -> Option<&dyn Library<Caller>> {
        Some(self)
    }

    /// It goes by whatever the API has said within [`PATIENCE`].
    fn offer(&self) -> BoxFuture<'_, Offer> {
        let (asked, installation) = {
            let mut last = self.survey.lock().unwrap_or_else(PoisonError::into_inner);
            if last.0.elapsed() > SURVEY_LIFETIME {
                *last = survey(&self.options);
            }
            last.clone()
        };
        Box::pin(async move {
            let installation = timeout_at(asked + PATIENCE, installation).await.ok().flatten();
            let pinned = timeout_at(asked + PATIENCE, self.options.pinned_project.clone()).await.ok().flatten();
            let mut offer = Offer::default();
            let known = installation.clone();
            offer.revise = Box::new(move |operation| known.as_ref()?.revise(operation));
            offer.serves = match self.options.embedded {
                Some(serves) => Box::new(serves),
                None => Box::new(move |operation| installation.as_ref().is_none_or(|known| known.serves(operation))),
            };
            offer.lead = Some("research");
            offer.pinned = pinned.map(|_| PINNED);
            offer.notice =
                self.options.updates.as_ref().filter(|_| !self.is_remote).and_then(|updates| updates.notice());
            offer
        })
    }

    fn resolve<'a>(
        &'a self,
        caller: &'a Caller,
        name: &'a str,
        given: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Option<String>>> {
        Box::pin(self.project(caller, name, given))
    }

    /// Resolves a project's name, fills in the organization, and redacts a conversation.
    fn prepare<'a>(&'a self, caller: &'a Caller, call: &'a mut Call) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let operation = *call.operation();
            if operation.output == Output::Bytes {
                let error = Error::usage(format!("{} returns a file, which cannot be shown as text.", operation.id));
                return Err(error.with_fix("use discover_tools to find the operation that gives its text"));
            }
            for field in operation.inputs.iter().filter(|field| field.name.ends_with("project_id")) {
                if let Some(project) = call.value_of(field).and_then(Value::as_str) {
                    let id = self.projects.resolve(caller, project).await?;
                    call.put(field, id.into());
                }
            }
            if operation.id == api::conversations::IMPORT.id {
                let body = serde_json::from_value(call.body().cloned().unwrap_or_default());
                let body = body.map_err(|cause| Error::usage(format!("{cause}.")).with_code("invalid_arguments"))?;
                *call = Batch::new(body).call();
            }
            if operation.input("org_id").is_some_and(|field| field.required) && call.get("org_id").is_none() {
                call.set("org_id", organization::resolve(&caller.beakr, None).await?);
            }
            Ok(())
        })
    }

    /// A door's refusal of one command has the same code, and no HTTP status.
    fn is_absent(&self, error: &Error) -> bool {
        error.code() == "not_provided" && error.status() == Some(404)
    }
}

fn agent_label((name, version): (&str, &str)) -> String {
    match (text::label(name), text::label(version)) {
        (name, version) if name.is_empty() || version.is_empty() => name,
        (name, version) => format!("{name}/{version}"),
    }
}

fn survey(options: &Options) -> (Instant, Pending<Arc<Installation>>) {
    let client = options.client().and_then(Builder::build).ok().filter(|_| options.embedded.is_none());
    let cache = options.cache.clone();
    let ask = async move { Some(Installation::load(&client?, cache.as_deref()).await.into()) };
    (Instant::now(), tokio::spawn(ask).map(Result::unwrap_or_default).boxed().shared())
}
