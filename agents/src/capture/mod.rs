//! The import sequence: sends what is new in a session, so that each message is stored exactly once.
//!
//! A batch says where it starts, so sending one twice is harmless. The cursor moves only after a
//! batch is stored or queued, so a kill at any point costs a repeat and never a gap.

mod flush;
mod formats;
mod identity;
mod preview;
mod queue;
mod receipt;
mod request;
mod state;

use std::{path::Path, time::Duration};

use beakr_sdk::{
    Beakr, Error, ErrorKind, Result, Writes,
    auth::{Binding, Home, Settings},
    flows::{
        import::{self, Batch, expected_position},
        projects,
    },
    models::{ImportIn, MessageIn},
};
use tokio::{sync::OnceCell, time::timeout};

pub(crate) use self::receipt::Fate;
pub use self::{
    formats::moved_formats,
    queue::QueueHealth,
    request::{Outcome, Reason, Request},
};
use self::{
    identity::Identity,
    queue::{Entry, Queue},
    state::{Progress, State},
};
use crate::{
    caller::Caller,
    consent::Pauses,
    log,
    transcript::{Classification, Transcript},
};

/// How long one request may keep the lock, unless `--request-timeout` says.
const REQUEST_TIME: Duration = Duration::from_secs(120);
/// How long a capture waits for those before it. What it then leaves goes with the session's next one.
const QUEUE_TIME: Duration = Duration::from_secs(600);
/// How long withdrawing consent waits for a capture. Any that comes later checks consent for itself.
const WITHDRAW_TIME: Duration = Duration::from_secs(30);

/// One account's turn at the state and the queue. Read transcripts only once it is open: one read
/// while another run still held the lock may be older than the cursor, and would pass for rewritten.
pub struct Capture<'a> {
    settings: &'a Settings,
    beakr: Beakr,
    request_time: Duration,
    identity: Identity,
    org: OnceCell<Option<String>>,
    state: State,
    queue: Queue,
}

/// A session that may be sent.
struct Plan<'t> {
    transcript: &'t Transcript,
    /// Its messages, without those that are stored already as another session's, or were said while capture was off.
    messages: Vec<MessageIn>,
    request: &'t Request,
    key: String,
    hashes: Vec<String>,
    heading: ImportIn,
    /// The binding that consents, unless a person named the session.
    consent: Option<Binding>,
}

impl Plan<'_> {
    /// The requests for the messages from `start` on.
    fn batches(&self, start: usize, replace: bool, compound: bool) -> Vec<Batch> {
        let Some(unsent) = self.messages.get(start..).filter(|unsent| !unsent.is_empty()) else { return Vec::new() };
        let mut body = self.heading.clone().messages(unsent.iter().cloned());
        if !(replace && start == 0) {
            body = body.base_index(start as i64);
        }
        body.compound = compound.then_some(true);
        import::batches(body)
    }
}

impl<'a> Capture<'a> {
    /// Waits for any other capture, and finds out whose this one is. A preview takes no turn, and saves nothing.
    pub async fn open(caller: &Caller<'a>, beakr: &Beakr) -> Result<Self> {
        let (settings, request_time) = (caller.settings, caller.timeout.unwrap_or(REQUEST_TIME));
        let (home, preview) = (settings.home(), caller.writes == Writes::Preview);
        let mut state = if preview {
            State::peek(home)
        } else {
            beakr.transport().guard(&Batch::new(ImportIn::default()).call())?;
            State::lock(home, QUEUE_TIME).await?
        };
        let (identity, org) = match within(request_time, Identity::find(settings, beakr, &mut state)).await {
            Err(error) if preview && error.code() == "not_authenticated" => (Identity::signed_out(settings), None),
            found => found?,
        };
        let beakr = match &org {
            Some(org) => beakr.to_builder().org_id(org).build()?,
            None => beakr.clone(),
        };
        let org = OnceCell::new_with(org.filter(|org| projects::is_id(org)).map(Some));
        Ok(Self { settings, beakr, request_time, identity, org, state, queue: Queue::of(home) })
    }

