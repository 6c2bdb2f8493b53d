//! `beakr session`.

use std::path::Path;

use beakr_sdk::{
    Error, ErrorKind, Result,
    api::sessions::CREATE,
    models::SessionOut,
    not_provided, render,
    runtime::template,
    sessions::{Choice, EXPORT, Scope},
};
use serde_json::json;

use crate::{Context, View, app::picker, args};

async fn scope(cx: &Context) -> Result<Scope> {
    cx.beakr().await?.scope().ok_or_else(|| not_provided(&CREATE))
}

/// The session given, else the exported one, the terminal's or the conversation's.
pub async fn id(cx: &Context, given: Option<String>) -> Result<Option<String>> {
    if given.is_some() {
        return Ok(given);
    }
    let scope = scope(cx).await?;
    let found = if scope.keeper().is_agents() { scope.join().await? } else { scope.id().await? };
    let none = || Error::new(ErrorKind::NotFound, "This terminal is in no session.").with_code("session_not_found");
    found.map(Some).ok_or_else(|| none().with_fix("give an id from `beakr session ls`, or run `beakr session start`"))
}

/// What the flags choose, once the server has found it possible; with none, what a person picks, if one may be asked.
async fn choice(cx: &Context, session: Option<&str>, may_ask: bool) -> Result<Option<Choice>> {
    let (beakr, is_on) = (cx.beakr().await?, |key| cx.value(key) == true);
    let (mut read, mut write): (Vec<String>, Vec<String>) = (cx.arg("read")?, cx.arg("write")?);
    if is_on("read_all") || is_on("write_all") {
        let visible = beakr.projects().list().limit(200).stream().all().await?;
        if is_on("write_all") { &mut write } else { &mut read }.extend(visible.into_iter().map(|project| project.id));
    }
    match read.is_empty() && write.is_empty() {
        _ if is_on("read_everything") => Ok(Some(Choice::everything())),
        _ if is_on("automatic") || is_on("pending") => Ok(Some(Choice::default())),
        true if may_ask && cx.is_interactive() && !scope(cx).await?.keeper().is_agents() => {
            picker::pick(beakr, session).await.map(Some)
        }
        true => Ok(None),
        false => {
            let choice = Choice::picked(read, write);
            picker::check(&picker::options(beakr, &choice, session).await?).map(|()| Some(choice))
        }
    }
}

pub async fn start(cx: &Context, args: args::SessionStart) -> Result<View> {
    let (beakr, scope) = (cx.beakr().await?, scope(cx).await?);
    if scope.keeper().is_agents() && (args.pending || args.env || args.label.is_some()) {
        let error = Error::usage("A conversation has one session, so --pending, --env and --label do not apply.");
        return Err(error.with_fix("give only its projects"));
    }
    let choice = match choice(cx, None, !args.env).await? {
        Some(choice) => choice,
        None => Choice::remembered(Path::new("."))?.unwrap_or_default(),
    };
    let mut preview = beakr.sessions().create().into_call();
    preview.merge_body(&choice);
    beakr.transport().guard(&preview)?;
    let session = scope.start_as(choice, args.label.as_deref()).await?;
    let is_pending = session.status == "pending";
    if (args.automatic && is_pending) || (args.pending && !is_pending) {
        // A conversation would get no other.
        if !scope.keeper().is_agents() {
            scope.person().sessions().end(&session.id).await?;
            scope.forget(&session.id).await?;
        }
        let (message, code) = match is_pending {
            true => ("In this organization a person must choose each session's projects.", "session_mode_must_pick"),
            false => (
                "In this organization a session with no projects is automatic, and does not wait.",
                "session_mode_auto_lock",
            ),
        };
        return Err(Error::failed(message).with_code(code).with_fix("give --read and --write"));
    }
    Ok(match args.env {
        true => View::default()
            .bytes(format!("export {EXPORT}={}\n", session.id))
            .when(is_pending, |view| view.note(render::session(&session))),
        false => View::of(&session).text(render::session(&session)),
    })
}

pub fn show(_: &Context, session: SessionOut) -> Result<View> {
    Ok(View::default().text(render::session(&session)))
}

pub async fn status(cx: &Context, args: args::SessionStatus) -> Result<View> {
    const LINES: [&str; 6] = [
        "Session {session_id}: {status}, {mode}",
        "{summary}",
        "Lock: {lock_state}",
        "Read so far: {read_projects.name/id}",
        "May read: {readable_projects.name/id}",
        "May write: {write.projects.name/id}",
    ];
    let status = match args.id {
        Some(id) => Some(cx.beakr().await?.sessions().status(id).await?),
        None => scope(cx).await?.status().await?,
    };
    let Some(status) = status else {
        let message = "This terminal is in no session.";
        return Ok(View::of(&json!({"in_session": false, "message": message})).text(message));
    };
    let (whole, write) = (json!(status), &status.write);
    let view = View::of(&status).each(template::whole(&LINES, &whole), View::text);
    let view = view.when(write.anywhere, |view| view.text("May write: any project that is not refused"));
    let view = view.each(&write.refused, |view, it| {
        view.text(format!("Refused: {}. {}", it.name.as_ref().unwrap_or(&it.id), it.reason))
    });
    Ok(view.each(status.events.iter().take(10), |view, event| {
        view.text(template::whole(&["  {at:minute}  {op}", "  {summary}"], &json!(event)).collect::<String>())
    }))
}

pub async fn edit(cx: &Context, mut args: args::SessionEdit) -> Result<View> {
    match choice(cx, args.session_id.as_deref(), args.remember.is_none()).await? {
        Some(_) if args.automatic => _ = args.call.set("mode", "automatic"),
        Some(choice) => {
            json!(choice).as_object().into_iter().flatten().for_each(|(name, value)| _ = args.call.set(name, value))
        }
        None if args.remember.is_some() => {}
        None => return Err(Error::usage("Nothing would change.").with_fix("give --read and --write, or --remember")),
    }
    let (session, here) = (cx.beakr().await?.execute(&args.call).await?.json()?, Path::new("."));
    if args.remember == Some(false) {
        Choice::forget(here)?;
    }
    Choice::remember(here, &session)?;
    scope(cx).await?.declare(&session.id).await?;
    Ok(View::of(&session).text(render::session(&session)))
}

pub async fn end(cx: &Context, args: args::SessionEnd) -> Result<View> {
    let (scope, id) = (scope(cx).await?, args.session_id.unwrap_or_default());
    let data = match cx.beakr().await?.execute(&args.call).await {
        Err(error) if error.code() == "session_ended" => json!({"id": id, "status": "ended"}),
        reply => reply?.json()?,
    };
    scope.forget(&id).await?;
    let is_exported = beakr_sdk::auth::variable(EXPORT).as_ref() == Some(&id);
    Ok(View::of(&data)
        .line(format!("Ended session {id}."), [&id, "ended"])
        .when(is_exported, |view| view.note(format!("Now run: unset {EXPORT}"))))
}

pub async fn forget(cx: &Context, _: args::SessionForget) -> Result<View> {
    if cx.settings()?.conversation().is_some() {
        let error = Error::new(ErrorKind::Auth, "This could widen later sessions, so only a person may do it.");
        return Err(error
            .with_code("session_outside_conversation")
            .with_fix("have them run it in a terminal of their own"));
    }
    cx.guard_file(Path::new(".beakr/project.json"))?;
    let forgotten = Choice::forget(Path::new("."))?;
    let said = if forgotten { "This folder has forgotten its projects." } else { "This folder remembers no projects." };
    Ok(View::of(&json!({"forgotten": forgotten})).say(said))
}
