//! A session, in a few lines.

use serde_json::json;

use crate::{models::SessionOut, runtime::template};

/// Its state and its projects, and never its token.
pub fn session(session: &SessionOut) -> String {
    const LINES: [&str; 9] = [
        "Session {id}: {status}, {mode|picked}",
        "{summary}",
        "Reads: {read_projects.name/id}",
        "Writes: {write_projects.name/id}",
        "Lock: {lock_state}",
        "{read_only_reason}",
        "{notes.message}",
        "Asked for, and waiting for a person: {proposed_read_projects.name/id}",
        "Choose its projects at {picker_url}",
    ];
    Vec::from_iter(template::whole(&LINES, &json!(session))).join("\n")
}
