//! One side of a comparison.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{
    Result,
    model::Api,
    read::{self, Names},
};

/// One side of a comparison.
#[derive(Debug, Clone)]
pub struct Contract {
    /// Its model.
    pub api: Api,
    /// Its documents as OpenAPI 3, in which the wire is compared. An operation is looked for in each in turn.
    pub documents: Vec<Value>,
    /// The commands and tools that are built on it, if it belongs to a project.
    pub declared: Option<Declared>,
}

/// The declared commands and tools, as they build against one contract.
#[derive(Debug, Clone, Default)]
pub struct Declared {
    /// Each command, flag, tool and tool parameter, in words.
    pub items: BTreeSet<String>,
    /// Why a declaration does not build.
    pub faults: BTreeSet<String>,
}

impl Declared {
    /// Joins a part to its owner, as in "flag `--all` of the command `beakr files ls`".
    const PART_OF: &str = " of the ";

    /// The items for a command or tool, and for each of its flags or parameters.
    pub fn items(owner: String, kind: &str, parts: &[String]) -> Vec<String> {
        let parts = parts.iter().map(|part| format!("{kind} `{part}`{}{owner}", Self::PART_OF));
        parts.chain([owner.clone()]).collect()
    }

    /// The items that `other` lacks. Where it lacks an owner, the parts go without saying.
    pub(super) fn beyond<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        let is_news =
            |item: &&String| item.split_once(Self::PART_OF).is_none_or(|(_, owner)| other.items.contains(owner));
        self.items.difference(&other.items).filter(is_news)
    }
}

impl Contract {
    /// Any document, with nothing declared on it.
    pub fn of(document: Value, names: &Names) -> Result<Self> {
        let document = read::upgraded(&document)?.into_owned();
        Ok(Self { api: read::api(&document, names)?, documents: vec![document], declared: None })
    }
}
