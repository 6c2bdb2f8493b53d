//! The entry in a host's config that starts `beakr mcp`.

use std::path::{Path, PathBuf};

use beakr_sdk::{
    DEFAULT_BASE_URL, Error, ErrorKind, Result, Writes,
    auth::{Home, Settings, variable},
    files,
    runtime::Object,
    text,
};
use serde_json::{Value, json};

use super::{
    edit::{Change, Edit},
    hosts::{Host, Scope},
};
use crate::Context;

/// Research may take 170 seconds, and Codex gives up after 60 unless told otherwise.
const CODEX_TOOL_TIMEOUT: u64 = 180;
/// Settings that are copied into the entry when they are set, since a host may start with no shell profile.
const COPIED: [&str; 3] = ["BEAKR_NO_KEYRING", "BEAKR_ORG_ID", "BEAKR_SERVICE_ACCOUNT_FILE"];
/// Settings that an earlier entry does not pass on to its replacement.
const REPLACED: [&str; 5] = ["BEAKR_API_KEY", "BEAKR_API_URL", "BEAKR_BASE_URL", "BEAKR_HOME", "BEAKR_LOCAL"];

/// What a user chooses about an entry.
pub struct Entry {
    pub name: String,
    pub project: Option<String>,
    pub agent: Option<String>,
}

/// One host's list of MCP servers.
pub struct Servers {
    host: Host,
    file: Edit,
}

impl Entry {
    pub fn install(&self, cx: &Context, host: Host, scope: Scope, force: bool) -> Result<Change> {
        let (settings, name) = (cx.settings()?, &self.name);
        let mut servers = Servers::open(settings.home(), host, scope)?;
        let earlier = servers.all()?.remove(name).unwrap_or_default();
        let foreign = !earlier.is_null() && !is_beakr(&earlier);
        if foreign && !force {
            let message =
                format!("{} already has a server named {name:?} that is not beakr.", host.config(scope)?.display());
            return Err(Error::new(ErrorKind::Conflict, message).with_fix("choose another --name, or pass --force"));
        }
        servers.set(name, &self.value(settings, host, if force { &Value::Null } else { &earlier })?)?;
        if foreign || earlier["env"]["BEAKR_API_KEY"].is_string() {
            set_aside(cx, host, &earlier)?;
        }
        servers.file.save(cx.globals.writes())
    }

    /// The entry as a config file of its own would hold it: as JSON, and in the host's format.
    pub fn snippet(&self, settings: &Settings, host: Host) -> Result<(Value, String)> {
        let value = self.value(settings, host, &Value::Null)?;
        let document = json!({servers_key(host): {&self.name: value}});
        let text = match host {
            Host::Codex => super::edit::toml_table(servers_key(host), &self.name, &value),
            _ => format!("{document:#}"),
        };
        Ok((document, text))
    }

    /// What the user added to an `earlier` entry stays: other keys, variables, and flags such as `--read-only`.
    fn value(&self, settings: &Settings, host: Host, earlier: &Value) -> Result<Value> {
        self.check(host)?;
        // Refuses an address with a password in it, before that is written anywhere.
        settings.builder().build()?;
        let flags = arguments(earlier).skip_while(|word| *word != "mcp").skip(1).filter(|word| *word != "--local");
        let args: Vec<_> = ["mcp"].into_iter().chain(settings.is_local().then_some("--local")).chain(flags).collect();

        let mut env = earlier["env"].as_object().cloned().unwrap_or_default();
        env.retain(|name, _| !REPLACED.contains(&name.as_str()));
        let address = Some(settings.base_url()).filter(|address| !settings.is_local() && *address != DEFAULT_BASE_URL);
        let home = Some(settings.home()).filter(|home| !home.is_default());
        let chosen = [
            ("BEAKR_BASE_URL", address.map(Into::into)),
            ("BEAKR_HOME", home.map(|home| home.path().display().to_string())),
            ("BEAKR_PROJECT_ID", self.project.clone()),
            ("BEAKR_AGENT", self.agent.as_deref().map(text::label)),
        ];
        for (name, value) in chosen.into_iter().chain(COPIED.map(|name| (name, copied(name)))) {
            env.extend(value.map(|value| (name.into(), value.into())));
        }

        let mut entry = earlier.as_object().cloned().unwrap_or_default();
        entry.insert("command".into(), program()?.display().to_string().into());
        entry.insert("args".into(), args.into());
        entry.insert("env".into(), env.into());
        entry.retain(|key, value| key != "env" || *value != json!({}));
        if host == Host::Codex {
            entry.entry("tool_timeout_sec").or_insert(CODEX_TOOL_TIMEOUT.into());
            // Codex passes on only the variables that it is told to, and the keychain is found through these.
            if cfg!(target_os = "linux") {
                entry.entry("env_vars").or_insert(json!(["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"]));
            }
        }
        Ok(entry.into())
    }

