//! The life of a session: it is found or started, renewed, narrowed and ended.

use std::{env, path::Path, sync::atomic::Ordering, time::Duration};

use serde_json::json;

use super::{
    Choice, EXPORT, Holder, Scope,
    keeper::Held,
    store::{Finding, Seat, Token},
};
use crate::{
    Call, Error, ErrorKind, Result, Secret,
    api::sessions::{CREATE, UPDATE},
    files,
    models::{SessionOut, SessionToken},
};

const LIFETIME_SECONDS: i64 = 3600;
const RENEW_WITHIN_SECONDS: i64 = 300;
/// The refusals which say that this credential may not start a session.
const NOT_ALLOWED: [&str; 2] = ["insufficient_scope", "session_token_not_allowed"];
/// Those which say only that a folder's remembered lists do not apply.
const NO_LISTS: [&str; 3] = ["session_mode_auto_lock", "session_already_started", "session_widen_needs_person"];
const LEAVING_TIME: Duration = Duration::from_secs(2);

impl Scope {
    /// The id of the exported session, else of the terminal's or the conversation's. It sends no request.
    pub async fn id(&self) -> Result<Option<String>> {
        let held = self.keeper.held.lock().await.as_ref().map(|held| held.token.session_id.clone());
        match self.keeper.exported.clone().or(held) {
            None => Ok(self.seat().await?.map(|seat| seat.session_id)),
            known => Ok(known),
        }
    }

    /// The same, once one is joined or started. There is none where the server or the credential has no sessions.
    pub async fn join(&self) -> Result<Option<String>> {
        Ok(self.hold(true).await?.map(|held| held.token.session_id))
    }

    /// Starts the terminal's session with these projects. For an agent it sets those of the one session that it has,
    /// which the server lets it do only to narrow.
    pub async fn start(&self, choice: Choice) -> Result<SessionOut> {
        self.start_as(choice, None).await
    }

    /// [`start`](Self::start), with a name for people to know it by.
    pub async fn start_as(&self, choice: Choice, label: Option<&str>) -> Result<SessionOut> {
        let keeper = &self.keeper;
        let (is_agents, is_joined) = (keeper.is_agents(), keeper.conversation().is_some() && keeper.exported.is_none());
        if !is_agents || is_joined {
            let mut held = keeper.held.lock().await;
            match self.create(&choice, label, keeper.conversation()).await {
                // The server would take a session of no conversation for a person's, and let it have any project.
                Err(error) if is_agents && error.code() == "feature_not_enabled" => {}
                created => {
                    let mut session = created?;
                    let kept = self.keep(&mut session, true).await?;
                    *held = keeper.exported.is_none().then_some(kept);
                    return Ok(session);
                }
            }
        }
        let session = self.narrow(&choice).await?;
        self.declare(&session.id).await.map(|()| session)
    }

    /// Notes that somebody chose the projects of the session with this id, so that nothing wider stands in for it.
    pub async fn declare(&self, id: &str) -> Result<()> {
        self.keeper.held.lock().await.iter_mut().for_each(|held| held.declared |= held.token.session_id == id);
        match self.seat().await?.filter(|seat| seat.session_id == id) {
            Some(seat) => self.store().await?.save_seat(&Seat { declared: true, ..seat }),
            None => Ok(()),
        }
    }

    /// Replaces the session's lists with its own token, which can only take projects away.
    pub async fn narrow(&self, choice: &Choice) -> Result<SessionOut> {
        let none =
            || Error::new(ErrorKind::NotFound, "This server or credential has no sessions.").with_code("not_provided");
        let Token { session_id, token, .. } = self.hold(true).await?.ok_or_else(none)?.token;
        let mut call = Call::new(&UPDATE).with("session_id", session_id);
        call.merge_body(choice);
        self.person.with_token(token).execute(&call).await?.json()
    }

    /// Forgets a session that has ended. A conversation keeps its record, so that it never gets a second one.
    pub async fn forget(&self, id: &str) -> Result<()> {
        let store = self.store().await?;
        if let Some(terminal) = self.keeper.terminal().filter(|_| self.keeper.conversation().is_none())
            && let (path, Some(seat)) = store.seat(&terminal)?
            && seat.session_id == id
        {
            files::remove(path)?;
        }
        store.remove_token(id)
    }

    /// Ends a server's session, unless a shell or a conversation shares it and may go on. It fails quietly: a token expires.
    pub async fn leave(&self) {
        let end = async {
            let held = self.keeper.held.lock().await.take();
            if let Some(held) = held.filter(|held| held.conversation.is_none() && !self.is_shared()) {
                self.end(held.token).await;
            }
        };
        _ = tokio::time::timeout(LEAVING_TIME, end).await;
    }

