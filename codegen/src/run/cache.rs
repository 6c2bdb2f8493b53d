//! Keeps a program's catalog until the content of a file that it was made from changes.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    env, fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    changes,
    downloads::Downloads,
    files::{self, SETTLED, age, entries, replace},
    pins::Pins,
    store::{Store, hash},
    target::Target,
};
use crate::{
    Error, Result,
    emit::cli::Cli,
    maintain::{package::program, source::OVERLAYS},
    model::Api,
    snapshot::NAMES,
};

/// No Rust is written, so nothing reads this name of the SDK's crate.
const SDK: &str = "sdk";
/// The record of [`Inputs`].
const INPUTS: &str = "";

type Records = Vec<(String, Vec<u8>)>;

/// What a store was made from.
#[derive(Serialize, Deserialize)]
struct Inputs {
    generator: String,
    /// The hash of what each path held, if it was there.
    files: BTreeMap<PathBuf, Option<u64>>,
}

/// What fetching a contract again came to.
#[derive(Debug)]
pub struct Refreshed {
    /// How many operations it has.
    pub operations: usize,
    /// What is wrong in it.
    pub warnings: Vec<String>,
    /// How it differs from the copy that was kept, if one was.
    pub changes: Option<Vec<String>>,
    /// The file that pins its names.
    pub names: PathBuf,
}

/// Fetches the documents of `target` again. If they make no program, the earlier ones stay in use.
pub fn refresh(target: &Target) -> Result<Refreshed> {
    let cache = Cache::of(target)?;
    let kept = Downloads::from(Some(&cache.downloads));
    let with_commands = |(api, _): (Api, Pins)| {
        program::declare(&api, &target.name, SDK, cache.dir()).map(|it| it.0).map(|cli| (api, cli))
    };
    let old = cache.downloads.exists().then(|| cache.read(&kept, |_| ()).and_then(with_commands).ok()).flatten();
    let (_, api, cli) = cache.build(Downloads::from(None)).map_err(|fault| match old {
        Some(_) => Error::at("the earlier document stays in use", fault),
        None => fault,
    })?;
    let (operations, warnings) = (api.operations.len(), api.warnings.clone());
    let changes = old.map(|old| changes::between(old, (api, cli)));
    Ok(Refreshed { operations, warnings, changes, names: cache.pins })
}

/// The files that are kept for one program.
pub(super) struct Cache<'a> {
    target: &'a Target,
    store: PathBuf,
    downloads: PathBuf,
    /// Not in the cache's folder, which people clear.
    pins: PathBuf,
}

impl<'a> Cache<'a> {
    pub fn of(target: &'a Target) -> Result<Self> {
        let cache = files::folder("XDG_CACHE_HOME", ".cache")?;
        let state = files::folder("XDG_STATE_HOME", ".local/state").unwrap_or_else(|_| cache.clone());
        let file = |of: &str, kind| cache.join(format!("{:016x}.{kind}", hash(of.as_bytes())));
        Ok(Self {
            target,
            store: file(&target.flags().join("\0"), "program"),
            downloads: file(&target.source.contract, "documents"),
            pins: state.join(format!(
                "{}-{:016x}.toml",
                target.name,
                hash(one_spelling(&target.source.contract).as_bytes())
            )),
        })
    }

    /// The store, which is written anew if it is missing or out of date.
    pub fn open(&self) -> Result<Store> {
        let kept = Store::open(&self.store).filter(|store| self.is_current(store));
        kept.inspect(|_| files::mark_used(&self.store)).map_or_else(|| self.rebuild(), Ok)
    }

    /// Writes the store anew, from the documents that are kept.
    pub fn rebuild(&self) -> Result<Store> {
        Ok(self.build(Downloads::from(Some(&self.downloads)))?.0)
    }

    /// To hash a large document takes longer than a call does, so that is done only when a file's times have moved.
    fn is_current(&self, store: &Store) -> bool {
        let Some(record) = store.get(INPUTS) else { return false };
        let Ok(Inputs { generator: made_by, files }) = serde_json::from_slice(&record) else { return false };
        let (seen, memo) = (
            format!("{} {:?}", hash(&record), Vec::from_iter(files.keys().map(|it| stamp(it)))),
            self.store.with_extension("seen"),
        );
        if made_by != generator() {
            return false;
        } else if fs::read(&memo).is_ok_and(|known| known == seen.as_bytes()) {
            return true;
        }
        let is_settled = !files.keys().any(|path| age(path).is_some_and(|age| age < SETTLED));
        let is_same = files.iter().all(|(path, held)| content(path) == *held);
        if is_same && is_settled {
            _ = replace(&memo, seen.as_bytes());
        }
        is_same
    }

