//! `beakr doctor`: checks everything between an agent and Beakr, and gives the fix for each fault.

mod agents;
mod check;
mod service;

use beakr_sdk::Result;
use console::style;
use serde_json::json;

use self::check::{Check, Status};
use crate::{Context, View, args, commands::update, output::cells, prose};

pub async fn run(cx: &Context, args: args::Doctor) -> Result<View> {
    let mut checks = Vec::new();
    match cx.settings() {
        Ok(settings) => {
            checks.extend(service::checks(cx, settings, args.offline).await);
            checks.extend(agents::mcp_entries(settings));
            checks.extend(agents::hooks(settings));
        }
        Err(error) => checks.push(Check::of_error("config", &error, "correct the file or delete it")),
    }
    checks.push(agents::path());
    checks.push(version(args.offline).await);

    let ok = checks.iter().all(|check| check.status != Status::Fail);
    cx.set_exit_code((!ok).into());
    Ok(View::of(&json!({"ok": ok, "checks": checks})).each(checks, show))
}

async fn version(offline: bool) -> Check {
    if offline {
        return Check::ok("version", concat!("This is beakr ", env!("CARGO_PKG_VERSION"), "."));
    }
    match update::check().await {
        Ok(status) => match status.latest.as_ref().filter(|_| status.update_available) {
            Some(latest) => {
                let detail = format!("beakr {latest} is available, and this is {}.", status.version);
                Check::warn("version", detail, status.how_to_update)
            }
            None => Check::ok("version", status.to_string()),
        },
        Err(error) => Check::skip("version", format!("The latest release is unknown. {}", error.message())),
    }
}

fn show(view: View, check: Check) -> View {
    let status = format!("{:?}", check.status).to_lowercase();
    let fix = check.fix.as_ref().map(|fix| format!("fix={fix}"));
    let line = cells([check.name, &status, &check.detail].into_iter().chain(fix.as_deref()));
    let mark = style(format!("{status:<4}"));
    let mark = match check.status {
        Status::Ok => mark.green(),
        Status::Warn => mark.yellow(),
        Status::Fail => mark.red().bold(),
        Status::Skip => mark.dim(),
    };
    let fix = check.fix.as_ref().map(|fix| format!("\nTo fix: {fix}")).unwrap_or_default();
    view.prose(line, move |width| {
        let body = prose::labelled(&" ".repeat(18), &format!("{}{fix}", check.detail), width);
        format!("{mark}  {:<10}  {}", check.name, body.trim_start())
    })
}
