//! What `run` and `link` keep, and when they read it again.

use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Command, Stdio},
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use axum::{Json, Router, extract::Query, http::Uri, response::Redirect, routing::get};
use serde_json::{Value, json};

use super::{CODEGEN, listen};

struct Person(tempfile::TempDir);

impl Person {
    fn with(document: &str) -> Self {
        let person = Self(tempfile::tempdir().unwrap());
        person.write("api.json", document);
        person
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Every version of a file has the same old time, as those from an archive do.
    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        let file = fs::File::options().write(true).open(self.path(name)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000)).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(CODEGEN);
        command.args(line.split(' ')).current_dir(&self.0).env_clear().env("HOME", self.0.path());
        command.env("SHOP_NO_KEYRING", "1");
        command
    }

    /// What it printed on both streams, as an error if it failed.
    fn codegen(&self, line: &str) -> Result<String, String> {
        let output = self.command(line).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap().trim().to_owned();
        if output.status.success() { Ok(text) } else { Err(text) }
    }

    /// The address that `items list` would call.
    fn address(&self, flags: &str) -> String {
        let words = "items list --api-url http://127.0.0.1:9 --dry-run --jq .url";
        let printed = self.codegen(&format!("run --name shop {flags} -- {words}")).unwrap();
        printed.lines().next().unwrap().replace("http://127.0.0.1:9", "")
    }

    /// Runs the program of `api.json`.
    fn shop(&self, words: &str) -> Result<String, String> {
        self.codegen(&format!("run --name shop --contract api.json -- {words}"))
    }

    fn kept(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path(".cache/beakr-codegen")).unwrap().map(|entry| entry.unwrap().path()).collect()
    }
}

fn document(path: &str) -> String {
    let node = json!({"$ref": "#/components/schemas/Node"});
    let body = json!({"content": {"application/json": {"schema": node}}});
    let operation = |id: &str| json!({"operationId": id, "tags": ["items"], "requestBody": body});
    let fields = json!({"depth": {"type": "integer", "minimum": -2}, "inner": node});
    let document = json!({
        "openapi": "3.0.3",
        "info": {"title": "Shop", "version": "1"},
        "paths": {path: {"post": operation("list")}},
        "components": {"schemas": {"Node": {"type": "object", "properties": fields}}},
    });
    document.to_string()
}

/// A document of reads in the area `items`: the path, id and other keys of each.
fn reads(operations: &[(&str, &str, Value)]) -> Value {
    let mut document = json!({"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"}});
    let reply = json!({"200": {"content": {"application/json": {"schema": {"type": "array", "items": {}}}}}});
    for (path, id, others) in operations {
        let mut operation = json!({"operationId": id, "tags": ["items"], "responses": reply});
        operation.as_object_mut().unwrap().extend(others.as_object().cloned().unwrap_or_default());
        document["paths"][path] = json!({"get": operation});
    }
    document
}

/// A server that answers with the path and query that it was asked for.
fn echo() -> String {
    listen(Router::new().fallback(async |uri: Uri| Json([uri.to_string()])))
}

