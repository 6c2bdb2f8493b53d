//! `beakr search` and `beakr ctx`: finding things without knowing whether they are a card or a file.

use beakr_sdk::{
    Error, Result,
    flows::{
        ctx,
        narrowing::Narrowing,
        search::{self, Hits, Search},
    },
    text,
};
use console::style;
use jiff::{civil::Date, tz::TimeZone};
use serde_json::json;

use super::hits::Layout;
use crate::{Context, View, args, commands::kb::pages, output::cells, prose};

pub async fn run(cx: &Context, args: args::Search) -> Result<View> {
    let mut wanted = Search::new(not_blank(args.query)?);
    (wanted.project_id, wanted.limit, wanted.explain) = (args.project, args.limit as usize, args.explain);
    wanted.narrowing = narrowing(cx, args.path, args.since, args.until)?;
    let hits = search::search(cx.beakr().await?, &wanted).await?;
    let skipped = hits.skipped.as_ref().map(|(half, _)| half);
    let data = json!({"pages": hits.pages, "documents": hits.documents, "has_more": hits.has_more, "skipped": skipped,
        "match_strength": hits.match_strength, "note": hits.note});
    let warning =
        hits.skipped.as_ref().map(|(half, error)| text::mask(&format!("The search left out {half}: {error}")));
    let extent = match hits.has_more {
        true => Some("These are the best matches. To see more, raise --limit."),
        false => (hits.pages.is_empty() && hits.documents.is_empty()).then_some("Nothing matches."),
    };
    let (layout, note) = (Layout::new(cx, &wanted.query), hits.note.clone());
    let view = match args.explain {
        true => View::of(&data).prose(for_a_person(&layout, hits.clone()), move |_| for_a_person(&layout, hits)),
        false => View::of(&data).prose(compact(&hits), move |_| for_a_person(&layout, hits)),
    };
    Ok(view.each(warning, View::warn).each(note, View::note).each(extent, View::note))
}

/// The flags `--path`, `--since` and `--until`. A day begins and ends in the user's time zone.
pub(super) fn narrowing(
    cx: &Context,
    path: Option<String>,
    since: Option<String>,
    until: Option<String>,
) -> Result<Narrowing> {
    let midnight = |flag: &str, day: String, ends: bool| {
        let time = day.trim().parse().and_then(|day: Date| if ends { day.tomorrow() } else { Ok(day) });
        let time =
            time.and_then(|day| day.to_zoned_datetime(TimeZone::system())).map(|time| time.timestamp().to_string());
        time.map_err(|_| Error::usage(format!("--{flag} is not a day: \"{day}\".")).with_fix("write it as 2026-05-04"))
    };
    let mut narrowing = Narrowing::default();
    (narrowing.path, narrowing.cache) = (path, cx.cache().ok());
    narrowing.since = since.map(|day| midnight("since", day, false)).transpose()?;
    narrowing.before = until.map(|day| midnight("until", day, true)).transpose()?;
    Ok(narrowing)
}

/// Each source once, with the half that holds the better match first.
fn for_a_person(layout: &Layout, mut hits: Hits) -> String {
    hits.drop_mirrors();
    let pages: Vec<_> = hits.pages.iter().map(|hit| layout.page(hit)).collect();
    let files: Vec<_> = hits.documents.iter().map(|found| layout.file(found, 1)).collect();
    let mut halves = [("Knowledge", pages), ("Files", files)];
    if hits.files_lead() {
        halves.reverse();
    }
    let halves = halves.into_iter().filter(|(_, found)| !found.is_empty());
    let halves = halves.map(|(title, found)| format!("{}\n{}", style(title).underlined(), found.join("\n\n")));
    prose::joined(halves, "\n\n")
}

/// The first cell opens the hit: with `kb cat` for a page, and with `documents read` for a file.
fn compact(hits: &Hits) -> String {
    let pages = hits.pages.iter().map(|hit| cells([&hit.id, &hit.title, "kind=page", &pages::snippet(hit)]));
    prose::stacked(pages.chain(hits.documents.iter().flat_map(ctx::passages).map(|passage| {
        let label = passage.outdated.map(|label| format!("[{label}] ")).unwrap_or_default();
        let words = label + &text::clip(&text::one_line(&passage.text), pages::SNIPPET_CHARS);
        cells([&passage.reference, &passage.path, "kind=file", &words])
    })))
}

pub async fn ctx(cx: &Context, args: args::Ctx) -> Result<View> {
    let mut request = ctx::Request::new(not_blank(args.question)?);
    (request.project_id, request.path, request.types) = (args.project, args.path, args.type_);
    request.max_chars = args.max_chars.try_into().unwrap_or(usize::MAX);
    request.max_files = args.max_files as usize;
    let pack = ctx::ctx(cx.beakr().await?, &request).await?;
    let note = match pack.left_out {
        0 => pack.text.is_empty().then(|| "Nothing matches.".into()),
        count => Some(format!("{count} more passage(s) did not fit in {} characters.", args.max_chars)),
    };
    let warning = pack.cards_skipped.as_ref().map(|error| text::mask(&format!("Cards were left out: {error}")));
    Ok(View::of(&pack).text(&pack.text).each(warning, View::warn).each(note, View::note))
}

fn not_blank(query: String) -> Result<String> {
    if query.trim().is_empty() {
        Err(Error::usage("There is nothing to search for.").with_fix("give some words"))
    } else {
        Ok(query)
    }
}
