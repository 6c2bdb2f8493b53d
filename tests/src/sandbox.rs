//! Runs the real binary with scratch homes, an empty `PATH` and no way to reach another host.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

use crate::{KEY, Mock};

/// Nothing listens on the discard port, so a request that escapes a test fails at once.
const NOWHERE: &str = "http://127.0.0.1:9";

/// A scratch machine: `home/`, `work/` (the working directory) and `bin/` (the whole `PATH`).
pub struct Sandbox {
    binary: PathBuf,
    root: PathBuf,
    variables: BTreeMap<String, OsString>,
    _keep: TempDir,
}

impl Sandbox {
    /// A signed-out machine that runs `binary`.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let keep = TempDir::new().unwrap();
        let root = if cfg!(unix) { keep.path().canonicalize().unwrap() } else { keep.path().into() };
        for folder in ["home", "work", "bin"] {
            fs::create_dir(root.join(folder)).unwrap();
        }
        let folders = [
            ("HOME", "home"),
            ("USERPROFILE", "home"),
            ("APPDATA", "home/AppData"),
            ("BEAKR_HOME", "home/.beakr"),
            ("CLAUDE_CONFIG_DIR", "home/.claude"),
            ("CODEX_HOME", "home/.codex"),
            ("PATH", "bin"),
        ];
        let settings = [
            ("BEAKR_NO_KEYRING", "1"),
            ("BEAKR_NO_UPDATE_CHECK", "1"),
            ("BEAKR_BASE_URL", NOWHERE),
            ("ALL_PROXY", NOWHERE),
            ("TZ", "UTC"),
        ];
        let variables = (folders.map(|(name, folder)| (name, root.join(folder).into())).into_iter())
            .chain(settings.map(|(name, value)| (name, value.into())))
            .chain(std::env::var_os("SYSTEMROOT").map(|value| ("SYSTEMROOT", value)))
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        Self { binary: binary.into(), root, variables, _keep: keep }
    }

    /// Signs in to `mock` with an API key.
    #[must_use]
    pub fn api(self, mock: &Mock) -> Self {
        self.env("BEAKR_BASE_URL", mock.url()).env("BEAKR_API_KEY", KEY)
    }

    /// Uses the embedded engine.
    #[must_use]
    pub fn local(self) -> Self {
        self.without("BEAKR_BASE_URL").env("BEAKR_LOCAL", "1")
    }

    /// Sets an environment variable.
    #[must_use]
    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Unsets an environment variable.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.variables.remove(name);
        self
    }

    /// A path below the home directory.
    pub fn home(&self, path: &str) -> PathBuf {
        self.root.join("home").join(path)
    }

    /// A path below the working directory.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join("work").join(path)
    }

    /// The one folder on `PATH`, for stand-ins of other programs.
    pub fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    /// Writes a file, making its folders. A relative path is below the working directory.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Reads a text file. A relative path is below the working directory.
    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// `beakr` with the words of `line`, split as a shell would, ready to spawn.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(&self.binary);
        command.args(shlex::split(line).expect("balanced quotes"));
        command
    }

    /// Any program, in this environment.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(&self.variables).current_dir(self.path("")).stdin(Stdio::null());
        command
    }

    /// Runs `beakr` to its end.
    pub fn run(&self, line: &str) -> Run {
        self.run_with_input(line, "")
    }

    /// Runs `beakr` with this on standard input.
    pub fn run_with_input(&self, line: &str, input: impl AsRef<[u8]>) -> Run {
        let mut child =
            self.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        Run {
            line: line.into(),
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

/// What one run printed.
#[derive(Debug)]
pub struct Run {
    /// The words after `beakr`.
    pub line: String,
    /// The exit code.
    pub code: i32,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Run {
    /// Requires this exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "beakr {}\n{}{}", self.line, self.stdout, self.stderr);
        self
    }

    /// Requires success, and gives standard output.
    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0).stdout
    }

    /// Requires success, and gives standard output as JSON.
    #[track_caller]
    pub fn json(self) -> Value {
        let stdout = self.ok();
        serde_json::from_str(&stdout).unwrap_or_else(|cause| panic!("{cause}: {stdout}"))
    }

    /// Requires this exit code, with `message` on standard error.
    #[track_caller]
    pub fn fails(self, code: i32, message: &str) -> Self {
        assert!(
            self.stderr.contains(message),
            "beakr {} did not say {message:?}:\n{}{}",
            self.line,
            self.stdout,
            self.stderr
        );
        self.exits(code)
    }
}
