//! What every session of one process shares, and what acts for one caller.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use beakr_sdk::{
    Beakr, Builder, Result, Writes,
    flows::{
        installation::Installation,
        upload::{Progress, Report},
    },
    sessions::Scope,
};
use futures_util::FutureExt;
use tokio::{sync::watch, task::JoinSet, time::Instant};

use crate::{
    locks::Notices,
    options::{Options, Pending},
    projects::Projects,
};

/// In place of a project: do not fall back to the pinned or saved one.
const EVERY_PROJECT: &str = "*";
const SURVEY_LIFETIME: Duration = Duration::from_secs(300);

/// When the installation was asked what it serves, and its answer.
type Survey = (Instant, Pending<Arc<Installation>>);

/// Dropping it, as a cancelled call does, stops the upload.
pub struct Uploading {
    pub task: JoinSet<Result<Report>>,
    pub progress: watch::Receiver<Progress>,
}

pub struct Service {
    pub options: Options,
    pub writes: Writes,
    /// The uploads that outlasted their call, by a digest of its arguments.
    pub uploads: Mutex<HashMap<String, Uploading>>,
    pub is_remote: bool,
    /// When each caller's token was last taken.
    pub accepted: Mutex<HashMap<String, Instant>>,
    /// The session of a server that acts for one person.
    pub scope: Option<Scope>,
    /// Its id, once the first attempt to start or join it has ended.
    pub joined: Pending<String>,
    projects: Projects,
    survey: Mutex<Survey>,
}

impl Service {
    pub fn start(mut options: Options, is_remote: bool) -> Arc<Self> {
        options.client = options.client.client_name(concat!("beakr-mcp/", env!("CARGO_PKG_VERSION")));
        tokio::spawn(options.pinned_project.clone());
        let beakr = options.client.clone().build().ok();
        let scope = beakr.as_ref().and_then(Beakr::scope).filter(|scope| scope.keeper().is_agents());
        // Each call tries again, and says why it fails.
        let joining = scope.clone();
        let joined =
            tokio::spawn(async move { joining?.join().await.ok()? }).map(Result::unwrap_or_default).boxed().shared();
        Arc::new(Self {
            scope,
            joined,
            // A client that cannot be built sends nothing, and each call says why.
            writes: beakr.map_or(Writes::Send, |beakr| beakr.transport().writes()),
            uploads: Mutex::default(),
            is_remote,
            projects: Projects::default(),
            accepted: Mutex::default(),
            survey: Mutex::new(survey(&options)),
            options,
        })
    }

    pub fn survey(&self) -> Survey {
        let mut last = self.survey.lock().unwrap_or_else(PoisonError::into_inner);
        if last.0.elapsed() > SURVEY_LIFETIME {
            *last = survey(&self.options);
        }
        last.clone()
    }
}

/// A client that acts as one caller.
pub struct Caller {
    pub service: Arc<Service>,
    pub beakr: Beakr,
    /// Tells callers apart in caches.
    pub identity: String,
    pub notices: Arc<Notices>,
}

impl Caller {
    /// The id of the pinned project, if there is one.
    pub async fn pinned(&self) -> Result<Option<String>> {
        self.project("pinned_project", None).await
    }

    /// The project resolvers, which mean what they do for a command. `scope` leaves a given name to the server.
    pub async fn project(&self, resolver: &str, given: Option<&str>) -> Result<Option<String>> {
        let Service { options, projects, .. } = &*self.service;
        let pinned = options.pinned_project.clone();
        let fallback = match (resolver, given) {
            (_, Some(EVERY_PROJECT)) | ("named_project", None) => None,
            ("scope", Some(name)) => return Ok(Some(name.into())),
            (_, Some(reference)) => return projects.check(&self.beakr, &self.identity, reference).await.map(Some),
            ("project", None) => pinned.await.or_else(|| options.default_project.clone()),
            (_, None) => pinned.await,
        };
        match fallback {
            Some(reference) => self.project_id(&reference).await.map(Some),
            None => Ok(None),
        }
    }

    /// The id for a name, slug or id. An id is taken on trust.
    pub async fn project_id(&self, reference: &str) -> Result<String> {
        match beakr_sdk::flows::projects::is_id(reference) {
            true => Ok(reference.into()),
            false => self.service.projects.check(&self.beakr, &self.identity, reference).await,
        }
    }
}

fn survey(options: &Options) -> Survey {
    let client = options.client().and_then(Builder::build).ok().filter(|_| options.embedded.is_none());
    let cache = options.cache.clone();
    let ask = async move { Some(Installation::load(&client?, cache.as_deref()).await.into()) };
    (Instant::now(), tokio::spawn(ask).map(Result::unwrap_or_default).boxed().shared())
}
