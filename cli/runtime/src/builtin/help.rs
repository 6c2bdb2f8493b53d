//! The command tree, described: as help, as Markdown for agents, as JSON and as man pages.

use std::path::PathBuf;

use beakr_runtime::{Error, Result, rank, text};
use serde_json::{Value, json};

use crate::{Arg, Command, Context, Gaps, Globals, Kind, Node, Program, listed_tree, parse};

/// How many commands a search gives.
const MOST_FOUND: usize = 20;

pub fn show(cx: &Context) -> Result<()> {
    let ((path, node), program) = (find(cx)?, cx.program);
    if cx.arg("agent")? {
        let heading =
            if path.is_empty() { program.for_agents.into() } else { format!("# {} {path}\n", program.name()) };
        let mut lines = vec![heading];
        let gaps = (program.gaps)(&cx.globals.switches);
        markdown(program, gaps, &path, node, !path.is_empty() && path != program.api, &mut lines);
        cx.out.text(&lines.join("\n"));
    } else {
        let words = [program.name()].into_iter().chain(cx.globals.switches.iter().copied());
        let words = words.chain(path.split_whitespace()).chain(["--help"]);
        match parse(program, &words.map(Into::into).collect::<Vec<_>>()) {
            Err(help) => _ = help.print(),
            // A command that passes every word on has no --help of its own.
            Ok(invocation) => cx.out.text(&format!("{}\n\n{}", invocation.command.about, invocation.command.details)),
        }
    }
    Ok(())
}

pub fn schema(cx: &Context) -> Result<()> {
    let (path, node) = find(cx)?;
    if let Some(words) = cx.arg::<Option<String>>("search")? {
        return cx.out.raw_json(search(&path, node, &words).to_string().as_bytes());
    }
    let mut tree = describe(&path, node);
    if path.is_empty() {
        let global =
            |arg: clap::Arg| json!({"name": arg.get_id().as_str(), "help": arg.get_help().map(ToString::to_string)});
        tree["version"] = cx.program.version.into();
        tree["global_options"] = Globals::args(cx.program, true).map(global).collect();
    }
    cx.out.raw_json(tree.to_string().as_bytes())
}

/// The commands under `node` that `words` find, each with the commands that yield its ids.
fn search(path: &str, node: &'static Node, words: &str) -> Value {
    let (mut commands, mut pending) = (Vec::new(), vec![(path.to_owned(), node)]);
    while let Some((path, node)) = pending.pop() {
        pending.extend(node.listed().map(|child| (below(&path, child), child)));
        commands.extend(node.command().map(|command| (path, node, command)));
    }
    commands.reverse();
    let entries: Vec<_> = commands.iter().map(|(path, _, command)| searched(path, command)).collect();
    let found = rank::search(&entries, words).take(MOST_FOUND).map(|hit| {
        let (path, node, command) = &commands[hit.entry];
        let source = |&(input, source): &(&str, usize)| {
            let arg = command.args.iter().find(|arg| command.field(arg).is_some_and(|field| field.name == input))?;
            Some((arg.label(), commands[source].0.as_str()))
        };
        let mut described = describe(path, node);
        described["ids_from"] = hit.ids.iter().filter_map(source).collect();
        described
    });
    found.collect()
}

fn searched<'a>(path: &'a str, command: &'a Command) -> rank::Entry<'a> {
    let mut entry = rank::Entry { name: path, ..command.operation.map(rank::Entry::of).unwrap_or_default() };
    if !command.generated {
        let args = || command.args.iter().filter(|arg| !arg.hidden);
        let required = args().filter(|arg| arg.must_be_typed()).filter_map(|arg| command.field(arg));
        entry.required = required.map(|field| field.name).collect();
        entry.inputs = args().flat_map(|arg| arg.choices.iter().copied().chain([arg.flag])).collect();
        (entry.summary, entry.details, entry.preferred) = (command.about, command.details, command.builtin.is_none());
        entry.destructive |= command.confirm.is_some();
    }
    entry
}

