//! Cuts text into the tokens that the model has a row for. They are looked up one by one, so nothing is loaded.
//!
//! A token is stored as its row, followed in a unigram model by its score as a 32-bit float.

use std::collections::HashMap;

use spm_precompiled::Precompiled;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::{
    config::{Config, Tokenization},
    weights::{DAMAGED, Result, Weights, from_bf16},
};

/// The name under which SentencePiece's rules for normalising are stored among the tensors.
pub const CHARACTER_MAP: &str = "character_map";
/// BERT takes a longer word as unknown.
const MAX_WORD_CHARS: usize = 100;

pub struct Tokenizer<'a> {
    weights: &'a dyn Weights,
    config: &'a Config,
    character_map: Option<Precompiled>,
    /// What each word was cut into. None stands for the unknown token.
    cuts: HashMap<String, Vec<Option<String>>>,
}

impl<'a> Tokenizer<'a> {
    pub fn new(weights: &'a dyn Weights, config: &'a Config) -> Result<Self> {
        let character_map = weights.tensor(CHARACTER_MAP)?.map(|map| Precompiled::from(&map)).transpose()?;
        Ok(Self { weights, config, character_map, cuts: HashMap::new() })
    }

    /// The rows of as many tokens of `text` as the model takes, between its two special ones.
    pub fn rows(&mut self, text: &str) -> Result<Vec<f32>> {
        let Config { usage, hidden_size, max_position_embeddings, .. } = self.config;
        let (most, [start, end, unknown]) = (usage.max_tokens.min(*max_position_embeddings), &usage.special_tokens);
        let text = self.character_map.as_ref().map_or_else(|| text.into(), |map| map.normalize_string(text));
        let text = if usage.lower_case { text.chars().flat_map(char::to_lowercase).collect() } else { text };
        let words: Vec<_> = match usage.tokenization {
            Tokenization::WordPiece { strip_accents, split_chinese } => {
                words(&cleaned(&text, strip_accents), split_chinese).map(String::from).collect()
            }
            Tokenization::Unigram { .. } => text.split_whitespace().map(|word| format!("▁{word}")).collect(),
        };
        let mut tokens = vec![start.clone()];
        for word in words {
            if tokens.len() >= most {
                break;
            }
            if !self.cuts.contains_key(&word) {
                let score = |token: &str| {
                    Ok(self
                        .weights
                        .token(token)?
                        .map(|row| row.last_chunk().map_or(0.0, |score| f32::from_le_bytes(*score))))
                };
                let cut = match usage.tokenization {
                    Tokenization::WordPiece { .. } => {
                        word_piece(&word, |token| Ok(self.weights.token(token)?.is_some()))?
                    }
                    Tokenization::Unigram { unknown, longest } => viterbi(&word, unknown, longest, score)?,
                };
                self.cuts.insert(word.clone(), cut);
            }
            tokens.extend(self.cuts[&word].iter().map(|token| token.as_ref().unwrap_or(unknown).clone()));
        }
        tokens.truncate(most - 1);
        let mut rows = Vec::new();
        for token in tokens.iter().chain([end]) {
            let row = self.weights.token(token)?.ok_or(DAMAGED)?;
            rows.extend(from_bf16(&row).take(*hidden_size));
        }
        Ok(rows)
    }
}

fn cleaned(text: &str, strip_accents: bool) -> String {
    let invisible = |c: &char| {
        (c.is_control() && !c.is_whitespace())
            || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}' | '\u{fffd}')
    };
    let visible = text.chars().filter(|c| !invisible(c));
    if strip_accents { visible.nfd().filter(|c| !is_combining_mark(*c)).collect() } else { visible.collect() }
}

