//! Runs any operation, and shows its reply as it came.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use beakr_runtime::{Call, Error, Events, Location, Object, Operation, Output, Reply, Result, jq::Confined};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::{inputs, trim};
use crate::{Answer, Request, Run, paging::page};

/// How long a stream is followed, which leaves room under the time limit of most hosts.
const STREAM_TIME: Duration = Duration::from_secs(25);

pub async fn send(
    request: &Request<'_>,
    operation: &Operation,
    arguments: Object,
    jq: Option<&Confined>,
) -> Result<Box<dyn Answer>> {
    let refuse = |problem: &str| {
        let fix = match request.app.catalog().finder().filter(|_| matches!(request.tool.run, Run::ByName)) {
            Some(finder) => format!("get the input schema from {finder} with search \"{}\"", operation.id),
            None => format!("follow the input schema of {}", request.tool.name),
        };
        Error::usage(problem).with_code("invalid_arguments").with_fix(fix)
    };
    let made = match inputs::call(operation, arguments.clone()) {
        Err(problem) => {
            let revised = (request.app.offer().await.revise)(operation);
            revised.ok_or(problem).and_then(|revised| inputs::call(revised, arguments))
        }
        made => made,
    };
    let mut call = made.map_err(|problem| refuse(&problem))?;
    request.caller.prepare(&mut call).await?;
    if !request.caller.client().checks() {
        call.skip_checks();
    }
    request.check(&call).await.map_err(|error| refuse(error.message()))?;
    match operation.output {
        _ if call.asks_for_stream() => lines(request, call).await,
        Output::Events => events(request, &call).await,
        Output::Lines => lines(request, call).await,
        Output::Bytes => bytes(request, &call).await,
        _ => {
            let mut answer = request.app.answer(String::new());
            let show = |reply: &Reply| {
                trim::reply(jq, operation, reply).unwrap_or_else(|| as_it_came(request, operation, reply))
            };
            page(request, call, &show, &mut *answer).await?;
            Ok(answer)
        }
    }
}

pub(super) fn as_it_came(request: &Request<'_>, operation: &Operation, reply: &Reply) -> Result<String> {
    match reply.bytes().trim_ascii() {
        [] => {
            let said = Some(reply.beside_body(operation.method)).filter(|said| !said.is_empty());
            let said = said.map(|said| format!("\n{}", Value::from(said))).unwrap_or_default();
            Ok(format!("Done: {} answered {}.{said}", operation.id, reply.status()))
        }
        _ => readable(request, reply.bytes()),
    }
}

/// Text as it is, and other bytes as base64. Part of those is of no use, so they are never cut.
fn readable(request: &Request<'_>, bytes: &[u8]) -> Result<String> {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => Ok(text.into()),
        _ if bytes.len() * 3 / 2 <= request.tool.budget => {
            Ok(json!({"bytes": bytes.len(), "base64": BASE64_STANDARD.encode(bytes)}).to_string())
        }
        _ => Err(too_large(request)),
    }
}

fn too_large(request: &Request<'_>) -> Error {
    let fix = format!("have the user save it with the {} command", request.app.catalog().name);
    Error::failed("The request succeeded, and its reply is a file that is too large to show.").with_fix(fix)
}

async fn bytes(request: &Request<'_>, call: &Call) -> Result<Box<dyn Answer>> {
    let (mut response, mut bytes) = (request.caller.client().open(call).await?, Vec::new());
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > request.tool.budget * char::MAX.len_utf8() {
            return Err(too_large(request));
        }
    }
    Ok(request.app.answer(readable(request, &bytes)?))
}

/// The events that arrive in time and fit, and the position to go on from.
async fn events(request: &Request<'_>, call: &Call) -> Result<Box<dyn Answer>> {
    let deadline = Instant::now() + STREAM_TIME;
    let resumes = |name: &str| name.replace('_', "-").eq_ignore_ascii_case("last-event-id");
    let input = call.operation().inputs.iter().filter(|field| resumes(field.name));
    let input = input.min_by_key(|field| field.location == Location::Header);
    let mut events = Events::from(request.caller.client().open(call).await?);
    let (mut content, mut position) = (String::new(), input.and_then(|field| call.value_of(field)).cloned());
    while let Ok(next) = timeout_at(deadline, events.try_next()).await {
        let Some(event) = next? else { return Ok(request.app.answer(content)) };
        if !content.is_empty() && content.len() + event.data.len() >= request.tool.budget {
            break;
        }
        content.extend((!event.data.is_empty()).then(|| event.data + "\n"));
        position = event.id.map(Value::from).or(position);
    }
    let again = input.map(|field| format!(": call again with {}={}", field.name, json!(position)));
    Ok(unfinished(request, content, format!("More events follow{}.", again.unwrap_or_default())))
}

/// The lines that arrive in time and fit.
async fn lines(request: &Request<'_>, call: Call) -> Result<Box<dyn Answer>> {
    let deadline = Instant::now() + STREAM_TIME;
    let (mut items, mut content) = (request.caller.client().items::<Value>(call), String::new());
    while let Ok(next) = timeout_at(deadline, items.try_next()).await {
        let Some(line) = next?.map(|item| format!("{item}\n")) else { return Ok(request.app.answer(content)) };
        if !content.is_empty() && content.len() + line.len() >= request.tool.budget {
            break;
        }
        content += &line;
    }
    Ok(unfinished(request, content, "More lines follow, which are not shown.".into()))
}

fn unfinished(request: &Request<'_>, content: String, hint: String) -> Box<dyn Answer> {
    let mut answer = request.app.answer(content);
    let parts = answer.parts();
    parts.coverage.insert("has_more".into(), true.into());
    parts.next.push(hint);
    answer
}
