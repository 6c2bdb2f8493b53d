//! How a tool call meets a session's lock: it may agree to one, and it says when one has closed.

use std::sync::{Mutex, PoisonError};

use beakr_sdk::{Error, Result, runtime::Object, sessions::Attendant, text};
use serde_json::{Value, json};

const CONFIRM: &str = "confirm_lock";
/// Any tool takes it. Only these list it, as a listing is sent with every prompt.
const LISTED_BY: [&str; 14] = [
    "accept_proposal",
    "add_project_member",
    "context",
    "dismiss_proposal",
    "documents",
    "get_profile",
    "knowledge_base",
    "knowledge_base_write",
    "read_file",
    "research",
    "set_project_profile",
    "show_proposal",
    "upload_files",
    "workboard",
];

pub fn list(tool: &str, properties: &mut Object) {
    if LISTED_BY.contains(&tool) {
        properties.insert(CONFIRM.into(), json!({"type": "string", "description": "Only if asked for."}));
    }
}

/// Takes the ids out of `arguments`, however deep in `arguments` of their own an agent put them.
pub fn take_confirmed(arguments: &mut Object) -> Result<Vec<String>> {
    let mut ids =
        arguments.get_mut("arguments").and_then(Value::as_object_mut).map_or(Ok(Vec::new()), take_confirmed)?;
    match arguments.shift_remove(CONFIRM).unwrap_or_default() {
        Value::Null => {}
        Value::String(list) => ids.extend(list.split(',').map(|id| id.trim().to_owned()).filter(|id| !id.is_empty())),
        other => ids.push(other.to_string()),
    }
    if ids.iter().all(|id| text::is_id(id)) {
        return Ok(ids);
    }
    let error = Error::usage("confirm_lock takes project ids, with commas between.").with_code("invalid_arguments");
    Err(error.with_fix("give the id that session_lock_confirm named"))
}

/// The notices of one call. It asks nobody.
#[derive(Default)]
pub struct Notices(Mutex<Option<String>>);

impl Notices {
    pub fn take(&self) -> Option<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl Attendant for Notices {
    fn notice(&self, text: &str) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(format!("Session: {text}"));
    }

    fn confirm_lock(&self, _: &str, id: &str) -> Result<bool, String> {
        Err(format!("tell the user, and if they agree, repeat this call with confirm_lock: \"{id}\""))
    }
}
