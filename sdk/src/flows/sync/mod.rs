//! Sends what has changed in a folder to its copy in a project.
//!
//! ```no_run
//! # async fn example(beakr: beakr_sdk::Beakr, project_id: String) -> beakr_sdk::Result<()> {
//! use beakr_sdk::flows::sync::Folder;
//!
//! let plan = Folder::new("docs", project_id)?.plan(&beakr).await?;
//! for path in plan.deletions() {
//!     println!("will delete {path}");
//! }
//! plan.apply(&beakr).await?.check()?;
//! # Ok(()) }
//! ```
//!
//! It follows the rule of [`copying`](super::copying), so it leaves what others have changed in the project. That takes
//! a record of the last run: give the folder [`with_settings`](Folder::with_settings) to keep one between processes.
//! With no record, a plan replaces and deletes whatever differs, and [`Plan::claims`] lists that for you to ask about.

mod apply;
mod folder;
#[cfg(feature = "watch")]
mod listener;
mod notes;
mod plan;
mod synced;
#[cfg(feature = "watch")]
mod watch;

pub(crate) use self::notes::bound;
#[cfg(feature = "watch")]
pub use self::watch::Watch;
pub use self::{folder::Folder, plan::Plan, synced::Synced};
pub use super::copying::{Action, Change};

// Servers spawn these futures, and a closure over a reference can quietly take `Send` away.
const _: fn(&crate::Beakr, Folder, Plan) = |beakr, folder, plan| {
    fn is_send(_: impl Send) {}
    is_send(folder.plan(beakr));
    is_send(plan.apply(beakr));
};
