//! A tool declaration that no longer fits the contract is refused, by file and name.

use beakr_codegen::{emit::mcp, snapshot::Snapshot};

const SOUND: &str = r#"
tier = "eager"

[[tool]]
name = "new_project"
title = "Create a project"
description = "Creates one."
operations = ["projects.create", "projects.list"]
example = { title = "Launch" }
parameters = [{ name = "title", field = "name", required = true }, { name = "limit", default = 5, max = 9000 }]
"#;

#[test]
fn a_declaration_is_held_to_the_contract() {
    let api = Snapshot::load(beakr_contract::dir()).unwrap().api().unwrap();
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("tool-declarations");
    std::fs::create_dir_all(&folder).unwrap();
    let read = |text: &str| {
        std::fs::write(folder.join("mine.toml"), text).unwrap();
        mcp::Server::load(&api, &folder)
    };
    let schema = read(SOUND).unwrap().tools[0].listing(&mcp::App::default(), false)["inputSchema"].take();
    assert_eq!(schema["properties"]["title"]["type"], "string");
    assert_eq!(schema["properties"]["limit"]["maximum"], 200, "the contract's bound wins");

    let faults = [
        ("projects.create", "projects.make", "the contract has no operation projects.make"),
        (r#"field = "name""#, r#"field = "nome""#, "parameter title: none of the tool's operations has a field nome"),
        (r#"field = "name""#, r#"field = "description""#, "nothing fills the required field name"),
        ("default = 5", "default = 0", "parameter limit: its default of 0 is outside its limits"),
        ("max = 9000", r#"aliases = ["title"]"#, "two parameters answer to title"),
        ("{ title =", "{ name =", "its example has name, which is not a parameter"),
        ("max = 9000", r#"replaces = "name""#, "it has no parameter name"),
        ("example =", "one_of = [\"gone\"]\nexample =", "it has no parameter gone"),
        ("example =", "prefer = \"projects.get\"\nexample =", "what it prefers must be among its `operations`"),
        ("title = \"Create a project\"", "", "it needs `title` and `description`"),
        ("example =", "hints = [\"read_only\"]\nexample =", "it is marked read_only, but projects.create is a write"),
    ];
    for (from, to, problem) in faults {
        let error = read(&SOUND.replace(from, to)).unwrap_err().to_string();
        assert!(error.ends_with(&format!("mine.toml: tool new_project: {problem}")), "{error}");
    }
}

#[test]
fn a_write_is_destructive_unless_it_is_declared_additive() {
    let api = Snapshot::load(beakr_contract::dir()).unwrap().api().unwrap();
    for (hints, expected) in [("[]", true), (r#"["idempotent"]"#, true), (r#"["additive"]"#, false)] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("mine.toml"), format!("{SOUND}hints = {hints}")).unwrap();
        let server = mcp::Server::load(&api, folder.path()).unwrap();
        let listing = server.tools[0].listing(&server.app, false);
        assert_eq!(listing["annotations"]["destructiveHint"], expected, "{hints}");
    }
}
