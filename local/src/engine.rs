//! Starts the server and the indexer, and stops them with no work left undone.

use std::{
    fmt,
    net::{Ipv4Addr, TcpListener},
    path::Path,
    sync::{Arc, atomic::Ordering},
    thread,
};

use beakr_sdk::{Error, ErrorKind, Result};
use tokio::sync::{oneshot, watch};

use crate::{
    backup, http,
    shared::Shared,
    store::{Db, Store},
    upkeep::keeper,
};

/// A running engine. It has its own threads, so it needs no particular runtime.
///
/// Dropping it stops it as soon as it can; the next start then sees to what is left.
pub struct Engine {
    shared: Arc<Shared>,
    _stop_serving: oneshot::Sender<()>,
    /// How many of its passages wait for the embedding model.
    waiting: watch::Receiver<u64>,
    indexed: oneshot::Receiver<Result<()>>,
}

impl Engine {
    /// Opens or creates the database under `home` and serves it on a loopback `port`; 0 picks a free one.
    pub fn start(home: &Path, port: u16) -> Result<Self> {
        let store = Store::open(home)?;
        backup::sweep(home);
        let earlier = store.read(Db::last_ticket)?;
        let cannot_listen = |cause| {
            Error::new(ErrorKind::Io, format!("Cannot listen on 127.0.0.1:{port}: {cause}."))
                .with_fix("choose another port")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(cannot_listen)?;
        let url = format!("http://{}", listener.local_addr().map_err(cannot_listen)?);
        let shared = Arc::new(Shared::new(store, url));

        let (stop_serving, stopped) = oneshot::channel();
        let (report, indexed) = oneshot::channel();
        let (progress, waiting) = watch::channel(0);
        let (for_server, for_indexer) = (shared.clone(), shared.clone());
        let engine = Self { shared, _stop_serving: stop_serving, waiting, indexed };
        let index = move || {
            let outcome = keeper::run(&for_indexer, earlier, |waiting| _ = progress.send(waiting));
            _ = report.send(outcome.map_err(Error::from));
        };
        (http::serve(listener, for_server, stopped))
            .and_then(|()| thread::Builder::new().name("beakr-indexer".into()).spawn(index))
            .map_err(|cause| Error::new(ErrorKind::Io, format!("Cannot start the local engine: {cause}.")))?;
        Ok(engine)
    }

    /// The address to give a client, such as `http://127.0.0.1:49152`.
    pub fn url(&self) -> &str {
        &self.shared.url
    }

    /// The key that this run of the engine accepts. It has every scope.
    pub fn api_key(&self) -> &str {
        self.shared.key.expose()
    }

    /// With `true`, more than a few new passages are embedded by a process that outlives this one, and
    /// [`finish`](Self::finish) does not wait for them. That needs [`run_child_if_asked`](crate::run_child_if_asked).
    pub fn embed_in_background(&self, background: bool) {
        self.shared.pace.hurry(background);
    }

    /// Says that it serves clients which do not know of each other. A read then waits only for files that are quick to
    /// index, and names the others as not searched.
    pub fn serve_many(&self) {
        self.shared.has_many_clients.store(true, Ordering::Relaxed);
    }

    /// Waits until every file that this engine took in is indexed, then stops it.
    pub async fn finish(self) -> Result<()> {
        self.finish_with(drop).await
    }

    /// As [`finish`](Self::finish), telling `progress` how many passages wait for the embedding model while any do.
    pub async fn finish_with(mut self, mut progress: impl FnMut(u64)) -> Result<()> {
        self.shared.pace.finish();
        while self.waiting.changed().await.is_ok() {
            let waiting = *self.waiting.borrow_and_update();
            if waiting > 0 {
                progress(waiting);
            }
        }
        let stopped = |_| Err(Error::failed("The local indexer stopped early.").with_fix("run the command again"));
        let outcome = (&mut self.indexed).await.unwrap_or_else(stopped);
        self.shared.store.close();
        outcome
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.shared.pace.abandon();
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Engine({})", self.url())
    }
}
