//! Fuses the ranking by keywords with how similar each passage is to the question, by the vectors of the model.

use std::collections::HashMap;

use beakr_embed::Encoder;

use super::{
    explanation::Explanations,
    question::Question,
    scores::{Ranked, best, sort},
};
use crate::{
    Result,
    store::{Db, Query},
};

/// What the best match by keywords gains, on the scale of similarity.
const KEYWORD_WEIGHT: f64 = 0.35;
/// A passage with no word of the question must be this similar. Unrelated text reaches about 0.3.
const LEAST_SIMILARITY: f64 = 0.33;
/// Pseudo-relevance feedback: a passage gains these shares of its similarity to each of the three best.
const FEEDBACK_WEIGHTS: [f64; 3] = [0.5, 0.3, 0.2];
/// This many of the best are compared with them.
const COMPARED: usize = 100;

/// New scores for the passages that keywords found, which come best first, and for any others that are similar.
pub fn fuse(
    db: &Db,
    ranked: Ranked,
    encoder: &Encoder<'_>,
    question: &Question,
    within: &Query,
    explanations: &mut Explanations,
) -> Result<Ranked> {
    let best = best(&ranked);
    let mut keywords: HashMap<_, _> = ranked.into_iter().map(|(id, score)| (id, score / best)).collect();
    let scaled = keywords.iter().map(|(id, keyword)| (*id, KEYWORD_WEIGHT * keyword));
    explanations.note(|| "keywords, on the scale of similarity".into(), scaled);
    let mut fused = Ranked::new();
    let documents = db.scanning().and_then(|_scan| similarities(db, encoder, question, within))?;
    for document in documents {
        // A passage counts as much as its document does, so that a page on the subject beats an aside.
        let overall = document.iter().map(|(_, similarity)| similarity).sum::<f64>() / document.len() as f64;
        for (passage, similarity) in document {
            let keyword = keywords.remove(&passage).or((similarity >= LEAST_SIMILARITY).then_some(0.0));
            let score = |keyword: f64| f64::midpoint(similarity, overall).max(0.0) + KEYWORD_WEIGHT * keyword;
            fused.extend(keyword.map(|keyword| (passage, score(keyword))));
        }
    }
    explanations.note(|| "it and its document are similar to the question".into(), fused.iter().copied());
    sort(&mut fused);
    let compared = fused.iter().take(COMPARED).map(|(id, _)| db.vector(*id)).collect::<Result<Vec<_>>>()?;
    for (example, weight) in compared.iter().zip(FEEDBACK_WEIGHTS) {
        let example = encoder.like(example);
        for ((_, score), own) in fused.iter_mut().zip(&compared) {
            *score += weight * example.similarity(own).max(0.0);
        }
    }
    explanations.note(|| "it is similar to the three best".into(), fused.iter().copied());
    // What has no vector yet is taken to be as similar as its keywords suggest.
    let top = fused.iter().map(|(_, score)| *score).fold(0.0, f64::max) + KEYWORD_WEIGHT;
    fused.extend(keywords.into_iter().map(|(id, keyword)| (id, keyword * top)));
    explanations.note(|| "it is not embedded yet".into(), fused.iter().copied());
    Ok(fused)
}

/// For each file and page, how similar its passages are to the question.
fn similarities(db: &Db, encoder: &Encoder<'_>, question: &Question, within: &Query) -> Result<Vec<Ranked>> {
    let (mut documents, mut last) = (Vec::<Ranked>::new(), Vec::new());
    // Encoding the question is much of the work, and some partitions, such as that of conversations, have no vectors.
    if db.has_vectors(within)? {
        let asked = encoder.query(&question.text)?;
        db.each_vector(within, |passage, document, vector| {
            // A document's passages are stored together, so they come out together.
            if document != last {
                document.clone_into(&mut last);
                documents.push(Ranked::new());
            }
            documents.last_mut().into_iter().for_each(|own| own.push((passage, asked.similarity(vector))));
        })?;
    }
    Ok(documents)
}
