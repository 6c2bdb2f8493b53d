//! The operations of a contract.

use super::{Audience, Field, Shape};

/// One method on one path, or one command of a route that serves many.
#[derive(Debug, Clone, PartialEq)]
pub struct Operation {
    /// The HTTP method, in upper case.
    pub method: String,
    /// The path template.
    pub path: String,
    /// The Rust name of its area.
    pub area: String,
    /// The Rust name of its method.
    pub name: String,
    /// Its `api AREA ACTION` words. Private operations have none, nor do deprecated ones unless it is pinned.
    pub command: Option<(String, String)>,
    /// One line on what it does.
    pub summary: String,
    /// The rest of its documentation.
    pub description: String,
    /// The permission that a credential needs.
    pub scope: Option<String>,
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

    /// The shapes in its replies.
    pub fn received(&self) -> impl Iterator<Item = &Shape> {
        self.replies.iter().map(|reply| &reply.shape)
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
}

/// One way in which an operation succeeds.
#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    /// The status, such as `201` or `2XX`.
    pub status: String,
    /// The media type; none for an empty reply.
    pub media_type: Option<String>,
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
}
