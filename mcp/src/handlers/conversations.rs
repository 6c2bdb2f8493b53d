//! Saves a conversation.

use beakr_mcp_runtime::Request;
use beakr_sdk::{
    Result, api,
    flows::import::{self, Imported},
    models::ImportIn,
    render::Rendered,
};

use crate::service::Caller;

pub async fn import_conversation(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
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
        import::import(&cx.beakr, conversation, progress).await?;
    let verb = if created { "Imported" } else { "Updated" };
    let sentences = [
        Some(format!("{verb} conversation {} (stored: {}).", reply.conversation_id, reply.stored)),
        (batches > 1).then(|| format!("Sent {count} messages in {batches} batches.")),
        (redacted > 0).then(|| format!("Secrets redacted: {redacted}.")),
        (shortened > 0).then(|| format!("Messages cut to 100,000 characters: {shortened}.")),
    ];
    Ok(Rendered::new(sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")))
}
