//! Recreates a project on another installation: its files at the same paths, and its cards as proposals.
//!
//! It follows the rule of [`copying`](super::copying), so it can be run again, and by several people. It deletes no
//! file and no card at either end.

mod cards;
mod evidence;
mod files;
mod merge;
mod places;
mod report;

use std::{path::PathBuf, time::Duration};

pub use self::report::{Pushed, PushedCard};
use super::projects;
use crate::{Beakr, ErrorKind, Result, auth::Settings, files::if_present, models::ProjectOut};

/// Which project to push, and how.
#[derive(Debug, Clone)]
#[must_use = "nothing is pushed until `send` is awaited"]
pub struct Push {
    project_id: String,
    name: Option<String>,
    accept: bool,
    force: bool,
    ours: Vec<String>,
    home: Option<PathBuf>,
    timeout: Duration,
}

impl Push {
    /// The project with this id.
    pub fn of(project_id: impl Into<String>) -> Self {
        Self {
            project_id: project_id.into(),
            name: None,
            accept: false,
            force: false,
            ours: Vec::new(),
            home: None,
            timeout: Duration::from_secs(900),
        }
    }

    /// The name, slug or id of the project to fill. By default it has the same name, and is made if need be.
    pub fn into_project(self, reference: impl Into<String>) -> Self {
        Self { name: Some(reference.into()), ..self }
    }

    /// Whether to accept the proposals. One that touches what somebody has changed too is left for review all the same.
    pub fn accept(self, accept: bool) -> Self {
        Self { accept, ..self }
    }

    /// Replaces the files that differ at the other end, and brings back the files and cards that were removed or dismissed there.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// [`force`](Self::force), for the file with this path or the card with this title alone.
    pub fn ours(mut self, name: impl Into<String>) -> Self {
        self.ours.push(super::spelling::composed(&name.into()).into());
        self
    }

    /// Keeps the record of each push in the state folder. With no record, nothing at the other end is replaced.
    pub fn with_settings(self, settings: &Settings) -> Self {
        Self { home: Some(settings.home().path().into()), ..self }
    }

    /// How long to wait for the files to be indexed, which a card needs before it can cite them.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Reports what [`send`](Self::send) would do. It only reads.
    pub async fn preview(self, from: &Beakr, to: &Beakr) -> Result<Pushed> {
        self.run(from, to, false).await
    }

    /// Pushes. It carries on past a file or card that is refused: call [`Pushed::check`].
    pub async fn send(self, from: &Beakr, to: &Beakr) -> Result<Pushed> {
        self.run(from, to, true).await
    }

    async fn run(self, from: &Beakr, to: &Beakr, write: bool) -> Result<Pushed> {
        let source = from.projects().get(&self.project_id).await?;
        let name = self.name.clone().unwrap_or_else(|| source.name.clone());
        let target = match projects::find(to, &name).await {
            Err(error) if error.kind() == ErrorKind::NotFound && !projects::is_id(&name) => match write {
                true => Some(create(to, &name, &source).await?),
                false => None,
            },
            found => Some(found?.id),
        };
        let mut pushed = Pushed { project: name, project_id: target.clone(), ..Pushed::default() };
        let ends = report::Ends {
            from,
            to,
            source: &source.id,
            target: target.as_deref(),
            write,
            force: self.force,
            ours: &self.ours,
            home: self.home.as_deref(),
        };
        let files = files::push(&ends, self.timeout, &mut pushed).await?;
        cards::push(&ends, files, self.accept, &mut pushed).await?;
        left_behind(from, &source.id, &mut pushed).await?;
        Ok(pushed)
    }
}

async fn create(to: &Beakr, name: &str, source: &ProjectOut) -> Result<String> {
    let request = source.description.iter().fold(to.projects().create(name), |request, text| request.description(text));
    Ok(request.await?.id)
}

async fn left_behind(from: &Beakr, project_id: &str, pushed: &mut Pushed) -> Result<()> {
    let knowledge = from.knowledge();
    let pending = knowledge.proposals().project_id(project_id).status("pending").stream().all().await?.len();
    let archived = knowledge.pages().project_id(project_id).archived(true).stream().all().await?.len();
    let sessions = if_present(from.conversations().list().project_id(project_id).stream().all().await)?;
    let counts = [
        (pending, "Pending proposals", "accept them, and push again"),
        (archived, "Archived pages", "they are not part of the project's Knowledge"),
        (sessions.map_or(0, |all| all.len()), "Captured conversations", "they are private to you"),
    ];
    for (count, what, why) in counts.into_iter().filter(|(count, ..)| *count > 0) {
        pushed.left_behind.push(format!("{what} ({count}): {why}."));
    }
    pushed
        .left_behind
        .push("Earlier versions of files, the history and aliases of cards, and the project's profile.".into());
    Ok(())
}
