//! Inputs that the engine takes beyond the contract. Its OpenAPI document lists them, which is how clients know.

use beakr_sdk::{
    api::{documents, files, folders, knowledge, projects, uploads},
    runtime::{Described, Object, Operation},
};
use serde_json::{Value, json};

use crate::{Fault, Result};

struct Extension {
    name: &'static str,
    kind: &'static str,
    operations: &'static [&'static Described],
    description: &'static str,
}

static SEARCHES: &[&Described] = &[&knowledge::RESEARCH, &knowledge::SEARCH, &documents::SEARCH];

static EXTENSIONS: &[Extension] = &[
    Extension {
        name: "only_stale",
        kind: "boolean",
        operations: &[&knowledge::PAGES],
        description: "Only the pages that cite words which have since changed or gone, or a superseded document.",
    },
    Extension {
        name: "only_written",
        kind: "boolean",
        operations: &[&knowledge::PAGES],
        description: "Leave out the pages that only mirror a file.",
    },
    Extension {
        name: "path_prefix",
        kind: "string",
        operations: SEARCHES,
        description: "Only files in this folder, or the file with this path.",
    },
    Extension {
        name: "updated_since",
        kind: "string",
        operations: SEARCHES,
        description: "Only files and pages last changed at or after this RFC 3339 time.",
    },
    Extension {
        name: "updated_before",
        kind: "string",
        operations: SEARCHES,
        description: "Only files and pages last changed before this RFC 3339 time.",
    },
    Extension {
        name: "explain",
        kind: "boolean",
        operations: &[&knowledge::SEARCH, &documents::SEARCH],
        description: "Give each hit an `explanation`: the steps of the ranking, and its score after each.",
    },
    Extension {
        name: "expected_sha256",
        kind: "string",
        operations: &[&uploads::COMPLETE, &files::UPDATE, &files::DELETE],
        description: "Go on only if the file has this content, or with an empty value if there is none. Each file of \
                      a batch takes it too.",
    },
    Extension {
        name: "move_to",
        kind: "string",
        operations: &[&files::UPDATE],
        description: "The file's new path. A file in the trash comes back there.",
    },
    Extension {
        name: "move_below",
        kind: "string",
        operations: &[&files::UPDATE],
        description: "The id of the folder that `move_to` starts in.",
    },
    Extension {
        name: "to_trash",
        kind: "boolean",
        operations: &[&files::DELETE],
        description: "Keep the file in the trash for 30 days.",
    },
    Extension {
        name: "in_trash",
        kind: "boolean",
        operations: &[&files::LIST],
        description: "List the files in the trash, and no others.",
    },
    Extension {
        name: "with_name",
        kind: "string",
        operations: &[&files::LIST],
        description: "Only the files whose path ends in this name.",
    },
    Extension {
        name: "only_empty",
        kind: "boolean",
        operations: &[&folders::DELETE],
        description: "Refuse a folder that holds anything, and leave the trash as it is.",
    },
    Extension {
        name: "of_file",
        kind: "boolean",
        operations: &[&knowledge::PAGE_BY_TITLE],
        description: "The title is a file's path: give the page that mirrors that file.",
    },
    Extension {
        name: "with_id",
        kind: "string",
        operations: &[&projects::CREATE],
        description: "The id that the project is to have, as a teammate's binding names it.",
    },
];

fn of(operation: &Operation) -> impl Iterator<Item = &'static Extension> {
    let is_it = |own: &&Described| own.shares_route(operation) && own.selector == operation.selector;
    EXTENSIONS.iter().filter(move |extension| extension.operations.iter().any(is_it))
}

/// Whether `operation` takes this input although the contract does not say so.
pub fn takes(operation: &Operation, input: &str) -> bool {
    of(operation).any(|extension| extension.name == input)
}

/// The engine's OpenAPI document with those inputs.
pub fn listed_in(document: &str) -> Result<String> {
    let mut document: Value = serde_json::from_str(document)?;
    for Extension { name, kind, operations, description } in EXTENSIONS {
        for operation in *operations {
            let entry = &mut document["paths"][operation.path][operation.method.to_lowercase()];
            let schema = json!({"type": kind, "description": description});
            match entry.get_mut("parameters").and_then(Value::as_array_mut).filter(|_| operation.body.is_none()) {
                Some(parameters) => parameters.push(json!({"name": name, "in": "query", "schema": schema})),
                None => entry["requestBody"]["content"]["application/json"]["schema"]["properties"][name] = schema,
            }
        }
    }
    Ok(document.to_string())
}

/// Those that one request gives.
pub struct Extensions(Object);

impl Extensions {
    pub fn of(operation: &Operation, query: &str, body: &Value) -> Result<Self> {
        let mut given = Object::new();
        for Extension { name, kind, .. } in of(operation) {
            let in_query = url::form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name);
            let value = match (in_query, *kind) {
                (Some((_, text)), "boolean") => text.parse::<bool>().map_or_else(|_| text.into(), Value::from),
                (Some((_, text)), _) => text.into(),
                (None, _) => body[name].clone(),
            };
            match (&value, *kind) {
                (Value::Null, _) => {}
                (Value::String(_), "string") | (Value::Bool(_), "boolean") => _ = given.insert((*name).into(), value),
                _ => return Err(Fault::invalid(format!("{name} must be a {kind}."))),
            }
        }
        Ok(Self(given))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| *value == true)
    }
}
