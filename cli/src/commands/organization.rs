//! The credentials that the organization issues.

use beakr_sdk::{Error, Result, files, models::ServiceKeyCreated};
use serde_json::{Value, json};

use crate::{Context, View, args, command};

pub async fn mint_key(cx: &Context, args: args::OrgServiceAccountsKey) -> Result<()> {
    let Some(path) = args.credentials_file else { return command::send(cx, args.call).await };
    if path.exists() {
        return Err(
            Error::usage(format!("{} exists, and may hold a key in use.", path.display())).with_fix("name a new file")
        );
    }
    let beakr = cx.beakr().await?;
    let reply = beakr.execute(&args.call).await?;
    let minted: ServiceKeyCreated = reply.json()?;
    let key =
        minted.key.ok_or_else(|| Error::failed("The server did not repeat the key, as it had shown it before."))?;
    let file = json!({
        "type": "beakr_service_account",
        "api_key": key,
        "base_url": beakr.base_url(),
        "org_id": args.org_id,
        "service_account_id": args.account_id,
        "key_id": minted.id,
        "name": minted.name,
        "scopes": minted.scopes,
        "expires_at": minted.expires_at,
    });
    if let Err(error) = files::write_private(&path, format!("{file:#}\n")) {
        // The key is shown only once, so it must not be lost with the file.
        command::show(cx, &reply)?;
        return Err(error);
    }
    let mut shown: Value = reply.json()?;
    shown["key"].take();
    shown["credentials_file"] = json!(path);
    cx.out.note(&format!("Saved the key in {}. Point BEAKR_SERVICE_ACCOUNT_FILE at it.", path.display()));
    cx.print(View::declared(&shown))
}

pub fn isolation(_: &Context, it: Value) -> Result<View> {
    let boundary = |key: &str| match [&it[key]["content_out"], &it[key]["content_in"]].map(|rule| rule.as_str()) {
        [Some(out), Some(into)] => json!(format!("out {out}, in {into}")),
        _ => json!("none"),
    };
    let (boundaries, required) = (&it["available"]["project_boundaries"], "agent_writes_require_session");
    let rows = [
        ("session_mode", it["session_mode"].clone(), boundaries),
        ("default_boundary", boundary("default_boundary"), boundaries),
        ("minimum_boundary", boundary("minimum_boundary"), boundaries),
        (required, it[required].clone(), &it["available"][required]),
    ];
    let rows = rows.map(|(setting, value, is_on)| json!({"setting": setting, "value": value, "turned_on": is_on}));
    Ok(View::default().record(rows.into(), &[]))
}
