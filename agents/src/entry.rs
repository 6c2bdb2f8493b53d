//! The entry in a host's config that starts `beakr mcp`.

use std::path::Path;

use beakr_sdk::{
    Error, ErrorKind, Result, Writes,
    auth::{Home, Settings, variable},
    files,
    runtime::Object,
    text,
};
use serde_json::{Value, json};

use crate::{
    caller::Caller,
    edit::{self, Change, Edit},
    host::{Host, Scope},
    invocation::Invocation,
    paths::program,
};

/// Settings that are copied into the entry when they are set, since a host may start with no shell profile.
const COPIED: [&str; 3] = ["BEAKR_NO_KEYRING", "BEAKR_ORG_ID", "BEAKR_SERVICE_ACCOUNT_FILE"];
/// Settings that an earlier entry does not pass on to its replacement.
const REPLACED: [&str; 6] =
    ["BEAKR_ACCOUNT", "BEAKR_API_KEY", "BEAKR_API_URL", "BEAKR_BASE_URL", "BEAKR_HOME", "BEAKR_LOCAL"];

/// What a user chooses about an entry.
pub struct Entry {
    /// The server's name.
    pub name: String,
    /// The project that it is pinned to.
    pub project: Option<String>,
    /// Whom its writes are credited to.
    pub agent: Option<String>,
}

impl Entry {
    /// Writes the entry, over an earlier one for beakr or, with `force`, over any.
    pub fn install(&self, caller: &Caller<'_>, host: &dyn Host, scope: Scope, force: bool) -> Result<Change> {
        let (name, path) = (&self.name, host.config(scope)?);
        let change = Edit::change(caller, &path, |file| {
            let earlier = servers_in(file, host)?.remove(name).unwrap_or_default();
            let foreign = !earlier.is_null() && !is_beakr(&earlier);
            if foreign && !force {
                let message = format!("{} already has a server named {name:?} that is not beakr.", path.display());
                return Err(Error::new(ErrorKind::Conflict, message).with_fix("choose another --name, or pass --force"));
            }
            let entry = self.value(caller.settings, host, if force { &Value::Null } else { &earlier })?;
            match is_toml(host) {
                true => file.toml_set(host.servers_key(), name, &entry)?,
                false => file.json_set(&[host.servers_key(), name], &entry)?,
            }
            if foreign || earlier["env"]["BEAKR_API_KEY"].is_string() {
                set_aside(caller, host, &earlier)?;
            }
            Ok(())
        })?;
        host.entry_note(scope).into_iter().for_each(&caller.note);
        Ok(change)
    }

    /// The entry as a config file of its own would hold it: as JSON, and in the host's format.
    pub fn snippet(&self, settings: &Settings, host: &dyn Host) -> Result<(Value, String)> {
        let value = self.value(settings, host, &Value::Null)?;
        let document = json!({host.servers_key(): {&self.name: value}});
        let text = match is_toml(host) {
            true => edit::toml_table(host.servers_key(), &self.name, &value),
            false => format!("{document:#}"),
        };
        Ok((document, text))
    }

    /// What the user added to an `earlier` entry stays: other keys, variables, and flags such as `--read-only`.
    fn value(&self, settings: &Settings, host: &dyn Host, earlier: &Value) -> Result<Value> {
        self.check(host)?;
        let Invocation { program, flags, variables } = Invocation::of(settings)?;
        let mut args: Vec<_> = ["mcp".into()].into_iter().chain(flags).collect();
        let added: Vec<_> = arguments(earlier).skip_while(|word| *word != "mcp").skip(1).collect();
        let was_written_by_us = matches!(added[..], ["--account", _, "--api-url" | "--local", ..]);
        let (mut added, is_replaced) = (added.into_iter(), was_written_by_us || settings.chosen_account().is_some());
        while let Some(word) = added.next() {
            match word.split('=').next() {
                Some("--local") => {}
                Some("--account" | "--api-url") if is_replaced => _ = (!word.contains('=')).then(|| added.next()),
                _ => args.push(word.into()),
            }
        }

        let mut env = earlier["env"].as_object().cloned().unwrap_or_default();
        env.retain(|name, _| !REPLACED.contains(&name.as_str()));
        env.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        let chosen =
            [("BEAKR_PROJECT_ID", self.project.clone()), ("BEAKR_AGENT", self.agent.as_deref().map(text::label))];
        for (name, value) in chosen.into_iter().chain(COPIED.map(|name| (name, copied(name)))) {
            env.extend(value.map(|value| (name.into(), value.into())));
        }

        let mut entry = earlier.as_object().cloned().unwrap_or_default();
        entry.insert("command".into(), program.into());
        entry.insert("args".into(), args.into());
        entry.insert("env".into(), env.into());
        entry.retain(|key, value| key != "env" || *value != json!({}));
        host.complete_entry(&mut entry);
        Ok(entry.into())
    }

