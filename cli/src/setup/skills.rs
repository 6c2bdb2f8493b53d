//! Installs the skill and slash commands. They are the plugin's own files, embedded at build time.

use std::path::PathBuf;

use beakr_sdk::{Result, Writes, auth};

use super::{
    edit::{Action, Change, Edit},
    hosts::{Host, Scope},
};
use crate::Context;

const SKILL: (&str, &str) = ("skills/beakr/SKILL.md", include_str!("../../plugin/skills/beakr/SKILL.md"));
const COMMANDS: [(&str, &str); 4] = [
    ("commands/kb-audit.md", include_str!("../../plugin/commands/kb-audit.md")),
    ("commands/kb-research.md", include_str!("../../plugin/commands/kb-research.md")),
    ("commands/kb-search.md", include_str!("../../plugin/commands/kb-search.md")),
    ("commands/kb-write.md", include_str!("../../plugin/commands/kb-write.md")),
];

/// The last line of an installed file. Its checksum tells a copy of any version from one that was edited.
const SEAL: &str = "<!-- Installed by beakr, which leaves this file alone once you edit it. ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Install,
    /// Install only over what is there.
    Refresh,
    Uninstall,
}

/// One file that a host gets.
pub struct SkillFile {
    path: PathBuf,
    text: &'static str,
    pub part: &'static str,
}

/// The files for this host: none, the skill, or for Claude Code the commands too.
pub fn files(host: Host, scope: Scope) -> Result<Vec<SkillFile>> {
    let Some(folder) = host.skills_home(scope)? else { return Ok(Vec::new()) };
    let commands = COMMANDS.into_iter().filter(|_| host == Host::ClaudeCode).map(|file| (file, "command"));
    let all = [(SKILL, "skill")].into_iter().chain(commands);
    Ok(all.map(|((path, text), part)| SkillFile { path: folder.join(path), text, part }).collect())
}

impl SkillFile {
    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    pub fn apply(&self, cx: &Context, task: Task, force: bool) -> Result<Change> {
        let mut file = Edit::open(cx.settings()?.home(), &self.path)?;
        if file.text().is_empty() || force || is_untouched(file.text()) {
            let text = if task == Task::Uninstall { String::new() } else { sealed(&self.text.replace("\r\n", "\n")) };
            file.splice(0..file.text().len(), &text);
        } else {
            let verb = if task == Task::Uninstall { "remove" } else { "replace" };
            cx.out.warn(&format!(
                "{} is not as beakr wrote it, so it stays. Pass --force to {verb} it.",
                self.path.display()
            ));
        }
        let change = file.save(cx.globals.writes())?;
        if change.action == Action::Removed && self.part == "skill" && cx.globals.writes() == Writes::Send {
            // This fails, as it should, if the user keeps files of their own beside the skill.
            _ = self.path.parent().map(std::fs::remove_dir);
        }
        Ok(change)
    }
}

fn sealed(text: &str) -> String {
    format!("{text}\n{SEAL}{} -->\n", &auth::sha256(text)[..16])
}

/// Line ends do not count, since git may change them in a project's copy.
fn is_untouched(installed: &str) -> bool {
    let installed = installed.replace("\r\n", "\n");
    installed.rsplit_once(&format!("\n{SEAL}")).is_some_and(|(text, _)| sealed(text) == installed)
}
