//! `version` and `update`, and what `doctor` and the MCP server ask about releases.

mod binary;
mod notice;
mod releases;

use std::{fmt, time::Duration};

use beakr_sdk::{Error, Result};
use binary::Binary;
pub use notice::{known, notice};
use releases::Releases;
use semver::Version;
use serde::Serialize;

use crate::{Context, View, args};

/// How long a command that was asked about versions waits for the answer.
const CHECK_TIMEOUT: Duration = Duration::from_secs(10);

/// This version, beside the latest release.
#[derive(Debug, Serialize)]
pub struct Status {
    pub version: Version,
    /// Unknown for a build that has no release address.
    pub latest: Option<Version>,
    pub update_available: bool,
    /// What to do to get a newer version.
    pub how_to_update: &'static str,
}

impl Status {
    fn beside(latest: Option<Version>) -> Self {
        let version = Version::parse(env!("CARGO_PKG_VERSION")).expect("Cargo checks the version");
        let by_hand = Binary::running().ok().and_then(|binary| binary.built_here());
        let has_releases = latest.is_some() || Releases::configured().is_ok_and(|releases| releases.is_some());
        Self {
            update_available: latest.as_ref().is_some_and(|latest| *latest > version),
            how_to_update: by_hand.unwrap_or(if has_releases { "run `beakr update`" } else { binary::FROM_SOURCE }),
            version,
            latest,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { version, how_to_update, .. } = self;
        match &self.latest {
            Some(latest) if self.update_available => {
                write!(f, "beakr {latest} is available, and this is {version}. To update, {how_to_update}.")
            }
            Some(_) => write!(f, "beakr {version} is up to date."),
            None => write!(
                f,
                "beakr {version} was built from source and checks for no releases. To update, {how_to_update}."
            ),
        }
    }
}

/// What an update did.
#[derive(Debug, Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub before: Status,
    pub updated: bool,
    /// The new binary brought the installed skills and commands up to date.
    pub refreshed: bool,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(latest) = self.before.latest.as_ref().filter(|_| self.updated) else { return self.before.fmt(f) };
        write!(f, "Updated beakr from {} to {latest}. Restart your agents to load it.", self.before.version)?;
        if !self.refreshed {
            f.write_str("\nThe installed skills were not refreshed. To fix: run `beakr install --refresh`.")?;
        }
        Ok(())
    }
}

/// Asks for the latest release. A build with no release address contacts nothing.
pub async fn check() -> Result<Status> {
    Ok(Status::beside(match Releases::configured()? {
        Some(releases) => Some(releases.latest(CHECK_TIMEOUT).await?),
        None => None,
    }))
}

/// Replaces this binary with the latest release if that is newer, or with `force` in any case.
///
/// The old binary stays until the new one has matched its checksum and shown that it runs.
pub async fn install(force: bool) -> Result<Outcome> {
    install_if(force, |_| Ok(())).await
}

async fn install_if(force: bool, allowed: impl FnOnce(&Binary) -> Result<()>) -> Result<Outcome> {
    let (before, binary) = (check().await?, Binary::running()?);
    if before.latest.is_some() && !before.update_available && !force {
        return Ok(Outcome { before, updated: false, refreshed: false });
    }
    let (Some(releases), Some(latest), None) = (Releases::configured()?, &before.latest, binary.built_here()) else {
        let refusal = Error::failed("This beakr was built from source, so it does not replace itself.");
        return Err(refusal.with_code("not_updatable").with_fix(before.how_to_update));
    };
    allowed(&binary)?;
    binary.replace(&releases.download(latest).await?, latest).await?;
    Ok(Outcome { refreshed: binary.refresh_skills().await, updated: true, before })
}

pub async fn version(cx: &Context, args: args::Version) -> Result<View> {
    let checked = if args.offline { Ok(Status::beside(None)) } else { check().await };
    let status = checked.unwrap_or_else(|error| {
        cx.out.warn(&format!("The latest release is unknown. {}", error.message()));
        Status::beside(None)
    });
    let view = View::of(&status).text(format!("beakr-cli {}", status.version));
    Ok(view.when(status.latest.is_some(), |view| view.text(status.to_string())))
}

pub async fn update(cx: &Context, args: args::Update) -> Result<View> {
    if args.check {
        let status = check().await?;
        return Ok(View::of(&status).text(status.to_string()));
    }
    let outcome = install_if(args.force, |binary| cx.guard_file(binary.path())).await?;
    Ok(View::of(&outcome).text(outcome.to_string()))
}
