//! Where the address, the credential and the usual project come from.

use std::env;

use crate::{Beakr, Result};

impl Beakr {
    /// A client set up as the `beakr` command would be.
    pub fn from_env() -> Result<Self> {
        let variable = |name| env::var(name).ok().filter(|value: &String| !value.is_empty());
        let mut builder = Self::builder();
        if let Some(url) = variable("BEAKR_BASE_URL").or_else(|| variable("BEAKR_API_URL")) {
            builder = builder.base_url(url);
        }
        if let Some(key) = variable("BEAKR_API_KEY") {
            builder = builder.api_key(key);
        }
        builder.build()
    }
}
