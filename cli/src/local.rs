//! `--local`: the engine that runs inside this process.

use beakr_sdk::{Builder, Error, Result, auth::Settings};

/// The embedded engine, started when a command first needs it.
#[derive(Default)]
pub struct Embedded {}

impl Embedded {
    /// Starts the engine, and points `builder` at it.
    pub async fn connect(&self, _settings: &Settings, _builder: Builder) -> Result<Builder> {
        Err(Error::usage("This build has no local engine."))
    }

    /// Waits until the engine, if it was started, has finished indexing.
    pub async fn finish(&self) -> Result<()> {
        Ok(())
    }
}
