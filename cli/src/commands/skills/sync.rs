//! Two-way sync between the library and the agents' skills folders.
//!
//! Each side is compared with what it held after the last sync. A change on one side is copied to
//! the other, and a change on both is a conflict that nothing overwrites. Nothing is ever deleted
//! from the library, and a skill that has left the library stays on disk.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use beakr_sdk::{
    Beakr, Error, ErrorKind, Result, Writes, files,
    flows::upload::is_secret_file,
    models::{SkillOut, SkillOutOwner},
    runtime::Object,
    text,
};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::folder::{self, Contents, Files, MAIN};
use crate::{Context, View, args};

/// `beakr setup` owns this one.
const OURS: &str = "beakr";

/// `skills_sync.json`. Keys that another client wrote are kept.
#[derive(Default, Serialize, Deserialize)]
struct State {
    /// By installation, then by the skill's folder.
    #[serde(default)]
    last_sync_v1: BTreeMap<String, BTreeMap<PathBuf, Base>>,
    #[serde(flatten)]
    other: Object,
}

/// The digests of both sides when they last agreed.
#[derive(Clone, Serialize, Deserialize)]
struct Base {
    local: String,
    remote: String,
}

#[derive(Serialize)]
struct Row {
    slug: String,
    target: &'static str,
    action: &'static str,
    detail: String,
}

struct Sync<'a> {
    cx: &'a Context,
    beakr: &'a Beakr,
    pull: bool,
    push: bool,
    force: bool,
    writes: Writes,
}

/// What was done, why, and the new base if the sides now agree.
type Outcome = (&'static str, &'static str, Option<Base>);

