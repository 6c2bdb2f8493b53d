//! Keeps logins in the keychain, or in a private file where there is none.
//!
//! Both places can hold a copy at once, as when the keychain was locked during a write. Generations
//! tell the newer copy, and barriers keep a login that was dropped from coming back out of the older.

#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    fs::{File, TryLockError},
    marker::PhantomData,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    KeychainItem, Names, Tokens,
    keychain::{Fault, Keychain, Request, SystemKeychain},
    process::{since_epoch, unblock},
};
use crate::{Error, ErrorKind, Result, files};

const FILE: &str = "credentials";
const BARRIERS: &str = "credentials.barriers";
const LOCK: &str = "credentials.lock";
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// Where a login is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Place {
    /// The operating system's keychain.
    Keyring,
    /// The `credentials` file.
    File,
}

/// How far a logout got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cleared {
    /// The login is gone.
    Cleared,
    /// The keychain could not be reached. Whatever it still holds is ignored from now on.
    ClearedLocally,
    /// There was no login.
    Absent,
}

/// A login, in the form in which a program saves it.
pub trait Saved: Serialize + DeserializeOwned + Clone + Send + Sync + 'static {
    /// Whether a refresh is noted before it is sent, so that not even a kill leads to a second use of its token.
    const NOTES_REFRESH: bool = true;

    /// Its tokens, unless it is a credential that is never refreshed.
    fn tokens(&self) -> Option<Tokens>;

    /// The same login with other tokens.
    #[must_use]
    fn with_tokens(self, tokens: Tokens) -> Self;

    /// The origin and login of a store in `folder` that an earlier program wrote in a format of its own.
    fn from_earlier(_folder: &Path, _stored: &Value) -> Option<(String, Self)> {
        None
    }
}

/// The saved logins, one for each origin: the text that says where a login may be sent.
#[derive(Clone)]
pub struct Store<L> {
    folder: PathBuf,
    keychain: Arc<dyn Keychain>,
    pub(super) names: Names,
    login: PhantomData<L>,
}

/// The store, with every other process kept from changing it until this is dropped.
#[derive(Debug)]
pub struct LockedStore<L> {
    store: Store<L>,
    _lock: File,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Barrier {
    at: u64,
    nonce: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Copy {
    version: u32,
    generation: u64,
    /// Left undecoded, so that saving one login cannot damage another.
    logins: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cleared: Option<Barrier>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after_clear: Option<Barrier>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    origin_after: BTreeMap<String, String>,
}

/// What the copies say, taken together.
#[derive(Default)]
struct State {
    logins: BTreeMap<String, (Value, Place)>,
    generation: u64,
    cleared: Option<Barrier>,
    barred: BTreeMap<String, Barrier>,
    fault: Option<Fault>,
}

impl<L: Saved> Store<L> {
    /// The store of this folder. Nothing is read yet.
    pub fn new(folder: impl Into<PathBuf>, item: KeychainItem, names: Names) -> Self {
        Self { folder: folder.into(), keychain: Arc::new(SystemKeychain::new(item)), names, login: PhantomData }
    }

    /// The file that holds the logins when the keychain does not.
    pub fn file(&self) -> PathBuf {
        self.folder.join(FILE)
    }

    /// Whether anything may have been saved from this folder. It does not open the keychain.
    pub fn was_used(&self) -> bool {
        self.folder.join(LOCK).exists() || self.file().exists()
    }

    /// [`all`](Self::all), on this thread.
    pub fn all_blocking(&self) -> Result<BTreeMap<String, (L, Place)>> {
        Ok(self.read()?.decoded())
    }

    /// Every login, by origin.
    pub async fn all(&self) -> Result<BTreeMap<String, (L, Place)>> {
        let store = self.clone();
        unblock(move || store.all_blocking()).await
    }

    /// The login for this origin.
    pub async fn get(&self, origin: &str) -> Result<Option<(L, Place)>> {
        Ok(self.all().await?.remove(origin))
    }

    /// Whether there is a keychain that is locked or does not answer.
    pub async fn keychain_is_unreachable(&self) -> bool {
        let store = self.clone();
        unblock(move || Ok(store.keychain_is_unreachable_blocking())).await.unwrap_or(true)
    }

    /// The same, on this thread.
    pub fn keychain_is_unreachable_blocking(&self) -> bool {
        self.keychain.ask(Request::Read) == Err(Fault::Unreachable)
    }

    /// Waits for the lock that refreshing, signing in and signing out share.
    pub async fn lock(&self) -> Result<LockedStore<L>> {
        let path = self.folder.join(LOCK);
        let (file, started, mut pause) = (files::open_lock(&path)?, Instant::now(), Duration::from_millis(10));
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(LockedStore { store: self.clone(), _lock: file }),
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", &path, cause)),
                Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_TIMEOUT => {
                    let message = format!("Another process has held {} for a minute.", path.display());
                    return Err(Error::new(ErrorKind::Timeout, message)
                        .with_code("refresh_lock_timeout")
                        .with_fix(format!("stop the {} process that is stuck, then try again", self.names.program)));
                }
                Err(TryLockError::WouldBlock) => tokio::time::sleep(pause).await,
            }
            pause = (pause * 2).min(Duration::from_millis(250));
        }
    }

