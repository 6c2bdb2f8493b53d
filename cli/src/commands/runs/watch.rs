//! Prints a run: its answer as it is written, its sources, and what a pause is waiting for.

use std::time::Duration;

use beakr_sdk::{
    Beakr, Error, ErrorKind, Result,
    flows::runs::{self, Answer},
    models::{RunEvent, RunEventType, RunStatusResponse},
};
use serde_json::json;

use crate::{
    Context, View,
    output::{plain_text, quote},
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
pub(super) async fn follow(cx: &Context, run_id: &str, timeout: Duration, planning: bool) -> Result<View> {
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
    let Some(run) = ended.map_err(late)?.map_err(advise)? else { return Ok(View::default()) };

    if let Some(stored) = &run.answer {
        seen.answer.settle(stored);
    }
    let is_news = !streamed.trim_end().ends_with(seen.answer.text().trim());
    let view = View::of(&run).when(is_news && !streamed.is_empty(), |view| view.say("\nThe answer as it was stored:"));
    let view = sources(view.when(is_news, |view| view.text(seen.answer.text())), &seen.answer);
    if let Some(error) = runs::failure(&run) {
        Ok(view.ending(Err(seen.error.filter(|_| run.error.is_none()).into_iter().fold(error, Error::with_message))))
    } else if run.status == "interrupted" {
        cx.set_exit_code(6);
        Ok(pause(view, &run, seen.proposal.as_ref(), planning))
    } else {
        Ok(view.next(format!("ask --thread {} MESSAGE", quote(&run.thread_id))))
    }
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

pub fn show(_: &Context, run: RunStatusResponse) -> Result<View> {
    let mut record = json!(run);
    record["error"] = json!(runs::failure(&run).map(|error| error.message().to_owned()));
    let mut view = View::default().record(record, &[]);
    if let Some(stored) = &run.answer {
        let mut answer = Answer::default();
        answer.settle(stored);
        view = sources(view.text(format!("\n{}", answer.text())).piped([answer.text().into()]), &answer);
    }
    Ok(match (run.status.as_str(), run.interrupt_kind.as_deref()) {
        ("pending" | "running", _) | ("interrupted", Some("async_wait")) => {
            view.next(format!("runs watch {}", quote(&run.run_id)))
        }
        ("interrupted", _) => pause(view, &run, None, false),
        _ => view,
    })
}

fn sources(view: View, answer: &Answer) -> View {
    view.each(answer.citations(), |view, citation| {
        let cells = [format!("[{}]", citation.number), citation.title].into_iter().chain(citation.location);
        let cells: Vec<_> = cells.collect();
        view.when(citation.number == 1, |view| view.text("\nSources:")).line(cells.join("  "), cells)
    })
}

/// Says what the run wants from a person, and how to give it.
fn pause(view: View, run: &RunStatusResponse, proposal: Option<&RunEvent>, planning: bool) -> View {
    let thread = quote(&run.thread_id);
    if let Some(question) = &run.question {
        let options = question.options.iter().map(|option| format!("- {option}"));
        let view = view.text(format!("Question: {}", question.text)).each(&question.context, View::text);
        return view.each(options, View::text).next(format!("ask --thread {thread} --reply ANSWER"));
    }
    view.each(proposal, |view, proposal| view.text(format!("{:#}", json!(proposal)["data"])))
        .note(match planning {
            true => "The run seems to wait for you to approve its plan. --reject refuses it, and --step replaces it.",
            false => "The run seems to wait for your approval. --reject refuses it; add --plan if it proposed a plan.",
        })
        .note("This hint is unverified: the contract does not say how a plan and an action differ.")
        .next(format!("ask --thread {thread}{} --approve", if planning { " --plan" } else { "" }))
}
