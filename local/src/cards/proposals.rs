//! Proposals: a change is checked and stored when it is filed, and made only when it is accepted.

use std::collections::HashSet;

use beakr_sdk::{
    flows::cards::{Row, Table},
    models::ProposalFiledBy,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Citation, Page, Section};
use crate::{
    Fault, Result,
    stamps::{now, sha256},
    store::{Db, Head, Json, Proposal},
};

/// What a proposal does to one page.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The whole page. It applies only while nobody has changed the page since the revision in its head.
    Put(Box<Page>),
    /// New rows, which cannot clash with other edits and so apply to any later revision.
    Add { page: String, table: Table, rows: Vec<Row>, citations: Vec<Citation> },
}

impl From<Page> for Change {
    fn from(page: Page) -> Self {
        Self::Put(page.into())
    }
}

impl Change {
    /// The ids of what it cites, and of a page that it replaces. It must follow when one of those changes.
    fn concerns(&self) -> Vec<&String> {
        match self {
            Self::Put(page) => page.sources().into_iter().chain([&page.head.id]).collect(),
            Self::Add { citations, .. } => citations.iter().map(|citation| &citation.source).collect(),
        }
    }

    /// The page as it is, if it exists, and as it would be.
    fn preview(&self, db: &Db) -> Result<(Option<Page>, Page)> {
        let id = match self {
            Self::Put(page) => &page.head.id,
            Self::Add { page, .. } => page,
        };
        let mut current = db.get(id)?.map(|head| Page::load(db, head)).transpose()?;
        current.iter_mut().for_each(|page| _ = page.head.bring_back());
        let conflict = |what: String| {
            Fault::new(409, "proposal_conflict", format!("{what} since this was proposed."))
                .fix("dismiss the proposal, read the page, and propose the change again")
        };
        let proposed = match (self, &current) {
            (Self::Put(page), None) if page.head.revision == 0 => (**page).clone(),
            (_, None) => return Err(conflict("The page has been deleted".into())),
            (Self::Put(page), Some(current)) if page.head.revision == current.head.revision => (**page).clone(),
            (Self::Put(page), Some(current)) if let Some(rebased) = page.rebase(db, current)? => rebased,
            (Self::Add { table, rows, citations, .. }, Some(current)) if !current.head.archived => {
                let mut page = current.clone();
                page.replace_rows(*table, &[], rows, citations.clone());
                page
            }
            (_, Some(current)) => return Err(conflict(format!("\"{}\" has changed", current.head.title))),
        };
        Ok((current, proposed))
    }
}

/// Files a proposal of this `kind`. `summary` also becomes the note on each revision.
pub fn propose(
    db: &Db,
    filed_by: &ProposalFiledBy,
    kind: &str,
    changes: Vec<Change>,
    summary: &str,
    rationale: &str,
) -> Result<Proposal> {
    let previews = changes.iter().map(|change| change.preview(db)).collect::<Result<Vec<_>>>()?;
    let Some((current, proposed)) = previews.iter().find(|(current, proposed)| current.as_ref() != Some(proposed))
    else {
        return Err(Fault::invalid("This would change nothing.").code("no_change"));
    };
    let Head { id: page, project, title, .. } = &proposed.head;
    if previews
        .iter()
        .any(|(current, page)| page.head.project != *project || current.as_ref().is_some_and(|c| c.head.archived))
    {
        return Err(Fault::invalid("A proposal can change only pages of one project that are not archived."));
    }
    let pages: HashSet<_> = previews.iter().map(|(_, page)| &page.head.id).collect();
    if pages.len() < previews.len() {
        return Err(Fault::invalid("A proposal can change each page only once."));
    }
    // A trial run refuses now what could never be accepted, such as a title that is taken.
    let mut heads = previews.iter().filter(|(current, page)| current.as_ref().is_none_or(|it| it.head != page.head));
    db.rehearse(|| heads.try_for_each(|(_, page)| db.save_head(&mut page.head.clone(), page.is_written())))?;

    let mut payload = describe(kind, &previews, current.as_ref(), proposed);
    (payload["type"], payload["summary"], payload["rationale"]) = (kind.into(), summary.into(), rationale.into());
    let rows = |page: Option<&Page>| Table::ALL.map(|table| page.map(|page| page.rows(table)).unwrap_or_default());
    let texts = [payload.to_string(), serde_json::to_string(&changes)?];
    let proposal = Proposal {
        id: uuid::Uuid::new_v4().to_string(),
        project: project.clone(),
        kind: kind.into(),
        status: "pending".into(),
        page: current.as_ref().map(|_| page.clone()),
        title: title.clone(),
        summary: summary.into(),
        hash: sha256(texts.concat()),
        changes_tables: previews.iter().any(|(current, proposed)| rows(current.as_ref()) != rows(Some(proposed))),
        filed_by: Json(filed_by.clone()),
        created_at: now(),
    };
    // A proposal for one page is mostly that page again.
    let base = current.as_ref().filter(|_| previews.len() == 1).map(|page| page.head.revision);
    db.add_proposal(&proposal, texts, base, pages)?;
    db.note_concerns(&proposal.id, changes.iter().flat_map(Change::concerns)).map(|()| proposal)
}

