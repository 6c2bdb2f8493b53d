//! Cuts text into the tokens that the model has a row for. They are looked up one by one, so nothing is loaded.
//!
//! A token is stored as its row, followed in a unigram or BPE model by its score as a 32-bit float.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;
use spm_precompiled::Precompiled;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::{
    config::{Config, Family, Tokenization},
    weights::{DAMAGED, Result, Weights, from_bf16},
};

/// The name under which SentencePiece's rules for normalising are stored among the tensors.
pub const CHARACTER_MAP: &str = "character_map";
/// BERT takes a longer word as unknown.
const MAX_WORD_CHARS: usize = 100;

/// What goes through a model: a row for each token.
pub struct Input {
    pub rows: Vec<f32>,
    /// The token that starts the second of two texts.
    pub second: usize,
}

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

    /// As much of `text` as the model takes, between its two special tokens.
    pub fn single(&mut self, text: &str) -> Result<Input> {
        let [start, end, _] = &self.config.usage.special_tokens;
        let tokens = self.tokens(text, self.room(usize::MAX).saturating_sub(2))?;
        Ok(Input { rows: self.rows([start].into_iter().chain(&tokens).chain([end]))?, second: usize::MAX })
    }

    /// A query and a passage in `most` tokens, of which the query has up to half.
    pub fn pair(&mut self, query: &str, passage: &str, most: usize) -> Result<Input> {
        let [start, end, _] = &self.config.usage.special_tokens;
        let between = vec![end; if self.config.model_type == Family::Roberta { 2 } else { 1 }];
        let room = self.room(most).saturating_sub(2 + between.len());
        let query = self.tokens(query, room / 2)?;
        let passage = self.tokens(passage, room - query.len())?;
        let second = 1 + query.len() + between.len();
        let rows = self.rows([start].into_iter().chain(&query).chain(between).chain(&passage).chain([end]))?;
        Ok(Input { rows, second })
    }

    fn room(&self, most: usize) -> usize {
        most.min(self.config.usage.max_tokens).min(self.config.positions())
    }

    fn rows<'t>(&self, tokens: impl Iterator<Item = &'t String>) -> Result<Vec<f32>> {
        let mut rows = Vec::new();
        for token in tokens {
            let row = self.weights.token(token)?.ok_or(DAMAGED)?;
            rows.extend(from_bf16(&row).take(self.config.hidden_size));
        }
        Ok(rows)
    }

    /// The first `most` tokens of `text`.
    fn tokens(&mut self, text: &str, most: usize) -> Result<Vec<String>> {
        let usage = &self.config.usage;
        let text = self.character_map.as_ref().map_or_else(|| text.into(), |map| map.normalize_string(text));
        let text = if usage.lower_case { text.chars().flat_map(char::to_lowercase).collect() } else { text };
        let words: Vec<_> = match usage.tokenization {
            Tokenization::WordPiece { strip_accents, split_chinese } => {
                words(&cleaned(&text, strip_accents), split_chinese).map(String::from).collect()
            }
            Tokenization::Unigram { .. } => text.split_whitespace().map(|word| format!("▁{word}")).collect(),
            Tokenization::BytePairs => byte_words(&text),
        };
        let (mut tokens, unknown) = (Vec::new(), &usage.special_tokens[2]);
        for word in words {
            if tokens.len() >= most {
                break;
            }
            if !self.cuts.contains_key(&word) {
                self.cuts.insert(word.clone(), self.cut(&word)?);
            }
            tokens.extend(self.cuts[&word].iter().map(|token| token.as_ref().unwrap_or(unknown).clone()));
        }
        tokens.truncate(most);
        Ok(tokens)
    }

    fn cut(&self, word: &str) -> Result<Vec<Option<String>>> {
        let score = |token: &str| {
            Ok(self.weights.token(token)?.map(|row| row.last_chunk().map_or(0.0, |score| f32::from_le_bytes(*score))))
        };
        match self.config.usage.tokenization {
            Tokenization::WordPiece { .. } => word_piece(word, |token| Ok(self.weights.token(token)?.is_some())),
            Tokenization::Unigram { unknown, longest } => viterbi(word, unknown, longest, score),
            Tokenization::BytePairs => merged(word, score),
        }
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

/// GPT-2's words, each with the space before it, and with a printable character for each byte.
fn byte_words(text: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"'(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^ \p{L}\p{N}]+").expect("a valid pattern")
    });
    let printable = |byte: u8| {
        let shift = match byte {
            0..=32 => 256,
            127..=160 => 162,
            173 => 150,
            _ => 0,
        };
        char::from_u32(u32::from(byte) + shift)
    };
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    let words = WORD.find_iter(&text).map(|word| word.as_str().bytes().take(MAX_WORD_CHARS).filter_map(printable));
    words.map(String::from_iter).collect()
}

/// Joins the two neighbours that make the token with the best score, until no two make one.
fn merged(word: &str, score: impl Fn(&str) -> Result<Option<f32>>) -> Result<Vec<Option<String>>> {
    let mut parts: Vec<_> = word.chars().map(String::from).collect();
    let mut scores = parts.windows(2).map(|two| score(&two.concat())).collect::<Result<Vec<_>>>()?;
    let best = |scores: &[Option<f32>]| {
        let known = scores.iter().enumerate().filter_map(|(at, score)| Some((at, (*score)?)));
        known.rev().max_by(|a, b| a.1.total_cmp(&b.1))
    };
    while let Some((at, _)) = best(&scores) {
        let second = parts.remove(at + 1);
        parts[at] += &second;
        scores.remove(at);
        for near in at.saturating_sub(1)..scores.len().min(at + 1) {
            scores[near] = score(&parts[near..near + 2].concat())?;
        }
    }
    parts.into_iter().map(|part| Ok(score(&part)?.map(|_| part))).collect()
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
    fn byte_pairs_are_merged_in_the_order_learnt() {
        assert_eq!(byte_words("It's  2 cafés!\n"), ["It", "'s", "Ġ2", "ĠcafÃ©s", "!"]);
        let scores = HashMap::from([("a", 0.0), ("b", 0.0), ("bb", -1.0), ("ab", -2.0), ("abb", -3.0)]);
        let cut = |word: &str| spelled(merged(word, |token| Ok(scores.get(token).copied())));
        assert_eq!([cut("abbb"), cut("babc")], ["abb b", "b ab ?"]);
    }

    #[test]
    fn the_likeliest_cut_need_not_start_with_the_longest_piece() {
        let scores = HashMap::from([("▁un", -2.0), ("▁uni", -3.0), ("ion", -2.0), ("on", -4.0)]);
        let cut = |word: &str| spelled(viterbi(word, -20.0, 4, |token| Ok(scores.get(token).copied())));
        assert_eq!([cut("▁union"), cut("▁unøøon")], ["▁un ion", "▁un ? on"]);
    }
}
