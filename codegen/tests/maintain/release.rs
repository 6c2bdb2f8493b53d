//! A rehearsal of two releases, with a changed contract between them.

use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has, with_widgets};

#[test]
fn a_changed_contract_goes_through_regen_plan_apply_check_and_record() {
    let scratch = Scratch::checkout();
    let (first, second) = ("0.7.0", "0.8.0");
    let quoted = |version| format!("version = \"{version}\"");
    scratch.replace("Cargo.toml", &quoted(env!("CARGO_PKG_VERSION")), &quoted(first));
    scratch.write("CHANGELOG.md", "# Changelog\n\n## Unreleased\n\n### CLI and SDK\n\n- Everything.\n");
    let plan = || serde_json::from_str::<Value>(&scratch.ok("release plan --json")).unwrap();

    let initial = plan();
    assert_eq!([&initial["bump"], &initial["released"]], [&json!("initial"), &Value::Null]);
    let faults = scratch.fails("release record");
    assert_has(&faults, "Cargo.lock has a version other than 0.7.0");
    assert_has(&faults, "CHANGELOG.md has no section for 0.7.0");
    scratch.ok("release apply --date 2026-01-01");
    scratch.ok("release record");
    assert_has(&scratch.fails("release apply"), "the contract has not changed");

    let mut changed = with_widgets();
    changed["components"]["schemas"]["ProjectCreate"]["properties"]["name"]["maxLength"] = 3.into();
    scratch.write("new.json", changed.to_string());
    assert_has(&scratch.ok("snapshot refresh new.json"), "Bump: **major**");
    assert_has(&scratch.read("snapshots/names.toml"), "command = \"widgets create-widget\"");
    assert_has(&scratch.read("docs/reference/api.md"), "beakr api widgets create-widget");
    scratch.ok("reference --check");
    scratch.replace("docs/reference/api.md", "create-widget", "edited");
    assert_has(&scratch.fails("reference --check"), "is stale in api.md");
    let planned = plan();
    assert_eq!([&planned["bump"], &planned["released"], &planned["required_at_least"]], ["major", first, second]);
    assert_eq!(planned["breaking_changes"][0]["field"], "body.name");
    assert_has(&scratch.fails("release check"), "needs at least version 0.8.0");

    scratch.replace("CHANGELOG.md", "# Changelog\n", "# Changelog\n\n## Unreleased\n\n### CLI and SDK\n\n- By hand.\n");
    let lock = scratch.read("Cargo.lock");
    scratch.ok("release apply --date 2026-02-02");
    let moved = lock.lines().zip(scratch.read("Cargo.lock").lines()).filter(|(was, is)| was != is).count();
    assert_eq!(moved, lock.matches("name = \"beakr-").count());
    assert_has(&scratch.read("Cargo.toml"), "beakr-sdk = { path = \"sdk\", version = \"0.8.0\" }");
    assert_has(&scratch.read("cli/plugin/.claude-plugin/plugin.json"), "\"version\": \"0.8.0\"");
    let notes = scratch.ok("release notes");
    assert_has(
        &notes,
        "### CLI and SDK\n\n- By hand.\n\n### Breaking API changes\n\n- `POST /v1/projects` `body.name`:",
    );
    assert_has(&scratch.read("CHANGELOG.md"), "## beakr 0.7.0 (2026-01-01)\n\n### CLI and SDK\n\n- Everything.\n");

    assert_has(&scratch.fails("release check --tag v0.9.0"), "tag v0.8.0");
    scratch.replace("CHANGELOG.md", "The operation is new.", "Something else.");
    assert_has(&scratch.fails("release check"), "CHANGELOG.md lacks \"- `POST /v1/widgets`");
    scratch.ok("release apply --date 2026-02-02");
    scratch.ok("release check --tag v0.8.0");
    scratch.ok("release record");
    let settled = plan();
    assert_eq!([&settled["bump"], &settled["released"]], ["none", second]);

    // A command is promised too, though the contract has not moved.
    std::fs::remove_file(scratch.path("cli/commands/update.toml")).unwrap();
    assert_has(&scratch.ok("release plan"), "- The command `beakr update` is gone.");
    assert_has(&scratch.fails("release check"), "needs at least version 0.9.0");
}
