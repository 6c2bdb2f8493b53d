//! Runs a parser in a copy of this program, so that a crash or a hang costs only the one file.

use std::{
    env,
    io::{self, Read, Seek, Write},
    process::{self, Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use super::{Extracted, Format, Problem};

/// Holds the format, in a process that is to extract and do nothing else.
const ASKED: &str = "BEAKR_LOCAL_EXTRACT";
const SECONDS: u64 = 120;
const TIMED_OUT: i32 = 124;

/// Whether this program answers to [`ASKED`]. Starting one that does not would run it a second time.
static ABLE: AtomicBool = AtomicBool::new(false);

/// Call this first in `main`. In a process that the engine started to read a file, it does so and exits.
///
/// In a program that never calls it, such as a test harness, the engine reads PDF, Office and HTML
/// files on its own thread, where it survives a parser's panic but has no time limit.
pub fn run_child_if_asked() {
    ABLE.store(true, Ordering::Relaxed);
    let Some(format) = env::var(ASKED).ok().and_then(|name| serde_json::from_str::<Format>(&name).ok()) else { return };
    // The child keeps its own time, so it ends even if the engine was killed.
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(SECONDS));
        process::exit(TIMED_OUT);
    });
    let answer = || {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        // Parsers print too, so the answer is the last line.
        let answer = serde_json::to_string(&format.extract(&bytes))?;
        write!(io::stdout(), "\n{answer}").and_then(|()| io::stdout().flush())
    };
    process::exit(i32::from(answer().is_err()));
}

/// Extracts `bytes` in whichever process suits the format.
pub fn extract(format: Format, bytes: &[u8]) -> Result<Extracted, Problem> {
    let crashed = || Err(Problem::damaged("its reader crashed"));
    if !format.needs_child() || !ABLE.load(Ordering::Relaxed) {
        return std::panic::catch_unwind(|| format.extract(bytes)).unwrap_or_else(|_| crashed());
    }
    let run = || {
        let mut input = tempfile::tempfile()?;
        input.write_all(bytes).and_then(|()| input.rewind())?;
        let mut command = Command::new(env::current_exe()?);
        command.env(ASKED, serde_json::to_string(&format)?).stdin(input).stderr(Stdio::null()).output()
    };
    let output = run().map_err(|cause| Problem::Unreadable(format!("Its reader could not be started: {cause}.")))?;
    if output.status.code() == Some(TIMED_OUT) {
        return Err(Problem::TimedOut(format!("Reading the file took more than {SECONDS} seconds.")));
    }
    let answer = output.stdout.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    serde_json::from_slice(answer).unwrap_or_else(|_| crashed())
}
