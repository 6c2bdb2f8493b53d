//! Commands as static data, and the steps that run one: parse, bind, send, show.

mod bind;
mod globals;
mod list;
mod parse;
mod plain;

use beakr_sdk::{
    Call, Error, ErrorKind, Result,
    runtime::{Field, Operation},
};
use futures_util::future::LocalBoxFuture;
use serde::de::DeserializeOwned;

pub use bind::check;
pub use generated::TREE;
pub use globals::Globals;
pub use list::{fetch, same_line};
pub use parse::{ABOUT, Invocation, listed_tree, parse};
pub use plain::{send, show};

use crate::Context;

#[allow(clippy::all)]
mod generated {
    use super::{Arg, Command, Kind, Node};
    include!(concat!(env!("OUT_DIR"), "/commands.rs"));
}

type Flow = for<'a> fn(&'a Context, Option<Call>) -> LocalBoxFuture<'a, Result<()>>;
type View = fn(&Context, &[u8]) -> Result<()>;
type Resolver = for<'a> fn(&'a Context, Option<String>) -> LocalBoxFuture<'a, Result<Option<String>>>;

/// One word of the tree: a group, a command, or both.
pub struct Node {
    pub name: &'static str,
    pub about: &'static str,
    pub hidden: bool,
    pub command: Option<&'static Command>,
    pub children: &'static [Node],
}

/// A compiled declaration. Its fields are explained with the keys, in the generator's `emit::cli`.
pub struct Command {
    pub path: &'static str,
    pub about: &'static str,
    pub details: &'static str,
    pub examples: &'static [&'static str],
    pub args: &'static [Arg],
    pub operation: Option<&'static Operation>,
    pub set: &'static [(&'static str, &'static str)],
    pub confirm: Option<&'static str>,
    pub columns: &'static [&'static str],
    pub done: Option<&'static str>,
    pub next: Option<&'static str>,
    pub view: Option<View>,
    pub flow: Option<Flow>,
    pub generated: bool,
}

impl Command {
    const BLANK: Self = Self {
        path: "",
        about: "",
        details: "",
        examples: &[],
        args: &[],
        operation: None,
        set: &[],
        confirm: None,
        columns: &[],
        done: None,
        next: None,
        view: None,
        flow: None,
        generated: false,
    };

    /// The input that `arg` sets.
    pub fn field(&self, arg: &Arg) -> Option<&'static Field> {
        self.operation?.inputs.get(arg.input?)
    }
}

/// A compiled argument.
pub struct Arg {
    pub key: &'static str,
    pub flag: &'static str,
    pub short: Option<char>,
    pub aliases: &'static [&'static str],
    pub help: &'static str,
    pub value_name: &'static str,
    pub kind: Kind,
    pub choices: &'static [&'static str],
    pub min: i64,
    pub max: i64,
    pub default: Option<&'static str>,
    pub value: Option<&'static str>,
    pub input: Option<usize>,
    pub resolve: Option<Resolver>,
    pub conflicts: &'static [&'static str],
    pub requires: &'static [&'static str],
    pub positional: bool,
    pub many: bool,
    pub required: bool,
    pub hidden: bool,
    pub trailing: bool,
}

impl Arg {
    const BLANK: Self = Self {
        key: "",
        flag: "",
        short: None,
        aliases: &[],
        help: "",
        value_name: "",
        kind: Kind::Text,
        choices: &[],
        min: i64::MIN,
        max: i64::MAX,
        default: None,
        value: None,
        input: None,
        resolve: None,
        conflicts: &[],
        requires: &[],
        positional: false,
        many: false,
        required: false,
        hidden: false,
        trailing: false,
    };

    /// How a message names it.
    pub fn label(&self) -> String {
        if self.positional { self.value_name.into() } else { format!("--{}", self.flag) }
    }
}

/// What an argument takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "which of them are used depends on the contract")]
pub enum Kind {
    Text,
    Path,
    Integer,
    Number,
    Switch,
    Toggle,
    Json,
}

/// Runs the command of `cx`.
pub async fn run(cx: &Context) -> Result<()> {
    cx.out.check()?;
    let call = bind::call(cx).await?;
    if let Some(question) = cx.command.confirm {
        // A write that would be refused or only previewed needs no question.
        if let Some(call) = call.as_ref().filter(|_| cx.command.flow.is_none()) {
            cx.beakr().await?.transport().guard(call)?;
        }
        cx.confirm(&plain::fill(cx, question, &serde_json::Value::Null, false), cx.arg("yes")?)?;
    }
    match (cx.command.flow, call) {
        (Some(flow), call) => flow(cx, call).await,
        (None, Some(call)) if cx.command.generated => crate::api::send(cx, call).await,
        (None, Some(call)) => send(cx, call).await,
        (None, None) => unreachable!("the build refuses a command with neither a flow nor an operation"),
    }
}

/// Decodes a reply for a view or a flow.
pub fn decode<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|cause| {
        Error::new(ErrorKind::Decode, format!("Cannot read the reply: {cause}."))
            .with_fix("use --json to see it as it came")
    })
}
