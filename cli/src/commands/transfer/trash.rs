//! `beakr files trash`.

use beakr_sdk::{
    Result,
    flows::{trash, tree::Stored},
};
use serde_json::json;

use crate::{Context, View, args};

async fn of(cx: &Context, project: Option<&str>) -> Result<Vec<Stored>> {
    trash::list(cx.beakr().await?, &cx.installation().await?, project).await
}

pub async fn list(cx: &Context, args: args::FilesTrashLs) -> Result<View> {
    let row = |it: &Stored| json!({"path": it.path, "id": it.file.id, "size_bytes": it.file.size_bytes, "removed_at": it.file.updated_at});
    let rows: Vec<_> = of(cx, args.project.as_deref()).await?.iter().map(row).collect();
    Ok(View::declared(&rows))
}

pub async fn restore(cx: &Context, args: args::FilesTrashRestore) -> Result<View> {
    let all = of(cx, args.project.as_deref()).await?;
    let removed = trash::find(&all, &args.file)?;
    let path = args.to.as_deref().unwrap_or(&removed.path);
    let file = trash::restore(cx.beakr().await?, removed, path).await.map_err(|error| match error.code() {
        "ambiguous_path" => error.with_fix("give another path with --to"),
        _ => error,
    })?;
    Ok(View::of(&file).text(format!("Restored {path}.")))
}

pub async fn empty(cx: &Context, args: args::FilesTrashEmpty) -> Result<View> {
    let mut all = of(cx, args.project.as_deref()).await?;
    let below = args.folder.map(|folder| format!("{}/", folder.trim_start_matches("./").trim_matches('/')));
    all.retain(|removed| below.as_ref().is_none_or(|below| removed.path.starts_with(below)));
    let paths: Vec<_> = all.iter().map(|removed| removed.path.clone()).collect();
    if !all.is_empty() {
        cx.confirm(
            &format!("Delete these for good, with all their versions: {}?", super::report::some_of(cx, &paths)),
            args.yes,
        )?;
    }
    trash::empty(cx.beakr().await?, &all).await?;
    Ok(View::of(&json!({"deleted": paths})).text(format!("Deleted {} for good.", paths.len())))
}
