//! What a search knows of a command, a tool or an operation.

use std::collections::BTreeSet;

use super::words;
use crate::{Field, Kind, Location, Operation};

/// Something that can be found.
#[derive(Debug, Clone, Default)]
pub struct Entry<'a> {
    /// What it is run by.
    pub name: &'a str,
    /// One line on what it does.
    pub summary: &'a str,
    /// The rest of its documentation.
    pub details: &'a str,
    /// The names of its inputs, and the values that they list.
    pub inputs: Vec<&'a str>,
    /// The inputs that must be given.
    pub required: Vec<&'a str>,
    /// The operation that it sends, whose route and reply are searched too.
    pub operation: Option<&'a Operation>,
    /// It is found only by words that ask for what it does.
    pub destructive: bool,
    /// It was written by hand, and goes before an operation that matches as well.
    pub preferred: bool,
}

impl<'a> Entry<'a> {
    /// The entry of an operation, under its own name.
    pub fn of(operation: &'a Operation) -> Self {
        let inputs =
            || operation.inputs.iter().filter(|it| !matches!(it.location, Location::Header | Location::Cookie));
        let values = |field: &Field| if let Kind::Enum(values) = field.shape.resolved() { values } else { &[] };
        Self {
            name: operation.id,
            summary: operation.summary,
            details: operation.description,
            inputs: inputs().flat_map(|field| values(field).iter().copied().chain([field.name])).collect(),
            required: inputs().filter(|field| field.required).map(|field| field.name).collect(),
            operation: Some(operation),
            destructive: operation.destructive,
            preferred: false,
        }
    }

    /// The words of its name, summary, documentation, inputs and reply. Only prose says more by repeating one.
    pub(super) fn places(&self) -> [Vec<String>; 5] {
        let distinct = |texts: &[&str]| Vec::from_iter(BTreeSet::from_iter(texts.iter().flat_map(|it| words::of(it))));
        let Operation { path, reply_fields, .. } = *self.operation.unwrap_or(&Operation::BLANK);
        let mut name = distinct(&Vec::from_iter(path.split('/').filter(|it| !it.starts_with('{')).chain([self.name])));
        // A name that was made from a route repeats its parameters.
        name.retain(|word| word != "id");
        let mut summary = words::of(self.summary);
        // Its first word says what is done.
        summary.extend(summary.first().cloned());
        [name, summary, words::of(self.details), distinct(&self.inputs), distinct(&[reply_fields])]
    }
}
