//! Gives agents the project's context when a session starts, and captures sessions where that is allowed.
//!
//! `docs/agents.md` says what is sent and when. A transcript goes from [`transcript`] through
//! [`batch`], which redacts it, to [`capture`], which keeps the [`state`] and the [`queue`].

mod agents_md;
mod batch;
mod capture;
mod claude;
pub mod codex;
pub mod commands;
pub mod compound;
pub mod consent;
pub mod context;
mod event;
mod identity;
pub mod import;
mod log;
mod queue;
mod recall;
mod redact;
mod rollouts;
mod state;
mod transcript;

use std::path::{Path, PathBuf};

use beakr_sdk::{Beakr, Result, Writes, auth::Home};
use serde::Serialize;

pub use queue::QueueHealth;

use crate::{Context, resolve, setup::edit::Change};

/// An agent that Beakr has hooks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
}

/// Adds Claude Code's hooks, or Codex's `AGENTS.md` block. It honours `--dry-run` and prints only warnings.
pub async fn install(cx: &Context, agent: Agent) -> Result<Change> {
    match agent {
        Agent::Claude => claude::install(cx, None),
        Agent::Codex => codex::refresh_block(cx).await,
    }
}

/// Removes what [`install`] wrote, and what the Python client did.
pub fn uninstall(cx: &Context, agent: Agent) -> Result<Change> {
    match agent {
        Agent::Claude => claude::uninstall(cx),
        Agent::Codex => codex::remove_block(cx),
    }
}

/// Acts at once on a change to the working directory's binding, with no request: drops the queued
/// batches that lost their consent, and rewrites the line on capture in Codex's block, if there is one.
pub async fn refresh_notice(cx: &Context) -> Result<()> {
    if cx.globals.writes() == Writes::Send {
        consent::drop_withdrawn(cx).await?;
        if let Err(error) = codex::refresh_notice(cx) {
            cx.out.warn(&error.to_string());
        }
    }
    Ok(())
}

/// What is installed, and what the working directory allows.
#[derive(Debug, Serialize)]
pub struct Status {
    pub claude: Installed,
    pub codex: Installed,
    /// Whether Claude Code's prompt hook is there.
    pub recall: bool,
    /// The bound directory, if the binding is for this installation.
    pub directory: Option<PathBuf>,
    pub capture: bool,
    pub learning: bool,
    pub queue: QueueHealth,
    pub log: PathBuf,
}

/// The state of one agent's file.
#[derive(Debug, Serialize)]
pub struct Installed {
    pub path: PathBuf,
    pub installed: bool,
    /// What is wrong with the file or the hooks in it, and what to do.
    pub problem: Option<String>,
}

/// Reads local files only.
pub fn status(cx: &Context) -> Result<Status> {
    let settings = cx.settings()?;
    let binding = settings.binding_offline(Path::new("."));
    let (claude, recall) = claude::status(cx)?;
    Ok(Status {
        claude,
        codex: codex::status(cx)?,
        recall,
        capture: binding.as_ref().is_some_and(|binding| binding.capture),
        learning: binding.as_ref().is_some_and(|binding| binding.learn_from_sessions),
        directory: binding.map(|binding| binding.directory),
        queue: queue::Queue::of(settings.home()).health(),
        log: log::path(settings.home()),
    })
}

/// Resolves a named project. `auto` is left for later, as it depends on where the session ran.
pub async fn session_project(cx: &Context, given: Option<String>) -> Result<Option<String>> {
    resolve::named_project(cx, given.filter(|given| given != "auto")).await
}

/// The client of a hook. It does not retry: an agent is waiting, or the queue will.
async fn hook_client(cx: &Context) -> Result<Beakr> {
    cx.builder().await?.client_name("claude-code-hook").retries(cx.globals.retries.unwrap_or(0)).build()
}

/// Ends a hook. Its failure goes to the log, so that it never disturbs a session.
fn end_hook(name: &str, result: Result<()>) -> Result<()> {
    if let (Err(error), Ok(home)) = (result, Home::from_env()) {
        log::write(&home, &format!("{name}: {error}"));
    }
    Ok(())
}

/// The same cases on every run, so that a failure can be repeated.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
