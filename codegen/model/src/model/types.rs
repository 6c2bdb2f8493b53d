//! The types of a contract.

use serde_json::Value;

use super::Audience;

/// A type as it is used in one place, with the limits that hold there.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Shape {
    /// The type.
    pub kind: Kind,
    /// It accepts `null`.
    pub nullable: bool,
    /// Its limits.
    pub limits: Limits,
    /// What the server assumes when it is absent.
    pub default: Option<Value>,
    /// The entry of [`Api::integer_enums`](super::Api::integer_enums) that lists its values.
    pub integer_enum: Option<String>,
}

impl Shape {
    /// A type with no limits.
    pub fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// Whether it has this OpenAPI format.
    pub fn has_format(&self, format: &str) -> bool {
        self.limits.format.as_deref() == Some(format)
    }
}

/// The type of a value.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Kind {
    /// Any JSON value.
    #[default]
    Any,
    /// `true` or `false`.
    Boolean,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// Text.
    String,
    /// A list.
    List(Box<Shape>),
    /// An object with free keys.
    Map(Box<Shape>),
    /// An entry of [`Api::types`](super::Api::types).
    Named(String),
}

/// The constraints on a value.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Limits {
    /// The least value, length or count.
    pub min: Option<f64>,
    /// The greatest value, length or count.
    pub max: Option<f64>,
    /// `min` itself is not allowed.
    pub above_min: bool,
    /// `max` itself is not allowed.
    pub below_max: bool,
    /// A number must be a multiple of this.
    pub multiple_of: Option<f64>,
    /// No two items of a list may be equal.
    pub unique_items: bool,
    /// A regular expression that text must match.
    pub pattern: Option<String>,
    /// The OpenAPI format. `password` marks a secret.
    pub format: Option<String>,
    /// The only values allowed, where they are not strings.
    pub values: Vec<Value>,
}

/// A type with a name.
#[derive(Debug, Clone, PartialEq)]
pub struct Type {
    /// Its Rust name.
    pub name: String,
    /// Its documentation.
    pub docs: String,
    /// What it is.
    pub definition: Definition,
    /// Who may see it.
    pub audience: Audience,
    /// Some request holds it, so its nullable fields have three states.
    pub sent: bool,
}

/// What a named type is.
#[derive(Debug, Clone, PartialEq)]
pub enum Definition {
    /// An object with declared fields.
    Struct {
        /// The fields, by wire name.
        fields: Vec<Field>,
        /// The Rust names of the fields that `new` takes, in order.
        arguments: Vec<String>,
        /// The server refuses any other key.
        closed: bool,
    },
    /// One of several strings.
    Enum(Vec<Variant>),
    /// One of several shapes.
    Union {
        /// The shapes.
        members: Vec<Member>,
        /// The field that tells them apart.
        tag: Option<String>,
    },
}

impl Definition {
    /// Its value, if it is an enum with only one.
    pub fn constant(&self) -> Option<&Variant> {
        match self {
            Self::Enum(variants) if variants.len() == 1 => variants.first(),
            _ => None,
        }
    }

    /// The shapes that it holds directly.
    pub fn shapes(&self) -> Vec<&Shape> {
        match self {
            Self::Struct { fields, .. } => fields.iter().map(|field| &field.shape).collect(),
            Self::Union { members, .. } => members.iter().map(|member| &member.shape).collect(),
            Self::Enum(_) => Vec::new(),
        }
    }
}

/// A field of a struct, or a parameter.
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    /// The name on the wire.
    pub name: String,
    /// Its Rust name.
    pub ident: String,
    /// Its documentation.
    pub docs: String,
    /// It must be present.
    pub required: bool,
    /// Only the server sets it.
    pub read_only: bool,
    /// Replies leave it out.
    pub write_only: bool,
    /// The values it takes.
    pub shape: Shape,
}

/// A value of an enum.
#[derive(Debug, Clone, PartialEq)]
pub struct Variant {
    /// The value on the wire.
    pub value: String,
    /// Its Rust name.
    pub ident: String,
}

/// A member of a union.
#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    /// Its Rust name.
    pub ident: String,
    /// Its shape.
    pub shape: Shape,
    /// The values of the union's tag field that choose it.
    pub tags: Vec<String>,
}

/// One of several whole numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct IntegerEnum {
    /// Its documentation.
    pub docs: String,
    /// The Rust name and value of each.
    pub variants: Vec<(String, i64)>,
}
