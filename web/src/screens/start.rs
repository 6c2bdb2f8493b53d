//! Where the page opens, and the list of projects.

use askama::Template;
use beakr_sdk::{Result, models::ProjectOut};

use crate::{address::Addresses, page::Page, visit::Site};

#[derive(Template)]
#[template(path = "start.html")]
struct Projects {
    projects: Vec<ProjectOut>,
}

/// The project that the command named, or the only one. Failing that, the list.
pub async fn first(site: &Site) -> Result<Page> {
    let home = |id: &str| Page::Elsewhere(Addresses::of(id).home());
    if let Some(id) = &site.first_project {
        return Ok(home(id));
    }
    let all = projects(site).await?;
    Ok(if let [only] = &all.projects[..] { home(&only.id) } else { Page::new("Projects", &all) })
}

pub async fn list(site: &Site) -> Result<Page> {
    Ok(Page::new("Projects", &projects(site).await?))
}

async fn projects(site: &Site) -> Result<Projects> {
    Ok(Projects { projects: site.beakr.projects().list().limit(200).stream().all().await? })
}
