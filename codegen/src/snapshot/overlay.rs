//! `derived/overlay.json`: types for the bodies that the contract leaves open, and its secrets.
//!
//! The contract always wins: a schema that it defines or a reply that it types is left alone.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{insert_absent, operation_pointer, schema_pointer};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Overlay {
    /// Components that say no more than "some object".
    open: Vec<String>,
    /// The component that each route really returns.
    replies: BTreeMap<String, String>,
    /// `Schema.field`, for each field that `Debug` must hide.
    secrets: Vec<String>,
    schemas: BTreeMap<String, Value>,
}

impl Overlay {
    pub fn apply(&self, document: &mut Value) {
        for (name, schema) in &self.schemas {
            insert_absent(document, &schema_pointer(name), schema.clone());
        }
        let reference = |name: &str| format!("#{}", schema_pointer(name));
        for (route, name) in &self.replies {
            if document.pointer(&schema_pointer(name)).is_none() {
                continue;
            }
            let responses = document.pointer_mut(&format!("{}/responses", operation_pointer(route)));
            let successes = responses
                .and_then(Value::as_object_mut)
                .into_iter()
                .flatten()
                .filter(|(status, _)| status.starts_with('2'));
            for schema in
                successes.filter_map(|(_, response)| response.pointer_mut("/content/application~1json/schema"))
            {
                let bare = schema["type"] == "object" && schema["properties"].is_null();
                if bare || self.open.iter().any(|open| schema["$ref"] == reference(open)) {
                    *schema = json!({"$ref": reference(name)});
                }
            }
        }
        for (name, field) in self.secrets.iter().filter_map(|secret| secret.split_once('.')) {
            if let Some(Value::Object(schema)) =
                document.pointer_mut(&format!("{}/properties/{field}", schema_pointer(name)))
            {
                schema.insert("format".into(), "password".into());
            }
        }
    }
}
