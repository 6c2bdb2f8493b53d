//! `beakr-codegen emit`: the crate that it writes, and the documents that it refuses.

use std::fs::File;

use beakr_codegen::maintain::document::MAX_BYTES;
use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, document};

const EMIT: &str = "emit --contract api --out sdk";

fn taking(required: bool, id: &str, tag: &str) -> String {
    let parameter = json!({"name": "q", "in": "query", "required": required, "schema": {"type": "string"}});
    document(json!({"operationId": id, "tags": [tag], "parameters": [parameter]}), json!({})).to_string()
}

#[test]
fn emitting_again_keeps_what_is_the_users_and_drops_what_is_stale() {
    let scratch = Scratch::empty();
    scratch.write("api", taking(true, "add", "old"));
    assert_has(&scratch.ok(EMIT), "1 operations, 0 types, 0 of 0 fields untyped");
    let manifest: toml::Table = scratch.read("sdk/Cargo.toml").parse().unwrap();
    assert_eq!(Vec::from_iter(manifest["dependencies"].as_table().unwrap().keys()), ["beakr-runtime"]);

    scratch.replace("sdk/Cargo.toml", "things-sdk", "mine");
    scratch.write("api", taking(true, "add", "fresh").replace("/things", "/others"));
    scratch.ok(EMIT);
    assert!(scratch.path("sdk/src/api/fresh.rs").exists() && !scratch.path("sdk/src/api/old.rs").exists());
    assert_has(&scratch.read("sdk/Cargo.toml"), "mine");

    scratch.write("sdk/src/lib.rs", "// Mine.");
    assert_has(&scratch.fails(EMIT), "was not generated");
    assert_eq!(scratch.read("sdk/src/lib.rs"), "// Mine.");
}

#[test]
fn a_names_file_holds_a_method_still() {
    let scratch = Scratch::empty();
    for contract in [taking(true, "add", "things"), taking(false, "make", "stuff")] {
        scratch.write("api", contract);
        scratch.ok(&format!("{EMIT} --names names.toml"));
        assert_has(&scratch.read("sdk/src/api/things.rs"), "pub fn add(self, q: impl Into<String>)");
    }
}

#[test]
fn the_route_names_an_operation_whose_own_names_make_no_word() {
    for name in ["", "用户", "Заказы", "--"] {
        let scratch = Scratch::empty();
        scratch.write("api", taking(true, name, name).replace("/things", "/api/v2/things"));
        scratch.ok(&format!("{EMIT} --cli things"));
        assert_has(&scratch.read("sdk/src/api/things.rs"), "pub fn post_api_v2_things(");
        assert_has(&scratch.read("sdk/names.toml"), "things post-api-v2-things");
    }
}

#[test]
fn yaml_json_a_byte_order_mark_and_crlf_give_one_result() {
    let yaml = "openapi: 3.1.0\ninfo: {title: Things}\nx-base: &base {tags: [things]}\npaths:\n  /things:\n    post:\n      \
                <<: *base\n      operationId: add\n      parameters: [{name: q, in: query, schema: {type: string}}]\n";
    let json = taking(false, "add", "things");
    let results =
        [json.clone(), format!("\u{feff}\r\n{json}"), yaml.into(), format!("\u{feff}{}", yaml.replace('\n', "\r\n"))];
    let results = results.map(|text| {
        let scratch = Scratch::empty();
        scratch.write("api", text);
        scratch.ok(EMIT);
        scratch.read("sdk/src/api/things.rs")
    });
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn an_invalid_document_is_refused_with_its_position() {
    let scratch = Scratch::empty();
    for (text, place) in [
        ("{\n  \"openapi\": ,\n}".into(), "line 2 column 14"),
        ("openapi: 3.1.0\npaths: [\n".into(), "line 3 column 1"),
        (String::new(), "#/openapi: is missing"),
        ("swagger: '1.2'".into(), "#/swagger: expected Swagger 2.0, or OpenAPI 3.0, 3.1 or 3.2"),
        ("openapi: 3.1.0\npaths: 7".into(), "#/paths: expected an object"),
        (format!("\na: {}", "[".repeat(500_000)), "nesting reaches the limit of 128 at line 2"),
        ("[".repeat(200), "nesting reaches the limit of 128 at line 1"),
        (format!("a: {}{}", "[".repeat(200), "]".repeat(200)), "nesting reaches the limit of 128 at line 1"),
    ] {
        scratch.write("api", text);
        assert_has(&scratch.fails(EMIT), place);
    }
    File::create(scratch.path("api")).unwrap().set_len(MAX_BYTES + 1).unwrap();
    assert_has(&scratch.fails(EMIT), "larger than the limit of 128 MiB");
    assert!(!scratch.path("sdk").exists());
}

#[test]
fn deep_nesting_and_long_chains_of_references_are_read() {
    let nested = (0..120).fold(json!({"type": "string"}), |items, _| json!({"type": "array", "items": items}));
    let link = |n: usize| json!({"type": "array", "items": {"$ref": format!("#/components/schemas/L{:04}", n - 1)}});
    let mut schemas = Value::from_iter((1..1000).map(|n| (format!("L{n:04}"), link(n))));
    schemas["L0000"] = nested;
    schemas["Top"] = json!({"properties": {"all": link(1000)}});
    let scratch = Scratch::empty();
    scratch.write("api", document(json!({}), schemas).to_string());
    assert_has(&scratch.ok(EMIT), "left untyped, because its lists and maps nest too deep");
}
