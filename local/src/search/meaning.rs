//! Blends the ranking by keywords with how near each passage lies to the question, by the vectors of the model.

use std::collections::HashMap;

use super::{
    question::Question,
    rank::{Ranked, best},
};
use crate::{Result, model::Encoder, store::Db};

/// What the best match by keywords gains, on the scale of nearness.
const KEYWORD_WEIGHT: f64 = 0.35;
/// A passage with no word of the question must be this near. Unrelated text reaches about 0.3.
const LEAST_NEARNESS: f64 = 0.33;
/// The three best passages show what an answer looks like, and a passage gains these shares of its nearness to each.
const EXAMPLE_WEIGHTS: [f64; 3] = [0.5, 0.3, 0.2];
/// This many of the best are compared with them.
const COMPARED: usize = 100;

struct Near {
    passage: i64,
    /// Counts up, from one file or page to the next.
    document: usize,
    nearness: f64,
}

impl Db {
    /// New scores for the passages that keywords found, which come best first, and for any others that are near.
    pub(super) fn blend(
        &self,
        ranked: Ranked,
        encoder: &Encoder<'_>,
        question: &Question,
        on_shelves: &str,
    ) -> Result<Ranked> {
        let best = best(&ranked);
        let mut keywords: HashMap<_, _> = ranked.into_iter().map(|(id, score)| (id, score / best)).collect();
        let mut blended = Ranked::new();
        let near = self.scan(|| self.near(encoder, question, on_shelves))?;
        for document in near.chunk_by(|a, b| a.document == b.document) {
            // A passage counts as much as its document does, so that a page on the subject beats an aside.
            let overall = document.iter().map(|near| near.nearness).sum::<f64>() / document.len() as f64;
            for Near { passage, nearness, .. } in document {
                let keyword = keywords.remove(passage).or((*nearness >= LEAST_NEARNESS).then_some(0.0));
                let score = |keyword: f64| f64::midpoint(*nearness, overall).max(0.0) + KEYWORD_WEIGHT * keyword;
                blended.extend(keyword.map(|keyword| (*passage, score(keyword))));
            }
        }
        blended.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let vector = |(id, _): &(i64, f64)| self.one::<Vec<u8>>("SELECT vector FROM vectors WHERE passage = ?", [id]);
        let compared = blended.iter().take(COMPARED).map(vector).collect::<Result<Vec<_>>>()?;
        for (example, weight) in compared.iter().zip(EXAMPLE_WEIGHTS) {
            let example = encoder.probe_for_passage(example);
            for ((_, score), own) in blended.iter_mut().zip(&compared) {
                *score += weight * example.nearness(own).max(0.0);
            }
        }
        // What has no vector yet is taken to be as near as its keywords suggest.
        let top = blended.iter().map(|(_, score)| *score).fold(0.0, f64::max) + KEYWORD_WEIGHT;
        blended.extend(keywords.into_iter().map(|(id, keyword)| (id, keyword * top)));
        Ok(blended)
    }

    fn near(&self, encoder: &Encoder<'_>, question: &Question, on_shelves: &str) -> Result<Vec<Near>> {
        // Encoding the question is much of the work, and some shelves, such as that of conversations, have no vectors.
        let any = "SELECT passage FROM terms JOIN vectors ON passage = terms.rowid WHERE terms MATCH ?";
        if self.find::<i64>(any, [on_shelves])?.is_none() {
            return Ok(Vec::new());
        }
        let asked = encoder.probe_for_question(&question.text)?;
        let wanted: Vec<i64> = self.all("SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY rowid", [on_shelves])?;
        let (mut near, mut last, mut document) = (Vec::new(), Vec::<u8>::new(), 0);
        // Reading straight on spares looking each one up, so small gaps are read through.
        for mut ids in wanted.chunk_by(|a, b| b - a < 16) {
            let sql = "SELECT passage, document, vector FROM vectors WHERE passage BETWEEN ? AND ?";
            self.each(sql, [ids[0], ids[ids.len() - 1]], |row| {
                let passage: i64 = row.get(0)?;
                ids = &ids[ids.iter().take_while(|id| **id < passage).count()..];
                if ids.first() != Some(&passage) {
                    return Ok(());
                }

                // A document's passages are stored together, so they come out together.
                let owner = row.get_ref(1)?.as_bytes()?;
                if owner != last {
                    (last, document) = (owner.into(), document + 1);
                }
                near.push(Near { passage, document, nearness: asked.nearness(row.get_ref(2)?.as_blob()?) });
                Ok(())
            })?;
        }
        Ok(near)
    }
}