/// Runs of letters and digits. Each sign stands alone.
fn words(text: &str, split_chinese: bool) -> impl Iterator<Item = &str> {
    let chinese = move |c| {
        split_chinese && matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2ffff}')
    };
    let alone = move |c: char| !(c.is_alphanumeric() || is_combining_mark(c)) || chinese(c);
    let runs = text.split_whitespace().flat_map(move |run| run.split_inclusive(alone));
    let apart = runs.flat_map(move |run| <[_; 2]>::from(run.split_at(run.trim_end_matches(alone).len())));
    apart.filter(|word| !word.is_empty())
}

/// Takes the longest known start of `word` until none of it is left. If some part of it is not known, none is.
fn word_piece(mut word: &str, knows: impl Fn(&str) -> Result<bool>) -> Result<Vec<Option<String>>> {
    let (mut tokens, mut end) = (Vec::new(), if word.chars().count() > MAX_WORD_CHARS { 0 } else { word.len() });
    while end > 0 {
        let token = format!("{}{}", if tokens.is_empty() { "" } else { "##" }, &word[..end]);
        if knows(&token)? {
            tokens.push(Some(token));
            word = &word[end..];
            end = word.len();
        } else {
            end = word.floor_char_boundary(end - 1);
        }
    }
    Ok(if word.is_empty() { tokens } else { vec![None] })
}

/// The cut of `word` whose scores add up to the most. No token has more than `longest` characters.
fn viterbi(
    word: &str,
    unknown: f32,
    longest: usize,
    score: impl Fn(&str) -> Result<Option<f32>>,
) -> Result<Vec<Option<String>>> {
    let bounds: Vec<_> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
    // For each bound, the best sum up to it, where its last token starts, and whether that is known.
    let mut best = vec![(0.0, 0, false)];
    for end in 1..bounds.len() {
        let mut own = (best[end - 1].0 + unknown, end - 1, false);
        for start in end.saturating_sub(longest)..end {
            if let Some(sum) =
                score(&word[bounds[start]..bounds[end]])?.map(|score| best[start].0 + score).filter(|sum| *sum > own.0)
            {
                own = (sum, start, true);
            }
        }
        best.push(own);
    }
    let (mut tokens, mut end) = (Vec::new(), bounds.len() - 1);
    while end > 0 {
        let (_, start, known) = best[end];
        tokens.push(known.then(|| word[bounds[start]..bounds[end]].to_owned()));
        end = start;
    }
    tokens.reverse();
    tokens.dedup_by(|a, b| a.is_none() && b.is_none());
    Ok(tokens)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(tokens: Result<Vec<Option<String>>>) -> String {
        Vec::from_iter(tokens.unwrap().into_iter().map(|token| token.unwrap_or("?".into()))).join(" ")
    }

    #[test]
    fn signs_and_chinese_characters_stand_alone() {
        let found: Vec<_> = words("npm-ci (v2.0)...\r\n用rust 发布", true).collect();
        assert_eq!(found.join(" "), "npm - ci ( v2 . 0 ) . . . 用 rust 发 布");
    }

    #[test]
    fn a_word_is_cut_greedily_or_not_at_all() {
        let known = ["un", "unpub", "##pub", "##lish", "##li", "##ed", "a", "##a"];
        let cut = |word: &str| spelled(word_piece(word, |token| Ok(known.contains(&token))));
        assert_eq!([cut("unpublished"), cut("unpublishø")], ["unpub ##lish ##ed", "?"]);
        assert_eq!(cut(&"a".repeat(MAX_WORD_CHARS)).split(' ').count(), MAX_WORD_CHARS);
        assert_eq!(cut(&"a".repeat(MAX_WORD_CHARS + 1)), "?");
    }

    #[test]
    fn the_likeliest_cut_need_not_start_with_the_longest_piece() {
        let scores = HashMap::from([("▁un", -2.0), ("▁uni", -3.0), ("ion", -2.0), ("on", -4.0)]);
        let cut = |word: &str| spelled(viterbi(word, -20.0, 4, |token| Ok(scores.get(token).copied())));
        assert_eq!([cut("▁union"), cut("▁unøøon")], ["▁un ion", "▁un ? on"]);
    }
}
