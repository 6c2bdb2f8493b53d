//! Research and context with no language model: the best passages, quoted and cited.

use std::time::Instant;

use beakr_embed::Task;
use beakr_sdk::{models, text};
use serde_json::json;

use super::{documents::bracketed, door::source_map, plural};
use crate::{
    Request, Result,
    cards::Citation,
    routes::research::{Context, Handlers, Research},
    search::{Hit, Outdated, Question, Scope, Strength, confidence, search},
    store::{Db, Owner, Projects},
};

const PASSAGES: usize = 5;
const QUICK_PASSAGES: usize = 3;
const PER_SOURCE: usize = 2;
/// A passage that scores less than this share of the best one is left out.
const LEAST_SCORE: f64 = 0.3;
/// An extract with this share of the best score may be the answer in other words.
const NEAR_TIE: f64 = 0.8;
const CONTEXT_PAGES: i64 = 20;

struct Extract {
    hit: Hit,
    citation: Citation,
    /// What follows the citation: the date of a note, that a file is superseded, or that a card's evidence is stale.
    remark: String,
}

impl Extract {
    fn quote(&self) -> &str {
        &self.hit.quote.text
    }

    fn record(&self, db: &Db) -> Result<models::SourceRecord> {
        let mut record = self.citation.record(db)?;
        record.extra.extend((!self.remark.is_empty()).then(|| ("remark".into(), self.remark.trim().into())));
        Ok(record)
    }
}

impl Handlers for Request<'_> {
    fn research(&self, input: Research) -> Result<models::ResearchResult> {
        let started = Instant::now();
        let (projects, question) =
            (self.projects(input.project_id.as_deref())?, Question::new(self.db, &input.query.unwrap_or_default())?);
        let scope = self.searching(Scope::files_and_pages(&projects), &projects)?;
        let extracts = self.extracts(&question, scope, if input.quick { QUICK_PASSAGES } else { PASSAGES })?;
        let confidence = confidence(self.db, &question, &Vec::from_iter(extracts.iter().map(|extract| &extract.hit)))?;
        let extracts = without_stragglers(&question, extracts);
        let write = |cite: fn(&Citation) -> String| {
            let quotes = extracts
                .iter()
                .map(|extract| format!("{}\n{}{}", extract.quote(), cite(&extract.citation), extract.remark));
            match quotes.collect::<Vec<_>>().join("\n\n") {
                quotes if quotes.is_empty() => "Nothing in Knowledge matches this question.".into(),
                quotes => quotes,
            }
        };
        let missing = question.missing(extracts.iter().fold(0, |all, extract| all | extract.hit.quote.found));
        let gaps = if missing.is_empty() {
            String::new()
        } else {
            format!("No passage here mentions: {}.", missing.join(", "))
        };
        let cited: Vec<_> = extracts.iter().map(|extract| extract.citation.clone()).collect();
        let (by, engine) = match self.db.model_name(Task::Embed)? {
            Some(_) => ("keyword and meaning", "local-hybrid"),
            None => ("keyword", "local-bm25"),
        };
        Ok(model!(ResearchResult {
            text: write(Citation::reference),
            answer: write(Citation::token),
            citations: extracts.iter().map(|extract| extract.record(self.db)).collect::<Result<Vec<_>>>()?,
            sources: source_map(&cited),
            confidence: confidence,
            gaps: gaps,
            checked: format!("Files and pages, by {by}. The local engine runs no language model, so the answer is their own words."),
            not_checked?: self.unindexed(&projects)?,
            engine: engine,
            completeness: super::lists::completeness(&question, extracts.first().map(|first| &*first.remark)),
            duration_s: started.elapsed().as_secs_f64(),
        }))
    }

    fn context(&self, input: Context) -> Result<models::AgentContext> {
        let project = input.project_id.as_deref().map(|id| self.project(id)).transpose()?;
        let projects = self.projects(input.project_id.as_deref())?;
        let mut blocks = Vec::new();
        if let Some(project) = &project {
            let mut lines = vec![project.name.clone()];
            lines.extend(project.description.clone());
            if let Some(profile) = &project.profile {
                lines.push(profile.description.clone());
                let lists = [("Goals", &profile.goals), ("Focus", &profile.focus_areas)];
                lines.extend(
                    lists
                        .iter()
                        .filter(|list| !list.1.is_empty())
                        .map(|(name, list)| format!("{name}: {}", list.join("; "))),
                );
            }
            blocks.push(("project", "Project", lines));
        }
        // The route's own scope does not cover Knowledge or conversations.
        if self.has_scope("kb:read") {
            if let Some(question) = &input.question {
                let question = Question::new(self.db, question)?;
                // A session's start waits for this.
                let scope = Scope::files_and_pages(&projects).quick(true);
                let extracts = without_stragglers(&question, self.extracts(&question, scope, QUICK_PASSAGES)?);
                let lines = extracts
                    .iter()
                    .map(|e| format!("- {} {}{}", text::one_line(e.quote()), e.citation.reference(), e.remark));
                blocks.push(("related", "Related to the question", lines.collect()));
            }
            // Sessions have a block of their own, or a day's work would fill this one.
            let pages = self.db.recent_heads(&projects, CONTEXT_PAGES)?;
            let outdated = Outdated::among(self.db, &projects)?;
            let lines = pages.iter().map(|page| {
                let label = bracketed(page.file.as_ref().and_then(|file| outdated.label(file)));
                format!("- [[{}]]{label} {}", page.title, text::one_line(&page.summary))
            });
            blocks.push(("pages", "Recent pages", lines.collect()));
        }
        if self.has_scope("conversations:read") {
            let summaries = self.db.recent_summaries(self.subject(), &projects)?;
            let lines = summaries.iter().map(|summary| format!("- {}", text::clip(&text::one_line(summary), 300)));
            blocks.push(("conversations", "Recent conversations", lines.collect()));
        }

        let format = input.format.as_str();
        let (open, close) = match format {
            "agents_md" => ("<!-- beakr:context:start -->\n", "\n<!-- beakr:context:end -->"),
            _ => ("", ""),
        };
        let mut markdown = format!("{open}# Beakr context (local)\n");
        let mut kept = Vec::new();
        for (name, heading, lines) in blocks {
            let heading = format!("\n## {heading}\n\n");
            let mut room = input.budget_chars - (markdown.chars().count() + heading.len() + close.len()) as i64;
            let lines = lines.iter().map(|line| line.trim_end()).filter(|line| !line.is_empty()).take_while(|line| {
                room -= line.chars().count() as i64 + 1;
                room >= 0
            });
            let content = lines.collect::<Vec<_>>().join("\n");
            if !content.is_empty() {
                markdown.push_str(&format!("{heading}{content}\n"));
                kept.push(model!(ContextBlockOut { name: name, content: content }));
            }
        }
        Ok(model!(AgentContext {
            content: if format == "json" { json!({"blocks": kept}).to_string() } else { markdown + close },
            blocks: kept,
            format: format,
            project_id?: project.map(|project| project.id),
        }))
    }
}

