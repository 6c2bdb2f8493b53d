//! Finds a release that git knows of and the snapshot does not.

use std::{path::Path, process::Command};

use semver::Version;

use crate::{Error, Result, maintain::project::Project};

/// Fails if the contract has changed since a tag that was never recorded, as that change would be compared with an
/// earlier release. The tags of a repository that holds other things too say nothing of this one.
pub(super) fn check(project: &dyn Project, recorded: Option<&Version>) -> Result<()> {
    let root = project.root();
    let git = |arguments: &[&str]| Command::new("git").arg("-C").arg(root).args(arguments).output().ok();
    let Some(tags) = root.join(".git").exists().then(|| git(&["tag", "--list", "v*"])).flatten() else { return Ok(()) };
    let tags = String::from_utf8_lossy(&tags.stdout);
    let versions = tags.lines().filter_map(|tag| tag[1..].parse::<Version>().ok());
    let Some(latest) = versions.filter(|it| it.pre.is_empty() && Some(it) > recorded).max() else { return Ok(()) };
    let tag = format!("refs/tags/v{latest}");
    let snapshot = project.snapshot().strip_prefix(root).unwrap_or(Path::new("snapshots")).to_string_lossy();
    let code = |arguments: &[&str]| git(arguments).and_then(|output| output.status.code());
    let (base, manifest) = (format!(":!{snapshot}/release-base"), format!("{snapshot}/manifest.json"));
    let changes =
        ["diff", "--quiet", &tag, "--", &snapshot, &base, &format!(":!{manifest}"), "names.toml", "*.catalog"];
    if code(&["cat-file", "-e", &format!("{tag}:{manifest}")]) == Some(0) && code(&changes) == Some(1) {
        let fix = "To fix: run `beakr-codegen release record` at that tag, and merge the result";
        return Err(Error::at(
            format!("v{latest}"),
            format!("is tagged and not recorded, and the contract has changed since. {fix}"),
        ));
    }
    Ok(())
}
