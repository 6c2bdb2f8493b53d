//! What a file of tool declarations may say.

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::model::Operation;

/// `app.toml`: one server, and the conventions of its declarations.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct App {
    /// The name of the server, and of its command line.
    pub name: String,
    /// What prose calls the API.
    pub title: String,
    /// The start of the server's instructions.
    pub introduction: String,
    /// The key of `_meta` that tells a host the tier of each tool.
    pub tier_key: Option<String>,
    /// A tool with no template runs the function of its name, where otherwise it shows the reply as it came.
    pub handlers: bool,
    pub(super) resolver: Vec<Resolver>,
}

/// The resolvers that the server has, and the other names of a parameter that uses one.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Resolver {
    pub names: Vec<String>,
    #[serde(default)]
    pub aliases: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File<'a> {
    #[serde(default)]
    pub tier: Tier,
    #[serde(default)]
    pub tool: Vec<Tool<'a>>,
}

/// When a tool is listed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// In the small listing too.
    #[default]
    Eager,
    /// Only in the full listing, or once it has been searched for.
    Discovery,
}

/// What a host may assume about a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hint {
    /// It changes nothing.
    ReadOnly,
    /// It may replace or remove something. That is taken to be so of any write that is not `additive`.
    Destructive,
    /// It only adds.
    Additive,
    /// Calling it twice does no more than calling it once.
    Idempotent,
    /// It reaches systems other than the API.
    OpenWorld,
}

/// A tool that the runtime carries out itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Builtin {
    /// Finds tools and operations by the words in `search`.
    Discover,
    /// Runs the tool or operation `name` with `arguments`: a read if it is `read_only`, else a write, with `confirm`.
    ByName,
}

/// A tool. Each field that is read is a key of the declaration.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool<'a> {
    /// Its name, which is also that of its handler.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// What it does, for an agent that is choosing.
    pub description: String,
    /// Its sentence in the server's instructions.
    pub advice: String,
    /// What a host may assume about it.
    pub hints: Vec<Hint>,
    /// Every operation that it may send, the main one first.
    pub operations: Vec<String>,
    /// One of those, which is sent in place of the main one if it takes every argument and gets all that it requires.
    pub prefer: Option<String>,
    /// Another of those, and when it is sent in place of the main one.
    pub instead: Option<Instead>,
    /// The input that, while it is `true`, has the server only say what it would do.
    pub previews: Option<String>,
    /// How to go on, where the server does the write in batches: the fields of the runtime's `Batches`.
    pub batches: Option<Value>,
    /// It is listed only where these are served. The default is the main operation.
    pub needs: Option<Vec<String>>,
    /// It acts on the server's own machine, so it is not offered over HTTP.
    pub stdio_only: bool,
    /// Its result, with each slot filled from the reply or else the arguments. Of a list of pieces, one after the
    /// first is left out if it has a gap.
    #[serde(deserialize_with = "pieces")]
    pub show: Vec<String>,
    /// The same, for a line for each row of a list.
    #[serde(deserialize_with = "pieces")]
    pub row: Vec<String>,
    /// The field of the reply that holds the rows, where the contract does not say.
    pub rows: Option<String>,
    /// The most rows to show of a list that has no pages.
    pub most: Option<usize>,
    /// Its result when there is no row.
    pub empty: Option<String>,
    /// What the reply says beside its rows. A line that has a gap is left out.
    pub remarks: Vec<String>,
    /// What the runtime does in place of a request.
    pub builtin: Option<Builtin>,
    /// A call of its main operation by name runs this tool instead.
    pub replaces_operation: bool,
    /// Its parameters.
    pub parameters: Vec<Parameter>,
    /// Parameters, of which at least one must have a value.
    pub one_of: Vec<String>,
    /// Fields that are sent with these values, unless a parameter sets them.
    pub set: Map<String, Value>,
    /// Required fields that the handler or the server works out.
    pub supplies: Vec<String>,
    /// The most characters of content in a result.
    pub budget: Option<usize>,
    /// How to ask for less, for a result that was cut.
    pub narrow: Option<String>,
    /// The arguments of a typical call.
    pub example: Map<String, Value>,
    /// When it is listed, which its file says.
    #[serde(skip)]
    pub tier: Tier,
    /// Its `operations`, as the contract has them.
    #[serde(skip)]
    pub sends: Vec<&'a Operation>,
    /// The commands of its main operation, if its route serves many.
    #[serde(skip)]
    pub commands: Vec<&'a Operation>,
    /// It was made from an operation, with a parameter for each input.
    #[serde(skip)]
    pub generated: bool,
}

/// Another operation for a tool to send. An argument that the chosen one cannot take is refused.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Instead {
    /// Its `area.method`.
    pub operation: String,
    /// The parameter that chooses it by being `true`, or as `name=value`.
    pub when: String,
    /// Or the code with which the main operation must fail first.
    pub after: String,
    /// The result, in place of the tool's `show`.
    #[serde(deserialize_with = "pieces")]
    pub show: Vec<String>,
    /// The same, for a line for each row.
    #[serde(deserialize_with = "pieces")]
    pub row: Vec<String>,
}

/// A parameter of a tool. What a declaration leaves out comes from the contract.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// The field that it fills; by default the one of its name.
    pub field: Option<String>,
    /// The JSON type of a parameter that fills no field, and is only read by the handler.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Replaces the contract's description.
    pub about: Option<String>,
    /// It must be given.
    pub required: bool,
    /// The only values that it takes.
    pub values: Option<Vec<String>>,
    /// The value when it is left out.
    pub default: Option<Value>,
    /// A bound below the contract's.
    pub max: Option<i64>,
    /// The handler splits a long list over several requests, so the contract's bound is not its own.
    pub batched: bool,
    /// Other names that agents are known to use for it.
    pub aliases: Vec<String>,
    /// The function that turns what was given, or left out, into what the request needs.
    pub resolve: Option<String>,
    /// The parameter that is set aside when this one is given.
    pub replaces: Option<String>,
    /// Fields that get these values when it is given, and not `false`. The text `null` is JSON's.
    pub sets: Map<String, Value>,
    /// The parameter that must be given, and not `false`, with it.
    pub requires: Option<String>,
    /// It is left out of the schema while the server has pinned a default.
    pub hide_when_pinned: bool,
    /// It holds the arguments of the main operation's commands, which are added to its description. A server leaves out
    /// the commands that its API lacks, and each sentence of the tool's description that names only those in backticks.
    pub commands: bool,
    /// Its JSON Schema.
    #[serde(skip)]
    pub schema: Value,
}

/// One string, or a list of them.
fn pieces<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::String(one) => Ok(vec![one]),
        list => list.try_into().map_err(serde::de::Error::custom),
    }
}
