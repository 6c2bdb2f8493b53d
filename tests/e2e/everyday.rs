//! The everyday commands for projects and people, as the Python client's users type them.

use beakr_tests::{Answer, ID, Mock, Sandbox, sample_with};
use serde_json::{Value, json};

use crate::sandbox;

const PROFILE: &str = "/v1/projects/{project_id}/knowledge-profile";

fn with_project() -> (Mock, Sandbox) {
    let mock = Mock::start();
    let project = sample_with("ProjectOut", json!({"name": "Basel", "slug": "basel-site"}));
    mock.reply("GET /v1/projects", json!({"data": [project]})).reply("GET /v1/projects/{project_id}", project);
    let beakr = sandbox().api(&mock);
    (mock, beakr)
}

/// Each line is a command, the last request that it makes, and that request's query or body.
#[test]
fn documented_command_lines_send_the_documented_requests() {
    let transcript = r#"
        projects ls --member-only                       | GET /projects | member_only=true&limit=200
        projects create Research -d Launch --tag a      | POST /projects | {"name":"Research","description":"Launch","tags":["a"]}
        projects show Basel                             | GET /projects/ID |
        projects archive basel-site                     | PATCH /projects/ID | {"status":"archived"}
        projects rm ID -y                               | DELETE /projects/ID |
        projects status -P basel                        | GET /projects/ID/knowledge-summary | failed_limit=20
        projects retry --scope Basel --file ID          | POST /projects/ID/knowledge/retry-failed | {"artifact_ids":["ID"]}
        projects refusals Basel --window 24h            | GET /projects/ID/model-refusals/files | window=24h&limit=50
        projects profile show -P Basel                  | GET /projects/ID/knowledge-profile |
        projects members ls ID                          | GET /projects/ID/members | limit=200
        projects members ls -P Basel                    | GET /projects/ID/members | limit=200
        projects members add ID ID                      | POST /projects/ID/members | {"principal_id":"ID","role":"member","principal_type":"user"}
        projects members invite ID kim@example.com      | POST /projects/ID/invite | {"invitee_email":"kim@example.com","role":"member"}
        projects members rm ID group ID -y              | DELETE /projects/ID/members/group/ID |
        projects members rm ID ID -y                    | DELETE /projects/ID/members/user/ID |
        members ls                                      | GET /organizations/ID/members | limit=200
        members role ID ADMIN                           | PATCH /organizations/ID/members/ID | new_role=admin
        members rm ID --yes                             | DELETE /organizations/ID/members/ID |
        keys scopes                                     | GET /me/api-keys/scopes |
        keys ls                                         | GET /me/api-keys | limit=200
        keys revoke ID                                  | DELETE /me/api-keys/ID |
        files ls --search budget --waiting              | GET /artifacts | search=budget&knowledge_status=waiting_for_person&limit=50
        files show ID                                   | GET /artifacts/ID |
        files approve ID                                | POST /artifacts/ID/knowledge/approve |
        files rm ID -y                                  | DELETE /artifacts/ID |
        integrations ls                                 | GET /integrations | limit=200
        integrations connect slack                      | POST /integrations/slack/connect | {"scope":"user"}
        integrations connect slack --org                | POST /integrations/slack/connect | {"scope":"org"}
        integrations status ID                          | GET /integrations/ID/status |
        integrations disconnect ID -y                   | DELETE /integrations/ID |
        integrations tools --provider slack             | GET /integrations/tools | provider=slack&limit=200
        integrations call find --args '{"a":1,"n":0}' -a query="assay handover" -a n=2 | POST /integrations/tools/find/call | {"arguments":{"a":1,"n":2,"query":"assay handover"}}
        org show                                        | GET /me/organization |
        org show --org ID                               | GET /organizations/ID |
        org service-accounts ls                         | GET /organizations/ID/service-accounts | limit=200
        org service-accounts create "CI bot" --role member | POST /organizations/ID/service-accounts | {"name":"CI bot","role":"member"}
        org service-accounts disable ID --yes           | POST /organizations/ID/service-accounts/ID/disable |
        org service-accounts key ID --scope kb:read --project Basel | POST /organizations/ID/service-accounts/ID/keys | {"project_ids":["ID"],"scopes":["kb:read"],"client_name":"beakr-cli"}
        end-user-tokens mint --subject c-42 --project ID --scope kb:read --ttl 900 | POST /auth/end-user-tokens | {"project_ids":["ID"],"scopes":["kb:read"],"subject":"c-42","ttl_seconds":900}
        end-user-tokens ls --subject c-42               | GET /auth/end-user-tokens | subject=c-42&limit=200
        end-user-tokens revoke ID                       | DELETE /auth/end-user-tokens/ID |
        interviews link create Handover --goal How -q Controls? --name Kim | POST /interview/links | {"title":"Handover","goal":"How","questions":["Controls?"],"recipient":{"name":"Kim"}}
        interviews link show ID                         | GET /interview/sendables/links/ID/result |
        interviews link send ID --project ID            | POST /interview/sendables/links/ID/knowledge | {"project_ids":["ID"]}
        interviews link ls                              | GET /interview/sendables | limit=200
        interviews link revoke ID                       | POST /interview/sendables/links/ID/revoke |
        interviews requests create --user ID --title T  | POST /interview/requests | {"title":"T","recipient":{"user_id":"ID"}}
        conversations ls --client claude-code           | GET /conversations | client=claude-code&limit=50
        conversations search pump --any --no-chats      | GET /conversations/search | q=pump&match=any&include_threads=false&limit=10
        skills ls --mine --org --origin mined           | GET /skills | owner=me&owner=org&origin=mined&limit=200
        skills ls --available --public                  | GET /skills | owner=anyone&installed=false&limit=200
        skills install lab-notebook-entry               | POST /me/skills/library/ID |
        skills uninstall lab-notebook-entry             | DELETE /me/skills/library/ID |
        skills rm plate-reader --yes                    | DELETE /skills/ID |
        skills proposals                                | GET /me/skills/proposals | limit=200
        workspace projects                              | GET /projects | limit=200"#;
    let (mock, beakr) = with_project();
    for entry in transcript.replace("ID", ID).lines().skip(1) {
        let [line, request, payload] = entry.split('|').map(str::trim).collect::<Vec<_>>()[..] else {
            panic!("{entry}")
        };
        beakr.run(line).ok();
        let last = mock.requests().pop().unwrap();
        assert_eq!(format!("{} {}", last.route.split(' ').next().unwrap(), &last.path[3..]), request, "{line}");
        match serde_json::from_str::<Value>(payload) {
            Ok(body) => assert_eq!(last.body, body, "{line}"),
            Err(_) => assert_eq!(
                last.query.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join("&"),
                payload,
                "{line}"
            ),
        }
    }
}

