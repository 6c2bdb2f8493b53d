//! Speaks to the person at the terminal for their session.

use std::{io::Write, time::Duration};

use beakr_cli_runtime::input;
use beakr_sdk::{Beakr, BoxFuture, Result, models::SessionOut, sessions::Attendant, text};

use super::picker;

const PAUSE: Duration = Duration::from_secs(3);
const POLLS: u32 = 100;

pub struct Terminal {
    /// A person is at standard input. In a conversation, what is at a terminal may be the agent.
    pub can_ask: bool,
}

fn say(line: &str) {
    _ = writeln!(std::io::stderr(), "{}", text::printable(line));
}

impl Attendant for Terminal {
    fn notice(&self, text: &str) {
        say(&format!("Session: {text}"));
    }

    fn confirm_lock(&self, question: &str, id: &str) -> Result<bool, String> {
        let how = || format!("if that is wanted, run it again with `beakr --confirm-lock {id} ...`");
        self.can_ask.then(|| input::ask(question)).ok_or_else(how)
    }

    fn choose<'a>(&'a self, person: &'a Beakr, session: SessionOut) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            if self.can_ask {
                say("Choose the projects that this terminal may use.");
                let mut call = person.sessions().update(&session.id).into_call();
                call.merge_body(picker::pick(person, Some(&session.id)).await?);
                return person.execute(&call).await.map(|_| true);
            }
            say(&format!("Waiting for a person to choose this session's projects at {}", session.picker_url));
            for _ in 0..POLLS {
                tokio::time::sleep(PAUSE).await;
                if person.sessions().get(&session.id).await?.status != "pending" {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }
}
