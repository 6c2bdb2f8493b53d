//! Where the coding agents keep their files.

use std::{env, path::PathBuf};

use beakr_sdk::{Result, auth::user_home};

/// `CLAUDE_CONFIG_DIR`, else `~/.claude`.
pub fn claude_home() -> Result<PathBuf> {
    folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// `CODEX_HOME`, else `~/.codex`.
pub fn codex_home() -> Result<PathBuf> {
    folder("CODEX_HOME", ".codex")
}

/// The folder that `variable` names, else `default` in the home directory.
pub fn folder(variable: &str, default: &str) -> Result<PathBuf> {
    match env::var_os(variable).filter(|value| !value.is_empty()) {
        Some(folder) => Ok(folder.into()),
        None => Ok(user_home()?.join(default)),
    }
}
