//! Reorders the best passages by what a cross-encoder makes of each beside the question.

use std::sync::LazyLock;

use beakr_embed::Reranker;
use beakr_readers::languages::Languages;
use regex::Regex;

use super::{question::Question, quote::Quote};
use crate::{Result, store::Passage};

/// This many passages are judged, of which a document has up to [`PER_DOCUMENT`].
pub const JUDGED: usize = 12;
pub const PER_DOCUMENT: usize = 3;
/// The passage with the best logit gains as much as the best score so far, and one this far below it gains nothing.
const LOGIT_RANGE: f64 = 8.0;

static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"</?[a-z][^<>]*>|\]\([^()\s]*\)|[\\*`\[]|-{3,}").expect("a valid pattern"));

/// The models that rerank and read know only English, and would scramble anything else.
pub fn is_readable(question: &Question, passage: &Passage) -> bool {
    question.may_be_english && passage.languages & Languages::ENGLISH.0 != 0
}

/// A quote as a model is given it: after what it is about, and without markup, which costs tokens and says nothing.
pub fn in_context(passage: &Passage, quote: &Quote) -> String {
    let heading = passage.heading.rsplit(" › ").next().filter(|heading| !passage.title.ends_with(heading));
    let parts: Vec<_> = [Some(&*passage.title), heading, Some(&quote.text)].into_iter().flatten().collect();
    MARKUP.replace_all(&parts.join(". "), "").into()
}

/// What each of `texts` gains, as a share of the best score.
pub fn gains(reranker: &Reranker<'_>, question: &Question, texts: &[String]) -> Result<Vec<f64>> {
    let logits = reranker.relevance(&question.text, texts)?;
    let most = logits.iter().copied().fold(f64::MIN, f64::max);
    Ok(logits.iter().map(|logit| (1.0 + (logit - most) / LOGIT_RANGE).max(0.0)).collect())
}
