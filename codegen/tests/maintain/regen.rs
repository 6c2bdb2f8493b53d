//! `beakr-codegen snapshot refresh` and `snapshot diff`.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    process::Command,
    thread,
};

use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, public, with_widgets};

const UNDOCUMENTED: &str = "snapshots/beakr-engine/docs/api/cli-private-openapi.json";

/// The engine's internal contract: what is allowlisted, with one more schema in use, and much that is not ours to commit.
fn internal(scratch: &Scratch) -> Value {
    let mut document = scratch.json(UNDOCUMENTED);
    let reference = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let takes = |name| json!({"parameters": [{"name": "extra", "in": "query", "schema": reference(name)}]});
    document["paths"]["/v1/secret"] = json!({"get": takes("Secret")});
    document["paths"]["/v1/changes"]["delete"] = takes("Secret");
    document["paths"]["/v1/changes"]["parameters"] = takes("Outer")["parameters"].take();
    document["components"]["schemas"]["Secret"] = json!({"type": "string"});
    document["components"]["schemas"]["Outer"] = json!({"type": "array", "items": reference("Inner")});
    document["components"]["schemas"]["Inner"] = json!({"type": "string"});
    document
}

#[test]
fn a_checkout_gives_both_documents_and_its_commit() {
    let scratch = Scratch::snapshot();
    let (internal, mut public) = (internal(&scratch), public());
    public["paths"]["/v1/auth/config"] = internal["paths"]["/v1/auth/config"].clone();
    scratch.write("engine/docs/api/public-openapi.json", public.to_string());
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.args("-c user.name=Test -c user.email=test@example.com".split(' ')).args(arguments.split(' '));
        let output = git.current_dir(scratch.path("engine")).env("GIT_CONFIG_GLOBAL", scratch.path("none")).output();
        output.ok().map(|output| String::from_utf8(output.stdout).unwrap().trim().to_owned())
    };
    git("init").and(git("add ."));
    git("commit -m Start");
    scratch.write("engine/docs/api/internal-openapi.json", internal.to_string());

    assert_has(&scratch.fails("snapshot diff engine"), "The snapshot is stale");
    assert_has(&scratch.ok("snapshot refresh engine"), "GET /v1/auth/config is now documented");
    assert_has(&scratch.ok("snapshot diff engine"), "up to date");
    assert_has(&scratch.ok("verify"), "GET /v1/auth/config is now documented");

    let kept = scratch.read(UNDOCUMENTED);
    assert!(kept.contains("\"Inner\"") && !kept.contains("schemas/Secret") && !kept.contains("\"Secret\""));
    assert!(!kept.contains("/v1/secret"));
    // Where git is not installed, the commit is unknown to both sides.
    let (origin, commit) = (&scratch.json("snapshots/manifest.json")["origin"], git("rev-parse HEAD"));
    assert_eq!(
        (&origin["engine_commit"], &origin["uncommitted_changes"]),
        (&json!(commit), &json!(commit.map(|_| true)))
    );
}

#[test]
fn an_internal_contract_never_passes_for_the_public_one() {
    let scratch = Scratch::snapshot();
    scratch.write("all.json", internal(&scratch).to_string());
    scratch.ok("snapshot refresh all.json");
    assert!(scratch.json("snapshots/beakr-engine/docs/api/public-openapi.json") == public());
    assert!(scratch.read(UNDOCUMENTED).contains("\"Inner\""));
    scratch.write("engine/docs/api/public-openapi.json", scratch.read("all.json"));
    assert_has(&scratch.fails("snapshot refresh engine"), "holds the undocumented operations");
}

#[test]
fn a_url_is_recorded_without_its_secrets() {
    let (scratch, listener) = (Scratch::snapshot(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for (status, body) in [("404 Not Found", String::new()), ("200 OK", with_widgets().to_string())] {
            let mut stream = listener.accept().unwrap().0;
            BufReader::new(&stream).lines().map(Result::unwrap).find(String::is_empty);
            write!(stream, "HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
        }
    });
    let command = format!("snapshot refresh http://ana:pass@{address}/openapi.json?key=k");
    assert_has(&scratch.fails(&command), "404");
    assert_has(&scratch.ok(&command), "`POST /v1/widgets`: The operation is new.");
    assert_eq!(scratch.json("snapshots/manifest.json")["origin"]["source"], format!("http://{address}/openapi.json"));
}

#[test]
fn a_failure_changes_nothing() {
    let scratch = Scratch::checkout();
    let before = (scratch.contents("snapshots"), scratch.contents("docs"));
    let (mut dangling, mut unfit, mut short) = (public(), public(), internal(&scratch));
    dangling["components"]["schemas"].as_object_mut().unwrap().remove("ProjectCreate");
    unfit["paths"]["/v1/conversations/search"]["get"]["parameters"] = json!([]);
    short["paths"].as_object_mut().unwrap().remove("/v1/changes");
    for (text, reason) in [
        (public().to_string()[..500].to_owned(), "line 1 column"),
        (json!({"openapi": "3.1.0", "paths": {"/pets": {}}}).to_string(), "not a version of this API's contract"),
        (dangling.to_string(), "leads to nothing"),
        (unfit.to_string(), "conversations.toml"),
        (short.to_string(), "GET /v1/changes is in neither document"),
    ] {
        scratch.write("new.json", text);
        assert_has(&scratch.fails("snapshot refresh new.json"), reason);
        assert!((scratch.contents("snapshots"), scratch.contents("docs")) == before, "{reason}");
    }
}
