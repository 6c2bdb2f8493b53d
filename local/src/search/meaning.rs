//! Blends the ranking by keywords with how near each passage lies to the question, by the vectors of the model.

use std::collections::HashMap;

use ndarray::Array1;

use super::{
    Question,
    rank::{Ranked, best},
};
use crate::{Result, model::Encoder, store::Db};

/// What the best match by keywords gains, on the scale of a cosine.
const KEYWORD_WEIGHT: f64 = 0.15;
/// A passage with no word of the question must be this near. With all-MiniLM-L6-v2, unrelated text reaches about 0.3.
const LEAST_NEARNESS: f64 = 0.35;
/// A vector has length 1, and is stored as a signed byte for each number times this.
const SCALE: f32 = 127.0;

pub struct Near {
    passage: i64,
    /// Counts up, from one file or page to the next.
    document: usize,
    cosine: f64,
}

pub fn pack(vector: &Array1<f32>) -> Vec<u8> {
    vector.iter().map(|x| ((x * SCALE).round() as i8).cast_unsigned()).collect()
}

/// New scores for the passages that keywords found, which come best first, and for any others that are near.
pub fn blend(ranked: Ranked, near: &[Near]) -> Ranked {
    let best = best(&ranked);
    let mut keywords: HashMap<_, _> = ranked.into_iter().map(|(id, score)| (id, score / best)).collect();
    let (mut blended, mut nearest) = (Ranked::new(), 0.0_f64);
    for document in near.chunk_by(|a, b| a.document == b.document) {
        // A passage counts as much as its document does, so that a page on the subject beats an aside.
        let overall = document.iter().map(|near| near.cosine).sum::<f64>() / document.len() as f64;
        for Near { passage, cosine, .. } in document {
            let Some(keyword) = keywords.remove(passage).or((*cosine >= LEAST_NEARNESS).then_some(0.0)) else {
                continue;
            };
            let nearness = f64::midpoint(*cosine, overall).max(0.0);
            nearest = nearest.max(nearness);
            blended.push((*passage, nearness + KEYWORD_WEIGHT * keyword));
        }
    }
    // What has no vector yet is taken to be as near as its keywords suggest.
    blended.extend(keywords.into_iter().map(|(id, keyword)| (id, keyword * (nearest + KEYWORD_WEIGHT))));
    blended
}

impl Db {
    pub(super) fn nearness(&self, encoder: &Encoder<'_>, question: &Question, on_shelves: &str) -> Result<Vec<Near>> {
        let sql =
            "SELECT passage, document, vector FROM terms JOIN vectors ON passage = terms.rowid WHERE terms MATCH ?";
        // Encoding the question is most of the work, and some shelves, such as that of conversations, have no vectors.
        if self.find::<i64>(sql, [on_shelves])?.is_none() {
            return Ok(Vec::new());
        }
        let asked = pack(&encoder.encode(&[&question.text])?[0]);
        let (mut near, mut last, mut document) = (Vec::new(), String::new(), 0);
        // A document's passages are stored together, so they come out together.
        self.each(sql, [on_shelves], |row| {
            let (owner, vector) = (row.get_ref(1)?.as_str()?, row.get_ref(2)?.as_blob()?);
            if owner != last {
                (last, document) = (owner.into(), document + 1);
            }
            let products =
                asked.iter().zip(vector).map(|(a, b)| i32::from(a.cast_signed()) * i32::from(b.cast_signed()));
            let cosine = f64::from(products.sum::<i32>()) / f64::from(SCALE * SCALE);
            near.push(Near { passage: row.get(0)?, document, cosine });
            Ok(())
        })?;
        Ok(near)
    }
}
