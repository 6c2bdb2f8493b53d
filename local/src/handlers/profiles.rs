//! A project's Knowledge profile. Nothing here acts on it; agents read it through `context` and `get_profile`.

use beakr_sdk::models::{KgProfileOut, ProjectKnowledgeProfile};
use serde_json::json;

use super::request::ORGANIZATION_ID;
use crate::{
    Fault, Request, Result,
    routes::profiles::{Get, Handlers, OfOrganization, OfProject, Patch, Put},
    stamps::now,
    store::{Json, Project},
};

impl Handlers for Request<'_> {
    fn get(&self, input: Get) -> Result<ProjectKnowledgeProfile> {
        profile(&self.project(&input.project_id)?)
    }

    fn put(&self, input: Put) -> Result<ProjectKnowledgeProfile> {
        let project = self.project(&input.project_id)?;
        self.created.set(project.profile.is_none());
        let profile = model!(ProjectKnowledgeProfile {
            project_id: &project.id,
            created_at: project.profile.as_ref().map_or_else(now, |old| old.created_at.to_string()),
            name: input.name,
            description: input.description,
            industry: input.industry,
            extraction_guidance: input.extraction_guidance,
            goals?: input.goals,
            focus_areas?: input.focus_areas,
            entity_types?: input.entity_types,
            core_people?: input.core_people,
            core_organizations?: input.core_organizations,
            core_topics?: input.core_topics,
        });
        self.keep_profile(project, profile)
    }

    fn patch(&self, input: Patch) -> Result<ProjectKnowledgeProfile> {
        let project = self.project(&input.project_id)?;
        let mut profile = profile(&project)?;
        macro_rules! change {
            ($($field:ident),*) => {$(
                if !input.$field.is_absent() {
                    profile.$field = input.$field.into_value().unwrap_or_default();
                }
            )*};
        }
        change!(name, description, industry, extraction_guidance, goals, focus_areas, entity_types);
        change!(core_people, core_organizations, core_topics);
        self.keep_profile(project, profile)
    }

    fn of_project(&self, input: OfProject) -> Result<Option<KgProfileOut>> {
        let project = self.project(&input.project_id)?;
        let Some(profile) = project.profile else { return Ok(None) };
        // The two models share every field but these.
        let mut fields = json!({
            "id": project.id, "org_id": ORGANIZATION_ID, "profile_type": "project", "settings": {}, "source_document_ids": [],
        });
        for (name, value) in json!(profile).as_object().into_iter().flatten() {
            fields[name] = value.clone();
        }
        Ok(serde_json::from_value(fields)?)
    }

    /// The contract's answer for an organization that has no profile, which this one cannot be given.
    fn of_organization(&self, _: OfOrganization) -> Result<Option<KgProfileOut>> {
        Ok(None)
    }
}

impl Request<'_> {
    fn keep_profile(&self, mut project: Project, profile: ProjectKnowledgeProfile) -> Result<ProjectKnowledgeProfile> {
        let profile = profile.updated_at(now());
        project.profile = Some(Json(profile.clone()));
        self.db.save_project(&mut project).map(|()| profile)
    }
}

fn profile(project: &Project) -> Result<ProjectKnowledgeProfile> {
    project.profile.as_deref().cloned().ok_or_else(|| {
        Fault::new(404, "knowledge_profile_not_found", format!("\"{}\" has no Knowledge profile.", project.name))
    })
}
