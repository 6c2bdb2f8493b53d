//! The field that says which schema an object has, and the schema that each of its values stands for.

use std::{collections::BTreeMap, ptr};

use serde_json::Value;

use super::{Rule, Sink, types, values};
use crate::maintain::diff::{
    Bump,
    document::{entries, items, side_by_side},
    findings::Findings,
    report::code,
    schema::Schema,
};

const ADDED: Rule = Rule::breaks_requests("discriminator-added");
const REMOVED: Rule = Rule::breaks_replies("discriminator-removed");
const CHANGED: Rule = Rule::always("discriminator-changed", Bump::Major);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, CHANGED];

pub fn check<'a>(findings: &mut Findings<'a>, old: &Schema<'a>, new: &Schema<'a>) {
    let field =
        |it: &Schema<'a>| Vec::from_iter(it.all("discriminator").map(|it| code(it.get("propertyName").unwrap_or(it))));
    match (&*field(old).join(" and "), &*field(new).join(" and ")) {
        ("", "") => return,
        ("", is) => return findings.report(ADDED, format!("The field {is} must now say what the object is.")),
        (was, "") => return findings.report(REMOVED, format!("The field {was} no longer says what the object is.")),
        (was, is) if was != is => {
            return findings.report(CHANGED, format!("The discriminator was {was} and is now {is}."));
        }
        _ => {}
    }
    for (tag, was, is) in side_by_side(tags(old), tags(new)) {
        match (was, is) {
            (Some(was), Some(is)) if was.name != is.name => {
                findings.report(CHANGED, format!("{} now stands for {}.", code(tag), code(is.name)))
            }
            (Some(was), Some(is)) => findings.compare(old.with(was.heir), new.with(is.heir), true),
            (Some(_), None) => findings.report(values::REMOVED, format!("Its tag can no longer be {}.", code(tag))),
            _ => findings.report(types::MEMBER_ADDED, format!("Its tag can now be {}.", code(tag))),
        }
    }
}

struct Target<'a> {
    name: &'a str,
    /// Its schema, if only the discriminator leads there. The members of a union are compared as such.
    heir: Option<&'a Value>,
}

/// A schema that the mapping leaves out is tagged with its own name.
fn tags<'a>(schema: &Schema<'a>) -> BTreeMap<&'a str, Target<'a>> {
    let (document, mut tags) = (schema.document, BTreeMap::new());
    let components = &document.root["components"]["schemas"];
    let last = |reference: &'a str| reference.rsplit('/').next().unwrap_or(reference);
    for (position, &owner) in schema.parts.iter().enumerate().filter(|(_, part)| part.get("discriminator").is_some()) {
        let members = Vec::from_iter(items(&owner["oneOf"]).chain(items(&owner["anyOf"])));
        // A schema that extends the owner is already one of its kinds, and cannot be another.
        let is_base = members.is_empty() && position == 0;
        let extends = |heir: &'a Value| items(&heir["allOf"]).any(|part| ptr::eq(document.follow(part), owner));
        let heirs = entries(components).filter(|(_, heir)| is_base && extends(heir)).map(|(name, _)| name);
        let implied = members.iter().filter_map(|member| member["$ref"].as_str()).map(last).chain(heirs);
        let written = &owner["discriminator"];
        let mapped = entries(&written["mapping"]).chain(written.get("defaultMapping").map(|target| ("*", target)));
        let mapped = Vec::from_iter(mapped.filter_map(|(tag, target)| Some((tag, target.as_str()?))));
        let implied = implied.filter(|name| mapped.iter().all(|(_, target)| last(target) != *name));
        for (tag, target) in implied.map(|name| (name, name)).chain(mapped.iter().copied()) {
            let heir = document.targets(target).pop().or(components.get(target)).filter(|_| is_base);
            tags.entry(tag).or_insert(Target { name: last(target), heir });
        }
    }
    tags
}
