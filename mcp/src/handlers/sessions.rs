//! An agent's own session, which it can narrow and never widen.

use beakr_mcp_runtime::Request;
use beakr_sdk::{
    Error, Result, Writes, api, not_provided,
    render::{self, Rendered},
    sessions::{Choice, Scope},
};

use crate::service::Caller;

pub async fn start_session(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let (read, write) = (ids(cx, request, "read").await?, ids(cx, request, "write").await?);
    let choice = match (request.is_on("read_everything"), read.is_empty() && write.is_empty()) {
        (true, true) => Choice::everything(),
        (false, false) => Choice::picked(read, write),
        _ => return Err(request.refuse("Give either read and write, or read_everything.")),
    };
    Ok(Rendered::new(render::session(&changeable(cx)?.start(choice).await?)))
}

pub async fn session_scope(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let mut session = cx.beakr.sessions().current().await?;
    let (dropped, read_only) = (ids(cx, request, "drop").await?, ids(cx, request, "drop_write").await?);
    if !dropped.is_empty() || !read_only.is_empty() {
        if session.mode.as_deref() != Some("picked") || session.status != "active" {
            let error = Error::usage("This session has no lists to narrow.").with_code("session_not_picked");
            return Err(error.with_fix("choose its projects with start_session, before any is touched"));
        }
        session.read_projects.retain(|project| !dropped.contains(&project.id));
        session.write_projects.retain(|project| !dropped.contains(&project.id) && !read_only.contains(&project.id));
        session = changeable(cx)?.narrow(&Choice::of(&session)).await?;
    }
    Ok(Rendered::new(render::session(&session)))
}

fn changeable(cx: &Caller) -> Result<&Scope> {
    if cx.service.writes != Writes::Send {
        cx.beakr.transport().guard(&cx.beakr.sessions().create().into_call())?;
    }
    cx.service.scope.as_ref().ok_or_else(|| not_provided(&api::sessions::CREATE))
}

async fn ids(cx: &Caller, request: &Request<'_>, name: &str) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for reference in request.list(name).iter().filter_map(|reference| reference.as_str()) {
        ids.push(cx.project_id(reference).await?);
    }
    Ok(ids)
}
