//! Prints a run: its answer as it is written, its sources, and what a pause is waiting for.

use std::time::Duration;

use beakr_sdk::{
    Beakr, Error, ErrorKind, Result,
    flows::runs::{self, Answer},
    models::{RunEvent, RunEventType, RunStatusResponse},
};
use serde_json::json;

use crate::{
    Context,
    output::{Mode, plain_text, quote},
    progress,
};

/// What the events have told so far.
#[derive(Default)]
struct Seen {
    answer: Answer,
    error: Option<String>,
    /// The latest event that looks like a plan or an action to rule on. The contract names none, so it is only shown.
    proposal: Option<RunEvent>,
}

/// Streams a run to its end. `planning` says that a pause would be for a plan.
pub(super) async fn follow(cx: &Context, run_id: &str, timeout: Duration, planning: bool) -> Result<()> {
    let (beakr, mut seen) = (cx.beakr().await?, Seen::default());
    let ended = tokio::time::timeout(timeout, until_ended(cx, beakr, run_id, &mut seen)).await;
    let (rest, prose) = (seen.answer.flush(), !cx.out.wants_data());
    let streamed = seen.answer.text().to_owned();
    if prose && !streamed.is_empty() {
        cx.out.fragment(&format!("{rest}{}", if streamed.ends_with('\n') { "" } else { "\n" }));
    }
    let later = format!("the run goes on, so see it with `beakr runs watch {}`", quote(run_id));
    let late = |_| Error::new(ErrorKind::Timeout, format!("Run {run_id} did not finish in time.")).with_fix(&later);
    let advise = |error: Error| if error.code() == "stream_ended" { error.with_fix(&later) } else { error };
    let Some(run) = ended.map_err(late)?.map_err(advise)? else { return Ok(()) };

    if let Some(stored) = &run.answer {
        seen.answer.settle(stored);
    }
    cx.out.show(&run, || {
        if !streamed.trim_end().ends_with(seen.answer.text().trim()) {
            if !streamed.is_empty() {
                cx.out.note("\nThe answer as it was stored:");
            }
            cx.out.text(seen.answer.text());
        }
        sources(cx, &seen.answer);
    })?;
    if let Some(error) = runs::failure(&run) {
        return Err(seen.error.filter(|_| run.error.is_none()).into_iter().fold(error, Error::with_message));
    }
    if run.status == "interrupted" {
        pause(cx, &run, seen.proposal.as_ref(), planning);
        cx.set_exit_code(6);
    } else {
        cx.next(&format!("ask --thread {} MESSAGE", quote(&run.thread_id)));
    }
    Ok(())
}

/// The run once it has ended or needs a person, or `None` if nobody is reading any more.
async fn until_ended(cx: &Context, beakr: &Beakr, run_id: &str, seen: &mut Seen) -> Result<Option<RunStatusResponse>> {
    let (mut events, mut spinner) =
        (runs::follow(beakr, run_id), Some(progress::spinner(cx, &format!("Run {run_id}"))));
    loop {
        let event = match events.try_next().await {
            Ok(Some(event)) => event,
            Ok(None) => return runs::finished(beakr, run_id, Duration::MAX).await.map(Some),
            // The events may be lost while the result is not.
            Err(error) if error.code() == "stream_ended" => {
                return runs::finished(beakr, run_id, Duration::ZERO).await.map(Some).map_err(|_| error);
            }
            Err(error) => return Err(error),
        };
        let text = seen.answer.push(&event);
        if cx.out.streams() {
            drop(spinner.take());
            cx.out.json_lines([json!(event).to_string().as_bytes()])?;
        } else if !cx.out.wants_data() && !text.is_empty() {
            drop(spinner.take());
            cx.out.fragment(&text);
        }
        if cx.out.is_closed() {
            return Ok(None);
        }
        match (&event.type_, &event.data) {
            (RunEventType::Error, Some(data)) => {
                seen.error = data.message.clone().or(data.error.as_ref().map(plain_text))
            }
            (RunEventType::Unrecognized(kind), _) if kind.contains("plan") || kind.contains("approval") => {
                seen.proposal = Some(event);
            }
            _ => {}
        }
    }
}

pub fn show(cx: &Context, run: RunStatusResponse) -> Result<()> {
    let mut record = json!(run);
    record["error"] = json!(runs::failure(&run).map(|error| error.message().to_owned()));
    let waiting = ["pending_operation.kind", "pending_operation.status"];
    cx.out.record(
        &record,
        &[&["run_id", "status", "thread_id", "created_at", "completed_at", "error"], &waiting[..]].concat(),
    );
    if let Some(stored) = &run.answer {
        let mut answer = Answer::default();
        answer.settle(stored);
        cx.out.text(&format!("{}{}", if cx.out.mode() == Mode::Human { "\n" } else { "" }, answer.text()));
        sources(cx, &answer);
    }
    match (run.status.as_str(), run.interrupt_kind.as_deref()) {
        ("pending" | "running", _) | ("interrupted", Some("async_wait")) => {
            cx.next(&format!("runs watch {}", quote(&run.run_id)));
        }
        ("interrupted", _) => pause(cx, &run, None, false),
        _ => {}
    }
    Ok(())
}

fn sources(cx: &Context, answer: &Answer) {
    for citation in answer.citations() {
        if citation.number == 1 {
            cx.out.text("\nSources:");
        }
        let cells = [format!("[{}]", citation.number), citation.title].into_iter().chain(citation.location);
        match cx.out.mode() {
            Mode::Human => cx.out.text(&cells.collect::<Vec<_>>().join("  ")),
            _ => cx.out.cells(cells),
        }
    }
}

/// Says what the run wants from a person, and how to give it.
fn pause(cx: &Context, run: &RunStatusResponse, proposal: Option<&RunEvent>, planning: bool) {
    let (thread, prose) = (quote(&run.thread_id), !cx.out.wants_data());
    if let Some(question) = &run.question {
        if prose {
            cx.out.text(&format!("Question: {}", question.text));
            cx.out.text(question.context.as_deref().unwrap_or_default());
            question.options.iter().for_each(|option| cx.out.text(&format!("- {option}")));
        }
        return cx.next(&format!("ask --thread {thread} --reply ANSWER"));
    }
    if let Some(proposal) = proposal.filter(|_| prose) {
        cx.out.text(&format!("{:#}", json!(proposal)["data"]));
    }
    if planning {
        cx.out.note("The run seems to wait for you to approve its plan. --reject refuses it, and --step replaces it.");
    } else {
        cx.out.note("The run seems to wait for your approval. --reject refuses it; add --plan if it proposed a plan.");
    }
    cx.out.note("This hint is unverified: the contract does not say how a plan and an action differ.");
    cx.next(&format!("ask --thread {thread}{} --approve", if planning { " --plan" } else { "" }));
}
