//! Imports every Codex session that has changed, and whose directory allows capture.

use std::time::SystemTime;

use beakr_sdk::{Beakr, Error, Result, Writes};
use serde_json::Value;

use super::{
    home::home,
    rollouts::{self, Imported},
    transcript::Lines,
};
use crate::{
    caller::Caller,
    capture::{self, Capture, Fate, Outcome, Reason, Request},
    transcript::Transcript,
};

/// What came of importing several sessions.
#[derive(Default)]
pub struct Sweep {
    /// Of each session that had something to send.
    pub outcomes: Vec<Outcome>,
    /// Under `--dry-run`, the requests that were not sent.
    pub preview: Vec<Value>,
    /// How many were passed over because their directories do not allow capture.
    pub withheld: usize,
    /// The last failure. Any earlier ones were given as warnings.
    pub failure: Option<Error>,
}

/// Imports the sessions that changed at or after `since`.
pub async fn run(caller: &Caller<'_>, beakr: &Beakr, since: SystemTime, request: &Request) -> Result<Sweep> {
    let mut capture = Capture::open(caller, beakr).await?;
    let (mut imported, mut sweep) = (Imported::load(caller.settings, &capture.fingerprint()), Sweep::default());
    for rollout in rollouts::modified_since(&home()?, since) {
        // The local engine may have been restored since, and costs little to ask.
        let is_unchanged = imported.has(&rollout);
        if is_unchanged && !caller.settings.is_local() {
            continue;
        }
        let result = match Transcript::read(&rollout.path, vec![Box::<Lines>::default()]) {
            Ok(sent) if is_unchanged && capture.fate(&sent.client, &sent.session_id).await? != Fate::Lost => continue,
            Ok(transcript) if caller.writes == Writes::Preview => {
                sweep.preview.extend(capture.preview(&transcript, request).await?);
                continue;
            }
            Ok(transcript) => capture.run(&transcript, request).await,
            Err(error) => Err(error),
        };
        match result {
            Ok(Outcome { reason: Some(Reason::CaptureOff), .. }) => sweep.withheld += 1,
            Ok(Outcome { reason: Some(Reason::NoMessages), .. }) => {}
            Ok(outcome) => {
                // A session with work left over is looked at again, changed or not.
                if !matches!(outcome.reason, Some(Reason::Throttled | Reason::Queued)) {
                    imported.add(&rollout)?;
                }
                sweep.outcomes.push(outcome);
            }
            Err(error) => {
                let (hopeless, message) = (capture::is_outage(&error), error.message());
                let message = format!("{}: {message}", rollout.path.display());
                if let Some(earlier) = sweep.failure.replace(error.with_message(message)) {
                    (caller.warn)(&earlier.to_string());
                }
                if hopeless {
                    break;
                }
            }
        }
    }
    Ok(sweep)
}
