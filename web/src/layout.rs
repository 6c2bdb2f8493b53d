//! Places the cards around one card, as two trees that grow sideways from it.
//!
//! The cards that it links to stand on its right, and those that only link to it on its left. Beyond each stand its own
//! neighbours. Every leaf has a row to itself, so no two labels overlap, and the same graph gives the same picture.

pub const BOX_WIDTH: i32 = 176;
pub const BOX_HEIGHT: i32 = 40;
const COLUMN: i32 = BOX_WIDTH + 56;
const ROW: i32 = BOX_HEIGHT + 10;
const MARGIN: i32 = 12;

/// The top left corner of a node's box.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spot {
    pub x: i32,
    pub y: i32,
    /// How many links away from the focus it is.
    pub distance: i32,
}

pub struct Layout {
    /// For each node; none if it is more than two links away.
    pub spots: Vec<Option<Spot>>,
    /// For each node, the one that it hangs from.
    parents: Vec<Option<usize>>,
    pub width: i32,
    pub height: i32,
}

impl Layout {
    /// `edges` lead from one of `count` nodes to another.
    pub fn new(count: usize, focus: usize, edges: &[(usize, usize)]) -> Self {
        let linked = |a, b| edges.contains(&(a, b)) || edges.contains(&(b, a));
        let near = Vec::from_iter((0..count).filter(|node| *node != focus && linked(*node, focus)));
        let parent = |node| match near.contains(&node) {
            true => Some(focus),
            false => near.iter().copied().find(|other| node != focus && linked(node, *other)),
        };
        let parents = Vec::from_iter((0..count).map(parent));
        let children = |of| Vec::from_iter((0..count).filter(|node| parents[*node] == Some(of)));
        let rows = |node| children(node).len().max(1) as i32;

        let mut spots = vec![None; count];
        spots[focus] = Some(Spot { x: 0, y: 0, distance: 0 });
        let (right, left): (Vec<_>, Vec<_>) = near.iter().partition(|node| edges.contains(&(focus, **node)));
        for (side, nodes) in [(1, right), (-1, left)] {
            let mut top = -(nodes.iter().map(|node| rows(*node)).sum::<i32>() - 1) * ROW / 2;
            for node in nodes {
                spots[node] = Some(Spot { x: side * COLUMN, y: top + (rows(node) - 1) * ROW / 2, distance: 1 });
                for (row, child) in (0..).zip(children(node)) {
                    spots[child] = Some(Spot { x: side * 2 * COLUMN, y: top + row * ROW, distance: 2 });
                }
                top += rows(node) * ROW;
            }
        }

        let (left, top) = spots.iter().flatten().fold((0, 0), |(x, y), spot| (spot.x.min(x), spot.y.min(y)));
        let (mut width, mut height) = (0, 0);
        for spot in spots.iter_mut().flatten() {
            (spot.x, spot.y) = (spot.x - left + MARGIN, spot.y - top + MARGIN);
            (width, height) = (width.max(spot.x + BOX_WIDTH + MARGIN), height.max(spot.y + BOX_HEIGHT + MARGIN));
        }
        Self { spots, parents, width, height }
    }

    /// The SVG path of an edge, from the side of one box to the side of the other. Only the edges of the trees have one:
    /// the rest would run through other boxes.
    pub fn curve(&self, (from, to): (usize, usize)) -> Option<String> {
        let is_branch = self.parents[from] == Some(to) || self.parents[to] == Some(from);
        let (from, to) = self.spots[from].zip(self.spots[to]).filter(|_| is_branch)?;
        let (x1, x2) = if from.x < to.x { (from.x + BOX_WIDTH, to.x) } else { (from.x, to.x + BOX_WIDTH) };
        // The edges of one card fan out along its side, so that each arrowhead belongs to one of them.
        let end = |own: Spot, other: Spot| {
            let lean = if own.distance < other.distance { (other.y - own.y) / 7 } else { 0 };
            own.y + BOX_HEIGHT / 2 + lean.clamp(6 - BOX_HEIGHT / 2, BOX_HEIGHT / 2 - 6)
        };
        let (y1, y2, bend) = (end(from, to), end(to, from), (x1 + x2) / 2);
        // It ends level, so that its arrowhead does.
        let level = x2 - (x2 - x1).signum() * 8;
        Some(format!("M{x1} {y1}C{bend} {y1} {bend} {y2} {level} {y2}H{x2}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_boxes_overlap_and_all_are_in_the_picture() {
        // Both directions, a loop, a card with two parents, one three links away, and one with no link.
        let edges = [(0, 0), (0, 1), (1, 0), (0, 2), (3, 0), (1, 4), (1, 5), (2, 5), (6, 3), (7, 3), (7, 8), (1, 2)];
        let layout = Layout::new(10, 0, &edges);
        let distances = Vec::from_iter(layout.spots.iter().map(|spot| spot.map_or(-1, |spot| spot.distance)));
        assert_eq!(distances, [0, 1, 1, 1, 2, 2, 2, 2, -1, -1]);
        let spots = Vec::from_iter(layout.spots.iter().flatten());
        assert!(spots[3].x < spots[0].x && spots[0].x < spots[1].x);
        for (at, a) in spots.iter().enumerate() {
            assert!(a.x > 0 && a.y > 0 && a.x + BOX_WIDTH < layout.width && a.y + BOX_HEIGHT < layout.height);
            assert!(spots[..at].iter().all(|b| (a.x - b.x).abs() > BOX_WIDTH || (a.y - b.y).abs() > BOX_HEIGHT));
        }
    }
}
