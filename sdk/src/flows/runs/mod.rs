//! Asks Beakr's agent, and follows its answer as it is written.
//!
//! ```no_run
//! # async fn example(beakr: beakr_sdk::Beakr) -> beakr_sdk::Result<()> {
//! use beakr_sdk::flows::runs::{self, Answer};
//!
//! let run = runs::ask(&beakr, "When do we launch?", &[]).await?;
//! let (mut events, mut answer) = (runs::follow(&beakr, &run.run_id), Answer::default());
//! while let Some(event) = events.try_next().await? {
//!     print!("{}", answer.push(&event));
//! }
//! println!("{}", answer.flush());
//! # Ok(()) }
//! ```

mod answer;

use std::{collections::HashSet, time::Duration};

pub use answer::{Answer, Citation};
use beakr_runtime::{Events, Rows, backoff};
use futures_util::stream;
use serde_json::Value;

use super::wait;
use crate::{
    Beakr, Error, ErrorKind, Result,
    api::runs::StartRequest,
    models::{ProjectScopeItem, RunEvent, RunEventType, RunStatusResponse, ScopeSelectionInput},
};

/// A request that puts `message` to the agent, with the Knowledge of these projects in reach, or of
/// all that the caller can read if none is given. Set more options on it, then await it.
pub fn ask(beakr: &Beakr, message: &str, project_ids: &[&str]) -> StartRequest {
    // A scope that does not mention Knowledge turns it off.
    let mut scope = ScopeSelectionInput::new().knowledge_graph(true);
    if !project_ids.is_empty() {
        scope = scope.projects(project_ids.iter().map(|id| ProjectScopeItem::new(*id)));
    }
    start(beakr).message(message).scope(scope)
}

/// A request with only its idempotency key set, such as for a decision on a paused run.
pub fn start(beakr: &Beakr) -> StartRequest {
    beakr.runs().start(uuid::Uuid::new_v4().simple().to_string())
}

/// The events of a run, from its first to `stream_complete`. Each has its id in `extra["event_id"]`.
///
/// A connection that drops is opened again after the last event received. When that brings nothing
/// new several times running, the stream fails with the code `stream_ended`.
pub fn follow(beakr: &Beakr, run_id: &str) -> Rows<RunEvent> {
    let follower =
        Follower { beakr: beakr.clone(), run_id: run_id.into(), connection: None, last_id: None, seen: HashSet::new() };
    Rows::new(stream::try_unfold(Some(follower), |follower| async move {
        let Some(mut follower) = follower else { return Ok(None) };
        let event = follower.next().await?;
        let more = event.type_ != RunEventType::StreamComplete;
        Ok(Some((event, more.then_some(follower))))
    }))
}

/// Waits until a run has ended or needs a person. A pause for outside work is waited out.
pub async fn finished(beakr: &Beakr, run_id: &str, timeout: Duration) -> Result<RunStatusResponse> {
    let ended = |run: &RunStatusResponse| match run.status.as_str() {
        "pending" | "running" => false,
        "interrupted" => run.interrupt_kind.as_deref() != Some("async_wait"),
        _ => true,
    };
    wait::poll(format!("Run {run_id}"), timeout, || beakr.runs().get(run_id), |_| {}, ended).await
}

/// The error that a run stands for, if it failed or was cancelled.
pub fn failure(run: &RunStatusResponse) -> Option<Error> {
    let said = |field| run.error.as_ref()?.get(field)?.as_str();
    let (message, code) = match run.status.as_str() {
        "failed" | "error" => ("The run failed.", "run_failed"),
        "cancelled" => ("The run was cancelled.", "run_cancelled"),
        _ => return None,
    };
    Some(Error::failed(said("message").or(said("error")).unwrap_or(message)).with_code(said("code").unwrap_or(code)))
}

struct Follower {
    beakr: Beakr,
    run_id: String,
    connection: Option<Events>,
    last_id: Option<String>,
    /// Guards against a server that starts again from the top.
    seen: HashSet<String>,
}

impl Follower {
    async fn next(&mut self) -> Result<RunEvent> {
        let (mut drops, mut position) = (0, self.seen.len());
        loop {
            let cause = match self.read().await {
                Ok(Some(event)) => return Ok(event),
                Ok(None) => "The server closed the stream.".into(),
                // A failure to connect has had its retries.
                Err(error) if error.is_transient() && self.connection.is_some() => error.message().to_owned(),
                Err(error) => return Err(error),
            };
            self.connection = None;
            if self.seen.len() > position {
                (drops, position) = (0, self.seen.len());
            }
            if drops > self.beakr.transport().retries() {
                let message = format!("The events of run {} ended before the run did. {cause}", self.run_id);
                let error = Error::new(ErrorKind::Network, message).with_code("stream_ended");
                return Err(error.with_fix("the run may still finish, so read its status"));
            }
            if let Some(attempt) = drops.checked_sub(1) {
                tokio::time::sleep(backoff(attempt)).await;
            }
            drops += 1;
        }
    }

    /// The next new event of the present connection, which is opened if there is none.
    async fn read(&mut self) -> Result<Option<RunEvent>> {
        let connection = match &mut self.connection {
            Some(connection) => connection,
            closed => {
                let request = self.beakr.runs().events(&self.run_id);
                closed.insert(self.last_id.iter().fold(request, |request, id| request.last_event_id(id)).await?)
            }
        };
        while let Some(frame) = connection.try_next().await? {
            if let Some(id) = frame.id.as_ref().filter(|id| !id.is_empty()) {
                if !self.seen.insert(id.clone()) {
                    continue;
                }
                self.last_id = Some(id.clone());
            }
            if let Some(mut event) = decode(&frame.data) {
                event.extra.extend(frame.id.map(|id| ("event_id".into(), id.into())));
                return Ok(Some(event));
            }
        }
        Ok(None)
    }
}

/// An event whose `data` does not fit the contract keeps that in `extra`, and what is no event at all is passed over.
/// Neither loses the answer, which the run also stores.
fn decode(data: &str) -> Option<RunEvent> {
    serde_json::from_str(data).ok().or_else(|| {
        let mut fields: serde_json::Map<String, Value> = serde_json::from_str(data).ok()?;
        let details = fields.remove("data");
        let mut event: RunEvent = serde_json::from_value(fields.into()).ok()?;
        event.extra.extend(details.map(|details| ("data".into(), details)));
        Some(event)
    })
}
