//! Backups: everything that the engine holds, as one file.
//!
//! A backup is an SQLite database followed by a seal: [`SEAL`] and the SHA-256 of the database, in hexadecimal. SQLite
//! reads only as many pages as its header names, so any tool can still open the file.

use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::Path,
};

use beakr_sdk::{Error, Result, files, text};
use sha2::{Digest, Sha256};

use crate::{
    scratch::{self, Scratch},
    store::{Contents, Db, Store, database_path},
};

const SEAL: &str = "beakr-backup-sha256:";
/// SQLite's smallest page. A database is a whole number of them, and a seal is shorter than one.
const PAGE_BYTES: u64 = 512;
const RESTORING: &str = "restoring-";

/// Writes everything under `home` to `file`, which must be new. It appears complete or not at all.
pub fn backup(home: &Path, file: &Path) -> Result<Contents> {
    let store = Store::existing(home)?;
    if file.exists() {
        return Err(Error::usage(format!("{} exists already.", file.display())).with_fix("name a new file"));
    }
    let cannot = |cause| Error::io("write", file, cause);
    let target = std::path::absolute(file).map_err(cannot)?;
    let (folder, name) = (target.parent().unwrap_or(&target), target.file_name().unwrap_or_default());
    let scratch = Scratch::new(folder, &format!("{}.partial-", text::clip(&name.to_string_lossy(), 48)));
    let scratch = scratch.map_err(cannot)?;
    let mut staging = tempfile::NamedTempFile::new_in(scratch.path()).map_err(cannot)?;
    store.copy_to(staging.path())?;
    let held = Store::at(staging.path().into()).read(Db::contents)?;
    seal_of(staging.as_file()).and_then(|seal| staging.write_all(seal.as_bytes())).map_err(cannot)?;
    staging.as_file().sync_all().map_err(cannot)?;
    staging.persist_noclobber(&target).map_err(|failure| cannot(failure.error))?;
    files::sync_folder(folder);
    Ok(held)
}

/// The seal for all that is left to read.
fn seal_of(database: impl Read) -> io::Result<String> {
    let (mut reader, mut digest) = (BufReader::with_capacity(1 << 20, database), Sha256::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        let length = chunk.len();
        digest.update(chunk);
        reader.consume(length);
    }
    Ok(format!("{SEAL}{}", text::hex(digest.finalize())))
}

/// Copies the database that is in `backup`, and says whether its seal holds. Backups of formats 1 and 2 have none.
fn unseal(mut backup: fs::File, to: &Path) -> io::Result<Option<bool>> {
    let mut copy = fs::File::create_new(to)?;
    let length = io::copy(&mut backup, &mut copy)?;
    let (pages, mut seal) = (length - length % PAGE_BYTES, Vec::new());
    copy.seek(SeekFrom::Start(pages))?;
    if copy.read_to_end(&mut seal)? == 0 {
        return Ok(None);
    }
    copy.set_len(pages)?;
    copy.rewind()?;
    Ok(Some(seal_of(copy)?.as_bytes() == seal))
}

/// Deletes the copy that a killed restore left.
pub(crate) fn sweep(home: &Path) {
    scratch::sweep(home, RESTORING);
}

/// A backup that has been checked and brought up to date, and is ready to replace the database.
pub struct Restoration {
    /// What it holds.
    pub contents: Contents,
    copy: Store,
    _folder: Scratch,
}

impl Restoration {
    /// Checks a copy of `file`. Nothing under `home` changes yet.
    pub fn prepare(home: &Path, file: &Path) -> Result<Self> {
        let backup = fs::File::open(file).map_err(|cause| Error::io("read", file, cause))?;
        let folder = fs::create_dir_all(home).and_then(|()| Scratch::new(home, RESTORING));
        let folder = folder.map_err(|cause| Error::io("write", home, cause))?;
        let copy = Store::at(folder.path().join("beakr.db"));
        let sealed = unseal(backup, &copy.path).map_err(|cause| Error::io("copy", file, cause))?;
        let check = || -> crate::Result<_> {
            if sealed == Some(false) || !copy.is_ours()? {
                return Ok(None);
            }
            copy.migrate()?;
            copy.read(|db| Ok((sealed.is_some() || db.is_intact()?).then_some(db.contents()?)))
        };
        match check() {
            Ok(Some(contents)) => Ok(Self { contents, copy, _folder: folder }),
            Err(fault) if fault.is_about_disk() || fault.code == "newer_database" => Err(fault.into()),
            _ => Err(Error::usage(format!("{} is damaged, or is no backup of the local engine.", file.display()))
                .with_fix("name a file that `beakr local backup` wrote")),
        }
    }

    /// Replaces everything under `home`. A database too damaged to open is kept beside it, as `beakr.damaged`.
    pub fn apply(self, home: &Path) -> Result<()> {
        let store = match Store::open(home) {
            Err(error) if error.code() == "damaged_database" => {
                let path = database_path(home);
                fs::rename(&path, path.with_extension("damaged")).map_err(|cause| Error::io("move", &path, cause))?;
                Store::open(home)?
            }
            opened => opened?,
        };
        // What was deleted since the backup must not be captured again.
        let deleted = store.read(Db::deleted_conversations).unwrap_or_default();
        self.copy.write(|db| deleted.iter().try_for_each(|id| db.note_deleted_conversation(id)))?;
        store.copy_from(&self.copy)?;
        Ok(store.tidy()?)
    }
}
