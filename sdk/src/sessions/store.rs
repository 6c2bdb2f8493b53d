//! The files of sessions, which the Python client shares, and what is known of each server.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use beakr_runtime::{DateTime, Object, jiff::Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Error, ErrorKind, Result, Secret, auth, files, text};

/// `sessions/ID.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Token {
    pub session_id: String,
    pub token: Secret,
    /// A time, as text or in seconds.
    #[serde(default)]
    pub expires_at: Value,
    pub base_url: String,
    #[serde(default)]
    pub extra: Object,
}

impl Token {
    /// With no time that can be read, the server will say.
    pub fn expires_within(&self, seconds: i64) -> bool {
        let written =
            serde_json::from_value::<DateTime>(self.expires_at.clone()).ok().and_then(|time| time.timestamp());
        let end = self.expires_at.as_f64().map(|end| end as i64).or(written.map(Timestamp::as_second));
        end.is_some_and(|end| end - Timestamp::now().as_second() < seconds)
    }
}

/// `sessions/terminals/HASH.json`: the session of one terminal or conversation.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Seat {
    pub session_id: String,
    #[serde(default)]
    pub terminal: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// Somebody chose its projects, where otherwise it was started for a write.
    #[serde(default)]
    pub declared: bool,
    /// The server and credential that started it. The Python client leaves this out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
}

/// Something that a server was found to do. Asking again each time would cost every command a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Finding {
    /// It has no sessions.
    NoSessions,
    /// It starts none for this credential.
    NotAllowed,
    /// It has no isolation settings.
    NoIsolation,
    /// It has them, and tracks what a conversation reads.
    TracksReads,
    /// It has them, and does not.
    IgnoresReads,
}

/// The files of one credential at one server.
pub(super) struct Store {
    pub home: auth::Home,
    pub base_url: String,
    /// Stands for the two in a file, as `SERVER-CREDENTIAL`.
    pub owner: String,
}

impl Store {
    fn token_file(&self, id: &str) -> Option<PathBuf> {
        text::is_id(id).then(|| self.home.join(format!("sessions/{id}.json")))
    }

    /// A token goes only to the server that issued it.
    pub fn token(&self, id: &str) -> Result<Option<Token>> {
        Ok(self.any_token(id)?.filter(|token| auth::origin(&token.base_url) == auth::origin(&self.base_url)))
    }

    fn any_token(&self, id: &str) -> Result<Option<Token>> {
        self.token_file(id).map_or(Ok(None), files::read_json)
    }

    pub fn save_token(&self, token: &Token) -> Result<()> {
        let path =
            self.token_file(&token.session_id).ok_or_else(|| Error::failed("The session's id is not a UUID."))?;
        files::write_private(path, json!(token).to_string())
    }

    pub fn remove_token(&self, id: &str) -> Result<()> {
        self.token_file(id).map_or(Ok(()), |path| files::remove(path).map(drop))
    }

    /// The file for `terminal`, and what it holds. Where another server or credential has that, it is one beside it.
    pub fn seat(&self, terminal: &str) -> Result<(PathBuf, Option<Seat>)> {
        let file = |key: &str| self.home.join(format!("sessions/terminals/{}.json", &auth::sha256(key)[..32]));
        // A conversation stays limited whichever key it is given.
        let owner =
            if terminal.starts_with("agent:") { self.owner.split('-').next().unwrap_or_default() } else { &self.owner };
        let (shared, own) = (file(terminal), file(&format!("{terminal}@{owner}")));
        if let Some(seat) = read_seat(&own)? {
            return Ok((own, Some(seat)));
        }
        let Some(seat) = read_seat(&shared)? else { return Ok((shared, None)) };
        let is_ours = match &seat.owner {
            Some(starter) => starter.starts_with(owner),
            None => self.token(&seat.session_id)?.is_some() || self.any_token(&seat.session_id)?.is_none(),
        };
        Ok(if is_ours { (shared, Some(seat)) } else { (own, None) })
    }

    pub fn save_seat(&self, seat: &Seat) -> Result<()> {
        files::write_private(self.seat(&seat.terminal)?.0, json!(seat).to_string())
    }

    /// Waits for any other process that is starting a session for `terminal`.
    pub async fn turn(&self, terminal: &str) -> Result<fs::File> {
        let path = self.home.join(format!("sessions/terminals/{}.lock", &auth::sha256(terminal)[..2]));
        let file = files::open_lock(&path)?;
        let locked = tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await;
        locked.map_err(std::io::Error::other).flatten().map_err(|cause| Error::io("lock", path, cause))
    }

    fn note_of(&self, finding: Finding) -> PathBuf {
        self.home.join(format!("cache/sessions-{}-{finding:?}", self.owner).to_lowercase())
    }

    /// A setting may change at any time, and a server gains routes seldom. One that starts to insist on sessions says so.
    pub fn knows(&self, finding: Finding) -> bool {
        let lifetime = match finding {
            Finding::NoSessions | Finding::NotAllowed | Finding::NoIsolation => Duration::from_secs(6 * 3600),
            Finding::TracksReads | Finding::IgnoresReads => Duration::from_secs(300),
        };
        let age = fs::metadata(self.note_of(finding)).and_then(|note| note.modified()).map(|time| time.elapsed());
        matches!(age, Ok(Ok(age)) if age < lifetime)
    }

    pub fn unlearn(&self, finding: Finding) {
        _ = files::remove(self.note_of(finding));
    }

    pub fn ever_knew(&self, finding: Finding) -> bool {
        self.note_of(finding).exists()
    }

    /// A note that cannot be written only costs the request again.
    pub fn note(&self, finding: Finding) -> Finding {
        _ = files::write_private(self.note_of(finding), "");
        finding
    }
}

/// A damaged record may have been a narrow session's, so it does not count as none.
fn read_seat(path: &Path) -> Result<Option<Seat>> {
    match files::read_json(path) {
        Ok(seat) if seat.is_some() || !path.exists() => Ok(seat),
        _ => {
            let error = Error::new(
                ErrorKind::Io,
                format!("{} should name this terminal's session, and cannot be read.", path.display()),
            );
            Err(error
                .with_code("invalid_file")
                .with_fix("have a person delete it, and choose the projects again with `beakr session start`"))
        }
    }
}

/// What tells this terminal from the user's others.
#[cfg(unix)]
pub(super) fn terminal() -> String {
    use std::{io, os::fd::AsFd};
    // In a container the leader may be outside, and is then 0, which rustix's `Pid` cannot hold.
    let leader = nix::unistd::getsid(None).map_or(0, nix::unistd::Pid::as_raw);
    let streams = (io::stdin(), io::stdout(), io::stderr());
    let streams = [streams.0.as_fd(), streams.1.as_fd(), streams.2.as_fd()];
    match streams.into_iter().find_map(|stream| nix::unistd::ttyname(stream).ok()) {
        Some(name) => format!("tty:{}:{leader}", name.to_string_lossy()),
        None => format!("process:{leader}"),
    }
}

#[cfg(not(unix))]
pub(super) fn terminal() -> String {
    format!("process:{}", auth::variable("WT_SESSION").unwrap_or_default())
}
