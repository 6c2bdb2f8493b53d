//! What a screen is given: the client, and the project that the address names.

use std::sync::Arc;

use beakr_sdk::{
    Beakr, Result, Writes,
    flows::{installation::Installation, pages},
    models::WikiPageDetail,
    text,
};
use tokio::sync::OnceCell;

use crate::address::Addresses;

/// What all requests share. No Knowledge is kept between them, so each shows what is there now.
pub struct Site {
    pub beakr: Beakr,
    pub first_project: Option<String>,
    installation: OnceCell<Installation>,
}

impl Site {
    pub async fn open(beakr: Beakr, first_project: Option<String>) -> Result<Self> {
        match &first_project {
            Some(id) => _ = beakr.projects().get(id).await?,
            None => _ = beakr.projects().list().limit(1).await?,
        }
        let site = Self { beakr, first_project, installation: OnceCell::new() };
        site.installation().await;
        Ok(site)
    }

    pub fn can_write(&self) -> bool {
        self.beakr.transport().writes() == Writes::Send
    }

    /// What the installation serves. It is asked until it says, so that an outage at the start is not remembered.
    pub async fn installation(&self) -> Installation {
        let load = || async { Some(Installation::load(&self.beakr, None).await).filter(|it| it.is_known()).ok_or(()) };
        self.installation.get_or_try_init(load).await.cloned().unwrap_or_default()
    }
}

/// One request for a screen of a project.
#[derive(Clone)]
pub struct Visit {
    pub site: Arc<Site>,
    pub project_id: String,
    /// Empty if the project could not be read.
    pub project_name: String,
    /// The card or proposal that the address names; empty if it names none.
    pub id: String,
    pub to: Addresses,
}

impl Visit {
    pub fn beakr(&self) -> &Beakr {
        &self.site.beakr
    }

    /// The card that the address names, by its id in any project or by its title in this one.
    pub async fn card(&self) -> Result<WikiPageDetail> {
        pages::exact(self.beakr(), &self.id, Some(&*self.project_id).filter(|_| !text::is_id(&self.id))).await
    }

    /// The screens of the project that something belongs to, if that is not this one.
    pub fn elsewhere(&self, project_id: Option<&str>) -> Option<Addresses> {
        project_id.filter(|id| !id.eq_ignore_ascii_case(&self.project_id)).map(Addresses::of)
    }
}

/// A parameter's value, unless it was left out.
pub fn given(value: &str) -> Option<&str> {
    Some(value).filter(|value| !value.is_empty())
}
