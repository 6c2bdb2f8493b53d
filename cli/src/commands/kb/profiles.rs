//! `kb profiles`: what Knowledge is told about the organization and each project.

use beakr_sdk::{Beakr, Error, ErrorKind, Result};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use crate::{Context, View, args};

const AT_ONCE: usize = 8;

/// The profile of a project, or of the organization; `null` if it has none.
async fn read(beakr: &Beakr, project: Option<String>) -> Result<Value> {
    let knowledge = beakr.knowledge();
    match project {
        Some(id) => knowledge.project_profile(id).raw().await?.json(),
        None => knowledge.org_profile().raw().await?.json(),
    }
}

pub async fn list(cx: &Context, _: args::KbProfilesLs) -> Result<View> {
    every(cx).await
}

async fn every(cx: &Context) -> Result<View> {
    let beakr = cx.beakr().await?;
    let projects = beakr.projects().list().limit(200).stream().all().await?;
    let owners = [None].into_iter().chain(projects.into_iter().map(|project| Some(project.id)));
    let present = async |owner: Option<String>| match read(beakr, owner.clone()).await {
        // A newer service keeps profiles for projects alone.
        Err(error) if owner.is_none() && error.kind() == ErrorKind::NotFound => Ok(Value::Null),
        read => read,
    };
    let mut profiles: Vec<_> = stream::iter(owners).map(present).buffered(AT_ONCE).try_collect().await?;
    profiles.retain(|profile| !profile.is_null());
    Ok(View::of(&profiles).record(profiles.into(), &["name", "profile_type", "industry", "description"]))
}

pub async fn show(cx: &Context, args: args::KbProfilesShow) -> Result<View> {
    let owner = if args.project.is_some() { "project" } else { "organization" };
    let profile = match read(cx.beakr().await?, args.project.clone()).await {
        Err(error) if args.project.is_none() && error.kind() == ErrorKind::NotFound => {
            cx.out.note("This installation has no profile for the organization. These are the projects'.");
            return every(cx).await;
        }
        read => read?,
    };
    match profile {
        Value::Null => {
            let error = Error::new(ErrorKind::NotFound, format!("The {owner} has no Knowledge profile."));
            Err(error.with_fix("add one with `beakr kb profiles create`"))
        }
        profile => Ok(View::declared(&profile)),
    }
}
