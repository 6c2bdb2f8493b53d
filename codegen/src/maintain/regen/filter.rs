//! Cuts the engine's internal contract down to what may be committed.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::{Error, Result, snapshot::operation_pointer};

/// The allowlisted operations of `internal`, and the components that they reach.
pub(super) fn allowlisted(internal: &Value, allowlist: &BTreeSet<String>) -> Result<Value> {
    let mut kept = json!({"paths": {}});
    for pointer in ["/openapi", "/info", "/servers", "/security", "/components/securitySchemes"] {
        copy(internal, &mut kept, pointer);
    }
    for pointer in allowlist.iter().map(|route| operation_pointer(route)) {
        if copy(internal, &mut kept, &pointer).is_some() {
            let (path, _method) = pointer.rsplit_once('/').unwrap_or_default();
            copy(internal, &mut kept, &format!("{path}/parameters"));
        }
    }
    let (mut pending, mut seen) = (Vec::new(), BTreeSet::new());
    references(&kept, &mut pending);
    while let Some(reference) = pending.pop() {
        let pointer = percent_encoding::percent_decode_str(&reference[1..]).decode_utf8_lossy();
        let component = pointer.split('/').take(4).collect::<Vec<_>>().join("/");
        if kept.pointer(&pointer).is_some() || !seen.insert(component.clone()) {
            continue;
        }
        // Following a reference into another path would commit an operation that is not allowlisted.
        let is_component = component.starts_with("/components/") && component.matches('/').count() == 3;
        let copied = is_component.then(|| copy(internal, &mut kept, &component)).flatten();
        let copied = copied.ok_or_else(|| Error::at(&reference, "is not a component of the internal contract"))?;
        references(copied, &mut pending);
    }
    kept.sort_all_objects();
    Ok(kept)
}

/// Copies what `from` has at `pointer` to the same place in `to`, and returns it.
fn copy<'a>(from: &'a Value, to: &mut Value, pointer: &str) -> Option<&'a Value> {
    let value = from.pointer(pointer)?;
    let mut place = to;
    for segment in pointer.split('/').skip(1) {
        let key = segment.replace("~1", "/").replace("~0", "~");
        place = place.as_object_mut()?.entry(key).or_insert(Map::new().into());
    }
    *place = value.clone();
    Some(value)
}

/// Collects every reference within the document that `value` holds.
fn references(value: &Value, found: &mut Vec<String>) {
    let mapped = value["discriminator"]["mapping"].as_object().into_iter().flat_map(Map::values);
    let targets = mapped.chain([&value["$ref"]]).filter_map(Value::as_str);
    found.extend(targets.filter(|target| target.starts_with("#/")).map(Into::into));
    match value {
        Value::Object(fields) => fields.values().for_each(|value| references(value, found)),
        Value::Array(items) => items.iter().for_each(|value| references(value, found)),
        _ => {}
    }
}
