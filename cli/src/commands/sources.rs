//! `beakr sources`.

use beakr_sdk::{
    Beakr, Call, Error, ErrorKind, Result,
    api::sources::{PREVIEW, PREVIEW_ITEM},
    flows::{
        sources::{self, Item, Source},
        tree,
    },
    models::{IntegrationOut, RulesPreviewOut},
};
use serde_json::{Value, json};

use crate::{Context, View, args, command, output::plain_text, resolve};

/// The services whose sources are folders, and never one file.
const DRIVES: [&str; 5] = ["gdrive:nango", "one-drive:nango", "sharepoint:nango", "box:nango", "dropbox:nango"];

/// The source with this id, or whose id starts so.
pub async fn id(cx: &Context, given: Option<String>) -> Result<Option<String>> {
    let Some(start) = given.as_deref().filter(|given| tree::is_id_prefix(given)) else { return Ok(given) };
    let list = cx.beakr().await?.sources().list(plain_text(&cx.value("project"))).into_call();
    resolve::by_prefix(cx, "source", start, list).await
}

pub async fn attach(cx: &Context, args: args::SourcesAttach) -> Result<()> {
    let (beakr, mut call) = (cx.beakr().await?, args.call.clone());
    let (provider, id) = identify(&args, &mut call)?;
    let connector = match &args.connector {
        Some(connector) => connector.clone(),
        None => connection(beakr, &args.project, &provider).await?,
    };
    call.set("provider", &provider).set("external_item_id", &id).set("connector_id", &connector);
    if provider == "notion:nango" && (call.get("external_item_type").is_none() || args.name.is_none()) {
        describe_notion_item(beakr, &mut call, &connector, &id).await;
    }
    match call.get("external_item_type").and_then(Value::as_str) {
        None => {
            return Err(
                Error::usage("The kind of that item cannot be told.").with_fix("pass --type, such as folder or page")
            );
        }
        Some("file") if DRIVES.contains(&&*provider) => {
            return Err(Error::usage("One file cannot be a source.").with_fix("attach its folder, or upload the file"));
        }
        Some(_) if call.get("external_item_name").is_none() => _ = call.set("external_item_name", &id),
        Some(_) => {}
    }
    let knowledge = args.knowledge == Some(true);
    if !knowledge && (args.sync || args.auto_sync == Some(true)) {
        return Err(Error::usage("Only a source that feeds Knowledge is synced.").with_fix("add --knowledge"));
    }
    call.set("ingest_wiki", knowledge).set("auto_sync_wiki", args.auto_sync.unwrap_or(knowledge));
    if args.preview || cx.globals.dry_run {
        return cx.print(preview(cx, beakr.execute(&command::same_inputs(&PREVIEW_ITEM, &call)).await?.json()?)?);
    }
    let reply = match beakr.execute(command::check(&call)?).await {
        // Some servers fail so on a duplicate.
        Err(error) if error.status() == Some(500) => {
            let mut attached = Source::list(beakr, &args.project).await.unwrap_or_default().into_iter();
            let same = attached.find(|it| it.source["provider"] == provider && it.source["external_item_id"] == id);
            let duplicate = |same: Source| Error::new(ErrorKind::Conflict, format!("That is attached already: {same}"));
            return Err(same.map_or(error, duplicate));
        }
        reply => reply?,
    };
    command::show(cx, &reply)?;
    if args.sync {
        let queued = beakr.sources().sync(&args.project, plain_text(&reply.value()["id"])).await?;
        cx.out.note(&format!("Its first sync is {} (job {}).", queued.status, queued.job_id));
    }
    Ok(())
}

/// The provider and the id of what is to be attached. What else a link tells goes into `call`.
fn identify(args: &args::SourcesAttach, call: &mut Call) -> Result<(String, String)> {
    let named = args.provider.as_deref().map(sources::provider);
    let provider =
        || named.clone().ok_or_else(|| Error::usage("The service cannot be told.").with_fix("pass --provider"));
    if args.scope_mode.as_deref() == Some("all") {
        if args.item.is_some() || args.name.is_some() {
            return Err(Error::usage("--scope-mode all takes the whole account, so it takes no item and no --name."));
        }
        call.set("external_item_type", "all")
            .set("external_item_name", format!("All of {}", args.provider.as_deref().unwrap_or_default()));
        return Ok((provider()?, "__all__".into()));
    }
    match args.item.as_ref().or(args.url.as_ref()) {
        None => Err(Error::usage("There is nothing to attach.").with_fix("give a link, or an id with --provider")),
        Some(id) if !id.contains("://") => Ok((provider()?, id.clone())),
        Some(link) => {
            let item = Item::of_link(link)?;
            if named.as_ref().is_some_and(|named| *named != item.provider) {
                return Err(Error::usage(format!(
                    "That is a link to {}, which --provider contradicts.",
                    item.provider
                )));
            }
            call.set("external_item_url", link);
            item.kind
                .filter(|_| args.type_.is_none())
                .into_iter()
                .for_each(|kind| _ = call.set("external_item_type", kind));
            Ok((item.provider, item.id))
        }
    }
}

