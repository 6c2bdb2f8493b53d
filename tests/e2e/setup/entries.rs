//! `mcp install`, `print` and `uninstall`.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use beakr_tests::{KEY, Mock, Sandbox};
use serde_json::{Value, json};

use super::{program, read_json};
use crate::sandbox;

const LIVED_IN_JSON: &str = "\u{feff}{\r\n\t// mine\r\n\t\"theme\": \"dark\",\r\n\t\"mcpServers\": {\r\n\t\t\"other\": { \"command\": \"x\", \"n\": 1.50 } // keep\r\n\t},\r\n\t\"hooks\": {\"Stop\": []}\r\n}";
const LIVED_IN_TOML: &str = "\u{feff}# mine\r\nmodel = 'o'\r\n\r\n[\"mcp_servers\".\"other.one\"]\r\ncommand = \"x\" # keep\r\n\r\n[projects.\"/a b\"]\r\ntrust_level = \"trusted\"";

fn hosts() -> [(&'static str, &'static str); 5] {
    let desktop = match std::env::consts::OS {
        "macos" => "Library/Application Support/Claude/claude_desktop_config.json",
        "windows" => "AppData/Claude/claude_desktop_config.json",
        _ => ".config/Claude/claude_desktop_config.json",
    };
    [
        ("claude-code", ".claude/.claude.json"),
        ("codex", ".codex/config.toml"),
        ("claude-desktop", desktop),
        ("cursor", ".cursor/mcp.json"),
        ("gemini", ".gemini/settings.json"),
    ]
}

/// The entry as a host would read it.
fn entry_in(text: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}');
    match toml::from_str::<Value>(text) {
        Ok(config) => config["mcp_servers"]["beakr"].clone(),
        Err(_) => {
            let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).unwrap();
            Value::from(parsed.value.unwrap())["mcpServers"]["beakr"].clone()
        }
    }
}

/// Starts the entry with none of our variables but its own, and calls a tool.
fn list_projects(sandbox: &Sandbox, entry: &Value) -> Value {
    let mut command = sandbox.program(entry["command"].as_str().unwrap());
    command.args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    command.env_remove("BEAKR_HOME").env_remove("BEAKR_BASE_URL");
    command.envs(entry["env"].as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let hello =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "host", "version": "1"}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "list_projects", "arguments": {}}}),
    ] {
        writeln!(server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
    let lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let reply = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()).find(|reply| reply["id"] == 2);
    server.wait().unwrap();
    reply.unwrap()["result"].clone()
}

#[test]
fn each_host_gets_a_working_server_and_then_its_own_bytes_back() {
    for (host, file) in hosts() {
        let (mock, sandbox) = (Mock::start(), sandbox());
        let state = sandbox.home("state folder");
        let sandbox = sandbox.env("BEAKR_HOME", state).env("BEAKR_BASE_URL", mock.url());
        sandbox.run_with_input("auth login --with-api-key", KEY).ok();
        let original = if host == "codex" { LIVED_IN_TOML } else { LIVED_IN_JSON };
        let path = sandbox.write(sandbox.home(file), original);
        #[cfg(unix)]
        {
            let target = sandbox.home("dotfile");
            std::fs::rename(&path, &target).unwrap();
            std::fs::set_permissions(&target, std::os::unix::fs::PermissionsExt::from_mode(0o640)).unwrap();
            std::os::unix::fs::symlink(target, &path).unwrap();
        }

        assert!(
            sandbox
                .run(&format!("mcp install {host} --dry-run"))
                .ok()
                .lines()
                .any(|line| line.starts_with('+') && line.contains("args"))
        );
        sandbox.run(&format!("mcp install {host} --read-only")).exits(2);
        assert_eq!(sandbox.read(&path), original);

        sandbox.run(&format!("mcp install {host} --agent reviewer")).ok();
        let once = sandbox.read(&path);
        assert!(sandbox.run(&format!("mcp install {host} --agent reviewer")).ok().starts_with("unchanged"));
        assert_eq!(sandbox.read(&path), once);
        assert!(!once.contains(KEY) && !once.replace("\r\n", "").contains('\n'), "{once}");
        assert_eq!(entry_in(&once), entry_in(&sandbox.run(&format!("mcp print {host} --agent reviewer")).ok()));
        assert_eq!(entry_in(&once)["tool_timeout_sec"].as_u64(), (host == "codex").then_some(180));

        assert_ne!(list_projects(&sandbox, &entry_in(&once))["isError"], true);
        let request = mock.only("GET /v1/projects");
        assert_eq!(request.header("authorization"), Some(&*format!("Bearer {KEY}")));
        assert_eq!(request.header("x-beakr-agent"), Some("reviewer"));

        sandbox.run(&format!("mcp uninstall {host}")).ok();
        assert_eq!(sandbox.read(&path), original, "{host}");
        #[cfg(unix)]
        assert!(path.is_symlink() && std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777 == 0o640);
    }
}

#[test]
fn an_entry_holds_only_what_is_not_the_default() {
    let sandbox = sandbox().without("BEAKR_NO_KEYRING").without("CLAUDE_CONFIG_DIR").env("BEAKR_API_KEY", KEY);
    sandbox.run("mcp install claude --local -P Research --name notes").ok();
    let entry = json!({"command": program(), "args": ["mcp", "--local"], "env": {"BEAKR_PROJECT_ID": "Research"}});
    assert_eq!(read_json(&sandbox, sandbox.home(".claude.json")), json!({"mcpServers": {"notes": entry}}));
    sandbox.run("mcp install gemini --name my_notes").fails(2, "hyphens");
    sandbox.run("mcp install claude-desktop --scope project").fails(2, "no project settings");
}

#[test]
fn the_python_clients_entry_is_replaced_and_its_key_set_aside() {
    let sandbox = sandbox().without("BEAKR_NO_KEYRING").local();
    let env = json!({"BEAKR_API_KEY": KEY, "BEAKR_BASE_URL": "https://old.example.com", "HTTPS_PROXY": "p"});
    let old = json!({"command": "uvx", "args": ["--from", "beakr-cli", "beakr", "mcp", "--read-only"], "env": env, "timeout": 9});
    let path = sandbox.write(".mcp.json", json!({"mcpServers": {"beakr": old}}).to_string());
    assert!(!sandbox.run("mcp install claude-code -s project --dry-run").ok().contains(KEY));
    sandbox.run("mcp install claude-code -s project").fails(0, "--with-api-key");

    let new = json!({"command": program(), "args": ["mcp", "--local", "--read-only"], "env": {"HTTPS_PROXY": "p"}, "timeout": 9});
    assert_eq!(read_json(&sandbox, path)["mcpServers"]["beakr"], new);
    let copy = sandbox.home(".beakr/replaced").read_dir().unwrap().next().unwrap().unwrap();
    assert_eq!(read_json(&sandbox, copy.path()), old);
}

#[test]
fn another_server_of_the_same_name_is_not_touched() {
    let (sandbox, theirs) = (sandbox(), r#"{"mcpServers": {"beakr": {"url": "https://beakr.example.com/mcp"}}}"#);
    let path = sandbox.write(sandbox.home(".cursor/mcp.json"), theirs);
    sandbox.run("mcp install cursor").fails(5, "--force");
    sandbox.run("mcp uninstall cursor").fails(0, "stays");
    assert_eq!(sandbox.read(&path), theirs);
    sandbox.run("mcp install cursor --force").ok();
    assert_eq!(read_json(&sandbox, path)["mcpServers"]["beakr"]["url"], Value::Null);
}
