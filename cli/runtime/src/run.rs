//! One invocation, from its words to its exit code.

use std::process::ExitCode;

use beakr_runtime::{Error, ErrorKind, Result, text};
use serde_json::Value;

use crate::{
    App, Builtin, Context, Program, Role,
    builtin::{completion, help, request},
    command::{bind, plain, protect, raw},
    exit, further, launch, parse,
};

/// Runs this process's command line. `start` makes the application, once the words have been understood.
pub fn run<A: App>(program: &'static Program, start: impl Fn(Context) -> A) -> ExitCode {
    let mut words = launch::words();
    completion::answer_if_asked(further::to_complete(program, &words, &start));
    beakr_runtime::unfinished::on_first(crate::interrupt::listen);
    completion::respell(program, &mut words);
    let parsed = parse(program, &words);
    let larger = further::beside(program, &words, &parsed, &start);
    let (program, parsed) = larger.map_or((program, parsed), |larger| (larger, parse(larger, &words)));
    match parsed {
        Ok(invocation) => to_the_end(&start(Context::new(program, invocation))),
        Err(refusal) => exit::unparsed(program, &refusal, &words),
    }
}

fn to_the_end(cx: &dyn App) -> ExitCode {
    let result = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let result = runtime.block_on(async { command(cx).await.and(cx.finish().await) });
            // A read of standard input or a locked keychain must not hold up the exit.
            runtime.shutdown_background();
            result
        }
        Err(cause) => Err(Error::new(ErrorKind::Io, format!("Cannot start: {cause}."))),
    };
    exit::report(cx, result)
}

async fn command(cx: &dyn App) -> Result<()> {
    let command = cx.command;
    cx.out.check()?;
    let call = bind::call(cx).await?;
    if let Some((protects, call)) = command.protects.as_ref().zip(call.as_ref()) {
        protect::check(cx, protects, call).await?;
    }
    if let Some(question) = command.confirm {
        let mut question = cx.fill(question, &Value::Null, text::one_line);
        // A write that would be refused or only previewed needs no question.
        if let Some(call) = call.as_ref().filter(|_| command.is_single_request()) {
            let client = cx.client().await?;
            client.guard(call)?;
            if command.generated {
                question += &format!(" ({} {})", call.operation().method, call.url(client.base_url())?.path());
            }
        }
        cx.confirm(&question, cx.is_on(Role::Consent))?;
    }
    match (command.builtin, call) {
        (Some(Builtin::Help), _) => help::show(cx),
        (Some(Builtin::Schema), _) => help::schema(cx),
        (Some(Builtin::Man), _) => help::man(cx),
        (Some(Builtin::Completions), _) => completion::script(cx),
        (Some(Builtin::Request), _) => request::send(cx).await,
        (None, Some(call)) if command.generated => raw::send(cx, call).await,
        (None, Some(call)) if command.flow.is_none() => plain::send(cx, call).await,
        (None, call) => cx.print(cx.flow(command.path, call).await?),
    }
}
