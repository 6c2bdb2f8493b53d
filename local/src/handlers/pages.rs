//! Pages as resources: lists, details, history, sources, search and the graph.

use std::collections::{HashMap, HashSet};

use beakr_sdk::{models, text};
use rusqlite::params;
use serde_json::json;

use super::without;
use crate::{
    Fault, Request, Result,
    cards::{Head, Page, edits::shared},
    request::Projects,
    routes::pages::{Backlinks, ByTitle, Get, Graph, Handlers, List, Revisions, Search, Sources, Stats},
    search::{Hit, Passage, Question, Strength},
    store::listing::{Listing, Order, paged},
};

const MAX_HITS: usize = 200;

record! {
    pub struct Revision {
        number: i64,
        title: String,
        note: String,
        author: String,
        created_at: String,
    }
}

record! {
    pub struct Edge {
        source: String,
        target: String,
        relation: String,
    }
}

/// The projects that an input names, for the routes that can also select by group or label.
macro_rules! projects {
    ($request:expr, $input:expr) => {{
        without([("groups", $input.group_id.is_some()), ("labels", $input.label_id.is_some())])?;
        $request.projects($input.project_id.as_deref())?
    }};
}

impl Handlers for Request<'_> {
    fn list(&self, input: List) -> Result<models::WikiPageList> {
        let order = match input.sort_by.as_deref() {
            None | Some("title") => Order::Up("key"),
            Some("updated_at") => Order::Down("updated_at"),
            Some("created_at") => Order::Down("created_at"),
            Some(_) => return Err(Fault::invalid("sort_by must be title, updated_at or created_at.")),
        };
        // Every page belongs to a project, so none is the organization's alone.
        let sql = format!(
            "SELECT * FROM pages WHERE {} archived AND NOT withdrawn AND +project IN (SELECT value FROM json_each(?1)) AND NOT ?2
                AND (?3 IS NULL OR page_type = ?3) AND (?4 IS NULL OR parent = ?4) AND NOT (?5 AND parent IS NOT NULL)",
            if input.archived { "" } else { "NOT" }
        );
        let filters =
            params![projects!(self, input), input.org_only, input.page_type, input.parent_page_id, input.roots_only];
        let pages = self.db.listing(&sql, filters, order, (input.cursor, input.limit))?;
        Ok(paged!(WikiPageList, pages, |head: Head| {
            Ok(model!(WikiPageSummary {
                has_children: !self.db.children(&head)?.is_empty(),
                id: head.id,
                title: head.title,
                page_type: head.page_type,
                summary: head.summary,
                parent_page_id?: head.parent,
                previous_titles: head.previous_titles.0,
                revision: head.revision,
                created_at: head.created_at,
                updated_at: head.updated_at,
            }))
        }))
    }

    fn by_title(&self, input: ByTitle) -> Result<models::WikiPageDetail> {
        self.detail(self.db.head_named(&projects!(self, input), &input.title)?)
    }

    fn get(&self, input: Get) -> Result<models::WikiPageDetail> {
        self.detail(self.head(&input.page_id)?)
    }

    fn revisions(&self, input: Revisions) -> Result<models::WikiRevisions> {
        let head = self.head(&input.page_id)?;
        let sql = "SELECT page AS id, number, title, note, author, created_at FROM revisions WHERE page = ?";
        let order = Order::Down("printf('%09d', number)");
        let revisions = self.db.listing(sql, params![head.id], order, (input.cursor, input.limit))?;
        let page = paged!(WikiRevisions, revisions, |revision: Revision| {
            let Revision { number, note, author, created_at, .. } = revision;
            Ok(model!(WikiRevision { revision: number, summary: note, compiled_by: author, created_at: created_at }))
        });
        Ok(page.total(head.revision))
    }

    fn sources(&self, input: Sources) -> Result<models::WikiPageSources> {
        let page = self.db.load(self.head(&input.page_id)?)?;
        let cited =
            page.sections.iter().flat_map(|section| section.citations.iter().map(move |citation| (section, citation)));
        let cited = Listing::of(cited.collect(), (input.cursor, input.limit))?;
        Ok(paged!(WikiPageSources, cited, |(section, citation)| {
            let record = citation.record(self.db)?;
            let (status, place) = (json!(record.status), record.location.unwrap_or_default());
            let mut meta: beakr_sdk::runtime::Object = shared(&json!({
                "artifact_id": place.file_id, "artifact_version_id": place.version_id, "path": place.display_path,
                "unit_locator": place.unit_locator, "url": place.url, "filename": record.filename,
                "source_provider": record.provider, "quote": citation.excerpt, "section_title": section.title,
                "source_moved": status["changed_since_cited"], "source_availability": status["availability"],
            }))?;
            meta.retain(|_, value| !value.is_null());
            Ok(model!(WikiPageSource {
                key: &citation.key,
                source_ref: citation.source_ref(),
                source_id: &citation.source,
                source_type: citation.kind(),
                source_title?: record.name,
                chunk_ref?: &citation.place,
                section_id: &section.id,
                stance: citation.stance.as_deref().unwrap_or("support"),
                meta: meta,
            }))
        }))
    }

    fn backlinks(&self, input: Backlinks) -> Result<models::WikiBacklinks> {
        let sql = "SELECT * FROM pages WHERE id IN (SELECT source FROM edges_in WHERE target = ?)";
        let pages = self.db.listing(
            sql,
            params![self.head(&input.page_id)?.id],
            Order::Up("key"),
            (input.cursor, input.limit),
        )?;
        Ok(paged!(WikiBacklinks, pages, |head: Head| Ok(model!(WikiBacklink {
            id: head.id,
            title: head.title,
            summary: head.summary
        }))))
    }

    fn search(&self, input: Search) -> Result<models::WikiSearchResult> {
        let (question, projects, mut seen) = (self.db.question(&input.q)?, projects!(self, input), HashSet::new());
        // Quoting is most of the work, so it stops one hit past the page.
        let start = input.cursor.as_ref().and_then(|cursor| cursor.parse::<usize>().ok()).unwrap_or(0);
        let most = start.saturating_add(input.limit as usize + 1).min(MAX_HITS);
        let hits = self.page_hits(&question, &projects, most, |head, _| seen.insert(head.id.clone()))?;
        let (strength, note) = Strength::of_best(hits.first().map(|(_, hit)| hit));
        let mut page =
            paged!(WikiSearchResult, Listing::of(hits, (input.cursor, input.limit))?, |(head, hit): (Head, Hit)| {
                let mut row = model!(WikiSearchHit {
                    breadcrumb: breadcrumb(&self.db.ancestors(&head)?),
                    content_snippet: text::one_line(&hit.quote.text),
                    relevance: hit.strength.word(),
                    id: head.id,
                    title: head.title,
                    page_type: head.page_type,
                    summary: head.summary,
                    score: hit.score,
                    score_relative_to_top: hit.score,
                });
                // With this, a client that also searches the files can show the passage once.
                row.extra.extend(hit.passage.file.map(|file| ("file_id".into(), file.into())));
                Ok(row)
            });
        (page.match_strength, page.note) = (strength.map(Into::into), note.map(Into::into));
        Ok(page)
    }

    fn stats(&self, input: Stats) -> Result<models::WikiStatsOut> {
        let projects = projects!(self, input);
        let count = |what: &str| {
            self.db.one(&format!("SELECT {what} project IN (SELECT value FROM json_each(?))"), [&projects])
        };
        Ok(model!(WikiStatsOut {
            pages: count("count(*) FROM pages WHERE NOT archived AND")?,
            sources: count("count(DISTINCT source) FROM cited JOIN pages ON id = page WHERE NOT archived AND")?,
            links: count("count(*) FROM edges WHERE")?,
        }))
    }

    fn graph(&self, input: Graph) -> Result<models::WikiGraph> {
        let (projects, most) = (projects!(self, input), input.max_nodes as usize);
        let edges: Vec<Edge> =
            self.db.all("SELECT * FROM edges WHERE project IN (SELECT value FROM json_each(?))", [&projects])?;
        let mut neighbours = HashMap::<&str, Vec<&str>>::new();
        for Edge { source, target, .. } in &edges {
            neighbours.entry(source).or_default().push(target);
            neighbours.entry(target).or_default().push(source);
        }
        let mut ids: Vec<String> = match &input.focus_page_id {
            Some(focus) => vec![self.head(focus)?.id],
            None => {
                let sql =
                    "SELECT id FROM pages WHERE NOT archived AND NOT ? AND project IN (SELECT value FROM json_each(?))
                    ORDER BY key";
                self.db.all(sql, params![input.org_only, projects])?
            }
        };
        ids.sort_by_key(|id| std::cmp::Reverse(neighbours.get(&**id).map_or(0, Vec::len)));
        ids.truncate(most);
        let (mut chosen, mut next): (HashSet<_>, _) = (ids.iter().cloned().collect(), 0);
        while next < ids.len() {
            let around = neighbours.get(&*ids[next]).into_iter().flatten().map(ToString::to_string);
            ids.extend(around.filter(|id| chosen.len() < most && chosen.insert(id.clone())));
            next += 1;
        }
        let node = |id: &String| {
            let head = self.head(id)?;
            Ok(model!(WikiGraphNode {
                project_name: self.db.project_name(&head.project)?,
                id: head.id,
                type_: "page",
                label: head.title,
                page_type: head.page_type,
                summary: head.summary,
                project_id: head.project,
            }))
        };
        let edges = edges.iter().filter(|edge| chosen.contains(&edge.source) && chosen.contains(&edge.target));
        Ok(model!(WikiGraph {
            nodes: ids.iter().map(node).collect::<Result<Vec<_>>>()?,
            edges: edges.map(|edge| model!(WikiGraphEdge {
                from: &edge.source,
                to: &edge.target,
                type_: &edge.relation
            })),
        }))
    }
}

