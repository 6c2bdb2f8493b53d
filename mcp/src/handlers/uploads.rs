//! Puts notes and local files into a project.

use std::{
    collections::HashMap,
    sync::{MutexGuard, PoisonError},
    time::Duration,
};

use beakr_mcp_runtime::{Request, paging::lines};
use beakr_sdk::{
    Error, ErrorKind, Result, Writes, auth,
    flows::{
        projects,
        remember::{self, Note},
        upload::{Outcome, Progress, Report, Upload},
    },
    render::Rendered,
    text,
};
use serde_json::{Value, json};
use tokio::{sync::watch, task::JoinSet};

use crate::{
    answer::capped,
    service::{Caller, Uploading},
};

const MAX_FILES: usize = 500;
const MAX_LISTED: usize = 50;
/// More unchanged files than this are only counted.
const UNCHANGED_LISTED: usize = 5;
const NOTE_CHARS: usize = 2000;
/// Hosts commonly give up after 60 seconds, whatever progress they are told of.
const FOREGROUND_TIME: Duration = Duration::from_secs(40);
const INDEX_TIME: Duration = Duration::from_secs(20);

pub async fn remember(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let (note, replace) = (
        Note::new(request.given("text"), request.text("title"))?,
        request.get("replace").is_some_and(|on| *on == true),
    );
    let (project, options) = (projects::or_personal(&cx.beakr, request.text("project")).await?, &cx.service.options);
    let (cached, has_secrets) = (|upload| options.cache.iter().fold(upload, Upload::cache), note.redacted > 0);
    let mut saved = note.plan(&cx.beakr, &project, replace).await?.save(&cx.beakr, cached).await?;
    if options.embedded.is_some() {
        _ = saved.report.wait_indexed(&cx.beakr, INDEX_TIME, |_| {}).await;
    }
    let file = saved.report.into_file()?;
    let heading =
        format!("Saved {} in project {project} ({}, id: {}).", file.path, file.outcome, file.id.unwrap_or_default());
    let mut rendered = Rendered::new(lines([heading].into_iter().chain(saved.notices.clone()), ""));
    if !replace && saved.notices.len() > usize::from(has_secrets) {
        rendered.next.push("If this corrects the other note, call remember again with replace=true.".into());
    }
    Ok(rendered)
}

pub async fn forget(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let notes = remember::find(
        &cx.beakr,
        &projects::or_personal(&cx.beakr, request.text("project")).await?,
        request.given("title"),
    )
    .await?;
    remember::forget(&cx.beakr, &notes).await?;
    let said = notes
        .iter()
        .map(|note| format!("Forgot {}, which said:\n{}", note.path, text::clip(note.markdown.trim(), NOTE_CHARS)));
    Ok(Rendered::new(lines(said, "")))
}

pub async fn upload_files(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let server = &cx.service;
    let directory = server.options.directory.as_ref().ok_or_else(|| {
        Error::usage("This server has no directory to read from.")
            .with_fix("start it in the folder that holds the files")
    })?;
    let project = request.text("project").ok_or_else(|| request.refuse("No project is pinned, so give project."))?;
    let paths: Vec<_> = request.list("paths").iter().filter_map(Value::as_str).collect();
    if paths.is_empty() || paths.iter().any(|path| path.trim().is_empty()) {
        return Err(request.refuse("Give at least one path, and no empty one."));
    }
    let upload = Upload::to(project).paths(&paths).confine(directory).skip_credentials(true).max_files(MAX_FILES);
    let mut upload = upload
        .knowledge(request.get("knowledge").is_none_or(|on| *on != false))
        .written_by_agent(request.is_on("written_by_agent"));
    upload = request.text("folder_id").into_iter().fold(upload, Upload::folder);
    upload = request.text("resume_upload_id").into_iter().fold(upload, Upload::resume);
    upload = request.list("authors").iter().filter_map(Value::as_str).fold(upload, Upload::author);
    upload = request.text("authored_at").into_iter().fold(upload, Upload::authored_at);
    if server.writes == Writes::Preview {
        let mut rendered = describe(&upload.preview(&cx.beakr).await?);
        rendered.content.insert_str(0, "Dry run: nothing was sent.\n");
        return Ok(rendered);
    }
    let key = auth::sha256(&json!(request.arguments).to_string())[..12].to_owned();
    let earlier = uploads(cx).remove(&key);
    let running = earlier.unwrap_or_else(|| {
        let (sender, progress) = watch::channel(Progress::default());
        let mut task = JoinSet::new();
        task.spawn(send(cx, upload.on_progress(move |progress| _ = sender.send_replace(progress))));
        Uploading { task, progress }
    });
    follow(cx, request, key, running, FOREGROUND_TIME).await
}

