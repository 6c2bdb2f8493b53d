//! The Cargo features of a large SDK.

use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, content};

const EMIT: &str = "emit --contract api.json --out sdk";

/// 120 operations in each area. All reply with `Shared`, and those of `pears` take a `Pear`.
fn orchard(areas: &[&str]) -> String {
    let to = |name: &str| content(json!({"$ref": format!("#/components/schemas/{name}")}));
    let route = |area: &str, number| {
        let body = if area == "pears" { to("Pear") } else { Value::Null };
        (format!("/{area}/{number}"), json!({"post": {"requestBody": body, "responses": {"200": to("Shared")}}}))
    };
    let paths = Value::from_iter(areas.iter().flat_map(|area| (0..120).map(move |number| route(area, number))));
    let schemas = Value::from_iter(["Pear", "Shared", "Unused"].map(|it| (it, json!({"properties": {"id": {}}}))));
    json!({"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}).to_string()
}

fn features(scratch: &Scratch) -> Value {
    toml::from_str::<Value>(&scratch.read("sdk/Cargo.toml")).unwrap()["features"].clone()
}

fn source(scratch: &Scratch, name: &str) -> String {
    scratch.read(&format!("sdk/src/{name}.rs")).split_whitespace().collect()
}

#[test]
fn each_area_of_a_large_sdk_is_a_feature_that_brings_its_types() {
    let scratch = Scratch::empty();
    scratch.write("api.json", orchard(&["pears", "default"]));
    scratch.ok(EMIT);
    let all = ["default-api", "other-models", "pears"];
    let expected =
        json!({"default": ["all-areas"], "all-areas": all, "default-api": [], "other-models": [], "pears": []});
    assert_eq!(features(&scratch), expected);
    for (file, part) in [
        ("api", r#"#[cfg(feature="pears")]pubmodpears"#),
        ("api", r#"#[cfg(feature="pears")]pubfnpears("#),
        ("api", r#"#[cfg(feature="pears")]&pears::POST_PEARS_0,"#),
        ("models", r#"#[cfg(feature="pears")]rt::record!(Pear,"#),
        ("models", r#"#[cfg(any(feature="default-api",feature="pears"))]implShared{"#),
        ("models", r#"#[cfg(feature="other-models")]pubstructUnused"#),
    ] {
        assert_has(&source(&scratch, file), part);
    }

    scratch.write("api.json", orchard(&["pears", "plums"]));
    scratch.ok(&format!("{EMIT} --cli orchard"));
    let later = features(&scratch);
    assert_eq!(later["all-areas"], json!(["default-api", "other-models", "pears", "plums"]));
}

#[test]
fn a_large_program_compiles_none_of_the_sdks_areas_unless_asked() {
    let scratch = Scratch::empty();
    scratch.write("api.json", orchard(&["pears", "plums"]));
    scratch.ok(&format!("{EMIT} --cli orchard"));
    let features = features(&scratch);
    assert_eq!(features["default"], json!([]));
    assert_eq!(features["cli"], json!(["dep:beakr-cli-runtime", "dep:beakr-mcp-runtime"]));
}

#[test]
fn a_crate_that_began_without_features_gets_them_only_on_request() {
    let scratch = Scratch::empty();
    for areas in [&["pears"][..], &["pears", "plums"]] {
        scratch.write("api.json", orchard(areas));
        scratch.ok(EMIT);
        assert!(features(&scratch).is_null() && !source(&scratch, "api").contains("cfg("));
    }
    scratch.write("sdk/Cargo.toml", scratch.read("sdk/Cargo.toml") + "\n[features]\nall-areas = []\n");
    scratch.ok(EMIT);
    assert_eq!((&features(&scratch)["default"], &features(&scratch)["plums"]), (&json!(["all-areas"]), &json!([])));
}
