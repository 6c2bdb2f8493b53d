//! The read door's commands that look across pages.

use std::collections::HashSet;

use beakr_sdk::{flows::cards::Table, models::WikiCommandResult, text};
use regex::Regex;

use super::{
    around_match, count,
    documents::bracketed,
    door::{self, Answer},
    offset, plural,
};
use crate::{
    Fault, Request, Result,
    cards::{
        Citation, Page, Section,
        dates::{Window, period},
        edits::pattern,
    },
    routes::find::{Grep, Handlers, Help, Ls, Proposals, Sections, Timeline},
    search::{Outdated, Question, Strength},
    store::{Head, Proposal},
};

const TIMELINE_EVENTS: usize = 100;
const SIFTED_AT_ONCE: usize = 512;

/// Tells from a page's stored sections whether `regex`, which may be just this `text`, could match it.
fn sieve<'a>(regex: &'a Regex, text: Option<&str>) -> Result<impl Fn(&Head, &str) -> bool + Sync + use<'a>> {
    // JSON escapes no letter or digit, and a spelled-out citation adds no word that it does not hold.
    let word = text.and_then(|text| text.split(|c: char| !c.is_alphanumeric()).max_by_key(|word| word.len()));
    let word = word.map(|word| pattern(word, false, true)).transpose()?;
    let matches =
        |it: &Section| regex.is_match(&it.title) || it.readable(false).lines().any(|line| regex.is_match(line));
    Ok(move |head: &Head, json: &str| {
        regex.is_match(&head.title)
            || match &word {
                Some(word) => word.is_match(json),
                None => serde_json::from_str::<Vec<Section>>(json).map_or(true, |all| all.iter().any(matches)),
            }
    })
}

