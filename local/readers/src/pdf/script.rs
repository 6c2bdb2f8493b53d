//! What reading a PDF must know of writing systems.

use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;

/// `text` with ligatures, positional forms and look-alike radicals as the letters that people type.
pub fn plain(text: &str) -> String {
    let mut plain = String::new();
    for letter in text.chars() {
        match letter {
            '\u{2e80}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe10}'..='\u{fe4f}' | '\u{fe70}'..='\u{fefc}' => {
                plain.extend(letter.nfkc().filter(|part| *part != ' '));
            }
            // Bullets and check marks are private characters of symbol fonts.
            '\u{f06c}' | '\u{f06e}' | '\u{f076}' | '\u{f0a7}' | '\u{f0b7}' | '\u{f0d8}' | '\u{f0fc}' => plain.push('•'),
            '\u{feff}' | '\u{200b}' => plain.push('\u{2060}'),
            _ if letter.is_whitespace() => plain.push(' '),
            '\u{fffd}'..='\u{ffff}' => {}
            _ if letter.is_control() => {}
            _ => plain.push(letter),
        }
    }
    plain
}

/// A string of the file's own, such as a form's value.
pub fn string(bytes: &[u8]) -> String {
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(bytes) {
        return encoding.decode(bytes).0.into();
    }
    // PDF's own encoding is Latin-1 but for these.
    let own = |byte: u8| "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž €".chars().nth(byte.checked_sub(0x80)?.into());
    bytes.iter().map(|byte| own(*byte).unwrap_or((*byte).into())).collect()
}

/// Whether it is of a script that puts no spaces between words.
pub fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3001}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff01}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

pub fn is_right_to_left(letter: char) -> bool {
    letter >= '\u{590}' && matches!(bidi_class(letter), BidiClass::R | BidiClass::AL)
}

/// Whether a good part of the letters are written from the right. Such text often quotes Latin names.
pub fn mostly_right_to_left(letters: impl Iterator<Item = char>) -> bool {
    let count = |(right, all), letter| (right + usize::from(is_right_to_left(letter)), all + 1);
    let (right, all) = letters.filter(|letter| letter.is_alphabetic()).fold((0, 0), count);
    right * 5 > all * 2
}

/// The combining form of an accent that is drawn as a glyph of its own, as TeX does.
pub fn accent(text: &str) -> Option<char> {
    let mut letters = text.chars();
    let letter = letters.next().filter(|_| letters.next().is_none())?;
    let at = "`´ˆ˜¯˘˙¨˚˝ˇ¸˛".chars().position(|accent| accent == letter);
    let combining = at.and_then(|at| {
        "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}\u{328}".chars().nth(at)
    });
    combining.or((letter >= '\u{300}' && bidi_class(letter) == BidiClass::NSM).then_some(letter))
}

/// Puts `pieces`, which stand from left to right, in the order of reading.
pub fn in_reading_order(pieces: &[String], page_from_right: bool) -> String {
    let letters = || pieces.iter().flat_map(|piece| piece.chars());
    if !letters().any(is_right_to_left) {
        return pieces.concat();
    }
    // The reordering that laid the line out undoes itself. One letter stands for each piece, to keep ligatures whole.
    let stand_in =
        |piece: &String| piece.chars().find(|letter| is_right_to_left(*letter)).or(piece.chars().next()).unwrap_or(' ');
    let line: String =
        pieces.iter().map(stand_in).map(|letter| if is_right_to_left(letter) { 'א' } else { letter }).collect();
    let level = if page_from_right || mostly_right_to_left(letters()) { Level::rtl() } else { Level::ltr() };
    let levels = ParagraphBidiInfo::new(&line, Some(level)).reordered_levels_per_char(0..line.len());
    let order = ParagraphBidiInfo::reorder_visual(&levels);
    // Some programs name a bracket by its meaning and others by its look, in which case it now closes before it opens.
    const BRACKETS: [&str; 4] = ["(", ")", "[", "]"];
    let bracket = |at: &usize| BRACKETS.iter().position(|own| *own == pieces[*at]).filter(|_| levels[*at].is_rtl());
    let mut brackets = order.iter().filter_map(bracket);
    let mirrored =
        brackets.next().is_some_and(|first| first % 2 == 1) && brackets.next_back().is_some_and(|last| last % 2 == 0);
    order.iter().map(|at| bracket(at).filter(|_| mirrored).map_or(&*pieces[*at], |own| BRACKETS[own ^ 1])).collect()
}
