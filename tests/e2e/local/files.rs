//! Uploads, versions, folders, paging and the `documents` door, over HTTP.

use super::*;

fn documents(api: &Api, command: &str, arguments: Value) -> Value {
    api.ok(DOCUMENTS, json!({"command": command, "arguments": arguments}))
}

#[test]
fn a_changed_file_replaces_its_passages_and_a_deleted_one_disappears() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    let project = api.project("Orchard");
    let found = |word: &str| documents(api, "search", json!({"query": word}))["results"].as_array().unwrap().len();
    let id = api.upload(&project, "a/plan.md", "# Plan\n\nPlums.");
    api.write(json!({"action": "add_fact", "page": "Plan", "attribute": "crop", "value": "stone fruit", "evidence": "plan.md"}));
    assert_eq!(api.upload(&project, "a/plan.md", "# Plan\n\nPears."), id);
    assert_eq!(api.try_upload(&project, "a/plan.md", b"# Plan\n\nPears.").unwrap()["result"], "unchanged");
    assert_eq!((found("plums"), found("pears")), (0, 1));
    let page = api.ok(READ, json!({"command": "cat", "page": "Plan"}));
    let shown = text(&page["content"][0]["text"]);
    assert!(shown.contains("Pears.") && shown.contains("stone fruit") && !shown.contains("Plums"), "{shown}");
    assert_eq!(page["sources"][2]["status"]["changed_since_cited"], true);

    let versions = api.get(&format!("/v1/artifacts/{id}/versions"));
    let [first, _] = each(&versions["data"], "id")[..] else { panic!("{versions}") };
    let url = api.get(&format!("/v1/artifacts/versions/{first}/download-url"));
    assert_eq!(api.exchange(&format!("GET {}", text(&url["url"])), "", b"").unwrap().1, b"# Plan\n\nPlums.");
    assert_eq!(api.ok("POST /v1/artifacts/read", json!({"reference": "(plan.md › line 3)"}))["text"], "Pears.");
    assert_eq!(api.ok(&format!("PATCH /v1/artifacts/{id}"), json!({"title": "New"}))["title"], "New");

    api.ok(&format!("DELETE /v1/artifacts/{id}"), Value::Null);
    assert_eq!(found("pears"), 0);
    let shown = api.read(json!({"command": "cat", "page": "Plan"}));
    assert!(shown.contains("stone fruit") && !shown.contains("Pears"), "{shown}");
    api.upload(&project, "b.md", "Quinces.");
    api.ok(&format!("DELETE /v1/projects/{project}"), Value::Null);
    let database = rusqlite::Connection::open(beakr.home(".beakr/local/beakr.db")).unwrap();
    let left = "SELECT (SELECT count(*) FROM chunks) + (SELECT count(*) FROM terms WHERE terms MATCH 'quinc OR stone')";
    assert_eq!(database.query_row(left, [], |row| row.get(0)), Ok(0));
}

#[test]
fn a_multipart_upload_resumes_and_is_checked() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    let (project, part) = (api.project("Lab"), 5 << 20);
    let content: Vec<u8> = (0..part + 9).map(|at| (at % 251) as u8).collect();
    let start =
        json!({"target_project_id": project, "path": "run.bin", "content_length": content.len(), "part_size": part});
    let upload = format!("/v1/uploads/{}", text(&api.ok("POST /v1/uploads", start)["id"]));
    api.refuses(&format!("POST {upload}/parts"), json!({"part_numbers": [3]}), 400, "invalid_part_number");
    let parts = api.ok(&format!("POST {upload}/parts"), json!({"part_numbers": [1, 2]}));
    let put = |index: usize, bytes| {
        api.exchange(&format!("PUT {}", text(&parts["parts"][index]["url"])), "", bytes).unwrap().0
    };
    let complete = format!("POST {upload}/complete");

    put(1, &content[part + 1..]);
    assert_eq!(api.get(&upload)["uploaded_parts"][0]["part_number"], 2);
    assert_eq!(
        api.refuses(&complete, json!({}), 409, "upload_incomplete")["error"]["details"]["missing_parts"],
        json!([1])
    );
    put(0, &content[..part]);
    api.refuses(&complete, json!({}), 422, "size_mismatch");
    put(1, &content[part..]);
    api.refuses(&complete, json!({"parts": [{"part_number": 1, "etag": "x"}]}), 400, "invalid_parts");
    let done = api.ok(&complete, json!({}));
    api.refuses(&complete, json!({}), 409, "upload_completed");
    api.refuses(&format!("DELETE {upload}"), Value::Null, 409, "upload_completed");
    assert_eq!(put(1, b"tampered!"), 409);

    api.settle(&project);
    assert_eq!(api.get(text(&done["status_url"]))["status"], "succeeded");
    assert_eq!(api.get(text(&done["batch_status_url"]))["knowledge"]["skipped"], 1);
    let link = api.ok("POST /v1/artifacts/download-url", json!({"reference": "run.bin"}));
    assert!(api.exchange(&format!("GET {}", text(&link["url"])), "", b"").unwrap().1 == content);
    for path in ["../x", "/x", "a//b", "a\nb"] {
        api.refuses(
            "POST /v1/uploads",
            json!({"target_project_id": project, "path": path, "content_length": 1}),
            400,
            "invalid_path",
        );
    }
}

