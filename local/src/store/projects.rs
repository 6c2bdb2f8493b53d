//! Projects as they are stored.

use beakr_readers::terms::slug;
use beakr_sdk::models::ProjectKnowledgeProfile;

use super::{
    Db, Json,
    listing::{Listing, Order, Paging},
};
use crate::{Result, stamps::now};

/// The ids of the projects that a read covers. In SQL it is a JSON array.
pub type Projects = Json<Vec<String>>;

record! {
    pub struct Project in "projects" {
        id: String,
        name: String,
        slug: String,
        kind: String,
        status: String,
        description: Option<String>,
        tags: Json<Vec<String>>,
        profile: Option<Json<ProjectKnowledgeProfile>>,
        created_at: String,
        updated_at: String,
    }
}

impl Db {
    pub fn create_project(&self, id: Option<&str>, name: &str, kind: &str) -> Result<Project> {
        let stem = Some(slug(name)).filter(|stem| !stem.is_empty()).unwrap_or_else(|| "project".into());
        let (mut slug, mut number) = (stem.clone(), 1);
        while self.one("SELECT EXISTS (SELECT 1 FROM projects WHERE slug = ?)", &[&slug])? {
            number += 1;
            slug = format!("{stem}-{number}");
        }
        self.one(
            "INSERT INTO projects (id, name, slug, kind, created_at, updated_at) VALUES (?, ?, ?, ?, ?5, ?5) RETURNING *",
            &[&id.map_or_else(|| uuid::Uuid::new_v4().to_string(), String::from), &name, &slug, &kind, &now()],
        )
    }

    pub fn project_name(&self, id: &str) -> Result<String> {
        self.one("SELECT name FROM projects WHERE id = ?", &[&id])
    }

    pub fn projects(&self) -> Result<Vec<Project>> {
        self.all("SELECT * FROM projects ORDER BY slug", &[])
    }

    pub fn project_ids(&self) -> Result<Vec<String>> {
        self.all("SELECT id FROM projects", &[])
    }

    /// It is made with the database.
    pub fn personal_project(&self) -> Result<Project> {
        self.one("SELECT * FROM projects WHERE kind = 'personal'", &[])
    }

    pub fn list_projects(&self, projects: &Projects, paging: Paging) -> Result<Listing<Project>> {
        let sql = "SELECT * FROM projects WHERE id IN (SELECT value FROM json_each(?))";
        self.listing(sql, &[projects], Order::Down("updated_at"), paging)
    }

    pub fn save_project(&self, project: &mut Project) -> Result<()> {
        project.updated_at = now();
        self.put(project)
    }
}
