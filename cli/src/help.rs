//! The command tree, described: as help, as Markdown for agents, as JSON and as man pages.

use beakr_sdk::{Error, Result, text};
use serde_json::{Value, json};

use crate::{
    Context, args,
    command::{self, Arg, Globals, Kind, Node, TREE},
};

const AGENT_PREFACE: &str = "\
# beakr
Piped output is one tab-separated line an object (id, name, key=value...), then perhaps a `next:` command. Nothing prompts.
Global: --json, --fields A,B, --jq FILTER, --output jsonl, --quiet, --dry-run, --read-only, --local (no account).
Exit: 0 ok, 1 error, 2 usage, 3 auth, 4 not found, 5 conflict, 6 needs a person.
`beakr help --agent COMMAND` explains the flags of a command or group; `api` has one command for each operation.
";

static ROOT: Node = Node { name: "beakr", about: command::ABOUT, hidden: false, command: None, children: TREE };

pub async fn show(cx: &Context, args: args::Help) -> Result<()> {
    let (path, node) = find(&args.command)?;
    if args.agent {
        let mut lines = vec![if path.is_empty() { AGENT_PREFACE.into() } else { format!("# beakr {path}\n") }];
        markdown(&path, node, !path.is_empty() && path != "api", &mut lines);
        cx.out.text(&lines.join("\n"));
    } else {
        let words: Vec<_> =
            ["beakr"].into_iter().chain(path.split_whitespace()).chain(["--help"]).map(Into::into).collect();
        match command::parse(&words) {
            Err(help) => _ = help.print(),
            // A command that passes every word on has no --help of its own.
            Ok(invocation) => cx.out.text(&format!("{}\n\n{}", invocation.command.about, invocation.command.details)),
        }
    }
    Ok(())
}

pub async fn schema(cx: &Context, args: args::Schema) -> Result<()> {
    let (path, node) = find(&args.command)?;
    let mut tree = describe(&path, node);
    if path.is_empty() {
        let global =
            |arg: clap::Arg| json!({"name": arg.get_id().as_str(), "help": arg.get_help().map(ToString::to_string)});
        tree["version"] = env!("CARGO_PKG_VERSION").into();
        tree["global_options"] = Globals::args(true).map(global).collect();
    }
    cx.out.raw_json(tree.to_string().as_bytes())
}

pub async fn man(cx: &Context, args: args::Man) -> Result<()> {
    cx.guard_file(&args.folder)?;
    let write = || {
        std::fs::create_dir_all(&args.folder)
            .and_then(|()| clap_mangen::generate_to(command::listed_tree().display_name("beakr"), &args.folder))
    };
    write().map_err(|cause| Error::io("write", &args.folder, cause))
}

fn find(words: &[String]) -> Result<(String, &'static Node)> {
    let words: Vec<_> = words.iter().flat_map(|word| word.split_whitespace()).collect();
    let step = |node: &'static Node, word: &&str| {
        node.children.iter().find(|child| child.name == *word).ok_or_else(|| {
            let near = text::near_matches(word, listed(node).map(|child| child.name));
            let fix = near.first().map_or("run `beakr --help`".into(), |name| format!("did you mean \"{name}\"?"));
            Error::usage(format!("There is no command \"{}\".", words.join(" "))).with_fix(fix)
        })
    };
    Ok((words.join(" "), words.iter().try_fold(&ROOT, step)?))
}

fn listed(node: &Node) -> impl Iterator<Item = &'static Node> + use<> {
    node.children.iter().filter(|child| !child.hidden)
}

fn below(path: &str, child: &Node) -> String {
    format!("{path} {}", child.name).trim_start().into()
}

fn markdown(path: &str, node: &Node, in_full: bool, lines: &mut Vec<String>) {
    if let Some(command) = node.command {
        let args = || command.args.iter().filter(|arg| !arg.hidden);
        let usage: String = args().map(|arg| format!(" {}", usage(arg))).collect();
        lines.push(format!("- `{path}{usage}`: {}", command.about));
        if in_full {
            lines.extend(
                args()
                    .filter(|arg| !arg.help.is_empty())
                    .map(|arg| format!("  - {}: {}", arg.label(), text::one_line(arg.help))),
            );
            lines.extend(command.examples.iter().map(|example| format!("  - `beakr {example}`")));
        }
    }
    // The `api` commands would double the length of the overview.
    for child in listed(node).filter(|child| !(path.is_empty() && child.name == "api")) {
        markdown(&below(path, child), child, in_full, lines);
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
    if arg.required && (arg.positional || arg.resolve.is_none()) { written } else { format!("[{written}]") }
}

fn describe(path: &str, node: &Node) -> Value {
    let mut described = json!({"name": node.name, "path": path, "about": node.about});
    if let Some(command) = node.command {
        let argument = |arg: &Arg| {
            json!({
                "name": arg.label(),
                "short": arg.short.map(|letter| format!("-{letter}")),
                "positional": arg.positional,
                "type": format!("{:?}", arg.kind).to_lowercase(),
                "required": arg.required && (arg.positional || arg.resolve.is_none()),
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
        described["single_request"] = command.flow.is_none().into();
        described["examples"] = json!(command.examples);
        if let Some(operation) = command.operation {
            let route = format!("{} {}", operation.method, operation.path);
            described["operation"] = json!({"route": route, "scope": operation.scope, "reads": operation.reads, "destructive": operation.destructive});
        }
    }
    if !node.children.is_empty() {
        described["commands"] = listed(node).map(|child| describe(&below(path, child), child)).collect();
    }
    described
}
