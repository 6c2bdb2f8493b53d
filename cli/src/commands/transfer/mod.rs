//! The commands that move files: `upload`, `sync`, `kb sync`, `remember`, `local push` and `files download`.

pub mod cards;
pub mod jobs;
pub mod notes;
pub mod push;
mod report;
mod shared;
pub mod sync;
pub mod trash;

use std::{fs::File, io::Read, path::Path, time::Duration};

use beakr_sdk::{
    Error, Result,
    flows::{
        download::Download,
        projects,
        upload::{OnExisting, Progress, Report, Upload},
    },
    runtime::unfinished::Unfinished,
};
use indicatif::HumanBytes;

use crate::{Context, View, args, commands::research::origins::Origins, progress};

pub async fn upload(cx: &Context, args: args::Upload) -> Result<()> {
    let timeout = progress::timeout(args.timeout)?;
    let project = destination(cx, args.project).await?;
    Origins::note(cx, &project, &args.paths);
    let mut upload = Upload::to(project)
        .paths(args.paths)
        .mirror(!args.no_mirror)
        .knowledge(!args.no_knowledge)
        .on_existing(if args.on_existing == "new" { OnExisting::New } else { OnExisting::Version })
        .written_by_agent(args.written_by_agent)
        .ignore_files(!args.no_ignore)
        .concurrency(args.concurrency as usize);
    upload = args.folder.into_iter().fold(upload, Upload::folder);
    upload = args.resume.into_iter().fold(upload, Upload::resume);
    upload = args.author.into_iter().fold(upload, Upload::author);
    upload = args.date.into_iter().fold(upload, Upload::authored_at);
    upload = args.version_of.into_iter().fold(upload, Upload::version_of);
    upload = args.include.into_iter().fold(upload, Upload::include);
    upload = args.exclude.into_iter().fold(upload, Upload::exclude);
    let mut report = send(cx, upload).await?;

    // The files are stored whatever becomes of the waits, so they are listed either way.
    let waits = !cx.globals.dry_run && report.stopped.is_none() && (args.wait || args.wait_knowledge);
    if waits {
        cx.engine.wait_for_meaning().await;
    }
    let mut waited = if waits { wait_indexed(cx, &mut report, timeout).await } else { Ok(()) };
    if waits && args.wait_knowledge && waited.is_ok() && !report.files.is_empty() {
        waited = wait_knowledge(cx, &mut report, timeout).await;
    }
    report::print(cx, &report)?;
    // The local engine indexes before the command ends anyway, so it costs nothing to say what it could not read.
    if !waits && !cx.globals.dry_run && report.stopped.is_none() && cx.settings()?.is_local() {
        let mut indexed = report.clone();
        wait_indexed(cx, &mut indexed, timeout).await?;
        report::indexing(cx, &indexed.files, true);
    }
    if report.files.is_empty() {
        let error = Error::failed("There is nothing to upload.").with_code("nothing_to_upload");
        return Err(error.with_fix("name files outright, or see --no-ignore"));
    }
    report::suggest(cx, &report, waits && waited.is_ok())?;
    waited.and(report.check())
}

pub async fn download(cx: &Context, args: args::FilesDownload) -> Result<View> {
    let (beakr, download) = (cx.beakr().await?, Download::of(args.reference));
    let to_stdout = args.out == Path::new("-");
    if !to_stdout && (cx.globals.dry_run || cx.globals.read_only) {
        return cx.guard_file(&download.to(args.out).preview(beakr).await?.path).map(View::from);
    }
    // A pipe cannot take back what fails the check, so the bytes go through a file first.
    let scratch = to_stdout.then(|| Unfinished::create(tempfile::tempdir, tempfile::TempDir::path)).transpose();
    let scratch = scratch.map_err(|cause| Error::io("write", std::env::temp_dir(), cause))?;
    let out = scratch.as_ref().map_or(args.out, |(folder, _)| folder.path().join("download"));
    let bar = progress::bytes(cx, "Downloading");
    let show = move |received, size: Option<u64>| {
        bar.set_length(size.unwrap_or(received));
        bar.set_position(received);
    };
    let saved = download.to(out).on_progress(show).save(beakr).await?;
    if to_stdout {
        return copy_out(cx, &saved.path).map(View::from).map_err(|cause| Error::io("read", &saved.path, cause));
    }
    let path = saved.path.display();
    let cells = [saved.id.clone(), path.to_string(), format!("bytes={}", saved.bytes)];
    Ok(View::of(&saved).line(format!("Saved {path} ({})", HumanBytes(saved.bytes)), cells))
}

fn copy_out(cx: &Context, path: &Path) -> std::io::Result<()> {
    let (mut file, mut chunk) = (File::open(path)?, vec![0; 1 << 20]);
    while let (false, length @ 1..) = (cx.out.is_closed(), file.read(&mut chunk)?) {
        cx.out.verbatim(&chunk[..length]);
    }
    Ok(())
}

/// The project that files go to: the one resolved, or else the caller's personal one.
pub async fn destination(cx: &Context, project_id: Option<String>) -> Result<String> {
    if let Some(id) = project_id {
        return Ok(id);
    }
    let personal = projects::personal(cx.beakr().await?).await?;
    cx.out.note(&format!("No project is given or bound here, so this goes to \"{}\".", personal.name));
    Ok(personal.id)
}

/// Sends `upload` behind a progress bar, or only plans it under `--dry-run`.
pub async fn send(cx: &Context, upload: Upload) -> Result<Report> {
    let (beakr, upload) = (cx.beakr().await?, upload.cache(cx.cache()?));
    if cx.globals.dry_run {
        return upload.preview(beakr).await;
    }
    upload.on_progress(meter(cx)).send(beakr).await
}

fn meter(cx: &Context) -> impl Fn(Progress) + Send + Sync + use<> {
    let bar = progress::bytes(cx, "Reading");
    move |progress| {
        bar.set_position(progress.bytes_done);
        if bar.length() != Some(progress.bytes) || progress.files_done > 0 {
            bar.set_length(progress.bytes);
            bar.set_message(format!("Uploading {}/{}", progress.files_done, progress.files));
        }
    }
}

pub async fn wait_indexed(cx: &Context, report: &mut Report, timeout: Duration) -> Result<()> {
    let bar = progress::count(cx, "Indexing", report.files.iter().filter(|file| file.id.is_some()).count());
    report.wait_indexed(cx.beakr().await?, timeout, |_| bar.inc(1)).await
}

async fn wait_knowledge(cx: &Context, report: &mut Report, timeout: Duration) -> Result<()> {
    let (spinner, mut last) = (progress::spinner(cx, "Knowledge"), String::new());
    let waiting = report.wait_knowledge(cx.beakr().await?, timeout, |status| {
        let [queued, running, failed] = [status.queued, status.running, status.failed].map(Option::unwrap_or_default);
        let line = format!("Knowledge: {queued} queued, {running} running, {failed} failed");
        if line != last {
            spinner.suspend(|| cx.out.note(&line));
            last = line;
        }
    });
    waiting.await
}
