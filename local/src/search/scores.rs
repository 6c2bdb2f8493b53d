//! A ranking.

/// The ids of passages, each with its score.
pub type Ranked = Vec<(i64, f64)>;

/// The score that the others are divided by.
pub fn best(ranked: &Ranked) -> f64 {
    ranked.first().map_or(1.0, |(_, score)| score.max(f64::MIN_POSITIVE))
}

pub fn sort(ranked: &mut Ranked) {
    ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
}
