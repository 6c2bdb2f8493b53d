//! The flags that every command takes, before or after its name.

use std::{collections::BTreeMap, time::Duration};

use beakr_runtime::Writes;
use clap::{ArgMatches, builder::PossibleValuesParser, value_parser};

use crate::Program;

pub(crate) const UNCHECKED: &str = "--unchecked";
/// It came after many operations had a flag of this name, so a command that has one keeps it.
pub(crate) const ACCOUNT: &str = "--account";

/// The format of standard output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Tables and prose.
    Human,
    /// A tab-separated line for each object.
    Compact,
    /// One JSON document.
    Json,
    /// A line of JSON for each row.
    Jsonl,
}

impl Mode {
    /// Each, with its name.
    pub const ALL: [(&str, Self); 4] =
        [("human", Self::Human), ("compact", Self::Compact), ("json", Self::Json), ("jsonl", Self::Jsonl)];

    /// The one with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|(known, _)| *known == name).map(|(_, mode)| *mode)
    }

    /// Whether it is either kind of JSON.
    pub fn is_json(self) -> bool {
        matches!(self, Self::Json | Self::Jsonl)
    }
}

/// The global flags, with the environment's defaults applied.
#[derive(Debug, Clone, Default)]
#[allow(missing_docs, reason = "each field is the flag of its name")]
pub struct Globals {
    /// The format that was asked for, if one was.
    pub(crate) output: Option<Mode>,
    pub fields: Vec<String>,
    pub jq: Option<String>,
    pub quiet: bool,
    pub dry_run: bool,
    pub read_only: bool,
    pub verbose: bool,
    pub api_url: Option<String>,
    pub request_timeout: Option<Duration>,
    pub retries: Option<u32>,
    pub idempotency_key: Option<String>,
    pub unchecked: bool,
    /// Each `--map-server`, after those of the environment.
    pub servers: Vec<(String, String)>,
    /// Those of the program's own switches that were given.
    pub switches: Vec<&'static str>,
    /// Those of its own options that were given, with their values.
    pub options: BTreeMap<&'static str, String>,
}

impl Globals {
    /// The flags for one level of the tree. Below the top, help lists only `--json`.
    pub(crate) fn args(program: &'static Program, top: bool) -> impl Iterator<Item = clap::Arg> {
        // The dashes in each id keep it apart from the key of any command's own argument.
        let named = move |id: &'static str, help| clap::Arg::new(id).long(&id[2..]).help(help).hide(!top);
        let switch = move |id, help| named(id, help).action(clap::ArgAction::SetTrue);
        let option = move |id, value_name: &'static str, help| named(id, help).value_name(value_name);
        let seconds = |text: &str| {
            let limit = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            limit.filter(|limit| !limit.is_zero()).ok_or("expected a positive number of seconds")
        };
        let formats = match program.api {
            "" => "How to print; by default, the command of an operation prints JSON",
            _ => "How to print; by default human at a terminal, else compact",
        };
        let common = [
            switch("--json", "Print the full reply as JSON").short('j').hide(false),
            option("--output", "FORMAT", formats)
                .value_parser(PossibleValuesParser::new(Mode::ALL.map(|(name, _)| name)))
                .ignore_case(true),
            option("--fields", "A,B", "Print only these fields").value_delimiter(',').action(clap::ArgAction::Append),
            option("--jq", "FILTER", "Pass the JSON through a jq filter").allow_hyphen_values(true),
            switch("--quiet", "Print nothing but errors and warnings"),
            switch("--dry-run", "Print the first write instead of making it"),
            switch("--read-only", "Refuse every write"),
            switch("--verbose", "Log each request on standard error"),
            option("--api-url", "URL", "The address of the API"),
        ];
        let sending = [
            option("--request-timeout", "SECONDS", "How long to wait for the server").value_parser(seconds),
            option("--retries", "N", "How often to retry, where that is safe [default: 2]")
                .value_parser(value_parser!(u32)),
            option("--idempotency-key", "KEY", "Lets the server recognise a write that you send again"),
        ];
        // These are for a program that is only as right as the document that it was given.
        let pair = |text: &str| server_pair(text).ok_or("expected FROM=TO, with an address on each side");
        let standalone = [
            switch(UNCHECKED, "Send the request even if the API's document says that it is wrong"),
            option("--map-server", "FROM=TO", "Where to send operations that have the server FROM as their own")
                .value_parser(pair)
                .action(clap::ArgAction::Append),
        ];
        let own = program.switches.iter().map(move |own| switch(own.flag, own.help));
        let own = own.chain(program.options.iter().map(move |own| option(own.flag, "VALUE", own.help)));
        let is_taken = program.switches.iter().chain(program.options).any(|own| own.flag == ACCOUNT);
        let account = (!is_taken).then(|| option(ACCOUNT, "NAME", "Use this saved address and its credentials"));
        common
            .into_iter()
            .chain(own)
            .chain(account)
            .chain(sending)
            .chain(standalone.into_iter().filter(|_| program.api.is_empty()))
            .map(move |arg| if top { arg.help_heading("Global options") } else { arg })
    }

