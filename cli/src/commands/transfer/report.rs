//! Prints what an upload did: a line for each file, what was skipped, and what to run next.

use std::collections::BTreeMap;

use beakr_sdk::{
    Result,
    flows::upload::{Outcome, Report, Skipped, Uploaded},
};
use indicatif::HumanBytes;
use serde_json::{Value, json};

use crate::{
    Context, View,
    output::{self, quote},
};

/// How many paths are named for each reason, and how many unchanged files listed, without `--verbose`.
const PATHS_NAMED: usize = 5;
/// Past this many jobs, a command that lists them all is too long to be useful.
const JOBS_NAMED: usize = 20;

pub(super) fn print(cx: &Context, report: &Report) -> Result<()> {
    if !report.files.is_empty() {
        cx.print(table(cx, &report.files).piped(report.files.iter().map(|file| output::cells(cells(file)))))?;
    }
    skipped(cx, report.skipped.iter());
    indexing(cx, &report.files, false);
    report.warnings.iter().for_each(|warning| cx.out.warn(warning));
    // The failure of a lone file, and whatever stopped the rest, is the command's own error.
    for file in report.files.iter().filter(|_| report.files.len() > 1 && report.stopped.is_none()) {
        if let Some(error) = &file.error {
            cx.out.note(&format!("Failed: {}  {}  {error}", file.path, error.code()));
        }
    }
    if cx.globals.dry_run {
        cx.out.note("Dry run: nothing was sent.");
    } else if report.files.len() > 1 {
        cx.print(View::default().aside(tally(&report.files)))?;
    }
    Ok(())
}

pub(super) fn skipped<'a>(cx: &Context, entries: impl Iterator<Item = &'a Skipped>) {
    let mut skipped: BTreeMap<_, Vec<_>> = BTreeMap::new();
    entries.for_each(|entry| skipped.entry(entry.reason).or_default().push(entry.path.clone()));
    skipped.iter().for_each(|(reason, paths)| cx.out.note(&format!("Skipped ({reason}): {}", some_of(cx, paths))));
}

/// Names the stored files that no search finds, or finds only part of; with `failures`, also those that failed.
pub(super) fn indexing(cx: &Context, files: &[Uploaded], failures: bool) {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for file in files.iter().filter(|file| file.id.is_some()) {
        let failure = file.error.as_ref().filter(|_| failures).map(|error| error.message());
        let unsearchable = file.not_searchable.as_deref().or(failure).map(|reason| ("Not searchable", reason));
        if let Some(kind) = unsearchable.or(file.partly_read.as_deref().map(|reason| ("Read in part", reason))) {
            by_reason.entry(kind).or_default().push(file.path.clone());
        }
    }
    by_reason
        .iter()
        .for_each(|((what, reason), paths)| cx.out.warn(&format!("{what}: {}. {reason}", some_of(cx, paths))));
}

pub(super) fn some_of(cx: &Context, paths: &[String]) -> String {
    match paths.split_at(if cx.globals.verbose { paths.len() } else { paths.len().min(PATHS_NAMED) }) {
        (named, []) => named.join(", "),
        (named, rest) => format!("{} and {} more (--verbose names all)", named.join(", "), rest.len()),
    }
}

/// The compact line of one file.
pub(super) fn cells(file: &Uploaded) -> Vec<String> {
    let error = file.error.as_ref().map(|error| format!("{}: {}", error.code(), error.message()));
    let (error, knowledge_error) = if file.knowledge_status.is_some() { (None, error) } else { (error, None) };
    let resumable = file.error.as_ref().and_then(|error| Some((error.code(), error.details()["upload_id"].as_str()?)));
    let fields = [
        ("job", file.job_id.clone()),
        ("result", Some(file.outcome.to_string())),
        ("version", file.version_no.map(|number| number.to_string())),
        ("status", file.job_status.clone()),
        ("error", error),
        ("refused", resumable.map(|(code, _)| code.into())),
        ("upload", resumable.map(|(_, id)| id.into())),
        ("not_searchable", file.not_searchable.clone()),
        ("duplicate_of", file.duplicate_of.clone()),
        ("knowledge", file.knowledge_status.clone()),
        ("knowledge_error", knowledge_error),
    ];
    let fields = fields.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)));
    [file.id.clone().unwrap_or("-".into()), file.path.clone()].into_iter().chain(fields).collect()
}

fn table(cx: &Context, files: &[Uploaded]) -> View {
    let is_news = |file: &&Uploaded| file.outcome != Outcome::Unchanged || file.error.is_some();
    let all = cx.globals.verbose || files.iter().filter(|file| !is_news(file)).count() <= PATHS_NAMED;
    let row = |file: &Uploaded| {
        let indexing = match (&file.duplicate_of, &file.not_searchable) {
            (Some(_), _) => Some("duplicate"),
            (_, Some(_)) => Some("not searchable"),
            _ => file.job_status.as_deref(),
        };
        json!({"path": file.path, "size": (file.bytes > 0).then(|| HumanBytes(file.bytes).to_string()), "id": file.id,
            "result": in_words(file.outcome), "indexing": indexing, "knowledge": file.knowledge_status})
    };
    let rows: Vec<Value> = files.iter().filter(|file| all || is_news(file)).map(row).collect();
    let is_filled = |column: &&str| rows.iter().any(|row| !row[column].is_null());
    let mut columns: Vec<_> =
        ["path", "size", "result", "indexing", "knowledge"].into_iter().filter(is_filled).collect();
    // An id is of use only whole, and beside the waits' columns it would leave no room for the path.
    columns.extend(Some("id").filter(|id| columns.len() <= 3 && is_filled(id)));
    if rows.is_empty() { View::of(&files).text("") } else { View::of(&files).record(rows.into(), &columns) }
}

fn in_words(outcome: Outcome) -> String {
    outcome.to_string().replace('_', " ")
}

fn tally(files: &[Uploaded]) -> String {
    let mut counts = BTreeMap::new();
    for file in files {
        *counts.entry(in_words(if file.error.is_some() { Outcome::Failed } else { file.outcome })).or_insert(0) += 1;
    }
    let counts: Vec<_> = counts.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect();
    format!("{} files: {}.", files.len(), counts.join(", "))
}

pub(super) fn suggest(cx: &Context, report: &Report, waited: bool) -> Result<()> {
    let project = quote(&report.project_id);
    let mut jobs: Vec<_> = report.files.iter().filter_map(|file| file.job_id.as_deref().map(quote)).collect();
    jobs.dedup();
    let is_local = cx.settings()?.is_local();
    if cx.globals.dry_run || report.files.iter().all(|file| file.id.is_none()) {
    } else if report.files.iter().any(|file| file.error.is_some() && file.knowledge_status.is_some()) {
        cx.next(&format!("projects retry -P {project}"));
    } else if waited || jobs.is_empty() || is_local {
        // The local engine finishes indexing before the command ends.
        cx.next(&format!("kb ls -P {project}"));
    } else if jobs.len() <= JOBS_NAMED {
        cx.next(&format!("jobs wait {}", jobs.join(" ")));
    } else {
        cx.next(&format!("projects status -P {project}"));
    }
    Ok(())
}
