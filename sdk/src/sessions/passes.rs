//! Which credential each request goes with.

use std::sync::atomic::Ordering;

use serde_json::Value;

use super::{
    Holder, Scope,
    acts::{self, Act},
    store::Finding,
};
use crate::{
    Call, Error, ErrorKind, Result, Secret,
    api::sessions::{CURRENT, CURRENT_STATUS, OPTIONS},
    models::SessionStatusOut,
};

pub(crate) enum Pass {
    Token(Secret),
    /// The person's credential, which the server joins to the session of the conversation, if that has one.
    Person,
    /// The same, with no word of a conversation.
    PersonAlone,
}

impl Scope {
    pub(crate) async fn pass(&self, call: &Call) -> Result<Pass> {
        let keeper = &self.keeper;
        let (holder, is_exported, is_agents) = (keeper.holder, keeper.exported.is_some(), keeper.is_agents());
        let (act, insists) = (Act::of(call), keeper.insists.load(Ordering::Relaxed));
        let is = |operation| call.operation().shares_route(operation);
        if (holder == Holder::Program && !is_exported) || keeper.credential().await.0 {
            return Ok(Pass::Person);
        }
        let held = match act {
            Act::Tokenless => return self.check_write(call).await.map(|()| Pass::Person),
            _ if holder == Holder::Program => self.hold(false).await?,
            Act::Own
                if is_agents && acts::predates_sessions(call) && self.isolation().await? == Finding::NoIsolation =>
            {
                self.hold(holder == Holder::Server).await?
            }
            Act::Own if is_agents => return Err(outside("Only a person may do this, so it was not sent.")),
            Act::Session if is_agents && !is(&OPTIONS) => {
                let held = self.hold(true).await?;
                let own = held.as_ref().map(|held| &*held.token.session_id);
                if call.get("session_id").and_then(Value::as_str).is_some_and(|named| Some(named) != own) {
                    return Err(outside("That is not this conversation's session."));
                }
                held
            }
            _ if holder == Holder::Server => self.hold(true).await?,
            Act::Own | Act::ReadRules => return Ok(Pass::PersonAlone),
            Act::Resolve if !is_agents => return Ok(Pass::PersonAlone),
            Act::Session if is(&CURRENT) || is(&CURRENT_STATUS) => self.hold(false).await?,
            Act::Session => None,
            _ if is_exported || insists => self.hold(holder == Holder::Command).await?,
            Act::Write | Act::Resolve => self.hold(holder == Holder::Command).await?,
            Act::Read if is_agents => match self.hold(false).await? {
                None if self.isolation().await? == Finding::TracksReads => self.hold(true).await?,
                held => held,
            },
            Act::Other if is_agents && self.seat().await?.is_some_and(|seat| seat.declared) => self.hold(false).await?,
            Act::Read | Act::Other => None,
        };
        Ok(held.map_or(Pass::Person, |held| Pass::Token(held.token.token)))
    }

    async fn isolation(&self) -> Result<Finding> {
        let store = self.store().await?;
        let known = [Finding::TracksReads, Finding::IgnoresReads, Finding::NoIsolation];
        if let Some(known) = known.into_iter().find(|finding| store.knows(*finding)) {
            return Ok(known);
        }
        let alone = self.person.to_builder().session("").build()?;
        let ask = async { alone.organizations().isolation(alone.organizations().current().await?.id).await };
        Ok(store.note(match ask.await {
            Ok(it)
                if it.session_mode.as_str() == "automatic"
                    && it.available.server_agent_sessions
                    && it.available.project_boundaries =>
            {
                Finding::TracksReads
            }
            Err(error) if error.status() == Some(404) => Finding::NoIsolation,
            Err(error) if error.status() != Some(403) => return Err(error),
            _ => Finding::IgnoresReads,
        }))
    }

    /// Whether a session may be limiting this process, as far as that can be told with no request.
    pub async fn may_be_limited(&self) -> bool {
        let has_sessions = |store: &super::store::Store| {
            store.ever_knew(Finding::TracksReads) || store.ever_knew(Finding::IgnoresReads)
        };
        !matches!(self.id().await, Ok(None)) || (self.keeper.is_agents() && self.store().await.is_ok_and(has_sessions))
    }

    /// What the open session may do. Another process may hold that of a conversation, so then the server is asked.
    pub async fn status(&self) -> Result<Option<SessionStatusOut>> {
        if let Some(held) = self.hold(self.keeper.holder == Holder::Server).await? {
            let ask = |token: Secret| self.person.with_token(token).sessions().current_status();
            return match ask(held.token.token.clone()).await {
                Err(error) if error.status() == Some(401) && self.renew(&held.token.token).await? => {
                    ask(self.hold(false).await?.unwrap_or(held).token.token).await
                }
                answer => answer,
            }
            .map(Some);
        }
        let is_token = self.keeper.credential().await.0;
        if !is_token && (!self.keeper.is_agents() || self.isolation().await? == Finding::NoIsolation) {
            return Ok(None);
        }
        match self
            .person
            .to_builder()
            .session(self.keeper.conversation().unwrap_or_default())
            .build()?
            .sessions()
            .current_status()
            .await
        {
            Err(error)
                if matches!(error.status(), Some(400 | 403 | 404)) && error.code() != "session_needs_selection" =>
            {
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }

    /// The server cannot hold such a call to the session, so this does.
    async fn check_write(&self, call: &Call) -> Result<()> {
        let Some(status) = self.status().await? else { return Ok(()) };
        let named =
            ["project_id", "home_project_id", "project_ids"].into_iter().find_map(|input| call.get(input).cloned());
        let named = match (named, call.get("conversation_id").and_then(Value::as_str)) {
            (None, Some(id)) => self.person.conversations().get(id).await?.get("project_id").cloned(),
            (named, _) => named,
        };
        match named.unwrap_or_default() {
            Value::Array(each) if !each.is_empty() => each.iter().try_for_each(|id| may_write(&status, id.as_str())),
            one => may_write(&status, one.as_str()),
        }
    }
}

fn may_write(SessionStatusOut { status, write, .. }: &SessionStatusOut, project: Option<&str>) -> Result<()> {
    let refused = write.refused.iter().find(|it| Some(&*it.id) == project);
    let (code, message) = match (status.as_str(), refused, write.projects.iter().find(|it| Some(&*it.id) == project)) {
        ("ended", ..) => ("session_ended", "The session has ended."),
        ("pending", ..) => ("session_needs_selection", "The session has no projects yet."),
        _ if project.is_none() && !(write.anywhere && write.refused.is_empty()) => {
            ("session_project_required", "The session may write only to some projects, and this names none.")
        }
        (_, Some(refused), _) => (&*refused.code, &*refused.reason),
        (.., Some(held)) if held.outcome != "write" => {
            ("cross_project_owner_required", "The project's owner must approve what this session writes there.")
        }
        (.., None) if !write.anywhere => ("session_write_scope", "The session may not write to that project."),
        _ => return Ok(()),
    };
    Err(super::refusals::advise(Error::new(ErrorKind::Auth, format!("{message} Nothing was sent.")).with_code(code)))
}

fn outside(message: &str) -> Error {
    let error = Error::new(ErrorKind::Auth, message).with_code("session_outside_conversation");
    error.with_fix("have a person run it in a terminal of their own, outside any agent's conversation")
}
