//! The user's installed skills.

use beakr_mcp_runtime::{Request, paging::lines};
use beakr_sdk::{Result, api, flows, models::SkillOutPage, render::Rendered, text};

use super::dashed;
use crate::{answer::page, service::Caller};

const MAIN_FILE: &str = "SKILL.md";

pub async fn skills(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    if let Some(wanted) = request.text("skill") {
        return read(cx, wanted.trim()).await;
    }
    page(request, request.call(&api::skills::LIST), |reply| {
        let rows = reply.json::<SkillOutPage>()?.data.into_iter().map(|skill| {
            format!("- {}: {}{}", skill.slug, text::one_line(&skill.name), dashed(skill.description.as_deref()))
        });
        Ok(lines(rows, "No skills are installed."))
    })
    .await
}

async fn read(cx: &Caller, wanted: &str) -> Result<Rendered> {
    let skill = flows::skills::installed(&cx.beakr, wanted).await?;
    let mut files = cx.beakr.skills().bundle(&skill.id).await?.files;
    let mut rendered =
        Rendered::new(files.shift_remove(MAIN_FILE).unwrap_or_else(|| format!("It has no {MAIN_FILE}.")));
    if !files.is_empty() {
        rendered.content += &format!("\n\nOther files: {}", files.into_keys().collect::<Vec<_>>().join(", "));
        rendered.next.push(format!("To read them, call_tool {} with skill_id {}.", api::skills::BUNDLE.id, skill.id));
    }
    Ok(rendered)
}
