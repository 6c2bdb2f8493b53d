//! The text that the command line and the MCP server share.

use beakr_sdk::{
    flows::proposals,
    render::{self, Answer, Detail},
};
use serde_json::{Value, json};

const FILE: &str = "fc6ec327-a862-48fd-b445-7bdf4f1121e2";

fn read_reply() -> Value {
    let place = |unit: &str| json!({"file_id": FILE, "display_path": "deals/order.pdf", "unit_locator": unit});
    json!({
        "content": [{"type": "text", "text": "# Acme"}, {"type": "text", "text": "Renews\u{1b}[2J. Try links."}],
        "coverage": {"command": "cat", "complete": null},
        "next": ["Try links.", "Try rows."],
        "sources": [
            {"citation_key": "wiki:1", "name": "Acme", "source_kind": "wiki", "source_ref": "page"},
            {"filename": "order.pdf", "provider": "upload", "source_ref": "r1", "location": place("p. 2"),
             "evidence": {"excerpt": "Renews\nin May.", "fidelity": "paraphrase"}},
            {"citation_key": "conversation:kim", "name": "Call with Kim", "source_ref": "r2"},
            {"filename": "order.pdf", "source_ref": "r3", "location": place("p. 5")},
        ],
    })
}

#[test]
fn a_read_lists_each_document_once_and_pages_last() {
    assert_eq!(
        render::door(&read_reply(), Detail::Full).to_string(),
        format!(
            "# Acme\nRenews\\u001b[2J. Try links.\n\n\
             Sources (1 document, 1 conversation, 1 Knowledge page):\n\
             - deals/order.pdf › p. 2, p. 5 · read_file {FILE} · 2 passages cited · source_ref r1\n  \
             \"Renews in May.\" (paraphrase)\n\
             - conversation: Call with Kim · source_ref r2\n\
             - Acme · source_ref page\n\n\
             next: Try rows."
        )
    );
    assert_eq!(
        render::door(&read_reply(), Detail::Brief).sources,
        "Sources (1 document, 1 conversation):\n- deals/order.pdf › p. 2, p. 5 · source_ref r1\n\
         - conversation: Call with Kim · source_ref r2"
    );
    assert_eq!(render::door(&read_reply(), Detail::None).sources, "");
    assert_eq!(render::door(&json!({}), Detail::Full).to_string(), "(no output)");
}

#[test]
fn a_long_sources_list_counts_what_it_leaves_out() {
    let records: Vec<_> = (0..5).map(|n| json!({"name": format!("f{n}"), "source_ref": "r"})).collect();
    assert_eq!(
        render::sources(&records, Detail::Brief, "", 40),
        "Sources (5 documents):\n- f0 · source_ref r\n- f1 · source_ref r\n+3 more sources"
    );
}

#[test]
fn a_cut_counts_characters_and_marks_the_coverage() {
    let mut rendered = render::Rendered::new("é".repeat(1237));
    assert!(!rendered.clone().cut(1237, "unused"));
    assert!(rendered.cut(3, "Ask for less."));
    assert_eq!(
        rendered.to_string(),
        "ééé\n\n[truncated: 1,234 more characters]\n\n\
         Coverage: {\"returned\":null,\"has_more\":false,\"next_cursor\":null,\"complete\":false,\"truncated\":true}\n\n\
         next: Ask for less."
    );
}

#[test]
fn a_staged_write_shows_its_hash_and_state() {
    let reply = json!({
        "content": [{"type": "text", "text": "Proposed."}],
        "proposal": {"id": "p1", "content_hash": "abc", "approval_state": "needs_person"},
    });
    let text = render::door(&reply, Detail::Full).to_string();
    assert_eq!(text, "Proposed.\n\ncontent_hash: abc\n\napproval_state: needs_person");
    let older = json!({"content": [{"type": "text", "text": format!("Proposed.\nProposal id: {FILE}")}]});
    assert_eq!(proposals::staged(&older)[0].id, FILE);
}

#[test]
fn research_with_tokens_alone_is_numbered_by_first_use() {
    let reply = json!({
        "text": "",
        "answer": "May {{doc:b}}, not June {{!doc:a}} {{doc:b}}.",
        "sources": {"doc:a": {"title": "old.pdf"}, "doc:b": {"title": "plan.pdf"}},
        "confidence": "high", "gaps": "No\nbudget.", "not_checked": "Slack", "turns": 3,
    });
    assert_eq!(
        Answer::read(&reply).compact(),
        "May [1], not June [2] [1].\n\nsources:\n[1]\tplan.pdf\n[2]\told.pdf\n\
         confidence=high\tgaps=No budget.\nNot checked: Slack\nResearch usage: {\"turns\":3}"
    );
    let text = render::research(&reply, Detail::Brief).to_string();
    assert!(text.contains("---\n\nSources (2 documents):\n[1] plan.pdf\n[2] old.pdf\n"), "{text}");
}

#[test]
fn a_proposal_shows_all_that_its_hash_covers() {
    let proposal = json!({
        "id": "p1", "proposal_type": "edit", "status": "pending", "page_title": "Acme", "content_hash": "abc",
        "changes_card_tables": true, "filed_by": {"text": "filed by Kim"},
        "payload": {
            "current_content": "# Acme\nBasic", "proposed_content": "# Acme\nPro\n", "rationale": "Upgraded",
            "proposed_title": "Acme Ltd", "sections": [], "reorg": [{"parent": "Vendors", "was": null, "pages": [{"title": "A"}, {"title": ""}]}],
        },
    });
    assert_eq!(
        render::proposal(&proposal),
        "Proposal p1\nFiled: by Kim\nType: edit\nStatus: pending\nPage: Acme\nRationale: Upgraded\n\
         Note: It changes card table rows, so accepting it needs its content hash.\n\
         Proposed title: Acme Ltd\nReorg: parent: Vendors, pages: (title: A), (title: \"\")\n\n\
         @@ -1,2 +1,2 @@\n # Acme\n-Basic\n+Pro\n\ncontent_hash: abc"
    );
}

#[test]
fn a_list_that_the_server_knows_to_be_partial_is_called_so_once() {
    for (note_added, gaps) in [(false, "No dates. The answer may be partial."), (true, "No dates.")] {
        let completeness = json!({"may_be_incomplete": true, "note_added": note_added});
        let reply = json!({"text": "Ghent and Porto.", "gaps": "No dates.", "completeness": completeness});
        assert_eq!(Answer::read(&reply).gaps.as_deref(), Some(gaps));
    }
}
