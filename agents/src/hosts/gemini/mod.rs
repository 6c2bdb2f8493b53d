//! Gemini CLI.

mod extension;
mod transcript;

use std::path::PathBuf;

use beakr_sdk::{Error, Result, auth::Home};
use serde_json::{Value, json};

use self::extension::home;
use self::transcript::ID;
use crate::{
    caller::Caller,
    edit::{Change, Edit},
    event::Event,
    hook_file::{Hook, Hooks, Layout, Placed},
    host::{Host, Scope},
    paths,
    transcript::Reader,
};

pub(super) struct Gemini;

/// Its time-outs are in milliseconds.
static HOOKS: Hooks = Hooks {
    path: extension::hooks,
    layout: Layout::Groups,
    start: Hook {
        event: "SessionStart",
        arguments: "context --format markdown --project auto --hook --client gemini",
        timeout: 30_000,
    },
    capture: &[
        Hook { event: "AfterAgent", arguments: "compound --hook --client gemini --background", timeout: 30_000 },
        Hook {
            event: "SessionEnd",
            arguments: "compound --hook --client gemini --background --force",
            timeout: 30_000,
        },
    ],
    recall: Some(Hook { event: "BeforeAgent", arguments: "context --recall --hook --client gemini", timeout: 10_000 }),
};

impl Host for Gemini {
    fn id(&self) -> &'static str {
        ID
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn folder(&self) -> Result<PathBuf> {
        home()
    }

    fn user_config(&self) -> Result<PathBuf> {
        Ok(home()?.join("settings.json"))
    }

    fn project_config(&self) -> Option<&'static str> {
        Some(".gemini/settings.json")
    }

    /// It splits a tool's full name at underscores.
    fn allows_underscores(&self) -> bool {
        false
    }

    fn skills_home(&self, scope: Scope) -> Result<Option<PathBuf>> {
        if scope == Scope::User { extension::folder() } else { paths::here(".agents") }.map(Some)
    }

    fn settle(&self, caller: &Caller<'_>, added: bool) -> Result<Option<Change>> {
        extension::settle(caller, added)
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        Some(&HOOKS)
    }

    fn obstacle(&self, home: &Home, _: &[Placed]) -> Option<Error> {
        if !extension::manifest().ok()?.exists() {
            let error = Error::failed("Gemini CLI will not load the Beakr extension, as its manifest is gone.");
            return Some(error.with_fix("run `beakr hooks install --client gemini`"));
        }
        let path = self.user_config().ok()?;
        (Edit::open(home, &path).ok()?.json().ok()?["hooksConfig"]["enabled"] == false).then(|| {
            Error::failed("Gemini CLI has all hooks turned off.")
                .with_fix(format!("take `hooksConfig.enabled` out of {}", paths::short(path)))
        })
    }

    fn prompt(&self, event: &Event) -> Option<String> {
        event.text("prompt").map(|prompt| transcript::typed(&prompt))
    }

    /// Under `-p` the opening context is put before the prompt, where `@NAME` would make it send that file.
    fn reply(&self, event: &str, text: &str) -> Value {
        let text = if event == HOOKS.start.event { text.replace('@', "\\@") } else { text.into() };
        json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
    }

    /// It has no limit.
    fn context_cost(&self, _: char) -> usize {
        0
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::<transcript::Lines>::default())
    }
}
