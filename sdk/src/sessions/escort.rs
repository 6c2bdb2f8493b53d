//! Puts a keeper and an attendant between a client and its credential.

use std::{any::Any, collections::BTreeSet, sync::Arc};

use beakr_runtime::{Bearer, Client, Service};
use reqwest::header::{AUTHORIZATION, HeaderMap};

use super::{
    attendant::{Attendant, Attending},
    keeper::{Keeper, Scope},
    passes::Pass,
};
use crate::{
    Beakr, BoxFuture, Builder, Call, Error, ErrorKind, Reply, Result, Writes,
    auth::SESSION_TOKEN_PREFIX,
    client::Escort,
    service::{BeakrService, bearer, insert},
};

const CONVERSATION: &str = "x-beakr-session";
const CONFIRM_LOCK: &str = "x-beakr-confirm-lock";

#[derive(Clone, Default)]
struct Company {
    keeper: Option<Arc<Keeper>>,
    attending: Attending,
}

impl Builder {
    /// Sends each request in the [session](crate::sessions) that `keeper` chooses. Set the credential first.
    pub fn sessions(self, keeper: Keeper) -> Self {
        self.accompany(|company| company.keeper = Some(keeper.into()))
    }

    /// What shows a session's notices, and asks its questions.
    pub fn attendant(self, attendant: Arc<dyn Attendant>) -> Self {
        self.accompany(|company| company.attending.attendant = Some(attendant))
    }

    /// Agrees that touching the projects with these ids may lock the session, in place of any earlier agreement.
    pub fn confirm_lock(self, project_ids: impl IntoIterator<Item = String>) -> Self {
        self.accompany(|company| company.attending.confirmed = Arc::new(BTreeSet::from_iter(project_ids).into()))
    }

    fn company(&self) -> Option<&Company> {
        (self.escort.as_deref()? as &dyn Any).downcast_ref()
    }

    fn accompany(mut self, change: impl FnOnce(&mut Company)) -> Self {
        let mut company = self.company().cloned().unwrap_or_default();
        change(&mut company);
        self.escort = Some(Arc::new(company));
        self
    }

    fn scope(&self, transport: &Client) -> Option<Scope> {
        let keeper = self.company()?.keeper.clone()?;
        // Starting or renewing a session changes no content, and a read may need it.
        let person = self.clone().credential(self.service.credential.clone()).writes(Writes::Send);
        Some(Scope { keeper, person: person.over(transport.clone()) })
    }
}

impl Beakr {
    /// Its [session](crate::sessions), if it was given a keeper.
    pub fn scope(&self) -> Option<Scope> {
        self.settings.scope(self.transport())
    }
}

impl Escort for Company {
    fn attach(&self, transport: Client, settings: &Builder) -> Client {
        let (scope, attending) = (settings.scope(&transport), self.attending.clone());
        transport.with_service(Escorted { plain: settings.service.clone(), scope, attending })
    }

    fn for_another(&self) -> Arc<dyn Escort> {
        Arc::new(Self { keeper: None, ..self.clone() })
    }
}

struct Escorted {
    plain: BeakrService,
    scope: Option<Scope>,
    attending: Attending,
}

fn session_token(sent: &HeaderMap) -> Option<&str> {
    bearer(sent).filter(|token| token.starts_with(SESSION_TOKEN_PREFIX))
}

impl Service for Escorted {
    fn headers<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<HeaderMap>> {
        Box::pin(async move {
            let scope = self.scope.as_ref().filter(|_| !call.operation().anonymous);
            let pass = match scope {
                Some(scope) => scope.pass(call).await?,
                None => Pass::Person,
            };
            let mut headers = match &pass {
                Pass::Token(_) => self.plain.labels()?,
                _ => self.plain.headers(call).await?,
            };
            if let Some(id) =
                scope.filter(|scope| scope.keeper.is_agents()).and_then(|scope| scope.keeper.conversation())
            {
                insert(&mut headers, CONVERSATION, id)?;
            }
            match pass {
                Pass::Token(token) => _ = headers.insert(AUTHORIZATION, Bearer(token).header()?),
                Pass::PersonAlone => _ = headers.remove(CONVERSATION),
                Pass::Person => {}
            }
            let confirmed = Vec::from_iter(self.attending.confirmed().iter().cloned()).join(",");
            if !confirmed.is_empty() {
                insert(&mut headers, CONFIRM_LOCK, &confirmed)?;
            }
            Ok(headers)
        })
    }

    fn renew<'a>(&'a self, sent: &'a HeaderMap) -> BoxFuture<'a, Result<bool>> {
        match self.scope.as_ref().zip(session_token(sent)) {
            Some((scope, token)) => Box::pin(async move { scope.renew(&token.into()).await }),
            None => self.plain.renew(sent),
        }
    }

    fn recover<'a>(&'a self, call: &'a Call, sent: &'a HeaderMap, error: &'a Error) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            // Signing in again would not help.
            if error.status() == Some(401) && session_token(sent).is_some() {
                let error = error.clone().with_kind(ErrorKind::Failed).with_code("session_token_renewed");
                let error =
                    error.with_message("The session's token was refused: it has expired, or the session has ended.");
                return Err(error.with_fix("run it again, or start a new session"));
            }
            let agreed = sent.get(CONFIRM_LOCK).and_then(|ids| ids.to_str().ok()).unwrap_or_default();
            self.attending.recover(self.scope.as_ref(), call, agreed, error).await
        })
    }

    fn observe(&self, headers: &HeaderMap) {
        self.attending.observe(headers);
    }

    fn refusal(&self, call: &Call, reply: &Reply) -> Option<Error> {
        self.plain.refusal(call, reply)
    }

    fn follows_redirects(&self) -> bool {
        self.plain.follows_redirects()
    }

    fn retries(&self, call: &Call, error: &Error) -> Option<bool> {
        self.plain.retries(call, error)
    }
}
