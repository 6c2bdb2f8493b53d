//! Named accounts, each in a folder of its own. The default account's folder is the program's own.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{Error, ErrorKind, Result, files, text};

const FOLDER: &str = "accounts";
/// Holds the name that `auth switch` chose.
const CURRENT: &str = "account";
const MAX_NAME_CHARS: usize = 64;

/// The accounts of one program.
#[derive(Debug, Clone)]
pub struct Accounts {
    home: PathBuf,
    program: &'static str,
}

/// One account. It need not exist yet: saving its [settings](Self::settings) makes it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Account {
    name: String,
    folder: PathBuf,
}

impl Accounts {
    /// Those in the folder `home`, of the program that is run as `program`.
    pub fn new(home: impl Into<PathBuf>, program: &'static str) -> Self {
        Self { home: home.into(), program }
    }

    /// The account called `name`, in any letter case.
    pub fn named(&self, name: &str) -> Result<Account> {
        let name = name.trim().to_lowercase();
        let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        if name.is_empty() || name.len() > MAX_NAME_CHARS || !name.chars().all(allowed) {
            return Err(Error::usage(format!("{name:?} cannot name an account."))
                .with_fix(format!("use 1 to {MAX_NAME_CHARS} letters, digits, - and _")));
        }
        let folder = if name == Account::DEFAULT { self.home.clone() } else { self.home.join(FOLDER).join(&name) };
        Ok(Account { name, folder })
    }

    /// The account that was last [switched](Self::switch) to.
    pub fn current(&self) -> Result<Account> {
        let saved = files::if_present(files::read_text(self.choice()))?;
        self.named(saved.as_deref().filter(|name| !name.trim().is_empty()).unwrap_or(Account::DEFAULT))
    }

    /// The default account, then the others by name.
    pub fn all(&self) -> Result<Vec<Account>> {
        let folder = self.home.join(FOLDER);
        let entries = files::if_present(fs::read_dir(&folder).map_err(|cause| Error::io("read", &folder, cause)))?;
        let names = entries.into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let mut all: Vec<_> = names.filter_map(|name| self.named(&name).ok()).collect();
        all.retain(|account| !account.is_default() && account.exists());
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all.insert(0, self.named(Account::DEFAULT)?);
        Ok(all)
    }

    /// The file that [`switch`](Self::switch) writes.
    pub fn choice(&self) -> PathBuf {
        self.home.join(CURRENT)
    }

    /// Makes `account` the one of later commands.
    pub fn switch(&self, account: &Account) -> Result<()> {
        self.require(account)?;
        if account.is_default() {
            files::remove(self.choice()).map(drop)
        } else {
            files::write_private(self.choice(), format!("{}\n", account.name))
        }
    }

    /// Fails unless `account` exists. A mistyped name must not read as an account that is signed out.
    pub fn require(&self, account: &Account) -> Result<()> {
        if account.exists() {
            return Ok(());
        }
        let (all, name, program) = (self.all()?, &account.name, self.program);
        let fix = match text::near_matches(name, all.iter().map(Account::name)).first() {
            Some(near) => format!("did you mean \"{near}\"?"),
            None => format!("make it with `{program} auth login --account {name}`, or see `{program} auth accounts`"),
        };
        Err(Error::new(ErrorKind::NotFound, format!("There is no account \"{name}\"."))
            .with_code("account_not_found")
            .with_fix(fix))
    }
}

impl Account {
    /// The name of the account that is used when none was chosen.
    pub const DEFAULT: &str = "default";

    /// Its name, in lower case.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where its settings and logins are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The file of its settings, whose keys are the program's own.
    pub fn settings(&self) -> PathBuf {
        self.folder.join("config.json")
    }

    /// Whether this is the default account.
    pub fn is_default(&self) -> bool {
        self.name == Self::DEFAULT
    }

    fn exists(&self) -> bool {
        self.is_default() || self.settings().is_file()
    }
}
