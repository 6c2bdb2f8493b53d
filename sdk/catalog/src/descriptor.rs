//! What the contract says about an operation.

use std::time::Duration;

use crate::Lazy;

/// Ways to be let in, any one of which will do. Each lists the schemes that it needs together.
pub type Security = &'static [&'static [&'static str]];

/// One operation of an API.
#[derive(Debug, Clone, Copy)]
pub struct Operation {
    /// The pinned name, `area.method`.
    pub id: &'static str,
    /// The HTTP method, in upper case.
    pub method: &'static str,
    /// The path template, with `{name}` for each path parameter.
    pub path: &'static str,
    /// One line on what it does.
    pub summary: &'static str,
    /// The rest of its documentation.
    pub description: &'static str,
    /// The permission that a credential needs.
    pub scope: Option<&'static str>,
    /// Its own security, in place of the API's.
    pub security: Option<Security>,
    /// The OAuth scopes that it needs, with spaces between them.
    pub oauth_scopes: &'static str,
    /// Its own address, which holds while the client has the API's first.
    pub server: Option<&'static str>,
    /// The `Accept` header, where the usual one for its output would be refused.
    pub accept: Option<&'static str>,
    /// The media type to ask for, if it can answer with a stream in place of its JSON.
    pub stream: Option<&'static str>,
    /// The path and query parameters in which a slash, and the like, is sent as it is.
    pub reserved: &'static [&'static str],
    /// Path, query and header parameters, then the top-level fields of the body.
    pub inputs: &'static [Field],
    /// The body field and value that select this command, where one route serves many.
    pub selector: Option<(&'static str, &'static str)>,
    /// The request body.
    pub body: Option<Body>,
    /// What a success carries.
    pub output: Output,
    /// The names of the reply's fields, with spaces between them, for a search to find it by.
    pub reply_fields: &'static str,
    /// How the reply is split into pages.
    pub paging: Option<Paging>,
    /// How long to wait for the server, where the usual limit is too short.
    pub timeout: Option<Duration>,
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
    /// The API serves it without documenting it.
    pub private: bool,
}

impl Operation {
    /// A `GET` with no inputs and no traits.
    pub const BLANK: Self = Self {
        id: "",
        method: "GET",
        path: "",
        summary: "",
        description: "",
        scope: None,
        security: None,
        oauth_scopes: "",
        server: None,
        accept: None,
        stream: None,
        reserved: &[],
        inputs: &[],
        selector: None,
        body: None,
        output: Output::Json,
        reply_fields: "",
        paging: None,
        timeout: None,
        reads: false,
        destructive: false,
        replays: false,
        mints: false,
        anonymous: false,
        private: false,
    };

    /// The first input with this wire name.
    pub fn input(&self, name: &str) -> Option<&'static Field> {
        self.inputs.iter().find(|field| field.name == name)
    }

    /// Whether sending it twice does no more than sending it once.
    pub fn repeatable(&self) -> bool {
        self.reads || self.replays || matches!(self.method, "PUT" | "DELETE")
    }
}

/// A parameter, or a field of an object.
#[derive(Debug, Clone, Copy)]
pub struct Field {
    /// The name on the wire.
    pub name: &'static str,
    /// Where it travels.
    pub location: Location,
    /// It must be present.
    pub required: bool,
    /// Its documentation.
    pub docs: &'static str,
    /// The values it takes.
    pub shape: Shape,
}

impl Field {
    /// What is sent unless the caller says otherwise: a required header's default, or a required parameter's only value.
    pub fn implied(&self) -> Option<serde_json::Value> {
        let default = self.shape.default.filter(|_| self.required)?;
        let is_constant = self.location == Location::Query && matches!(self.shape.resolved(), Kind::Enum([_]));
        serde_json::from_str(default).ok().filter(|_| is_constant || self.location == Location::Header)
    }
}

/// Where a value travels in a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
    /// A field of the body, or of the enclosing object.
    Body,
    /// A field of the object that the body holds under this key.
    Within(&'static str),
}

impl Location {
    /// Whether the value is part of the body.
    pub fn in_body(self) -> bool {
        matches!(self, Self::Body | Self::Within(_))
    }
}

