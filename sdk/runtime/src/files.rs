//! Reads the files that people keep, and replaces them without ever leaving half of one.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use serde::de::DeserializeOwned;
use tempfile::{NamedTempFile, TempPath};

use crate::{Error, ErrorKind, Result, text, unfinished::Unfinished};

/// The largest file that is read whole.
pub const MAX_FILE_BYTES: u64 = 128 << 20;
const READERS_FINISH: Duration = Duration::from_secs(10);

/// The text of a file: UTF-8, or whatever its byte order mark says.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    text::decode(&read(path)?).map(Into::into).ok_or_else(|| {
        Error::usage(format!("{} is not UTF-8 text.", path.display())).with_fix("save it with the UTF-8 encoding")
    })
}

/// The bytes of a file, up to [`MAX_FILE_BYTES`].
pub fn read(path: impl AsRef<Path>) -> Result<Vec<u8>> {
    let path = path.as_ref();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::io("read", path, cause))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::usage(format!("{} is larger than {} MiB.", path.display(), MAX_FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

/// A JSON file, or `None` if it is missing or blank. An error names the path and the line, and may quote a value of
/// the wrong type.
pub fn read_json<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<Option<T>> {
    let path = path.as_ref();
    let text = if_present(read_text(path))?.filter(|text| !text.trim().is_empty());
    text.map(|text| serde_json::from_str(&text)).transpose().map_err(|cause| {
        Error::new(ErrorKind::Io, format!("Cannot understand {}: {cause}.", path.display()))
            .with_code("invalid_file")
            .with_fix("correct the file or delete it")
    })
}

/// Turns the failure to find a file into `None`.
pub fn if_present<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Replaces a file in one step, making its folders. It keeps its permissions, and a link stays a link.
pub fn write_atomic(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
    replace(path.as_ref(), contents.as_ref(), false).map_err(|cause| Error::io("write", path, cause))
}

/// [`write_atomic`], for a file that only its owner may read. New folders are private too.
pub fn write_private(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
    replace(path.as_ref(), contents.as_ref(), true).map_err(|cause| Error::io("write", path, cause))
}

/// Deletes a file, and says whether there was one.
pub fn remove(path: impl AsRef<Path>) -> Result<bool> {
    let removed = fs::remove_file(&path).map_err(|cause| Error::io("delete", path, cause));
    Ok(if_present(removed)?.is_some())
}

/// Opens an empty private file to take a lock on. It is never deleted, or two holders could each lock their own.
pub fn open_lock(path: impl AsRef<Path>) -> Result<File> {
    let path = path.as_ref();
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    create_folder(folder_of(path), true)
        .and_then(|()| options.write(true).create(true).truncate(false).open(path))
        .map_err(|cause| Error::io("open", path, cause))
}

fn replace(path: &Path, contents: &[u8], private: bool) -> io::Result<()> {
    let path = link_target(path)?;
    let folder = folder_of(&path);
    create_folder(folder, private)?;
    let kept = fs::metadata(&path).ok().filter(|_| !private).map(|old| old.permissions());
    let prefix = format!(".{}.", text::clip(&path.file_name().unwrap_or_default().to_string_lossy(), 48));
    let mut builder = tempfile::Builder::new();
    // A temporary file starts private. A new ordinary one gets what the umask allows.
    #[cfg(unix)]
    if !private && kept.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let create = || builder.prefix(&prefix).suffix(".tmp").tempfile_in(folder);
    let (mut file, _listed) = Unfinished::create(create, NamedTempFile::path)?;
    file.write_all(contents)?;
    if let Some(permissions) = kept {
        file.as_file().set_permissions(permissions)?;
    }
    file.as_file().sync_all()?;
    put_in_place(file.into_temp_path(), &path)?;
    sync_folder(folder);
    Ok(())
}

/// Has a rename in `folder` outlast a power cut. Windows and some file systems have no way to ask for that.
pub fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// Renames a finished file over `path`. Windows refuses that while another process is reading the old one, and to give
/// up there could lose a token that was just rotated.
pub fn put_in_place(mut file: TempPath, path: &Path) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    let started = Instant::now();
    loop {
        let Err(failure) = file.persist(path) else { return Ok(()) };
        let in_use = failure.error.kind() == io::ErrorKind::PermissionDenied
            || failure.error.raw_os_error() == Some(SHARING_VIOLATION);
        if !cfg!(windows) || !in_use || started.elapsed() > READERS_FINISH {
            return Err(failure.error);
        }
        file = failure.path;
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Resolves links as far as `path` exists, so that the answer is the same once the rest is made.
pub fn resolve(path: &Path) -> PathBuf {
    let found = path.ancestors().find_map(|base| Some((base.canonicalize().ok()?, path.strip_prefix(base).ok()?)));
    found.map_or_else(|| path.into(), |(base, rest)| base.components().chain(rest.components()).collect())
}

/// Follows links by hand, since `canonicalize` fails on one whose target is yet to be made.
fn link_target(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..40 {
        match fs::read_link(&path) {
            Ok(target) => path = folder_of(&path).join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its links form a loop"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn create_folder(folder: &Path, private: bool) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, if private { 0o700 } else { 0o777 });
    builder.recursive(true).create(folder)
}
