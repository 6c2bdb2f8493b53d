//! Copying between two places takes three things: this side, that side, and what both were at the last copy.
//!
//! Only what changed here since then is copied. Where both sides changed, both are kept.

mod ancestry;
mod apply;
mod changes;
mod compare;
mod moves;
mod record;

pub(crate) use self::{
    changes::check_conflicts,
    compare::{Absence, Cause, Claim, Comparison, Sides},
    record::{Copies, Record},
};
pub use self::{
    changes::{Action, Change},
    record::forget_local,
};

/// Which side of a copy differs from what it was at the last one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Changed {
    /// There is nothing to do.
    Neither,
    /// This side may replace the other.
    Here,
    /// The other side stays as it is.
    There,
    /// Neither may replace the other.
    Both,
}

/// The rule. `None` is a side that lacks the thing, or as `base` a thing that was never copied.
pub fn changed<H: PartialEq + ?Sized, T: PartialEq + ?Sized>(
    base: Option<(&H, &T)>,
    here: Option<&H>,
    there: Option<&T>,
) -> Changed {
    let (was_here, was_there) = base.unzip();
    match (here != was_here, there != was_there) {
        (false, false) => Changed::Neither,
        (true, false) => Changed::Here,
        (false, true) => Changed::There,
        (true, true) => Changed::Both,
    }
}
