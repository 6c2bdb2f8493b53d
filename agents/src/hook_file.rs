//! Beakr's hooks in an agent's JSON file.

use std::path::PathBuf;

use beakr_sdk::{Result, auth::Settings};
use serde_json::{Value, json};

use crate::{
    edit::Edit,
    invocation::{Invocation, Syntax},
    paths,
};

/// A command with one of these in it is ours, or the Python client's.
const SIGNS: [&str; 4] =
    [" context --format claude_md", " compound --hook", " context --recall", " --project auto --hook"];

/// An agent's hooks.
pub struct Hooks {
    pub(crate) path: fn() -> Result<PathBuf>,
    pub(crate) layout: Layout,
    /// The one that adds the opening context.
    pub(crate) start: Hook,
    pub(crate) capture: &'static [Hook],
    /// The one that adds passages to a prompt, if the agent lets a hook do that.
    pub(crate) recall: Option<Hook>,
}

pub(crate) struct Hook {
    pub event: &'static str,
    pub arguments: &'static str,
    /// In the agent's own unit.
    pub timeout: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// Each event has a list of groups, and each group a list of hooks.
    Groups,
    /// The same, with a matcher for every kind of start.
    MatchedGroups,
    /// Each event has a list of hooks, and the file has a version.
    Lists,
}

/// One of our hooks, as the file has it.
pub struct Placed {
    pub(crate) event: String,
    /// Its place in the event's list.
    pub(crate) index: usize,
    /// Its place in its group, if it shares that with other hooks.
    pub(crate) position: Option<usize>,
    pub(crate) command: String,
    /// Its group, or itself where there are none.
    pub(crate) group: Value,
}

impl Hooks {
    /// Those that are installed together.
    pub(crate) fn of_session(&self) -> impl Iterator<Item = &Hook> {
        [&self.start].into_iter().chain(self.capture)
    }

    pub(crate) fn is_recall(&self, placed: &Placed) -> bool {
        self.recall.as_ref().is_some_and(|hook| hook.event == placed.event)
    }

    /// On Windows each agent runs its hooks in PowerShell, and Cursor pipes the event into them.
    fn syntax(&self) -> Syntax {
        match self.layout {
            _ if !cfg!(windows) => Syntax::Posix,
            Layout::Lists => Syntax::PowerShellPipe,
            _ => Syntax::PowerShell,
        }
    }

    /// This program, as a hook's command names it.
    pub(crate) fn program(&self) -> Result<String> {
        self.syntax().program(&paths::program()?.to_string_lossy())
    }

    /// The command of `hook`, which acts as these settings do.
    pub(crate) fn command(&self, settings: &Settings, hook: &Hook) -> Result<String> {
        Invocation::of(settings)?.line(self.syntax(), hook.arguments)
    }

    pub(crate) fn find(&self, file: &Edit) -> Result<Vec<Placed>> {
        let (document, program) = (file.json()?, self.program()?);
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let is_ours = |command: &&str| {
            SIGNS.iter().any(|sign| command.contains(sign)) && (command.contains("beakr") || command.contains(&program))
        };
        let mut found = Vec::new();
        for (event, groups) in document["hooks"].as_object().into_iter().flatten() {
            for (index, group) in items(groups).into_iter().enumerate() {
                let members = if self.layout == Layout::Lists { vec![group.clone()] } else { items(&group["hooks"]) };
                for (position, hook) in members.iter().enumerate() {
                    found.extend(hook["command"].as_str().filter(is_ours).map(|command| Placed {
                        event: event.clone(),
                        index,
                        position: (members.len() > 1).then_some(position),
                        command: command.into(),
                        group: group.clone(),
                    }));
                }
            }
        }
        Ok(found)
    }

    /// Leaves exactly one of our hooks on the event. One that is already right keeps its place and its timeout.
    pub(crate) fn put(&self, file: &mut Edit, hook: &Hook, command: &str) -> Result<()> {
        if !self.find(file)?.iter().any(|found| found.event == hook.event && found.command == command) {
            let mut hooks = json!([{"type": "command", "command": command, "timeout": hook.timeout}]);
            // Claude Code takes Git Bash where there is one, unless it is told.
            if cfg!(windows) && self.layout == Layout::MatchedGroups && command.contains('\'') {
                hooks[0]["shell"] = "powershell".into();
            }
            let item = match self.layout {
                Layout::Lists => {
                    file.json_require("version", &1.into())?;
                    json!({"command": command, "timeout": hook.timeout})
                }
                Layout::MatchedGroups if hook.event == self.start.event => json!({"matcher": "", "hooks": hooks}),
                _ => json!({"hooks": hooks}),
            };
            file.json_push(&["hooks", hook.event], &item)?;
        }
        self.remove(file, |found| found.event == hook.event && found.command != command)
    }

    pub(crate) fn remove(&self, file: &mut Edit, unwanted: impl Fn(&Placed) -> bool) -> Result<()> {
        // Each removal moves what follows it, so the file is read again.
        while let Some(found) = self.find(file)?.into_iter().rfind(&unwanted) {
            let index = found.index.to_string();
            match found.position {
                Some(position) => file.json_remove(&["hooks", &found.event, &index, "hooks", &position.to_string()])?,
                None => file.json_remove(&["hooks", &found.event, &index])?,
            }
        }
        if self.layout == Layout::Lists && file.json()?["hooks"].as_object().is_none_or(|events| events.is_empty()) {
            file.json_release("version")?;
        }
        Ok(())
    }
}
