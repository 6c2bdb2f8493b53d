//! A command and its arguments. Each field is a key of the declaration.

use std::collections::BTreeMap;

use beakr_catalog::{Builtin, Role};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Error as _},
};
use serde_json::{Map, Value};

/// A word that only leads to other commands.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    /// Its words after the program's name.
    pub path: String,
    /// One line on what it holds.
    pub about: String,
    /// It works, and is left out of help and completion.
    #[serde(default)]
    pub hidden: bool,
}

/// A command. `docs/declarations.md` explains the keys that declare one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Command {
    /// Its words after the program's name.
    pub path: String,
    /// Other paths that run it and are listed in help.
    pub also: Vec<String>,
    /// Other paths that run it and are not listed.
    pub aliases: Vec<String>,
    /// It works, and is left out of help and completion.
    pub hidden: bool,
    /// One line on what it does; by default the operation's summary.
    pub about: String,
    /// More help.
    pub details: String,
    /// Command lines for help, each without the program's name.
    pub examples: Vec<String>,
    /// The `area.method` that its arguments are bound to.
    pub operation: Option<String>,
    /// An operation that is sent in place of that one, if the arguments give every input that it requires.
    pub prefer: Option<String>,
    /// An operation that is read first, where the main one replaces a whole: the body keeps what no argument changes.
    pub merges: Option<String>,
    /// Another operation, and when it is sent in place of the main one.
    pub instead: Option<Instead>,
    /// Settings that are read first, so that it asks before it loosens one. It adds `--yes`.
    pub protects: Option<Protects>,
    /// The input that, while it is `true`, has the server only say what it would do. The request then counts as a read.
    pub previews: Option<String>,
    /// How to go on, where the server does the write in batches: the fields of the runtime's `Batches`.
    pub batches: Option<Value>,
    /// The other operations that its flow calls.
    pub uses: Vec<String>,
    /// An operation that only a server which can run it has, where its own are served by others too. It is for help.
    pub needs: Option<String>,
    /// Its arguments.
    #[serde(deserialize_with = "entries")]
    pub args: Vec<Arg>,
    /// Inputs with a fixed value, unless an argument sets them.
    pub set: Map<String, Value>,
    /// Flags, of which at least one must be given. `a+b` stands for both.
    pub one_of: Vec<String>,
    /// What to say if none of those is given, or nothing to merge.
    pub lacking: Option<String>,
    /// The question to ask first. It adds `--yes`.
    pub confirm: Option<String>,
    /// The field that holds the rows to show: of the reply, or of each row of a list, which is then their `parent`.
    pub rows: Option<String>,
    /// The columns of a table, or the fields of a record, at a terminal.
    #[serde(deserialize_with = "entries")]
    pub columns: Vec<Column>,
    /// The cells of each line in a pipe. One that has a gap is left out, unless it is only a slot.
    pub line: Vec<String>,
    /// Text to print in place of a record.
    pub show: Option<String>,
    /// What to say when there is no row.
    pub empty: Option<String>,
    /// What the reply says beside what is shown, for standard error. A line that has a gap is left out.
    pub remarks: Vec<String>,
    /// What to tell a person when it has worked.
    pub done: Option<String>,
    /// The command to suggest next.
    pub next: Option<String>,
    /// The function that makes a view of the reply, where these keys will not do.
    pub view: Option<String>,
    /// Its view runs under `--json` too, to add to the data or to fail. A list is then always read whole.
    pub always: bool,
    /// The function that runs it, where one request will not do.
    pub flow: Option<String>,
    /// What the runtime does in place of a flow.
    pub builtin: Option<Builtin>,
    /// It was made from an operation, and mirrors the contract exactly.
    #[serde(skip_deserializing)]
    pub generated: bool,
}

/// Another operation for a command to send.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Instead {
    /// Its `area.method`. It gets the inputs of the same names, and an argument that it cannot take is refused.
    pub operation: String,
    /// The flags, any of which chooses it.
    pub when: Vec<String>,
    /// Its names for inputs of the main operation. An empty name drops one.
    pub renames: BTreeMap<String, String>,
    /// The view of its reply, in place of the command's.
    pub view: Option<String>,
}

/// Settings that protect something.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Protects {
    /// The operation that reads them. The other keys name fields of its reply.
    pub read: String,
    /// Unless this is set and not `false`, the server lacks the feature.
    pub available: String,
    /// Unless this is `true`, the caller may not change them.
    pub allowed: String,
    /// What loosening one leads to.
    pub warning: String,
    /// Each setting.
    pub rules: Vec<Rule>,
}

/// One of those settings.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// Its path in the request.
    pub field: String,
    /// Its path in the reply, if that is another.
    pub now: Option<String>,
    /// Its values from loose to strict, as `a|b < c`. With none it is a number, and less is looser.
    pub order: String,
    /// In place of the `available` of them all.
    pub available: Option<String>,
}

