//! `hooks_state.json`: how far each session has been sent. The Python client shares the file.

use std::{
    collections::HashSet,
    fs::{File, TryLockError},
    path::PathBuf,
    time::{Duration, Instant, UNIX_EPOCH},
};

use beakr_sdk::{
    Error, ErrorKind, Result,
    auth::{Home, sha256},
    files,
    models::MessageIn,
    runtime::Object,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const LOCK: &str = "hooks.lock";
const USERS: &str = "_identities";
const USERS_KEPT: usize = 20;
/// How many of the latest sessions are remembered. The server knows what it has of any other.
const SESSIONS_KEPT: usize = 300;
/// How many of those keep a hash of each message, which only the Python client needs.
const DETAILED: usize = 3;

/// The whole file. Entries that are not asked for are written back as they were read.
pub(crate) struct State {
    path: PathBuf,
    entries: Value,
    /// Held for a whole run. Without it nothing is saved.
    lock: Option<File>,
}

impl State {
    /// Waits, for as long as `patience`, for any other capture to finish. Then it reads the state.
    pub(crate) async fn lock(home: &Home, patience: Duration) -> Result<Self> {
        let (path, started) = (home.join(LOCK), Instant::now());
        let lock = files::open_lock(&path)?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Self { lock: Some(lock), ..Self::peek(home) }),
                Err(TryLockError::WouldBlock) if started.elapsed() > patience => {
                    let message = format!("Another capture has held {} for over {patience:?}.", path.display());
                    return Err(Error::new(ErrorKind::Conflict, message).with_fix("end it, then try again"));
                }
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(25)).await,
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", path, cause)),
            }
        }
    }

    /// Whether a capture has ever begun in this home.
    pub(crate) fn is_used(home: &Home) -> bool {
        home.join(LOCK).exists()
    }

    /// A copy whose changes are not saved. A corrupt file reads as empty: the server knows what it has.
    pub(crate) fn peek(home: &Home) -> Self {
        let path = home.join("hooks_state.json");
        let entries: Object = files::read_json(&path).ok().flatten().unwrap_or_default();
        Self { path, entries: entries.into(), lock: None }
    }

    /// Whether this is the real thing, and not a preview's copy.
    pub(crate) fn is_saved(&self) -> bool {
        self.lock.is_some()
    }

    pub(crate) fn progress(&self, key: &str) -> Progress {
        Progress::read(&self.entries[key])
    }

    /// Changes one session's progress and saves it.
    pub(crate) fn update(&mut self, key: &str, change: impl FnOnce(&mut Progress)) -> Result<()> {
        let mut progress = self.progress(key);
        change(&mut progress);
        progress.touched_at = Some(now());
        self.entries[key] = json!(progress);
        self.prune(key);
        self.save()
    }

    /// Keeps the file small however many sessions there have been, as every capture reads and writes all of it.
    fn prune(&mut self, current: &str) {
        let Some(entries) = self.entries.as_object_mut() else { return };
        let time = |entry: &Value| {
            ["touched_at", "imported_at"].iter().filter_map(|key| entry[key].as_f64()).fold(0.0, f64::max)
        };
        let others = entries.iter().filter(|(key, entry)| *key != current && entry["cursor"].is_number());
        let mut others: Vec<_> = others.map(|(key, entry)| (time(entry), key.clone())).collect();
        others.sort_by(|a, b| b.0.total_cmp(&a.0));
        let forgotten: HashSet<_> = others.iter().skip(SESSIONS_KEPT - 1).map(|(_, key)| key).collect();
        entries.retain(|key, entry| {
            !forgotten.contains(key) || entry["replace"] == true || entry["compound_owed"] == true
        });
        for (_, key) in others.iter().skip(DETAILED - 1) {
            if let Some(entry) = entries.get_mut(key).filter(|entry| entry["hashes"][0].is_string()) {
                *entry = json!(Progress { hashes: Vec::new(), ..Progress::read(entry) });
            }
        }
    }

    /// The user that the access token with this fingerprint was found to belong to.
    pub(crate) fn user(&self, token: &str) -> Option<&str> {
        self.entries[USERS][token].as_str()
    }

    pub(crate) fn remember_user(&mut self, token: &str, user: &str) -> Result<()> {
        let known = self.entries[USERS].as_object().into_iter().flatten().take(USERS_KEPT - 1);
        let known = known.map(|(token, user)| (token.clone(), user.clone()));
        self.entries[USERS] = known.chain([(token.into(), user.into())]).collect::<Object>().into();
        self.save()
    }

    fn save(&mut self) -> Result<()> {
        self.entries.sort_all_objects();
        if self.is_saved() { files::write_private(&self.path, format!("{:#}\n", self.entries)) } else { Ok(()) }
    }
}

