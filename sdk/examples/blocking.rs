//! With no async runtime: keeps a note, lists files, saves the note to a folder and handles an error.
//!
//! `cargo run -p beakr-sdk --features blocking --example blocking -- "We launch on 3 March" saved/`

use beakr_sdk::{
    Beakr, Error, ErrorKind, Result,
    blocking::{Iterate, Wait},
    flows::{download::Download, remember::remember},
};

fn main() -> Result<()> {
    let [_, text, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err(Error::usage("Give a note and a folder."));
    };
    let beakr = Beakr::from_env()?;
    let note = remember(&beakr, None, text, Some("Example")).wait()?;

    for file in beakr.files().list().stream().iter().take(10) {
        println!("listed {}", file?.title);
    }
    let saved = Download::of(note.id.unwrap_or(note.path)).to(folder).save(&beakr).wait()?;
    println!("saved {} bytes to {}", saved.bytes, saved.path.display());

    match Download::of("no/such/file.md").to(folder).save(&beakr).wait() {
        Err(error) if error.kind() == ErrorKind::NotFound => println!("refused with {}: {error}", error.code()),
        other => println!("saved {}", other?.path.display()),
    }
    Ok(())
}
