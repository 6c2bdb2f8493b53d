//! Which account an invocation uses, and `auth accounts` and `auth switch`.

use beakr_runtime::{
    Error, Result, Value, files,
    sign_in::{Account, Accounts, Names},
};
use serde_json::json;

use super::{Standard, saved::Logins};
use crate::{View, globals::ACCOUNT, output};

const ADDRESS: &str = "api_url";

impl Standard {
    pub(super) fn list_accounts(&self) -> Result<View> {
        // The chosen one may have been deleted, which is when this list is most needed.
        let current = self.account().ok();
        let rows = self.accounts()?.all()?.into_iter().map(|it| self.describe(&it, current.as_ref() == Some(&it)));
        let rows = rows.collect::<Result<Value>>()?;
        let line = |row: &Value| {
            let said = ["name", "address"].map(|key| row[key].as_str().unwrap_or_default());
            output::cells(said.into_iter().chain((row["current"] == true).then_some("current")))
        };
        let lines: Vec<_> = rows.as_array().into_iter().flatten().map(line).collect();
        Ok(View::of(&rows).record(rows, &["name", "address", "current"]).piped(lines))
    }

    pub(super) fn switch(&self) -> Result<View> {
        let accounts = self.accounts()?;
        let account = accounts.named(&self.arg::<String>("name")?)?;
        self.guard_file(&accounts.choice())?;
        accounts.switch(&account)?;
        if let Some(name) = ["ACCOUNT", "BASE_URL"].into_iter().find(|name| self.program.variable(name).is_some()) {
            self.out
                .warn(&format!("{}_{name} is set, and overrides this in the current shell.", self.program.prefix()));
        }
        Ok(View::of(&self.describe(&account, true)?).say(format!("Commands now use the account {}.", account.name())))
    }

    /// The account that the flag, the environment or `auth switch` chose. Only signing in takes one that is new.
    pub(super) fn account(&self) -> Result<Account> {
        let (accounts, prefix) = (self.accounts()?, self.program.prefix());
        // A scheme of that name had the variable first, and it holds a secret.
        let is_free = self.schemes().iter().all(|scheme| scheme.variable(&prefix) != format!("{prefix}_ACCOUNT"));
        let named = self.globals.options.get(ACCOUNT).cloned();
        let named = named.or_else(|| self.program.variable("ACCOUNT").filter(|_| is_free));
        let account = named.map_or_else(|| accounts.current(), |name| accounts.named(&name))?;
        if self.command.path != "auth login" {
            accounts.require(&account)?;
        }
        Ok(account)
    }

    /// The address of the API, unless that is left to its document.
    pub(super) fn address(&self) -> Result<Option<String>> {
        Ok(self.globals.api_url.clone().or(self.own_address()?).or_else(|| self.program.variable("BASE_URL")))
    }

    /// An account that chooses the address sets aside the environment's credentials, which are for another.
    pub(super) fn takes_variables(&self) -> Result<bool> {
        Ok(self.own_address()?.is_none())
    }

    /// Fails if a login at `address` would move a named account there, although no flag asked for that.
    pub(super) fn require_own_address(&self, address: &str) -> Result<()> {
        let account = self.account()?;
        let Some(own) = saved_address(&account)?.filter(|own| own != address && self.globals.api_url.is_none()) else {
            return Ok(());
        };
        let variable = format!("{}_BASE_URL", self.program.prefix());
        let error = Error::usage(format!("The account {} is for {own}, and {variable} is {address}.", account.name()));
        Err(error.with_fix(format!("unset {variable}, choose another account, or move this one with --api-url")))
    }

    /// Makes `address` that of the account, if it has a name. That is also what makes a new one exist.
    pub(super) fn remember(&self, address: &str) -> Result<()> {
        match self.account()? {
            account if account.is_default() => Ok(()),
            account => files::write_private(account.settings(), format!("{:#}\n", json!({ADDRESS: address}))),
        }
    }

    pub(super) fn logins(&self) -> Result<Logins> {
        Ok(Logins::new(self.account()?.folder(), self.names()?, format!("{}_NO_KEYRING", self.program.prefix())))
    }

    pub(super) fn names(&self) -> Result<Names> {
        let (program, account) = (self.program.name(), self.account()?);
        let flag = if account.is_default() { String::new() } else { format!(" {ACCOUNT} {}", account.name()) };
        Ok(Names {
            program,
            title: program,
            user_agent: Some(self.api.user_agent),
            again: format!("run `{program} auth login{flag}` again").leak(),
            otherwise: format!("get a token another way, then run `{program} auth login{flag} --with-token`").leak(),
            mask: self.program.mask,
        })
    }

    /// The account's address, where it leads: the flag named the account, or nothing else names an address.
    fn own_address(&self) -> Result<Option<String>> {
        let is_named = self.globals.options.contains_key(ACCOUNT);
        if !is_named && self.home().is_err() {
            return Ok(None);
        }
        let leads = is_named || (self.globals.api_url.is_none() && self.program.variable("BASE_URL").is_none());
        Ok(saved_address(&self.account()?)?.filter(|_| leads))
    }

    fn accounts(&self) -> Result<Accounts> {
        Ok(Accounts::new(self.home()?, self.program.name()))
    }

    fn describe(&self, account: &Account, current: bool) -> Result<Value> {
        let usual = || self.program.variable("BASE_URL").or(self.api.servers.first().map(|&first| first.into()));
        Ok(json!({"name": account.name(), "address": saved_address(account)?.or_else(usual), "current": current}))
    }
}

fn saved_address(account: &Account) -> Result<Option<String>> {
    if account.is_default() {
        return Ok(None);
    }
    let settings: Value = files::read_json(account.settings())?.unwrap_or_default();
    Ok(settings[ADDRESS].as_str().map(Into::into))
}
