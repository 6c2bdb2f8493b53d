//! Orders passages for a question: by BM25 first, and then the best of them by what else their documents say.

use std::collections::HashMap;

use beakr_sdk::text;

use super::{Owner, Passage, Question, meaning, terms};
use crate::{Result, store::Db};

/// A term in over a quarter of all passages says little. Past this many, it is not worth ranking them all.
const COMMON: i64 = 5000;
/// Two words of the question side by side count this much again.
const PAIR_WEIGHT: f64 = 0.4;
/// This many of the best passages gain from the rest of their document.
const RERANKED: usize = 60;
const OPENING_CHARS: usize = 1000;
const OPENING_WEIGHT: f64 = 0.5;
/// A document's best passage gains this share of its next two: a subject that recurs is no passing mention.
const SUPPORT_WEIGHT: f64 = 0.3;

/// The ids of passages, each with its score.
type Scores = HashMap<i64, f64>;
pub type Ranked = Vec<(i64, f64)>;

/// A term or a pair of terms from the question, and how much it says.
struct Clue {
    /// With a space on each side, so that it matches only whole terms.
    padded: String,
    rarity: f64,
}

impl Db {
    /// The passages on `shelves` that match the question, best first, each scored relative to the best.
    pub fn search<'a>(
        &'a self,
        question: &Question,
        shelves: &[String],
    ) -> Result<impl Iterator<Item = Result<(Passage, f64)>> + use<'a>> {
        let mut ranked = Ranked::new();
        if !question.terms.is_empty() && !shelves.is_empty() {
            let on_shelves = format!("shelf: {}", any(shelves));
            ranked = self.by_keywords(question, &on_shelves)?;
            if let Some(encoder) = self.encoder()? {
                ranked = meaning::blend(ranked, &self.nearness(&encoder, question, &on_shelves)?);
                sort(&mut ranked);
            }
        }
        let best = best(&ranked);
        let load = move |(id, score)| Ok((self.one("SELECT * FROM passages WHERE id = ?", [id])?, score / best));
        Ok(ranked.into_iter().map(load))
    }

    fn by_keywords(&self, question: &Question, on_shelves: &str) -> Result<Ranked> {
        let index = Index { db: self, total: self.one("SELECT count(*) FROM terms_docsize", [])? };
        let terms = index.telling_terms(question)?;
        let mut scores = Scores::new();
        if !terms.is_empty() {
            let query = format!("{} AND {on_shelves}", any(&terms));
            let found: Vec<i64> = self.all("SELECT rowid FROM terms WHERE terms MATCH ?", [query])?;
            scores.extend(found.into_iter().map(|id| (id, 0.0)));
        }
        let pairs = question.pairs.iter().filter(|(a, b)| terms.contains(&&**a) && terms.contains(&&**b));
        let pairs = pairs.map(|(a, b)| (format!("{a} {b}"), PAIR_WEIGHT));
        let phrases = terms.iter().map(|term| (term.to_string(), 1.0)).chain(pairs);
        let clues = phrases.map(|(phrase, weight)| index.add_bm25(&mut scores, &phrase, weight));
        let clues = clues.collect::<Result<Vec<_>>>()?;

        let mut ranked = Vec::from_iter(scores);
        sort(&mut ranked);
        index.add_documents(&mut ranked, &clues)?;
        sort(&mut ranked);
        Ok(ranked)
    }
}

struct Index<'a> {
    db: &'a Db,
    /// The number of passages.
    total: i64,
}

impl Index<'_> {
    /// The terms that occur at all, less those that are nearly everywhere unless there are no others.
    fn telling_terms<'q>(&self, question: &'q Question) -> Result<Vec<&'q str>> {
        let mut counted = Vec::new();
        for (term, _) in &question.terms {
            let count: i64 = self.db.one("SELECT count(*) FROM terms WHERE terms MATCH ?", [any(&[term])])?;
            counted.extend((count > 0).then_some((count, term.as_str())));
        }
        let rarest = counted.iter().map(|(count, _)| *count).min().unwrap_or_default();
        counted.retain(|(count, _)| *count <= COMMON.max(self.total / 4).max(rarest));
        Ok(counted.into_iter().map(|(_, term)| term).collect())
    }

    fn add_bm25(&self, scores: &mut Scores, phrase: &str, weight: f64) -> Result<Clue> {
        let sql = "SELECT rowid, -bm25(terms, 0, 1, 2, 1) FROM terms WHERE terms MATCH ?";
        let found: Ranked = self.db.all(sql, [any(&[phrase])])?;
        let odds = (self.total as f64 - found.len() as f64 + 0.5) / (found.len() as f64 + 0.5);
        let rarity = weight * odds.ln_1p();
        // FTS5's own rarity is divided out. It is nothing for a term in half of all passages, as most are in a few files.
        let theirs = if odds > 1.0 { odds.ln() } else { 1e-6 };
        for (id, score) in found {
            scores.entry(id).and_modify(|sum| *sum += score * rarity / theirs);
        }
        Ok(Clue { padded: format!(" {phrase} "), rarity })
    }

    /// Raises the best passages by how their file or page opens, which says what it is about, and by one another.
    fn add_documents(&self, ranked: &mut Ranked, clues: &[Clue]) -> Result<()> {
        let mut documents = HashMap::<_, Vec<&mut f64>>::new();
        for (id, score) in ranked.iter_mut().take(RERANKED) {
            let document = match self.db.one("SELECT file, page FROM passages WHERE id = ?", [*id])? {
                (Some::<String>(file), _) => (Owner::File.column(), file),
                (_, Some(page)) => (Owner::Page.column(), page),
                _ => continue,
            };
            documents.entry(document).or_default().push(score);
        }
        for ((column, id), mut scores) in documents {
            let support: f64 = scores.iter().skip(1).take(2).map(|score| **score).sum();
            *scores[0] += SUPPORT_WEIGHT * support;

            let sql = format!("SELECT text FROM passages WHERE {column} = ? ORDER BY id LIMIT 4");
            let opening = text::clip(&self.db.all::<String>(&sql, [id])?.join("\n"), OPENING_CHARS);
            let opening = format!(" {}", terms::indexed(&opening));
            let worth = |clue: &Clue| clue.rarity * saturate(opening.matches(&clue.padded).count());
            let gain = OPENING_WEIGHT * clues.iter().map(worth).sum::<f64>();
            scores.into_iter().for_each(|score| *score += gain);
        }
        Ok(())
    }
}

/// A query for any of these phrases. They hold only letters, digits and spaces, so nothing typed can be FTS5 syntax.
fn any(phrases: &[impl AsRef<str>]) -> String {
    format!("(\"{}\")", phrases.iter().map(AsRef::as_ref).collect::<Vec<_>>().join("\" OR \""))
}

/// BM25's curve, on which each repeat of a term adds less than the one before.
fn saturate(count: usize) -> f64 {
    count as f64 * 2.2 / (count as f64 + 1.2)
}

/// The score that the others are divided by.
pub fn best(ranked: &Ranked) -> f64 {
    ranked.first().map_or(1.0, |(_, score)| score.max(f64::MIN_POSITIVE))
}

fn sort(ranked: &mut Ranked) {
    ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
}
