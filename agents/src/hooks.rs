//! Installs an agent's hooks, says how they are, and decides which of them answers an event.

use std::{
    env,
    path::{Path, PathBuf},
};

use beakr_sdk::{
    Error, Result,
    auth::{Home, Settings},
};
use serde::{Serialize, Serializer};

use crate::{
    caller::Caller,
    capture::{self, QueueHealth},
    edit::{Change, Edit},
    event::{self, Event},
    hook_file::{Hooks, Placed},
    host::Host,
    hosts, log,
};

/// Adds the hooks for context and capture, and brings the one for recall up to date if it is there.
pub fn install(caller: &Caller<'_>, host: &dyn Host) -> Vec<Result<Change>> {
    let change = edit(caller, host, |hooks, file| {
        let has_recall = hooks.find(file)?.iter().any(|placed| hooks.is_recall(placed));
        let mut wanted = hooks.of_session().chain(hooks.recall.as_ref().filter(|_| has_recall));
        wanted.try_for_each(|hook| hooks.put(file, hook, &hooks.command(caller.settings, hook)?))
    });
    if change.is_err() {
        return vec![change];
    }
    [change].into_iter().chain(host.settle(caller, true).transpose()).chain(host.remove_stand_ins(caller)).collect()
}

/// Removes every hook of ours, and of the Python client's.
pub fn uninstall(caller: &Caller<'_>, host: &dyn Host) -> Vec<Result<Change>> {
    let change = edit(caller, host, |hooks, file| hooks.remove(file, |_| true));
    [change].into_iter().chain(host.settle(caller, false).transpose()).chain(host.remove_stand_ins(caller)).collect()
}

/// Adds or removes only the hook for recall.
pub fn set_recall(caller: &Caller<'_>, host: &dyn Host, on: bool) -> Vec<Result<Change>> {
    let change = edit(caller, host, |hooks, file| match (&hooks.recall, on) {
        (Some(hook), true) => {
            // Prompts go to the account that the other hooks were installed for, unless another is chosen now.
            let mut others = hooks.find(file)?.into_iter().map(|placed| placed.command);
            let start = others.find(|other| other.contains(hooks.start.arguments) && other.contains(" --account "));
            let command = match start.filter(|_| caller.settings.chosen_account().is_none()) {
                Some(start) => start.replace(hooks.start.arguments, hook.arguments),
                None => hooks.command(caller.settings, hook)?,
            };
            hooks.put(file, hook, &command)
        }
        (None, true) => Err(Error::usage(format!("{} does not let a hook add to a prompt.", host.title()))),
        (_, false) => hooks.remove(file, |placed| hooks.is_recall(placed)),
    });
    let settled = change.is_ok().then(|| host.settle(caller, on).transpose()).flatten();
    [change].into_iter().chain(settled).collect()
}

fn edit(caller: &Caller<'_>, host: &dyn Host, change: impl Fn(&Hooks, &mut Edit) -> Result<()>) -> Result<Change> {
    let hooks = host.hooks().ok_or_else(|| Error::usage(format!("{} has no hooks.", host.title())))?;
    Edit::change(caller, &(hooks.path)()?, |file| change(hooks, file))
}

/// What is installed, and what the working directory allows.
#[derive(Serialize)]
pub struct Status {
    /// Each agent that has hooks.
    #[serde(flatten, serialize_with = "by_name")]
    pub agents: Vec<Installed>,
    /// Whether any of them has the hook for recall.
    pub recall: bool,
    /// The bound directory, if the binding is for this installation.
    pub directory: Option<PathBuf>,
    /// Whether it allows capture.
    pub capture: bool,
    /// Whether it allows learning.
    pub learning: bool,
    /// What waits to be sent.
    pub queue: QueueHealth,
    /// Where hooks report.
    pub log: PathBuf,
}

/// The state of one agent's hooks.
#[derive(Serialize)]
pub struct Installed {
    /// The agent.
    #[serde(skip)]
    pub host: &'static dyn Host,
    /// Their file.
    pub path: PathBuf,
    /// Whether any for context or capture is there.
    pub installed: bool,
    /// Whether the one for recall is.
    pub recall: bool,
    /// Whether what is installed only stands in for hooks.
    #[serde(skip)]
    pub stand_in: bool,
    /// What is wrong with the file or the hooks in it.
    #[serde(serialize_with = "in_words")]
    pub problem: Option<Error>,
    /// What keeps sound hooks from doing their whole job.
    #[serde(serialize_with = "in_words")]
    pub warning: Option<Error>,
}

impl Installed {
    /// Whether the agent lets a hook add to a prompt.
    pub fn can_recall(&self) -> bool {
        self.host.hooks().is_some_and(|hooks| hooks.recall.is_some())
    }
}

fn by_name<S: Serializer>(agents: &[Installed], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(agents.iter().map(|agent| (agent.host.short_id(), agent)))
}

fn in_words<S: Serializer>(error: &Option<Error>, to: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(Error::to_string).serialize(to)
}

/// Reads local files only.
pub fn status(settings: &Settings) -> Result<Status> {
    let (home, binding) = (settings.home(), settings.binding_offline(Path::new(".")));
    let agents = hosts::ALL.into_iter().filter_map(|host| Some(installed(home, host, host.hooks()?)));
    let agents: Vec<_> = agents.collect::<Result<_>>()?;
    Ok(Status {
        recall: agents.iter().any(|agent| agent.recall),
        agents,
        capture: binding.as_ref().is_some_and(|binding| binding.capture),
        learning: binding.as_ref().is_some_and(|binding| binding.learn_from_sessions),
        directory: binding.map(|binding| binding.directory),
        queue: capture::queue_health(home),
        log: log::path(home),
    })
}

