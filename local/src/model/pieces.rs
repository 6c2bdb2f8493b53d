//! WordPiece: cuts text into the pieces that the model has a vector for.

use super::Weights;
use crate::{Result, search::terms, store::Db};

const START: &str = "[CLS]";
const END: &str = "[SEP]";
const UNKNOWN: &str = "[UNK]";
pub const MARKERS: [&str; 3] = [START, END, UNKNOWN];

/// BERT takes a longer word as unknown.
const MAX_WORD_CHARS: usize = 100;

/// The vectors of the first pieces of `text` between the two markers, `most` at most in all.
pub fn of(db: &Db, text: &str, most: usize) -> Result<Vec<Weights>> {
    let look_up = |piece: &str| db.find::<Weights>("SELECT weights FROM model_pieces WHERE piece = ?", [piece]);
    let mut pieces = Vec::from_iter(look_up(START)?);
    for word in words(&terms::fold(text)) {
        match cut(word, look_up)? {
            Some(known) => pieces.extend(known),
            None => pieces.extend(look_up(UNKNOWN)?),
        }
        if pieces.len() >= most {
            break;
        }
    }
    pieces.truncate(most - 1);
    pieces.extend(look_up(END)?);
    Ok(pieces)
}

/// Runs of letters and digits. Each sign and each Chinese character stands alone.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let alone = |c: char| !c.is_alphanumeric() || matches!(c, '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{2ffff}');
    let runs =
        text.split(|c: char| c.is_whitespace() || c.is_control()).flat_map(move |run| run.split_inclusive(alone));
    let apart = runs.flat_map(move |run| <[_; 2]>::from(run.split_at(run.trim_end_matches(alone).len())));
    apart.filter(|word| !word.is_empty())
}

/// Takes the longest known start of `word` until none of it is left. None if some part of it is not known.
fn cut<T>(mut word: &str, look_up: impl Fn(&str) -> Result<Option<T>>) -> Result<Option<Vec<T>>> {
    if word.chars().count() > MAX_WORD_CHARS {
        return Ok(None);
    }
    let (mut pieces, mut end) = (Vec::new(), word.len());
    while end > 0 {
        let continues = if pieces.is_empty() { "" } else { "##" };
        if let Some(piece) = look_up(&format!("{continues}{}", &word[..end]))? {
            pieces.push(piece);
            word = &word[end..];
            end = word.len();
        } else {
            end = word.floor_char_boundary(end - 1);
        }
    }
    Ok(word.is_empty().then_some(pieces))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signs_and_chinese_characters_stand_alone() {
        let found: Vec<_> = words("npm-ci (v2.0)...\r\n用rust 发布").collect();
        assert_eq!(found.join(" "), "npm - ci ( v2 . 0 ) . . . 用 rust 发 布");
    }

    #[test]
    fn a_word_is_cut_greedily_or_not_at_all() {
        let known = ["un", "unpub", "##pub", "##lish", "##li", "##ed", "a", "##a"];
        let cut = |word: &str| cut(word, |piece| Ok(known.into_iter().find(|known| *known == piece))).unwrap();
        assert_eq!(cut("unpublished"), Some(vec!["unpub", "##lish", "##ed"]));
        assert_eq!(cut("unpublishø"), None);
        assert_eq!(cut(&"a".repeat(MAX_WORD_CHARS)).map(|pieces| pieces.len()), Some(MAX_WORD_CHARS));
        assert_eq!(cut(&"a".repeat(MAX_WORD_CHARS + 1)), None);
    }
}
