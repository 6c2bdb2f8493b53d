//! What `run` and `link` keep, and when they read it again.

use std::{
    fs,
    path::PathBuf,
    process::Command,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use axum::{Router, response::Redirect, routing::get};
use serde_json::json;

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
