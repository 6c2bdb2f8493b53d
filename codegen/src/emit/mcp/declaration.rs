//! What a file of tool declarations may say.

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub tier: Tier,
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
    /// It may replace or remove something.
    Destructive,
    /// Calling it twice does no more than calling it once.
    Idempotent,
    /// It reaches systems other than the API.
    OpenWorld,
}

/// What a parameter that names a project means when it is left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Project {
    /// No project.
    Named,
    /// The pinned project, if there is one.
    Pinned,
    /// The pinned project, else the saved default.
    Usual,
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
    /// Its parameters come from a Rust type.
    #[serde(default)]
    pub derived: bool,
    #[serde(default)]
    pub parameters: Vec<Parameter>,
    /// Fields that are always sent with these values.
    #[serde(default)]
    pub set: Map<String, Value>,
    /// Required fields that the handler works out.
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
    pub project: Option<Project>,
    /// The server resolves the project's name itself.
    #[serde(default)]
    pub as_given: bool,
    /// It is left out of the schema while a project is pinned.
    #[serde(default)]
    pub hide_when_pinned: bool,
    /// It holds the arguments of a door's commands, which are added to its description.
    #[serde(default)]
    pub commands: bool,
}
