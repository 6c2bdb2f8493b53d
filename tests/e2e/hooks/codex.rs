//! The Codex wrapper, its profile, and the sweep of its sessions.

#[cfg(unix)]
use super::context::answer;
use super::*;

pub(super) fn rollout(repo: &Sandbox, session: &str, folder: &str) -> PathBuf {
    let header = json!({"type": "session_meta", "payload": {"id": session, "cwd": repo.path(folder), "source": "cli"}});
    let turn = json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hi"}]});
    let text = format!("{header}\n{}\n", json!({"type": "response_item", "payload": turn}));
    repo.write(repo.home(&format!(".codex/sessions/2026/10/01/rollout-{session}.jsonl")), text)
}

fn age(path: PathBuf, hours: u64) {
    let then = std::time::SystemTime::now() - Duration::from_secs(hours * 3600);
    fs::File::options().write(true).open(path).unwrap().set_modified(then).unwrap();
}

/// The profile that the stand-in was told to use, which prints its arguments.
#[cfg(unix)]
fn profile(repo: &Repo, printed: &str) -> Value {
    let name = printed.split('|').skip_while(|word| *word != "--profile").nth(1).unwrap();
    toml::from_str(&repo.read(repo.home(&format!(".codex/{name}.config.toml")))).unwrap()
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
fn each_folders_context_reaches_only_its_own_run() {
    let repo = Repo::new(json!({}));
    repo.bind("app", json!({"project_id": ID, "capture": true}));
    repo.mock.handle(CONTEXT, |request| {
        sample_with("AgentContext", json!({"content": format!("Of {}", request.body["project_id"])})).into()
    });
    let left = "Before\n\n<!-- beakr:context:start -->\nShip in May.\n<!-- beakr:context:end -->\nAfter\n";
    repo.write(repo.home(".codex/AGENTS.md"), left);
    repo.write(repo.home(".codex/config.toml"), "developer_instructions = 'Be brief.'");
    repo.run("doctor --offline").stdout.find("in every folder").unwrap();

    // The wrapper is killed while Codex runs, and the first run's profile is read only after the second began.
    stand_in(&repo, r#"printf '%s|' "$@"; kill -KILL $PPID"#);
    let printed = ["", "-C app"].map(|flags| repo.run(&format!("--request-timeout 120 codex {flags}")).stdout);
    for (printed, project, capture) in [(&printed[0], PROJECT, "off"), (&printed[1], ID, "on")] {
        let expected = format!("Be brief.\n\nOf \"{project}\"\n\nBeakr session capture is {capture} ");
        assert!(profile(&repo, printed)["developer_instructions"].as_str().unwrap().starts_with(&expected));
        assert!(!printed.contains(project), "anyone can read a command line");
    }
    assert_eq!(repo.read(repo.home(".codex/AGENTS.md")), "Before\nAfter\n");
    repo.run("hooks uninstall -c codex").ok();
    assert_eq!(fs::read_dir(repo.home(".codex")).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn the_users_own_profile_stays_and_no_stale_context_does() {
    let repo = Repo::new(json!({}));
    answer(&repo, "Ship in May.");
    repo.write(repo.home(".codex/deep.config.toml"), "model = 'large'\ndeveloper_instructions = 'Think.'");
    stand_in(&repo, r#"printf '%s|' "$@""#);
    let printed = repo.run("--request-timeout 120 codex exec -p deep go").ok();
    assert!(printed.starts_with("exec|--profile|") && printed.ends_with("|go|") && !printed.contains("deep"));
    assert_eq!(profile(&repo, &printed)["model"], "large");
    assert!(profile(&repo, &printed).to_string().contains(r"Think.\n\nShip in May."));

    repo.mock.reply(CONTEXT, Answer::error(503, "unavailable", "Down."));
    let printed = repo.run("codex exec -p deep go").fails(0, "no fresh context").stdout;
    assert!(!profile(&repo, &printed).to_string().contains("Ship in May."));
    assert_eq!(repo.run("codex login").ok(), "login|");
}

#[cfg(unix)]
#[test]
fn the_wrapper_passes_everything_through_and_captures_only_what_consents() {
    let repo = Repo::capturing();
    repo.bind("private", json!({}));
    rollout(&repo, "mine", "");
    rollout(&repo, "elsewhere", "private");
    age(rollout(&repo, "old", ""), 2);
    stand_in(&repo, r#"shift 2; printf '%s|' "$@"; exit 7"#);

    let run = repo.run("codex --help --json exec 'two words' -- --dry-run").exits(7);
    assert_eq!(run.stdout, "--help|--json|exec|two words|--|--dry-run|");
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
fn a_sweep_by_hand_takes_each_changed_session_once_where_capture_is_allowed() {
    let repo = Repo::capturing();
    repo.bind("app", json!({"project_id": ID, "capture": true}));
    repo.bind("private", json!({}));
    rollout(&repo, "new", "");
    rollout(&repo, "refused", "private");
    rollout(&repo, "unbound", "../home");
    age(rollout(&repo, "old", "app"), 48);
    assert_eq!(
        repo.run("compound --from-codex-sessions --dry-run --jq [.requests[].body.session_id]").json(),
        json!(["new", "old"])
    );
    for (flags, expected) in [("--since-hours 24", json!(["new"])), ("", json!(["old"])), ("", json!([]))] {
        let outcomes = repo.run(&format!("compound --from-codex-sessions {flags} --json")).json();
        assert_eq!(
            outcomes.as_array().unwrap().iter().map(|outcome| outcome["session_id"].clone()).collect::<Value>(),
            expected
        );
    }
    repo.run(&format!("compound --from-codex-sessions -P {ID}")).fails(0, "do not allow capture: 2");
    assert_eq!(repo.bodies().iter().map(|body| body["project_id"].clone()).collect::<Value>(), json!([PROJECT, ID]));
}
