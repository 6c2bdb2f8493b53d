//! What a session has to tell or ask whoever is at the keyboard.

use std::{
    collections::BTreeSet,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::Ordering},
};

use reqwest::header::HeaderMap;

use super::{Choice, Holder, Scope, acts::Act, refusals};
use crate::{Beakr, BoxFuture, Call, Error, Result, models::SessionOut, text};

/// Speaks for a program to its user. Give it to [`Builder::attendant`](crate::Builder::attendant).
pub trait Attendant: Send + Sync + 'static {
    /// Shows that the session has just been locked to one project, or to none.
    fn notice(&self, text: &str);

    /// Asks whether to go on into a project that locks the session. Where nobody can be asked, `Err` says how to agree
    /// to that for the project with this id.
    fn confirm_lock(&self, question: &str, project_id: &str) -> Result<bool, String>;

    /// Has a person choose the projects of a session that has none, and says whether they did.
    fn choose<'a>(&'a self, _person: &'a Beakr, _session: SessionOut) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async { Ok(false) })
    }
}

/// A client's attendant, and the locks that were agreed to.
#[derive(Clone, Default)]
pub(crate) struct Attending {
    pub attendant: Option<Arc<dyn Attendant>>,
    pub confirmed: Arc<Mutex<BTreeSet<String>>>,
    /// Several requests may meet the same refusal, and one question answers them all.
    asking: Arc<tokio::sync::Mutex<Option<Error>>>,
}

impl Attending {
    pub fn confirmed(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.confirmed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn observe(&self, headers: &HeaderMap) {
        if let Some((attendant, notice)) = self.attendant.as_ref().zip(headers.get("x-beakr-session-notice")) {
            let decoded = percent_encoding::percent_decode(notice.as_bytes()).decode_utf8_lossy();
            attendant.notice(&text::printable(&text::one_line(&decoded)));
        }
    }

    /// Whether `call`, which was refused with `error` while these locks were `agreed`, can now be sent again.
    pub async fn recover(&self, scope: Option<&Scope>, call: &Call, agreed: &str, error: &Error) -> Result<bool> {
        if !refusals::is_refusal(error) {
            return Ok(false);
        }
        let mut given_up = self.asking.lock().await;
        if let Some(error) = given_up.clone() {
            return Err(error);
        }
        let scope = scope.filter(|scope| scope.keeper.holder == Holder::Command);
        let outcome = match (error.code(), &self.attendant, scope) {
            ("session_lock_confirm", Some(attendant), _) => {
                return self.confirm(&**attendant, agreed, error, &mut given_up);
            }
            ("session_needs_selection", Some(attendant), Some(scope))
                if matches!(Act::of(call), Act::Write | Act::Resolve) =>
            {
                choose(&**attendant, scope, error).await
            }
            (_, _, Some(scope)) if refusals::asks_for_session(error) => {
                scope.keeper.insists.store(true, Ordering::Relaxed);
                return Ok(scope.id().await?.is_none() && scope.join().await?.is_some());
            }
            _ => return Ok(false),
        };
        outcome.inspect_err(|error| *given_up = Some(error.clone()))
    }

    fn confirm(
        &self,
        attendant: &dyn Attendant,
        agreed: &str,
        error: &Error,
        given_up: &mut Option<Error>,
    ) -> Result<bool> {
        let details = error.details();
        let id = details["confirm_lock"].as_str().or(details["project"]["id"].as_str());
        let Some(id) = id.filter(|id| text::is_id(id) && !agreed.contains(id)) else { return Ok(false) };
        if self.confirmed().contains(id) {
            return Ok(true);
        }
        match attendant.confirm_lock(&format!("{} Go on?", error.message()), id) {
            Ok(true) => Ok(self.confirmed().insert(id.into())),
            Ok(false) => Err(given_up.insert(Error::failed("Cancelled.").with_code("cancelled")).clone()),
            Err(fix) => Err(error.clone().with_fix(fix)),
        }
    }
}

async fn choose(attendant: &dyn Attendant, scope: &Scope, error: &Error) -> Result<bool> {
    let Some(id) = scope.id().await? else { return Ok(false) };
    let read = || scope.person.sessions().get(&id);
    match read().await? {
        session if session.status != "pending" => Ok(true),
        session => match attendant.choose(&scope.person, session).await? {
            true => Choice::remember(Path::new("."), &read().await?).map(|()| true),
            false => Err(error.clone()),
        },
    }
}
