//! The user's earlier conversations.

use beakr_sdk::{
    Result, api,
    flows::import::{self, Imported},
    models::{ConversationPage, ConversationSearchHit, ConversationSearchPage, ImportIn},
    render::Rendered,
    text,
};
use serde_json::Value;

use crate::{
    paging::{lines, page},
    request::Request,
};

const MAX_RANKED: i64 = 25;
const MAX_SUMMARY_CHARS: usize = 500;
const NONE_FOUND: &str = "No conversations found.";

pub async fn conversations_search(request: &Request<'_>) -> Result<Rendered> {
    // Only the plain list can filter by client.
    if request.get("query").is_none() || request.get("client").is_some() {
        return page(request, request.call(&api::conversations::LIST), |reply| {
            let found = reply.json::<ConversationPage>()?.data.into_iter();
            Ok(lines(
                found.map(|one| row(one.title, &one.client, one.updated_at.as_str(), &one.id, one.summary)),
                NONE_FOUND,
            ))
        })
        .await;
    }
    let limit = request.get("limit").and_then(Value::as_i64).map(|limit| limit.min(MAX_RANKED));
    page(request, request.call(&api::conversations::SEARCH).with("match", "any").with("limit", limit), |reply| {
        let found = reply.json::<ConversationSearchPage>()?;
        let remark = |(key, label): (&str, &str)| {
            Some(format!("\n{label}: {}", text::one_line(found.extra.get(key)?.as_str()?)))
        };
        let remarks: String =
            [("match_strength", "Best match"), ("note", "Note")].into_iter().filter_map(remark).collect();
        Ok(lines(found.data.into_iter().map(match_row), NONE_FOUND) + &remarks)
    })
    .await
}

fn match_row(hit: ConversationSearchHit) -> String {
    let row = row(hit.title, &hit.kind, hit.updated_at.unwrap_or_default().as_str(), &hit.id, hit.summary);
    match text::clip(&text::one_line(&hit.evidence), MAX_SUMMARY_CHARS) {
        excerpt if excerpt.is_empty() => row,
        excerpt => format!("{row}\n  Excerpt: {excerpt}"),
    }
}

fn row(title: Option<String>, kind: &str, time: &str, id: &str, summary: Option<String>) -> String {
    let title = title.map_or("Untitled".into(), |title| text::one_line(&title));
    let summary = text::clip(&text::one_line(&summary.unwrap_or_default()), MAX_SUMMARY_CHARS);
    let date = time.get(..10).unwrap_or("undated");
    format!("- {title} ({kind}, {date}, id: {id})\n  {summary}").trim_end().into()
}

pub async fn import_conversation(request: &Request<'_>) -> Result<Rendered> {
    let call = request.call(&api::conversations::IMPORT);
    let fields =
        api::conversations::IMPORT.inputs.iter().filter_map(|field| Some((field.name, call.get(field.name)?.clone())));
    let mut conversation: ImportIn =
        serde_json::from_value(fields.collect()).map_err(|cause| request.refuse(format!("{cause}.")))?;
    let messages = conversation.messages.as_deref().unwrap_or_default();
    let (count, has_summary) = (messages.len(), conversation.summary.value().is_some());
    if count == 0 && !has_summary {
        return Err(request.refuse("Give messages or a summary."));
    }
    // Whoever gives messages means them to be kept, which the server does only if it is told.
    let full_text = conversation.store_full_text.value().copied().unwrap_or(true);
    if count > 0 {
        let is_whole = conversation.base_index.value().is_none_or(|index| *index == 0);
        let title = conversation.title.value().cloned().or_else(|| import::title(messages).filter(|_| is_whole));
        let summary = (!has_summary && !full_text && is_whole).then(|| import::summary(title.as_deref(), messages));
        conversation = title.into_iter().fold(conversation.store_full_text(full_text), ImportIn::title);
        conversation = summary.into_iter().fold(conversation, ImportIn::summary);
    }
    let progress = |sent, all| request.report(format!("Sent {sent} of {all} batches"));
    let Imported { reply, created, batches, redacted, shortened, .. } =
        import::import(request.beakr(), conversation, progress).await?;
    let verb = if created { "Imported" } else { "Updated" };
    let sentences = [
        Some(format!("{verb} conversation {} (stored: {}).", reply.conversation_id, reply.stored)),
        (batches > 1).then(|| format!("Sent {count} messages in {batches} batches.")),
        (redacted > 0).then(|| format!("Secrets redacted: {redacted}.")),
        (shortened > 0).then(|| format!("Messages cut to 100,000 characters: {shortened}.")),
    ];
    Ok(Rendered::new(sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")))
}
