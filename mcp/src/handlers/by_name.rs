//! Runs any tool or operation by name. Reads and writes have a tool each, so hosts can approve them apart.

use std::{sync::atomic::Ordering, time::Duration};

use beakr_sdk::{
    Call, Error, ErrorKind, Result, api,
    render::Rendered,
    runtime::{Events, Formats, Object, Operation, Output},
    text,
};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use crate::{
    catalog::{OPERATIONS, TOOLS, Tool},
    inputs::{ByName, WriteByName},
    paging::page,
    repair,
    request::Request,
};

/// How long a stream is followed, which leaves room under the time limit of most hosts.
const STREAM_TIME: Duration = Duration::from_secs(25);

pub async fn call_tool(request: &Request<'_>) -> Result<Rendered> {
    let ByName { name, arguments } = request.parse()?;
    run(request, name.trim(), arguments, false).await
}

pub async fn call_write_tool(request: &Request<'_>) -> Result<Rendered> {
    let WriteByName { name, mut arguments, confirm } = request.parse()?;
    let inside = arguments.shift_remove("confirm").is_some_and(|confirm| confirm == true);
    run(request, name.trim(), arguments, confirm || inside).await
}

async fn run(request: &Request<'_>, name: &str, arguments: Object, confirmed: bool) -> Result<Rendered> {
    let through_right_door = |reads: bool| match (reads, request.tool.reads) {
        (true, false) => Err(wrong_door(format!("{name} only reads."), "run it with call_tool")),
        (false, true) => Err(wrong_door(format!("{name} makes changes."), "run it with call_write_tool")),
        _ => Ok(()),
    };
    // The tool holds the rule that a proposal is accepted only as it was reviewed.
    let tool_name = if name == api::knowledge::ACCEPT_PROPOSAL.id { "accept_proposal" } else { name };
    if let Some(tool) = Tool::named(tool_name) {
        through_right_door(tool.reads)?;
        if tool.name == request.tool.name {
            return Err(request.refuse(format!("{name} cannot run itself.")));
        }
        request.delegated.store(true, Ordering::Relaxed);
        return Box::pin(request.caller.run(tool, arguments)).await;
    }
    let (operation, _) =
        OPERATIONS.iter().find(|(operation, _)| operation.id == name).ok_or_else(|| unknown_name(name))?;
    through_right_door(operation.reads)?;
    if operation.destructive && !confirmed {
        let error =
            Error::usage(format!("{name} cannot be undone, and was not run.")).with_code("confirmation_required");
        return Err(error.with_fix("ask the user, and if they agree, call again with confirm: true"));
    }
    let call = prepare(request, operation, arguments).await?;
    match operation.output {
        Output::Events => follow(request, &call).await,
        Output::Bytes => Err(Error::usage(format!("{name} returns a file, which cannot be shown as text."))
            .with_fix("use discover_tools to find the operation that gives its text")),
        _ => {
            page(request, call, |reply| match reply.text() {
                text if text.trim().is_empty() => Ok(format!("Done: {name} answered {}.", reply.status())),
                text => Ok(text.into()),
            })
            .await
        }
    }
}

fn wrong_door(problem: String, fix: &str) -> Error {
    Error::usage(problem).with_code("wrong_tool").with_fix(fix)
}

/// The error for a name that is neither a tool nor, where one may be given, an operation.
pub fn unknown_name(name: &str) -> Error {
    let name = &*text::clip(name, 100);
    let known = TOOLS.iter().map(|tool| tool.name).chain(OPERATIONS.iter().map(|(operation, _)| operation.id));
    let fix = match (
        api::OPERATIONS.iter().find(|known| known.id == name && !known.private),
        &text::near_matches(name, known)[..],
    ) {
        (Some(operation), _) if operation.mints => {
            "it makes a credential, so the user must run it with the beakr command".into()
        }
        (Some(operation), _) => {
            format!("run it with {}", if operation.reads { "call_tool" } else { "call_write_tool" })
        }
        (None, []) => "find the name with discover_tools".into(),
        (None, near) => format!("did you mean {}?", near.join(" or ")),
    };
    Error::new(ErrorKind::NotFound, format!("No tool named \"{name}\".")).with_code("unknown_tool").with_fix(fix)
}

/// The call for these arguments, with a project's name resolved and the organization filled in.
async fn prepare(request: &Request<'_>, operation: &Operation, mut arguments: Object) -> Result<Call> {
    let refuse = |problem: &str| {
        let fix = format!("get the input schema from discover_tools with search \"{}\"", operation.id);
        Error::usage(problem).with_code("invalid_arguments").with_fix(fix)
    };
    repair::coerce_fields(operation.inputs, &mut arguments);
    let mut call = Call::new(operation);
    for (name, mut value) in arguments {
        let field = operation.input(&name);
        let field =
            field.ok_or_else(|| refuse(&repair::unknown_key(&name, operation.inputs.iter().map(|f| f.name))))?;
        if let Some(project) = value.as_str().filter(|_| name.ends_with("project_id")) {
            value = request.caller.server.projects.resolve(request.caller, project).await?.into();
        }
        // Null clears a field that can be cleared, and elsewhere only means that it was left out.
        if !value.is_null() || field.shape.nullable {
            call.put(field, value);
        }
    }
    if operation.input("org_id").is_some_and(|field| field.required) && call.get("org_id").is_none() {
        call.set("org_id", request.beakr().organizations().current().await?.id);
    }
    call.check(Formats::Ignore).map_err(|error| refuse(error.message()))?;
    Ok(call)
}

/// The events that arrive in time and fit, and the position to go on from.
async fn follow(request: &Request<'_>, call: &Call) -> Result<Rendered> {
    let deadline = Instant::now() + STREAM_TIME;
    let mut events = Events::from(request.beakr().transport().open(call).await?);
    let (mut rendered, mut position) = (Rendered::default(), call.get("last_event_id").cloned());
    while let Ok(next) = timeout_at(deadline, events.try_next()).await {
        let Some(event) = next? else { return Ok(rendered) };
        if !rendered.content.is_empty() && rendered.content.len() + event.data.len() >= request.tool.budget {
            break;
        }
        rendered.content.extend((!event.data.is_empty()).then(|| event.data + "\n"));
        position = event.id.map(Value::from).or(position);
    }
    rendered.coverage.insert("has_more".into(), true.into());
    rendered.next.push(format!("More events follow: call again with last_event_id={}.", json!(position)));
    Ok(rendered)
}
