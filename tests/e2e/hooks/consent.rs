//! Nothing is sent or queued without consent, and withdrawing it takes effect at once.

use super::*;

#[test]
fn without_consent_nothing_is_sent_or_queued() {
    let refusals = [
        json!({}),
        json!({"capture": false, "learn_from_sessions": true}),
        json!({"capture": "true"}),
        json!({"capture": true, "base_url": "https://other.example"}),
        json!({"capture": true, "base_url": "local"}),
        json!({"capture": true, "org_id": "another-organization"}),
        json!({"capture": true, "project_id": null}),
    ];
    for (binding, down) in refusals.iter().flat_map(|binding| [(binding, false), (binding, true)]) {
        let repo = Repo::new(binding.clone());
        repo.store().down = down;
        transcript(&repo, "s", "", &["private"]);
        stop(&repo, "s", "--force");
        assert_eq!((repo.bodies().len(), repo.queue().len()), (0, 0), "{binding}");
    }
}

#[test]
fn a_session_cannot_borrow_another_directorys_consent() {
    let repo = Repo::capturing();
    repo.bind("private", json!({}));
    transcript(&repo, "moved", "private", &["began where capture is off"]);
    stop(&repo, "moved", "");
    transcript(&repo, "outside", "../home", &["began outside any repository"]);
    stop(&repo, "outside", "");
    let path = transcript(&repo, "s", "", &["now where capture is off"]);
    repo.run_with_input("compound --hook", json!({"cwd": repo.path("private"), "transcript_path": path}).to_string())
        .ok();
    assert!(repo.mock.requests().is_empty());

    stop(&repo, "s", "");
    repo.mock.only(IMPORT);
}

#[test]
fn withdrawing_consent_drops_that_repositorys_queue() {
    let repo = Repo::new(json!({}));
    repo.bind("other", json!({"capture": true}));
    assert!(repo.run("hooks capture on").ok().contains("capture is on"));
    repo.store().down = true;
    for (session, folder) in [("s", "src"), ("kept", "other")] {
        transcript(&repo, session, folder, &["a"]);
        stop(&repo, session, "");
    }
    repo.run("hooks capture off --dry-run").ok();
    repo.run("hooks capture off --read-only").fails(2, "read-only");
    assert_eq!(repo.queue().len(), 2);

    assert_eq!(repo.run("hooks capture off --json").json()["capture"], false);
    assert_eq!(repo.queue().len(), 1);
    repo.store().down = false;
    repo.run("hooks flush").ok();
    assert_eq!((repo.stored("s").len(), repo.stored("kept").len()), (0, 1));
}

#[test]
fn a_binding_edited_by_hand_stops_queued_batches_too() {
    for changed in [json!({}), json!({"capture": true, "project_id": ID})] {
        let repo = Repo::capturing();
        repo.store().down = true;
        transcript(&repo, "s", "", &["a"]);
        stop(&repo, "s", "");
        repo.bind("", changed);
        repo.mock.clear();
        repo.run("hooks flush").ok();
        assert_eq!((repo.bodies().len(), repo.queue().len()), (0, 0));
    }
}

#[test]
fn consent_withdrawn_during_a_request_leaves_nothing_queued() {
    let repo = Repo::capturing();
    let release = repo.capture_in_flight();
    repo.bind("", json!({}));
    drop(release);
    wait_until(|| repo.log().contains("capture_off"));
    assert!(repo.queue().is_empty());
}

#[test]
fn only_a_typed_session_with_the_third_opt_in_is_interactive() {
    let repo = Repo::capturing();
    let interactive = || repo.bodies().last().unwrap()["interactive"].clone();
    repo.run("hooks learning on").ok();
    transcript(&repo, "typed", "", &["a"]);
    stop(&repo, "typed", "");
    assert_eq!(interactive(), true);
    let headless = transcript(&repo, "headless", "", &["a"]);
    repo.write(&headless, repo.read(&headless).replace("\"cli\"", "\"sdk-cli\""));
    stop(&repo, "headless", "");
    assert_eq!(interactive(), false);

    // A retry is never more interactive than when it was queued, or than is allowed now.
    for (session, change) in [("withdrawn", "off"), ("granted", "on")] {
        repo.store().down = true;
        transcript(&repo, session, "", &["a"]);
        stop(&repo, session, "");
        repo.run(&format!("hooks learning {change}")).ok();
        repo.store().down = false;
        repo.run("hooks flush").ok();
        assert_eq!((interactive(), repo.stored(session).len()), (false.into(), 1));
    }
}

#[test]
fn consent_needs_a_binding_for_this_installation() {
    crate::sandbox().run("hooks capture on").fails(2, "beakr init");
    let repo = Repo::new(json!({"capture": true, "base_url": "https://other.example"}));
    assert_eq!(repo.run("hooks capture status --json").json()["capture"], false);
    repo.run("hooks learning on").fails(2, "is not for");
    repo.run("hooks capture off").ok();
    assert!(repo.read(".beakr/project.json").contains("\"capture\": false"));
}

#[test]
fn init_withdraws_consent_as_the_hooks_command_does() {
    let repo = Repo::capturing();
    repo.mock.reply("GET /v1/projects/{project_id}", sample_with("ProjectOut", json!({"id": PROJECT})));
    repo.store().down = true;
    transcript(&repo, "s", "", &["a"]);
    stop(&repo, "s", "");
    assert_eq!(repo.queue().len(), 1);
    repo.run(&format!("init -P {PROJECT} --no-capture")).ok();
    assert!(repo.queue().is_empty());
}

#[test]
fn no_hook_sends_anything_from_a_limited_shell_whose_token_is_gone() {
    let repo = Repo::capturing().with(|sandbox| sandbox.env("BEAKR_SCOPE_SESSION", "s-1"));
    let path = transcript(&repo, "s", "", &["a"]);
    let event = json!({"cwd": repo.path(""), "transcript_path": path, "prompt": "when is the launch?"}).to_string();
    for hook in ["context --hook", "context --recall --hook", "compound --hook"] {
        assert_eq!(repo.run_with_input(hook, &event).ok(), "");
    }
    assert!(repo.mock.requests().is_empty() && repo.queue().is_empty());
    assert!(repo.log().contains("BEAKR_SCOPE_SESSION names a session that has no token"));
}

#[test]
fn what_was_said_while_capture_was_turned_off_is_never_sent() {
    let (repo, mut lines) = (Repo::capturing(), String::new());
    for (text, then) in [("before", "off"), ("private", "on"), ("after", "on")] {
        let line = json!({"type": "user", "sessionId": "s", "cwd": repo.path(""), "timestamp": jiff::Timestamp::now(),
            "message": {"role": "user", "content": text}});
        lines += &format!("{line}\n");
        repo.write("s.jsonl", &lines);
        stop(&repo, "s", "");
        repo.run(&format!("hooks capture {then}")).ok();
    }
    assert_eq!(repo.bodies().iter().map(contents).collect::<Vec<_>>(), [["before"], ["after"]]);
}