impl Handlers for Request<'_> {
    fn sections(&self, input: Sections) -> Result<WikiCommandResult> {
        let (scope, question, limit) =
            (input.scope.as_deref(), Question::new(self.db, &input.query)?, count(input.limit, 10, 20));
        let (projects, mut seen) = (self.projects(scope)?, HashSet::new());
        // Twice the limit, since a document's section may have been edited or taken off its page.
        let hits = self.page_hits(&question, &projects, limit * 2, |head, passage| {
            input.page_type.as_ref().is_none_or(|wanted| *wanted == head.page_type)
                && seen.insert((head.id.clone(), passage.section.clone(), passage.file.is_some()))
        })?;
        let (mut entries, mut cited) = (Vec::new(), Vec::new());
        for (head, hit) in hits {
            let passage = &hit.passage;
            if entries.len() == limit {
                break;
            }
            let page = Page::load(self.db, head)?;
            let shown = page.sections.iter().find(|s| s.id == passage.section && s.from_file == passage.file.is_some());
            let Some(section) = shown else { continue };
            let Head { id, title, .. } = &page.head;
            let heading = if section.title.is_empty() { String::new() } else { format!(" › {}", section.title) };
            let grade = if hit.strength == Strength::Weak { "tangential" } else { hit.strength.word() };
            entries.push(format!(
                "{}. [[{title}]]{heading} [match: {grade}]\n   page_id: {id}  section_id: {}\n   {}",
                entries.len() + 1,
                section.id,
                text::clip(&hit.snippet(), 400)
            ));
            cited.push(Citation::of_page(&page.head));
        }
        let answer = Answer::lines("sections", &entries, "No section matches.").best(limit, entries.len());
        answer.citing(cited).hint(self.unindexed(&projects)?).finish(self, scope)
    }

    fn grep(&self, input: Grep) -> Result<WikiCommandResult> {
        let regex = match input.mode.as_ref().map_or("text", |mode| mode.as_str()) {
            mode @ ("text" | "regex") => pattern(&input.query, mode == "regex", true)?,
            mode => {
                return Err(Fault::not_provided(format!("grep in {mode} mode")).fix("use text or regex, or sections"));
            }
        };
        let (scope, limit, each) =
            (input.scope.as_deref(), count(input.limit, 20, 200), count(input.matches_per_page, 10, 200));
        let around = input.context_lines.map_or(1, |lines| lines.clamp(0, 10) as usize);
        let (mut entries, mut cited) = (Vec::new(), Vec::new());
        let projects = self.projects(scope)?;
        let outdated = Outdated::among(self.db, &projects)?;
        let _scan = self.db.scanning()?;
        let heads = self.db.heads(&projects, input.page_type.as_deref(), input.after_title.as_deref(), false)?;
        let is_text = input.mode.as_ref().is_none_or(|mode| mode.as_str() == "text");
        let may_match = sieve(&regex, Some(&*input.query).filter(|query| is_text || regex::escape(query) == *query))?;
        let sifted = heads.chunks(SIFTED_AT_ONCE).map(|heads| self.db.sift(heads, &may_match));
        for head in sifted
            .flat_map(|kept| kept.map_or_else(|fault| vec![Err(fault)], |kept| kept.into_iter().map(Ok).collect()))
        {
            // One match past the limit tells a full list from a cut one.
            if entries.len() > limit {
                break;
            }
            let page = Page::load(self.db, head?.clone())?;
            let (mut blocks, mut total) = (String::new(), 0);
            for section in &page.sections {
                let body = section.readable(false);
                let lines: Vec<_> = [&*section.title].into_iter().chain(body.lines()).collect();
                let stored: Vec<_> = section.body.lines().collect();
                for hit in (0..lines.len()).filter(|at| regex.is_match(lines[*at])) {
                    total += 1;
                    if total <= each {
                        blocks.push_str(&format!(
                            "\n  §{}:{}  ({} › {})",
                            section.id,
                            hit + 1,
                            page.head.title,
                            section.title
                        ));
                        let shown = (hit.saturating_sub(around)..lines.len().min(hit + around + 1))
                            .filter(|at| !lines[*at].is_empty());
                        for at in shown {
                            let (mark, line) =
                                (if at == hit { '>' } else { ' ' }, around_match(lines[at], &regex, 500));
                            let stored = stored.get(at.wrapping_sub(1)).copied().unwrap_or_default();
                            let caveats =
                                section.cited_in(stored).filter_map(|cited| cited.caveat(self.db).transpose());
                            blocks += &format!("\n  {mark} {line}{}", bracketed(caveats.collect::<Result<Vec<_>>>()?));
                        }
                    }
                }
            }
            if total > 0 || regex.is_match(&page.head.title) {
                let label = bracketed(page.head.file.as_ref().and_then(|file| outdated.label(file)));
                entries.push(format!("{}  ({}){label}{blocks}", page.head.title, plural(total, "matching line")));
                cited.push(Citation::of_page(&page.head));
            }
        }
        let found = entries.len();
        let more = (found > limit).then(|| format!("Go on with after_title \"{}\".", cited[limit - 1].title));
        entries.truncate(limit);
        cited.truncate(limit);
        let answer = Answer::lines("grep", &entries, "No page matches.");
        let answer = if found > limit { answer.best(limit, limit) } else { answer.window(0, limit, found) };
        answer.citing(cited).hint(more).finish(self, scope)
    }

    fn ls(&self, input: Ls) -> Result<WikiCommandResult> {
        let (scope, limit) = (input.scope.as_deref(), count(input.limit, 100, 500));
        let mut heads =
            self.db.heads(&self.projects(scope)?, input.page_type.as_deref(), input.after_title.as_deref(), false)?;
        if let Some(parent) = &input.parent {
            let parent = self.db.head_named(&self.projects(scope)?, parent)?;
            heads.retain(|head| head.parent.as_ref() == Some(&parent.id));
        }
        let order = input.sort_by.as_ref().map_or("title", |order| order.as_str());
        match order {
            "updated_at" => heads.sort_by(|a, b| b.updated_at.cmp(&a.updated_at)),
            "created_at" => heads.sort_by(|a, b| b.created_at.cmp(&a.created_at)),
            _ => {}
        }
        let line = |head: &Head| {
            Ok(format!("  - [{}] {}  [{}]", head.page_type, head.title, self.db.project_name(&head.project)?))
        };
        let lines = heads.iter().take(limit).map(line).collect::<Result<Vec<_>>>()?;
        let more = (heads.len() > limit && order == "title")
            .then(|| format!("Go on with after_title \"{}\".", heads[limit - 1].title));
        Answer::lines("ls", &lines, "There are no pages.").window(0, limit, heads.len()).hint(more).finish(self, scope)
    }

    fn timeline(&self, input: Timeline) -> Result<WikiCommandResult> {
        let (scope, window) =
            (input.scope.as_deref(), Window::new(input.start_date.as_deref(), input.end_date.as_deref())?);
        let skip = input
            .cursor
            .map_or(Ok(0), |cursor| cursor.parse::<u32>())
            .map_err(|_| Fault::invalid("The cursor is not valid."))?;
        let question = input.timeline_query.as_deref().map(|query| Question::new(self.db, query)).transpose()?;
        let heads = match &input.page {
            Some(page) => vec![self.db.head_named(&self.projects(scope)?, page)?],
            None => self.db.heads(&self.projects(scope)?, input.page_type.as_deref(), None, true)?,
        };
        let mut events = Vec::new();
        for head in heads {
            let page = Page::load(self.db, head)?;
            let mut add = |start: &str, end: Option<&str>, label: String, body: &str| {
                let line = format!(
                    "- {start}{}  [[{}]] › {label}",
                    end.map(|end| format!(" to {end}")).unwrap_or_default(),
                    page.head.title
                );
                let asked = question
                    .as_ref()
                    .is_none_or(|q| q.missing(q.found_in(&format!("{line} {body}"), q.languages)).is_empty());
                let exact_enough = input.include_approx != Some(false) || !start.contains('~');
                if let Some((day, _)) =
                    period(start).filter(|_| asked && exact_enough && window.holds(start, end.unwrap_or(start)))
                {
                    let body = if input.include_content == Some(true) { text::one_line(body) } else { String::new() };
                    events.push((
                        day,
                        format!("{line}\n  {body}").trim_end().to_owned(),
                        Citation::of_page(&page.head),
                    ));
                }
            };
            for (section, event) in page.sections.iter().filter_map(|section| Some((section, section.event.as_ref()?)))
            {
                let start = format!("{}{}", if event.precision == "approx" { "~" } else { "" }, event.start);
                add(&start, event.end.as_deref(), section.title.clone(), &section.readable(false));
            }
            for row in Table::ALL.into_iter().flat_map(|table| page.rows(table)) {
                add(&row.when, None, format!("{}: {}", row.name, row.value), "");
            }
        }
        events.sort_by_key(|(day, ..)| *day);
        let (skip, total) = (skip as usize, events.len());
        let (lines, cited): (Vec<_>, Vec<_>) =
            events.into_iter().skip(skip).take(TIMELINE_EVENTS).map(|(_, line, page)| (line, page)).unzip();
        let answer = Answer::lines("timeline", &lines, "Nothing dated matches.").window(skip, TIMELINE_EVENTS, total);
        let mut reply = answer.citing(cited).finish(self, scope)?;
        reply.coverage.next_cursor = reply.coverage.next_offset.map(|next| next.to_string());
        Ok(reply)
    }

    fn proposals(&self, input: Proposals) -> Result<WikiCommandResult> {
        let (scope, skip, limit) = (input.scope.as_deref(), offset(input.offset), count(input.limit, 50, 200));
        let (status, projects) = (input.status.as_deref().unwrap_or("pending"), self.projects(scope)?);
        let (proposals, total) = self.db.proposals(&projects, status, skip, limit)?;
        let line = |p: &Proposal| {
            let Proposal { id, status, kind, title, summary, filed_by, .. } = p;
            format!("- {id}  [{status} {kind}] {title}: {} ({})", text::one_line(summary), filed_by.text)
        };
        let lines: Vec<_> = proposals.iter().map(line).collect();
        let answer = Answer::lines("proposals", &lines, &format!("There are no {status} proposals."));
        answer.window(skip, limit, total).finish(self, scope)
    }

    fn help(&self, input: Help) -> Result<WikiCommandResult> {
        Answer::new("help", door::help(include_str!("read-help.txt"), input.topic.as_deref())?)
            .finish(self, input.scope.as_deref())
    }
}
