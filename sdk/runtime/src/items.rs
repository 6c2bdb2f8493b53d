//! The messages of a streamed reply, whether it is JSON Lines or server-sent events.

use bytes::BytesMut;
use futures_util::{TryStreamExt, stream};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    Call, Client, Error, ErrorKind, Events, MAX_REPLY_BYTES, Output, Response, Result, Rows, lenient, media::is_json,
    reply::too_large,
};

/// The record separator that starts each item of `application/json-seq`.
const SEPARATOR: char = '\u{1e}';

impl Client {
    /// Each line, or the data of each event, that `call` answers with. One that is not JSON is read as a string.
    pub fn items<T: DeserializeOwned + Send + 'static>(&self, mut call: Call) -> Rows<T> {
        let (client, path) = (self.clone(), call.operation.path);
        call.ask_for_stream();
        let opened = async move {
            let source = Source::of(client.open(&call).await?, call.operation.output);
            Ok::<_, Error>(stream::try_unfold(source, |mut source| async move {
                Ok(source.next().await?.map(|text| (text, source)))
            }))
        };
        Rows::new(stream::once(opened).try_flatten().and_then(move |text| std::future::ready(decode(text, path))))
    }
}

fn decode<T: DeserializeOwned>(text: String, path: &str) -> Result<T> {
    lenient::decode(text.as_bytes()).or_else(|cause| {
        let text = Value::String(text);
        T::deserialize(&text).map_err(|_| {
            Error::new(ErrorKind::Decode, format!("Cannot read an item from {path}: {cause}.")).with_details(text)
        })
    })
}

enum Source {
    Events(Events),
    Lines {
        response: Response,
        buffer: BytesMut,
    },
    /// The one document of a server that did not stream after all.
    Whole(Option<Response>),
}

impl Source {
    fn of(response: Response, output: Output) -> Self {
        let kind = response.headers().get("content-type").and_then(|kind| kind.to_str().ok());
        if kind.map_or(output == Output::Events, |kind| kind.starts_with("text/event-stream")) {
            Self::Events(response.into())
        } else if output == Output::Json && kind.is_some_and(|kind| is_json(kind) && !kind.contains("stream")) {
            Self::Whole(Some(response))
        } else {
            Self::Lines { response, buffer: BytesMut::new() }
        }
    }

    async fn next(&mut self) -> Result<Option<String>> {
        loop {
            let text = match self {
                // `[DONE]` is how the APIs of language models end a stream of JSON.
                Self::Events(events) => {
                    events.try_next().await?.map(|event| event.data).filter(|data| data != "[DONE]")
                }
                Self::Lines { response, buffer } => line(response, buffer).await?,
                Self::Whole(response) => match response.take() {
                    Some(response) => Some(response.read().await?.text().trim().into()),
                    None => None,
                },
            };
            if text.as_ref().is_none_or(|text| !text.is_empty()) {
                return Ok(text);
            }
        }
    }
}

async fn line(response: &mut Response, buffer: &mut BytesMut) -> Result<Option<String>> {
    let mut scanned = 0;
    let length = loop {
        if let Some(end) = buffer[scanned..].iter().position(|byte| *byte == b'\n') {
            break scanned + end + 1;
        }
        scanned = buffer.len();
        match response.chunk().await? {
            Some(_) if scanned > MAX_REPLY_BYTES => return Err(too_large("line")),
            Some(chunk) => buffer.extend_from_slice(&chunk),
            None if buffer.is_empty() => return Ok(None),
            None => break scanned,
        }
    };
    let line = buffer.split_to(length);
    Ok(Some(String::from_utf8_lossy(&line).trim_start_matches([SEPARATOR, '\u{feff}']).trim().into()))
}
