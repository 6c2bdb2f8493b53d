//! Keys, end-user tokens, idempotency keys and profiles.

use super::*;

#[test]
fn a_token_is_held_to_its_scopes_projects_and_lifetime() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    let (open, closed) = (api.project("Open"), api.project("Closed"));
    api.upload(&open, "open.md", "The harvest is in June.");
    let secret = api.upload(&closed, "closed.md", "The harvest failed.");
    let mint = || {
        let wanted = json!({"subject": "kim", "project_ids": [open], "scopes": ["kb:read", "projects:read"]});
        let minted = api.ok("POST /v1/auth/end-user-tokens", wanted);
        (Api { key: text(&minted["token"]).into(), ..api.clone() }, text(&minted["token_id"]).to_owned())
    };
    let (kim, id) = mint();
    assert_eq!(kim.get("/v1/me")["user"]["display_name"], "kim");
    assert_eq!(each(&kim.get("/v1/projects")["data"], "name"), ["Open"]);
    assert_eq!(
        each(&kim.ok("POST /v1/knowledge/research", json!({"query": "harvest"}))["citations"], "filename"),
        ["open.md"]
    );
    assert_eq!(each(&kim.get("/v1/knowledge/wiki/search?q=harvest")["data"], "title"), ["open"]);
    kim.refuses(&format!("GET /v1/artifacts/{secret}"), Value::Null, 404, "not_found");
    kim.refuses("POST /v1/artifacts/read", json!({"reference": secret}), 404, "not_found");
    kim.refuses(READ, json!({"command": "ls", "scope": closed}), 200, "not_found");
    kim.refuses(READ, json!({"command": "cat", "page": "closed"}), 200, "page_not_found");
    let refusal = kim.refuses(WRITE, json!({"action": "help"}), 403, "insufficient_scope");
    assert_eq!(refusal["error"]["details"]["required_scope"], "kb:write");
    kim.refuses("POST /v1/auth/end-user-tokens", json!({"subject": "x", "scopes": ["kb:write"]}), 403, "forbidden");

    assert_eq!(each(&api.get("/v1/auth/end-user-tokens?subject=kim")["data"], "token_id"), [&id]);
    api.ok(&format!("DELETE /v1/auth/end-user-tokens/{id}"), Value::Null);
    kim.refuses("GET /v1/me", Value::Null, 401, "unauthorized");

    let (kim, _) = mint();
    kim.get("/v1/me/organization");
    let database = rusqlite::Connection::open(beakr.home(".beakr/local/beakr.db")).unwrap();
    database.execute("UPDATE tokens SET expires_at = created_at", []).unwrap();
    kim.refuses("GET /v1/me", Value::Null, 401, "unauthorized");
    let stranger = Api { key: String::new(), ..api.clone() };
    stranger.refuses("GET /v1/projects", Value::Null, 401, "unauthorized");
    assert_eq!(stranger.exchange("GET /storage/guess", "", b"").unwrap().0, 403);
}

#[test]
fn an_idempotency_key_replays_even_after_a_restart() {
    let beakr = sandbox();
    let create = |name| {
        Server::start(&beakr)
            .api
            .attempt("POST /v1/projects", "idempotency-key: k\r\n", &json!({"name": name}))
            .unwrap()
    };
    assert_eq!(create("Once"), create("Once"));
    assert_eq!(create("Other").1["error"]["code"], "idempotency_key_reused");
    assert_eq!(each(&Server::start(&beakr).api.get("/v1/projects")["data"], "name"), ["Once", "Personal"]);
}

#[test]
fn an_update_tells_null_from_absent() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    let id = api.project("Orchard");
    let update = format!("PATCH /v1/projects/{id}");
    api.ok(&update, json!({"description": "Trees"}));
    assert_eq!(api.ok(&update, json!({"name": "Grove"}))["description"], "Trees");
    assert_eq!(api.ok(&update, json!({"description": null}))["description"], Value::Null);

    let profile = format!("/v1/projects/{id}/knowledge-profile");
    api.refuses(&format!("GET {profile}"), Value::Null, 404, "knowledge_profile_not_found");
    let put = || {
        api.attempt(&format!("PUT {profile}"), "", &json!({"goals": ["Pears"], "core_people": [{"name": "Ana"}]}))
            .unwrap()
            .0
    };
    assert_eq!([put(), put()], [201, 200]);
    api.ok(&format!("PATCH {profile}"), json!({"industry": "Fruit"}));
    let shown = api.get(&format!("/v1/knowledge/profiles/project/{id}"));
    assert_eq!((&shown["goals"], &shown["industry"]), (&json!(["Pears"]), &json!("Fruit")));
    assert_has(text(&api.ok("POST /v1/context", json!({"project_id": id}))["content"]), "Goals: Pears");
}

#[test]
fn a_caller_who_stalls_is_dropped() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    beakr_tests::assert_drops_stalled_callers(api.url.trim_start_matches("http://"), "/v1/projects", &api.key);
    api.get("/v1/me");
}
