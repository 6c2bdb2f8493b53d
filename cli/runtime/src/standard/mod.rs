//! The application of an API that needs no code: its address and credentials follow from its contract.

mod accounts;
mod auth;
mod login;
mod oauth;
mod saved;
mod signer;

use std::{env, ops::Deref, path::PathBuf, sync::OnceLock};

use beakr_runtime::{Anonymous, Api, Client, Credential, Error, Result, Scheme, SchemeKind, sign_in::Place};

use self::saved::Login;
pub use self::signer::Signer;
use crate::Context;

/// Many contracts declare no scheme, and their servers take a bearer token.
const UNDECLARED: &[Scheme] = &[Scheme { name: "token", kind: SchemeKind::Bearer, sign_in: None }];

/// One invocation of such a program.
pub struct Standard {
    cx: Context,
    api: &'static Api,
    client: OnceLock<Result<Client>>,
}

impl Deref for Standard {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.cx
    }
}

impl Standard {
    /// An invocation against `api`.
    pub fn new(cx: Context, api: &'static Api) -> Self {
        Self { cx, api, client: OnceLock::new() }
    }

    /// The client, with the credentials of the environment over those that were saved for its address.
    pub fn client(&self) -> Result<&Client> {
        let make = || {
            let signer = self.signer()?;
            let client = signer.client()?;
            self.warn_if(signer.is_locked_out());
            Ok(client)
        };
        self.client.get_or_init(make).as_ref().map_err(Clone::clone)
    }

    /// What makes that client, for a command that runs for long.
    pub fn signer(&self) -> Result<Signer> {
        let (mut base, mut open) = (self.anonymous()?, Vec::new());
        if self.takes_variables()? {
            base = base.with_variables(&self.program.prefix());
        }
        for scheme in self.schemes() {
            match self.in_variables(scheme)? {
                Some(credential) => base = signer::give(base, scheme, credential),
                None => open.push(scheme),
            }
        }
        let base = base.with_sign_in_advice(&format!("run `{} auth login`", self.program.name()));
        let (is_given, logins) = (open.len() < self.schemes().len(), self.home().is_ok().then(|| self.logins()));
        Ok(Signer { base, open, is_given, logins: logins.transpose()?, last: Default::default() })
    }

    /// Without this, a reply meant for a stranger would pass for the person's own.
    fn warn_if(&self, is_locked_out: bool) {
        if is_locked_out {
            self.out.warn("The keychain is locked or does not answer, so no credential in it is used.");
        }
    }

    /// A client with no credential.
    pub fn anonymous(&self) -> Result<Client> {
        let given = self.address()?;
        let address = given.as_deref().or(self.api.servers.first().copied()).ok_or_else(|| {
            Error::usage("The API's document gives no address.")
                .with_fix(format!("set {}_BASE_URL, or pass --api-url", self.program.prefix()))
        })?;
        let client = Client::new(address, Anonymous)?.with_api(self.api).with_writes(self.globals.writes());
        let client = client.with_checks(!self.globals.unchecked);
        let client = self.globals.servers.iter().fold(client, |client, (from, to)| client.with_server(from, to));
        let client = self.globals.request_timeout.into_iter().fold(client, Client::with_timeout);
        Ok(self.globals.retries.into_iter().fold(client, Client::with_retries))
    }

    /// `PREFIX_HOME`, else a folder of the program's name among the user's settings.
    pub fn home(&self) -> Result<PathBuf> {
        let folder = |name| env::var_os(name).map(PathBuf::from).filter(|folder| folder.is_absolute());
        let settings = folder(if cfg!(windows) { "APPDATA" } else { "XDG_CONFIG_HOME" });
        let usual =
            settings.or_else(|| Some(env::home_dir()?.join(".config"))).map(|all| all.join(self.program.name()));
        self.program.variable("HOME").map(PathBuf::from).or(usual).ok_or_else(|| {
            Error::usage("There is no home directory.").with_fix(format!("set {}_HOME", self.program.prefix()))
        })
    }

    fn schemes(&self) -> &'static [Scheme] {
        if self.api.schemes.is_empty() { UNDECLARED } else { self.api.schemes }
    }

    /// Each scheme, with its credential and where that came from.
    fn credentials(&self, client: &Client) -> Result<Vec<(&'static Scheme, Option<Held>)>> {
        let mut all = Vec::new();
        for scheme in self.schemes() {
            all.push((scheme, self.in_variables(scheme)?.map(|found| (Login::Given(found), None))));
        }
        if self.home().is_ok() && all.iter().any(|(_, held)| held.is_none()) {
            let logins = self.logins()?;
            let mut saved = logins.all()?;
            for (scheme, held) in all.iter_mut().filter(|(_, held)| held.is_none()) {
                let found = saved.remove(&saved::key(client.base_url().as_str(), scheme.name));
                *held = found.map(|(login, place)| (login, Some(place)));
            }
            self.warn_if(all.iter().all(|(_, held)| held.is_none()) && logins.may_be_hidden());
        }
        Ok(all)
    }

    fn in_variables(&self, scheme: &Scheme) -> Result<Option<Credential>> {
        Ok(self.takes_variables()?.then(|| Credential::from_env(scheme, &self.program.prefix())).flatten())
    }
}

/// A login, and where it is kept unless it is from the environment.
type Held = (Login, Option<Place>);
