//! The statuses and media types with which an operation succeeds.

use super::{Direction, Place, Rule};
use crate::{
    maintain::diff::{Bump, report::code},
    model::{Reply, Shape},
};

const ADDED: Rule = Rule::always("reply-added", Bump::Minor);
const REMOVED: Rule = Rule::always("reply-removed", Bump::Major);
pub(super) const RULES: &[Rule] = &[ADDED, REMOVED];

/// Returns the old and new body of each reply that both sides have.
pub fn check<'a>(place: &mut Place, old: &'a [Reply], new: &'a [Reply]) -> Vec<(&'a Shape, &'a Shape)> {
    place.go(Direction::Reply, "reply".into());
    let twin = |reply: &Reply, among: &'a [Reply]| {
        among.iter().find(|other| (&other.status, &other.media_type) == (&reply.status, &reply.media_type))
    };
    let describe = |reply: &Reply| {
        format!("{} with {}", reply.status, reply.media_type.as_ref().map_or_else(|| "no body".into(), code))
    };
    for lost in old.iter().filter(|reply| twin(reply, new).is_none()) {
        place.report(REMOVED, format!("It no longer answers {}.", describe(lost)));
    }
    for gained in new.iter().filter(|reply| twin(reply, old).is_none()) {
        place.report(ADDED, format!("It may now answer {}.", describe(gained)));
    }
    old.iter().filter_map(|reply| Some((&reply.shape, &twin(reply, new)?.shape))).collect()
}
