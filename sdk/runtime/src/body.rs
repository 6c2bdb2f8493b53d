//! Writes the body of a [`Call`] in the media type of its operation.

use std::borrow::Cow;

use reqwest::{
    RequestBuilder,
    header::{CONTENT_LENGTH, CONTENT_TYPE},
    multipart,
};
use serde_json::Value;

use crate::{
    Body, Call, Error, Location, MediaTypes, Object, Part, Result,
    encode::{query_pairs, texts},
    media::is_json,
    number::to_json,
};

const BYTES: &str = "application/octet-stream";

impl Call {
    /// The JSON that will be sent: a required body that nobody set is an empty object.
    pub(crate) fn sent_body(&self) -> Option<Cow<'_, Value>> {
        let required = self.operation.body.is_some_and(|body| body.required);
        self.body.as_ref().map(Cow::Borrowed).or(required.then(|| Cow::Owned(Object::new().into())))
    }

    pub(crate) fn attach_body(&self, request: RequestBuilder) -> Result<RequestBuilder> {
        let usual = self.operation.body.map_or("application/json", |body| body.media_type);
        let is_taken = |kind: &&str| self.operation.body.is_some_and(|body| body.others.contains(kind));
        let fits = |kind: &&str| {
            self.bytes.is_some() || is_json(kind) && is_json(usual) || Body::is_structured(kind) && is_taken(kind)
        };
        let media_type = self.stated_type().filter(fits).or(self.patch_type()).unwrap_or(usual);
        let mut others = self.operation.body.iter().flat_map(|body| body.others).copied();
        let media_type =
            others.find(|kind| !self.parts.is_empty() && kind.starts_with("multipart/")).unwrap_or(media_type);
        // A contract may name a range of types, and a request must name one.
        let or_range = |fallback| if media_type.contains('*') { fallback } else { media_type };
        let fields = self.body.iter().filter_map(Value::as_object).flatten();
        Ok(if let Some(bytes) = &self.bytes {
            request.header(CONTENT_TYPE, or_range(BYTES)).body(bytes.clone())
        } else if media_type.starts_with("multipart/") {
            request.multipart(self.multipart()?)
        } else if media_type.starts_with("application/x-www-form-urlencoded") {
            let pairs = fields.flat_map(|(name, value)| {
                match find(self.operation.body.map_or(&[][..], |body| body.form_styles), name) {
                    Some(style) => query_pairs(name, style, value),
                    None if value.is_object() => vec![(name.clone(), to_json(value))],
                    None => query_pairs(name, Location::Query, value),
                }
            });
            request.form(&pairs.collect::<Vec<_>>())
        } else if let Some(body) = self.sent_body() {
            request.header(CONTENT_TYPE, or_range("application/json")).body(to_json(&body))
        } else if matches!(self.operation.method, "POST" | "PUT" | "PATCH") {
            // Some load balancers answer 411 to a write that states no length.
            request.header(CONTENT_LENGTH, 0)
        } else {
            request
        })
    }

    fn multipart(&self) -> Result<multipart::Form> {
        let typed = |part: multipart::Part, kind: &str| {
            part.mime_str(kind).map_err(|_| Error::usage(format!("{kind:?} is not a media type.")))
        };
        let mut form = multipart::Form::new().percent_encode_noop();
        for (name, value) in self.body.iter().filter_map(Value::as_object).flatten().filter(|(_, it)| !it.is_null()) {
            let declared = find(self.operation.body.map_or(&[][..], |body| body.part_types), name)
                .and_then(|listed| exact(listed).next());
            if let Some(json) = declared.filter(|kind| kind.ends_with("json") && !value.is_string()) {
                form = form.part(quoted(name), typed(multipart::Part::text(to_json(value)), json)?);
                continue;
            }
            let holds_objects = value.is_object() || value[0].is_object();
            for text in texts(value) {
                let part = multipart::Part::text(text);
                let part = match declared.or(holds_objects.then_some("application/json")) {
                    Some(kind) => typed(part, kind)?,
                    None => part,
                };
                form = form.part(quoted(name), part);
            }
        }
        for (name, part) in &self.parts {
            let file = multipart::Part::stream(part.bytes.clone()).file_name(part.file_name.clone());
            form = form.part(
                quoted(name),
                typed(file, &file_type(part, find(self.operation.body.map_or(&[][..], |body| body.part_types), name)))?,
            );
        }
        Ok(form)
    }
}

/// A field's name as browsers write it. Servers do not read the `name*=` form that reqwest would give `a b` or `é`.
fn quoted(name: &str) -> String {
    name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A")
}

fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
}

/// The types in a list such as `image/png, video/*`, less the ranges.
fn exact(listed: &str) -> impl Iterator<Item = &str> {
    listed.split(',').map(str::trim).filter(|kind| !kind.contains('*'))
}

/// The caller's type, else the one that the name suggests if the contract allows it, else the contract's.
fn file_type(part: &Part, declared: Option<&str>) -> String {
    let allowed = |guess: &&str| {
        let covers =
            |kind: &str| kind == *guess || kind.split_once('*').is_some_and(|(start, _)| guess.starts_with(start));
        declared.is_none_or(|listed| listed.split(',').map(str::trim).any(covers))
    };
    let guess = mime_guess::from_path(&part.file_name).first_raw();
    let inferred = guess.filter(allowed).or_else(|| exact(declared?).next()).or(guess);
    part.content_type.as_deref().or(inferred).unwrap_or(BYTES).into()
}
