//! Starts a copy of the running program, for work that needs a process of its own.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
};

/// Whether this program hands such a copy over to the engine. Starting one that does not would run it a second time.
static ABLE: AtomicBool = AtomicBool::new(false);

pub fn allow_copies() {
    ABLE.store(true, Ordering::Relaxed);
}

/// None in a program that has not called [`run_child_if_asked`](crate::run_child_if_asked).
pub fn copy() -> Option<Command> {
    ABLE.load(Ordering::Relaxed).then(path)?.map(Command::new)
}

fn path() -> Option<PathBuf> {
    // Once an update has replaced the file, Linux reports a path that does not exist. Its link still runs this version.
    let running = Path::new("/proc/self/exe");
    env::current_exe().ok().filter(|path| path.exists()).or_else(|| running.exists().then(|| running.into()))
}
