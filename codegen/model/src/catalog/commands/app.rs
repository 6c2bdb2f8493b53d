//! `app.toml`: what a program is called, and the conventions that keep its declarations short.

use std::collections::BTreeMap;

use serde::Deserialize;

/// The flags that the runtime gives every command.
const COMMON_FLAGS: &str =
    "json output fields jq quiet dry-run read-only verbose api-url request-timeout retries idempotency-key help";

/// One program.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct App {
    /// What a person types to run it.
    pub name: String,
    /// One line on what it is.
    pub about: String,
    /// The end of `--help`.
    pub start_here: String,
    /// The start of `help --agent`.
    pub for_agents: String,
    /// The path of its generated SDK.
    pub sdk: String,
    /// The group that holds a command for each operation. With none, they are at the top.
    pub api: String,
    /// The help of each global switch of its own, by flag.
    pub switches: BTreeMap<String, String>,
    /// The same, for each global flag of its own that takes a name.
    pub options: BTreeMap<String, String>,
    /// The flag of each input whose own name will not do, in the generated commands.
    pub rename: BTreeMap<String, String>,
    /// For tab completion: the command line that prints the choices, a line each, by what help calls the value.
    pub complete: BTreeMap<String, String>,
    /// Lists of arguments that several commands have, each as `"@NAME"` among its own.
    pub(super) shared: BTreeMap<String, Vec<super::command::Arg>>,
    pub(super) flag: BTreeMap<String, Convention>,
    pub(super) resolver: Vec<Resolver>,
    pub(super) by_name: Vec<ByName>,
}

/// What a flag has wherever it is declared.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Convention {
    /// With `short`, makes `{ flag = "…" }` a complete switch.
    pub help: String,
    pub short: Option<char>,
    /// Other names, in each command that has no other use for them.
    pub aliases: Vec<String>,
    /// More of those, by the group that they hold in.
    pub aliases_under: BTreeMap<String, Vec<String>>,
}

/// What an argument has unless it says otherwise, if it names one of these resolvers. It is then a flag by default.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Resolver {
    pub names: Vec<String>,
    pub flag: String,
    pub short: Option<char>,
    pub value_name: String,
    pub help: String,
    /// It runs before the others, which may look within what it finds.
    pub first: bool,
    /// What to do, besides passing the flag, when it finds nothing.
    pub otherwise: Option<String>,
}

/// Gives each generated command that has this input a second flag for it, which takes a name. The first entry
/// that fits an operation is used.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ByName {
    pub field: String,
    pub resolve: String,
    /// If any are listed, only an operation that also has one of these inputs fits.
    #[serde(default)]
    pub beside: Vec<String>,
}

impl Default for App {
    fn default() -> Self {
        Self {
            name: "program".into(),
            about: String::new(),
            start_here: String::new(),
            for_agents: String::new(),
            sdk: "crate".into(),
            api: "api".into(),
            switches: BTreeMap::new(),
            options: BTreeMap::new(),
            rename: BTreeMap::new(),
            complete: BTreeMap::new(),
            shared: BTreeMap::new(),
            flag: BTreeMap::new(),
            resolver: Vec::new(),
            by_name: Vec::new(),
        }
    }
}

impl App {
    /// The flags that every command takes, and `help`.
    pub fn global_flags(&self) -> impl Iterator<Item = &str> {
        let standalone = ["unchecked", "map-server"].into_iter().filter(|_| self.api.is_empty());
        COMMON_FLAGS
            .split(' ')
            .chain(standalone)
            .chain(self.switches.keys().chain(self.options.keys()).map(String::as_str))
    }

    pub(super) fn resolver(&self, name: Option<&String>) -> Option<&Resolver> {
        self.resolver.iter().find(|resolver| name.is_some_and(|name| resolver.names.contains(name)))
    }
}
