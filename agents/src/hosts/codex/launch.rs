//! Runs Codex for `beakr codex`.

use std::{ffi::OsString, io, ops::Range, path::Path, process::ExitStatus};

use beakr_sdk::{Error, ErrorKind, Result, auth::variable};
use tokio::process::Command;

use crate::transcript::is_among;

/// Codex's commands that start no session. Most of them refuse a profile.
const TOOLS: &str = "agents login logout mcp mcp-server plugin app app-server remote-control completion update doctor \
    sandbox debug apply cloud queue archive delete unarchive migrate-rollouts migrate-nfs-db exec-server features help";

/// The program that is run.
pub fn program() -> String {
    variable("BEAKR_CODEX_BIN").unwrap_or("codex".into())
}

/// Whether Codex, given `arguments`, talks to a model.
pub fn starts_session(arguments: &[OsString]) -> bool {
    arguments.first().is_none_or(|word| !is_among(TOOLS, &word.to_string_lossy()))
}

/// Where an option is among Codex's arguments, and its value.
pub fn option(arguments: &[OsString], short: &str, long: &str) -> Option<(Range<usize>, OsString)> {
    arguments.iter().take_while(|word| *word != "--").enumerate().find_map(|(at, word)| {
        if word == short || word == long {
            return Some((at..at + 2, arguments.get(at + 1)?.clone()));
        }
        let starts = [format!("{long}="), format!("{short}="), short.into()];
        Some((at..at + 1, starts.iter().find_map(|start| word.to_str()?.strip_prefix(start))?.into()))
    })
}

/// Runs Codex in `directory` to its end, and gives its exit code.
pub async fn run(directory: &Path, arguments: &[OsString]) -> Result<u8> {
    let program = program();
    // A path with a folder in it is meant from where the user typed it.
    let path =
        if program.contains(std::path::is_separator) { directory.join(&program) } else { program.clone().into() };
    let status = wait_for(&path, directory, arguments).await.map_err(|cause| {
        Error::new(ErrorKind::Io, format!("Cannot run {program}: {cause}."))
            .with_fix("install Codex, or set BEAKR_CODEX_BIN to its path")
    })?;
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Ok(u8::try_from(128 + signal).unwrap_or(1));
    }
    Ok(status.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
}

/// An interrupt from the terminal reaches Codex too, and is its to act on.
async fn wait_for(program: &Path, directory: &Path, arguments: &[OsString]) -> io::Result<ExitStatus> {
    #[cfg(unix)]
    let _interrupts = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
    #[cfg(windows)]
    let _interrupts = tokio::signal::windows::ctrl_c()?;
    let start = |program: &Path| Command::new(program).args(arguments).current_dir(directory).status();
    match start(program).await {
        // npm installs a batch file, which Windows finds only by its whole name.
        Err(cause) if cfg!(windows) && cause.kind() == io::ErrorKind::NotFound => {
            start(&program.with_extension("cmd")).await
        }
        status => status,
    }
}
