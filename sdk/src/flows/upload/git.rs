//! The settings of a git repository that bear on what is ignored.
//!
//! They are read from git's files, so that the answer is the same where git is not installed.

use std::path::{Path, PathBuf};

use gix_config::{
    File, Source,
    file::{Metadata, includes, init},
    path::interpolate,
};

use super::patterns;
use crate::{Error, Result, auth};

pub(super) struct Repository {
    /// The ignore files that cover the whole work tree. The later one overrules the earlier.
    pub ignore_files: Vec<PathBuf>,
    pub ignore_case: bool,
}

impl Repository {
    /// The repository whose work tree starts at `folder`, if one does.
    pub fn at(folder: &Path) -> Result<Option<Self>> {
        let mut git_dir = folder.join(".git");
        if git_dir.is_file() {
            git_dir = folder.join(line_of(&git_dir)?.trim_start_matches("gitdir:").trim_start());
        } else if !git_dir.exists() {
            return Ok(None);
        }
        // A linked work tree shares most settings with the others.
        let common_dir = git_dir.join(line_of(&git_dir.join("commondir"))?);
        let home = auth::variable("HOME").map(PathBuf::from).or_else(std::env::home_dir);
        let context = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
        let head = line_of(&git_dir.join("HEAD"))?;
        // Going on without them would send what they were written to keep back.
        let config = configuration(&git_dir, &common_dir, &head, context).map_err(|cause| {
            Error::usage(format!("Cannot read git's settings for {}: {cause}.", folder.display()))
                .with_fix("correct them, or turn ignore files off")
        })?;
        let excludes_file = match config.path("core.excludesFile") {
            Some(path) => path.interpolate(context).ok().map(|path| folder.join(path)),
            None => location(Source::Git, |name| name != "GIT_CONFIG_GLOBAL").map(|it| it.with_file_name("ignore")),
        };
        Ok(Some(Self {
            ignore_files: excludes_file.into_iter().chain([common_dir.join("info").join("exclude")]).collect(),
            ignore_case: config.boolean("core.ignoreCase").ok().flatten().unwrap_or(false),
        }))
    }
}

fn configuration(
    git_dir: &Path,
    common_dir: &Path,
    head: &str,
    context: interpolate::Context<'_>,
) -> Result<File, Box<dyn std::error::Error>> {
    // gitoxide would run git to ask where this one is.
    let system = auth::variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into());
    let layers = [
        (Source::System, Some(system.into()).filter(|_| auth::switch("GIT_CONFIG_NOSYSTEM") != Some(true))),
        (Source::Git, location(Source::Git, |_| true)),
        (Source::User, location(Source::User, |_| true)),
        (Source::Local, Some(common_dir.join("config"))),
        (Source::Worktree, Some(git_dir.join("config.worktree"))),
    ];
    let layers = layers
        .into_iter()
        .filter_map(|(source, path)| Some(Metadata::from(source).at(path.filter(|it| it.is_file())?)));
    let plain = init::Options { includes: includes::Options::no_follow(), ..Default::default() };
    let mut config = File::from_paths_metadata(layers, plain)?.unwrap_or_default();
    if let Some(overrides) = File::from_env(plain)? {
        config.append(overrides)?;
    }
    // Includes are followed last, since one in the user's file may depend on a remote in the repository's.
    let git_dir = git_dir.canonicalize()?;
    let git_dir = as_conditions_spell(&git_dir, &config, context).unwrap_or(git_dir);
    let branch_name = head.strip_prefix("ref: ").and_then(|name| name.try_into().ok());
    let conditional = includes::conditional::Context { git_dir: Some(&git_dir), branch_name };
    let includes =
        includes::Options { err_on_interpolation_failure: false, ..includes::Options::follow(context, conditional) };
    config.resolve_includes(init::Options { includes, ..plain })?;
    Ok(config)
}

/// `git_dir` by way of the link that an `includeIf "gitdir:..."` names, if it lies behind one. Git goes by how the
/// shell got there, which a sync that is run again from elsewhere cannot.
fn as_conditions_spell(git_dir: &Path, config: &File, context: interpolate::Context<'_>) -> Option<PathBuf> {
    config.sections_by_name("includeIf")?.find_map(|section| {
        let condition = section.header().subsection_name()?.to_string();
        let pattern = ["gitdir:", "gitdir/i:"].iter().find_map(|kind| condition.strip_prefix(kind))?;
        let pattern = gix_config::Path::from(pattern).interpolate(context).ok().filter(|path| path.is_absolute())?;
        let (spelled, real) = pattern.ancestors().find_map(|above| Some((above, above.canonicalize().ok()?)))?;
        git_dir.strip_prefix(&real).ok().filter(|_| spelled != real).map(|rest| spelled.join(rest))
    })
}

fn location(source: Source, counts: fn(&str) -> bool) -> Option<PathBuf> {
    source.storage_location(&mut |name| auth::variable(name).filter(|_| counts(name)).map(Into::into))
}

fn line_of(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&patterns::read(path)?).trim().into())
}