/// After a strong extract, keeps only those that hold as much of the question, hold a word that it lacks, or nearly tie.
fn without_stragglers(question: &Question, mut extracts: Vec<Extract>) -> Vec<Extract> {
    let strong = extracts.first().filter(|first| first.hit.strength == Strength::Strong);
    if let Some(first) = strong.map(|first| first.hit.quote.found) {
        extracts.retain(|Extract { hit, .. }| {
            let adds = hit.strength != Strength::Weak && question.coverage(hit.quote.found & !first) > 0.0;
            adds || hit.score >= NEAR_TIE || question.coverage(hit.quote.found) >= question.coverage(first)
        });
    }
    extracts
}

impl Request<'_> {
    /// The best passages of files and pages, each with the lines that answer as its citation's excerpt.
    fn extracts(&self, question: &Question, scope: Scope, most: usize) -> Result<Vec<Extract>> {
        let mut extracts: Vec<Extract> = Vec::new();
        for hit in search(self.db, question, &scope.for_an_answer())?.take(500) {
            let hit = hit?;
            if extracts.len() == most || hit.score < LEAST_SCORE {
                break;
            }
            let Some((owner, source)) = hit.passage.document().map(|(owner, id)| (owner, id.to_owned())) else {
                continue;
            };
            if extracts.iter().filter(|extract| extract.citation.source == source).count() == PER_SOURCE {
                continue;
            }
            // This reads the hit's whole card, so it comes after what passes hits over.
            let hit = self.with_caveats(hit)?;
            let (quote, source) = (&hit.quote, &*source);
            let (mut citation, remarks) = if owner == Owner::Page {
                (Citation::of_page(&self.head(source)?), Vec::from_iter(hit.outdated.clone()))
            } else {
                let file = self.file(source)?;
                (
                    Citation::of_file(&file, Some(quote.place)),
                    file.noted().into_iter().chain(hit.outdated.clone()).collect(),
                )
            };
            if extracts.iter().all(|extract| extract.quote() != quote.text) {
                citation.excerpt = Some(quote.text.clone());
                extracts.push(Extract { hit, citation, remark: bracketed(remarks) });
            }
        }
        let warning = self.list_warning(question, &Vec::from_iter(extracts.iter().map(|extract| &extract.hit)))?;
        extracts.iter_mut().take(1).for_each(|first| first.remark += &bracketed(&warning));
        Ok(extracts)
    }

    /// A warning about what a search could not cover, if there is anything.
    pub(super) fn unindexed(&self, projects: &Projects) -> Result<Option<String>> {
        let mut notes = Vec::new();
        for (status, words) in [("queued", "still being indexed"), ("failed", "that could not be read")] {
            let count = self.db.count_files(projects, status)?;
            notes.extend((count > 0).then(|| format!("{} {words}", plural(count as usize, "file"))));
        }
        let files = (!notes.is_empty()).then(|| format!("{} (see `beakr projects status`).", notes.join(", and ")));
        let waiting = self.db.count_waiting_in(projects)?;
        let passages =
            (waiting > 0).then(|| format!("The meaning of {} (see `beakr local model`).", plural(waiting, "passage")));
        Ok(files.into_iter().chain(passages).reduce(|files, passages| format!("{files} {passages}")))
    }
}
