//! A program's sign-in, against an issuer that rotates refresh tokens and ends a sign-in when one is used twice.

use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex, MutexGuard, mpsc},
};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode, Uri},
};
use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::{CODEGEN, listen};

type Form = HashMap<String, String>;

/// The document's own server, where nothing listens. Every test moves the program away from it.
const DECLARED: &str = "http://127.0.0.1:9";

#[derive(Default)]
struct State {
    address: String,
    /// The live tokens are `at-N` and `rt-N`.
    serial: u32,
    ended: bool,
    /// The next token has expired by the time it arrives.
    brief: bool,
    /// The API refuses the token of this number.
    rejects: Option<u32>,
    /// The client's secret, which is only read from the header.
    secret: Option<&'static str>,
    challenge: String,
    polls: u32,
    /// Told of the next refresh, which is made and never answered.
    stalls: Option<mpsc::Sender<()>>,
    posts: Vec<(String, Form)>,
}

impl State {
    fn answer(&mut self, uri: &Uri, authorization: &str, form: Form) -> (u16, Value) {
        let (at, path) = (self.address.clone(), uri.path());
        self.posts.push((path.into(), form.clone()));
        let basic = self.secret.map(|secret| format!("Basic {}", BASE64_STANDARD.encode(format!("app:{secret}"))));
        match (path, authorization.trim_start_matches("Bearer ")) {
            ("/openid", _) => (
                200,
                json!({
                    "authorization_endpoint": format!("{at}/authorize"), "token_endpoint": format!("{at}/token"),
                    "device_authorization_endpoint": format!("{at}/device"), "revocation_endpoint": format!("{at}/revoke"),
                    "scopes_supported": ["openid", "offline_access", "admin"],
                }),
            ),
            ("/device", _) => {
                (200, json!({"device_code": "dc", "user_code": "WXYZ", "verification_uri": at, "interval": 0}))
            }
            ("/revoke", _) => (200, json!({})),
            ("/token", _) if basic.is_some_and(|basic| basic != authorization) => {
                (401, json!({"error": "invalid_client"}))
            }
            ("/token", _) => self.redeem(&form),
            (_, token) if token.starts_with("key") || self.takes(token) => {
                (200, json!({"token": token, "query": uri.query()}))
            }
            _ => (401, json!({})),
        }
    }

    fn takes(&self, token: &str) -> bool {
        !self.ended && self.rejects != Some(self.serial) && token == format!("at-{}", self.serial)
    }

    fn redeem(&mut self, form: &Form) -> (u16, Value) {
        self.ended |= !match &*form["grant_type"] {
            "authorization_code" => {
                form["code"] == "c0de"
                    && BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&form["code_verifier"])) == self.challenge
            }
            "refresh_token" => form["refresh_token"] == format!("rt-{}", self.serial),
            "client_credentials" => true,
            _ if self.polls == 0 => {
                self.polls += 1;
                // As GitHub does it.
                return (200, json!({"error": "authorization_pending"}));
            }
            _ => form["device_code"] == "dc",
        };
        if self.ended {
            return (400, json!({"error": "invalid_grant", "error_description": format!("{form:?}")}));
        }
        self.serial += 1;
        let (serial, seconds) = (self.serial, if std::mem::take(&mut self.brief) { "0" } else { "3600" });
        (
            200,
            json!({"access_token": format!("at-{serial}"), "refresh_token": format!("rt-{serial}"), "expires_in": seconds}),
        )
    }

    fn refreshes(&self) -> usize {
        self.posts.iter().filter(|(_, form)| form.contains_key("refresh_token")).count()
    }

    fn form(&self, path: &str) -> &Form {
        &self.posts.iter().rfind(|(sent, _)| sent == path).unwrap().1
    }
}

fn issuer() -> (String, Arc<Mutex<State>>) {
    let state = Arc::<Mutex<State>>::default();
    let shared = state.clone();
    let address = listen(Router::new().fallback(async move |uri: Uri, headers: HeaderMap, body: String| {
        let authorization = headers.get("authorization").map_or("", |value| value.to_str().unwrap());
        let form = url::form_urlencoded::parse(body.as_bytes()).into_owned().collect();
        let (status, reply) = shared.lock().unwrap().answer(&uri, authorization, form);
        let stalls = shared.lock().unwrap().stalls.take();
        if stalls.is_some_and(|told| told.send(()).is_ok()) {
            std::future::pending::<()>().await;
        }
        (StatusCode::from_u16(status).unwrap(), Json(reply))
    }));
    state.lock().unwrap().address = address.clone();
    (address, state)
}

