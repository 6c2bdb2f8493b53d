//! Commands for the operations that only the server's own document lists.
//!
//! They are looked for only when a command line names an operation that the program lacks, or asks which there are.

use std::{env, ffi::OsString};

use beakr_runtime::catalog::{Lazy, keys};
use clap::error::ErrorKind::{DisplayHelp, DisplayHelpOnMissingArgumentOrSubcommand, InvalidSubcommand};

use crate::{App, Builtin, Command, Context, Globals, Invocation, Node, Program, candidates::request, tree::Below};

/// `program` with those commands too, if they bear on what `words` came to.
pub fn beside<A: App>(
    program: &'static Program,
    words: &[OsString],
    parsed: &Result<Invocation, clap::Error>,
    start: impl Fn(Context) -> A,
) -> Option<&'static Program> {
    let is_named = |word: &OsString| !program.api.is_empty() && word == program.api;
    words.iter().find(|word| is_named(word))?;
    match parsed.as_ref().map_err(clap::Error::kind) {
        Ok(it) if matches!(it.command.builtin, Some(Builtin::Help | Builtin::Schema)) => {
            with(program, it.globals.clone(), false, start)
        }
        Err(kind @ (InvalidSubcommand | DisplayHelp | DisplayHelpOnMissingArgumentOrSubcommand)) => {
            let (globals, _) = globals(program, words).filter(|(_, first)| *first == Some(program.api))?;
            with(program, globals, kind == InvalidSubcommand, start)
        }
        _ => None,
    }
}

/// The same, for a shell that is completing `words`.
pub fn to_complete<A: App>(
    program: &'static Program,
    words: &[OsString],
    start: impl Fn(Context) -> A,
) -> &'static Program {
    let is_asked = !program.api.is_empty()
        && env::var_os(request(program)).is_some()
        && words.iter().any(|word| word == program.api);
    is_asked.then(|| with(program, Globals::from_env(program), false, start)).flatten().unwrap_or(program)
}

fn with<A: App>(
    program: &'static Program,
    globals: Globals,
    may_ask: bool,
    start: impl Fn(Context) -> A,
) -> Option<&'static Program> {
    let command = Box::leak(Box::new(Command { path: program.api, ..Command::default() }));
    let app = start(Context::new(program, Invocation { command, globals, values: Default::default() }));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
    let further = runtime.block_on(app.further(may_ask));
    runtime.shutdown_background();
    let root = Node { below: joined(program.root, further?.find(keys::COMMANDS)?), ..*program.root };
    Some(Box::leak(Box::new(Program { root: Box::leak(Box::new(root)), ..*program })))
}

/// The global flags among `words`, which do not parse as a whole, and the first word that is none of them.
fn globals<'a>(program: &'static Program, words: &'a [OsString]) -> Option<(Globals, Option<&'a str>)> {
    let known = clap::Command::new("").no_binary_name(true).args_override_self(true).args(Globals::args(program, true));
    let (mut rest, mut flags, mut first) = (words.iter().skip(1).take_while(|word| *word != "--"), Vec::new(), None);
    while let Some(word) = rest.next() {
        let text = word.to_str().unwrap_or_default();
        let name = text.strip_prefix("--").and_then(|flag| flag.split('=').next());
        match known.get_arguments().find(|arg| name.is_some() && arg.get_long() == name) {
            Some(arg) if arg.get_action().takes_values() && !text.contains('=') => flags.extend([word, rest.next()?]),
            Some(_) => flags.push(word),
            None if text.starts_with('-') => {}
            None => first = first.or(Some(text)),
        }
    }
    let mut globals = Globals::from_env(program);
    globals.absorb(program, &known.try_get_matches_from(flags).ok()?);
    Some((globals, first))
}

/// What lies below `ours`, with `theirs`. A name that both give to a command stays ours, and theirs gets a suffix.
fn joined(ours: &Node, theirs: &Below) -> &'static Lazy<Below> {
    let mut children = ours.children().to_vec();
    for added in theirs.children {
        match children.iter_mut().find(|own| own.name == added.name) {
            Some(own) if added.command().is_none() => own.below = joined(own, added.below),
            Some(_) => children.push(Node { name: format!("{}-api", added.name).leak(), ..*added }),
            None => children.push(*added),
        }
    }
    children.sort_by_key(|child| child.name);
    children.dedup_by_key(|child| child.name);
    Lazy::ready(Below { command: ours.command(), children: children.leak() })
}
