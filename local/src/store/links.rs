//! What each page is called, links to and cites. A link is stored as a name, so it comes alive when a page has that name.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{
    Db, Head, Json, Projects,
    listing::{Listing, Order, Paging},
};
use crate::Result;

/// From this many links to a page on, a list of them goes through the pages in order, and does not sort them each time.
const MANY_LINKS: i64 = 400;

/// The name that is linked to, the relation, and the name as it was written.
pub type Link = [String; 3];

record! {
    pub struct Edge {
        source: String,
        target: String,
        relation: String,
    }
}

impl Db {
    /// Replaces all three for a page. With each name goes whether it comes from the page's file, and with each source
    /// its version as `3.sql` describes that.
    pub fn put_links(
        &self,
        page: &str,
        names: &[(String, bool)],
        links: &[Link],
        sources: HashMap<&str, Option<&str>>,
    ) -> Result<()> {
        for table in ["names", "links", "cited"] {
            self.run(&format!("DELETE FROM {table} WHERE page = ?"), &[&page])?;
        }
        for (name, of_file) in names.iter().filter(|(name, _)| !name.is_empty()) {
            self.run("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", &[&page, &name, &of_file])?;
        }
        for [name, relation, shown] in links {
            self.run("INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?)", &[&page, &name, &relation, &shown])?;
        }
        let sql = "INSERT INTO cited VALUES (?, ?, ?)";
        sources.iter().try_for_each(|(source, version)| self.run(sql, &[&page, source, version]))
    }

    pub fn edges(&self, projects: &Projects) -> Result<Vec<Edge>> {
        self.all("SELECT * FROM edges WHERE project IN (SELECT value FROM json_each(?))", &[projects])
    }

    /// The edges among the `most` pages that are the fewest links away from `focus`, itself included.
    pub fn edges_around(&self, focus: &str, most: usize) -> Result<Vec<Edge>> {
        let (mut chosen, mut unvisited) = (HashSet::from([focus.to_owned()]), VecDeque::from([focus.to_owned()]));
        let mut edges = Vec::new();
        while let Some(source) = unvisited.pop_front() {
            let outward = self.neighbours(&source, false)?;
            let inward = if chosen.len() < most { self.neighbours(&source, true)? } else { Vec::new() };
            let around = outward.iter().chain(&inward).map(|(id, _)| id.clone());
            unvisited.extend(around.filter(|id| chosen.len() < most && chosen.insert(id.clone())));
            let among = outward.into_iter().filter(|(target, _)| chosen.contains(target));
            edges.extend(among.map(|(target, relation)| Edge { source: source.clone(), target, relation }));
        }
        Ok(edges)
    }

    /// The id of each page that this one links to, or with `inward` is linked from, and the relation.
    pub fn neighbours(&self, page: &str, inward: bool) -> Result<Vec<(String, String)>> {
        match inward {
            true => self.all("SELECT source, relation FROM edges_in WHERE target = ?", &[&page]),
            false => self.all("SELECT target, relation FROM edges WHERE source = ?", &[&page]),
        }
    }

    /// The title and relation of each link to a page that is not there.
    pub fn dangling_links(&self, head: &Head) -> Result<Vec<(String, String)>> {
        let sql = "SELECT title, relation FROM links WHERE page = ? AND slug NOT LIKE '/%' AND slug != ''
            AND NOT EXISTS (SELECT 1 FROM names
            JOIN pages ON id = names.page WHERE names.slug = links.slug AND +project = ? AND NOT archived)";
        self.all(sql, &[&head.id, &head.project])
    }

    pub fn list_backlinks(&self, head: &Head, paging: Paging) -> Result<Listing<Head>> {
        let sql =
            "SELECT count(*) FROM (SELECT 1 FROM names CROSS JOIN links USING (slug) WHERE names.page = ? LIMIT ?)";
        if head.archived || self.one::<i64>(sql, &[&head.id, &MANY_LINKS])? < MANY_LINKS {
            let sql = "SELECT * FROM pages WHERE id IN (SELECT source FROM edges_in WHERE target = ?)";
            return self.listing(sql, &[&head.id], Order::Up("key"), paging);
        }
        let sql = "SELECT * FROM pages WHERE NOT archived AND +project = ?2 AND id != ?1 AND EXISTS (
            SELECT 1 FROM links WHERE page = pages.id AND +slug IN (SELECT slug FROM meanings WHERE page = ?1))";
        self.listing(sql, &[&head.id, &head.project], Order::Up("key"), paging)
    }

    /// The pages that somebody wrote on and that cite this source.
    pub fn heads_citing(&self, source: &str) -> Result<Vec<Head>> {
        self.all("SELECT pages.* FROM cited CROSS JOIN pages ON id = page WHERE source = ? AND written", &[&source])
    }

    /// The ids of the written pages that may cite another version of a file than its current one, or cite one of `also`.
    pub fn pages_citing_other_than_current(&self, projects: &Projects, also: &[&String]) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT page FROM pages CROSS JOIN cited ON page = pages.id
            WHERE project IN (SELECT value FROM json_each(?1)) AND written = 1 AND cited.version IS NOT ''
                AND (+source IN (SELECT value FROM json_each(?2)) OR NOT EXISTS (
                    SELECT 1 FROM files WHERE id = source AND version = cited.version AND removed_from IS NULL
                ))";
        self.all(sql, &[projects, &Json(also)])
    }

    /// How many pages, sources and links these projects have.
    pub fn count_knowledge(&self, projects: &Projects) -> Result<[i64; 3]> {
        let count = |what| self.one(&format!("SELECT {what} project IN (SELECT value FROM json_each(?))"), &[projects]);
        Ok([
            count("count(*) FROM pages WHERE NOT archived AND")?,
            count("count(DISTINCT source) FROM cited JOIN pages ON id = page WHERE NOT archived AND")?,
            count("count(*) FROM edges WHERE")?,
        ])
    }
}
