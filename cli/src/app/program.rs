//! Beakr, as the command line's runtime sees it.

use std::{path::PathBuf, sync::LazyLock};

use beakr_cli_runtime::{App, Arg, Gaps, Program, Running, output::Style};
use beakr_sdk::{
    Call, Error, ErrorKind, Reply, Result,
    auth::{Overrides, Settings},
    runtime::{Client, Operation, catalog::Reader},
    text,
};
use futures_util::future::LocalBoxFuture;
use serde_json::Value;

use super::Context;
use crate::commands::update;

#[allow(unused, clippy::all)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/commands.rs"));
}

/// What `commands/app.toml` declares, and what takes code.
pub static PROGRAM: LazyLock<Program> =
    LazyLock::new(|| Program { style: &STYLE, exit_code, gaps, mask: text::mask, ..generated::declared() });

const STYLE: Style = Style {
    ids: "id run_id job_id thread_id proposal_id user_id principal_id key_id token_id label_id project_id artifact_id \
          page_id org_id client_id",
    labels: "name title label display_name subject client_name email external_id path filename",
    fields: "slug project_type:type provider page_type:type artifact_type:type kind type status state \
             membership_state:state active approved role email external_id revision:rev member_count:members \
             job_id:job thread_id:thread latest_run_id:run created accepted deleted revoked expires_at:expires",
    headings: "project_type:type page_type:type artifact_type:type principal_type:type member_count:members \
               project_count:projects knowledge_status:knowledge",
    paging: "next_cursor has_more",
    secrets: "key api_key secret token plaintext_key",
    routine_links: "status_url batch_status_url resource_url avatar_url logo_url icon_url",
};

fn exit_code(error: &Error) -> Option<u8> {
    match error.code() {
        "person_review_required" | "session_needs_selection" => Some(6),
        "session_required" if error.details()["needs_person"] == true => Some(6),
        _ => None,
    }
}

fn gaps(switches: &[&str]) -> Option<Gaps> {
    let settings = Settings::load(Overrides::new(None, switches.contains(&"--local"))).ok()?;
    settings.is_local().then_some(Gaps { serves: beakr_local::serves, mark: "[needs a server]" })
}

impl App for Context {
    fn client(&self) -> Running<'_, &Client> {
        Box::pin(async { Ok(self.beakr().await?.transport()) })
    }

    fn home(&self) -> Result<PathBuf> {
        Ok(self.settings()?.home().path().into())
    }

    fn revise<'a>(&'a self, operation: &'a Operation) -> LocalBoxFuture<'a, Option<&'static Operation>> {
        Box::pin(async move {
            // The embedded engine has this very contract.
            if self.settings().ok()?.is_local() {
                return None;
            }
            self.installation().await.ok()?.revise(operation)
        })
    }

    fn further(&self, may_ask: bool) -> LocalBoxFuture<'_, Option<&'static Reader>> {
        Box::pin(super::further::commands(self, may_ask))
    }

    fn require_input<'a>(&'a self, operation: &'a Operation, input: &'a str) -> Running<'a> {
        Box::pin(async move { self.installation().await?.require_input(operation, input) })
    }

    fn reserves(&self, header: &str) -> bool {
        ["x-beakr-session", "x-display-name", "x-email", "x-identity-id", "x-identity-name"].contains(&header)
    }

    /// Some operations take their idempotency key in the body.
    fn prepare(&self, call: &mut Call) {
        const FIELD: &str = "idempotency_key";
        let is_unset = call.operation().input(FIELD).is_some() && call.get(FIELD).is_none();
        if let Some(key) = self.globals.idempotency_key.as_ref().filter(|_| is_unset) {
            call.set(FIELD, key);
        }
    }

    /// A wrong flag is a usage error, where a wrong positional is a thing not found.
    fn unresolved(&self, arg: &Arg, error: Error) -> Error {
        if error.code() == "scope_not_found" && !arg.positional { error.with_kind(ErrorKind::Usage) } else { error }
    }

    fn remark(&self, reply: &Reply) -> Result<()> {
        if reply.text().contains("\"proposal") {
            let body: Value = reply.json()?;
            let staged = [&body["proposal"]].into_iter().chain(body["proposals"].as_array().into_iter().flatten());
            for id in staged.filter_map(|proposal| proposal["id"].as_str()) {
                self.out.note(&format!("Proposal: {id}"));
            }
        }
        Ok(())
    }

    fn finish(&self) -> Running<'_> {
        Box::pin(async {
            let finished = self.engine.finish(self).await;
            update::notice(self).await;
            finished
        })
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;

    use beakr_cli_runtime::{Command, Node, listed_tree, parse};

    use super::PROGRAM;

    fn commands(node: &Node) -> Vec<&'static Command> {
        node.command().into_iter().chain(node.children().iter().flat_map(commands)).collect()
    }

    #[test]
    fn clap_accepts_the_whole_tree() {
        listed_tree(&PROGRAM).debug_assert();
    }

    #[test]
    fn every_example_runs_its_own_command() {
        for command in commands(PROGRAM.root) {
            for example in &command.examples {
                let words =
                    shlex::split(example).unwrap().into_iter().take_while(|word| !["|", ">", "<"].contains(&&**word));
                let words: Vec<_> = ["beakr".into()].into_iter().chain(words).map(OsString::from).collect();
                let parsed = parse(&PROGRAM, &words).unwrap_or_else(|refusal| panic!("beakr {example}\n{refusal}"));
                assert_eq!(parsed.command.path, command.path);
            }
        }
    }
}
