//! What a running command can reach, beyond what the runtime gives it: the settings and the client.

use std::{
    ops::Deref,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use beakr_sdk::{
    Beakr, Builder, Error, Result,
    auth::{Overrides, Settings, variable},
    flows::installation::Installation,
    sessions::{Holder, Keeper},
    text,
};
use tokio::sync::OnceCell;

use super::{attendant::Terminal, engine::Embedded};

/// To any other command, an account that does not exist is a typing mistake.
const MAKE_ACCOUNTS: [&str; 3] = ["auth login", "auth dev", "local use"];

/// One invocation. Settings, the local engine and the client are each made when first asked for.
pub struct Context {
    invocation: beakr_cli_runtime::Context,
    /// `--local` was given. The settings know of the other ways to choose that engine.
    pub local: bool,
    settings: OnceLock<Result<Settings>>,
    pub engine: Embedded,
    beakr: OnceCell<Beakr>,
}

impl Deref for Context {
    type Target = beakr_cli_runtime::Context;

    fn deref(&self) -> &Self::Target {
        &self.invocation
    }
}

impl Context {
    pub fn new(invocation: beakr_cli_runtime::Context) -> Self {
        Self {
            local: invocation.globals.has("--local"),
            invocation,
            settings: OnceLock::new(),
            engine: Embedded::default(),
            beakr: OnceCell::new(),
        }
    }

    /// The environment and `config.json`, under the global flags.
    pub fn settings(&self) -> Result<&Settings> {
        let load = || self.settings_for(self.globals.api_url.as_deref(), self.local);
        self.settings.get_or_init(load).as_ref().map_err(Clone::clone)
    }

    /// The account's settings for another address than the command's own, or for the local engine.
    pub fn settings_for(&self, api_url: Option<&str>, local: bool) -> Result<Settings> {
        let mut overrides = Overrides::new(api_url.map(Into::into), local);
        overrides.account = self.globals.options.get("--account").cloned();
        overrides.new_account = MAKE_ACCOUNTS.contains(&self.command.path);
        Settings::load(overrides)
    }

    /// Where unfinished uploads and the installation's document are noted.
    pub fn cache(&self) -> Result<PathBuf> {
        Ok(self.settings()?.home().join("cache"))
    }

    /// The client. With `--local` this starts the embedded engine.
    pub async fn beakr(&self) -> Result<&Beakr> {
        self.beakr.get_or_try_init(async || self.builder().await?.build()).await
    }

    /// What the installation says of itself.
    pub async fn installation(&self) -> Result<Installation> {
        Ok(Installation::load(self.beakr().await?, Some(&self.cache()?)).await)
    }

    /// The settings of [`beakr`](Self::beakr), for a command that needs a client of its own.
    pub async fn builder(&self) -> Result<Builder> {
        self.builder_for(self.settings()?).await
    }

    /// [`builder`](Self::builder), for another installation than the command's own.
    pub async fn builder_for(&self, settings: &Settings) -> Result<Builder> {
        let can_ask = self.is_interactive() && settings.conversation().is_none();
        let listed = self.globals.options.get("--confirm-lock").cloned().or_else(|| variable("BEAKR_CONFIRM_LOCK"));
        let ids: Vec<_> = listed.iter().flat_map(|list| list.split(',')).map(|id| id.trim().to_owned()).collect();
        if !ids.iter().all(|id| text::is_id(id)) {
            return Err(Error::usage("--confirm-lock and BEAKR_CONFIRM_LOCK take project ids, with commas between."));
        }
        Ok(self.connect(settings, Holder::Command).await?.attendant(Arc::new(Terminal { can_ask })).confirm_lock(ids))
    }

    /// [`builder`](Self::builder), for a hook or a server, which asks nobody and agrees to no lock.
    pub async fn builder_as(&self, holder: Holder) -> Result<Builder> {
        self.connect(self.settings()?, holder).await
    }

    async fn connect(&self, settings: &Settings, holder: Holder) -> Result<Builder> {
        const NAME: &str = concat!("beakr-cli/", env!("CARGO_PKG_VERSION"));
        let mut builder = settings.builder().client_name(NAME).header("user-agent", NAME).writes(self.globals.writes());
        if let Some(timeout) = self.globals.request_timeout {
            builder = builder.timeout(timeout);
        }
        if let Some(retries) = self.globals.retries {
            builder = builder.retries(retries);
        }
        if settings.is_local() {
            self.engine.connect(settings, builder).await
        } else {
            Ok(builder.sessions(Keeper::new(settings, holder)))
        }
    }
}
