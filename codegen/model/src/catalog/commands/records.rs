//! The records of a program: one for each word of its tree, which leads to the words that may follow.

use std::collections::{BTreeMap, BTreeSet};

use beakr_catalog::{Writer, keys, reference};
use serde_json::{Value, json};

use super::{App, Arg, ArgKind, Command, Group, Role};
use crate::{catalog::sparse, model::Api};

/// The program with these groups and commands. It leads to the records of the operations of `api`.
pub fn program(api: &Api, app: &App, groups: &[Group], commands: &[Command]) -> Writer {
    let ids: BTreeSet<_> = api.operations.iter().map(|operation| operation.id()).collect();
    let mut words = Vec::from_iter(groups.iter().map(|group| (&*group.path, &group.about, group.hidden, json!({}))));
    for command in commands {
        let id = |name: &String| ids.get(name).cloned().or_else(|| Some(api.operation(name)?.id()));
        let operation = command.operation.as_ref().and_then(id).map(|id| reference(&id));
        let below = sparse(json!({"declaration": declaration(app, command), "operation": operation}));
        let hidden = |path| command.hidden || command.aliases.contains(path);
        words.extend(command.paths().map(|path| (&**path, &command.about, hidden(path), below.clone())));
    }
    let key = |path: &str| format!("{}{path}", keys::COMMANDS);
    let node = |name: &str, about: &str, hidden: bool, path: &str| {
        sparse(json!({"name": name, "about": prose(about), "hidden": hidden, "below": reference(&key(path))}))
    };
    let mut children = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (path, about, hidden, _) in &words {
        let (parent, word) = path.rsplit_once(' ').unwrap_or(("", path));
        children.entry(parent).or_default().insert(word, node(word, about, *hidden, path));
    }
    let mut catalog = Writer::default();
    for (path, mut below) in words.into_iter().map(|(path, .., below)| (path, below)).chain([("", json!({}))]) {
        below["children"] = children.get(path).into_iter().flat_map(BTreeMap::values).cloned().collect();
        catalog.add(&key(path), &below);
    }
    let switches = |helps: &BTreeMap<String, String>| {
        Value::from_iter(helps.iter().map(|(flag, help)| json!({"flag": format!("--{flag}"), "help": help})))
    };
    let args = commands.iter().flat_map(|command| &command.args);
    let never_fails: BTreeSet<_> =
        args.filter(|arg| arg.role == Some(Role::NeverFails)).flat_map(Arg::spellings).collect();
    let program = json!({
        "root": node(&app.name, &app.about, false, ""),
        "start_here": app.start_here,
        "for_agents": app.for_agents,
        "api": app.api,
        "switches": switches(&app.switches),
        "options": switches(&app.options),
        "never_fails": never_fails,
    });
    catalog.add(keys::PROGRAM, &program);
    catalog
}

/// What the runtime reads a command from: the model, less what its node holds.
fn declaration(app: &App, command: &Command) -> Value {
    let mut json = without(json!(command), &["also", "aliases", "hidden", "operation"]);
    (json["about"], json["details"]) = (prose(&command.about).into(), prose(&command.details).into());
    json["args"] = command.args.iter().map(|each| arg(app, command, each)).collect();
    json
}

fn arg(app: &App, command: &Command, arg: &Arg) -> Value {
    let keys = |flags: &[String]| {
        let named = command.args.iter().filter(|other| flags.contains(&other.flag) && other.key != arg.key);
        json!(named.map(|other| &other.key).collect::<Vec<_>>())
    };
    let resolver = app.resolver(arg.resolve.as_ref());
    let usual = resolver.filter(|resolver| resolver.flag == arg.flag && arg.many != Some(true));
    let mut json = json!(arg);
    json["help"] = prose(&arg.help).into();
    json["short"] = json!(arg.short.filter(|_| !arg.is_positional()));
    json["complete"] = json!(app.complete.get(&arg.value_name).filter(|_| arg.kind == Some(ArgKind::Text)));
    json["value"] = json!(arg.value.as_ref().map(ToString::to_string));
    json["first"] = json!(resolver.is_some_and(|resolver| resolver.first));
    json["otherwise"] = json!(usual.and_then(|resolver| resolver.otherwise.as_ref()));
    (json["conflicts"], json["requires"]) = (keys(&arg.conflicts), keys(&arg.requires));
    let mut json = without(json, &["field"]);
    if let Some(default) = &arg.default {
        json["default"] = default.as_str().map_or_else(|| default.to_string(), Into::into).into();
    }
    json
}

/// `object`, less these keys and those that have the runtime's default.
fn without(mut object: Value, keys: &[&str]) -> Value {
    let defaults = [json!(null), json!(false), json!(""), json!([]), json!({})];
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, value| !keys.contains(&key.as_str()) && !defaults.contains(value));
    }
    object
}

/// A document's words, with nothing in them that a terminal would act on when help prints them.
fn prose(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}
