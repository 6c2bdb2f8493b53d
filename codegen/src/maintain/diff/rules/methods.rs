//! What the wire does not show of an operation: its Rust method, its setters and its `api` command.

use super::{Direction, Place, Rule, input_path, models};
use crate::{
    maintain::diff::{Bump, report::code},
    model::{Api, Audience, Kind, Operation, Output, Shape},
};

const RENAMED: Rule = Rule::always("method-renamed", Bump::Major);
const SIGNATURE: Rule = Rule::always("signature-changed", Bump::Major);
const SETTER: Rule = Rule::always("setter-removed", Bump::Major);
const COMMAND: Rule = Rule::always("command-removed", Bump::Major);
pub(super) const RULES: &[Rule] = &[RENAMED, SIGNATURE, SETTER, COMMAND];

/// Only this project's contract has commands and pinned arguments, and `ours` says whether this is it.
pub fn check(place: &mut Place, api: &Api, old: &Operation, new: &Operation, ours: bool) {
    if old.audience != Audience::Public {
        return;
    }
    if old.id() != new.id() {
        place.report(RENAMED, format!("The Rust method {} is now {}.", code(old.id()), code(new.id())));
    }
    if let Some((area, action)) = old.command.as_ref().filter(|_| ours && old.command != new.command) {
        place.report(COMMAND, format!("The command `beakr api {area} {action}` is gone."));
    }
    let gains = new.arguments.iter().any(|argument| !old.arguments.contains(argument));
    if gains || ours && old.arguments != new.arguments {
        let (was, is) = (old.arguments.join(", "), new.arguments.join(", "));
        place.report(SIGNATURE, format!("The Rust method took `({was})` and now takes `({is})`."));
    }
    for was in &old.inputs {
        let path = input_path(was);
        let now = new.inputs.iter().find(|is| is.field.name == was.field.name && input_path(is) == path);
        place.go(Direction::Request, path);
        if now.is_none_or(|is| is.field.ident != was.field.ident) && !old.arguments.contains(&was.field.ident) {
            place.report(SETTER, format!("The Rust setter {} no longer sets it.", code(&was.field.ident)));
        }
        if let Some(is) = now {
            models::retyped(place, api, &was.field.shape, &is.field.shape);
        }
    }
    place.go(Direction::Reply, "reply".into());
    let is_option = |shape: &Shape| shape.nullable && shape.kind != Kind::Any;
    match (&old.output, &new.output) {
        (Output::Json(was), Output::Json(is)) if is_option(was) == is_option(is) => {
            models::retyped(place, api, was, is)
        }
        (was, is) if was != is => place.report(SIGNATURE, "The Rust method returns another type."),
        _ => {}
    }
}
