//! Hands the chores to a copy of this program that outlives the command, so that no command waits for them.

use std::{
    env,
    path::Path,
    process::{self, Stdio},
    thread,
};

use super::{chores, program};
use crate::{Result, store::Store};

/// Holds the path of the database, in a process that is to do its chores and nothing else.
const ASKED: &str = "BEAKR_LOCAL_CHORES";
pub const TURN: &str = "chores.lock";

/// Call this first in `main`. In a process that the engine started to read a file or to finish left-over work, it does
/// so and exits.
///
/// In a program that never calls it, such as a test harness, the engine does both on its own thread. It then survives a
/// parser's panic, but has no limit of time or memory.
pub fn run_child_if_asked() {
    program::allow_copies();
    beakr_readers::child::run_if_asked();
    if let Some(database) = env::var_os(ASKED) {
        process::exit(i32::from(work(database.as_ref()).is_err()));
    }
}

fn work(database: &Path) -> Result<()> {
    let store = Store::at(database.into());
    if let Some(_turn) = store.take_turn(TURN, false)? {
        while database.exists() && chores::step(&store)? {}
    }
    store.close();
    Ok(())
}

pub fn is_possible() -> bool {
    program::copy().is_some()
}

/// Starts a process for the chores, unless one is at them.
pub fn start(store: &Store) -> Result<()> {
    let (true, Some(mut command)) = (store.take_turn(TURN, false)?.is_some(), program::copy()) else { return Ok(()) };
    command.env(ASKED, std::path::absolute(&store.path)?).current_dir(env::temp_dir());
    let mut child = beakr_sdk::detached::spawn(&mut command, Stdio::null())?;
    // A server would otherwise collect dead children.
    thread::spawn(move || child.wait());
    Ok(())
}