pub async fn upload_status(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let id = request.given("upload_id");
    let running = uploads(cx).remove(id).ok_or_else(|| {
        let error =
            Error::new(ErrorKind::NotFound, format!("No upload {id} is under way, or its result was given already."));
        error.with_fix("call upload_files again, which sends only what is missing")
    })?;
    follow(cx, request, id.into(), running, Duration::from_secs(1)).await
}

fn uploads(cx: &Caller) -> MutexGuard<'_, HashMap<String, Uploading>> {
    cx.service.uploads.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn follow(
    cx: &Caller,
    request: &Request<'_>,
    id: String,
    mut running: Uploading,
    time: Duration,
) -> Result<Rendered> {
    match tokio::time::timeout(time, running.finish(request)).await {
        Ok(report) => conclude(&report?),
        Err(_) => {
            let status = running.status();
            let mut rendered =
                Rendered::new(format!("The upload continues in the background: {status} (upload_id: {id})."));
            rendered.next.push("Call upload_files again with the same arguments to wait for its result.".into());
            uploads(cx).insert(id, running);
            Ok(rendered)
        }
    }
}

fn send(cx: &Caller, upload: Upload) -> impl Future<Output = Result<Report>> + use<> {
    let options = &cx.service.options;
    let upload = options.cache.iter().fold(upload, Upload::cache);
    let (beakr, is_local) = (cx.beakr.clone(), options.embedded.is_some());
    async move {
        let mut report = upload.send(&beakr).await?;
        if is_local {
            // The files are stored whether or not indexing ends in time.
            _ = report.wait_indexed(&beakr, INDEX_TIME, |_| {}).await;
        }
        Ok(report)
    }
}

impl Uploading {
    fn status(&self) -> String {
        let Progress { files, files_done, .. } = *self.progress.borrow();
        format!("{files_done} of {files} files sent")
    }

    async fn finish(&mut self, request: &Request<'_>) -> Result<Report> {
        loop {
            tokio::select! {
                done = self.task.join_next() => {
                    return done.and_then(Result::ok).unwrap_or_else(|| Err(Error::failed("The upload stopped.")));
                }
                () = tokio::time::sleep(Duration::from_secs(1)) => request.report(self.status()),
            }
        }
    }
}

/// An error if any file failed, which still says what became of the others.
fn conclude(report: &Report) -> Result<Rendered> {
    let rendered = describe(report);
    match report.check() {
        Ok(()) => Ok(rendered),
        Err(error) => Err(error.clone().with_message(format!("{}\n{}", error.message(), rendered.content))),
    }
}

fn describe(report: &Report) -> Rendered {
    let (failed, mut stored): (Vec<_>, Vec<_>) = report.files.iter().partition(|file| file.error.is_some());
    let mut heading = format!("{} stored, {} failed, {} skipped.", stored.len(), failed.len(), report.skipped.len());
    let unchanged = stored.iter().filter(|file| file.outcome == Outcome::Unchanged).count();
    if unchanged > UNCHANGED_LISTED {
        stored.retain(|file| file.outcome != Outcome::Unchanged);
        heading += &format!(" {unchanged} of the stored files were unchanged, and are not listed.");
    }
    stored.sort_by_key(|file| file.not_searchable.is_none() && file.partly_read.is_none());
    let total = failed.len() + stored.len() + report.skipped.len();
    let failed = failed.iter().filter_map(|file| Some(format!("- {}: failed: {}", file.path, file.error.as_ref()?)));
    let skipped = report.skipped.iter().map(|skipped| format!("- {}: skipped ({})", skipped.path, skipped.reason));
    let stored = stored.iter().map(|file| {
        let id = file.id.as_ref().map(|id| format!(" (id: {id})")).unwrap_or_default();
        let flaws = [("not searchable", &file.not_searchable), ("read in part", &file.partly_read)];
        let flaw = flaws.into_iter().find_map(|(what, why)| Some(format!(", {what}: {}", why.as_ref()?)));
        format!("- {}: {}{id}{}", file.path, file.outcome, flaw.unwrap_or_default())
    });
    let warnings = report.warnings.iter().cloned();
    let rows =
        lines([heading].into_iter().chain(warnings).chain(failed.chain(skipped).chain(stored).take(MAX_LISTED)), "");
    capped(rows, total.min(MAX_LISTED), total, "The operation files.list gives the rest.")
}
