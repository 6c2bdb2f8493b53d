//! Sessions and the hooks.

use super::*;

const IMPORT: &str = "POST /v1/conversations/import";

/// Fires the capture hook of the conversation `talk-1`, in a folder that is bound to Sales.
fn capture(beakr: &Sandbox) {
    let said = json!({"type": "user", "sessionId": "talk-1", "cwd": beakr.path(""), "uuid": "1", "message": {"role": "user", "content": "Hello"}});
    let event = json!({"session_id": "talk-1", "cwd": beakr.path(""), "transcript_path": beakr.write("talk-1.jsonl", format!("{said}\n"))});
    assert_eq!(beakr.run_with_input("compound --hook", event.to_string()).ok(), "");
}

fn bound(server: &Server) -> Sandbox {
    let beakr = server.terminal();
    beakr.write(".beakr/project.json", json!({"project_id": SALES, "capture": true}).to_string());
    beakr
}

#[test]
fn capture_starts_no_session_and_keeps_to_one_that_another_process_holds() {
    let server = Server::start();
    server.mock.reply("GET /v1/conversations/{conversation_id}", json!({"project_id": SALES}));
    capture(&bound(&server));
    assert_eq!((server.bearers(IMPORT), server.state().sessions.len()), (vec!["key".into()], 0));

    let only = |id: &str| Some([vec![id.to_owned()], vec![id.to_owned()]]);
    for (lists, is_pending, sent) in [(only(LAUNCH), false, 0), (None, true, 0), (only(SALES), false, 1)] {
        server.state().sessions =
            vec![Session { conversation: "talk-1".into(), lists, is_pending, ..Session::default() }];
        server.mock.clear();
        let beakr = bound(&server);
        capture(&beakr);
        assert_eq!(server.mock.sent(IMPORT).len(), sent);
        assert_eq!(beakr.read(beakr.home(".beakr/hooks.log")).contains("Nothing was sent."), sent == 0);
        assert!(server.mock.sent(CREATE).is_empty());
    }
}

#[test]
fn what_a_session_could_not_be_asked_about_is_not_queued_for_a_later_run_outside_it() {
    let server = Server::start();
    let beakr = bound(&server);
    beakr.run("session start -w Launch").ok();
    server.mock.reply("GET /v1/sessions/current/status", Answer::error(503, "unavailable", "Down."));
    let beakr = beakr.env("BEAKR_SCOPE_SESSION", id_of(0));
    capture(&beakr);
    beakr.without("BEAKR_SCOPE_SESSION").run("hooks flush").exits(0);
    assert!(server.mock.sent(IMPORT).is_empty());
}

#[test]
fn context_is_read_in_the_conversations_session() {
    let server = Server::start();
    let beakr = bound(&server);
    beakr.run_with_input("context --hook", json!({"session_id": "talk-1", "cwd": beakr.path("")}).to_string()).ok();
    beakr.env("CLAUDE_CODE_SESSION_ID", "talk-1").run("research why").ok();
    assert_eq!([server.bearers("POST /v1/context"), server.bearers(READ)].concat(), ["bk_st_0_1"; 2]);
}
