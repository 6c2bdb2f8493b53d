//! `auth login`: chooses a way to sign in, and saves what comes of it.

use beakr_runtime::{
    Client, Credential, Error, Result, Scheme, SchemeKind,
    sign_in::{self, Place},
};
use serde_json::json;

use super::{
    Standard,
    saved::{self, Login},
};
use crate::View;

/// The flags that only a sign-in through a page takes.
const PAGE_FLAGS: [&str; 6] = ["browser", "no_browser", "device", "scope", "redirect_uri", "with_secret"];

impl Standard {
    /// Saves a login. A secret is asked for, or read from standard input, so that no history keeps it.
    pub(super) async fn login(&self) -> Result<View> {
        let named = self.named(self.arg::<Option<String>>("scheme")?.as_deref())?;
        let (client, logins) = (self.anonymous()?, self.logins()?);
        self.require_own_address(client.base_url().as_str())?;
        self.guard_file(&logins.file())?;
        // A file that cannot be read is better met before a person has approved anything.
        logins.all()?;
        let (scheme, login) = self.obtain(&client, &named).await?;
        let (address, prefix) = (client.base_url().as_str(), self.program.prefix());
        let place = logins.lock().await?.save(&saved::key(address, scheme.name), login).await?;
        self.remember(address)?;
        if self.in_variables(scheme)?.is_some() {
            self.out.warn(&format!("{} is set, and is used in its place.", scheme.variable(&prefix)));
        }
        let path = (place == Place::File).then(|| logins.file());
        if path.is_some() && sign_in::switch(&format!("{prefix}_NO_KEYRING")) != Some(true) {
            self.out.note("No keychain took the login, so it is in a file that only you can read.");
        }
        let kept = path.as_ref().map_or("the keychain".into(), |path| path.display().to_string());
        let account = self.account()?;
        let data =
            json!({"scheme": scheme.name, "address": address, "account": account.name(), "store": place, "path": path});
        Ok(View::of(&data).say(format!("Saved {} for {address} in {kept}.", scheme.name)))
    }

    async fn obtain(&self, client: &Client, named: &[&'static Scheme]) -> Result<(&'static Scheme, Login)> {
        let (username, mut client_id): (Option<String>, Option<String>) =
            (self.arg("username")?, self.arg("client_id")?);
        let takes = |scheme: &&Scheme| match scheme.kind {
            SchemeKind::OAuth2 { client_credentials, password } => {
                (username.is_none() || password.is_some()) && (client_id.is_none() || client_credentials.is_some())
            }
            kind => client_id.is_none() && (username.is_none() || kind == SchemeKind::Basic),
        };
        let with_secret: Vec<_> = named.iter().copied().filter(takes).collect();
        let with_page: Vec<_> = named.iter().copied().filter(|scheme| scheme.sign_in.is_some()).collect();
        let mut piped = None;
        let by_page = if PAGE_FLAGS.into_iter().any(|flag| self.is_given(flag)) {
            true
        } else if with_page.is_empty() || username.is_some() || self.is_given("with_token") {
            false
        } else if with_secret.is_empty() {
            true
        } else if !self.is_interactive() {
            piped.insert(self.cx.secret("")?).trim().is_empty()
        } else if let ([only], None) = (&with_page[..], &client_id) {
            let question = "The OAuth client's id, or nothing to type a token instead: ";
            client_id = self.client_id(only).or_else(|| self.prompt(question)).filter(|id| !id.is_empty());
            client_id.is_some()
        } else {
            false
        };
        if by_page {
            let none = Error::usage("The API's document gives no way to sign in with a browser or a device code.");
            let scheme = self.only(&with_page, none.with_fix("give `auth login` a token, key or password instead"))?;
            return Ok((scheme, Login::SignIn(self.authorize(client, scheme, client_id).await?.into())));
        }
        let none = Error::usage("No such scheme takes a name.").with_fix("leave out --username and --client-id");
        let scheme = self.only(&with_secret, none)?;
        let secret = |prompt| piped.map_or_else(|| self.secret(prompt), one_line);
        let credential = match (username, client_id) {
            (Some(username), _) => Credential::password(username, secret("Password")?),
            (_, Some(id)) => Credential::client(id, secret("Client secret")?),
            _ if scheme.kind == SchemeKind::Basic => Credential::read(scheme, &secret("NAME:PASSWORD")?),
            _ => Credential::read(scheme, &secret("Token or key")?),
        };
        if !self.api.schemes.is_empty() {
            super::signer::give(client.clone(), scheme, credential.clone()).sign_in(scheme.name).await?;
        }
        Ok((scheme, Login::Given(credential)))
    }

    pub(super) fn is_given(&self, key: &str) -> bool {
        let value = self.value(key);
        !value.is_null() && value != false && value != json!([])
    }

    pub(super) fn secret(&self, prompt: &str) -> Result<String> {
        one_line(self.cx.secret(prompt)?)
    }

    fn only(&self, schemes: &[&'static Scheme], none: Error) -> Result<&'static Scheme> {
        match schemes {
            [only] => Ok(only),
            [] => Err(none),
            _ => Err(Error::usage("The API has several ways to sign in.").with_fix(self.choices())),
        }
    }
}

fn one_line(secret: String) -> Result<String> {
    if secret.trim().is_empty() || secret.contains('\n') {
        return Err(Error::usage("The secret must be one line.").with_fix("type it, or pipe it to standard input"));
    }
    Ok(secret)
}