/// Makes a proposal's changes, and returns the pages as they now are.
pub fn apply(db: &Db, proposal: &Proposal) -> Result<Vec<Head>> {
    let save = |change: &Change| {
        let (_, mut page) = change.preview(db)?;
        // A parent that has gone since leaves the page at the top.
        page.head.parent =
            page.head.parent.map(|id| db.get::<Head>(&id)).transpose()?.flatten().map(|parent| parent.id);
        if page.head.file.is_some() {
            page.hide_if_blank(db)?;
        }
        page.save(db, &proposal.summary, &proposal.filed_by.text).map(|()| page.head)
    };
    db.changes(&proposal.id)?.iter().map(save).collect()
}

/// What a reviewer reads. It shows every page that changes.
fn describe(kind: &str, previews: &[(Option<Page>, Page)], current: Option<&Page>, proposed: &Page) -> Value {
    let Head { id, title, page_type, parent, aliases, summary, revision, .. } = &proposed.head;
    let listed = |(current, Page { head, .. }): &(Option<Page>, Page)| {
        let was = current.as_ref().map(|page| &page.head.title);
        json!({"page_id": head.id, "page_title": was, "title": head.title, "parent_page_id": head.parent})
    };
    let cited = proposed.sections.iter().filter(|section| current.is_none_or(|page| !page.sections.contains(section)));
    let described = |section: &Section| {
        // Those that it loses too, so that the lines which go can be read.
        let old = current.iter().flat_map(|page| &page.sections).filter(|old| old.id == section.id);
        let kept: HashSet<_> = section.citations.iter().map(|citation| &citation.key).collect();
        let lost = old.flat_map(|old| &old.citations).filter(|old| !kept.contains(&old.key));
        let shown = |cited: &Citation| Citation { words: None, ..cited.clone() };
        let (citations, lost) = (Vec::from_iter(section.citations.iter().map(shown)), Vec::from_iter(lost.map(shown)));
        json!({"id": section.id, "title": section.title, "citations": citations, "event": section.event, "dropped_citations": lost})
    };
    let sections: Vec<_> = cited.map(described).collect();
    match (kind, current) {
        ("archive", _) => json!({"archive_items": Value::from_iter(previews.iter().map(listed))}),
        ("mv", _) => json!({"reorg": Value::from_iter(previews.iter().map(listed))}),
        (_, None) => json!({
            "title": title, "content": proposed.content(), "page_type": page_type, "parent_page_id": parent,
            "page_aliases": aliases, "page_summary": summary, "sections": sections,
        }),
        ("find_replace", _) => json!({
            "total_pages": previews.len(),
            "current_content": String::from_iter(previews.iter().flat_map(|(page, _)| page).map(Page::content)),
            "proposed_content": String::from_iter(previews.iter().map(|(_, page)| page.content())),
        }),
        (_, Some(current)) => json!({
            "page_id": id, "page_title": current.head.title, "expected_revision": revision,
            "current_content": current.content(), "proposed_content": proposed.content(),
            "proposed_title": (*title != current.head.title).then_some(title),
            "page_aliases": aliases, "page_summary": summary, "sections": sections,
        }),
    }
}

/// What is wrong by now with a pending proposal, or with the evidence that it brings.
pub fn caveats(db: &Db, proposal: &Proposal) -> Result<Vec<String>> {
    let mut said = Vec::new();
    for change in db.changes::<Change>(&proposal.id)? {
        let (current, proposed) = match change.preview(db) {
            Err(fault) if fault.status == 409 => return Ok(vec![format!("{} It cannot be accepted.", fault.message)]),
            previewed => previewed?,
        };
        let known: HashSet<_> = current.iter().flat_map(Page::citations).map(|citation| &citation.key).collect();
        let written = proposed.sections.iter().filter(|section| !section.from_file);
        for citation in written.flat_map(|section| &section.citations).filter(|it| !known.contains(&it.key)) {
            said.extend(citation.caveat(db)?.filter(|caveat| !said.contains(caveat)));
        }
    }
    Ok(said)
}
