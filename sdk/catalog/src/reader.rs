//! Reads each record when it is first used. What has been read lasts as long as the process.

use std::{
    any::{Any, TypeId},
    borrow::Cow,
    collections::BTreeMap,
    fmt,
    ops::Deref,
    sync::{Mutex, OnceLock, PoisonError},
};

use serde_json::Value;

use crate::lines;

/// Where records are kept, other than in a text.
pub trait Records: Sync {
    /// The JSON of the record at `key`.
    fn get(&self, key: &str) -> Option<String>;
}

/// What can be made of a record, or of a part of one.
pub trait Load: Sized + Send + Sync + 'static {
    /// `None` if `value` is not one of these. A field that a record leaves out is `null`.
    fn load(value: &Value, from: &'static Reader) -> Option<Self>;

    /// The same, for the record at `key`.
    fn at(key: &str, from: &'static Reader) -> Option<Self> {
        from.part(&from.record(key)?)
    }
}

enum Source {
    Text(&'static str),
    Kept(&'static dyn Records),
}

type Shared = BTreeMap<(TypeId, String), &'static (dyn Any + Send + Sync)>;

/// One catalog.
pub struct Reader {
    source: Source,
    below: Option<&'static Reader>,
    shared: Mutex<Shared>,
}

impl Reader {
    /// Reads the text of a [`Writer`](crate::Writer). What that lacks is looked for `below`.
    pub const fn embedded(text: &'static str, below: Option<&'static Self>) -> Self {
        Self { source: Source::Text(text), below, shared: Mutex::new(BTreeMap::new()) }
    }

    /// Reads `records`.
    pub const fn of(records: &'static dyn Records) -> Self {
        Self { source: Source::Kept(records), below: None, shared: Mutex::new(BTreeMap::new()) }
    }

    /// The record at `key`, which the generator is known to have written.
    pub fn get<T: Load>(&'static self, key: &str) -> &'static T {
        self.find(key).unwrap_or_else(|| panic!("the catalog has no sound record `{key}`. To fix: generate it again"))
    }

    /// The record at `key`, if there is one. It is read only once.
    pub fn find<T: Load>(&'static self, key: &str) -> Option<&'static T> {
        let shared = || self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let name = (TypeId::of::<T>(), key.to_owned());
        let known = shared().get(&name).copied();
        let value = match known {
            Some(known) => known,
            // With no lock held, since one record leads to others.
            None => {
                let made: &'static T = Box::leak(Box::new(T::at(key, self)?));
                *shared().entry(name).or_insert(made)
            }
        };
        value.downcast_ref()
    }

    /// Whether there is a record at `key`.
    pub fn has(&self, key: &str) -> bool {
        self.record(key).is_some()
    }

    /// A part of a record, which may stand for another record.
    pub fn part<T: Load>(&'static self, value: &Value) -> Option<T> {
        lines::referred(value).map_or_else(|| T::load(value, self), |key| T::at(key, self))
    }

    fn record(&self, key: &str) -> Option<Value> {
        let own = match self.source {
            Source::Text(text) => lines::find(text, key).map(Cow::from),
            Source::Kept(records) => records.get(key).map(Cow::from),
        };
        own.map_or_else(|| self.below?.record(key), |json| serde_json::from_str(&json).ok())
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}

/// A record that is read when it is first looked into. Only through one can a record lead back to itself.
pub struct Lazy<T: 'static> {
    place: Option<(&'static Reader, String)>,
    value: OnceLock<&'static T>,
}

impl<T> Lazy<T> {
    /// One that stands in no catalog.
    pub fn ready(value: T) -> &'static Self {
        Box::leak(Box::new(Self { place: None, value: OnceLock::from(&*Box::leak(Box::new(value))) }))
    }
}

impl<T: Load> Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.get_or_init(|| {
            let (reader, key) = self.place.as_ref().expect("one with no place has its value");
            reader.get(key)
        })
    }
}

impl<T: Load> Load for Lazy<T> {
    fn load(_: &Value, _: &'static Reader) -> Option<Self> {
        None
    }

    fn at(key: &str, from: &'static Reader) -> Option<Self> {
        Some(Self { place: Some((from, key.into())), value: OnceLock::new() })
    }
}

impl<T> fmt::Debug for Lazy<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lazy").field(&self.place.as_ref().map(|(_, key)| key)).finish()
    }
}
