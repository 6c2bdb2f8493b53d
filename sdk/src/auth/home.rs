//! The folder that holds a user's settings, logins and caches.

use std::{
    env,
    path::{self, Path, PathBuf},
};

use crate::{Error, Result, runtime::files::resolve};

/// The state folder: `BEAKR_HOME`, else `~/.beakr`. It is made by the first write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    /// The folder that the environment names.
    pub fn from_env() -> Result<Self> {
        match env::var_os("BEAKR_HOME").filter(|value| !value.is_empty()).map(PathBuf::from) {
            None => Self::at(user_home()?.join(".beakr")),
            // Agent hosts pass `~` on as it is written, with no shell to expand it.
            Some(folder) => match folder.strip_prefix("~") {
                Ok(rest) => Self::at(user_home()?.join(rest)),
                Err(_) => Self::at(folder),
            },
        }
    }

    /// This folder.
    pub fn at(folder: impl AsRef<Path>) -> Result<Self> {
        let absolute = path::absolute(&folder).map_err(|cause| Error::io("find", &folder, cause))?;
        Ok(Self(absolute.components().collect()))
    }

    /// The folder's absolute path.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The path of a file or folder inside it.
    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// Whether this is `~/.beakr`.
    pub fn is_default(&self) -> bool {
        user_home().is_ok_and(|user| resolve(&user.join(".beakr")) == resolve(&self.0))
    }
}

/// The user's home directory.
#[doc(hidden)]
pub fn user_home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::usage("There is no home directory.").with_fix("set HOME or BEAKR_HOME"))
}
