//! The project and organization that are saved in `config.json`.

use beakr_sdk::{Error, Result, auth::Config, flows::projects, models::ProjectOut, text};
use serde_json::json;

use crate::{Context, View, args};

pub async fn set_scope(cx: &Context, args: args::AuthSetScope) -> Result<View> {
    let project = match &args.project {
        _ if args.clear => None,
        Some(reference) => Some(projects::resolve(cx.beakr().await?, reference).await?),
        None => Some(pick_project(cx, "pass --project").await?.id),
    };
    save(cx, cx.settings()?.default_project_key(), "project", project.as_deref())
}

pub async fn set_org(cx: &Context, args: args::AuthSetOrg) -> Result<View> {
    let org = args.org.trim();
    if org.is_empty() || !org.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(
            Error::usage(format!("{org:?} is not an organization's id or slug.")).with_fix("see `beakr org show`")
        );
    }
    save(cx, "org_id", "organization", Some(org))
}

pub async fn clear_org(cx: &Context, _: args::AuthClearOrg) -> Result<View> {
    save(cx, "org_id", "organization", None)
}

fn save(cx: &Context, key: &str, what: &str, value: Option<&str>) -> Result<View> {
    let home = cx.settings()?.account().folder();
    cx.guard_file(&home.join("config.json"))?;
    Config::update(home, |config| config.set(key, value))?;
    let said = value.map_or(format!("No {what} is saved now."), |value| format!("Saved the {what} {value}."));
    Ok(View::of(&json!({key.trim_start_matches("local_"): value})).text(said))
}

/// Asks a person to choose a project. With no terminal it fails, and `fix` says how to name one.
pub(super) async fn pick_project(cx: &Context, fix: &str) -> Result<ProjectOut> {
    if !cx.is_interactive() {
        return Err(Error::usage("No project was named, and there is no terminal to ask on.").with_fix(fix));
    }
    let all = cx.beakr().await?.projects().list().limit(200).stream().all().await?;
    if all.is_empty() {
        return Err(Error::usage("You have no projects.").with_fix("run `beakr init --create NAME`"));
    }
    let list: String =
        (1..).zip(&all).map(|(number, project)| format!("{number:>3}  {}\n", text::one_line(&project.name))).collect();
    let answer = cx.prompt(&format!("{list}Project (number or name): ")).unwrap_or_default();
    match (&*answer, answer.parse::<usize>().ok().and_then(|number| all.get(number.checked_sub(1)?))) {
        ("", _) => Err(Error::failed("Cancelled.").with_code("cancelled")),
        (_, Some(numbered)) => Ok(numbered.clone()),
        (name, None) => projects::pick(&all, name).cloned(),
    }
}
