//! What a handler can do with its request.

use beakr_runtime::{Call, Error, Formats, Operation, Reply, Result};
use serde_json::Value;

use crate::{Request, Running, catalog::generated, repair, revision};

impl Request<'_> {
    /// The argument with this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        debug_assert!(self.tool.parameter(name).is_some(), "{} declares no {name}", self.tool.name);
        self.arguments.get(name)
    }

    /// Whether an argument is given, and is not `false`.
    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| *value != false)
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
        let read = |(name, json): &(&'static str, &'static str)| (*name, generated(json));
        let implied = self.tool.parameters.iter().filter(|it| self.is_on(it.name)).flat_map(|it| it.sets).map(read);
        for (name, value) in self.tool.set.iter().map(read).chain(given).chain(implied) {
            if let Some(field) = operation.input(name) {
                call.put(field, value);
            }
        }
        call
    }

    /// Checks `call` against the contract and, before refusing it, against the server's own description.
    pub(crate) async fn check(&self, call: &Call) -> Result<()> {
        let Err(refusal) = call.check(Formats::Ignore) else { return Ok(()) };
        revision::check(call, (self.app.offer().await.revise)(call.operation()).ok_or(refusal)?)
    }

    /// Checks `call`, then sends it.
    pub fn send(&self, call: Call) -> Running<'_, Reply> {
        Box::pin(async move {
            self.check(&call).await?;
            self.caller.client().execute(&call).await
        })
    }

    /// Sends [`call`](Self::call) as it is.
    pub fn fetch(&self, operation: &Operation) -> Running<'_, Reply> {
        self.send(self.call(operation))
    }

    /// The error for arguments that cannot be used, with an example of ones that can.
    pub fn refuse(&self, problem: impl Into<String>) -> Error {
        repair::refusal(self.tool, problem)
    }

    /// Tells the host how the work is going.
    pub fn report(&self, progress: String) {
        self.progress.send_replace(progress);
    }
}
