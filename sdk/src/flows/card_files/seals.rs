//! Keeps cited words from passing to a value that they were not given for.
//!
//! A row whose value was typed over looks like one that a teammate corrected and cited anew. So where the words do not
//! hold the value themselves, the row is written with a seal: a comment with a digest of both, which typing breaks.

use std::collections::HashSet;

use super::{
    card::Card,
    evidence::{Evidence, digest, read_cell, write_cell},
    merge::{Parts, keyed_rows, plain, row_part},
};
use crate::flows::{
    cards::{Row, Table, UNVERIFIED},
    citations,
};

const DIGITS: usize = 4;

/// The Evidence cell of a row, sealed if it needs that.
pub(super) fn write_sealed(row: &Row) -> String {
    write_cell(&row.evidence) + &seal(row).map(|seal| format!(" {seal}")).unwrap_or_default()
}

/// Reads that cell, whatever its seal.
pub(super) fn read_sealed(cell: &str) -> String {
    let sealed = cell.strip_suffix(" -->").and_then(|rest| rest.rsplit_once("<!-- "));
    let is_seal = |digits: &str| digits.len() == DIGITS && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    read_cell(sealed.filter(|(_, digits)| is_seal(digits)).map_or(cell, |(cell, _)| cell.trim_end()))
}

fn seal(row: &Row) -> Option<String> {
    let cited = Vec::from_iter(citations::keys(&row.evidence).filter_map(Evidence::of_key));
    let value = plain(row.subject());
    (!cited.is_empty() && cited.iter().all(|evidence| !plain(&evidence.words).contains(&value)))
        .then(|| format!("<!-- {} -->", &digest(&format!("{value}\n{}", row.evidence))[..DIGITS]))
}

impl Card {
    /// Marks each row as unverified that has taken over the evidence of another value in `base`, unless the cited words
    /// have its value or its seal is in `text`.
    pub(super) fn without_inherited_evidence(mut self, base: &Parts, text: &str) -> Self {
        let parts = self.parts();
        let gone =
            base.iter().filter(|(key, _)| !parts.contains_key(*key)).filter_map(|(_, part)| part.split_once(' '));
        let gone: HashSet<_> = gone.collect();
        let evidence: HashSet<_> = gone.iter().map(|(evidence, _)| *evidence).collect();
        for section in self.sections.iter_mut().filter(|section| section.table() != Some(Table::Findings)) {
            let is_new = Vec::from_iter(keyed_rows(Some(section)).iter().map(|(key, _)| !base.contains_key(key)));
            for (row, _) in section.rows.iter_mut().zip(is_new).filter(|(_, is_new)| *is_new) {
                let inherits =
                    row_part(row).split_once(' ').is_some_and(|it| evidence.contains(it.0) && !gone.contains(&it));
                if inherits && seal(row).is_some_and(|seal| !text.contains(&seal)) {
                    row.evidence = UNVERIFIED.into();
                }
            }
        }
        self
    }
}
