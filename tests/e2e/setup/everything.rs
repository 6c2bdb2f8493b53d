//! `setup` and `install`, and the plugin that ships the same things.

use std::{collections::BTreeMap, fs, path::Path};

use beakr_tests::{KEY, Mock};

use super::{program, read_json};
use crate::sandbox;

/// Every file below `folder`, but for our own state.
fn files(folder: &Path) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != ".beakr") {
        let name = entry.file_name().into_string().unwrap();
        match fs::read_to_string(entry.path()) {
            Ok(text) => _ = found.insert(name, text),
            Err(_) => {
                found.extend(files(&entry.path()).into_iter().map(|(path, text)| (format!("{name}/{path}"), text)))
            }
        }
    }
    found
}

#[test]
fn setup_connects_the_hosts_that_it_finds_and_uninstall_undoes_it() {
    let mock = Mock::start();
    let sandbox = sandbox().api(&mock);
    sandbox.write(sandbox.home(".claude/settings.json"), "{\r\n  \"hooks\": {}\r\n}");
    sandbox.write(sandbox.home(".codex/AGENTS.md"), "Be brief.");
    sandbox.write(sandbox.home(".cursor/mcp.json"), "{\"mcpServers\": {}}\n");
    let before = files(&sandbox.home(""));
    sandbox.run("setup --hooks --dry-run").ok();
    assert_eq!(files(&sandbox.home("")), before);

    sandbox.run("setup").ok();
    let written: Vec<_> =
        files(&sandbox.home("")).into_iter().filter(|(path, text)| before.get(path) != Some(text)).collect();
    assert_eq!(
        written.iter().map(|(path, _)| path).collect::<Vec<_>>(),
        [
            ".claude/.claude.json",
            ".claude/commands/kb-audit.md",
            ".claude/commands/kb-research.md",
            ".claude/commands/kb-search.md",
            ".claude/commands/kb-write.md",
            ".claude/skills/beakr/SKILL.md",
            ".codex/config.toml",
            ".codex/skills/beakr/SKILL.md",
            ".cursor/mcp.json",
        ]
    );
    sandbox.run("setup --hooks").ok();
    assert!(sandbox.read(sandbox.home(".claude/settings.json")).contains("compound --hook"));
    sandbox.run("setup").fails(0, "Nothing needed to change");
    sandbox.run("setup --uninstall").ok();
    assert_eq!(files(&sandbox.home("")), before);
    assert_eq!(sandbox.without("BEAKR_API_KEY").run("auth token").ok().trim(), KEY);
}

#[test]
fn project_scope_writes_only_into_the_directory() {
    let sandbox = sandbox();
    sandbox.run("setup --client all --scope project").fails(0, "not signed in");
    let written = files(&sandbox.path(""));
    for path in [".mcp.json", ".claude/commands/kb-write.md", ".agents/skills/beakr/SKILL.md", ".codex/config.toml"] {
        assert!(written.contains_key(path), "{path}");
    }
    sandbox.run("setup --scope project --uninstall").ok();
    assert!(files(&sandbox.path("")).is_empty() && files(&sandbox.home("")).is_empty());
}

#[test]
fn a_config_that_does_not_parse_is_named_and_the_rest_goes_on() {
    let sandbox = sandbox();
    let broken = sandbox.write(sandbox.home(".codex/config.toml"), "a = 1\n[oops\n");
    let named = Path::new(".codex").join("config.toml");
    let run = sandbox.run("setup --client all --no-auth --no-skills").fails(1, &named.display().to_string());
    assert!(run.stderr.contains("line 2") && run.stdout.starts_with("created\tclaude-code\tmcp"), "{run:?}");
    assert_eq!(sandbox.read(broken), "a = 1\n[oops\n");
}

#[test]
fn refresh_updates_an_older_copy_and_spares_an_edited_one() {
    let sandbox = sandbox();
    sandbox.run("install --client claude").ok();
    let [skill, edited, deleted] = ["skills/beakr/SKILL.md", "commands/kb-write.md", "commands/kb-audit.md"]
        .map(|path| sandbox.home(".claude").join(path));
    let current = sandbox.read(&skill);
    let seal = current.lines().last().unwrap().rsplitn(3, ' ').last().unwrap();
    sandbox.write(&skill, format!("older\n\n{seal} {} -->\n", &beakr_sdk::auth::sha256("older\n")[..16]));
    let mine = sandbox.read(&edited).replace("Record", "Note");
    sandbox.write(&edited, &mine);
    fs::remove_file(&deleted).unwrap();

    sandbox.run("install --refresh").fails(0, "kb-write.md is not as beakr wrote it");
    assert_eq!(sandbox.read(&skill), current);
    assert!(!deleted.exists() && !sandbox.home(".codex").exists());
    sandbox.run("install --uninstall").ok();
    assert_eq!(files(&sandbox.home(".claude")), [("commands/kb-write.md".into(), mine)].into());
    sandbox.run("install --uninstall --force").ok();
    assert!(!edited.exists());
}

#[test]
fn the_plugin_has_the_entry_and_hooks_that_setup_writes() {
    let sandbox = sandbox().without("BEAKR_BASE_URL").without("BEAKR_NO_KEYRING");
    let root = std::path::absolute(env!("CARGO_MANIFEST_DIR")).unwrap().join("..");
    let listed = read_json(&sandbox, root.join(".claude-plugin/marketplace.json"))["plugins"][0].clone();
    let plugin = root.join(listed["source"].as_str().unwrap());
    assert_eq!(read_json(&sandbox, plugin.join(".claude-plugin/plugin.json"))["name"], listed["name"]);
    assert_eq!(read_json(&sandbox, plugin.join(".claude-plugin/plugin.json"))["version"], env!("CARGO_PKG_VERSION"));

    sandbox.run("setup --client claude --no-auth --hooks").ok();
    let entry = &mut read_json(&sandbox, sandbox.home(".claude/.claude.json"));
    entry["mcpServers"]["beakr"]["command"] = "beakr".into();
    assert_eq!(*entry, read_json(&sandbox, plugin.join(".mcp.json")));
    let mut settings = read_json(&sandbox, sandbox.home(".claude/settings.json"));
    for groups in settings["hooks"].as_object_mut().unwrap().values_mut() {
        let command = &mut groups[0]["hooks"][0]["command"];
        *command = command.as_str().unwrap().replace(&*shlex::try_quote(&program()).unwrap(), "beakr").into();
    }
    assert_eq!(settings, read_json(&sandbox, plugin.join("hooks/hooks.json")));
}
