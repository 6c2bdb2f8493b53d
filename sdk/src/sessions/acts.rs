//! What an operation is, as far as sessions care.

use crate::{
    Call,
    api::{conversations, files, interviews, knowledge, organizations, projects, reviews, runs, sessions},
    runtime::Described,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Act {
    /// It reads a project's content.
    Read,
    /// It changes a project's content.
    Write,
    /// It does so on a route that takes no session's token.
    Tokenless,
    /// It settles a flag, which outside a conversation is a person's own decision.
    Resolve,
    /// It reads or changes a session.
    Session,
    /// It reads the rules that sessions keep to.
    ReadRules,
    /// It changes those rules, or passes a review, or makes a session. No agent may.
    Own,
    /// Administration, keys, skills and the like.
    Other,
}

const CONTENT: [&str; 13] = [
    "card_types",
    "conversations",
    "documents",
    "files",
    "folders",
    "integrations",
    "kb",
    "knowledge",
    "outputs",
    "reviews",
    "runs",
    "sources",
    "uploads",
];
/// Areas that show content, and whose writes are not content.
const SHOW_ONLY: [&str; 4] = ["conversations", "integrations", "outputs", "runs"];
static OWN: [&Described; 8] = [
    &files::APPROVE,
    &knowledge::SET_AGENT_REVIEW,
    &knowledge::SET_PROJECT_AGENT_REVIEW,
    &organizations::SET_ISOLATION,
    &organizations::SET_READ_TRAIL,
    &projects::SET_GUARD,
    &sessions::CREATE,
    &sessions::MINT_TOKEN,
];

impl Act {
    pub fn of(call: &Call) -> Self {
        let operation = call.operation();
        let is = |any: &[&Described]| any.iter().any(|other| other.shares_route(operation));
        let sets = |inputs: &[&str]| inputs.iter().any(|input| call.get(input).is_some_and(|value| !value.is_null()));
        match operation.id.split('.').next().unwrap_or_default() {
            _ if is(&OWN) || (is(&[&projects::UPDATE]) && sets(&["boundary", "boundary_preset"])) => Self::Own,
            _ if is(&[&organizations::ISOLATION, &organizations::READ_TRAIL, &projects::GUARD]) => Self::ReadRules,
            _ if is(&[&conversations::IMPORT, &conversations::COMPOUND, &interviews::SEND_TO_KNOWLEDGE]) => {
                Self::Tokenless
            }
            _ if is(&[&runs::START]) && sets(&["profile_builder_meta"]) => Self::Tokenless,
            _ if is(&[&reviews::RESOLVE, &reviews::RESOLVE_ROWS, &reviews::RESOLVE_CARDS]) => Self::Resolve,
            _ if is(&[&projects::SET_PROFILE, &projects::UPDATE_PROFILE, &projects::RETRY_FAILED]) => Self::Write,
            "sessions" => Self::Session,
            area if !CONTENT.contains(&area) => Self::Other,
            area if operation.reads || SHOW_ONLY.contains(&area) => Self::Read,
            _ => Self::Write,
        }
    }
}

/// Whether `call` was one of a person's own acts before there were sessions.
pub(super) fn predates_sessions(call: &Call) -> bool {
    OWN[..3].iter().any(|own| own.shares_route(call.operation()))
}

/// Whether `call` could widen what agents reach, so that no tool may send it as an agent composed it.
pub fn needs_person(call: &Call) -> bool {
    match Act::of(call) {
        Act::Own => !predates_sessions(call),
        act => act == Act::Session && !call.operation().reads,
    }
}
