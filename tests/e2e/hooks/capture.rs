//! Each message is stored exactly once, and nothing else leaves.

use beakr_sdk::auth::sha256;

use super::*;

const SECRET: &str = "bk_live_0123456789abcdefghij";

#[test]
fn each_turn_sends_only_what_is_new_and_compounding_is_throttled() {
    let repo = Repo::capturing();
    transcript(&repo, "s", "", &["Fix  the\nparser", "Done"]);
    stop(&repo, "s", "");
    let first = repo.mock.only(IMPORT);
    assert_eq!(first.header("x-beakr-client"), Some("claude-code-hook"));
    let expected = json!({
        "client": "claude-code", "session_id": "s", "project_id": PROJECT, "title": "Fix the parser",
        "base_index": 0, "interactive": false, "hold_text": true, "compound": true,
        "messages": [
            {"role": "user", "content": "Fix  the\nparser", "author": "human"},
            {"role": "assistant", "content": "Done", "author": "agent"},
        ],
    });
    assert_eq!(first.body, expected);

    repo.mock.clear();
    transcript(&repo, "s", "", &["Fix  the\nparser", "Done", "Thanks"]);
    stop(&repo, "s", "");
    stop(&repo, "s", "");
    let second = repo.mock.only(IMPORT).body;
    assert_eq!(
        (&second["base_index"], &second["compound"], contents(&second)),
        (&json!(2), &Value::Null, vec!["Thanks".into()])
    );
    assert!(repo.mock.sent(COMPOUND).is_empty());

    stop(&repo, "s", "--force");
    stop(&repo, "s", "--force");
    assert_eq!(repo.mock.only(COMPOUND).body, json!({"conversation_id": ID}));
}

#[test]
fn an_outage_a_kill_and_a_rewrite_leave_each_message_stored_once() {
    for strict in [false, true] {
        let repo = Repo::capturing();
        repo.store().strict = strict;
        let turn = |turns: &str| {
            transcript(&repo, "s", "", &turns.split(' ').collect::<Vec<_>>());
            stop(&repo, "s", "");
            repo.stored("s").join(" ")
        };
        // The process dies after the server has stored the batch, and before it can note that.
        let killed = |turns: &str| {
            let path = transcript(&repo, "s", "", &turns.split(' ').collect::<Vec<_>>());
            let ((stored, on_stored), (dead, on_dead)) = (mpsc::channel(), mpsc::channel());
            repo.store().lose_reply = Some(Box::new(move || _ = (stored.send(()), on_dead.recv())));
            let mut hook = repo.command("compound --hook --from-transcript").arg(path).spawn().unwrap();
            on_stored.recv_timeout(Duration::from_secs(120)).unwrap();
            hook.kill().unwrap();
            hook.wait().unwrap();
            dead.send(()).unwrap();
        };

        assert_eq!(turn("a b"), "a b");
        repo.store().down = true;
        assert_eq!((turn("a b c"), turn("a b c d"), repo.queue().len()), ("a b".into(), "a b".into(), 2));
        repo.store().down = false;
        killed("a b c d e");
        assert_eq!(turn("a b c d e"), "a b c d e");
        killed("a b c d e f g");
        assert_eq!(turn("a b c d e f g h"), "a b c d e f g h");
        // What the killed run sent is then rewritten, though all that the cursor knows of stays.
        killed("a b c d e f g h i");
        assert_eq!(turn("a b c d e f g h I j"), "a b c d e f g h I j");
        repo.store().down = true;
        turn("a b c d e f g h I j k");
        turn("x y");
        assert_eq!(repo.queue().len(), 1);
        repo.store().down = false;
        assert_eq!((turn("x y z"), repo.queue().len()), ("x y z".into(), 0));
    }
}

#[test]
fn any_run_of_faults_ends_with_the_transcript_stored() {
    for (seed, strict) in [(1, false), (2, true)] {
        let (repo, mut random, mut turns) = (Repo::capturing(), fastrand::Rng::with_seed(seed), Vec::new());
        repo.store().strict = strict;
        for step in 0..16 {
            if random.u8(..4) == 0 {
                turns.truncate(random.usize(..=turns.len()));
            }
            turns.extend((0..random.u8(1..3)).map(|turn| format!("{step}.{turn}")));
            transcript(&repo, "s", "", &turns);
            let fault = random.u8(..3);
            repo.store().down = fault == 0;
            repo.store().lose_reply = (fault == 1).then(|| Box::new(|| ()) as _);
            stop(&repo, "s", "");
            if fault == 2 {
                assert_eq!((repo.stored("s"), repo.queue().len()), (turns.clone(), 0), "seed {seed}, step {step}");
            }
        }
    }
}