async fn connection(beakr: &Beakr, project: &str, provider: &str) -> Result<String> {
    let mut all: Vec<IntegrationOut> = beakr.sources().connections(project).stream().all().await?;
    all.retain(|connection| sources::provider(&connection.provider) == provider);
    match &all[..] {
        [only] => Ok(only.id.clone()),
        [] => Err(Error::new(ErrorKind::NotFound, format!("You have no connection to {provider}."))
            .with_fix("run `beakr integrations connect`")),
        several => {
            let each = several.iter().map(|it| format!("{} ({})", it.id, it.label.as_deref().unwrap_or("no label")));
            let message = format!("You have several connections to {provider}: {}.", Vec::from_iter(each).join(", "));
            Err(Error::usage(message).with_fix("pass --connector"))
        }
    }
}

/// Asks Notion for the kind and the title that are still missing. If it will not say, the flags must.
async fn describe_notion_item(beakr: &Beakr, call: &mut Call, connector: &str, id: &str) {
    let ask = Call::new(&beakr_sdk::api::integrations::CALL_TOOL).with("tool_name", "notion_metadata");
    let ask = ask.with("arguments", json!({"handle": format!("beakr://external/{connector}/notion/{id}")}));
    let Ok(reply) = beakr.execute(&ask).await.map(|reply| reply.value()) else { return };
    let prose = reply["content"].as_str().or(reply["content"][0]["text"].as_str());
    let said = [
        prose.and_then(|prose| serde_json::from_str(prose).ok()).unwrap_or_default(),
        reply["data"].clone(),
        reply["result"].clone(),
    ];
    for (input, keys) in [("external_item_type", ["object", "type"]), ("external_item_name", ["title", "name"])] {
        let found = said.iter().find_map(|said| keys.iter().find_map(|key| said[key].as_str()));
        found.filter(|_| call.get(input).is_none()).into_iter().for_each(|found| _ = call.set(input, found));
    }
}

pub async fn edit(cx: &Context, args: args::SourcesEdit) -> Result<()> {
    if args.check && args.call.get("source_query").is_some_and(|query| !query.is_null()) {
        match cx
            .beakr()
            .await?
            .execute(&command::same_inputs(&PREVIEW, &args.call))
            .await
            .and_then(|reply| reply.json::<RulesPreviewOut>())
        {
            Ok(tried) if tried.count == 0 => {
                accepted(&tried).map_err(|error| error.with_fix("correct the filter, or save it with --no-check"))?;
                cx.out.warn("That filter matches nothing now.");
            }
            Ok(_) => {}
            Err(error) => cx.out.warn(&format!("The filter could not be tried. {}", error.message())),
        }
    }
    command::send(cx, args.call).await
}

fn accepted(tried: &RulesPreviewOut) -> Result<()> {
    if tried.provider_status.as_ref().is_none_or(|status| status.as_str() != "rejected") {
        return Ok(());
    }
    Err(Error::failed(
        format!("The service rejects that filter. {}", tried.message.as_deref().unwrap_or_default()).trim_end(),
    )
    .with_code("query_rejected"))
}

pub fn preview(_: &Context, tried: RulesPreviewOut) -> Result<View> {
    let least = if tried.count_capped { "At least " } else { "" };
    let view = View::of(&tried).line(
        format!("{least}{} match.", tried.count),
        [format!("count={}", tried.count), format!("capped={}", tried.count_capped)],
    );
    let view = view.each(&tried.sample, |view, it| {
        let name = it.name.as_ref().unwrap_or(&it.id);
        view.line(format!("  {name}"), [&it.id, name])
    });
    Ok(view.each(&tried.note, View::note).ending(accepted(&tried)))
}

pub fn keys(cx: &Context, mut reply: Value) -> Result<View> {
    let wanted = cx.value("provider").as_str().map(sources::provider);
    let is_wanted = |name: &Value| name.as_str().map(sources::provider) == wanted;
    if let Some(keys) = reply["keys"].as_array_mut().filter(|_| wanted.is_some()) {
        keys.retain(|key| key["providers"].as_array().is_some_and(|names| names.iter().any(is_wanted)));
    }
    Ok(View::of(&reply).record(reply["keys"].take(), &[]))
}

pub async fn status(cx: &Context, args: args::SourcesStatus) -> Result<View> {
    let beakr = cx.beakr().await?;
    if let Some(id) = args.id {
        let source = Source::get(beakr, &args.project, &id).await?;
        return Ok(View::of(&source).text(source.to_string()));
    }
    let syncing =
        Source::list(beakr, &args.project).await?.into_iter().filter(|it| it.source["sync_status"] == "syncing");
    let syncing = futures_util::future::try_join_all(syncing.map(|it| it.with_progress(beakr, &args.project))).await?;
    Ok(View::of(&syncing)
        .each(&syncing, |view, it| view.text(it.to_string()))
        .when(syncing.is_empty(), |view| view.say("No source is syncing.")))
}
