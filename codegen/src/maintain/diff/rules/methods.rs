//! What the wire does not show of an operation: its Rust method, its setters and its command.

use super::{
    Direction, Place, Rule, Sink, input_path,
    models::{self, spell},
};
use crate::{
    maintain::diff::{Bump, report::code},
    model::{Api, Audience, Input, Location, Operation, Output, Paging, Shape},
};

const RENAMED: Rule = Rule::always("method-renamed", Bump::Major);
const SIGNATURE: Rule = Rule::always("signature-changed", Bump::Major);
const SETTER: Rule = Rule::always("setter-removed", Bump::Major);
const COMMAND: Rule = Rule::always("command-removed", Bump::Major);
const PAGING: Rule = Rule::always("paging-changed", Bump::Major);
const PAGING_ADDED: Rule = Rule::always("paging-added", Bump::Minor);
pub(super) const RULES: &[Rule] = &[RENAMED, SIGNATURE, SETTER, COMMAND, PAGING, PAGING_ADDED];

type Side<'a> = (&'a Api, &'a Operation);

/// `ours` says whether both sides have their commands and pinned arguments.
pub fn check(place: &mut Place, before @ (old_api, old): Side, after @ (new_api, new): Side, ours: bool) {
    if old.audience != Audience::Public {
        return;
    }
    if old.id() != new.id() {
        place.report(RENAMED, format!("The Rust method {} is now {}.", code(old.id()), code(new.id())));
    }
    if let Some((area, action)) = old.command.as_ref().filter(|_| ours && old.command != new.command) {
        place.report(COMMAND, format!("The command {} is gone.", code(format_args!("{area} {action}"))));
    }
    paging(place, old.paging.as_ref(), new.paging.as_ref());
    let (had, has) = (arguments(old), arguments(new));
    if has.iter().any(|argument| !had.contains(argument)) || ours && had != has {
        let (was, is) = (old.arguments.join(", "), new.arguments.join(", "));
        place.report(SIGNATURE, format!("The Rust method took `({was})` and now takes `({is})`."));
    }
    // A setter takes the value itself, whether or not it can be null.
    let taken = |api, shape: &Shape| spell(api, &Shape { nullable: false, ..shape.clone() });
    for was in &old.inputs {
        let now = new.inputs.iter().find(|is| identity(new, is) == identity(old, was));
        place.go(Direction::Request, input_path(was));
        if now.is_none_or(|is| is.field.ident != was.field.ident) && !old.arguments.contains(&was.field.ident) {
            place.report(SETTER, format!("The Rust setter {} no longer sets it.", code(&was.field.ident)));
        }
        if let Some(is) = now {
            models::retyped(place, taken(old_api, &was.field.shape), taken(new_api, &is.field.shape));
        }
    }
    if let Some((was, is)) = old.body.as_ref().zip(new.body.as_ref()) {
        place.go(Direction::Request, "body".into());
        models::retyped(place, taken(old_api, &was.shape), taken(new_api, &is.shape));
        if was.opaque != is.opaque {
            place.report(SIGNATURE, "The Rust method takes its body another way.");
        }
    }
    results(place, before, after);
}

fn results(place: &mut Place, (old_api, old): Side, (new_api, new): Side) {
    place.go(Direction::Reply, "reply".into());
    // Only a method that always answers 204 returns nothing at all.
    let is_bodiless = |it: &Operation| !it.replies.is_empty() && it.replies.iter().all(|reply| reply.status == "204");
    match (&old.output, &new.output) {
        (Output::Json(was), Output::Json(is)) => models::retyped(place, spell(old_api, was), spell(new_api, is)),
        (was, is) if was != is || *was == Output::Empty && is_bodiless(old) != is_bodiless(new) => {
            place.report(SIGNATURE, "The Rust method returns another type.")
        }
        _ => {}
    }
    if let Some(was) = old.row().or(old.item.as_ref()) {
        let is = new.row().or(new.item.as_ref());
        place.go(Direction::Reply, "reply[]".into());
        models::retyped(place, spell(old_api, was), is.map_or_else(|| "no stream".into(), |is| spell(new_api, is)));
    }
    for (status, was) in &old.errors {
        let is = new.errors.iter().find(|(other, _)| other == status);
        place.go(Direction::Reply, format!("error({status})"));
        models::retyped(place, spell(old_api, was), is.map_or_else(|| "none".into(), |(_, is)| spell(new_api, is)));
    }
}

fn paging(place: &mut Place, old: Option<&Paging>, new: Option<&Paging>) {
    let way = |it: &Paging| (it.style, it.input.clone(), it.rows.clone());
    let rowless = |it: &Paging| Paging { row: Shape::default(), ..it.clone() };
    match (old, new) {
        (Some(_), _) if old.map(way) != new.map(way) => {
            place.report(PAGING, "Its pages are no longer fetched as before.")
        }
        _ if old.map(rowless) != new.map(rowless) => {
            place.report(PAGING_ADDED, "Its pages are told apart by other signs.")
        }
        _ => {}
    }
}

/// What an input is known by. The name of a path parameter reaches neither the wire nor a caller's code.
fn identity(operation: &Operation, input: &Input) -> Result<usize, (String, String)> {
    let mut in_path = operation.inputs.iter().filter(|other| other.location == Location::Path);
    in_path.position(|other| std::ptr::eq(other, input)).ok_or_else(|| (input_path(input), input.field.ident.clone()))
}

fn arguments(operation: &Operation) -> Vec<Result<usize, (String, String)>> {
    let input = |ident: &String| operation.inputs.iter().find(|input| input.field.ident == *ident);
    operation.arguments.iter().filter_map(input).map(|input| identity(operation, input)).collect()
}
