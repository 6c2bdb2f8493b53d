//! Makes whole the words that the end of a line has split.

use std::collections::HashSet;

use super::script;

const HYPHENS: [char; 3] = ['-', '\u{2010}', '\u{ad}'];

/// Each page with the rest of a split word moved up to its start, also from the next page.
pub fn mended(pages: &[String]) -> Vec<String> {
    // How the document spells its words elsewhere tells "reim-bursement" from "long-term".
    let mut known = HashSet::new();
    let mut split = false;
    for line in pages.iter().flat_map(|page| page.lines()).filter(|line| !line.is_empty()) {
        let words = line.split(|c: char| !c.is_alphabetic() && c != '-').skip(split.into());
        known.extend(words.filter(|word| word.len() > 1));
        split = line.ends_with(HYPHENS);
    }
    let known: HashSet<_> = known.into_iter().map(str::to_lowercase).collect();
    let mut pages: Vec<Vec<_>> =
        pages.iter().map(|page| page.lines().map(|line| Some(line.to_owned())).collect()).collect();
    let mut above: Option<(&mut String, usize, bool)> = None;
    for (number, page) in pages.iter_mut().enumerate() {
        for slot in page {
            let Some(line) = slot else { continue };
            if line.is_empty() {
                above.iter_mut().for_each(|(.., adjacent)| *adjacent = false);
                continue;
            }
            if let Some((start, page, adjacent)) = &mut above {
                let wraps = *page == number && *adjacent && start.chars().nth(7).is_some();
                let moved = if wraps && start.ends_with(script::is_unspaced) && line.starts_with(script::is_unspaced) {
                    // Up to the end of the clause, since nothing shows where a word ends.
                    let end = line.split_inclusive(['。', '、', '，', '；']).next().map_or(0, str::len);
                    if start.ends_with('。') { 0 } else { end }
                } else {
                    join(start, line, &known)
                };
                start.push_str(&line[..moved]);
                *line = line[moved..].trim_start().into();
                if line.is_empty() {
                    *slot = None;
                    *adjacent = true;
                    continue;
                }
            }
            above = slot.as_mut().map(|line| (line, number, true));
        }
    }
    pages.into_iter().map(|page| Vec::from_iter(page.into_iter().flatten()).join("\n").replace('\u{ad}', "-")).collect()
}

/// How much of `next` belongs to the last word of `line`, whose hyphen is dropped if it only marks the split.
fn join(line: &mut String, next: &str, known: &HashSet<String>) -> usize {
    let Some(stem) = line.strip_suffix(HYPHENS) else { return 0 };
    let head = stem.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    let tail = next.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    // "pre- and post-war" is no split word.
    if head.is_empty() || tail.is_empty() || ["and", "or", "und", "oder"].contains(&tail) {
        return 0;
    }
    let knows = |word: String| known.contains(&word.to_lowercase());
    let capital = tail.starts_with(char::is_uppercase) && head.ends_with(char::is_lowercase);
    let two_words = [head, tail].iter().all(|half| half.len() > 3 && knows(half.to_string()));
    let compound = capital || two_words || knows(format!("{head}-{tail}"));
    if line.ends_with('\u{ad}') || knows(format!("{head}{tail}")) || !compound {
        line.pop();
    }
    next.find(' ').unwrap_or(next.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_split_word_is_joined_and_a_compound_keeps_its_hyphen() {
        let pages =
            ["a reim-\nbursement of long-\nterm costs, long-term pre-\nand post-war Anglo-\nSaxon har-", "bour dues"];
        let mended = super::mended(&pages.map(String::from));
        assert_eq!(
            mended,
            ["a reimbursement\nof long-term\ncosts, long-term pre-\nand post-war Anglo-Saxon\nharbour", "dues"]
        );
    }
}
