//! Puts the boxes of a slide in the order in which a person reads them. A file has them in the order of their making.

/// Boxes that are made by hand overlap a little, so this share of each side does not count.
const MARGIN: f64 = 0.12;
/// A label is thinner than this share of what it labels.
const LABEL_SHARE: f64 = 0.7;
const ACROSS: usize = 0;
const DOWN: usize = 1;

/// Each pair is across and down, in any one unit.
#[derive(Clone, Copy, Default)]
pub struct Area {
    pub start: [f64; 2],
    pub size: [f64; 2],
}

#[derive(Default)]
pub struct TextBox {
    pub text: String,
    pub area: Option<Area>,
    pub is_bold: bool,
    /// The outermost group that it is in.
    pub group: Option<usize>,
}

impl TextBox {
    fn size(&self, axis: usize) -> f64 {
        self.area.unwrap_or_default().size[axis]
    }

    /// Where it is after `share` of its size.
    fn at(&self, axis: usize, share: f64) -> f64 {
        self.area.unwrap_or_default().start[axis] + share * self.size(axis)
    }
}

type Band<'a> = Vec<&'a TextBox>;

/// The text of all of them. Those whose place is not known come first.
pub fn in_reading_order(boxes: &[TextBox]) -> String {
    let (placed, unplaced): (Band<'_>, _) =
        boxes.iter().filter(|it| !it.text.trim().is_empty()).partition(|it| it.area.is_some());
    unplaced.into_iter().chain(ordered(placed)).map(|it| &*it.text).collect()
}

/// A recursive XY cut: into rows or columns along the gaps, and each of those again.
fn ordered(boxes: Band<'_>) -> Band<'_> {
    let (rows, columns) = (bands(&boxes, DOWN), bands(&boxes, ACROSS));
    let parts = match (rows.len(), columns.len()) {
        (..=1, ..=1) => return rows.concat(),
        (1, _) => columns,
        (_, 1) => with_columns_whole(rows),
        _ if reads_by_columns(&rows, &columns) => columns,
        _ => rows,
    };
    parts.into_iter().flat_map(ordered).collect()
}

/// The runs of boxes that no gap along `axis` parts.
fn bands<'a>(boxes: &[&'a TextBox], axis: usize) -> Vec<Band<'a>> {
    let (mut boxes, mut bands, mut end) = (boxes.to_vec(), Vec::<Band<'_>>::new(), f64::MIN);
    boxes.sort_by(|a, b| a.at(axis, MARGIN).total_cmp(&b.at(axis, MARGIN)));
    for own in boxes {
        match bands.last_mut().filter(|_| own.at(axis, MARGIN) <= end) {
            Some(band) => band.push(own),
            None => bands.push(vec![own]),
        }
        end = end.max(own.at(axis, 1.0 - MARGIN));
    }
    for band in &mut bands {
        band.sort_by(|a, b| {
            a.at(DOWN, 0.0).total_cmp(&b.at(DOWN, 0.0)).then(a.at(ACROSS, 0.0).total_cmp(&b.at(ACROSS, 0.0)))
        });
    }
    bands
}

/// Joins the rows that stand in columns, between the boxes that reach across them.
fn with_columns_whole(rows: Vec<Band<'_>>) -> Vec<Band<'_>> {
    let has_columns = |boxes: &[&TextBox]| bands(boxes, ACROSS).len() > 1;
    let mut parts = Vec::<Band<'_>>::new();
    for row in rows {
        match parts.last_mut().filter(|above| has_columns(above) && has_columns(&[&above[..], &row].concat())) {
            Some(above) => above.extend(row),
            None => parts.push(row),
        }
    }
    parts
}

/// A grid reads away from its labels. Where it shows none, what is grouped or stands closer belongs together.
fn reads_by_columns(rows: &[Band<'_>], columns: &[Band<'_>]) -> bool {
    let labels = |bands: &[Band<'_>], axis| {
        let thinnest = bands[1].iter().map(|it| it.size(axis)).fold(f64::MAX, f64::min);
        bands[0].iter().all(|it| it.size(axis) < LABEL_SHARE * thinnest)
    };
    let bold = |bands: &[Band<'_>]| bands[0].iter().all(|it| it.is_bold) && !bands[1].iter().any(|it| it.is_bold);
    let parts_a_group = |bands: &[Band<'_>]| {
        bands[0].iter().any(|own| own.group.is_some() && bands[1].iter().any(|it| it.group == own.group))
    };
    let gap = |bands: &[Band<'_>], axis| {
        let end = bands[0].iter().map(|it| it.at(axis, 1.0)).fold(f64::MIN, f64::max);
        bands[1].iter().map(|it| it.at(axis, 0.0)).fold(f64::MAX, f64::min) - end
    };
    let signs = [
        (bold(rows), bold(columns)),
        (labels(rows, DOWN), labels(columns, ACROSS)),
        (parts_a_group(rows), parts_a_group(columns)),
    ];
    let telling = signs.into_iter().find(|(down, across)| down != across);
    bands(&rows[0], ACROSS).len() > 1
        && telling.map_or_else(|| gap(columns, ACROSS) > gap(rows, DOWN), |(down, _)| down)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_follows_its_label() {
        type Placed = (&'static str, [u8; 4]);
        let layouts: [(&str, &[Placed]); 6] = [
            ("stacked", &[("c", [0, 20, 90, 11]), ("a", [2, 0, 90, 11]), ("b", [0, 10, 90, 11])]),
            ("a crooked row", &[("b", [50, 0, 40, 10]), ("a", [0, 2, 40, 10])]),
            (
                "close pairs",
                &[("a", [0, 0, 30, 9]), ("c", [50, 0, 30, 9]), ("b", [0, 12, 30, 9]), ("d", [50, 12, 30, 9])],
            ),
            (
                "labels at the left",
                &[("a", [0, 0, 15, 9]), ("c", [0, 10, 15, 9]), ("b", [25, 0, 60, 9]), ("d", [25, 10, 60, 9])],
            ),
            ("an aside above", &[("b", [0, 12, 30, 9]), ("a", [70, 0, 30, 9])]),
            (
                "columns between wide boxes",
                &[
                    ("f", [0, 70, 90, 5]),
                    ("b", [0, 10, 44, 5]),
                    ("d", [46, 10, 44, 5]),
                    ("c", [0, 20, 44, 40]),
                    ("e", [46, 20, 44, 40]),
                    ("a", [0, 0, 90, 5]),
                ],
            ),
        ];
        for (name, boxes) in layouts {
            let placed = |(text, area): &Placed| {
                let [x, y, width, height] = area.map(f64::from);
                let area = Some(Area { start: [x, y], size: [width, height] });
                TextBox { text: (*text).into(), area, ..TextBox::default() }
            };
            assert_eq!(in_reading_order(&Vec::from_iter(boxes.iter().map(placed))), "abcdef"[..boxes.len()], "{name}");
        }
    }
}
