//! What `emit` reads besides one plain file: pinned names, overlays, several files and addresses.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use serde_json::json;

use crate::scratch::{Scratch, assert_has};

const EMIT: &str = "emit --contract api.yaml --out sdk";
const LOGIN: &str = "
openapi: 3.1.0
info: {title: Shop}
paths:
  /token:
    post:
      operationId: login
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [password, username]
              properties:
                username: {type: string}
                password: {type: string}
                until: {type: string, format: date-time}
                count: {type: integer, minimum: -9223372036854776000, maximum: 18446744073709552000}
";

fn shop() -> Scratch {
    let scratch = Scratch::empty();
    scratch.write("api.yaml", LOGIN);
    scratch
}

/// A generated file with no white space, so that it reads the same however it is wrapped.
fn source(scratch: &Scratch, name: &str) -> String {
    scratch.read(&format!("sdk/src/{name}.rs")).split_whitespace().collect()
}

#[test]
fn a_new_crate_takes_the_documents_order_and_keeps_it() {
    let scratch = shop();
    let fields = "username: {type: string}\n                password: {type: string}";
    let swapped = LOGIN.replace(fields, "password: {type: string}\n                username: {type: string}");
    for document in [LOGIN, &swapped] {
        scratch.write("api.yaml", document);
        scratch.ok(EMIT);
        assert_has(&source(&scratch, "api/token"), "login(self,username:implInto<String>,password:");
        assert_has(&source(&scratch, "models"), "until:Option<rt::DateTime>");
    }
    assert_has(&source(&scratch, "models"), "pubfnbuilder()->TokenLoginBody");
    std::fs::remove_file(scratch.path("sdk/names.toml")).unwrap();
    assert_has(&scratch.fails(EMIT), "names.toml: is missing");
}

#[test]
fn a_field_that_could_never_end_may_be_left_out() {
    let scratch = Scratch::empty();
    let chain = "{required: [next], properties: {next: {$ref: '#/components/schemas/Chain'}}}";
    scratch.write("api.yaml", format!("{LOGIN}components: {{schemas: {{Chain: {chain}}}}}"));
    scratch.ok(EMIT);
    assert_has(&source(&scratch, "models"), "next:Option<Box<models::Chain>>");
}

#[test]
fn the_names_that_a_released_generator_pinned_still_hold() {
    let scratch = shop();
    let pin = r#""POST /token" = { method = "general.login", arguments = ["password", "username"] }"#;
    scratch.write("sdk/names.toml", format!("edition = 1\n\n[operations]\n{pin}\n"));
    scratch.ok(EMIT);
    assert_has(&source(&scratch, "api/general"), "login(self,password:implInto<String>,username:");
}

