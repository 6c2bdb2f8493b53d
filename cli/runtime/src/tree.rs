//! Commands as data. The generator's `catalog::commands` explains each field, with the key that declares it.

use std::collections::BTreeMap;

use beakr_runtime::{
    Batches, Field, Operation, Shape,
    catalog::{Builtin, Lazy, Load, Reader, Role, load_structs},
};
use serde::Deserialize;
use serde_json::Value;

/// One word of the tree: a group, a command, or both.
#[derive(Debug, Clone, Copy)]
pub struct Node {
    /// The word.
    pub name: &'static str,
    /// One line on what it does or holds.
    pub about: &'static str,
    /// It is left out of help and completion.
    pub hidden: bool,
    pub(crate) below: &'static Lazy<Below>,
}

/// What is read of a node only if it is named.
pub(crate) struct Below {
    pub command: Option<&'static Command>,
    pub children: &'static [Node],
}

load_structs! { Node { name, about, hidden, below } }

impl Load for Below {
    fn load(value: &Value, from: &'static Reader) -> Option<Self> {
        let command = match from.part::<Option<&'static Value>>(&value["declaration"])? {
            Some(json) => {
                Some(Command { operation: from.part(&value["operation"])?, ..Command::deserialize(json).ok()? })
            }
            None => None,
        };
        Some(Self { command: command.map(|it| &*Box::leak(Box::new(it))), children: from.part(&value["children"])? })
    }
}

impl Node {
    /// Its command, unless it is only a group.
    pub fn command(&self) -> Option<&'static Command> {
        self.below.command
    }

    /// The words that may follow it.
    pub fn children(&self) -> &'static [Self] {
        self.below.children
    }

    /// The children that help lists.
    pub fn listed(&self) -> impl Iterator<Item = &'static Self> + use<> {
        self.children().iter().filter(|child| !child.hidden)
    }
}

/// A compiled declaration.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Command {
    pub path: &'static str,
    pub about: &'static str,
    pub details: &'static str,
    pub examples: Vec<&'static str>,
    pub args: Vec<Arg>,
    #[serde(skip)]
    pub operation: Option<&'static Operation>,
    pub set: beakr_runtime::Object,
    pub uses: Vec<&'static str>,
    pub needs: Option<&'static str>,
    pub one_of: Vec<&'static str>,
    pub lacking: Option<&'static str>,
    pub prefer: Option<&'static str>,
    pub merges: Option<&'static str>,
    pub instead: Option<Instead>,
    pub protects: Option<Protects>,
    pub previews: Option<&'static str>,
    pub batches: Option<Batches>,
    pub confirm: Option<&'static str>,
    pub rows: Option<&'static str>,
    pub columns: Vec<Column>,
    pub line: Vec<&'static str>,
    pub show: Option<&'static str>,
    pub empty: Option<&'static str>,
    pub remarks: Vec<&'static str>,
    pub done: Option<&'static str>,
    pub next: Option<&'static str>,
    pub view: Option<&'static str>,
    pub always: bool,
    pub flow: Option<&'static str>,
    pub builtin: Option<Builtin>,
    pub generated: bool,
}

impl Command {
    /// The input that `arg` sets.
    pub fn field(&self, arg: &Arg) -> Option<&'static Field> {
        self.operation?.inputs.get(arg.input?)
    }

    /// The shape of the input that `arg` sets, or of the field inside one.
    pub(crate) fn shape(&self, arg: &Arg) -> Option<&'static Shape> {
        let Some(path) = arg.into.filter(|_| self.generated) else { return Some(&self.field(arg)?.shape) };
        let mut names = path.split('.');
        let outer = self.operation?.input(names.next()?)?;
        let inside = |owner: &'static Field, name| match owner.shape.resolved() {
            beakr_runtime::Kind::Object { fields, .. } => fields.iter().find(|field| field.name == name),
            _ => None,
        };
        Some(&names.try_fold(outer, inside)?.shape)
    }

    /// Whether it does no more than send its operation and show the reply.
    pub fn is_single_request(&self) -> bool {
        self.flow.is_none() && self.builtin.is_none()
    }

    /// Whether it prints replies as they came.
    pub fn is_raw(&self) -> bool {
        self.generated || self.builtin == Some(Builtin::Request)
    }
}

/// Another operation for a command to send.
#[derive(Debug, Deserialize)]
#[allow(missing_docs)]
pub struct Instead {
    pub operation: &'static str,
    pub when: Vec<&'static str>,
    pub renames: BTreeMap<&'static str, &'static str>,
    pub view: Option<&'static str>,
}

/// Settings that protect something.
#[derive(Debug, Deserialize)]
#[allow(missing_docs)]
pub struct Protects {
    pub read: &'static str,
    pub available: &'static str,
    pub allowed: &'static str,
    pub warning: &'static str,
    pub rules: Vec<Rule>,
}

/// One of those settings.
#[derive(Debug, Deserialize)]
#[allow(missing_docs)]
pub struct Rule {
    pub field: &'static str,
    pub now: Option<&'static str>,
    pub order: &'static str,
    pub available: Option<&'static str>,
}

/// A column of a table, or a field of a record.
#[derive(Debug, Deserialize)]
#[allow(missing_docs)]
pub struct Column {
    pub label: &'static str,
    pub text: Option<&'static str>,
}

/// A compiled argument.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Arg {
    pub key: &'static str,
    pub flag: &'static str,
    pub short: Option<char>,
    pub aliases: Vec<&'static str>,
    pub help: &'static str,
    pub value_name: &'static str,
    pub kind: Kind,
    pub role: Option<Role>,
    pub choices: Vec<&'static str>,
    pub complete: Option<&'static str>,
    pub min: Option<i64>,
    pub max: Option<i64>,
    pub default: Option<&'static str>,
    /// As JSON, since `null` is a value too.
    pub value: Option<&'static str>,
    pub maps: beakr_runtime::Object,
    pub entry: Vec<&'static str>,
    pub entry_sets: beakr_runtime::Object,
    pub commas: bool,
    pub if_listed: bool,
    pub input: Option<usize>,
    pub into: Option<&'static str>,
    pub also_sets: beakr_runtime::Object,
    pub resolve: Option<&'static str>,
    pub first: bool,
    pub otherwise: Option<&'static str>,
    pub conflicts: Vec<&'static str>,
    pub requires: Vec<&'static str>,
    pub positional: bool,
    pub many: bool,
    pub required: bool,
    pub hidden: bool,
    pub trailing: bool,
}

impl Arg {
    /// Whether its value goes to its field unchanged, so that the field can judge it.
    pub(crate) fn is_sent_as_given(&self) -> bool {
        let is_reshaped = self.value.is_some() || !self.maps.is_empty() || !self.entry.is_empty();
        self.resolve.is_none() && !is_reshaped && self.role != Some(Role::Attachment)
    }

    /// How a message names it.
    pub fn label(&self) -> String {
        if self.positional { self.value_name.into() } else { format!("--{}", self.flag) }
    }

    /// Whether a person must type it. A resolver may find a flag's value by itself.
    pub fn must_be_typed(&self) -> bool {
        self.required && (self.positional || self.resolve.is_none())
    }
}

/// What an argument takes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Kind {
    #[default]
    Text,
    Path,
    Integer,
    Number,
    Switch,
    Toggle,
    Json,
}

pub(crate) fn literal(json: &str) -> Value {
    serde_json::from_str(json).expect("the generator wrote this JSON")
}
