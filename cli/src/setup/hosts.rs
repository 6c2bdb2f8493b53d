//! The agent hosts, and where each keeps its settings.

use std::path::PathBuf;

use beakr_sdk::{
    Error, Result,
    auth::{user_home, variable},
};

use crate::hosts::{claude_home, codex_home, folder};

/// A program that runs agents and can start an MCP server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    ClaudeCode,
    Codex,
    ClaudeDesktop,
    Cursor,
    Gemini,
}

/// Whose settings to edit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    User,
    /// The working directory's, to share with a team.
    Project,
}

impl Scope {
    pub const ALL: [Self; 2] = [Self::User, Self::Project];

    pub fn named(name: &str) -> Self {
        if name == "project" { Self::Project } else { Self::User }
    }
}

impl Host {
    pub const ALL: [Self; 5] = [Self::ClaudeCode, Self::Codex, Self::ClaudeDesktop, Self::Cursor, Self::Gemini];

    /// Its name on the command line.
    pub fn id(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::ClaudeDesktop => "claude-desktop",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Cursor => "Cursor",
            Self::Gemini => "Gemini CLI",
        }
    }

    pub fn named(name: &str) -> Result<Self> {
        let name = if name == "claude" { Self::ClaudeCode.id() } else { name };
        Self::ALL
            .into_iter()
            .find(|host| host.id() == name)
            .ok_or_else(|| Error::usage(format!("No host is called {name:?}.")))
    }

    /// The hosts that `--client` stands for. Removal looks everywhere, as a host may be gone and its files not.
    pub fn chosen(client: &str, scope: Scope, removing: bool) -> Result<Vec<Self>> {
        if !matches!(client, "auto" | "all") {
            return Ok(vec![Self::named(client)?]);
        }
        let always = |host: &Self| client == "all" && matches!(host, Self::ClaudeCode | Self::Codex);
        let wanted = |host: &Self| host.config(scope).is_ok() && (removing || always(host) || host.is_present());
        Ok(Self::ALL.into_iter().filter(wanted).collect())
    }

    pub fn is_present(self) -> bool {
        self.folder().is_ok_and(|folder| folder.is_dir())
    }

    /// The folder of the user's own settings.
    pub fn folder(self) -> Result<PathBuf> {
        match self {
            Self::ClaudeCode => claude_home(),
            Self::Codex => codex_home(),
            Self::Cursor => Ok(user_home()?.join(".cursor")),
            Self::Gemini => Ok(folder("GEMINI_CLI_HOME", "")?.join(".gemini")),
            Self::ClaudeDesktop if cfg!(target_os = "macos") => {
                Ok(user_home()?.join("Library/Application Support/Claude"))
            }
            Self::ClaudeDesktop if cfg!(windows) => Ok(folder("APPDATA", "AppData/Roaming")?.join("Claude")),
            Self::ClaudeDesktop => Ok(folder("XDG_CONFIG_HOME", ".config")?.join("Claude")),
        }
    }

    /// The file that lists its MCP servers.
    pub fn config(self, scope: Scope) -> Result<PathBuf> {
        let (user, project) = match self {
            Self::ClaudeCode if scope == Scope::User && variable("CLAUDE_CONFIG_DIR").is_none() => {
                return Ok(user_home()?.join(".claude.json"));
            }
            Self::ClaudeCode => (".claude.json", Some(".mcp.json")),
            Self::Codex => ("config.toml", Some(".codex/config.toml")),
            Self::ClaudeDesktop => ("claude_desktop_config.json", None),
            Self::Cursor => ("mcp.json", Some(".cursor/mcp.json")),
            Self::Gemini => ("settings.json", Some(".gemini/settings.json")),
        };
        match (scope, project) {
            (Scope::User, _) => Ok(self.folder()?.join(user)),
            (Scope::Project, Some(file)) => here(file),
            (Scope::Project, None) => {
                Err(Error::usage(format!("{} has no project settings.", self.title())).with_fix("use --scope user"))
            }
        }
    }

    /// The folder that holds its `skills`, if it is one that gets ours.
    pub fn skills_home(self, scope: Scope) -> Result<Option<PathBuf>> {
        match (self, scope) {
            (Self::ClaudeCode | Self::Codex, Scope::User) => self.folder().map(Some),
            (Self::ClaudeCode, Scope::Project) => here(".claude").map(Some),
            (Self::Codex, Scope::Project) => here(".agents").map(Some),
            _ => Ok(None),
        }
    }
}

fn here(path: &str) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| Error::io("find", "the working directory", cause))
}
