//! `hook_receipts/`: the conversation that each session became, so that one which is deleted is not sent again.
//!
//! Unlike a cursor, a receipt is never forgotten, and outlasts a change of key.

use std::path::PathBuf;

use beakr_sdk::{
    Result,
    auth::sha256,
    files,
    flows::import::{Batch, expected_position},
    models::{ConversationImported, ImportIn, ImportInClient},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Capture, is_outage, within};

/// No batch can start here, so the server stores nothing and says where one can.
const PAST_THE_END: i64 = i32::MAX as i64;

/// What the server last said that it holds.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Receipt {
    conversation_id: String,
    message_count: i64,
    revision: i64,
}

/// What has become of the messages of a session that the server took.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    /// It has them all, if it took any.
    Kept,
    /// It has gone back to before it had some, as when a backup is restored.
    Lost,
    /// Someone deleted the conversation.
    Deleted,
}

impl Capture<'_> {
    fn receipt_path(&self, client: &ImportInClient, session: &str) -> PathBuf {
        let name = [self.settings.identity(), self.settings.account().name(), client.as_str(), session].join("\n");
        self.settings.home().join("hook_receipts").join(format!("{}.json", &sha256(&name)[..32]))
    }

    pub(super) fn receipt(&self, client: &ImportInClient, session: &str) -> Option<Receipt> {
        files::read_json(self.receipt_path(client, session)).ok()?
    }

    /// Sends a batch, and keeps the receipt.
    pub(super) async fn import(&self, batch: &Batch) -> Result<ConversationImported> {
        let stored = within(self.request_time, batch.send(&self.beakr)).await?;
        let ConversationImported { conversation_id, message_count, revision, .. } = stored.clone();
        let (body, receipt) = (batch.body(), json!(Receipt { conversation_id, message_count, revision }));
        files::write_private(self.receipt_path(&body.client, &body.session_id), receipt.to_string())?;
        Ok(stored)
    }

    /// Asks the server, without sending a word of the session.
    pub(crate) async fn fate(&self, client: &ImportInClient, session: &str) -> Result<Fate> {
        let (progress, receipt) =
            (self.state.progress(&self.identity.key(client, session)), self.receipt(client, session));
        let receipted = receipt.as_ref().map(|receipt| receipt.conversation_id.clone());
        let Some(id) = progress.conversation_id.clone().or(receipted) else { return Ok(Fate::Kept) };
        let receipt = receipt.filter(|receipt| receipt.conversation_id == id);
        match within(self.request_time, self.beakr.conversations().get(&id).raw()).await {
            Ok(reply) => {
                let (held, had): (Value, _) = (reply.json()?, receipt.unwrap_or_default());
                // A hosted Beakr compounds later, so that count of its own lags.
                let compounded = if self.settings.is_local() { progress.compounded_count } else { 0 };
                let counts = [
                    ("message_count", had.message_count),
                    ("revision", had.revision),
                    ("compounded_through", compounded),
                ];
                let is_behind = counts.iter().any(|(name, had)| held[name].as_i64().is_some_and(|now| now < *had));
                Ok(if is_behind { Fate::Lost } else { Fate::Kept })
            }
            // Only the local engine can tell, and it knows of no deletion that is older than receipts are.
            Err(error) if error.details()["deleted"] == false && receipt.is_some() => Ok(Fate::Lost),
            Err(error) if error.status() == Some(404) && error.code() != "not_provided" => Ok(Fate::Deleted),
            Err(error) if is_outage(&error) => Err(error),
            // A key may be allowed to write conversations, and not to read them.
            Err(_) => {
                let probe = ImportIn::builder().client(client.clone()).session_id(session).build();
                match within(self.request_time, Batch::new(probe.base_index(PAST_THE_END)).send(&self.beakr)).await {
                    Err(error) if is_outage(&error) => Err(error),
                    Err(error) if expected_position(&error) == Some(0) => Ok(Fate::Deleted),
                    _ => Ok(Fate::Kept),
                }
            }
        }
    }
}
