//! Lists the pages that cite words which have since changed or gone.

use super::Page;
use crate::{
    Result,
    search::Outdated,
    store::{Db, Head, Json, Listing, PageFilter, Paging, Projects},
};

/// [`Db::list_pages`], keeping to those with a stale citation. Only pages whose files have changed or lapsed are read.
pub fn list_stale(
    db: &Db,
    projects: &Projects,
    only: PageFilter,
    sort_by: Option<&str>,
    (cursor, limit): Paging,
) -> Result<Listing<Head>> {
    let list = |ids, limit| {
        db.list_pages(projects, PageFilter { among: Some(Json(ids)), ..only.clone() }, sort_by, (cursor.clone(), limit))
    };
    let suspects = db.pages_citing_other_than_current(projects, &Outdated::among(db, &db.project_ids()?)?.files())?;
    let mut stale = Vec::new();
    for head in list(suspects, i32::MAX.into())?.rows {
        let page = Page::load(db, head)?;
        if page.is_stale(db)? {
            stale.push(page.head.id);
        }
        // One beyond the limit tells the list that more follow.
        if stale.len() as i64 > limit {
            break;
        }
    }
    list(stale, limit)
}

impl Page {
    fn is_stale(&self, db: &Db) -> Result<bool> {
        for citation in self.citations() {
            if citation.stale(db)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