    async fn end(&self, Token { session_id, token, .. }: Token) {
        _ = self.person.with_token(token).sessions().end(session_id).await;
    }

    /// Whether other processes find the token in its file.
    fn is_shared(&self) -> bool {
        self.keeper.holder != Holder::Server || self.keeper.exported.is_some()
    }

    pub(super) async fn seat(&self) -> Result<Option<Seat>> {
        let Some(terminal) = self.keeper.terminal() else { return Ok(None) };
        Ok(self.store().await?.seat(&terminal)?.1.map(|seat| Seat { terminal, ..seat }))
    }

    /// The open session, with a token that will last. With `start`, one is started if none is open.
    pub(super) async fn hold(&self, start: bool) -> Result<Option<Held>> {
        let mut held = self.keeper.held.lock().await;
        let is_overtaken =
            |held: &mut Held| !self.is_shared() && held.conversation.as_deref() != self.keeper.conversation();
        if let Some(before_adoption) = held.take_if(is_overtaken) {
            self.end(before_adoption.token).await;
        }
        if held.is_none() {
            *held = self.find().await?;
        }
        if held.is_none() && start {
            *held = self.begin().await.map_err(|error| self.unavailable(error))?;
        }
        if let Some(due) = held.as_mut().filter(|held| held.token.expires_within(RENEW_WITHIN_SECONDS)) {
            match self.renewed(due).await {
                // Only the key that started a session can renew it.
                Err(error) if error.code() != "session_ended" && !due.token.expires_within(0) => {}
                renewed => *due = renewed?,
            }
        }
        Ok(held.clone())
    }

    /// Replaces a token that the server has rejected. False if it is not this session's.
    pub(crate) async fn renew(&self, rejected: &Secret) -> Result<bool> {
        let mut held = self.keeper.held.lock().await;
        let Some(held) = held.as_mut() else { return Ok(false) };
        if held.token.token == *rejected {
            *held = self.renewed(held).await?;
        }
        Ok(true)
    }

    async fn find(&self) -> Result<Option<Held>> {
        let (id, declared) = match &self.keeper.exported {
            Some(id) => (id.clone(), true),
            None => match self.seat().await? {
                Some(seat) => (seat.session_id, seat.declared),
                None => return Ok(None),
            },
        };
        let store = self.store().await?;
        let token = match store.token(&id)? {
            Some(token) => token,
            None if self.keeper.exported.is_some() => {
                let error = Error::new(
                    ErrorKind::NotFound,
                    format!("{EXPORT} names a session that has no token here for this server."),
                );
                return Err(error
                    .with_code("session_not_found")
                    .with_fix(format!("unset {EXPORT}, or run `beakr session start --env`")));
            }
            // Its time is up, so it is renewed or found to have ended.
            None => Token {
                session_id: id,
                token: "".into(),
                expires_at: 0.into(),
                base_url: store.base_url.clone(),
                extra: Default::default(),
            },
        };
        Ok(Some(Held { token, declared, conversation: self.keeper.conversation().map(Into::into) }))
    }

    async fn begin(&self) -> Result<Option<Held>> {
        let (store, insists) = (self.store().await?, self.keeper.insists.load(Ordering::Relaxed));
        let is_server = self.keeper.holder == Holder::Server;
        let is_known_to_fail = (store.knows(Finding::NoSessions) && !store.knows(Finding::TracksReads))
            || (store.knows(Finding::NotAllowed) && !is_server);
        let (is_token, is_service_account) = self.keeper.credential().await;
        if is_token || is_service_account || (is_known_to_fail && !insists) {
            return Ok(None);
        }
        let _turn = match self.keeper.terminal() {
            Some(terminal) => Some(store.turn(&terminal).await?),
            None => None,
        };
        if let Some(started_meanwhile) = self.find().await? {
            return Ok(Some(started_meanwhile));
        }
        let (mut choice, mut conversation) = (Choice::remembered(Path::new("."))?, self.keeper.conversation());
        let mut session = loop {
            match self.create(&choice.clone().unwrap_or_default(), None, conversation).await {
                Err(error) if error.code() == "feature_not_enabled" && conversation.take().is_some() => {}
                Err(error) if NO_LISTS.contains(&error.code()) && choice.take().is_some() => {}
                Err(error) if NOT_ALLOWED.contains(&error.code()) && is_server => {
                    return Err(
                        error.with_fix("use a credential that may start sessions, or set BEAKR_MCP_SESSIONS=off")
                    );
                }
                Err(error) if NOT_ALLOWED.contains(&error.code()) => {
                    store.note(Finding::NotAllowed);
                    return Ok(None);
                }
                Err(error) if error.code() == "session_scopes_disabled" || lacks_route(&error, choice.is_some()) => {
                    store.note(Finding::NoSessions);
                    return Ok(None);
                }
                Err(error) if error.code() == "session_selection_invalid" && choice.is_some() => {
                    return Err(error
                        .with_fix("these are the projects that this folder remembers, so run `beakr session forget`"));
                }
                created => break created.map_err(|error| self.ended(error))?,
            }
        };
        self.keep(&mut session, choice.is_some()).await.map(Some)
    }

