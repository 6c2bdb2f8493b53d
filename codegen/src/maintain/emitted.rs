//! A crate that `emit` wrote, as the verbs see it.
//!
//! Its snapshot holds the document in one file, before any overlay. Its overlays and pinned names are its owner's to
//! edit, so they stand outside the manifest, and the gate on freshness covers them.

use std::{
    fs,
    path::{self, Component, Path, PathBuf},
};

use serde_json::Value;

use super::{
    diff::{self, Contract},
    document::Document,
    edits::Edits,
    fetch::{describe, fetch, is_url},
    package::{declared, manifest::Manifest as Cargo, owned},
    project::{Incoming, Project, Refresh},
    snapshots::{self, BASE, DataFiles, data_files},
    source::{Fetched, Reading, Source},
    standalone::{self, Package, Written},
};
use crate::{
    Error, Result,
    model::Api,
    read,
    snapshot::{Manifest, NAMES, Origin},
};

const SNAPSHOT: &str = "snapshots";
const DOCUMENT: &str = "openapi.json";
/// Within the snapshot, for the overlays that were given from outside the crate.
const OVERLAYS: &str = "overlays/";

/// The crate in one folder.
#[derive(Debug, Clone)]
pub struct Emitted {
    root: PathBuf,
    snapshot: PathBuf,
}

impl Emitted {
    /// The crate in `root`, which need not exist yet.
    pub fn at(root: &Path) -> Result<Self> {
        let root = resolved(root)?;
        Ok(Self { snapshot: root.join(SNAPSHOT), root })
    }

    /// Whether `snapshot` is the folder of such a crate's document.
    pub fn holds(snapshot: &Path) -> bool {
        snapshot.join(DOCUMENT).is_file()
    }

    /// Writes the crate. A `source` with no contract stands for the snapshot, and for what else was given last time.
    pub fn emit(&self, source: &Source, package: Package<'_>) -> Result<Api> {
        if self.snapshot.exists() && !self.snapshot.join(Manifest::FILE).exists() && !self.is_interrupted() {
            return Err(Error::at(self.snapshot.display(), "was not generated, so it is kept. To fix: move it"));
        }
        let (mut source, kept) = (source.clone(), self.source()?);
        source.names = source.names.or(kept.names);
        let (fetched, origin) = if source.contract.is_empty() {
            if !Self::holds(&self.snapshot) {
                return Err(Error::at(self.root.display(), "holds no snapshot. To fix: give --contract"));
            }
            source.contract = kept.contract;
            source.overlay = if source.overlay.is_empty() { kept.overlay } else { source.overlay };
            (self.verified()?, Manifest::read(&self.snapshot)?.origin)
        } else {
            (source.fetch(&fetch)?, self.origin(&source.contract)?)
        };
        let reading = source.reading(fetched.clone(), &self.root)?;
        self.take(&source, &fetched.document, &reading, origin, package)?.apply()?;
        Ok(reading.api)
    }

    /// Whether the snapshot holds only what is written before its manifest.
    fn is_interrupted(&self) -> bool {
        let is_early = |name: &str| name == ".gitattributes" || name.ends_with(".tmp");
        fs::read_dir(&self.snapshot)
            .into_iter()
            .flatten()
            .flatten()
            .all(|it| is_early(&it.file_name().to_string_lossy()))
    }

    /// The snapshot's document, with the overlays and names that `Cargo.toml` records.
    fn source(&self) -> Result<Source> {
        let (overlays, names) = Cargo::read(&self.root)?.map(|cargo| cargo.inputs()).unwrap_or_default();
        Ok(Source {
            contract: self.snapshot.join(DOCUMENT).to_string_lossy().into(),
            overlay: overlays.iter().map(|path| self.root.join(path).to_string_lossy().into()).collect(),
            names: names.map(|path| self.root.join(path)),
        })
    }

    fn stored(&self, dir: &Path) -> Result<Fetched> {
        Ok(Fetched { document: Document::read(&dir.join(DOCUMENT))?.value, warnings: Vec::new() })
    }

