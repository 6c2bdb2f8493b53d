//! Changes to the sections of a page: whole new text, patches, and one section at a time.

use beakr_sdk::{
    flows::{
        cards::{self, read_page, split_heading},
        citations,
    },
    runtime::Object,
    text,
};
use regex::{NoExpand, Regex, RegexBuilder};
use serde::Deserialize;

use super::{Citer, MAX_SECTIONS, Page, Section, dates::Event};
use crate::{Fault, Result};

/// What a write says about one section. The write door and the proposals route each have a model with these fields.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub id: String,
    pub title: String,
    pub body: String,
    pub citations: Vec<Object>,
    pub event_start: Option<String>,
    pub event_end: Option<String>,
    pub date_precision: Option<String>,
    pub clear_event_date: bool,
}

/// One small change. Both routes have a model with these fields too.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Patch {
    pub op: String,
    pub section: Option<String>,
    #[serde(alias = "body")]
    pub content: Option<String>,
    pub find: Option<String>,
    pub replace: Option<String>,
    pub regex: bool,
    pub after: Option<String>,
}

/// A regular expression, or `pattern` as plain text.
pub fn pattern(pattern: &str, is_regex: bool, ignore_case: bool) -> Result<Regex> {
    let source = if is_regex { pattern.into() } else { regex::escape(pattern) };
    RegexBuilder::new(&source).case_insensitive(ignore_case).build().map_err(|cause| {
        let cause = cause.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Fault::invalid(format!("The pattern is not a usable regular expression: {cause}."))
            .fix("escape its special characters, or search for it as plain text")
    })
}

impl Section {
    /// Takes the body, and whichever of the title, citations and dates `draft` has.
    pub fn rewrite(&mut self, citer: &Citer<'_>, draft: &Draft) -> Result<()> {
        // A document may have text that looks like a citation. Sent back as it is, it stays the document's.
        let says_no_more = draft.citations.is_empty() && draft.event_start.is_none();
        if self.from_file && says_no_more && (&draft.title, draft.body.trim()) == (&self.title, self.body.trim()) {
            return Ok(());
        }
        let before = self.clone();
        let text = draft.body.trim_start();
        let (text, markers) = match citations::sections(text) {
            ("", markers) if let Some((_, rest)) = text.split_once("-->") => (rest, markers.len() - 1),
            (_, markers) => (&*draft.body, markers.len()),
        };
        if markers > 0 && !self.from_file {
            return Err(
                Fault::invalid("A section's body cannot hold another section's marker.").fix("send each as a section")
            );
        }
        let (heading, body) = split_heading(text, &["# ", "## "]);
        let title = Some(&*draft.title).filter(|title| !title.is_empty()).or(heading);
        self.title = title.map_or(before.title.clone(), text::one_line);
        let (body, citations) = citer.cite(body, &draft.citations, &before.citations)?;
        self.body = body;
        self.recite(&before.body, citations);
        let event =
            Event::new(draft.event_start.as_deref(), draft.event_end.as_deref(), draft.date_precision.as_deref())?;
        self.event = event.or(before.event.clone()).filter(|_| !draft.clear_event_date);
        self.from_file &= *self == before;
        Ok(())
    }

    /// Replaces text, and says how often. The page is matched as stored, and failing that as `cat` shows it.
    pub fn replace(&mut self, citer: &Citer<'_>, find: &Regex, with: &str, expand: bool) -> Result<usize> {
        let Some(body) = [self.body.clone(), self.readable(false)].into_iter().find(|body| find.is_match(body)) else {
            return Ok(0);
        };
        let count = find.find_iter(&body).count();
        if count.saturating_mul(with.len()) > 16 << 20 {
            return Err(Fault::invalid("The replacement would add more than 16 MiB to one section."));
        }
        let body = if expand { find.replace_all(&body, with) } else { find.replace_all(&body, NoExpand(with)) };
        self.rewrite(citer, &Draft { body: body.into(), ..Draft::default() })?;
        Ok(count)
    }
}

