//! The organization: its projects and profiles.

use beakr_mcp_runtime::{Request, paging::lines};
use beakr_sdk::{
    Result, api,
    models::{KgProfileOut, ProjectOut, ProjectOutPage},
    render::Rendered,
    text,
};

use super::dashed;
use crate::{answer::page, service::Caller};

const MAX_BUSY_PROJECTS: usize = 5;

pub async fn list_projects(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let projects = page(request, request.call(&api::projects::LIST), |reply| {
        let projects = reply.json::<ProjectOutPage>()?.data;
        let rows = projects.iter().map(|project| {
            let kind = project.project_type.as_ref().map_or("standard", |kind| kind.as_str());
            let name = text::one_line(&project.name);
            format!("- {name} ({kind}, id: {}){}", project.id, dashed(project.description.as_deref()))
        });
        Ok(lines(rows, "No projects.") + &building(&projects))
    });
    let (heading, projects) = tokio::join!(heading(cx), projects);
    projects.map(|mut projects| {
        projects.content.insert_str(0, &heading);
        projects
    })
}

/// Names the organization, where the installation and the credential allow it.
async fn heading(cx: &Caller) -> String {
    let line = |name: &str, slug: &str| {
        format!("Organization: {} ({slug}) -- all of this belongs to it.\n\n", text::one_line(name))
    };
    cx.beakr.organizations().current().await.map(|org| line(&org.name, &org.slug)).unwrap_or_default()
}

fn building(projects: &[ProjectOut]) -> String {
    let state = |project: &ProjectOut| {
        let knowledge = project.knowledge.as_ref()?;
        let counts = [(knowledge.queued, "queued"), (knowledge.running, "running"), (knowledge.failed, "failed")];
        let counts =
            counts.map(|(count, state)| count.filter(|count| *count > 0).map(|count| format!("{count} {state}")));
        let counts: Vec<_> = counts.into_iter().flatten().collect();
        (!counts.is_empty()).then(|| format!("\n- {}: {}", text::one_line(&project.name), counts.join(", ")))
    };
    let mut busy: Vec<_> = projects.iter().filter_map(state).collect();
    if busy.len() > MAX_BUSY_PROJECTS {
        let more = busy.drain(MAX_BUSY_PROJECTS..).len();
        busy.push(format!("\n+{more} more"));
    }
    let warning = "\n\nKnowledge is still building or has failed files here, so answers may be incomplete:";
    if busy.is_empty() { String::new() } else { format!("{warning}{}", busy.concat()) }
}

pub async fn get_profile(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let operation = match (request.text("profile_type"), request.get("project_id")) {
        (Some("project"), None) => return Err(request.refuse("A project's profile needs project_id.")),
        (Some("org"), _) | (_, None) => &api::knowledge::ORG_PROFILE,
        _ => &api::knowledge::PROJECT_PROFILE,
    };
    let (heading, profile) = tokio::join!(heading(cx), request.fetch(operation));
    let Some(profile) = profile?.json::<Option<KgProfileOut>>()? else {
        return Ok(Rendered::new(heading + "No profile is set."));
    };
    let named = |name: &String, kind: &Option<String>, relevance: &Option<String>| {
        let kind = kind.as_ref().filter(|kind| !kind.is_empty()).map(|kind| format!(" ({kind})")).unwrap_or_default();
        format!("{name}{kind}{}", dashed(relevance.as_deref()))
    };
    let mut text = format!("{heading}# {} ({} profile)", profile.name, profile.profile_type);
    let prose = [
        ("Description", profile.description),
        ("Industry", profile.industry),
        ("Guidance", profile.extraction_guidance),
    ];
    text.extend(
        prose.iter().filter(|(_, value)| !value.is_empty()).map(|(label, value)| format!("\n{label}: {value}")),
    );
    let lists = [
        ("Goals", profile.goals),
        ("Focus areas", profile.focus_areas),
        ("Entity types", profile.entity_types),
        ("People", profile.core_people.iter().map(|one| named(&one.name, &one.role, &one.relevance)).collect()),
        (
            "Organizations",
            profile.core_organizations.iter().map(|one| named(&one.name, &one.type_, &one.relevance)).collect(),
        ),
        ("Topics", profile.core_topics.iter().map(|one| named(&one.name, &None, &one.relevance)).collect()),
    ];
    for (label, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
        text += &format!("\n\n{label}:\n- {}", items.join("\n- "));
    }
    Ok(Rendered::new(text))
}
