//! `beakr-codegen diff`, on this project's own contract and on others.

use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, content, document, public};

fn diff(scratch: &Scratch, change: impl FnOnce(&mut Value)) -> Value {
    let mut new = public();
    scratch.write("old.json", new.to_string());
    change(&mut new);
    scratch.write("new.json", new.to_string());
    serde_json::from_str(&scratch.ok("diff old.json new.json --json")).unwrap()
}

#[test]
fn pinned_names_absorb_a_renamed_handler_and_a_deprecation() {
    let scratch = Scratch::snapshot();
    let renamed = diff(&scratch, |new| new["paths"]["/v1/projects"]["post"]["operationId"] = "make".into());
    assert_eq!(renamed["bump"], "patch", "{renamed:#}");
    let deprecated = diff(&scratch, |new| new["paths"]["/v1/projects"]["post"]["deprecated"] = true.into());
    assert_eq!(deprecated["bump"], "minor", "{deprecated:#}");
    scratch.ok("diff old.json new.json --fail-on major");
    assert_has(
        &scratch.fails("diff old.json new.json --fail-on minor"),
        "- `POST /v1/projects`: The operation is now deprecated.",
    );
}

#[test]
fn a_renamed_schema_is_safe_on_the_wire_and_still_major() {
    let report = diff(&Scratch::snapshot(), |new| {
        *new = serde_json::from_str(&new.to_string().replace("ProjectMemberAdd\"", "NewMember\"")).unwrap();
    });
    assert_eq!(report["bump"], "major");
    let rules = Vec::from_iter(report["changes"].as_array().unwrap().iter().map(|change| &change["rule"]));
    assert_eq!(rules, ["model-removed", "rust-type-changed"]);
}

#[test]
fn a_declaration_that_would_stop_building_is_named() {
    let scratch = Scratch::checkout();
    let report = diff(&scratch, |new| {
        for path in ["/v1/conversations", "/v1/conversations/search"] {
            new["paths"][path]["get"]["parameters"]
                .as_array_mut()
                .unwrap()
                .retain(|parameter| parameter["name"] != "q");
        }
    });
    let broken = report["changes"].as_array().unwrap().iter().filter(|change| change["rule"] == "declaration-broken");
    let broken = Value::from_iter(broken.cloned()).to_string();
    assert_has(&broken, "cli/commands");
    assert_has(&broken, "mcp/tools");
}

#[test]
fn a_snapshot_folder_equals_its_own_document() {
    let scratch = Scratch::snapshot();
    scratch.write("same.json", public().to_string());
    assert_eq!(scratch.ok("diff snapshots same.json --fail-on patch"), "Bump: **none**\n");
}

fn write_things(scratch: &Scratch, name: &str, id: &str, field: &str, max: u8) {
    let body = content(json!({"properties": {field: {"type": "string", "maxLength": max}}}));
    scratch.write(name, format!("{:#}", document(json!({"operationId": id, "requestBody": body}), json!({}))));
}

#[test]
fn overlays_and_pinned_names_apply_to_both_sides() {
    let scratch = Scratch::empty();
    write_things(&scratch, "old.json", "add", "name", 9);
    write_things(&scratch, "new.json", "make", "name", 5);
    let overlay =
        json!({"overlay": "1.0.0", "actions": [{"target": "$..properties.name", "update": {"maxLength": 3}}]});
    scratch.write("overlay.json", overlay.to_string());
    scratch.write("names.toml", "[operations]\n'POST /things' = { method = 'things.add' }");
    let report = |flags: &str| scratch.ok(&format!("diff old.json new.json {flags}"));
    let (corrected, pinned) = (report("--overlay overlay.json"), report("--names names.toml"));
    assert!(corrected.contains("method-renamed") && !corrected.contains("length-tightened"), "{corrected}");
    assert!(!pinned.contains("method-renamed") && pinned.contains("length-tightened"), "{pinned}");
    assert_has(&report("--overlay overlay.json --names names.toml"), "Bump: **patch**");
    assert_has(&scratch.fails("diff old.json new.json --names nmaes.toml"), "nmaes.toml: is not a file");
}

#[test]
fn a_change_in_a_file_that_the_document_refers_to_is_seen() {
    let scratch = Scratch::empty();
    for (folder, max) in [("old", 9), ("new", 5)] {
        let whole = document(json!({"requestBody": content(json!({"$ref": "name.json"}))}), json!({}));
        scratch.write(format!("{folder}/api.json"), whole.to_string());
        scratch.write(format!("{folder}/name.json"), json!({"type": "string", "maxLength": max}).to_string());
    }
    assert_has(&scratch.fails("diff old/api.json new/api.json --fail-on major"), "was 9 and is now 5");
}

#[test]
fn an_annotation_has_its_place_and_keeps_the_document_from_giving_commands() {
    let scratch = Scratch::empty();
    write_things(&scratch, "old.json", "add", "100%\n::stop", 9);
    write_things(&scratch, "a,b.json", "add", "100%\n::stop", 5);
    assert_eq!(
        scratch.ok("diff old.json a,b.json --github"),
        "::error file=a%2Cb.json,line=8,title=length-tightened (major)::POST /things body.100%25%0A::stop: \
         The greatest length was 9 and is now 5.\nBump: major\n"
    );
}
