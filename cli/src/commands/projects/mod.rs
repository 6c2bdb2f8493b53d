//! The `projects` commands that take more than one request, or show more than the reply.

pub mod profile;
pub mod setup;

use beakr_sdk::{
    Error, ErrorKind, Result,
    flows::projects,
    models::{KnowledgeRetryFileResultOutcome as Outcome, KnowledgeRetryResponse, ProjectKnowledgeStatusResponse},
};
use serde_json::{Value, json};

use crate::{Context, View, args, command, output};

pub async fn create(cx: &Context, args: args::ProjectsCreate) -> Result<()> {
    if args.card_types.as_deref() == Some("own") && args.copy_types_from.is_none() {
        return Err(Error::usage("With only its own card types, it would have none.").with_fix("add --copy-types-from"));
    }
    let beakr = cx.beakr().await?;
    if args.if_missing
        && let Some(found) = projects::named(beakr, &args.name).await?
    {
        cx.out.note(&format!("{} exists already.", found.name));
        return command::show(cx, &beakr.projects().get(&found.id).raw().await?);
    }
    command::send(cx, args.call).await
}

pub fn boundary(_: &Context, project: Value) -> Result<View> {
    let absent =
        || Error::new(ErrorKind::NotFound, "This server gives projects no boundary.").with_code("not_provided");
    project.get("boundary").filter(|boundary| !boundary.is_null()).map(View::declared).ok_or_else(absent)
}

pub fn status(cx: &Context, status: ProjectKnowledgeStatusResponse) -> Result<View> {
    let [queued, running, failed, incomplete, total, synced] =
        [status.queued, status.running, status.failed, status.incomplete, status.total, status.synced]
            .map(Option::unwrap_or_default);
    let ready = status.ready.unwrap_or(queued + running == 0);
    let state = if ready { "ready".into() } else { format!("compiling ({running} running, {queued} queued)") };
    let others = total - synced - queued - running - failed - incomplete;
    let counts = [(incomplete, "incomplete"), (others, "not sent or out of date")].into_iter().filter(|it| it.0 > 0);
    let counts: String = counts.map(|(count, what)| format!(", {count} {what}")).collect();
    let heading = if failed > 0 { format!("\nFailed ({failed}):") } else { String::new() };
    let piped =
        format!("{}\tqueued={queued}\trunning={running}\tfailed={failed}", if ready { "ready" } else { "building" });
    let summary = format!("Knowledge: {state}\nFiles: {total} in all, {synced} processed{counts}{heading}");
    let view = View::default().text(summary).piped([piped]).each(&status.failed_files, |view, file| {
        let said = format!("  {}  {}  ({})\n    {}", file.path, file.error_code, file.artifact_id, file.reason);
        view.line(said, ["failed", &file.artifact_id, &file.path, file.error_code.as_str()])
    });
    let more = status
        .failed_files_next_cursor
        .as_ref()
        .map(|_| "More files failed than are listed; raise --limit to see them.");
    let retry = (failed + incomplete > 0).then(|| format!("projects retry -P {}", project_word(cx)));
    Ok(unread(view, &status).each(more, View::note).each(retry, View::next))
}

/// The files that were skipped, or read only in part. The contract counts them, and the local engine names some too.
fn unread(mut view: View, status: &ProjectKnowledgeStatusResponse) -> View {
    let kinds = [
        ("skipped_files", status.knowledge_skipped, "Not searchable", "not_searchable"),
        ("incomplete_files", status.incomplete, "Read in part", "incomplete"),
    ];
    for (key, count, heading, label) in kinds {
        let Some(count) = count.filter(|count| *count > 0) else { continue };
        let files = status.extra.get(key).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let heading = match files {
            [] if label == "not_searchable" => format!("Gave no Knowledge: {count}"),
            [] => String::new(),
            _ => format!("{heading} ({count}):"),
        };
        view = view.text(heading).piped([]).each(files, |view, file| {
            let [id, path, reason] = ["artifact_id", "path", "reason"].map(|key| output::plain_text(&file[key]));
            view.line(format!("  {path}\n    {reason}"), [label, &id, &path, &reason])
        });
    }
    view
}

pub fn retry(cx: &Context, result: KnowledgeRetryResponse) -> Result<View> {
    let are_named = cx.value("file") != json!([]);
    let is_missed = |outcome: &Outcome| *outcome == Outcome::Skipped || (*outcome == Outcome::NotFound && are_named);
    let more = (result.has_more == Some(true)).then_some("More files have failed. Run this again once these are done.");
    let view = View::default().record(json!(result), &[]).each(more, View::warn);
    Ok(view.next(format!("projects status -P {}", project_word(cx))).ending(
        match result.files.iter().filter(|file| is_missed(&file.outcome)).count() {
            0 => Ok(()),
            count => Err(Error::failed(format!("{count} of the files could not be retried."))),
        },
    ))
}

pub async fn refusals(cx: &Context, args: args::ProjectsRefusals) -> Result<View> {
    let beakr = cx.beakr().await?;
    let project = args.call.get("project_id").map(output::plain_text).unwrap_or_default();
    let summary: Value = beakr.execute(&args.call).await?.json()?;
    let page: Value =
        beakr.projects().refusal_files(project).window(&*args.window).limit(args.limit as i64).raw().await?.json()?;
    let totals = ["window", "refusals", "fallbacks", "files_affected", "outcomes.recovered", "outcomes.failed"];
    let files = Some(page["data"].clone()).filter(|files| !files[0].is_null());
    let more =
        (page["has_more"] == true).then_some("More files are affected than are listed; raise --limit to see them.");
    let view = View::of(&json!({"summary": summary, "files": page["data"]})).record(summary, &totals);
    let columns = ["title", "artifact_id", "refusals", "fallbacks", "failed"];
    Ok(view.each(files, |view, files| view.record(files, &columns)).each(more, View::warn))
}

/// The Python client's help and its parser disagree on where the type goes, so both forms work.
pub async fn remove_member(cx: &Context, mut args: args::ProjectsMembersRm) -> Result<()> {
    let id = match &args.member[..] {
        [id] => id,
        [kind, id] => {
            args.call.set("principal_type", kind);
            id
        }
        _ => return Err(Error::usage("Give one member, as PRINCIPAL_ID or as TYPE PRINCIPAL_ID.")),
    };
    command::check(args.call.set("principal_id", id))?;
    cx.confirm(&format!("Remove {id} from the project?"), args.yes)?;
    command::send(cx, args.call).await
}

/// The project as it was typed, else its id, ready for a hint.
fn project_word(cx: &Context) -> String {
    let typed = cx.typed("project_id").as_str().map(String::from);
    output::quote(&typed.unwrap_or_else(|| output::plain_text(&cx.value("project_id"))))
}
