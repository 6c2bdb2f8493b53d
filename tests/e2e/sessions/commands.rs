//! Sessions on the command line.

use super::*;

#[test]
fn a_terminal_starts_one_session_for_its_writes_and_none_for_its_reads() {
    let server = Server::start();
    let beakr = server.terminal();
    assert_eq!(beakr.run("session status --json").json()["in_session"], false);
    beakr.run("research why -P Sales").ok();
    std::thread::scope(|all| (0..4).for_each(|_| _ = all.spawn(|| beakr.run("folders create A -P Sales").ok())));
    beakr.run("research why -P Sales").ok();
    assert_eq!(
        (server.bearers(READ), server.bearers(WRITE)),
        (vec!["key".to_owned(); 2], vec!["bk_st_0_1".to_owned(); 4])
    );
    assert_eq!(server.mock.only(CREATE).body["client_name"], "beakr-cli");

    let file = beakr.home(&format!(".beakr/sessions/{}.json", id_of(0)));
    assert_eq!(serde_json::from_str::<Value>(&beakr.read(&file)).unwrap()["base_url"], server.mock.url());
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    beakr.run("session end").ok();
    assert!(!file.exists());
    beakr.run("session show").fails(4, "no session");
}

#[test]
fn an_exported_session_limits_everything_and_no_error_leads_to_the_key() {
    let server = Server::start();
    let beakr = server.terminal();
    let started = beakr.run("session start -r Sales -w Launch --env --verbose").exits(0);
    assert_eq!(started.stdout, format!("export BEAKR_SCOPE_SESSION={}\n", id_of(0)));
    assert_eq!(server.mock.only(CREATE).body["read_project_ids"], json!([SALES, LAUNCH]));
    let beakr = beakr.env("BEAKR_SCOPE_SESSION", id_of(0));
    beakr.run("research why -P Sales").ok();
    beakr.run("folders create A -P Sales").fails(3, "session edit");
    for line in ["session show --json", "session status --json", "session show"] {
        assert!(!(beakr.run(line).ok() + &started.stderr).contains("bk_st_"));
    }
    server.state().sessions[0].issued += 1;
    beakr.run("research why -P Sales").ok();
    server.state().sessions[0].has_ended = true;
    beakr.run(&format!("research why -P {SALES}")).fails(1, "unset BEAKR_SCOPE_SESSION");
    assert_eq!(server.bearers(READ), ["bk_st_0_1", "bk_st_0_1", "bk_st_0_3", "bk_st_0_3"]);

    let elsewhere = Mock::start();
    beakr.run(&format!("whoami --api-url {}", elsewhere.url())).fails(4, "no token");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_token_is_renewed_before_it_expires_and_a_chosen_session_is_never_replaced_by_a_wider_one() {
    let server = Server::start();
    let beakr = server.terminal();
    server.state().is_brief = true;
    beakr.run("session start -w Sales").ok();
    server.state().is_brief = false;
    (0..2).for_each(|_| _ = beakr.run("folders create A -P Sales").ok());
    assert_eq!((server.bearers(MINT), server.bearers(WRITE)), (vec!["key".into()], vec!["bk_st_0_2".to_owned(); 2]));
    server.state().sessions[0].has_ended = true;
    (0..2).for_each(|_| _ = beakr.run("folders create A -P Launch").fails(1, "session start"));
    assert_eq!(server.state().sessions.len(), 1);
}

#[test]
fn a_lock_needs_a_word_of_agreement_and_is_announced() {
    let server = Server::start();
    let beakr = server.conversation();
    beakr.run("research why -P Sales").ok();
    beakr.run("research why -P Board").fails(3, &format!("--confirm-lock {BOARD}")).fails(3, "can write only to Board");
    beakr.run("--confirm-lock Board research why -P Board").fails(2, "project ids");
    let locked = beakr.run(&format!("--confirm-lock {BOARD} research why -P Board")).exits(0);
    assert!(locked.stderr.starts_with("Session: Locked to Børd") && !locked.stderr.contains('\x1b'), "{locked:?}");
    beakr.run("folders create A -P Sales").fails(3, "new conversation");
    assert_eq!(server.mock.only(CREATE).body["agent_session"], "talk-1");
}

#[test]
fn an_agent_can_narrow_its_session_and_can_do_nothing_to_widen_it() {
    let server = Server::start();
    let beakr = server.conversation();
    beakr.run("session start --env").exits(2);
    beakr.run("session start -w Sales,Launch").ok();
    beakr.run("session edit -w Sales").ok();
    beakr.run("session edit -w Sales,Board").fails(3, "app.example.com/pick");
    beakr.run("session start --write-all").fails(3, "app.example.com/pick");
    server.mock.clear();
    for line in [
        format!("session show {}", id_of(7)),
        format!("files approve {SALES}"),
        format!("api sessions mint-session-token {}", id_of(0)),
        format!("api projects update-project {BOARD} --boundary-preset internal"),
        "api sessions create-session".into(),
        "api request POST /v1/sessions -d {}".into(),
        "session forget".into(),
        "kb agent-review set --proposals off".into(),
    ] {
        assert_eq!(
            serde_json::from_str::<Value>(&beakr.run(&format!("{line} --json")).exits(3).stdout).unwrap()["error"]["code"],
            "session_outside_conversation"
        );
    }
    assert!(server.mock.requests().iter().all(|request| request.route.starts_with("GET")));
    for header in ["Authorization: Bearer x", "X-Beakr-Session: other"] {
        beakr.run(&format!("api request GET /v1/me -H '{header}'")).fails(2, "own to set");
    }
    beakr.run("api request GET /v1/me -H 'X-Trace: 7'").ok();
    assert_eq!(server.mock.only("GET /v1/me").header("x-trace"), Some("7"));

    beakr.run("session end").ok();
    beakr.run(&format!("research why -P {SALES}")).fails(1, "new conversation");
    assert!(server.mock.sent(READ).is_empty() && server.state().sessions.len() == 1);
}

#[test]
fn a_write_waits_for_a_person_to_choose_and_a_read_does_not() {
    let server = Server::start();
    server.state().must_pick = true;
    let beakr = server.conversation();
    std::thread::scope(|all| {
        let write = all.spawn(|| beakr.run("folders create A -P Sales").exits(0));
        while server.mock.sent("GET /v1/sessions/{session_id}").is_empty() && !write.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        beakr.run("research why -P Sales").fails(6, "app.example.com/pick");
        server.state().sessions[0].lists = Some([vec![SALES.into()], vec![SALES.into()]]);
        server.state().sessions[0].is_pending = false;
        assert!(write.join().unwrap().stderr.contains("app.example.com/pick"));
    });
    server.terminal().run("session start --automatic").fails(1, "must choose");
}

#[test]
fn a_folder_remembers_its_projects_until_it_is_told_to_forget() {
    let server = Server::start();
    let beakr = server.terminal();
    beakr.run("session start -w Launch").ok();
    beakr.run("session edit --remember").ok();
    beakr.run("init -P Sales").ok();
    beakr.run("session end").ok();
    beakr.run("folders create A").fails(3, "session edit");
    assert_eq!(server.mock.sent(CREATE)[1].body["write_project_ids"], json!([LAUNCH]));
    beakr.run("session forget").exits(0);
    assert!(!beakr.read(".beakr/project.json").contains("session_scope"));
}

#[test]
fn each_refusal_has_its_exit_code_and_a_way_out() {
    let server = Server::start();
    let beakr = server.terminal();
    for (status, code, exit) in [
        (403, "session_needs_selection", 6),
        (403, "session_write_scope", 3),
        (403, "session_locked_to_project", 3),
        (403, "session_read_only", 3),
        (403, "session_widen_refused", 3),
        (403, "session_widen_needs_person", 3),
        (422, "session_selection_invalid", 2),
        (409, "session_already_started", 5),
        (409, "session_ended", 5),
        (400, "session_project_required", 3),
        (403, "cross_project_write_refused", 3),
        (409, "project_content_locked", 3),
        (403, "cross_project_owner_required", 3),
        (409, "session_lock_confirm", 3),
    ] {
        server.mock.reply(READ, refusal(status, code, json!({"reasons": [{"message": "Board is locked."}]})));
        beakr.run("research why -P Sales").fails(exit, "Board is locked. To fix: ");
    }
}

#[test]
fn a_server_without_sessions_is_asked_once_and_any_other_failure_stops_the_write() {
    let server = Server::start();
    let beakr = server.terminal();
    server.mock.reply(CREATE, Answer::error(500, "internal_error", "Down."));
    beakr.run("folders create A -P Sales").fails(1, "Down.");
    server.mock.reply(CREATE, Answer::json(404, json!({"detail": "Not Found"})));
    (0..3).for_each(|_| _ = beakr.run("folders create A -P Sales").ok());
    assert_eq!((server.mock.sent(CREATE).len(), server.bearers(WRITE)), (2, vec!["key".to_owned(); 3]));
}

#[test]
fn another_key_does_not_take_over_the_terminals_session() {
    let server = Server::start();
    let beakr = server.terminal();
    beakr.run("session start -w Sales").ok();
    let beakr = beakr.env("BEAKR_API_KEY", "bk_test_other");
    beakr.run("folders create A -P Launch").ok();
    beakr.env("BEAKR_API_KEY", KEY).run("folders create A -P Launch").exits(3);
    assert_eq!(server.bearers(WRITE), ["bk_st_1_1", "bk_st_0_1"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs util-linux's script"]
fn a_person_at_a_terminal_picks_projects_and_is_asked_about_a_lock() {
    let server = Server::start();
    let beakr = server.terminal();
    let typing = |lines: &str, input: &str| {
        let input = std::fs::File::open(beakr.write("typed", input)).unwrap();
        let lines = lines.replace("beakr", env!("CARGO_BIN_EXE_beakr"));
        beakr
            .program("/usr/bin/script")
            .args(["-qec", &lines, "/dev/null"])
            .stdin(input)
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(typing("beakr session start", "r 1,3\nw 2\nr 3\n\n"), Some(0));
    assert_eq!(server.state().sessions[0].lists, Some([vec![SALES.into(), LAUNCH.into()], vec![LAUNCH.into()]]));
    let both = "beakr folders create A -P Sales && beakr folders create A -P Board";
    assert_eq!((typing(both, "n\n"), typing(both, "y\n")), (Some(1), Some(0)));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs unshare"]
fn a_write_starts_a_session_in_a_container_whose_session_leader_is_outside() {
    let server = Server::start();
    let beakr = server.terminal();
    let inside = ["--map-root-user", "--pid", "--fork", env!("CARGO_BIN_EXE_beakr")];
    let write = ["folders", "create", "A", "-P", "Sales"];
    assert!(beakr.program("/usr/bin/unshare").args(inside).args(write).status().unwrap().success());
    assert_eq!(server.bearers(WRITE), ["bk_st_0_1"]);
}
