//! `projects profile setup`: a conversation in which Beakr's agent builds the profile.

use std::time::Duration;

use beakr_sdk::{
    Beakr, Result,
    flows::runs::{self, Answer},
    models::RunStatusResponse,
};
use serde_json::json;

use crate::{Context, View, args, output::quote};

const OPENING: &str = "Help me set up this project's Knowledge profile.";
const TURN_TIME: Duration = Duration::from_secs(600);

pub async fn converse(cx: &Context, args: args::ProjectsProfileSetup) -> Result<View> {
    let (beakr, project) = (cx.beakr().await?, &args.project);
    let required = beakr.projects().get(project).await?.requires_knowledge_profile == Some(true);
    let purpose = json!({"profile_scope": "project", "project_id": project, "required": required, "setup_only": true, "surface": "terminal"});
    // The run is started with the person's credential, so only that can follow it.
    let follower = beakr.scope().map_or_else(|| beakr.clone(), |scope| scope.person().clone());
    let (mut thread, mut message, mut answers) = (args.thread, args.message.unwrap_or(OPENING.into()), args.answer);
    loop {
        let mut request = runs::ask(beakr, &message, &[project]).home_project_id(project).is_ask_user_response(answers);
        request = thread.iter().fold(request.with_field("profile_builder_meta", &purpose), |it, id| it.thread_id(id));
        let run = turn(cx, &follower, &request.await?.run_id).await?;
        answers = run.question.is_some() && run.status == "interrupted";
        let reply = cx.can_show_and_ask().then(|| cx.prompt("> ")).flatten();
        let Some(reply) = reply.filter(|reply| !reply.is_empty() && reply != "/done") else {
            let answer = if answers { " --answer" } else { "" };
            return Ok(View::of(&run).next(format!(
                "projects profile setup -P {project} --thread {}{answer} -m TEXT",
                quote(&run.thread_id)
            )));
        };
        (thread, message) = (Some(run.thread_id), reply);
    }
}

async fn turn(cx: &Context, beakr: &Beakr, run_id: &str) -> Result<RunStatusResponse> {
    let (mut events, mut answer) = (runs::follow(beakr, run_id), Answer::default());
    while let Some(event) = events.try_next().await? {
        answer.push(&event);
        if event.type_.as_str() == "profile_update" {
            cx.out.note("The profile is saved.");
        }
    }
    let run = runs::finished(beakr, run_id, TURN_TIME).await?;
    answer.flush();
    run.answer.iter().for_each(|stored| answer.settle(stored));
    let asked = run
        .question
        .iter()
        .flat_map(|it| [it.text.clone()].into_iter().chain(it.options.iter().map(|option| format!("- {option}"))));
    cx.print(View::default().text(answer.text()).each(asked, View::text))?;
    runs::failure(&run).map_or(Ok(run), Err)
}
