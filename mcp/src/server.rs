//! What every session of one process shares, and the stdio transport.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use beakr_sdk::{BoxFuture, Builder, Error, Result, Writes, flows::installation::Installation, runtime::Operation};
use futures_util::{FutureExt, future::Shared};
use rmcp::{ServiceExt, service::ServerInitializeError};
use tokio::time::{Instant, timeout_at};

use crate::{
    Options,
    catalog::{TOOLS, Tool},
    handlers::Background,
    projects::Projects,
    session::Session,
};

/// The longest that the API can hold up a listing. Past it, nothing is hidden.
const PATIENCE: Duration = Duration::from_millis(1500);
const SURVEY_LIFETIME: Duration = Duration::from_secs(300);

/// Serves one host over standard input and output, until it closes them.
pub async fn serve_stdio(options: Options) -> Result<()> {
    let session = Session::new(Server::start(options, Transport::Stdio));
    let failed = |cause: &dyn std::fmt::Display| Error::failed(format!("The MCP session ended: {cause}."));
    match session.serve(rmcp::transport::io::stdio_pipes()).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|cause| failed(&cause)),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(failed(&cause)),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Stdio,
    Http,
}

/// An answer that is worked out once, for everyone who waits on it.
pub type Pending<T> = Shared<BoxFuture<'static, Option<T>>>;

pub struct Server {
    pub options: Options,
    pub transport: Transport,
    pub writes: Writes,
    pub projects: Projects,
    pub uploads: Background,
    /// When the installation was last asked what it serves, and its answer.
    survey: Mutex<(Instant, Pending<Arc<Installation>>)>,
}

impl Server {
    pub fn start(mut options: Options, transport: Transport) -> Arc<Self> {
        options.client = options.client.client_name(concat!("beakr-mcp/", env!("CARGO_PKG_VERSION")));
        tokio::spawn(options.pinned_project.clone());
        Arc::new(Self {
            transport,
            // A client that cannot be built sends nothing, and each call says why.
            writes: options.client.clone().build().map_or(Writes::Send, |beakr| beakr.transport().writes()),
            projects: Projects::default(),
            uploads: Background::default(),
            survey: Mutex::new(survey(&options)),
            options,
        })
    }

    pub async fn pinned_project(&self) -> Option<String> {
        self.options.pinned_project.clone().await
    }

    /// What can be offered now, going by whatever the API has said within [`PATIENCE`].
    pub async fn offer(&self) -> Offer {
        let (asked, installation) = {
            let mut last = lock(&self.survey);
            if last.0.elapsed() > SURVEY_LIFETIME {
                *last = survey(&self.options);
            }
            last.clone()
        };
        Offer {
            installation: timeout_at(asked + PATIENCE, installation).await.ok().flatten(),
            pinned: timeout_at(asked + PATIENCE, self.pinned_project()).await.is_ok_and(|pinned| pinned.is_some()),
            embedded: self.options.embedded,
            read_only: self.writes == Writes::Refuse,
            transport: self.transport,
        }
    }
}

fn survey(options: &Options) -> (Instant, Pending<Arc<Installation>>) {
    let client = options.client().and_then(Builder::build).ok().filter(|_| options.embedded.is_none());
    let cache = options.cache.clone();
    let ask = async move { Some(Installation::load(&client?, cache.as_deref()).await.into()) };
    (Instant::now(), tokio::spawn(ask).map(Result::unwrap_or_default).boxed().shared())
}

/// Locks state that a panic elsewhere cannot have left half changed.
pub fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The tools and operations that this server, against this installation, can run.
pub struct Offer {
    installation: Option<Arc<Installation>>,
    embedded: Option<fn(&Operation) -> bool>,
    transport: Transport,
    pub pinned: bool,
    pub read_only: bool,
}

impl Offer {
    pub fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        TOOLS.iter().filter(|tool| {
            (tool.reads || !self.read_only)
                && (!tool.stdio_only || self.transport == Transport::Stdio)
                && tool.needs.iter().all(|operation| self.has(operation))
        })
    }

    pub fn has(&self, operation: &Operation) -> bool {
        let documented = || self.installation.as_ref().is_none_or(|installation| installation.serves(operation));
        (operation.reads || !self.read_only) && self.embedded.map_or_else(documented, |serves| serves(operation))
    }
}