#[test]
fn a_session_that_ended_in_an_outage_is_sent_and_compounded_later() {
    let repo = Repo::capturing();
    repo.store().down = true;
    transcript(&repo, "s", "", &["a", "b"]);
    stop(&repo, "s", "--force");
    assert_eq!(repo.run("hooks status --json").json()["queue"]["entries"], 1);
    repo.run("hooks flush --retries 0").fails(1, "Down.");
    repo.store().down = false;
    assert_eq!(repo.run("hooks flush --json").json(), json!({"sent": 1, "queued": 0}));
    assert_eq!(repo.stored("s"), ["a", "b"]);
    repo.mock.only(COMPOUND);
}

#[test]
fn a_full_queue_takes_nothing_and_loses_nothing() {
    let repo = Repo::capturing();
    repo.store().down = true;
    transcript(&repo, "s", "", &["a"]);
    stop(&repo, "s", "");
    let mut others: Value = serde_json::from_str(&repo.read(&repo.queue()[0])).unwrap();
    (others["key"], others["identity"]["principal"]) = ("other".into(), "key:other".into());
    for number in 0..49 {
        repo.write(repo.home(&format!(".beakr/hook_queue/{number:020}-1.json")), others.to_string());
    }
    transcript(&repo, "s", "", &["a", "b"]);
    stop(&repo, "s", "");
    assert!(repo.log().contains("The retry queue is full"));
    let health = &repo.run("hooks status --json").json()["queue"];
    assert_eq!((&health["entries"], &health["healthy"]), (&json!(50), &json!(false)));

    repo.store().down = false;
    stop(&repo, "s", "");
    assert_eq!((repo.stored("s"), repo.queue().len()), (vec!["a".into(), "b".into()], 49));
}

#[test]
fn a_long_session_goes_in_batches_that_the_server_accepts() {
    let repo = Repo::capturing();
    let mut turns: Vec<_> = (0..1001).map(|turn| turn.to_string()).collect();
    turns.push("é".repeat(100_001));
    transcript(&repo, "s", "", &turns);
    stop(&repo, "s", "");
    let shape = |body: &Value| json!([body["base_index"], contents(body).len(), body["compound"]]);
    assert_eq!(repo.bodies().iter().map(shape).collect::<Vec<_>>(), [json!([0, 1000, null]), json!([1000, 2, true])]);
    assert_eq!(repo.stored("s")[1001].chars().count(), 100_000);
}

#[test]
fn secrets_reach_neither_the_server_nor_the_disk_and_hashes_ignore_that() {
    let repo = Repo::capturing();
    let prompt = format!("{} {SECRET}", "x".repeat(104));
    transcript(&repo, "s", "", &[&prompt]);
    repo.store().down = true;
    stop(&repo, "s", "");
    let (queued, state) = (repo.read(&repo.queue()[0]), repo.read(repo.home(".beakr/hooks_state.json")));
    #[cfg(unix)]
    for private in [repo.queue()[0].clone(), repo.home(".beakr/hook_queue"), repo.home(".beakr/hooks.log")] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&private.metadata().unwrap()) & 0o077, 0, "{private:?}");
    }
    repo.store().down = false;
    stop(&repo, "s", "");
    for text in [queued, repo.log(), json!(repo.bodies()).to_string()] {
        assert!(!text.contains("bk_live"), "{text}");
    }
    assert_eq!(repo.stored("s"), [prompt.replace(SECRET, "[redacted]")]);
    assert!(state.contains(&sha256(&format!("user\0{prompt}"))));
}

#[test]
fn it_goes_on_from_the_python_clients_state_and_queue() {
    let repo = Repo::capturing();
    let (origin, leaky) = (repo.mock.url(), format!("key {SECRET}"));
    let principal = format!("key:{}", &sha256(&format!("{origin}\0{}", beakr_tests::KEY))[..24]);
    let key = format!("{origin}|{principal}|claude-code:s");
    let hashes = [sha256("user\0a"), sha256(&format!("assistant\0{leaky}"))];
    let state =
        json!({&key: {"cursor": 2, "hashes": hashes, "conversation_id": ID, "later": 1}, "other": {"cursor": 9}});
    repo.write(repo.home(".beakr/hooks_state.json"), state.to_string());
    let entry = json!({
        "key": key, "identity": {"origin": origin, "principal": principal}, "cwd": repo.path(""), "classification": "human",
        "binding": {"project_id": PROJECT, "base_url": origin, "org_id": null},
        "body": {"client": "claude-code", "session_id": "s", "title": null, "files_touched": null, "hold_text": true,
            "base_index": 1, "messages": [{"role": "assistant", "content": leaky, "author": "agent"}]},
    });
    repo.write(repo.home(".beakr/hook_queue/01790000000000000000-7.json"), entry.to_string());
    repo.write(repo.home(".beakr/hook_queue/01790000000000000001-7.json"), "{torn");
    repo.store().sessions.insert("s".into(), vec!["a".into()]);

    transcript(&repo, "s", "", &["a", &leaky, "c"]);
    stop(&repo, "s", "");
    assert_eq!(
        (repo.stored("s").join("|"), repo.bodies().len(), repo.queue().len()),
        ("a|key [redacted]|c".into(), 2, 0)
    );
    let state: Value = serde_json::from_str(&repo.read(repo.home(".beakr/hooks_state.json"))).unwrap();
    assert_eq!(
        (&state[&key]["cursor"], &state[&key]["later"], &state["other"]),
        (&json!(3), &json!(1), &json!({"cursor": 9}))
    );
}

