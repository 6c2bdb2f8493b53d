//! Turns names and English prose into words that can be compared.

use std::sync::LazyLock;

/// What a word counts for when the search holds only its start, or a synonym.
const INEXACT: f64 = 0.6;
/// In alphabetical order.
const FILLER: &str = "a about all also am an and any are as at be been by can could did do does for from give had has \
    have he her his how i if in into is it its just many most much my need of on or our please s she should so some \
    tell than that the their them there these they this those to us want was we were what when where which who whose \
    why will with would you your";

/// Words that people and APIs use for one another. The first group is that of removal.
static SYNONYMS: LazyLock<[Vec<String>; 8]> = LazyLock::new(|| {
    [
        "delete remove erase destroy drop purge wipe discard rm",
        "create new make add",
        "update edit change rename modify patch",
        "get show fetch read retrieve view",
        "list ls",
        "search find lookup",
        "cancel stop abort",
        "image picture photo",
    ]
    .map(of)
});

/// The stems of the words that carry meaning. `listPets` and `list_pets` are two each.
pub fn of(text: &str) -> Vec<String> {
    static SKIPPED: LazyLock<Vec<&str>> = LazyLock::new(|| FILLER.split(' ').collect());
    let (mut spaced, mut after_lower) = (String::with_capacity(text.len()), false);
    for letter in text.chars() {
        spaced.extend((after_lower && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        after_lower = letter.is_lowercase();
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty() && SKIPPED.binary_search(word).is_err()).map(stem).collect()
}

/// Takes off the endings of plurals and of verbs, so that `copies`, `copied` and `copy` meet.
fn stem(word: &str) -> String {
    let mut stem = match word {
        "people" => "person",
        "ids" => "id",
        _ => word,
    };
    let is_singular = ["ss", "us"].iter().any(|end| word.ends_with(end));
    for endings in [if is_singular { &[][..] } else { &["s"] }, &["ing", "ed", "e"]] {
        let shorter = endings.iter().find_map(|end| stem.strip_suffix(end).filter(|rest| rest.len() > 2));
        stem = shorter.unwrap_or(stem);
    }
    match stem.as_bytes() {
        [_, _, .., b'y'] => format!("{}i", &stem[..stem.len() - 1]),
        [_, _, .., a, b] if a == b && a.is_ascii_alphabetic() => stem[..stem.len() - 1].into(),
        _ => stem.into(),
    }
}

/// Whether the word is a verb of removal.
pub fn removes(word: &str) -> bool {
    synonyms(word) == SYNONYMS[0]
}

pub fn mean_the_same(one: &str, other: &str) -> bool {
    one == other || synonyms(one).iter().any(|word| word == other)
}

fn synonyms(word: &str) -> &'static [String] {
    SYNONYMS.iter().find(|group| group.iter().any(|it| it == word)).map_or(&[], Vec::as_slice)
}

/// How far a word stands for `asked`, from 0 to 1. `org` finds `organization`; `member` does not find `remember`.
pub fn likeness(asked: &str) -> impl Fn(&str) -> f64 {
    let synonyms = synonyms(asked);
    move |word| match word.strip_prefix(asked) {
        Some("") => 1.0,
        Some(_) if asked.len() > 2 => INEXACT,
        _ if synonyms.iter().any(|it| it == word) => INEXACT,
        _ => 0.0,
    }
}