fn installed(home: &Home, host: &'static dyn Host, hooks: &Hooks) -> Result<Installed> {
    let blank = Installed {
        host,
        path: (hooks.path)()?,
        installed: false,
        recall: false,
        stand_in: false,
        problem: None,
        warning: None,
    };
    let found = match placed(home, hooks) {
        Ok(found) => found,
        Err(error) => return Ok(Installed { problem: Some(error), ..blank }),
    };
    let blank = Installed { recall: found.iter().any(|placed| hooks.is_recall(placed)), ..blank };
    if found.iter().all(|placed| hooks.is_recall(placed)) {
        return Ok(match host.stand_in(home) {
            Ok(Some((path, warning))) => {
                Installed { path, installed: true, stand_in: true, warning: Some(warning), ..blank }
            }
            Ok(None) => Installed { warning: host.obstacle(home, &found).filter(|_| blank.recall), ..blank },
            Err(error) => Installed { problem: Some(error), ..blank },
        });
    }
    let program = hooks.program()?;
    let problem = hooks.of_session().find_map(|hook| {
        let fault = match found.iter().find(|placed| placed.event == hook.event) {
            None => "is missing",
            Some(placed) if !placed.command.contains(&program) => "runs another beakr",
            Some(_) => return None,
        };
        let client = if host.id() == hosts::DEFAULT.id() { String::new() } else { format!(" --client {}", host.id()) };
        let error = Error::failed(format!("The {} hook of {} {fault}.", hook.event, host.title()));
        Some(error.with_fix(format!("run `beakr hooks install{client}`")))
    });
    Ok(Installed { installed: true, problem, warning: host.obstacle(home, &found), ..blank })
}

fn placed(home: &Home, hooks: &Hooks) -> Result<Vec<Placed>> {
    hooks.find(&Edit::open(home, (hooks.path)()?)?)
}

/// The most that an agent shows of one hook's context, as [`Host::context_cost`] counts. Past it there is only a preview.
const MAX_CONTEXT: usize = 10_000;
const CUT: &str = "\n[Cut here to fit the agent's limit. Beakr's tools give the rest.]";

/// What a hook is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The opening context.
    Start,
    /// Passages for a prompt.
    Recall,
    /// Sending the session.
    Capture,
}

/// An event that this process is to act on.
pub struct Firing {
    /// The agent that sent it.
    pub host: &'static dyn Host,
    /// What it said.
    pub event: Event,
    /// Where its session is.
    pub directory: PathBuf,
    /// The agent whose hook this is, which decides the form of a reply.
    owner: &'static dyn Host,
    purpose: Purpose,
}

impl Firing {
    /// Reads the event for a hook of `owner`. There is none if the hook must do nothing, or another does its job.
    pub fn read(home: &Home, owner: &'static dyn Host, purpose: Purpose) -> Option<Self> {
        if event::is_nested() {
            return None;
        }
        let event = Event::read(home);
        let host = hosts::ALL.into_iter().find(|host| host.claims(&event)).unwrap_or(owner);
        let is_borrowed = host.id() != owner.id();
        let has_own = || {
            let own = host.hooks().and_then(|hooks| Some((hooks, placed(home, hooks).ok()?)));
            own.is_some_and(|(hooks, found)| found.iter().any(|placed| placed.event == hooks.start.event))
        };
        let is_redundant = match purpose {
            Purpose::Start => is_borrowed && has_own(),
            Purpose::Recall | Purpose::Capture => is_borrowed,
        };
        let directory = host.directory(&event).or_else(|| env::current_dir().ok()).unwrap_or_default();
        (!is_redundant).then_some(Self { host, event, directory, owner, purpose })
    }

    /// The id of the agent's conversation, which its own commands find in a variable.
    pub fn conversation(&self) -> Option<String> {
        ["session_id", "conversation_id"].into_iter().find_map(|key| self.event.text(key))
    }

    /// How many characters of plain text the agent takes before `ending`, if it has a limit.
    pub fn room(&self, ending: &str) -> Option<usize> {
        let taken: usize = ending.chars().map(|c| self.host.context_cost(c)).sum();
        MAX_CONTEXT.saturating_sub(taken).checked_div(self.host.context_cost(' '))
    }

    /// The line that adds `text` to the model's context, or as much as the agent takes of it, and then `ending`.
    pub fn reply(&self, text: &str, ending: &str) -> String {
        let excess = |ending: &str| {
            let mut left = self.room(ending)?;
            text.find(|c| left.checked_sub(self.host.context_cost(c)).map(|rest| left = rest).is_none())
        };
        let text = &match excess(ending).and_then(|_| excess(&format!("{CUT}{ending}"))) {
            Some(end) => format!("{}{CUT}{ending}", &text[..end]),
            None => format!("{text}{ending}"),
        };
        let hook = self.owner.hooks().map(|hooks| match &hooks.recall {
            Some(recall) if self.purpose == Purpose::Recall => recall,
            _ => &hooks.start,
        });
        format!("{}\n", self.owner.reply(hook.map_or("", |hook| hook.event), text))
    }
}
