//! The read-only tools of the user's connected services.

use beakr_mcp_runtime::{Request, paging::lines};
use beakr_sdk::{
    Error, ErrorKind, Result, api,
    models::{IntegrationToolCallOut, IntegrationToolOut, IntegrationToolOutPage},
    render::Rendered,
    text,
};
use serde_json::{Value, json};

use crate::{answer::page, service::Caller};

const TEXT_BUDGET: usize = 15_000;
const SOURCES_BUDGET: usize = 4000;
const MAX_ARGUMENTS: usize = 8;
const MAX_SENTENCE_CHARS: usize = 160;

pub async fn integrations(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let command = request.given("command");
    let unused: &[_] = match command {
        "list" => &["tool", "arguments"],
        "describe" => &["arguments", "provider", "cursor", "limit"],
        _ => &["provider", "cursor", "limit"],
    };
    if let Some(name) = unused.iter().find(|name| request.get(name).is_some_and(|value| *value != json!({}))) {
        return Err(request.refuse(format!("{command} does not take {name}.")));
    }
    match (command, request.text("tool")) {
        ("list", _) => list(request).await,
        (_, None) => Err(request.refuse(format!("{command} needs tool."))),
        ("describe", Some(name)) => describe(cx, request, name).await,
        _ => call(request).await,
    }
}

async fn list(request: &Request<'_>) -> Result<Rendered> {
    page(request, request.call(&api::integrations::TOOLS), |reply| {
        let mut tools = reply.json::<IntegrationToolOutPage>()?.data;
        tools.sort_by(|a, b| a.provider.cmp(&b.provider));
        let providers = tools.chunk_by(|a, b| a.provider == b.provider).map(|tools| {
            format!("{}{}:\n{}", tools[0].provider, connections(&tools[0]), lines(tools.iter().map(signature), ""))
        });
        Ok(lines(providers, "No connected service has a tool that you can call."))
    })
    .await
}

/// The ids to choose between, where a service is connected more than once.
fn connections(tool: &IntegrationToolOut) -> String {
    let each =
        tool.connections.iter().map(|one| format!("{} {}", one.connector_id, one.label.as_deref().unwrap_or("")));
    let each: Vec<_> = each.map(|connection| text::one_line(&connection)).collect();
    if each.len() > 1 { format!(" (connector_id: {})", each.join(", ")) } else { String::new() }
}

fn signature(tool: &IntegrationToolOut) -> String {
    let schema = &tool.input_schema;
    let required =
        |name| schema.get("required").and_then(Value::as_array).is_some_and(|all| all.contains(&json!(name)));
    let mut names: Vec<_> =
        schema.get("properties").and_then(Value::as_object).into_iter().flat_map(|p| p.keys()).collect();
    names.sort_by_key(|name| !required(*name));
    let shown = names.iter().take(MAX_ARGUMENTS).map(|name| format!("{name}{}", if required(name) { "" } else { "?" }));
    let shown: Vec<_> = shown.chain((names.len() > MAX_ARGUMENTS).then(|| "...".into())).collect();
    let description = text::one_line(&tool.description);
    let sentence = description.split_inclusive(". ").next().unwrap_or_default().trim_end();
    format!("- {} {{{}}}: {}", tool.name, shown.join(", "), text::clip(sentence, MAX_SENTENCE_CHARS))
}

async fn describe(cx: &Caller, request: &Request<'_>, name: &str) -> Result<Rendered> {
    let call = request.call(&api::integrations::TOOLS).with("limit", 200);
    let (mut tools, mut others) = (cx.beakr.transport().rows::<IntegrationToolOut>(call), Vec::new());
    while let Some(tool) = tools.try_next().await? {
        if tool.name == name {
            let heading = format!("{name} ({}){}", tool.provider, connections(&tool));
            let schema = Value::from(tool.input_schema);
            return Ok(Rendered::new(format!("{heading}\n\n{}\n\ninput_schema: {schema}", tool.description)));
        }
        others.push(tool.name);
    }
    let near = text::near_matches(name, others.iter().map(String::as_str));
    let fix = near.first().map_or("use the command list".into(), |near| format!("did you mean {near}?"));
    let error = Error::new(ErrorKind::NotFound, format!("No connected service has a tool named \"{name}\"."));
    Err(error.with_code("tool_not_found").with_fix(fix))
}

async fn call(request: &Request<'_>) -> Result<Rendered> {
    let result: IntegrationToolCallOut = request.fetch(&api::integrations::CALL_TOOL).await?.json()?;
    if result.is_error {
        let fix = "check the options with the command describe";
        return Err(Error::failed(result.content).with_code("tool_reported_error").with_fix(fix));
    }
    let mut rendered = Rendered::new(result.content);
    rendered.cut(TEXT_BUDGET, "Narrow the tool's options.");
    for (shown, source) in result.sources.iter().enumerate() {
        let key = source.citation_key.as_ref().map(|key| format!("{{{{{key}}}}} ")).unwrap_or_default();
        let url = source.location.as_ref().and_then(|location| location.get("url")?.as_str()).map(String::from);
        let reference = source.source_ref.as_ref().map(|reference| format!("source_ref {reference}"));
        let parts = [Some(format!("{key}{}", source.name)), source.provider.clone(), url, reference];
        let line = text::one_line(&parts.into_iter().flatten().collect::<Vec<_>>().join(" · "));
        rendered.sources += if shown == 0 { "Sources:" } else { "" };
        if rendered.sources.chars().chain(line.chars()).count() > SOURCES_BUDGET {
            rendered.sources += &format!("\n+{} more sources", result.sources.len() - shown);
            break;
        }
        rendered.sources += &format!("\n- {line}");
    }
    Ok(rendered)
}
