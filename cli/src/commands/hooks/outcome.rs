//! Runs or previews one import, and says what came of it.

use beakr_agents::{
    capture::{Capture, Outcome, Reason, Request},
    log,
    transcript::Transcript,
};
use beakr_sdk::Result;
use serde_json::{Value, json};

use crate::{Context, View};

/// Imports one session, or previews that, and reports.
pub(super) async fn import_one(
    cx: &Context,
    mut capture: Capture<'_>,
    transcript: &Transcript,
    request: &Request,
) -> Result<View> {
    let (skipped, unknown) = (transcript.skipped_lines, &transcript.unknown);
    let warnings = [
        (skipped > 0).then(|| format!("Lines of the transcript that are broken or too long were skipped: {skipped}.")),
        unknown.may_hold_messages.then(|| format!("The transcript has {unknown}, so messages may be missing.")),
    ];
    for warning in warnings.iter().flatten() {
        if request.automatic { log::write(cx.settings()?.home(), warning) } else { cx.out.warn(warning) }
    }
    if cx.globals.dry_run {
        return Ok(show_preview(&capture.preview(transcript, request).await?));
    }
    let outcome = capture.run(transcript, request).await?;
    if request.automatic {
        log::write(cx.settings()?.home(), &format!("compound: {}", json!(outcome)));
        return Ok(View::default());
    }
    Ok(show(&outcome))
}

pub(super) fn show(outcome: &Outcome) -> View {
    describe(View::of(outcome), outcome)
}

pub(super) fn show_preview(requests: &[Value]) -> View {
    let note = if requests.is_empty() { "Dry run: there is nothing to send." } else { "Dry run: this was not sent." };
    View::of(&json!({"dry_run": true, "requests": requests})).note(note).each(requests, View::request)
}

pub(super) fn describe(view: View, outcome: &Outcome) -> View {
    let data = json!(outcome);
    let fields = ["session_id", "new_messages", "redacted", "shortened", "unknown_lines", "compounded", "reason"]
        .into_iter()
        .filter(|key| !data[key].is_null());
    let fields = fields.map(|key| format!("{key}={}", crate::output::plain_text(&data[key])));
    view.line(sentence(outcome), [outcome.conversation_id.clone().unwrap_or("-".into())].into_iter().chain(fields))
}

pub(super) fn sentence(outcome: &Outcome) -> String {
    let counted = |count, noun| crate::prose::counted(count as u64, noun);
    let (session, messages) = (&outcome.session_id, counted(outcome.new_messages, "new message"));
    let mut line = match (outcome.reason, &outcome.conversation_id) {
        (Some(Reason::Queued), _) => format!("Session {session}: {messages} queued until Beakr can be reached."),
        (Some(Reason::Deleted), _) => format!("Session {session}: not sent, as its conversation was deleted."),
        (_, Some(id)) => format!("Session {session}: {messages} saved in conversation {id}."),
        (_, None) => format!("Session {session}: nothing was sent."),
    };
    if outcome.redacted > 0 {
        line += &format!(" Redacted {}.", counted(outcome.redacted, "secret"));
    }
    if outcome.shortened > 0 {
        line += &format!(" Cut {} to 100,000 characters.", counted(outcome.shortened, "message"));
    }
    line + match outcome.reason {
        _ if outcome.compounded => " It is queued for compounding.",
        Some(Reason::Throttled) => " It was compounded a short while ago; --force compounds it again.",
        _ => "",
    }
}
