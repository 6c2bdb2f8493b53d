//! How an agent is to start this program so that it acts as the command that installed it did.

use beakr_sdk::{DEFAULT_BASE_URL, Error, Result, auth::Settings};

use crate::paths;

/// The program, and each setting that is not the default, since a host may start with no shell profile.
pub(crate) struct Invocation {
    pub program: String,
    pub flags: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
}

impl Invocation {
    pub(crate) fn of(settings: &Settings) -> Result<Self> {
        // Refuses an address with a password in it, before that is written anywhere.
        settings.builder().build()?;
        let (mut flags, mut variables, address) = (Vec::new(), Vec::new(), settings.base_url());
        // Only the flag sets aside a key that the agent inherits, and it does the same to an address.
        let account = settings.chosen_account().inspect(|it| flags.extend(["--account", it.name()]));
        if settings.is_local() {
            flags.push("--local");
        } else if account.is_some() {
            flags.extend(["--api-url", address]);
        } else if address != DEFAULT_BASE_URL {
            variables.push(("BEAKR_BASE_URL", address.into()));
        }
        let home = Some(settings.home()).filter(|home| !home.is_default());
        variables.extend(home.map(|home| ("BEAKR_HOME", home.path().display().to_string())));
        let flags = flags.into_iter().map(Into::into).collect();
        Ok(Self { program: paths::program()?.display().to_string(), flags, variables })
    }

    /// The command for `syntax`, with `arguments` as they are.
    pub(crate) fn line(&self, syntax: Syntax, arguments: &str) -> Result<String> {
        let (mut words, mut flags) = (Vec::new(), self.flags.clone());
        for (name, value) in &self.variables {
            match syntax {
                Syntax::Posix => words.push(format!("{name}={}", syntax.quote(value)?)),
                _ if *name == "BEAKR_BASE_URL" => flags.extend(["--api-url".into(), value.clone()]),
                Syntax::PowerShell => words.push(format!("$env:{name} = {};", literal(value))),
                Syntax::PowerShellPipe => {}
            }
        }
        let program = syntax.program(&self.program)?;
        // To PowerShell a quoted word is only a string, unless `&` calls it.
        words.extend((syntax != Syntax::Posix && program.starts_with('\'')).then(|| "&".into()));
        words.extend([program, arguments.into()]);
        words.extend(flags.iter().map(|flag| syntax.quote(flag)).collect::<Result<Vec<_>>>()?);
        Ok(words.join(" "))
    }
}

/// How a hook's command is written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Syntax {
    Posix,
    /// Where it can, the command is one that Git Bash and `cmd` run too.
    PowerShell,
    /// The same at the end of a pipe, where no statement can come before the command.
    PowerShellPipe,
}

impl Syntax {
    /// A program's path, as a command names it.
    pub(crate) fn program(self, path: &str) -> Result<String> {
        if self == Self::Posix { self.quote(path) } else { self.quote(&path.replace('\\', "/")) }
    }

    fn quote(self, word: &str) -> Result<String> {
        match self {
            Self::Posix => shlex::try_quote(word)
                .map(Into::into)
                .map_err(|_| Error::usage(format!("{word:?} cannot be part of a command."))),
            _ if word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c)) => Ok(word.into()),
            _ => Ok(literal(word)),
        }
    }
}

/// A string of PowerShell, which takes curly quotes for straight ones.
fn literal(text: &str) -> String {
    let doubled = text.chars().flat_map(|c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }));
    format!("'{}'", String::from_iter(doubled))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_for_windows_is_one_that_powershell_runs() {
        let line = |syntax, program: &str, variables: &[(&'static str, &str)]| {
            let variables = variables.iter().map(|(name, value)| (*name, (*value).into())).collect();
            Invocation { program: program.into(), flags: Vec::new(), variables }.line(syntax, "context --hook").unwrap()
        };
        let (address, home) = (("BEAKR_BASE_URL", "https://b.test:8443"), ("BEAKR_HOME", r"D:\$state"));
        assert_eq!(
            line(Syntax::PowerShell, r"C:\bin\beakr.exe", &[address]),
            "C:/bin/beakr.exe context --hook --api-url https://b.test:8443"
        );
        assert_eq!(
            line(Syntax::PowerShell, r"C:\Ana O'Neil’s $x\beakr.exe", &[home]),
            r"$env:BEAKR_HOME = 'D:\$state'; & 'C:/Ana O''Neil’’s $x/beakr.exe' context --hook"
        );
        assert_eq!(line(Syntax::PowerShellPipe, r"C:\a b\beakr.exe", &[home]), "& 'C:/a b/beakr.exe' context --hook");
    }
}
