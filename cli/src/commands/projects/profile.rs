//! A project's Knowledge profile: set from flags or a file, or edited as YAML.

use std::path::Path;

use beakr_sdk::{
    Call, Error, Reply, Result,
    api::projects::SET_PROFILE,
    models::{KnowledgeProfileOrganization, KnowledgeProfilePerson, KnowledgeProfileTopic},
    runtime::Object,
};
use serde_json::Value;

use crate::{
    Context, View,
    app::editor::{self, Draft},
    args, command, input,
};

const MISSING: &str = "knowledge_profile_not_found";
/// What `profile show --json` adds, so that its output can be fed back.
const SERVER_FIELDS: [&str; 3] = ["project_id", "created_at", "updated_at"];

pub async fn set(cx: &Context, args: args::ProjectsProfileSet) -> Result<()> {
    let mut patch = args.call;
    let halves = |entry: &String| {
        let (name, detail) = entry.rsplit_once(':').unwrap_or((entry, ""));
        (name.trim().to_owned(), detail.trim().to_owned())
    };
    if !args.person.is_empty() {
        let people = args.person.iter().map(halves).map(|(name, role)| KnowledgeProfilePerson::new(name).role(role));
        patch.set("core_people", people.collect::<Vec<_>>());
    }
    if !args.organization.is_empty() {
        let each = args
            .organization
            .iter()
            .map(halves)
            .map(|(name, kind)| KnowledgeProfileOrganization::new(name).type_(kind));
        patch.set("core_organizations", each.collect::<Vec<_>>());
    }
    if !args.topic.is_empty() {
        patch.set("core_topics", args.topic.iter().map(KnowledgeProfileTopic::new).collect::<Vec<_>>());
    }
    let reply = match (&args.file, patch.body()) {
        (Some(file), None) => replace(cx, &args.project_id, read(file)?).await?,
        (None, Some(fields)) => match cx.beakr().await?.execute(command::check(&patch)?).await {
            Err(error) if error.code() == MISSING => replace(cx, &args.project_id, fields.clone()).await?,
            other => other?,
        },
        _ => return Err(Error::usage("Give either the fields to change or --file, and not both.")),
    };
    command::show(cx, &reply)
}

pub async fn edit(cx: &Context, args: args::ProjectsProfileEdit) -> Result<()> {
    let editor = editor::editor(cx, "use `beakr projects profile set --file`")?;
    let saved = match cx.beakr().await?.execute(&args.call).await {
        Err(error) if error.code() == MISSING => Value::Null,
        other => other?.json()?,
    };
    let fields = SET_PROFILE.inputs.iter().filter(|field| field.location.in_body());
    let blank = |default: Option<&str>| {
        default.and_then(|json| serde_json::from_str(json).ok()).unwrap_or(Value::Array(Vec::new()))
    };
    let before: Object = fields
        .map(|field| (field.name.into(), saved.get(field.name).cloned().unwrap_or_else(|| blank(field.shape.default))))
        .collect();

    let draft = Draft::new(&serde_norway::to_string(&before).unwrap_or_default(), ".yaml")?;
    let save = async {
        match read(draft.edit(&editor)?)? {
            after if after.as_object() == Some(&before) => Ok(None),
            after => replace(cx, &args.project_id, after).await.map(Some),
        }
    };
    match save.await {
        Ok(Some(reply)) => command::show(cx, &reply),
        Ok(None) => cx.print(View::of(&saved).say("Nothing changed.")),
        Err(error) => {
            draft.keep(cx, &format!("projects profile set -P {} --file", args.project_id));
            Err(error)
        }
    }
}

async fn replace(cx: &Context, project: &str, profile: Value) -> Result<Reply> {
    let mut call = Call::new(&SET_PROFILE).with("project_id", project);
    call.merge_body(profile);
    cx.beakr().await?.execute(command::check(&call)?).await
}

/// YAML is a superset of JSON, so one parser reads both.
fn read(path: &Path) -> Result<Value> {
    let refuse = |problem: String| Error::usage(format!("{} is not a profile: {problem}.", input::name(path)));
    match serde_norway::from_str(&input::text(path)?).map_err(|cause| refuse(cause.to_string()))? {
        Value::Object(mut fields) => {
            fields.retain(|name, value| !SERVER_FIELDS.contains(&name.as_str()) && !value.is_null());
            Ok(fields.into())
        }
        _ => Err(refuse("it must hold named fields, such as `description: ...`".into())),
    }
}
