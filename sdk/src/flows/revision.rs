//! How an installation's document differs from the contract in what one route takes.

use beakr_runtime::{Body, Field, Kind, Location, Operation, Shape};

/// How deep into a body limits are compared. It also ends a shape that holds itself.
const MAX_DEPTH: usize = 6;

/// One operation of the contract, as an installation has it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Revision {
    /// `None` where nothing differs.
    pub operation: Option<&'static Operation>,
    /// How many values have other limits, patterns or choices.
    pub limits: usize,
    /// How many query parameters and body fields the contract lacks.
    pub added: usize,
}

impl Revision {
    /// `ours` with the limits and the further inputs of `theirs`. Its own inputs keep their places.
    pub fn between(ours: &Operation, theirs: &Operation) -> Self {
        let is_new = |field: &&Field| field.location != Location::Path && ours.input(field.name).is_none();
        let added = Vec::from_iter(theirs.inputs.iter().filter(is_new).map(|it| Field { required: false, ..*it }));
        let mut limits = 0;
        let inputs = fields(ours.inputs, theirs.inputs, 0, &mut limits);
        let operation = (limits > 0 || !added.is_empty()).then(|| {
            let body = ours.body.map(|body| match body.shape.resolved() {
                Kind::Object { fields: own, closed } => {
                    let mut fields = fields(own, theirs.inputs, 0, &mut 0);
                    fields.extend(added.iter().filter(|field| field.location.in_body()));
                    Body { shape: Shape { kind: Kind::Object { fields: fields.leak(), closed }, ..body.shape }, ..body }
                }
                _ => body,
            });
            &*Box::leak(Box::new(Operation { inputs: [&inputs[..], &added].concat().leak(), body, ..*ours }))
        });
        Self { operation, limits, added: added.len() }
    }
}

fn fields(ours: &[Field], theirs: &[Field], depth: usize, changes: &mut usize) -> Vec<Field> {
    let revised = ours.iter().map(|own| {
        let is_nested = |field: &Field| matches!(field.location, Location::Within(_));
        let same = theirs.iter().find(|field| field.name == own.name && is_nested(field) == is_nested(own));
        Field { shape: same.map_or(own.shape, |same| shape(own.shape, &same.shape, depth, changes)), ..*own }
    });
    revised.collect()
}

/// `ours` with the limits of `theirs`, if both are of one type.
fn shape(ours: Shape, theirs: &Shape, depth: usize, changes: &mut usize) -> Shape {
    let before = *changes;
    let kind = match (ours.resolved(), theirs.resolved()) {
        _ if depth > MAX_DEPTH => return ours,
        (Kind::String | Kind::Enum(_), kind @ (Kind::String | Kind::Enum(_))) => kind,
        (kind @ (Kind::Integer | Kind::Number), Kind::Integer | Kind::Number) => kind,
        (Kind::List(own), Kind::List(item)) => Kind::List(Box::leak(Box::new(shape(*own, item, depth + 1, changes)))),
        (Kind::Object { fields: own, closed }, Kind::Object { fields: others, .. }) => {
            Kind::Object { fields: fields(own, others, depth + 1, changes).leak(), closed }
        }
        _ => return ours,
    };
    let limits = |shape: &Shape| {
        let mut values = if let Kind::Enum(values) = shape.resolved() { values.to_vec() } else { Vec::new() };
        values.sort_unstable();
        (shape.min, shape.above_min, shape.max, shape.below_max, shape.pattern, values)
    };
    *changes += usize::from(limits(&ours) != limits(theirs));
    let Shape { nullable, format, default, .. } = ours;
    if *changes == before { ours } else { Shape { kind, nullable, format, default, ..*theirs } }
}
