//! A page and its sources as the API describes them.

use std::collections::BTreeSet;

use beakr_sdk::{
    models::{WikiPageDetail, WikiPageSource},
    runtime::Object,
};
use serde_json::json;

use super::{Citation, Page, Section};
use crate::{
    Result,
    store::{Db, Head},
};

impl Page {
    /// Each citation, with its section.
    pub fn cited(&self) -> impl Iterator<Item = (&Section, &Citation)> {
        self.sections.iter().flat_map(|section| section.citations.iter().map(move |citation| (section, citation)))
    }

    pub fn detail(&self, db: &Db) -> Result<WikiPageDetail> {
        let (head, above, below) = (self.head.clone(), db.ancestors(&self.head)?, db.children(&self.head)?);
        let label = |head: &Head| {
            model!(WikiPageRef { id: &head.id, page_id: &head.id, title: &head.title, page_type: &head.page_type })
        };
        let linked: BTreeSet<_> = db.neighbours(&head.id, false)?.into_iter().map(|(id, _)| id).collect();
        let linked = linked.iter().filter_map(|id| db.get::<Head>(id).transpose()).collect::<Result<Vec<_>>>()?;
        let link = |head: &Head| {
            let mut link = label(head);
            // A document's page gives way to a card, so its earlier title may be about to be another's.
            let former = (head.file.is_none() && !head.previous_titles.is_empty()).then(|| json!(head.previous_titles));
            link.extra.extend(former.map(|titles| ("previous_titles".into(), titles)));
            (head.title.clone(), Some(link))
        };
        let sections = self.sections.iter().map(|section| {
            let event = section.event.as_ref();
            let (start, end, precision) = (event.map(|e| &e.start), event.map(|e| &e.end), event.map(|e| &e.precision));
            let about = json!({
                "title": section.title, "event_start": start, "event_end": end, "date_precision": precision,
                "from_file": section.from_file,
            });
            (section.id.clone(), about)
        });
        let mut detail = model!(WikiPageDetail {
            content: self.content(),
            sections: sections.collect(),
            source_count: self.sources().len() as i64,
            links: linked.iter().map(link).collect(),
            breadcrumb: breadcrumb(&above),
            ancestors: above.iter().map(label),
            children: below.iter().map(label),
            id: head.id,
            project_id: head.project,
            parent_page_id?: head.parent,
            title: head.title,
            page_type: head.page_type,
            summary: head.summary,
            revision: head.revision,
            created_at: head.created_at,
            updated_at: head.updated_at,
        });
        detail.extra.insert("aliases".into(), json!(head.aliases));
        if let Some(file) = head.file {
            detail.extra.extend(db.path_of(&file)?.map(|path| ("file_path".into(), path.into())));
            detail.extra.insert("file_id".into(), file.into());
        }
        Ok(detail)
    }
}

impl Section {
    /// The row of a page's list of sources for one of its citations.
    pub fn source(&self, db: &Db, citation: &Citation) -> Result<WikiPageSource> {
        let record = citation.record(db)?;
        let (status, place) = (json!(record.status), record.location.unwrap_or_default());
        let mut meta: Object = serde_json::from_value(json!({
            "artifact_id": place.file_id, "artifact_version_id": place.version_id, "path": place.display_path,
            "unit_locator": place.unit_locator, "url": place.url, "filename": record.filename,
            "source_provider": record.provider, "quote": citation.excerpt, "section_title": self.title,
            "source_moved": status["changed_since_cited"], "source_availability": status["availability"],
            "source_now": status["now"], "source_superseded": status["superseded"],
        }))?;
        meta.retain(|_, value| !value.is_null());
        Ok(model!(WikiPageSource {
            key: &citation.key,
            source_ref: citation.source_ref(),
            source_id: &citation.source,
            source_type: citation.kind(),
            source_title?: record.name,
            chunk_ref?: &citation.place,
            section_id: &self.id,
            stance: citation.stance.as_deref().unwrap_or("support"),
            meta: meta,
        }))
    }
}

pub fn breadcrumb(above: &[Head]) -> String {
    above.iter().map(|head| head.title.as_str()).collect::<Vec<_>>().join(" > ")
}
