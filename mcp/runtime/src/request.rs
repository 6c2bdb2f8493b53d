//! One call of one tool, as a handler sees it.

use beakr_runtime::{BoxFuture, Call, Client, Error, Object, Operation, Reply, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::watch;

use crate::{App, Selection, Tool, catalog::generated, listing::Listing, repair, revision};

/// Work that has started.
pub type Running<'a, T> = BoxFuture<'a, Result<T>>;

/// The functions that declarations name. The generator writes this.
pub trait Handlers: App + Sized {
    /// Runs the handler of the request's tool.
    fn handle<'a>(request: &'a Request<'a, Self>) -> Running<'a, Self::Answer> {
        unreachable!("{} has no handler", request.tool.name)
    }
}

/// Whoever is calling.
pub struct Caller<'a, A: App> {
    /// The server.
    pub app: &'a A,
    /// The client that acts as them.
    pub client: A::Client,
    pub(crate) is_remote: bool,
    pub(crate) given: &'a Selection,
    /// The session's listing, if its revision lets a call change that.
    pub(crate) listing: Option<&'a Listing>,
    pub(crate) progress: watch::Sender<String>,
}

impl<A: App> Caller<'_, A> {
    pub(crate) fn transport(&self) -> &Client {
        self.client.as_ref()
    }

    /// Checks `call` against the contract, then sends it.
    pub async fn send(&self, call: &Call) -> Result<Reply> {
        revision::check(self.app, call).await?;
        self.transport().execute(call).await
    }
}

/// What a handler is given. The arguments have their declared types and defaults, and are resolved.
#[non_exhaustive]
pub struct Request<'a, A: App> {
    /// Whoever is calling.
    pub caller: &'a Caller<'a, A>,
    /// The tool.
    pub tool: &'static Tool,
    /// By their declared names.
    pub arguments: Object,
}

impl<A: App> Request<'_, A> {
    /// The argument with this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        debug_assert!(self.tool.parameter(name).is_some(), "{} declares no {name}", self.tool.name);
        self.arguments.get(name)
    }

    /// The text of an argument.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// The text of a parameter that is required or has a default.
    pub fn given(&self, name: &str) -> &str {
        self.text(name).unwrap_or_default()
    }

    /// The items of an argument; none if it was left out.
    pub fn list(&self, name: &str) -> &[Value] {
        self.get(name).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// A call of `operation` with every field that the declaration maps to it.
    pub fn call(&self, operation: &Operation) -> Call {
        let mut call = Call::new(operation);
        let given = self.tool.parameters.iter().filter_map(|p| Some((p.field?, self.arguments.get(p.name)?.clone())));
        for (name, value) in given.chain(self.tool.set.iter().map(|(name, json)| (*name, generated(json)))) {
            if let Some(field) = operation.input(name) {
                call.put(field, value);
            }
        }
        call
    }

    /// Sends [`call`](Self::call) as it is, and decodes the reply.
    pub async fn fetch<T: DeserializeOwned>(&self, operation: &Operation) -> Result<T> {
        self.caller.send(&self.call(operation)).await?.json()
    }

    /// The error for arguments that cannot be used, with an example of ones that can.
    pub fn refuse(&self, problem: impl Into<String>) -> Error {
        repair::refusal(self.tool, problem)
    }

    /// Tells the host how the work is going.
    pub fn report(&self, progress: String) {
        self.caller.progress.send_replace(progress);
    }
}
