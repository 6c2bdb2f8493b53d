//! Several accounts side by side, and the credentials that must stay where they are.

use beakr_tests::{Answer, KEY, Mock};
use serde_json::json;

use super::state;
use crate::sandbox;

const ME: &str = "GET /v1/me";

#[test]
fn each_account_has_its_own_address_login_and_defaults() {
    let (first, second) = (Mock::start(), Mock::start());
    let beakr = sandbox().without("BEAKR_BASE_URL");
    beakr.run_with_input(&format!("auth login --with-api-key --api-url {}", first.url()), KEY).ok();
    let before = state(&beakr, "config.json");
    beakr
        .run_with_input(&format!("auth login --with-api-key --account Work --api-url {}", second.url()), "bk_test_work")
        .ok();
    beakr.run("--account work auth set-org acme").ok();
    beakr.run("local use on --account laptop").ok();
    assert_eq!(state(&beakr, "config.json"), before);

    let listed = format!("default\t{}\tcurrent\nlaptop\tlocal\nwork\t{}\n", first.url(), second.url());
    assert_eq!(beakr.run("auth accounts").ok(), listed);
    assert!(beakr.run("projects ls --account laptop").ok().contains("Personal"));
    beakr.run("whoami --account wrok").fails(4, "did you mean \"work\"");
    beakr.run("auth switch ../work").exits(2);

    beakr.run("auth switch work").ok();
    assert_eq!(beakr.run("auth status --jq '[.account, .org_id]'").json(), json!(["work", "acme"]));
    let beakr = beakr.env("BEAKR_ACCOUNT", "default");
    assert_eq!(beakr.run("auth token").ok().trim(), KEY);

    // The key of one installation, left in the shell, does not go to another.
    let beakr = beakr.api(&first);
    second.clear();
    beakr.run("whoami --account work").ok();
    assert_eq!(second.only(ME).header("authorization"), Some("Bearer bk_test_work"));
    beakr.run("auth logout --account work").ok();
    beakr.run("whoami --account work").fails(3, "--account work");
}

#[test]
fn signing_out_of_another_api_leaves_the_python_client_its_key() {
    let (own, other) = (Mock::start(), Mock::start());
    let (beakr, config) = (sandbox().without("BEAKR_BASE_URL"), json!({"api_url": own.url(), "api_key": KEY}));
    beakr.write(beakr.home(".beakr/config.json"), config.to_string());
    assert!(beakr.run(&format!("auth logout --api-url {}", other.url())).ok().contains(other.url()));
    assert_eq!(state(&beakr, "config.json"), config);
    assert!(beakr.run("auth logout").ok().contains("Signed out"));
    beakr.run("whoami").exits(3);
}

#[test]
fn a_shell_that_is_limited_to_a_session_gets_no_full_credential() {
    let mock = Mock::start();
    let beakr = sandbox().api(&mock).env("BEAKR_SCOPE_SESSION", "s-1");
    for (line, code) in [("whoami", 4), ("projects ls", 4), ("auth token", 3), ("api request GET /v1/me", 4)] {
        assert!(!beakr.run(line).fails(code, "BEAKR_SCOPE_SESSION").stdout.contains(KEY));
    }
    assert!(mock.requests().is_empty());
    beakr.run("projects ls --api-url http://127.0.0.1:9").exits(4);
    beakr.env("BEAKR_API_KEY", "bk_st_token").run("whoami").ok();
}

#[test]
fn each_refusal_of_a_session_has_its_exit_code() {
    let mock = Mock::start();
    let beakr = sandbox().api(&mock);
    let codes = [("session_required", 403, 3), ("session_write_scope", 403, 3), ("session_ended", 409, 5)];
    for (code, status, exit) in codes {
        mock.reply(ME, Answer::error(status, code, "No."));
        beakr.run("whoami").exits(exit);
    }
    let error = json!({"code": "session_needs_selection", "message": "Choose.", "details": {"picker_url": "https://app.test/pick"}});
    mock.reply(ME, Answer::json(403, json!({"error": error})));
    beakr.run("whoami").fails(6, "https://app.test/pick");
}
