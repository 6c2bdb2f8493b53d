//! `auth status`, and the words for a credential that `doctor` shares.

use beakr_sdk::{
    Result,
    auth::{Credential, Place, Settings, Source},
    text,
};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;

use crate::{Context, View, args};

pub async fn run(cx: &Context, _: args::AuthStatus) -> Result<View> {
    let settings = cx.settings()?;
    if settings.is_local() {
        let data = json!({"signed_in": true, "base_url": settings.identity(), "source": "local"});
        return Ok(View::of(&data).text("Using the local engine, which needs no sign-in."));
    }
    let credential = match settings.credential().await {
        Err(error) if error.code() == "not_authenticated" => {
            return Ok(View::of(&json!({"signed_in": false, "base_url": settings.base_url()})).ending(Err(error)));
        }
        found => found?,
    };
    let login = if let Credential::SignIn(login) = &credential { Some(login) } else { None };
    let place = place(settings, &credential).await;
    let data = json!({
        "signed_in": true,
        "base_url": settings.base_url(),
        "account": settings.account().name(),
        "source": credential.source(),
        "kind": super::kind(&credential),
        "credential_store": place,
        "expires_at": login.and_then(|login| login.expires_at),
        "refresh_expires_at": login.and_then(|login| login.refresh_expires_at),
        "org_id": login.and_then(|login| login.org_id.clone()).or(settings.org_id()),
        "project_id": settings.default_project(),
    });
    let lines = [
        ("The access token expires, and is refreshed, at", data["expires_at"].as_f64().and_then(moment)),
        ("The sign-in expires at", data["refresh_expires_at"].as_f64().and_then(moment)),
        ("The account is", Some(settings.account()).filter(|it| !it.is_default()).map(|it| it.name().into())),
        ("The organization is", data["org_id"].as_str().map(Into::into)),
        ("The saved project is", settings.default_project().map(Into::into)),
    ];
    let lines = lines.iter().filter_map(|(lead, value)| Some(format!("{lead} {}.", value.as_ref()?)));
    let said = format!("Signed in to {} with {}.", settings.base_url(), describe(&credential, place));
    Ok(View::of(&data).text(said).each(lines, View::text))
}

/// Where the credential is kept, if it is a saved login.
pub async fn place(settings: &Settings, credential: &Credential) -> Option<Place> {
    match credential.source() {
        Source::SignIn | Source::SavedKey => Some(settings.store().get(settings.identity()).await.ok()??.1),
        _ => None,
    }
}

/// What the credential is and where it came from, with no secret in it.
pub fn describe(credential: &Credential, place: Option<Place>) -> String {
    // Only a key in Beakr's own format can be masked; any other is not shown at all.
    let masked = credential.token().map(|key| (key.expose(), text::mask(key.expose())));
    let key =
        masked.filter(|(key, masked)| key != masked).map_or("a key".into(), |(_, masked)| format!("the key {masked}"));
    let kept = match place {
        Some(Place::Keyring) => "the keychain",
        Some(_) => "the credentials file",
        None => "config.json",
    };
    match (credential, credential.source()) {
        (Credential::Dev(identity), _) => format!("the development identity {}", identity.email),
        (_, Source::SignIn) => format!("a sign-in from {kept}"),
        (_, Source::SavedKey) => format!("{key} from {kept}"),
        (_, Source::ServiceAccount) => format!("{key} from a service-account file"),
        _ => format!("{key} from BEAKR_API_KEY"),
    }
}

fn moment(seconds: f64) -> Option<String> {
    Some(
        Timestamp::from_second(seconds as i64)
            .ok()?
            .to_zoned_datetime(TimeZone::system())
            .strftime("%F %H:%M %Z")
            .to_string(),
    )
}
