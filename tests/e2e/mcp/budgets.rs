//! Results that are too long for a host: what is kept, and how the agent gets the rest.

use beakr_tests::{ID, sample_with};
use serde_json::json;

use super::{COMMAND, PROPOSAL, RESEARCH, api, assert_has, connect, door_reply};

#[test]
fn a_cut_counts_characters_and_keeps_what_follows_the_content() {
    let mock = api();
    let mut reply = door_reply(&"é".repeat(51_234));
    reply["sources"] = json!([{"source_ref": "ref-1", "filename": "order.pdf"}]);
    reply["coverage"] = json!({"next_cursor": "c2"});
    mock.reply(COMMAND, reply);
    let mut host = connect(&mock);
    let direct = host.ok("knowledge_base", json!({"command": "ls"}));
    assert_eq!(direct.matches('é').count(), 50_000);
    for part in ["é\n\n[truncated: 1,234 more characters]", r#""truncated":true"#, "source_ref ref-1", "next: Narrow"]
    {
        assert_has(&direct, part);
    }
    assert_eq!(host.ok("call_tool", json!({"name": "knowledge_base", "arguments": {"command": "ls"}})), direct);

    let timeline = host.ok("knowledge_base", json!({"command": "timeline"}));
    assert!(!timeline.contains('é') && !timeline.contains("c2") && timeline.contains("smaller limit"), "{timeline}");
}

#[test]
fn sources_and_hashes_outlive_a_cut() {
    let (mock, long) = (api(), "x".repeat(30_000));
    mock.reply(RESEARCH, json!({"text": long, "citations": [{"source_ref": "ref-1", "filename": "plan.pdf"}]}));
    mock.reply(PROPOSAL, json!({"id": ID, "content_hash": "c0ffee", "payload": {"content": long}}));
    let mut host = connect(&mock);
    for (tool, arguments, kept) in [
        ("research", json!({"query": "why"}), "source_ref ref-1"),
        ("show_proposal", json!({"id": ID}), "content_hash: c0ffee"),
    ] {
        let text = host.ok(tool, arguments);
        assert_has(text.split_once("[truncated: ").unwrap().1, kept);
    }
}

#[test]
fn following_the_cursors_of_long_pages_misses_no_row() {
    let mock = api();
    mock.handle("GET /v1/skills", |request| {
        let number = |name, default| request.query(name).map_or(default, |text| text.parse::<usize>().unwrap());
        let (start, end) = (number("cursor", 0), (number("cursor", 0) + number("limit", 50)).min(70));
        let skill = |n| sample_with("SkillOut", json!({"slug": format!("skill-{n}-"), "description": "d".repeat(900)}));
        json!({"data": (start..end).map(skill).collect::<Vec<_>>(), "has_more": end < 70, "next_cursor": end.to_string()}).into()
    });
    let mut host = connect(&mock);
    for name in ["skills", "skills.list"] {
        let (mut seen, mut cursor) = (String::new(), None);
        loop {
            let text = host.ok("call_tool", json!({"name": name, "arguments": {"cursor": cursor}}));
            assert!(text.len() < 20_200 && !text.contains("[truncated"));
            cursor = text.split_once("cursor=\"").map(|(_, rest)| rest.split('"').next().unwrap().to_owned());
            seen += &text;
            if cursor.is_none() {
                break;
            }
        }
        assert!((0..70).all(|n| seen.matches(&format!("skill-{n}-")).count() == 1), "{name}");
    }
}

#[test]
fn a_long_grep_listing_ends_at_a_row_with_its_offset() {
    let mock = api();
    let rows: Vec<_> = (1..=500).map(|n| format!("reports/{n:03}.md  (id {ID})")).collect();
    let head =
        "documents grep May: 800 matching documents; showing 1-500. Searched 900 of 900 documents (900 in scope).";
    let content =
        format!("{head}\n\n{}\n\nMore documents follow: 300 after these. Continue with offset=500.", rows.join("\n"));
    mock.reply("POST /v1/knowledge/documents", json!({"content": content, "sources": {}}));
    let text = connect(&mock).ok("documents", json!({"command": "grep", "arguments": {"pattern": "May"}}));
    let shown = text.matches("  (id ").count();
    assert!((300..500).contains(&shown));
    assert_has(&text, &format!("showing 1-{shown}. Searched"));
    assert_has(
        &text,
        &format!(
            "{}\n\nMore documents follow: {} after these. Continue with offset={shown}.",
            rows[shown - 1],
            800 - shown
        ),
    );
    assert_has(&text, &format!("\"next_offset\":{shown},\"document_window_version\":1"));
}