impl Request<'_> {
    pub(super) fn head(&self, id: &str) -> Result<Head> {
        self.db.head(id)?.filter(|head| self.may_see(&head.project)).ok_or_else(|| Fault::missing("page", id))
    }

    /// The page that a door's `page` argument names, within its `scope`.
    pub(super) fn page(&self, scope: Option<&str>, reference: &str) -> Result<Page> {
        self.db.load(self.db.head_named(&self.projects(scope)?, reference)?)
    }

    /// The best passages that are on a page and that `keep` accepts, each with that page.
    pub(super) fn page_hits(
        &self,
        question: &Question,
        projects: &Projects,
        most: usize,
        mut keep: impl FnMut(&Head, &Passage) -> bool,
    ) -> Result<Vec<(Head, Hit)>> {
        let mut hits = Vec::new();
        for hit in self.db.search(question, &self.files_and_pages(projects)?)? {
            let hit = hit?;
            let head = match (&hit.passage.file, &hit.passage.page) {
                _ if hits.len() == most => break,
                (Some(file), _) => self.db.head_of_file(file)?,
                (_, page) => self.db.head(page.as_deref().unwrap_or_default())?,
            };
            hits.extend(head.filter(|head| !head.archived && keep(head, &hit.passage)).map(|head| (head, hit)));
        }
        Ok(hits)
    }

    fn detail(&self, head: Head) -> Result<models::WikiPageDetail> {
        let (above, below, page) = (self.db.ancestors(&head)?, self.db.children(&head)?, self.db.load(head)?);
        let label = |head: &Head| {
            model!(WikiPageRef { id: &head.id, page_id: &head.id, title: &head.title, page_type: &head.page_type })
        };
        let linked: Vec<Head> = self
            .db
            .all("SELECT * FROM pages WHERE id IN (SELECT target FROM edges WHERE source = ?)", [&page.head.id])?;
        let sections = page.sections.iter().map(|section| {
            let event = section.event.as_ref();
            let (start, end, precision) = (event.map(|e| &e.start), event.map(|e| &e.end), event.map(|e| &e.precision));
            let about = json!({
                "title": section.title, "event_start": start, "event_end": end, "date_precision": precision,
                "from_file": section.from_file,
            });
            (section.id.clone(), about)
        });
        let mut detail = model!(WikiPageDetail {
            content: page.content(),
            sections: sections.collect(),
            source_count: page.citations().map(|citation| &citation.source).collect::<HashSet<_>>().len() as i64,
            links: linked.iter().map(|head| (head.title.clone(), Some(label(head)))).collect(),
            breadcrumb: breadcrumb(&above),
            ancestors: above.iter().map(label),
            children: below.iter().map(label),
            id: page.head.id,
            project_id: page.head.project,
            parent_page_id?: page.head.parent,
            title: page.head.title,
            page_type: page.head.page_type,
            summary: page.head.summary,
            revision: page.head.revision,
            created_at: page.head.created_at,
            updated_at: page.head.updated_at,
        });
        detail.extra.extend(page.head.file.map(|file| ("file_id".into(), file.into())));
        Ok(detail)
    }
}

fn breadcrumb(above: &[Head]) -> String {
    above.iter().map(|head| head.title.as_str()).collect::<Vec<_>>().join(" > ")
}