    /// With no folder of declarations, one that holds none.
    fn dir(&self) -> &Path {
        self.target.dir.as_deref().unwrap_or(&self.store)
    }

    fn read(&self, downloads: &Downloads, on_file: impl Fn(PathBuf)) -> Result<(Api, Pins)> {
        let mut pins = Pins::read(&self.pins)?;
        let fetch = |location: &str| downloads.get(location, &on_file);
        let mut api = self.target.source.read_by(self.dir(), &fetch, |own| pins.add_to(own))?.api;
        api.ask_before_deleting();
        Ok((api, pins))
    }

    fn build(&self, downloads: Downloads) -> Result<(Store, Api, Cli)> {
        // Each is hashed before it is read, so that an edit in between shows as a change.
        let files = RefCell::new(BTreeMap::new());
        let note = |path: PathBuf| _ = files.borrow_mut().entry(path).or_insert_with_key(|path| content(path));
        let usual = || OVERLAYS.iter().chain(&[NAMES, "commands", "tools"]);
        let declared = self.target.dir.iter().flat_map(|dir| usual().map(|it| dir.join(it)));
        let declared: Vec<_> = declared.chain(self.target.source.names.clone()).chain([self.pins.clone()]).collect();
        declared.iter().cloned().for_each(note);
        declared.iter().flat_map(|path| entries(path)).for_each(note);

        let (mut api, pins) = self.read(&downloads, note)?;
        let (mut records, cli) = self.records(&api)?;
        let folder = self.store.parent().unwrap_or(&self.store);
        let failed = |cause: io::Error| {
            Error::at(folder.display(), format!("{cause}. To fix: set XDG_CACHE_HOME to a folder with room"))
        };
        let is_remote = downloads.is_used();
        if let Some(fetched) = downloads.into_store() {
            replace(&self.downloads, &fetched).map_err(failed)?;
        }
        Some(self.downloads.clone()).filter(|_| is_remote).into_iter().for_each(note);
        match pins.write(&self.pins, &api) {
            Ok(text) => files.borrow_mut().extend(text.map(|text| (self.pins.clone(), Some(hash(text.as_bytes()))))),
            Err(cause) => api.warnings.push(format!("{}: {cause}, so the names are not pinned", self.pins.display())),
        }
        let inputs = Inputs { generator: generator(), files: files.into_inner() };
        records.push((INPUTS.into(), serde_json::to_vec(&inputs).map_err(|cause| failed(cause.into()))?));
        let bytes = Store::encode(&records);
        // Where nothing can be written, as in an agent's sandbox, each call reads the document anew.
        _ = replace(&self.store, &bytes);
        // A URL's document cannot be made again, and some link or script may still need it.
        files::prune(folder, |path| path.extension().is_none_or(|kind| kind == "program" || kind == "seen"));
        Ok((Store::of(io::Cursor::new(bytes)).ok_or_else(|| failed(io::ErrorKind::InvalidData.into()))?, api, cli))
    }

    fn records(&self, api: &Api) -> Result<(Records, Cli)> {
        let (cli, server) = program::declare(api, &self.target.name, SDK, self.dir())?;
        if let Some(command) = cli.commands.iter().find(|command| program::needs_code(command)) {
            let problem = "names a Rust function, which only a compiled program has. To fix: use `emit --cli`";
            return Err(Error::at(format!("the command `{}`", command.path), problem));
        }
        let catalogs = [beakr_model::catalog::operations(api, false), cli.catalog(api), server.catalog(api)];
        let records = catalogs.into_iter().flat_map(|catalog| catalog.0).map(|(key, record)| (key, record.into()));
        Ok((records.collect(), cli))
    }
}

/// A link to a file keeps its own name, since it may be pointed at each new version.
fn one_spelling(contract: &str) -> String {
    let real = |path: &Path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    real(Path::new(contract)).map_or_else(|| contract.into(), |path| path.to_string_lossy().into())
}

/// Tells this build of the generator from any other.
fn generator() -> String {
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), env::current_exe().ok().and_then(|path| stamp(&path)))
}

fn stamp(path: &Path) -> Option<String> {
    let about = fs::metadata(path).ok()?;
    // A copy can be given the size and time of the file that it replaces, but not these.
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (about.ino(), about.ctime(), about.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = about.created().ok();
    Some(format!("{} {:?} {identity:?}", about.len(), about.modified().ok()?))
}

/// The hash of a file's bytes, or of a folder's names.
fn content(path: &Path) -> Option<u64> {
    Some(hash(&if path.is_dir() {
        format!("{:?}", entries(path)).into()
    } else {
        path.is_file().then(|| fs::read(path))?.ok()?
    }))
}
