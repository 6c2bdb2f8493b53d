//! Shorthands for building the SDK's models.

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

/// The contract's `{data, has_more, next_cursor}` model for a listing, with each row passed through `$map`.
macro_rules! paged {
    ($name:ident, $listing:expr, $map:expr) => {{
        let listing = $listing;
        let rows = listing.rows.into_iter().map($map).collect::<$crate::Result<Vec<_>>>()?;
        model!($name { data: rows, has_more: listing.next.is_some(), next_cursor?: listing.next })
    }};
}
