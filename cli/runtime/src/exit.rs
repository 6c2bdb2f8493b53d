//! How an invocation ends: the message and the exit code.

use std::{ffi::OsString, process::ExitCode};

use beakr_runtime::{Error, ErrorKind, Object, Result, text};
use serde_json::json;

use crate::{Context, Globals, Program, Role, View, globals::Mode, output::Output};

/// The exit code that scripts get for `error`.
fn code(program: &Program, error: &Error) -> u8 {
    (program.exit_code)(error).unwrap_or(match error.kind() {
        ErrorKind::Usage => 2,
        ErrorKind::Auth => 3,
        ErrorKind::NotFound => 4,
        ErrorKind::Conflict => 5,
        _ => 1,
    })
}

/// Ends a command that ran.
pub fn report(cx: &Context, result: Result<()>) -> ExitCode {
    let result = match result {
        Err(held) if held.kind() == ErrorKind::DryRun => preview(cx, &held),
        other => other.and_then(|()| cx.out.check_fields(cx.command.operation.is_some_and(|main| main.reads))),
    };
    match result.and_then(|()| cx.out.finish()) {
        Ok(()) => cx.exit_code().into(),
        Err(error) => {
            cx.out.error(&describe(cx.program, &error));
            cx.out.error_data(&envelope(cx.program, &error));
            if cx.is_on(Role::NeverFails) { ExitCode::SUCCESS } else { code(cx.program, &error).into() }
        }
    }
}

/// Ends a command line that clap refused, or answered with help.
pub fn unparsed(program: &Program, refusal: &clap::Error, words: &[OsString]) -> ExitCode {
    let has = |flag: &str| words.iter().any(|word| word == flag);
    _ = refusal.print();
    if !refusal.use_stderr() || program.never_fails.iter().any(|flag| has(flag)) {
        return ExitCode::SUCCESS;
    }
    let mut globals = Globals::from_env(program);
    globals.output = (has("--json") || has("-j")).then_some(Mode::Json).or(globals.output);
    let message = refusal.render().to_string();
    let first = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Output::new(program.name(), program.style, &globals)
        .error_data(&envelope(program, &Error::usage(text::one_line(first))));
    2.into()
}

fn preview(cx: &Context, held: &Error) -> Result<()> {
    let write = held.details();
    let shown: Object =
        [("dry_run".into(), true.into())].into_iter().chain(write.as_object().cloned().unwrap_or_default()).collect();
    cx.print(View::of(&shown).note(held.message()).request(write))
}

fn describe(program: &Program, error: &Error) -> String {
    let request = error.request_id().map(|id| format!(" (request {id})")).unwrap_or_default();
    (program.mask)(&format!("{error}{request}"))
}

fn envelope(program: &Program, error: &Error) -> serde_json::Value {
    let mut fields =
        json!({"message": (program.mask)(error.message()), "exit_code": code(program, error), "code": error.code()});
    let optional =
        [("status", json!(error.status())), ("fix", json!(error.fix())), ("request_id", json!(error.request_id()))];
    for (name, value) in optional.into_iter().filter(|(_, value)| !value.is_null()) {
        fields[name] = value;
    }
    json!({"error": fields})
}
