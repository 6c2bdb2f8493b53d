//! Builds clap commands from the tree, and turns the words of an invocation into values.
//!
//! Building all of them would take as long as a request does, so a node gets its arguments and
//! children only if its name is among the words.

use std::ffi::OsString;

use beakr_runtime::{Object, number};
use clap::{
    ArgAction, ArgMatches, ValueHint,
    builder::{PossibleValuesParser, TypedValueParser},
    error::ErrorKind,
    value_parser,
};
use serde_json::Value;

use crate::{
    Arg, Command, Gaps, Globals, Kind, Node, Program, candidates,
    globals::{ACCOUNT, UNCHECKED},
};

/// A command with its arguments as they were typed.
#[derive(Debug)]
pub struct Invocation {
    /// The command.
    pub command: &'static Command,
    /// The global flags.
    pub globals: Globals,
    /// By key. JSON arguments are still text, and names are not yet resolved.
    pub values: Object,
}

/// Reads the words of a command line, the program's name first.
pub fn parse(program: &'static Program, words: &[OsString]) -> Result<Invocation, clap::Error> {
    let is_typed = |name: &str| words.iter().any(|word| word == name);
    let checks = !(program.api.is_empty() && is_typed(UNCHECKED));
    let mut root = build(program, &is_typed, None, checks);
    let top = root.try_get_matches_from_mut(words).map_err(|refusal| {
        // Finding the gaps may read files, so it waits until help is wanted.
        let is_help =
            matches!(refusal.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand);
        let switches: Vec<_> = program.switches.iter().map(|own| own.flag).filter(|flag| is_typed(flag)).collect();
        let gaps = is_help.then(|| (program.gaps)(&switches)).flatten();
        gaps.and_then(|_| build(program, &is_typed, gaps, checks).try_get_matches_from(words).err()).unwrap_or(refusal)
    })?;
    let (mut matches, mut nodes, mut command, mut globals) =
        (&top, program.root.children(), None, Globals::from_env(program));
    globals.absorb(program, matches);
    while let Some((name, below)) = matches.subcommand() {
        let node = nodes.iter().find(|node| node.name == name).expect("clap's commands are built from these nodes");
        (matches, nodes, command) = (below, node.children(), node.command());
        if !command.is_some_and(passes_through) {
            globals.absorb(program, matches);
        }
    }
    let command = command.ok_or_else(|| root.error(ErrorKind::MissingSubcommand, "a command is required"))?;
    let values = command.args.iter().map(|arg| (arg.key.into(), value(arg, matches))).collect();
    Ok(Invocation { command, globals, values })
}

/// Every command with every argument, for completion and man pages.
pub fn listed_tree(program: &'static Program) -> clap::Command {
    build(program, &|_| true, None, true)
}

fn build(program: &'static Program, wanted: &dyn Fn(&str) -> bool, gaps: Option<Gaps>, checks: bool) -> clap::Command {
    clap::Command::new(program.name())
        .bin_name(program.name())
        .display_name(program.package)
        .version(program.version)
        .about(program.root.about)
        .after_help(program.start_here)
        .max_term_width(110)
        .args_override_self(true)
        .disable_help_subcommand(true)
        .arg_required_else_help(true)
        .args(Globals::args(program, true))
        .subcommands(program.root.children().iter().map(|child| node(program, child, wanted, gaps, checks)))
}

fn node(
    program: &'static Program,
    node: &'static Node,
    wanted: &dyn Fn(&str) -> bool,
    gaps: Option<Gaps>,
    checks: bool,
) -> clap::Command {
    let about = program.about(node, gaps);
    let stub = clap::Command::new(node.name).about(&about).hide(node.hidden);
    if !wanted(node.name) {
        return stub;
    }
    let built = stub.subcommands(node.children().iter().map(|child| self::node(program, child, wanted, gaps, checks)));
    let Some(command) = node.command() else {
        return built.subcommand_required(true).arg_required_else_help(true).args(Globals::args(program, false));
    };
    let examples: String = command.examples.iter().map(|example| format!("\n  {} {example}", program.name())).collect();
    let built = built
        .subcommand_negates_reqs(true)
        .args(command.args.iter().flat_map(|arg| arguments(program, command, arg, checks)));
    let built =
        if command.details.is_empty() { built } else { built.about(format!("{about}\n\n{}", command.details.trim())) };
    let built = if examples.is_empty() { built } else { built.after_help(format!("Examples:{examples}")) };
    let has_account = command
        .args
        .iter()
        .any(|arg| !arg.positional && arg.aliases.iter().chain([&arg.flag]).any(|flag| *flag == &ACCOUNT[2..]));
    let globals = Globals::args(program, false).filter(|global| !has_account || global.get_id() != ACCOUNT);
    if passes_through(command) { built.disable_help_flag(true) } else { built.args(globals) }
}

fn passes_through(command: &Command) -> bool {
    command.args.iter().any(|arg| arg.trailing)
}

fn negation(arg: &Arg) -> String {
    format!("no-{}", arg.flag)
}

