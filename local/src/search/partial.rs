//! Whether an answer is drawn from a list that may have more members than it shows. The wording is English.

use beakr_readers::languages::Languages;

use super::{Hit, Question, Strength, spaced};
use crate::Result;

/// How each warning starts.
pub const WARNING: &str = "this list may be partial";

/// Words with which a source says that it does not name every member.
const HEDGES: &str = "include|includes|including|such as|for example|e g|etc|among others|and others|and more|and so on|\
    so far|some of|at least|partial|incomplete|not complete|not exhaustive";
const ASKS_FOR_ALL: &str =
    "all the|all of|all our|everyone|everybody|list of|who are|who were|what are|what were|which are";
const HELPERS: &str = "do does did are were have has can will should must";

/// The warning that goes with the first of `hits`, if it needs one. `source` gives the text that its lines count in.
pub fn warning(question: &Question, hits: &[&Hit], source: impl FnOnce() -> Result<String>) -> Result<Option<String>> {
    let Some((first, others)) = hits.split_first() else { return Ok(None) };
    let (Hit { passage, quote, .. }, is_asked) = (first, asks_for_list(&question.text));
    let shown = items(&Vec::from_iter(quote.text.lines()), passage.is_delimited());
    // A list is also the answer if the question names it, and none of its members.
    let is_named = shown.len() > 1 && question.found_in(&shown.join("\n"), Languages(passage.languages)) == 0;
    if !is_asked && !is_named {
        return Ok(None);
    }
    let all = if shown.is_empty() { 0 } else { count_around(&source()?, quote.lines, passage.is_delimited()) };
    let has_rival =
        others.iter().any(|hit| hit.strength != Strength::Weak && hit.passage.document() != passage.document());
    let reason = if all > shown.len() {
        format!("{} of {all} items are quoted", shown.len())
    } else if has(&spaced(&quote.text), HEDGES) {
        "its source does not claim to name them all".into()
    } else if is_asked && (shown.len() < 2 || has_rival) {
        "only the best passages are quoted".into()
    } else {
        return Ok(None);
    };
    Ok(Some(format!("{WARNING}: {reason}")))
}

pub fn asks_for_list(question: &str) -> bool {
    let text = spaced(question);
    let words = Vec::from_iter(text.split_whitespace());
    let is_plural = |word: &str| {
        word == "people"
            || (word.len() > 3 && word.ends_with('s') && !["ss", "us", "is"].iter().any(|it| word.ends_with(it)))
    };
    let is_helper = |word: &str| HELPERS.split(' ').any(|helper| helper == word);
    let names_many = |at: usize| {
        let noun = Vec::from_iter(words[at + 1..].iter().take(4).take_while(|word| !is_helper(word) && **word != "is"));
        let is_closed = words.get(at + 1 + noun.len()).is_some_and(|word| is_helper(word));
        // In "what happens" and "which team owns", the word with an s is a verb.
        (words[at] == "which" && noun.first().is_some_and(|word| is_plural(word)))
            || (is_closed && noun.last().is_some_and(|word| is_plural(word)))
    };
    matches!(words.first(), Some(&("list" | "name" | "enumerate")))
        || has(&text, ASKS_FOR_ALL)
        || (0..words.len()).any(|at| matches!(words[at], "which" | "what") && names_many(at))
}

fn has(spaced: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| spaced.contains(&format!(" {phrase} ")))
}

/// The lines that open an item of a list, or are a row of a table.
fn items<'a>(lines: &[&'a str], is_delimited: bool) -> Vec<&'a str> {
    if is_delimited {
        return lines.iter().skip(1).copied().filter(|line| !line.trim().is_empty()).collect();
    }
    let is_rule = |at: usize| {
        lines.get(at).is_some_and(|it| it.contains("--") && it.trim_matches(['|', '-', ':', ' ']).is_empty())
    };
    (0..lines.len()).filter(|at| is_item(lines[*at]) && !is_rule(*at) && !is_rule(at + 1)).map(|at| lines[at]).collect()
}

fn is_item(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '>']);
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    ["- ", "* ", "+ ", "• ", "|"].iter().any(|mark| line.starts_with(mark))
        || (after_number.len() < line.len() && [". ", ") "].iter().any(|mark| after_number.starts_with(mark)))
}

/// How many items the lists have that these lines of `text` are in.
fn count_around(text: &str, [first, last]: [usize; 2], is_delimited: bool) -> usize {
    let lines = Vec::from_iter(text.lines());
    if is_delimited {
        return items(&lines, true).len();
    }
    let belongs = |at: &usize| {
        let line = lines[*at].trim_start_matches('>');
        is_item(line) || line.trim().is_empty() || line.starts_with("  ") || line.starts_with('\t')
    };
    let (start, end) = (first.saturating_sub(1).min(lines.len()), last.min(lines.len()));
    let is_inside = |at: usize| at < lines.len() && belongs(&at);
    let above = (0..start).rev().take_while(belongs).last().filter(|_| is_inside(start));
    let below = (end..lines.len()).take_while(belongs).last().filter(|_| is_inside(end.wrapping_sub(1)));
    lines.get(above.unwrap_or(start)..below.map_or(end, |at| at + 1)).map_or(0, |lines| items(lines, false).len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_question_for_several_things_is_told_from_one_for_one() {
        for (question, is_list) in [
            ("Which vendors ship reagents?", true),
            ("What lab tools do we rent?", true),
            ("list the regions", true),
            ("Who are the reviewers?", true),
            ("Which team owns billing?", false),
            ("What happens when a disk is full?", false),
            ("What status does a draft have?", false),
            ("What is the price list for?", false),
        ] {
            assert_eq!(super::asks_for_list(question), is_list, "{question}");
        }
    }
}
