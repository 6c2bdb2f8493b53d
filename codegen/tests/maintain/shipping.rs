//! The verbs in an emitted crate, run in its folder.

use std::fs;

use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, document};

/// `POST /things`, with a `limit` of at most this.
fn things(most: u32) -> Value {
    let limit = json!({"name": "limit", "in": "query", "schema": {"type": "integer", "maximum": most}});
    document(json!({"operationId": "add", "tags": ["things"], "parameters": [limit]}), json!({}))
}

/// A crate at the root of its folder, released as 0.1.0.
fn released(flags: &str) -> Scratch {
    let scratch = Scratch::empty();
    scratch.write("api.json", things(100).to_string());
    scratch.ok(format!("emit --contract api.json --out . {flags}").trim());
    assert_has(&scratch.ok("release plan"), "initial");
    scratch.fails("release record");
    scratch.ok("release apply");
    scratch.ok("release record");
    scratch
}

fn bump(scratch: &Scratch) -> Value {
    serde_json::from_str::<Value>(&scratch.ok("release plan --json")).unwrap()["bump"].clone()
}

#[test]
fn each_new_document_moves_the_version_as_far_as_it_must() {
    let scratch = released("--cli things");
    assert_eq!(bump(&scratch), "none");
    assert_has(&scratch.ok("snapshot diff"), "up to date");
    assert_has(&scratch.ok("snapshot refresh"), "No file changed");
    scratch.replace("Cargo.toml", "0.1.0", "1.4.0");
    scratch.ok("emit");
    scratch.ok("release apply");
    scratch.ok("release record");

    let mut larger = things(100);
    larger["paths"]["/others"] = json!({"get": {"operationId": "list", "tags": ["others"]}});
    for (next, bump, version) in [(larger, "minor", "1.5.0"), (things(50), "major", "2.0.0")] {
        scratch.write("api.json", next.to_string());
        assert_has(&scratch.fails("snapshot diff"), &format!("**{bump}**"));
        scratch.ok("snapshot refresh");
        assert_has(&scratch.fails("release check"), version);
        scratch.ok("release apply");
        for gate in ["verify", "reference --check", &format!("release check --tag v{version}"), "release record"] {
            scratch.ok(gate);
        }
        assert_has(&scratch.read("runtime/cli/Cargo.toml"), &format!("version = \"{version}\""));
        assert_has(&scratch.read("CHANGELOG.md"), &format!("## things-sdk {version}"));
    }
    assert_has(&scratch.ok("release notes"), "`things others list`");
    assert!(!scratch.path("src/api/others.rs").exists());
}

#[test]
fn an_edit_by_hand_stops_every_gate() {
    for (file, from, said) in [
        ("snapshots/openapi.json", "100", "openapi.json has changed"),
        ("snapshots/release-base/openapi.json", "100", "release-base/openapi.json has changed"),
        ("src/operations.catalog", "100", "run `beakr-codegen emit`"),
        ("runtime/sdk/src/lib.rs", "mod", "run `beakr-codegen emit`"),
    ] {
        let scratch = released("");
        scratch.replace(file, from, "7");
        for gate in ["verify", "release plan", "release check", "release apply --bump patch", "release record"] {
            assert_has(&scratch.fails(gate), said);
        }
        if file.starts_with("snapshots") {
            assert_has(&scratch.fails("snapshot refresh"), said);
            scratch.ok("pin");
        } else {
            scratch.ok("emit");
        }
        scratch.ok("verify");
        fs::remove_dir_all(scratch.path("snapshots/release-base")).unwrap();
        assert_has(&scratch.fails("pin"), "is missing");
    }
}

#[test]
fn what_the_crate_changes_in_rust_or_in_its_variables_is_major_though_the_document_is_the_same() {
    let scratch = released("");
    scratch.ok("emit --cli things");
    assert_eq!(bump(&scratch), "minor");
    scratch.ok("emit --cli thingsctl");
    assert_eq!(bump(&scratch), "major");

    let scratch = released("");
    scratch.replace("Cargo.toml", "[lib]", "[lib]\nname = 'things'");
    scratch.ok("emit");
    assert_eq!(bump(&scratch), "major");

    let scratch = Scratch::empty();
    let id = json!({"name": "id", "in": "query", "schema": {"type": "string", "format": "uuid"}});
    scratch.write("api.json", document(json!({"parameters": [id]}), json!({})).to_string());
    ["emit --contract api.json --out .", "release apply", "release record"].iter().for_each(|it| _ = scratch.ok(it));
    scratch.write("names.toml", format!("text = ['uuid']\n{}", scratch.read("names.toml")));
    scratch.ok("emit");
    assert_eq!(bump(&scratch), "major");
}

#[test]
fn a_candidate_may_hold_what_its_release_may_and_is_no_base() {
    let scratch = released("");
    scratch.write("api.json", things(50).to_string());
    scratch.ok("snapshot refresh");
    scratch.replace("Cargo.toml", "0.1.0", "0.2.0-rc.1");
    scratch.ok("emit");
    assert_has(&scratch.ok("release apply"), "The next release is 0.2.0-rc.1.");
    assert_has(&scratch.ok("release record"), "not recorded");
    assert_eq!(bump(&scratch), "major");
}

