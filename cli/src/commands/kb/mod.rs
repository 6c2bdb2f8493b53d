//! `beakr kb`: its views and flows, and the resolvers that find a page.

pub mod agent_review;
pub mod cards;
pub mod door;
pub mod edit;
pub mod pages;
pub mod profiles;
pub mod proposals;
pub mod propose;
pub mod records;
pub mod review;
pub mod rows;
pub mod stale;
pub mod types;

use beakr_sdk::{Result, api::knowledge::COMMAND, flows, models::WikiPageDetail};

use crate::{Context, resolve};

/// The project to list, which `--all` sets aside.
pub async fn listed_project(cx: &Context, given: Option<String>) -> Result<Option<String>> {
    if cx.value("all") == true { Ok(None) } else { resolve::project(cx, given).await }
}

/// The project to write to. One that comes from the saved default is named, since nothing on the line says it.
pub async fn target_project(cx: &Context, given: Option<String>) -> Result<Option<String>> {
    let project = resolve::project(cx, given).await?;
    if let Some(name) = implied(cx, project.as_deref()).await {
        cx.out.note(&format!("Proposing in the project \"{name}\". --project chooses another."));
    }
    Ok(project)
}

/// [`listed_project`], for a list that looks like all there is.
pub async fn covered_project(cx: &Context, given: Option<String>) -> Result<Option<String>> {
    // Where `--all` asks for every page of a list, the flag is `--all-projects`.
    let key = if cx.value("all_projects").is_null() { "all" } else { "all_projects" };
    let project = if cx.value(key) == true { None } else { resolve::project(cx, given).await? };
    if let Some(name) = implied(cx, project.as_deref()).await {
        cx.out.note(&format!(
            "This covers only the project \"{name}\". --{} covers every project.",
            key.replace('_', "-")
        ));
    }
    Ok(project)
}

/// The name of `project`, unless the command line chose it.
async fn implied(cx: &Context, project: Option<&str>) -> Option<String> {
    let id = project
        .filter(|_| cx.typed("project").as_str().is_none_or(|given| given == "auto") && cx.value("mine") != true)?;
    let named = cx.beakr().await.ok()?.projects().get(id).await;
    Some(named.map_or_else(|_| id.into(), |project| project.name))
}

/// The id of a page to read.
pub async fn page(cx: &Context, given: Option<String>) -> Result<Option<String>> {
    let Some(reference) = given else { return Ok(None) };
    let door_reads_it = cx.command.operation.is_some_and(|operation| operation.shares_route(&COMMAND));
    if door_reads_it && flows::pages::is_short_citation(&reference) {
        return Ok(Some(reference));
    }
    Ok(Some(find(cx, &reference).await?.id))
}

/// The id of a page to change, which is never guessed.
pub async fn exact_page(cx: &Context, given: Option<String>) -> Result<Option<String>> {
    let Some(reference) = given else { return Ok(None) };
    Ok(Some(flows::pages::exact(cx.beakr().await?, &reference, cx.value("project").as_str()).await?.id))
}

/// The page to read, with a warning if it is only the nearest.
async fn find(cx: &Context, reference: &str) -> Result<WikiPageDetail> {
    let found = flows::pages::find(cx.beakr().await?, reference, cx.value("project").as_str()).await?;
    if found.guessed {
        cx.out.warn(&format!("No page is named \"{reference}\". This is the nearest, \"{}\".", found.page.title));
    }
    Ok(found.page)
}
