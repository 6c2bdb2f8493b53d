//! What sign-in needs of the process: its environment, its clock and its threads.

use crate::{Error, Result};

/// An environment variable, trimmed. One that is blank counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// An environment variable that is on for `1`, `true`, `yes` or `on`, and off for anything else.
pub fn switch(name: &str) -> Option<bool> {
    variable(name).map(|value| matches!(&*value.to_lowercase(), "1" | "true" | "yes" | "on"))
}

pub(super) fn since_epoch() -> std::time::Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Runs file and keychain work off the threads that drive requests.
pub(super) async fn unblock<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(interrupted)?
}

pub(super) fn interrupted(cause: tokio::task::JoinError) -> Error {
    Error::failed(format!("Work on the saved login was interrupted: {cause}."))
}
