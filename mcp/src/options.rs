//! What the program that embeds the server decides.

use std::{path::PathBuf, sync::Arc};

use beakr_mcp_runtime::{Prompt, Selection};
use beakr_sdk::{BoxFuture, Builder, Error, Result, runtime::Operation};
use futures_util::{
    FutureExt,
    future::{self, Shared},
};

/// An answer that is worked out once, for everyone who waits on it.
pub type Pending<T> = Shared<BoxFuture<'static, Option<T>>>;

/// The settings of a server.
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
    /// The project to use when none is named. Finding it may take a request, so start-up does not wait. Stdio only.
    pub pinned_project: Pending<String>,
    /// The project to read when none is named or pinned. Stdio only.
    pub default_project: Option<String>,
    /// The only directory that `upload_files` may read. Without one it refuses.
    pub directory: Option<PathBuf>,
    /// Where to keep the installation's list of routes, and unfinished uploads, between runs.
    pub cache: Option<PathBuf>,
    /// What the API serves, if it is an engine inside this process. Uploads to one wait for indexing.
    pub embedded: Option<Embedded>,
    /// Why no client could be set up. The server then sends nothing, and gives this as the result of each call.
    pub fault: Option<Error>,
    /// The prompts to offer.
    pub prompts: Vec<Prompt>,
    /// What answers `beakr_version` and `update_beakr`.
    pub updates: Option<Arc<dyn Updates>>,
}

/// What an engine inside this process has, which is known without a request.
#[derive(Debug, Clone, Copy)]
pub struct Embedded {
    /// Whether it serves a route, or a door's command.
    pub serves: fn(&Operation) -> bool,
    /// Whether it takes an input of one.
    pub takes: fn(&Operation, &str) -> bool,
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