    async fn create(&self, choice: &Choice, label: Option<&str>, conversation: Option<&str>) -> Result<SessionOut> {
        let name = if self.keeper.holder == Holder::Server { "beakr mcp" } else { "beakr-cli" };
        let mut call = Call::new(&CREATE);
        call.merge_body(choice);
        call.set("client_name", name).set("issue_token", true).set("ttl_seconds", LIFETIME_SECONDS);
        let folder = env::current_dir().ok().map(|folder| folder.display().to_string());
        for (name, value) in [("label", label), ("folder", folder.as_deref()), ("agent_session", conversation)] {
            value.into_iter().for_each(|value| _ = call.set(name, value));
        }
        self.person.execute(&call).await?.json()
    }

    /// Takes the token out of `session`, so that nothing prints it.
    async fn keep(&self, session: &mut SessionOut, declared: bool) -> Result<Held> {
        let issued = session
            .token
            .take()
            .ok_or_else(|| Error::new(ErrorKind::Decode, "The server gave the session no token."))?;
        let (store, token) = (self.store().await?, self.save(&session.id, issued, Default::default()).await?);
        store.unlearn(Finding::NoSessions);
        // A conversation's commands and hooks must find its session, even where only a server has the token.
        if let Some(terminal) = self.keeper.terminal() {
            let (session_id, mode, owner) = (session.id.clone(), session.mode.clone(), Some(store.owner.clone()));
            store.save_seat(&Seat { session_id, terminal, mode, declared, owner })?;
        }
        Ok(Held { token, declared, conversation: self.keeper.conversation().map(Into::into) })
    }

    async fn save(&self, id: &str, issued: SessionToken, extra: beakr_runtime::Object) -> Result<Token> {
        let store = self.store().await?;
        let (session_id, base_url) = (id.into(), store.base_url.clone());
        let token = Token { session_id, token: issued.token, expires_at: json!(issued.expires_at), base_url, extra };
        if self.is_shared() { store.save_token(&token).map(|()| token) } else { Ok(token) }
    }

    async fn renewed(&self, held: &Held) -> Result<Held> {
        let Token { session_id: id, token: old, extra, .. } = &held.token;
        let is_newer = |saved: &Token| saved.token != *old && !saved.expires_within(RENEW_WITHIN_SECONDS);
        if let Some(token) = self.store().await?.token(id)?.filter(is_newer) {
            return Ok(Held { token, ..held.clone() });
        }
        let error = match self.person.sessions().mint_token(id).ttl_seconds(LIFETIME_SECONDS).await {
            Ok(issued) => return Ok(Held { token: self.save(id, issued, extra.clone()).await?, ..held.clone() }),
            Err(error) if error.code() == "session_ended" || error.status() == Some(404) => error,
            Err(error) => return Err(error),
        };
        let replacement = match self.keeper.holder {
            _ if self.keeper.exported.is_some() || self.keeper.conversation().is_some() => None,
            // Whoever ended it meant to stop the agent, so the next one reaches nothing until a person says so.
            Holder::Server => {
                Some(self.keep(&mut self.create(&Choice::picked([], []), None, None).await?, false).await?)
            }
            // Nobody had chosen its projects, so a new one is no wider.
            _ if !held.declared => {
                self.forget(id).await?;
                self.begin().await?
            }
            _ => None,
        };
        replacement.ok_or_else(|| self.ended(error))
    }

    fn ended(&self, error: Error) -> Error {
        if error.code() != "session_ended" {
            return error;
        }
        error.with_kind(ErrorKind::Failed).with_message("The session has ended.").with_fix(match &self.keeper {
            keeper if keeper.exported.is_some() => format!("unset {EXPORT}, or run `beakr session start --env`"),
            keeper if keeper.conversation().is_some() => "start a new conversation".into(),
            _ => "run `beakr session start`".into(),
        })
    }

    fn unavailable(&self, error: Error) -> Error {
        if self.keeper.holder != Holder::Server || ["not_authenticated", "session_ended"].contains(&error.code()) {
            return error;
        }
        let message = format!("No session could be started, so nothing was sent. {}", error.message());
        let fix = error.fix().unwrap_or("try again").to_owned();
        Error::new(error.kind(), message).with_code("session_unavailable").with_fix(fix)
    }
}

/// Where projects were named, a plain `not_found` may be about one of them.
fn lacks_route(error: &Error, names_projects: bool) -> bool {
    error.status() == Some(404) && (!names_projects || error.code() == "not_provided")
}
