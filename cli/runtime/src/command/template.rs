//! The `{name}`s in what a declaration says.

use beakr_runtime::text;
use serde_json::Value;

use crate::{Context, output};

pub(super) fn fields_in(template: &str) -> impl Iterator<Item = &str> {
    template.split('{').skip(1).filter_map(|piece| piece.split('}').next())
}

/// Replaces each `{name}` with that field of the reply, or else that argument as it was typed.
pub fn fill(cx: &Context, template: &str, reply: &Value, for_shell: bool) -> String {
    let mut pieces = template.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for (name, rest) in pieces.map(|piece| piece.split_once('}').unwrap_or((piece, ""))) {
        let found = [output::lookup(reply, name).clone(), cx.typed(name).clone(), cx.value(name)]
            .into_iter()
            .find(|value| !value.is_null());
        let word = output::plain_text(&found.unwrap_or_default());
        filled += &if for_shell { output::quote(&word) } else { text::one_line(&word) };
        filled += rest;
    }
    filled
}
