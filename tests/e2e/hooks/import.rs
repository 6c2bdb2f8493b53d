//! `compound` and `conversations import`, typed by hand.

use super::*;

#[test]
fn a_dry_run_shows_exactly_what_a_real_run_sends() {
    let repo = Repo::capturing();
    repo.store().down = true;
    transcript(&repo, "s", "", &["password: hunter22"]);
    stop(&repo, "s", "");
    repo.store().down = false;
    transcript(&repo, "s", "", &["password: hunter22", "Noted"]);
    repo.mock.clear();
    let state = repo.read(repo.home(".beakr/hooks_state.json"));

    let preview = repo.run("compound --from-transcript s.jsonl --dry-run --json").json();
    assert!(repo.run("compound --from-transcript s.jsonl --dry-run").ok().contains("password: [redacted]"));
    repo.run("compound --from-transcript s.jsonl --read-only").fails(2, "read-only");
    assert_eq!((repo.mock.requests().len(), repo.queue().len()), (0, 1));
    assert_eq!(repo.read(repo.home(".beakr/hooks_state.json")), state);

    repo.run("compound --from-transcript s.jsonl").ok();
    let shown: Vec<_> = preview["requests"].as_array().unwrap().iter().map(|request| request["body"].clone()).collect();
    assert_eq!((shown.len(), shown), (2, repo.mock.requests().into_iter().map(|request| request.body).collect()));
}

#[test]
fn a_dry_run_needs_no_account() {
    let sandbox = crate::sandbox();
    transcript(&sandbox, "s", "", &["Hello"]);
    assert!(sandbox.run("compound --from-transcript s.jsonl --dry-run").ok().contains("Hello"));
    assert!(!sandbox.home(".beakr").exists());
    sandbox.run("compound --from-transcript s.jsonl").fails(3, "not signed in");
}

#[test]
fn a_deliberate_compound_needs_no_consent_and_queues_nothing() {
    let repo = Repo::new(json!({}));
    transcript(&repo, "s", "", &["a", "token=abc123def"]);
    repo.store().down = true;
    repo.run("compound --from-transcript s.jsonl --retries 0").fails(1, "Down.");
    assert!(repo.queue().is_empty());
    repo.store().down = false;
    let expected = json!({
        "session_id": "s", "conversation_id": ID, "imported": true, "compounded": true, "reason": null,
        "new_messages": 2, "queued": false, "classification": "human", "interactive": false, "redacted": 1,
    });
    assert_eq!(repo.run("compound --from-transcript s.jsonl --json").json(), expected);

    assert!(repo.run(&format!("compound {ID}")).ok().contains("queued for compounding"));
    assert_eq!(repo.mock.only(COMPOUND).body, json!({"conversation_id": ID}));
    repo.write("s.jsonl", format!("{{torn\n{}", repo.read("s.jsonl")));
    repo.run("compound --from-transcript s.jsonl").fails(0, "were skipped: 1");
    repo.run("compound").fails(2, "--from-transcript");
    repo.run("compound --from-transcript nowhere.jsonl").fails(4, "nowhere.jsonl");
    repo.run("compound --from-transcript s.jsonl --client codex").fails(2, "holds no codex messages");
}

#[test]
fn an_import_sends_a_summary_and_leaves_the_text_to_be_compounded_later() {
    let repo = Repo::new(json!({"learn_from_sessions": true}));
    let path = transcript(&repo, "s", "", &["Why?", "Because", "Thanks"]);
    repo.run("conversations import --from s.jsonl").ok();
    let body = repo.mock.only(IMPORT).body;
    assert_eq!(body["summary"], "Why?\nFirst request: Why?\nLast request: Thanks\nMessages: 3");
    assert_eq!(
        (&body["interactive"], &body["hold_text"], &body["compound"]),
        (&json!(false), &Value::Null, &Value::Null)
    );

    repo.run("conversations import --from s.jsonl --full-text --interactive --summary Mine").ok();
    repo.run("compound --from-transcript s.jsonl").ok();
    let [_, kept, compounded] = &repo.bodies()[..] else { panic!("{:?}", repo.bodies()) };
    assert_eq!(
        (&kept["store_full_text"], &kept["interactive"], &kept["summary"]),
        (&json!(true), &json!(true), &json!("Mine"))
    );
    assert_eq!((contents(compounded).len(), repo.stored("s").len()), (3, 3));

    repo.write(&path, repo.read(&path).replace("typed", "sdk"));
    repo.write(&path, repo.read(&path) + r#"{"type": "user", "message": {"content": "More"}}"#);
    repo.run("conversations import --from s.jsonl --interactive").fails(2, "headless");
}

#[test]
fn a_file_is_imported_again_when_it_changes() {
    let repo = Repo::new(json!({}));
    let chat = |text: &str| {
        format!("\u{feff}{:#}", json!({"session_id": "c", "messages": [{"role": "User", "content": text}]}))
    };
    for text in ["first", "edited"] {
        repo.write("chat.json", chat(text).replace('\n', "\r\n"));
        repo.run("conversations import --file chat.json").ok();
        assert_eq!(repo.stored("c"), [text]);
    }
    assert_eq!(repo.bodies()[0]["client"], "generic");

    repo.run_with_input(
        "conversations import --file - -c chatgpt --compound",
        r#"[{"role": "user", "content": "Hi"}]"#,
    )
    .ok();
    assert_eq!((&repo.bodies()[2]["client"], &repo.bodies()[2]["compound"]), (&json!("chatgpt"), &json!(true)));
    repo.run_with_input("conversations import --file - --summary 'Just this'", r#"{"session_id": "c"}"#).ok();
    let expected = json!({"client": "generic", "session_id": "c", "summary": "Just this", "interactive": false, "project_id": PROJECT});
    assert_eq!((&repo.bodies()[3], repo.stored("c")), (&expected, vec!["edited".into()]));
    for (input, problem) in [
        ("{\"messages\": [", "line 1"),
        (r#"{"mesages": []}"#, "`mesages` is not a field"),
        (r#"[{"role": "system", "content": "x"}]"#, "message 1 has the role `system`"),
        ("[]", "no messages"),
    ] {
        repo.run_with_input("conversations import --file -", input).fails(2, problem);
    }
}
