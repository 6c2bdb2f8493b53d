//! The commands and tools for card types, reviews, sources and isolation.

use std::sync::atomic::{AtomicU64, Ordering};

use beakr_tests::{Answer, ID, Mock, Sandbox, contract, sample, sample_with};
use serde_json::{Value, json};

use crate::{mcp::host::Host, sandbox};

const TYPE: &str = "/v1/knowledge/wiki/page-types/{key}";
const FLAG: &str = "/v1/knowledge/wiki/proposals/{proposal_id}";
const SOURCES: &str = "/v1/projects/{project_id}/sources";

fn bound(mock: &Mock) -> Sandbox {
    sandbox().api(mock).env("BEAKR_PROJECT_ID", ID)
}

fn last(mock: &Mock, route: &str) -> Value {
    mock.sent(route).pop().unwrap_or_else(|| panic!("nothing was sent to {route}")).body
}

#[test]
fn a_protective_setting_is_read_first_and_only_loosening_it_needs_consent() {
    let (mock, route) = (Mock::start().with_sessions(), "/v1/organizations/{org_id}/project-isolation");
    let strict = json!({"content_out": "locked", "content_in": "owner_approves"});
    let mut now = json!({"session_mode": "must_pick", "default_boundary": strict, "minimum_boundary": strict, "can_change": true,
        "available": {"project_boundaries": true, "agent_writes_require_session": false}});
    mock.reply(&format!("GET {route}"), now.clone());
    let boundary = json!({"content_out": "allowed", "content_in": "blocked", "preset": "custom", "can_change": true, "summary": ""});
    for method in ["GET", "PATCH"] {
        mock.reply(
            &format!("{method} /v1/projects/{{project_id}}"),
            sample_with("ProjectOut", json!({"boundary": boundary})),
        );
    }
    let beakr = bound(&mock);
    for looser in ["--session-mode automatic", "--default-boundary leadership", "--minimum-in allowed", "--no-minimum"]
    {
        beakr.run(&format!("org isolation set {looser}")).fails(2, "pass --yes");
    }
    beakr.run("org isolation set --require-session").fails(4, "turned on");
    beakr.run(&format!("projects boundary set {ID} --preset siloed")).fails(2, "boundary.content_in from blocked");
    assert!(mock.requests().iter().all(|request| request.route.starts_with("GET")));

    beakr.run("org isolation set --session-mode picker --default-in blocked").ok();
    assert_eq!(
        last(&mock, &format!("PUT {route}")),
        json!({"session_mode": "must_pick", "default_boundary": {"content_in": "blocked"}})
    );
    beakr.run("org isolation set --no-minimum --yes").ok();
    assert_eq!(last(&mock, &format!("PUT {route}")), json!({"minimum_boundary": null}));
    assert!(beakr.run(&format!("projects boundary set {ID} --out locked")).ok().starts_with("content_out="));
    now["can_change"] = false.into();
    mock.reply(&format!("GET {route}"), now);
    beakr.run("org isolation set --default-in blocked").exits(3);
}

#[test]
fn cards_change_only_with_apply_and_then_to_the_last_one() {
    let (mock, route, left) = (Mock::start(), format!("POST {TYPE}/rename-fields"), AtomicU64::new(1200));
    mock.handle(&route, move |request| {
        let written = if request.body["dry_run"] == true { 0 } else { left.load(Ordering::Relaxed).min(500) };
        let counts = json!({"cards_written": written, "cards_remaining": left.fetch_sub(written, Ordering::Relaxed) - written, "undo_event_id": ID});
        sample_with("WikiPageTypeFieldsRenamed", counts).into()
    });
    let (beakr, line) = (bound(&mock), "kb types rename-fields customer -r Plan=Tier -r 'a = b=c'");
    for preview in ["", "--read-only", "--apply --dry-run"] {
        assert!(beakr.run(&format!("{line} {preview}")).exits(0).stderr.contains("nothing has changed"));
    }
    assert_eq!(last(&mock, &route)["renames"], json!([{"old": "Plan", "new": "Tier"}, {"old": "a", "new": "b=c"}]));
    beakr.run(&format!("{line} --apply --read-only")).exits(2);
    beakr.run("kb types rename-fields customer -r Plan").fails(2, "OLD=NEW");
    mock.clear();
    assert_eq!(beakr.run(&format!("{line} --apply --json")).json()["cards_written"], 1200);
    assert_eq!(
        Vec::from_iter(mock.sent(&route).iter().map(|it| it.body["continue_event_id"] == ID)),
        [false, true, true]
    );
    mock.reply(&route, sample_with("WikiPageTypeFieldsRenamed", json!({"cards_remaining": 3})));
    beakr.run(&format!("{line} --apply")).fails(1, "cards_remaining=3");

    beakr.run("kb types edit customer --org-wide --field A --field B --required-field B --required-field C").ok();
    let fields = json!([{"name": "A"}, {"name": "B", "required": true}, {"name": "C", "required": true}]);
    assert_eq!(last(&mock, &format!("PATCH {TYPE}")), json!({"scope": "org", "fields": fields}));
    beakr.run("kb types settings --no-beakr-may-add").ok();
    let settings = last(&mock, "PUT /v1/knowledge/wiki/page-types/settings");
    assert_eq!(settings, json!({"project_id": ID, "agent_may_change": false, "dry_run": true}));
}

