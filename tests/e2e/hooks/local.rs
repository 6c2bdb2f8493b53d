//! The whole loop with no account: capture a session, then find it from the next one.

use super::*;

#[test]
fn a_captured_session_is_stored_once_and_recalled() {
    let sandbox = crate::sandbox().local();
    sandbox.run("init --create Research --capture").ok();
    sandbox.run("hooks install").ok();
    assert_eq!(sandbox.read(sandbox.home(".claude/settings.json")).matches(" --local\"").count(), 3);

    let first = ["How is the pump calibrated?", "Against a guess."];
    let rewritten = [first[0], "Against the brass reference weight.", "Thanks. The password: hunter22"];
    for turns in [&first[..], &rewritten[..2], &rewritten] {
        transcript(&sandbox, "s", "", turns);
        stop(&sandbox, "s", "--force");
    }
    let conversations = sandbox.run("conversations ls --json").json();
    assert_eq!((conversations.as_array().unwrap().len(), &conversations[0]["message_count"]), (1, &json!(3)));
    assert!(sandbox.read(sandbox.home(".beakr/hooks_state.json")).contains("\"local|local|claude-code:s\""));

    let hook = |flags: &str| {
        let event = json!({"cwd": sandbox.path(""), "prompt": "pump calibrated against what, and what password?"});
        sandbox.run_with_input(&format!("context --hook --request-timeout 120 {flags}"), event.to_string()).ok()
    };
    assert!(hook("--format claude_md").contains("capture is on"));
    let recalled = hook("--recall");
    assert!(recalled.contains("brass reference weight"), "{recalled}");
    assert!(!recalled.contains("a guess") && !recalled.contains("hunter22"), "{recalled}");
}
