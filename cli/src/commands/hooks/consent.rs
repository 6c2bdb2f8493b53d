//! `beakr hooks capture` and `learning`.

use std::path::Path;

use beakr_agents::{
    consent::{self, OptIn, notice},
    hooks,
};
use beakr_sdk::{Result, auth::Binding};
use serde_json::json;

use super::shared::{binding_changed, caller};
use crate::{Context, View, args};

/// `beakr hooks capture`.
pub async fn capture(cx: &Context, args: args::HooksCapture) -> Result<View> {
    let binding = set(cx, &args.state, |binding| &mut binding.capture).await?;
    let lacks_hooks = args.state == "on"
        && hooks::status(cx.settings()?).is_ok_and(|status| status.agents.iter().all(|agent| !agent.installed));
    let view = data(binding.as_ref()).text(notice(Path::new("."), binding.as_ref()));
    Ok(view.when(lacks_hooks, |view| view.next("hooks install")))
}

/// `beakr hooks learning`.
pub async fn learning(cx: &Context, args: args::HooksLearning) -> Result<View> {
    let binding = set(cx, &args.state, |binding| &mut binding.learn_from_sessions).await?;
    let line = match binding.as_ref().filter(|binding| binding.learn_from_sessions) {
        Some(binding) if binding.capture => {
            "Learning is on: sessions that you type here may teach your personal learning."
        }
        Some(_) => "Learning is on, but capture is off, so only sessions that you send by hand can teach it.",
        None => "Learning is off: sessions here teach your personal learning nothing.",
    };
    Ok(data(binding.as_ref()).text(line))
}

/// Sets one opt-in to `on` or `off`, and returns the binding that applies.
async fn set(cx: &Context, state: &str, opt_in: OptIn) -> Result<Option<Binding>> {
    if state != "status" {
        consent::set(&caller(cx)?, opt_in, state == "on", |path| cx.guard_file(path))?;
        binding_changed(cx).await?;
    } else if let Some(directory) = Binding::nearest_directory(Path::new(".")) {
        // A corrupt binding is named, where it would otherwise pass for none.
        Binding::read(&directory)?;
    }
    Ok(cx.settings()?.binding_offline(Path::new(".")))
}

fn data(binding: Option<&Binding>) -> View {
    View::of(&json!({
        "directory": binding.map(|binding| binding.directory.to_string_lossy()),
        "project_id": binding.map(|binding| &binding.project_id),
        "capture": binding.is_some_and(|binding| binding.capture),
        "learn_from_sessions": binding.is_some_and(|binding| binding.learn_from_sessions),
    }))
}