fn flagged(mock: &Mock, cached: bool) {
    let option = |id, rows: Value| {
        sample_with(
            "WikiConflictResolutionOption",
            json!({"id": id, "new_section_body": format!("Text {id}"), "row_operation": rows}),
        )
    };
    let options = [option("A", Value::Null), option("B", sample("WikiConflictRowOperation"))];
    mock.reply(&format!("GET {FLAG}"), json!({"id": ID, "status": "pending"}));
    mock.reply(
        &format!("GET {FLAG}/conflict"),
        sample_with("WikiConflictDetail", json!({"current_revision": 4, "section_id": "s1"})),
    );
    mock.reply(
        &format!("POST {FLAG}/resolutions"),
        json!({"proposal_id": ID, "cached": cached, "current_revision": 4, "options": options}),
    );
}

#[test]
fn a_flag_is_settled_only_with_a_fix_that_was_shown() {
    let mock = Mock::start();
    let (beakr, resolve) = (bound(&mock), format!("kb review resolve {ID} --yes"));
    flagged(&mock, false);
    assert!(beakr.run(&format!("kb review options {ID}")).ok().contains("Option 2 (B)"));
    beakr.run(&format!("{resolve} -o 1")).fails(5, "drafted anew");
    flagged(&mock, true);
    beakr.run(&format!("{resolve} -o 1 --revision 3")).fails(5, "has changed");
    beakr.run(&format!("{resolve} -o 3")).fails(2, "no option 3");
    assert!(mock.sent(&format!("POST {FLAG}/resolve")).is_empty());
    beakr.run(&format!("{resolve} -o 1")).ok();
    let written = json!({"new_section_body": "Text A", "section_id": "s1", "expected_revision": 4, "option_id": "A"});
    assert_eq!(last(&mock, &format!("POST {FLAG}/resolve")), written);
    beakr.run(&format!("{resolve} -o b")).ok();
    assert_eq!(last(&mock, &format!("POST {FLAG}/resolve-rows")), json!({"expected_revision": 4, "option_id": "B"}));
    beakr.run_with_input(&format!("{resolve} --body -"), "Mine").ok();
    assert_eq!(last(&mock, &format!("POST {FLAG}/resolve"))["new_section_body"], "Mine");
    mock.reply(
        &format!("POST {FLAG}/resolve-cards"),
        sample_with("WikiConflictCardsResolved", json!({"status": "unchanged"})),
    );
    beakr.run(&format!("{resolve} --outcome both_valid")).fails(5, "still open");
}

#[test]
fn a_source_is_attached_from_its_link_and_a_rejected_filter_is_not_saved() {
    let (mock, connections) = (Mock::start(), "GET /v1/projects/{project_id}/integrations");
    let (beakr, line) = (bound(&mock), "sources attach https://drive.google.com/drive/folders/1A --name Deals");
    beakr.run(line).fails(4, "no connection to gdrive:nango");
    mock.reply(connections, json!({"has_more": false, "data": [{"id": ID, "provider": "gdrive:nango"}]}));
    beakr.run("sources attach https://docs.google.com/document/d/1A/edit").fails(2, "One file");
    assert!(beakr.run(&format!("{line} --drive-q x --preview")).ok().starts_with("count="));
    assert!(mock.sent(&format!("POST {SOURCES}")).is_empty());
    beakr.run(&format!("{line} --knowledge --sync")).ok();
    let sent = mock.only(&format!("POST {SOURCES}")).body;
    let wanted = json!(["1A", "folder", ID, true]);
    assert_eq!(
        json!(["external_item_id", "external_item_type", "connector_id", "auto_sync_wiki"].map(|key| &sent[key])),
        wanted
    );
    mock.only(&format!("POST {SOURCES}/{{attachment_id}}/sync"));

    let rejected =
        sample_with("RulesPreviewOut", json!({"count": 0, "provider_status": "rejected", "message": "Bad JQL."}));
    mock.reply(&format!("POST {SOURCES}/{{attachment_id}}/rules/preview"), rejected);
    for command in ["edit", "preview"] {
        beakr.run(&format!("sources {command} {ID} --jql x")).fails(1, "Bad JQL.");
    }
    beakr.run(&format!("sources edit {ID} --clear-query --no-knowledge")).ok();
    assert_eq!(
        mock.only(&format!("PATCH {SOURCES}/{{attachment_id}}")).body,
        json!({"ingest_wiki": false, "source_query": null})
    );
    mock.reply(&format!("GET {SOURCES}"), json!({"data": [sample("ExternalSourceAttachmentOut")]}));
    assert!(beakr.run(&format!("sources status {}", &ID[..8])).ok().contains("Compiles: 1 queued"));
}

