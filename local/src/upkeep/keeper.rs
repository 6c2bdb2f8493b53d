//! The engine's second thread. It indexes what this run has taken in, tidies up after it, and sees to the chores.

use std::time::{Duration, Instant};

use super::{background, chores, embedder, indexer};
use crate::{Fault, Result, pace::State, shared::Shared, store::Store};

/// Tidying waits until no request has written for this long, so that many deletions share one pass.
const QUIET: Duration = Duration::from_millis(500);
/// A process for the chores that failed, as on a full disk, is not followed by another at once.
const RESTART_AFTER: Duration = Duration::from_secs(20);
/// Left-over files this few and small are indexed sooner than another process could start.
const TRIFLE: (i64, i64) = (20, 64 << 10);

/// Works until told to stop. The result is that of the last pass.
///
/// While no file is queued, it embeds the passages with a ticket above `after` and reports how many wait. That is
/// slow, so unless they are few or somebody waits for them, they are left to the chores.
pub fn run(Shared { store, pace, .. }: &Shared, after: i64, report: impl Fn(u64)) -> Result<()> {
    let (mut outcome, mut embedding, mut tidied, mut started) = (Ok(()), false, 0, None::<Instant>);
    let mut at_chores = false;
    loop {
        let resting = |state: &mut State| state.idle() && !embedding && !at_chores && !state.finishing;
        let state = pace.wait_while(QUIET, |state| resting(state) && !state.abandoned);
        if state.abandoned {
            return outcome;
        }
        if !state.idle() || (outcome.is_err() && !state.finishing) {
            if state.seen.is_none() {
                _ = take_over(store, || pace.abandoned()).inspect_err(warn);
            }
            if state.writes > 0 {
                outcome = indexer::drain(store, &store.run, || pace.abandoned()).inspect_err(warn);
            }
            let ours = || {
                !pace.is_hurried() || !background::is_possible() || embedder::is_trifle(store, after).unwrap_or(false)
            };
            embedding = state.writes > 0 && outcome.is_ok() && ours();
            pace.passed(state.writes, outcome.as_ref().err());
        } else if embedding {
            let waiting = embedder::work(store, after).inspect(|waiting| report(*waiting)).inspect_err(warn);
            embedding = matches!(waiting, Ok(1..));
            outcome = outcome.and(waiting.map(drop));
        } else {
            // What fails here is no failure of this command, and stays listed for the next.
            if std::mem::replace(&mut tidied, state.writes) < state.writes {
                _ = store.tidy().inspect_err(warn);
            }
            if (state.finishing || started.is_none_or(|at| at.elapsed() > RESTART_AFTER))
                && chores::pending(store).unwrap_or(false)
            {
                let handed_over = background::is_possible() && background::start(store).inspect_err(warn).is_ok();
                at_chores = !handed_over && !state.finishing && chores::step(store).inspect_err(warn).unwrap_or(false);
                started = (!at_chores).then(Instant::now);
            } else {
                at_chores = false;
            }
            if state.finishing {
                return outcome;
            }
        }
    }
}

/// Indexes what killed runs have left, if that is a trifle or no other process can.
fn take_over(store: &Store, stop: impl Fn() -> bool) -> Result<()> {
    let runs = indexer::abandoned_runs(store)?;
    if runs.is_empty() || (background::is_possible() && !indexer::queue_is_within(store, TRIFLE)?) {
        return Ok(());
    }
    if let Some(_turn) = store.take_turn(background::TURN, false)? {
        runs.iter().try_for_each(|run| indexer::drain(store, run, &stop))?;
    }
    Ok(())
}

fn warn(fault: &Fault) {
    tracing::warn!("{}", fault.message);
}
