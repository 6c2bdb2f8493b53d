//! Signs a person in with OAuth, and keeps the login.
//!
//! An [`Issuer`] gives [`Tokens`], through a browser or a device code. A [`Store`] keeps logins in the keychain or a
//! private file, and refreshes them for all the processes that share it. [`Accounts`] gives each name a folder for a
//! store of its own. A program supplies its [`Names`], and the form in which a login is [`Saved`].

mod accounts;
mod browser;
mod device;
mod issuer;
mod keychain;
mod names;
mod process;
mod refresh;
mod store;
mod tokens;

pub use accounts::{Account, Accounts};
pub use browser::BrowserSignIn;
pub use device::DeviceSignIn;
pub use issuer::{Endpoints, Issuer};
pub use keychain::KeychainItem;
pub use names::Names;
pub use process::{switch, variable};
pub use store::{Cleared, LockedStore, Place, Saved, Store};
pub use tokens::{OAuthClient, Tokens};
