//! The credentials that a client holds, and which of them each request gets.

use std::{collections::HashMap, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::header::{HeaderMap, HeaderName};
use tokio::sync::Mutex;

use crate::{
    Api, Credential, Error, ErrorKind, Operation, Result, Scheme, SchemeKind, Secret, TokenProvider,
    encode::{add_cookie, secret_header},
    oauth::{Grant, Issuer},
};

#[derive(Clone, Default)]
pub(crate) struct Keyring {
    held: Vec<Arc<Held>>,
    /// The start of the environment variables that were read.
    pub prefix: Option<Arc<str>>,
    /// How a person signs in.
    pub sign_in: Option<Arc<str>>,
}

struct Held {
    scheme: String,
    source: Source,
    /// By their scopes. The lock is kept during a grant, so that parallel calls ask once.
    grants: Mutex<HashMap<&'static str, Grant>>,
}

pub(crate) enum Source {
    Given(Credential),
    Provider(Box<dyn TokenProvider>),
}

/// What proves the caller in one request, besides its headers.
#[derive(Default)]
pub(crate) struct Proof {
    pub query: Vec<(&'static str, Secret)>,
    granted: Vec<(Arc<Held>, Secret)>,
}

impl Proof {
    /// Gives up the granted tokens that the server has rejected, and says whether others can be had.
    pub async fn discard(&self) -> Result<bool> {
        let mut renewed = false;
        for (held, token) in &self.granted {
            held.grants.lock().await.retain(|_, grant| grant.token != *token);
            renewed |= match &held.source {
                Source::Given(_) => true,
                Source::Provider(provider) => provider.renew(token).await?,
            };
        }
        Ok(renewed)
    }
}

impl Keyring {
    pub fn insert(&mut self, scheme: &str, source: Source) {
        self.held.retain(|held| held.scheme != scheme);
        self.held.push(Arc::new(Held { scheme: scheme.into(), source, grants: Mutex::default() }));
    }

    pub fn has(&self, scheme: &str) -> bool {
        self.get(scheme).is_some()
    }

    fn get(&self, scheme: &str) -> Option<&Arc<Held>> {
        self.held.iter().find(|held| held.scheme == scheme)
    }

    /// The first of the fullest ways in for which every credential is held. With none, a request is still
    /// sent, since many contracts ask for a credential where the server does not.
    pub fn choose(&self, api: &Api, operation: &Operation) -> &'static [&'static str] {
        let open = api.security(operation).iter().filter(|schemes| schemes.iter().all(|scheme| self.has(scheme)));
        open.rev().max_by_key(|schemes| schemes.len()).copied().unwrap_or_default()
    }

    /// Puts the credentials for `schemes` in `headers`, and returns those that travel elsewhere.
    pub async fn prove(
        &self,
        issuer: Issuer<'_>,
        schemes: &[&str],
        scopes: &'static str,
        headers: &mut HeaderMap,
    ) -> Result<Proof> {
        if let Some(held) = self.held.iter().find(|held| issuer.api.scheme(&held.scheme).is_none()) {
            let known: Vec<_> = issuer.api.schemes.iter().map(|scheme| scheme.name).collect();
            let error = Error::usage(format!("The API has no security scheme {:?}.", held.scheme));
            return Err(error.with_fix(format!("use one of these: {}", known.join(", "))));
        }
        let mut proof = Proof::default();
        for (scheme, held) in schemes.iter().filter_map(|name| issuer.api.scheme(name).zip(self.get(name))) {
            let credential = match &held.source {
                Source::Given(credential) => credential.clone(),
                Source::Provider(provider) => {
                    let token = provider.token().await?;
                    proof.granted.push((held.clone(), token.clone()));
                    Credential::Token(token)
                }
            };
            let (name, value) = match (scheme.kind, &credential) {
                (SchemeKind::Query(name), Credential::Token(key)) => {
                    proof.query.push((name, key.clone()));
                    continue;
                }
                (SchemeKind::Cookie(name), Credential::Token(key)) => {
                    add_cookie(headers, name, key.expose())?;
                    continue;
                }
                (SchemeKind::Header(name), Credential::Token(key)) => (name, key.expose().to_owned()),
                (SchemeKind::Bearer | SchemeKind::OAuth2 { .. }, Credential::Token(token)) => bearer(token),
                (SchemeKind::Basic, Credential::Password { username, password }) => basic(username, password.expose()),
                // Where a key stands in for the user, the password is empty.
                (SchemeKind::Basic, Credential::Token(key)) => basic(key.expose(), ""),
                (SchemeKind::OAuth2 { password: Some(address), .. }, Credential::Password { .. })
                | (SchemeKind::OAuth2 { client_credentials: Some(address), .. }, Credential::Client { .. }) => {
                    let token = held.token(issuer, address, &credential, scopes).await?;
                    proof.granted.push((held.clone(), token.clone()));
                    bearer(&token)
                }
                _ => return Err(unfit(scheme)),
            };
            let name = HeaderName::try_from(name).map_err(|_| unfit(scheme))?;
            headers.insert(name, secret_header(&value)?);
        }
        Ok(proof)
    }

    /// What to do when `operation` was refused and had no credential.
    pub fn advice(&self, api: &Api, operation: &Operation) -> Option<String> {
        let name = |name: &&str| match &self.prefix {
            Some(prefix) => api.scheme(name).map(|scheme| scheme.variable(prefix)),
            None => Some((*name).into()),
        };
        let ways = api.security(operation).iter().filter(|schemes| !schemes.is_empty());
        let ways: Vec<_> =
            ways.map(|schemes| schemes.iter().filter_map(name).collect::<Vec<_>>().join(" and ")).collect();
        let is_lacking = !ways.is_empty() && self.choose(api, operation).is_empty();
        let ways = ways.join(", or ");
        is_lacking.then(|| match (&self.prefix, &self.sign_in) {
            (Some(_), Some(sign_in)) => format!("set {ways}, or {sign_in}"),
            (Some(_), None) => format!("set {ways}"),
            (None, Some(sign_in)) => sign_in.to_string(),
            (None, None) => format!("give the client a credential for {ways}"),
        })
    }
}

impl Held {
    async fn token(
        &self,
        issuer: Issuer<'_>,
        address: &str,
        credential: &Credential,
        scopes: &'static str,
    ) -> Result<Secret> {
        let mut grants = self.grants.lock().await;
        if let Some(grant) = grants.get(scopes).filter(|grant| grant.is_fresh()) {
            return Ok(grant.token.clone());
        }
        let grant = issuer.grant(address, credential, scopes).await?;
        grants.insert(scopes, grant.clone());
        Ok(grant.token)
    }
}

fn bearer(token: &Secret) -> (&'static str, String) {
    ("authorization", format!("Bearer {}", token.expose()))
}

fn basic(username: &str, password: &str) -> (&'static str, String) {
    ("authorization", format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{password}"))))
}

fn unfit(scheme: &Scheme) -> Error {
    Error::new(ErrorKind::Auth, format!("The scheme {} does not take this kind of credential.", scheme.name))
        .with_fix("give it a token or key")
}