#[test]
fn folders_move_with_their_files_and_documents_follow() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    let project = api.project("Docs");
    for path in ["a/b/one.md", "a/b/two.txt", "a/three.md"] {
        api.upload(&project, path, "first\nNeedle\nlast");
    }
    let folders = api.get("/v1/folders");
    let [a, b] = each(&folders["data"], "id")[..] else { panic!("{folders}") };
    api.refuses(&format!("PATCH /v1/folders/{a}"), json!({"parent_folder_id": b}), 400, "invalid_folder");
    api.refuses("POST /v1/folders", json!({"project_id": project, "name": "a"}), 400, "ambiguous_path");
    api.ok(&format!("PATCH /v1/folders/{a}"), json!({"name": "é"}));
    assert_eq!(each(&api.get(&format!("/v1/folders/{b}/resources"))["data"], "title"), ["one.md", "two.txt"]);

    let grep = |arguments| text(&documents(api, "grep", arguments)["content"]).to_owned();
    assert_eq!(
        grep(json!({"pattern": "ne+dle", "ignore_case": true, "glob": ["*.md", "!three*"]})),
        "é/b/one.md:2:Needle"
    );
    assert_eq!(
        grep(json!({"pattern": "Needle", "type": ["txt"], "context": 1})),
        "é/b/two.txt-1-first\né/b/two.txt:2:Needle\né/b/two.txt-3-last\n--"
    );
    assert_eq!(grep(json!({"pattern": "st$", "output_mode": "count", "path": "é/b", "offset": 1})), "é/b/two.txt:2");
    assert_eq!(grep(json!({"pattern": "st$", "group_by": "folder"})), "é/  6 matching lines in 3 files");
    assert_eq!(documents(api, "grep", json!({"pattern": ".", "head_limit": 4}))["coverage"]["next_offset"], 4);
    assert_has(text(&documents(api, "ls", json!({"path": "é"}))["content"]), "é/b/  (2 files)\né/three.md  (17 bytes)");
    assert_has(
        text(&documents(api, "read", json!({"document": "one.md", "start_line": 3}))["content"]),
        "of 3\n     3\tlast",
    );
    api.refuses(DOCUMENTS, json!({"command": "grep", "arguments": {"pattern": "("}}), 200, "invalid_arguments");
    api.refuses(DOCUMENTS, json!({"command": "ls", "arguments": {"recurse": true}}), 200, "unknown_argument");

    assert_eq!(api.ok(&format!("DELETE /v1/folders/{a}"), Value::Null), json!({"deleted": 1, "moved_to_parent": 1}));
    assert_eq!(grep(json!({"pattern": "Needle", "output_mode": "files_with_matches"})), "b/one.md\nb/two.txt");
    assert_eq!(api.get("/v1/knowledge/stats"), json!({"links": 0, "pages": 2, "sources": 2}));
}

#[test]
fn a_cursor_skips_and_repeats_nothing_while_rows_arrive() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    let mut expected: Vec<_> = (0..5).map(|number| api.project(&format!("P{number}"))).collect();
    let (mut seen, mut cursor) = (Vec::new(), String::new());
    for _ in 0..3 {
        let page = api.get(&format!("/v1/projects?limit=2&cursor={cursor}"));
        seen.extend(each(&page["data"], "id").into_iter().map(String::from));
        cursor = page["next_cursor"].as_str().unwrap_or_default().into();
        api.project("Latecomer");
    }
    expected.reverse();
    assert_eq!((&seen[..5], seen.len(), &*cursor), (&expected[..], 6, ""));
    api.refuses("GET /v1/projects?cursor=x", Value::Null, 400, "invalid_cursor");
    api.refuses("GET /v1/projects?limit=201", Value::Null, 422, "validation_error");
}
