//! Streams the agent's answer, and lists the sources that it cites.
//!
//! `cargo run -p beakr-sdk --example ask -- "When do we launch?"`

use std::time::Duration;

use beakr_sdk::{
    Beakr, Error, Result,
    flows::runs::{self, Answer},
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let question = std::env::args().nth(1).ok_or_else(|| Error::usage("Give a question."))?;
    let beakr = Beakr::from_env()?;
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