    fn check(&self, host: Host) -> Result<()> {
        // Gemini CLI splits a tool's full name at underscores.
        let (signs, in_words) =
            if host == Host::Gemini { ("-", "and hyphens") } else { ("-_", "hyphens and underscores") };
        let allowed = |c: char| c.is_ascii_alphanumeric() || signs.contains(c);
        if (1..=64).contains(&self.name.len()) && self.name.chars().all(allowed) {
            return Ok(());
        }
        Err(Error::usage(format!("{} cannot have a server named {:?}.", host.title(), self.name))
            .with_fix(format!("use up to 64 letters, digits, {in_words}")))
    }
}

/// Removes the entry with this name, if it starts beakr.
pub fn uninstall(cx: &Context, host: Host, scope: Scope, name: &str) -> Result<Change> {
    let mut servers = Servers::open(cx.settings()?.home(), host, scope)?;
    match servers.all()?.get(name) {
        Some(entry) if is_beakr(entry) => {
            if entry["env"]["BEAKR_API_KEY"].is_string() {
                set_aside(cx, host, entry)?;
            }
            servers.remove(name)?;
        }
        Some(_) => cx.out.warn(&format!("The server {name:?} of {} is not beakr, so it stays.", host.title())),
        None => {}
    }
    servers.file.save(cx.globals.writes())
}

impl Servers {
    pub fn open(home: &Home, host: Host, scope: Scope) -> Result<Self> {
        Ok(Self { host, file: Edit::open(home, host.config(scope)?)? })
    }

    /// Every entry, by name.
    pub fn all(&self) -> Result<Object> {
        let document = if self.host == Host::Codex { self.file.toml()? } else { self.file.json()? };
        Ok(document[servers_key(self.host)].as_object().cloned().unwrap_or_default())
    }

    fn set(&mut self, name: &str, entry: &Value) -> Result<()> {
        match self.host {
            Host::Codex => self.file.toml_set(servers_key(self.host), name, entry),
            _ => self.file.json_set(&[servers_key(self.host), name], entry),
        }
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        match self.host {
            Host::Codex => self.file.toml_remove(servers_key(self.host), name),
            _ => self.file.json_remove(&[servers_key(self.host), name]),
        }
    }
}

/// Whether an entry starts this program, another copy of it, or the Python client.
pub fn is_beakr(entry: &Value) -> bool {
    let command = Path::new(entry["command"].as_str().unwrap_or_default());
    let named = command.file_stem().is_some_and(|stem| stem == "beakr")
        || program().is_ok_and(|program| program == command)
        || arguments(entry).any(|word| word == "beakr" || word.starts_with("beakr-cli") || word == "beakr_cli");
    named && arguments(entry).any(|word| word == "mcp")
}

/// The absolute path of this program.
pub fn program() -> Result<PathBuf> {
    std::env::current_exe().map_err(|cause| Error::io("find", "this program", cause))
}

/// Keeps a copy of an entry that is about to go. A key is shown only once, so the entry may be its only record.
fn set_aside(cx: &Context, host: Host, entry: &Value) -> Result<()> {
    if cx.globals.writes() != Writes::Send {
        return Ok(());
    }
    let text = format!("{entry:#}\n");
    let name = format!("{}-{}.json", host.id(), &beakr_sdk::auth::sha256(&text)[..8]);
    let path = cx.settings()?.home().join("replaced").join(name);
    files::write_private(&path, text)?;
    let key = if entry["env"]["BEAKR_API_KEY"].is_string() {
        " To keep using its key, run `beakr auth login --with-api-key`."
    } else {
        ""
    };
    cx.out.warn(&format!("The earlier entry of {} is saved in {}.{key}", host.title(), path.display()));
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

fn servers_key(host: Host) -> &'static str {
    if host == Host::Codex { "mcp_servers" } else { "mcpServers" }
}
