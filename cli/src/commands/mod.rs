//! The flows and views that `commands/GROUP.toml` names, each in the module of its group.

pub mod auth;
pub mod backup;
pub mod documents;
pub mod files;
pub mod hooks;
mod hub;
pub mod integrations;
pub mod interviews;
pub mod kb;
pub mod local;
pub mod mcp;
pub mod organization;
pub mod projects;
pub mod research;
pub mod runs;
pub mod session;
pub mod setup;
pub mod skills;
pub mod sources;
pub mod transfer;
pub mod update;
pub mod web;

pub(crate) use crate::app::{resolve, views};
