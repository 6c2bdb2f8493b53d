//! What each tool sends, held to the contract by the mock, and what it makes of the reply.

use beakr_tests::{Answer, ID, Store, sample, sample_with};
use serde_json::{Value, json};

use super::{ACCEPT, COMMAND, PROPOSAL, RESEARCH, WRITE, api, assert_has, connect, door_reply};

const IMPORT: &str = "POST /v1/conversations/import";

#[test]
fn context() {
    let mock = api();
    mock.reply("POST /v1/context", json!({"blocks": [], "content": "# Sales\u{1b}[2J", "format": "markdown"}));
    let text = connect(&mock).ok("context", json!({"project": "sales", "question": "", "budget_chars": 500}));
    assert_eq!(text, "# Sales\\u001b[2J");
    assert_eq!(
        mock.only("POST /v1/context").body,
        json!({"project_id": ID, "format": "markdown", "budget_chars": 2000})
    );
}

#[test]
fn list_projects() {
    let mock = api();
    let project = json!({"name": "Sales", "description": "Deals\nand more", "knowledge": {"queued": 2, "running": 0, "failed": 1}});
    mock.reply(
        "GET /v1/projects",
        json!({"data": [sample_with("ProjectOut", project)], "has_more": true, "next_cursor": "c2"}),
    );
    let text = connect(&mock).ok("list_projects", json!({"limit": 900, "cursor": "c1"}));
    assert!(text.starts_with("Organization: sample (sample)"), "{text}");
    assert_has(&text, &format!("- Sales (standard, id: {ID}) -- Deals and more\n"));
    assert_has(&text, "- Sales: 2 queued, 1 failed\n\n[More follow: call again with cursor=\"c2\".]");
    assert_has(&text, r#"Coverage: {"returned":1,"has_more":true,"next_cursor":"c2","complete":false}"#);
    let request = mock.only("GET /v1/projects");
    assert_eq!(["limit", "cursor", "include_knowledge"].map(|name| request.query(name).unwrap()), ["50", "c1", "true"]);
}

#[test]
fn knowledge_base() {
    let mock = api();
    let mut reply = door_reply("# Acme");
    reply["sources"] =
        json!([{"source_ref": "ref-1", "filename": "order.pdf", "excerpts": [{"text": "Renews in May."}]}]);
    mock.reply(COMMAND, reply);
    let mut host = connect(&mock);
    let brief = host.ok(
        "knowledge_base",
        json!({"cmd": "cat", "project": "Sales", "page": "Acme", "arguments": "{\"rev\": \"2\"}"}),
    );
    assert_eq!(mock.only(COMMAND).body, json!({"command": "cat", "scope": "Sales", "page": "Acme", "rev": 2}));
    assert!(brief.contains("order.pdf · source_ref ref-1") && !brief.contains("Renews"), "{brief}");
    assert_has(&host.ok("knowledge_base", json!({"command": "ls", "sources": "full"})), "Renews in May.");
    assert_eq!(host.ok("knowledge_base", json!({"command": "ls", "sources": "none"})), "# Acme");
    host.fails("knowledge_base", json!({"command": "search"}), "invalid_arguments");
    assert_eq!(mock.sent(COMMAND).len(), 3);
}

#[test]
fn knowledge_base_write() {
    let mock = api();
    let mut reply = door_reply("Proposed.");
    reply["proposal"] = json!({"id": ID, "content_hash": "a".repeat(64), "approval_state": "pending"});
    mock.reply(WRITE, reply);
    let mut host = connect(&mock);
    let sections = |stance| json!([{"title": "A", "body": "B", "citations": [{"source_ref": "r", "stance": stance}]}]);
    let arguments = json!({"title": "Acme", "rationale": "New", "sections": sections("supports").to_string()});
    let text = host.ok("knowledge_base_write", json!({"action": "new", "scope": "Sales", "arguments": arguments}));
    assert_eq!(text, format!("Proposed.\n\ncontent_hash: {}\n\napproval_state: pending", "a".repeat(64)));
    let sent = json!({"action": "new", "scope": "Sales", "title": "Acme", "rationale": "New", "sections": sections("support")});
    let bodiless = host.fails("knowledge_base_write", json!({"action": "new", "sections": [{}]}), "invalid_arguments");
    assert_has(bodiless["fix"].as_str().unwrap(), "call knowledge_base_write like");
    assert_eq!(mock.only(WRITE).body, sent);

    let mut refusal = door_reply("Cite a source.");
    refusal["outcome"] = json!({"status": "error", "error_code": "citation_not_citeable"});
    mock.reply(WRITE, refusal);
    assert_eq!(
        host.fails("knowledge_base_write", json!({"action": "edit"}), "citation_not_citeable")["message"],
        "Cite a source."
    );
}

#[test]
fn read_file() {
    const READ: &str = "POST /v1/artifacts/read";
    let mock = api();
    let file = json!({"id": "f", "version_id": "v", "title": "a.md", "display_path": "docs/a.md"});
    let part = json!({"file": file, "text": "Hello", "start": 5, "end": 10, "total_chars": 99, "has_more": true, "next_offset": 10});
    mock.reply(READ, part);
    let mut host = connect(&mock);
    assert_eq!(
        host.ok(
            "read_file",
            json!({"path": "a.md", "artifact_id": ID, "offset": 5, "limit": 99_999, "scope": "Sales"})
        ),
        "docs/a.md (characters 5-10 of 99; file f version v)\n\nHello\n\n[More follows: call again with offset=10.]"
    );
    assert_eq!(mock.only(READ).body, json!({"reference": "a.md", "offset": 5, "max_chars": 20_000, "project": ID}));
    host.fails("read_file", json!({}), "invalid_arguments");
    mock.reply(
        READ,
        Answer::json(409, json!({"detail": {"message": "Several.", "files": (0..12).collect::<Value>()}})),
    );
    assert_has(host.fails("read_file", json!({"path": "a.md"}), "conflict")["fix"].as_str().unwrap(), "8,9]");
}

#[test]
fn research() {
    let mock = api();
    let citations = json!([{"source_ref": "ref-1", "filename": "plan.pdf"}]);
    mock.reply(RESEARCH, json!({"text": "May (plan.pdf).", "answer": "", "citations": citations, "turns": 3}));
    let mut host = connect(&mock);
    for _ in 0..2 {
        let text = host.ok("research", json!({"question": "When?", "scope": "Sales"}));
        assert!(
            text.starts_with("May (plan.pdf).\n\n---\n\nSources") && text.ends_with("usage: {\"turns\":3}"),
            "{text}"
        );
    }
    assert_eq!(mock.sent(RESEARCH)[1].body, json!({"query": "When?", "project_id": ID, "quick": true}));
    mock.only("GET /v1/projects");
    mock.reply("GET /v1/projects/{project_id}", Answer::error(404, "not_found", "No."));
    host.fails("research", json!({"query": "When?", "project_id": ID}), "scope_not_found");
}

#[test]
fn skills() {
    let mock = api();
    let skill = sample_with("SkillOut", json!({"slug": "weekly", "name": "Weekly Report", "description": "Sums up"}));
    mock.reply("GET /v1/skills", json!({"data": [skill]}));
    let files = json!({"files": {"notes.md": "n", "SKILL.md": "# Steps"}});
    mock.reply("GET /v1/skills/{skill_id}/bundle", sample_with("SkillBundleOut", files));
    let mut host = connect(&mock);
    assert_eq!(host.ok("skills", json!({})), "- weekly: Weekly Report -- Sums up");
    assert_eq!(mock.only("GET /v1/skills").query("installed"), Some("true"));
    assert_has(&host.ok("skills", json!({"skill": "weekly report"})), "# Steps\n\nOther files: notes.md");
    assert_eq!(host.fails("skills", json!({"skill": "weekl"}), "skill_not_found")["fix"], "did you mean weekly?");
}

#[test]
fn workboard() {
    const BOARD: &str = "GET /v1/knowledge/wiki/work-board";
    let mock = api();
    let agent = json!({"agent_kind": "compiler", "project_name": "Sales", "state": "waiting", "summary": "Merge",
        "write_refs": ["Acme", "Kim"], "read_refs": [], "waiting_on": [{"target": "Globex"}]});
    mock.reply(BOARD, json!({"work": vec![agent; 60]}));
    let mut host = connect(&mock);
    let text = host.ok("workboard", json!({"project": "Sales", "label_id": ID}));
    assert_has(&text, "- compiler in Sales: waiting\n  plan: Merge\n  changing: Acme, Kim\n  waiting on: Globex\n");
    assert_has(&text, "[Showing 50 of 60.");
    assert_eq!(mock.only(BOARD).query, [("label_id".into(), ID.into())]);
    host.fails("workboard", json!({}), "invalid_arguments");
}

#[test]
fn documents() {
    const DOCUMENTS: &str = "POST /v1/knowledge/documents";
    let mock = api();
    mock.reply(DOCUMENTS, json!({"content": "a.md:1: May", "sources": {}, "next": ["Read it."]}));
    let mut host = connect(&mock);
    let arguments = json!({"command": "grep", "scope": "Sales", "arguments": {"pattern": "May", "glob": "*.md"}});
    assert_eq!(host.ok("documents", arguments), "a.md:1: May\n\nnext: Read it.");
    assert_eq!(
        host.fails("documents", json!({"command": "grep"}), "invalid_arguments")["message"],
        "pattern is required."
    );
    let sent = json!({"command": "grep", "project_id": ID, "arguments": {"pattern": "May", "glob": ["*.md"]}});
    assert_eq!(mock.only(DOCUMENTS).body, sent);
}

#[test]
fn get_profile() {
    let mock = api();
    mock.reply("GET /v1/knowledge/profiles/org", Value::Null);
    let mut host = connect(&mock);
    assert!(host.ok("get_profile", json!({})).ends_with("No profile is set."));
    assert_has(&host.ok("get_profile", json!({"project": "Sales"})), "# sample (sample profile)\nDescription: sample");
    assert!(mock.only("GET /v1/knowledge/profiles/project/{project_id}").path.ends_with(ID));
    host.fails("get_profile", json!({"profile_type": "project"}), "invalid_arguments");
}

#[test]
fn wiki_stats_and_wiki_graph() {
    let mock = api();
    mock.reply("GET /v1/knowledge/stats", json!({"pages": 40, "sources": 7}));
    let nodes = json!([{"id": "a", "label": "Kim", "page_type": "person"}, {"id": "b", "label": "Acme"}, {"id": "s", "type": "source"}]);
    let edges = json!([{"from": "a", "to": "b"}, {"from": "b", "to": "x"}, {"from": "a", "to": "s", "type": "source"}]);
    mock.reply("GET /v1/knowledge/wiki/graph", json!({"nodes": nodes, "edges": edges}));
    let mut host = connect(&mock);
    assert_eq!(host.ok("wiki_stats", json!({"project_id": "Sales"})), "Pages: 40\nSources: 7");
    assert_eq!(mock.only("GET /v1/knowledge/stats").query("project_id"), Some(ID));
    let graph = "2 pages, 2 links\n\nAcme (page) - 2 links\nKim (person) - 1 links\n\n[Showing 2 of 40.";
    assert_has(&host.ok("wiki_graph", json!({})), graph);
    assert_eq!(mock.only("GET /v1/knowledge/wiki/graph").query("max_nodes"), Some("30"));
}

#[test]
fn show_accept_and_dismiss_proposal() {
    let (mock, hash) = (api(), "b".repeat(64));
    let payload = json!({"current_content": "Free\n", "proposed_content": "Pro\n"});
    mock.reply(PROPOSAL, json!({"id": ID, "content_hash": hash, "changes_card_tables": true, "payload": payload}));
    mock.reply(ACCEPT, json!({"status": "accepted", "pages_updated": 1}));
    let mut host = connect(&mock);
    assert!(
        host.ok("show_proposal", json!({"proposal_id": ID})).ends_with(&format!("-Free\n+Pro\n\ncontent_hash: {hash}"))
    );
    assert_has(&host.ok("show_proposal", json!({"proposal_id": ID, "raw": true})), r#""proposed_content": "Pro\n""#);

    host.fails("accept_proposal", json!({"proposal_id": ID}), "review_required");
    host.fails("accept_proposal", json!({"proposal_id": ID, "reviewed_hash": "abc"}), "invalid_arguments");
    let accepted = host.ok("accept_proposal", json!({"proposal_id": ID, "reviewed_hash": hash}));
    assert_eq!(accepted, format!("Accepted proposal {ID} (1 page(s) updated)."));
    assert_eq!(mock.only(ACCEPT).body, json!({"reviewed_hash": hash}));

    assert_eq!(host.ok("dismiss_proposal", json!({"proposal_id": ID})), format!("Dismissed proposal {ID}."));
    mock.only("POST /v1/knowledge/wiki/proposals/{proposal_id}/dismiss");
}

#[test]
fn conversations_search() {
    let mock = api();
    let mut host = connect(&mock);
    assert_has(&host.ok("conversations_search", json!({"query": "billing", "limit": 40})), "- Untitled (");
    let ranked = mock.only("GET /v1/conversations/search");
    assert_eq!(["q", "match", "limit"].map(|name| ranked.query(name).unwrap()), ["billing", "any", "40"]);
    let hit =
        json!({"id": "c", "kind": "thread", "updated_at": "2026-05-02T09:00:00Z", "evidence": "a\nb".repeat(300)});
    mock.reply("GET /v1/conversations/search", json!({"data": [hit], "match_strength": "weak"}));
    let excerpt = &"a b".repeat(300)[..497];
    assert_eq!(
        host.ok("conversations_search", json!({"query": "billing"})),
        format!("- Untitled (thread, 2026-05-02, id: c)\n  Excerpt: {excerpt}...\nBest match: weak")
    );
    host.ok("conversations_search", json!({"query": "billing", "client": "codex", "project": "Sales"}));
    let listed = mock.only("GET /v1/conversations");
    assert_eq!(
        ["q", "client", "limit", "project_id"].map(|name| listed.query(name).unwrap()),
        ["billing", "codex", "10", ID]
    );
}

#[test]
fn import_conversation_sends_all_of_a_long_one() {
    let mock = api();
    let mut host = connect(&mock);
    let mut messages: Vec<_> = (0..4100).map(|n| json!({"role": "user", "content": format!("m{n}")})).collect();
    let files: Vec<_> = (0..501).map(|n| format!("f{n}")).collect();
    let arguments = |messages: &[Value]| json!({"client": "codex", "session_id": "s", "summary": "S", "base_index": 7, "messages": messages, "files_touched": files});
    assert_has(&host.ok("import_conversation", arguments(&messages)), "Sent 4100 messages in 5 batches.");
    let sent = mock.sent(IMPORT);
    let all = |key| {
        sent.iter().flat_map(|request| request.body[key].as_array().cloned().unwrap_or_default()).collect::<Value>()
    };
    assert_eq!((all("messages"), all("files_touched")), (json!(messages), json!(files)));
    assert_eq!(sent.iter().map(|request| &request.body["base_index"]).collect::<Vec<_>>(), [7, 1007, 2007, 3007, 4007]);
    assert!(sent.iter().all(|request| request.body["interactive"] == false));

    mock.reply(IMPORT, Answer::json(409, json!({"detail": {"message": "Out of step.", "expected_base_index": 3}})));
    assert_has(
        host.fails("import_conversation", arguments(&messages), "conflict")["fix"].as_str().unwrap(),
        "base_index=3",
    );
    mock.clear();
    messages[4000]["role"] = "robot".into();
    host.fails("import_conversation", arguments(&messages), "invalid_arguments");
    host.fails("import_conversation", json!({"client": "codex", "session_id": "s"}), "invalid_arguments");
    assert!(mock.sent(IMPORT).is_empty());
}

#[test]
fn import_conversation_redacts_keeps_the_messages_and_caps_each_request() {
    let mock = api();
    let mut host = connect(&mock);
    let mut messages = vec![json!({"role": "user", "content": "Why is Pwd=hunter22; refused?"})];
    messages.extend((0..45).map(|_| json!({"role": "assistant", "content": "é".repeat(50_000)})));
    messages.push(json!({"role": "assistant", "content": "é".repeat(100_001)}));
    let arguments =
        json!({"client": "codex", "session_id": "s", "summary": "password: hunter22", "messages": messages});
    assert_has(
        &host.ok("import_conversation", arguments),
        "in 2 batches. Secrets redacted: 1. Messages cut to 100,000",
    );
    for request in mock.sent(IMPORT) {
        let body = request.body.to_string();
        assert!(!body.contains("hunter22") && body.len() < (4 << 20) + 10_000);
        assert_eq!(
            json!([request.body["store_full_text"], request.body["title"]]),
            json!([true, "Why is Pwd=[redacted]; refused?"])
        );
    }

    mock.clear();
    host.ok(
        "import_conversation",
        json!({"client": "codex", "session_id": "s", "messages": messages[..1], "store_full_text": false}),
    );
    let body = mock.only(IMPORT).body;
    assert!(body["store_full_text"] == false && body["summary"].as_str().unwrap().contains("First request: Why"));

    mock.clear();
    let arguments = json!({"client": "codex", "session_id": "s", "summary": "S", "messages": messages[..1]});
    host.ok("call_write_tool", json!({"name": "conversations.import", "arguments": arguments}));
    assert_eq!(mock.only(IMPORT).body["messages"][0]["content"], "Why is Pwd=[redacted]; refused?");
}

#[test]
fn org_audit_log() {
    let mock = api();
    assert_has(&connect(&mock).ok("org_audit_log", json!({"before": "2026-05-02T09:00:00Z"})), " sample by the system");
    let request = mock.only("GET /v1/organizations/{org_id}/audit");
    assert_eq!((request.path.contains(ID), request.query("limit")), (true, Some("25")));
}

#[test]
fn integrations() {
    const CALL: &str = "POST /v1/integrations/tools/{tool_name}/call";
    let mock = api();
    let schema = json!({"properties": {"limit": {}, "query": {}}, "required": ["query"]});
    let tool = json!({"name": "slack_search", "provider": "slack", "description": "Finds messages. Slowly.", "input_schema": schema});
    mock.reply("GET /v1/integrations/tools", json!({"data": [sample_with("IntegrationToolOut", tool)]}));
    let source = json!({"name": "#sales", "citation_key": "slack:1", "provider": "slack", "source_ref": "ref-1"});
    let mut result = sample("IntegrationToolCallOut");
    (result["content"], result["sources"]) = (json!("Kim: May"), json!([source]));
    mock.reply(CALL, result.clone());
    let mut host = connect(&mock);
    assert_eq!(
        host.ok("integrations", json!({"command": "list"})),
        "slack:\n- slack_search {query, limit?}: Finds messages."
    );
    assert_has(
        &host.ok("integrations", json!({"command": "describe", "tool": "slack_search"})),
        &format!("input_schema: {schema}"),
    );
    host.fails("integrations", json!({"command": "describe", "tool": "jira"}), "tool_not_found");
    host.fails("integrations", json!({"command": "list", "tool": "slack_search"}), "invalid_arguments");
    host.fails("integrations", json!({"command": "call"}), "invalid_arguments");

    let call = json!({"command": "call", "tool": "slack_search", "arguments": {"query": "May"}, "connector_id": ID});
    assert_eq!(
        host.ok("integrations", call.clone()),
        "Kim: May\n\nSources:\n- {{slack:1}} #sales · slack · source_ref ref-1"
    );
    assert_eq!(mock.only(CALL).body, json!({"arguments": {"query": "May"}, "connector_id": ID}));
    result["is_error"] = true.into();
    mock.reply(CALL, result);
    host.fails("integrations", call, "tool_reported_error");
}

#[test]
fn remember_and_upload_files() {
    let mock = api();
    let store = Store::on(&mock);
    let mut host = connect(&mock);
    host.sandbox.write("docs/a.md", "A");
    host.sandbox.write("docs/b.md", "B");
    let upload = json!({"paths": "docs", "project": "Sales"});
    assert_has(&host.ok("upload_files", upload), "2 stored, 0 failed, 0 skipped.\n- docs/a.md: created (id: ");
    assert_has(
        &host.ok("remember", json!({"text": "May.", "title": "Launch", "scope": "Sales"})),
        "Saved notes/launch-",
    );
    let [first, second, note] = &store.paths()[..] else { panic!("{:?}", store.paths()) };
    assert_eq!([first, second, note].map(|path| store.content(path)), ["A", "B", "# Launch\n\nMay.\n"]);

    mock.reply("POST /v1/uploads", Answer::error(403, "forbidden", "Viewers cannot upload."));
    host.sandbox.write("c.md", "C");
    let error = host.fails("upload_files", json!({"paths": ["c.md"], "project": "Sales"}), "forbidden");
    assert_has(error["message"].as_str().unwrap(), "Viewers cannot upload.");
}
