//! Completes a value by running the command that lists its choices.

use std::{ffi::OsStr, process::Stdio, sync::OnceLock};

use clap_complete::{ArgValueCompleter, CompletionCandidate};

use crate::{Arg, Program, launch};

/// Nobody waits longer than this for a Tab, and it changes nothing.
const LIMITS: &str = "--output compact --read-only --retries 0 --request-timeout 2";

/// The shell that is asking. clap clears its variable before it calls a completer.
pub(crate) static SHELL: OnceLock<String> = OnceLock::new();

/// The variable that a completion script sets, to the name of its shell, when it wants matches.
pub(crate) fn request(program: &Program) -> String {
    format!("_{}_COMPLETING", program.prefix())
}

/// Offers what `listing` prints. It runs against the same server, and within what `args` have narrowed it to.
pub(crate) fn listed_by(
    program: &'static Program,
    listing: &'static str,
    args: Vec<&'static Arg>,
) -> ArgValueCompleter {
    ArgValueCompleter::new(move |typed: &OsStr| {
        let (words, mut command) = (launch::typed(), launch::again());
        command.args(listing.split(' ').chain(LIMITS.split(' '))).env_remove(request(program));
        command.args(program.switches.iter().map(|own| own.flag).filter(|flag| words.iter().any(|word| word == flag)));
        let narrowing = args.iter().map(|arg| (arg.label(), arg.short.map(|letter| format!("-{letter}"))));
        let global = program.options.iter().map(|own| own.flag).chain(["--api-url"]).map(|flag| (flag.into(), None));
        for (long, short) in narrowing.chain(global) {
            let apart = words.windows(2).rfind(|pair| pair[0] == long || Some(&pair[0]) == short.as_ref());
            let joined = words.iter().find_map(|word| word.strip_prefix(&long)?.strip_prefix('='));
            command.args(apart.map(|pair| &*pair[1]).or(joined).map(|value| format!("{long}={value}")));
        }
        let printed = command.stdin(Stdio::null()).stderr(Stdio::null()).output().map(|output| output.stdout);
        let (printed, typed) =
            (printed.unwrap_or_default(), typed.to_string_lossy().to_lowercase().replace("\\ ", " "));
        // These two quote a match. The others put it on the command line as it is.
        let shell = SHELL.get().map_or("", String::as_str);
        let written = |line: &str| match shell {
            "fish" | "zsh" => Some(line.to_owned()),
            _ if !line.chars().all(|c| c.is_alphanumeric() || " -_./@+,".contains(c)) => None,
            "bash" => Some(line.replace(' ', "\\ ")),
            _ => (!line.contains(' ')).then(|| line.to_owned()),
        };
        (String::from_utf8_lossy(&printed).lines())
            .filter(|line| !line.is_empty() && line.to_lowercase().starts_with(&typed))
            .filter_map(|line| Some(CompletionCandidate::new(written(line)?)))
            .collect::<Vec<_>>()
    })
}