    /// The defaults that the environment sets.
    pub(crate) fn from_env(program: &Program) -> Self {
        let variable = |name| program.variable(name).unwrap_or_default().to_lowercase();
        Self {
            output: Mode::named(&variable("OUTPUT")),
            read_only: ["1", "true", "yes", "on"].contains(&&*variable("READ_ONLY")),
            servers: program
                .variable("SERVERS")
                .unwrap_or_default()
                .split([',', ' '])
                .filter_map(server_pair)
                .collect(),
            ..Self::default()
        }
    }

    /// Takes the flags that were given at one level of the tree.
    pub(crate) fn absorb(&mut self, program: &Program, matches: &ArgMatches) {
        let text = |id| matches.get_one::<String>(id).cloned();
        let asked = text("--output").and_then(|name| Mode::named(&name.to_lowercase()));
        self.output = asked
            .filter(|mode| mode.is_json())
            .or(matches.get_flag("--json").then_some(Mode::Json))
            .or(asked)
            .or(self.output);
        self.fields
            .extend(matches.get_many::<String>("--fields").into_iter().flatten().map(|name| name.trim().to_owned()));
        self.jq = text("--jq").or(self.jq.take());
        self.quiet |= matches.get_flag("--quiet");
        self.dry_run |= matches.get_flag("--dry-run");
        self.read_only |= matches.get_flag("--read-only");
        self.verbose |= matches.get_flag("--verbose");
        self.api_url = text("--api-url").or(self.api_url.take());
        self.options.extend(program.options.iter().filter_map(|own| Some((own.flag, text(own.flag)?))));
        if let Ok(Some(name)) = matches.try_get_one::<String>(ACCOUNT) {
            self.options.insert(ACCOUNT, name.clone());
        }
        for own in program.switches {
            if matches.get_flag(own.flag) && !self.has(own.flag) {
                self.switches.push(own.flag);
            }
        }
        self.request_timeout = matches.get_one("--request-timeout").copied().or(self.request_timeout);
        self.retries = matches.get_one("--retries").copied().or(self.retries);
        self.idempotency_key = text("--idempotency-key").or(self.idempotency_key.take());
        if program.api.is_empty() {
            self.unchecked |= matches.get_flag(UNCHECKED);
            self.servers.extend(matches.get_many("--map-server").into_iter().flatten().cloned());
        }
    }

    /// Whether this switch of the program's own was given.
    pub fn has(&self, flag: &str) -> bool {
        self.switches.contains(&flag)
    }

    /// What happens to a write.
    pub fn writes(&self) -> Writes {
        match (self.dry_run, self.read_only) {
            (true, _) => Writes::Preview,
            (_, true) => Writes::Refuse,
            _ => Writes::Send,
        }
    }
}

fn server_pair(text: &str) -> Option<(String, String)> {
    // A server that the document gives only in part starts with `{host}`.
    let is_server = |from: &str| from.contains("://") || from.starts_with("{host}");
    let (from, to) = text.split_once('=').filter(|(from, to)| is_server(from) && to.contains("://"))?;
    Some((from.into(), to.into()))
}