#[test]
fn a_shape_that_contains_itself_is_checked_at_every_depth() {
    let person = Person::with(&document("/a"));
    let line = "run --name shop --contract api.json -- items list --api-url http://127.0.0.1:9 --dry-run --inner";
    person.codegen(&format!(r#"{line} {{"inner":{{"inner":{{"depth":-2}}}}}}"#)).unwrap();
    let refusal = person.codegen(&format!(r#"{line} {{"inner":{{"inner":{{"depth":-3}}}}}}"#)).unwrap_err();
    assert!(refusal.contains("inner.inner.depth") && refusal.contains("-2"), "{refusal}");
}

#[test]
fn an_edit_to_any_file_of_a_program_is_seen() {
    let person = Person::with(&document("/a"));
    let flags = "--contract api.json --dir shop";
    fs::create_dir(person.path("shop")).unwrap();
    for path in ["/a", "/b", "/c"] {
        person.write("api.json", &document(path));
        assert_eq!([(); 3].map(|()| person.address(flags)), [path; 3]);
    }

    person.write("api.json", &document("/a").replace("#/components/schemas/Node", "node.json"));
    let help = || person.codegen(&format!("run --name shop {flags} -- items list --help")).unwrap();
    for field in ["width", "height"] {
        person.write("node.json", &json!({"type": "object", "properties": {field: {"type": "string"}}}).to_string());
        assert!(help().contains(&format!("--{field}")) && help().contains(&format!("--{field}")));
    }

    let action = json!({"target": "$.paths.*.post", "update": {"summary": "Overlaid"}});
    person.write("shop/overlay.yaml", &json!({"overlay": "1.0.0", "actions": [action]}).to_string());
    assert!(help().contains("Overlaid"));
    for word in ["ls", "all"] {
        let declared = format!("[[command]]\npath = '{word}'\noperation = 'items.list'\nexamples = ['{word}']");
        person.write("shop/commands/mine.toml", &declared);
        person.codegen(&format!("run --name shop {flags} -- {word} --help")).unwrap();
    }
    person.write("shop/commands/code.toml", "[[command]]\npath = 'x'\nabout = 'X'\nflow = 'x'\nexamples = ['x']");
    assert!(person.codegen(&format!("run --name shop {flags} -- x")).unwrap_err().contains("emit --cli"));

    fs::remove_file(person.path("api.json")).unwrap();
    assert!(person.codegen("run --name shop --contract api.json -- --help").unwrap_err().contains("api.json"));
}

#[test]
fn a_damaged_cache_is_made_anew() {
    let person = Person::with(&document("/a"));
    assert_eq!(person.address("--contract api.json"), "/a");
    let file = person.kept().into_iter().find(|path| path.extension().unwrap() == "program").unwrap();
    let (whole, mut random) = (fs::read(&file).unwrap(), fastrand::Rng::with_seed(1));
    let at = whole.windows(4).position(|bytes| bytes == b"\"/a\"").unwrap() + 2;
    for at in [0, 7, 20, at].into_iter().chain((0..8).map(|_| random.usize(..whole.len()))) {
        let mut changed = whole.clone();
        changed[at] ^= 3;
        for damaged in [&changed[..], &whole[..at]] {
            fs::write(&file, damaged).unwrap();
            assert_eq!(person.address("--contract api.json"), "/a");
        }
    }
}

#[test]
fn first_runs_at_the_same_time_all_work() {
    let person = Person::with(&document("/a"));
    std::thread::scope(|scope| {
        (0..6).for_each(|_| _ = scope.spawn(|| assert_eq!(person.address("--contract api.json"), "/a")));
    });
}

#[test]
fn a_url_is_fetched_again_only_on_request() {
    let (person, served) = (Person::with(""), Arc::new(Mutex::new((document("/a"), 0))));
    let state = served.clone();
    let serve = async move || {
        let mut state = state.lock().unwrap();
        state.1 += 1;
        state.0.clone()
    };
    let flags = format!("--contract {}/api.json", listen(Router::new().route("/api.json", get(serve))));
    assert_eq!(person.address(&flags), "/a");
    served.lock().unwrap().0 = document("/b");
    person.write("fix.json", r#"{"overlay": "1.0.0", "actions": [{"target": "$.info", "update": {"title": "X"}}]}"#);
    let overlaid = format!("{flags} --overlay fix.json");
    assert_eq!([person.address(&flags), person.address(&overlaid)], ["/a", "/a"]);
    assert_eq!(served.lock().unwrap().1, 1);

    let told = person.codegen(&format!("run --name shop {flags} --refresh")).unwrap();
    assert_eq!(told, "`items list` now calls POST /b, in place of POST /a.");
    assert_eq!([person.address(&flags), person.address(&overlaid)], ["/b", "/b"]);

    served.lock().unwrap().0 = "<html>Down for repairs".into();
    person.codegen(&format!("run --name shop {flags} --refresh")).unwrap_err().find("stays in use").unwrap();
    assert_eq!(person.address(&flags), "/b");
    assert_eq!(served.lock().unwrap().1, 3);
}

#[test]
fn a_link_replaces_only_a_link() {
    let person = Person::with(&document("/a"));
    person.write("it's $(here).json", &document("/b"));
    person.codegen("link shop --contract api.json").unwrap();
    assert!(person.command("link shop --contract").arg("it's $(here).json").output().unwrap().status.success());
    let mut shop = Command::new(person.path(".local/bin/shop"));
    shop.args(["items", "list", "--api-url", "http://127.0.0.1:9", "--dry-run", "--jq", ".url"]);
    assert_eq!(shop.env_clear().env("HOME", person.0.path()).output().unwrap().stdout, b"http://127.0.0.1:9/b\n");

    person.write(".local/bin/mine", "mine");
    assert!(person.codegen("link mine --contract api.json").unwrap_err().contains("another program"));
    assert_eq!(fs::read(person.path(".local/bin/mine")).unwrap(), b"mine");
    person.write("tools/git", "git");
    let hiding = person.command("link git --contract api.json").env("PATH", person.path("tools")).output().unwrap();
    assert!(!hiding.status.success() && !person.path(".local/bin/git").exists());
    person.codegen("link ../out --contract api.json").unwrap_err();
}

#[test]
fn what_is_relative_is_relative_to_the_address_that_answered() {
    let whole = document("/a").replace("#/components/schemas/Node", "node.json").replacen(
        '{',
        r#"{"servers":[{"url":"./api"}],"#,
        1,
    );
    let node = r#"{"type": "object", "properties": {"width": {"type": "string"}}}"#;
    let files =
        Router::new().route("/v2/api.json", get(async move || whole)).route("/v2/node.json", get(async move || node));
    let far = listen(files);
    let target = Arc::new(Mutex::new(format!("{far}/v2/api.json")));
    let state = target.clone();
    let near = listen(Router::new().fallback(async move || Redirect::temporary(&state.lock().unwrap())));
    let (person, run) = (Person::with(""), format!("run --name shop --contract {near}/latest.json"));
    for _ in 0..2 {
        let printed = person.codegen(&format!("{run} -- items list --width 1 --dry-run --jq .url")).unwrap();
        assert_eq!(printed.lines().next().unwrap(), format!("{far}/v2/api/a"));
    }

    let moved = listen(Router::new().fallback(async || document("/a")));
    *target.lock().unwrap() = moved.clone();
    let told = person.codegen(&format!("{run} --refresh")).unwrap();
    assert!(told.contains(&format!("address was {far}/v2/api, and is now {moved}.")), "{told}");
    assert!(told.contains("`items list` no longer takes --width; now takes --depth, --inner"), "{told}");
}

#[test]
fn a_file_runs_where_no_cache_can_be_written() {
    let person = Person::with(&document("/a"));
    person.write(".cache", "not a folder");
    assert_eq!(person.address("--contract api.json"), "/a");
}

#[test]
fn an_operation_with_no_summary_is_called_by_its_name() {
    let person = Person::with(&document("/a").replace("post", "delete").replace("list", "emptyShelf"));
    let line = "run --name shop --contract api.json -- items empty-shelf --api-url http://127.0.0.1:9";
    assert!(person.codegen(line).unwrap_err().contains("Error: Empty shelf? (DELETE /a)"));
}

#[test]
fn a_changed_document_renames_no_command() {
    let person = Person::with(&reads(&[("/b", "listItems", Value::Null)]).to_string());
    let list = format!("-- items list --api-url {} --jq .[0]", echo());
    let asked = |flags: &str| person.codegen(&format!("run --name shop {flags} {list}")).unwrap();
    let flags = "--contract api.json";
    assert_eq!(asked(flags), "/b");
    // Read afresh, this would give `items list` to the newcomer.
    person.write("api.json", &reads(&[("/a", "list", Value::Null), ("/b", "browse", Value::Null)]).to_string());
    assert_eq!(asked(flags), "/b");
    fs::remove_dir_all(person.path(".cache")).unwrap();
    assert_eq!(asked(flags), "/b");

    person.write("mine.toml", "[operations]\n'GET /a' = { method = 'items.list', command = 'items list' }");
    assert_eq!(asked(&format!("{flags} --names mine.toml")), "/a");
    assert_eq!(asked(flags), "/b");

    let told = person.codegen("link shop --contract api.json").unwrap();
    let pins =
        told.lines().find_map(|line| line.strip_prefix("Their names are pinned in ")?.strip_suffix('.')).unwrap();
    fs::write(pins, "[operations").unwrap();
    assert!(person.shop("--help").unwrap_err().contains(pins));
    fs::remove_file(pins).unwrap();
    assert_eq!(asked(flags), "/a");
}

#[test]
fn a_name_moves_with_its_operation_and_waits_for_one_that_has_gone() {
    let person = Person::with("");
    fs::create_dir(person.path("below")).unwrap();
    let list = format!("-- items list --api-url {} --jq .[0]", echo());
    let asked = |contract: &str, operations: &[(&str, &str, Value)]| {
        person.write("api.json", &reads(operations).to_string());
        person.codegen(&format!("run --name shop --contract {contract} {list}")).ok()
    };
    let (usurper, moved) = (("/all", "list", Value::Null), ("/v2/items", "listItems", Value::Null));
    assert_eq!(asked("api.json", &[("/items", "listItems", Value::Null)]).unwrap(), "/items");
    assert_eq!(asked("below/../api.json", &[usurper.clone(), moved.clone()]).unwrap(), "/v2/items");
    assert_eq!(asked("api.json", &[("/other", "listItem", Value::Null), usurper.clone()]), None);
    assert_eq!(asked("api.json", &[usurper, moved]).unwrap(), "/v2/items");
}

#[test]
fn a_refreshed_url_renames_no_command() {
    let (person, served) = (Person::with(""), Arc::new(Mutex::new(document("/a"))));
    let state = served.clone();
    let flags = format!("--contract {}", listen(Router::new().fallback(async move || state.lock().unwrap().clone())));
    assert_eq!(person.address(&flags), "/a");
    *served.lock().unwrap() = document("/a").replace("list", "browse").replace("items", "goods");
    assert_eq!(person.codegen(&format!("run --name shop {flags} --refresh")).unwrap(), "No command has changed.");
    assert_eq!(person.address(&flags), "/a");
}

#[test]
fn only_a_link_installs_completion() {
    let person = Person::with(&document("/a"));
    assert!(person.shop("completions bash --install").unwrap_err().contains("beakr-codegen link shop"));
    assert!(!person.path(".bashrc").exists());
    person.codegen("link shop --contract api.json").unwrap();
    let mut shop = Command::new(person.path(".local/bin/shop"));
    shop.args(["completions", "bash", "--install"]).env_clear().env("HOME", person.0.path());
    assert!(shop.output().unwrap().status.success() && person.path(".bash_completions/shop.sh").exists());
}

#[test]
fn a_link_takes_no_word_of_the_shell_and_says_what_it_replaced() {
    let person = Person::with(&document("/a"));
    for name in ["cd", "if", "time"] {
        assert!(person.codegen(&format!("link {name} --contract api.json")).unwrap_err().contains("shell"));
    }
    let far = listen(Router::new().fallback(async || document("/b")));
    for _ in 0..2 {
        assert!(!person.codegen(&format!("link shop --contract {far}/api?key=secret")).unwrap().contains("Replaced"));
    }
    let told = person.codegen("link shop --contract api.json").unwrap();
    assert!(told.contains(&format!("Replaced the link that had --contract {far}/api.\n")), "{told}");
}

#[test]
fn a_folders_overlay_is_read_under_each_ending() {
    let person = Person::with(&document("/a"));
    for name in ["overlay.yaml", "overlay.yml", "overlay.json"] {
        let action = json!({"target": "$.paths.*.post", "update": {"summary": format!("From {name}")}});
        person.write(&format!("shop/{name}"), &json!({"overlay": "1.0.0", "actions": [action]}).to_string());
        let help = person.codegen("run --name shop --contract api.json --dir shop -- items list --help").unwrap();
        assert!(help.contains(&format!("From {name}")), "{help}");
    }
}

#[test]
fn a_program_that_is_long_unused_is_dropped_and_its_document_kept() {
    let person = Person::with(&document("/a"));
    let far = format!("--contract {}", listen(Router::new().fallback(async || document("/b"))));
    assert_eq!([person.address(&far), person.address("--contract api.json")], ["/b", "/a"]);
    for path in person.kept() {
        fs::File::options().write(true).open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    person.address("--contract api.json");
    person.codegen("run --name other --contract api.json -- --help").unwrap();
    let count = |kind: &str| person.kept().iter().filter(|path| path.extension().unwrap() == kind).count();
    assert_eq!([count("program"), count("documents")], [2, 1]);
}

#[test]
fn a_wrong_x_paging_costs_only_the_paging_of_its_operation() {
    let page = json!([{"name": "page", "in": "query", "schema": {"type": "integer"}}]);
    let wrong = json!({"parameters": page, "x-paging": {"style": "page", "input": "paeg"}});
    let person =
        Person::with(&reads(&[("/a", "list", wrong), ("/b", "other", json!({"parameters": page}))]).to_string());
    let told = person.codegen("link shop --contract api.json").unwrap();
    assert!(told.contains("Warning: #/paths/~1a/get/x-paging: the operation has no input \"paeg\""), "{told}");
    let list = format!("items list --api-url {} --page 2 --jq .[0]", echo());
    assert_eq!(person.shop(&list).unwrap(), "/a?page=2");
    assert!(person.shop(&format!("{list} --all")).unwrap_err().contains("--all"));
    assert!(person.shop("items other --help").unwrap().contains("--all"));
}

#[test]
fn an_operations_relative_server_is_followed_or_has_to_be_mapped() {
    let (person, here) = (Person::with(""), echo());
    let place = |first: &str, own: &str| {
        let mut document = reads(&[("/a", "list", json!({"servers": [{"url": own}]}))]);
        document["servers"] = json!([{"url": first}]);
        person.write("api.json", &document.to_string());
    };
    let list = format!("items list --api-url {here}/v1 --jq .[0]");
    place(&format!("{here}/v1"), "/v2");
    assert_eq!(person.shop(&list).unwrap(), "/v2/a");
    place(&format!("{here}/v1"), "../v2");
    person.shop(&list).unwrap_err();
    place("/v1", "/v1/");
    assert_eq!(person.shop(&list).unwrap(), "/v1/a");
    for (own, named) in [("/v2", "{host}/v2"), ("/", "{host}"), ("http://{where}/v2", "http://{where}/v2")] {
        place("/v1", own);
        assert!(person.shop(&list).unwrap_err().contains(&format!("--map-server {named}=URL")), "{own}");
        assert_eq!(person.shop(&format!("{list} --map-server {named}={here}/v3")).unwrap(), "/v3/a");
        assert!(person.codegen("link shop --contract api.json").unwrap().contains("has to map it"));
    }
}

#[test]
fn a_variable_maps_servers_and_the_flag_wins_over_it() {
    let own = |url: &str| json!({"servers": [{"url": url}]});
    let document = reads(&[("/a", "list", own("http://127.0.0.1:1")), ("/b", "other", own("http://127.0.0.1:2/up"))]);
    let (person, here) = (Person::with(&document.to_string()), echo());
    let asked = |words: &str| {
        let mut shop = person.command(&format!("run --name shop --contract api.json -- items {words} --jq .[0]"));
        shop.env("SHOP_SERVERS", format!("http://127.0.0.1:1={here}/one, http://127.0.0.1:2={here}/two"));
        String::from_utf8(shop.env("SHOP_BASE_URL", &here).output().unwrap().stdout).unwrap()
    };
    let flagged = format!("list --map-server http://127.0.0.1:1={here}/three");
    assert_eq!(["list", "other", &flagged].map(asked), ["/one/a\n", "/two/up/b\n", "/three/a\n"]);
}

#[test]
fn a_tool_sends_what_the_document_refuses_only_when_unchecked() {
    let depth = json!([{"name": "depth", "in": "query", "schema": {"type": "integer", "maximum": 5}}]);
    let (person, here) = (Person::with(&reads(&[("/a", "list", json!({"parameters": depth}))]).to_string()), echo());
    let call = |words: &str| {
        let mut server = person.command(&format!("run --name shop --contract api.json -- {words} --api-url {here}"));
        let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut output) =
            (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        let list = json!({"name": "items_list", "arguments": {"depth": 6}});
        let [_, result] = [("initialize", hello), ("tools/call", list)].map(|(method, params)| {
            writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).unwrap();
            output.next().unwrap().unwrap().parse::<Value>().unwrap()["result"].take()
        });
        drop(input);
        assert!(server.wait().unwrap().success());
        (result["isError"] == true, result["content"][0]["text"].as_str().unwrap().contains("/a?depth=6"))
    };
    assert_eq!(["mcp", "mcp --unchecked"].map(call), [(true, false), (false, true)]);
}

#[test]
fn a_list_is_paged_by_inputs_in_brackets() {
    let rows = async |Query(asked): Query<HashMap<String, usize>>| {
        let size = asked.get("page[size]").copied().unwrap_or(2);
        let start = asked.get("page[number]").map_or(0, |number| (number - 1) * size);
        Json(Vec::from_iter((0..7).skip(asked.get("page[offset]").copied().unwrap_or(start)).take(size)))
    };
    let (here, count) = (listen(Router::new().fallback(rows)), json!({"type": "integer", "minimum": 1}));
    let plain = |name: &str| json!({"name": name, "in": "query", "schema": {"type": "integer"}});
    let deep = json!({"name": "page", "in": "query", "style": "deepObject", "schema": {"properties": {"number": count, "size": count}}});
    for parameters in [json!([deep]), json!([plain("page[offset]"), plain("page[size]")])] {
        let person = Person::with(&reads(&[("/a", "list", json!({"parameters": parameters}))]).to_string());
        let list = |flags: &str| person.shop(&format!("items list --api-url {here} --jq .[] {flags}")).unwrap();
        assert_eq!(["--all", "--all --page-size 3"].map(list), ["0\n1\n2\n3\n4\n5\n6"; 2], "{parameters}");
        assert!(list("--page-size 3").starts_with("0\n1\n2") && !list("--page-size 3").contains("\n3"));
    }
}
