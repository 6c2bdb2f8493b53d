//! Uploads a folder to a new project, waits for it to be indexed, and finds passages in it.
//!
//! `cargo run -p beakr-sdk --example search -- docs "How are retries handled?"`

use std::time::Duration;

use beakr_sdk::{
    Beakr, Error, Result,
    flows::{ctx, upload::Upload},
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let [_, folder, question] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err(Error::usage("Give a folder and a question."));
    };
    let beakr = Beakr::from_env()?;
    let project = beakr.projects().create("Search example").description("Made by the SDK's example").await?;

    let mut report = Upload::to(&project.id).path(folder).send(&beakr).await?;
    report.wait_indexed(&beakr, Duration::from_secs(600), |file| println!("{} {}", file.outcome, file.path)).await?;
    report.check()?;

    let found = beakr.documents().search(question).project_id(&project.id).limit(3).await?;
    for passage in found.results.iter().flatten().flat_map(ctx::passages) {
        println!("\n{}\n{}", passage.path, passage.text);
    }
    Ok(())
}