#[test]
fn a_project_is_named_carefully() {
    let (mock, beakr) = with_project();
    beakr.run("projects show Basle").fails(4, "did you mean \"Basel\"?");
    beakr.run("projects rm basel --yes").fails(2, "No project is named exactly");
    beakr.run("projects rm Basel").fails(2, "Delete the project Basel?");
    beakr.run("projects status").fails(2, "pass --project");
    let existing = beakr.run("projects create Basel --if-missing").ok();
    assert_eq!(
        existing,
        format!("{ID}\tBasel\tslug=basel-site\tstatus=active\nnext: beakr upload PATH -P basel-site\n")
    );
    assert!(mock.requests().iter().all(|request| request.route.starts_with("GET")));
    let twin = |slug: &str| sample_with("ProjectOut", json!({"name": "Twin", "slug": slug}));
    mock.reply("GET /v1/projects", json!({"data": [twin("one"), twin("two")]}));
    beakr.run("projects show Twin").fails(2, &format!("Twin (one, {ID}), Twin (two, {ID})"));
}

#[test]
fn status_lists_failures_and_retry_reports_what_it_missed() {
    let (mock, beakr) = with_project();
    let failed = sample_with("KnowledgeFailedFile", json!({"path": "docs/scan.pdf"}));
    mock.reply(
        "GET /v1/projects/{project_id}/knowledge-summary",
        json!({"ready": false, "queued": 2, "failed": 1, "failed_files": [failed]}),
    );
    assert_eq!(
        beakr.env("BEAKR_PROJECT_ID", "Basel").run("projects status").ok(),
        format!(
            "building\tqueued=2\trunning=0\tfailed=1\nfailed\t{ID}\tdocs/scan.pdf\tprocessing_failed\nnext: beakr projects retry -P {ID}\n"
        )
    );
    mock.reply(
        "POST /v1/projects/{project_id}/knowledge/retry-failed",
        json!({"files": [{"artifact_id": ID, "outcome": "skipped"}]}),
    );
    let retry = sandbox().api(&mock).run("projects retry -P Basel").fails(1, "could not be retried");
    assert_eq!(retry.stdout, format!("{ID}\tskipped\nnext: beakr projects status -P Basel\n"));
}