fn flows() -> Value {
    let at = |path: &str| format!("{DECLARED}/{path}");
    json!({"type": "oauth2", "x-client-id": "app", "flows": {
        "authorizationCode": {"authorizationUrl": at("authorize"), "tokenUrl": at("token"), "scopes": {"admin": ""}},
        "deviceAuthorization": {"deviceAuthorizationUrl": at("device"), "tokenUrl": "/token", "scopes": {}},
    }})
}

struct Shop {
    home: tempfile::TempDir,
    address: String,
    state: Arc<Mutex<State>>,
    variables: Vec<(&'static str, String)>,
}

impl Shop {
    fn with(scheme: Value) -> Self {
        let replies = json!({"200": {"content": {"application/json": {"schema": {"type": "object"}}}}});
        let account = json!({"name": "account", "in": "query", "schema": {"type": "string"}});
        let document = json!({
            "openapi": "3.2.0",
            "info": {"title": "Shop", "version": "1"},
            "servers": [{"url": DECLARED}],
            "security": [{"Login": ["read"]}],
            "paths": {
                "/me": {"get": {"operationId": "show", "tags": ["me"], "responses": replies}},
                "/bills": {"get": {
                    "operationId": "bills", "tags": ["me"], "responses": replies, "parameters": [account],
                    "security": [{"Login": ["bills", "read"]}],
                }},
            },
            "components": {"securitySchemes": {"Login": scheme}},
        });
        let (home, (address, state)) = (tempfile::tempdir().unwrap(), issuer());
        fs::write(home.path().join("api.json"), document.to_string()).unwrap();
        Self { home, variables: vec![("SHOP_BASE_URL", address.clone())], address, state }
    }

    /// One whose first token has expired.
    fn expired() -> Self {
        let shop = Self::with(flows());
        shop.state().brief = true;
        shop.run("auth login --device", "").unwrap();
        shop
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn start(&self, line: &str) -> Child {
        let mut command = Command::new(CODEGEN);
        command.args(format!("run --name shop --contract api.json -- {line}").split(' ')).current_dir(&self.home);
        command.env_clear().env("HOME", self.home.path()).env("SHOP_HOME", self.home.path().join("shop"));
        command.env("SHOP_NO_KEYRING", "1").env("BROWSER", "no-such-browser").envs(self.variables.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn feed(&self, line: &str, input: &str) -> Child {
        let mut child = self.start(line);
        _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child
    }

    fn run(&self, line: &str, input: &str) -> Result<String, String> {
        finish(self.feed(line, input))
    }

    /// The token that the API got and took.
    fn token(&self, flags: &str) -> Result<String, String> {
        self.run(format!("me show --jq .token {flags}").trim(), "")
    }

    /// Signs in as a person at a browser would, and gives the query of the link.
    fn approve(&self, line: &str, input: &str) -> Form {
        let mut child = self.feed(line, input);
        let mut said = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let link = said.find(|line| line.starts_with("  http")).map(|line| Url::parse(line.trim()).unwrap()).unwrap();
        assert!(link.as_str().starts_with(&format!("{}/authorize?", self.address)), "{link}");
        let query: Form = link.query_pairs().into_owned().collect();
        self.state().challenge = query["code_challenge"].clone();
        let back = Url::parse(&query["redirect_uri"]).unwrap();
        for (state, status) in [("stale", "400"), (&query["state"], "200")] {
            let (mut stream, mut reply) =
                (TcpStream::connect(("127.0.0.1", back.port().unwrap())).unwrap(), String::new());
            write!(stream, "GET {}?code=c0de&state={state} HTTP/1.1\r\n\r\n", back.path()).unwrap();
            stream.read_to_string(&mut reply).unwrap();
            assert!(reply.starts_with(&format!("HTTP/1.1 {status}")), "{reply}");
        }
        finish(child).unwrap();
        assert_eq!(self.state().form("/token")["redirect_uri"], query["redirect_uri"]);
        query
    }
}

/// What it printed, or what it said if it failed.
fn finish(child: Child) -> Result<String, String> {
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&[output.stderr, output.stdout].concat())) }
}

#[test]
fn a_browser_signs_in_with_the_scopes_that_the_operations_need() {
    let shop = Shop::with(flows());
    let link = shop.approve("auth login", "");
    assert_eq!([&link["client_id"], &link["scope"]], ["app", "bills read"]);
    assert_eq!(shop.token("").unwrap(), "at-1");

    let (elsewhere, other) = issuer();
    other.lock().unwrap().serial = 1;
    shop.token(&format!("--api-url {elsewhere}")).unwrap_err();
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&fs::metadata(shop.home.path().join("shop/credentials")).unwrap()) & 0o77,
        0
    );
}

