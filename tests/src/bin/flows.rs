//! The flows that `scripts/bench/features.sh` times, in the project that it has made.
//!
//! It prints their names, and then runs each one that a line of its input names, saying whether the result is right.

use std::{env, io, time::Duration};

use beakr_sdk::{
    Beakr, Result,
    flows::{
        card_files::CardFolder,
        cards::{self, Editable, NewRow},
        citations::Evidence,
        ctx,
        download::Download,
        facts::Card,
        pages, remember, search,
        sync::Folder,
        tree::{self, Tree},
        upload::Upload,
    },
};

const FLOWS: &str = "read:search read:ctx read:page read:facts read:editable read:stale read:file_id read:download \
    bulk:tree bulk:sync_plan bulk:card_folder write:upload write:remember write:new_row";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Ok([project, question, file]) = <[_; 3]>::try_from(Vec::from_iter(env::args().skip(1))) else {
        return Err(beakr_sdk::Error::usage("Give a project's id, a question and a file's path."));
    };
    let beakr = Beakr::from_env()?;
    println!("{FLOWS}");
    for flow in io::stdin().lines().map_while(io::Result::ok) {
        match run(&beakr, &flow, [&project, &question, &file]).await {
            Ok(is_right) => println!("{is_right}"),
            Err(error) => println!("FAILED {:?}", error.message()),
        }
    }
    Ok(())
}

async fn run(beakr: &Beakr, flow: &str, [project, question, file]: [&str; 3]) -> Result<bool> {
    let hub = async || pages::exact(beakr, "Hub", Some(project)).await;
    Ok(match flow {
        "search" => !search::search(beakr, &search::Search::new(question)).await?.documents.is_empty(),
        "ctx" => !ctx::ctx(beakr, &ctx::Request::new(question)).await?.passages.is_empty(),
        "page" => hub().await?.title == "Hub",
        "facts" => !Card::facts(beakr, &hub().await?.id).await?.lines.is_empty(),
        "editable" => Editable::open(beakr, &hub().await?.id).await?.text().contains("fact 21"),
        "stale" => !cards::stale(beakr, Some(project)).await?.is_empty(),
        "file_id" => !tree::file_id(beakr, file, Some(project)).await?.is_empty(),
        "download" => Download::of(file).to("downloaded").save(beakr).await.is_ok(),
        "tree" => !Tree::load(beakr, project, None).await?.files_below(beakr, "docs").await?.is_empty(),
        "sync_plan" => Folder::new("docs", project)?.plan(beakr).await?.preview().unchanged > 0,
        "card_folder" => !CardFolder::new("../cards", project)?.sync(beakr).await?.changes.is_empty(),
        "upload" => {
            let mut report = Upload::to(project).bytes("order.md", "Acme buys the Pro tier.\n").send(beakr).await?;
            report.wait_indexed(beakr, Duration::from_secs(60), |_| {}).await?;
            report.check().is_ok()
        }
        "remember" => remember::remember(beakr, Some(project), "Acme pays in May.", None).await?.id.is_some(),
        "new_row" => {
            let fact = NewRow::fact("tier", "Pro", Evidence::lines("order.md", 1..=1)).because("It is in the order");
            fact.in_project(project).propose(beakr, "Card 6").await?.accept(beakr).await.is_ok()
        }
        _ => false,
    })
}
