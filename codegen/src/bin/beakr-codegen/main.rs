//! The maintainer's commands.

use std::{fs, path::PathBuf, process::ExitCode};

use beakr_codegen::{
    Error, Result,
    snapshot::{Manifest, NAMES, Snapshot},
};
use clap::{Parser, Subcommand};

/// Maintains the contract snapshot and what is generated from it.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The snapshot folder.
    #[arg(long, global = true, default_value = "snapshots")]
    snapshot: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check that the snapshot is exactly what its manifest lists, and that it can be generated from.
    Verify,
    /// Pin the names of new operations and models, and record the snapshot's checksums.
    Pin,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("Error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(Arguments { snapshot: dir, command }: Arguments) -> Result<()> {
    match command {
        Command::Verify => {
            let api = Snapshot::load(&dir)?.api()?;
            api.warnings.iter().for_each(|warning| eprintln!("Warning: {warning}"));
            println!("The snapshot matches its manifest.");
            Ok(())
        }
        Command::Pin => {
            let snapshot = Snapshot::load_unverified(&dir)?;
            let names = snapshot.names.pinning(&snapshot.api()?);
            fs::write(dir.join(NAMES), names).map_err(|cause| Error::at(NAMES, cause))?;
            Manifest::of(&dir, Manifest::read(&dir)?.origin)?.write(&dir)
        }
    }
}
