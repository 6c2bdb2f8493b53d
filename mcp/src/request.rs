//! One call of one tool: its arguments, its project, its handler and its budget.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering},
};

use beakr_sdk::{
    Beakr, Call, Error, Reply, Result, Writes,
    render::Rendered,
    runtime::{Formats, Object, Operation},
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::watch;

use crate::{
    catalog::{Parameter, Project, Tool, generated},
    listing::Listing,
    repair,
    server::{Server, Transport, lock},
};

/// In place of a project: do not fall back to the pinned or saved one.
const EVERY_PROJECT: &str = "*";

/// Whoever is calling, with a client that acts as them.
pub struct Caller<'a> {
    pub server: &'a Server,
    pub beakr: Beakr,
    /// Tells callers apart in caches.
    pub identity: String,
    /// The session's listing, if its revision lets a call change that.
    pub listing: Option<&'a Mutex<Listing>>,
    pub progress: watch::Sender<String>,
}

impl Caller<'_> {
    pub async fn run(&self, tool: &'static Tool, given: Object) -> Result<Rendered> {
        self.admit(tool)?;
        let mut arguments = repair::arguments(tool, given)?;
        for parameter in tool.parameters.iter().filter(|parameter| parameter.project.is_some()) {
            let given = arguments.shift_remove(parameter.name);
            let project = self.project(parameter, given.as_ref().and_then(Value::as_str)).await?;
            arguments.extend(project.map(|project| (parameter.name.into(), project.into())));
        }
        let request = Request { caller: self, tool, arguments, delegated: AtomicBool::new(false) };
        let mut rendered = (tool.run)(&request).await.map_err(|error| {
            // A door's refusal of one command has the same code, and no HTTP status.
            let route_is_absent = error.code() == "not_provided" && error.status() == Some(404);
            if let Some(listing) = self.listing.filter(|_| route_is_absent && !tool.needs.is_empty()) {
                lock(listing).lost(tool);
            }
            match (error.code(), error.fix()) {
                ("invalid_arguments", None) => error.with_fix(repair::advice(tool)),
                _ => error,
            }
        })?;
        if !request.delegated.load(Ordering::Relaxed) {
            rendered.cut(tool.budget, tool.narrow);
        }
        Ok(rendered)
    }

    fn admit(&self, tool: &Tool) -> Result<()> {
        if !tool.reads && self.server.writes == Writes::Refuse {
            let error = Error::usage(format!("{} makes changes, and this server is read-only.", tool.name));
            return Err(error.with_code("read_only").with_fix("ask the user to make the change, or to allow writes"));
        }
        if tool.stdio_only && self.server.transport != Transport::Stdio {
            let error =
                Error::usage(format!("{} acts on the server's machine, so it is not offered over HTTP.", tool.name));
            return Err(error.with_code("not_provided").with_fix("use the beakr command on the user's own machine"));
        }
        Ok(())
    }

    async fn project(&self, parameter: &Parameter, given: Option<&str>) -> Result<Option<String>> {
        let projects = &self.server.projects;
        let fallback = match (given, parameter.project) {
            (Some(EVERY_PROJECT), _) | (None, Some(Project::Named) | None) => None,
            (Some(name), _) if parameter.as_given => return Ok(Some(name.into())),
            (Some(reference), _) => return projects.check(self, reference).await.map(Some),
            (None, Some(Project::Pinned)) => self.server.pinned_project().await,
            (None, Some(Project::Usual)) => {
                self.server.pinned_project().await.or_else(|| self.server.options.default_project.clone())
            }
        };
        match fallback {
            Some(reference) => projects.resolve(self, &reference).await.map(Some),
            None => Ok(None),
        }
    }

    /// Checks `call` against the contract, then sends it.
    pub async fn send(&self, call: &Call) -> Result<Reply> {
        call.check(Formats::Ignore)?;
        self.beakr.execute(call).await
    }
}

/// What a handler is given. The arguments have their declared types and defaults, and a project is an id.
pub struct Request<'a> {
    pub caller: &'a Caller<'a>,
    pub tool: &'static Tool,
    pub arguments: Object,
    /// Another tool made the result, and has held it to its own budget.
    pub delegated: AtomicBool,
}

impl Request<'_> {
    pub fn beakr(&self) -> &Beakr {
        &self.caller.beakr
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        debug_assert!(self.tool.parameter(name).is_some(), "{} declares no {name}", self.tool.name);
        self.arguments.get(name)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// The text of a parameter that is required or has a default.
    pub fn given(&self, name: &str) -> &str {
        self.text(name).unwrap_or_default()
    }

    pub fn list(&self, name: &str) -> &[Value] {
        self.get(name).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// The arguments of a derived tool, as the type that they were derived from.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.arguments).map_err(|cause| self.refuse(format!("{cause}.")))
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

    pub fn report(&self, progress: String) {
        self.caller.progress.send_replace(progress);
    }
}
