//! The write door's actions on whole pages and sections. Each files a proposal.

use std::collections::{HashSet, VecDeque};

use beakr_sdk::{models::WikiWriteResult, text};

use super::{convert, door};
use crate::{
    Fault, Request, Result,
    cards::{
        self, Page, Section,
        edits::{Draft, Patch},
        proposals::{Change, propose},
    },
    routes::write::{Archive, Edit, EditSection, Handlers, Help, Mv, NewPage},
};

impl Handlers for Request<'_> {
    fn new_page(&self, input: NewPage) -> Result<WikiWriteResult> {
        let (scope, page_type) = (input.scope.as_deref(), input.page_type.as_deref().unwrap_or("topic"));
        let mut page = self.blank_page(scope, &input.title, page_type, input.parent.as_deref())?;
        (page.head.summary, page.head.aliases.0) =
            (input.summary.unwrap_or_default(), input.page_aliases.unwrap_or_default());
        page.set_sections(&self.citer(&page)?, &convert::<Vec<Draft>>(&input.sections)?)?;
        let what = format!("new page \"{}\"", page.head.title);
        self.stage("create", vec![page.into()], &what, input.edit_note, &input.rationale)
    }

    fn edit(&self, input: Edit) -> Result<WikiWriteResult> {
        let mut page = self.page(input.scope.as_deref(), &input.page)?;
        let (citer, what) =
            (self.citer(&page)?, format!("edit to \"{}\" (rev {})", page.head.title, page.head.revision));
        match (&input.patches, &input.sections) {
            (Some(_), Some(_)) => return Err(Fault::invalid("Send patches or sections, not both.")),
            (Some(patches), _) => {
                convert::<Vec<Patch>>(patches)?.iter().try_for_each(|patch| page.patch(&citer, patch))?
            }
            (_, Some(sections)) => page.set_sections(&citer, &convert::<Vec<Draft>>(sections)?)?,
            _ => {}
        }
        citer.review(&mut page)?;
        if let Some(title) = &input.title {
            page.head.rename(cards::title(title)?);
        }
        page.head.aliases.0 = input.page_aliases.unwrap_or(page.head.aliases.0);
        page.head.summary = input.page_summary.unwrap_or(page.head.summary);
        self.stage("edit", vec![page.into()], &what, input.edit_note, &input.rationale)
    }

    fn edit_section(&self, input: EditSection) -> Result<WikiWriteResult> {
        let mut page = self.page(input.scope.as_deref(), &input.page)?;
        let at = match page.position(&input.section_id) {
            Err(_) if input.section_title.is_some() => {
                let at = page.place_after(input.after.as_deref())?;
                page.sections.insert(at, Section { id: input.section_id, ..Section::default() });
                at
            }
            found => found?,
        };
        let draft = Draft {
            title: input.section_title.unwrap_or_default(),
            body: input.new_section_body,
            citations: input.citations.unwrap_or_default(),
            ..input.section_meta.as_ref().map(convert).transpose()?.unwrap_or_default()
        };
        let citer = self.citer(&page)?;
        page.sections[at].rewrite(&citer, &draft)?;
        page.name_sections()?;
        citer.review(&mut page)?;
        page.head.summary = input.page_summary.unwrap_or(page.head.summary);
        let what = format!(
            "section edit to \"{}\" (section: {}, rev {})",
            page.head.title, page.sections[at].id, page.head.revision
        );
        self.stage("edit", vec![page.into()], &what, input.edit_note, &input.rationale)
    }

    fn mv(&self, input: Mv) -> Result<WikiWriteResult> {
        let listed = input.page.into_iter().chain(input.pages.into_iter().flatten());
        let listed = listed.map(|page| (page, input.parent.clone(), input.title.clone()));
        let moves = listed.chain(input.moves.into_iter().flatten().map(|each| (each.page, each.parent, each.title)));
        let moved = moves.map(|(page, parent, title)| {
            self.moved(input.scope.as_deref(), &page, parent.as_deref(), title.as_deref())
        });
        let pages = moved.collect::<Result<Vec<_>>>()?;
        let what = format!("move of {}", titles(&pages)?);
        self.stage("mv", pages.into_iter().map(Change::from).collect(), &what, input.edit_note, &input.rationale)
    }

    fn archive(&self, input: Archive) -> Result<WikiWriteResult> {
        let named: Vec<_> = input.page.into_iter().chain(input.pages.into_iter().flatten()).collect();
        let pages = self.archived(input.scope.as_deref(), &named, input.include_children != Some(false))?;
        let what = format!("archiving of {}", titles(&pages)?);
        self.stage("archive", pages.into_iter().map(Change::from).collect(), &what, input.edit_note, &input.rationale)
    }

    fn help(&self, input: Help) -> Result<WikiWriteResult> {
        door::help(include_str!("write-help.txt"), input.topic.as_deref()).map(door::written)
    }
}

