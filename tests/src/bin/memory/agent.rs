//! What an agent does in the suites, all of it through the public API.

use std::time::Duration;

use beakr_sdk::{
    Beakr, Call, Error, Result,
    flows::{citations, proposals, remember::remember},
    models::{MessageIn, ResearchResult, WikiWriteSection},
    render::{self, Detail},
};
use serde_json::{Value, json};

use crate::cases::Case;

const COMPILE_SECONDS: u32 = 600;

pub struct Agent<'a> {
    beakr: Beakr,
    name: &'static str,
    project: &'a str,
}

impl<'a> Agent<'a> {
    pub fn new(beakr: &Beakr, name: &'static str, project: &'a str) -> Result<Self> {
        Ok(Self { beakr: beakr.to_builder().agent(name).build()?, name, project })
    }

    /// Imports a session in which the user says `words` about a case.
    pub async fn converse(&self, case: &Case, words: String) -> Result<()> {
        let turns = [
            ("user", "Can you help me tidy our notes?".into()),
            ("assistant", "Yes. Is anything still open?".into()),
            ("user", words),
        ];
        let session = format!("{}-{}-{}-{}", self.project, self.name, case.subject, case.attribute.replace(' ', "-"));
        let import = self.beakr.conversations().import("generic", session).project_id(self.project).compound(true);
        let turns = turns.map(|(role, content)| MessageIn::builder().role(role).content(content).build());
        import.messages(turns).await.map(drop)
    }

    pub async fn note(&self, words: &str) -> Result<()> {
        remember(&self.beakr, Some(self.project), words, None).await.map(drop)
    }

    pub async fn new_card(&self, title: &str) -> Result<()> {
        let overview = WikiWriteSection::builder().title("Overview").body("Tracked by the team.").build();
        self.apply(self.beakr.kb().new_page(title, [overview], "Memory suite").into_call()).await
    }

    pub async fn add_fact(&self, case: &Case) -> Result<()> {
        let (token, citation) = cite(case, "first", &case.said())?;
        let fact = self.beakr.kb().add_fact(case.subject, case.attribute, case.first, token, "Memory suite");
        self.apply(fact.into_call().with("citations", [citation])).await
    }

    pub async fn correct(&self, case: &Case) -> Result<()> {
        let (token, citation) = cite(case, "later", &format!("Correction: it is {}.", case.corrected))?;
        let edit = self.beakr.kb().edit_rows(case.subject, "facts", "Corrected").into_call();
        let edit = edit.with("old_rows", json!([{"attribute": case.attribute, "value": case.first}]));
        let edit =
            edit.with("rows", json!([{"attribute": case.attribute, "value": case.corrected, "evidence": token}]));
        self.apply(edit.with("citations", [citation])).await
    }

    async fn apply(&self, write: Call) -> Result<()> {
        for staged in proposals::staged(&self.send(write).await?) {
            proposals::accept_own(&self.beakr, &staged.id, staged.content_hash.as_deref()).await?;
        }
        Ok(())
    }

    async fn send(&self, call: Call) -> Result<Value> {
        self.beakr.execute(&call.with("scope", self.project)).await?.json()
    }

    pub async fn wait_until_ready(&self) -> Result<()> {
        for _ in 0..COMPILE_SECONDS {
            if self.beakr.projects().knowledge_status(self.project).await?.ready == Some(true) {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Err(Error::failed(format!("Knowledge was still building after {COMPILE_SECONDS} seconds.")))
    }

    pub async fn research(&self, question: &str) -> Result<ResearchResult> {
        self.beakr.knowledge().research().query(question).project_id(self.project).quick(true).await
    }

    /// What a session starts with. It knows the task only if that is given.
    pub async fn context(&self, task: Option<&str>) -> Result<String> {
        let request = self.beakr.conversations().context().project_id(self.project).format("markdown");
        Ok(task.into_iter().fold(request, |request, task| request.question(task)).await?.content)
    }

    /// The best page for the question, with its sources.
    pub async fn best_page(&self, question: &str) -> Result<String> {
        let hits = self.beakr.knowledge().search(question).project_id(self.project).limit(1).await?;
        let Some(hit) = hits.data.first() else { return Ok(String::new()) };
        Ok(render::door(&self.send(self.beakr.kb().cat(&hit.id).into_call()).await?, Detail::Full).to_string())
    }

    pub async fn is_partial(&self, command: &str, limit: usize) -> Result<bool> {
        let mut call = self.beakr.knowledge().command(command).into_call().with("limit", limit);
        if command == "grep" {
            call.set("query", "Tracked by the team");
        }
        Ok(render::door(&self.send(call).await?, Detail::None).is_partial())
    }
}

fn cite(case: &Case, occasion: &str, words: &str) -> Result<(String, Value)> {
    citations::conversation(
        &format!("{}-{}-{occasion}", case.subject, case.attribute.replace(' ', "-")),
        words,
        Some(&format!("Review of {}", case.subject)),
    )
}
