//! How a record spells each kind of value.

use std::time::Duration;

use serde_json::Value;

use crate::{Load, Reader};

macro_rules! scalars {
    ($($name:ty = $read:expr;)*) => {$(
        impl Load for $name {
            fn load(value: &Value, _: &'static Reader) -> Option<Self> {
                let read: fn(&Value) -> Option<Self> = $read;
                read(value)
            }
        }
    )*};
}

scalars! {
    &'static str = |value| Some(value.as_str()?.to_owned().leak());
    bool = |value| value.as_bool().or(value.as_null().map(|()| false));
    char = |value| value.as_str()?.parse().ok();
    f64 = Value::as_f64;
    u64 = Value::as_u64;
    usize = |value| value.as_u64()?.try_into().ok();
    Duration = |value| value.as_u64().map(Duration::from_secs);
    Value = |value| Some(value.clone());
}

impl<T: Load> Load for Option<T> {
    fn load(value: &Value, from: &'static Reader) -> Option<Self> {
        if value.is_null() { Some(None) } else { T::load(value, from).map(Some) }
    }

    fn at(key: &str, from: &'static Reader) -> Option<Self> {
        T::at(key, from).map(Some)
    }
}

impl<A: Load, B: Load> Load for (A, B) {
    fn load(value: &Value, from: &'static Reader) -> Option<Self> {
        Some((from.part(&value[0])?, from.part(&value[1])?))
    }
}

impl<T: Load> Load for &'static [T] {
    fn load(value: &Value, from: &'static Reader) -> Option<Self> {
        Some(value.as_array()?.iter().map(|item| from.part(item)).collect::<Option<Vec<_>>>()?.leak())
    }
}

impl<T: Load> Load for &'static T {
    fn load(value: &Value, from: &'static Reader) -> Option<Self> {
        Some(Box::leak(Box::new(T::load(value, from)?)))
    }

    fn at(key: &str, from: &'static Reader) -> Option<Self> {
        from.find(key)
    }
}

/// Implements [`Load`] for structs, each from an object with a key for each field.
///
/// After a `;` come the fields that no record holds, with their values. A struct that gains a field does not compile
/// until it is listed.
#[macro_export]
macro_rules! load_structs {
    ($($name:ident { $($field:ident),* $(; $($other:ident: $value:expr),*)? })*) => {$(
        impl $crate::Load for $name {
            fn load(value: &$crate::Value, from: &'static $crate::Reader) -> Option<Self> {
                Some(Self { $($field: from.part(&value[stringify!($field)])?,)* $($($other: $value,)*)? })
            }
        }
    )*};
}

/// Implements [`Load`] for enums, each from a variant's name, or from an object with that as its only key.
#[macro_export]
macro_rules! load_enums {
    ($($name:ident { $($variant:ident $(($only:ident))? $({ $($field:ident),* })?),* })*) => {$(
        impl $crate::Load for $name {
            #[allow(unused_variables)]
            fn load(value: &$crate::Value, from: &'static $crate::Reader) -> Option<Self> {
                let _is_complete = |it: Self| match it { $(Self::$variant { .. } => ()),* };
                let name = value.as_str().or_else(|| Some(value.as_object()?.keys().next()?))?;
                match name {
                    $(stringify!($variant) => Some(Self::$variant
                        $(({ let $only = &value[name]; from.part($only)? }))?
                        $({ $($field: from.part(&value[name][stringify!($field)])?),* })?
                    ),)*
                    _ => None,
                }
            }
        }
    )*};
}
