//! `beakr api` commands for the operations that only the installation's own document lists.

use beakr_model::catalog::commands::{self, App};
use beakr_sdk::{flows::installation::Installation, runtime::catalog::Reader};

use super::Context;

const MARK: &str = "[this server only]";

/// Their catalog. Unless it `may_ask` the installation, it goes by what that last said.
pub async fn commands(cx: &Context, may_ask: bool) -> Option<&'static Reader> {
    // The embedded engine has nothing but the contract's.
    let settings = cx.settings().ok().filter(|settings| !settings.is_local())?;
    let installation = match may_ask {
        true => cx.installation().await.ok()?,
        false => Installation::last_known(&settings.builder().build().ok()?, &cx.cache().ok()?)?,
    };
    let (api, operations) = installation.additions()?;
    let app: App = serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/app.json"))).ok()?;
    let (mut areas, mut commands) = commands::generated(&api, &app, &[], &[]).ok()?;
    for about in areas.iter_mut().map(|area| &mut area.about).chain(commands.iter_mut().map(|it| &mut it.about)) {
        *about = format!("{about} {MARK}").trim_start().into();
    }
    let text = commands::program(&api, &app, &areas, &commands).text();
    Some(Box::leak(Box::new(Reader::embedded(text.leak(), Some(operations)))))
}
