//! Runs a parser in a copy of this program, so that a crash, a hang or a hunger for memory costs only the one file.

use std::{
    env,
    io::{self, Read, Seek, Write},
    process::{self, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use crate::{
    format::Format,
    problem::{Extracted, Problem, Result},
};

/// Holds the format, in a process that is to extract and do nothing else.
const ASKED: &str = "BEAKR_LOCAL_EXTRACT";
const SECONDS: u64 = 120;
const MEMORY_SETTING: &str = "BEAKR_LOCAL_READER_MIB";
const USUAL_MIB: usize = 2048;
const WATCH_EVERY: Duration = Duration::from_millis(10);
const TIMED_OUT: i32 = 124;
const OUT_OF_MEMORY: i32 = 123;
/// Room for the deepest nesting that the readers allow. Only what is used takes memory.
const STACK_BYTES: usize = 256 << 20;

/// In a process that [`extract`] started to read a file, does so and exits.
pub fn run_if_asked() {
    let Ok(name) = env::var(ASKED) else { return };
    let Ok(format) = serde_json::from_str::<Format>(&name) else { process::exit(1) };
    // The child keeps its own limits, so it ends even if its parent was killed. It watches what it really uses,
    // because the system's limits count address space, and not every system has them.
    thread::spawn(|| {
        let (start, most) = (Instant::now(), memory_mib().saturating_mul(1 << 20));
        while start.elapsed().as_secs() < SECONDS {
            if memory_stats::memory_stats().is_some_and(|used| used.physical_mem > most) {
                process::exit(OUT_OF_MEMORY);
            }
            thread::sleep(WATCH_EVERY);
        }
        process::exit(TIMED_OUT);
    });
    let answer = || {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        // Parsers print too, so the answer is the last line.
        let answer = serde_json::to_string(&on_a_thread(format, &bytes))?;
        write!(io::stdout(), "\n{answer}").and_then(|()| io::stdout().flush())
    };
    process::exit(i32::from(answer().is_err()));
}

/// Extracts `bytes` in whichever process suits the format. `copy` starts a program that calls [`run_if_asked`].
pub fn extract(format: Format, bytes: &[u8], copy: impl FnOnce() -> Option<Command>) -> Result<Extracted> {
    if !format.needs_child() {
        return std::panic::catch_unwind(|| format.extract(bytes)).unwrap_or_else(|_| crashed());
    }
    let Some(mut command) = copy() else { return on_a_thread(format, bytes) };
    let mut run = || {
        let mut input = tempfile::tempfile()?;
        input.write_all(bytes).and_then(|()| input.rewind())?;
        command.env(ASKED, serde_json::to_string(&format)?).stdin(input).stderr(Stdio::null()).output()
    };
    let output = run().map_err(not_started)?;
    match output.status.code() {
        Some(TIMED_OUT) => Err(Problem::TimedOut(format!("Reading the file took more than {SECONDS} seconds."))),
        Some(OUT_OF_MEMORY) => Err(Problem::too_large(format!(
            "reading it takes more than {} MiB of memory, the limit that {MEMORY_SETTING} sets",
            memory_mib()
        ))),
        _ => {
            let answer = output.stdout.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
            serde_json::from_slice(answer).unwrap_or_else(|_| crashed())
        }
    }
}

fn on_a_thread(format: Format, bytes: &[u8]) -> Result<Extracted> {
    thread::scope(|scope| {
        let reader = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || format.extract(bytes));
        reader.map_err(not_started)?.join().unwrap_or_else(|_| crashed())
    })
}

fn memory_mib() -> usize {
    env::var(MEMORY_SETTING).ok().and_then(|mib| mib.trim().parse().ok()).unwrap_or(USUAL_MIB)
}

fn not_started(cause: io::Error) -> Problem {
    Problem::Unreadable(format!("Its reader could not be started: {cause}."))
}

fn crashed() -> Result<Extracted> {
    Err(Problem::damaged("its reader crashed"))
}
