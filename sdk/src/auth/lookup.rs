//! Finds the credential when a request first needs it, and keeps a sign-in fresh.

use std::path::Path;

use super::{Binding, Credential, LOCAL_IDENTITY, Login, Settings, service_account};
use crate::{BoxFuture, Error, ErrorKind, Result, Secret, TokenProvider};

impl Settings {
    /// The credential as it is saved, with no request. Signed out is an error with the code `not_authenticated`.
    ///
    /// The first of these wins: the override, `BEAKR_API_KEY`, a development identity, the saved
    /// login, a key in `config.json`, a service account's file. The first three cost no keychain access.
    /// Under `BEAKR_SCOPE_SESSION` only a session's token is given; else the code is `scope_session_unsupported`.
    pub async fn credential(&self) -> Result<Credential> {
        if let Some(given) = self.given()? {
            return Ok(given);
        }
        let mut found = self.found.lock().await;
        match &*found {
            Some(credential) => Ok(credential.clone()),
            None => Ok(found.insert(self.saved().await?).clone()),
        }
    }

    /// [`credential`](Self::credential), refreshed first if it is a sign-in that is about to expire.
    pub async fn fresh_credential(&self) -> Result<Credential> {
        match self.credential().await? {
            Credential::SignIn(login) if login.to_tokens().is_due() => {
                self.keep(self.store().fresh(&self.pool, self.identity(), *login).await).await
            }
            credential => Ok(credential),
        }
    }

    fn given(&self) -> Result<Option<Credential>> {
        match &self.given {
            _ if self.is_local() => Err(super::settings::engine_not_started()),
            // A session's own token carries the session's limits.
            Some(Credential::Key { key, .. }) if key.expose().starts_with(super::SESSION_TOKEN_PREFIX) => {
                Ok(self.given.clone())
            }
            _ if self.scoped => Err(Error::new(
                ErrorKind::Auth,
                "BEAKR_SCOPE_SESSION limits this shell to some projects, so your full credential is not given out.",
            )
            .with_code("scope_session_unsupported")
            .with_fix("use a shell that is outside the session")),
            given => Ok(given.clone()),
        }
    }

    async fn saved(&self) -> Result<Credential> {
        let origin = self.identity();
        if let Some((login, _)) = self.store().get(origin).await? {
            return Ok(login.into());
        }
        if let Some((_, login)) = self.config().legacy_login().filter(|(own, _)| own == origin) {
            return Ok(login.into());
        }
        if let Some(key) = service_account::read(self.account().folder(), origin)? {
            return Ok(key);
        }
        let locked = if self.store().keychain_is_unreachable().await { ", or the keychain is locked" } else { "" };
        let fix = match self.account() {
            _ if self.base_url_source() != "--api-url" && Binding::find(Path::new(".")).is_some_and(|binding| binding.is_for(LOCAL_IDENTITY)) => {
                "run `beakr local use on`, and then `beakr init`, as this directory's project needs no account; or for this server, `beakr auth login`".into()
            }
            account if account.is_default() => {
                "run `beakr auth login` or set BEAKR_API_KEY, or add --local to work with no account".into()
            }
            account => format!("run `beakr auth login --account {}`", account.name()),
        };
        Err(Error::new(ErrorKind::Auth, format!("You are not signed in to {origin}{locked}."))
            .with_code("not_authenticated")
            .with_fix(fix))
    }

    async fn keep(&self, refreshed: Result<Login>) -> Result<Credential> {
        let refreshed = refreshed.map(Credential::from);
        *self.found.lock().await = refreshed.as_ref().ok().cloned();
        refreshed
    }
}

impl TokenProvider for Settings {
    fn token(&self) -> BoxFuture<'_, Result<Secret>> {
        Box::pin(async {
            self.fresh_credential().await?.token().cloned().ok_or_else(|| {
                Error::new(ErrorKind::Auth, "A development identity has no bearer token.").with_code("no_bearer_token")
            })
        })
    }

    fn renew<'a>(&'a self, rejected: &'a Secret) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            // A long-running server may hold a login that has been replaced since.
            *self.found.lock().await = None;
            match self.credential().await? {
                Credential::SignIn(login) if login.access_token == *rejected => {
                    self.keep(self.store().refresh(&self.pool, self.identity(), &login).await).await.map(|_| true)
                }
                credential => Ok(credential.token() != Some(rejected)),
            }
        })
    }
}