    fn check(&self, host: &dyn Host) -> Result<()> {
        let (signs, in_words) =
            if host.allows_underscores() { ("-_", "hyphens and underscores") } else { ("-", "and hyphens") };
        let allowed = |c: char| c.is_ascii_alphanumeric() || signs.contains(c);
        if (1..=64).contains(&self.name.len()) && self.name.chars().all(allowed) {
            return Ok(());
        }
        Err(Error::usage(format!("{} cannot have a server named {:?}.", host.title(), self.name))
            .with_fix(format!("use up to 64 letters, digits, {in_words}")))
    }
}

/// Removes the entry with this name, if it starts beakr.
pub fn uninstall(caller: &Caller<'_>, host: &dyn Host, scope: Scope, name: &str) -> Result<Change> {
    Edit::change(caller, &host.config(scope)?, |file| {
        let Some(entry) = servers_in(file, host)?.remove(name) else { return Ok(()) };
        if !is_beakr(&entry) {
            (caller.warn)(&format!("The server {name:?} of {} is not beakr, so it stays.", host.title()));
            return Ok(());
        }
        if entry["env"]["BEAKR_API_KEY"].is_string() {
            set_aside(caller, host, &entry)?;
        }
        match is_toml(host) {
            true => file.toml_remove(host.servers_key(), name),
            false => file.json_remove(&[host.servers_key(), name]),
        }
    })
}

/// Every MCP server of a host, by name.
pub fn servers(home: &Home, host: &dyn Host, scope: Scope) -> Result<Object> {
    servers_in(&Edit::open(home, host.config(scope)?)?, host)
}

fn servers_in(file: &Edit, host: &dyn Host) -> Result<Object> {
    let document = if is_toml(host) { file.toml()? } else { file.json()? };
    Ok(document[host.servers_key()].as_object().cloned().unwrap_or_default())
}

fn is_toml(host: &dyn Host) -> bool {
    host.project_config().is_some_and(|file| file.ends_with(".toml"))
}

/// Whether an entry starts this program, another copy of it, or the Python client.
pub fn is_beakr(entry: &Value) -> bool {
    let command = Path::new(entry["command"].as_str().unwrap_or_default());
    let named = command.file_stem().is_some_and(|stem| stem == "beakr")
        || program().is_ok_and(|program| program == command)
        || arguments(entry).any(|word| word == "beakr" || word.starts_with("beakr-cli") || word == "beakr_cli");
    named && arguments(entry).any(|word| word == "mcp")
}

/// Keeps a copy of an entry that is about to go. A key is shown only once, so the entry may be its only record.
fn set_aside(caller: &Caller<'_>, host: &dyn Host, entry: &Value) -> Result<()> {
    if caller.writes != Writes::Send {
        return Ok(());
    }
    let text = format!("{entry:#}\n");
    let name = format!("{}-{}.json", host.id(), &beakr_sdk::auth::sha256(&text)[..8]);
    let path = caller.settings.home().join("replaced").join(name);
    files::write_private(&path, text)?;
    let key = if entry["env"]["BEAKR_API_KEY"].is_string() {
        " To keep using its key, run `beakr auth login --with-api-key`."
    } else {
        ""
    };
    (caller.warn)(&format!("The earlier entry of {} is saved in {}.{key}", host.title(), path.display()));
    Ok(())
}

fn copied(name: &str) -> Option<String> {
    let value = variable(name)?;
    // The host starts the server in a directory of its own choosing.
    if name.ends_with("_FILE") { Some(std::path::absolute(value).ok()?.display().to_string()) } else { Some(value) }
}

fn arguments(entry: &Value) -> impl Iterator<Item = &str> {
    entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str)
}