    fn read(&self) -> Result<State> {
        // The file comes first: a writer deletes it only once the keychain has the newer copy.
        let unreadable = |error: Error| error.with_kind(ErrorKind::Auth).with_fix("delete it, then sign in again");
        let file = files::read_json(self.folder.join(FILE)).map_err(unreadable)?;
        let barred: BTreeMap<String, Barrier> =
            files::read_json(self.folder.join(BARRIERS)).map_err(unreadable)?.unwrap_or_default();
        let item = self.keychain.ask(Request::Read);
        let fault = item.as_ref().err().copied();
        let item = item.ok().flatten().and_then(|text| serde_json::from_str(&text).ok());

        let mut copies: Vec<_> = [(item, Place::Keyring), (file, Place::File)]
            .into_iter()
            .filter_map(|(stored, place)| Some((self.decode(stored?)?, place)))
            .collect();
        let generation = copies.iter().map(|(copy, _)| copy.generation).max().unwrap_or(0);
        let barrier = |copy: &Copy| copy.cleared.clone().max(copy.after_clear.clone());
        let cleared = copies.iter().filter_map(|(copy, _)| barrier(copy)).max();
        copies.retain(|(copy, _)| barrier(copy) == cleared);
        copies.sort_by_key(|(copy, _)| std::cmp::Reverse(copy.generation));

        // A file begun while the keychain was locked holds only the barred origins, so it adds to the
        // keychain's copy whichever generation is higher. A file with other origins is a whole copy.
        let whole = copies.iter().position(|(copy, place)| {
            *place == Place::Keyring
                || barred.is_empty()
                || copy.logins.keys().any(|origin| !barred.contains_key(origin))
        });
        let mut logins = BTreeMap::new();
        for (rank, (copy, place)) in copies.into_iter().enumerate() {
            for (origin, login) in copy.logins {
                // A login saved after its origin's barrier is the newest, whichever copy holds it.
                let counts = barred
                    .get(&origin)
                    .map_or(Some(rank) == whole, |bar| copy.origin_after.get(&origin) == Some(&bar.nonce));
                if counts {
                    logins.entry(origin).or_insert((login, place));
                }
            }
        }
        Ok(State { logins, generation, cleared, barred, fault })
    }

    fn decode(&self, stored: Value) -> Option<Copy> {
        let mut copy = Copy::deserialize(&stored).ok()?;
        copy.logins.extend(L::from_earlier(&self.folder, &stored).map(|(origin, login)| (origin, json!(login))));
        Some(copy)
    }

