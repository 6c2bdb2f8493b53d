//! What joins a command to `beakr-agents`.

use beakr_agents::{Caller, capture, hosts, log};
use beakr_sdk::{Beakr, Result, Writes, auth::Home, sessions::Holder};

use crate::{Context, View, resolve};

pub fn caller(cx: &Context) -> Result<Caller<'_>> {
    Ok(Caller {
        settings: cx.settings()?,
        writes: cx.globals.writes(),
        timeout: cx.globals.request_timeout,
        removed: Default::default(),
        warn: Box::new(|text| cx.out.warn(text)),
        note: Box::new(|text| cx.out.note(text)),
    })
}

/// Acts at once on a change to the working directory's binding, with no request: drops the queued
/// batches that lost their consent, and lets each agent correct what it says about capture.
pub async fn binding_changed(cx: &Context) -> Result<()> {
    let caller = caller(cx)?;
    if caller.writes == Writes::Send {
        capture::drop_withdrawn(&caller).await?;
        for error in hosts::ALL.into_iter().filter_map(|host| host.binding_changed(&caller).err()) {
            cx.out.warn(&error.to_string());
        }
    }
    Ok(())
}

/// Resolves a named project. `auto` is left for later, as it depends on where the session ran.
pub async fn session_project(cx: &Context, given: Option<String>) -> Result<Option<String>> {
    resolve::named_project(cx, given.filter(|given| given != "auto")).await
}

/// The client of a hook. It does not retry: an agent is waiting, or the queue will.
pub(super) async fn hook_client(cx: &Context, agent: &str, conversation: Option<String>) -> Result<Beakr> {
    let builder = cx.builder_as(Holder::Hook).await?.client_name(format!("{agent}-hook"));
    let beakr = builder.retries(cx.globals.retries.unwrap_or(0)).build()?;
    beakr.scope().inspect(|scope| scope.keeper().adopt(conversation.as_deref()));
    Ok(beakr)
}

/// Ends a hook. Its failure goes to the log, so that it never disturbs a session.
pub(super) fn end_hook(name: &str, result: Result<()>) -> View {
    if let (Err(error), Ok(home)) = (result, Home::from_env()) {
        log::write(&home, &format!("{name}: {error}"));
    }
    View::default()
}
