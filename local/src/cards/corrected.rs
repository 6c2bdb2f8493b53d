//! Keeps a citation from passing to a value that it was not given for.
//!
//! An edit of a page's text leaves its tokens where they were, so what each stands behind is compared before and after.

use std::{collections::HashMap, ops::Range};

use beakr_sdk::flows::{
    cards::{Row, Table},
    citations::{self, keys, tokens, unnumbered, without_tokens},
};

use super::{Citation, Citer, Page, Section, UNVERIFIED};
use crate::{
    Result,
    search::{
        spaced,
        wording::{Kind, Wording},
    },
};

/// What a citation stands behind.
#[derive(PartialEq, Eq, Hash)]
enum Claim {
    /// The value of a fact or a connection.
    Value(String),
    Prose(String),
}

/// One token of a section.
struct Cite<'a> {
    key: &'a str,
    span: Range<usize>,
    /// Where the first of the tokens that stand together with it starts.
    group: usize,
    claim: Claim,
}

/// Whether `row`, which took over the evidence of `old`, says what they or the cited words do.
pub fn is_supported(row: &Row, old: &[Row], cited: &[Citation]) -> bool {
    old.iter().any(|old| plain(old.subject()) == plain(row.subject()))
        || cited.iter().filter_map(|citation| citation.excerpt.as_ref()).any(|words| says(words, row.subject()))
}

fn plain(text: &str) -> String {
    spaced(&without_tokens(text))
}

fn says(words: &str, value: &str) -> bool {
    plain(words).contains(&plain(value))
}

impl Page {
    /// Where an edit has corrected what a citation stood behind, cites the same place afresh if that now bears the
    /// correction out, and otherwise puts "(unverified)" in its place. `before` is the page without that edit.
    pub fn review_citations(&mut self, citer: &Citer<'_>, before: &Self) -> Result<()> {
        let edited = |page: &'_ Self, other: &Self| {
            let bodies: HashMap<_, _> = other.sections.iter().map(|section| (&section.id, &section.body)).collect();
            Vec::from_iter((0..page.sections.len()).filter(|at| {
                let Section { id, body, .. } = &page.sections[*at];
                bodies.get(id) != Some(&body)
            }))
        };
        let (old_sections, new_sections) = (edited(before, self), edited(self, before));
        let mut gone = HashMap::<&str, Vec<Claim>>::new();
        for Cite { key, claim, .. } in old_sections.iter().flat_map(|at| cites(&before.sections[*at])) {
            gone.entry(key).or_default().push(claim);
        }
        // A claim that is still there was not corrected, and the others are what took the place of the rest.
        let (mut changed, mut uses) = (HashMap::<usize, Vec<usize>>::new(), HashMap::<String, usize>::new());
        for at in &new_sections {
            for Cite { key, span, claim, .. } in cites(&self.sections[*at]) {
                let Some(old) = gone.get_mut(key) else { continue };
                match old.iter().position(|old| *old == claim) {
                    Some(same) => _ = old.swap_remove(same),
                    None => changed.entry(*at).or_default().push(span.start),
                }
            }
        }
        self.sections.iter().flat_map(|it| keys(&it.body)).for_each(|key| *uses.entry(key.into()).or_default() += 1);
        for at in new_sections {
            let Some(starts) = changed.get(&at) else { continue };
            let (section, mut verdicts, mut added) = (&self.sections[at], Vec::new(), Vec::new());
            for cite in cites(section) {
                let old = gone.get(cite.key).filter(|old| !old.is_empty() && starts.contains(&cite.span.start));
                let kept = old.and_then(|_| section.citations.iter().find(|it| it.key == cite.key)).filter(|it| {
                    !citer.is_restored(&it.key)
                        && before.citations().any(|old| old.key == it.key && old.says_the_same(it))
                });
                let mut key = Some(cite.key.to_owned());
                if let Some((old, kept)) = old.zip(kept)
                    && cite.claim.corrects(old, &citer.words_of(kept)?)
                {
                    key = None;
                    if let Some(mut fresh) = citer.afresh(kept)
                        && cite.claim.is_borne_out(old, &citer.words_of(&fresh)?)
                    {
                        // Another line may still stand on the old words.
                        let numbered = (2..).map(|number| format!("{}.{number}", unnumbered(&kept.key)));
                        let own = (uses[&kept.key] == 1).then(|| kept.key.clone());
                        fresh.key =
                            own.or_else(|| numbered.into_iter().find(|it| !uses.contains_key(it))).unwrap_or_default();
                        uses.insert(fresh.key.clone(), 1);
                        key = Some(added.push_mut(fresh).key.clone());
                    }
                }
                verdicts.push((cite, key));
            }
            let mut changes = Vec::new();
            for group in verdicts.chunk_by(|a, b| a.0.group == b.0.group) {
                if group.iter().any(|(cite, key)| key.as_deref() != Some(cite.key)) {
                    let left = group.iter().filter_map(|(_, key)| key.as_deref()).map(citations::token);
                    let left = left.reduce(|all, one| format!("{all} {one}")).unwrap_or(format!("({UNVERIFIED})"));
                    changes.push((group[0].0.span.start..group[group.len() - 1].0.span.end, left));
                }
            }
            let body = citations::splice(&section.body, changes);
            let old_body = std::mem::replace(&mut self.sections[at].body, body);
            self.sections[at].recite(&old_body, added);
        }
        Ok(())
    }
}

