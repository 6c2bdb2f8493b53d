//! `beakr codex`: context and capture for a Codex that runs no hooks.

use std::{
    env,
    ffi::OsString,
    path::Path,
    time::{Duration, SystemTime},
};

use beakr_agents::{
    capture::Request,
    consent, event,
    hosts::codex::{self, block, launch, profile, sweep},
};
use beakr_sdk::{
    Error, Result,
    models::{AgentContext, ContextInFormat},
};

use super::{context, outcome, shared::caller};
use crate::{Context, args};

/// Covers a file system whose clock is coarse, or behind.
const CLOCK_SLACK: Duration = Duration::from_secs(60);
const INTERRUPTED: u8 = 130;

/// `beakr codex`. Whatever goes wrong with Beakr is a warning: the exit code is Codex's.
pub async fn run(cx: &Context, args: args::Codex) -> Result<()> {
    let (mut arguments, plain) = (as_typed(args.args.len()), event::is_nested());
    let typed_in = env::current_dir().map_err(|cause| Error::io("find", "the working directory", cause))?;
    let warn = |what: &str, error: Error| cx.out.warn(&format!("{what}: {error}"));
    if !plain && let Err(error) = prepare(cx, &mut arguments).await {
        warn("Codex gets no context", error);
    }
    if cx.globals.dry_run {
        cx.out.note(&format!("Dry run: {} was not started.", launch::program()));
        return Ok(());
    }
    beakr_cli_runtime::interrupt::leave_to_command();
    let started = SystemTime::now();
    cx.set_exit_code(launch::run(&typed_in, &arguments).await?);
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

/// Goes to where Codex will work, and adds that directory's context to `arguments` if no hook will bring it.
async fn prepare(cx: &Context, arguments: &mut Vec<OsString>) -> Result<()> {
    let (caller, here) = (caller(cx)?, Path::new("."));
    block::remove(&caller).into_iter().filter_map(Result::err).for_each(|error| cx.out.warn(&error.to_string()));
    if let Some((_, directory)) = launch::option(arguments, "-C", "--cd") {
        env::set_current_dir(&directory).map_err(|cause| Error::io("enter", directory, cause))?;
    }
    if !launch::starts_session(arguments) || codex::gets_context_by_hook(caller.settings.home()) {
        return Ok(());
    }
    let fetch = async {
        let beakr = cx.builder().await?.retries(cx.globals.retries.unwrap_or(0)).build()?;
        let mut call = beakr.conversations().context().format(ContextInFormat::AgentsMd).into_call();
        let fetched: AgentContext = context::fetch(cx, &beakr, &mut call).await?.json()?;
        Ok((fetched.content, caller.settings.binding(&beakr, here).await))
    };
    let (content, binding) = context::within(cx, context::START_BUDGET, fetch).await.unwrap_or_else(|error| {
        cx.out.warn(&format!("Codex gets no fresh context: {error}"));
        (String::new(), caller.settings.binding_offline(here))
    });
    profile::add(&caller, arguments, &format!("{}\n\n{}", content.trim_end(), consent::notice(here, binding.as_ref())))
}

/// Other Codex sessions may have run meanwhile, so each needs its own directory's consent as well.
async fn capture(cx: &Context, since: SystemTime) -> Result<()> {
    let caller = caller(cx)?;
    if !consent::allows_capture(caller.settings, Path::new(".")) {
        return Ok(());
    }
    let request = Request { automatic: true, swept: true, compound_after: Some(0.0), ..Request::default() };
    let sweep = sweep::run(&caller, cx.beakr().await?, since, &request).await?;
    sweep.outcomes.iter().for_each(|outcome| cx.out.note(&outcome::sentence(outcome)));
    sweep.failure.map_or(Ok(()), Err)
}
