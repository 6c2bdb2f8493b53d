//! Codex.

pub mod block;
mod home;
pub mod launch;
pub mod profile;
mod review;
mod rollouts;
pub mod sweep;
mod transcript;

use std::path::PathBuf;

use beakr_sdk::{Error, Result, auth::Home, runtime::Object};
pub use home::home;
use serde_json::json;

use self::transcript::ID;
use crate::{
    caller::Caller,
    edit::{Change, Edit},
    hook_file::{Hook, Hooks, Layout, Placed},
    host::{Host, Scope},
    paths,
    transcript::Reader,
};

/// Research may take 170 seconds, and Codex gives up after 60 unless told otherwise.
const TOOL_TIMEOUT: u64 = 180;

pub(super) struct Codex;

static HOOKS: Hooks = Hooks {
    path: home::hooks,
    layout: Layout::Groups,
    start: Hook {
        event: "SessionStart",
        arguments: "context --format agents_md --project auto --hook --client codex",
        timeout: 30,
    },
    capture: &[
        Hook { event: "Stop", arguments: "compound --hook --client codex --background", timeout: 30 },
        // Codex allows this one no longer.
        Hook { event: "SessionEnd", arguments: "compound --hook --client codex --background --force", timeout: 3 },
    ],
    recall: Some(Hook { event: "UserPromptSubmit", arguments: "context --recall --hook --client codex", timeout: 10 }),
};

/// Whether Codex will run the hook that gives it the opening context, so that it needs no profile.
pub fn gets_context_by_hook(home: &Home) -> bool {
    let found = home::hooks().and_then(|path| HOOKS.find(&Edit::open(home, path)?)).unwrap_or_default();
    found.into_iter().any(|hook| hook.event == HOOKS.start.event && review::obstacle(home, &[hook]).is_none())
}

impl Host for Codex {
    fn id(&self) -> &'static str {
        ID
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn folder(&self) -> Result<PathBuf> {
        home()
    }

    fn is_always_chosen(&self) -> bool {
        true
    }

    fn user_config(&self) -> Result<PathBuf> {
        home::config()
    }

    fn project_config(&self) -> Option<&'static str> {
        Some(".codex/config.toml")
    }

    fn servers_key(&self) -> &'static str {
        "mcp_servers"
    }

    fn complete_entry(&self, entry: &mut Object) {
        entry.entry("tool_timeout_sec").or_insert(TOOL_TIMEOUT.into());
        // Codex passes on only the variables that it is told to. The keychain is found through these two.
        let keychain =
            ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"].into_iter().filter(|_| cfg!(target_os = "linux"));
        let passed = entry.entry("env_vars").or_insert_with(|| keychain.collect());
        // A shell that is limited to some projects must hold back the server too.
        if let Some(passed) = passed.as_array_mut().filter(|passed| !passed.contains(&json!("BEAKR_SCOPE_SESSION"))) {
            passed.push("BEAKR_SCOPE_SESSION".into());
        }
    }

    fn entry_note(&self, scope: Scope) -> Option<&'static str> {
        (scope == Scope::Project)
            .then_some("Codex reads a project's .codex/config.toml once you have told it to trust the project.")
    }

    fn skills_home(&self, scope: Scope) -> Result<Option<PathBuf>> {
        if scope == Scope::User { home() } else { paths::here(".agents") }.map(Some)
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        Some(&HOOKS)
    }

    fn remove_stand_ins(&self, caller: &Caller<'_>) -> Vec<Result<Change>> {
        block::remove(caller).into_iter().chain(profile::remove(caller).err().map(Err)).collect()
    }

    fn stand_in(&self, home: &Home) -> Result<Option<(PathBuf, Error)>> {
        block::status(home)
    }

    fn obstacle(&self, home: &Home, hooks: &[Placed]) -> Option<Error> {
        review::obstacle(home, hooks)
    }

    fn binding_changed(&self, caller: &Caller<'_>) -> Result<()> {
        block::remove(caller).into_iter().try_for_each(|change| change.map(drop))
    }

    /// It takes 2,500 tokens, and reckons each as four bytes.
    fn context_cost(&self, c: char) -> usize {
        c.len_utf8()
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::<transcript::Lines>::default())
    }
}
