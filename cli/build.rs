//! Generates the command tree from the contract and `commands/*.toml`, and has the program linked to start quickly.

use std::{env, fs, path::PathBuf, process::Command};

use beakr_codegen::{emit::cli::Cli, snapshot::read_toml};

/// Nearly half of a short command's time goes to the loader. Each of these is used where this machine can.
const QUICK_START: [&str; 3] = [
    // The list of pointers to patch, which is read at each start, is 3 MiB smaller.
    "-Wl,-z,pack-relative-relocs",
    // Functions and constant tables that are alike are kept once, as on Windows, so there are fewer to patch.
    "-Wl,--icf=all,--ignore-data-address-equality",
    // The unwinder is part of the program, and not one more library to load.
    "-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive",
];

fn main() {
    let is = |name: &str, value: &str| env::var(name).is_ok_and(|set| set.ends_with(value));
    if is("PROFILE", "release") && is("HOST", "-linux-gnu") && env::var("TARGET") == env::var("HOST") {
        for argument in QUICK_START.into_iter().filter(|argument| works(argument) == Some(true)) {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    beakr_codegen::build::run(beakr_contract::dir(), &["commands"], |snapshot| {
        let api = snapshot.api()?;
        let mut files = Cli::load(&api, "commands".as_ref())?.emit(&api)?;
        // The commands that are made while the program runs follow the same conventions.
        files.0.insert("app.json".into(), read_toml::<serde_json::Value>("commands/app.toml".as_ref())?.to_string());
        Ok(files)
    });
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
