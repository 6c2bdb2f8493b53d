//! Every place where the workspace's version is written.

use std::path::{Path, PathBuf};

use semver::Version;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use crate::{
    Error, Result,
    snapshot::{read_json, read_text},
};

const PLUGIN: &str = "cli/plugin/.claude-plugin/plugin.json";

pub(super) fn current(root: &Path) -> Result<Version> {
    let path = root.join("Cargo.toml");
    let manifest = parse(&path)?;
    let version = manifest.get("workspace").and_then(|workspace| workspace.get("package")?.get("version")?.as_str());
    version
        .unwrap_or_default()
        .parse()
        .map_err(|cause| Error::at(path.display(), format!("workspace.package.version: {cause}")))
}

/// The new text of each file that does not already have `version` throughout.
pub(super) fn set(root: &Path, version: &Version) -> Result<Vec<(PathBuf, String)>> {
    let version = version.to_string();
    let (manifest_path, lock_path) = (root.join("Cargo.toml"), root.join("Cargo.lock"));
    let (mut manifest, mut lock) = (parse(&manifest_path)?, parse(&lock_path)?);

    let workspace = &mut manifest["workspace"];
    let mut manifest_changed = replace(&mut workspace["package"], &version);
    let dependencies = workspace.get_mut("dependencies").and_then(Item::as_table_like_mut);
    for (_, dependency) in dependencies.into_iter().flat_map(|all| all.iter_mut()) {
        manifest_changed |= dependency.get("path").is_some() && replace(dependency, &version);
    }

    // Only the workspace's own packages have no source.
    let mut lock_changed = false;
    let packages = lock.get_mut("package").and_then(Item::as_array_of_tables_mut);
    for package in packages.into_iter().flat_map(|all| all.iter_mut()).filter(|package| !package.contains_key("source"))
    {
        lock_changed |= package.get("version").and_then(Item::as_str) != Some(&version);
        package["version"] = toml_edit::value(&version);
    }
    let files = [(manifest_changed, manifest_path, manifest), (lock_changed, lock_path, lock)];
    let files = files.into_iter().filter(|(changed, ..)| *changed).map(|(_, path, file)| (path, file.to_string()));
    Ok(files.chain(plugin(root, &version)?).collect())
}

/// The plugin's manifest, if it has another version. Claude Code finds updates by that number.
fn plugin(root: &Path, version: &str) -> Result<Option<(PathBuf, String)>> {
    let path = root.join(PLUGIN);
    let mut manifest: Value = read_json(&path)?;
    let changed = manifest["version"] != version;
    manifest["version"] = version.into();
    Ok(changed.then(|| (path, format!("{manifest:#}\n"))))
}

/// Sets the `version` of a table that has another, keeping the spaces and comments around it.
fn replace(table: &mut Item, version: &str) -> bool {
    let value = table.as_table_like_mut().and_then(|table| table.get_mut("version")?.as_value_mut());
    let Some(value) = value.filter(|value| value.as_str() != Some(version)) else { return false };
    let decor = value.decor().clone();
    *value = version.into();
    *value.decor_mut() = decor;
    true
}

fn parse(path: &Path) -> Result<DocumentMut> {
    read_text(path)?.parse().map_err(|cause| Error::at(path.display(), cause))
}
