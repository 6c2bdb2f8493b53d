//! What an application gives the runtime.

use std::fmt::Display;

use beakr_runtime::{BoxFuture, Call, Client, Error, Object, Operation, Result, Secret, Writes, reqwest::header};
use futures_util::future;

use crate::{Catalog, Library};

/// One server. Every session of a process shares it.
pub trait App: Send + Sync + 'static {
    /// What acts for one caller.
    type Client: AsRef<Client> + Send + Sync;
    /// The result of a tool.
    type Answer: Default + Display + Send;

    /// Its tools and operations.
    fn catalog(&self) -> &'static Catalog;

    /// What happens to writes.
    fn writes(&self) -> Writes;

    /// The client for one call. Over HTTP it must hold no credential but the caller's own.
    fn client(&self, origin: Origin<'_>) -> Result<Self::Client>;

    /// The parts of an answer that the runtime writes.
    fn parts(answer: &mut Self::Answer) -> Parts<'_>;

    /// Keeps the first `budget` characters of an answer. If that loses any, it says so and gives `hint`.
    fn cut(answer: &mut Self::Answer, budget: usize, hint: &str);

    /// Whether an HTTP caller must bring a bearer token.
    fn needs_token(&self) -> bool {
        true
    }

    /// Whether the API rejects an HTTP caller's token. If that cannot be told, each call will say.
    fn rejects<'a>(&'a self, _client: &'a Self::Client) -> BoxFuture<'a, bool> {
        Box::pin(future::ready(false))
    }

    /// Its resources and prompts, if it has any.
    fn library(&self) -> Option<&dyn Library<Self::Client>> {
        None
    }

    /// What can be offered now. A listing waits for it.
    fn offer(&self) -> BoxFuture<'_, Offer> {
        Box::pin(future::ready(Offer::default()))
    }

    /// Runs the resolver of this name, which turns what was given, or left out, into what a request needs.
    fn resolve<'a>(
        &'a self,
        _client: &'a Self::Client,
        name: &'a str,
        _given: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Option<String>>> {
        Box::pin(future::err(Error::failed(format!("This server has no resolver {name}."))))
    }

    /// May change the arguments of the write with this name, and then gives a sentence for its result.
    fn screen(&self, _name: &str, _arguments: &mut Object) -> Option<String> {
        None
    }

    /// Has the last word on a call that no handler makes.
    fn prepare<'a>(&'a self, _client: &'a Self::Client, _call: &'a mut Call) -> BoxFuture<'a, Result<()>> {
        Box::pin(future::ok(()))
    }

    /// Whether `error` means that the API lacks the route, so that its tool should leave the listing.
    fn is_absent(&self, _error: &Error) -> bool {
        false
    }
}

/// Where a call comes from.
#[non_exhaustive]
pub struct Origin<'a> {
    /// The name and version that the host gave.
    pub host: Option<(&'a str, &'a str)>,
    /// The session: its transport, a colon and a random id.
    pub session: &'a str,
    /// The headers of an HTTP request. There are none over stdio.
    pub headers: Option<&'a header::HeaderMap>,
}

impl Origin<'_> {
    /// The bearer token of an HTTP caller.
    pub fn token(&self) -> Option<Secret> {
        bearer(self.headers?)
    }
}

pub(crate) fn bearer(headers: &header::HeaderMap) -> Option<Secret> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().into())
}

/// What every answer has.
pub struct Parts<'a> {
    /// The result itself.
    pub content: &'a mut String,
    /// How much of the whole that is.
    pub coverage: &'a mut Object,
    /// Hints at what to do next.
    pub next: &'a mut Vec<String>,
}

/// An answer with only this content.
pub(crate) fn answer<A: App>(content: impl Into<String>) -> A::Answer {
    let mut answer = A::Answer::default();
    *A::parts(&mut answer).content = content.into();
    answer
}

/// What the API behind a server turns out to have.
#[non_exhaustive]
pub struct Offer {
    /// Whether it serves an operation.
    pub serves: Box<dyn Fn(&Operation) -> bool + Send + Sync>,
    /// An operation as the API itself describes it, where that differs from the contract.
    #[allow(clippy::type_complexity)]
    pub revise: Box<dyn Fn(&Operation) -> Option<&'static Operation> + Send + Sync>,
    /// A sentence for the instructions, if a default is pinned. Tools then hide the parameter that it fills.
    pub pinned: Option<&'static str>,
    /// The tool whose advice opens the instructions, as some hosts show only their start.
    pub lead: Option<&'static str>,
    /// The last sentence of the instructions.
    pub notice: Option<String>,
}

impl Default for Offer {
    fn default() -> Self {
        Self { serves: Box::new(|_| true), revise: Box::new(|_| None), pinned: None, lead: None, notice: None }
    }
}
