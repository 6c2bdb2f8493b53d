//! `beakr ask` and `beakr runs`: starts a run, or resumes one that waits for a person.

mod watch;

use std::{path::Path, time::Duration};

use beakr_sdk::{
    Beakr, Call, Error, ErrorKind, Result,
    flows::{
        projects, runs,
        upload::{OnExisting, Upload},
    },
    models::{PlanDecision, StartRunResponse},
    runtime::Formats,
};
use serde_json::json;
pub use watch::show;

use crate::{Context, View, args, commands::transfer, input, output::quote, progress};

/// A thread's newest messages include the one that names its latest run.
const RECENT_MESSAGES: i64 = 5;

pub async fn ask(cx: &Context, args: args::Ask) -> Result<View> {
    let advise = |error: Error| match error.code() {
        "not_provided" => error.with_fix("`beakr research QUESTION` gives a cited answer without the agent"),
        _ => error,
    };
    start(cx, args).await.map_err(advise)
}

async fn start(cx: &Context, args: args::Ask) -> Result<View> {
    let timeout = progress::timeout(args.timeout)?;
    let decides = args.approve || args.reject || !args.step.is_empty();
    let message = match &*args.message.join(" ") {
        "-" => input::text(Path::new("-"))?.trim().into(),
        words => words.trim().to_owned(),
    };
    if message.is_empty() && !decides {
        return Err(Error::usage("There is nothing to ask.").with_fix("give a question, or - to read standard input"));
    } else if (decides || args.reply) && args.thread.is_none() && !args.continue_ {
        return Err(
            Error::usage("Only a paused run takes a decision or a reply.").with_fix("pass --thread or --continue")
        );
    } else if args.share && args.project.is_none() {
        return Err(Error::usage("--share needs a project.").with_fix("pass --project"));
    }

    let (beakr, mut call) = (cx.beakr().await?, args.call.clone());
    let usual = runs::ask(beakr, if decides { "" } else { &message }, args.project.as_deref().as_slice()).into_call();
    for (name, value) in usual.body().and_then(|body| body.as_object()).into_iter().flatten() {
        if call.get(name).is_none() {
            call.set(name, value);
        }
    }
    if args.no_knowledge {
        let mut scope = call.get("scope").cloned().unwrap_or_default();
        scope["knowledge_graph"] = false.into();
        call.set("scope", scope);
    }
    if !args.file.is_empty() {
        call.set("files", &args.file);
    }
    // Before any file is uploaded for a message that would be refused.
    call.check(Formats::Ignore)?;

    let thread = if args.continue_ { Some(latest_thread(beakr).await?) } else { args.thread.clone() };
    if let Some(thread) = &thread {
        call.set("thread_id", thread);
    }
    if decides {
        decide(&mut call, &args, message);
    } else if args.reply || (args.file.is_empty() && has_open_question(beakr, thread.as_deref()).await?) {
        call.set("is_ask_user_response", true);
    } else if args.plan {
        call.set("plan_mode", true);
    }
    if args.share {
        call.set("home_project_id", &args.project);
    }
    if !args.file.is_empty() {
        call.set("files", attach(cx, &args, timeout).await?);
    }

    let reply = beakr.execute(&call).await?;
    let run: StartRunResponse = reply.json()?;
    if let Some(receipt) = &run.preference_capture {
        cx.out.note(&receipt.message);
    }
    if args.no_wait {
        crate::command::show(cx, &reply)?;
        return Ok(View::default().next(format!("runs watch {}", quote(&run.run_id))));
    }
    watch::follow(cx, &run.run_id, timeout, args.plan && !args.approve).await
}

pub async fn watch(cx: &Context, args: args::RunsWatch) -> Result<View> {
    watch::follow(cx, &args.run_id, progress::timeout(args.timeout)?, false).await
}

fn decide(call: &mut Call, args: &args::Ask, comment: String) {
    let verdict = if args.approve {
        "approve"
    } else if args.reject {
        "reject"
    } else {
        "edit"
    };
    let comment = Some(comment).filter(|comment| !comment.is_empty());
    if args.plan || !args.step.is_empty() {
        let decision = comment.into_iter().fold(PlanDecision::new(verdict), |decision, it| decision.message(it));
        call.set("plan_decision", if args.step.is_empty() { decision } else { decision.steps(&args.step) });
    } else {
        let decision = comment.map_or(json!({"type": verdict}), |comment| json!({"type": verdict, "message": comment}));
        call.set("approval_decision", decision);
    }
}

async fn latest_thread(beakr: &Beakr) -> Result<String> {
    let latest = beakr.threads().list().kind("chat").notifications("exclude").limit(1).stream().try_next().await?;
    let none = || Error::new(ErrorKind::NotFound, "You have no thread to continue.").with_fix("ask without --continue");
    latest.map(|thread| thread.thread_id).ok_or_else(none)
}

/// Whether the thread's latest run is paused on a question, so that a message is its answer.
async fn has_open_question(beakr: &Beakr, thread_id: Option<&str>) -> Result<bool> {
    let Some(thread_id) = thread_id else { return Ok(false) };
    let mut messages = match beakr.threads().get(thread_id).limit(RECENT_MESSAGES).await {
        Ok(thread) => thread.messages,
        // A key may be allowed to run the agent and not to read threads. It has `--reply`.
        Err(error) if error.status() == Some(403) || error.code() == "not_provided" => return Ok(false),
        Err(error) => return Err(error),
    };
    messages.sort_by_cached_key(|message| message.created_at.timestamp());
    let Some(run_id) = messages.into_iter().rev().find_map(|message| message.run_id) else { return Ok(false) };
    let run = beakr.runs().get(run_id).await?;
    Ok(run.status == "interrupted" && run.question.is_some())
}

/// The ids of the attachments. A local file is uploaded and indexed first, and stays out of Knowledge.
async fn attach(cx: &Context, args: &args::Ask, timeout: Duration) -> Result<Vec<String>> {
    let (mut ids, paths): (Vec<_>, Vec<_>) = args.file.iter().cloned().partition(|file| projects::is_id(file));
    if let Some(folder) = paths.iter().find(|path| Path::new(path).is_dir()) {
        return Err(
            Error::usage(format!("{folder} is a folder.")).with_fix("attach files one by one, or upload it first")
        );
    }
    if !paths.is_empty() {
        cx.installation().await?.require(args.call.operation())?;
        // An attachment is as private as its thread, so it goes to the project only with `--share`.
        let project_id =
            projects::or_personal(cx.beakr().await?, args.project.as_deref().filter(|_| args.share)).await?;
        // It must not become a new version of a stored file that happens to share its name.
        let upload = Upload::to(project_id).paths(paths).knowledge(false).on_existing(OnExisting::New);
        let mut report = transfer::send(cx, upload).await?;
        report.check()?;
        transfer::wait_indexed(cx, &mut report, timeout).await?;
        report.check()?;
        ids.extend(report.files.into_iter().map(|file| file.duplicate_of.or(file.id).unwrap_or(file.path)));
    }
    Ok(ids)
}
