//! Connects agent hosts to Beakr: `setup`, `install` and `mcp install`, `print` and `uninstall`.

pub mod doctor;
mod report;

use beakr_agents::{
    Caller, Host, Scope,
    entry::{self, Entry},
    hooks, hosts,
    paths::short,
    skills::{Bundle, Task},
};
use beakr_sdk::{
    Result, Writes,
    auth::{self, Credential, Source},
};
use report::Report;

use super::hooks::{caller, install::say_what_is_left};
use crate::{
    Context, View, args,
    commands::auth::login::{self, Method},
};

macro_rules! from_plugin {
    ($path:literal) => {
        ($path, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/plugin/", $path)))
    };
}

pub static SKILLS: Bundle = Bundle {
    skill: from_plugin!("skills/beakr/SKILL.md"),
    commands: &[
        from_plugin!("commands/kb-audit.md"),
        from_plugin!("commands/kb-research.md"),
        from_plugin!("commands/kb-search.md"),
        from_plugin!("commands/kb-write.md"),
    ],
};

pub async fn setup(cx: &Context, args: args::Setup) -> Result<()> {
    let (caller, scope, mut report) = (caller(cx)?, Scope::named(&args.scope), Report::default());
    let (hosts, writing) = (choose(cx, &args.client, scope, args.uninstall)?, caller.writes == Writes::Send);
    if !args.no_auth && !args.uninstall && !caller.settings.is_local() && writing {
        sign_in(cx).await.unwrap_or_else(|error| report.fail(error));
    }
    let entry = Entry { name: args.name, project: args.project, agent: args.agent };
    let task = if args.uninstall { Task::Uninstall } else { Task::Install };
    for &host in &hosts {
        match (args.no_mcp, args.uninstall) {
            (true, _) => {}
            (false, true) => report.add(host, "mcp", entry::uninstall(&caller, host, scope, &entry.name)),
            (false, false) => report.add(host, "mcp", entry.install(&caller, host, scope, args.force)),
        }
        if !args.no_skills {
            apply_skills(&caller, &mut report, (host, scope), task, args.force)?;
        }
    }

    // Hooks are the user's own, so setting up a project touches them only on request.
    let (unasked, mut left_out) = (args.hooks.is_none() && scope == Scope::User, Vec::new());
    let present = hooks::status(caller.settings)?.agents;
    for agent in present.iter().filter(|agent| hosts.iter().any(|host| host.id() == agent.host.id())) {
        let (host, title) = (agent.host, agent.host.title());
        let offer = || {
            let question = format!("Give {title} your project's context when a session starts? Capture stays off.");
            cx.is_interactive() && writing && cx.ask(&question)
        };
        if args.hooks == Some(true) || unasked && (agent.installed || args.uninstall || offer()) {
            let edit = if args.uninstall { hooks::uninstall } else { hooks::install };
            edit(&caller, host).into_iter().for_each(|change| report.add(host, "hooks", change));
        } else if !agent.installed {
            left_out.push(title);
        }
    }
    let finished = report.finish(cx, args.uninstall);
    if !args.uninstall {
        say_what_is_missing(cx, &hosts, scope, &left_out, args.no_skills);
        if writing {
            say_what_is_left(cx, &hosts)?;
        }
    }
    finished
}

fn say_what_is_missing(cx: &Context, hosts: &[&dyn Host], scope: Scope, without_hooks: &[&str], no_skills: bool) {
    if !without_hooks.is_empty() {
        let titles = without_hooks.join(", ");
        cx.out.note(&format!(
            "Not installed for {titles}: the hooks for context, recall and capture. `beakr setup --hooks` adds them."
        ));
    }
    for host in hosts {
        let lacks = [
            (!no_skills && matches!(host.skills_home(scope), Ok(None))).then_some("the skill"),
            host.hooks().is_none().then_some("hooks"),
        ];
        let lacks: Vec<_> = lacks.into_iter().flatten().collect();
        if !lacks.is_empty() {
            cx.out.note(&format!("Not available for {}: {}.", host.title(), lacks.join(" and ")));
        }
    }
}

pub async fn install(cx: &Context, args: args::Install) -> Result<()> {
    let (scopes, task) = match (args.refresh, args.uninstall) {
        (true, _) => (Scope::ALL.to_vec(), Task::Refresh),
        (_, true) => (vec![Scope::named(&args.scope)], Task::Uninstall),
        _ => (vec![Scope::named(&args.scope)], Task::Install),
    };
    let (caller, mut report) = (caller(cx)?, Report::default());
    for scope in scopes {
        for host in choose(cx, &args.client, scope, task != Task::Install)? {
            apply_skills(&caller, &mut report, (host, scope), task, args.force)?;
        }
    }
    report.finish(cx, args.uninstall)
}

fn apply_skills(
    caller: &Caller<'_>,
    report: &mut Report,
    (host, scope): (&dyn Host, Scope),
    task: Task,
    force: bool,
) -> Result<()> {
    let mut files = SKILLS.files(host, scope)?;
    files.retain(|file| task == Task::Install || file.exists());
    files.iter().for_each(|file| report.add(host, file.part, file.apply(caller, task, force)));
    if scope == Scope::User
        && !files.is_empty()
        && let Some(change) = host.settle(caller, task != Task::Uninstall).transpose()
    {
        report.add(host, "skill", change);
    }
    Ok(())
}

pub async fn mcp_install(cx: &Context, args: args::McpInstall) -> Result<()> {
    let (host, mut report) = (hosts::named(&args.client)?, Report::default());
    let entry = Entry { name: args.name, project: args.project, agent: args.agent };
    report.add(host, "mcp", Ok(entry.install(&caller(cx)?, host, Scope::named(&args.scope), args.force)?));
    if auth::variable("BEAKR_API_KEY").is_some() && !cx.settings()?.is_local() {
        cx.out
            .note("The entry does not hold BEAKR_API_KEY. `beakr auth login --with-api-key` saves it for the server.");
    }
    report.finish(cx, false)
}

pub async fn mcp_uninstall(cx: &Context, args: args::McpUninstall) -> Result<()> {
    let (host, mut report) = (hosts::named(&args.client)?, Report::default());
    report.add(host, "mcp", entry::uninstall(&caller(cx)?, host, Scope::named(&args.scope), &args.name));
    report.finish(cx, true)
}

pub async fn mcp_print(cx: &Context, args: args::McpPrint) -> Result<View> {
    let (host, entry) =
        (hosts::named(&args.client)?, Entry { name: args.name, project: args.project, agent: args.agent });
    let (document, text) = entry.snippet(cx.settings()?, host)?;
    cx.out.note(&format!("Add this to {}:", short(host.config(Scope::User)?)));
    Ok(View::of(&document).text(text))
}

fn choose(cx: &Context, client: &str, scope: Scope, removing: bool) -> Result<Vec<&'static dyn Host>> {
    let hosts = hosts::chosen(client, scope, removing)?;
    if hosts.is_empty() {
        cx.out.warn("No agent host was found. To set one up all the same, name it with --client.");
    }
    Ok(hosts)
}

/// Leaves a working login where a server that a host starts will find it.
async fn sign_in(cx: &Context) -> Result<()> {
    let settings = cx.settings()?;
    let method = match settings.credential().await {
        Ok(Credential::Key { key, source: Source::Env, .. }) => Some(Method::Key(key)),
        Ok(_) => None,
        Err(error) if error.code() != "not_authenticated" => return Err(error),
        Err(_) if cx.is_interactive() => Some(Method::Browser { open: true }),
        Err(error) => {
            cx.out.warn(&error.to_string());
            return Ok(());
        }
    };
    let me = match method {
        Some(method) => login::sign_in(cx, settings, method, cx.globals.api_url.is_some()).await?.me,
        None => cx.beakr().await?.account().whoami().raw().await?.json()?,
    };
    cx.out.note(&format!("Signed in to {} as {}.", settings.base_url(), crate::commands::auth::user_name(&me)));
    Ok(())
}
