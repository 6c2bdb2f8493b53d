//! Where the address, the credential and the usual project come from.
//!
//! [`Settings`] answers all three as the `beakr` command does. The files under [`Home`] and the
//! keychain entry are shared with the Python client. The keychain needs the `keychain` feature;
//! without it, only logins in the `credentials` file are found.

mod accounts;
mod address;
mod binding;
mod client;
mod config;
mod credential;
mod home;
mod issuer;
mod login;
mod lookup;
mod names;
mod service_account;

mod settings;
mod signing;
mod store;

pub use accounts::Account;
pub use binding::Binding;
pub use config::Config;
pub(crate) use credential::SESSION_TOKEN_PREFIX;
pub use credential::{Credential, EXPORTED_SESSION, Source};
pub use home::{Home, user_home};
pub use issuer::{BrowserSignIn, DeviceSignIn, Issuer};
pub use login::Login;
pub use settings::{DEFAULT_APP_URL, Overrides, Settings};
pub use signing::SignedOut;
pub use store::{LockedStore, Store};

use crate::{Beakr, Result};
use address::parse_address;
pub use address::{LOCAL_IDENTITY, origin, sha256};
pub use beakr_runtime::sign_in::{Cleared, Place};
#[doc(hidden)]
pub use beakr_runtime::sign_in::{switch, variable};

impl Beakr {
    /// A client set up as the `beakr` command would be. The credential is looked for on first use.
    pub fn from_env() -> Result<Self> {
        let settings = Settings::load(Overrides::default())?;
        if settings.is_local() {
            return Err(settings::engine_not_started());
        }
        settings.builder().build()
    }
}

#[cfg(test)]
mod tests {
    use super::origin;

    #[test]
    fn an_origin_has_one_spelling() {
        assert_eq!(origin(" API.Example.com:443/beakr/ ").unwrap(), "https://api.example.com");
        assert_eq!(origin("HTTP://[::1]:8000").unwrap(), "http://[::1]:8000");
        assert_ne!(origin("http://localhost"), origin("http://127.0.0.1"));
        assert_eq!(origin("ftp://example.com"), None);
    }
}