    fn verified(&self) -> Result<Fetched> {
        Manifest::read(&self.snapshot)?.verify(&self.snapshot)?;
        self.stored(&self.snapshot)
    }

    fn reading(&self) -> Result<Reading> {
        self.source()?.reading(self.verified()?, &self.root)
    }

    /// The same, unless the crate's code is not what it gives.
    fn fresh(&self) -> Result<Reading> {
        let reading = self.reading()?;
        let code = standalone::write(&reading.api, Package::default(), &self.root)?.code;
        let stale = code.pending().map(|path| path.strip_prefix(&self.root).unwrap_or(path).display().to_string());
        let mut stale = Vec::from_iter(stale);
        if stale.is_empty() {
            return Ok(reading);
        }
        let more = stale.split_off(stale.len().min(5)).len();
        let more = if more == 0 { String::new() } else { format!(" and {more} more") };
        let problem = "not what this generator makes of the snapshot. To fix: run `beakr-codegen emit`";
        Err(Error::at(format!("{}{more}", stale.join(", ")), problem))
    }

    /// An address, or a path from the crate, so that no folder of this machine is committed.
    fn origin(&self, location: &str) -> Result<Origin> {
        let left_out = if location.contains('?') { "?" } else { "" };
        let source = if is_url(location) { describe(location) + left_out } else { self.relative(Path::new(location))? };
        Ok(Origin { source, engine_commit: None, uncommitted_changes: None })
    }

    fn relative(&self, path: &Path) -> Result<String> {
        let path = resolved(path)?;
        let shared = self.root.components().zip(path.components()).take_while(|(ours, its)| ours == its).count();
        let up = self.root.components().skip(shared).map(|_| Component::ParentDir);
        Ok(Vec::from_iter(up.chain(path.components().skip(shared)).map(|it| it.as_os_str().to_string_lossy()))
            .join("/"))
    }

    /// The edits that make this the crate of `reading`, which `source` made of `document`.
    fn take(
        &self,
        source: &Source,
        document: &Value,
        reading: &Reading,
        origin: Origin,
        package: Package<'_>,
    ) -> Result<Edits> {
        let is_first = !self.snapshot.join(Manifest::FILE).exists();
        let mut files = if is_first { DataFiles::new() } else { data_files(&self.snapshot)? };
        files.retain(|name, _| !name.starts_with(OVERLAYS));
        files.insert(DOCUMENT.into(), format!("{document:#}\n").into());
        // The manifest holds checksums of these exact bytes.
        files.insert(".gitattributes".into(), "* -text\n".into());
        let mut overlays = Vec::new();
        for (number, location) in (1..).zip(&source.overlay) {
            let own = (!is_url(location)).then(|| self.relative(Path::new(location))).transpose()?;
            overlays.push(match own.filter(|path| !path.starts_with("../") && !path.starts_with(SNAPSHOT)) {
                Some(own) => own,
                None => {
                    files.insert(format!("{OVERLAYS}{number}.json"), format!("{:#}\n", fetch(location)?.value).into());
                    format!("{SNAPSHOT}/{OVERLAYS}{number}.json")
                }
            });
        }
        let Written { code: mut edits, pages, mut manifest, is_root } =
            standalone::write(&reading.api, package, &self.root)?;
        manifest.set_inputs(&overlays, source.names.as_deref().map(|path| self.relative(path)).transpose()?);
        edits.extend(pages);
        edits.write(self.root.join("Cargo.toml"), manifest.into_text());
        owned::repository(&mut edits, &self.root, is_root, is_first);
        reading.pin(&mut edits)?;
        snapshots::replace(&mut edits, &self.snapshot, files, origin)?;
        Ok(edits)
    }

    fn contract(&self, reading: Reading) -> Result<Contract> {
        let (cargo, name) = (Cargo::read(&self.root)?, self.name()?);
        let (program, library) = (cargo.as_ref().and_then(Cargo::program), cargo.as_ref().and_then(Cargo::library));
        let mut declared = declared::of(&reading.api, program, &self.root);
        declared.items.extend(library.map(|library| format!("library `{library}`")));
        declared.items.insert(format!("variable `{}_BASE_URL`", standalone::env_prefix(&name, program)));
        let documents = vec![read::upgraded(&reading.document)?.into_owned()];
        Ok(Contract { declared: Some(declared), api: reading.api, documents })
    }
}