#[test]
fn profile_flags_patch_and_create_a_missing_profile() {
    let (mock, beakr) = with_project();
    mock.reply(&format!("PATCH {PROFILE}"), Answer::error(404, "knowledge_profile_not_found", "None yet."));
    beakr.run("projects profile set -P Basel -t batch -t capa --person 'Priya N:Batch owner' --organization Acme --topic Yield").ok();
    let expected = json!({
        "entity_types": ["batch", "capa"],
        "core_people": [{"name": "Priya N", "role": "Batch owner"}],
        "core_organizations": [{"name": "Acme", "type": ""}],
        "core_topics": [{"name": "Yield"}],
    });
    assert_eq!(mock.only(&format!("PUT {PROFILE}")).body, expected);
    beakr.run("projects profile set -P Basel").fails(2, "either");
    let shown = beakr.run("projects profile show -P Basel").ok();
    assert!(shown.contains("\ngoals:\n- sample\n"), "{shown}");
    beakr.run_with_input("projects profile set -P Basel --file -", shown).ok();
}

#[test]
fn a_profile_file_is_read_as_people_save_it() {
    let (mock, beakr) = with_project();
    for content in [
        "\u{feff}description: Batch records\r\n\r\ngoals:\r\n  - Close\r\n",
        "\u{feff}{\r\n\t\"description\": \"Batch records\",\r\n\t\"goals\": [\"Close\"]\r\n}",
    ] {
        mock.clear();
        beakr.write("profile.yaml", content);
        beakr.run("projects profile set -P Basel --file profile.yaml").ok();
        assert_eq!(
            mock.only(&format!("PUT {PROFILE}")).body,
            json!({"description": "Batch records", "goals": ["Close"]})
        );
    }
    beakr.write("bad.yaml", "name: a\ngoals: [b\n");
    beakr.run("projects profile set -P Basel -f bad.yaml").fails(2, "bad.yaml is not a profile").fails(2, "line 2");
    beakr.run_with_input("projects profile set -P Basel -f -", "gaols: []").fails(2, "gaols is not a known field");
    beakr.run("projects profile set -P Basel -f absent.yaml").fails(4, "absent.yaml");
}

#[cfg(unix)]
#[test]
fn profile_edit_keeps_the_text_when_saving_fails() {
    let (mock, beakr) = with_project();
    let drafts = beakr.path("");
    let beakr = beakr.env("TMPDIR", &drafts).env("EDITOR", "/bin/sh -c :");
    beakr.run("projects profile edit -P Basel").fails(0, "Nothing changed.");
    mock.reply(&format!("PUT {PROFILE}"), Answer::error(403, "forbidden", "Owners only."));
    let beakr = beakr.env("EDITOR", "/bin/sh -c 'echo \"name: Mine\" > \"$0\"'");
    let failed = beakr.run("projects profile edit -P Basel").fails(3, "Your text is kept");
    assert_eq!(beakr.read(failed.stderr.lines().next().unwrap().split("--file ").nth(1).unwrap()), "name: Mine\n");
    assert_eq!(mock.only(&format!("PUT {PROFILE}")).body, json!({"name": "Mine"}));
}

#[test]
fn a_policy_change_keeps_the_rest_and_a_saved_key_is_not_printed() {
    let (mock, beakr) = with_project();
    mock.reply(
        "GET /v1/organizations/{org_id}/auth-policy",
        json!({"require_step_up_mfa": true, "allow_personal_keys": true, "other": 1}),
    );
    beakr.run("org policy set --no-allow-personal-keys").ok();
    assert_eq!(
        mock.only("PUT /v1/organizations/{org_id}/auth-policy").body,
        json!({"allow_personal_keys": false, "require_step_up_mfa": true})
    );

    let key = "bk_test_secret_of_the_service_account";
    mock.reply(
        "POST /v1/organizations/{org_id}/service-accounts/{account_id}/keys",
        Answer::json(201, json!({"id": ID, "key": key})),
    );
    let mint = format!("org service-accounts key {ID} -s kb:read");
    assert!(beakr.run(&mint).ok().contains(key));
    assert!(!beakr.run(&format!("{mint} --credentials-file ci.json --json")).ok().contains(key));
    beakr.run(&format!("{mint} --credentials-file ci.json")).fails(2, "ci.json exists");
    mock.clear();
    beakr.without("BEAKR_API_KEY").env("BEAKR_SERVICE_ACCOUNT_FILE", "ci.json").run("labels ls").ok();
    assert_eq!(mock.only("GET /v1/labels").header("authorization"), Some(&*format!("Bearer {key}")));
}

#[test]
fn integrations_keep_their_json_shape_and_fail_with_their_tool() {
    let (mock, beakr) = with_project();
    assert!(beakr.run("integrations ls --json").json()["data"].is_array());
    assert_eq!(beakr.run(&format!("integrations rm {ID} -y")).ok(), "");
    mock.reply(
        "POST /v1/integrations/tools/{tool_name}/call",
        sample_with("IntegrationToolCallOut", json!({"is_error": true, "content": "No channel."})),
    );
    assert!(beakr.run("integrations call find").fails(1, "reported an error").stdout.starts_with("No channel."));
}
