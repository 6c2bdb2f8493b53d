//! What `auth login` saved in one account, by address and scheme, so that none is sent to another server.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use beakr_runtime::{
    BoxFuture, Credential, Error, Pool, Result, Secret, TokenProvider, files,
    sign_in::{KeychainItem, LockedStore, Names, Place, Saved, Store, Tokens},
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

/// Where earlier programs kept credentials. It is read until the next change, which moves all of it into the store.
const EARLIER_FILE: &str = "credentials.json";

/// What is held for one scheme.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Login {
    Given(Credential),
    SignIn(Box<Tokens>),
}

impl Saved for Login {
    fn tokens(&self) -> Option<Tokens> {
        if let Self::SignIn(tokens) = self { Some((**tokens).clone()) } else { None }
    }

    fn with_tokens(self, tokens: Tokens) -> Self {
        Self::SignIn(tokens.into())
    }
}

/// What the login for `scheme` at `address` is filed under.
pub fn key(address: &str, scheme: &str) -> String {
    format!("{} ({scheme})", address.trim_end_matches('/'))
}

/// The scheme of `key`, if that is for `address`.
pub fn scheme<'a>(key: &'a str, address: &str) -> Option<&'a str> {
    key.strip_prefix(address.trim_end_matches('/'))?.strip_prefix(" (")?.strip_suffix(')')
}

/// The logins of one account.
pub struct Logins {
    store: Store<Login>,
    earlier: PathBuf,
}

impl Logins {
    pub fn new(folder: &Path, names: Names, off_switch: String) -> Self {
        let account = format!("logins:{}", KeychainItem::mark(folder));
        let item = KeychainItem { service: names.program.into(), account, application: None, off_switch };
        Self { store: Store::new(folder, item, names), earlier: folder.join(EARLIER_FILE) }
    }

    pub fn file(&self) -> PathBuf {
        self.store.file()
    }

    /// Each, by its [`key`]. Someone who never signed in is not asked to unlock a keychain.
    pub fn all(&self) -> Result<BTreeMap<String, (Login, Place)>> {
        let mut all: BTreeMap<_, _> =
            self.earlier()?.into_iter().map(|(key, login)| (key, (login, Place::File))).collect();
        if self.store.was_used() {
            all.extend(self.store.all_blocking()?);
        }
        Ok(all)
    }

    /// Whether the keychain may hold logins that [`all`](Self::all) cannot see.
    pub fn may_be_hidden(&self) -> bool {
        self.store.was_used() && self.store.keychain_is_unreachable_blocking()
    }

    /// The store, ready to be changed.
    pub async fn lock(&self) -> Result<LockedStore<Login>> {
        let locked = self.store.lock().await?;
        for (key, login) in self.earlier()? {
            if self.store.get(&key).await?.is_none() {
                locked.save(&key, login).await?;
            }
        }
        files::remove(&self.earlier)?;
        Ok(locked)
    }

    /// The tokens of the sign-in under `key`, for as long as the program runs.
    pub fn provider(&self, pool: &Pool, key: String, login: Login) -> impl TokenProvider {
        Refreshing { store: self.store.clone(), pool: pool.clone(), key, login: login.into() }
    }

    fn earlier(&self) -> Result<Vec<(String, Login)>> {
        let Some(text) = files::if_present(files::read_text(&self.earlier))? else { return Ok(Vec::new()) };
        // The parser's own message could quote a secret.
        let all: BTreeMap<String, BTreeMap<String, Credential>> = serde_json::from_str(&text).map_err(|cause| {
            Error::usage(format!("{} cannot be read at line {}.", self.earlier.display(), cause.line()))
                .with_fix("mend it, or delete it and sign in again")
        })?;
        let each = all.into_iter().flat_map(|(address, schemes)| {
            schemes.into_iter().map(move |(scheme, credential)| (key(&address, &scheme), Login::Given(credential)))
        });
        Ok(each.collect())
    }
}

struct Refreshing {
    store: Store<Login>,
    pool: Pool,
    key: String,
    /// Locked during a refresh, so that parallel calls share one.
    login: Mutex<Login>,
}

impl Refreshing {
    fn bearer(&self, login: &Login) -> Result<Secret> {
        match login {
            Login::SignIn(tokens) => Ok(tokens.access_token.clone()),
            Login::Given(Credential::Token(token)) => Ok(token.clone()),
            Login::Given(_) => Err(Error::usage(format!("The sign-in to {} was replaced by another kind.", self.key))
                .with_fix("start this program again")),
        }
    }
}

impl TokenProvider for Refreshing {
    fn token(&self) -> BoxFuture<'_, Result<Secret>> {
        Box::pin(async {
            let mut login = self.login.lock().await;
            *login = self.store.fresh(&self.pool, &self.key, login.clone()).await?;
            self.bearer(&login)
        })
    }

    fn renew<'a>(&'a self, rejected: &'a Secret) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            let mut login = self.login.lock().await;
            if self.bearer(&login)? == *rejected {
                *login = self.store.refresh(&self.pool, &self.key, &login).await?;
            }
            Ok(self.bearer(&login)? != *rejected)
        })
    }
}
