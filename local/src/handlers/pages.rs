//! Pages as resources: lists, details, history, sources, search and the graph.

use std::collections::{HashMap, HashSet};

use beakr_sdk::models;
use serde_json::json;

use super::without;
use crate::{
    Fault, Request, Result,
    cards::{Page, Section, breadcrumb, list_stale},
    routes::pages::{Backlinks, ByTitle, Get, Graph, Handlers, List, Revisions, Search, Sources, Stats},
    search::{Hit, Question, Scope, Strength, search},
    store::{Db, Edge, Head, Listing, Owner, PageFilter, Passage, Projects, Revision},
};

const MAX_HITS: usize = 200;

/// The projects that an input names, for the routes that can also select by group or label.
macro_rules! projects {
    ($request:expr, $input:expr) => {{
        without([("groups", $input.group_id.is_some()), ("labels", $input.label_id.is_some())])?;
        $request.projects($input.project_id.as_deref())?
    }};
}

impl Handlers for Request<'_> {
    fn list(&self, input: List) -> Result<models::WikiPageList> {
        let mut projects = projects!(self, input);
        // Every page belongs to a project, so none is the organization's alone.
        projects.retain(|_| !input.org_only);
        let List { archived, page_type, parent_page_id: parent, roots_only: at_the_top, .. } = input;
        let (written, paging) = (self.extensions.is_on("only_written"), (input.cursor, input.limit));
        let only = PageFilter { archived, page_type, parent, at_the_top, written, among: None };
        let list = if self.extensions.is_on("only_stale") { list_stale } else { Db::list_pages };
        let pages = list(self.db, &projects, only, input.sort_by.as_deref(), paging)?;
        Ok(paged!(WikiPageList, pages, |head: Head| {
            Ok(model!(WikiPageSummary {
                has_children: self.db.has_children(&head)?,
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
        let projects = projects!(self, input);
        let head = match self.extensions.is_on("of_file") {
            true => self.db.head_of_file(&self.db.file_named(&projects, &input.title)?.0.id)?,
            false => Some(self.db.head_named(&projects, &input.title)?),
        };
        Page::load(self.db, head.ok_or_else(|| Fault::missing("page", &input.title))?)?.detail(self.db)
    }

    fn get(&self, input: Get) -> Result<models::WikiPageDetail> {
        Page::load(self.db, self.head(&input.page_id)?)?.detail(self.db)
    }

    fn revisions(&self, input: Revisions) -> Result<models::WikiRevisions> {
        let head = self.head(&input.page_id)?;
        let revisions = self.db.list_revisions(&head.id, (input.cursor, input.limit))?;
        let page = paged!(WikiRevisions, revisions, |revision: Revision| {
            let Revision { number, note, author, created_at, .. } = revision;
            Ok(model!(WikiRevision { revision: number, summary: note, compiled_by: author, created_at: created_at }))
        });
        Ok(page.total(head.revision))
    }

    fn sources(&self, input: Sources) -> Result<models::WikiPageSources> {
        let page = Page::load(self.db, self.head(&input.page_id)?)?;
        let cited = Listing::of(page.cited().collect(), (input.cursor, input.limit))?;
        Ok(paged!(WikiPageSources, cited, |(section, citation)| Section::source(section, self.db, citation)))
    }

    fn backlinks(&self, input: Backlinks) -> Result<models::WikiBacklinks> {
        let pages = self.db.list_backlinks(&self.head(&input.page_id)?, (input.cursor, input.limit))?;
        Ok(paged!(WikiBacklinks, pages, |head: Head| Ok(model!(WikiBacklink {
            id: head.id,
            title: head.title,
            summary: head.summary
        }))))
    }

    fn search(&self, input: Search) -> Result<models::WikiSearchResult> {
        let (question, projects, mut seen) =
            (Question::new(self.db, &input.q)?, projects!(self, input), HashSet::new());
        // Quoting is most of the work, so it stops one hit past the page.
        let start = input.cursor.as_ref().and_then(|cursor| cursor.parse::<usize>().ok()).unwrap_or(0);
        let most = start.saturating_add(input.limit as usize + 1).min(MAX_HITS);
        let hits = self.page_hits(&question, &projects, most, |head, _| seen.insert(head.id.clone()))?;
        let (strength, note) = Strength::of_best(hits.first().map(|(_, hit)| hit));
        let mut page =
            paged!(WikiSearchResult, Listing::of(hits, (input.cursor, input.limit))?, |(head, hit): (Head, Hit)| {
                let mut row = model!(WikiSearchHit {
                    breadcrumb: breadcrumb(&self.db.ancestors(&head)?),
                    content_snippet: hit.snippet(),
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
                row.extra.extend(hit.outdated.map(|label| ("outdated".into(), label.into())));
                row.extra.extend(hit.explanation.map(|steps| ("explanation".into(), json!(steps))));
                if !head.aliases.is_empty() {
                    row.extra.insert("aliases".into(), json!(head.aliases));
                }
                Ok(row)
            });
        (page.match_strength, page.note) = (strength.map(Into::into), note.map(Into::into));
        Ok(page)
    }

    fn stats(&self, input: Stats) -> Result<models::WikiStatsOut> {
        let [pages, sources, links] = self.db.count_knowledge(&projects!(self, input))?;
        Ok(model!(WikiStatsOut { pages: pages, sources: sources, links: links }))
    }

    fn graph(&self, input: Graph) -> Result<models::WikiGraph> {
        let (projects, most) = (projects!(self, input), input.max_nodes as usize);
        let edges = match &input.focus_page_id {
            Some(focus) => self.db.edges_around(&self.head(focus)?.id, most)?,
            None => self.db.edges(&projects)?,
        };
        let mut neighbours = HashMap::<&str, Vec<&str>>::new();
        for Edge { source, target, .. } in &edges {
            neighbours.entry(source).or_default().push(target);
            neighbours.entry(target).or_default().push(source);
        }
        let mut ids: Vec<String> = match &input.focus_page_id {
            Some(focus) => vec![self.head(focus)?.id],
            None if input.org_only => Vec::new(),
            None => self.db.heads(&projects, None, None, false)?.into_iter().map(|head| head.id).collect(),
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
    /// The best passages that are on a page and that `keep` accepts, each with that page.
    pub(super) fn page_hits(
        &self,
        question: &Question,
        projects: &Projects,
        most: usize,
        mut keep: impl FnMut(&Head, &Passage) -> bool,
    ) -> Result<Vec<(Head, Hit)>> {
        let mut hits = Vec::new();
        for hit in search(self.db, question, &self.searching(Scope::files_and_pages(projects), projects)?)? {
            let hit = hit?;
            let head = match hit.passage.document() {
                _ if hits.len() == most => break,
                Some((Owner::Page, page)) => self.db.get(page)?,
                file => self.db.head_of_file(file.map_or("", |(_, id)| id))?,
            };
            if let Some(head) = head.filter(|head| !head.archived && keep(head, &hit.passage)) {
                hits.push((head, self.with_caveats(hit)?));
            }
        }
        Ok(hits)
    }

    /// Labels a hit on a card with what is wrong with the evidence behind its quote.
    pub(super) fn with_caveats(&self, hit: Hit) -> Result<Hit> {
        let Some((Owner::Page, id)) = hit.passage.document() else { return Ok(hit) };
        let page = Page::load(self.db, self.head(id)?)?;
        let section = page.sections.iter().find(|section| section.id == hit.passage.section);
        let caveats = section.map(|section| section.caveats_behind(self.db, &hit.quote.text)).transpose()?;
        Ok(Hit { outdated: caveats.filter(|all| !all.is_empty()).map(|all| all.join("; ")), ..hit })
    }
}
