//! What the program that embeds the server decides.

use std::{path::PathBuf, str::FromStr, sync::Arc};

use beakr_sdk::{BoxFuture, Builder, Error, Result, runtime::Operation};
use futures_util::{
    FutureExt,
    future::{self, Shared},
};

use crate::catalog::CATALOG;

/// An answer that is worked out once, for everyone who waits on it.
pub(crate) type Pending<T> = Shared<BoxFuture<'static, Option<T>>>;

/// The tools to offer: `all`, `eager`, or names, separated by commas. Only those run, with what `discover_tools` finds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Selection(pub(crate) beakr_mcp_runtime::Selection);

impl FromStr for Selection {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        beakr_mcp_runtime::Selection::parse(&CATALOG, list).map(Self)
    }
}

/// The settings of a server.
#[non_exhaustive]
pub struct Options {
    /// The API, the credential and whether writes are allowed. Over HTTP each caller's own token
    /// replaces the credential.
    pub client: Builder,
    /// Which tools are offered.
    pub tools: Selection,
    /// The agent that writes are credited to, in place of the host's own name. Stdio only.
    pub agent: Option<String>,
    /// The run that writes belong to, in place of a new one. Stdio only.
    pub run: Option<String>,
    pub(crate) pinned_project: Pending<String>,
    /// The project to read when none is named or pinned. Stdio only.
    pub default_project: Option<String>,
    /// The only directory that `upload_files` may read. Without one it refuses.
    pub directory: Option<PathBuf>,
    /// Where to keep the installation's list of routes, and unfinished uploads, between runs.
    pub cache: Option<PathBuf>,
    /// What the API serves, if it is an engine inside this process. Uploads to one wait for indexing.
    pub embedded: Option<fn(&Operation) -> bool>,
    /// Why no client could be set up. The server then sends nothing, and gives this as the result of each call.
    pub fault: Option<Error>,
    /// The prompts to offer.
    pub prompts: Vec<beakr_mcp_runtime::Prompt>,
    /// What answers `beakr_version` and `update_beakr`.
    pub updates: Option<Arc<dyn Updates>>,
}

impl Options {
    /// Every tool, through this client.
    pub fn new(client: Builder) -> Self {
        Self {
            client,
            tools: Selection::default(),
            agent: None,
            run: None,
            pinned_project: future::ready(None).boxed().shared(),
            default_project: None,
            directory: None,
            cache: None,
            embedded: None,
            fault: None,
            prompts: Vec::new(),
            updates: None,
        }
    }

    pub(crate) fn client(&self) -> Result<Builder> {
        self.fault.clone().map_or_else(|| Ok(self.client.clone()), Err)
    }

    /// Pins the project that `find` gives. Finding it may take a request, so start-up does not wait. Stdio only.
    pub fn pin_project(&mut self, find: impl Future<Output = Option<String>> + Send + 'static) {
        self.pinned_project = find.boxed().shared();
    }
}

/// How the program that runs the server learns of new releases, and installs them.
pub trait Updates: Send + Sync + 'static {
    /// A sentence for the server's instructions, if a newer release is already known. It must not wait.
    fn notice(&self) -> Option<String>;

    /// The installed and the newest version, in words.
    fn check(&self) -> BoxFuture<'_, Result<String>>;

    /// Installs the newest release, and says what was done.
    fn install(&self) -> BoxFuture<'_, Result<String>>;
}

/// Who may reach an HTTP server.
// Not a re-export of the runtime's, since cargo-semver-checks cannot follow one into another crate.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Http {
    /// `Host` names to answer to, besides loopback and the address listened on.
    pub hosts: Vec<String>,
    /// Origins such as `https://app.example.com` whose requests are let in, besides the server's own on loopback.
    pub origins: Vec<String>,
}

impl From<Http> for beakr_mcp_runtime::Http {
    fn from(Http { hosts, origins }: Http) -> Self {
        let mut http = Self::default();
        (http.hosts, http.origins) = (hosts, origins);
        http
    }
}
