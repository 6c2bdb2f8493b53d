//! Builds clap commands from the tree, and turns the words of an invocation into values.
//!
//! Building all of them would take as long as a request does, so a node gets its arguments and
//! children only if its name is among the words.

use std::ffi::OsString;

use beakr_sdk::runtime::Object;
use clap::{ArgAction, ArgMatches, ValueHint, builder::PossibleValuesParser, error::ErrorKind, value_parser};
use serde_json::Value;

use super::{Arg, Command, Globals, Kind, Node, TREE};

/// What the program is, in one line.
pub const ABOUT: &str = "Your team's Knowledge, projects and files, for people, scripts and agents";

const START_HERE: &str = "\
Start here:
  beakr auth login               sign in, or add --local to work with no account
  beakr init --create Research   bind this folder to a new project
  beakr upload docs/             add files to it
  beakr research \"QUESTION\"      get a cited answer";

/// A command with its arguments as they were typed.
pub struct Invocation {
    pub command: &'static Command,
    pub globals: Globals,
    /// By key. JSON arguments are still text, and names are not yet resolved.
    pub values: Object,
}

/// Reads the words of a command line, the program's name first.
pub fn parse(words: &[OsString]) -> Result<Invocation, clap::Error> {
    let mut root = build(&|name| words.iter().any(|word| word == name));
    let top = root.try_get_matches_from_mut(words)?;
    let (mut matches, mut nodes, mut command, mut globals) = (&top, TREE, None, Globals::from_env());
    globals.absorb(matches);
    while let Some((name, below)) = matches.subcommand() {
        let node = nodes.iter().find(|node| node.name == name).expect("clap's commands are built from these nodes");
        (matches, nodes, command) = (below, node.children, node.command);
        if !command.is_some_and(passes_through) {
            globals.absorb(matches);
        }
    }
    let command = command.ok_or_else(|| root.error(ErrorKind::MissingSubcommand, "a command is required"))?;
    let values = command.args.iter().map(|arg| (arg.key.into(), value(arg, matches))).collect();
    Ok(Invocation { command, globals, values })
}

/// Every command with every argument, for completion and man pages.
pub fn listed_tree() -> clap::Command {
    build(&|_| true)
}

fn build(wanted: &dyn Fn(&str) -> bool) -> clap::Command {
    clap::Command::new("beakr")
        .bin_name("beakr")
        .display_name("beakr-cli")
        .version(env!("CARGO_PKG_VERSION"))
        .about(ABOUT)
        .after_help(START_HERE)
        .max_term_width(110)
        .args_override_self(true)
        .disable_help_subcommand(true)
        .arg_required_else_help(true)
        .args(Globals::args(true))
        .subcommands(TREE.iter().map(|child| node(child, wanted)))
}

fn node(node: &'static Node, wanted: &dyn Fn(&str) -> bool) -> clap::Command {
    let stub = clap::Command::new(node.name).about(node.about).hide(node.hidden);
    if !wanted(node.name) {
        return stub;
    }
    let built = stub.subcommands(node.children.iter().map(|child| self::node(child, wanted)));
    let Some(command) = node.command else {
        return built.subcommand_required(true).arg_required_else_help(true).args(Globals::args(false));
    };
    let examples: String = command.examples.iter().map(|example| format!("\n  beakr {example}")).collect();
    let built = built.subcommand_negates_reqs(true).args(command.args.iter().flat_map(arguments));
    let built = if command.details.is_empty() {
        built
    } else {
        built.about(format!("{}\n\n{}", command.about, command.details.trim()))
    };
    let built = if examples.is_empty() { built } else { built.after_help(format!("Examples:{examples}")) };
    if passes_through(command) { built.disable_help_flag(true) } else { built.args(Globals::args(false)) }
}

fn passes_through(command: &Command) -> bool {
    command.args.iter().any(|arg| arg.trailing)
}

fn negation(arg: &Arg) -> String {
    format!("no-{}", arg.flag)
}

fn arguments(arg: &'static Arg) -> impl Iterator<Item = clap::Arg> {
    let mut built = clap::Arg::new(arg.key).help(arg.help).hide(arg.hidden).conflicts_with_all(arg.conflicts);
    built = arg.requires.iter().fold(built, |built, other| built.requires(other));
    // A resolver may find a value by itself, so `bind` checks those instead.
    built = built.required(arg.required && (arg.positional || arg.resolve.is_none()));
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
        let built = built.allow_hyphen_values(!arg.positional || arg.trailing);
        built.action(if arg.many { ArgAction::Append } else { ArgAction::Set })
    };
    let built = match arg.kind {
        Kind::Switch => built.action(ArgAction::SetTrue),
        Kind::Toggle => built.action(ArgAction::SetTrue).required(false),
        Kind::Integer => {
            valued(built).allow_negative_numbers(true).value_parser(value_parser!(i64).range(arg.min..=arg.max))
        }
        Kind::Number => valued(built).allow_negative_numbers(true).value_parser(|text: &str| {
            text.parse::<f64>().ok().filter(|number| number.is_finite()).ok_or("expected a number")
        }),
        Kind::Path => valued(built).value_hint(ValueHint::AnyPath),
        _ if !arg.choices.is_empty() => {
            valued(built).value_parser(PossibleValuesParser::new(arg.choices)).ignore_case(true)
        }
        Kind::Text | Kind::Json => valued(built).value_hint(ValueHint::Other),
    };
    [built].into_iter().chain(negated)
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
        Kind::Integer => given::<i64>(matches, arg.key).map(Into::into).collect(),
        Kind::Number => given::<f64>(matches, arg.key).map(Into::into).collect(),
        Kind::Text | Kind::Path | Kind::Json => given(matches, arg.key).map(canonical).map(Into::into).collect(),
    };
    if arg.many { values.into() } else { values.pop().unwrap_or_default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(nodes: &'static [Node]) -> Vec<&'static Command> {
        nodes.iter().flat_map(|node| node.command.into_iter().chain(commands(node.children))).collect()
    }

    #[test]
    fn clap_accepts_the_whole_tree() {
        listed_tree().debug_assert();
    }

    #[test]
    fn every_example_runs_its_own_command() {
        for command in commands(TREE) {
            for example in command.examples {
                let words =
                    shlex::split(example).unwrap().into_iter().take_while(|word| !["|", ">", "<"].contains(&&**word));
                let words: Vec<_> = ["beakr".into()].into_iter().chain(words).map(OsString::from).collect();
                let parsed = parse(&words).unwrap_or_else(|refusal| panic!("beakr {example}\n{refusal}"));
                assert_eq!(parsed.command.path, command.path);
            }
        }
    }
}
