//! `sync`, once and watching.

use std::{collections::BTreeMap, fs, thread::sleep, time::Duration};

use beakr_sdk::text::hex;
use beakr_tests::{Answer, Mock};
use sha2::{Digest, Sha256};

use super::*;

/// The checksum of each file of the project, by its path.
fn stored(api: &Api) -> BTreeMap<String, String> {
    let files = api.get("/v1/artifacts?limit=200");
    let pair = |file: &Value| (text(&file["metadata"]["path"]).into(), text(&file["checksum"]).into());
    files["data"].as_array().unwrap().iter().map(pair).collect()
}

fn paths(beakr: &Sandbox) -> Vec<String> {
    let mut paths: Vec<_> = beakr.run("files ls --jq .[].metadata.path").ok().lines().map(Into::into).collect();
    paths.sort();
    paths
}

fn with(files: &[&str]) -> Sandbox {
    let beakr = machine();
    files.iter().for_each(|path| _ = beakr.write(path, format!("The text of {path}.")));
    beakr
}

#[test]
fn a_folder_that_upload_put_there_is_taken_over_and_nothing_beside_it() {
    let beakr = with(&["docs/a.md", "docs/b.md", "docs/old/c.md", "docs/same.md", "docs2/d.md", "top.md"]);
    beakr.run("upload docs docs2 top.md").ok();
    beakr.write("docs/a.md", "Changed.");
    beakr.write("docs/new.md", "New.");
    beakr.write("docs/a.md~", "The old text, in an editor's backup.");
    fs::create_dir(beakr.path("docs/sub")).unwrap();
    fs::rename(beakr.path("docs/b.md"), beakr.path("docs/sub/b.md")).unwrap();
    fs::remove_file(beakr.path("docs/old/c.md")).unwrap();
    fs::remove_dir_all(beakr.path("docs2")).unwrap();
    let plan = "updated\tdocs/a.md\nadded\tdocs/new.md\ndeleted\tdocs/old/\ndeleted\tdocs/old/c.md\n\
                moved\tdocs/sub/b.md\tfrom=docs/b.md\ndocs: 1 added, 1 updated, 1 moved, 1 deleted, 1 unchanged.\n";
    let before = paths(&beakr);
    assert_eq!(beakr.run("sync docs --dry-run").ok(), plan);
    beakr.run("sync docs").fails(2, "docs/old/c.md").fails(2, "--yes");
    beakr.run("sync docs --yes --read-only").fails(2, "read-only");
    beakr.run("sync").fails(2, "beakr sync DIR");
    assert_eq!(paths(&beakr), before);

    assert_eq!(beakr.run("sync docs/ --yes").ok(), plan);
    assert_eq!(paths(&beakr), ["docs/a.md", "docs/new.md", "docs/same.md", "docs/sub/b.md", "docs2/d.md", "top.md"]);
    assert_eq!(beakr.run("folders ls --jq .[].path").ok(), "docs\ndocs/sub\ndocs2\n");
    assert_eq!(beakr.run("files versions docs/a.md --jq length").ok(), "2\n");
    assert_eq!(beakr.run("sync").ok(), "docs: 4 unchanged.\n");
    beakr.run("sync docs --stop").ok();
    beakr.run("sync").exits(2);
}

#[test]
fn a_file_takes_the_place_of_a_folder_that_a_killed_run_had_emptied() {
    let beakr = with(&["d/a.md", "d/b/c.md"]);
    beakr.run("sync d").ok();
    beakr.run("files rm d/b/c.md --yes").ok();
    fs::remove_dir_all(beakr.path("d/b")).unwrap();
    beakr.write("d/b", "Now a file.");
    beakr.run("sync d --yes").ok();
    assert_eq!(paths(&beakr), ["d/a.md", "d/b"]);
}

#[test]
fn a_missing_or_empty_folder_deletes_nothing() {
    let beakr = with(&["docs/a.md"]);
    beakr.run("sync docs").ok();
    fs::remove_file(beakr.path("docs/a.md")).unwrap();
    beakr.write("docs/.keep", "hidden");
    beakr.run("sync docs --yes").fails(1, "no files to sync");
    fs::remove_dir_all(beakr.path("docs")).unwrap();
    beakr.run("sync --yes").fails(4, "docs");
    assert_eq!(paths(&beakr), ["docs/a.md"]);
}

#[test]
fn what_a_pattern_leaves_out_and_what_remember_wrote_stay() {
    let beakr = with(&["notes/a.md", "notes/b.csv", "notes/c.csv", "notes/secret.md", "notes/emptied.md"]);
    beakr.run("sync notes").ok();
    let note = beakr.run("remember Kept --jq .path").ok();
    fs::remove_file(beakr.path("notes/c.csv")).unwrap();
    beakr.write("notes/.beakrignore", "secret.md");
    beakr.write("notes/emptied.md", "");
    beakr.run("sync notes --exclude '*.csv' --yes").fails(0, "Left in the project");
    beakr.run("sync --yes").ok();
    assert_eq!(paths(&beakr), ["notes/a.md", "notes/b.csv", "notes/c.csv", note.trim()]);
}

#[test]
fn where_uploads_keep_no_versions_the_old_copy_goes() {
    let mock = Mock::start();
    let store = beakr_tests::Store::on(&mock);
    let beakr = sandbox().api(&mock).env("BEAKR_PROJECT_ID", beakr_tests::ID);
    mock.reply("DELETE /v1/artifacts/{artifact_id}", Answer::raw(204, "text/plain", ""));
    beakr.write("docs/a.md", "Old.");
    beakr.run("sync docs").ok();
    beakr.write("docs/a.md", "New.");
    beakr.run("sync docs").fails(0, "keeps no versions");
    assert_eq!(store.content("docs/a.md"), "New.");
    assert!(mock.only("DELETE /v1/artifacts/{artifact_id}").path.ends_with("000000000000"));
}

