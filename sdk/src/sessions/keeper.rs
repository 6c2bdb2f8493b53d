//! What the clients of one process know of their session.

use std::{
    fmt,
    sync::{Arc, OnceLock, atomic::AtomicBool},
};

use tokio::sync::{Mutex, OnceCell};

use super::store::{self, Store, Token};
use crate::{
    Beakr, Result,
    auth::{self, Credential, EXPORTED_SESSION, SESSION_TOKEN_PREFIX, Settings, Source},
    text,
};

/// The kind of program, which decides when a session is started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Holder {
    /// It keeps to an exported session, and starts none.
    Program,
    /// It starts one for a terminal's writes and for a conversation, and shares it with later commands.
    Command,
    /// It starts one only for what a conversation reads.
    Hook,
    /// It acts for an agent, sends every request in a session, and keeps the token in memory.
    Server,
}

/// Finds, starts and renews the session of one process. Give it to [`Builder::sessions`](crate::Builder::sessions).
pub struct Keeper {
    pub(super) holder: Holder,
    pub(super) settings: Settings,
    pub(super) exported: Option<String>,
    conversation: OnceLock<Option<String>>,
    pub(super) held: Mutex<Option<Held>>,
    /// The server has refused a request for want of a session.
    pub(super) insists: AtomicBool,
    store: OnceCell<Store>,
}

#[derive(Clone)]
pub(super) struct Held {
    pub token: Token,
    pub declared: bool,
    /// The conversation that it was taken for.
    pub conversation: Option<String>,
}

impl Keeper {
    /// One for the account and the environment of `settings`.
    pub fn new(settings: &Settings, holder: Holder) -> Self {
        Self {
            holder,
            settings: settings.unscoped(),
            exported: auth::variable(EXPORTED_SESSION),
            conversation: settings.conversation().map_or_else(OnceLock::new, |id| Some(id).into()),
            held: Mutex::default(),
            insists: false.into(),
            store: OnceCell::new(),
        }
    }

    /// Takes this for the conversation, unless the environment named one or this was called before.
    pub fn adopt(&self, conversation: Option<&str>) {
        self.conversation.get_or_init(|| conversation.map(text::label).filter(|id| !id.is_empty()));
    }

    /// The id of the agent's conversation that this process is in.
    pub fn conversation(&self) -> Option<&str> {
        self.conversation.get()?.as_deref()
    }

    /// Whether an agent, and not a person, decides what is sent.
    pub fn is_agents(&self) -> bool {
        self.holder == Holder::Server || (self.holder != Holder::Program && self.conversation().is_some())
    }

    /// The key of this terminal or conversation. A server that has neither shares its session with nobody.
    pub(super) fn terminal(&self) -> Option<String> {
        match (self.holder, self.conversation()) {
            (Holder::Program, _) | (Holder::Server | Holder::Hook, None) => None,
            (_, Some(id)) => Some(format!("agent:{id}")),
            (_, None) => Some(store::terminal()),
        }
    }

    /// Whether the credential is a session's own token, and whether it is a service account's.
    pub(super) async fn credential(&self) -> (bool, bool) {
        match self.settings.credential().await {
            Ok(Credential::Key { key, source, .. }) => {
                (key.expose().starts_with(SESSION_TOKEN_PREFIX), source == Source::ServiceAccount)
            }
            _ => (false, false),
        }
    }
}

impl fmt::Debug for Keeper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keeper").field("holder", &self.holder).finish_non_exhaustive()
    }
}

/// The session of one client, from [`Beakr::scope`].
#[derive(Debug, Clone)]
pub struct Scope {
    pub(crate) keeper: Arc<Keeper>,
    pub(crate) person: Beakr,
}

impl Scope {
    /// What it shares with the other clients of this process.
    pub fn keeper(&self) -> &Keeper {
        &self.keeper
    }

    /// The client with the person's own credential, which no session limits.
    pub fn person(&self) -> &Beakr {
        &self.person
    }

    pub(super) async fn store(&self) -> Result<&Store> {
        let (settings, base_url) = (&self.keeper.settings, self.person.base_url());
        let open = async || {
            // A sign-in's token changes by the hour, and its account does not.
            let who = match settings.credential().await {
                Ok(Credential::Key { key, .. }) => key.expose().into(),
                Ok(Credential::Dev(identity)) => identity.id,
                Err(error) if self.keeper.exported.is_none() => return Err(error),
                _ => format!("{} {:?}", settings.account().name(), settings.org_id()),
            };
            let owner = [base_url, &who].map(|part| auth::sha256(part)[..12].to_owned()).join("-");
            Ok(Store { home: settings.home().clone(), base_url: base_url.into(), owner })
        };
        self.keeper.store.get_or_try_init(open).await
    }
}
