//! The operations of a contract.

use super::{Audience, Field, Paging, Security, Shape};

/// One method on one path, or one command of a route that serves many.
#[derive(Debug, Clone, PartialEq)]
pub struct Operation {
    /// The HTTP method, in upper case.
    pub method: String,
    /// The path template, as the document has it.
    pub path: String,
    /// The template that is filled in and sent: `path`, with each parameter as a plain `{name}`.
    pub template: String,
    /// The path and query parameters in which a slash, and the like, is sent as it is.
    pub reserved: Vec<String>,
    /// The Rust name of its area.
    pub area: String,
    /// The Rust name of its method.
    pub name: String,
    /// Its `api AREA ACTION` words. Private operations have none, nor do deprecated ones unless it is pinned.
    pub command: Option<(String, String)>,
    /// Its action without the name of its area, for a program whose commands stand at the top.
    pub short: Option<String>,
    /// One line on what it does.
    pub summary: String,
    /// The rest of its documentation.
    pub description: String,
    /// The permission that a credential needs.
    pub scope: Option<String>,
    /// Its own security, in place of the API's.
    pub security: Option<Security>,
    /// The OAuth scopes that it needs.
    pub oauth_scopes: Vec<String>,
    /// Its own address.
    pub server: Option<String>,
    /// Path parameters in path order, then the other parameters and the body's fields by name.
    pub inputs: Vec<Input>,
    /// The Rust names of the inputs that its method takes as arguments, in order.
    pub arguments: Vec<String>,
    /// The body field and value that select it, if it is a command of a door.
    pub selector: Option<(String, String)>,
    /// The request body.
    pub body: Option<Body>,
    /// Each success status with each of its media types.
    pub replies: Vec<Reply>,
    /// What its method returns.
    pub output: Output,
    /// The `Accept` header, where the usual one would be refused.
    pub accept: Option<String>,
    /// How it is split into pages.
    pub paging: Option<Paging>,
    /// One line or event, if it can answer with a stream.
    pub item: Option<Shape>,
    /// The body of each failure that has a type, by `404`, `4XX` or `default`, the most specific first.
    pub errors: Vec<(String, Shape)>,
    /// How it behaves.
    pub traits: Traits,
    /// Who may use it.
    pub audience: Audience,
}

impl Operation {
    /// `area.method`.
    pub fn id(&self) -> String {
        format!("{}.{}", self.area, self.name)
    }

    /// Its summary, or where the document gives none, its name in words.
    pub fn title(&self) -> String {
        let mut words = self.name.trim_matches('_').replace('_', " ");
        words.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        if self.summary.is_empty() { words } else { self.summary.clone() }
    }

    /// `METHOD /path`, and for a door's command its name after that.
    pub fn route(&self) -> String {
        match &self.selector {
            Some((_, command)) => format!("{} {} {command}", self.method, self.path),
            None => format!("{} {}", self.method, self.path),
        }
    }

    /// The first input with this wire name.
    pub fn input(&self, name: &str) -> Option<&Input> {
        self.inputs.iter().find(|input| input.field.name == name)
    }

    /// The shapes in its request.
    pub fn sent(&self) -> impl Iterator<Item = &Shape> {
        self.inputs.iter().map(|input| &input.field.shape).chain(self.body.iter().map(|body| &body.shape))
    }

    /// The shapes in its replies and failures, and the one that its method returns.
    pub fn received(&self) -> impl Iterator<Item = &Shape> {
        let output = if let Output::Json(shape) = &self.output { Some(shape) } else { None };
        let errors = self.errors.iter().map(|(_, shape)| shape);
        self.replies.iter().map(|reply| &reply.shape).chain(output).chain(&self.item).chain(errors)
    }

    /// The media type to ask for, if it can answer with a stream in place of its JSON.
    pub fn stream(&self) -> Option<&str> {
        let streams = self.replies.iter().filter(|reply| reply.streams);
        streams.filter(|_| matches!(self.output, Output::Json(_))).find_map(|reply| reply.media_type.as_deref())
    }

    /// One row, if it is paged.
    pub fn row(&self) -> Option<&Shape> {
        self.paging.as_ref().map(|paging| &paging.row)
    }
}

/// How an operation behaves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Traits {
    /// It changes nothing.
    pub reads: bool,
    /// It removes something for good.
    pub destructive: bool,
    /// The server deduplicates it by `Idempotency-Key`.
    pub replays: bool,
    /// Its reply holds a new credential.
    pub mints: bool,
    /// It takes no credential.
    pub anonymous: bool,
    /// The contract advises against it.
    pub deprecated: bool,
    /// Seconds to wait for the server, where the usual limit is too short.
    pub timeout: Option<u64>,
}

/// A parameter, or a top-level field of the body.
#[derive(Debug, Clone, PartialEq)]
pub struct Input {
    /// Where it travels.
    pub location: Location,
    /// Its names and shape.
    pub field: Field,
    /// It is required, and the client sends its default unless the caller gives another value.
    pub implied: bool,
}

impl Input {
    /// Whether the caller has to give it.
    pub fn is_needed(&self) -> bool {
        self.field.required && !self.implied
    }
}

/// Where a value travels in a request.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    /// A segment of the path.
    Path,
    /// A query parameter; a list repeats the key.
    Query,
    /// A query parameter whose list is joined by this separator.
    JoinedQuery(char),
    /// A query parameter whose object is written as `name[key]=value`.
    DeepQuery,
    /// A header.
    Header,
    /// A cookie.
    Cookie,
    /// A field of the body.
    Body,
    /// A field of the object that the body holds under this key.
    Within(String),
}

impl Location {
    /// Whether the value is part of the body.
    pub fn in_body(&self) -> bool {
        matches!(self, Self::Body | Self::Within(_))
    }
}

/// A request body.
#[derive(Debug, Clone, PartialEq)]
pub struct Body {
    /// The media type that is sent.
    pub media_type: String,
    /// Every media type that the server takes.
    pub accepted: Vec<String>,
    /// It must be present.
    pub required: bool,
    /// It is sent as bytes, with no structure that the client knows.
    pub opaque: bool,
    /// The whole body.
    pub shape: Shape,
    /// The media types of a multipart body's fields.
    pub part_types: Vec<(String, String)>,
    /// The fields of a form that are written in the style of another query parameter.
    pub form_styles: Vec<(String, Location)>,
}

impl Body {
    /// The media types that the server takes besides the usual one.
    pub fn others(&self) -> impl Iterator<Item = &String> {
        self.accepted.iter().filter(|kind| **kind != self.media_type)
    }
}

/// One way in which an operation succeeds.
#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    /// The status, such as `201` or `2XX`.
    pub status: String,
    /// The media type; none for an empty reply.
    pub media_type: Option<String>,
    /// It is read item by item.
    pub streams: bool,
    /// The body.
    pub shape: Shape,
}

/// What an operation's method returns.
#[derive(Debug, Clone, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "there is one for each operation, and most hold a shape")]
pub enum Output {
    /// Nothing.
    Empty,
    /// A decoded JSON document.
    Json(Shape),
    /// Text.
    Text,
    /// Bytes.
    Bytes,
    /// Server-sent events.
    Events,
    /// One JSON document on each line.
    Lines,
}