#[test]
fn a_field_beyond_the_contract_is_sent_only_where_the_installation_lists_it() {
    let (mock, edit) = (Mock::start(), format!("files edit {ID} --author Ana --date ''"));
    let beakr = bound(&mock);
    beakr.write("a.md", "A");
    for line in [&edit, "upload a.md --author Ana"] {
        beakr.run(line).fails(4, "does not take authored_by");
    }
    assert!(mock.requests().iter().all(|request| request.route.starts_with("GET")));
    let mut document = contract::document(false).clone();
    for field in ["authored_by", "authored_at"] {
        document["components"]["schemas"]["ArtifactUpdate"]["properties"][field] = json!({});
    }
    mock.reply("GET /v1/public/openapi.json", document);
    bound(&mock).run(&edit).ok();
    assert_eq!(last(&mock, "PATCH /v1/artifacts/{artifact_id}"), json!({"authored_by": ["Ana"], "authored_at": ""}));

    let older = Mock::start().older();
    bound(&older).run("projects create A --card-types builtin").fails(4, "leave out --card-types");
    bound(&older).run(&format!("projects boundary set {ID} --out locked")).exits(4);
    bound(&older).run("kb types ls").fails(4, "does not provide");
}

#[test]
fn a_filter_by_author_reads_the_door_and_drops_no_other_flag() {
    let (mock, door) = (Mock::start(), "POST /v1/knowledge/wiki/command");
    let beakr = bound(&mock);
    beakr.run("kb ls --changed-by me -t person -n 5").ok();
    assert_eq!(
        last(&mock, door),
        json!({"command": "ls", "scope": ID, "page_type": "person", "changed_by": "me", "limit": 5})
    );
    beakr.run("kb ls --changed-by me --roots").fails(2, "--roots cannot be used with --changed-by");
    beakr.run("kb proposals ls --via codex").ok();
    assert_eq!(
        last(&mock, door),
        json!({"command": "proposals", "scope": ID, "status": "pending", "limit": 50, "via": "codex"})
    );
    beakr.run(&format!("kb log {ID} --kind agent")).ok();
    assert_eq!(last(&mock, door)["kind"], "agent");
    assert_eq!(beakr.run("kb ls --envelope --json").json()["has_more"], false);
    beakr.run(&format!("kb proposals show {ID} --trail")).ok();
    mock.only(&format!("GET {FLAG}/trail"));
    beakr.run("kb add-fact A --attribute a --value b --rationale r --cite-record https://t.example/7 --record-system Jira --record-id X-7 --excerpt Said").ok();
    assert_eq!(
        last(&mock, "POST /v1/knowledge/wiki/write")["citations"][0]["meta"],
        json!({"system": "Jira", "excerpt": "Said", "record_id": "X-7"})
    );
    sandbox().local().run("kb log --by me").fails(4, "the option by");
}

#[test]
fn a_profile_is_set_up_a_turn_at_a_time() {
    let mock = Mock::start();
    let question = json!({"status": "interrupted", "question": {"text": "Which sector?", "options": []}});
    mock.reply("GET /v1/runs/{run_id}", sample_with("RunStatusResponse", question));
    let said = bound(&mock).run("projects profile setup").ok();
    assert!(said.starts_with("Which sector?") && said.contains("--answer -m"), "{said}");
    let sent = mock.only("POST /v1/runs").body;
    assert_eq!((&sent["home_project_id"], &sent["profile_builder_meta"]["setup_only"]), (&json!(ID), &json!(true)));
}

