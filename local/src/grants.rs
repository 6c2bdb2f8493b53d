//! Unguessable, short-lived URLs, whose holder may send or fetch some bytes with no key.

use std::{
    collections::HashMap,
    sync::Mutex,
    time::{Duration, Instant},
};

use crate::{stamps::new_secret, store::lock};

pub const PREFIX: &str = "/storage/";
/// How long a URL works.
pub const GRANT_SECONDS: i64 = 3600;

/// What the holder of a URL may do.
#[derive(Clone)]
pub enum Grant {
    Put { upload: String, part: i64, most: i64 },
    Get { content: String, size: i64 },
}

/// The URLs that this process has given out. They name its port, so they need not outlive it.
#[derive(Default)]
pub struct Grants(Mutex<HashMap<String, (Grant, Instant)>>);

impl Grants {
    /// The secret that stands for `grant` from now on.
    pub fn give(&self, grant: Grant) -> String {
        let (secret, now, mut grants) = (new_secret(""), Instant::now(), lock(&self.0));
        // Sweeping only when the map is about to grow keeps the cost per URL constant.
        if grants.len() == grants.capacity() {
            grants.retain(|_, (_, expiry)| *expiry > now);
        }
        grants.insert(secret.clone(), (grant, now + Duration::from_secs(GRANT_SECONDS.unsigned_abs())));
        secret
    }

    pub fn find(&self, secret: &str) -> Option<Grant> {
        lock(&self.0).get(secret).filter(|(_, expiry)| *expiry > Instant::now()).map(|(grant, _)| grant.clone())
    }
}
