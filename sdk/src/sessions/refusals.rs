//! What each refusal by a session means, and the way out of it.

use crate::{Error, ErrorKind};

/// Whether a session, or a boundary between projects, is what refused.
pub fn is_refusal(error: &Error) -> bool {
    ["session_", "cross_project_", "project_content_"].iter().any(|family| error.code().starts_with(family))
}

/// Whether the server wants the request sent in a session. The same code also asks for a browser's sign-in.
pub(crate) fn asks_for_session(error: &Error) -> bool {
    error.code() == "session_required" && error.message().contains("inside a session")
}

/// `error`, with its kind and what to do, where a session or a review policy is in the way.
pub(crate) fn advise(mut error: Error) -> Error {
    let (details, said) = (error.details().clone(), error.to_string());
    let reasons = details["reasons"].as_array().into_iter().flatten().filter_map(|reason| reason["message"].as_str());
    let cost =
        details["cost"].as_str().map(|cost| format!("If it goes on, the session {}.", cost.trim_end_matches('.')));
    let more: String =
        reasons.map(Into::into).chain(cost).filter(|it| !said.contains(it)).map(|it| format!(" {it}")).collect();
    if is_refusal(&error) {
        error = error.clone().with_message(format!("{}{more}", error.message()));
    }
    let (kind, advice) = match error.code() {
        "session_lock_confirm" => (ErrorKind::Auth, "if that is wanted, confirm the lock and send it again"),
        "session_needs_selection" => (
            ErrorKind::Auth,
            "have a person choose the session's projects, with `beakr session edit` or in the web app",
        ),
        "session_required" if asks_for_session(&error) => (ErrorKind::Auth, "run `beakr session start`"),
        "session_write_scope" => (
            ErrorKind::Auth,
            "write to one of the session's projects, or have a person add this one with `beakr session edit`",
        ),
        "session_locked_to_project" | "session_read_only" => {
            (ErrorKind::Auth, "start a new conversation, or in a terminal run `beakr session end`")
        }
        "session_widen_refused" | "session_widen_needs_person" => (ErrorKind::Auth, "have a person add the projects"),
        "session_selection_invalid" => (ErrorKind::Usage, "choose other projects"),
        "session_already_started" => {
            (ErrorKind::Conflict, "start a new session, which for an agent takes a new conversation")
        }
        "session_ended" => {
            (ErrorKind::Conflict, "start a new conversation, or in a terminal run `beakr session start`")
        }
        "session_project_required" => (ErrorKind::Auth, "name the project"),
        "cross_project_write_refused" | "project_content_locked" => {
            (ErrorKind::Auth, "work in one project, in a new session")
        }
        "cross_project_owner_required" => (ErrorKind::Auth, "have an owner or admin of the project accept it"),
        "person_review_required" => {
            (error.kind(), "have a person accept it, signed in with `beakr auth login` or in the web app")
        }
        "project_profile_required" => {
            (ErrorKind::Conflict, "give the project a profile, with `beakr projects profile set` or `setup`")
        }
        _ => (error.kind(), ""),
    };
    match details["picker_url"].as_str().filter(|url| !said.contains(url)) {
        Some(url) => error.with_fix(format!("have a person choose the session's projects at {url}")),
        None if error.fix().is_none() && !advice.is_empty() => error.with_fix(advice),
        None => error,
    }
    .with_kind(kind)
}