#[test]
fn after_any_changes_and_kills_the_project_matches_the_folder() {
    let (beakr, mut random) = (with(&["d/anchor.md"]), fastrand::Rng::with_seed(16));
    let (server, mut expected) =
        (Server::start(&beakr), BTreeMap::from([("d/anchor.md".to_owned(), beakr.read("d/anchor.md"))]));
    for round in 0..8 {
        for change in 0..6 {
            // With so few names, a file and a folder keep taking each other's place.
            let depth = random.usize(1..4);
            let path = (0..depth)
                .fold("d".to_owned(), |path, _| format!("{path}/{}", random.choice(["a", "b", "é c"]).unwrap()));
            let source =
                random.choice(expected.keys().skip_while(|it| *it == "d/anchor.md").cloned().collect::<Vec<_>>());
            let moved = source.filter(|it| it != "d/anchor.md" && random.bool()).and_then(|it| expected.remove(&it));
            expected
                .retain(|other, _| !other.starts_with(&format!("{path}/")) && !path.starts_with(&format!("{other}/")));
            match random.u8(..4) {
                0 => _ = expected.remove(&path),
                _ => _ = expected.insert(path, moved.unwrap_or(format!("Text {round}.{change}"))),
            }
        }
        fs::remove_dir_all(beakr.path("d")).unwrap();
        expected.iter().for_each(|(path, text)| _ = beakr.write(path, text));
        let mut killed = beakr.command("sync d --yes --quiet").spawn().unwrap();
        sleep(Duration::from_millis(random.u64(..300)));
        killed.kill().unwrap();
        killed.wait().unwrap();

        beakr.run("sync d --yes").ok();
        let sums = expected.iter().map(|(path, text)| (path.clone(), hex(Sha256::digest(text))));
        assert_eq!(stored(&server.api), sums.collect(), "round {round}");
        for folder in each(&server.api.get("/v1/folders?limit=200")["data"], "path") {
            assert!(beakr.path(folder).is_dir(), "{folder} is left in round {round}");
        }
    }
}

/// The lines of a stream. A silence that only a hang explains ends them.
fn as_they_come(stream: Option<impl Read + Send + 'static>) -> impl Iterator<Item = String> {
    let (sender, lines) = std::sync::mpsc::channel();
    std::thread::spawn(move || BufReader::new(stream.unwrap()).lines().try_for_each(|line| sender.send(line.unwrap())));
    std::iter::from_fn(move || lines.recv_timeout(Duration::from_secs(60)).ok())
}

#[test]
fn a_watch_follows_saves_by_rename_and_deletes_only_what_it_saw_vanish() {
    let beakr = with(&["docs/a.md", "docs/sub/b.md", "docs/theirs.md"]);
    let server = Server::start(&beakr);
    beakr.run("upload docs").ok();
    fs::remove_file(beakr.path("docs/theirs.md")).unwrap();
    let mut child = beakr.command("sync docs --watch").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut lines, mut notes) = (as_they_come(child.stdout.take()), as_they_come(child.stderr.take()));
    let _stopped_when_dropped = Server { child, api: server.api.clone() };
    let mut round = || {
        let changes = lines.by_ref().take_while(|line| !line.starts_with("docs: "));
        changes.collect::<Vec<_>>().join("\n")
    };
    assert_eq!(round(), "");

    beakr.write("docs/a.md.tmp", "Sixteen weeks.");
    fs::rename(beakr.path("docs/a.md"), beakr.path("docs/a.md~")).unwrap();
    fs::rename(beakr.path("docs/a.md.tmp"), beakr.path("docs/a.md")).unwrap();
    assert_eq!(round(), "updated\tdocs/a.md");
    assert_has(&beakr.run("research 'how many weeks?'").ok(), "Sixteen weeks.");

    fs::rename(beakr.path("docs/sub"), beakr.path("docs/other")).unwrap();
    assert_eq!(round(), "moved\tdocs/other/b.md\tfrom=docs/sub/b.md\ndeleted\tdocs/sub/");

    fs::rename(beakr.path("docs"), beakr.path("away")).unwrap();
    assert!(notes.any(|note| note.contains("Still watching")));
    beakr.write("away/c.md", "Added while it was away.");
    fs::rename(beakr.path("away"), beakr.path("docs")).unwrap();
    assert_eq!(round(), "added\tdocs/c.md");
    fs::remove_file(beakr.path("docs/c.md")).unwrap();
    assert_eq!(round(), "deleted\tdocs/c.md");
    assert_eq!(stored(&server.api).into_keys().collect::<Vec<_>>(), ["docs/a.md", "docs/other/b.md", "docs/theirs.md"]);
}

/// Windows does not let a folder be renamed while one inside it is watched.
#[cfg(unix)]
#[test]
fn a_watch_notices_that_a_folder_above_was_replaced() {
    let beakr = with(&["site/docs/a.md"]);
    let server = Server::start(&beakr);
    let mut child =
        beakr.command("sync site/docs --watch").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = as_they_come(child.stdout.take());
    let _stopped_when_dropped = Server { child, api: server.api.clone() };
    assert!(lines.any(|line| line.starts_with("docs: ")));

    beakr.write("next/docs/a.md", "The second edition.");
    fs::rename(beakr.path("site"), beakr.path("previous")).unwrap();
    fs::rename(beakr.path("next"), beakr.path("site")).unwrap();
    assert_eq!(lines.next().as_deref(), Some("updated\tdocs/a.md"));
}
