//! Joins glyphs into runs of words. A PDF need not hold spaces, so distances decide. They are shares of the font's size.

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;

use super::{content::Glyph, script};

/// Kerning stays below this, and the tightest space above it.
const WORD_GAP: f64 = 0.13;
/// A wider gap may lie between two cells or columns.
const RUN_GAP: f64 = 0.75;
/// How far justified text stretches one space.
const WIDEST_SPACE: f64 = 1.8;

/// Text on one line with no wide gap in it. The page is turned so that lines run to the right and follow each other down.
pub struct Run {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
}

/// The runs that point one way, in the order of drawing.
pub struct Runs {
    pub runs: Vec<Run>,
    /// In degrees.
    pub angle: i32,
    /// Whether the page is read from the right, and was mirrored for that.
    pub mirrored: bool,
}

struct Placed {
    glyph: Glyph,
    x: f64,
    y: f64,
}

/// The direction with the most text comes first.
pub fn by_direction(mut glyphs: Vec<Glyph>) -> Vec<Runs> {
    turn_stacks(&mut glyphs);
    let mut groups = Vec::<(f64, Vec<Placed>)>::new();
    for glyph in glyphs {
        let own = glyph.direction.atan2();
        // The lines of a scan lean a little, each in its own way.
        let at = groups.iter().position(|(angle, _)| (angle - own).cos() > 0.995).unwrap_or_else(|| {
            groups.push((own, Vec::new()));
            groups.len() - 1
        });
        let ((sin, cos), (x, y)) = (groups[at].0.sin_cos(), glyph.origin.into());
        groups[at].1.push(Placed { glyph, x: x * cos + y * sin, y: x * sin - y * cos });
    }
    groups.sort_by_key(|(_, glyphs)| std::cmp::Reverse(glyphs.len()));
    let runs = |(angle, glyphs): (f64, Vec<Placed>)| {
        let mirrored = script::mostly_right_to_left(glyphs.iter().flat_map(|placed| placed.glyph.text.chars()));
        Runs { runs: runs(glyphs, mirrored), angle: angle.to_degrees().round() as i32, mirrored }
    };
    groups.into_iter().map(runs).collect()
}

/// Vertical Chinese or Japanese is often drawn with a horizontal font, one character below the other.
fn turn_stacks(glyphs: &mut [Glyph]) {
    let stacked = |above: &Glyph, below: &Glyph| {
        let step = (below.origin - above.origin) / above.size;
        let down = -above.direction.cross(step);
        [above, below].iter().all(|glyph| glyph.text.starts_with(script::is_unspaced))
            && step.dot(above.direction).abs() < 0.7
            && (0.3..1.7).contains(&down)
    };
    let upright =
        |stack: &&mut [Glyph]| stack.len() > 2 && (stack[1].origin - stack[0].origin).length() < 1.12 * stack[0].size;
    for stack in glyphs.chunk_by_mut(stacked).filter(upright) {
        let (top, down) = (stack[0].origin, -stack[0].direction.turn_90());
        for glyph in stack {
            (glyph.origin, glyph.direction, glyph.width) =
                (top + down * (glyph.origin - top).dot(down), down, glyph.size);
        }
    }
}

fn runs(mut glyphs: Vec<Placed>, mirrored: bool) -> Vec<Run> {
    let same_line = |a: &Placed, b: &Placed| (a.y - b.y).abs() < 0.6 * a.glyph.size.max(b.glyph.size);
    let (mut runs, mut seen) = (Vec::new(), HashSet::new());
    for line in glyphs.chunk_by_mut(same_line) {
        let from_right = line.iter().any(|placed| placed.glyph.text.starts_with(script::is_right_to_left));
        // Going back starts anew, so that text which overlaps is not shuffled. From the right, any order is usual.
        let onward = |a: &Placed, b: &Placed| {
            from_right || b.x > a.x - 0.3 * a.glyph.size || script::accent(&b.glyph.text).is_some()
        };
        for stretch in line.chunk_by_mut(onward) {
            if from_right {
                stretch.sort_by(|a, b| a.x.total_cmp(&b.x));
            }
            // Bold type and shadows are made by drawing the same text again.
            let new = |run: &Run| {
                let (x, y) =
                    ((run.left / run.size * 8.0).round() as i64, (run.baseline / run.size * 8.0).round() as i64);
                let near = (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| (x.saturating_add(dx), y.saturating_add(dy))));
                !near.into_iter().any(|place| seen.contains(&(place, run.text.clone())))
                    && seen.insert(((x, y), run.text.clone()))
            };
            runs.extend(cut(&letters(stretch), mirrored).into_iter().filter(new));
        }
    }
    runs
}

/// A glyph with its accents.
struct Letter {
    text: String,
    left: f64,
    right: f64,
    y: f64,
    size: f64,
    /// How far it is from the one before.
    gap: f64,
    /// How many space glyphs lie between them.
    spaces: usize,
}

