//! Reading and changing Knowledge, research, and the review of proposals.

use beakr_mcp_runtime::Request;
use beakr_sdk::{
    Call, Result, api,
    flows::{cards, citations, proposals},
    render::{self, Detail, Rendered},
    runtime::Operation,
};
use serde_json::Value;

use crate::{parts, service::Caller};

pub async fn knowledge_base(_: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let reply = request.send(door_call(request, &api::knowledge::COMMAND)).await?;
    parts::choose(render::door(&reply.json()?, detail(request)), request.get("part"), request.tool.budget)
}

pub async fn knowledge_base_write(_: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let reply = request.send(door_call(request, &api::knowledge::WRITE)).await?;
    Ok(render::door(&reply.json()?, Detail::Full))
}

/// The Knowledge doors take a command's arguments flat, beside its name and scope.
fn door_call(request: &Request<'_>, door: &Operation) -> Call {
    let mut call = Call::new(door);
    let mut arguments = request.get("arguments").cloned().unwrap_or_default();
    citations::normalize_stances(std::slice::from_mut(&mut arguments));
    if let Some(Value::Array(sections)) = arguments.get_mut("sections") {
        citations::normalize_stances(sections);
    }
    call.merge_body(arguments);
    call.merge_body(request.call(door).body());
    call
}

fn detail(request: &Request<'_>) -> Detail {
    match request.given("sources") {
        "none" => Detail::None,
        "full" => Detail::Full,
        _ => Detail::Brief,
    }
}

pub async fn research(_: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let mut rendered = render::research(&request.fetch(&api::knowledge::RESEARCH).await?.json()?, detail(request));
    // The sources end the content, and must outlive a cut of the answer.
    let is_long = rendered.content.chars().nth(request.tool.budget).is_some();
    if let Some(rule) = rendered.content.rfind("\n\n---\n\n").filter(|_| is_long) {
        rendered.sources = rendered.content.split_off(rule).trim_start().into();
    }
    Ok(rendered)
}

pub async fn show_proposal(_: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let mut proposal: Value = request.fetch(&api::knowledge::PROPOSAL).await?.json()?;
    let mut take = |key| proposal.get_mut(key).map(Value::take);
    // As a part of its own, the hash outlives a cut.
    let hash = take("content_hash").and_then(|hash| hash.as_str().map(String::from));
    let payload = request.get("raw").filter(|raw| **raw == true).and_then(|_| take("payload"));
    let mut rendered = Rendered::new(render::proposal(&proposal));
    rendered.content.extend(payload.map(|payload| format!("\n\nPayload:\n{payload:#}")));
    rendered.content_hashes.extend(hash);
    Ok(rendered)
}

pub async fn accept_proposal(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let id = request.given("proposal_id");
    let accepted = proposals::accept(&cx.beakr, id, request.text("reviewed_hash")).await?;
    Ok(Rendered::new(render::accepted(id, &accepted)))
}

pub async fn stale_facts(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let lines = cards::stale(&cx.beakr, request.text("project")).await?.into_iter();
    let lines = lines.map(|line| format!("- [[{}]] {}\n  {}", line.page, line.text, line.evidence().join("\n  ")));
    let none = || "Every cited passage is as it was when it was cited.".into();
    Ok(Rendered::new(lines.reduce(|all, line| format!("{all}\n{line}")).unwrap_or_else(none)))
}
