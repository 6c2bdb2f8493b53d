//! What an application gives the runtime.

use std::{ops::Deref, path::PathBuf};

use beakr_runtime::{Call, Client, Error, Operation, Reply, Result, catalog::Reader};
use futures_util::future::{self, LocalBoxFuture};

use crate::{Arg, Context, View};

/// Work that has started on this thread.
pub type Running<'a, T = ()> = LocalBoxFuture<'a, Result<T>>;

/// One invocation of an application: the [`Context`], and whatever else its commands share.
pub trait App: Deref<Target = Context> + Handlers {
    /// The client. It is asked for only by a command that sends something.
    fn client(&self) -> Running<'_, &Client>;

    /// The folder where it keeps what it saves.
    fn home(&self) -> Result<PathBuf>;

    /// `operation` as the server itself describes it, where that differs. It is asked before a value is refused.
    fn revise<'a>(&'a self, _operation: &'a Operation) -> LocalBoxFuture<'a, Option<&'static Operation>> {
        Box::pin(future::ready(None))
    }

    /// The commands of the operations that only the server lists. Unless it `may_ask`, it sends no request for them.
    fn further(&self, _may_ask: bool) -> LocalBoxFuture<'_, Option<&'static Reader>> {
        Box::pin(future::ready(None))
    }

    /// Fails unless the server takes this input of `operation`.
    fn require_input<'a>(&'a self, _operation: &'a Operation, _input: &'a str) -> Running<'a> {
        Box::pin(future::ok(()))
    }

    /// Whether a header of this name, in lower case, says who is calling, so that no argument may set it.
    fn reserves(&self, _header: &str) -> bool {
        false
    }

    /// Has the last word on a call whose arguments are bound.
    fn prepare(&self, _call: &mut Call) {}

    /// Rewords the failure to resolve `arg`.
    fn unresolved(&self, _arg: &Arg, error: Error) -> Error {
        error
    }

    /// Points out what matters in a reply that has been printed as it came.
    fn remark(&self, _reply: &Reply) -> Result<()> {
        Ok(())
    }

    /// Runs after the command, whether or not that worked.
    fn finish(&self) -> Running<'_> {
        Box::pin(future::ok(()))
    }
}

/// The functions that declarations name. The generator writes this.
pub trait Handlers {
    /// Runs the flow of the command at `path`.
    fn flow(&self, path: &str, call: Option<Call>) -> Running<'_, View>;

    /// Gives `json` to the view of this name.
    fn view(&self, name: &str, json: &[u8]) -> Result<View>;

    /// Runs the resolver of this name.
    fn resolve(&self, name: &str, given: Option<String>) -> Running<'_, Option<String>>;
}
