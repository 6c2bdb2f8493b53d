//! Warns of an answer that is drawn from a part of a list.

use beakr_sdk::models::ResearchCompleteness;

use crate::{
    Request, Result,
    cards::Page,
    search::{Hit, Question, partial},
};

impl Request<'_> {
    /// What to say after the first of `hits`, if that is a list which may have more members.
    pub(super) fn list_warning(&self, question: &Question, hits: &[&Hit]) -> Result<Option<String>> {
        let Some(Hit { passage, .. }) = hits.first() else { return Ok(None) };
        partial::warning(question, hits, || match (&passage.file, &passage.page) {
            (Some(file), _) => Ok(self.db.text_of(file)?.map(|whole| whole.text).unwrap_or_default()),
            (None, Some(page)) => {
                let mut sections = Page::load(self.db, self.head(page)?)?.sections.into_iter();
                Ok(sections.find(|section| section.id == passage.section).unwrap_or_default().body)
            }
            (None, None) => Ok(String::new()),
        })
    }
}

/// The contract's record of that warning, given the remark after an answer's first extract.
pub(super) fn completeness(question: &Question, remark: Option<&str>) -> ResearchCompleteness {
    let is_partial = remark.is_some_and(|remark| remark.contains(partial::WARNING));
    model!(ResearchCompleteness {
        enumeration: is_partial || partial::asks_for_list(&question.text),
        may_be_incomplete: is_partial,
        note_added: is_partial,
        truncated_reads: 0,
    })
}
