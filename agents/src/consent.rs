//! A directory's two opt-ins, capture and learning: setting them, and telling the agent about them.

use std::path::{Path, PathBuf};

use beakr_sdk::{
    Error, Result, Writes,
    auth::{Binding, Home, Settings, sha256},
    files,
    models::MessageIn,
    text,
};
use jiff::Timestamp;

use crate::{caller::Caller, lock::Turn};

/// One of the opt-ins of a binding.
pub type OptIn = fn(&mut Binding) -> &mut bool;

/// Turns an opt-in of the working directory on or off. `guard` may stop its file from being written.
pub fn set(caller: &Caller<'_>, opt_in: OptIn, on: bool, guard: impl Fn(&Path) -> Result<()>) -> Result<()> {
    let (settings, directory) = (caller.settings, Binding::nearest_directory(Path::new(".")));
    let writing = directory.as_ref().filter(|_| caller.writes == Writes::Send);
    let _turn =
        writing.map(|directory| Turn::take(settings.home(), &Binding::new(directory, "").path())).transpose()?;
    let Some(mut binding) = directory.map(|directory| Binding::read(&directory)).transpose()?.flatten() else {
        let unbound = Error::usage("This folder is not bound to a project.").with_fix("run `beakr init` first");
        return if on { Err(unbound) } else { Ok(()) };
    };
    // Consent is for one installation, but anyone may withdraw it.
    if on && !binding.is_for(settings.identity()) {
        let message = format!("{} is not for {}.", binding.path().display(), settings.identity());
        return Err(Error::usage(message).with_fix("use the installation that it names, or run `beakr init` again"));
    }
    if std::mem::replace(opt_in(&mut binding), on) != on {
        guard(&binding.path())?;
        save(settings.home(), &binding)?;
    }
    Ok(())
}

/// Saves a binding, and notes the time if that turns capture off, or on again.
pub fn save(home: &Home, binding: &Binding) -> Result<()> {
    if Binding::read(&binding.directory)?.is_some_and(|earlier| earlier.capture) != binding.capture {
        let Pauses(mut pauses) = Pauses::of(home, binding)?;
        let (open, now) = (pauses.pop_if(|(_, end)| end.is_none()), Timestamp::now());
        pauses.extend(if binding.capture { open.map(|(start, _)| (start, Some(now))) } else { Some((now, None)) });
        if !pauses.is_empty() {
            files::write_private(Pauses::path(home, binding), serde_json::json!(pauses).to_string())?;
        }
    }
    binding.save()
}

/// When capture was turned off in one directory, and on again. One that was ended by editing the file has no end.
#[derive(Default)]
pub(crate) struct Pauses(Vec<(Timestamp, Option<Timestamp>)>);

impl Pauses {
    fn path(home: &Home, binding: &Binding) -> PathBuf {
        let directory = binding.directory.canonicalize().unwrap_or(binding.directory.clone());
        home.join("hook_pauses").join(format!("{}.json", &sha256(&directory.to_string_lossy())[..32]))
    }

    pub(crate) fn of(home: &Home, binding: &Binding) -> Result<Self> {
        Ok(Self(files::read_json(Self::path(home, binding))?.unwrap_or_default()))
    }

    /// Whether `message` was said during one.
    pub(crate) fn cover(&self, message: &MessageIn) -> bool {
        let said = message.at.value().and_then(|at| at.parse::<Timestamp>().ok());
        said.is_some_and(|said| self.0.iter().any(|(start, end)| *start <= said && Some(said) < *end))
    }
}

/// Whether the binding of `directory` allows capture, as far as that can be told without a request.
pub fn allows_capture(settings: &Settings, directory: &Path) -> bool {
    settings.binding_offline(directory).is_some_and(|binding| binding.capture)
}

/// The line that tells a person, or their agent, whether sessions in `directory` are captured.
pub fn notice(directory: &Path, binding: Option<&Binding>) -> String {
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
