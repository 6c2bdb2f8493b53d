//! The keywords that limit a value.

use serde_json::Value;

use crate::model::Limits;

/// The limits that `schema` sets on a value of this type.
pub(super) fn of(schema: &Value, type_name: Option<&str>) -> Limits {
    let number = |key: &str| schema[key].as_f64();
    let sizes = |what: &str| [number(&format!("min{what}")), number(&format!("max{what}"))].map(|size| (size, false));
    // 3.0 marks a bound as exclusive, and 3.1 gives the exclusive bound itself.
    let bound =
        |key, exclusive| (number(exclusive).or(number(key)), schema[exclusive] == true || number(exclusive).is_some());
    let range = [bound("minimum", "exclusiveMinimum"), bound("maximum", "exclusiveMaximum")];
    let is_set = |bounds: &[(Option<f64>, bool); 2]| bounds.iter().any(|(bound, _)| bound.is_some());
    let [(min, above_min), (max, below_max)] = match type_name {
        Some("string") => sizes("Length"),
        Some("array") => sizes("Items"),
        Some("object") => sizes("Properties"),
        None if !is_set(&range) => Some(sizes("Length")).filter(is_set).unwrap_or_else(|| sizes("Items")),
        _ => range,
    };
    let is_binary = !schema["contentMediaType"].is_null() && schema["contentEncoding"].is_null();
    Limits {
        min,
        max,
        above_min,
        below_max,
        multiple_of: number("multipleOf"),
        unique_items: schema["uniqueItems"] == true,
        pattern: schema["pattern"].as_str().map(Into::into),
        format: schema["format"].as_str().or(is_binary.then_some("binary")).map(|format| format.replace(' ', "-")),
        values: Vec::new(),
    }
}

/// The limits of a value that must keep to both. Where they cannot be joined, `own` wins.
pub fn both(own: Limits, other: Limits) -> Limits {
    let min = own.min.into_iter().chain(other.min).reduce(f64::max);
    let max = own.max.into_iter().chain(other.max).reduce(f64::min);
    Limits {
        min,
        max,
        above_min: [&own, &other].iter().any(|limits| limits.above_min && limits.min == min),
        below_max: [&own, &other].iter().any(|limits| limits.below_max && limits.max == max),
        multiple_of: own.multiple_of.or(other.multiple_of),
        unique_items: own.unique_items || other.unique_items,
        pattern: own.pattern.or(other.pattern),
        format: own.format.or(other.format),
        values: other.values,
    }
}
