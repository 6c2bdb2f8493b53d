//! The inputs of the tools that have no operation behind them.
//!
//! The build script includes this file too, and derives their schemas from it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize, JsonSchema)]
pub struct Discover {
    /// Words for what you want to do, or an exact name. Leave it out for an index of everything.
    #[serde(default)]
    pub search: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ByName {
    /// A tool, or an operation such as `files.list`.
    pub name: String,
    /// Its inputs, as one flat object.
    #[serde(default)]
    pub arguments: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
pub struct WriteByName {
    /// A tool, or an operation such as `projects.create`.
    pub name: String,
    /// Its inputs, as one flat object.
    #[serde(default)]
    pub arguments: Map<String, Value>,
    /// Needed for a destructive operation. Set it only once the user has agreed.
    #[serde(default)]
    pub confirm: bool,
}
