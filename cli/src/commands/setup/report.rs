//! Collects what setup did to each file, so that one bad config does not stop the others.

use beakr_agents::{
    Host,
    edit::{Action, Change},
    paths::short,
};
use beakr_sdk::{Error, Result, Writes};
use serde::Serialize;

use crate::{Context, View};

#[derive(Serialize)]
struct Step {
    client: &'static str,
    part: &'static str,
    #[serde(flatten)]
    change: Change,
}

#[derive(Default)]
pub struct Report {
    steps: Vec<Step>,
    failures: Vec<Error>,
}

impl Report {
    pub fn add(&mut self, host: &dyn Host, part: &'static str, outcome: Result<Change>) {
        match outcome {
            Ok(change) => self.steps.push(Step { client: host.id(), part, change }),
            Err(error) => self.fail(error),
        }
    }

    pub fn fail(&mut self, error: Error) {
        self.failures.push(error);
    }

    /// Prints the steps, and fails as the last failure did.
    pub fn finish(mut self, cx: &Context, removing: bool) -> Result<()> {
        let changed = |step: &Step| step.change.action != Action::Unchanged;
        self.steps.retain(|step| changed(step) || !removing);
        if !self.steps.is_empty() || self.failures.is_empty() {
            cx.print(View::of(&self.steps).each(&self.steps, show))?;
        }
        match (self.steps.iter().any(changed), cx.globals.writes()) {
            (false, _) if self.failures.is_empty() => cx.out.note("Nothing needed to change."),
            (false, _) => {}
            (true, Writes::Preview) => cx.out.note("Dry run: nothing was written."),
            (true, _) => cx.out.note("Restart your agents for this to take effect."),
        }
        let last = self.failures.pop();
        self.failures.iter().for_each(|error| cx.out.error(&error.to_string()));
        last.map_or(Ok(()), Err)
    }
}

fn show(view: View, Step { client, part, change }: &Step) -> View {
    let action = format!("{:?}", change.action).to_lowercase();
    match &change.diff {
        Some(diff) => view.text(diff),
        None => view.line(format!("{action:<9}  {}", short(&change.path)), [&*action, client, part, &change.path]),
    }
}
