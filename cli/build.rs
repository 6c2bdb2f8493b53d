//! Generates the command tree from the contract and `commands/*.toml`, and has the program linked to start quickly.

use std::{env, fs, path::PathBuf, process::Command};

use beakr_codegen::{emit::cli::Cli, snapshot::read_toml};

fn main() {
    let is = |name: &str, value: &str| env::var(name).is_ok_and(|set| set.ends_with(value));
    if is("PROFILE", "release") && is("HOST", "-linux-gnu") && env::var("TARGET") == env::var("HOST") {
        link_to_start_quickly();
    }
    beakr_codegen::build::run(beakr_contract::dir(), &["commands"], |snapshot| {
        let api = snapshot.api()?;
        let mut files = Cli::load(&api, "commands".as_ref())?.emit(&api)?;
        // The commands that are made while the program runs follow the same conventions.
        files.0.insert("app.json".into(), read_toml::<serde_json::Value>("commands/app.toml".as_ref())?.to_string());
        Ok(files)
    });
}

/// Most of a short command's time goes to loading it. Each of these is used where this machine's linker can.
fn link_to_start_quickly() {
    println!("cargo::rerun-if-changed=start.ld");
    let arguments = [
        // The list of pointers to patch, which is read at each start, is 3 MiB smaller.
        "-Wl,-z,pack-relative-relocs",
        // The unwinder is part of the program, and not one more library to load.
        "-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive",
        // The functions that every call runs lie side by side.
        concat!("-T", env!("CARGO_MANIFEST_DIR"), "/start.ld"),
    ];
    for argument in arguments.into_iter().filter(|argument| works(argument) == Some(true)) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

/// Whether a program that is linked with `argument` runs here, and can catch a panic.
fn works(argument: &str) -> Option<bool> {
    let program = PathBuf::from(env::var_os("OUT_DIR")?).join("probe");
    let source = program.with_extension("rs");
    fs::write(&source, "fn main() { std::panic::catch_unwind(|| panic!()).unwrap_err(); }").ok()?;
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS").ok()?.split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let linked = rustc.arg(format!("-Clink-arg={argument}")).arg(source).arg("-o").arg(&program).output().ok()?;
    Some(linked.status.success() && Command::new(program).output().ok()?.status.success())
}
