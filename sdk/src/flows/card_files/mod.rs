//! Keeps a project's cards and a folder of Markdown in step, both ways.
//!
//! ```no_run
//! # async fn example(beakr: beakr_sdk::Beakr, project_id: String) -> beakr_sdk::Result<()> {
//! use beakr_sdk::flows::card_files::CardFolder;
//!
//! let synced = CardFolder::new("knowledge", project_id)?.accept(true).sync(&beakr).await?;
//! println!("{}", synced.summary());
//! synced.check()?;
//! # Ok(()) }
//! ```
//!
//! It follows the rule of [`copying`](super::copying) for each field, section and row. That takes a record of the last
//! run: give the folder [`with_settings`](CardFolder::with_settings) to keep one between processes. With no record,
//! each side gains what only the other has, and nothing is removed.

mod card;
mod disk;
mod evidence;
mod folder;
mod front_matter;
mod locate;
mod markdown;
mod merge;
mod pairing;
mod pass;
mod proposing;
mod record;
mod report;
mod run;
mod seals;
mod spelling;
mod step;
mod stored;

pub use self::{
    card::Card,
    disk::Names,
    folder::CardFolder,
    report::{CardAction, CardChange, CardsSynced},
};

// Servers spawn this future, and a closure over a reference can quietly take `Send` away.
const _: fn(&crate::Beakr, CardFolder) = |beakr, folder| {
    fn is_send(_: impl Send) {}
    is_send(folder.sync(beakr));
};