impl Page {
    /// Makes `drafts` the whole page. A draft continues the section with its id, or else with its title.
    pub fn set_sections(&mut self, citer: &Citer<'_>, drafts: &[Draft]) -> Result<()> {
        if drafts.is_empty() || drafts.len() > MAX_SECTIONS {
            return Err(Fault::invalid(format!("A page needs from 1 to {MAX_SECTIONS} sections.")));
        }
        let mut old = std::mem::take(&mut self.sections);
        for draft in drafts {
            let unclaimed = |section: &Section| drafts.iter().all(|other| other.id != section.id);
            let continues =
                |s: &Section| s.id == draft.id || (draft.id.is_empty() && s.title == draft.title && unclaimed(s));
            let fresh = || Section { id: draft.id.clone(), ..Section::default() };
            let mut section = old.iter().position(continues).map_or_else(fresh, |at| old.remove(at));
            section.rewrite(citer, draft)?;
            self.sections.push(section);
        }
        self.name_sections()
    }

    /// Makes `content` the whole page. `notes` add citations and dates to its sections, by id.
    pub fn set_content(&mut self, citer: &Citer<'_>, content: &str, mut notes: Vec<Draft>) -> Result<()> {
        let mut drafts = Vec::new();
        for cards::Section { id, title, body, .. } in read_page(content, &self.head.title) {
            let note = notes.iter().position(|note| note.id == id).map(|at| notes.remove(at)).unwrap_or_default();
            drafts.push(Draft { id, title: if title.is_empty() { note.title.clone() } else { title }, body, ..note });
        }
        match notes.first() {
            Some(note) => Err(Fault::invalid(format!("The content has no marker {}.", citations::marker(&note.id)))),
            None => self.set_sections(citer, &drafts),
        }
    }

    /// Where a section goes that follows `after`; the top if there is none.
    pub fn place_after(&self, after: Option<&str>) -> Result<usize> {
        after.filter(|id| !id.is_empty()).map_or(Ok(0), |id| Ok(self.position(id)? + 1))
    }

    pub fn patch(&mut self, citer: &Citer<'_>, patch: &Patch) -> Result<()> {
        let need = |value: &Option<String>, name: &str| {
            value
                .clone()
                .filter(|value| !value.is_empty())
                .ok_or_else(|| Fault::invalid(format!("{} needs {name}.", patch.op)))
        };
        let target = || self.position(&need(&patch.section, "section")?);
        match &*patch.op {
            "replace_text" => {
                let (find, with) = (need(&patch.find, "find")?, patch.replace.as_deref().unwrap_or_default());
                let (regex, only) =
                    (pattern(&find, patch.regex, false)?, patch.section.as_ref().map(|_| target()).transpose()?);
                let sections =
                    self.sections.iter_mut().enumerate().filter(|(at, _)| only.is_none_or(|only| only == *at));
                if sections
                    .map(|(_, section)| section.replace(citer, &regex, with, patch.regex))
                    .sum::<Result<usize>>()?
                    == 0
                {
                    return Err(Fault::invalid(format!("\"{find}\" is not on the page."))
                        .fix("read the page and copy the text"));
                }
            }
            "append_section" | "replace_section" if patch.section.is_some() => {
                let (at, mut body) = (target()?, need(&patch.content, "content")?);
                if patch.op == "append_section" {
                    body = format!("{}\n\n{body}", self.sections[at].body);
                }
                self.sections[at].rewrite(citer, &Draft { body, ..Draft::default() })?;
            }
            "append_section" | "insert_after" => {
                let after = patch.after.as_deref().or(patch.section.as_deref());
                let place = if patch.op == "insert_after" { self.place_after(after)? } else { self.sections.len() };
                for (at, cards::Section { id, title, body, .. }) in
                    (place..).zip(read_page(&need(&patch.content, "content")?, ""))
                {
                    self.sections.insert(at, Section { id, ..Section::default() });
                    self.sections[at].rewrite(citer, &Draft { title, body, ..Draft::default() })?;
                }
            }
            op => {
                let section = self.sections.remove(target()?);
                if op == "move_section" {
                    self.sections.insert(self.place_after(patch.after.as_deref())?, section);
                }
            }
        }
        self.name_sections()
    }
}
