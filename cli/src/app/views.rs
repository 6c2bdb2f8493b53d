//! Views that commands of several groups name.

use beakr_sdk::Result;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::{Context, View};

/// For a reply that is read and not picked from. Its compact line would hold little but its id, so a pipe gets YAML.
pub fn whole(_: &Context, reply: Value) -> Result<View> {
    let yaml = serde_norway::to_string(&reply).unwrap_or_default();
    Ok(View::default().record(reply, &[]).piped([yaml]))
}

/// For a removal whose reply says nothing worth a line.
pub fn nothing(_: &Context, _: IgnoredAny) -> Result<View> {
    Ok(View::default())
}
