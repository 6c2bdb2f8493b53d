//! `auth accounts` and `auth switch`.

use beakr_sdk::{
    DEFAULT_BASE_URL, Result,
    auth::{self, Account, Config, Home, LOCAL_IDENTITY, Settings},
};
use serde_json::{Value, json};

use crate::{Context, View, args, output};

pub async fn list(cx: &Context, _: args::AuthAccounts) -> Result<View> {
    let home = Home::from_env()?;
    // The chosen one may have been deleted, which is when this list is most needed.
    let current = cx.settings().ok().map(Settings::account);
    let rows = Account::all(&home)?.into_iter().map(|account| describe(&account, current == Some(&account)));
    let rows = rows.collect::<Result<Vec<_>>>()?;
    let line = |row: &Value| {
        let said = ["name", "api"].map(|key| row[key].as_str().unwrap_or_default());
        output::cells(said.into_iter().chain((row["current"] == true).then_some("current")))
    };
    Ok(View::declared(&rows).piped(rows.iter().map(line)))
}

pub async fn switch(cx: &Context, args: args::AuthSwitch) -> Result<View> {
    let home = Home::from_env()?;
    let account = Account::named(&home, &args.name)?;
    cx.guard_file(&home.join("account"))?;
    account.switch(&home)?;
    let overriding = ["BEAKR_ACCOUNT", "BEAKR_BASE_URL", "BEAKR_API_URL", "BEAKR_API_KEY", "BEAKR_LOCAL"];
    if let Some(name) = overriding.into_iter().find(|name| auth::variable(name).is_some()) {
        cx.out.warn(&format!("{name} is set, and overrides this in the current shell."));
    }
    let row = describe(&account, true)?;
    let api = row["api"].as_str().unwrap_or_default();
    Ok(View::of(&row).text(format!("Commands now use the account {} ({api}).", account.name())))
}

fn describe(account: &Account, current: bool) -> Result<Value> {
    let config = Config::load(account.folder())?;
    let api =
        if config.is_on(Config::LOCAL) { LOCAL_IDENTITY } else { config.get("api_url").unwrap_or(DEFAULT_BASE_URL) };
    Ok(json!({"name": account.name(), "api": api, "current": current}))
}
