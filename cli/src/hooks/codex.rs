//! `beakr codex`: refreshes the block in `AGENTS.md`, runs Codex, then captures what it wrote.

use std::{
    env,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    process::ExitStatus,
    time::{Duration, SystemTime},
};

use beakr_sdk::{
    Error, ErrorKind, Result,
    auth::{Binding, variable},
    models::{AgentContext, ContextInFormat},
};
use tokio::process::Command;

use super::{
    Installed,
    agents_md::{self, Subject},
    capture::Request,
    compound, consent, context, event,
};
use crate::{
    Context, args, hosts,
    setup::edit::{Change, Edit},
};

/// Covers a file system whose clock is coarse, or behind.
const CLOCK_SLACK: Duration = Duration::from_secs(60);
const INTERRUPTED: u8 = 130;

/// `beakr codex`. Whatever goes wrong with Beakr is a warning: the exit code is Codex's.
pub async fn run(cx: &Context, args: args::Codex) -> Result<()> {
    let (program, plain) = (variable("BEAKR_CODEX_BIN").unwrap_or("codex".into()), event::is_nested());
    let warn = |what: &str, error: Error| cx.out.warn(&format!("{what}: {error}"));
    if !plain {
        match refresh_block(cx).await {
            Ok(change) => cx.out.text(change.diff.as_deref().unwrap_or_default()),
            Err(error) => warn("The Beakr block is not up to date", error),
        }
    }
    if cx.globals.dry_run {
        cx.out.note(&format!("Dry run: {program} was not started."));
        return Ok(());
    }
    let started = SystemTime::now();
    let status = launch(&program, &as_typed(args.args.len())).await.map_err(|cause| {
        Error::new(ErrorKind::Io, format!("Cannot run {program}: {cause}."))
            .with_fix("install Codex, or set BEAKR_CODEX_BIN to its path")
    })?;
    cx.set_exit_code(exit_code(status));
    if !plain {
        // Listening for an interrupt has replaced its usual effect. What is unsent goes with a later run.
        tokio::select! {
            result = capture(cx, started - CLOCK_SLACK) => result.unwrap_or_else(|error| warn("The session was not captured", error)),
            Ok(()) = tokio::signal::ctrl_c() => cx.set_exit_code(INTERRUPTED),
        }
    }
    Ok(())
}

/// The last `count` arguments, with the `--` before them that the parser takes for its own.
fn as_typed(count: usize) -> Vec<OsString> {
    let mut words: Vec<_> = env::args_os().collect();
    let start = words.len().saturating_sub(count);
    words.split_off(start - usize::from(words[..start].last().is_some_and(|word| word == "--")))
}

/// Runs Codex to its end. An interrupt from the terminal reaches it too, and is its to act on.
async fn launch(program: &str, arguments: &[OsString]) -> io::Result<ExitStatus> {
    #[cfg(unix)]
    let _interrupts = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
    #[cfg(windows)]
    let _interrupts = tokio::signal::windows::ctrl_c()?;
    match Command::new(program).args(arguments).status().await {
        // npm installs a batch file, which Windows finds only by its whole name.
        Err(cause) if cfg!(windows) && cause.kind() == io::ErrorKind::NotFound => {
            Command::new(format!("{program}.cmd")).args(arguments).status().await
        }
        status => status,
    }
}

fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return u8::try_from(128 + signal).unwrap_or(1);
    }
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)
}

/// Other Codex sessions may have run meanwhile, so each needs its own directory's consent as well.
async fn capture(cx: &Context, since: SystemTime) -> Result<()> {
    if !cx.settings()?.binding_offline(Path::new(".")).is_some_and(|binding| binding.capture) {
        return Ok(());
    }
    let request = Request { automatic: true, swept: true, compound_after: Some(0.0), ..Request::default() };
    let sweep = compound::sweep(cx, cx.beakr().await?, since, &request).await?;
    sweep.outcomes.iter().for_each(|outcome| cx.out.note(&compound::sentence(outcome)));
    sweep.failure.map_or(Ok(()), Err)
}

/// Writes the block with the working directory's context or, if Beakr does not answer, with a warning and without.
pub(super) async fn refresh_block(cx: &Context) -> Result<Change> {
    let (settings, here) = (cx.settings()?, Path::new("."));
    let fetch = async {
        let beakr = cx.builder().await?.retries(cx.globals.retries.unwrap_or(0)).build()?;
        let mut call = beakr.conversations().context().format(ContextInFormat::AgentsMd).into_call();
        let fetched: AgentContext = context::fetch(cx, &beakr, &mut call).await?.json()?;
        Ok((Some(fetched.content), settings.binding(&beakr, here).await))
    };
    let (content, binding) = context::within(cx, context::START_BUDGET, fetch).await.unwrap_or_else(|error| {
        cx.out.warn(&format!("Codex gets no fresh context: {error}"));
        (None, settings.binding_offline(here))
    });
    write_block(cx, open(cx)?, binding, content.as_deref())
}

/// Rewrites the line on capture, if there is a block.
pub(super) fn refresh_notice(cx: &Context) -> Result<()> {
    let file = open(cx)?;
    if agents_md::find(file.text())?.is_some() {
        write_block(cx, file, cx.settings()?.binding_offline(Path::new(".")), None)?;
    }
    Ok(())
}

fn write_block(cx: &Context, mut file: Edit, binding: Option<Binding>, content: Option<&str>) -> Result<Change> {
    let (directory, bound) = binding.clone().map(|binding| (binding.directory, binding.project_id)).unzip();
    let subject = Subject {
        directory: directory.or_else(|| env::current_dir().ok()).unwrap_or_default(),
        project_id: variable("BEAKR_PROJECT_ID").or(bound).or(cx.settings()?.default_project().map(Into::into)),
    };
    agents_md::write(&mut file, &subject, content, &consent::notice(&subject.directory, binding.as_ref()))?;
    file.save(cx.globals.writes())
}

pub(super) fn remove_block(cx: &Context) -> Result<Change> {
    let mut file = open(cx)?;
    agents_md::remove(&mut file)?;
    file.save(cx.globals.writes())
}

pub(super) fn status(cx: &Context) -> Result<Installed> {
    let block = open(cx).and_then(|file| agents_md::find(file.text()));
    Ok(Installed {
        path: path()?,
        installed: matches!(block, Ok(Some(_))),
        problem: block.err().map(|error| error.to_string()),
    })
}

fn open(cx: &Context) -> Result<Edit> {
    Edit::open(cx.settings()?.home(), path()?)
}

fn path() -> Result<PathBuf> {
    Ok(hosts::codex_home()?.join("AGENTS.md"))
}
