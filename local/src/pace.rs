//! How requests and the indexer keep in step.

use std::{
    sync::{Condvar, Mutex, PoisonError},
    time::{Duration, Instant},
};

use crate::{Fault, Result, store::lock};

const CATCH_UP: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Pace {
    state: Mutex<State>,
    changed: Condvar,
    /// Why the last pass stopped short, if it did.
    fault: Mutex<Option<Fault>>,
}

#[derive(Default, Clone, Copy)]
pub struct State {
    /// How many writes this process has made.
    pub writes: u64,
    /// How many there had been when the last pass began. None until a pass has ended.
    pub seen: Option<u64>,
    pub finishing: bool,
    pub abandoned: bool,
    hurried: bool,
}

impl State {
    pub fn idle(&self) -> bool {
        self.seen == Some(self.writes)
    }
}

impl Pace {
    /// Tells it that a write may have queued something.
    pub fn wake(&self) {
        self.update(|state| state.writes += 1);
    }

    /// Says whether slow work is to be left to another process. Work that was left is looked at again.
    pub fn hurry(&self, hurried: bool) {
        self.update(|state| (state.hurried, state.writes) = (hurried, state.writes + u64::from(state.writes > 0)));
    }

    pub fn is_hurried(&self) -> bool {
        lock(&self.state).hurried
    }

    pub fn finish(&self) {
        self.update(|state| state.finishing = true);
    }

    pub fn abandon(&self) {
        self.update(|state| state.abandoned = true);
    }

    /// Waits briefly for the first pass, and then for any other while `is_awaited` says so.
    pub fn catch_up(&self, is_awaited: impl Fn() -> bool) {
        let (start, mut state) = (Instant::now(), *lock(&self.state));
        while !state.idle() && start.elapsed() < CATCH_UP && (state.seen.is_none() || is_awaited()) {
            state = self.wait_while(POLL, |now| now.seen == state.seen);
        }
    }

    /// Ends a pass that began after this many writes.
    pub fn passed(&self, writes: u64, fault: Option<&Fault>) {
        *lock(&self.fault) = fault.cloned();
        self.update(|state| state.seen = Some(writes));
    }

    /// Fails if indexing has, so that nobody waits for it in vain.
    pub fn check(&self) -> Result<()> {
        lock(&self.fault).clone().map_or(Ok(()), Err)
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.state));
        self.changed.notify_all();
    }

    /// The state, once it is no longer `resting` or after `patience`.
    pub fn wait_while(&self, patience: Duration, resting: impl FnMut(&mut State) -> bool) -> State {
        *self.changed.wait_timeout_while(lock(&self.state), patience, resting).unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn abandoned(&self) -> bool {
        lock(&self.state).abandoned
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_read_waits_only_while_something_is_awaited() {
        let (pace, asked) = (Pace::default(), Cell::new(0));
        pace.passed(0, None);
        pace.wake();
        pace.catch_up(|| asked.replace(asked.get() + 1) < 1);
        assert_eq!(asked.get(), 2);
    }
}
