//! The `auth` commands.

use beakr_runtime::{
    Error, Result, Scheme,
    sign_in::{Cleared, Saved},
};
use serde_json::json;

use super::{Standard, saved};
use crate::View;

impl Standard {
    /// Runs the `auth` command of this invocation.
    pub async fn auth(&self) -> Result<View> {
        match self.command.path {
            "auth login" => self.login().await,
            "auth logout" => self.logout().await,
            "auth status" => self.status(),
            "auth accounts" => self.list_accounts(),
            "auth switch" => self.switch(),
            path => Err(Error::usage(format!("`{path}` is not one of the standard commands."))),
        }
    }

    /// Revokes and forgets what was saved for this address: for one scheme, or for all.
    async fn logout(&self) -> Result<View> {
        let scheme: Option<String> = self.arg("scheme")?;
        let (named, client, logins) = (self.named(scheme.as_deref())?, self.anonymous()?, self.logins()?);
        let address = client.base_url().as_str();
        // The document may have lost a scheme since its credential was saved.
        let (held, is_hidden) = (logins.all()?, logins.may_be_hidden());
        let mut removed: Vec<_> = held.keys().filter_map(|key| saved::scheme(key, address)).collect();
        removed.retain(|name| scheme.is_none() || named.iter().any(|scheme| scheme.name == *name));
        if is_hidden {
            removed.retain(|name| named.iter().all(|scheme| scheme.name != *name));
            removed.extend(named.iter().map(|scheme| scheme.name));
        }
        let mut revoked = false;
        if !removed.is_empty() {
            self.guard_file(&logins.file())?;
            // Read again under the lock, since a refresh replaces the token that is to be revoked.
            let (locked, held, mut out_of_reach) = (logins.lock().await?, logins.all()?, false);
            for key in removed.iter().map(|name| saved::key(address, name)) {
                if let Some(tokens) = held.get(&key).and_then(|(login, _)| login.tokens()) {
                    revoked |= tokens.revoke(client.pool(), &self.names()?).await.unwrap_or_else(|error| {
                        self.out.warn(&format!("The sign-in is forgotten here, but not revoked. {}", error.message()));
                        false
                    });
                }
                out_of_reach |= locked.clear(&key).await? == Cleared::ClearedLocally;
            }
            if out_of_reach {
                self.out.warn("The keychain was out of reach; its copy is ignored from now on.");
            }
        }
        Ok(View::of(&json!({"address": address, "removed": removed, "revoked": revoked})).say(match &removed[..] {
            [] => format!("Nothing was saved for {address}."),
            names => format!("Removed {} for {address}.", names.join(", ")),
        }))
    }

    /// Says where the credential of each scheme comes from. It sends nothing.
    fn status(&self) -> Result<View> {
        let (client, account) = (self.anonymous()?, self.account().ok());
        let rows = self.credentials(&client)?.into_iter().map(|(scheme, held)| {
            let place = held.as_ref().map(|(_, place)| *place);
            let is_spent = held.as_ref().and_then(|(login, _)| login.tokens()).is_some_and(|tokens| tokens.uncertain);
            json!({
                "scheme": scheme.name,
                "status": place.map_or("none", |place| place.map_or("environment", |_| if is_spent { "ending" } else { "saved" })),
                "variable": scheme.variable(&self.program.prefix()),
                "address": client.base_url().as_str(),
                "account": account.as_ref().map(|account| account.name()),
                "store": place,
                "expires_at": held.and_then(|(login, _)| login.tokens()?.expires_at),
            })
        });
        let rows: serde_json::Value = rows.collect();
        Ok(View::of(&rows).record(rows, &["scheme", "status", "variable", "address"]))
    }

    /// The scheme with this name, or with none, all of them.
    pub(super) fn named(&self, name: Option<&str>) -> Result<Vec<&'static Scheme>> {
        let fits = |scheme: &&Scheme| name.is_none_or(|name| name.eq_ignore_ascii_case(scheme.name));
        Some(self.schemes().iter().filter(fits).collect::<Vec<_>>()).filter(|found| !found.is_empty()).ok_or_else(
            || {
                Error::usage(format!("The API has no scheme \"{}\".", name.unwrap_or_default()))
                    .with_fix(self.choices())
            },
        )
    }

    pub(super) fn choices(&self) -> String {
        format!("name one of {}", self.schemes().iter().map(|scheme| scheme.name).collect::<Vec<_>>().join(", "))
    }
}
