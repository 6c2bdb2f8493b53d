//! An operation that can be told from others before its record is read.

use std::{fmt, ops::Deref, sync::OnceLock};

use serde_json::Value;

use crate::{Load, Operation, Reader};

/// The name and route of an operation. It dereferences to the whole [`Operation`], which is then read.
pub struct Described {
    /// The pinned name, `area.method`.
    pub id: &'static str,
    /// The HTTP method, in upper case.
    pub method: &'static str,
    /// The path template, with `{name}` for each path parameter.
    pub path: &'static str,
    catalog: &'static Reader,
    whole: OnceLock<&'static Operation>,
}

impl Described {
    /// The operation `id` of `catalog`.
    pub const fn new(catalog: &'static Reader, id: &'static str, method: &'static str, path: &'static str) -> Self {
        Self { id, method, path, catalog, whole: OnceLock::new() }
    }

    /// All that the catalog says of it.
    pub fn whole(&self) -> &'static Operation {
        self.whole.get_or_init(|| self.catalog.get(self.id))
    }

    /// Whether both name the same method and path template.
    pub fn shares_route(&self, other: &impl Routed) -> bool {
        self.route() == other.route()
    }
}

impl Deref for Described {
    type Target = Operation;

    fn deref(&self) -> &Operation {
        self.whole()
    }
}

impl Load for Described {
    fn load(value: &Value, from: &'static Reader) -> Option<Self> {
        Some(Self::new(from, from.part(&value[0])?, from.part(&value[1])?, from.part(&value[2])?))
    }
}

impl fmt::Debug for Described {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} {})", self.id, self.method, self.path)
    }
}

/// An operation, read or not.
pub trait Routed {
    /// Its method and path template.
    fn route(&self) -> (&str, &str);
}

impl Routed for Described {
    fn route(&self) -> (&str, &str) {
        (self.method, self.path)
    }
}

impl Routed for Operation {
    fn route(&self) -> (&str, &str) {
        (self.method, self.path)
    }
}

impl<T: Routed> Routed for &T {
    fn route(&self) -> (&str, &str) {
        T::route(self)
    }
}

impl Operation {
    /// Whether both name the same method and path template.
    pub fn shares_route(&self, other: &impl Routed) -> bool {
        self.route() == other.route()
    }
}
