//! Reads and writes generated structs from a table of their fields.
//!
//! serde's derive writes a visitor for each struct, and the compiler copies it for each deserializer. For a contract with
//! thousands of structs that is most of the build. Here a struct only lends its fields, and one visitor fills them all.

mod read;
mod write;

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

pub use read::read;

use crate::{Date, DateTime, Nullable, Object, Secret, Uuid};

/// A generated struct's name, and the wire name and rule of each of its fields.
pub type Layout = (&'static str, &'static [(&'static str, Rule)]);

/// What it means for a field to have no value.
#[derive(Clone, Copy, PartialEq)]
pub struct Rule {
    required: bool,
    written_as_null: bool,
    blank_is_null: bool,
}

impl Rule {
    /// It must be there.
    pub const REQUIRED: Self = Self { required: true, ..Self::OPTIONAL };
    /// With no value it is left out.
    pub const OPTIONAL: Self = Self { required: false, written_as_null: false, blank_is_null: false };
    /// With no value it is written as `null`.
    pub const OR_NULL: Self = Self { written_as_null: true, ..Self::OPTIONAL };

    /// The same, for an optional time or id that a server may leave as `""`.
    #[must_use]
    pub const fn or_blank(self) -> Self {
        Self { blank_is_null: true, ..self }
    }
}

/// A generated struct. Past its last field, both methods give the object of undeclared ones.
pub trait Record {
    /// Its fields.
    fn layout(&self) -> &'static Layout;
    /// The field at this position of the layout.
    fn field(&self, at: usize) -> &dyn Data;
    /// The same, to be filled.
    fn field_mut(&mut self, at: usize) -> &mut dyn Data;
}

/// Whatever a field can hold.
pub trait Data {
    /// Itself, to be written.
    fn view(&self) -> View<'_>;
    /// Itself, to be filled.
    fn place(&mut self) -> Place<'_>;
}

/// A value to write.
#[allow(missing_docs)]
pub enum View<'a> {
    Absent,
    Text(&'a str),
    Json(Cow<'a, Value>),
    Object(&'a Object),
    List(Box<dyn Iterator<Item = &'a dyn Data> + 'a>),
    Map(Box<dyn Iterator<Item = (&'a String, &'a dyn Data)> + 'a>),
    Record(&'a dyn Record),
    Unwritable(serde_json::Error),
}

/// A value to fill.
#[allow(missing_docs)]
pub enum Place<'a> {
    Text(&'a mut String),
    Any(&'a mut Value),
    Json(&'a mut dyn FromJson),
    Object(&'a mut Object),
    Optional(&'a mut dyn Container),
    List(&'a mut dyn Container),
    Map(&'a mut dyn Container),
    Record(&'a mut dyn Record),
}

impl View<'_> {
    /// A value that serde writes.
    pub fn of(value: &impl Serialize) -> Self {
        serde_json::to_value(value).map_or_else(Self::Unwritable, |value| Self::Json(Cow::Owned(value)))
    }
}

/// A value that serde reads.
pub trait FromJson {
    /// Becomes `value`.
    fn set(&mut self, value: Value) -> serde_json::Result<()>;
}

impl<T: DeserializeOwned> FromJson for T {
    fn set(&mut self, value: Value) -> serde_json::Result<()> {
        T::deserialize(value).map(|read| *self = read)
    }
}

/// An option, a list or a map.
pub trait Container {
    /// Becomes `null`, or empty.
    fn empty(&mut self);
    /// A new value in it. Only a map uses `key`.
    fn add(&mut self, key: String) -> &mut dyn Data;
}

macro_rules! data {
    ($([$($generics:tt)*] $kind:ty: $it:ident => $view:expr, $place:expr;)*) => {$(
        impl<$($generics)*> Data for $kind {
            fn view(&self) -> View<'_> {
                let $it = self;
                $view
            }
            fn place(&mut self) -> Place<'_> {
                let $it = self;
                $place
            }
        }
    )*};
}

data! {
    [] String: it => View::Text(it), Place::Text(it);
    [] DateTime: it => View::Text(&it.0), Place::Text(&mut it.0);
    [] Secret: it => View::Text(&it.0), Place::Text(&mut it.0);
    [] Value: it => View::Json(Cow::Borrowed(it)), Place::Any(it);
    [] Object: it => View::Object(it), Place::Object(it);
    [] bool: it => View::of(it), Place::Json(it);
    [] i64: it => View::of(it), Place::Json(it);
    [] u64: it => View::of(it), Place::Json(it);
    [] f64: it => View::of(it), Place::Json(it);
    [] Date: it => View::of(it), Place::Json(it);
    [] Uuid: it => View::of(it), Place::Json(it);
    [T: Data] Box<T>: it => T::view(it), T::place(it);
    [T: Data + Default] Option<T>: it => it.as_ref().map_or(View::Absent, T::view), Place::Optional(it);
    [T: Data + Default] Vec<T>: it => View::List(Box::new(it.iter().map(|item| item as _))), Place::List(it);
    [T: Data + Default] IndexMap<String, T>:
        it => View::Map(Box::new(it.iter().map(|(key, item)| (key, item as _)))), Place::Map(it);
    [T: Data + Default] Nullable<T>: it => match it {
        Nullable::Absent => View::Absent,
        Nullable::Null => View::Json(Cow::Owned(Value::Null)),
        Nullable::Value(value) => value.view(),
    }, Place::Optional(it);
}

impl<T: Data + Default> Container for Option<T> {
    fn empty(&mut self) {
        *self = None;
    }

    fn add(&mut self, _: String) -> &mut dyn Data {
        self.insert(T::default())
    }
}

impl<T: Data + Default> Container for Nullable<T> {
    fn empty(&mut self) {
        *self = Self::Null;
    }

    fn add(&mut self, _: String) -> &mut dyn Data {
        *self = Self::Value(T::default());
        let Self::Value(value) = self else { unreachable!("it was just set") };
        value
    }
}

impl<T: Data + Default> Container for Vec<T> {
    fn empty(&mut self) {
        self.clear();
    }

    fn add(&mut self, _: String) -> &mut dyn Data {
        self.push_mut(T::default())
    }
}

impl<T: Data + Default> Container for IndexMap<String, T> {
    fn empty(&mut self) {
        self.clear();
    }

    fn add(&mut self, key: String) -> &mut dyn Data {
        self.entry(key).insert_entry(T::default()).into_mut()
    }
}

/// Gives a generated struct with an `extra` field its conversions to and from JSON.
#[doc(hidden)]
#[macro_export]
macro_rules! record {
    ($name:ident $(, $at:literal $field:ident = $wire:literal $rule:ident $($blank:ident)?)*) => {
        impl $crate::record::Record for $name {
            #[inline]
            fn layout(&self) -> &'static $crate::record::Layout {
                &const { (stringify!($name), &[$(($wire, $crate::record::Rule::$rule$(.$blank())?)),*] as _) }
            }
            #[inline]
            fn field(&self, at: usize) -> &dyn $crate::record::Data {
                match at { $($at => &self.$field,)* _ => &self.extra }
            }
            #[inline]
            fn field_mut(&mut self, at: usize) -> &mut dyn $crate::record::Data {
                match at { $($at => &mut self.$field,)* _ => &mut self.extra }
            }
        }
        $crate::data_of!($name, it => $crate::record::View::Record(it), Record);
        impl $crate::serde::Serialize for $name {
            fn serialize<S: $crate::serde::Serializer>(&self, to: S) -> ::std::result::Result<S::Ok, S::Error> {
                $crate::serde::Serialize::serialize(self as &dyn $crate::record::Data, to)
            }
        }
        impl<'de> $crate::serde::Deserialize<'de> for $name {
            fn deserialize<D: $crate::serde::Deserializer<'de>>(from: D) -> ::std::result::Result<Self, D::Error> {
                $crate::record::read(from)
            }
        }
    };
}

/// Lets a field hold a generated type.
#[doc(hidden)]
#[macro_export]
macro_rules! data_of {
    ($name:ident, $it:ident => $view:expr, $place:ident) => {
        impl $crate::record::Data for $name {
            #[inline]
            fn view(&self) -> $crate::record::View<'_> {
                let $it = self;
                $view
            }
            #[inline]
            fn place(&mut self) -> $crate::record::Place<'_> {
                $crate::record::Place::$place(self)
            }
        }
    };
}