impl Project for Emitted {
    fn root(&self) -> &Path {
        &self.root
    }

    fn snapshot(&self) -> &Path {
        &self.snapshot
    }

    fn name(&self) -> Result<String> {
        let name = Cargo::read(&self.root)?.and_then(|cargo| cargo.name().map(String::from));
        name.ok_or_else(|| Error::at(self.root.join("Cargo.toml").display(), "names no package"))
    }

    fn verify(&self) -> Result<Vec<String>> {
        Ok(self.fresh()?.api.warnings)
    }

    fn pin(&self) -> Result<()> {
        let Manifest { origin, files } = Manifest::read(&self.snapshot)?;
        if let Some(lost) = files.keys().find(|name| name.starts_with(BASE) && !self.snapshot.join(name).exists()) {
            return Err(Error::at(lost, "is missing, and the next release is compared with it. To fix: restore it"));
        }
        Manifest::of(&self.snapshot, origin)?.write(&self.snapshot)?;
        self.emit(&Source::default(), Package::default()).map(drop)
    }

    fn current(&self) -> Result<Contract> {
        self.contract(self.fresh()?)
    }

    fn to_release(&self) -> Result<DataFiles> {
        let reading = self.reading()?;
        let files = [(DOCUMENT, format!("{:#}\n", reading.document)), (NAMES, reading.pinned())];
        Ok(files.into_iter().map(|(name, text)| (name.into(), text.into())).collect())
    }

    fn released(&self, dir: &Path) -> Result<Contract> {
        let source = Source { contract: dir.join(DOCUMENT).to_string_lossy().into(), ..Source::default() };
        self.contract(source.reading(self.stored(dir)?, dir)?)
    }

    fn pages(&self) -> Result<Edits> {
        let mut pages = standalone::write(&self.reading()?.api, Package::default(), &self.root)?.pages;
        pages.retain(|path| path.starts_with(self.root.join(super::project::REFERENCE)));
        Ok(pages)
    }

    fn refresh(&self, incoming: &Incoming) -> Result<Refresh> {
        if incoming.internal.is_some() {
            return Err(Error::at("--internal", "is only for Beakr's own contract"));
        }
        let (kept, earlier) = (self.source()?, Manifest::read(&self.snapshot)?.origin.source);
        if incoming.location.is_none() && earlier.ends_with('?') {
            return Err(Error::at(earlier, "had a query, which is not stored. To fix: give the whole URL"));
        }
        let earlier = if is_url(&earlier) { earlier } else { self.root.join(earlier).to_string_lossy().into() };
        let source = Source { contract: incoming.location.clone().unwrap_or(earlier), ..kept.clone() };
        let (fetched, origin) = (source.fetch(&fetch)?, self.origin(&source.contract)?);
        let old = kept.reading(self.verified()?, &self.root)?;
        let new = source.reading(fetched.clone(), &self.root)?;
        let is_shared = |operation: &crate::model::Operation| old.api.operation(&operation.route()).is_some();
        if old.api.title != new.api.title && !new.api.operations.iter().any(is_shared) {
            let problem = "is not a version of this API's contract. To fix: to take it anyway, use `emit --contract`";
            return Err(Error::at(describe(&source.contract), problem));
        }
        let (edits, notes) =
            (self.take(&source, &fetched.document, &new, origin, Package::default()), new.api.warnings.clone());
        Ok(Refresh { report: diff::compare(&self.contract(old)?, &self.contract(new)?), notes, edits })
    }
}

/// `path` in one spelling, as far as it exists.
fn resolved(path: &Path) -> Result<PathBuf> {
    let absolute = path::absolute(path).map_err(|cause| Error::at(path.display(), cause))?;
    let real = |above: &Path| Some(above.canonicalize().ok()?.join(absolute.strip_prefix(above).ok()?));
    Ok(absolute.ancestors().find_map(real).unwrap_or_else(|| absolute.clone()).components().collect())
}