#[test]
fn a_short_name_stays_when_an_operation_is_added() {
    let scratch = Scratch::empty();
    for ids in [&["list_items"][..], &["list_items", "items_list", "list"]] {
        let route = |id| format!("  /{id}: {{get: {{tags: [items], operationId: {id}, responses: {{}}}}}}\n");
        let routes: String = ids.iter().map(route).collect();
        scratch.write("api.yaml", format!("openapi: 3.1.0\ninfo: {{title: Shop, version: '1'}}\npaths:\n{routes}"));
        scratch.ok(&format!("{EMIT} --cli shop"));
        let names = scratch.read("sdk/names.toml");
        assert_has(&names, r#"command = "items list-items", short = "list""#);
        assert!(names.matches("short =").count() == 1 && !names.contains(r#""items list""#), "{names}");
    }
}

#[test]
fn an_overlay_updates_removes_and_says_what_it_missed() {
    let scratch = shop();
    let schema = "$.paths['/token'].post.requestBody.content.*.schema";
    let actions = json!([
        {"target": "$.paths.*[?@.operationId == 'login']", "update": {"tags": ["auth"]}},
        {"target": format!("{schema}.required[*]"), "remove": true},
        {"target": format!("{schema}.required"), "update": "until"},
        {"target": "$.paths['/gone']", "remove": true},
    ]);
    scratch.write("sdk/overlay.yaml", json!({"overlay": "1.0.0", "actions": actions}).to_string());
    assert_has(&scratch.ok(EMIT), "#/actions/3: its target \"$.paths['/gone']\" matches nothing");
    assert_has(&source(&scratch, "api/auth"), "login(self,until:implInto<rt::DateTime>)");

    scratch.write("bad.yaml", "overlay: 1.0.0\nactions: [{target: $.paths./token, remove: true}]");
    assert_has(&scratch.fails(&format!("{EMIT} --overlay bad.yaml")), "bad.yaml#/actions/0: target:");
    assert_has(&scratch.fails(&format!("{EMIT} --overlay api.yaml")), "is not an overlay");
}

const FILES: [(&str, &str); 5] = [
    (
        "api.yaml",
        "openapi: 3.0.3\ninfo: {title: Pets}\nservers: [{url: /v1}]\npaths: {/pets: {$ref: paths/pets.yaml}}\n\
         components: {schemas: {Animal: {$ref: 'models/a pet.yaml'}, Id: {type: integer}}}",
    ),
    (
        "paths/pets.yaml",
        "get:\n  operationId: list\n  parameters: [{$ref: '../common.json#/parameters/tag'}]\n  \
         responses: {200: {content: {application/json: {schema: {$ref: ../models/a%20pet.yaml}}}}}",
    ),
    ("common.json", r#"{"parameters": {"tag": {"name": "tag", "in": "query", "required": true}}}"#),
    (
        "models/a pet.yaml",
        "\u{feff}properties:\r\n  id: {$ref: '../api.yaml#/components/schemas/Id'}\r\n  owner: {$ref: owner.yaml}\r\n  \
         lost: {$ref: lost.yaml}\r\n",
    ),
    ("models/owner.yaml", "properties: {example: {$ref: 'a pet.yaml'}}\nexample: {$ref: not-a-file.yaml}"),
];

fn assert_whole(scratch: &Scratch, output: &str) {
    assert_has(output, "lost.yaml");
    assert!(!output.contains("not-a-file"), "{output}");
    assert_has(&source(scratch, "api/pets"), "list(self,tag:implInto<String>)");
    assert_has(&source(scratch, "api/pets"), "ListRequest,Json,models::Animal");
    for field in ["id:Option<i64>", "owner:Option<Box<models::Owner>>", "example:Option<Box<models::Animal>>"] {
        assert_has(&source(scratch, "models"), field);
    }
}

#[test]
fn a_document_in_several_files_is_read_whole() {
    let scratch = Scratch::empty();
    FILES.iter().for_each(|(name, text)| scratch.write(name, text));
    assert_whole(&scratch, &scratch.ok(EMIT));
}

#[test]
fn a_document_at_an_address_reaches_its_own_host_and_no_file() {
    let scratch = Scratch::empty();
    scratch.write("private.yaml", "properties: {private: {}}");
    let local = format!("  local: {{$ref: 'file://{}'}}", scratch.path("private.yaml").display());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&connection).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            let found = FILES.iter().find(|(name, _)| head[0].contains(&format!(" /{} ", name.replace(' ', "%20"))));
            _ = match found {
                Some((name, text)) if name.contains(' ') => write!(connection, "HTTP/1.0 200 OK\r\n\r\n{text}{local}"),
                Some((_, text)) => write!(connection, "HTTP/1.0 200 OK\r\n\r\n{text}"),
                None => write!(connection, "HTTP/1.0 404 Not Found\r\n\r\n"),
            };
        }
    });
    let output = scratch.ok(&format!("emit --contract {address}/api.yaml --out sdk"));
    assert_whole(&scratch, &output);
    assert_has(&output, "private.yaml: is not read");
    assert_has(&source(&scratch, "models"), "local:Option<rt::Value>");
    assert_has(&source(&scratch, "lib"), &format!("Some(\"{address}/v1\")"));
}

#[test]
fn whatever_falls_back_to_any_value_is_a_warning() {
    for (schema, reason) in [
        ("{anyOf: [{type: string}, {}]}", "one of its members can be any value"),
        ("{type: array, prefixItems: [{type: string}, {type: integer}]}", "`prefixItems`"),
        ("{not: {type: string}}", "`not`"),
    ] {
        let scratch = Scratch::empty();
        scratch.write("api.yaml", format!("{LOGIN}                odd: {schema}\n"));
        let output = scratch.ok(EMIT);
        assert_has(&output, "/properties/odd");
        assert_has(&output, reason);
    }
}
