//! The page of `beakr web`: a project's Knowledge in a browser, rendered on the server from the SDK's flows.
//!
//! ```no_run
//! # async fn example() -> beakr_sdk::Result<()> {
//! let server = beakr_web::Server::bind(beakr_sdk::Beakr::from_env()?, None, 0).await?;
//! println!("{}", server.url());
//! match server.run().await {}
//! # }
//! ```

mod address;
mod diff;
mod evidence;
mod guard;
mod layout;
mod markdown;
mod page;
mod routes;
mod screens;
mod visit;

use std::{convert::Infallible, net::Ipv4Addr, sync::Arc};

use beakr_sdk::{Beakr, Error, ErrorKind, Result};
use tokio::net::TcpListener;

use crate::{guard::Guard, visit::Site};

/// The page, listening on loopback.
pub struct Server {
    listener: TcpListener,
    guard: Guard,
    site: Site,
}

impl Server {
    /// Listens on `port` of 127.0.0.1, or with 0 on a free one. The page opens at the project with the id
    /// `first_project`, or at the list of them. It changes nothing unless `beakr` sends writes.
    ///
    /// It fails at once if `beakr` cannot read that project.
    pub async fn bind(beakr: Beakr, first_project: Option<String>, port: u16) -> Result<Self> {
        let failed = |cause| {
            Error::new(ErrorKind::Io, format!("Cannot listen on 127.0.0.1:{port}: {cause}."))
                .with_fix("give another port, or 0 for a free one")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let site = Site::open(beakr, first_project).await?;
        let guard = Guard::new(listener.local_addr().map_err(failed)?.port(), site.can_write())?;
        Ok(Self { listener, guard, site })
    }

    /// The address to open. It holds the secret, and whoever has it can do all that the page can.
    pub fn url(&self) -> String {
        self.guard.url()
    }

    /// Answers requests until the future is dropped.
    pub async fn run(self) -> Infallible {
        let router = self.guard.around(routes::router(Arc::new(self.site)));
        beakr_runtime::server::serve(self.listener, router).await
    }
}
