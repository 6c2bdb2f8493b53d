//! Named accounts: each is a saved address, a login and defaults, in a folder of its own.
//!
//! The default account's folder is the state folder itself, which the Python client reads too. The local
//! database, the caches and the capture queue belong to no account, and stay in the state folder.

use beakr_runtime::sign_in::{self, Accounts};

use super::{Home, names::NAMES, variable};
use crate::Result;

/// One account. It need not exist yet: the first thing saved in it makes it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Account {
    account: sign_in::Account,
    folder: Home,
}

impl Account {
    /// The name of the account that is used when none was chosen.
    pub const DEFAULT: &str = sign_in::Account::DEFAULT;

    /// The account called `name`, in any letter case, in this state folder.
    pub fn named(home: &Home, name: &str) -> Result<Self> {
        Self::of(accounts(home).named(name)?)
    }

    /// The account in `BEAKR_ACCOUNT`, else the [current](Self::current) one.
    pub fn from_env(home: &Home) -> Result<Self> {
        variable("BEAKR_ACCOUNT").map_or_else(|| Self::current(home), |name| Self::named(home, &name))
    }

    /// The account that was last [switched](Self::switch) to.
    pub fn current(home: &Home) -> Result<Self> {
        Self::of(accounts(home).current()?)
    }

    /// The default account, then the others by name.
    pub fn all(home: &Home) -> Result<Vec<Self>> {
        accounts(home).all()?.into_iter().map(Self::of).collect()
    }

    /// Its name, in lower case.
    pub fn name(&self) -> &str {
        self.account.name()
    }

    /// Where its `config.json` and logins are.
    pub fn folder(&self) -> &Home {
        &self.folder
    }

    /// Whether this is the default account.
    pub fn is_default(&self) -> bool {
        self.account.is_default()
    }

    /// Makes it the account of later commands.
    pub fn switch(&self, home: &Home) -> Result<()> {
        accounts(home).switch(&self.account)
    }

    pub(super) fn require(&self, home: &Home) -> Result<()> {
        accounts(home).require(&self.account)
    }

    fn of(account: sign_in::Account) -> Result<Self> {
        Ok(Self { folder: Home::at(account.folder())?, account })
    }
}

fn accounts(home: &Home) -> Accounts {
    Accounts::new(home.path(), NAMES.program)
}