fn letters(glyphs: &[Placed]) -> Vec<Letter> {
    let (mut letters, mut accents) = (Vec::<Letter>::new(), String::new());
    let (mut spaces, mut space_at, mut tracking) = (0, 0.0, 0.0);
    for (at, Placed { glyph, x, y }) in glyphs.iter().enumerate() {
        if glyph.text.trim().is_empty() {
            (spaces, space_at) = (spaces + 1, *x);
            continue;
        }
        if let Some(accent) = script::accent(&glyph.text) {
            let middle = x + glyph.width / 2.0;
            let combining = glyph.text.starts_with(accent);
            let next = glyphs.get(at + 1).filter(|next| script::accent(&next.glyph.text).is_none());
            let leads = |next: &Placed| !combining || next.glyph.text.starts_with(script::is_right_to_left);
            if next.is_some_and(|next| {
                leads(next) && (next.x - 0.1 * glyph.size..next.x + next.glyph.width).contains(&middle)
            }) {
                accents.push(accent);
                continue;
            }
            if let Some(base) = letters.last_mut().filter(|base| combining || (base.left..base.right).contains(&middle))
            {
                base.text = base.text.replace('ı', if combining { "ı" } else { "i" }) + &accent.to_string();
                base.right = base.right.max(x + glyph.width);
                continue;
            }
        }
        let before = letters.last();
        if before.is_some_and(|before| *before.text == *glyph.text && (x - before.left).abs() < 0.25 * glyph.width) {
            continue;
        }
        // A space that the next letter is drawn on top of was not meant to show.
        let gap = before.map_or(0.0, |before| (x - before.right - tracking) / glyph.size.max(before.size));
        let shown = if (x - space_at).abs() < 0.03 * glyph.size && gap < WORD_GAP { 0 } else { spaces };
        let text = if accents.is_empty() {
            glyph.text.to_string()
        } else {
            glyph.text.replace('ı', "i") + &std::mem::take(&mut accents)
        };
        letters.push(Letter { text, left: *x, right: x + glyph.width, y: *y, size: glyph.size, gap, spaces: shown });
        (spaces, tracking) = (0, glyph.tracking);
    }
    letters
}

fn cut(letters: &[Letter], mirrored: bool) -> Vec<Run> {
    let together = |_: &Letter, next: &Letter| next.gap < if next.spaces == 1 { WIDEST_SPACE } else { RUN_GAP };
    let run = |letters: &[Letter]| {
        let main =
            letters.iter().fold(&letters[0], |main, letter| if letter.size > main.size * 1.1 { letter } else { main });
        let (left, right) = (letters[0].left, letters.iter().map(|letter| letter.right).fold(f64::MIN, f64::max));
        let (left, right) = if mirrored { (-right, -left) } else { (left, right) };
        let text = script::in_reading_order(&pieces(letters), mirrored).replace('\u{2060}', "").nfc().collect();
        Run { text, left, right, baseline: main.y, size: main.size }
    };
    let mut runs: Vec<_> = letters.chunk_by(together).map(run).filter(|run| !run.text.is_empty()).collect();
    if mirrored {
        runs.reverse();
    }
    runs
}

/// The letters, with spaces between words and a mark before an exponent.
fn pieces(letters: &[Letter]) -> Vec<String> {
    // In a heading with spaced-out letters, only a gap that is wider than most is a space.
    let in_word = |pair: &&[Letter]| {
        pair[1].spaces == 0 && pair.iter().all(|letter| letter.text.starts_with(char::is_alphabetic))
    };
    let mut gaps: Vec<_> = letters.windows(2).filter(in_word).map(|pair| pair[1].gap).collect();
    gaps.sort_by(f64::total_cmp);
    let usual =
        gaps.get(gaps.len() / 2).filter(|usual| gaps.len() > 2 && gaps.len() * 2 > letters.len() && **usual < 0.45);
    let least = WORD_GAP + usual.map_or(0.0, |usual| usual.max(0.0));

    let mut pieces = vec![letters[0].text.clone()];
    for [before, letter] in letters.array_windows() {
        let unspaced = before.text.starts_with(script::is_unspaced) && letter.text.starts_with(script::is_unspaced);
        let raised = before.y - letter.y > 0.2 * before.size && letter.size < 0.9 * before.size;
        let lowered_again = letter.y - before.y > 0.2 * letter.size && before.size < 0.9 * letter.size;
        let figure = |letter: &Letter| letter.text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '−'));
        let after_exponent = lowered_again && figure(before) && letter.text.starts_with(char::is_alphanumeric);
        // Overlapping text is two cells, of which the first ran over.
        let overlaps = letter.gap < -0.45
            && before.right - before.left < 1.1 * before.size
            && letter.left < before.left + 0.02 * before.size;
        // Word sets the space after a Latin word in Arabic text on its other side.
        let turns = before.text.starts_with(script::is_right_to_left)
            && letter.text.starts_with(|c: char| c.is_ascii_alphabetic());
        if raised && figure(letter) && letter.spaces == 0 && letter.gap < 2.0 * WORD_GAP {
            pieces.push("^".into());
        } else if turns
            || letter.spaces > 0
            || letter.gap > if unspaced { 0.6 } else { least }
            || overlaps
            || after_exponent
        {
            pieces.push(" ".into());
        }
        pieces.push(letter.text.clone());
    }
    pieces
}
