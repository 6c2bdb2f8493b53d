//! Numbers that reach the wire as they were written.
//!
//! A [`Value`] rounds a whole number of more than 64 bits. Such a one is held as text behind a mark, which the
//! request's writers take off.

use std::{borrow::Cow, sync::LazyLock};

use regex_lite::{Captures, Regex};
use serde_json::Value;

use crate::{Kind, Shape};

/// Noncharacters, which Unicode keeps for a program's own use.
const MARK: &str = "\u{fdd0}\u{fdd1}";

/// A string or a number in JSON.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#).expect("this is a valid pattern"));

/// The whole number that `text` spells, of any width.
pub fn whole(text: &str) -> Option<Value> {
    let narrow = text.parse::<i64>().map(Value::from).or_else(|_| text.parse::<u64>().map(Value::from));
    narrow.ok().or_else(|| is_wide(text).then(|| format!("{MARK}{text}").into()))
}

/// Reads JSON for a request, and keeps every digit of its whole numbers.
pub fn from_json(json: &str) -> serde_json::Result<Value> {
    let value = serde_json::from_str(json)?;
    if !any(&value, &|it| it.is_f64() && it.as_f64().is_some_and(|it| it.abs() >= i64::MAX as f64)) {
        return Ok(value);
    }
    serde_json::from_str(&TOKEN.replace_all(json, |found: &Captures<'_>| match &found[0] {
        token if is_wide(token) => format!("\"{MARK}{token}\""),
        token => token.into(),
    }))
}

/// Writes what [`whole`] or [`from_json`] has read.
pub(crate) fn to_json(value: &Value) -> String {
    let json = value.to_string();
    if !json.contains(MARK) {
        return json;
    }
    let unmarked = TOKEN.replace_all(&json, |found: &Captures<'_>| {
        let inside = found[0].strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        inside.and_then(unmarked).unwrap_or(&found[0]).to_owned()
    });
    unmarked.into()
}

/// `value` for a person to read, with the digits of each wide number as text.
pub(crate) fn shown(value: Cow<'_, Value>) -> Value {
    match value.into_owned() {
        Value::Array(items) => items.into_iter().map(|item| shown(Cow::Owned(item))).collect(),
        Value::Object(map) => map.into_iter().map(|(key, item)| (key, shown(Cow::Owned(item)))).collect(),
        other => wide(&other).map(Value::from).unwrap_or(other),
    }
}

/// The digits of a number that is held as text.
pub(crate) fn wide(value: &Value) -> Option<&str> {
    unmarked(value.as_str()?)
}

/// `2` for `2.0`. Many a contract says "number" where its server reads a whole one.
///
/// A float too large to be exact has lost digits already, and is left as it is.
pub fn without_point(value: &Value) -> Option<Value> {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    value.as_f64().filter(|it| value.is_f64() && it.fract() == 0.0 && it.abs() <= EXACT).map(|it| (it as i64).into())
}

/// Takes the point off each whole number that is a float only because its Rust type is.
pub(crate) fn drop_points(shape: &Shape, value: &mut Value) {
    match (shape.resolved(), value) {
        (Kind::Number, value) => without_point(value).into_iter().for_each(|whole| *value = whole),
        (Kind::List(item), Value::Array(items)) => items.iter_mut().for_each(|it| drop_points(item, it)),
        (Kind::Map(item), Value::Object(map)) => map.values_mut().for_each(|it| drop_points(item, it)),
        (Kind::Object { fields, .. }, Value::Object(map)) => {
            for field in fields {
                map.get_mut(field.name).into_iter().for_each(|it| drop_points(&field.shape, it));
            }
        }
        _ => {}
    }
}

fn unmarked(text: &str) -> Option<&str> {
    text.strip_prefix(MARK).filter(|digits| is_wide(digits))
}

fn is_wide(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_whole = digits.starts_with(|c| c != '0') && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_whole && text.parse::<i64>().is_err() && text.parse::<u64>().is_err()
}

fn any(value: &Value, test: &dyn Fn(&Value) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| any(item, test)),
        Value::Object(map) => map.values().any(|item| any(item, test)),
        scalar => test(scalar),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_digit_is_kept() {
        let json = r#"[340282366920938463463374607431768211455,-9223372036854775809,"\"99999999999999999999",0.5,7]"#;
        assert_eq!(to_json(&from_json(json).unwrap()), json);
        for text in ["-1", "18446744073709551615", "18446744073709551616"] {
            assert_eq!(to_json(&whole(text).unwrap()), text);
        }
        assert_eq!(["", "-", "1.5", "1e30"].map(whole), [None, None, None, None]);
    }
}
