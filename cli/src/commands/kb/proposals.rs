//! `kb proposals`: reading a proposal, and accepting what was read.

use beakr_sdk::{Error, ErrorKind, Result, flows::proposals, models::ProposalAccepted, render, text};
use console::style;
use serde_json::{Value, json};

use crate::{
    Context, View, args,
    output::{cells, plain_text, quote},
    prose,
};

pub fn list(cx: &Context, rows: Vec<Value>) -> Result<View> {
    let none = rows.is_empty().then(|| format!("No proposals are {}.", plain_text(&cx.value("status"))));
    // An id takes half of a narrow terminal, so a table would leave no room to say what each one does.
    let entry = |proposal: &Value, width| {
        let [id, kind, page, summary] =
            ["id", "proposal_type", "page_title", "summary"].map(|key| plain_text(&proposal[key]));
        let heading =
            prose::labelled(&format!("{}  ", text::one_line(&id)), &text::one_line(&format!("{kind} {page}")), width);
        let below = [summary, plain_text(&proposal["filed_by"]["text"])].map(|it| prose::indented(&it, "    ", width));
        prose::joined([style(heading).bold().to_string()].into_iter().chain(below), "\n")
    };
    let lines = prose::stacked(rows.iter().map(|proposal| line(proposal, None)));
    let entries = move |width| prose::joined(rows.iter().map(|proposal| entry(proposal, width)), "\n\n");
    Ok(View::default().each(none, View::aside).prose(lines, entries))
}

/// The compact line of a proposal. A list leaves the hash out, since nobody has read the change.
fn line(proposal: &Value, hash: Option<&str>) -> String {
    let labelled = [
        ("type", &proposal["proposal_type"]),
        ("status", &proposal["status"]),
        ("page", &proposal["page_title"]),
        ("filed_by", &proposal["filed_by"]["text"]),
    ];
    let mut said = vec![plain_text(&proposal["id"])];
    said.extend(labelled.map(|(key, value)| format!("{key}={}", plain_text(value))));
    said.push(text::clip(&text::one_line(&plain_text(&proposal["summary"])), 200));
    said.extend(hash.map(|hash| format!("content_hash={hash}")));
    cells(said)
}

pub fn show(_: &Context, mut proposal: Value) -> Result<View> {
    let view = display(proposal.clone());
    let hash = proposal.get_mut("content_hash").map(Value::take).unwrap_or_default();
    let hash = hash.as_str().map(|hash| format!("content_hash={hash}"));
    Ok(view.piped([prose::stacked([render::proposal(&proposal)].into_iter().chain(hash))]))
}

/// A proposal for a person: its fields, its diff in colour, and its hash. A pipe gets its line.
pub fn display(proposal: Value) -> View {
    View::default().prose(line(&proposal, proposal["content_hash"].as_str()), move |width| {
        let heading = style(prose::indented(&format!("Proposal {}", plain_text(&proposal["id"])), "", width)).bold();
        let field =
            |(label, value): (_, String)| prose::labelled(&format!("{:10} ", format!("{label}:")), &value, width);
        let fields = render::proposal_fields(&proposal).into_iter().map(field);
        let hash = proposal["content_hash"].as_str().map(|hash| format!("content_hash: {}", text::printable(hash)));
        let head = prose::joined([heading.to_string()].into_iter().chain(fields), "\n");
        prose::joined([head, prose::diff(&render::proposal_diff(&proposal)), hash.unwrap_or_default()], "\n\n")
    })
}

pub async fn accept(cx: &Context, args: args::KbProposalsAccept) -> Result<View> {
    let (id, mut hash) = (args.id, args.reviewed_hash);
    let unread = hash.is_none() && !args.yes;
    if unread && cx.can_show_and_ask() {
        let proposal: Value = cx.beakr().await?.knowledge().proposal(&id).raw().await?.json()?;
        cx.print(display(proposal.clone()))?;
        cx.confirm("Accept this proposal?", false)?;
        hash = proposal["content_hash"].as_str().map(Into::into);
    } else if unread {
        let fix = format!(
            "read it with `beakr kb proposals show {}` and pass its --reviewed-hash, or pass --yes",
            quote(&id)
        );
        return Err(Error::usage("Nobody has reviewed this proposal.").with_code("review_required").with_fix(fix));
    }
    let accepted = proposals::accept(cx.beakr().await?, &id, hash.as_deref()).await?;
    Ok(with_accepted(cx, View::of(&accepted), &id, &accepted))
}

pub async fn review(cx: &Context, args: args::KbProposalsReview) -> Result<()> {
    if !cx.can_show_and_ask() {
        let error = Error::usage("Reviewing needs a terminal.");
        return Err(error.with_fix("use `beakr kb proposals ls`, then `show` and `accept --reviewed-hash` for each"));
    }
    let beakr = cx.beakr().await?;
    let listed = args.project.iter().fold(beakr.knowledge().proposals(), |request, id| request.project_id(id));
    let mut pending: Vec<Value> = beakr.transport().rows(listed.status("pending").limit(200).into_call()).all().await?;
    pending.sort_by_key(|proposal| plain_text(&proposal["created_at"]));
    let (mut accepted, mut dismissed) = (0, 0);
    for (number, listed) in (1..).zip(&pending) {
        let id = plain_text(&listed["id"]);
        let proposal: Value = beakr.knowledge().proposal(&id).raw().await?.json()?;
        cx.print(display(proposal.clone()))?;
        let decided = match decision(cx, number, pending.len()) {
            'a' => proposals::accept(beakr, &id, proposal["content_hash"].as_str()).await.map(|_| accepted += 1),
            'd' => beakr.knowledge().dismiss_proposal(&id).await.map(|_| dismissed += 1),
            's' => Ok(()),
            _ => break,
        };
        match decided {
            // An accept can overtake a later proposal to the same page.
            Err(error) if matches!(error.kind(), ErrorKind::Conflict | ErrorKind::DryRun) => {
                cx.out.warn(&error.to_string())
            }
            decided => decided?,
        }
        cx.out.text("\n");
    }
    cx.out.note(&format!(
        "{accepted} accepted, {dismissed} dismissed, {} still pending.",
        pending.len() - accepted - dismissed
    ));
    Ok(())
}

/// The first letter of a person's answer. The end of their input is a `q`.
fn decision(cx: &Context, number: usize, count: usize) -> char {
    loop {
        let answer = cx.prompt(&format!("\n[{number}/{count}] (a)ccept, (d)ismiss, (s)kip or (q)uit? "));
        match &*answer.unwrap_or("q".into()).to_lowercase() {
            "a" | "accept" | "y" | "yes" => return 'a',
            "d" | "dismiss" => return 'd',
            "s" | "skip" | "n" | "no" | "" => return 's',
            "q" | "quit" => return 'q',
            _ => {}
        }
    }
}

pub fn with_accepted(cx: &Context, view: View, id: &str, accepted: &ProposalAccepted) -> View {
    view.text(render::accepted(id, accepted)).piped([cx.out.compact_line(&json!(accepted))])
}

/// The command that accepts a proposal that was just staged. Without its hash, the next step is to read it.
pub fn next_step(id: &str, hash: Option<&str>) -> String {
    match hash {
        Some(hash) => format!("kb proposals accept {} --reviewed-hash {}", quote(id), quote(hash)),
        None => format!("kb proposals show {}", quote(id)),
    }
}
