//! The version and notes of the next release, from what changed since the last one.
//!
//! `release-base/` in the snapshot is a copy of the snapshot as it was last released.

mod changelog;
mod tags;
mod versions;

use std::{collections::BTreeSet, fmt, path::PathBuf};

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    diff::{self, Bump, Declared, Report},
    edits::Edits,
    project::Project,
    snapshots::{self, BASE, data_files},
};
use crate::{
    Error, Result,
    snapshot::{Manifest, read_json, read_text},
};

const RELEASED: &str = "released.json";

/// `release-base/released.json`.
#[derive(Serialize, Deserialize)]
struct Released {
    version: String,
    engine_commit: Option<String>,
    /// The commands, flags, tools and tool parameters that were promised.
    declared: BTreeSet<String>,
}

/// What the next release has to be.
pub struct Plan<'a> {
    project: &'a dyn Project,
    name: String,
    /// The project's version.
    pub current: Version,
    /// The last release, and what has changed since. There is none before the first.
    pub since: Option<(Version, Report)>,
    /// The lowest version that the changes allow.
    pub required: Version,
    declared: Declared,
}

impl<'a> Plan<'a> {
    /// Compares the project with its released base.
    pub fn of(project: &'a dyn Project) -> Result<Self> {
        let now = project.current()?;
        let current = versions::current(project.root())?;
        let base = project.snapshot().join(BASE);
        let mut since = None;
        if base.join(RELEASED).exists() {
            let released: Released = read_json(&base.join(RELEASED))?;
            let mut then = project.released(&base)?;
            then.declared = Some(Declared { items: released.declared, faults: BTreeSet::new() });
            let version = released.version.parse().map_err(|cause| Error::at(RELEASED, cause))?;
            since = Some((version, diff::compare(&then, &now)));
        }
        tags::check(project, since.as_ref().map(|(version, _)| version))?;
        let required =
            since.as_ref().map_or_else(|| current.clone(), |(released, report)| bumped(released, report.bump));
        Ok(Self {
            project,
            name: project.name()?,
            current,
            since,
            required,
            declared: now.declared.unwrap_or_default(),
        })
    }

    fn released(&self) -> Option<&Version> {
        self.since.as_ref().map(|(version, _)| version)
    }

    /// A candidate, such as 2.0.0-rc.1, may hold whatever its release may.
    fn covers(&self, least: &Version) -> bool {
        let Version { major, minor, patch, .. } = self.current;
        self.current >= *least || (Version::new(major, minor, patch) >= *least && Some(&self.current) > self.released())
    }

    fn changelog(&self) -> Result<String> {
        let path = self.project.root().join(changelog::FILE);
        if path.exists() { read_text(&path) } else { Ok("# Changelog".into()) }
    }

    fn bump(&self) -> String {
        self.since.as_ref().map_or_else(|| "initial".into(), |(_, report)| report.bump.to_string())
    }

    fn sections(&self) -> Vec<(&'static str, Vec<String>)> {
        self.since.as_ref().map(|(_, report)| report.sections()).unwrap_or_default()
    }

    /// The plan as data.
    pub fn to_json(&self) -> Value {
        let changes = self.since.as_ref().map_or(&[][..], |(_, report)| &report.changes);
        json!({
            "package": self.name,
            "bump": self.bump(),
            "current": self.current.to_string(),
            "released": self.released().map(Version::to_string),
            "required_at_least": self.required.to_string(),
            "breaking_changes": changes.iter().filter(|change| change.bump == Bump::Major).collect::<Vec<_>>(),
            "new_api_changelog_entries": self.sections().into_iter().flat_map(|(_, bullets)| bullets).collect::<Vec<_>>(),
        })
    }

    /// Sets every version and writes the release's notes. Returns the version and the files that changed.
    ///
    /// `at_least` is for changes that the contract does not show, such as a fix in hand-written code.
    pub fn apply(&self, at_least: Bump, date: jiff::civil::Date) -> Result<(Version, Vec<PathBuf>)> {
        let asked = self.released().map(|released| bumped(released, at_least));
        let least = asked.into_iter().fold(self.required.clone(), Version::max);
        let version = if self.covers(&least) { self.current.clone() } else { least };
        if self.released() == Some(&version) {
            let problem =
                "is released, and the contract has not changed. To fix: pass --bump patch to release other changes";
            return Err(Error::at(&version, problem));
        }
        let (root, mut edits) = (self.project.root(), Edits::default());
        versions::set(root, &version)?.into_iter().for_each(|(path, text)| edits.write(path, text));
        let path = root.join(changelog::FILE);
        let notes =
            changelog::with_release(&self.changelog()?, &self.name, self.released(), &version, date, &self.sections());
        edits.write(path, notes);
        Ok((version, edits.apply()?))
    }

