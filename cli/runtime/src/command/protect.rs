//! Reads settings before they are changed, and asks before one is loosened.

use beakr_runtime::{Call, Error, ErrorKind, Result, text};
use serde_json::Value;

use super::bind;
use crate::{
    App, Protects, Role,
    output::{lookup, plain_text},
};

/// Goes on if `call` may be sent.
pub async fn check(cx: &dyn App, protects: &Protects, call: &Call) -> Result<()> {
    let (client, read) =
        (cx.client().await?, cx.program.route(protects.read).expect("the generator found this operation"));
    if !cx.globals.dry_run {
        client.guard(call)?;
    }
    let now: Value = client.execute(&bind::same_inputs(read, call)).await?.json()?;
    let mut loosened = Vec::new();
    for (rule, new) in protects.rules.iter().filter_map(|rule| Some((rule, sent(call, rule.field)?))) {
        if matches!(lookup(&now, rule.available.unwrap_or(protects.available)), Value::Null | Value::Bool(false)) {
            let error = Error::new(ErrorKind::NotFound, format!("This server does not have {} turned on.", rule.field));
            return Err(error.with_code("feature_not_enabled"));
        }
        let (name, old) = (rule.now.unwrap_or(rule.field), lookup(&now, rule.now.unwrap_or(rule.field)));
        // A value that has no known place may be the looser.
        if old != new && rank(rule.order, old).zip(rank(rule.order, new)).is_none_or(|(old, new)| new < old) {
            loosened.push(text::one_line(&format!("{name} from {} to {}", word(old), word(new))));
        }
    }
    if lookup(&now, protects.allowed) != true {
        let error = Error::new(ErrorKind::Auth, "You may not change this.").with_code("forbidden");
        return Err(error.with_fix("have an owner or an admin do it, signed in as themselves"));
    }
    match loosened.join(", and ") {
        changes if changes.is_empty() => Ok(()),
        changes => cx.confirm(&format!("This changes {changes}. {} Go on?", protects.warning), cx.is_on(Role::Consent)),
    }
}

/// What the body gives for `path`. A `null` on the way clears all that is below it.
fn sent<'a>(call: &'a Call, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(call.body()?, |value, key| if value.is_null() { Some(value) } else { value.get(key) })
}

fn rank(order: &str, value: &Value) -> Option<i64> {
    let place = order.split('<').position(|alike| alike.split('|').any(|known| known.trim() == word(value)));
    value.as_i64().or(place.map(|place| place as i64))
}

fn word(value: &Value) -> String {
    if value.is_null() { "none".into() } else { plain_text(value) }
}
