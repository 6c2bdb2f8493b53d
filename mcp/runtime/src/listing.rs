//! Which tools a host is shown, and what it is told about them.

use std::{
    collections::BTreeSet,
    sync::{Mutex, MutexGuard, PoisonError},
};

use beakr_runtime::{Error, Operation, Result, text};

use crate::{Catalog, Offer, Run, Tool};

/// The tools that a host is given. Only these run, with what a search among them offers.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Selection {
    /// `None` is every tool.
    names: Option<BTreeSet<&'static str>>,
    /// What a search finds joins the listing.
    grows: bool,
}

impl Selection {
    /// Reads `all`, `eager`, or names, separated by commas.
    pub fn parse(catalog: &Catalog, list: &str) -> Result<Self> {
        let (mut names, mut grows, mut all) = (BTreeSet::new(), false, false);
        for word in list.to_lowercase().split([',', ' ']).map(str::trim).filter(|word| !word.is_empty()) {
            match word {
                "all" => all = true,
                "eager" => {
                    grows = true;
                    names.extend(catalog.tools.iter().filter(|tool| tool.eager).map(|tool| tool.name));
                }
                name => _ = names.insert(catalog.tool(name).ok_or_else(|| unknown(catalog, name))?.name),
            }
        }
        Ok(if all || names.is_empty() { Self::default() } else { Self { names: Some(names), grows } })
    }

    fn names(&self, tool: Option<&str>) -> bool {
        self.names.as_ref().is_none_or(|names| tool.is_some_and(|tool| names.contains(tool)))
    }

    /// The tool that runs reads, or writes, by name, if it is among these.
    pub(crate) fn runner(&self, catalog: &Catalog, reads: bool) -> Option<&'static str> {
        catalog.runner(reads).filter(|runner| self.names(Some(runner)))
    }

    /// Whether operations that read, or write, may be run by name.
    pub(crate) fn allows_operations(&self, catalog: &Catalog, reads: bool) -> bool {
        self.names(catalog.finder()) && self.names(catalog.runner(reads))
    }

    /// Whether `tool` may run. A search offers further writes only if the tool that runs any write was given too.
    pub(crate) fn allows(&self, catalog: &Catalog, tool: &Tool) -> bool {
        let is_offered = self.names(catalog.finder()) && (tool.reads || self.allows_operations(catalog, false));
        self.names(Some(tool.name)) || is_offered && !matches!(tool.run, Run::ByName)
    }
}

fn unknown(catalog: &Catalog, name: &str) -> Error {
    let known = catalog.tools.iter().map(|tool| tool.name);
    let fix = match text::near_matches(name, known.clone().chain(["eager", "all"])).first() {
        Some(near) => format!("did you mean {near}?"),
        None => format!("give eager, all, or some of {}", known.collect::<Vec<_>>().join(",")),
    };
    Error::usage(format!("No tool named \"{name}\".")).with_fix(fix)
}

/// The tools and operations that one server can run, over one transport.
pub(crate) struct Available {
    pub catalog: &'static Catalog,
    pub offer: Offer,
    pub read_only: bool,
    pub is_remote: bool,
}

impl Available {
    /// The entry of `tool` in a listing.
    pub fn listed(&self, tool: &Tool) -> rmcp::model::Tool {
        let mut listed = tool.listed(self.offer.pinned.is_some());
        let properties = std::sync::Arc::make_mut(&mut listed.input_schema).get_mut("properties");
        properties.into_iter().for_each(|properties| crate::revision::amend_tool(&self.offer, tool, properties));
        crate::served::narrow_tool(&self.offer, tool, &mut listed);
        listed
    }

    /// `schema`, which is that of the inputs of `operation`, as the API itself has them.
    pub fn schema(&self, operation: &Operation, schema: &'static str) -> std::borrow::Cow<'static, str> {
        let revised = (self.offer.revise)(operation);
        let unserved = crate::served::Unserved::of(&self.offer, self.catalog, operation);
        if revised.is_none() && unserved.is_empty() {
            return schema.into();
        }
        let mut schema: serde_json::Value = crate::catalog::generated(schema);
        if let Some(revised) = revised {
            crate::revision::amend_operation(operation, revised, &mut schema["properties"]);
        }
        unserved.leave_out_of(&mut schema["properties"]);
        schema.to_string().into()
    }

    pub fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        self.catalog.tools.iter().filter(|tool| {
            (tool.reads || !self.read_only)
                && !(tool.stdio_only && self.is_remote)
                && tool.needs.iter().all(|operation| self.has(operation))
        })
    }

    pub fn has(&self, operation: &Operation) -> bool {
        (operation.reads || !self.read_only) && (self.offer.serves)(operation)
    }
}

/// One session's listing. Calls change it only under the revisions that allow that.
pub(crate) struct Listing(Mutex<State>);

struct State {
    selection: Selection,
    missing: BTreeSet<&'static str>,
    changed: bool,
}

impl State {
    fn lists(&self, tool: &Tool) -> bool {
        !self.missing.contains(tool.name) && self.selection.names(Some(tool.name))
    }
}

impl Listing {
    pub fn new(selection: Selection) -> Self {
        Self(Mutex::new(State { selection, missing: BTreeSet::new(), changed: false }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn tools(&self, available: &Available) -> Vec<&'static Tool> {
        available.tools().filter(|tool| self.state().lists(tool)).collect()
    }

    /// Adds a tool that was searched for.
    pub fn found(&self, tool: &Tool) {
        let State { selection, changed, .. } = &mut *self.state();
        if let Some(names) = selection.names.as_mut().filter(|_| selection.grows) {
            *changed |= names.insert(tool.name);
        }
    }

    /// Drops a tool whose route turned out to be absent.
    pub fn lost(&self, tool: &Tool) {
        let mut state = self.state();
        state.changed |= state.lists(tool);
        state.missing.insert(tool.name);
    }

    /// Whether the host has a change to be told of. Asking clears it.
    pub fn take_change(&self) -> bool {
        std::mem::take(&mut self.state().changed)
    }

    /// The server's instructions, which name only listed tools.
    pub fn instructions(&self, available: &Available) -> String {
        let (lead, others): (Vec<_>, Vec<_>) =
            self.tools(available).into_iter().partition(|tool| Some(tool.name) == available.offer.lead);
        let advice = |tools: Vec<&'static Tool>| tools.into_iter().map(|tool| tool.advice);
        let mut sentences: Vec<_> =
            advice(lead).chain([available.catalog.introduction]).chain(advice(others)).collect();
        sentences.retain(|sentence| !sentence.is_empty());
        sentences.extend(available.offer.pinned);
        sentences.extend(available.read_only.then_some("This server is read-only."));
        sentences.extend(available.offer.notice.as_deref());
        sentences.join(" ")
    }
}
