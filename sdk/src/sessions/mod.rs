//! Agent sessions, which limit a terminal or an agent's conversation to some projects.
//!
//! A client that has a [`Keeper`] asks it, for each request, whether to send a session's token or the person's own
//! credential. No error leads from the first to the second.
//!
//! ```no_run
//! # async fn example() -> beakr_sdk::Result<()> {
//! use beakr_sdk::{auth::Settings, sessions::{Choice, Holder, Keeper}};
//!
//! let settings = Settings::load(Default::default())?;
//! let beakr = settings.builder().sessions(Keeper::new(&settings, Holder::Server)).build()?;
//! let scope = beakr.scope().expect("it was given a keeper");
//! scope.start(Choice::picked(["4dd25154-0d80-44ab-b4c2-167319bfacb4".into()], [])).await?;
//! let projects = beakr.projects().list().await?;
//! scope.leave().await;
//! # Ok(()) }
//! ```

mod acts;
mod attendant;
mod choice;
mod escort;
mod keeper;
mod life;
mod passes;
pub(crate) mod refusals;
mod store;

pub use acts::needs_person;
pub use attendant::Attendant;
pub use choice::Choice;
pub use keeper::{Holder, Keeper, Scope};
pub use refusals::is_refusal;

pub use crate::auth::EXPORTED_SESSION as EXPORT;