/// Each agent's skills folder.
pub(super) fn targets() -> Result<[(&'static str, PathBuf); 2]> {
    Ok([
        ("claude", beakr_agents::hosts::claude_code::home()?.join("skills")),
        ("codex", beakr_agents::hosts::codex::home()?.join("skills")),
    ])
}

pub async fn run(cx: &Context, args: args::SkillsSync) -> Result<View> {
    if args.force && args.direction == "both" {
        return Err(Error::usage("--force needs to know which side wins.")
            .with_fix("pass --direction pull or --direction push"));
    }
    let (settings, beakr) = (cx.settings()?, cx.beakr().await?);
    let state_file = settings.home().join("skills_sync.json");
    if !cx.globals.dry_run {
        cx.guard_file(&state_file)?;
    }
    let sync = Sync {
        cx,
        beakr,
        pull: args.direction != "push",
        push: args.direction != "pull",
        force: args.force,
        writes: cx.globals.writes(),
    };
    let mut state: State = files::read_json(&state_file)?.unwrap_or_default();
    let mut library = BTreeMap::new();
    for skill in beakr.skills().list().installed(true).limit(200).stream().all().await? {
        // Where slugs clash, the agent loads your own skill.
        if skill.owner == SkillOutOwner::Me || !library.contains_key(&skill.slug) {
            library.insert(skill.slug.clone(), skill);
        }
    }
    let mut rows = Vec::new();
    for (target, root) in targets()?.into_iter().filter(|(name, _)| [*name, "both"].contains(&&*args.target)) {
        let on_disk =
            fs::read_dir(&root).into_iter().flatten().flatten().filter(|entry| entry.path().join(MAIN).is_file());
        let slugs: std::collections::BTreeSet<_> =
            on_disk.filter_map(|entry| entry.file_name().into_string().ok()).chain(library.keys().cloned()).collect();
        for slug in slugs.into_iter().filter(|slug| slug != OURS && !slug.starts_with('.')) {
            let bases = state.last_sync_v1.entry(settings.identity().into()).or_default();
            let base = bases.get(&root.join(&slug));
            let (action, detail) = match sync.one(&root, &slug, &mut library, base).await {
                Ok((action, detail, None)) => (action, detail.into()),
                Ok((action, detail, Some(base))) => {
                    bases.insert(root.join(&slug), base);
                    if !cx.globals.dry_run {
                        files::write_private(&state_file, format!("{:#}\n", serde_json::json!(state)))?;
                    }
                    (action, detail.into())
                }
                Err(error) if error.kind() == ErrorKind::Conflict => ("conflict", error.message().into()),
                Err(error) => ("error", error.to_string()),
            };
            rows.push(Row { slug, target, action, detail });
        }
    }
    Ok(View::declared(&rows).ending(verdict(&rows)))
}

fn verdict(rows: &[Row]) -> Result<()> {
    let count = |action| rows.iter().filter(|row| row.action == action).count();
    match (count("conflict"), count("error")) {
        (0, 0) => Ok(()),
        (0, errors) => Err(Error::failed(format!("{errors} of the skills could not be synced."))),
        (conflicts, _) => Err(Error::new(
            ErrorKind::Conflict,
            format!("{conflicts} of the skills changed on both sides and were left alone."),
        )
        .with_code("skill_conflict")
        .with_fix("choose a side with --force and --direction pull or push")),
    }
}

impl Sync<'_> {
    async fn one(
        &self,
        root: &Path,
        slug: &str,
        library: &mut BTreeMap<String, SkillOut>,
        base: Option<&Base>,
    ) -> Result<Outcome> {
        let path = root.join(folder::inside(slug)?);
        let contents = if path.is_dir() { Contents::read(&path)? } else { Contents::default() };
        if self.push {
            contents.name_secrets(self.cx, &path);
        }
        let local = contents.files;
        let Some(skill) = library.get(slug) else { return self.create(slug, local, base, library).await };
        let bundle = self.beakr.skills().bundle(&skill.id).await?;
        let remote: Files = bundle.files.into_iter().collect();
        let agreed = |local: &Files, remote: &str| Some(Base { local: digest(local), remote: remote.into() });
        // What looks like a secret is never sent, and the library keeps any such file that it has.
        let is_secret =
            |name: &str, text: &str| contents.secrets.iter().any(|it| it == name) || is_secret_file(name, text);
        let mut whole = local.clone();
        whole.extend(
            remote
                .iter()
                .filter(|(name, text)| *name != MAIN && is_secret(name, text))
                .map(|(a, b)| (a.clone(), b.clone())),
        );
        if remote == whole {
            return Ok(("unchanged", "", agreed(&local, &bundle.files_sha256)));
        }
        let changed_here = !local.is_empty() && base.is_none_or(|base| base.local != digest(&local));
        let changed_there = local.is_empty() || base.is_none_or(|base| base.remote != bundle.files_sha256);
        let pushes = match (changed_here, changed_there) {
            (false, false) => return Ok(("unchanged", "", None)),
            (true, true) if !self.force => return Ok(("conflict", "changed here and in the library", None)),
            (true, true) => self.push,
            (here, _) => here,
        };
        match (pushes, self.writes) {
            (true, _) if !self.push => Ok(("skipped", "changed here", None)),
            (true, _) if skill.owner != SkillOutOwner::Me => {
                Ok(("skipped", "changed here, but not yours to change", None))
            }
            (false, _) if !self.pull => Ok(("skipped", "changed in the library", None)),
            (_, Writes::Preview) => Ok((if pushes { "push" } else { "pull" }, "dry run", None)),
            (true, _) => {
                let replace = self.beakr.skills().set_bundle(&skill.id, whole.into_iter().collect());
                Ok(("push", "", agreed(&local, &replace.expected_sha256(bundle.files_sha256).await?.files_sha256)))
            }
            (false, _) => {
                folder::write(&path, &remote, &local)?;
                Ok(("pull", "", agreed(&Contents::read(&path)?.files, &bundle.files_sha256)))
            }
        }
    }

    /// Adds a skill that is only on disk to the library, as a private one.
    async fn create(
        &self,
        slug: &str,
        local: Files,
        base: Option<&Base>,
        library: &mut BTreeMap<String, SkillOut>,
    ) -> Result<Outcome> {
        if base.is_some() {
            return Ok(("skipped", "not in the library under this name", None));
        } else if !self.push {
            return Ok(("skipped", "only here", None));
        } else if self.writes == Writes::Preview {
            return Ok(("push", "new; dry run", None));
        }
        let request = self.beakr.skills().create(local.clone().into_iter().collect()).slug_hint(slug);
        let created: SkillOut = request.raw().await?.json()?;
        let remote = self.beakr.skills().bundle(&created.id).await?.files_sha256;
        library.insert(slug.into(), created);
        Ok(("push", "new", Some(Base { local: digest(&local), remote })))
    }
}

fn digest(files: &Files) -> String {
    text::hex(Sha256::digest(serde_json::json!(files).to_string()))
}
