//! What the wire does not show of a schema: the names and types of its Rust model.

use std::collections::BTreeMap;

use super::{Direction, Place, Rule, wording};
use crate::{
    emit::sdk::{field_type, whole_type},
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

/// Constructors are held to their arguments only where `names.toml` has `pinned` them.
pub fn check(place: &mut Place, api: &Api, old: &Type, new: Option<&Type>, pinned: bool) {
    let name = &old.name;
    let Some(new) = new else {
        return place.report(REMOVED, format!("The Rust type `models::{name}` is gone or has another name."));
    };
    wording::check(place, "description", &old.docs, &new.docs);
    if let (Definition::Struct { arguments: was, .. }, Definition::Struct { arguments: is, .. }) =
        (&old.definition, &new.definition)
        && pinned
        && was != is
    {
        place.report(CONSTRUCTOR, format!("`new` took `({})` and now takes `({})`.", was.join(", "), is.join(", ")));
    }
    let now = items(&new.definition);
    for (key @ (ident, _), was) in items(&old.definition) {
        place.go(Direction::Reply, format!("{name}.{ident}"));
        match (was, now.get(&key)) {
            (_, None) => {
                place.report(ITEM_REMOVED, format!("`models::{name}::{ident}` is gone or means something else."))
            }
            (Some(was), Some(Some(is))) => retyped(place, api, was, is),
            _ => {}
        }
    }
}

/// Reports each field of a reply's model that gains or loses its `Option`, which every reader of it sees.
pub fn options(place: &mut Place, api: &Api, old: &Type, new: &Type) {
    let name = &old.name;
    if let (Definition::Struct { fields: before, .. }, Definition::Struct { fields: after, .. }) =
        (&old.definition, &new.definition)
    {
        for (was, is) in before.iter().filter_map(|was| Some((was, after.iter().find(|is| is.name == was.name)?))) {
            place.go(Direction::Reply, format!("{name}.{}", was.ident));
            let (was, is) = (field_type(api, old, was), field_type(api, new, is));
            if was != is && bare(&was) == bare(&is) {
                place.report(RETYPED, format!("The Rust type was {} and is now {}.", code(was), code(is)));
            }
        }
    }
}

/// A type less what says that it may be absent.
fn bare(spelled: &str) -> String {
    spelled.replace("rt::Nullable<", "").replace("Option<", "").replace('>', "")
}

/// Reports a value whose Rust type differs by more than an `Option`, which a setter does not show.
pub fn retyped(place: &mut Place, api: &Api, old: &Shape, new: &Shape) {
    if old.kind == new.kind && old.limits.format == new.limits.format && old.integer_enum == new.integer_enum {
        return;
    }
    let spell = |shape| whole_type(api, shape).to_string().replace(' ', "");
    let (was, is) = (spell(old), spell(new));
    if bare(&was) != bare(&is) {
        place.report(RETYPED, format!("The Rust type was {} and is now {}.", code(was), code(is)));
    }
}

/// The fields or variants by Rust name and wire name, with the shape of those that hold a value.
fn items(definition: &Definition) -> BTreeMap<(&str, &str), Option<&Shape>> {
    match definition {
        Definition::Struct { fields, .. } => fields.iter().map(|f| ((&*f.ident, &*f.name), Some(&f.shape))).collect(),
        Definition::Enum(variants) => variants.iter().map(|v| ((&*v.ident, &*v.value), None)).collect(),
        Definition::Union { members, .. } => members.iter().map(|m| ((&*m.ident, ""), Some(&m.shape))).collect(),
    }
}
