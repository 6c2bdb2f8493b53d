//! `kb stale`: the facts whose cited words have changed or gone, and confirming those that still hold.

use beakr_sdk::{
    Error, Result,
    flows::cards::{self, StaleLine},
    text,
};

use crate::{
    Context, View, args,
    output::{cells, quote},
    prose,
};

pub async fn list(cx: &Context, args: args::KbStale) -> Result<View> {
    if args.confirm && !cx.is_interactive() {
        let error = Error::usage("--confirm asks about each fact, and there is no terminal to ask on.");
        return Err(error.with_fix("give a row its evidence again with `beakr kb edit-rows`"));
    }
    let mut lines = Vec::new();
    for line in cards::stale_at(cx.beakr().await?, &cx.installation().await?, args.project.as_deref()).await? {
        if !args.confirm || !confirm(cx, &line).await? {
            lines.push(line);
        }
    }
    let view = View::of(&lines).each(&lines, |view, line| {
        let (label, words, below) = (format!("{}: ", text::one_line(&line.page)), line.text.clone(), line.evidence());
        view.prose(cells([&line.page_id, &line.page, &line.text, &below[0]]), move |width| {
            let below = below.iter().map(|it| prose::indented(it, "    ", width));
            prose::stacked([prose::labelled(&label, &words, width)].into_iter().chain(below))
        })
    });
    Ok(match lines.first() {
        Some(_) if !args.confirm && lines.iter().any(StaleLine::can_be_confirmed) => view.next("kb stale --confirm"),
        Some(first) => view.next(format!("kb edit {}", quote(&first.page))),
        None => view.note("Every cited passage is as it was when it was cited."),
    })
}

async fn confirm(cx: &Context, line: &StaleLine) -> Result<bool> {
    if !line.can_be_confirmed() {
        return Ok(false);
    }
    let shown = format!("\n{}: {}\n  {}\n", line.page, line.text, line.evidence().join("\n  "));
    let answer = cx.prompt(&format!("{}Does it still hold? [y/N] ", text::printable(&shown))).unwrap_or_default();
    let holds = ["y", "yes"].contains(&&*answer.trim().to_lowercase());
    if holds {
        line.confirm(cx.beakr().await?).await?;
    }
    Ok(holds)
}
