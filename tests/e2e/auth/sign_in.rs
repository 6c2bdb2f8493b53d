//! The browser and device grants, refreshing, and signing out.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Stdio},
};

use beakr_sdk::auth::sha256;
use beakr_tests::{Answer, KEY, Sandbox};
use serde_json::{Value, json};
use url::Url;

use super::{
    issuer::{Issuer, TOKEN, form},
    state,
};

const EXPIRED: f64 = 1.0;
const FAR_OFF: f64 = 9e9;

/// Starts a browser sign-in, and gives the query of the link that it prints.
fn start(sandbox: &Sandbox) -> (Child, HashMap<String, String>) {
    let mut command = sandbox.command("auth login --no-browser --json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let link =
        BufReader::new(child.stderr.as_mut().unwrap()).lines().find_map(|line| Url::parse(line.unwrap().trim()).ok());
    let query = link.unwrap().query_pairs().into_owned().collect();
    (child, query)
}

fn connect(link: &HashMap<String, String>) -> TcpStream {
    TcpStream::connect(Url::parse(&link["redirect_uri"]).unwrap().authority()).unwrap()
}

fn visit(link: &HashMap<String, String>, target: &str) -> String {
    let (mut stream, mut reply) = (connect(link), String::new());
    write!(stream, "GET {target} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n").unwrap();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn a_browser_sign_in_outlasts_stray_requests() {
    let issuer = Issuer::start();
    let sandbox = issuer.signed_out();
    let (child, link) = start(&sandbox);
    assert_eq!((&*link["scope"], &*link["code_challenge_method"]), ("offline_access kb:read", "S256"));
    issuer.grant.lock().unwrap().challenge = link["code_challenge"].clone();

    let _idle = connect(&link);
    assert!(visit(&link, "/favicon.ico").starts_with("HTTP/1.1 404"));
    assert!(visit(&link, "/callback?code=other&state=stale").starts_with("HTTP/1.1 400"));
    assert!(visit(&link, &format!("/callback?code=c0de&state={}", link["state"])).contains("no-store"));

    let shown: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(
        [&shown["method"], &shown["identity"], &shown["credential_store"]],
        ["browser", "ana@example.com", "file"]
    );
    let exchange = issuer.mock.only(TOKEN);
    assert_eq!(form(&exchange)["redirect_uri"], link["redirect_uri"]);
    assert_eq!(exchange.header("x-beakr-client"), None);
    assert!(sandbox.run("whoami").ok().contains("email=ana@example.com"));
}

#[test]
fn a_failed_login_keeps_the_previous_one() {
    let issuer = Issuer::start();
    let sandbox = issuer.signed_in(FAR_OFF);
    let before = state(&sandbox, "credentials");

    let (mut child, link) = start(&sandbox);
    visit(&link, &format!("/callback?error=access_denied&state={}", link["state"]));
    assert_eq!(child.wait().unwrap().code(), Some(3));
    sandbox.run_with_input("auth login --with-api-key", "bk_test_wrong").fails(3, "Nothing was saved");
    sandbox.run_with_input("auth login --with-api-key", " \n").fails(2, "No API key");
    issuer.mock.reply("GET /v1/auth/config", Answer::error(503, "cli_sign_in_unavailable", "No"));
    sandbox.run("auth login --retries 0").fails(3, "--with-api-key");

    assert_eq!(state(&sandbox, "credentials"), before);
}

#[test]
fn a_device_sign_in_waits_for_approval_and_saves_its_api() {
    let (issuer, sandbox) = (Issuer::start(), crate::sandbox().without("BEAKR_BASE_URL"));
    let run = sandbox.run(&format!("auth login --device --api-url {}", issuer.mock.url())).exits(0);
    assert!(run.stderr.contains("WXYZ-1234"), "{run:?}");
    assert_eq!(issuer.mock.sent(TOKEN).len(), 3);
    assert_eq!(state(&sandbox, "config.json"), json!({"api_url": issuer.mock.url()}));
    assert_eq!(sandbox.run("auth token").ok(), "at-1\n");
}

#[test]
fn sixteen_processes_with_one_expired_token_refresh_it_once() {
    let issuer = Issuer::start();
    let sandbox = issuer.signed_in(EXPIRED);
    let before = state(&sandbox, "credentials");
    // The first refresh is held at the issuer until every process has been started.
    let held = issuer.grant.lock().unwrap();
    let children: Vec<_> = (0..16).map(|_| sandbox.command("whoami").stdout(Stdio::null()).spawn().unwrap()).collect();
    drop(held);
    assert!(children.into_iter().map(|mut child| child.wait().unwrap()).all(|status| status.success()));
    issuer.mock.only(TOKEN);

    // The Python client discards a login with any other key.
    let (after, url) = (state(&sandbox, "credentials"), issuer.mock.url());
    let mut expected = before["logins"][url].clone();
    expected["access_token"] = "at-1".into();
    expected["refresh_token"] = "rt-1".into();
    expected["expires_at"] = after["logins"][url]["expires_at"].clone();
    assert_eq!(after, json!({"version": 2, "generation": 8, "logins": {url: expected}}));
}

#[test]
fn a_rejected_token_is_refreshed_once() {
    let issuer = Issuer::start();
    let sandbox = issuer.signed_in(FAR_OFF);
    assert_eq!(sandbox.run(&format!("auth token --rejected-sha256 {}", sha256("older"))).ok(), "at-0\n");
    let token = sandbox.run(&format!("auth token --json --rejected-sha256 {}", sha256("at-0"))).json();
    assert_eq!([&token["access_token"], &token["source"], &token["kind"]], ["at-1", "cli_tokens", "access_token"]);
    sandbox.run("auth token --rejected-sha256 abc").fails(2, "64 hexadecimal");

    issuer.mock.clear();
    issuer.mock.reply("GET /v1/me", Answer::error(401, "unauthorized", "Bad token"));
    sandbox.run("whoami").fails(3, "Bad token");
    assert_eq!((issuer.mock.sent("GET /v1/me").len(), issuer.mock.sent(TOKEN).len()), (2, 1));
}

#[test]
fn a_token_that_may_be_spent_is_never_sent_again() {
    let issuer = Issuer::start();
    let sandbox = issuer.signed_in(EXPIRED);
    issuer.mock.reply(TOKEN, Answer::raw(502, "text/html", "<h1>Bad gateway</h1>"));
    for _ in 0..2 {
        assert!(sandbox.run("auth token --json").exits(3).stdout.contains("refresh_uncertain"));
    }
    issuer.mock.only(TOKEN);
}

#[test]
fn a_refusal_or_an_unreachable_issuer_leaves_the_store_alone() {
    let issuer = Issuer::start();
    let sandbox = issuer.signed_in(EXPIRED);
    let mut store = state(&sandbox, "credentials");
    issuer.grant.lock().unwrap().revoked = true;
    sandbox.run("whoami").fails(3, "invalid_grant");
    assert_eq!(state(&sandbox, "credentials"), store);

    store["logins"][issuer.mock.url()]["token_endpoint"] = "http://127.0.0.1:9/token".into();
    sandbox.write(sandbox.home(".beakr/credentials"), store.to_string());
    sandbox.run("whoami").fails(1, "Cannot connect");
    assert_eq!(state(&sandbox, "credentials"), store);
}

#[test]
fn logout_revokes_one_sign_in_and_keeps_the_others() {
    let (issuer, other) = (Issuer::start(), Issuer::start());
    let (sandbox, elsewhere) = (issuer.signed_in(FAR_OFF), format!("--api-url {}", other.mock.url()));
    sandbox.run_with_input(&format!("auth login --with-api-key {elsewhere}"), KEY).ok();
    sandbox.run("auth logout --dry-run").ok();
    sandbox.run("auth logout --read-only").exits(2);

    let expected =
        json!({"logged_out": true, "scope": issuer.mock.url(), "outcome": "cleared", "tokens_revoked": true});
    assert_eq!(sandbox.run("auth logout --json").json(), expected);
    assert_eq!(form(&issuer.mock.only("POST /oauth/revoke"))["token"], "rt-0");
    sandbox.run("auth status").exits(3);
    sandbox.run(&format!("auth status {elsewhere}")).ok();
    sandbox.run("auth logout --all").ok();
    assert!(!sandbox.home(".beakr/credentials").exists());
}
