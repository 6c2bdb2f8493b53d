//! Finds the file or page that a name means: an id, a path, a title, a citation key or a readable reference.

use beakr_readers::terms::slug;
use beakr_sdk::{
    flows::{
        citations::{Place, bare, split_reference, unnumbered},
        spelling::composed,
    },
    text,
};
use uuid::Uuid;

use super::{Db, File, Head, Projects, base_name};
use crate::{Fault, Result};

/// Splits off a leading UUID.
fn split_id(text: &str) -> Option<(&str, &str)> {
    text.split_at_checked(36).filter(|(id, _)| Uuid::try_parse(id).is_ok())
}

impl Db {
    /// The one file in `projects` that `reference` means, and the place in it if it names one.
    pub fn file_named(&self, projects: &Projects, reference: &str) -> Result<(File, Option<Place>)> {
        let find = |name: &str| {
            let keyed =
                split_id(unnumbered(name).strip_prefix("artifact:").unwrap_or(name)).filter(|_| !name.contains('›'));
            if let Some((id, suffix)) = keyed
                && let Some(file) = self.file(id)?.filter(|file| projects.contains(&file.project))
            {
                return Ok(Some((file, suffix.strip_prefix('-').and_then(Place::parse))));
            }
            self.file_ending_in(projects, name).map(|file| file.map(|file| (file, None)))
        };
        let text = bare(reference);
        let inner = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
        // A name may itself hold brackets or `›`, so each reading is tried as a whole path first.
        if let Some(found) = [reference, text, inner].into_iter().find_map(|name| find(name).transpose()) {
            return found;
        }
        let (name, Some(unit)) = split_reference(text) else { return Err(Fault::missing("file", inner)) };
        match (find(name)?, Place::parse(unit)) {
            (Some((file, _)), Some(place)) => Ok((file, Some(place))),
            (Some(_), None) => {
                Err(Fault::invalid(format!("\"{unit}\" is not a place in a file."))
                    .fix("write it as lines 10-30 or p. 7"))
            }
            (None, place) => Err(Fault::missing("file", if place.is_some() { name } else { inner })),
        }
    }

    /// The file with this path, or else the only one whose path ends so.
    fn file_ending_in(&self, projects: &Projects, path: &str) -> Result<Option<File>> {
        let path = &*composed(path.trim_start_matches("./").trim_start_matches('/'));
        let sql = "SELECT * FROM current_files WHERE name = ? AND +project IN (SELECT value FROM json_each(?))";
        let mut found = Vec::new();
        for file in self.all::<File>(sql, &[&base_name(path), projects])? {
            if format!("/{}/{}", self.project_name(&file.project)?, file.path).ends_with(&format!("/{path}")) {
                found.push(file);
            }
        }
        if found.iter().any(|file| file.path == path) {
            found.retain(|file| file.path == path);
        }
        if found.len() > 1 {
            let some: Vec<_> = found.iter().take(5).map(|file| format!("{} ({})", file.path, file.id)).collect();
            return Err(Fault::new(409, "ambiguous_reference", format!("Several files match \"{path}\"."))
                .fix(format!("give the full path or id of one, such as {}", some.join(", "))));
        }
        Ok(found.pop())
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
            let mut found: Vec<Head> = self.all(&sql, &[&value, projects])?;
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
        let titles: Vec<String> = self.all(sql, &[projects])?;
        let near = text::near_matches(name, titles.iter().map(String::as_str));
        let advice = near
            .first()
            .map_or("list the pages with `beakr kb ls`, or make it with `beakr kb propose create`".into(), |t| {
                format!("did you mean \"{t}\"?")
            });
        Err(Fault::missing("page", name).code("page_not_found").fix(advice))
    }
}
