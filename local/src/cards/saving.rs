//! Finds, loads and saves pages, keeping their history, links and passages in step.

use beakr_sdk::text;
use rusqlite::params;

use super::{Head, Page, citations::without_tokens};
use crate::{
    Fault, Result,
    extract::outline::{self, Span},
    search::{Entry, Owner, Title, languages::Languages, terms::slug},
    store::{
        Db, now,
        projects::Projects,
        reference::{bare, split_id},
    },
};

impl Db {
    pub fn head(&self, id: &str) -> Result<Option<Head>> {
        self.find("SELECT * FROM pages WHERE id = lower(?)", [id])
    }

    /// The page made from this file.
    pub fn head_of_file(&self, file: &str) -> Result<Option<Head>> {
        self.find("SELECT * FROM pages WHERE file = ?", [file])
    }

    pub fn load(&self, head: Head) -> Result<Page> {
        let revision = head.revision;
        self.load_revision(head, revision)
    }

    pub fn load_revision(&self, mut head: Head, number: i64) -> Result<Page> {
        let sql = "SELECT title FROM revisions WHERE page = ? AND number = ?";
        let Some(title) = self.find(sql, params![head.id, number])? else {
            let fault = Fault::new(404, "revision_not_found", format!("\"{}\" has no revision {number}.", head.title));
            return Err(fault.fix(format!("choose one from 1 to {}", head.revision)));
        };
        (head.title, head.revision) = (title, number);
        Ok(Page { sections: serde_json::from_str(&self.sections_at(&head.id, number)?)?, head })
    }

    /// The one page in `projects` with this id, citation key, title, alias, former title or slug.
    pub fn head_named(&self, projects: &Projects, reference: &str) -> Result<Head> {
        let name = bare(reference).trim_start_matches("[[").trim_end_matches("]]");
        let id = name.strip_prefix("wiki:").unwrap_or(name).to_lowercase();
        let id = split_id(&id).map_or(&*id, |(id, _)| id);
        let lookups = [
            ("key = ?1 AND NOT archived", text::one_line(name).to_lowercase()),
            ("id = ?1 OR (length(?1) = 8 AND id > ?1 || '-' AND id < ?1 || '.')", id.into()),
            ("id IN (SELECT page FROM names WHERE slug = ?1 AND NOT of_file) AND NOT archived", slug(name)),
        ];
        for (condition, value) in lookups {
            let sql =
                format!("SELECT * FROM pages WHERE ({condition}) AND +project IN (SELECT value FROM json_each(?2))");
            let mut found: Vec<Head> = self.all(&sql, params![value, projects])?;
            if found.len() > 1 {
                let each = found
                    .iter()
                    .take(5)
                    .map(|head| Ok(format!("{} (in {})", head.id, self.project_name(&head.project)?)));
                let each = each.collect::<Result<Vec<_>>>()?.join(", ");
                return Err(Fault::new(409, "ambiguous_page", format!("Several pages are called \"{name}\"."))
                    .fix(format!("name the project, or give an id: {each}")));
            }
            if let Some(head) = found.pop() {
                return Ok(head);
            }
        }
        let sql =
            "SELECT title FROM pages WHERE NOT archived AND project IN (SELECT value FROM json_each(?)) LIMIT 5000";
        let titles: Vec<String> = self.all(sql, [projects])?;
        let near = text::near_matches(name, titles.iter().map(String::as_str));
        let advice = near
            .first()
            .map_or("list the pages with `beakr kb ls`, or make it with `beakr kb propose create`".into(), |t| {
                format!("did you mean \"{t}\"?")
            });
        Err(Fault::missing("page", name).code("page_not_found").fix(advice))
    }

    pub fn title_is_taken(&self, head: &Head) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM pages WHERE key = ? AND project = ? AND NOT archived AND id != ?)";
        self.one(sql, [&head.title.to_lowercase(), &head.project, &head.id])
    }

    /// The pages above this one, from the top down.
    pub fn ancestors(&self, head: &Head) -> Result<Vec<Head>> {
        let (mut above, mut next) = (Vec::new(), head.parent.clone());
        while let Some(parent) = next.map(|id| self.head(&id)).transpose()?.flatten() {
            next = parent.parent.clone();
            above.insert(0, parent);
        }
        Ok(above)
    }

    pub fn children(&self, head: &Head) -> Result<Vec<Head>> {
        self.all("SELECT * FROM pages WHERE parent = ? AND NOT archived ORDER BY key", [&head.id])
    }

    /// Stores `page` as its next revision.
    pub fn save(&self, page: &mut Page, note: &str, author: &str) -> Result<()> {
        self.save_head(page)?;
        self.add_revision(page, note, author)?;
        self.relate(page)?;
        self.index_page(page)
    }

    /// The part of saving that can be refused.
    pub(super) fn save_head(&self, page: &mut Page) -> Result<()> {
        (page.head.revision, page.head.updated_at) = (page.head.revision + 1, now());
        let Head { id, project, title, page_type, summary, parent, archived, file, revision, .. } = &page.head;
        let Head { aliases, previous_titles, withdrawn, created_at, updated_at, .. } = &page.head;
        if !archived && self.title_is_taken(&page.head)? {
            return Err(Fault::new(409, "title_taken", format!("The project already has a page called \"{title}\"."))
                .fix("edit that page, or choose another title"));
        }
        if self.ancestors(&page.head)?.iter().any(|above| above.id == *id) {
            return Err(Fault::new(409, "invalid_parent", format!("\"{title}\" cannot be moved below itself.")));
        }
        let written = page.sections.iter().any(|section| !section.from_file);
        self.run(
            "INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
                title = ?3, key = ?4, page_type = ?5, summary = ?6, parent = ?7, aliases = ?8, previous_titles = ?9,
                archived = ?10, file = ?11, written = ?12, revision = ?13, updated_at = ?15, withdrawn = ?16",
            params![
                id,
                project,
                title,
                title.to_lowercase(),
                page_type,
                summary,
                parent,
                aliases,
                previous_titles,
                archived,
                file,
                written,
                revision,
                created_at,
                updated_at,
                withdrawn
            ],
        )?;
        Ok(())
    }

    /// What mirrors a document is found through that document's passages, so only the rest is indexed.
    pub fn index_page(&self, page: &Page) -> Result<()> {
        let Head { id, project, title, summary, aliases, archived, .. } = &page.head;
        let mut entries = Vec::new();
        for (at, section) in page.sections.iter().enumerate().filter(|(_, section)| !section.from_file && !archived) {
            let (body, heading) = (without_tokens(&section.body), format!("{title} › {}", section.title));
            let passages = Span::new(1, &body).passages();
            let entry = |span: &Span<'_>| Entry::new(at, heading.trim_end_matches([' ', '›']), *span, Languages::NONE);
            entries.extend(
                passages.iter().zip(outline::table_headers(&passages)).map(|(span, header)| entry(span).under(header)),
            );
        }
        let ids: Vec<_> = page.sections.iter().map(|section| section.id.clone()).collect();
        let names = format!("{title} {} {summary}", aliases.join(" "));
        self.put_passages((Owner::Page, id), project, Title::new(&names, Languages::of(&names)), &ids, entries)?
            .index(self)
    }
}
