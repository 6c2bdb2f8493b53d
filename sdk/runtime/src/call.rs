//! One operation with its arguments, ready to be checked, previewed or sent.

use std::{fmt, time::Duration};

use bytes::Bytes;
use serde::Serialize;
use serde_json::Value;

use crate::{Check, Error, Field, Formats, Location, Object, Operation, Result, number};

/// A file in a multipart body.
#[derive(Debug, Clone, Default)]
pub struct Part {
    pub(crate) file_name: String,
    pub(crate) bytes: Bytes,
    pub(crate) content_type: Option<String>,
}

impl Part {
    /// A file with this name and content. Its media type follows from the contract and the name.
    pub fn new(file_name: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        Self { file_name: file_name.into(), bytes: bytes.into(), content_type: None }
    }

    /// States its media type.
    #[must_use]
    pub fn with_content_type(self, content_type: impl Into<String>) -> Self {
        Self { content_type: Some(content_type.into()), ..self }
    }
}

/// An operation and the values of its inputs, as untyped JSON.
#[derive(Clone)]
pub struct Call {
    pub(crate) operation: Operation,
    pub(crate) target: Option<String>,
    pub(crate) parameters: Vec<(&'static Field, Value)>,
    /// Query parameters that the contract lacks.
    pub(crate) undeclared: Object,
    pub(crate) body: Option<Value>,
    pub(crate) bytes: Option<Bytes>,
    pub(crate) media_type: Option<String>,
    checked: bool,
    pub(crate) parts: Vec<(&'static str, Part)>,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) deadline: Option<Duration>,
    pub(crate) retries: Option<u32>,
}

impl Call {
    /// A call with no input set.
    pub fn new(operation: &Operation) -> Self {
        let mut call = Self {
            operation: *operation,
            target: None,
            parameters: Vec::new(),
            undeclared: Object::new(),
            body: None,
            bytes: None,
            media_type: None,
            checked: true,
            parts: Vec::new(),
            headers: Vec::new(),
            timeout: None,
            deadline: None,
            retries: None,
        };
        if let Some((name, value)) = operation.selector {
            call.fields().insert(name.into(), value.into());
        }
        call.parameters.extend(operation.inputs.iter().filter_map(|field| Some((field, field.implied()?))));
        call
    }

    /// A call to a literal `/path?query` of the API, with the traits of `operation`.
    pub fn to(operation: &Operation, target: impl Into<String>) -> Self {
        Self { target: Some(target.into()), ..Self::new(operation) }
    }

    /// The operation that this calls.
    pub fn operation(&self) -> &Operation {
        &self.operation
    }

    /// Sets the input with this wire name; any other name becomes a field of the body, or a query
    /// parameter of a `GET`, `HEAD` or `DELETE` that has no body.
    pub fn set(&mut self, name: &str, value: impl Serialize) -> &mut Self {
        let value = serde_json::to_value(value).unwrap_or_default();
        match self.operation.input(name) {
            Some(field) => self.put(field, value),
            None if self.operation.body.is_none() && matches!(self.operation.method, "GET" | "HEAD" | "DELETE") => {
                self.undeclared.insert(name.into(), value);
            }
            None => _ = self.fields().insert(name.into(), value),
        }
        self
    }

    /// [`set`](Self::set), by value.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.set(name, value);
        self
    }

    /// Sets exactly this input. A `null` is sent in a body and left out anywhere else.
    pub fn put(&mut self, field: &'static Field, value: Value) {
        match field.location {
            Location::Body => _ = self.fields().insert(field.name.into(), value),
            Location::Within(key) => {
                let nested = self.fields().entry(key).or_insert(Value::Null);
                object(nested).insert(field.name.into(), value);
            }
            _ => {
                self.parameters.retain(|(set, _)| !same(set, field));
                if !value.is_null() {
                    self.parameters.push((field, value));
                }
            }
        }
    }

    /// Sets a value inside an input, at a path such as `owner.email`.
    pub fn set_inside<'a>(&mut self, path: impl IntoIterator<Item = &'a str>, value: Value) {
        let mut path = path.into_iter();
        let name = path.next().unwrap_or_default();
        let mut outer = self.get(name).cloned().unwrap_or_default();
        *path.fold(&mut outer, |value, key| object(value).entry(key).or_insert(Value::Null)) = value;
        self.set(name, outer);
    }

    /// Has the call count as a read if this input is `true`, as it does where that asks only for a preview.
    pub fn reads_if(&mut self, input: &str) {
        self.operation.reads |= self.get(input).is_some_and(|value| *value == true);
    }

    /// Sets the input at this position of the descriptor. For generated code.
    #[doc(hidden)]
    pub fn put_at(&mut self, index: usize, value: impl Serialize) {
        let (field, mut value) = (&self.operation.inputs[index], serde_json::to_value(value).unwrap_or_default());
        number::drop_points(&field.shape, &mut value);
        self.put(field, value);
    }

