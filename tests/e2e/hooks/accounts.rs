//! What is installed for one account acts as that account, and shares no progress with another.

use super::*;

const WORK_KEY: &str = "bk_test_work";

/// The default account has its key in the environment, and `work` is another person at the same installation.
fn with_work() -> Repo {
    let repo = Repo::capturing();
    let login = format!("auth login --with-api-key --account work --api-url {}", repo.mock.url());
    repo.run_with_input(&login, WORK_KEY).ok();
    repo.bind("", json!({"capture": true}));
    repo.mock.clear();
    repo
}

#[cfg(unix)]
#[test]
fn hooks_act_as_the_account_that_they_were_installed_for() {
    let repo = with_work();
    repo.run("hooks install --account work").ok();
    repo.run("hooks recall on").ok();
    let hooks = serde_json::from_str::<Value>(&repo.read(repo.home(".claude/settings.json"))).unwrap()["hooks"].take();
    let path = transcript(&repo, "s", "", &["a", "b"]);
    let event = json!({"cwd": repo.path(""), "transcript_path": path, "prompt": "when is the launch?"});
    for name in ["SessionStart", "UserPromptSubmit", "Stop"] {
        let input = fs::File::open(repo.write("event.json", event.to_string())).unwrap();
        let command = format!("{} --request-timeout 120", hooks[name][0]["hooks"][0]["command"].as_str().unwrap());
        assert!(repo.program("/bin/sh").args(["-c", &command]).stdin(input).output().unwrap().status.success());
    }
    wait_until(|| repo.log().contains("\"compounded\":true"));
    assert!(!repo.mock.sent(CONTEXT).is_empty() && !repo.mock.sent("POST /v1/knowledge/documents").is_empty());
    let keys = repo.mock.requests().into_iter().filter_map(|request| Some(request.header("authorization")?.to_owned()));
    assert_eq!(keys.filter(|key| !key.ends_with(WORK_KEY)).count(), 0);
}

#[test]
fn an_entry_names_its_account_once() {
    let repo = with_work();
    let args = |flags: &str| {
        repo.run(&format!("mcp install cursor {flags}")).ok();
        serde_json::from_str::<Value>(&repo.read(repo.home(".cursor/mcp.json"))).unwrap()["mcpServers"]["beakr"]["args"]
            .take()
    };
    for account in ["work", "work", "default"] {
        let expected = json!(["mcp", "--account", account, "--api-url", repo.mock.url()]);
        assert_eq!(args(&format!("--account {account}")), expected);
    }
    assert_eq!(args(""), json!(["mcp"]));
}

#[test]
fn each_account_has_its_own_cursor_queue_and_list_of_codex_sessions() {
    let repo = with_work();
    codex::rollout(&repo, "r", "");
    transcript(&repo, "s", "", &["a"]);
    for flags in ["", "--account work"] {
        repo.mock.clear();
        stop(&repo, "s", flags);
        repo.run(&format!("compound --from-codex-sessions {flags}")).ok();
        assert_eq!(repo.bodies().iter().map(contents).collect::<Vec<_>>(), [["a"], ["Hi"]]);
    }
    repo.store().down = true;
    transcript(&repo, "s", "", &["a", "b"]);
    stop(&repo, "s", "--account work");
    repo.store().down = false;
    assert_eq!(repo.run("hooks flush --json").json(), json!({"sent": 0, "queued": 1}));
    assert_eq!(repo.run("hooks flush --json --account work").json(), json!({"sent": 1, "queued": 0}));
}