/// A type and its limits.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    /// The type.
    pub kind: Kind,
    /// It accepts `null`.
    pub nullable: bool,
    /// The least value, length or count.
    pub min: Option<f64>,
    /// The greatest value, length or count.
    pub max: Option<f64>,
    /// `min` itself is not allowed.
    pub above_min: bool,
    /// `max` itself is not allowed.
    pub below_max: bool,
    /// A regular expression that text must match.
    pub pattern: Option<&'static str>,
    /// The OpenAPI format, such as `uuid`.
    pub format: Option<&'static str>,
    /// What the server assumes when the value is absent, as JSON.
    pub default: Option<&'static str>,
}

impl Shape {
    /// Any JSON value.
    pub const ANY: Self = Self::of(Kind::Any);

    /// A type with no limits.
    pub const fn of(kind: Kind) -> Self {
        Self {
            kind,
            nullable: false,
            min: None,
            max: None,
            above_min: false,
            below_max: false,
            pattern: None,
            format: None,
            default: None,
        }
    }

    /// The type, looking through [`Kind::Named`].
    pub fn resolved(&self) -> Kind {
        match self.kind {
            Kind::Named(shape) => shape.resolved(),
            kind => kind,
        }
    }
}

/// The type of a value.
#[derive(Clone, Copy)]
pub enum Kind {
    /// Any JSON value.
    Any,
    /// `true` or `false`.
    Boolean,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// Text.
    String,
    /// One of these strings.
    Enum(&'static [&'static str]),
    /// A list.
    List(&'static Shape),
    /// An object with free keys.
    Map(&'static Shape),
    /// An object with declared fields.
    Object {
        /// The declared fields.
        fields: &'static [Field],
        /// No other key is allowed.
        closed: bool,
    },
    /// One of several shapes.
    Either(&'static [Shape]),
    /// A shape that is declared once and may contain itself.
    Named(&'static Lazy<Shape>),
}

impl Kind {
    /// The type in words, to follow "must be".
    pub fn describe(&self) -> String {
        match self {
            Self::Any => "any JSON value".into(),
            Self::Boolean => "true or false".into(),
            Self::Integer => "a whole number".into(),
            Self::Number => "a number".into(),
            Self::String => "text".into(),
            Self::Enum(values) => format!("one of {}", values.join(", ")),
            Self::List(_) => "a list".into(),
            Self::Map(_) | Self::Object { .. } => "an object".into(),
            Self::Either(shapes) => {
                let mut seen = std::collections::BTreeSet::new();
                let each = shapes.iter().map(|shape| shape.kind.describe());
                Vec::from_iter(each.filter(|words| seen.insert(words.clone()))).join(" or ")
            }
            Self::Named(shape) => shape.kind.describe(),
        }
    }
}

// Not derived: a shape that contains itself would print forever.
impl std::fmt::Debug for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.describe())
    }
}

/// A request body.
#[derive(Debug, Clone, Copy)]
pub struct Body {
    /// The media type to send.
    pub media_type: &'static str,
    /// The other media types that the server takes.
    pub others: &'static [&'static str],
    /// It is sent even when empty.
    pub required: bool,
    /// The whole body.
    pub shape: Shape,
    /// The media types of a multipart body's fields, by name.
    pub part_types: &'static [(&'static str, &'static str)],
    /// The fields of a form that are written in the style of another query parameter.
    pub form_styles: &'static [(&'static str, Location)],
}

/// What a success carries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// Nothing.
    Empty,
    /// A JSON document.
    Json,
    /// Text.
    Text,
    /// Bytes.
    Bytes,
    /// Server-sent events.
    Events,
    /// One JSON document on each line.
    Lines,
}

/// The names that a paged operation uses. Those of the reply are dotted paths, and empty where it has none.
#[derive(Debug, Clone, Copy)]
pub struct Paging {
    /// What `cursor` takes.
    pub style: PageStyle,
    /// The input that takes the cursor, offset or page number.
    pub cursor: &'static str,
    /// The reply field that holds the rows.
    pub rows: &'static str,
    /// The reply field that holds the next cursor.
    pub next: &'static str,
    /// The reply field that says whether more follow.
    pub more: &'static str,
    /// The input that sets the size of a page.
    pub size: Option<&'static str>,
    /// The reply field that counts the rows of all pages.
    pub total: Option<&'static str>,
    /// Replies name the next page in a `Link` header.
    pub links: bool,
}

/// How a request names the page that it wants.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PageStyle {
    /// By a cursor from the reply.
    Cursor,
    /// By a field of the last row, which [`Paging::next`] names.
    LastRow,
    /// By the number of rows to pass over.
    Offset,
    /// By its number. This holds that of the first page, if the contract says.
    Number(Option<u64>),
    /// By an address from the reply.
    Link,
}
