//! `beakr remember` and `beakr forget`.

use std::{path::Path, time::Duration};

use beakr_sdk::{
    Error, Result,
    flows::{
        projects,
        remember::{self, Note, Remembered},
        upload::{Outcome, Upload},
    },
    text,
};

use super::{destination, report, wait_indexed};
use crate::{Context, View, args, input};

const INDEXING: Duration = Duration::from_secs(900);

pub async fn remember(cx: &Context, args: args::Remember) -> Result<View> {
    let text = match &*args.text.join(" ") {
        "" if cx.is_interactive() => {
            return Err(Error::usage("There is no note.").with_fix("give its text, or pipe it in"));
        }
        "" | "-" => input::text(Path::new("-"))?,
        text => text.into(),
    };
    let note = Note::new(&text, args.title.as_deref())?;
    let own_notices = usize::from(note.redacted > 0);
    let (project, beakr, cache) = (destination(cx, args.project).await?, cx.beakr().await?, cx.cache()?);
    let (planned, cached) = (note.plan(beakr, &project, args.replace).await?, |upload: Upload| upload.cache(&cache));
    let Remembered { mut report, notices, .. } =
        if cx.globals.dry_run { planned.preview(beakr, cached).await? } else { planned.save(beakr, cached).await? };
    notices.iter().for_each(|notice| cx.out.warn(notice));
    if notices.len() > own_notices && !args.replace {
        cx.out.note("To correct a note in place of adding to it, pass --replace.");
    }
    if !cx.globals.dry_run && (args.wait || cx.settings()?.is_local()) {
        wait_indexed(cx, &mut report, INDEXING).await?;
    }
    let file = report.into_file()?;
    let what = match file.outcome {
        Outcome::Unchanged => "Already remembered in",
        Outcome::Created if cx.globals.dry_run => "Would remember",
        Outcome::Created => "Remembered in",
        _ if cx.globals.dry_run => "Would replace",
        _ => "Replaced",
    };
    Ok(View::of(&file).line(format!("{what} {}", file.path), report::cells(&file)))
}

pub async fn forget(cx: &Context, args: args::Forget) -> Result<View> {
    let beakr = cx.beakr().await?;
    let project = projects::or_personal(beakr, args.project.as_deref()).await?;
    let notes = remember::find(beakr, &project, &args.title.join(" ")).await?;
    let listed =
        notes.iter().map(|note| format!("{}  {}\n", note.path, text::clip(&text::one_line(&note.markdown), 120)));
    let these = if notes.len() == 1 { "this note".into() } else { format!("these {} notes", notes.len()) };
    cx.confirm(&format!("{}Forget {these}, with all earlier versions?", listed.collect::<String>()), args.yes)?;
    if !cx.globals.dry_run {
        remember::forget(beakr, &notes).await?;
    }
    let what = if cx.globals.dry_run { "Would forget" } else { "Forgot" };
    Ok(View::of(&notes).each(&notes, |view, note| view.line(format!("{what} {}", note.path), [&note.id, &note.path])))
}
