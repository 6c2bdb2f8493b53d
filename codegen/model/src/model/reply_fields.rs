//! The words that a search knows of a reply.

use std::collections::BTreeSet;

use super::{Api, Definition, Kind, Operation};

/// Deeper fields, and those past the first few dozen, describe other things that the reply only embeds.
const LEVELS: usize = 3;
const MOST: usize = 60;

impl Api {
    /// The names of the fields in the successful replies of `operation`, with spaces between them: each once, the
    /// outer ones first. Lists, maps and unions are looked through.
    pub fn reply_fields(&self, operation: &Operation) -> String {
        let mut level: Vec<_> = operation.replies.iter().map(|reply| &reply.shape).chain(&operation.item).collect();
        let (mut names, mut seen) = (Vec::new(), BTreeSet::new());
        for _ in 0..LEVELS {
            let mut fields = Vec::new();
            while let Some(shape) = level.pop() {
                match (&shape.kind, self.definition(shape)) {
                    (Kind::List(item) | Kind::Map(item), _) => level.push(item),
                    (Kind::Named(name), _) if !seen.insert(name) => {}
                    (_, Some(union @ Definition::Union { .. })) => level.extend(union.shapes()),
                    _ => fields.extend(self.fields(shape).iter().filter(|field| !field.write_only)),
                }
            }
            for field in fields {
                if names.len() < MOST && !names.contains(&field.name.as_str()) {
                    names.push(field.name.as_str());
                }
                level.push(&field.shape);
            }
        }
        names.join(" ")
    }
}
