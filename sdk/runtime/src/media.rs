//! Which of an operation's media types a request is sent in, and which it asks for.

use std::path::Path;

use serde_json::Value;

use crate::{Body, Call, Kind, Location, Output};

const JSON_PATCH: &str = "application/json-patch+json";

/// The type less its parameters.
fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

pub(crate) fn is_json(media_type: &str) -> bool {
    essence(media_type).ends_with("/json") || essence(media_type).ends_with("+json")
}

/// Chooses among the media types of a [`Body`].
pub trait MediaTypes {
    /// Whether a body of this type is written from its fields, and not sent as bytes.
    fn is_structured(media_type: &str) -> bool;

    /// The type, among those that the server takes, that the name of `file` suggests.
    fn type_of(&self, file: &Path) -> Option<&'static str>;

    /// The type of a JSON Patch, if `value` is one and the server takes that beside its usual body.
    fn patch_type(&self, value: &Value) -> Option<&'static str>;
}

impl MediaTypes for Body {
    fn is_structured(media_type: &str) -> bool {
        is_json(media_type) || media_type.starts_with("multipart/") || media_type.contains("x-www-form-urlencoded")
    }

    fn type_of(&self, file: &Path) -> Option<&'static str> {
        let extension = file.extension()?.to_str()?.to_lowercase();
        let spellings: &[&str] = match &*extension {
            "ndjson" | "jsonl" => &["ndjson", "jsonl", "jsonlines", "json-lines"],
            "yaml" | "yml" => &["yaml"],
            other => &[other],
        };
        let taken = || [self.media_type].into_iter().chain(self.others.iter().copied());
        let guesses = || mime_guess::from_ext(&extension).iter_raw();
        let is_spelt = |kind: &&str| {
            let stem = |word: &&str| essence(kind).strip_suffix(word).is_some_and(|it| it.ends_with(['/', '-', '+']));
            !kind.contains('*') && spellings.iter().any(stem)
        };
        let in_range = |guess: &&str| {
            taken().filter_map(|kind| essence(kind).strip_suffix('*')).any(|it| it == "*/" || guess.starts_with(it))
        };
        (taken().find(|kind| guesses().any(|guess| guess == essence(kind))))
            .or_else(|| taken().find(is_spelt))
            .or_else(|| guesses().find(in_range))
    }

    fn patch_type(&self, value: &Value) -> Option<&'static str> {
        let patch = self.others.iter().find(|kind| essence(kind) == JSON_PATCH)?;
        let (steps, takes_list) = (value.as_array()?, matches!(self.shape.resolved(), Kind::List(_) | Kind::Any));
        let are_steps = !steps.is_empty() && steps.iter().all(|step| step["op"].is_string());
        (are_steps || !takes_list || self.media_type.contains("merge-patch")).then_some(patch)
    }
}

impl Call {
    /// States the media type of the body. One that does not fit a body of fields is passed over.
    pub fn set_media_type(&mut self, media_type: impl Into<String>) {
        self.media_type = Some(media_type.into());
    }

    /// The media type that the caller has stated, here or in a `Content-Type` parameter.
    pub(crate) fn stated_type(&self) -> Option<&str> {
        let mut headers = self.parameters.iter().filter(|(field, _)| field.location == Location::Header);
        let parameter = headers.find(|(field, _)| field.name.eq_ignore_ascii_case("content-type"));
        self.media_type.as_deref().or(parameter.and_then(|(_, value)| value.as_str()))
    }

    pub(crate) fn patch_type(&self) -> Option<&'static str> {
        self.operation.body?.patch_type(self.body.as_ref()?)
    }

    /// Whether its input `stream` asks for a stream in place of one JSON reply.
    pub fn asks_for_stream(&self) -> bool {
        self.operation.stream.is_some() && self.get("stream").is_some_and(|value| *value == true)
    }

    /// Asks for a stream in each way that the operation has: by `Accept`, and by an input `stream`.
    pub(crate) fn ask_for_stream(&mut self) {
        if self.operation.output != Output::Json {
            return;
        }
        let accept = self.operation.stream.unwrap_or("text/event-stream, application/x-ndjson, */*;q=0.5");
        self.headers.insert(0, ("accept".into(), accept.into()));
        if let Some(field) = self.operation.input("stream").filter(|it| matches!(it.shape.resolved(), Kind::Boolean)) {
            self.put(field, true.into());
        }
    }
}
