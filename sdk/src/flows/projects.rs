//! Finds a project by what people call it.

pub use crate::text::is_id;
use crate::{
    Beakr, Error, ErrorKind, Result,
    models::{ProjectOut, ProjectType},
    text,
};

/// The id of the project with this id, name or slug. An id costs no request.
pub async fn resolve(beakr: &Beakr, reference: &str) -> Result<String> {
    if is_id(reference) { Ok(reference.into()) } else { Ok(find(beakr, reference).await?.id) }
}

/// The project with this id, name or slug. An exact name wins over one in another letter case.
///
/// It fails with the code `scope_not_found`, naming close matches, or `scope_ambiguous`.
pub async fn find(beakr: &Beakr, reference: &str) -> Result<ProjectOut> {
    if is_id(reference) {
        return beakr.projects().get(reference).await;
    }
    pick(&beakr.projects().list().limit(200).stream().all().await?, reference).cloned()
}

/// [`find`], among projects that are already listed.
pub fn pick<'a>(projects: &'a [ProjectOut], reference: &str) -> Result<&'a ProjectOut> {
    let folded = reference.to_lowercase();
    let mut found: Vec<_> =
        projects.iter().filter(|project| project.name == reference || project.id == reference).collect();
    if found.is_empty() {
        found.extend(
            projects
                .iter()
                .filter(|project| project.name.to_lowercase() == folded || project.slug.to_lowercase() == folded),
        );
    }
    match found[..] {
        [only] => Ok(only),
        [] => {
            let near = text::near_matches(reference, projects.iter().map(|project| project.name.as_str()));
            let fix = match &near[..] {
                [] => "list the projects, and give an id, name or slug from the list".into(),
                near => format!("did you mean \"{}\"?", near.join("\" or \"")),
            };
            Err(Error::new(ErrorKind::NotFound, format!("No project named \"{reference}\"."))
                .with_code("scope_not_found")
                .with_fix(fix))
        }
        _ => {
            let each: Vec<_> =
                found.iter().map(|project| format!("{} ({}, {})", project.name, project.slug, project.id)).collect();
            let message = format!("\"{reference}\" names several projects: {}.", each.join(", "));
            Err(Error::usage(message).with_code("scope_ambiguous").with_fix("give the id of one"))
        }
    }
}

/// The project that has this name already, in the same letter case or else in any.
pub async fn named(beakr: &Beakr, name: &str) -> Result<Option<ProjectOut>> {
    let listed = beakr.projects().list().limit(200).stream().all().await?;
    let alike = listed.into_iter().filter(|project| project.name.to_lowercase() == name.to_lowercase());
    Ok(alike.min_by_key(|project| project.name != name))
}

/// The id that is given, or else that of the caller's personal project.
pub async fn or_personal(beakr: &Beakr, id: Option<&str>) -> Result<String> {
    match id {
        Some(id) => Ok(id.into()),
        None => Ok(personal(beakr).await?.id),
    }
}

/// The caller's personal project.
pub async fn personal(beakr: &Beakr) -> Result<ProjectOut> {
    let mut projects = beakr.projects().list().limit(200).stream();
    while let Some(project) = projects.try_next().await? {
        if project.project_type == Some(ProjectType::Personal) {
            return Ok(project);
        }
    }
    let error = Error::new(ErrorKind::NotFound, "This credential has no personal project.");
    Err(error.with_code("scope_not_found").with_fix("name a project"))
}
