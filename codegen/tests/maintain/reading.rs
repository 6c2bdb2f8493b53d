//! What the model makes of documents as people write them: faults, older and newer versions, and names.

use std::path::Path;

use beakr_codegen::{
    maintain::{document::Document, standalone},
    model::{Api, Field, Kind, Location, Output, Scheme, Shape},
    read::{self, Names},
    snapshot::{PUBLIC, Snapshot},
};
use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, content, document, public};

pub fn written(name: &str) -> Value {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/maintain/documents/{name}.yaml"));
    Document::read(&file).unwrap().value
}

fn model(document: &Value) -> Api {
    pinned(document, "")
}

fn pinned(document: &Value, names: &str) -> Api {
    read::api(document, &toml::from_str(names).unwrap()).unwrap()
}

fn commands(api: &Api) -> Vec<String> {
    api.operations
        .iter()
        .filter_map(|it| it.command.as_ref())
        .map(|(area, action)| format!("{area} {action}"))
        .collect()
}

fn inputs(api: &Api) -> Vec<&Field> {
    api.operations[0].inputs.iter().map(|input| &input.field).collect()
}

fn named(name: &str) -> Kind {
    Kind::Named(name.into())
}

fn to(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

#[test]
fn every_fault_is_named_in_one_run_and_costs_no_operation() {
    let scratch = Scratch::empty();
    scratch.write("api.json", written("refused-one-error-at-a-time").to_string());
    let output = scratch.ok("emit --contract api.json --out sdk");
    ["3 operations", "GoneA", "GoneB"].iter().for_each(|part| assert_has(&output, part));

    let looped = json!({"$ref": "#/paths/~1things/post/parameters/0"});
    for (operation, place) in [
        (json!({"parameters": [{"name": "q"}]}), "#/paths/~1things/post/parameters/0: a parameter needs"),
        (json!({"parameters": [looped]}), "go round in a circle"),
        (json!({"requestBody": content(json!({"$ref": "#/no"}))}), "application~1json/schema: the reference"),
        (json!({"tags": "one"}), "#/paths/~1things/post/tags: expected a list"),
    ] {
        let api = model(&document(operation, json!({})));
        assert_eq!(api.operations.len(), 1);
        assert_has(&api.warnings.join("\n"), place);
    }
    let bare = model(&json!({"openapi": "3.1.0", "paths": {"pets": {"get": {}}}}));
    assert_eq!((&*bare.operations[0].path, &*bare.warnings[0]), ("/pets", "#/paths/pets: is read as /pets"));
    let lost = model(&document(json!({"requestBody": {"$ref": "#/no"}}), json!({})));
    assert_eq!(lost.operations[0].body.as_ref().unwrap().media_type, "application/json");
}

#[test]
fn a_fault_in_our_own_contract_is_refused() {
    let (scratch, mut contract) = (Scratch::snapshot(), public());
    contract["components"]["schemas"]["Broken"] = to("Gone");
    scratch.write(format!("snapshots/{PUBLIC}"), contract.to_string());
    let refusal = Snapshot::load_unverified(&scratch.path("snapshots")).unwrap().api().unwrap_err();
    assert_has(&refusal.to_string(), "#/components/schemas/Broken: the reference");
}

#[test]
fn a_reference_may_stand_for_the_properties_even_its_own() {
    let mut contract = written("refused-properties-ref");
    let api = model(&contract);
    assert_eq!((&*inputs(&api)[0].name, &inputs(&api)[0].shape.kind), ("name", &Kind::String));
    for side in ["left", "right"] {
        contract["components"]["schemas"]["Base"]["properties"][side] = json!({"properties": to("Base/properties")});
    }
    let api = model(&contract);
    assert_eq!((api.fields(&inputs(&api)[0].shape).len(), api.warnings.len()), (3, 0));
}

#[test]
fn a_read_only_field_is_no_input_however_it_is_marked() {
    let own = json!({
        "beside": {"$ref": to("Text")["$ref"], "readOnly": true},
        "behind": {"$ref": to("Id")["$ref"], "description": "Words."},
        "part": {"allOf": [to("Text"), {"readOnly": true}]},
        "or_null": {"anyOf": [to("Id"), {"type": "null"}]},
        "inherited": {"readOnly": true},
        "name": to("Text"),
    });
    let schemas = json!({
        "Text": {"type": "string"},
        "Id": {"type": "string", "readOnly": true},
        "Base": {"properties": {"inherited": to("Text")}},
    });
    let body = content(json!({"allOf": [to("Base"), {"properties": own}]}));
    let api = model(&document(json!({"requestBody": body}), schemas));
    assert_eq!(Vec::from_iter(inputs(&api).iter().map(|field| &field.name)), ["name"]);
}

#[test]
fn a_member_that_stands_for_null_leaves_the_type() {
    let mut contract = written("nullable-member");
    let filter = Shape { nullable: true, ..Shape::of(named("Filter")) };
    assert_eq!(inputs(&model(&contract))[0].shape, filter);
    contract["components"]["schemas"]["Null"] = json!({"enum": [null]});
    let member = "/paths/~1find/post/requestBody/content/application~1json/schema/properties/filter/anyOf/1";
    *contract.pointer_mut(member).unwrap() = to("Null");
    assert_eq!(inputs(&model(&contract))[0].shape, filter);
}

#[test]
fn swagger_2_is_read_as_it_is() {
    let mut contract = written("swagger");
    let api = model(&contract);
    let of = |method: &str| api.operation(&format!("{method} /items/{{id}}")).unwrap();
    assert_eq!(api.servers, ["https://shop.example/v1"]);
    assert_eq!(api.schemes["login"], Scheme::Basic);
    assert!(matches!(&api.schemes["app"], Scheme::OAuth2 { client_credentials: Some(_), .. }));
    let places = ["id", "colours", "sizes", "tags"].map(|name| of("GET").input(name).unwrap().location.clone());
    assert_eq!(places, [Location::Path, Location::JoinedQuery(','), Location::Query, Location::JoinedQuery('|')]);
    assert_eq!(of("GET").input("id").unwrap().field.shape.kind, Kind::Integer);
    let bodies = ["PUT", "PATCH", "POST"].map(|method| &*of(method).body.as_ref().unwrap().media_type);
    assert_eq!(bodies, ["application/json", "application/x-www-form-urlencoded", "multipart/form-data"]);
    assert!(of("PUT").input("name").unwrap().field.shape.nullable && of("PATCH").input("name").unwrap().field.required);
    let outputs = [Output::Json(Shape::of(named("Item"))), Output::Json(Shape::of(Kind::Integer)), Output::Bytes];
    assert_eq!(["GET", "PUT", "POST"].map(|method| of(method).output.clone()), outputs);
    assert_eq!(api.warnings.len(), 1);
    assert_has(&api.warnings[0], "#/definitions/Item/properties/maker: the reference \"#/definitions/Gone\"");

    // As it is read from an address.
    (contract["host"], contract["servers"]) = (Value::Null, json!([{"url": "http://127.0.0.1:3000"}]));
    assert_eq!(model(&contract).servers, ["http://127.0.0.1:3000/v1"]);
}

#[test]
fn openapi_3_2_has_more_methods_and_whole_query_strings() {
    let form = json!({"schema": {"required": ["q"], "properties": {"q": {"type": "string"}}}});
    let whole = json!({"name": "all", "in": "querystring", "required": true, "content": {"application/x-www-form-urlencoded": form}});
    let reply = json!({"content": {"application/json": {"$ref": "#/components/mediaTypes/Count"}}});
    let api = model(&json!({
        "openapi": "3.2.0",
        "paths": {"/things": {
            "query": {"responses": {"200": reply}},
            "additionalOperations": {"COPY": {"parameters": [whole]}},
        }},
        "components": {"mediaTypes": {"Count": {"schema": {"type": "integer"}}}},
    }));
    let [copy, query] = ["COPY /things", "QUERY /things"].map(|route| api.operation(route).unwrap());
    assert_eq!((&copy.arguments[..], copy.traits.reads, query.traits.reads), (&["q".into()][..], false, true));
    assert_eq!((&query.output, api.warnings.len()), (&Output::Json(Shape::of(Kind::Integer)), 0));
}

#[test]
fn words_stay_apart_in_a_new_command_and_a_pinned_one_stays() {
    let mut contract = written("camel-case-command");
    assert_eq!(commands(&model(&contract)), ["lamps list-lamp-shades", "lamps create-lamp-shade"]);
    ["get", "post"].iter().for_each(|method| contract["paths"]["/lamps"][method]["tags"] = json!(["DeskLamps"]));
    assert_eq!(commands(&model(&contract))[0], "desk-lamps list-lamp-shades");
    let pin = r#"operations."GET /lamps" = { method = "desk_lamps.list", command = "desklamps listlampshades" }"#;
    assert_eq!(commands(&pinned(&contract, pin)), ["desklamps listlampshades", "desklamps create-lamp-shade"]);
}

#[test]
fn the_routes_give_the_areas_of_a_document_with_no_tags() {
    assert_eq!(commands(&model(&written("no-tags"))), ["pears get-pears", "plums get-plums"]);
    let paths =
        Value::from_iter(["/", "/rest/2/pears.json", "/rest/2/plums/{id}/stones"].map(|it| (it, json!({"get": {}}))));
    let api = model(&json!({"openapi": "3.1.0", "paths": paths}));
    assert_eq!(Vec::from_iter(api.areas.keys()), ["general", "pears", "plums"]);
}

#[test]
fn a_long_type_name_is_cut_short_and_pinned_unless_it_was_released() {
    let nest = |inner, name: &str| json!({"properties": {name: inner}});
    let path = ["dismissal_restrictions", "required_pull_request_reviews", "branch_protection"];
    let body = path.into_iter().fold(json!({"enum": ["a", "b"]}), nest);
    let mut contract = document(json!({"operationId": "things_update", "requestBody": content(body)}), json!({}));
    let api = model(&contract);
    assert!(api.types.len() == 4 && api.types.keys().all(|name| name.len() <= 48), "{:?}", api.types.keys());
    let released = pinned(&contract, r#"operations."POST /things" = { method = "things.things_update" }"#);
    let whole = "ThingsThingsUpdateBodyBranchProtectionRequiredPullRequestReviewsDismissalRestrictions";
    assert!(released.types.contains_key(whole));

    // A newcomer that is read first, and would be cut to the same name.
    let schema =
        "/paths/~1things/post/requestBody/content/application~1json/schema/properties/branch_protection/properties";
    contract.pointer_mut(schema).unwrap()["all_required_pull_request_reviews"] = json!({"enum": ["c", "d"]});
    let later = pinned(&contract, &Names::default().pinning(&api));
    for name in api.shortened.values() {
        assert_eq!(later.types[name], api.types[name]);
    }
    assert_eq!((api.shortened.len(), later.types.len()), (2, 5));
}

#[test]
fn the_payload_of_a_webhook_or_callback_has_a_type() {
    let mut contract = written("webhook");
    let body = content(json!({"properties": {"job": {"properties": {"id": {"type": "integer"}}}}}));
    contract["paths"]["/me"]["get"]["callbacks"] = json!({"onDone": {"{$url}": {"post": {"requestBody": body}}}});
    let api = model(&contract);
    let files = standalone::sources(&api, "HOOKS").unwrap();
    let models = &files.0.iter().find(|(name, _)| *name == "models.rs").unwrap().1;
    for part in ["pub struct PaidPayload", "pub invoice: Option<String>", "pub struct OnDonePayloadJob"] {
        assert_has(models, part);
    }
    assert_eq!(api.operations.len(), 1);
}
