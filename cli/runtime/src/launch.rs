//! The process's command line, which may start with the words of a launcher.

use std::{
    env,
    ffi::OsString,
    process::Command,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering},
};

static LAUNCHER: AtomicUsize = AtomicUsize::new(0);
static NO_COMMAND: AtomicBool = AtomicBool::new(false);

/// Says that the program's own words are the last `count`, and that those before them are what starts it.
pub fn owns_last(count: usize) {
    LAUNCHER.store(env::args_os().len().saturating_sub(count + 1), Ordering::Relaxed);
}

/// Says that only the launcher starts the program: to type its name does not.
pub fn has_no_command() {
    NO_COMMAND.store(true, Ordering::Relaxed);
}

pub(crate) fn is_command() -> bool {
    !NO_COMMAND.load(Ordering::Relaxed)
}

/// The program's command line, with the executable first.
pub fn words() -> Vec<OsString> {
    let mut all = env::args_os();
    all.next().into_iter().chain(all.skip(LAUNCHER.load(Ordering::Relaxed))).collect()
}

/// The words after the executable, as text.
pub(crate) fn typed() -> Vec<String> {
    words().iter().skip(1).map(|word| word.to_string_lossy().into_owned()).collect()
}

/// Starts this program anew, with no words yet.
pub(crate) fn again() -> Command {
    let mut command = Command::new(env::current_exe().unwrap_or_default());
    command.args(env::args_os().skip(1).take(LAUNCHER.load(Ordering::Relaxed)));
    command
}
