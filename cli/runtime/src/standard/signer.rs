//! Gives a client the saved logins, as they are at each asking. A server outlives a login or a logout.

use std::sync::{Mutex, PoisonError};

use beakr_runtime::{Bearer, Client, Credential, Result, Scheme};

use super::saved::{self, Login, Logins};

/// Makes the client of one address and account.
pub struct Signer {
    /// It has the credentials of the environment.
    pub(super) base: Client,
    /// The schemes that the environment leaves open.
    pub(super) open: Vec<&'static Scheme>,
    pub(super) logins: Option<Logins>,
    /// The environment has a credential, which damaged logins must not block.
    pub(super) is_given: bool,
    pub(super) last: Mutex<Option<Made>>,
}

/// A client, and the logins that it was made of.
pub(super) struct Made {
    client: Client,
    logins: String,
    is_empty: bool,
}

impl Signer {
    /// The client. It is the same one, with the tokens that it was granted, until a login changes.
    pub fn client(&self) -> Result<Client> {
        let Some(logins) = self.logins.as_ref().filter(|_| !self.open.is_empty()) else { return Ok(self.base.clone()) };
        let mut saved = logins.all().or_else(|error| self.is_given.then(Default::default).ok_or(error))?;
        let key = |scheme: &Scheme| saved::key(self.base.base_url().as_str(), scheme.name);
        let held = Vec::from_iter(self.open.iter().map(|scheme| saved.remove(&key(scheme)).map(|(login, _)| login)));
        let (mark, mut last) =
            (serde_json::json!(held).to_string(), self.last.lock().unwrap_or_else(PoisonError::into_inner));
        // A keychain that has stopped answering is no logout.
        if let Some(made) = last.as_ref().filter(|made| made.logins == mark || logins.may_be_hidden()) {
            return Ok(made.client.clone());
        }
        let is_empty = held.iter().all(Option::is_none);
        let client = self.open.iter().zip(held).fold(self.base.clone(), |client, (scheme, login)| match login {
            None => client,
            Some(Login::Given(credential)) => give(client, scheme, credential),
            Some(login) => {
                let provider = logins.provider(client.pool(), key(scheme), login);
                client.with_token_provider(scheme.name, provider)
            }
        });
        Ok(last.insert(Made { client, logins: mark, is_empty }).client.clone())
    }

    /// Whether it has no credential, and a keychain that does not answer may hold one.
    pub(super) fn is_locked_out(&self) -> bool {
        let has_none = self.last.lock().unwrap_or_else(PoisonError::into_inner).as_ref().is_some_and(|it| it.is_empty);
        !self.is_given && has_none && self.logins.as_ref().is_some_and(Logins::may_be_hidden)
    }
}

pub(super) fn give(client: Client, scheme: &Scheme, credential: Credential) -> Client {
    match credential {
        Credential::Token(token) if client.api().schemes.is_empty() => client.with_service(Bearer(token)),
        _ if client.api().schemes.is_empty() => client,
        credential => client.with_credential(scheme.name, credential),
    }
}
