//! Streams the agent's answer, and lists the sources that it cites. An installation with no agent,
//! such as the local engine, is asked to research the question instead.
//!
//! `cargo run -p beakr-sdk --example ask -- "When do we launch?"`

use std::time::Duration;

use beakr_sdk::{
    Beakr, Error, Result, api,
    flows::{
        installation::Installation,
        runs::{self, Answer},
    },
    render::{self, Detail},
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let question = std::env::args().nth(1).ok_or_else(|| Error::usage("Give a question."))?;
    let beakr = Beakr::from_env()?;
    if !Installation::load(&beakr, None).await.serves(&api::runs::START) {
        let reply = beakr.knowledge().research().query(question).raw().await?.json()?;
        println!("{}", render::research(&reply, Detail::default()));
        return Ok(());
    }
    let started = runs::ask(&beakr, &question, &[]).mode("quick").await?;

    let (mut events, mut answer) = (runs::follow(&beakr, &started.run_id), Answer::default());
    while let Some(event) = events.try_next().await? {
        print!("{}", answer.push(&event));
    }
    println!("{}", answer.flush());
    for citation in answer.citations() {
        println!("[{}] {}", citation.number, citation.title);
    }

    // The events end when the run does, whether or not it went well.
    let run = runs::finished(&beakr, &started.run_id, Duration::from_secs(600)).await?;
    runs::failure(&run).map_or(Ok(()), Err)
}
