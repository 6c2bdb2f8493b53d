//! What a file of tool declarations may say.

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::released::Project;

/// `app.toml`: one server, and the conventions of its declarations.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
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
pub(super) struct File {
    /// By default, `eager`.
    pub tier: Option<Tier>,
    #[serde(default)]
    pub tool: Vec<Tool>,
}

/// When a tool is listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// In the small listing too.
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
pub(super) enum Builtin {
    /// Finds tools and operations by the words in `search`.
    Discover,
    /// Runs the tool or operation `name` with `arguments`: a read if it is `read_only`, else a write, with `confirm`.
    ByName,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tool {
    pub name: String,
    pub title: String,
    pub description: String,
    /// Its sentence in the server's instructions.
    #[serde(default)]
    pub advice: String,
    #[serde(default)]
    pub hints: Vec<Hint>,
    /// Every operation that it may send, the main one first.
    #[serde(default)]
    pub operations: Vec<String>,
    /// It is listed only where these are served. The default is the main operation.
    pub needs: Option<Vec<String>>,
    /// It acts on the server's own machine, so it is not offered over HTTP.
    #[serde(default)]
    pub stdio_only: bool,
    /// Its result, with each `{a.b}` or `{a.b|fallback}` filled from the reply or else the arguments. Of a list of
    /// pieces, one after the first is left out if it has a gap.
    #[serde(default, deserialize_with = "pieces")]
    pub show: Vec<String>,
    /// The same, for a line for each row of a list.
    #[serde(default, deserialize_with = "pieces")]
    pub row: Vec<String>,
    /// Its result when there is no row.
    pub empty: Option<String>,
    pub builtin: Option<Builtin>,
    /// A call of its main operation by name runs this tool instead.
    #[serde(default)]
    pub replaces_operation: bool,
    /// Its parameters come from a Rust type.
    #[serde(default)]
    pub derived: bool,
    #[serde(default)]
    pub parameters: Vec<Parameter>,
    /// Fields that are always sent with these values.
    #[serde(default)]
    pub set: Map<String, Value>,
    /// Required fields that the handler or the server works out.
    #[serde(default)]
    pub supplies: Vec<String>,
    /// The most characters of content in a result.
    pub budget: Option<usize>,
    /// How to ask for less, for a result that was cut.
    pub narrow: Option<String>,
    /// The arguments of a typical call.
    #[serde(default)]
    pub example: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameter {
    pub name: String,
    /// The field that it fills, where that has another name.
    pub field: Option<String>,
    /// The JSON type of a parameter that fills no field, and is only read by the handler.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Replaces the contract's description.
    pub about: Option<String>,
    #[serde(default)]
    pub required: bool,
    pub values: Option<Vec<String>>,
    pub default: Option<Value>,
    /// A bound below the contract's.
    pub max: Option<i64>,
    /// The handler splits a long list over several requests, so the contract's bound is not its own.
    #[serde(default)]
    pub batched: bool,
    /// Other names that agents are known to use for it.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// The function that turns what was given, or left out, into what the request needs.
    pub resolve: Option<String>,
    /// With `as_given`, the earlier spelling of `resolve`.
    pub project: Option<Project>,
    #[serde(default)]
    pub as_given: bool,
    /// It is left out of the schema while the server has pinned a default.
    #[serde(default)]
    pub hide_when_pinned: bool,
    /// It holds the arguments of the main operation's commands, which are added to its description.
    #[serde(default)]
    pub commands: bool,
}

/// One string, or a list of them.
fn pieces<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::String(one) => Ok(vec![one]),
        list => list.try_into().map_err(serde::de::Error::custom),
    }
}
