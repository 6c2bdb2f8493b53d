//! Reads the contract of a crate that `emit` writes: its files and overlays, by the crate's names.

use std::path::{Path, PathBuf};

use serde_json::Value;
use url::Url;

use super::{
    bundle,
    document::Document,
    edits::Edits,
    fetch::{Fetch, describe, fetch, is_url},
    overlay,
};
use crate::{
    Error, Result,
    model::Api,
    read::{self, Names},
    snapshot::{NAMES, read_toml},
};

/// The overlays that a crate's folder may hold, in the order that they apply.
pub(crate) const OVERLAYS: [&str; 3] = ["overlay.yaml", "overlay.yml", "overlay.json"];

/// Where a contract comes from, and how it is to be read.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct Source {
    /// The document, in JSON or YAML.
    #[arg(long, value_name = "FILE|URL")]
    pub contract: String,
    /// An OpenAPI Overlay that corrects the document; repeat it for several [default: overlay.yaml in the folder]
    #[arg(long, value_name = "FILE|URL")]
    pub overlay: Vec<String>,
    /// Keeps names and argument order, so that a later contract breaks no caller [default: names.toml in the folder]
    #[arg(long, value_name = "FILE")]
    pub names: Option<PathBuf>,
}

/// A document in one piece, before any overlay.
#[derive(Clone)]
pub(crate) struct Fetched {
    pub document: Value,
    pub warnings: Vec<String>,
}

/// A contract, as one crate reads it.
#[derive(Debug, Clone)]
pub struct Reading {
    /// The model. Its warnings include those about files and overlays.
    pub api: Api,
    /// The document, with its other files and its overlays.
    pub document: Value,
    names: Names,
    names_file: PathBuf,
}

impl Source {
    /// Reads the contract for the crate in `dir`, which need not exist yet.
    pub fn read(&self, dir: &Path) -> Result<Reading> {
        self.read_by(dir, &fetch, |_| ())
    }

    /// `add_names` may pin what the crate's own file leaves open.
    pub(crate) fn read_by(&self, dir: &Path, fetch: Fetch<'_>, add_names: impl FnOnce(&mut Names)) -> Result<Reading> {
        self.finish(self.fetch(fetch)?, dir, fetch, add_names)
    }

    /// The document, with the files that it refers to.
    pub(crate) fn fetch(&self, fetch: Fetch<'_>) -> Result<Fetched> {
        let Document { value: mut document, address, .. } = fetch(&self.contract)?;
        let mut warnings = Vec::new();
        if let Some(root) = address.or_else(|| Url::from_file_path(std::path::absolute(&self.contract).ok()?).ok()) {
            warnings = bundle::apply(&mut document, &root, fetch);
            locate_servers(&mut document, &root);
        }
        Ok(Fetched { document, warnings })
    }

    /// What the crate in `dir` makes of a document that has been fetched.
    pub(crate) fn reading(&self, fetched: Fetched, dir: &Path) -> Result<Reading> {
        self.finish(fetched, dir, &fetch, |_| ())
    }

    fn finish(
        &self,
        fetched: Fetched,
        dir: &Path,
        fetch: Fetch<'_>,
        add_names: impl FnOnce(&mut Names),
    ) -> Result<Reading> {
        let Fetched { mut document, mut warnings } = fetched;
        let names_file = self.names.clone().unwrap_or_else(|| dir.join(NAMES));
        // Derived afresh, two arguments of one type could trade places, and every caller would still compile.
        if !names_file.exists() && dir.join("src/api.rs").exists() {
            let fix = "To fix: restore it, or make it an empty file and check the order of arguments at each call";
            return Err(Error::at(
                names_file.display(),
                format!("is missing, though the crate was written before. {fix}"),
            ));
        }
        let mut names: Names = if names_file.exists() { read_toml(&names_file)? } else { Names::default() };
        names.shortens = true;
        add_names(&mut names);
        let place = if is_url(&self.contract) { describe(&self.contract) } else { self.contract.clone() };
        let usual = OVERLAYS.iter().map(|name| dir.join(name)).filter(|path| self.overlay.is_empty() && path.exists());
        for location in self.overlay.iter().cloned().chain(usual.map(|path| path.display().to_string())) {
            warnings.extend(overlay::apply(&mut document, &fetch(&location)?.value, &describe(&location))?);
        }
        let mut api = read::api(&document, &names).map_err(|fault| {
            let earlier: String = warnings.iter().map(|warning| format!("\nBefore that: {warning}")).collect();
            Error::at(&place, format!("{fault}{earlier}"))
        })?;
        api.warnings.splice(..0, warnings);
        Ok(Reading { api, document, names, names_file })
    }
}

impl Reading {
    /// The text that pins every name.
    pub(super) fn pinned(&self) -> String {
        self.names.pinning(&self.api)
    }

    /// Records every name. A file that says all that already keeps its comments.
    pub(super) fn pin(&self, edits: &mut Edits) -> Result<()> {
        let text = self.pinned();
        if read_toml::<toml::Table>(&self.names_file).ok() != text.parse().ok() {
            edits.write(std::path::absolute(&self.names_file).map_err(|cause| Error::at("--names", cause))?, text);
        }
        Ok(())
    }
}

/// The servers of a document that was fetched are relative to its address, and with none it is that host.
fn locate_servers(document: &mut Value, address: &Url) {
    let Some(document) = document.as_object_mut().filter(|_| address.scheme() != "file") else { return };
    let servers = document.entry("servers").or_insert(Value::Null);
    if servers.as_array().is_none_or(Vec::is_empty) {
        *servers = serde_json::json!([{"url": "/"}]);
    }
    let locate = |servers: Option<&mut Value>| {
        for server in servers.and_then(Value::as_array_mut).into_iter().flatten() {
            let Some(mut url) = server["url"].as_str().map(String::from) else { continue };
            for (name, variable) in server["variables"].as_object().into_iter().flatten() {
                let default = variable["default"].as_str().map_or_else(|| variable["default"].to_string(), Into::into);
                url = url.replace(&format!("{{{name}}}"), &default);
            }
            if let Some(absolute) = address.join(&url).ok().filter(|_| !url.contains("://") && !url.contains('{')) {
                server["url"] = describe(absolute.as_str()).trim_end_matches('/').into();
            }
        }
    };
    locate(Some(servers));
    for item in document.get_mut("paths").and_then(Value::as_object_mut).into_iter().flat_map(|all| all.values_mut()) {
        locate(item.get_mut("servers"));
        item.as_object_mut().into_iter().flatten().for_each(|(_, operation)| locate(operation.get_mut("servers")));
    }
}