    /// Saves or drops one origin's login.
    fn change(&self, mut state: State, origin: &str, login: Option<L>) -> Result<Place> {
        if state.fault == Some(Fault::Unreachable) {
            state.barred.insert(origin.into(), Barrier::now());
        }
        let mut logins: BTreeMap<_, _> = state.logins.into_iter().map(|(origin, (login, _))| (origin, login)).collect();
        logins.remove(origin);
        logins.extend(login.map(|login| (origin.into(), json!(login))));
        let saved_again = state.barred.iter().filter(|(origin, _)| logins.contains_key(*origin));
        let copy = Copy {
            version: 2,
            generation: state.generation.saturating_add(1),
            origin_after: saved_again.map(|(origin, bar)| (origin.clone(), bar.nonce.clone())).collect(),
            after_clear: state.cleared,
            cleared: None,
            logins,
        };
        let text = json!(copy).to_string();
        if state.fault.is_none() {
            _ = self.keychain.ask(Request::Write(text.clone()));
            if self.keychain.ask(Request::Read).is_ok_and(|back| back.as_ref() == Some(&text)) {
                files::remove(self.folder.join(FILE))?;
                files::remove(self.folder.join(BARRIERS))?;
                return Ok(Place::Keyring);
            }
        }
        files::write_private(self.folder.join(FILE), text)?;
        match state.fault {
            Some(Fault::Unreachable) => {
                files::write_private(self.folder.join(BARRIERS), json!(state.barred).to_string())?
            }
            Some(Fault::Absent) => {}
            // The item was read, so the file now holds all that it did.
            None => _ = self.keychain.ask(Request::Delete),
        }
        Ok(Place::File)
    }

    fn clear_all(&self, state: &State) -> Result<Cleared> {
        _ = self.keychain.ask(Request::Delete);
        let gone = match self.keychain.ask(Request::Read) {
            // An earlier barrier guards against a keychain that is out of sight now.
            Err(Fault::Absent) => state.cleared.is_none() && state.barred.is_empty(),
            answer => answer == Ok(None),
        };
        if gone {
            files::remove(self.folder.join(FILE))?;
        } else {
            let generation = state.generation.saturating_add(1);
            let tombstone = Copy { version: 2, generation, cleared: Some(Barrier::now()), ..Copy::default() };
            files::write_private(self.folder.join(FILE), json!(tombstone).to_string())?;
        }
        files::remove(self.folder.join(BARRIERS))?;
        Ok(match (gone, state.logins.is_empty()) {
            (false, _) => Cleared::ClearedLocally,
            (true, false) => Cleared::Cleared,
            (true, true) => Cleared::Absent,
        })
    }
}

impl<L: Saved> LockedStore<L> {
    /// Saves the login for an origin, in place of any other.
    pub async fn save(&self, origin: &str, login: L) -> Result<Place> {
        let (store, origin) = (self.store.clone(), origin.to_owned());
        unblock(move || store.change(store.read()?, &origin, Some(login))).await
    }

    /// Drops the login for an origin.
    pub async fn clear(&self, origin: &str) -> Result<Cleared> {
        let (store, origin) = (self.store.clone(), origin.to_owned());
        unblock(move || match store.read()? {
            state if state.fault == Some(Fault::Unreachable) => {
                store.change(state, &origin, None).map(|_| Cleared::ClearedLocally)
            }
            state if !state.logins.contains_key(&origin) => Ok(Cleared::Absent),
            state if state.logins.len() == 1 => store.clear_all(&state),
            state => store.change(state, &origin, None).map(|_| Cleared::Cleared),
        })
        .await
    }

    /// Drops every login, even from a file that cannot be read.
    pub async fn clear_all(&self) -> Result<Cleared> {
        let store = self.store.clone();
        unblock(move || store.clear_all(&store.read().unwrap_or_default())).await
    }
}

impl State {
    fn decoded<L: Saved>(self) -> BTreeMap<String, (L, Place)> {
        let decode = |(origin, (login, place))| Some((origin, (serde_json::from_value(login).ok()?, place)));
        self.logins.into_iter().filter_map(decode).collect()
    }
}

impl Barrier {
    fn now() -> Self {
        let at = since_epoch().as_nanos().try_into().unwrap_or(u64::MAX);
        Self { at, nonce: uuid::Uuid::new_v4().simple().to_string() }
    }
}

impl<L> std::fmt::Debug for Store<L> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Store").field(&self.folder).finish()
    }
}
