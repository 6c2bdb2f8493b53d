//! `keys create`: opens the web app's form, filled in.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use beakr_sdk::{
    DEFAULT_BASE_URL, Error, Result,
    auth::{DEFAULT_APP_URL, Settings},
    flows::projects,
    text,
};
use serde_json::{Value, json};

use crate::{Context, View, args, browser};

pub async fn create(cx: &Context, args: args::KeysCreate) -> Result<View> {
    let settings = cx.settings()?;
    if settings.is_local() {
        return Err(Error::usage("The local engine has no web app, and needs no key.").with_fix("leave out --local"));
    }
    let days = args.expires_in.as_deref().map(days).transpose()?;
    check_scopes(cx, &args.scope).await?;
    let mut project_ids = Vec::new();
    for reference in &args.project {
        project_ids.push(projects::resolve(cx.beakr().await?, reference).await?);
    }
    let mut form =
        json!({"name": args.name, "scopes": args.scope, "project_ids": project_ids, "client_name": args.client});
    let blank = form == json!({"name": null, "scopes": [], "project_ids": [], "client_name": "beakr-cli"});
    if let Some(days) = days {
        form["expires_in_days"] = days.into();
    }
    if args.never_expires {
        form["never_expires"] = true.into();
    }
    let mut url = format!("{}/settings?tab=api-keys", app_url(cx, settings).await?);
    if !blank || days.is_some() || args.never_expires {
        url += &format!("&newKey={}", BASE64_URL_SAFE_NO_PAD.encode(form.to_string()));
    }
    let opened = !args.no_browser && !cx.globals.dry_run && browser::open(&url);
    cx.out.note(if opened { "Create the key in the page that opened:" } else { "Create the key at:" });
    Ok(View::of(&json!({"url": url, "opened": opened})).text(url))
}

fn days(given: &str) -> Result<u16> {
    let days = given.trim().trim_end_matches(['d', 'D']).parse().ok().filter(|days| (1..=365).contains(days));
    days.ok_or_else(|| Error::usage(format!("--expires-in takes 1 to 365 days, such as 30d, not {given:?}.")))
}

async fn check_scopes(cx: &Context, wanted: &[String]) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let known = match cx.beakr().await?.api_keys().scopes().await {
        // Someone who is making their first key has nothing to ask with. The form checks again.
        Err(error) if error.code() == "not_authenticated" => return Ok(()),
        reply => reply?.scopes,
    };
    let names = || known.iter().map(|scope| scope.name.as_str());
    let Some(unknown) = wanted.iter().find(|wanted| !names().any(|name| name == *wanted)) else { return Ok(()) };
    let near = text::near_matches(unknown, names()).first().map(|near| format!("did you mean {near}?"));
    Err(Error::usage(format!("There is no scope {unknown:?}."))
        .with_fix(near.unwrap_or("see `beakr keys scopes`".into())))
}

/// A key made in the hosted app is of no use at another installation, so that one is asked for its own.
async fn app_url(cx: &Context, settings: &Settings) -> Result<String> {
    let configured = settings.app_url();
    if configured != DEFAULT_APP_URL || settings.base_url() == DEFAULT_BASE_URL {
        return Ok(configured);
    }
    let reply = cx.beakr().await?.account().auth_config().raw().await.and_then(|reply| reply.json::<Value>());
    let told = reply.unwrap_or_else(|error| error.details().clone());
    told["app_url"].as_str().map(|url| url.trim_end_matches('/').into()).ok_or_else(|| {
        Error::usage(format!("{} did not say where its web app is.", settings.base_url())).with_fix("set BEAKR_APP_URL")
    })
}
