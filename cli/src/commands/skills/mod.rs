//! The `skills` commands that touch the disk or look a skill up first.

mod folder;
pub mod sync;

use beakr_sdk::{
    Error, ErrorKind, Result, files,
    flows::{projects::is_id, skills},
    models::{SkillDetailOut, SkillDetailOutOwner},
};
use serde_json::{Value, json};

use self::folder::{Contents, Files, MAIN};
use crate::{Context, View, args, command};

/// Resolves a slug, which only the route that gets a skill accepts, or the name of an installed skill.
pub async fn id(cx: &Context, given: Option<String>) -> Result<Option<String>> {
    let Some(reference) = given.as_ref().filter(|given| !is_id(given)) else { return Ok(given) };
    let beakr = cx.beakr().await?;
    match beakr.skills().get(reference).await {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Some(skills::installed(beakr, reference).await?.id)),
        found => Ok(Some(found?.id)),
    }
}

/// Resolves a skill that the caller wrote.
pub async fn own_id(cx: &Context, given: Option<String>) -> Result<Option<String>> {
    let skill = cx.beakr().await?.skills().get(given.unwrap_or_default()).await?;
    if skill.owner != SkillDetailOutOwner::Me {
        let error = Error::failed(format!("You did not write {}, so you cannot delete it.", skill.slug));
        return Err(error.with_fix("take it out of your library with `beakr skills uninstall`"));
    }
    Ok(Some(skill.id))
}

pub fn list(_: &Context, mut rows: Vec<Value>) -> Result<View> {
    let targets = sync::targets()?;
    for row in rows.iter_mut().filter(|row| row.is_object()) {
        let slug = folder::inside(row["slug"].as_str().unwrap_or_default()).ok().map(ToOwned::to_owned);
        let present = |(name, folder): &(&str, std::path::PathBuf)| {
            ((*name).to_owned(), slug.as_ref().is_some_and(|slug| folder.join(slug).join(MAIN).is_file()).into())
        };
        row["local"] = Value::Object(targets.iter().map(present).collect());
    }
    Ok(View::declared(&rows))
}

pub fn show(_: &Context, skill: SkillDetailOut) -> Result<View> {
    let main = skill.files.as_ref().and_then(|files| files.get(MAIN));
    Ok(View::default().text(main.ok_or_else(|| Error::failed(format!("{} has no {MAIN}.", skill.slug)))?))
}

pub async fn download(cx: &Context, args: args::SkillsDownload) -> Result<View> {
    let beakr = cx.beakr().await?;
    let skill: SkillDetailOut = beakr.execute(&args.call).await?.json()?;
    let path = args.dest.join(folder::inside(&format!("{}{}", skill.slug, if args.zip { ".zip" } else { "" }))?);
    cx.guard_file(&path)?;
    let in_the_way = || {
        Error::new(ErrorKind::Conflict, format!("{} exists and is different.", path.display()))
            .with_fix("pass --force to replace it")
    };
    if args.zip {
        let zip = beakr.skills().bundle_zip(&skill.id).await?;
        if !args.force && files::if_present(files::read(&path))?.is_some_and(|old| old != zip) {
            return Err(in_the_way());
        }
        files::write_atomic(&path, zip)?;
    } else {
        let wanted: Files = beakr.skills().bundle(&skill.id).await?.files.into_iter().collect();
        let old = if path.is_dir() { Contents::read(&path)?.files } else { Files::new() };
        if !args.force
            && old.iter().any(|(name, text)| wanted.get(name).is_some_and(|new| new.replace("\r\n", "\n") != *text))
        {
            return Err(in_the_way());
        }
        folder::write(&path, &wanted, &Files::new())?;
    }
    Ok(View::declared(&json!({"id": skill.id, "path": path, "slug": skill.slug})))
}

pub async fn add(cx: &Context, args: args::SkillsAdd) -> Result<()> {
    let contents = Contents::read(&args.path)?;
    contents.name_secrets(cx, &args.path);
    let Contents { files, binary, .. } = contents;
    if !binary.is_empty() {
        return Err(Error::usage(format!(
            "A skill holds only UTF-8 text, which these are not: {}.",
            binary.join(", ")
        )));
    }
    if !files.contains_key(MAIN) {
        let error = Error::usage(format!("{} has no {MAIN}.", args.path.display()));
        return Err(match files.keys().find(|name| name.eq_ignore_ascii_case(MAIN)) {
            Some(other) => error.with_fix(format!("rename {other} to {MAIN}")),
            None => error,
        });
    }
    command::send(cx, args.call.with("files", files)).await
}
