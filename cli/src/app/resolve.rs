//! Resolvers: they turn what a person typed, or left out, into the id that a request needs.
//!
//! A declaration names one with `resolve`. Each is given the argument, if there was one.

use beakr_sdk::{
    Call, Error, Result,
    flows::{organization, projects, trash, tree},
};
use serde_json::Value;

use crate::Context;

type Resolved = Result<Option<String>>;

/// The project given, else `--mine`, else the usual one.
pub async fn project(cx: &Context, given: Option<String>) -> Resolved {
    match given.filter(|given| given != "auto") {
        None if cx.value("mine") != true => {
            named_project(cx, cx.settings()?.usual_project(cx.beakr().await?).await).await
        }
        given => named_project(cx, given).await,
    }
}

/// The project given, else the pinned one unless `--all` asks for every project.
pub async fn pinned_project(cx: &Context, given: Option<String>) -> Resolved {
    match given {
        None if cx.value("all") != true && cx.value("mine") != true => {
            named_project(cx, cx.settings()?.pinned_project(cx.beakr().await?).await).await
        }
        given => named_project(cx, given).await,
    }
}

/// Only the project given, or `--mine`.
pub async fn named_project(cx: &Context, given: Option<String>) -> Resolved {
    match (given, cx.value("mine") == true) {
        (Some(_), true) => Err(Error::usage("Pass either --project or --mine, not both.")),
        (Some(reference), false) => projects::resolve(cx.beakr().await?, &reference).await.map(Some),
        (None, true) => Ok(Some(projects::personal(cx.beakr().await?).await?.id)),
        (None, false) => Ok(None),
    }
}

/// A project beside the command's own.
pub async fn other_project(cx: &Context, given: Option<String>) -> Resolved {
    let Some(reference) = given else { return Ok(None) };
    projects::resolve(cx.beakr().await?, &reference).await.map(Some)
}

/// The project given, which must be spelled exactly, since something is about to be taken away.
pub async fn exact_project(cx: &Context, given: Option<String>) -> Resolved {
    let Some(reference) = given.as_deref().filter(|reference| !projects::is_id(reference)) else { return Ok(given) };
    let found = projects::find(cx.beakr().await?, reference).await?;
    if [&found.name, &found.slug, &found.id].iter().any(|exact| *exact == reference) {
        return Ok(Some(found.id));
    }
    Err(Error::usage(format!("No project is named exactly \"{reference}\"."))
        .with_fix(format!("did you mean \"{}\"?", found.name)))
}

/// The organization given, else the caller's own.
pub async fn org(cx: &Context, given: Option<String>) -> Resolved {
    organization::resolve(cx.beakr().await?, given).await.map(Some)
}

/// The file with this id, path or start of an id, in the command's project or else in any.
pub async fn file(cx: &Context, given: Option<String>) -> Resolved {
    let Some(reference) = given.as_deref().filter(|reference| !projects::is_id(reference)) else { return Ok(given) };
    tree::file_id(cx.beakr().await?, reference, looked_in(cx).await?.as_deref()).await.map(Some)
}

/// [`file`], or else the one in the trash.
pub async fn file_or_trashed(cx: &Context, given: Option<String>) -> Resolved {
    let missing = match file(cx, given.clone()).await {
        Err(error) if error.code() == "file_not_found" => error,
        found => return found,
    };
    let (beakr, installation) = (cx.beakr().await?, cx.installation().await?);
    let removed = trash::list(beakr, &installation, looked_in(cx).await?.as_deref()).await.unwrap_or_default();
    match trash::find(&removed, &given.unwrap_or_default()) {
        Err(error) if error.code() == "file_not_found" => Err(missing),
        found => Ok(Some(found?.file.id.clone())),
    }
}

/// [`file`], for a folder.
pub async fn folder(cx: &Context, given: Option<String>) -> Resolved {
    let Some(reference) = given.as_deref().filter(|reference| !projects::is_id(reference)) else { return Ok(given) };
    tree::folder_id(cx.beakr().await?, reference, looked_in(cx).await?.as_deref()).await.map(Some)
}

/// The proposal with this id, or the pending one whose id starts so.
pub async fn proposal(cx: &Context, given: Option<String>) -> Resolved {
    let Some(start) = given.as_deref().filter(|given| tree::is_id_prefix(given)) else { return Ok(given) };
    let pending = cx.beakr().await?.knowledge().proposals().status("pending").limit(200).into_call();
    by_prefix(cx, "proposal", start, pending.with("project_id", cx.value("project"))).await
}

/// The conversation with this id, or whose id starts so.
pub async fn conversation(cx: &Context, given: Option<String>) -> Resolved {
    let Some(start) = given.as_deref().filter(|given| tree::is_id_prefix(given)) else { return Ok(given) };
    by_prefix(cx, "conversation", start, cx.beakr().await?.conversations().list().into_call()).await
}

/// What starts no id of the list is passed on, for the server to take or refuse.
pub async fn by_prefix(cx: &Context, noun: &str, start: &str, list: Call) -> Resolved {
    let rows: Vec<Value> = cx.beakr().await?.transport().rows(list).all().await?;
    let ids: Vec<_> =
        rows.iter().filter_map(|row| row["id"].as_str()).filter(|id| tree::starts_id(start, id)).collect();
    match ids[..] {
        [] => Ok(Some(start.into())),
        [only] => Ok(Some(only.into())),
        _ => {
            Err(Error::usage(format!("\"{start}\" starts the ids of {} {noun}s.", ids.len()))
                .with_fix("give more of it"))
        }
    }
}

async fn looked_in(cx: &Context) -> Resolved {
    match cx.value("project").as_str() {
        Some(id) => Ok(Some(id.into())),
        None => project(cx, None).await,
    }
}