/// How far one session has come. The Python client knows the fields down to `compounded_at`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    /// How many messages are sent or queued.
    pub cursor: usize,
    hashes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation_id: Option<String>,
    imported_count: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    imported_at: Option<f64>,
    pub compounded_count: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    compounded_at: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    touched_at: Option<f64>,
    /// The most that the server may hold. It is saved before sending, as a kill can lose the reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    offered: Option<Offered>,
    /// The server holds another version of the transcript, so the next batch must replace it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replace: bool,
    /// Compounding fell due while the messages were queued. The session may never run a hook again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub compound_owed: bool,
    #[serde(flatten)]
    unknown: Object,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Offered {
    count: usize,
    digest: String,
}

impl Offered {
    fn of(hashes: &[String]) -> Self {
        Self { count: hashes.len(), digest: sha256(&hashes.concat()) }
    }
}

impl Progress {
    /// One digest stands for the hashes, so that they can be dropped. Another client may have written only those.
    fn read(entry: &Value) -> Self {
        let mut progress = Self::deserialize(entry).unwrap_or_default();
        if progress.offered.as_ref().map_or(0, |offered| offered.count) < progress.hashes.len() {
            progress.offered = Some(Offered::of(&progress.hashes));
        }
        progress
    }

    /// Whether a transcript with these hashes is anything but a continuation of what was sent.
    pub(crate) fn is_rewritten(&self, hashes: &[String]) -> bool {
        let differs = |offered: &Offered| hashes.get(..offered.count).is_none_or(|same| Offered::of(same) != *offered);
        self.replace
            || self.cursor > hashes.len()
            || !hashes.starts_with(&self.hashes)
            || self.offered.as_ref().is_some_and(differs)
    }

    pub(crate) fn offer(&mut self, hashes: &[String]) {
        self.offered = Some(Offered::of(hashes));
    }

    /// Notes that the messages with these hashes are sent or queued.
    pub(crate) fn advance(&mut self, hashes: &[String]) {
        (self.cursor, self.hashes, self.replace) = (hashes.len(), hashes.into(), false);
    }

    /// Goes back to this position or, with none, to replacing the whole conversation.
    pub(crate) fn rewind(&mut self, position: Option<usize>) {
        self.cursor = self.cursor.min(position.unwrap_or(0));
        self.hashes.truncate(self.cursor);
        if position.is_none() {
            (self.replace, self.compounded_count) = (true, 0);
        }
    }

    /// Forgets all that was sent, so that the next batch replaces whatever the server has.
    pub(crate) fn start_again(&mut self) {
        *self = Self { replace: true, ..Self::default() };
    }

    pub(crate) fn imported(&mut self, conversation_id: &str, count: i64) {
        (self.conversation_id, self.imported_count, self.imported_at) =
            (Some(conversation_id.into()), count, Some(now()));
    }

    pub(crate) fn compounded(&mut self) {
        (self.compounded_count, self.compounded_at, self.compound_owed) = (self.imported_count, Some(now()), false);
    }

    /// The conversation, if it has messages that are not yet compounded.
    pub(crate) fn uncompounded(&self) -> Option<&str> {
        self.conversation_id.as_deref().filter(|_| self.imported_count > self.compounded_count)
    }

    /// Whether it was compounded in the last `seconds`. A time in the future means that the clock moved.
    pub(crate) fn is_throttled(&self, seconds: f64) -> bool {
        self.compounded_at.is_some_and(|at| (0.0..seconds).contains(&(now() - at)))
    }
}

/// The hash of a message as it was written, before redaction, so that new rules move no cursor.
pub(crate) fn hash(message: &MessageIn) -> String {
    sha256(&format!("{}\0{}", message.role, message.content))
}

fn now() -> f64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}