#[test]
fn a_sign_in_is_keyed_by_user_and_stays_in_one_organization() {
    let repo = Repo::capturing().with(|sandbox| sandbox.without("BEAKR_API_KEY"));
    let logins = json!({"version": 2, "logins": {repo.mock.url(): {"access_token": "at", "refresh_token": "rt"}}});
    repo.write(repo.home(".beakr/credentials"), logins.to_string());
    repo.mock.reply("GET /v1/me/organization", sample_with("OrgOut", json!({"id": PROJECT})));
    for turns in [&["a"][..], &["a", "b"]] {
        transcript(&repo, "s", "", turns);
        stop(&repo, "s", "");
    }
    repo.mock.only("GET /v1/me");
    assert_eq!(repo.mock.sent(IMPORT)[1].header("x-org-id"), Some(PROJECT));
    assert!(
        repo.read(repo.home(".beakr/hooks_state.json")).contains(&format!("|user:{ID}:org={PROJECT}|claude-code:s"))
    );
}

#[test]
fn the_hook_returns_while_the_server_is_still_busy() {
    let repo = Repo::capturing();
    // This waits for the hook's pipes to close, so it would hang if the detached copy held them.
    let release = repo.capture_in_flight();
    drop(release);
    wait_until(|| repo.log().contains("\"queued\":true"));
}

#[test]
fn hooks_that_overlap_take_turns() {
    let repo = Repo::capturing();
    transcript(&repo, "s", "", &["a", "b"]);
    (0..3).for_each(|_| stop(&repo, "s", "--background"));
    wait_until(|| repo.log().lines().count() == 3);
    assert_eq!(contents(&repo.mock.only(IMPORT).body), ["a", "b"]);
}

#[test]
fn a_hook_never_fails_or_recurses() {
    let repo = Repo::capturing();
    for input in ["", "[1", r#"{"cwd": 7}"#, &event(&repo, "missing")] {
        assert_eq!(repo.run_with_input("compound --hook", input).ok(), "");
    }
    assert_eq!(repo.log().matches("cannot read the event").count(), 2);
    repo.run("compound --hook --from-the-future").ok();
    assert!(repo.mock.requests().is_empty());
    // A newer installation may know the format, so its document is asked before the value is refused.
    repo.run("context --hook --format nonsense").ok();
    assert!(repo.mock.requests().iter().all(|request| request.path.ends_with("/openapi.json")));
    repo.mock.clear();

    transcript(&repo, "s", "", &["a"]);
    let repo = repo.with(|sandbox| sandbox.env("BEAKR_HOOK_ACTIVE", "1"));
    stop(&repo, "s", "");
    assert_eq!(repo.run("context --hook").ok(), "");
    assert!(repo.mock.requests().is_empty());

    let repo = repo.with(|sandbox| sandbox.without("BEAKR_HOOK_ACTIVE"));
    repo.write(repo.home(".beakr/config.json"), "{broken");
    stop(&repo, "s", "");
}

#[test]
fn an_agent_that_ends_with_no_transcript_is_no_failure() {
    let repo = Repo::capturing();
    for path in [json!(null), json!(""), json!(repo.path("missing.jsonl"))] {
        let event = json!({"cwd": repo.path(""), "transcript_path": path}).to_string();
        repo.run_with_input("compound --hook --force", event).ok();
    }
    assert_eq!((&*repo.log(), repo.mock.requests().len()), ("", 0));
}

#[test]
fn an_event_may_start_with_a_byte_order_mark() {
    let repo = Repo::capturing();
    transcript(&repo, "s", "", &["a"]);
    repo.run_with_input("compound --hook", format!("\u{feff}{}\r\n", event(&repo, "s"))).ok();
    assert_eq!(repo.stored("s"), ["a"]);
}
