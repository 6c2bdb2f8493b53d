//! A directory's two opt-ins, capture and learning: setting them, and telling the agent about them.

use std::{path::Path, time::Duration};

use beakr_sdk::{Error, Result, auth::Binding, text};
use serde_json::json;

use super::{
    queue::{Entry, Queue},
    state::State,
};
use crate::{Context, args};

/// `beakr hooks capture`.
pub async fn capture(cx: &Context, args: args::HooksCapture) -> Result<()> {
    let binding = set(cx, &args.state, |binding| &mut binding.capture).await?;
    show(cx, binding.as_ref(), &notice(Path::new("."), binding.as_ref()))?;
    if args.state == "on" && super::status(cx).is_ok_and(|status| !status.claude.installed && !status.codex.installed) {
        cx.next("hooks install");
    }
    Ok(())
}

/// `beakr hooks learning`.
pub async fn learning(cx: &Context, args: args::HooksLearning) -> Result<()> {
    let binding = set(cx, &args.state, |binding| &mut binding.learn_from_sessions).await?;
    let line = match binding.as_ref().filter(|binding| binding.learn_from_sessions) {
        Some(binding) if binding.capture => {
            "Learning is on: sessions that you type here may teach your personal learning."
        }
        Some(_) => "Learning is on, but capture is off, so only sessions that you send by hand can teach it.",
        None => "Learning is off: sessions here teach your personal learning nothing.",
    };
    show(cx, binding.as_ref(), line)
}

/// Sets one opt-in to `on` or `off`, and returns the binding that applies.
async fn set(cx: &Context, state: &str, opt_in: fn(&mut Binding) -> &mut bool) -> Result<Option<Binding>> {
    let settings = cx.settings()?;
    let nearest = Binding::nearest_directory(Path::new(".")).map(|directory| Binding::read(&directory)).transpose()?;
    match nearest.flatten() {
        None if state == "on" => {
            return Err(Error::usage("This folder is not bound to a project.").with_fix("run `beakr init` first"));
        }
        // Consent is for one installation, but anyone may withdraw it.
        Some(binding) if state == "on" && !binding.is_for(settings.identity()) => {
            let message = format!("{} is not for {}.", binding.path().display(), settings.identity());
            return Err(Error::usage(message).with_fix("use the installation that it names, or run `beakr init` again"));
        }
        Some(mut binding) if state != "status" => {
            if std::mem::replace(opt_in(&mut binding), state == "on") != (state == "on") {
                cx.guard_file(&binding.path())?;
                binding.save()?;
            }
            super::refresh_notice(cx).await?;
        }
        _ => {}
    }
    Ok(settings.binding_offline(Path::new(".")))
}

fn show(cx: &Context, binding: Option<&Binding>, line: &str) -> Result<()> {
    let data = json!({
        "directory": binding.map(|binding| binding.directory.to_string_lossy()),
        "project_id": binding.map(|binding| &binding.project_id),
        "capture": binding.is_some_and(|binding| binding.capture),
        "learn_from_sessions": binding.is_some_and(|binding| binding.learn_from_sessions),
    });
    cx.out.show(&data, || cx.out.text(line))
}

/// Deletes the queued batches, of any account, whose directories no longer consent.
pub(super) async fn drop_withdrawn(cx: &Context) -> Result<()> {
    let home = cx.settings()?.home();
    // The lock is taken even for an empty queue: a capture that is running may be about to add to it.
    if !State::is_used(home) && Queue::of(home).files().is_empty() {
        return Ok(());
    }
    let withdrawn = |entry: &Entry| Binding::find(&entry.cwd).is_none_or(|binding| !entry.is_allowed_by(&binding));
    let mut state = match tokio::time::timeout(Duration::from_secs(1), State::lock(home)).await {
        Ok(state) => state?,
        Err(_) => {
            cx.out.note("Waiting for a capture that is running to finish its request.");
            State::lock(home).await?
        }
    };
    match Queue::of(home).discard(&mut state, withdrawn)? {
        0 => {}
        1 => cx.out.note("Dropped 1 queued batch."),
        count => cx.out.note(&format!("Dropped {count} queued batches.")),
    }
    Ok(())
}

/// The line that tells a person, or their agent, whether sessions in `directory` are captured.
pub(super) fn notice(directory: &Path, binding: Option<&Binding>) -> String {
    let Some(binding) = binding else {
        let directory = std::path::absolute(directory).unwrap_or_default();
        return text::one_line(&format!(
            "Beakr session capture is off for {}: it has no project.",
            directory.display()
        ));
    };
    let project = text::clip(binding.name.as_deref().unwrap_or(&binding.project_id), 80);
    let (state, effect) = match binding.capture {
        true => ("on", "prompts and replies are saved to Beakr. `beakr hooks capture off` stops that"),
        false => ("off", "sessions are not saved to Beakr"),
    };
    let place = binding.directory.display();
    text::printable(&text::one_line(&format!(
        "Beakr session capture is {state} for {place} (project {project}): {effect}."
    )))
    .into()
}