    /// Fails unless the versions agree, are high enough and have their notes. A `tag` must name this version.
    pub fn check(&self, tag: Option<&str>) -> Result<()> {
        let (root, Self { current, required, .. }) = (self.project.root(), self);
        if let Some(tag) = tag.filter(|tag| *tag != format!("v{current}")) {
            return Err(Error::at(tag, format!("is not the project's version. To fix: tag v{current}")));
        }
        let mut faults: Vec<_> = self.declared.faults.iter().cloned().collect();
        for path in versions::set(root, current)?.into_iter().map(|(path, _)| path) {
            faults.push(format!(
                "{} has a version other than {current}",
                path.strip_prefix(root).unwrap_or(&path).display()
            ));
        }
        if !self.covers(required) {
            faults.push(format!("a {} change needs at least version {required}, not {current}", self.bump()));
        } else if tag.is_some() || self.released().is_some_and(|released| released < current) {
            match changelog::notes(&self.changelog()?, current) {
                None => faults.push(format!("{} has no section for {current}", changelog::FILE)),
                Some(notes) => {
                    let bullets = self.sections().into_iter().flat_map(|(_, bullets)| bullets);
                    let missing = bullets.filter(|bullet| !notes.contains(bullet));
                    faults.extend(missing.map(|bullet| format!("{} lacks {bullet:?}", changelog::FILE)));
                }
            }
        }
        if faults.is_empty() {
            return Ok(());
        }
        Err(Error::at(
            "not ready to release",
            format!("{}. To fix: run `beakr-codegen release apply`", faults.join("; ")),
        ))
    }

    /// The changelog's section for the project's version.
    pub fn notes(&self) -> Result<String> {
        changelog::notes(&self.changelog()?, &self.current)
            .ok_or_else(|| Error::at(changelog::FILE, format!("has no section for {}", self.current)))
    }

    /// Makes the snapshot, as it stands, the base of the next release, and says whether it did.
    ///
    /// A pre-release is no base, since the next version has to suit those who never took it.
    pub fn record(&self) -> Result<bool> {
        self.check(Some(&format!("v{}", self.current)))?;
        if !self.current.pre.is_empty() {
            return Ok(false);
        }
        let dir = self.project.snapshot();
        let origin = Manifest::read(dir)?.origin;
        let mut files = data_files(dir)?;
        files.retain(|name, _| !name.starts_with(BASE));
        files.extend(self.project.to_release()?.into_iter().map(|(name, bytes)| (format!("{BASE}/{name}"), bytes)));
        let released = Released {
            version: self.current.to_string(),
            engine_commit: origin.engine_commit.clone(),
            declared: self.declared.items.clone(),
        };
        files.insert(format!("{BASE}/{RELEASED}"), format!("{:#}\n", json!(released)).into());
        let mut edits = Edits::default();
        snapshots::replace(&mut edits, dir, files, origin)?;
        edits.apply().map(|_| true)
    }
}

impl fmt::Display for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { current, required, .. } = self;
        match &self.since {
            None => write!(f, "Nothing is released yet. The first version is {current}.\n\nBump: **initial**"),
            Some((released, report)) => {
                write!(f, "Released: {released}. Current: {current}. Required: at least {required}.\n\n{report}")
            }
        }
    }
}

/// The version after `released`. Below 1.0 a break moves the minor number.
fn bumped(released: &Version, bump: Bump) -> Version {
    let Version { major, minor, patch, .. } = *released;
    match bump {
        Bump::Major if major > 0 => Version::new(major + 1, 0, 0),
        Bump::Major | Bump::Minor => Version::new(major, minor + 1, 0),
        Bump::Patch => Version::new(major, minor, patch + 1),
        Bump::None => released.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_break_moves_the_minor_number_below_one() {
        let each = |from: &str| {
            [Bump::None, Bump::Patch, Bump::Minor, Bump::Major]
                .map(|bump| bumped(&from.parse().unwrap(), bump).to_string())
        };
        assert_eq!(each("0.3.2"), ["0.3.2", "0.3.3", "0.4.0", "0.4.0"]);
        assert_eq!(each("1.3.2"), ["1.3.2", "1.3.3", "1.4.0", "2.0.0"]);
    }
}
