//! Which credential is used, and where it may go.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beakr_tests::{ID, KEY, Mock, Sandbox};
use serde_json::{Value, json};

use super::state;
use crate::sandbox;

fn source(sandbox: &Sandbox) -> Value {
    sandbox.run("auth status --json").json()["source"].clone()
}

#[test]
fn signed_out_offers_both_ways_and_sends_nothing() {
    let mock = Mock::start();
    let sandbox = sandbox().env("BEAKR_BASE_URL", mock.url());
    assert!(sandbox.run("whoami").fails(3, "beakr auth login").stderr.contains("--local"));
    assert!(mock.requests().is_empty());
}

#[test]
fn each_source_outranks_the_one_before() {
    let mock = Mock::start();
    let sandbox = sandbox().without("BEAKR_BASE_URL");
    let file = json!({"type": "beakr_service_account", "api_key": "bk_test_service", "base_url": mock.url()});
    sandbox.write(
        sandbox.home(".beakr/config.json"),
        format!("\u{feff}{}\r\n", json!({"api_url": mock.url(), "theirs": 1})),
    );
    sandbox.write(sandbox.home(".beakr/service-account.json"), file.to_string());
    assert_eq!(source(&sandbox), "service_account");

    sandbox.run_with_input("auth login --with-api-key", format!("\u{feff}{KEY}\r\n")).ok();
    assert_eq!(source(&sandbox), "cli_config");
    assert_eq!(sandbox.run("auth token").ok().trim(), KEY);
    assert!(!sandbox.run("auth status").ok().contains(KEY));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&sandbox.home(".beakr/credentials").metadata().unwrap()) & 0o777,
        0o600
    );

    sandbox.run(&format!("auth dev -i dev-1 -e ana@example.com --api-url {}", mock.url())).ok();
    sandbox.run("auth set-org acme").ok();
    mock.clear();
    sandbox.run("auth whoami").ok();
    let sent = mock.only("GET /v1/me");
    assert_eq!(
        ["x-identity-id", "x-org-id", "authorization"].map(|name| sent.header(name)),
        [Some("dev-1"), Some("acme"), None]
    );
    sandbox.run("auth token").fails(3, "no bearer token");
    sandbox.run("auth clear-org").ok();
    assert_eq!(
        [&state(&sandbox, "config.json")["theirs"], &state(&sandbox, "config.json")["org_id"]],
        [&json!(1), &Value::Null]
    );

    // None of the three saved credentials is offered to another origin.
    sandbox.run("auth status --api-url http://127.0.0.1:9").exits(3);
    assert_eq!(source(&sandbox.env("BEAKR_API_KEY", "other")), "env");
}

#[test]
fn a_key_in_the_config_stays_with_its_own_api() {
    let (old, new, sandbox) = (Mock::start(), Mock::start(), sandbox().without("BEAKR_BASE_URL"));
    sandbox
        .write(sandbox.home(".beakr/config.json"), json!({"api_url": old.url(), "api_key": "bk_live_old"}).to_string());
    assert_eq!(sandbox.run("auth token").ok(), "bk_live_old\n");
    sandbox.run(&format!("auth login --api-key {KEY} --api-url {}", new.url())).ok();
    assert_eq!(state(&sandbox, "config.json"), json!({"api_url": new.url()}));
    assert_eq!(sandbox.run(&format!("auth token --api-url {}", old.url())).ok(), "bk_live_old\n");
}

#[test]
fn a_store_of_the_first_format_is_read() {
    let sandbox = sandbox();
    let login = json!({"access_token": "at", "refresh_token": "rt", "base_url": "HTTP://127.0.0.1:9/"});
    sandbox.write(sandbox.home(".beakr/credentials"), login.to_string());
    assert_eq!(sandbox.run("auth token").ok(), "at\n");
}

#[test]
fn a_corrupt_file_is_named_and_kept() {
    for (name, line, code) in [
        ("config.json", "auth set-org acme", 1),
        ("credentials", "auth login --api-key bk_test_new", 3),
        ("service-account.json", "whoami", 3),
    ] {
        let mock = Mock::start();
        let sandbox = sandbox().env("BEAKR_BASE_URL", mock.url());
        let path = sandbox.write(sandbox.home(".beakr").join(name), "{\n\"a\": ");
        assert!(sandbox.run(line).fails(code, &path.display().to_string()).stderr.contains("line 2"));
        assert_eq!(sandbox.read(path), "{\n\"a\": ");
    }
}

#[test]
fn keys_create_fills_in_the_form_of_the_installations_own_app() {
    let mock = Mock::start();
    mock.reply("GET /v1/me/api-keys/scopes", json!({"scopes": [{"name": "kb:read", "description": "Read"}]}));
    mock.reply("GET /v1/auth/config", json!({"app_url": "https://app.example.com/"}));
    let sandbox = sandbox().api(&mock);
    let page = "https://app.example.com/settings?tab=api-keys";
    assert_eq!(sandbox.run("keys create --no-browser").ok().trim(), page);

    let link =
        sandbox.run(&format!("keys create --name 'CI & é' -s kb:read -P {ID} --expires-in 30d --no-browser")).ok();
    let form = BASE64_URL_SAFE_NO_PAD.decode(link.trim().strip_prefix(&format!("{page}&newKey=")).unwrap()).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&form).unwrap(),
        json!({"name": "CI & é", "scopes": ["kb:read"], "project_ids": [ID], "client_name": "beakr-cli", "expires_in_days": 30})
    );
    sandbox.run("keys create -s kb:raed").fails(2, "did you mean kb:read?");
    sandbox.run("keys create --expires-in 366").fails(2, "1 to 365");
}
