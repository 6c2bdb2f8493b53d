//! Signs a person in through the flows of a scheme: in a browser, or with a device code.

use beakr_runtime::{
    Client, Error, Result, Scheme,
    catalog::SignIn,
    sign_in::{self, Endpoints, Issuer, Names, OAuthClient, Tokens},
};

use super::Standard;
use crate::browser;

impl Standard {
    /// The client of the environment, else that of the document.
    pub(super) fn client_id(&self, scheme: &Scheme) -> Option<String> {
        self.setting(scheme, "CLIENT_ID").or(scheme.sign_in?.client_id.map(Into::into))
    }

    pub(super) async fn authorize(&self, api: &Client, scheme: &Scheme, client_id: Option<String>) -> Result<Tokens> {
        let (flows, names) = (scheme.sign_in.expect("chosen for having flows"), self.names()?);
        let client = self.oauth_client(scheme, client_id)?;
        let wants_browser = ["browser", "no_browser", "redirect_uri"].into_iter().any(|flag| self.is_given(flag));
        let has_only_device = flows.browser.is_none() && flows.device.is_some();
        let by_device = self.is_given("device") || (has_only_device && !wants_browser);
        let endpoints = endpoints(api, &names, flows, by_device).await?;
        let scope = self.scope(flows, &endpoints)?;
        let issuer = Issuer::new(api, names, endpoints, client, scope)?;
        if by_device {
            let pending = issuer.device().await?;
            browser::show_code(pending.user_code(), pending.url());
            return pending.finish().await;
        }
        let redirect = self.arg::<Option<String>>("redirect_uri")?.or_else(|| self.setting(scheme, "REDIRECT_URI"));
        let pending = issuer.browser(redirect.as_deref().or(flows.redirect_uri)).await?;
        browser::show_link(pending.url(), !self.is_given("no_browser"));
        pending.finish().await
    }

    fn oauth_client(&self, scheme: &Scheme, id: Option<String>) -> Result<OAuthClient> {
        let usual = self.client_id(scheme);
        let id = id.or(usual.clone()).ok_or_else(|| {
            let variable = scheme.variable(&self.program.prefix());
            Error::usage(format!("Signing in to {} takes the id of an OAuth client.", scheme.name))
                .with_fix(format!("pass --client-id or set {variable}_CLIENT_ID, or pipe a token to `auth login`"))
        })?;
        let secret = match self.is_given("with_secret") {
            true => Some(self.secret("Client secret")?),
            // The environment's secret is not that of any other client, nor for an account's own issuer.
            false if usual.is_none_or(|usual| usual == id) && self.takes_variables()? => {
                self.setting(scheme, "CLIENT_SECRET")
            }
            false => None,
        };
        Ok(OAuthClient { id, secret: secret.map(Into::into) })
    }

    /// `--scope` as it was given, else what the operations need and what it takes to be refreshed.
    fn scope(&self, flows: &SignIn, endpoints: &Endpoints) -> Result<String> {
        if self.is_given("scope") {
            return Ok(self.arg::<Vec<String>>("scope")?.join(" ").trim().into());
        }
        let offline = endpoints.scopes_supported.iter().flatten().find(|scope| *scope == "offline_access");
        let implied = flows.discovery.map(|_| "openid").into_iter().chain(offline.map(String::as_str));
        let scopes = implied.filter(|scope| !flows.scopes.contains(scope)).chain(flows.scopes.iter().copied());
        Ok(scopes.collect::<Vec<_>>().join(" "))
    }

    fn setting(&self, scheme: &Scheme, name: &str) -> Option<String> {
        sign_in::variable(&format!("{}_{name}", scheme.variable(&self.program.prefix())))
    }
}

/// The issuer's endpoints, with those on the document's own server moved to the address in use.
async fn endpoints(api: &Client, names: &Names, flows: &SignIn, by_device: bool) -> Result<Endpoints> {
    let (wanted, other) = if by_device { (flows.device, flows.browser) } else { (flows.browser, flows.device) };
    let mut endpoints = match (wanted.or(other), flows.discovery) {
        (Some(flow), _) => Endpoints {
            authorization_endpoint: flows.browser.map(|flow| flow.start.into()),
            device_authorization_endpoint: flows.device.map(|flow| flow.start.into()),
            token_endpoint: flow.token.into(),
            refresh_endpoint: flow.refresh.map(Into::into),
            ..Endpoints::default()
        },
        (None, address) => {
            let address = api.oauth_address(address.unwrap_or_default())?;
            let found = Endpoints::discover(api, names, &[address.to_string()]).await?;
            found.ok_or_else(|| names.unavailable(format!("{address} does not say where to sign in.")))?
        }
    };
    // An issuer that was found at the address in use has moved its own already.
    let here = format!("{}/", api.base_url().as_str().trim_end_matches('/'));
    for address in endpoints.addresses().filter(|address| flows.discovery.is_none() || !address.starts_with(&here)) {
        *address = api.oauth_address(address)?.into();
    }
    Ok(endpoints)
}
