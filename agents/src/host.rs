//! What one agent has to say about itself. Most of it has a default.

use std::path::PathBuf;

use beakr_sdk::{
    Error, Result,
    auth::{Home, Settings},
    runtime::Object,
};
use serde_json::{Value, json};

use crate::{
    caller::Caller,
    edit::Change,
    event::Event,
    hook_file::{Hooks, Placed},
    paths,
    transcript::Reader,
};

/// Whose settings to edit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The user's own.
    User,
    /// The working directory's, to share with a team.
    Project,
}

impl Scope {
    /// Both.
    pub const ALL: [Self; 2] = [Self::User, Self::Project];

    /// The scope that `--scope` names.
    pub fn named(name: &str) -> Self {
        if name == "project" { Self::Project } else { Self::User }
    }
}

/// A program that runs agents and can start an MCP server.
pub trait Host: Sync {
    /// Its name on the command line.
    fn id(&self) -> &'static str;

    /// Its name in a sentence.
    fn title(&self) -> &'static str;

    /// A shorter [`id`](Self::id), which is taken too.
    fn short_id(&self) -> &'static str {
        self.id()
    }

    /// The folder of the user's own settings.
    fn folder(&self) -> Result<PathBuf>;

    /// Whether it seems to be installed.
    fn is_present(&self) -> bool {
        self.folder().is_ok_and(|folder| folder.is_dir())
    }

    /// Whether `--client all` includes it even when it is not present.
    fn is_always_chosen(&self) -> bool {
        false
    }

    /// The user's file that lists MCP servers.
    fn user_config(&self) -> Result<PathBuf>;

    /// The same file of a project, below its directory.
    fn project_config(&self) -> Option<&'static str> {
        None
    }

    /// The file that lists its MCP servers.
    fn config(&self, scope: Scope) -> Result<PathBuf> {
        match (scope, self.project_config()) {
            (Scope::User, _) => self.user_config(),
            (Scope::Project, Some(file)) => paths::here(file),
            (Scope::Project, None) => {
                Err(Error::usage(format!("{} has no project settings.", self.title())).with_fix("use --scope user"))
            }
        }
    }

    /// The key of the servers in that file.
    fn servers_key(&self) -> &'static str {
        "mcpServers"
    }

    /// Whether a server's name may hold an underscore.
    fn allows_underscores(&self) -> bool {
        true
    }

    /// Adds to an MCP entry what only this host needs.
    fn complete_entry(&self, _entry: &mut Object) {}

    /// What the user still has to do for an entry at this scope to be read.
    fn entry_note(&self, _scope: Scope) -> Option<&'static str> {
        None
    }

    /// The folder that holds its `skills`, if it has any.
    fn skills_home(&self, _scope: Scope) -> Result<Option<PathBuf>> {
        Ok(None)
    }

    /// Whether it reads slash commands from `commands` in the same folder.
    fn has_commands(&self) -> bool {
        false
    }

    /// Brings any further file of ours into line, after the user's skill or hooks were added or removed.
    fn settle(&self, _caller: &Caller<'_>, _added: bool) -> Result<Option<Change>> {
        Ok(None)
    }

    /// Its hooks, if it has any.
    fn hooks(&self) -> Option<&'static Hooks> {
        None
    }

    /// Removes whatever stood in for its hooks before they were installed.
    fn remove_stand_ins(&self, _caller: &Caller<'_>) -> Vec<Result<Change>> {
        Vec::new()
    }

    /// The file of such a stand-in, if there is one, and what is wrong with it.
    fn stand_in(&self, _home: &Home) -> Result<Option<(PathBuf, Error)>> {
        Ok(None)
    }

    /// Why it will not run these hooks although they are installed.
    fn obstacle(&self, _home: &Home, _hooks: &[Placed]) -> Option<Error> {
        None
    }

    /// Acts on a change to the working directory's binding.
    fn binding_changed(&self, _caller: &Caller<'_>) -> Result<()> {
        Ok(())
    }

    /// Whether `event` is plainly its own, although the hook that got it may be another agent's.
    fn claims(&self, _event: &Event) -> bool {
        false
    }

    /// Where the session of `event` is.
    fn directory(&self, event: &Event) -> Option<PathBuf> {
        event.text("cwd").map(Into::into)
    }

    /// What the user wrote, if `event` is the submission of that.
    fn prompt(&self, event: &Event) -> Option<String> {
        event.text("prompt").filter(|_| event.text("source").is_none_or(|source| source == "user"))
    }

    /// The answer to the event of this name that adds `text` to the model's context.
    fn reply(&self, event: &str, text: &str) -> Value {
        json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
    }

    /// How much of its limit on a hook's context a character takes. Claude Code counts as JavaScript does.
    fn context_cost(&self, c: char) -> usize {
        c.len_utf16()
    }

    /// What a hook that only captures must print, if silence will not do.
    fn acknowledgement(&self) -> Option<&'static str> {
        None
    }

    /// The transcript to capture after `event`, if it is time to. It is asked for only where capture is on.
    fn transcript(&self, _settings: &Settings, event: &Event) -> Result<Option<PathBuf>> {
        // A session in which nothing was said, or that the agent was told not to save, has none.
        Ok(event.text("transcript_path").map(PathBuf::from).filter(|path| !matches!(path.try_exists(), Ok(false))))
    }

    /// A reader for its transcripts.
    fn reader(&self) -> Option<Box<dyn Reader>> {
        None
    }
}
