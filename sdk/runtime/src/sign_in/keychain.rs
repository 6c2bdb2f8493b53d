//! The one keychain item that holds every login.

use std::{
    io::IsTerminal,
    path::Path,
    sync::{Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use sha2::{Digest, Sha256};

use super::process::switch;
use crate::files;

/// How long a keychain that did not answer is left alone, so that one command waits for it once.
const REST: Duration = Duration::from_secs(60);

/// The keychain item of a store. Python's `keyring` finds it under the same service and account.
#[derive(Debug, Clone)]
pub struct KeychainItem {
    /// The service that it is filed under.
    pub service: String,
    /// Its account within that service.
    pub account: String,
    /// Its `application` attribute in a Secret Service, where another program insists on one.
    pub application: Option<&'static str>,
    /// The environment variable that turns the keychain off.
    pub off_switch: String,
}

impl KeychainItem {
    /// What tells the account of this folder's item from that of any other folder's.
    pub fn mark(folder: &Path) -> String {
        let path = files::resolve(folder);
        // Python writes a resolved Windows path without the verbatim prefix.
        let digest = Sha256::digest(path.to_string_lossy().trim_start_matches(r"\\?\"));
        digest[..8].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

/// Why the keychain did not do as asked.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fault {
    /// There is none, or it is turned off.
    Absent,
    /// There is one, and it may hold logins: it is locked, silent or refusing.
    Unreachable,
}

#[cfg_attr(not(feature = "keychain"), allow(dead_code))]
pub(super) enum Request {
    Read,
    Write(String),
    Delete,
}

/// The item's value, for a read that finds one.
pub(super) type Answer = Result<Option<String>, Fault>;

/// A keychain. The store's tests supply their own.
pub(super) trait Keychain: Send + Sync {
    fn ask(&self, request: Request) -> Answer;
}

/// The operating system's keychain.
pub(super) struct SystemKeychain {
    item: KeychainItem,
    silent_since: Mutex<Option<Instant>>,
}

impl SystemKeychain {
    pub fn new(item: KeychainItem) -> Self {
        Self { item, silent_since: Mutex::default() }
    }
}

impl Keychain for SystemKeychain {
    fn ask(&self, request: Request) -> Answer {
        if switch(&self.item.off_switch) == Some(true) {
            return Err(Fault::Absent);
        }
        let mut silent_since = self.silent_since.lock().map_err(|_| Fault::Unreachable)?;
        if silent_since.is_some_and(|since| since.elapsed() < REST) {
            return Err(Fault::Unreachable);
        }
        // A locked keychain waits for ever on a prompt that may have no screen to appear on, so the
        // call gets a thread that can be abandoned. Someone at a terminal gets time to type a password.
        let patience = Duration::from_secs(if std::io::stderr().is_terminal() { 30 } else { 5 });
        let (item, (sender, receiver)) = (self.item.clone(), mpsc::channel());
        thread::spawn(move || sender.send(platform::ask(&item, request)));
        receiver.recv_timeout(patience).unwrap_or_else(|_| {
            tracing::debug!("the keychain did not answer in {patience:?}");
            *silent_since = Some(Instant::now());
            Err(Fault::Unreachable)
        })
    }
}

#[cfg(not(feature = "keychain"))]
mod platform {
    pub fn ask(_item: &super::KeychainItem, _request: super::Request) -> super::Answer {
        Err(super::Fault::Absent)
    }
}

#[cfg(feature = "keychain")]
mod platform {
    use keyring::{Entry, Error};

    use super::{Answer, Fault, KeychainItem, Request};

    pub fn ask(item: &KeychainItem, request: Request) -> Answer {
        let answer = entry(item).and_then(|entry| match apply(item, &entry, &request) {
            // A Secret Service can hold several items of one name. Python reads the first, so all are kept alike.
            Err(Error::Ambiguous(twins)) => {
                twins.into_iter().try_rfold(None, |_, inner| apply(item, &Entry { inner }, &request))
            }
            answer => answer,
        });
        answer.or_else(|cause| match cause {
            Error::NoEntry => Ok(None),
            Error::NoDefaultStore => Err(Fault::Absent),
            cause => {
                tracing::debug!("the keychain failed: {cause}");
                Err(Fault::Unreachable)
            }
        })
    }

    fn apply(item: &KeychainItem, entry: &Entry, request: &Request) -> keyring::Result<Option<String>> {
        match request {
            Request::Read => return entry.get_password().map(Some),
            Request::Write(value) => entry.set_password(value)?,
            Request::Delete => entry.delete_credential()?,
        }
        // Python replaces only an item with exactly its own attributes, and would add a second beside ours.
        if let (Request::Write(_), Some(application)) = (request, item.application)
            && cfg!(not(any(windows, target_os = "macos")))
        {
            entry.inner.update_attributes(&[("application", application)].into())?;
        }
        Ok(None)
    }

    #[cfg(not(windows))]
    fn entry(KeychainItem { service, account, .. }: &KeychainItem) -> keyring::Result<Entry> {
        Entry::new(service, account)
    }

    /// Python keeps the account it saved last under the bare service name, and others under `account@service`.
    #[cfg(windows)]
    fn entry(KeychainItem { service, account, .. }: &KeychainItem) -> keyring::Result<Entry> {
        Entry::store_status().as_ref().map_err(|_| Error::NoDefaultStore)?;
        let at = |target: &str| keyring_core::Entry::new_with_modifiers(service, account, &[("target", target)].into());
        let bare = at(service)?;
        let ours = bare.get_attributes().is_ok_and(|found| found.get("username").is_some_and(|name| name == account));
        Ok(Entry { inner: if ours { bare } else { at(&format!("{account}@{service}"))? } })
    }
}
