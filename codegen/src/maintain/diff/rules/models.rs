//! What the wire does not show of a schema: the names and types of its Rust model.

use std::collections::BTreeMap;

use super::{Direction, Place, Rule, Sink};
use crate::{
    emit::sdk::{field_type, has_builder, whole_type},
    maintain::diff::{Bump, report::code},
    model::{Api, Definition, Shape, Type},
};

const ADDED: Rule = Rule::always("model-added", Bump::Minor);
const REMOVED: Rule = Rule::always("model-removed", Bump::Major);
const ITEM_REMOVED: Rule = Rule::always("model-item-removed", Bump::Major);
const CONSTRUCTOR: Rule = Rule::always("constructor-changed", Bump::Major);
const RETYPED: Rule = Rule::always("rust-type-changed", Bump::Major);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED, ITEM_REMOVED, CONSTRUCTOR, RETYPED];

pub fn added(place: &mut Place, name: &str) {
    place.report(ADDED, format!("The Rust type `models::{name}` is new."));
}

fn removed(place: &mut Place, name: &str) {
    place.report(REMOVED, format!("The Rust type `models::{name}` is gone or has another name."));
}

fn item_removed(place: &mut Place, name: &str, ident: &str) {
    place.report(ITEM_REMOVED, format!("`models::{name}::{ident}` is gone or means something else."));
}

/// Constructors are held to their arguments only where `names.toml` has `pinned` them.
pub fn check(place: &mut Place, (old_api, old): (&Api, &Type), (new_api, new): (&Api, Option<&Type>), pinned: bool) {
    let name = &old.name;
    let Some(new) = new else { return removed(place, name) };
    if let (Definition::Struct { arguments: was, .. }, Definition::Struct { arguments: is, .. }) =
        (&old.definition, &new.definition)
    {
        if pinned && was != is {
            let message = format!("`new` took `({})` and now takes `({})`.", was.join(", "), is.join(", "));
            place.report(CONSTRUCTOR, message);
        } else if was == is && has_builder(old_api, old) && !has_builder(new_api, new) {
            item_removed(place, name, "builder");
        }
    }
    let now = items(&new.definition);
    for (key @ (ident, _), was) in items(&old.definition) {
        place.go(Direction::Reply, format!("{name}.{ident}"));
        match now.get(&key) {
            Some(&is) => retyped(place, held(old_api, old, was), held(new_api, new, is)),
            None => item_removed(place, name, ident),
        }
    }
}

/// Reports the new items of a model that no operation uses, since nothing else will.
pub fn grown(place: &mut Place, old: &Type, new: &Type) {
    let before = items(&old.definition);
    for (ident, _) in items(&new.definition).into_keys().filter(|key| !before.contains_key(key)) {
        place.go(Direction::Reply, format!("{}.{ident}", new.name));
        place.report(ADDED, format!("`models::{}::{ident}` is new.", new.name));
    }
}

/// The enums of whole numbers.
pub fn numbers(place: &mut Place, old: &Api, new: &Api) {
    for (name, was) in &old.integer_enums {
        place.go(Direction::Reply, name.clone());
        match new.integer_enums.get(name) {
            Some(is) => {
                let lost = was.variants.iter().filter(|variant| !is.variants.contains(variant));
                lost.for_each(|(ident, _)| item_removed(place, name, ident));
            }
            None => removed(place, name),
        }
    }
}

pub fn spell(api: &Api, shape: &Shape) -> String {
    whole_type(api, shape).to_string().replace(' ', "")
}

pub fn retyped(place: &mut Place, was: String, is: String) {
    if was != is {
        place.report(RETYPED, format!("The Rust type was {} and is now {}.", code(was), code(is)));
    }
}

/// The place of each field or variant, by Rust name and wire name.
fn items(definition: &Definition) -> BTreeMap<(&str, &str), usize> {
    let names: Vec<_> = match definition {
        Definition::Struct { fields, .. } => fields.iter().map(|it| (&*it.ident, &*it.name)).collect(),
        Definition::Enum(variants) => variants.iter().map(|it| (&*it.ident, &*it.value)).collect(),
        Definition::Union { members, .. } => members.iter().map(|it| (&*it.ident, "")).collect(),
    };
    names.into_iter().zip(0..).collect()
}

/// The Rust type that the field or variant at `index` holds.
fn held(api: &Api, owner: &Type, index: usize) -> String {
    match &owner.definition {
        Definition::Struct { fields, .. } => field_type(api, owner, &fields[index]),
        Definition::Union { members, .. } => spell(api, &members[index].shape),
        Definition::Enum(_) => "()".into(),
    }
}
