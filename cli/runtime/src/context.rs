//! What a running command can reach: its arguments, the person at the terminal, and the output.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU8, Ordering},
    },
};

use beakr_runtime::{Error, ErrorKind, Object, Result, Writes, template, text};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    Command, Globals, Invocation, Program, Role,
    globals::Mode,
    input,
    output::{self, Output},
};

/// One invocation.
pub struct Context {
    /// The program.
    pub program: &'static Program,
    /// The command that runs.
    pub command: &'static Command,
    /// The global flags.
    pub globals: Globals,
    /// Standard output and standard error.
    pub out: Output,
    typed: Object,
    values: Mutex<Object>,
    exit_code: AtomicU8,
}

impl Context {
    pub(crate) fn new(program: &'static Program, Invocation { command, mut globals, values }: Invocation) -> Self {
        if globals.verbose {
            log_requests(program);
        }
        // Beside everyday commands, those of the operations are for scripts, which always get JSON.
        if command.is_raw() && globals.output.is_none_or(|mode| !mode.is_json() && !program.api.is_empty()) {
            globals.output = Some(Mode::Json);
        }
        let out = Output::new(program.name(), program.style, &globals);
        Self { program, command, globals, out, typed: values.clone(), values: values.into(), exit_code: 0.into() }
    }

    /// The argument with this key, once read and resolved; `null` if it is unset or undeclared.
    pub fn value(&self, key: &str) -> Value {
        self.values().get(key).cloned().unwrap_or_default()
    }

    /// The value that an argument with this role was given; `null` if there is none.
    pub fn value_for(&self, role: Role) -> Value {
        let mut values = self.command.args.iter().filter(|arg| arg.role == Some(role)).map(|arg| self.value(arg.key));
        values.find(|value| !value.is_null() && *value != false).unwrap_or_default()
    }

    /// Whether a switch with this role was given.
    pub fn is_on(&self, role: Role) -> bool {
        self.value_for(role) == true
    }

    /// [`value`](Self::value) as a Rust type.
    pub fn arg<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        serde_json::from_value(self.value(key))
            .map_err(|cause| Error::usage(format!("Cannot use the value of {key}: {cause}.")))
    }

    /// The argument as it was typed, such as a name rather than the id that it was resolved to.
    pub fn typed(&self, key: &str) -> &Value {
        self.typed.get(key).unwrap_or(&Value::Null)
    }

    /// Replaces the value of an argument.
    pub(crate) fn set_value(&self, key: &str, value: Value) {
        self.values().insert(key.into(), value);
    }

    /// `template`, with each slot filled from `reply`, or else from the argument as it was typed.
    pub(crate) fn fill(&self, template: &str, reply: &Value, clean: fn(&str) -> String) -> String {
        let (typed, resolved) = (self.typed.clone().into(), self.values().clone().into());
        template::fill(template, &[reply, &typed, &resolved], clean).0
    }

    fn values(&self) -> MutexGuard<'_, Object> {
        self.values.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a person can be asked something.
    pub fn is_interactive(&self) -> bool {
        io::stdin().is_terminal()
    }

    /// Whether what is printed reaches a person who can then be asked about it.
    pub fn can_show_and_ask(&self) -> bool {
        self.is_interactive() && self.out.mode() == Mode::Human && !self.out.wants_data() && !self.globals.quiet
    }

    /// Goes on only with `yes` or a person's consent. A dry run changes nothing, so it asks nothing.
    pub fn confirm(&self, question: &str, yes: bool) -> Result<()> {
        if yes || self.globals.dry_run {
            Ok(())
        } else if !self.is_interactive() {
            Err(Error::usage(format!("{question} There is no terminal to ask on.")).with_fix("pass --yes"))
        } else if self.ask(question) {
            Ok(())
        } else {
            Err(Error::failed("Cancelled.").with_code("cancelled"))
        }
    }

    /// Asks a person a yes-or-no question. Anything but yes is no.
    pub fn ask(&self, question: &str) -> bool {
        input::ask(question)
    }

    /// Asks a person for a line, and trims it. There is none once their input has ended.
    pub fn prompt(&self, question: &str) -> Option<String> {
        input::prompt(question)
    }

    /// Asks for a secret without showing it, or with no terminal reads standard input.
    pub fn secret(&self, name: &str) -> Result<String> {
        if !self.is_interactive() {
            return Ok(input::text(Path::new("-"))?.trim_end_matches('\n').into());
        }
        let terminal = console::Term::stderr();
        let typed = terminal.write_str(&format!("{name}: ")).and_then(|()| terminal.read_secure_line());
        typed.map_err(|cause| Error::new(ErrorKind::Io, format!("Cannot read from the terminal: {cause}.")))
    }

    /// Stops before a local file is written, under `--dry-run` or `--read-only`, as a request would.
    pub fn guard_file(&self, path: &Path) -> Result<()> {
        let shown = path.display();
        match self.globals.writes() {
            Writes::Preview => Err(Error::new(ErrorKind::DryRun, format!("Dry run: {shown} was not written."))
                .with_details(json!({"path": shown.to_string()}))),
            Writes::Refuse => {
                Err(Error::usage(format!("This would write {shown}, and read-only mode is on.")).with_code("read_only"))
            }
            _ => Ok(()),
        }
    }

    /// Suggests the command to run next, against the same server. Quote its words with [`output::quote`].
    pub fn next(&self, line: &str) {
        let options = self.globals.options.iter().map(|(flag, value)| format!(" {flag} {}", output::quote(value)));
        let switches: String = self.globals.switches.iter().map(|flag| format!(" {flag}")).chain(options).collect();
        let address = self.globals.api_url.as_ref().map(|url| format!(" --api-url {}", output::quote(url)));
        self.out.next(&format!("{line}{switches}{}", address.unwrap_or_default()));
    }

    /// Sets the exit code of a command that has said all it has to say.
    pub fn set_exit_code(&self, code: u8) {
        self.exit_code.store(code, Ordering::Relaxed);
    }

    pub(crate) fn exit_code(&self) -> u8 {
        self.exit_code.load(Ordering::Relaxed)
    }
}

/// `--verbose`. The runtime logs methods, addresses and statuses, and never a header or a body.
fn log_requests(program: &'static Program) {
    use tracing_subscriber::{filter::Targets, prelude::*};
    struct Masked(fn(&str) -> String);
    impl Write for Masked {
        fn write(&mut self, line: &[u8]) -> io::Result<usize> {
            io::stderr()
                .write_all(text::printable(&self.0(&String::from_utf8_lossy(line))).as_bytes())
                .map(|()| line.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let format = tracing_subscriber::fmt::layer()
        .without_time()
        .with_level(false)
        .with_target(false)
        .with_writer(|| Masked(program.mask));
    let ours = Targets::new().with_targets(["beakr_runtime", program.name()].map(|name| (name, tracing::Level::DEBUG)));
    tracing_subscriber::registry().with(format).with(ours).init();
}