pub fn man(cx: &Context) -> Result<()> {
    let folder: PathBuf = cx.arg("folder")?;
    cx.guard_file(&folder)?;
    let pages = listed_tree(cx.program).display_name(cx.program.name());
    let written = std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(pages, &folder));
    written.map_err(|cause| Error::io("write", &folder, cause))
}

fn find(cx: &Context) -> Result<(String, &'static Node)> {
    let words: Vec<String> = cx.arg("command")?;
    let words: Vec<_> = words.iter().flat_map(|word| word.split_whitespace()).collect();
    let step = |node: &'static Node, word: &&str| {
        node.children().iter().find(|child| child.name == *word).ok_or_else(|| {
            let near = text::near_matches(word, node.listed().map(|child| child.name));
            let fix = near
                .first()
                .map_or(format!("run `{} --help`", cx.program.name()), |name| format!("did you mean \"{name}\"?"));
            Error::usage(format!("There is no command \"{}\".", words.join(" "))).with_fix(fix)
        })
    };
    Ok((words.join(" "), words.iter().try_fold(cx.program.root, step)?))
}

fn below(path: &str, child: &Node) -> String {
    format!("{path} {}", child.name).trim_start().into()
}

fn markdown(program: &Program, gaps: Option<Gaps>, path: &str, node: &Node, in_full: bool, lines: &mut Vec<String>) {
    if let Some(command) = node.command() {
        let args = || command.args.iter().filter(|arg| !arg.hidden);
        let usage: String = args().map(|arg| format!(" {}", usage(arg))).collect();
        lines.push(format!("- `{path}{usage}`: {}", program.about(node, gaps)));
        if in_full {
            lines.extend(
                args()
                    .filter(|arg| !arg.help.is_empty())
                    .map(|arg| format!("  - {}: {}", arg.label(), text::one_line(arg.help))),
            );
            lines.extend(command.examples.iter().map(|example| format!("  - `{} {example}`", program.name())));
        }
    }
    // Beside everyday commands, those of the operations would double the length of the overview.
    for child in node.listed().filter(|child| !(path.is_empty() && child.name == program.api)) {
        markdown(program, gaps, &below(path, child), child, in_full, lines);
    }
}

fn usage(arg: &Arg) -> String {
    let value = if (1..=6).contains(&arg.choices.len()) { arg.choices.join("|") } else { arg.value_name.into() };
    let written = match arg.kind {
        _ if arg.positional => value,
        Kind::Switch => arg.label(),
        Kind::Toggle => format!("--[no-]{}", arg.flag),
        _ => format!("{} {value}", arg.label()),
    };
    let written = format!("{written}{}", if arg.many { "..." } else { "" });
    if arg.must_be_typed() { written } else { format!("[{written}]") }
}

fn describe(path: &str, node: &Node) -> Value {
    let mut described = json!({"name": node.name, "path": path, "about": node.about});
    if let Some(command) = node.command() {
        let argument = |arg: &Arg| {
            json!({
                "name": arg.label(),
                "short": arg.short.map(|letter| format!("-{letter}")),
                "positional": arg.positional,
                "type": format!("{:?}", arg.kind).to_lowercase(),
                "required": arg.must_be_typed(),
                "repeatable": arg.many,
                "choices": arg.choices,
                "default": arg.default,
                "field": command.field(arg).map(|field| field.name),
                "in_body": command.field(arg).is_some_and(|field| field.location.in_body()),
                "conflicts": command.args.iter().filter(|other| arg.conflicts.contains(&other.key)).map(Arg::label).collect::<Vec<_>>(),
                "help": arg.help,
            })
        };
        described["arguments"] = command.args.iter().filter(|arg| !arg.hidden).map(argument).collect();
        described["single_request"] = command.is_single_request().into();
        described["examples"] = json!(command.examples);
        if let Some(operation) = command.operation {
            let route = format!("{} {}", operation.method, operation.path);
            described["operation"] = json!({"route": route, "scope": operation.scope, "reads": operation.reads, "destructive": operation.destructive});
        }
    }
    if !node.children().is_empty() {
        described["commands"] = node.listed().map(|child| describe(&below(path, child), child)).collect();
    }
    described
}
