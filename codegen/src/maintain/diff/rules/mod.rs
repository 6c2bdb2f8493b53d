//! The rules, one family a file. An id never changes once it is released.

pub(super) mod access;
pub(super) mod bodies;
pub(super) mod conditions;
pub(super) mod declared;
pub(super) mod defaults;
pub(super) mod discriminators;
pub(super) mod fields;
pub(super) mod formats;
pub(super) mod lifecycle;
pub(super) mod limits;
pub(super) mod lists;
mod media;
pub(super) mod methods;
pub(super) mod models;
pub(super) mod objects;
pub(super) mod operations;
pub(super) mod parameters;
pub(super) mod remainder;
pub(super) mod replies;
mod rule;
pub(super) mod schemes;
pub(super) mod servers;
pub(super) mod types;
pub(super) mod undecided;
pub(super) mod values;
pub(super) mod wording;

pub use rule::Rule;
pub(super) use rule::{Direction, Place, Sink, input_path};

/// Every rule.
pub fn all() -> Vec<Rule> {
    [
        operations::RULES,
        lifecycle::RULES,
        servers::RULES,
        schemes::RULES,
        access::RULES,
        parameters::RULES,
        bodies::RULES,
        media::RULES,
        replies::RULES,
        fields::RULES,
        objects::RULES,
        discriminators::RULES,
        lists::RULES,
        types::RULES,
        values::RULES,
        limits::RULES,
        formats::RULES,
        conditions::RULES,
        defaults::RULES,
        undecided::RULES,
        methods::RULES,
        models::RULES,
        declared::RULES,
        wording::RULES,
        remainder::RULES,
    ]
    .concat()
}