impl Request<'_> {
    /// Files a proposal and answers as the write door does. `what` completes "Proposed ...".
    pub(super) fn stage(
        &self,
        kind: &str,
        changes: Vec<Change>,
        what: &str,
        note: Option<String>,
        rationale: &str,
    ) -> Result<WikiWriteResult> {
        if rationale.trim().is_empty() {
            return Err(Fault::invalid("rationale is blank.").fix("say why the change is right"));
        }
        let summary = note.unwrap_or_else(|| text::clip(&text::one_line(rationale), 200));
        let proposal = propose(self.db, self.filed_by, kind, changes, &summary, rationale)?;
        let staged =
            model!(StagedProposalRef { id: &proposal.id, content_hash: proposal.hash, filed_by: proposal.filed_by.0 });
        Ok(door::written(format!("Proposed {what}.\nProposal id: {}", proposal.id))
            .proposal(staged)
            .proposal_id(proposal.id))
    }

    pub(super) fn blank_page(
        &self,
        scope: Option<&str>,
        title: &str,
        page_type: &str,
        parent: Option<&str>,
    ) -> Result<Page> {
        let mut page = Page::new(&self.target(scope)?.id, cards::title(title)?, &text::one_line(page_type));
        page.head.parent = self.parent_in(&page, parent.unwrap_or_default())?;
        Ok(page)
    }

    pub(super) fn moved(
        &self,
        scope: Option<&str>,
        page: &str,
        parent: Option<&str>,
        title: Option<&str>,
    ) -> Result<Page> {
        let mut page = self.page(scope, page)?;
        if let Some(parent) = parent {
            page.head.parent = self.parent_in(&page, parent)?;
        }
        if let Some(title) = title {
            page.head.rename(cards::title(title)?);
        }
        Ok(page)
    }

    /// These pages as archived. Their children are archived too, or else move up to the top.
    pub(super) fn archived(&self, scope: Option<&str>, named: &[String], with_children: bool) -> Result<Vec<Page>> {
        let projects = self.projects(scope)?;
        let heads = named.iter().map(|name| self.db.head_named(&projects, name).map(|head| (head, true)));
        let mut pending: VecDeque<_> = heads.collect::<Result<_>>()?;
        let (mut pages, mut seen) = (Vec::new(), HashSet::new());
        while let Some((mut head, archive)) = pending.pop_front() {
            if !seen.insert(head.id.clone()) {
                continue;
            }
            if archive {
                pending.extend(self.db.children(&head)?.into_iter().map(|child| (child, with_children)));
                head.archived = true;
            } else {
                head.parent = None;
            }
            pages.push(Page::load(self.db, head)?);
        }
        Ok(pages)
    }

    fn parent_in(&self, page: &Page, parent: &str) -> Result<Option<String>> {
        match parent.trim() {
            "" | "/" => Ok(None),
            parent => Ok(Some(self.db.head_named(&self.projects(Some(&page.head.project))?, parent)?.id)),
        }
    }
}

fn titles(pages: &[Page]) -> Result<String> {
    match pages {
        [] => Err(Fault::invalid("Name a page, in page or pages.")),
        [only] => Ok(format!("\"{}\"", only.head.title)),
        [first, rest @ ..] => Ok(format!("\"{}\" and {} more", first.head.title, rest.len())),
    }
}
