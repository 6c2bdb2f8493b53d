//! Reads `null` as an empty list or map, which is how Go and its like write one.

use serde::{
    Deserializer,
    de::{
        Expected, IntoDeserializer, Visitor,
        value::{MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};
use serde_json::{Error, Value};

/// A JSON value that does so at any depth. Where `null` is allowed it stays `null`.
#[derive(Clone, Copy)]
pub(crate) struct Lenient<'a>(pub &'a Value);

impl<'de> Deserializer<'de> for Lenient<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Array(items) => SeqDeserializer::new(items.iter().map(Lenient)).deserialize_any(visitor),
            Value::Object(fields) => {
                MapDeserializer::new(fields.iter().map(|(key, value)| (key.as_str(), Lenient(value))))
                    .deserialize_any(visitor)
            }
            scalar => scalar.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { Value::Array(Vec::new()).deserialize_any(visitor) } else { self.deserialize_any(visitor) }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        // A generated struct asks for a map too, and must not be made up from nothing.
        if self.0.is_null() && !(&visitor as &dyn Expected).to_string().starts_with("struct") {
            Value::Object(Default::default()).deserialize_any(visitor)
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.0.deserialize_enum(name, variants, visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct tuple
        tuple_struct struct identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Error> for Lenient<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Decodes JSON text. An error names the field that does not fit.
pub(crate) fn decode<T: serde::de::DeserializeOwned>(json: &[u8]) -> Result<T, String> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    match serde_path_to_error::deserialize(&mut reader) {
        Ok(value) => reader.end().map(|()| value).map_err(|cause| cause.to_string()),
        // Only a reply that needs it pays for a second reading.
        Err(cause) if cause.inner().to_string().starts_with("invalid type: null") => {
            let value: Value = serde_json::from_slice(json).map_err(|cause| cause.to_string())?;
            serde_path_to_error::deserialize(Lenient(&value)).map_err(|cause| cause.to_string())
        }
        Err(cause) => Err(cause.to_string()),
    }
}
