//! Fills a value in place from any deserializer.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;

use super::{Container, Data, Place, Record};

/// The value that `from` holds.
pub fn read<'de, T: Data + Default, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    let mut value = T::default();
    value.place().deserialize(from)?;
    Ok(value)
}

impl<'de> DeserializeSeed<'de> for Place<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        match self {
            Self::Text(text) => *text = Deserialize::deserialize(from)?,
            Self::Object(object) => *object = Deserialize::deserialize(from)?,
            Self::Any(value) => *value = Deserialize::deserialize(from)?,
            Self::Json(value) => value.set(Value::deserialize(from)?).map_err(D::Error::custom)?,
            Self::Optional(option) => from.deserialize_option(Optional(option))?,
            Self::List(list) => from.deserialize_seq(List(list))?,
            Self::Map(map) => from.deserialize_map(Map(map))?,
            Self::Record(record) => from.deserialize_map(Fields(record))?,
        }
        Ok(())
    }
}

struct Optional<'a>(&'a mut dyn Container);

impl<'de> Visitor<'de> for Optional<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value or null")
    }

    fn visit_none<E>(self) -> Result<(), E> {
        self.0.empty();
        Ok(())
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.visit_none()
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        self.0.add(String::new()).place().deserialize(from)
    }
}

struct List<'a>(&'a mut dyn Container);

impl<'de> Visitor<'de> for List<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.empty();
        while items.next_element_seed(Item(self.0))?.is_some() {}
        Ok(())
    }
}

/// Adds to a list only once there is an item to read.
struct Item<'a>(&'a mut dyn Container);

impl<'de> DeserializeSeed<'de> for Item<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        self.0.add(String::new()).place().deserialize(from)
    }
}

struct Map<'a>(&'a mut dyn Container);

impl<'de> Visitor<'de> for Map<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.0.empty();
        while let Some(key) = entries.next_key()? {
            entries.next_value_seed(self.0.add(key).place())?;
        }
        Ok(())
    }
}

/// A key, borrowed from the input where it can be.
#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct Fields<'a>(&'a mut dyn Record);

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "struct {}", self.0.layout().0)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let (_, fields) = self.0.layout();
        let mut seen = vec![false; fields.len()];
        while let Some(Key(key)) = entries.next_key()? {
            let Some(at) = fields.iter().position(|(name, _)| *name == key) else {
                let Place::Object(extra) = self.0.field_mut(fields.len()).place() else { continue };
                extra.insert(key.into(), entries.next_value()?);
                continue;
            };
            seen[at] = true;
            let place = self.0.field_mut(at).place();
            if fields[at].1.blank_is_null {
                let value: Value = entries.next_value()?;
                place.deserialize(if value == "" { Value::Null } else { value }).map_err(A::Error::custom)?;
            } else {
                entries.next_value_seed(place)?;
            }
        }
        let missing = fields.iter().zip(seen).find(|((_, rule), seen)| rule.required && !seen);
        missing.map_or(Ok(()), |((name, _), _)| Err(A::Error::missing_field(name)))
    }
}
