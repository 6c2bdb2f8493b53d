//! Scores how well an installation remembers: compounding, corrections, false completeness, handoff and onboarding.
//!
//! With `BEAKR_API_KEY` and `BEAKR_BASE_URL` it runs against that sandbox. Otherwise it serves a scratch local
//! engine with the binary in `BEAKR_BIN`. `--dry-run` checks the scoring and contacts nothing.

mod agent;
mod cases;
mod check;
mod suites;

use std::{
    env,
    io::{BufRead, BufReader},
    process::{Child, Command, ExitCode, Stdio},
};

use beakr_sdk::{Beakr, Error, Result, text};
use serde_json::Value;
use suites::Suite;
use tempfile::TempDir;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let outcome = match &arguments[..] {
        [] => run().await,
        [flag] if flag == "--dry-run" => check_scoring(),
        _ => Err(Error::usage("The only argument is --dry-run.")),
    };
    outcome.inspect_err(|error| eprintln!("Error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn run() -> Result<()> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    match (variable("BEAKR_API_KEY"), variable("BEAKR_BASE_URL")) {
        (Some(key), _) if !key.starts_with("bk_test_") => {
            let error = Error::usage("The suites write made-up facts, so they take only a sandbox key.");
            Err(error.with_fix("set BEAKR_API_KEY to a bk_test_ key, or unset it to use the local engine"))
        }
        (Some(key), Some(url)) => score(&Beakr::builder().base_url(url).api_key(key).build()?).await,
        (Some(_), None) => Err(Error::usage("A sandbox key needs the sandbox's address in BEAKR_BASE_URL.")),
        (None, _) => {
            let (_engine, beakr) = LocalEngine::serve(&variable("BEAKR_BIN").unwrap_or("beakr".into()))?;
            score(&beakr).await
        }
    }
}

async fn score(beakr: &Beakr) -> Result<()> {
    println!("| Suite | Passed | Of |\n|---|---|---|");
    for suite in Suite::ALL {
        let project = beakr.projects().create(format!("Memory {} {:08x}", suite.name(), fastrand::u32(..))).await?;
        let answers = suite.answers(beakr, &project.id).await;
        beakr.projects().delete(&project.id).await?;
        let (checks, mut passed) = (suite.checks(), 0);
        for (check, answer) in checks.iter().zip(answers?) {
            if check.passes(&answer) {
                passed += 1;
            } else {
                eprintln!("{}: missed \"{}\": {}", suite.name(), check.name, text::printable(&text::one_line(&answer)));
            }
        }
        println!("| {} | {passed} | {} |", suite.name(), checks.len());
    }
    Ok(())
}

fn check_scoring() -> Result<()> {
    check::verify_questions()?;
    for suite in Suite::ALL {
        let checks = suite.checks();
        checks.iter().try_for_each(check::Check::verify)?;
        println!("{}: {} checks can tell right from wrong; nothing was asked", suite.name(), checks.len());
    }
    Ok(())
}

/// `beakr local serve` over a scratch home, stopped on drop.
struct LocalEngine {
    child: Child,
    _home: TempDir,
}

impl LocalEngine {
    fn serve(binary: &str) -> Result<(Self, Beakr)> {
        let home = tempfile::tempdir().map_err(|cause| Error::io("create", env::temp_dir(), cause))?;
        let mut command = Command::new(binary);
        command.args(["local", "serve", "--port", "0", "--json"]).stdout(Stdio::piped());
        command.env("BEAKR_HOME", home.path()).env("BEAKR_NO_UPDATE_CHECK", "1");
        let mut engine = Self { child: command.spawn().map_err(|cause| Error::io("run", binary, cause))?, _home: home };
        let line = engine.child.stdout.as_mut().and_then(|out| BufReader::new(out).lines().next()?.ok());
        let address: Value = serde_json::from_str(&line.unwrap_or_default()).unwrap_or_default();
        let (url, key) = (address["url"].as_str().zip(address["api_key"].as_str()))
            .ok_or_else(|| Error::failed("The local engine did not print its address."))?;
        Ok((engine, Beakr::builder().base_url(url).api_key(key).build()?))
    }
}

impl Drop for LocalEngine {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
