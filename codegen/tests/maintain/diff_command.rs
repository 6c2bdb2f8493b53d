//! `beakr-codegen diff` on this project's own contract.

use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, public};

fn diff(scratch: &Scratch, change: impl FnOnce(&mut Value)) -> Value {
    let mut new = public();
    scratch.write("old.json", new.to_string());
    change(&mut new);
    scratch.write("new.json", new.to_string());
    serde_json::from_str(&scratch.ok("diff old.json new.json --json")).unwrap()
}

#[test]
fn pinned_names_absorb_a_renamed_handler_a_deprecation_and_an_input_that_becomes_optional() {
    let scratch = Scratch::snapshot();
    let renamed = diff(&scratch, |new| new["paths"]["/v1/projects"]["post"]["operationId"] = "make".into());
    assert_eq!(renamed["bump"], "patch", "{renamed:#}");
    let deprecated = diff(&scratch, |new| new["paths"]["/v1/projects"]["post"]["deprecated"] = true.into());
    assert_eq!(deprecated["bump"], "minor", "{deprecated:#}");
    let optional = diff(&scratch, |new| new["components"]["schemas"]["ProjectCreate"]["required"] = json!([]));
    assert_eq!(optional["bump"], "minor", "{optional:#}");
    scratch.ok("diff old.json new.json --fail-on major");
    assert_has(
        &scratch.fails("diff old.json new.json --fail-on minor"),
        "- `POST /v1/projects` `body.name`: The field is now optional.",
    );
}

#[test]
fn a_renamed_schema_is_safe_on_the_wire_and_still_major() {
    let report = diff(&Scratch::snapshot(), |new| {
        *new = serde_json::from_str(&new.to_string().replace("ProjectMemberAdd\"", "NewMember\"")).unwrap();
    });
    assert_eq!(report["bump"], "major");
    assert_eq!(report["changes"].as_array().unwrap().len(), 1, "{report:#}");
    assert_eq!(report["changes"][0]["rule"], "model-removed");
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
