//! A write that the server does a batch at a time, and that is sent again until nothing remains.

use serde::Deserialize;

use crate::{Call, Client, Error, Result, Value};

/// The fields that tell how far such a write is.
#[derive(Debug, Deserialize)]
pub struct Batches {
    /// The field of the reply that counts what is left.
    pub remaining: String,
    /// The input that continues the write, and the field of the reply that gives its value.
    pub resume: (String, String),
    /// The fields of the reply that count one batch, and are added up.
    pub sums: Vec<String>,
}

impl Batches {
    /// The first reply, with the sums and what the last one leaves. A preview is sent once.
    pub async fn send(&self, client: &Client, mut call: Call) -> Result<Value> {
        let (Self { remaining, resume: (input, field), sums }, count) =
            (self, |value: &Value| value.as_u64().unwrap_or(0));
        let mut whole: Value = client.execute(&call).await?.json::<crate::Object>()?.into();
        while let (left @ 1.., false) = (count(&whole[remaining]), call.operation().reads) {
            let unfinished = |error: Error| {
                let message = format!("{} Part of the change is made ({remaining}={left}).", error.message());
                error.with_message(message).with_fix("send it again, which does the rest")
            };
            let reply: Value = client.execute(call.set(input, &whole[field])).await.map_err(unfinished)?.json()?;
            if count(&reply[remaining]) >= left {
                return Err(unfinished(Error::failed("The server makes no progress.")));
            }
            sums.iter().for_each(|sum| whole[sum] = (count(&whole[sum]) + count(&reply[sum])).into());
            whole[remaining] = reply[remaining].clone();
            if whole[field].is_null() {
                whole[field] = reply[field].clone();
            }
        }
        Ok(whole)
    }
}
