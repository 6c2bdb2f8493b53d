//! `kb agent-review`: whether a person must accept what API keys write.

use beakr_sdk::{
    Call, Result,
    api::knowledge::{SET_AGENT_REVIEW, SET_PROJECT_AGENT_REVIEW},
    runtime::Object,
};
use serde_json::{Value, json};

use crate::{Context, View, args, command};

/// Each flag, and the field of the policy that it sets.
const SETTINGS: [(&str, &str); 3] = [
    ("proposals", "agent_proposals_need_a_person"),
    ("uploads", "agent_uploads_need_a_person"),
    ("capture-auto-approve", "capture_auto_approve_allowed"),
];

pub fn show(_: &Context, policy: Value) -> Result<View> {
    let rows = SETTINGS.map(|(flag, field)| {
        let from = if policy["project_override"][field].is_null() { "organization" } else { "project" };
        json!({"setting": flag, "state": if policy["effective"][field] == true { "on" } else { "off" }, "from": from})
    });
    let warning = "Agent review is not available on this installation, so these cannot be changed.";
    Ok(View::declared(&rows).when(policy["available"] == false, |view| view.warn(warning)))
}

pub async fn set(cx: &Context, args: args::KbAgentReviewSet) -> Result<()> {
    let given = SETTINGS.iter().zip([args.proposals, args.uploads, args.capture_auto_approve]);
    let state = |word: String| if word == "unset" { Value::Null } else { (word == "on").into() };
    let changes: Object = given.filter_map(|((_, field), word)| Some(((*field).into(), state(word?)))).collect();
    let call = match args.project {
        Some(id) => Call::new(&SET_PROJECT_AGENT_REVIEW)
            .with("project_id", id)
            .with("policy", (!args.follow_org).then_some(changes)),
        None => changes.into_iter().fold(Call::new(&SET_AGENT_REVIEW), |call, (field, state)| call.with(&field, state)),
    };
    // Only a person's browser session may change the policy, which is another thing than an agent's session.
    command::send(cx, call).await.map_err(|error| match error.code() {
        "session_required" => error.with_details(json!({"needs_person": true})),
        _ => error,
    })
}
