//! Importing, searching and compounding conversations.

use super::*;

const IMPORT: &str = "POST /v1/conversations/import";

#[test]
fn batches_append_by_position_and_compounding_makes_them_searchable() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    let project = api.project("Orchard");
    let batch = |base: i64, content: &str| {
        let messages = json!([{"role": "user", "content": content}]);
        json!({"client": "codex", "session_id": "s", "project_id": project, "hold_text": true, "base_index": base, "messages": messages})
    };
    let id = text(&api.ok(IMPORT, batch(0, "Why pears?"))["conversation_id"]).to_owned();
    let gap = api.refuses(IMPORT, batch(5, "Lost"), 409, "base_index_mismatch");
    assert_eq!(gap["error"]["details"]["expected_base_index"], 1);
    assert_eq!(api.ok(IMPORT, batch(1, "They suit the loam."))["appended"], 1);
    let again = api.ok(IMPORT, batch(1, "They suit the loam."));
    assert_eq!([&again["appended"], &again["message_count"], &again["pending_compound"]], [0, 2, 2]);
    let found = |query: &str| api.get(&format!("/v1/conversations/search?q={query}"))["data"].as_array().unwrap().len();
    assert_eq!(found("pears"), 0, "held text is not searched");

    let compound = || api.ok("POST /v1/compound", json!({"conversation_id": id}))["status"].clone();
    assert_eq!([compound(), compound()], ["queued", "nothing_to_compound"]);
    api.settle(&project);
    assert_eq!([found("pears+loam"), found("pears+plums"), found("pears+plums&match=any")], [1, 0, 1]);
    let answer = api.ok("POST /v1/knowledge/research", json!({"query": "what suits loam?", "project_id": project}));
    assert_has(text(&answer["text"]), "They suit the loam.\n(conversations/");
    let context = api.ok("POST /v1/context", json!({"project_id": project, "question": "loam", "format": "agents_md"}));
    assert_has(text(&context["content"]), "They suit the loam.");

    assert_eq!(api.get(&format!("/v1/conversations/{id}"))["compounded_through"], 2);
    api.ok(&format!("DELETE /v1/conversations/{id}"), Value::Null);
    assert_eq!((found("pears"), &api.get("/v1/conversations")["data"]), (0, &json!([])));
}

#[test]
fn text_is_kept_only_when_asked_and_only_for_its_owner() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    let mut import =
        json!({"client": "generic", "session_id": "s", "messages": [{"role": "user", "content": "quince"}]});
    api.refuses(IMPORT, import.clone(), 422, "summary_required");
    import["summary"] = "About fruit".into();
    let route = format!("/v1/conversations/{}", text(&api.ok(IMPORT, import.clone())["conversation_id"]));
    assert_eq!(api.get(&route)["messages"], json!([]));
    import["store_full_text"] = true.into();
    api.ok(IMPORT, import);
    assert_eq!(each(&api.get(&route)["messages"], "content"), ["quince"]);
    assert_eq!(each(&api.get("/v1/conversations")["data"], "summary"), ["About fruit"]);

    let wanted = json!({"subject": "kim", "project_ids": [api.project("P")], "scopes": ["conversations:read"]});
    let kim = Api { key: text(&api.ok("POST /v1/auth/end-user-tokens", wanted)["token"]).into(), ..api.clone() };
    kim.refuses(&format!("GET {route}"), Value::Null, 404, "not_found");
    assert_eq!(kim.get("/v1/conversations/search?q=quince")["data"], json!([]));
}
