//! The application of an API that needs no code: its address and credentials follow from its contract.

mod auth;
mod saved;

use std::{env, ops::Deref, path::PathBuf, sync::OnceLock};

use beakr_runtime::{Anonymous, Api, Bearer, Client, Credential, Error, Result, Scheme, SchemeKind};

use crate::Context;

/// Many contracts declare no scheme, and their servers take a bearer token.
const UNDECLARED: &[Scheme] = &[Scheme { name: "token", kind: SchemeKind::Bearer }];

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
            let client = self.anonymous()?.with_variables(&self.program.prefix());
            let held = self.credentials(&client)?.into_iter().filter_map(|(scheme, held)| Some((scheme, held?.0)));
            Ok(held.fold(client, |client, (scheme, credential)| self.give(client, scheme, credential)))
        };
        self.client.get_or_init(make).as_ref().map_err(Clone::clone)
    }

    /// A client with no credential.
    pub fn anonymous(&self) -> Result<Client> {
        let given = self.globals.api_url.clone().or_else(|| self.program.variable("BASE_URL"));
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
        let mut saved =
            self.home().map_or(Ok(Default::default()), |home| saved::read(&home, client.base_url().as_str()))?;
        let find = |scheme: &'static Scheme| {
            let from_env = Credential::from_env(scheme, &self.program.prefix()).map(|found| (found, "environment"));
            (scheme, from_env.or_else(|| Some((saved.remove(scheme.name)?, "saved"))))
        };
        Ok(self.schemes().iter().map(find).collect())
    }

    fn give(&self, client: Client, scheme: &Scheme, credential: Credential) -> Client {
        match credential {
            Credential::Token(token) if self.api.schemes.is_empty() => client.with_service(Bearer(token)),
            _ if self.api.schemes.is_empty() => client,
            credential => client.with_credential(scheme.name, credential),
        }
    }
}

type Held = (Credential, &'static str);
