//! Sets a project up: the project itself, its members and its sources.

use beakr_mcp_runtime::{Request, paging::lines};
use beakr_sdk::{
    Error, ErrorKind, Result, api,
    flows::{organization, projects, sources::Source},
    models::ProjectOut,
    render::Rendered,
    text,
};
use serde_json::Value;

use crate::service::Caller;

pub async fn create_project(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    if let Some(taken) = projects::named(&cx.beakr, request.given("name").trim()).await? {
        let error = Error::new(
            ErrorKind::Conflict,
            format!("The project \"{}\" exists already (id: {}).", taken.name, taken.id),
        );
        return Err(error.with_code("project_exists").with_fix("use that one, or ask the user for another name"));
    }
    let mut call = request.call(&api::projects::CREATE);
    for (name, value) in request.get("card_types").and_then(Value::as_object).into_iter().flatten() {
        match (name.as_str(), value) {
            (_, Value::Null) => {}
            ("inherit" | "agent_may_change", _) => call.set_inside(["card_types", name], value.clone()),
            ("copy_types_from", Value::String(source)) => {
                call.set_inside(["card_types", "copy_from_project_id"], cx.project_id(source).await?.into())
            }
            _ => return Err(request.refuse("card_types takes inherit, agent_may_change and copy_types_from.")),
        }
    }
    let project: ProjectOut = request.send(call).await?.json()?;
    let mut rendered = Rendered::new(format!("Created {} (id: {}).", text::one_line(&project.name), project.id));
    let needs_profile = project.requires_knowledge_profile == Some(true);
    rendered
        .next
        .extend(needs_profile.then(|| "It takes no files until set_project_profile has given it a profile.".into()));
    Ok(rendered)
}

pub async fn add_project_member(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let (person, role) = (request.given("person").trim(), request.given("role"));
    let (call, done) = match member_id(cx, person).await? {
        Some(id) => (request.call(&api::projects::ADD_MEMBER).with("principal_id", id), "Added"),
        None if person.contains('@') => (request.call(&api::projects::INVITE).with("invitee_email", person), "Invited"),
        None => {
            let error =
                Error::new(ErrorKind::NotFound, format!("Nobody in the organization is named exactly \"{person}\"."));
            return Err(error.with_fix("give their email address"));
        }
    };
    let reply: Value = request.send(call).await?.json()?;
    Ok(Rendered::new(format!("{done} {person} as {}.", reply["role"].as_str().unwrap_or(role))))
}

async fn member_id(cx: &Caller, person: &str) -> Result<Option<String>> {
    if text::is_id(person) {
        return Ok(Some(person.into()));
    }
    let members = cx.beakr.organizations().members(organization::resolve(&cx.beakr, None).await?).into_call();
    let mut members: Vec<Value> = cx.beakr.transport().rows(members).all().await?;
    let is =
        |member: &Value, key: &str| member[key].as_str().is_some_and(|own| own.to_lowercase() == person.to_lowercase());
    // Anybody may give themselves a name that looks like another's address.
    members.retain(|member| is(member, if person.contains('@') { "email" } else { "display_name" }));
    match &members[..] {
        [_, _, ..] => {
            Err(Error::usage(format!("Several members are named \"{person}\".")).with_fix("give an email address"))
        }
        found => Ok(found.first().and_then(|member| member["user_id"].as_str()).map(Into::into)),
    }
}

pub async fn project_sources(cx: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let project = request.text("project").ok_or_else(|| request.refuse("Give one project."))?;
    let sources = match request.text("attachment_id") {
        Some(id) => vec![Source::get(&cx.beakr, project, id).await?],
        None => Source::list(&cx.beakr, project).await?,
    };
    Ok(Rendered::new(lines(sources.iter().map(|source| format!("- {source}")), "No source is attached.")))
}
