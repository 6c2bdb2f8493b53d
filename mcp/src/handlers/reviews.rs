//! Flags on Knowledge: the ways to settle one, and settling it.

use beakr_mcp_runtime::Request;
use beakr_sdk::{
    Result,
    flows::reviews::{self, Resolution, Review},
    render::Rendered,
};

use crate::service::Caller;

pub async fn review_options(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    Ok(Rendered::new(Review::load(&cx.beakr, request.given("proposal_id")).await?.to_string()))
}

pub async fn resolve_review(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let revision = request.get("expected_revision").and_then(|revision| revision.as_i64());
    let resolution = match (["option_id", "section_body", "outcome"].map(|name| request.text(name)), revision) {
        ([None, None, Some(outcome)], _) => Resolution::Outcome(outcome.into()),
        ([Some(option), None, None], Some(_)) => Resolution::Option(option.into()),
        ([None, Some(body), None], Some(_)) => Resolution::Body(body.into()),
        _ => return Err(request.refuse("Give outcome, or else expected_revision with option_id or section_body.")),
    };
    let (call, _) = resolution.plan(&cx.beakr, request.given("proposal_id"), revision).await?;
    Ok(Rendered::new(reviews::outcome(&request.send(call).await?.json()?)?))
}
