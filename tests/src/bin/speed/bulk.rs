//! What size costs: many files, many rows, a large contract.

use std::{env, fs, path::Path, time::Duration};

use beakr_sdk::{Beakr, Result, models::UploadCompletePart};
use beakr_tests::{Answer, ID, Mock, Sandbox, sample_with};
use serde_json::{Value, json};

use crate::{
    Programs, Row,
    measure::{interleaved, peak_memory, run, timed},
};

const FILES: usize = 1000;

pub fn upload(programs: &Programs) -> Vec<Row> {
    let mock = Mock::start();
    let storage = format!("{}/storage", mock.url());
    mock.reply("PUT /storage", Answer::raw(200, "text/plain", "").header("etag", "\"1\""));
    mock.reply("GET /v1/folders", json!({"data": []})).reply("GET /v1/artifacts", json!({"data": []}));
    mock.reply(
        "POST /v1/uploads/{upload_id}/parts",
        json!({"upload_id": ID, "parts": [sample_with("UploadPartUrl", json!({"url": storage}))]}),
    );
    let each = |body: &Value, entry: &dyn Fn(&Value) -> Value| {
        body["files"].as_array().unwrap().iter().map(|file| entry(&file["path"])).collect::<Value>()
    };
    mock.handle("POST /v1/bulk/prepare", move |request| {
        let uploads = each(&request.body, &|path| json!({"path": path, "key": path, "url": storage, "headers": {}}));
        sample_with("BulkPrepareResponse", json!({"uploads": uploads})).into()
    });
    mock.handle("POST /v1/bulk/complete", move |request| {
        let artifacts = each(&request.body, &|path| sample_with("CreatedArtifactOut", json!({"path": path})));
        sample_with("BulkCompleteResponse", json!({"artifacts": artifacts})).into()
    });
    mock.delay(Duration::from_millis(20));
    let sandbox = Sandbox::new(&programs.beakr).api(&mock);
    let content = |file: usize| format!("# Note {file}\n\n{}", "Some words. ".repeat(80));
    (0..FILES).for_each(|file| _ = sandbox.write(format!("notes/{}/{file}.md", file % 10), content(file)));

    let ours = run(&mut sandbox.command(&format!("upload notes -P {ID} --quiet"))) / 1000.0;
    assert_eq!(mock.sent("PUT /storage").len(), FILES);
    let requests = mock.requests().len();
    let (runtime, beakr) = (tokio::runtime::Runtime::new().unwrap(), mock.client());
    let sequence =
        timed(|| (0..FILES).for_each(|file| runtime.block_on(five_requests(&beakr, content(file))).unwrap())) / 1000.0;
    vec![Row {
        work: "1,000 small files, 20 ms added to each request",
        ours: format!("{ours:.1} s, {requests} requests"),
        peer: format!("one at a time, 5 requests a file: {sequence:.0} s"),
        result: format!("{:.0}x faster", sequence / ours),
    }]
}

/// The Python client's requests for one file. Its released version has no `upload` to run instead.
async fn five_requests(beakr: &Beakr, content: String) -> Result<()> {
    let id = beakr.uploads().create(ID, "note.md", content.len() as i64).await?.id;
    beakr.uploads().get(&id).await?;
    let url = beakr.uploads().part_urls(&id, [1]).await?.parts.remove(0).url.parse().unwrap();
    beakr.transport().pool().client(&url)?.put(url.clone()).body(content).send().await.unwrap();
    beakr.uploads().complete(&id).parts([UploadCompletePart::new("1", 1)]).await.map(drop)
}

pub fn rows(programs: &Programs) -> Vec<Row> {
    let [few, many] = [10_000, 100_000].map(|count| {
        let mock = Mock::start();
        let row = sample_with("ArtifactOut", json!({"title": "NUMBER", "description": "Some words. ".repeat(20)}));
        let row = row.to_string();
        mock.handle("GET /v1/artifacts", move |request| {
            let next = request.query("cursor").map_or(0, |cursor| cursor.parse().unwrap()) + 200;
            // A list whose pages never change is refused as endless.
            let page = Vec::from_iter((next - 200..next).map(|at| row.replace("NUMBER", &at.to_string()))).join(",");
            Answer::raw(
                200,
                "application/json",
                format!(r#"{{"data": [{page}], "has_more": {}, "next_cursor": "{next}"}}"#, next < count),
            )
        });
        let sandbox = Sandbox::new(&programs.beakr).api(&mock);
        let peak = peak_memory(&sandbox, &sandbox.command("files ls --all --output jsonl"));
        assert_eq!(mock.requests().len() * 200, count);
        peak
    });
    vec![Row {
        work: "100,000 rows with `--all --output jsonl`",
        ours: format!("{many:.1} MiB"),
        peer: format!("10,000 rows: {few:.1} MiB"),
        result: format!("{:.2}x", many / few),
    }]
}

pub fn generate(programs: &Programs) -> Vec<Row> {
    let Some(contract) = env::var_os("OXIDE_CONTRACT") else {
        eprintln!("Skipped generating an SDK: OXIDE_CONTRACT is not set.");
        return Vec::new();
    };
    let scratch = tempfile::tempdir().unwrap();
    let out = scratch.path().join("sdk");
    // progenitor runs rustfmt, so these two keep the real PATH.
    let generate = |program: &Path, words: [&str; 3], rest: &[&str]| {
        _ = fs::remove_dir_all(&out);
        run(std::process::Command::new(program).args(&words[..2]).arg(&contract).arg(words[2]).arg(&out).args(rest))
            / 1000.0
    };
    let [ours, progenitor] = interleaved(
        5,
        [&mut || generate(&programs.codegen, ["emit", "--contract", "--out"], &[]), &mut || {
            generate(
                &programs.progenitor,
                ["progenitor", "--input", "--output"],
                &["--name", "oxide", "--version", "0.1.0", "--interface", "builder"],
            )
        }],
    );
    vec![Row {
        work: "Generating an SDK from Oxide's contract",
        ours: format!("{ours:.2} s"),
        peer: format!("progenitor {progenitor:.1} s"),
        result: format!("{:.1}x faster", progenitor / ours),
    }]
}