#[test]
fn a_client_can_have_a_secret_and_one_address_to_come_back_to() {
    let mut scheme = flows();
    scheme["x-client-id"].take();
    let mut shop = Shop::with(scheme);
    assert!(shop.run("auth login", "").unwrap_err().contains("SHOP_LOGIN_CLIENT_ID"));
    let refusal = shop.run("auth login --client-id app --redirect-uri https://127.0.0.1/back", "").unwrap_err();
    assert!(refusal.contains("cannot be awaited"), "{refusal}");

    shop.state().secret = Some("s3cret");
    let back =
        format!("http://localhost:{}/back", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
    let link = shop.approve(
        &format!("auth login --client-id app --with-secret --scope a --scope b --redirect-uri {back}"),
        "s3cret\n",
    );
    assert_eq!([&link["scope"], &link["redirect_uri"]], ["a b", &back]);
    shop.state().rejects = Some(1);
    assert_eq!(shop.token("").unwrap(), "at-2");

    shop.variables.extend([("SHOP_LOGIN_CLIENT_ID", "app".into()), ("SHOP_LOGIN_CLIENT_SECRET", "s3cret".into())]);
    shop.approve("auth login --no-browser", "");
    assert_eq!(shop.token("").unwrap(), "at-3");
}

#[test]
fn a_piped_token_or_client_secret_opens_no_browser() {
    let mut scheme = flows();
    scheme["flows"]["clientCredentials"] = json!({"tokenUrl": "/token", "scopes": {}});
    let shop = Shop::with(scheme);
    shop.run("auth login", "key-1\r\n").unwrap();
    assert_eq!(shop.token("").unwrap(), "key-1");
    shop.run("auth login --client-id app", "s3cret\n").unwrap();
    assert_eq!(shop.token("").unwrap(), "at-2");
    assert_eq!(shop.state().form("/token")["grant_type"], "client_credentials");
}

#[test]
fn openid_connect_is_discovered_and_a_logout_revokes() {
    let shop = Shop::with(json!({"type": "openIdConnect", "openIdConnectUrl": format!("{DECLARED}/openid")}));
    shop.run("auth login --device --client-id app", "").unwrap();
    assert_eq!(shop.state().form("/device")["scope"], "openid offline_access bills read");
    shop.run("auth logout --dry-run", "").unwrap();
    assert_eq!(shop.token("").unwrap(), "at-1");

    assert_eq!(shop.run("auth logout --jq .revoked", "").unwrap(), "true");
    assert_eq!(shop.state().form("/revoke")["token"], "rt-1");
    shop.token("").unwrap_err();
    assert!(!shop.home.path().join("shop/credentials").exists());
}

#[test]
fn many_processes_with_one_expired_token_refresh_it_once() {
    let shop = Shop::expired();
    // The first refresh is held at the issuer until every process has been started.
    let held = shop.state();
    let children: Vec<_> = (0..12).map(|_| shop.feed("me show --jq .token", "")).collect();
    drop(held);
    children.into_iter().for_each(|child| assert_eq!(finish(child).unwrap(), "at-2"));
    assert_eq!(shop.state().refreshes(), 1);
}

#[test]
fn a_kill_during_a_refresh_never_spends_its_token_twice() {
    let (shop, (told, arrival)) = (Shop::expired(), mpsc::channel());
    shop.state().stalls = Some(told);
    let mut child = shop.feed("me show", "");
    arrival.recv().unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();

    assert!(shop.token("").unwrap_err().contains("shop auth login"));
    assert_eq!(shop.state().refreshes(), 1);
    shop.run("auth login --device", "").unwrap();
    assert_eq!(shop.token("").unwrap(), "at-3");
}

#[test]
fn a_running_server_follows_its_own_refreshes_and_those_of_others() {
    let shop = Shop::expired();
    let mut server = shop.start("mcp");
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut ask = |method: &str, params: Value| {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).unwrap();
        output.next().unwrap().unwrap()
    };
    ask(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}),
    );
    let mut sends = |token: &str| {
        let reply = ask("tools/call", json!({"name": "me_show", "arguments": {}}));
        assert!(reply.contains(token), "{reply}");
    };
    sends("at-2");
    shop.state().rejects = Some(2);
    sends("at-3");
    shop.state().rejects = Some(3);
    assert_eq!(shop.token("").unwrap(), "at-4");
    sends("at-4");
    assert_eq!(shop.state().refreshes(), 3);
    shop.run("auth login", "key-of-another").unwrap();
    sends("key-of-another");
    shop.run("auth logout", "").unwrap();
    sends("shop auth login");
    drop(input);
    assert!(server.wait().unwrap().success());
}

