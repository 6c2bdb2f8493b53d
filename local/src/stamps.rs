//! Ids, secrets, hashes and times, in the form in which they are stored and sent.

use beakr_sdk::text;
use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};
use uuid::Uuid;

/// Ids start with the time, so new rows land at the end of each index however large it is.
pub fn new_id() -> String {
    Uuid::now_v7().to_string()
}

pub fn new_secret(prefix: &str) -> String {
    format!("{prefix}{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    text::hex(Sha256::digest(bytes))
}

/// Times have a fixed width, so they sort as text.
pub fn now() -> String {
    after(0)
}

pub fn after(seconds: i64) -> String {
    format!("{:.6}", Timestamp::now() + SignedDuration::from_secs(seconds))
}
