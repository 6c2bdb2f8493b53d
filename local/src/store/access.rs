//! End-user tokens, and the replies that an `Idempotency-Key` brings back.

use super::{
    Db, Json,
    listing::{Listing, Order, Paging},
    packing::Packed,
};
use crate::{
    Result,
    stamps::{after, now},
};

const REPLAY_SECONDS: i64 = 24 * 60 * 60;

record! {
    /// An end-user token. Only its hash is stored.
    pub struct Token in "tokens" {
        id: String,
        hash: String,
        subject: String,
        scopes: Json<Vec<String>>,
        projects: Json<Vec<String>>,
        created_at: String,
        expires_at: String,
    }
}

impl Db {
    pub fn live_token(&self, hash: &str) -> Result<Option<Token>> {
        self.find("SELECT * FROM tokens WHERE hash = ? AND expires_at > ?", &[&hash, &now()])
    }

    pub fn live_tokens(&self, subject: Option<String>, paging: Paging) -> Result<Listing<Token>> {
        let sql = "SELECT * FROM tokens WHERE expires_at > ?1 AND (?2 IS NULL OR subject = ?2)";
        self.listing(sql, &[&now(), &subject], Order::Down("created_at"), paging)
    }

    /// The hash of the request that came with this key, and its reply.
    pub fn kept_reply(&self, key: &str) -> Result<Option<(String, String)>> {
        let kept = self.find("SELECT request, body FROM replies WHERE key = ? AND expires_at > ?", &[&key, &now()])?;
        Ok(kept.map(|(request, Packed(reply))| (request, reply)))
    }

    pub fn keep_reply(&self, key: &str, request: &str, reply: &str) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)";
        self.run(sql, &[&key, &request, &after(REPLAY_SECONDS), &Packed(reply.into())])
    }
}
