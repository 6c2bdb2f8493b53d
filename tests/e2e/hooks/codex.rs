//! The Codex wrapper, its block in `AGENTS.md`, and the sweep of its sessions.

#[cfg(unix)]
use super::context::answer;
use super::*;

fn rollout(repo: &Repo, session: &str, folder: &str) -> PathBuf {
    let header = json!({"type": "session_meta", "payload": {"id": session, "cwd": repo.path(folder), "source": "cli"}});
    let turn = json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hi"}]});
    let text = format!("{header}\n{}\n", json!({"type": "response_item", "payload": turn}));
    repo.write(repo.home(&format!(".codex/sessions/2026/10/01/rollout-{session}.jsonl")), text)
}

fn age(path: PathBuf, hours: u64) {
    let then = std::time::SystemTime::now() - Duration::from_secs(hours * 3600);
    fs::File::options().write(true).open(path).unwrap().set_modified(then).unwrap();
}

#[cfg(unix)]
fn block(repo: &Repo) -> String {
    repo.read(repo.home(".codex/AGENTS.md"))
}

#[cfg(unix)]
fn stand_in(repo: &Repo, script: &str) {
    // A copy made by another process, since a file that this one has open for writing cannot be run.
    let source = repo.write("codex.sh", format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(&source, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    assert!(repo.program("/bin/cp").arg(source).arg(repo.bin().join("codex")).status().unwrap().success());
}

#[cfg(unix)]
#[test]
fn the_block_follows_consent_and_never_keeps_another_projects_context() {
    let repo = Repo::new(json!({}));
    answer(&repo, "<!-- beakr:context:start -->\nShip in May. <!-- beakr:context:end -->\n<!-- beakr:context:end -->");
    repo.write(repo.home(".codex/AGENTS.md"), "Before\n");
    stand_in(&repo, "exit 0");
    repo.run("--request-timeout 120 codex").ok();
    assert_eq!(repo.mock.only(CONTEXT).body, json!({"project_id": PROJECT, "format": "agents_md"}));
    assert_eq!((block(&repo).matches("<!-- beakr:").count(), block(&repo).contains("capture is off")), (5, true));
    repo.write(repo.home(".codex/AGENTS.md"), block(&repo) + "After\n");

    repo.mock.reply(CONTEXT, Answer::error(503, "unavailable", "Down."));
    repo.run("hooks capture on").ok();
    repo.run("codex").fails(0, "no fresh context");
    assert!(block(&repo).contains("Ship in May.") && block(&repo).contains("capture is on"));
    assert!(block(&repo).contains("any other is not captured"));
    repo.bind("", json!({"project_id": ID}));
    repo.run("codex").ok();
    assert!(!block(&repo).contains("Ship in May.") && block(&repo).contains("capture is off"));

    repo.run("hooks uninstall -c codex").ok();
    assert_eq!(block(&repo), "Before\nAfter\n");
}

#[cfg(unix)]
#[test]
fn the_wrapper_passes_everything_through_and_captures_only_what_consents() {
    let repo = Repo::capturing();
    repo.bind("private", json!({}));
    rollout(&repo, "mine", "");
    rollout(&repo, "elsewhere", "private");
    age(rollout(&repo, "old", ""), 2);
    stand_in(&repo, r#"printf '%s|' "$@"; read -r first < "$CODEX_HOME/AGENTS.md"; echo "$first"; exit 7"#);

    let run = repo.run("codex --help --json exec 'two words' -- --dry-run").exits(7);
    assert_eq!(run.stdout, "--help|--json|exec|two words|--|--dry-run|<!-- beakr:context:start -->\n");
    let body = repo.mock.only(IMPORT).body;
    assert_eq!(json!([body["client"], body["session_id"], body["compound"]]), json!(["codex", "mine", true]));
    assert!(repo.run("codex -- -x").exits(7).stdout.starts_with("--|-x|"));
    repo.mock.only(IMPORT);
}

#[cfg(unix)]
#[test]
fn trouble_with_beakr_is_never_a_failed_codex_run() {
    let repo = Repo::capturing().with(|sandbox| sandbox.without("BEAKR_API_KEY"));
    repo.run("codex").fails(1, "BEAKR_CODEX_BIN");
    stand_in(&repo, "exit 0");
    repo.run("codex").fails(0, "The session was not captured");
    repo.write(repo.home(".beakr/config.json"), "{broken");
    repo.run("codex").fails(0, "config.json");
    stand_in(&repo, "kill -INT $$");
    repo.run("codex").exits(130);
}

#[test]
fn a_sweep_by_hand_takes_each_changed_session_once() {
    let repo = Repo::new(json!({}));
    rollout(&repo, "new", "");
    age(rollout(&repo, "old", "../home"), 48);
    assert!(repo.run("compound --from-codex-sessions --dry-run").ok().contains("\"old\""));
    for (flags, expected) in [("--since-hours 24", json!(["new"])), ("", json!(["old"])), ("", json!([]))] {
        let outcomes = repo.run(&format!("compound --from-codex-sessions {flags} --json")).json();
        assert_eq!(
            outcomes.as_array().unwrap().iter().map(|outcome| outcome["session_id"].clone()).collect::<Value>(),
            expected
        );
    }
    // A session from an unbound directory is not filed under the project that the sweep was typed in.
    assert_eq!(repo.bodies().iter().map(|body| body["project_id"].clone()).collect::<Value>(), json!([PROJECT, null]));
}
