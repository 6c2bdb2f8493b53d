//! Writing the rows of a card, with the evidence for them.

use beakr_sdk::{
    Call, Error, Result,
    flows::{citations, proposals},
    render::{self, Detail},
};
use serde_json::Value;

use crate::{Context, View, args, command, input};

pub async fn add_row(cx: &Context, mut call: Call) -> Result<()> {
    let given = |key| cx.arg::<Option<String>>(key);
    let mut evidence = citations::readable(given("evidence")?.unwrap_or_default().trim());
    let (excerpt, title) = (given("excerpt")?, given("source_title")?);
    let (words, title) = (excerpt.as_deref().unwrap_or_default(), title.as_deref());
    let cited = match (given("cite_conversation")?, given("cite_record")?) {
        (Some(label), _) => Some(citations::conversation(&label, words, title)?),
        (_, Some(url)) => {
            let (system, id) = (given("record_system")?.unwrap_or_default(), given("record_id")?);
            Some(citations::record(&url, &system, id.as_deref(), title, words)?)
        }
        _ if excerpt.is_some() || title.is_some() => {
            return Err(Error::usage("--excerpt and --source-title need --cite-conversation or --cite-record."));
        }
        _ => None,
    };
    if let Some((token, citation)) = cited {
        if !evidence.contains(&token) {
            evidence = format!("{evidence} {token}").trim_start().into();
        }
        call.set("citations", [citation]);
    }
    if evidence.is_empty() {
        return Err(
            Error::usage("A row needs evidence.").with_fix("pass --evidence, or --cite-conversation with --excerpt")
        );
    }
    command::send(cx, call.with("evidence", evidence)).await
}

pub async fn edit_rows(cx: &Context, args: args::KbEditRows) -> Result<()> {
    let mut call = args.call;
    if args.edits.is_none() {
        if args.old_row.is_empty() {
            return Err(Error::usage("No row is named.").with_fix("pass --old-row, or --edits"));
        }
        if args.row.is_empty() && args.reason.is_none_or(|reason| reason.trim().is_empty()) {
            let error = Error::usage("With no --row, this deletes the old rows.");
            return Err(error.with_fix("pass --row to replace them, or --reason to delete them"));
        }
        // A row's own text may open with a citation token.
        let is_json = |row: &str| row.trim_start().starts_with('{') && !row.trim_start().starts_with("{{");
        let old = args
            .old_row
            .iter()
            .map(|row| if is_json(row) { input::json("--old-row", row) } else { Ok(row.as_str().into()) });
        call.set("old_rows", old.collect::<Result<Vec<_>>>()?);
        call.set("rows", args.row);
    }
    command::send(cx, call).await
}

/// What a write did and, if it waits for review, the command that accepts exactly that.
pub fn written(_: &Context, reply: Value) -> Result<View> {
    let rendered = render::door(&reply, Detail::None);
    let applies_itself =
        reply["outcome"]["auto_approve"].as_bool().unwrap_or(rendered.content.contains("Auto-approve is on"))
            || rendered.approval_state.as_deref() == Some("auto_apply_queued");
    let hashes = rendered.content_hashes.iter().map(|hash| format!("content_hash: {hash}"));
    let staged = proposals::staged(&reply).into_iter().filter(|_| !applies_itself);
    let hints = staged.map(|proposal| super::proposals::next_step(&proposal.id, proposal.content_hash.as_deref()));
    Ok(super::door::markdown(&rendered).each(hashes, View::text).each(hints, View::next))
}
