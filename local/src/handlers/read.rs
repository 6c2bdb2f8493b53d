//! The read door's commands about one page.

use std::time::Duration;

use beakr_sdk::{
    flows::{cards::write_section, citations::Place},
    models::WikiCommandResult,
    text,
};
use similar::TextDiff;

use super::{count, documents::bracketed, door::Answer, offset, plural};
use crate::{
    Fault, Request, Result,
    cards::{Citation, Page, Section},
    routes::read::{Cat, Diff, Handlers, Hover, Links, Log, Show, Sources},
    search::Outdated,
    store::{Head, Revision},
};

const LOG_ENTRIES: usize = 50;

impl Handlers for Request<'_> {
    fn cat(&self, input: Cat) -> Result<WikiCommandResult> {
        let scope = input.scope.as_deref();
        let mut page = self.page(scope, &input.page)?;
        if let Some(revision) = input.rev {
            page = Page::load_revision(self.db, page.head, revision)?;
        }
        let header = self.header(&page)?;
        if let Some(section) = &input.section_id {
            page.sections = vec![page.sections.remove(page.position(section)?)];
        }
        let mut body = if input.outline == Some(true) { outline(&page) } else { shown(&page) };
        if let Some(range) = &input.lines {
            let Some(Place::Lines(first, last)) = Place::parse(range) else {
                return Err(Fault::invalid("lines must be a line number or a range such as 10-30."));
            };
            body = body.lines().take(last).skip(first - 1).collect::<Vec<_>>().join("\n");
        }
        let cited = page.citations().skip(offset(input.source_offset)).cloned();
        Answer::new("cat", format!("{header}\n\n{body}"))
            .citing([Citation::of_page(&page.head)])
            .citing(cited)
            .finish(self, scope)
    }

    fn show(&self, input: Show) -> Result<WikiCommandResult> {
        let scope = input.scope.as_deref();
        let page = Page::load_revision(self.db, self.page(scope, &input.page)?.head, input.rev)?;
        let Head { id, title, revision, .. } = &page.head;
        let text = format!("# {title} (revision {revision})\nKB page ID: {id}\n\n{}", shown(&page));
        Answer::new("show", text).citing(page.citations().cloned()).finish(self, scope)
    }

    fn diff(&self, input: Diff) -> Result<WikiCommandResult> {
        let scope = input.scope.as_deref();
        let head = self.page(scope, &input.page)?.head;
        let (old, new) = (input.rev, input.rev2.unwrap_or(head.revision));
        let text = |number| {
            Page::load_revision(self.db, head.clone(), number)
                .map(|page| format!("# {}\n\n{}\n", page.head.title, shown(&page)))
        };
        let (before, after) = (text(old)?, text(new)?);
        let changes = TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&before, &after);
        let unified = changes.unified_diff().header(&format!("revision {old}"), &format!("revision {new}")).to_string();
        let lines: Vec<_> = unified.lines().map(String::from).collect();
        Answer::lines("diff", &lines, &format!("Revisions {old} and {new} have the same text.")).finish(self, scope)
    }

    fn log(&self, input: Log) -> Result<WikiCommandResult> {
        let (scope, skip) = (input.scope.as_deref(), offset(input.offset));
        let projects = self.projects(scope)?;
        let page = input.page.map(|page| self.db.head_named(&projects, &page)).transpose()?.map(|head| head.id);
        let (revisions, total) = self.db.log(&projects, page, skip, LOG_ENTRIES)?;
        let line = |Revision { number, title, note, author, created_at }| {
            format!("- {}  [[{title}]] rev {number}: {} ({author})", minute(&created_at), text::one_line(&note))
        };
        let lines: Vec<_> = revisions.into_iter().map(line).collect();
        Answer::lines("log", &lines, "Nothing has changed yet.").window(skip, LOG_ENTRIES, total).finish(self, scope)
    }

    fn hover(&self, input: Hover) -> Result<WikiCommandResult> {
        let page = self.page(input.scope.as_deref(), &input.page)?;
        let blocks = [self.header(&page)?, page.head.summary.clone(), outline(&page)];
        let text = blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n\n");
        Answer::new("hover", text).citing([Citation::of_page(&page.head)]).finish(self, input.scope.as_deref())
    }

    fn links(&self, input: Links) -> Result<WikiCommandResult> {
        let (scope, skip, limit) = (input.scope.as_deref(), offset(input.offset), count(input.limit, 100, 500));
        let head = self.db.head_named(&self.projects(scope)?, &input.page)?;
        let wanted = |direction: &str, relation: &str| {
            input.direction.as_ref().is_none_or(|only| only.as_str() == direction)
                && input.relation.as_ref().is_none_or(|only| only.to_lowercase() == relation.to_lowercase())
        };
        let mut lines = Vec::new();
        for direction in ["out", "in"] {
            for (other, relation) in self.db.neighbours(&head.id, direction == "in")? {
                let Head { title, page_type, .. } = self.head(&other)?;
                if wanted(direction, &relation) && input.page_type.as_ref().is_none_or(|only| *only == page_type) {
                    lines.push(format!("- {direction}: [[{title}]] ({page_type}) · {relation}"));
                }
            }
        }
        for (title, relation) in self.db.dangling_links(&head)? {
            if wanted("out", &relation) && input.page_type.is_none() {
                lines.push(format!("- out: [[{title}]] (no page yet) · {relation}"));
            }
        }
        lines.sort();
        let shown: Vec<_> = lines.iter().skip(skip).take(limit).cloned().collect();
        Answer::lines("links", &shown, "There are no links.").window(skip, limit, lines.len()).finish(self, scope)
    }

    fn sources(&self, input: Sources) -> Result<WikiCommandResult> {
        let (scope, limit) = (input.scope.as_deref(), count(input.limit, 60, 400));
        let page = self.page(scope, &input.page)?;
        let after = input.after_title.map(|title| (title, input.after_source_id.unwrap_or_else(|| "~".into())));
        let mut cited: Vec<_> = page
            .citations()
            .filter(|c| after.as_ref().is_none_or(|(title, id)| (&c.title, &c.source) > (title, id)))
            .collect();
        cited.sort_by_key(|citation| (&citation.title, &citation.source));
        let sources: Vec<_> = cited.chunk_by(|a, b| a.source == b.source).collect();
        let line = |all: &&[&Citation]| {
            let places: Vec<_> = all.iter().filter_map(|citation| citation.place.as_deref()).collect();
            let places = if places.is_empty() { String::new() } else { format!(": {}", places.join(", ")) };
            format!("- {} ({}:{}){places}", all[0].title, all[0].kind(), all[0].source)
        };
        let lines: Vec<_> = sources.iter().take(limit).map(line).collect();
        let answer = Answer::lines("sources", &lines, "The page cites nothing.").window(0, limit, sources.len());
        answer.citing(sources.iter().take(limit).flat_map(|all| all.iter().copied().cloned())).finish(self, scope)
    }
}

impl Request<'_> {
    fn header(&self, page: &Page) -> Result<String> {
        let Head { id, project, title, page_type, revision, created_at, updated_at, archived, .. } = &page.head;
        let sources = page.sources().len();
        let outdated = Outdated::among(self.db, std::slice::from_ref(project))?;
        Ok(format!(
            "# {title}\nKB page ID: {id}\nType: {page_type} | Rev: {revision} | Created: {} | Updated: {} | \
             Sources: {sources} | Wiki: {} (project id {project}){}{}",
            minute(created_at),
            minute(updated_at),
            self.db.project_name(project)?,
            if *archived { " | Archived" } else { "" },
            bracketed(page.head.file.as_ref().and_then(|file| outdated.label(file))),
        ))
    }
}

fn shown(page: &Page) -> String {
    page.sections
        .iter()
        .map(|it| write_section(Some(&it.id), &it.title, &it.readable(false)))
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn outline(page: &Page) -> String {
    let line = |s: &Section| format!("- {} [{}] ({})", s.title, s.id, plural(s.body.lines().count(), "line"));
    page.sections.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn minute(time: &str) -> String {
    format!("{}Z", time.get(..16).unwrap_or(time))
}
