//! Saves a reply.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use beakr_runtime::{Error, Result, unfinished::Unfinished};

use crate::{Context, Role, View};

/// Where bytes go: standard output, or a file that gets its name only once it is whole.
pub(super) struct Sink<'a> {
    cx: &'a Context,
    file: Option<(PathBuf, tempfile::NamedTempFile)>,
    bytes: u64,
    _listed: Option<Unfinished>,
}

impl<'a> Sink<'a> {
    pub fn open(cx: &'a Context) -> Result<Self> {
        let Some(path) = cx.value_for(Role::OutputFile).as_str().filter(|path| *path != "-").map(PathBuf::from) else {
            return Ok(Self { cx, file: None, bytes: 0, _listed: None });
        };
        cx.guard_file(&path)?;
        let create = |temporary: &Path| std::fs::File::create_new(temporary);
        let create = || tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create);
        let created = Unfinished::create(create, tempfile::NamedTempFile::path);
        let (file, listed) = created.map_err(|cause| Error::io("write", &path, cause))?;
        Ok(Self { cx, file: Some((path, file)), bytes: 0, _listed: Some(listed) })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes += bytes.len() as u64;
        match &mut self.file {
            Some((path, file)) => file.write_all(bytes).map_err(|cause| Error::io("write", path, cause))?,
            None => self.cx.out.verbatim(bytes),
        }
        Ok(())
    }

    pub fn close(self) -> Result<()> {
        let Some((path, file)) = self.file else { return Ok(()) };
        file.persist(&path).map_err(|cause| Error::io("write", &path, cause.error))?;
        let saved = serde_json::json!({"path": path, "bytes": self.bytes});
        self.cx.print(View::of(&saved).record(saved, &["path", "bytes"]))
    }
}