#[test]
#[ignore = "needs git"]
fn a_change_after_a_tag_waits_until_that_release_is_recorded() {
    let scratch = released("");
    let git = |line: &str| {
        let mut git = std::process::Command::new("git");
        git.args(["-c", "user.name=A", "-c", "user.email=a@example.com"]).args(line.split(' '));
        assert!(git.env("GIT_CONFIG_GLOBAL", "none").current_dir(scratch.path("")).output().unwrap().status.success());
    };
    let refresh = |most| {
        scratch.write("api.json", things(most).to_string());
        scratch.ok("snapshot refresh");
    };
    refresh(200);
    scratch.ok("release apply");
    ["init", "add --all", "commit --message Release", "tag v0.2.0"].into_iter().for_each(git);
    scratch.ok("release check --tag v0.2.0");
    refresh(100);
    for verb in ["release plan", "release apply", "release check", "release record"] {
        assert_has(&scratch.fails(verb), "v0.2.0: is tagged and not recorded");
    }
    refresh(200);
    scratch.ok("release record");
    refresh(100);
    assert_eq!(bump(&scratch), "major");
}

#[test]
fn an_overlay_or_a_name_that_the_owner_changes_counts_as_a_change() {
    let scratch = released("");
    let overlay = json!({"overlay": "1.0.0", "actions": [{"target": "$..schema", "update": {"maximum": 5}}]});
    scratch.write("overlay.json", overlay.to_string());
    assert_has(&scratch.fails("verify"), "operations.catalog");
    scratch.ok("emit");
    assert_eq!(bump(&scratch), "major");
    fs::remove_file(scratch.path("overlay.json")).unwrap();
    scratch.ok("emit");
    assert_eq!(bump(&scratch), "none");

    scratch.replace("names.toml", "things.add\"", "things.make\"");
    assert_has(&scratch.fails("reference --check"), "sdk.md");
    scratch.ok("emit");
    assert_eq!(bump(&scratch), "major");
}

#[test]
fn what_was_given_from_outside_the_crate_is_still_there_once_that_has_gone() {
    let scratch = Scratch::empty();
    let mut split = things(100);
    scratch.write("given/limit.json", split["paths"]["/things"]["post"]["parameters"][0].take().to_string());
    split["paths"]["/things"]["post"]["parameters"][0] = json!({"$ref": "limit.json"});
    scratch.write("given/api.json", split.to_string());
    scratch.write("given/fix.yaml", "overlay: 1.0.0\nactions: [{target: $.info, update: {title: Mended}}]");
    scratch.write("sdk/own.yaml", "overlay: 1.0.0\nactions: [{target: $..post, update: {summary: First}}]");
    scratch.ok("emit --contract given/api.json --out sdk --overlay given/fix.yaml --overlay sdk/own.yaml --names sdk/pins.toml");
    fs::remove_dir_all(scratch.path("given")).unwrap();
    fs::rename(scratch.path("sdk"), scratch.path("moved")).unwrap();
    scratch.ok("--snapshot moved/snapshots verify");

    scratch.replace("moved/own.yaml", "First", "Second");
    scratch.fails("--snapshot moved/snapshots verify");
    scratch.ok("emit --out moved");
    for part in ["Mended", "Second", "limit"] {
        assert_has(&scratch.read("moved/src/operations.catalog"), part);
    }
    assert!(!scratch.path("moved/names.toml").exists());
    assert!(!scratch.read("moved/snapshots/manifest.json").contains(scratch.path("").to_str().unwrap()));
}

#[test]
fn emitting_again_keeps_what_the_owner_edited_added_or_deleted() {
    let scratch = released("--cli things");
    let edited = ["README.md", "CHANGELOG.md", "Cargo.toml", "names.toml", ".gitignore", ".github/workflows/ci.yml"];
    for file in edited {
        scratch.write(file, scratch.read(file) + "# Mine.\n");
    }
    let own = ["tests/smoke.rs", "docs/reference/sdk.md", "docs/reference/notes.md", "src/custom.rs"];
    own.iter().for_each(|file| scratch.write(file, "// Mine.\n"));
    fs::remove_file(scratch.path(".github/workflows/drift.yml")).unwrap();
    scratch.write("api.json", things(50).to_string());
    scratch.ok("emit --contract api.json --cli things");
    edited.iter().chain(&own).for_each(|file| assert_has(&scratch.read(file), "Mine."));
    assert!(!scratch.path(".github/workflows/drift.yml").exists());
    assert_has(&scratch.read("src/lib.rs"), "mod custom;");
    assert_has(&scratch.read("docs/reference/commands.md"), "at most 50");
}

#[test]
fn another_apis_document_and_a_folder_of_the_owners_are_refused() {
    let scratch = released("");
    scratch.write("other.json", things(1).to_string().replace("/things", "/x").replace("Things", "Other"));
    assert_has(&scratch.fails("snapshot refresh other.json"), "not a version");
    scratch.write("sdk/snapshots/mine.snap", "Mine.");
    assert_has(&scratch.fails("emit --contract api.json --out sdk"), "was not generated");
    assert_has(&Scratch::empty().fails("verify"), "no crate that has a snapshot");
}
