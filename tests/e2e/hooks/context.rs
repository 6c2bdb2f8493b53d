//! `context`: by hand, at the start of a session, and before each prompt.

use super::*;

const PAGES: &str = "GET /v1/knowledge/wiki/search";
const DOCUMENTS: &str = "POST /v1/knowledge/documents";

pub(super) fn answer(repo: &Repo, content: &str) {
    repo.mock.reply(CONTEXT, sample_with("AgentContext", json!({"content": content})));
}

fn prompt(repo: &Repo, folder: &str, text: &str, flags: &str) -> String {
    let event = json!({"cwd": repo.path(folder), "prompt": text});
    repo.run_with_input(&format!("context --recall --hook {flags}"), event.to_string()).ok()
}

#[test]
fn context_prints_or_saves_the_content() {
    let repo = Repo::new(json!({}));
    answer(&repo, "# Research");
    assert_eq!(repo.run("context -q billing --budget-chars 3000").ok(), "# Research\n");
    let expected = json!({"project_id": PROJECT, "question": "billing", "format": "markdown", "budget_chars": 3000});
    assert_eq!(repo.mock.only(CONTEXT).body, expected);
    assert_eq!(repo.run("context -o context.md").ok(), "");
    assert_eq!(repo.read("context.md"), "# Research\n");
    repo.run("context --budget-chars 5").fails(2, "--budget-chars");
    repo.run("context --since 2026-01-01").fails(2, "does not take --since");
}

#[test]
fn a_session_starts_with_its_own_directorys_context_and_consent() {
    let repo = Repo::new(json!({}));
    repo.bind("app", json!({"project_id": ID, "name": "App", "capture": true}));
    answer(&repo, "# App");
    let start = |folder| {
        let event = json!({"cwd": repo.path(folder)}).to_string();
        repo.run_with_input("context --format claude_md --project auto --hook --request-timeout 120", event)
    };
    let reply = &start("app").json()["hookSpecificOutput"];
    assert_eq!(reply["hookEventName"], "SessionStart");
    assert!(reply["additionalContext"].as_str().unwrap().starts_with("# App\n\nBeakr session capture is on for "));
    let body = repo.mock.only(CONTEXT).body;
    assert_eq!((&body["project_id"], &body["format"]), (&json!(ID), &json!("claude_md")));
    assert!(start("").ok().contains("capture is off"));

    repo.mock.reply(CONTEXT, Answer::error(500, "internal_error", "Broken."));
    assert_eq!(start("app").ok(), "");
    assert!(repo.log().contains("context: Broken."));
}

#[test]
fn recall_adds_cited_passages_within_its_budget() {
    let repo = Repo::new(json!({}));
    let card = json!({"id": ID, "title": "Launch", "content_snippet": "We ship in May."});
    repo.mock.reply(PAGES, json!({"data": [card], "has_more": false}));
    repo.mock.reply("GET /v1/knowledge/wiki/pages/{page_id}", sample_with("WikiPageDetail", json!({"id": ID})));
    repo.mock.reply("GET /v1/knowledge/wiki/pages/{page_id}/sources", json!({"data": [], "has_more": false}));
    let passages: Vec<_> =
        (1..9).map(|line| json!({"excerpt": format!("{line} ").repeat(500), "line_start": line})).collect();
    repo.mock.reply(DOCUMENTS, json!({"content": "", "results": [{"filename": "plan.md", "passages": passages}]}));

    let reply = prompt(&repo, "", "when is the launch? token=abc123def", "--request-timeout 120");
    let reply = &serde_json::from_str::<Value>(&reply).unwrap()["hookSpecificOutput"];
    let text = reply["additionalContext"].as_str().unwrap();
    assert_eq!(reply["hookEventName"], "UserPromptSubmit");
    assert!(
        text.contains(&format!("## Launch [Knowledge page {ID}]\nWe ship in May.")) && text.contains("[plan.md:1-1]")
    );
    assert!((3000..=4000).contains(&text.chars().count()));
    let search = repo.mock.only(PAGES);
    assert_eq!(
        (search.query("q"), search.query("project_id")),
        (Some("when is the launch? token=[redacted]"), Some(PROJECT))
    );

    repo.mock.clear();
    for (folder, text) in [("", "go on"), ("", "/review the last commit"), ("../home", "when is the launch?")] {
        assert_eq!(prompt(&repo, folder, text, ""), "");
    }
    assert!(repo.mock.requests().is_empty());
}

#[test]
fn recall_gives_up_on_a_server_that_never_answers() {
    let repo = Repo::new(json!({}));
    let (_release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    repo.mock.handle(PAGES, move |_| (held.lock().unwrap().recv(), Answer::error(503, "unavailable", "Late.")).1);
    assert_eq!(prompt(&repo, "", "when is the launch?", ""), "");
    assert!(repo.log().contains("No answer from Beakr within 3s"));
}

#[test]
fn the_context_fits_each_agents_limit_whatever_the_server_sends() {
    let repo = Repo::capturing();
    let start = |client: &str| {
        repo.mock.clear();
        let line = format!("context --hook --client {client} --request-timeout 120");
        let reply = repo.run_with_input(&line, json!({"cwd": repo.path("")}).to_string()).json();
        let text = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned();
        assert!(text.ends_with("stops that."), "the line on capture always stays");
        (text, repo.mock.only(CONTEXT).body["budget_chars"].as_u64())
    };
    answer(&repo, &"語🔑 ".repeat(8000));
    let ((claude, budget), (codex, _), (gemini, unlimited)) = (start("claude-code"), start("codex"), start("gemini"));
    assert!((9990..=10_000).contains(&claude.encode_utf16().count()) && claude.contains("[Cut here"));
    assert!((9990..=10_000).contains(&codex.len()));
    assert_eq!((gemini.matches('語').count(), unlimited), (8000, None));

    answer(&repo, &"a".repeat(budget.unwrap() as usize));
    let (whole, _) = start("claude-code");
    assert!(whole.len() == 10_000 && !whole.contains("[Cut here"));
}