    /// Sends, or in an outage queues, what the server lacks of `transcript`.
    pub async fn run(&mut self, transcript: &Transcript, request: &Request) -> Result<Outcome> {
        let (session_id, classification) = (transcript.session_id.clone(), transcript.classification);
        let unknown_lines = transcript.unknown.lines;
        let mut outcome = Outcome { session_id, classification, unknown_lines, ..Outcome::default() };
        formats::note(self.settings.home(), transcript)?;
        let plan = match self.plan(transcript, request).await? {
            Ok(plan) => plan,
            Err(reason) => return Ok(Outcome { reason: Some(reason), ..outcome }),
        };
        outcome.interactive = plan.heading.interactive == Some(true);
        if self.state.progress(&plan.key).is_rewritten(&plan.hashes) {
            self.state.update(&plan.key, |progress| progress.rewind(None))?;
            self.queue.discard(&mut self.state, |entry| entry.key == plan.key)?;
        }
        let sent = async {
            if !self.reconcile(&plan).await? {
                outcome.reason = Some(Reason::Deleted);
                return Ok(());
            }
            self.flush_before(Some(&plan)).await?;
            self.send(&plan, &mut outcome).await
        };
        match sent.await {
            // A later flush would send it from outside the session. The cursor stays, so the next turn sends it all.
            Err(error) if is_outage(&error) && request.automatic && !self.may_be_limited().await => {
                self.enqueue(&plan, &mut outcome, error)?
            }
            Err(error) => return Err(error),
            Ok(()) if outcome.compounded || outcome.reason.is_some() || request.compound_after.is_none() => {}
            Ok(()) if self.state.progress(&plan.key).uncompounded().is_some() && !self.is_due(&plan) => {
                outcome.reason = Some(Reason::Throttled);
            }
            Ok(()) => {
                outcome.compounded = self.compound(&plan.key).await?;
                outcome.reason = (!outcome.compounded).then_some(Reason::NothingToCompound);
            }
        }
        let known = self.state.progress(&plan.key).conversation_id.filter(|_| outcome.reason != Some(Reason::Deleted));
        outcome.conversation_id = outcome.conversation_id.or(known);
        Ok(outcome)
    }

    async fn may_be_limited(&self) -> bool {
        match self.beakr.scope() {
            Some(scope) => scope.may_be_limited().await,
            None => false,
        }
    }

    /// Brings the cursor into line with what the server holds, and says whether the session may still be sent.
    async fn reconcile(&mut self, plan: &Plan<'_>) -> Result<bool> {
        let fate = self.fate(&plan.transcript.client, &plan.transcript.session_id).await?;
        let stays_deleted = fate == Fate::Deleted && !plan.request.is_named();
        if fate != Fate::Kept && self.state.is_saved() {
            self.queue.discard(&mut self.state, |entry| entry.key == plan.key)?;
        }
        match fate {
            Fate::Kept => {}
            // Its messages count as dealt with, so that a fork leaves them out too.
            _ if stays_deleted => self.state.update(&plan.key, |progress| progress.advance(&plan.hashes))?,
            _ => self.state.update(&plan.key, Progress::start_again)?,
        }
        Ok(!stays_deleted)
    }

    /// Stands for this account at this installation, in the name of a file.
    pub(crate) fn fingerprint(&self) -> String {
        self.identity.fingerprint()
    }

    async fn plan<'t>(&self, transcript: &'t Transcript, request: &'t Request) -> Result<Result<Plan<'t>, Reason>> {
        let binding = match &transcript.directory {
            Some(directory) => self.binding(directory).await,
            None => None,
        };
        if !request.is_named() && !binding.as_ref().is_some_and(|binding| binding.capture) {
            return Ok(Err(Reason::CaptureOff));
        }
        let own = &transcript.messages[self.stored_elsewhere(transcript)..];
        let pauses =
            binding.as_ref().filter(|_| !request.whole).map(|binding| Pauses::of(self.settings.home(), binding));
        let pauses = pauses.transpose()?.unwrap_or_default();
        let messages: Vec<_> = own.iter().filter(|message| !pauses.cover(message)).cloned().collect();
        if messages.is_empty() {
            return Ok(Err(Reason::NoMessages));
        }
        let learning = binding.as_ref().is_some_and(|binding| binding.learn_from_sessions);
        let interactive = request.interactive.unwrap_or(learning && transcript.classification == Classification::Human);
        let mut heading = transcript.heading(&messages).interactive(interactive);
        // Paths have no time to tell them by.
        heading.files_touched.take_if(|_| messages.len() < own.len());
        heading.hold_text = request.compound_after.map(|_| true);
        heading = request.summary.iter().fold(heading, ImportIn::summary);
        heading = request.full_text.into_iter().fold(heading, ImportIn::store_full_text);
        heading = within(self.request_time, self.project(request, binding.as_ref()))
            .await?
            .into_iter()
            .fold(heading, ImportIn::project_id);
        let key = self.identity.key(&transcript.client, &transcript.session_id);
        let (hashes, consent) = (messages.iter().map(state::hash).collect(), binding.filter(|_| !request.is_named()));
        Ok(Ok(Plan { transcript, messages, request, key, hashes, heading, consent }))
    }

