//! Chooses the member of a generated union that a value is, and marks a member as itself when it is sent.

use serde::{Serialize, Serializer, de::DeserializeOwned, ser::Error};
use serde_json::Value;

use crate::lenient::Lenient;

/// What tells one member from the others. For a list, it describes the items. Values are written as JSON.
#[derive(Debug, Clone, Copy)]
pub struct Member {
    /// The fields that it declares.
    fields: &'static [&'static str],
    /// The values that each of its enum fields takes.
    choices: &'static [(&'static str, &'static [&'static str])],
    /// The fields whose value is what makes it this member, and the values that do.
    tags: &'static [(&'static str, &'static [&'static str])],
    /// The values that it takes, if it is an enum itself.
    values: &'static [&'static str],
    read: bool,
}

impl Member {
    /// A member with these marks.
    pub const fn new(
        fields: &'static [&'static str],
        choices: &'static [(&'static str, &'static [&'static str])],
        tags: &'static [(&'static str, &'static [&'static str])],
        values: &'static [&'static str],
    ) -> Self {
        Self { fields, choices, tags, values, read: true }
    }

    /// The same member, for one that is only sent: a union that holds itself would be tried for ever on one value.
    #[must_use]
    pub const fn never_read(self) -> Self {
        Self { read: false, ..self }
    }

    /// How many unlisted values and undeclared keys `value` has; `None` if a tag says that it is something else.
    fn distance(&self, value: &Value) -> Option<(usize, usize)> {
        let unlisted = |(name, values): &&(&str, &[&str])| is_unlisted(&value[name], values);
        match value {
            _ if !self.read => None,
            Value::Array(items) => items.iter().try_fold((0, 0), |sum, item| {
                self.distance(item).map(|distance| (sum.0 + distance.0, sum.1 + distance.1))
            }),
            Value::Object(_) if self.tags.iter().any(|tag| unlisted(&tag)) => None,
            // A map or a union, which is the next best thing to a struct that declares every key.
            Value::Object(_) if self.fields.is_empty() => Some((0, 1)),
            Value::Object(map) => {
                let undeclared = map.keys().filter(|key| !self.fields.contains(&key.as_str())).count();
                Some((self.choices.iter().filter(unlisted).count(), 2 * undeclared))
            }
            _ => Some((usize::from(is_unlisted(value, self.values)), 0)),
        }
    }

    fn mark(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.mark(item)),
            Value::Object(map) => {
                for (name, values) in self.tags {
                    if map.get(*name).is_none_or(|tag| tag.is_null() || tag == "") {
                        map.extend(values.first().and_then(|tag| Some(((*name).into(), tag.parse().ok()?))));
                    }
                }
            }
            _ => {}
        }
    }
}

fn is_unlisted(value: &Value, listed: &[&str]) -> bool {
    !value.is_null() && !listed.is_empty() && !listed.contains(&value.to_string().as_str())
}

/// A member, and the function that decodes a value as it.
pub type Candidate<U> = (Member, fn(&Value) -> Option<U>);

/// The nearest member that `value` decodes as, and of equals the first.
pub fn choose<U>(value: &Value, members: &[Candidate<U>]) -> Option<U> {
    let mut ranked: Vec<_> =
        members.iter().filter_map(|(member, decode)| Some((member.distance(value)?, decode))).collect();
    ranked.sort_by_key(|(distance, _)| *distance);
    ranked.into_iter().find_map(|(_, decode)| decode(value))
}

/// `value` as one member's type.
pub fn decode<T: DeserializeOwned>(value: &Value) -> Option<T> {
    if value.is_null() { T::deserialize(value).ok() } else { T::deserialize(Lenient(value)).ok() }
}

/// Writes `held` with any tag of `member` that it lacks: without one, a server takes it for another member.
pub fn write<S: Serializer>(held: &impl Serialize, member: &Member, to: S) -> Result<S::Ok, S::Error> {
    let mut value = serde_json::to_value(held).map_err(S::Error::custom)?;
    member.mark(&mut value);
    value.serialize(to)
}

/// Gives a generated union with an `Unrecognized(Value)` variant its conversions to and from JSON.
#[doc(hidden)]
#[macro_export]
macro_rules! marked_union {
    ($name:ident $(, $index:literal $variant:ident = $member:expr => $decode:expr)*) => {
        impl $name {
            const __MEMBERS: &[$crate::union::Candidate<Self>] =
                &[$(($member, |value| $decode(value).map(Self::$variant))),*];
        }
        $crate::data_of!($name, it => $crate::record::View::of(it), Json);
        impl ::std::default::Default for $name {
            #[inline]
            fn default() -> Self {
                Self::Unrecognized($crate::Value::Null)
            }
        }
        impl $crate::serde::Serialize for $name {
            fn serialize<S: $crate::serde::Serializer>(&self, to: S) -> ::std::result::Result<S::Ok, S::Error> {
                match self {
                    $(Self::$variant(held) => $crate::union::write(held, &Self::__MEMBERS[$index].0, to),)*
                    Self::Unrecognized(value) => $crate::serde::Serialize::serialize(value, to),
                }
            }
        }
        impl<'de> $crate::serde::Deserialize<'de> for $name {
            fn deserialize<D: $crate::serde::Deserializer<'de>>(from: D) -> ::std::result::Result<Self, D::Error> {
                let value = <$crate::Value as $crate::serde::Deserialize>::deserialize(from)?;
                let chosen = $crate::union::choose(&value, Self::__MEMBERS);
                ::std::result::Result::Ok(chosen.unwrap_or_else(|| Self::Unrecognized(value)))
            }
        }
    };
}
