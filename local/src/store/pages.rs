//! Pages without their text: finding, listing and saving them.

use serde::{Deserialize, Serialize};

use super::{
    Db, Json, Projects,
    listing::{Listing, Order, Paging},
};
use crate::{Fault, Result, stamps::now};

record! {
    /// A page without its text.
    #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
    #[serde(default)]
    pub struct Head in "pages" {
        id: String,
        project: String,
        title: String,
        page_type: String,
        summary: String,
        parent: Option<String>,
        aliases: Json<Vec<String>>,
        previous_titles: Json<Vec<String>>,
        archived: bool,
        /// It is archived only because its file has no text for now.
        withdrawn: bool,
        /// The document that it was made from.
        file: Option<String>,
        /// 0 until it is first saved.
        revision: i64,
        created_at: String,
        updated_at: String,
    }
}

impl Head {
    /// Undoes a withdrawal, and says whether there was one.
    pub fn bring_back(&mut self) -> bool {
        self.archived &= !self.withdrawn;
        std::mem::take(&mut self.withdrawn)
    }

    pub fn rename(&mut self, title: String) {
        let old = std::mem::replace(&mut self.title, title);
        if old != self.title && !self.previous_titles.contains(&old) {
            self.previous_titles.push(old);
        }
    }
}

/// Which pages of some projects a list has.
#[derive(Clone)]
pub struct PageFilter {
    pub archived: bool,
    pub page_type: Option<String>,
    pub parent: Option<String>,
    pub at_the_top: bool,
    /// It is more than a mirror of a document.
    pub written: bool,
    /// It has one of these ids.
    pub among: Option<Json<Vec<String>>>,
}

impl Db {
    /// The page made from this file.
    pub fn head_of_file(&self, file: &str) -> Result<Option<Head>> {
        self.find("SELECT * FROM pages WHERE file = ?", &[&file])
    }

    /// The pages made from the files anywhere below a folder.
    pub fn heads_below(&self, project: &str, folder: &str) -> Result<Vec<Head>> {
        let sql = "SELECT pages.* FROM files CROSS JOIN pages ON file = files.id
            WHERE files.project = ?1 AND path > ?2 || '/' AND path < ?2 || '0'";
        self.all(sql, &[&project, &folder])
    }

    /// The pages in title order. With `written`, only those that are more than a mirror of a document.
    pub fn heads(
        &self,
        projects: &Projects,
        page_type: Option<&str>,
        after: Option<&str>,
        written: bool,
    ) -> Result<Vec<Head>> {
        let sql =
            "SELECT * FROM pages WHERE project IN (SELECT value FROM json_each(?1)) AND (written >= ?2 OR file IS NULL)
            AND NOT archived AND (?3 IS NULL OR page_type = ?3) AND +key > ?4 ORDER BY +key, id";
        self.all(sql, &[projects, &written, &page_type, &after.unwrap_or_default().to_lowercase()])
    }

    /// The pages that somebody wrote and then the others, the latest first. Those of transcripts are left out.
    pub fn recent_heads(&self, projects: &Projects, most: i64) -> Result<Vec<Head>> {
        let sql = "SELECT * FROM pages WHERE NOT archived AND project IN (SELECT value FROM json_each(?))
            AND (written OR NOT EXISTS (SELECT 1 FROM files WHERE id = pages.file AND kind = 'transcript'))
            ORDER BY written DESC, updated_at DESC LIMIT ?";
        self.all(sql, &[projects, &most])
    }

    pub fn list_pages(
        &self,
        projects: &Projects,
        only: PageFilter,
        sort_by: Option<&str>,
        paging: Paging,
    ) -> Result<Listing<Head>> {
        let order = match sort_by {
            None | Some("title") => Order::Up("key"),
            Some("updated_at") => Order::Down("updated_at"),
            Some("created_at") => Order::Down("created_at"),
            Some(_) => return Err(Fault::invalid("sort_by must be title, updated_at or created_at.")),
        };
        let sql = format!(
            "SELECT * FROM pages WHERE {} archived AND NOT withdrawn AND +project IN (SELECT value FROM json_each(?1))
                AND (?2 IS NULL OR page_type = ?2) AND (?3 IS NULL OR parent = ?3) AND NOT (?4 AND parent IS NOT NULL)
                AND written >= ?5 AND (?6 IS NULL OR id IN (SELECT value FROM json_each(?6)))",
            if only.archived { "" } else { "NOT" }
        );
        let PageFilter { page_type, parent, at_the_top, written, among, .. } = &only;
        self.listing(&sql, &[projects, page_type, parent, at_the_top, written, among], order, paging)
    }

    /// The ids of the files and written pages that are below a path, which ends in `/`, and were changed in a period.
    pub fn changed_below(
        &self,
        projects: &Projects,
        [path, since, before]: [Option<String>; 3],
    ) -> Result<Vec<String>> {
        let sql = "SELECT id FROM (
                SELECT id, project, path, updated_at FROM files
                UNION ALL SELECT pages.id, pages.project, path, pages.updated_at FROM pages LEFT JOIN files ON files.id = file WHERE written
            ) WHERE project IN (SELECT value FROM json_each(?1)) AND (?2 IS NULL OR substr(path || '/', 1, length(?2)) = ?2)
                AND (?3 IS NULL OR updated_at >= ?3) AND (?4 IS NULL OR updated_at < ?4)";
        self.all(sql, &[projects, &path, &since, &before])
    }

    pub fn title_is_taken(&self, head: &Head) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM pages WHERE key = ? AND project = ? AND NOT archived AND id != ?)";
        self.one(sql, &[&head.title.to_lowercase(), &head.project, &head.id])
    }

    /// The pages above this one, from the top down.
    pub fn ancestors(&self, head: &Head) -> Result<Vec<Head>> {
        let (mut above, mut next) = (Vec::new(), head.parent.clone());
        while let Some(parent) = next.map(|id| self.get::<Head>(&id)).transpose()?.flatten() {
            next = parent.parent.clone();
            above.insert(0, parent);
        }
        Ok(above)
    }

    pub fn has_children(&self, head: &Head) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM pages WHERE parent = ? AND NOT archived)", &[&head.id])
    }

    pub fn children(&self, head: &Head) -> Result<Vec<Head>> {
        self.all("SELECT * FROM pages WHERE parent = ? AND NOT archived ORDER BY key", &[&head.id])
    }

    /// Stores it at its next revision, or refuses its title or its parent. `written` is whether the page has sections
    /// that are not from its document.
    pub fn save_head(&self, head: &mut Head, written: bool) -> Result<()> {
        (head.revision, head.updated_at) = (head.revision + 1, now());
        let title = &head.title;
        if !head.archived && self.title_is_taken(head)? {
            return Err(Fault::new(409, "title_taken", format!("The project already has a page called \"{title}\"."))
                .fix("edit that page, or choose another title"));
        }
        if self.ancestors(head)?.iter().any(|above| above.id == head.id) {
            return Err(Fault::new(409, "invalid_parent", format!("\"{title}\" cannot be moved below itself.")));
        }
        self.put_with(head, &[("key", &title.to_lowercase()), ("written", &written)])
    }

    /// Its children move up to its parent.
    pub fn delete_page(&self, head: &Head) -> Result<()> {
        self.run("UPDATE pages SET parent = ? WHERE parent = ?", &[&head.parent, &head.id])?;
        self.delete::<Head>(&head.id)
    }

    pub fn clear_summary(&self, page: &str) -> Result<()> {
        self.run("UPDATE pages SET summary = '' WHERE id = ?", &[&page])
    }
}