/// A column of a table, or a field of a record.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Column {
    /// What it is called.
    pub label: String,
    /// What it holds; by default the field of that name.
    pub text: Option<String>,
}

/// An argument. What a declaration leaves out comes from the contract.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Arg {
    /// The wire name of the input that it sets.
    pub field: Option<String>,
    /// Where in the body its value goes, as a dotted path whose keys may be the `{slots}` of other arguments. A name
    /// with no dot may be one that the server takes and the contract leaves out.
    pub into: Option<String>,
    /// Inputs that get a fixed value when it is given.
    pub also_sets: Map<String, Value>,
    /// What it means to the runtime.
    pub role: Option<Role>,
    /// Its long name; by default the field's.
    pub flag: String,
    /// It is given by position; by default, if the field is part of the path.
    pub positional: Option<bool>,
    /// Its one-letter name.
    pub short: Option<char>,
    /// Other long or one-letter names.
    pub aliases: Vec<String>,
    /// What it takes.
    #[serde(rename(deserialize = "type"))]
    pub kind: Option<ArgKind>,
    /// The only values that it takes.
    pub choices: Vec<String>,
    /// It may be repeated.
    pub many: Option<bool>,
    /// It must be given, or found by its resolver.
    pub required: Option<bool>,
    /// The value when it is not given.
    pub default: Option<Value>,
    /// The least number that it takes.
    pub min: Option<i64>,
    /// The greatest number that it takes.
    pub max: Option<i64>,
    /// Makes it a switch that sets its field to this, or adds this to it if the field is a list.
    pub value: Option<Value>,
    /// What to send for each of its choices. Here and in `value`, the text `null` is JSON's.
    pub maps: Map<String, Value>,
    /// Makes each value an object with these keys, parted by `=`, in the list that its field holds.
    pub entry: Vec<String>,
    /// Fixed fields of each such object. One whose first key is in the list already is laid over that one.
    pub entry_sets: Map<String, Value>,
    /// One word may hold several values, with commas between.
    pub commas: bool,
    /// It is refused unless the server's own document lists its input, since another server might ignore it.
    pub if_listed: bool,
    /// Its help.
    pub help: String,
    /// What help calls its value.
    pub value_name: String,
    /// It works, and is left out of help and completion.
    pub hidden: bool,
    /// It takes everything that follows, flags included.
    pub trailing: bool,
    /// The function that turns a name into an id.
    pub resolve: Option<String>,
    /// Flags that cannot be given with it.
    pub conflicts: Vec<String>,
    /// Flags that must be given with it.
    pub requires: Vec<String>,
    /// Its Rust name: the key of its value, and its field in a flow's arguments.
    #[serde(skip_deserializing)]
    pub key: String,
    /// The position of its field among the operation's inputs.
    #[serde(skip_deserializing)]
    pub input: Option<usize>,
}

/// What an argument takes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ArgKind {
    /// Text.
    #[default]
    Text,
    /// The path of a file or folder.
    Path,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// Nothing: it is on or absent.
    Switch,
    /// Nothing: `--x`, `--no-x` or absent.
    Toggle,
    /// JSON, `@file`, or `-` for standard input.
    Json,
}

impl Arg {
    /// Whether it is given by position.
    pub fn is_positional(&self) -> bool {
        self.positional == Some(true)
    }

    /// Every `--long` and `-s` spelling that it answers to.
    pub fn spellings(&self) -> Vec<String> {
        if self.is_positional() {
            return Vec::new();
        }
        let negated = (self.kind == Some(ArgKind::Toggle)).then(|| format!("no-{}", self.flag));
        let names = self
            .short
            .map(String::from)
            .into_iter()
            .chain([self.flag.clone()])
            .chain(negated)
            .chain(self.aliases.clone());
        names
            .map(|name| if name.len() == 1 && name != self.flag { format!("-{name}") } else { format!("--{name}") })
            .collect()
    }
}

impl Command {
    /// Every path that runs it.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        [&self.path].into_iter().chain(&self.also).chain(&self.aliases)
    }
}

impl From<String> for Arg {
    fn from(field: String) -> Self {
        Self { field: Some(field), ..Self::default() }
    }
}

impl From<String> for Column {
    fn from(label: String) -> Self {
        Self { label, text: None }
    }
}

/// Each entry is a table, or just the name of a field.
fn entries<'de, D: Deserializer<'de>, T: From<String> + DeserializeOwned>(list: D) -> Result<Vec<T>, D::Error> {
    let read = |entry| match entry {
        Value::String(field) => Ok(field.into()),
        table => serde_json::from_value(table).map_err(D::Error::custom),
    };
    Vec::<Value>::deserialize(list)?.into_iter().map(read).collect()
}
