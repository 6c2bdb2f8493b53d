//! `auth login` and `auth dev`.

use beakr_sdk::{
    Beakr, DEFAULT_BASE_URL, DevIdentity, Error, ErrorKind, Result, Secret,
    auth::{self, Issuer, Login, Place, Settings},
};
use serde_json::{Value, json};

use super::{server_settings, user_name};
use crate::{Context, View, args, browser};

const SANDBOX_URL: &str = "https://api-sandbox.thebeakr.com";
const DEV_URL: &str = "http://localhost:8000";

/// How to prove who you are.
pub enum Method {
    Browser { open: bool },
    Device,
    Key(Secret),
}

/// A login that the API accepted, and that is saved.
pub struct SignedIn {
    pub me: Value,
    place: Place,
}

pub async fn run(cx: &Context, args: args::AuthLogin) -> Result<View> {
    let hosted = args.env.as_deref().map(|env| if env == "sandbox" { SANDBOX_URL } else { DEFAULT_BASE_URL });
    let named = cx.globals.api_url.as_deref().or(hosted);
    let settings = server_settings(cx, named)?;
    cx.guard_file(&settings.account().folder().join("credentials"))?;
    let (method, name) = match args.api_key {
        Some(key) => (Method::Key(checked_key(&key)?), "api_key"),
        None if args.with_api_key => (Method::Key(checked_key(&cx.secret("API key (not shown)")?)?), "api_key"),
        None if args.device => (Method::Device, "device"),
        None => (Method::Browser { open: !args.no_browser }, "browser"),
    };
    let was_local = cx.settings()?.config().is_on(auth::Config::LOCAL);
    let make_default = named.is_some() || was_local || name == "api_key";
    let SignedIn { me, place } = sign_in(cx, &settings, method, make_default).await?;
    if was_local {
        cx.out.note("Commands now use this API. `beakr local use on` goes back to the local engine.");
    }
    if auth::variable("BEAKR_API_KEY").is_some() && name != "api_key" {
        cx.out.warn("BEAKR_API_KEY is set, and commands use it in place of this sign-in.");
    }
    let data = json!({
        "signed_in": true,
        "base_url": settings.base_url(),
        "method": name,
        "identity": user_name(&me),
        "org": me["personal_org"]["name"],
        "credential_store": place,
    });
    Ok(View::of(&data).text(format!("Signed in to {} as {}.", settings.base_url(), user_name(&me))))
}

/// Gets a login, tries it, and only then saves it over the previous one.
pub async fn sign_in(cx: &Context, settings: &Settings, method: Method, make_default: bool) -> Result<SignedIn> {
    // The saved organization may be one that the new login does not belong to.
    let beakr = cx.builder_for(settings).await?.org_id("").build()?;
    let login = obtain(&beakr, method).await?;
    let tried = beakr.with_token(login.access_token.clone()).account().whoami().raw().await;
    let me = match tried.and_then(|reply| reply.json()) {
        Ok(me) => me,
        Err(error) => {
            _ = Issuer::revoke(&beakr, &login).await;
            let message = format!("Nothing was saved, as the new login did not work: {}", error.message());
            let rejected_key = error.kind() == ErrorKind::Auth && login.is_api_key();
            let error = error.with_message(message);
            return Err(if rejected_key { error.with_fix("check the key, and the API that it is for") } else { error });
        }
    };
    let place = settings.sign_in(login, make_default).await?;
    if place == Place::File && auth::switch("BEAKR_NO_KEYRING") != Some(true) {
        let file = settings.account().folder().join("credentials");
        cx.out.warn(&format!("No keychain took the login, so it is in {}, which only you can read.", file.display()));
    }
    Ok(SignedIn { me, place })
}

async fn obtain(beakr: &Beakr, method: Method) -> Result<Login> {
    match method {
        Method::Key(key) => Ok(Login::api_key(beakr.base_url(), key)),
        Method::Browser { open } => {
            let pending = Issuer::discover(beakr).await?.browser().await?;
            browser::show_link(pending.url(), open);
            pending.finish().await
        }
        Method::Device => {
            let pending = Issuer::discover(beakr).await?.device().await?;
            browser::show_code(pending.user_code(), pending.url());
            pending.finish().await
        }
    }
}

fn checked_key(given: &str) -> Result<Secret> {
    let fix = "pipe the key alone to `beakr auth login --with-api-key`";
    match given.trim() {
        "" => Err(Error::usage("No API key was given.").with_fix(fix)),
        key if key.len() > 16_384 || !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Err(Error::usage("That is not an API key: a key is one word of ASCII.").with_fix(fix))
        }
        key => Ok(key.into()),
    }
}

pub async fn dev(cx: &Context, args: args::AuthDev) -> Result<View> {
    let settings = server_settings(cx, Some(cx.globals.api_url.as_deref().unwrap_or(DEV_URL)))?;
    settings.builder().build()?;
    cx.guard_file(&settings.account().folder().join("config.json"))?;
    let mut identity = DevIdentity::new(&args.identity, &args.email);
    identity.display_name = args.name;
    settings.sign_in_as_developer(identity).await?;
    let data = json!({"signed_in": true, "base_url": settings.base_url(), "method": "dev", "identity": args.email});
    Ok(View::of(&data).text(format!("Acting as {} at {}.", args.email, settings.base_url())))
}
