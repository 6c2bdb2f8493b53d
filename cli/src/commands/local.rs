//! `beakr local`.

use std::path::Path;

use beakr_cli_runtime::interrupt;
use beakr_local::{Engine, model};
use beakr_sdk::{Result, Writes, auth::Config};
use serde_json::json;

use super::hub::{Download, USUAL_MODELS};
use crate::{Context, View, app::engine::embedding, args, output};

pub async fn choose(cx: &Context, args: args::LocalUse) -> Result<View> {
    let (state, home) = (cx.settings()?.home(), cx.settings()?.account().folder());
    if let Some(state) = &args.state {
        cx.guard_file(&home.join("config.json"))?;
        Config::update(home, |it| if state == "on" { it.set(Config::LOCAL, true) } else { it.remove(Config::LOCAL) })?;
    }
    let (saved, database) = (Config::load(home)?.is_on(Config::LOCAL), beakr_local::database_path(state.path()));
    if cx.settings_for(None, false)?.is_local() != saved {
        cx.out.warn("BEAKR_LOCAL or an API address in the environment overrides this in the current shell.");
    }
    Ok(View::of(&json!({"local": saved, "database": database.to_string_lossy()})).text(match saved {
        true => format!("Commands use the local engine, in {}.", database.display()),
        false => "Commands use the local engine only with --local.".into(),
    }))
}

pub async fn serve(cx: &Context, args: args::LocalServe) -> Result<()> {
    let home = cx.settings()?.home().path();
    // Its clients can write, whatever this process has promised.
    cx.guard_file(&beakr_local::database_path(home))?;
    let stopped = interrupt::next()?;
    let engine = Engine::start(home, args.port as u16)?;
    engine.serve_many();
    let (url, key) = (engine.url(), engine.api_key());
    if cx.out.wants_data() {
        cx.out.json_lines([json!({"url": url, "api_key": key}).to_string().as_bytes()])?;
    } else {
        cx.out.verbatim(format!("export BEAKR_BASE_URL={url}\nexport BEAKR_API_KEY={key}\n").as_bytes());
        cx.out.note("Serving the local engine. Press Ctrl-C to stop.");
    }
    cx.out.finish()?;
    stopped.await;
    // Embedding can take minutes, so a second signal leaves it for later.
    let again = interrupt::next()?;
    tokio::select! {
        finished = engine.finish_with(embedding(cx)) => finished,
        _ = again => Ok(()),
    }
}

pub async fn model(cx: &Context, args: args::LocalModel) -> Result<View> {
    let home = cx.settings()?.home().path();
    if args.dir.is_some() || args.download || args.off || args.resume {
        cx.guard_file(&beakr_local::database_path(home))?;
        match &args.dir {
            name if args.download => {
                for name in name.as_deref().map_or(USUAL_MODELS.to_vec(), |name| vec![name]) {
                    Download::of(name)?.import(cx, home).await?;
                }
            }
            Some(dir) => model::import(home, Path::new(dir))?,
            None if args.off => model::remove(home)?,
            None => {}
        }
        if !args.no_wait {
            model::embed(home, embedding(cx))?;
        }
    }
    let status = model::status(home)?;
    if status.waiting > 0 && cx.globals.writes() == Writes::Send {
        // An engine that finds passages waiting starts the process that embeds them.
        Engine::start(home, 0)?.finish().await?;
    }
    let (done, all) = (status.embedded, status.embedded + status.waiting);
    let mut lines = vec![match &status.model {
        Some(name) => format!("Local search goes by keywords and meaning, with {name}."),
        None => "Local search goes by keywords alone.".into(),
    }];
    lines.extend(status.reranker.iter().map(|name| format!("The best passages are reranked by {name}.")));
    lines.extend(status.reader.iter().map(|name| format!("Whether an extract answers is judged by {name}.")));
    lines.extend(status.model.is_some().then(|| format!("Passages embedded: {done} of {all}.")));
    let view = View::of(&status).text(lines.join("\n"));
    Ok(view.when(status.waiting > 0, |view| view.next_verbatim("local model --resume")))
}

pub async fn export(cx: &Context, args: args::LocalExport) -> Result<View> {
    let (dir, preview) = (Path::new(&args.dir), cx.globals.writes() == Writes::Preview);
    if !preview {
        cx.guard_file(dir)?;
    }
    let projects = beakr_local::export(cx.settings()?.home().path(), dir, !preview)?;
    let next = projects.first().filter(|_| !preview).into_iter().flat_map(|first| {
        let steps = [("upload", "files", first.files), ("kb sync --accept", "pages", first.pages)];
        steps.into_iter().filter(|(.., count)| *count > 0).map(|(command, folder, _)| {
            let (path, name) =
                (output::quote(&first.path.join(folder).to_string_lossy()), output::quote(&first.project));
            format!("{command} {path} -P {name} --api-url URL")
        })
    });
    Ok(View::declared(&projects)
        .when(preview, |it| it.note("Dry run: nothing was written."))
        .each(next, View::next_verbatim))
}
