//! `beakr init`: binds the working directory to a project.

use std::path::Path;

use beakr_sdk::{
    Error, ErrorKind, Result,
    auth::{self, Binding},
    flows::{card_files::CardFolder, copying, projects, sync::Folder},
    models::ProjectOut,
};

use crate::{Context, View, args, commands::transfer};

pub async fn run(cx: &Context, args: args::Init) -> Result<View> {
    let directory = std::env::current_dir().map_err(|cause| Error::io("find", "the working directory", cause))?;
    if auth::user_home().is_ok_and(|home| home.canonicalize().ok() == Path::canonicalize(&directory).ok()) {
        return Err(Error::usage("Your home directory cannot be bound: its .beakr folder holds your settings.")
            .with_fix("run this in a project's directory, or save a default with `beakr auth set-scope`"));
    }
    let settings = cx.settings()?;
    let earlier = Binding::read(&directory)?;
    let is_bare = args.create.is_none() && args.project.is_none();
    if is_bare && !settings.is_local() && earlier.as_ref().is_some_and(|it| it.is_for(auth::LOCAL_IDENTITY)) {
        return Err(Error::usage("This directory is bound to a project of the local engine.").with_fix(
            "run `beakr local use on`, and then `beakr init`; or pass --project to bind it to one of this server's",
        ));
    }
    let earlier = earlier.filter(|earlier| earlier.is_for(settings.identity()));
    let beakr = cx.beakr().await?;
    let is_again = |earlier: &&Binding| is_bare || (args.create.is_some() && earlier.name == args.create);
    let bound = match earlier.as_ref().filter(is_again) {
        Some(earlier) => match projects::find(beakr, &earlier.project_id).await {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(_) if settings.is_local() => Some(recreate(cx, earlier).await?),
            Err(_) if !is_bare => None,
            found => Some(found?),
        },
        None => None,
    };
    let project = match (bound, &args.create, &args.project) {
        (Some(bound), ..) => bound,
        (_, Some(name), _) => create(cx, name).await?,
        (_, _, Some(reference)) => projects::find(beakr, reference).await?,
        _ => super::defaults::pick_project(cx, "pass --project, or --create NAME").await?,
    };

    // Consent was given for one project, and does not pass to another.
    let same = earlier.filter(|earlier| earlier.project_id == project.id);
    let mut binding = same.unwrap_or_else(|| Binding::new(directory, &project.id));
    binding.name = Some(project.name.clone());
    binding.base_url = Some(if settings.is_local() { settings.identity() } else { settings.base_url() }.into());
    binding.org_id = settings.credential_org(beakr).await;
    binding.capture = args.capture.unwrap_or(binding.capture);
    binding.learn_from_sessions = args.learning.unwrap_or(binding.learn_from_sessions);
    cx.guard_file(&binding.path())?;
    beakr_agents::consent::save(settings.home(), &binding)?;
    crate::commands::hooks::binding_changed(cx).await?;

    if auth::variable("BEAKR_PROJECT_ID").is_some() {
        cx.out.warn("BEAKR_PROJECT_ID is set, and commands use it in place of this binding.");
    }
    let mut data = binding.to_json();
    data["path"] = binding.path().display().to_string().into();
    let capture = if binding.capture { "on" } else { "off" };
    let said = format!("Bound this directory to {} ({}). Session capture is {capture}.", project.name, project.id);
    let (documents, cards) =
        if settings.is_local() { transfer::sync::adopt(cx, &binding).await? } else { Default::default() };
    let view =
        View::of(&data).text(said).each(&documents, |view, it| view.text(format!("{}: {}.", it.folder, it.summary())));
    let view = view.each(cards.clone(), |view, mut synced| {
        let summary = format!("{}: {}.", synced.folder, synced.summary());
        synced.changes.retain(|change| change.reason.is_some() || !change.notes.is_empty());
        let said =
            synced.changes.iter().flat_map(|it| it.reason.iter().chain(&it.notes).map(move |said| (&it.path, said)));
        view.text(summary).each(said, |view, (path, said)| view.warn(format!("{}/{path}: {said}", synced.folder)))
    });
    let checked = documents.iter().try_for_each(|it| it.check()).and(cards.iter().try_for_each(|it| it.check()));
    Ok(view.next(if documents.len() + cards.len() == 0 { "upload PATH" } else { "kb ls" }).ending(checked))
}

/// A project of this name may be a team's, so the directory is never bound to one unasked.
async fn create(cx: &Context, name: &str) -> Result<ProjectOut> {
    let beakr = cx.beakr().await?;
    if let Ok(Some(other)) = projects::named(beakr, name).await {
        cx.out.warn(&format!(
            "Another project is called {}. To use that one, run `beakr init -P {}`.",
            other.name, other.id
        ));
    }
    beakr.projects().create(name).await
}

/// Makes the local project of a binding that came with a clone. It gets the same id, so that the file stays as it is.
async fn recreate(cx: &Context, binding: &Binding) -> Result<ProjectOut> {
    let (settings, id) = (cx.settings()?, &*binding.project_id);
    // If this machine once had the project, what was synced to it is not there any more.
    let documents = Vec::from_iter(Folder::noted(settings, None)?.into_iter().filter(|it| it.project_id() == id));
    let cards = Vec::from_iter(CardFolder::noted(settings, None)?.into_iter().filter(|it| it.project_id() == id));
    if documents.len() + cards.len() > 0 {
        cx.guard_file(&settings.home().join("synced"))?;
        copying::forget_local(settings)?;
        documents.iter().try_for_each(|folder| folder.stop(settings))?;
        cards.iter().try_for_each(|folder| folder.stop(settings))?;
    }
    cx.beakr().await?.projects().create(binding.name.as_deref().unwrap_or("Shared")).with_field("with_id", id).await
}
