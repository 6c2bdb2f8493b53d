//! What an application gives the runtime.
//!
//! Both traits are used as objects, so that the protocol's code is compiled here, and not again with each handler.

use std::sync::Arc;

use beakr_runtime::{BoxFuture, Call, Client, Error, Object, Result, Secret, Writes, reqwest::header};
use futures_util::future;
use tokio::sync::watch;

use crate::{
    Answer, Answering, Catalog, Collection, Library, Offer, Prompt, Running, Selection, Tool,
    answer::Text,
    listing::{Available, Listing},
};

/// One server. Every session of a process shares it.
pub trait App: Send + Sync {
    /// Its tools and operations.
    fn catalog(&self) -> &'static Catalog;

    /// What happens to writes.
    fn writes(&self) -> Writes;

    /// What acts for one call. Over HTTP it must hold no credential but the caller's own.
    fn caller(self: Arc<Self>, origin: Origin<'_>) -> Result<Box<dyn Caller>>;

    /// An answer with only this content.
    fn answer(&self, content: String) -> Box<dyn Answer> {
        Box::new(Text { content, ..Text::default() })
    }

    /// Whether an HTTP caller must bring a bearer token.
    fn needs_token(&self) -> bool {
        true
    }

    /// Its kinds of resource, in the order that they are listed. With none, it has only tools.
    fn collections(&self) -> &'static [Collection] {
        &[]
    }

    /// Its prompts.
    fn prompts(&self) -> &[Prompt] {
        &[]
    }

    /// What can be offered now. A listing waits for it.
    fn offer(&self) -> BoxFuture<'_, Offer> {
        Box::pin(future::ready(Offer::default()))
    }

    /// May change the arguments of the write with this name, and then gives a sentence for its result.
    fn screen(&self, _name: &str, _arguments: &mut Object) -> Option<String> {
        None
    }

    /// Whether `error` means that the API lacks the route, so that its tool should leave the listing.
    fn is_absent(&self, _error: &Error) -> bool {
        false
    }
}

impl dyn App + '_ {
    pub(crate) async fn available(&self, is_remote: bool) -> Available {
        let read_only = self.writes() == Writes::Refuse;
        Available { catalog: self.catalog(), offer: self.offer().await, read_only, is_remote }
    }
}

/// Acts for whoever is calling.
pub trait Caller: Send + Sync {
    /// The client that has their credential.
    fn client(&self) -> &Client;

    /// Whether the API rejects an HTTP caller's token. If that cannot be told, each call will say.
    fn is_rejected(&self) -> BoxFuture<'_, bool> {
        Box::pin(future::ready(false))
    }

    /// Runs the resolver of this name, which turns what was given, or left out, into what a request needs.
    fn resolve<'a>(&'a self, name: &'a str, _given: Option<&'a str>) -> Running<'a, Option<String>> {
        Box::pin(future::err(Error::failed(format!("This server has no resolver {name}."))))
    }

    /// Has the last word on a call that no handler makes.
    fn prepare<'a>(&'a self, _call: &'a mut Call) -> Running<'a, ()> {
        Box::pin(future::ok(()))
    }

    /// Runs the handler of the request's tool.
    fn handle<'a>(&'a self, request: &'a Request<'a>) -> Answering<'a> {
        unreachable!("{} has no handler", request.tool.name)
    }

    /// What the API has said during this call that the result must open with.
    fn notice(&self) -> Option<String> {
        None
    }

    /// What reads the server's resources, if it has any.
    fn library(&self) -> Option<&dyn Library> {
        None
    }
}

/// One call of one tool. The arguments have their declared types and defaults, and are resolved.
pub struct Request<'a> {
    /// The tool.
    pub tool: &'static Tool,
    /// By their declared names.
    pub arguments: Object,
    pub(crate) app: &'a dyn App,
    pub(crate) caller: &'a dyn Caller,
    pub(crate) is_remote: bool,
    pub(crate) given: &'a Selection,
    /// The session's listing, if its revision lets a call change that.
    pub(crate) listing: Option<&'a Listing>,
    pub(crate) progress: &'a watch::Sender<String>,
}

/// Where a call comes from.
pub struct Origin<'a> {
    /// The name and version that the host gave.
    pub host: Option<(&'a str, &'a str)>,
    /// The session: its transport, a colon and a random id.
    pub session: &'a str,
    /// The headers of an HTTP request. There are none over stdio.
    pub headers: Option<&'a header::HeaderMap>,
    /// The `_meta` of the request.
    pub meta: &'a Object,
    /// The arguments of a tool, from which the application may take those that any tool accepts.
    pub arguments: &'a mut Object,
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