    /// How many of a fork's first messages were sent with the sessions that it copied them from.
    fn stored_elsewhere(&self, transcript: &Transcript) -> usize {
        let starts = [0].into_iter().chain(transcript.inherited.iter().map(|run| run.end));
        let sent = transcript.inherited.iter().zip(starts).filter(|(run, start)| {
            match self.state.progress(&self.identity.key(&transcript.client, &run.session_id)).cursor {
                0 => self.receipt(&transcript.client, &run.session_id).is_some(),
                cursor => cursor >= run.end - start,
            }
        });
        sent.last().map_or(0, |(run, _)| run.end)
    }

    async fn project(&self, request: &Request, binding: Option<&Binding>) -> Result<Option<String>> {
        let known = request.project_id.as_ref().or(binding.map(|binding| &binding.project_id));
        if known.is_some() {
            return Ok(known.cloned());
        }
        let Some(usual) = self.settings.usual_project(&self.beakr).await else { return Ok(None) };
        projects::resolve(&self.beakr, &usual).await.map(Some)
    }

    /// The binding that applies to `directory` now. The organization is asked for at most once a run.
    async fn binding(&self, directory: &Path) -> Option<Binding> {
        // A relative path would be read from wherever this process runs, and borrow that directory's consent.
        let binding = self.settings.binding_offline(directory).filter(|_| directory.is_absolute())?;
        let Some(bound) = &binding.org_id else { return Some(binding) };
        let ask =
            || async { timeout(self.request_time, self.settings.credential_org(&self.beakr)).await.ok().flatten() };
        let own = self.org.get_or_init(ask).await;
        own.as_ref().is_none_or(|own| own == bound).then_some(binding)
    }

    /// Whether consent was withdrawn while this run was waiting for the server.
    fn is_withdrawn(&self, plan: &Plan<'_>) -> bool {
        plan.consent.as_ref().is_some_and(|given| {
            Binding::find(&given.directory).is_none_or(|now| !now.capture || now.project_id != given.project_id)
        })
    }

    fn is_due(&self, plan: &Plan<'_>) -> bool {
        let progress = self.state.progress(&plan.key);
        plan.request.compound_after.is_some_and(|seconds| progress.compound_owed || !progress.is_throttled(seconds))
    }

    async fn send(&mut self, plan: &Plan<'_>, outcome: &mut Outcome) -> Result<()> {
        let start = if plan.request.whole { 0 } else { self.state.progress(&plan.key).cursor };
        let Err(error) = self.send_from(start, plan, outcome).await else { return Ok(()) };
        let Some(expected) = expected_position(&error) else { return Err(error) };
        if expected == 0 && !plan.request.is_named() && self.state.progress(&plan.key).conversation_id.is_some() {
            outcome.reason = Some(Reason::Deleted);
            return Ok(());
        }
        // A server that holds more messages than the transcript has holds another version of it.
        let restart = Some(expected).filter(|expected| *expected <= plan.hashes.len() && !plan.request.whole);
        self.state.update(&plan.key, |progress| match restart {
            Some(position) => progress.advance(&plan.hashes[..position]),
            None => progress.rewind(None),
        })?;
        self.send_from(restart.unwrap_or(0), plan, outcome).await
    }

    async fn send_from(&mut self, start: usize, plan: &Plan<'_>, outcome: &mut Outcome) -> Result<()> {
        let batches = plan.batches(start, self.state.progress(&plan.key).replace, self.is_due(plan));
        if !batches.is_empty() {
            self.state.update(&plan.key, |progress| progress.offer(&plan.hashes))?;
        }
        for batch in batches {
            if self.is_withdrawn(plan) {
                outcome.reason = Some(Reason::CaptureOff);
                break;
            }
            let stored = self.import(&batch).await?;
            // Text that the server did not hold has to be sent again if it is ever to be compounded.
            if plan.request.compound_after.is_some() {
                self.state.update(&plan.key, |progress| {
                    progress.advance(&plan.hashes[..batch.range().end]);
                    progress.imported(&stored.conversation_id, stored.message_count);
                    if stored.compound_queued {
                        progress.compounded();
                    }
                })?;
            }
            outcome.new_messages += usize::try_from(stored.appended).unwrap_or_default();
            outcome.count(&batch);
            (outcome.imported, outcome.compounded) = (true, stored.compound_queued);
            outcome.conversation_id = Some(stored.conversation_id);
        }
        Ok(())
    }

