//! Writes a value to any serializer.

use std::cell::Cell;

use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeMap},
};

use super::{Data, View};

impl Serialize for dyn Data + '_ {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Once(Cell::new(self.view())).serialize(to)
    }
}

/// A view that is used up by being written. A union's is costly to make, so none is made twice.
struct Once<'a>(Cell<View<'a>>);

impl Serialize for Once<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0.replace(View::Absent) {
            View::Absent => to.serialize_none(),
            View::Text(text) => to.serialize_str(text),
            View::Json(value) => value.serialize(to),
            View::Object(object) => object.serialize(to),
            View::List(items) => to.collect_seq(items),
            View::Map(entries) => to.collect_map(entries),
            View::Unwritable(cause) => Err(S::Error::custom(cause)),
            View::Record(record) => {
                let ((_, fields), mut map) = (record.layout(), to.serialize_map(None)?);
                for (at, (name, rule)) in fields.iter().enumerate() {
                    let view = record.field(at).view();
                    if rule.written_as_null || !matches!(view, View::Absent) {
                        map.serialize_entry(name, &Once(Cell::new(view)))?;
                    }
                }
                if let View::Object(extra) = record.field(fields.len()).view() {
                    extra.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
                }
                map.end()
            }
        }
    }
}
