//! `auth login`, `auth logout` and `auth status`.

use beakr_runtime::{Credential, Error, Result, Scheme, SchemeKind};
use serde_json::json;

use super::{Standard, saved};
use crate::View;

impl Standard {
    /// Saves a credential. Its secret is asked for, or read from standard input, so that no history keeps it.
    pub async fn login(
        &self,
        scheme: Option<String>,
        username: Option<String>,
        client_id: Option<String>,
    ) -> Result<View> {
        let takes = |scheme: &Scheme| match scheme.kind {
            SchemeKind::OAuth2 { client_credentials, password } => {
                (username.is_none() || password.is_some()) && (client_id.is_none() || client_credentials.is_some())
            }
            kind => client_id.is_none() && (username.is_none() || kind == SchemeKind::Basic),
        };
        let named = self.named(scheme.as_deref())?;
        let scheme = match named.iter().filter(|scheme| takes(scheme)).collect::<Vec<_>>()[..] {
            [only] => *only,
            [] => {
                return Err(
                    Error::usage("No such scheme takes a name.").with_fix("leave out --username and --client-id")
                );
            }
            _ => return Err(Error::usage("The API has several ways to sign in.").with_fix(self.choices())),
        };
        let (client, home) = (self.anonymous()?, self.home()?);
        self.guard_file(&home.join(saved::FILE))?;
        let credential = match (username, client_id) {
            (Some(username), _) => Credential::password(username, self.secret("Password")?),
            (_, Some(id)) => Credential::client(id, self.secret("Client secret")?),
            _ if scheme.kind == SchemeKind::Basic => Credential::read(scheme, &self.secret("NAME:PASSWORD")?),
            _ => Credential::read(scheme, &self.secret("Token or key")?),
        };
        let address = client.base_url().to_string();
        if !self.api.schemes.is_empty() {
            self.give(client, scheme, credential.clone()).sign_in(scheme.name).await?;
        }
        saved::change(&home, &address, |saved| _ = saved.insert(scheme.name.into(), credential))?;
        if Credential::from_env(scheme, &self.program.prefix()).is_some() {
            self.out.warn(&format!("{} is set, and is used in its place.", scheme.variable(&self.program.prefix())));
        }
        let path = home.join(saved::FILE);
        let said = format!("Saved {} for {address} in {}.", scheme.name, path.display());
        Ok(View::of(&json!({"scheme": scheme.name, "address": address, "path": path})).say(said))
    }

    /// Forgets what was saved for this address: for one scheme, or for all.
    pub fn logout(&self, scheme: Option<String>) -> Result<View> {
        let (named, address, home) =
            (self.named(scheme.as_deref())?, self.anonymous()?.base_url().to_string(), self.home()?);
        let mut removed: Vec<_> = saved::read(&home, &address)?.into_keys().collect();
        removed.retain(|name| scheme.is_none() || named.iter().any(|scheme| scheme.name == name));
        if !removed.is_empty() {
            self.guard_file(&home.join(saved::FILE))?;
            saved::change(&home, &address, |saved| saved.retain(|name, _| !removed.contains(name)))?;
        }
        Ok(View::of(&json!({"address": address, "removed": removed})).say(match &removed[..] {
            [] => format!("Nothing was saved for {address}."),
            names => format!("Removed {} for {address}.", names.join(", ")),
        }))
    }

    /// Says where the credential of each scheme comes from. It sends nothing.
    pub fn status(&self) -> Result<View> {
        let client = self.anonymous()?;
        let rows = self.credentials(&client)?.into_iter().map(|(scheme, held)| {
            let (variable, status) = (scheme.variable(&self.program.prefix()), held.map_or("none", |(_, source)| source));
            json!({"scheme": scheme.name, "status": status, "variable": variable, "address": client.base_url().as_str()})
        });
        let rows: serde_json::Value = rows.collect();
        Ok(View::of(&rows).record(rows, &["scheme", "status", "variable", "address"]))
    }

    /// The scheme with this name, or with none, all of them.
    fn named(&self, name: Option<&str>) -> Result<Vec<&'static Scheme>> {
        let fits = |scheme: &&Scheme| name.is_none_or(|name| name.eq_ignore_ascii_case(scheme.name));
        Some(self.schemes().iter().filter(fits).collect::<Vec<_>>()).filter(|found| !found.is_empty()).ok_or_else(
            || {
                Error::usage(format!("The API has no scheme \"{}\".", name.unwrap_or_default()))
                    .with_fix(self.choices())
            },
        )
    }

    fn choices(&self) -> String {
        format!("name one of {}", self.schemes().iter().map(|scheme| scheme.name).collect::<Vec<_>>().join(", "))
    }

    fn secret(&self, prompt: &str) -> Result<String> {
        let secret = self.cx.secret(prompt)?;
        if secret.trim().is_empty() || secret.contains('\n') {
            return Err(Error::usage("The secret must be one line.").with_fix("type it, or pipe it to standard input"));
        }
        Ok(secret)
    }
}