    /// The value of the input with this wire name, declared or not.
    pub fn get(&self, name: &str) -> Option<&Value> {
        match self.operation.input(name) {
            Some(field) => self.value_of(field),
            None => self.undeclared.get(name).or_else(|| self.body.as_ref()?.get(name)),
        }
    }

    /// The value of exactly this input.
    pub fn value_of(&self, field: &Field) -> Option<&Value> {
        match field.location {
            Location::Body => self.body.as_ref()?.get(field.name),
            Location::Within(key) => self.body.as_ref()?.get(key)?.get(field.name),
            _ => self.parameters.iter().find(|(set, _)| same(set, field)).map(|(_, value)| value),
        }
    }

    /// Lays an object over the body's top-level fields; any other value replaces the body.
    pub fn merge_body(&mut self, body: impl Serialize) {
        match serde_json::to_value(body).unwrap_or_default() {
            Value::Object(fields) => self.fields().extend(fields),
            other => self.body = Some(other),
        }
    }

    /// The JSON body, as set so far.
    pub fn body(&self) -> Option<&Value> {
        self.body.as_ref()
    }

    /// Sends these bytes as the whole body.
    pub fn set_bytes(&mut self, bytes: impl Into<Bytes>) {
        self.bytes = Some(bytes.into());
    }

    /// Sends these bytes as the whole body, in this media type.
    pub fn set_content(&mut self, media_type: &str, bytes: impl Into<Bytes>) {
        self.set_bytes(bytes);
        self.set_media_type(media_type);
    }

    /// Adds files to a multipart body, under one field name.
    pub fn add_parts(&mut self, name: &'static str, parts: impl IntoIterator<Item = Part>) {
        self.parts.extend(parts.into_iter().map(|part| (name, part)));
    }

    /// Adds a header, replacing one of the same name that the client would send.
    pub fn set_header(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.headers.push((name.into(), value.into()));
    }

    /// Limits each wait for the server: connecting, the first byte and each further read.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = Some(timeout);
    }

    /// Limits the whole call: every attempt, the pauses between them, and reading the reply.
    pub fn set_deadline(&mut self, deadline: Duration) {
        self.deadline = Some(deadline);
    }

    /// Sets how often it is tried again, where that is safe.
    pub fn set_retries(&mut self, retries: u32) {
        self.retries = Some(retries);
    }

    /// Has [`check`](Self::check) pass it, for a contract that is wrong.
    pub fn skip_checks(&mut self) {
        self.checked = false;
    }

    /// Refuses a missing required input, or a value outside the contract's types and limits.
    pub fn check(&self, formats: Formats) -> Result<()> {
        let refuse = |problem| Error::usage(problem).with_code("invalid_arguments");
        if !self.checked {
            return Ok(());
        }
        // The contract's fields are those of its usual media type.
        let is_usual = self.bytes.is_none() && self.patch_type().is_none();
        for field in self.operation.inputs.iter().filter(|field| is_usual || !field.location.in_body()) {
            match self.value_of(field) {
                Some(value) => field.shape.check(field.name, value, formats).map_err(refuse)?,
                None if self.parts.iter().any(|(name, _)| *name == field.name) => {}
                None if field.required => return Err(refuse(format!("{} is required.", field.name))),
                None => {}
            }
        }
        match (&self.operation.body, &self.body) {
            // Files stand outside the JSON, whose other fields were each checked above.
            (Some(body), Some(value)) if is_usual && self.parts.is_empty() => {
                body.shape.check("", value, formats).map_err(refuse)
            }
            _ => Ok(()),
        }
    }

    /// Goes to a link's `/path?query`, which takes the place of the query and of the input `position`.
    pub(crate) fn follow(&mut self, target: &str, position: &str) {
        self.target = Some(target.into());
        self.parameters
            .retain(|(field, _)| matches!(field.location, Location::Path | Location::Header | Location::Cookie));
        self.undeclared.clear();
        if let Some(Value::Object(fields)) = &mut self.body {
            fields.remove(position);
        }
    }

    /// Takes one parameter out of the query of a literal target.
    pub(crate) fn drop_from_target(&mut self, name: &str) {
        let Some((path, query)) = self.target.as_ref().and_then(|target| target.split_once('?')) else { return };
        let is_other = |pair: &&str| url::form_urlencoded::parse(pair.as_bytes()).all(|(key, _)| key != name);
        self.target = Some(format!("{path}?{}", query.split('&').filter(is_other).collect::<Vec<_>>().join("&")));
    }

    fn fields(&mut self) -> &mut Object {
        object(self.body.get_or_insert_default())
    }
}

fn same(a: &Field, b: &Field) -> bool {
    a.name == b.name && a.location == b.location
}

fn object(value: &mut Value) -> &mut Object {
    if !value.is_object() {
        *value = Object::new().into();
    }
    value.as_object_mut().expect("made an object above")
}

// Arguments may hold secrets, so only the route is shown.
impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Call({} {})", self.operation.method, self.operation.path)
    }
}