#[test]
fn each_account_has_its_own_address_and_credentials() {
    let (mut shop, (work, _state)) = (Shop::with(flows()), issuer());
    shop.run("auth login", "key-home").unwrap();
    shop.run("auth login --account twin", "key-twin").unwrap();
    shop.run(&format!("auth login --device --account Work --api-url {work}"), "").unwrap();
    let tokens = ["", "--account twin", "--account work"].map(|flags| shop.token(flags).unwrap());
    assert_eq!(tokens, ["key-home", "key-twin", "at-1"]);
    assert!(shop.token("--account wrok").unwrap_err().contains("did you mean"));
    // An operation's own flag of that name stays its own.
    let bills = shop.run("--account twin me bills --account 7 --jq .token,.query", "");
    assert_eq!(bills.unwrap(), "key-twin\naccount=7");

    shop.variables = vec![("SHOP_LOGIN", "key-of-the-usual-server".into())];
    shop.run("auth switch work", "").unwrap();
    assert_eq!(shop.token("").unwrap(), "at-1");
    let listed = format!("default\t{DECLARED}\ntwin\t{}/\nwork\t{work}/\tcurrent", shop.address);
    assert_eq!(shop.run("auth accounts", "").unwrap(), listed);
    shop.run("auth logout", "").unwrap();
    shop.token("").unwrap_err();
    shop.variables.push(("SHOP_ACCOUNT", "twin".into()));
    assert_eq!(shop.token("").unwrap(), "key-twin");
}

#[test]
fn what_an_earlier_program_saved_opens_and_outlasts_a_change() {
    let (shop, (other, _state)) = (Shop::with(flows()), issuer());
    let (file, elsewhere) = (shop.home.path().join("shop/credentials.json"), format!("--api-url {other}"));
    let saved = json!({&shop.address: {"Login": {"token": "key-1"}}, &other: {"Login": {"token": "key-2"}}});
    fs::create_dir(file.parent().unwrap()).and_then(|()| fs::write(&file, saved.to_string())).unwrap();
    assert_eq!([shop.token("").unwrap(), shop.token(&elsewhere).unwrap()], ["key-1", "key-2"]);

    shop.run("auth logout", "").unwrap();
    shop.token("").unwrap_err();
    assert_eq!(shop.token(&elsewhere).unwrap(), "key-2");
    assert!(!file.exists());
}

#[test]
fn a_token_that_the_issuer_repeats_is_not_shown() {
    let shop = Shop::expired();
    shop.state().ended = true;
    let said = shop.token("").unwrap_err();
    assert!(said.contains("invalid_grant") && said.contains("***") && !said.contains("rt-1"), "{said}");
}

#[test]
fn a_variable_does_not_move_an_account_to_another_address() {
    let (shop, (staging, _state)) = (Shop::with(flows()), issuer());
    shop.run(&format!("auth login --account staging --api-url {staging}"), "key-staging").unwrap();
    shop.run("auth switch staging", "").unwrap();
    assert!(shop.run("auth login", "key-production").unwrap_err().contains("unset SHOP_BASE_URL"));
    assert_eq!(shop.token("--account staging").unwrap(), "key-staging");
}
