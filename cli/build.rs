//! Generates the command tree from the contract and `commands/*.toml`.

use std::{env, process::Command};

use beakr_codegen::{emit::cli::Cli, snapshot::read_toml};

fn main() {
    // The loader reads the whole table of pointers at each start. Packed, it is 3 MiB smaller.
    if local_glibc().is_some_and(|version| version >= (2, 36)) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    beakr_codegen::build::run(beakr_contract::dir(), &["commands"], |snapshot| {
        let api = snapshot.api()?;
        let mut files = Cli::load(&api, "commands".as_ref())?.emit(&api)?;
        // The commands that are made while the program runs follow the same conventions.
        files.0.insert("app.json".into(), read_toml::<serde_json::Value>("commands/app.toml".as_ref())?.to_string());
        Ok(files)
    });
}

/// The version of this machine's glibc, if the program is built to run on it.
fn local_glibc() -> Option<(u32, u32)> {
    env::var("TARGET").ok().filter(|target| env::var("HOST").as_ref() == Ok(target))?;
    let said = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    let mut numbers = said.trim().strip_prefix("glibc ")?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