#[test]
fn each_of_these_tools_sends_what_the_contract_asks() {
    let mock = Mock::start();
    flagged(&mock, true);
    mock.reply(&format!("GET {SOURCES}"), json!({"data": [sample("ExternalSourceAttachmentOut")]}));
    mock.reply(
        "PATCH /v1/projects/{project_id}/knowledge-profile",
        Answer::error(404, "knowledge_profile_not_found", "None."),
    );
    mock.reply("GET /v1/projects", json!({"data": [sample_with("ProjectOut", json!({"name": "Sales"}))]}));
    let mut host = Host::start(bound(&mock), "mcp");
    let (source, project) = (format!("{SOURCES}/{{attachment_id}}"), "/v1/projects/{project_id}");
    let attached =
        json!({"provider": "slack:nango", "item_id": "C1", "item_type": "channel", "name": "ops", "filter": {}});
    for (tool, mut arguments, route, body) in [
        ("attach_source", attached, format!("POST {SOURCES}"), json!({"ingest_wiki": false, "source_query": null})),
        (
            "update_source",
            json!({"attachment_id": ID, "clear_filter": true, "guidance": ""}),
            format!("PATCH {source}"),
            json!({"guidance": null}),
        ),
        (
            "preview_source_rules",
            json!({"attachment_id": ID, "filter": {"jql": "x"}}),
            format!("POST {source}/rules/preview"),
            json!({"source_query": {"jql": "x"}}),
        ),
        (
            "recompile_source",
            json!({"attachment_id": ID}),
            format!("POST {source}/recompile"),
            json!({"all": true, "mode": "retry"}),
        ),
        (
            "recompile_source",
            json!({"attachment_id": ID, "external_ids": ["a"]}),
            format!("POST {source}/recompile"),
            json!({"all": false}),
        ),
        ("sync_source", json!({"attachment_id": ID}), format!("POST {source}/sync"), json!({})),
        ("cancel_sync", json!({"attachment_id": ID}), format!("POST {source}/sync/cancel"), json!({})),
        ("remove_source", json!({"attachment_id": ID}), format!("DELETE {source}"), json!({})),
        ("tracked_items", json!({"attachment_id": ID}), format!("GET {source}/tracked-items"), json!({})),
        ("project_sources", json!({"attachment_id": ID}), format!("GET {source}/history-import/status"), json!({})),
        ("knowledge_queue", json!({}), format!("GET {project}/knowledge/compiles"), json!({})),
        (
            "cancel_compiles",
            json!({"artifact_id": ID}),
            format!("POST {project}/knowledge/compiles/cancel"),
            json!({"artifact_id": ID}),
        ),
        (
            "draft_review_interview",
            json!({"flags": [ID]}),
            format!("POST {project}/interviews/from-reviews"),
            json!({"participant": null}),
        ),
        (
            "set_project_profile",
            json!({"entity_types": ["deal"]}),
            format!("PUT {project}/knowledge-profile"),
            json!({"entity_types": ["deal"]}),
        ),
        ("add_project_member", json!({"person": ID}), format!("POST {project}/members"), json!({"role": null})),
        (
            "add_project_member",
            json!({"person": "new@example.com"}),
            format!("POST {project}/invite"),
            json!({"invitee_email": "new@example.com"}),
        ),
        (
            "edit_card_type",
            json!({"type": "a", "label": "A", "reset": false}),
            format!("PATCH {TYPE}"),
            json!({"label": "A"}),
        ),
        ("edit_card_type", json!({"type": "a", "reset": true}), format!("DELETE {TYPE}"), json!({})),
        (
            "update_existing_cards",
            json!({"type": "a", "change": "retype", "to_type": "b"}),
            format!("POST {TYPE}/retype-cards"),
            json!({"dry_run": true}),
        ),
        (
            "card_type_settings",
            json!({"inherit": "own", "apply": true}),
            "PUT /v1/knowledge/wiki/page-types/settings".into(),
            json!({"dry_run": false}),
        ),
    ] {
        arguments["project"] = "Sales".into();
        assert!(host.ok(tool, arguments).len() > 15, "{tool}");
        let sent = last(&mock, &route);
        body.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&sent[key], value, "{tool}: {key}"));
    }
    host.fails(
        "update_existing_cards",
        json!({"project": ID, "type": "a", "change": "rename_fields", "to_type": "b"}),
        "invalid_arguments",
    );
    host.fails("create_project", json!({"name": "sales"}), "project_exists");
    host.ok("create_project", json!({"name": "New", "card_types": {"inherit": "own", "copy_types_from": "Sales"}}));
    assert_eq!(last(&mock, "POST /v1/projects")["card_types"], json!({"inherit": "own", "copy_from_project_id": ID}));
    assert!(host.ok("review_options", json!({"proposal_id": ID})).contains("(revision 4)"));
    host.fails("resolve_review", json!({"proposal_id": ID, "option_id": "A"}), "invalid_arguments");
    host.ok("resolve_review", json!({"proposal_id": ID, "option_id": "A", "expected_revision": 4}));
    host.fails("upload_status", json!({"upload_id": "x"}), "not_found");
}
