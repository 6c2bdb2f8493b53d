//! The gates on the snapshot, and what follows from a contract with no other edit.

use std::fs;

use beakr_codegen::{
    emit::{cli::Cli, sdk},
    snapshot::Snapshot,
};
use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, with_widgets};

const OPTIONS: sdk::Options = sdk::Options { client: "Beakr", private: true };

#[test]
fn a_changed_missing_or_unlisted_file_fails_by_name() {
    let scratch = Scratch::snapshot();
    scratch.ok("verify");
    scratch.write("snapshots/names.toml", scratch.read("snapshots/names.toml") + "\n");
    fs::remove_file(scratch.path("snapshots/derived/facts.toml")).unwrap();
    scratch.write("snapshots/derived/stray.json", "{}");
    // `Snapshot::load` is what every build script calls.
    for report in [scratch.fails("verify"), Snapshot::load(&scratch.path("snapshots")).unwrap_err().to_string()] {
        assert_has(&report, "names.toml has changed");
        assert_has(&report, "derived/facts.toml is missing");
        assert_has(&report, "derived/stray.json is not listed");
    }
}

#[test]
fn an_allowlist_line_fails_until_something_uses_it() {
    let scratch = Scratch::checkout();
    let private = "snapshots/beakr-engine/docs/api/cli-private-openapi.json";
    let mut document = scratch.json(private);
    document["paths"]["/v1/gadgets"] = json!({"get": {"operationId": "list", "tags": ["gadgets"]}});
    scratch.write(private, document.to_string());
    let others = scratch.read("snapshots/operations.allowlist");
    scratch.write("cli/src/others.rs", format!("{:?}", Vec::from_iter(others.lines())));
    scratch.write("snapshots/operations.allowlist", format!("GET /v1/gadgets\n{others}"));
    scratch.ok("pin");
    scratch.write("cli/src/gadgets.rs", "api::gadgets::LIST_ALL");
    assert_has(&scratch.fails("verify"), "nothing uses GET /v1/gadgets.");
    scratch.write("cli/src/gadgets.rs", "beakr\n    .gadgets()\n    .list()");
    scratch.ok("verify");
}

#[test]
fn a_new_operation_gets_its_method_command_and_schema() {
    let mut snapshot = Snapshot::load(beakr_contract::dir()).unwrap();
    snapshot.public = with_widgets();
    let api = snapshot.api().unwrap();

    let methods = &sdk::emit(&api, OPTIONS).unwrap().0["api/widgets.rs"];
    assert_has(methods, "pub fn create_widget(self, name: impl Into<String>) -> CreateWidgetRequest");
    assert_has(methods, "pub fn size(mut self, size: i64) -> Self");
    let cli = Cli::new(&api, Default::default(), &[]).unwrap();
    let command = cli.commands.iter().find(|command| command.path == "api widgets create-widget").unwrap();
    let flags: Vec<_> = command.args.iter().flat_map(|arg| arg.spellings()).collect();
    assert!(["--name", "--size"].iter().all(|&flag| flags.contains(&flag.into())), "{flags:?}");
    assert_eq!(
        beakr_model::catalog::schema::inputs(&api, api.operation("POST /v1/widgets").unwrap()),
        json!({"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}, "size": {"type": "integer"}}})
    );
}

/// Writes a document as the vendor's own generator does: titles and examples everywhere, fractional bounds
/// on whole numbers, `"default": null`, more text on errors, and another order of keys.
fn as_the_vendor_writes(value: &mut Value, holds_names: bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| as_the_vendor_writes(item, false)),
        Value::Object(fields) => {
            for (key, value) in fields.iter_mut() {
                match key.as_str() {
                    _ if holds_names => as_the_vendor_writes(value, false),
                    "minimum" | "maximum" | "exclusiveMinimum" => *value = value.as_f64().into(),
                    "x-beakr-errors" => {
                        let errors = value.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut);
                        errors.for_each(|error| {
                            error.extend(["when", "recovery"].map(|key| (key.into(), "Words.".into())))
                        });
                    }
                    "default" => {}
                    _ => as_the_vendor_writes(value, key == "properties"),
                }
            }
            if !holds_names && (fields.contains_key("type") || fields.contains_key("anyOf")) {
                fields.insert("title".into(), "Some Title".into());
                fields.insert("examples".into(), json!([{"type": 1, "$ref": "#/nowhere"}]));
                fields.entry("default").or_insert(Value::Null);
            }
            *fields = std::mem::take(fields).into_iter().rev().collect();
        }
        _ => {}
    }
}

#[test]
fn a_vendor_style_copy_emits_the_very_code_that_is_built() {
    let ours = Snapshot::load(beakr_contract::dir()).unwrap();
    let mut theirs = ours.clone();
    as_the_vendor_writes(&mut theirs.public, false);
    as_the_vendor_writes(&mut theirs.undocumented, false);
    for mark in [r#""maximum":365.0"#, r#""title":"Some Title""#, r#""default":null"#, r#""recovery":"#] {
        assert!(theirs.public.to_string().contains(mark), "{mark}");
    }
    // Every emitter reads only the model.
    assert!(theirs.api().unwrap() == ours.api().unwrap());
}

#[test]
fn this_checkout_uses_exactly_its_allowlist() {
    use beakr_codegen::maintain::project::Project;
    let checkout = beakr_codegen::maintain::checkout::Checkout::around(beakr_contract::dir());
    assert_eq!(checkout.verify().unwrap(), Vec::<String>::new());
}