    /// Queues every unsent batch, or none: a cursor that stays loses nothing while the transcript exists.
    fn enqueue(&mut self, plan: &Plan<'_>, outcome: &mut Outcome, cause: Error) -> Result<()> {
        let (Some(binding), Some(directory), false) =
            (&plan.consent, &plan.transcript.directory, self.is_withdrawn(plan))
        else {
            outcome.reason = Some(Reason::CaptureOff);
            return Ok(());
        };
        let (progress, due) = (self.state.progress(&plan.key), self.is_due(plan));
        let batches = plan.batches(progress.cursor, progress.replace, false);
        if self.queue.files().len() + batches.len() > queue::CAPACITY {
            let message = format!("{} The retry queue is full, so nothing was queued.", cause.message());
            return Err(cause.with_message(message));
        }
        log::write(self.settings.home(), &format!("import postponed: {cause}"));
        self.state.update(&plan.key, |progress| progress.offer(&plan.hashes))?;
        for batch in &batches {
            self.queue.push(&Entry {
                key: plan.key.clone(),
                identity: self.identity.clone(),
                body: batch.body().clone(),
                cwd: directory.clone(),
                binding: binding.into(),
                classification: plan.transcript.classification,
            })?;
            outcome.new_messages += batch.range().len();
            outcome.count(batch);
        }
        (outcome.queued, outcome.reason) = (!batches.is_empty(), Some(Reason::Queued));
        self.state.update(&plan.key, |progress| {
            progress.advance(&plan.hashes);
            progress.compound_owed = due;
        })
    }

    /// Compounds what a session has not yet had compounded, and says whether there was any.
    async fn compound(&mut self, key: &str) -> Result<bool> {
        let progress = self.state.progress(key);
        let Some(id) = progress.uncompounded() else { return Ok(false) };
        let reply = within(self.request_time, self.beakr.conversations().compound(id).into_future()).await?;
        let queued = reply.status.as_deref() != Some("nothing_to_compound");
        self.state
            .update(key, |progress| if queued { progress.compounded() } else { progress.compound_owed = false })?;
        Ok(queued)
    }
}

/// Sends a summary alone. It goes around the import sequence, where no messages would replace those stored.
pub async fn send_summary(
    beakr: &Beakr,
    transcript: &Transcript,
    summary: String,
    project: Option<String>,
) -> Result<Outcome> {
    let body = transcript.heading(&[]).summary(summary).interactive(false);
    let stored = import::import(beakr, project.into_iter().fold(body, ImportIn::project_id), |_, _| {}).await?.reply;
    let (session_id, conversation_id) = (transcript.session_id.clone(), Some(stored.conversation_id));
    Ok(Outcome { session_id, conversation_id, imported: true, ..Outcome::default() })
}

/// How the queue is doing.
pub fn queue_health(home: &Home) -> QueueHealth {
    Queue::of(home).health()
}

/// Deletes the queued batches, of any account, whose directories no longer consent.
pub async fn drop_withdrawn(caller: &Caller<'_>) -> Result<()> {
    let home = caller.settings.home();
    // The lock is taken even for an empty queue: a capture that is running may be about to add to it.
    if !State::is_used(home) && Queue::of(home).files().is_empty() {
        return Ok(());
    }
    let withdrawn = |entry: &Entry| Binding::find(&entry.cwd).is_none_or(|binding| !entry.is_allowed_by(&binding));
    let mut state = State::lock(home, Duration::from_secs(1)).await;
    if state.is_err() {
        (caller.note)("Waiting for a capture that is running to finish its request.");
        state = State::lock(home, caller.timeout.unwrap_or(WITHDRAW_TIME)).await;
    }
    let mut state = match state {
        Err(busy) if busy.kind() == ErrorKind::Conflict => {
            (caller.warn)(&format!("{} What it has queued from here will be dropped unsent.", busy.message()));
            return Ok(());
        }
        state => state?,
    };
    match Queue::of(home).discard(&mut state, withdrawn)? {
        0 => {}
        1 => (caller.note)("Dropped 1 queued batch."),
        count => (caller.note)(&format!("Dropped {count} queued batches.")),
    }
    Ok(())
}

/// Whether the same batch may be accepted later. A web page in place of a reply is a proxy or a captive portal.
pub(crate) fn is_outage(error: &Error) -> bool {
    match error.status() {
        _ if beakr_sdk::sessions::is_refusal(error) => false,
        _ if error.code() == "unexpected_response" => true,
        Some(status) => matches!(status, 401 | 408 | 429 | 500..),
        None => matches!(error.kind(), ErrorKind::Network | ErrorKind::Timeout | ErrorKind::Auth),
    }
}

/// Gives up on `work` when it has taken `time`.
pub async fn within<T>(time: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| Error::new(ErrorKind::Timeout, format!("No answer from Beakr within {time:?}."));
    timeout(time, work).await.map_err(late)?
}
