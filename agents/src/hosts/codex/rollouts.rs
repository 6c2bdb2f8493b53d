//! Finds the Codex sessions that changed, and remembers for each account which are dealt with.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use beakr_sdk::{Result, auth::Settings, files};

/// Codex files sessions by year, month and day. The limit only stops a loop of links.
const MAX_DEPTH: usize = 8;

pub(crate) struct Rollout {
    pub path: PathBuf,
    /// Taken before the file is read, so that a turn added meanwhile is found next time.
    modified: f64,
}

/// The rollouts under `codex_home` that were modified at or after `since`, in path order.
pub(crate) fn modified_since(codex_home: &Path, since: SystemTime) -> Vec<Rollout> {
    let mut found = Vec::new();
    let mut folders = vec![(codex_home.join("sessions"), 0)];
    while let Some((folder, depth)) = folders.pop() {
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let Ok(facts) = path.metadata() else { continue };
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if facts.is_dir() {
                folders.extend((depth < MAX_DEPTH).then_some((path, depth + 1)));
            } else if name.starts_with("rollout-") && name.ends_with(".jsonl") {
                let modified = facts.modified().ok().filter(|modified| *modified >= since);
                let modified = modified.and_then(|modified| modified.duration_since(UNIX_EPOCH).ok());
                found.extend(modified.map(|modified| Rollout { path, modified: modified.as_secs_f64() }));
            }
        }
    }
    found.sort_by(|a, b| a.path.cmp(&b.path));
    found
}

/// Each rollout's modification time when it was last imported. Change it only during a capture.
pub(crate) struct Imported {
    path: PathBuf,
    times: BTreeMap<String, f64>,
}

impl Imported {
    /// The list of the account with this `fingerprint`.
    pub(crate) fn load(settings: &Settings, fingerprint: &str) -> Self {
        let (home, read) = (settings.home(), |path: &Path| files::read_json(path).ok().flatten());
        let path = home.join(format!("codex_sessions.{fingerprint}.json"));
        // The Python client's list names no account, so only the one that it shares starts from that.
        let shared = home.join(if settings.is_local() { "codex_sessions.local.json" } else { "codex_sessions.json" });
        let shared = || read(&shared).filter(|_| settings.is_local() || settings.account().is_default());
        let mut times: BTreeMap<String, f64> = read(&path).or_else(shared).unwrap_or_default();
        times.retain(|rollout, _| Path::new(rollout).exists());
        Self { times, path }
    }

    pub(crate) fn has(&self, rollout: &Rollout) -> bool {
        self.times.get(&*rollout.path.to_string_lossy()) == Some(&rollout.modified)
    }

    pub(crate) fn add(&mut self, rollout: &Rollout) -> Result<()> {
        self.times.insert(rollout.path.to_string_lossy().into(), rollout.modified);
        files::write_private(&self.path, format!("{:#}\n", serde_json::json!(self.times)))
    }
}
