//! `beakr local backup` and `beakr local restore`.

use std::path::Path;

use beakr_local::{Contents, Restoration};
use beakr_sdk::{Result, flows::copying};

use crate::{Context, View, args, prose};

pub async fn save(cx: &Context, args: args::LocalBackup) -> Result<View> {
    let file = Path::new(&args.file);
    cx.guard_file(file)?;
    let contents = beakr_local::backup(cx.settings()?.home().path(), file)?;
    Ok(View::of(&contents).text(format!("Saved {} in {}.", listed(&contents), file.display())))
}

pub async fn restore(cx: &Context, args: args::LocalRestore) -> Result<View> {
    let home = cx.settings()?.home().path();
    let database = beakr_local::database_path(home);
    let restoration = Restoration::prepare(home, Path::new(&args.file))?;
    let contents = restoration.contents.clone();
    cx.guard_file(&database)?;
    if database.exists() {
        let question = format!("Replace everything in {} with the backup's {}?", database.display(), listed(&contents));
        cx.confirm(&question, args.yes)?;
    }
    copying::forget_local(cx.settings()?)?;
    restoration.apply(home)?;
    Ok(View::of(&contents).text(format!("Restored {}.", listed(&contents))))
}

fn listed(Contents { projects, files, pages, conversations, .. }: &Contents) -> String {
    let counts = [(projects, "project"), (files, "file"), (pages, "page"), (conversations, "conversation")];
    counts.map(|(count, noun)| prose::counted(*count as u64, noun)).join(", ")
}