impl Claim {
    fn text(&self) -> &str {
        let (Self::Value(text) | Self::Prose(text)) = self;
        text
    }

    /// Whether it says something else than the `old` claims did, which the `cited` words do not say.
    fn corrects(&self, old: &[Self], cited: &str) -> bool {
        let is_other = match self {
            Self::Value(value) => old.iter().all(|old| plain(old.text()) != plain(value)),
            // Prose may be reworded. A correction takes out a cited word, swaps a number or a name, or negates.
            Self::Prose(text) => {
                let (new, old, cited) = (Wording::of(text), wording(old), Wording::of(cited));
                let (gained, lost, cited) = (new.beyond(&old), old.beyond(&new), cited.stems());
                let has_value = |words: &[(&str, Kind)]| words.iter().any(|(_, kind)| *kind != Kind::Plain);
                new.is_negated != old.is_negated
                    || (has_value(&gained) && has_value(&lost))
                    || (!gained.is_empty() && lost.iter().any(|(stem, _)| cited.contains(stem)))
            }
        };
        is_other && !self.is_borne_out(old, cited)
    }

    /// Whether the `cited` words have what it says beyond the `old` claims: its numbers and names, or else all of it.
    fn is_borne_out(&self, old: &[Self], cited: &str) -> bool {
        let Self::Prose(text) = self else { return says(cited, self.text()) };
        let (new, old, cited) = (Wording::of(text), wording(old), Wording::of(cited));
        let (mut gained, stems) = (new.beyond(&old), cited.stems());
        if gained.iter().any(|(_, kind)| *kind != Kind::Plain) {
            gained.retain(|(_, kind)| *kind != Kind::Plain);
        }
        gained.iter().all(|(stem, _)| stems.contains(stem))
            && (new.is_negated == old.is_negated || new.is_negated == cited.is_negated)
    }
}

fn wording(claims: &[Claim]) -> Wording {
    Wording::of(&Vec::from_iter(claims.iter().map(Claim::text)).join("\n\n"))
}

/// Each token of a section, with its row, or else the words since the token before it in its paragraph or list item.
fn cites(section: &Section) -> Vec<Cite<'_>> {
    let (body, table) = (&*section.body, Table::of_section(&section.id).filter(|table| *table != Table::Findings));
    let mut all = Vec::<Cite<'_>>::new();
    for (key, span) in tokens(body).filter_map(|token| Some((token.key?, token.span))) {
        let previous = all.last().map(|cite| (cite.span.end, cite.group));
        let joined = previous.filter(|(end, _)| body[*end..span.start].trim_matches(' ').is_empty());
        let group = joined.map_or(span.start, |(_, group)| group);
        let since = all.iter().rfind(|cite| cite.group != group).map_or(0, |cite| cite.span.end);
        let line_start = body[..group].rfind('\n').map_or(0, |at| at + 1);
        let line = body[line_start..].lines().next().unwrap_or_default();
        let claim = match table.and_then(|table| table.parse(line)) {
            Some(row) => Claim::Value(row.subject().into()),
            None if line.starts_with('|') => Claim::Prose(without_tokens(line)),
            // A citation on a line of its own stands behind its whole section.
            None if without_tokens(line).trim().is_empty() => Claim::Prose(without_tokens(body)),
            None => {
                let opens =
                    ["\n\n", "\n- ", "\n* ", "\n#"].iter().filter_map(|mark| body[since..group].rfind(mark)).max();
                let lead = body[since + opens.unwrap_or(0)..group].trim_start_matches(['.', ',', ';']).trim();
                // A citation may also stand inside its sentence.
                let rest = without_tokens(&line[group - line_start..]);
                let next = line[span.end - line_start..].contains("{{");
                let is_inside = !lead.ends_with(['.', '!', '?']) && !next;
                let rest = rest.split(". ").next().filter(|_| is_inside).unwrap_or_default();
                Claim::Prose(format!("{lead} {}", rest.trim()))
            }
        };
        all.push(Cite { key, span, group, claim });
    }
    all
}
