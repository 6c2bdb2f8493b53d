//! Beakr's hooks in Claude Code's `settings.json`.

use std::path::PathBuf;

use beakr_sdk::{DEFAULT_BASE_URL, Error, Result, auth::Settings};
use serde_json::{Value, json};

use super::Installed;
use crate::{
    Context, hosts,
    output::quote,
    setup::{
        edit::{Change, Edit},
        entry,
    },
};

struct Hook {
    event: &'static str,
    arguments: &'static str,
    timeout: u32,
}

const RECALL: Hook = Hook { event: "UserPromptSubmit", arguments: "context --recall --hook", timeout: 10 };
const HOOKS: [Hook; 3] = [
    Hook { event: "SessionStart", arguments: "context --format claude_md --project auto --hook", timeout: 30 },
    Hook { event: "Stop", arguments: "compound --hook --client claude-code --background", timeout: 30 },
    Hook { event: "SessionEnd", arguments: "compound --hook --client claude-code --background --force", timeout: 30 },
];

/// A command with one of these in it is ours, or the Python client's.
const SIGNS: [&str; 3] = [" context --format claude_md", " compound --hook", " context --recall"];

/// Where one of our hooks is in the file.
struct Found {
    event: String,
    group: usize,
    /// Its position in the group, if it shares that with other hooks.
    position: Option<usize>,
    command: String,
}

/// Installs the session hooks or, given `recall`, only adds or removes the prompt hook.
pub(super) fn install(cx: &Context, recall: Option<bool>) -> Result<Change> {
    let settings = cx.settings()?;
    let mut file = Edit::open(settings.home(), path()?)?;
    if recall.is_none() {
        HOOKS.iter().try_for_each(|hook| put(&mut file, hook, &command(settings, hook)?))?;
    }
    if recall.unwrap_or(find(&file)?.iter().any(|found| found.event == RECALL.event)) {
        put(&mut file, &RECALL, &command(settings, &RECALL)?)?;
    } else {
        remove(&mut file, |found| found.event == RECALL.event)?;
    }
    file.save(cx.globals.writes())
}

pub(super) fn uninstall(cx: &Context) -> Result<Change> {
    let mut file = Edit::open(cx.settings()?.home(), path()?)?;
    remove(&mut file, |_| true)?;
    file.save(cx.globals.writes())
}

/// The state of the session hooks, and whether the prompt hook is there.
pub(super) fn status(cx: &Context) -> Result<(Installed, bool)> {
    let (settings, path) = (cx.settings()?, path()?);
    let found = match Edit::open(settings.home(), &path).and_then(|file| find(&file)) {
        Ok(found) => found,
        Err(error) => return Ok((Installed { path, installed: false, problem: Some(error.to_string()) }, false)),
    };
    let of = |hook: &Hook| found.iter().find(|found| found.event == hook.event);
    let (installed, program) = (HOOKS.iter().any(|hook| of(hook).is_some()), program()?);
    let fault = |hook: &Hook| match of(hook) {
        None => Some(format!("The {} hook is missing.", hook.event)),
        Some(found) => {
            (!found.command.contains(&program)).then(|| format!("The {} hook runs another beakr.", hook.event))
        }
    };
    let problem = HOOKS.iter().find_map(fault).filter(|_| installed);
    let problem = problem.map(|problem| Error::failed(problem).with_fix("run `beakr hooks install`").to_string());
    Ok((Installed { path, installed, problem }, of(&RECALL).is_some()))
}

fn path() -> Result<PathBuf> {
    Ok(hosts::claude_home()?.join("settings.json"))
}

fn program() -> Result<String> {
    Ok(quote(&entry::program()?.to_string_lossy()))
}

/// The shell command of a hook. It names whatever is not the default, since a host may start with no profile.
fn command(settings: &Settings, hook: &Hook) -> Result<String> {
    let address = Some(settings.base_url()).filter(|address| !settings.is_local() && *address != DEFAULT_BASE_URL);
    let home = Some(settings.home()).filter(|home| !home.is_default()).map(|home| home.path().to_string_lossy());
    let mut words = Vec::new();
    if !cfg!(windows) {
        words.extend(address.map(|address| format!("BEAKR_BASE_URL={}", quote(address))));
        words.extend(home.map(|home| format!("BEAKR_HOME={}", quote(&home))));
    }
    words.extend([program()?, hook.arguments.into()]);
    words.extend(address.filter(|_| cfg!(windows)).map(|address| format!("--api-url {}", quote(address))));
    words.extend(settings.is_local().then(|| "--local".into()));
    Ok(words.join(" "))
}

fn find(file: &Edit) -> Result<Vec<Found>> {
    let (document, program) = (file.json()?, program()?);
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter().enumerate();
    let is_ours = |command: &&str| {
        SIGNS.iter().any(|sign| command.contains(sign)) && (command.contains("beakr") || command.contains(&program))
    };
    let mut found = Vec::new();
    for (event, groups) in document["hooks"].as_object().into_iter().flatten() {
        for (group, members) in items(groups) {
            let shared = members["hooks"].get(1).is_some();
            for (position, hook) in items(&members["hooks"]) {
                found.extend(hook["command"].as_str().filter(is_ours).map(|command| Found {
                    event: event.clone(),
                    group,
                    position: shared.then_some(position),
                    command: command.into(),
                }));
            }
        }
    }
    Ok(found)
}

/// Leaves exactly one of our hooks on the event. One that is already right keeps its place and its timeout.
fn put(file: &mut Edit, hook: &Hook, command: &str) -> Result<()> {
    let is_right = |found: &Found| found.event == hook.event && found.command == command;
    if !find(file)?.iter().any(is_right) {
        let hooks = json!([{"type": "command", "command": command, "timeout": hook.timeout}]);
        let group =
            if hook.event == "SessionStart" { json!({"matcher": "", "hooks": hooks}) } else { json!({"hooks": hooks}) };
        file.json_push(&["hooks", hook.event], &group)?;
    }
    remove(file, |found| found.event == hook.event && found.command != command)
}

fn remove(file: &mut Edit, unwanted: impl Fn(&Found) -> bool) -> Result<()> {
    // Each removal moves what follows it, so the file is read again.
    while let Some(found) = find(file)?.into_iter().rfind(&unwanted) {
        let group = found.group.to_string();
        match found.position {
            Some(position) => file.json_remove(&["hooks", &found.event, &group, "hooks", &position.to_string()])?,
            None => file.json_remove(&["hooks", &found.event, &group])?,
        }
    }
    Ok(())
}
