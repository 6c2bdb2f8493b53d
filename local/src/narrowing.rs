//! Narrowing a search by folder and date.

use jiff::Timestamp;
use rusqlite::params;

use crate::{Fault, Request, Result, store::projects::Projects};

impl Request<'_> {
    /// The ids of the files and pages that the caller has narrowed a search to. None if nothing is ruled out.
    pub fn narrowed(&self, projects: &Projects) -> Result<Option<Vec<String>>> {
        let time = |name: &str| {
            let unclear = |_| Fault::invalid(format!("{name} must be a time such as 2026-05-04T00:00:00Z."));
            let given = self.extensions.text(name);
            given.map(|text| text.parse::<Timestamp>().map(|time| format!("{time:.6}")).map_err(unclear)).transpose()
        };
        let folder = |path: &str| -> String {
            path.split('/').filter(|name| !matches!(*name, "" | ".")).map(|name| format!("{name}/")).collect()
        };
        let path = self.extensions.text("path_prefix").map(folder);
        let (since, before) = (time("updated_since")?, time("updated_before")?);
        if path.is_none() && since.is_none() && before.is_none() {
            return Ok(None);
        }
        let sql = "SELECT id FROM (
                SELECT id, project, path, updated_at FROM files
                UNION ALL SELECT pages.id, pages.project, path, pages.updated_at FROM pages LEFT JOIN files ON files.id = file WHERE written
            ) WHERE project IN (SELECT value FROM json_each(?1)) AND (?2 IS NULL OR substr(path || '/', 1, length(?2)) = ?2)
                AND (?3 IS NULL OR updated_at >= ?3) AND (?4 IS NULL OR updated_at < ?4)";
        self.db.all(sql, params![projects, path, since, before]).map(Some)
    }
}
