//! Measures the release binary beside its peers, and prints the table of `docs/performance.md`.
//!
//! `scripts/bench.sh` builds and installs the programs, and names them in the environment.

mod bulk;
mod emitted;
mod https;
mod measure;
mod start;

use std::{env, path::PathBuf};

/// The programs under test.
struct Programs {
    beakr: PathBuf,
    codegen: PathBuf,
    curl: PathBuf,
    python: PathBuf,
    progenitor: PathBuf,
}

/// One line of the table.
struct Row {
    work: &'static str,
    ours: String,
    peer: String,
    result: String,
}

type Benchmark = fn(&Programs) -> Vec<Row>;

fn main() {
    let program = |name: &str| {
        PathBuf::from(env::var_os(name).unwrap_or_else(|| panic!("{name} is not set; run scripts/bench.sh")))
    };
    let programs = Programs {
        beakr: program("BEAKR_BIN"),
        codegen: program("BEAKR_CODEGEN_BIN"),
        curl: program("CURL_BIN"),
        python: program("PYTHON_CLIENT_BIN"),
        progenitor: program("PROGENITOR_BIN"),
    };
    let benchmarks: [(&str, Benchmark); 10] = [
        ("call", start::one_call),
        ("https", https::one_call),
        ("help", start::help),
        ("mcp", start::mcp),
        ("hook", start::stop_hook),
        ("upload", bulk::upload),
        ("rows", bulk::rows),
        ("generate", bulk::generate),
        ("emitted", emitted::github),
        ("run", emitted::uncompiled),
    ];
    let wanted: Vec<_> = env::args().skip(1).collect();
    println!("| Work | beakr | Peer | Result |\n|---|---|---|---|");
    for (_, benchmark) in
        benchmarks.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        for Row { work, ours, peer, result } in benchmark(&programs) {
            println!("| {work} | {ours} | {peer} | {result} |");
        }
    }
}
