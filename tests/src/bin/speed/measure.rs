//! Clocks and memory readings.

use std::{
    process::{Command, Stdio},
    time::Instant,
};

use beakr_tests::Sandbox;

/// The milliseconds that `work` takes.
pub fn timed(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1000.0
}

/// The milliseconds from starting `command` to its exit, which must be a success.
pub fn run(command: &mut Command) -> f64 {
    timed(|| assert!(command.stdout(Stdio::null()).status().unwrap().success(), "{command:?} failed"))
}

/// The median of each contender over `rounds` turns, after one to warm up. They take turns, so a
/// slow moment of the machine falls on all of them.
pub fn interleaved<const N: usize>(rounds: usize, mut contenders: [&mut dyn FnMut() -> f64; N]) -> [f64; N] {
    let turns: Vec<_> = (0..=rounds).map(|_| contenders.each_mut().map(|contender| contender())).collect();
    std::array::from_fn(|index| {
        let mut times: Vec<_> = turns[1..].iter().map(|turn| turn[index]).collect();
        times.sort_by(f64::total_cmp);
        times[rounds / 2]
    })
}

/// The peak resident memory of `command` in MiB, as GNU time reports it.
pub fn peak_memory(sandbox: &Sandbox, command: &Command) -> f64 {
    let mut timer = sandbox.program("/usr/bin/time");
    run(timer.args(["-f", "%M", "-o", "peak"]).arg(command.get_program()).args(command.get_args()));
    sandbox.read("peak").trim().parse::<f64>().unwrap() / 1024.0
}

/// The peak resident memory of a running process in MiB.
pub fn peak_memory_of(process: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    kibibytes.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}
