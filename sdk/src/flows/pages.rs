//! Finds a Knowledge page by what people call it.

use super::projects::is_id;
use crate::{Beakr, Error, ErrorKind, Result, models::WikiPageDetail};

const HITS_COMPARED: usize = 10;

/// A page, and whether it is the one asked for or only the nearest.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Found {
    /// The page.
    pub page: WikiPageDetail,
    /// No page has that id or title, and this is the best hit of a search for it. Tell the reader.
    pub guessed: bool,
}

/// The page with this id, citation or title, else the best hit of a search. For reading.
///
/// With `project_id`, a page of another project is not found.
pub async fn find(beakr: &Beakr, reference: &str, project_id: Option<&str>) -> Result<Found> {
    let reference = reference.trim();
    if let Some(page) = named(beakr, reference, project_id).await? {
        return Ok(Found { page, guessed: false });
    }
    if id_in(reference).is_some() {
        return Err(missing(reference, None));
    }
    // Without a project, lookup by title covers only the organization's own pages, and a search covers the rest.
    let hits = super::search::pages(beakr, reference, project_id, HITS_COMPARED).await?.data;
    let titled: Vec<_> = hits.iter().filter(|hit| hit.title.to_lowercase() == reference.to_lowercase()).collect();
    let (hit, guessed) = match titled[..] {
        [] => (hits.first().ok_or_else(|| missing(reference, None))?, true),
        [only] => (only, false),
        _ => {
            let ids: Vec<_> = titled.iter().map(|hit| hit.id.as_str()).collect();
            let error = Error::usage(format!("\"{reference}\" names several pages: {}.", ids.join(", ")));
            return Err(error.with_code("page_ambiguous").with_fix("give the id of one, or name its project"));
        }
    };
    Ok(Found { page: beakr.knowledge().page(&hit.id).await?, guessed })
}

/// The page with this id, citation or title, and never a guess. For writing.
pub async fn exact(beakr: &Beakr, reference: &str, project_id: Option<&str>) -> Result<WikiPageDetail> {
    let Found { page, guessed } = find(beakr, reference, project_id).await?;
    if guessed { Err(missing(reference, Some(page.title))) } else { Ok(page) }
}

/// Whether `reference` is the short form of a citation, such as `wiki:8f3a0c21`, which only the doors resolve.
pub fn is_short_citation(reference: &str) -> bool {
    cited(reference).is_some_and(|id| id.len() == 8 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// What follows `wiki:` in a key, token or source reference.
fn cited(reference: &str) -> Option<&str> {
    let bare = reference.trim_matches(['{', '}', '!']);
    bare.strip_prefix("beakr-source:v1:").unwrap_or(bare).strip_prefix("wiki:")
}

fn id_in(reference: &str) -> Option<&str> {
    cited(reference).map_or(Some(reference), |rest| rest.get(..36)).filter(|id| is_id(id))
}

async fn named(beakr: &Beakr, reference: &str, project_id: Option<&str>) -> Result<Option<WikiPageDetail>> {
    if reference.is_empty() {
        return Err(Error::usage("The page name is empty.").with_fix("give the title or id of a page"));
    }
    if let Some(id) = id_in(reference)
        && let Some(page) = present(beakr.knowledge().page(id).await)?
    {
        return match (&page.project_id, project_id) {
            (Some(home), Some(wanted)) if !home.eq_ignore_ascii_case(wanted) => {
                let message = format!("The page \"{}\" is in another project.", page.title);
                let error = Error::new(ErrorKind::NotFound, message).with_code("page_not_found");
                Err(error.with_fix(format!("name its project, {home}")))
            }
            _ => Ok(Some(page)),
        };
    }
    let request = beakr.knowledge().page_by_title(reference);
    present(project_id.into_iter().fold(request, |request, id| request.project_id(id)).await)
}

/// Only the server's "no such page" means that there is none. A refused key or an outage stays what it is.
fn present(reply: Result<WikiPageDetail>) -> Result<Option<WikiPageDetail>> {
    let elsewhere = ["not_provided", "feature_disabled", "scope_not_found", "project_not_found"];
    match reply {
        Err(error) if error.kind() == ErrorKind::NotFound && !elsewhere.contains(&error.code()) => Ok(None),
        reply => reply.map(Some),
    }
}

fn missing(reference: &str, nearest: Option<String>) -> Error {
    let fix = match nearest {
        Some(title) => format!("did you mean \"{title}\"?"),
        None => "list or search the pages, and give a title or id from the result".into(),
    };
    Error::new(ErrorKind::NotFound, format!("No page named \"{reference}\".")).with_code("page_not_found").with_fix(fix)
}
