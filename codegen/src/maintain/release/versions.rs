//! Every place where a project's version is written.

use std::path::{Path, PathBuf};

use semver::Version;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use crate::{
    Error, Result,
    maintain::package::vendor::{FOLDER, RUNTIMES},
    snapshot::{read_json, read_text},
};

const PLUGIN: &str = "cli/plugin/.claude-plugin/plugin.json";

pub(super) fn current(root: &Path) -> Result<Version> {
    let path = root.join("Cargo.toml");
    let manifest = parse(&path)?;
    let of = |holder: Option<&Item>| Some(holder?.get("package")?.get("version")?.as_str()?.to_owned());
    let version = of(Some(manifest.as_item())).or_else(|| of(manifest.get("workspace")));
    let version = version.ok_or_else(|| Error::at(path.display(), "has no version of its own. To fix: give it one"))?;
    version.parse().map_err(|cause| Error::at(path.display(), format!("version: {cause}")))
}

/// The new text of each file that does not already have `version` throughout.
pub(super) fn set(root: &Path, version: &Version) -> Result<Vec<(PathBuf, String)>> {
    let version = version.to_string();
    let copies = RUNTIMES.iter().map(|runtime| root.join(FOLDER).join(runtime.folder).join("Cargo.toml"));
    let (mut files, mut names) = (Vec::new(), Vec::new());
    for path in [root.join("Cargo.toml")].into_iter().chain(copies.filter(|path| path.exists())) {
        let mut manifest = parse(&path)?;
        names.extend(manifest.get("package").and_then(|package| package.get("name")?.as_str()).map(String::from));
        if set_in_manifest(&mut manifest, &version) {
            files.push((path, manifest.to_string()));
        }
    }
    // A member of another workspace shares that one's lock file, which Cargo brings up to date.
    if let Some(path) = Some(root.join("Cargo.lock")).filter(|path| path.exists()) {
        let (mut lock, mut changed) = (parse(&path)?, false);
        let packages = lock.get_mut("package").and_then(Item::as_array_of_tables_mut);
        for package in packages.into_iter().flat_map(|all| all.iter_mut()).filter(|it| !it.contains_key("source")) {
            if names.is_empty() || names.iter().any(|name| package["name"].as_str() == Some(name)) {
                changed |= package.get("version").and_then(Item::as_str) != Some(&version);
                package["version"] = toml_edit::value(&version);
            }
        }
        files.extend(changed.then(|| (path, lock.to_string())));
    }
    files.extend(plugin(root, &version)?);
    Ok(files)
}

/// A workspace with no package of its own moves as a whole. A crate moves with its copies of the runtimes.
fn set_in_manifest(manifest: &mut DocumentMut, version: &str) -> bool {
    let is_whole = !manifest.contains_key("package");
    let holder = if is_whole { &mut manifest["workspace"] } else { manifest.as_item_mut() };
    let mut changed = replace(&mut holder["package"], version);
    let dependencies = holder.as_table_like_mut().and_then(|it| it.get_mut("dependencies")?.as_table_like_mut());
    for (name, dependency) in dependencies.into_iter().flat_map(|all| all.iter_mut()) {
        let is_copy = RUNTIMES.iter().any(|runtime| name == runtime.name) && dependency.get("package").is_some();
        changed |= (is_whole || is_copy) && dependency.get("path").is_some() && replace(dependency, version);
    }
    changed
}

/// The plugin's manifest, if there is one with another version. Claude Code finds updates by that number.
fn plugin(root: &Path, version: &str) -> Result<Option<(PathBuf, String)>> {
    let Some(path) = Some(root.join(PLUGIN)).filter(|path| path.exists()) else { return Ok(None) };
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
