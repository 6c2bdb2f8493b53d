//! The whole SDK for programs that are not asynchronous. Needs the `blocking` feature.
//!
//! Write [`wait`](Wait::wait) where you would write `.await`, and [`iter`](Iterate::iter) to loop
//! over a stream:
//!
//! ```no_run
//! use beakr_sdk::blocking::{Iterate, Wait};
//!
//! # fn main() -> beakr_sdk::Result<()> {
//! let beakr = beakr_sdk::Beakr::from_env()?;
//! let project = beakr.projects().create("Research").wait()?;
//! for file in beakr.files().list().project_id(project.id).stream().iter() {
//!     println!("{}", file?.title);
//! }
//! # Ok(()) }
//! ```
//!
//! The first call starts one thread, which looks after the connections of every client.

use std::{
    sync::{Arc, LazyLock},
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
};

use tokio::runtime::Handle;

use crate::{Error, ErrorKind, Result, Rows};

/// A thread of its own lets the runtime see a connection close between two calls.
static RUNTIME: LazyLock<std::io::Result<Handle>> = LazyLock::new(|| {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    thread::Builder::new().name("beakr".into()).spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(handle)
});

/// Runs a request or a flow to its end.
pub trait Wait<T>: IntoFuture<Output = Result<T>> + Sized {
    /// Blocks this thread until the result is there.
    fn wait(self) -> Result<T> {
        let unavailable = |cause| Error::new(ErrorKind::Io, format!("Cannot start the SDK's thread: {cause}."));
        // Unlike `Handle::block_on`, this does not panic when the caller is inside a runtime of its own.
        let _runtime = RUNTIME.as_ref().map_err(unavailable)?.enter();
        let waker = Waker::from(Arc::new(Unpark(thread::current())));
        let mut future = std::pin::pin!(tokio::task::coop::unconstrained(self.into_future()));
        loop {
            match future.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(result) => return result,
                Poll::Pending => thread::park(),
            }
        }
    }
}

impl<T, F: IntoFuture<Output = Result<T>>> Wait<T> for F {}

/// Reads a list or a run's events as an iterator.
pub trait Iterate<T> {
    /// The items, each fetched when it is asked for. The first error ends them.
    fn iter(self) -> impl Iterator<Item = Result<T>>;
}

impl<T> Iterate<T> for Rows<T> {
    fn iter(mut self) -> impl Iterator<Item = Result<T>> {
        std::iter::from_fn(move || self.try_next().wait().transpose())
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
