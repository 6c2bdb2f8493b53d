//! Two shorthands: building one of the SDK's models, and reading a row into a struct.

/// A struct literal for a model, which is `#[non_exhaustive]`. `field?: option` sets it only if there is a value.
macro_rules! model {
    (@set $model:ident) => {};
    (@set $model:ident $field:ident ?: $value:expr $(, $($rest:tt)*)?) => {
        if let Some(value) = $value {
            $model = $model.$field(value);
        }
        model!(@set $model $($($rest)*)?);
    };
    (@set $model:ident $field:ident : $value:expr $(, $($rest:tt)*)?) => {
        $model = $model.$field($value);
        model!(@set $model $($($rest)*)?);
    };
    ($name:ident { $($fields:tt)* }) => {{
        let mut model = ::beakr_sdk::models::$name::default();
        model!(@set model $($fields)*);
        model
    }};
}

/// Declares a struct that is read from the columns with its fields' names.
macro_rules! record {
    ($(#[$about:meta])* $visibility:vis struct $name:ident { $($(#[$note:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$about])*
        $visibility struct $name { $($(#[$note])* pub $field: $kind,)* }

        impl $crate::store::Record for $name {
            fn read(row: &::rusqlite::Row<'_>) -> ::rusqlite::Result<Self> {
                Ok(Self { $($field: row.get(stringify!($field))?,)* })
            }
        }
    };
}
