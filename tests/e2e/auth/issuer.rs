//! An API with its own OAuth issuer, which rotates refresh tokens and revokes a sign-in when one is used twice.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beakr_tests::{Answer, KEY, Mock, Request, Sandbox, sample, sample_with};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub const TOKEN: &str = "POST /oauth/token";

#[derive(Default)]
pub struct Grant {
    /// The live tokens are `at-N` and `rt-N`.
    pub serial: u32,
    pub revoked: bool,
    pub challenge: String,
    polls: u32,
}

pub struct Issuer {
    pub mock: Mock,
    pub grant: Arc<Mutex<Grant>>,
}

impl Issuer {
    pub fn start() -> Self {
        let (mock, grant) = (Mock::start(), Arc::<Mutex<Grant>>::default());
        let url = mock.url().to_owned();
        let config = json!({"issuer_url": url, "client_id": "client-1", "scopes": ["kb:read"]});
        mock.reply("GET /v1/auth/config", sample_with("AuthConfigResponse", config));
        mock.reply("GET /.well-known/oauth-authorization-server", Answer::json(404, json!({})));
        let endpoints = json!({
            "authorization_endpoint": format!("{url}/oauth/authorize"),
            "token_endpoint": format!("{url}/oauth/token"),
            "device_authorization_endpoint": format!("{url}/oauth/device"),
            "revocation_endpoint": format!("{url}/oauth/revoke"),
        });
        mock.reply("GET /.well-known/openid-configuration", endpoints);
        let offer = json!({"device_code": "dc", "user_code": "WXYZ-1234", "verification_uri": url, "interval": 0});
        mock.reply("POST /oauth/device", offer).reply("POST /oauth/revoke", Answer::raw(200, "text/plain", ""));
        let shared = grant.clone();
        mock.handle(TOKEN, move |request| shared.lock().unwrap().redeem(&form(request)));
        let shared = grant.clone();
        mock.handle("GET /v1/me", move |request| {
            let grant = shared.lock().unwrap();
            match request.header("authorization").unwrap_or_default().trim_start_matches("Bearer ") {
                token if token == KEY || (!grant.revoked && token == format!("at-{}", grant.serial)) => me().into(),
                _ => Answer::error(401, "unauthorized", "Bad token"),
            }
        });
        Self { mock, grant }
    }

    pub fn signed_out(&self) -> Sandbox {
        crate::sandbox().env("BEAKR_BASE_URL", self.mock.url())
    }

    /// A machine with the first tokens saved as the Python client saves them.
    pub fn signed_in(&self, expires_at: f64) -> Sandbox {
        let (sandbox, url) = (self.signed_out(), self.mock.url());
        let login = json!({
            "access_token": "at-0", "refresh_token": "rt-0", "expires_at": expires_at, "refresh_expires_at": null,
            "base_url": url, "org_id": "org-1", "client_name": "beakr-cli/0.6.0", "user": {"id": "u-1"}, "issuer": url,
            "token_endpoint": format!("{url}/oauth/token"), "oauth_client_id": "client-1",
            "revocation_endpoint": format!("{url}/oauth/revoke"), "refresh_state": null,
        });
        let store = json!({"version": 2, "generation": 7, "logins": {url: login}});
        sandbox.write(sandbox.home(".beakr/credentials"), store.to_string());
        sandbox
    }
}

impl Grant {
    fn redeem(&mut self, form: &HashMap<String, String>) -> Answer {
        let refuse = |code| Answer::json(400, json!({"error": code}));
        let valid = match form["grant_type"].as_str() {
            "authorization_code" => {
                form["code"] == "c0de"
                    && BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&form["code_verifier"])) == self.challenge
            }
            "refresh_token" => form["refresh_token"] == format!("rt-{}", self.serial),
            _ if self.polls < 2 => {
                self.polls += 1;
                return refuse("authorization_pending");
            }
            _ => form["device_code"] == "dc",
        };
        self.revoked |= !valid || form["client_id"] != "client-1";
        if self.revoked {
            return refuse("invalid_grant");
        }
        self.serial += 1;
        let serial = self.serial;
        json!({"access_token": format!("at-{serial}"), "refresh_token": format!("rt-{serial}"), "expires_in": 3600})
            .into()
    }
}

pub fn form(request: &Request) -> HashMap<String, String> {
    url::form_urlencoded::parse(&request.bytes).into_owned().collect()
}

fn me() -> Value {
    let mut me = sample("MeOut");
    me["user"]["primary_email"] = "ana@example.com".into();
    me
}
