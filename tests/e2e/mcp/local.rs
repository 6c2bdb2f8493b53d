//! The tools that store files, against the embedded engine.

use serde_json::json;

use super::{Host, assert_has};
use crate::sandbox;

fn start() -> Host {
    let mut host = Host::start(sandbox().local(), "mcp");
    host.ok("call_write_tool", json!({"name": "projects.create", "arguments": {"name": "Sales"}}));
    host
}

#[test]
fn upload_files_stays_inside_its_directory_and_leaves_secrets() {
    let mut host = start();
    host.sandbox.write("docs/order.md", "Acme renews in May.");
    for name in [".env", "docs/.hidden.md", "docs/server.pem", "../outside.md"] {
        host.sandbox.write(name, "The password is swordfish.");
    }
    let outside = host.sandbox.path("../outside.md");
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, host.sandbox.path("docs/link.md")).unwrap();
    for path in [json!("../outside.md"), json!(outside)] {
        host.fails("upload_files", json!({"paths": [path], "project": "Sales"}), "path_outside_directory");
    }
    host.fails("upload_files", json!({"paths": ["docs"]}), "invalid_arguments");

    let text = host.ok("upload_files", json!({"paths": ["docs", ".env"], "project": "Sales"}));
    for line in ["1 stored, 0 failed", "- docs/order.md: created", "- .env: skipped (hidden)", "server.pem: skipped"] {
        assert_has(&text, line);
    }
    let found = host.ok("documents", json!({"command": "grep", "arguments": {"pattern": "renews|password"}}));
    assert!(found.contains("order.md") && !found.contains("swordfish"), "{found}");
}

#[test]
fn a_note_can_be_found_at_once() {
    let mut host = start();
    assert_has(
        &host.ok("remember", json!({"title": "Launch", "text": "The launch moves to 12 May."})),
        "Saved notes/launch-",
    );
    assert_has(&host.ok("research", json!({"query": "When is the launch?"})), "12 May");
}

#[test]
fn a_deprecated_file_is_labelled_by_each_tool_that_quotes_it() {
    let mut host = start();
    host.sandbox.write("fax.md", "---\nstatus: deprecated\n---\n# Ordering\n\nOrders come by fax.\n");
    host.ok("upload_files", json!({"paths": ["fax.md"], "project": "Sales"}));
    assert_has(&host.ok("research", json!({"query": "How do orders come?"})), "[deprecated]");
    for (command, arguments) in [
        ("search", json!({"query": "fax"})),
        ("grep", json!({"pattern": "fax"})),
        ("read", json!({"document": "fax.md"})),
    ] {
        assert_has(&host.ok("documents", json!({"command": command, "arguments": arguments})), "deprecated");
    }
}

#[test]
fn only_what_the_engine_serves_is_listed() {
    let mut host = start();
    assert!(!host.lists("integrations") && !host.lists("workboard"));
    assert!(host.lists("knowledge_base") && host.lists("wiki_graph"));
    assert_has(&host.ok("wiki_graph", json!({"project": "Sales"})), "0 pages");
}

#[test]
fn a_note_is_corrected_and_forgotten() {
    let mut host = start();
    assert!(host.lists("remember") && host.lists("forget"));
    host.ok("remember", json!({"title": "Launch", "text": "The launch is on 3 March."}));
    assert_has(&host.ok("remember", json!({"title": "Launch", "text": "The launch is on 12 May."})), "replace=true");
    host.ok("remember", json!({"title": "Launch", "text": "The launch is on 12 May.", "replace": true}));
    let answer = host.ok("research", json!({"query": "When is the launch?"}));
    assert!(answer.contains("12 May") && !answer.contains("3 March"), "{answer}");
    assert_has(&host.ok("discover_tools", json!({"search": "forget"})), "forget");
    assert_has(&host.ok("forget", json!({"title": "launch"})), "12 May");
    assert_has(&host.ok("research", json!({"query": "When is the launch?"})), "Nothing in Knowledge");
    host.fails("forget", json!({"title": "launch"}), "note_not_found");
}

#[test]
fn no_tool_stores_a_secret() {
    let (mut host, token) = (start(), format!("ghp_{}", "a1B2".repeat(9)));
    let said = format!("Deploy with {token}. The passphrase is correct horse battery staple.");
    let page = json!({"title": "Deploys", "page_type": "topic", "rationale": said, "sections": [{"title": "How", "body": said}]});
    for (name, arguments) in [
        ("remember", json!({"text": said})),
        ("remember", json!({"title": token, "text": "A title."})),
        ("knowledge_base_write", json!({"action": "new", "scope": "Sales", "arguments": page})),
        (
            "import_conversation",
            json!({"client": "generic", "session_id": "s", "messages": [{"role": "user", "content": said}]}),
        ),
        ("call_write_tool", json!({"name": "projects.create", "arguments": {"name": "Ops", "description": said}})),
    ] {
        let result = host.ok(name, arguments);
        assert_has(&result, "Secrets redacted: ");
        assert!(!result.contains("replace=true") && !result.to_lowercase().contains("a1b2"), "{result}");
    }
    let stored = ["files ls -P personal", "projects ls", "kb proposals ls"]
        .map(|list| host.sandbox.run(&format!("{list} --json")).ok());
    let found = host.ok("research", json!({"query": "deploy passphrase"}));
    assert_has(&found, "Deploy with [redacted]. The passphrase is [redacted].");
    assert!(!stored.concat().to_lowercase().contains("a1b2") && !stored.concat().contains("staple"), "{stored:?}");
}

#[test]
fn only_the_commands_and_inputs_that_the_engine_serves_are_offered() {
    let (serving, mut embedded) = (sandbox(), start());
    let server = crate::local::Server::start(&serving);
    let mut remote = Host::start(crate::local::client_of(&server), "mcp");
    for host in [&mut embedded, &mut remote] {
        let tools = host.tools();
        let listed = |name: &str| tools.iter().find(|tool| tool["name"] == name).unwrap().to_string();
        let mut found = |name: &str| host.ok("discover_tools", json!({"search": name}));
        for reads in [listed("knowledge_base"), found("knowledge_base"), found("knowledge.command")] {
            assert!(
                !["provenance\"", "provenance(", "`provenance`", "SELECT", "created_via"]
                    .iter()
                    .any(|it| reads.contains(it)),
                "{reads}"
            );
            assert_has(&reads, "\"timeline\"");
        }
        for writes in [listed("knowledge_base_write"), found("knowledge_base_write")] {
            assert!(
                !writes.contains("sort_table")
                    && writes.contains("add_fact(")
                    && writes.contains("It waits for review"),
                "{writes}"
            );
        }
        let create = found("projects.create");
        assert!(create.contains("\"name\"") && !create.contains("\"card_types\""), "{create}");

        let read = tools.iter().find(|tool| tool["name"] == "knowledge_base").unwrap();
        for command in read["inputSchema"]["properties"]["command"]["enum"].as_array().unwrap() {
            let call = json!({"name": "knowledge_base", "arguments": {"command": command}});
            let reply = host.request("tools/call", call).to_string();
            assert!(!reply.contains("not_provided"), "{reply}");
        }
    }
}
