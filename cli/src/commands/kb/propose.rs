//! `kb propose`: stages a change to whole pages, checked first, and accepts it if asked.

use std::path::PathBuf;

use beakr_sdk::{
    Call, Error, Result,
    api::kb::NEW_PAGE,
    flows::{
        cards::{Editable, without_display},
        citations, proposals,
    },
    models::ProposalAccepted,
    render,
    runtime::Formats,
};
use serde_json::{Value, json};

use super::proposals as review;
use crate::{Context, View, args, input};

pub async fn create(cx: &Context, args: args::KbProposeCreate) -> Result<View> {
    let (content, mut sections) = (content(args.content, args.file)?, sections(args.sections)?);
    let has = |key: &str| sections.iter().any(|section| !section[key].is_null());
    match content {
        None if sections.is_empty() => {
            return Err(Error::usage("The page has no text.").with_fix("pass --sections, --content or --file"));
        }
        None => {}
        Some(_) if has("body") => {
            let error = Error::usage("The text is given twice: as content, and as the body of a section.");
            return Err(error.with_fix("pass --sections alone, or leave the bodies out of it"));
        }
        Some(content) if sections.is_empty() || has("id") || !sections[0].is_object() => {
            return propose(cx, annotated(args.call, Some(content), sections)?).await;
        }
        Some(content) if sections.len() > 1 || !citations::sections(&content).1.is_empty() => {
            let error = Error::usage("The sections have no ids, so they cannot be matched with the content.");
            return Err(error.with_fix("give each the id of its <!-- sec:ID --> marker, or a body and no --content"));
        }
        Some(content) => {
            sections[0]["body"] = content.into();
            if sections[0]["title"].is_null() {
                sections[0]["title"] = args.title.into();
            }
        }
    }
    new_page(cx, &args.call, sections).await
}

/// Sections with bodies go through the write door, which makes the markers and ids.
async fn new_page(cx: &Context, given: &Call, sections: Vec<Value>) -> Result<View> {
    refuse_any(&citations::preflight_dates(&sections))?;
    let mut call = Call::new(&NEW_PAGE).with("sections", sections).with("scope", given.get("project_id"));
    let why = given.get("rationale").or(given.get("summary")).and_then(Value::as_str);
    call.set("rationale", why.unwrap_or("A new page, proposed from the command line."));
    for name in ["title", "summary", "page_type", "parent"] {
        given.get(name).into_iter().for_each(|value| _ = call.set(name, value));
    }
    cx.globals.idempotency_key.iter().for_each(|key| call.set_header("idempotency-key", key));
    call.check(Formats::Ignore)?;
    let beakr = cx.beakr().await?;
    let reply: Value = beakr.execute(&call).await?.json()?;
    let Some(staged) = proposals::staged(&reply).into_iter().next() else {
        let view = View::of(&reply).text(render::door_text(&reply));
        let applied = reply["outcome"]["committed_page_ids"].as_array().is_some_and(|pages| !pages.is_empty());
        if applied || cx.value("accept") != true {
            return Ok(view);
        }
        let error = Error::failed("The server did not say which proposal it staged, so it was not accepted.");
        return Ok(view.ending(Err(error.with_fix("find it with `beakr kb proposals ls`"))));
    };
    // The proposal exists now. Failing over this read would lose its id and invite a second copy.
    let mut proposal = match beakr.knowledge().proposal(&staged.id).raw().await.and_then(|read| read.json::<Value>()) {
        Ok(proposal) if proposal.is_object() => proposal,
        _ => json!({"id": staged.id, "proposal_type": "new", "page_title": given.get("title")}),
    };
    if let Some(hash) = staged.content_hash {
        proposal["content_hash"] = hash.into();
    }
    finish(cx, proposal).await
}

