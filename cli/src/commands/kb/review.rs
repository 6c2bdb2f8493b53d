//! `kb review`: the conflicts that Knowledge has flagged.

use beakr_sdk::{
    Error, Result,
    flows::reviews::{self, Resolution, Review},
    models::InterviewFromReviewsOut,
};
use serde_json::Value;

use crate::{
    Context, View,
    app::editor::{self, Draft},
    args, input,
    output::quote,
};

/// A server that does not know the filter sends every proposal.
pub fn list(_: &Context, mut rows: Vec<Value>) -> Result<View> {
    rows.retain(|proposal| proposal["proposal_type"] == "review");
    Ok(View::declared(&rows))
}

pub async fn options(cx: &Context, args: args::KbReviewOptions) -> Result<View> {
    let review = Review::load(cx.beakr().await?, &args.id).await?;
    let next = review.drafts.as_ref().map(|drafts| {
        let how = if drafts.options.is_empty() { "--edit" } else { "--option N" };
        let revision = drafts.current_revision.map(|revision| format!(" --revision {revision}"));
        format!("kb review resolve {} {how}{}", quote(&args.id), revision.unwrap_or_default())
    });
    Ok(View::of(&review).text(review.to_string()).each(next, View::next))
}

pub async fn resolve(cx: &Context, args: args::KbReviewResolve) -> Result<View> {
    let settle = async |resolution: Resolution, revision| {
        let beakr = cx.beakr().await?;
        let (call, said) = resolution.plan(beakr, &args.id, revision).await?;
        beakr.transport().guard(&call)?;
        cx.confirm(&format!("{}\nSettle the flag so?", said.trim_end()), args.yes)?;
        let reply: Value = beakr.execute(&call).await?.json()?;
        Ok::<_, Error>(View::of(&reply).text(reviews::outcome(&reply)?))
    };
    let given = [
        args.option.clone().map(Resolution::Option),
        args.outcome.clone().map(Resolution::Outcome),
        cx.arg::<Option<_>>("body")?.map(Resolution::Body),
    ];
    if let Some(resolution) = given.into_iter().flatten().next() {
        return settle(resolution, args.revision).await;
    }
    let editor = editor::editor(cx, "pass --body FILE")?;
    let conflict = cx.beakr().await?.reviews().conflict(&args.id).await?;
    let (draft, seen) = (Draft::new(&conflict.section_content, ".md")?, args.revision.or(conflict.current_revision));
    match input::text(draft.edit(&editor)?)? {
        same if same.trim() == conflict.section_content.trim() => {
            Ok(View::default().say("Nothing changed, so the flag stays open."))
        }
        text => settle(Resolution::Body(text), seen)
            .await
            .inspect_err(|_| draft.keep(cx, &format!("kb review resolve {} --body", quote(&args.id)))),
    }
}

pub fn interview(_: &Context, draft: InterviewFromReviewsOut) -> Result<View> {
    let view = View::default().each(&draft.questions, |view, it| {
        view.line(
            format!("{}. {} ({})", it.number, it.question, it.page_title),
            [&it.number.to_string(), &it.proposal_id, &it.question],
        )
    });
    let view = view.each(&draft.skipped, |view, it| {
        view.line(
            format!("Left out: {} ({})", it.proposal_id, it.reason),
            ["skipped", &it.proposal_id, it.reason.as_str()],
        )
    });
    let link = draft.link_url.as_ref().map(|url| ("Their link, which is shown only now", "link", url.expose()));
    let link = link.or(draft.edit_url.as_ref().map(|url| ("Edit and send it at", "edit", url.as_str())));
    let nothing = draft.message.as_deref().or(draft.questions.is_empty().then_some("There is nothing to ask."));
    Ok(view
        .each(link, |view, (said, label, url)| view.line(format!("{said}: {url}"), [label, url]))
        .each(nothing, View::note))
}
