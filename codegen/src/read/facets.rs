//! One flat view of a schema, whichever of its forms `openapiv3` chose.

use openapiv3::{AdditionalProperties, ReferenceOr, Schema, SchemaKind, Type, VariantOrUnknownOrEmpty};
use serde::Serialize;
use serde_json::Value;

use crate::model::Limits;

/// A schema, or the name of a component.
#[derive(Clone, Copy)]
pub(super) enum Node<'a> {
    Inline(&'a Schema),
    Component(&'a str),
}

impl<'a, S: std::borrow::Borrow<Schema>> From<&'a ReferenceOr<S>> for Node<'a> {
    fn from(schema: &'a ReferenceOr<S>) -> Self {
        match schema {
            ReferenceOr::Reference { reference } => Self::Component(reference),
            ReferenceOr::Item(schema) => Self::Inline(schema.borrow()),
        }
    }
}

#[derive(Default)]
pub(super) struct Facets<'a> {
    pub type_name: Option<&'a str>,
    pub limits: Limits,
    /// `enum`, less `null`.
    pub values: Vec<Value>,
    pub properties: Vec<(&'a str, Node<'a>)>,
    pub required: &'a [String],
    pub additional: Option<&'a AdditionalProperties>,
    pub items: Option<Node<'a>>,
    pub all_of: Vec<Node<'a>>,
    /// `oneOf` and `anyOf`, which decode alike.
    pub either: Vec<Node<'a>>,
}

impl<'a> Facets<'a> {
    pub fn of(schema: &'a Schema) -> Self {
        let nodes = |members: &'a [ReferenceOr<Schema>]| members.iter().map(Node::from).collect();
        let typed = |name, limits| Self { type_name: Some(name), limits, ..Self::default() };
        let properties = |all: &'a indexmap::IndexMap<String, ReferenceOr<Box<Schema>>>| {
            all.iter().map(|(name, schema)| (name.as_str(), schema.into())).collect()
        };
        match &schema.schema_kind {
            SchemaKind::OneOf { one_of: members } | SchemaKind::AnyOf { any_of: members } => {
                Self { either: nodes(members), ..Self::default() }
            }
            SchemaKind::AllOf { all_of } => Self { all_of: nodes(all_of), ..Self::default() },
            SchemaKind::Not { .. } => Self::default(),
            SchemaKind::Type(Type::Boolean(t)) => {
                Self { values: values(&t.enumeration), ..typed("boolean", Limits::default()) }
            }
            SchemaKind::Type(Type::String(t)) => {
                let limits = Limits {
                    pattern: t.pattern.clone(),
                    format: format(&t.format),
                    ..sizes(t.min_length, t.max_length)
                };
                Self { values: values(&t.enumeration), ..typed("string", limits) }
            }
            SchemaKind::Type(Type::Integer(t)) => {
                let range = range(
                    t.minimum.map(|n| n as f64),
                    t.maximum.map(|n| n as f64),
                    t.exclusive_minimum,
                    t.exclusive_maximum,
                );
                let limits =
                    Limits { format: format(&t.format), multiple_of: t.multiple_of.map(|n| n as f64), ..range };
                Self { values: values(&t.enumeration), ..typed("integer", limits) }
            }
            SchemaKind::Type(Type::Number(t)) => {
                let range = range(t.minimum, t.maximum, t.exclusive_minimum, t.exclusive_maximum);
                let limits = Limits { format: format(&t.format), multiple_of: t.multiple_of, ..range };
                Self { values: values(&t.enumeration), ..typed("number", limits) }
            }
            SchemaKind::Type(Type::Array(t)) => {
                let limits = Limits { unique_items: t.unique_items, ..sizes(t.min_items, t.max_items) };
                Self { items: t.items.as_ref().map(Node::from), ..typed("array", limits) }
            }
            SchemaKind::Type(Type::Object(t)) => Self {
                properties: properties(&t.properties),
                required: &t.required,
                additional: t.additional_properties.as_ref(),
                ..typed("object", sizes(t.min_properties, t.max_properties))
            },
            SchemaKind::Any(t) => {
                let bounds = match t.typ.as_deref() {
                    Some("string") => sizes(t.min_length, t.max_length),
                    Some("array") => sizes(t.min_items, t.max_items),
                    Some("object") => sizes(t.min_properties, t.max_properties),
                    None if t.minimum.or(t.maximum).is_none() => {
                        sizes(t.min_length.or(t.min_items), t.max_length.or(t.max_items))
                    }
                    _ => range(
                        t.minimum,
                        t.maximum,
                        t.exclusive_minimum == Some(true),
                        t.exclusive_maximum == Some(true),
                    ),
                };
                Self {
                    type_name: t.typ.as_deref(),
                    limits: Limits {
                        pattern: t.pattern.clone(),
                        format: t.format.clone(),
                        multiple_of: t.multiple_of,
                        unique_items: t.unique_items == Some(true),
                        ..bounds
                    },
                    values: t.enumeration.iter().filter(|value| !value.is_null()).cloned().collect(),
                    properties: properties(&t.properties),
                    required: &t.required,
                    additional: t.additional_properties.as_ref(),
                    items: t.items.as_ref().map(Node::from),
                    all_of: nodes(&t.all_of),
                    either: t.one_of.iter().chain(&t.any_of).map(Node::from).collect(),
                }
            }
        }
    }

    /// Whether it says anything about the type, rather than only adding a rule such as `required`.
    pub fn is_typed(&self) -> bool {
        self.type_name.is_some()
            || self.items.is_some()
            || self.additional.is_some()
            || !(self.values.is_empty()
                && self.properties.is_empty()
                && self.all_of.is_empty()
                && self.either.is_empty())
    }

    /// The values of a string enum.
    pub fn strings(&self) -> Option<Vec<&str>> {
        let textual = !self.values.is_empty() && matches!(self.type_name, None | Some("string"));
        self.values.iter().map(Value::as_str).collect::<Option<_>>().filter(|_| textual)
    }
}

/// The limits of a value that must keep to both. Where they cannot be joined, `own` wins.
pub(super) fn both(own: Limits, other: Limits) -> Limits {
    let min = own.min.into_iter().chain(other.min).reduce(f64::max);
    let max = own.max.into_iter().chain(other.max).reduce(f64::min);
    Limits {
        min,
        max,
        above_min: [&own, &other].iter().any(|limits| limits.above_min && limits.min == min),
        below_max: [&own, &other].iter().any(|limits| limits.below_max && limits.max == max),
        multiple_of: own.multiple_of.or(other.multiple_of),
        unique_items: own.unique_items || other.unique_items,
        pattern: own.pattern.or(other.pattern),
        format: own.format.or(other.format),
        values: other.values,
    }
}

fn sizes(min: Option<usize>, max: Option<usize>) -> Limits {
    range(min.map(|n| n as f64), max.map(|n| n as f64), false, false)
}

fn range(min: Option<f64>, max: Option<f64>, above_min: bool, below_max: bool) -> Limits {
    Limits { min, max, above_min, below_max, ..Limits::default() }
}

fn values<T: Clone + Into<Value>>(listed: &[Option<T>]) -> Vec<Value> {
    listed.iter().flatten().cloned().map(Into::into).collect()
}

fn format<T: Serialize>(format: &VariantOrUnknownOrEmpty<T>) -> Option<String> {
    serde_json::to_value(format).ok()?.as_str().map(Into::into)
}
