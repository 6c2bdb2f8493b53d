//! Leaves the commands and inputs that the API lacks out of what a host is shown, since a model would try them.

use std::sync::Arc;

use beakr_runtime::Operation;
use serde_json::Value;

use crate::{Catalog, Offer, Tool};

/// What the contract gives one route, and the API does not have.
pub(crate) struct Unserved {
    /// Each command, after the input that selects it.
    commands: Vec<(&'static str, &'static str)>,
    inputs: Vec<&'static str>,
}

impl Unserved {
    pub fn of(offer: &Offer, catalog: &Catalog, operation: &Operation) -> Self {
        let mut lists = catalog.tools.iter().map(|tool| tool.commands);
        let commands = lists.find(|all| all.first().is_some_and(|it| it.shares_route(operation))).unwrap_or_default();
        let is_taken = |input: &str| {
            let mut having = commands.iter().filter(|command| command.input(input).is_some()).peekable();
            (offer.takes)(operation, input) && (having.peek().is_none() || having.any(|it| (offer.serves)(it)))
        };
        let inputs = operation.inputs.iter().filter(|input| !input.required && !is_taken(input.name));
        Self { commands: lacking(offer, commands), inputs: inputs.map(|input| input.name).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.inputs.is_empty()
    }

    /// Takes it out of the properties of a schema.
    pub fn leave_out_of(&self, properties: &mut Value) {
        let Some(properties) = properties.as_object_mut() else { return };
        properties.retain(|name, _| !self.inputs.contains(&name.as_str()));
        for (selector, command) in &self.commands {
            let choices = properties.get_mut(*selector).and_then(|schema| schema.get_mut("enum")?.as_array_mut());
            choices.into_iter().for_each(|choices| choices.retain(|choice| choice != command));
        }
    }
}

/// Narrows the entry of `tool` in a listing: its parameters, its choice of commands, and the words about those.
pub(crate) fn narrow_tool(offer: &Offer, tool: &Tool, listed: &mut rmcp::model::Tool) {
    let is_refused = |field: &str| {
        let mut having = tool.needs.iter().filter(|operation| operation.input(field).is_some()).peekable();
        having.peek().is_some() && having.all(|operation| !(offer.takes)(operation, field))
    };
    let refused = tool.parameters.iter().filter(|it| !it.required && it.field.is_some_and(is_refused));
    let unserved = Unserved { commands: lacking(offer, tool.commands), inputs: refused.map(|it| it.name).collect() };
    let Some(properties) = Arc::make_mut(&mut listed.input_schema).get_mut("properties") else { return };
    unserved.leave_out_of(properties);
    for holder in tool.parameters.iter().filter(|parameter| parameter.commands) {
        if let Some(Value::String(about)) = properties.get_mut(holder.name).and_then(|it| it.get_mut("description")) {
            *about = Vec::from_iter(about.split(' ').filter_map(|word| signature(offer, tool, word))).join(" ");
        }
    }
    if let Some(description) = listed.description.as_mut().filter(|_| !unserved.commands.is_empty()) {
        let stays = |sentence: &&str| {
            let mut named = sentence.split('`').skip(1).step_by(2).filter_map(|name| command(tool, name)).peekable();
            named.peek().is_none() || named.any(|command| (offer.serves)(command))
        };
        *description = String::from_iter(description.split_inclusive(". ").filter(stays)).trim_end().to_owned().into();
    }
}

fn lacking(offer: &Offer, commands: &[&Operation]) -> Vec<(&'static str, &'static str)> {
    commands.iter().filter(|command| !(offer.serves)(command)).filter_map(|command| command.selector).collect()
}

fn command(tool: &Tool, name: &str) -> Option<&'static Operation> {
    tool.commands.iter().copied().find(|command| command.selector.is_some_and(|(_, own)| own == name))
}

/// What is served of a word such as `cat(page!,rev)`. Any other word stays as it is.
fn signature(offer: &Offer, tool: &Tool, word: &str) -> Option<String> {
    let parts = word.strip_suffix(')').and_then(|word| word.split_once('('));
    let Some((command, (name, inputs))) = parts.and_then(|(name, _)| command(tool, name)).zip(parts) else {
        return Some(word.into());
    };
    let taken = inputs.split(',').filter(|input| input.ends_with('!') || (offer.takes)(command, input));
    (offer.serves)(command).then(|| format!("{name}({})", Vec::from_iter(taken).join(",")))
}
