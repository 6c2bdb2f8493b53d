//! What the server assumes for a value that is absent.

use serde_json::Value;

use super::{Place, Rule};
use crate::{
    maintain::diff::{Bump, report::code},
    model::Shape,
};

const CHANGED: Rule = Rule::always("default-changed", Bump::Minor);
pub(super) const RULES: &[Rule] = &[CHANGED];

pub fn check(place: &mut Place, old: &Shape, new: &Shape) {
    let number = |shape: &Shape| shape.default.as_ref().and_then(Value::as_f64);
    if old.default != new.default && (number(old).is_none() || number(old) != number(new)) {
        let describe = |shape: &Shape| shape.default.as_ref().map_or_else(|| "unstated".into(), code);
        place.report(CHANGED, format!("The default was {} and is now {}.", describe(old), describe(new)));
    }
}