pub async fn edit(cx: &Context, args: args::KbProposeEdit) -> Result<View> {
    let (content, sections) = (content(args.content, args.file)?, sections(args.sections)?);
    if content.is_none() && args.patches.is_none() && args.title.is_none() && sections.is_empty() {
        return Err(Error::usage("Nothing would change.").with_fix("pass --content, --file, --patches or --title"));
    }
    let Some(content) = content else { return propose(cx, annotated(args.call, None, sections)?).await };
    let page = Editable::open(cx.beakr().await?, &args.page).await?;
    if let Some(title) = page.new_title(&content).filter(|_| args.title.is_none()) {
        cx.out.warn(&format!("The text is headed \"{title}\", and the page keeps its title. --title renames it."));
    }
    let (edited, mut call) = (page.proposal(&content, sections)?, args.call);
    for name in ["content", "sections"] {
        edited.get(name).into_iter().for_each(|value| _ = call.set(name, value));
    }
    propose(cx, call).await
}

pub async fn replace(cx: &Context, args: args::KbProposeReplace) -> Result<View> {
    if args.find.is_empty() {
        return Err(Error::usage("--find is empty.").with_fix("give the text to replace"));
    }
    let replacement = json!({"find": args.find, "replace": args.replace, "regex": args.regex});
    propose(cx, args.call.with("replacements", [replacement])).await
}

fn content(text: Option<String>, file: Option<PathBuf>) -> Result<Option<String>> {
    let source = file.as_deref().map_or("--content".into(), input::name);
    match file.as_deref().map(input::text).transpose()?.or(text) {
        Some(text) if text.trim().is_empty() => {
            Err(Error::usage(format!("{source} is empty, and so would the page be.")))
        }
        text => Ok(text.as_deref().map(without_display)),
    }
}

fn sections(given: Option<Value>) -> Result<Vec<Value>> {
    let mut sections = match given {
        None => Vec::new(),
        Some(Value::Array(sections)) => sections,
        Some(_) => return Err(Error::usage("--sections must be a JSON array.").with_fix("put each section in [ ]")),
    };
    citations::normalize_precisions(&mut sections);
    citations::normalize_stances(&mut sections);
    Ok(sections)
}

/// Adds the content and the sections that describe it, if they agree.
fn annotated(mut call: Call, content: Option<String>, sections: Vec<Value>) -> Result<Call> {
    refuse_any(&citations::preflight(&sections, content.as_deref()))?;
    if let Some(content) = content {
        call.set("content", content);
    }
    Ok(if sections.is_empty() { call } else { call.with("sections", sections) })
}

fn refuse_any(problems: &[String]) -> Result<()> {
    if problems.is_empty() {
        return Ok(());
    }
    Err(Error::usage(format!("Invalid --sections:\n- {}", problems.join("\n- "))).with_code("invalid_sections"))
}

pub async fn propose(cx: &Context, call: Call) -> Result<View> {
    finish(cx, stage(cx, call).await?).await
}

async fn stage(cx: &Context, call: Call) -> Result<Value> {
    call.check(Formats::Ignore)?;
    cx.beakr().await?.execute(&call).await?.json().map(Value::Object)
}

/// Shows the new proposal, and accepts it under `--accept`. Whatever happens, its id is printed.
pub(super) async fn finish(cx: &Context, mut proposal: Value) -> Result<View> {
    let id = proposal["id"].as_str().unwrap_or_default().to_owned();
    let hash = proposal["content_hash"].as_str().map(String::from);
    cx.print(review::display(proposal.clone()))?;
    let outcome = if cx.value("accept") == true { accept(cx, &id, hash.as_deref()).await.map(Some) } else { Ok(None) };
    let Ok(Some(accepted)) = outcome else {
        let next = (proposal["status"] != "accepted").then(|| review::next_step(&id, hash.as_deref()));
        return Ok(View::of(&proposal).each(next, View::next).ending(outcome.map(drop)));
    };
    proposal["status"] = "accepted".into();
    proposal["accepted"] = true.into();
    proposal["accept_result"] = json!(accepted);
    Ok(review::with_accepted(cx, View::of(&proposal), &id, &accepted))
}

async fn accept(cx: &Context, id: &str, hash: Option<&str>) -> Result<ProposalAccepted> {
    if cx.value("yes") == true || (cx.can_show_and_ask() && cx.ask("Accept this proposal?")) {
        return proposals::accept_own(cx.beakr().await?, id, hash).await;
    }
    let error = Error::failed(format!("Proposal {id} is staged, and was not accepted.")).with_code("left_pending");
    Err(error.with_fix("accept it by its id and hash; to skip the question another time, add --yes"))
}
