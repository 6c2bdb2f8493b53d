//! The commands about who you are and which project is yours: `auth`, `whoami`, `init` and `keys create`.

pub mod accounts;
pub mod defaults;
pub mod init;
pub mod keys;
pub mod login;
pub mod status;

use beakr_sdk::{
    Error, Result, TokenProvider,
    auth::{self, Cleared, Credential, Settings},
    models::MeOut,
};
use serde_json::{Value, json};

use crate::{Context, View, args};

pub async fn logout(cx: &Context, args: args::AuthLogout) -> Result<View> {
    let settings = server_settings(cx, None)?;
    cx.guard_file(&settings.account().folder().join("credentials"))?;
    let done = settings.sign_out(args.all).await?;
    for error in &done.not_revoked {
        cx.out.warn(&format!("The sign-in was forgotten here, but not revoked. {}", error.message()));
    }
    if auth::variable("BEAKR_API_KEY").is_some() {
        cx.out.warn("BEAKR_API_KEY is set, so commands go on using that key.");
    }
    let (scope, from) = if args.all { ("all", "every API") } else { (settings.base_url(), settings.base_url()) };
    let data =
        json!({"logged_out": true, "scope": scope, "outcome": done.outcome, "tokens_revoked": done.tokens_revoked});
    Ok(View::of(&data).text(match done.outcome {
        Cleared::Absent => format!("No login was saved for {from}."),
        Cleared::ClearedLocally => format!("Signed out of {from}. The keychain was out of reach; its copy is ignored."),
        _ => format!("Signed out of {from}."),
    }))
}

pub async fn token(cx: &Context, args: args::AuthToken) -> Result<View> {
    let rejected = args.rejected_sha256.map(|digest| digest.to_lowercase());
    if rejected.as_ref().is_some_and(|hex| hex.len() != 64 || !hex.bytes().all(|digit| digit.is_ascii_hexdigit())) {
        return Err(Error::usage("--rejected-sha256 takes 64 hexadecimal digits.").with_code("invalid_argument"));
    }
    let settings = cx.settings()?;
    let mut token = settings.token().await?;
    if rejected == Some(auth::sha256(token.expose())) && settings.renew(&token).await? {
        token = settings.token().await?;
    }
    let credential = settings.credential().await?;
    let data = json!({
        "access_token": token.expose(),
        "token_type": "Bearer",
        "expires_at": if let Credential::SignIn(login) = &credential { login.expires_at } else { None },
        "origin": settings.identity(),
        "source": credential.source(),
        "kind": kind(&credential),
    });
    Ok(View::of(&data).text(token.expose()))
}

pub fn whoami(cx: &Context, me: MeOut) -> Result<View> {
    let (user, name) = (&me.user, me.user.display_name.as_ref().unwrap_or(&me.user.identity_name));
    let said = format!("{name} <{}> at {}", user.primary_email, cx.settings()?.identity());
    Ok(View::default().line(said, [&user.id, name, &format!("email={}", user.primary_email)]))
}

fn kind(credential: &Credential) -> &'static str {
    match credential {
        Credential::Dev(_) => "dev_identity",
        Credential::Key { key, .. } if !key.expose().starts_with("bk_at_") => "api_key",
        _ => "access_token",
    }
}

/// The settings for a server: `address`, else the usual one even if the local engine has been made the default.
fn server_settings(cx: &Context, address: Option<&str>) -> Result<Settings> {
    if cx.local {
        return Err(Error::usage("The local engine needs no sign-in.").with_fix("leave out --local"));
    }
    let usual = cx.settings()?;
    match address.or(usual.is_local().then(|| usual.base_url())) {
        Some(address) => cx.settings_for(Some(address), false),
        None => Ok(usual.clone()),
    }
}

/// What to call the person in a reply to `GET /v1/me`.
pub fn user_name(me: &Value) -> &str {
    ["primary_email", "display_name", "id"].iter().find_map(|key| me["user"][key].as_str()).unwrap_or("an unnamed user")
}
