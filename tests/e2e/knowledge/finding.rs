//! `research`, `search` and `ctx`.

use beakr_tests::Answer;

use super::*;

fn files(names: impl IntoIterator<Item = usize>, next_offset: Option<usize>) -> Value {
    let file = |name| {
        let passage = json!({"line_start": 3, "line_end": 4, "excerpt": format!("Passage {name}.")});
        json!({"location": {"file_id": format!("f{name}"), "display_path": format!("{name}.md")}, "passages": [passage]})
    };
    let coverage = json!({"complete": next_offset.is_none(), "documents_checked": 1, "documents_considered": 1, "next_offset": next_offset});
    json!({"content": "text", "results": names.into_iter().map(file).collect::<Vec<_>>(), "coverage": coverage})
}

#[test]
fn research_that_stopped_early_warns_in_every_format() {
    let (mock, sandbox) = start();
    let citation = json!({"filename": "plan.pdf", "location": {"unit_locator": "p. 2"}});
    let reply = json!({"text": "In May. [1]", "answer": "", "citations": [citation], "confidence": "low", "stopped_early": true});
    mock.reply("POST /v1/knowledge/research", reply.clone());
    let run = |flags| sandbox.run(&format!("research when {flags}")).fails(0, "stopped early");
    assert_eq!(run("--answer-only").stdout, "In May. [1]\n");
    assert_eq!(run("--json").json(), reply);
    assert_eq!(run("--output human").stdout, "In May. [1]\n\nSources\n[1] plan.pdf › p. 2\n\nConfidence: low\n");
    assert!(run("").stdout.starts_with("In May. [1]\n\nsources:\n[1]\tplan.pdf\nconfidence=low\nCoverage: {"));
}

#[test]
fn search_shows_both_halves_and_names_one_that_failed() {
    let (mock, sandbox) = start();
    mock.reply(SEARCH, page_of(json!([{"id": PAGE, "title": "Acme", "summary": "A vendor."}])));
    mock.reply(DOCUMENTS, files([1], None));
    let page = format!("{PAGE}\tAcme\tkind=page\tA vendor.\n");
    assert_eq!(sandbox.run("recall acme").ok(), format!("{page}f1:3-4\t1.md\tkind=file\tPassage 1.\n"));
    assert_eq!(mock.only(SEARCH).query("project_id"), Some(PROJECT));
    mock.reply(DOCUMENTS, Answer::error(404, "feature_disabled", "Switched off"));
    assert_eq!(sandbox.run("search acme").fails(0, "left out documents: Switched off").stdout, page);
    mock.reply(SEARCH, Answer::error(401, "unauthorized", "Bad key"));
    sandbox.run("search acme").fails(3, "Bad key");
}

#[test]
fn ctx_stays_within_its_budget_and_reads_on_for_more_files() {
    let (mock, sandbox) = start();
    mock.handle(DOCUMENTS, |request| match request.body["arguments"]["offset"].as_u64() {
        None => files(0..25, Some(25)).into(),
        Some(_) => files(25..50, Some(50)).into(),
    });
    let two = "## 0.md [f0:3-4]\nPassage 0.\n\n## 1.md [f1:3-4]\nPassage 1.\n";
    assert_eq!(sandbox.run(&format!("ctx why --max-chars {}", two.len())).fails(0, "8 more passage").stdout, two);
    assert_eq!(sandbox.run("ctx why --max-files 27 --json").json()["passages"].as_array().unwrap().len(), 27);
}