fn arguments(
    program: &'static Program,
    command: &'static Command,
    arg: &'static Arg,
    checks: bool,
) -> impl Iterator<Item = clap::Arg> {
    let mut built = clap::Arg::new(arg.key).help(arg.help).hide(arg.hidden).conflicts_with_all(&arg.conflicts);
    built = arg.requires.iter().fold(built, |built, other| built.requires(other));
    let is_free = !checks && command.generated;
    built = built.required(arg.must_be_typed() && (arg.positional || !is_free));
    if let Some(listing) = arg.complete {
        let narrowing = command.args.iter().filter(|other| other.first && !arg.first && !other.positional);
        built = built.add(candidates::listed_by(program, listing, narrowing.collect()));
    }
    if !arg.positional {
        built = arg.aliases.iter().fold(built.long(arg.flag).short(arg.short), |built, alias| {
            match alias.parse::<char>() {
                Ok(letter) => built.short_alias(letter),
                Err(_) => built.alias(alias),
            }
        });
    }
    let negated = (arg.kind == Kind::Toggle).then(|| {
        let negated = clap::Arg::new(negation(arg)).long(negation(arg)).action(ArgAction::SetTrue);
        negated.overrides_with(arg.key).help(format!("The opposite of --{}", arg.flag)).hide(arg.hidden)
    });
    let valued = |built: clap::Arg| {
        let built = built.value_name(arg.value_name).default_value(arg.default).trailing_var_arg(arg.trailing);
        let built = built.value_delimiter(arg.commas.then_some(','));
        let built = built.allow_hyphen_values(!arg.positional || arg.trailing);
        built.action(if arg.many { ArgAction::Append } else { ArgAction::Set })
    };
    let built = match arg.kind {
        Kind::Switch => built.action(ArgAction::SetTrue),
        Kind::Toggle => built.action(ArgAction::SetTrue).required(false),
        Kind::Integer | Kind::Number if is_free => {
            valued(built).allow_negative_numbers(true).value_parser(|text: &str| {
                Ok::<_, std::convert::Infallible>(any_number(text).unwrap_or_else(|| text.into()))
            })
        }
        Kind::Integer if command.generated => valued(built)
            .allow_negative_numbers(true)
            .value_parser(|text: &str| number::whole(text).ok_or("expected a whole number")),
        Kind::Integer => {
            let range = arg.min.unwrap_or(i64::MIN)..=arg.max.unwrap_or(i64::MAX);
            valued(built).allow_negative_numbers(true).value_parser(value_parser!(i64).range(range).map(Value::from))
        }
        Kind::Number => valued(built)
            .allow_negative_numbers(true)
            .value_parser(|text: &str| any_number(text).ok_or("expected a number")),
        Kind::Path => valued(built).value_hint(ValueHint::AnyPath),
        _ if has_open_choices(command, arg) || is_free && !arg.choices.is_empty() => {
            valued(built).value_parser(Suggesting(&arg.choices))
        }
        _ if !arg.choices.is_empty() => {
            valued(built).value_parser(PossibleValuesParser::new(&arg.choices)).ignore_case(true)
        }
        Kind::Text | Kind::Json => valued(built).value_hint(ValueHint::Other),
    };
    [built].into_iter().chain(negated)
}

/// A whole number stays one, and keeps every digit.
fn any_number(text: &str) -> Option<Value> {
    number::whole(text).or_else(|| text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Into::into))
}

/// Whether the choices are the contract's, which the server has the last word on.
fn has_open_choices(command: &Command, arg: &Arg) -> bool {
    use beakr_runtime::Kind::{Enum, List};
    let kind = command.field(arg).map(|field| match field.shape.resolved() {
        List(item) => item.resolved(),
        kind => kind,
    });
    arg.is_sent_as_given() && matches!(kind, Some(Enum(values)) if arg.choices == values)
}

/// Takes any text, and offers these to help and completion.
#[derive(Clone)]
struct Suggesting(&'static [&'static str]);

impl TypedValueParser for Suggesting {
    type Value = String;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<String, clap::Error> {
        clap::builder::StringValueParser::new().parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = clap::builder::PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().copied().map(Into::into)))
    }
}

fn value(arg: &Arg, matches: &ArgMatches) -> Value {
    fn given<'a, T: Clone + Send + Sync + 'static>(matches: &'a ArgMatches, key: &str) -> impl Iterator<Item = T> + 'a {
        matches.get_many::<T>(key).into_iter().flatten().cloned()
    }
    let canonical = |text: String| {
        arg.choices.iter().find(|choice| choice.eq_ignore_ascii_case(&text)).map_or(text, |&choice| choice.into())
    };
    let mut values: Vec<Value> = match arg.kind {
        Kind::Toggle if matches.get_flag(&negation(arg)) => return false.into(),
        Kind::Toggle if !matches.get_flag(arg.key) => return arg.default.map(|default| default == "true").into(),
        Kind::Switch | Kind::Toggle => return matches.get_flag(arg.key).into(),
        Kind::Integer | Kind::Number => given(matches, arg.key).collect(),
        Kind::Text | Kind::Path | Kind::Json => given(matches, arg.key)
            .map(|text: String| if arg.commas { text.trim().into() } else { text })
            .map(canonical)
            .map(Into::into)
            .collect(),
    };
    if arg.many { values.into() } else { values.pop().unwrap_or_default() }
}
