//! `sync`, by one person.

use std::{collections::BTreeMap, fs, thread::sleep, time::Duration};

use beakr_sdk::text::hex;
use beakr_tests::{Answer, Mock};
use sha2::{Digest, Sha256};

use super::*;

/// The checksum of each file of the project, by its path.
pub(super) fn stored(api: &Api) -> BTreeMap<String, String> {
    let files = api.get("/v1/artifacts?limit=200");
    let pair = |file: &Value| (text(&file["metadata"]["path"]).into(), text(&file["checksum"]).into());
    files["data"].as_array().unwrap().iter().map(pair).collect()
}

pub(super) fn with(files: &[&str]) -> Sandbox {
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

#[test]
fn a_folder_keeps_its_options_until_they_are_reset() {
    let beakr = with(&["docs/a.md", "docs/pay/b.md", "docs/c.csv"]);
    beakr.run("folders create team").ok();
    beakr.run("sync docs --exclude pay --folder team").ok();
    beakr.run("sync docs").fails(0, "with --exclude pay, as saved");
    beakr.run("sync ./docs/ --exclude '*.csv'").ok();
    beakr.run("sync").ok();
    assert_eq!(paths(&beakr), ["team/docs/a.md", "team/docs/c.csv"]);
    beakr.run("sync docs --folder team --reset").ok();
    assert_eq!(paths(&beakr), ["team/docs/a.md", "team/docs/c.csv", "team/docs/pay/b.md"]);
}

#[test]
fn a_folder_is_taken_off_the_list_after_its_parent_has_gone() {
    let beakr = with(&["site/docs/a.md"]);
    beakr.run("sync site/docs").ok();
    fs::remove_dir_all(beakr.path("site")).unwrap();
    beakr.run("sync site/docs --stop").fails(0, "no longer covers");
    beakr.run("sync").exits(2);
}

#[test]
fn two_folders_of_one_name_leave_each_other_alone() {
    let beakr = with(&["web/docs/index.md", "web/docs/css.md", "app/docs/index.md", "lib/docs/api.md"]);
    beakr.run("sync web/docs").ok();
    for flags in ["", "--yes"] {
        beakr.run(&format!("sync app/docs {flags}")).fails(2, "--folder");
    }
    beakr.run("sync lib/docs --yes").ok();
    beakr.run("sync --yes").ok();
    assert_eq!(paths(&beakr), ["docs/api.md", "docs/css.md", "docs/index.md"]);
    assert_eq!(stored_text(&beakr, "docs/index.md"), "The text of web/docs/index.md.");
}

#[test]
fn transcripts_are_no_folders_files() {
    let beakr = with(&["conversations/minutes.md"]);
    beakr.write("chat.json", json!([{"role": "user", "content": "Pears suit loam."}]).to_string());
    beakr.run("conversations import --file chat.json --full-text --compound").ok();
    for flags in ["", "--yes", "--force --yes"] {
        beakr.run(&format!("sync conversations {flags}")).ok();
        assert_eq!(paths(&beakr).len(), 2);
    }
}

#[test]
fn secrets_stay_home_unless_they_are_named() {
    let secrets = ["id_rsa", "tls.key", "prod.env", "credentials.json", "terraform.tfstate", "db-secrets.yaml"];
    let beakr = with(&["d/keys.md", "d/secrets.md", "d/private/pay.md"]);
    secrets.iter().for_each(|name| _ = beakr.write(format!("d/{name}"), "made up"));
    beakr.write("d/old.txt", "-----BEGIN OPENSSH PRIVATE KEY-----\nmade up\n");
    beakr.write("d/manual.md", "A key opens with `-----BEGIN PRIVATE KEY-----`.");
    beakr.write("d/.beakrignore", "private/\n!secrets.md\n!*.key\n");
    #[cfg(unix)]
    for (link, target) in [("pay.md", "private/pay.md"), ("innocent.txt", "id_rsa")] {
        std::os::unix::fs::symlink(target, beakr.path("d").join(link)).unwrap();
    }
    for line in [
        "upload d --verbose",
        "sync d --verbose",
        "sync d --include '*' --verbose",
        "upload d --include '*.md' --include private --verbose",
    ] {
        let run = beakr.run(line).exits(0);
        assert_eq!(paths(&beakr), ["d/keys.md", "d/manual.md", "d/secrets.md"], "{line}");
        assert!(line.contains("*.md") || secrets.iter().all(|name| run.stderr.contains(name)), "{}", run.stderr);
    }
    beakr.run("upload d/tls.key --folder d").ok();
    beakr.run("sync d").fails(0, "the project has them: d/tls.key");
}

#[test]
fn what_was_kept_back_stays_so_wherever_the_folder_goes() {
    let beakr = with(&["site/docs/a.md", "site/docs/old.md"]);
    beakr.run("sync site/docs").ok();
    beakr.write("site/docs/pay.md", "Kept back.");
    fs::remove_file(beakr.path("site/docs/old.md")).unwrap();
    beakr.run("sync site/docs --exclude pay.md").fails(2, "--yes");
    beakr.run("projects create Other").ok();
    for line in ["sync --yes", "sync site/docs --stop", "sync site/docs", "sync site/docs -P Other"] {
        beakr.run(line).ok();
    }
    fs::rename(beakr.path("site"), beakr.path("moved")).unwrap();
    beakr.run("sync moved/docs").ok();
    assert_eq!(count(&beakr, "files WHERE name = 'pay.md'"), 0);
}

#[test]
fn edited_files_move_by_name_or_heading_and_a_template_makes_no_move() {
    let beakr = machine();
    let write = |path: &str, title: &str, more: &str| {
        beakr.write(path, format!("# {title}\n\nThe long opening that every one of these records has.\n{more}"));
    };
    (0..60).for_each(|number| write(&format!("d/x/{number}.md"), &number.to_string(), ""));
    write("d/acme.md", "Acme", "");
    beakr.run("sync d").ok();
    fs::remove_dir_all(beakr.path("d")).unwrap();
    (0..60).for_each(|number| write(&format!("d/y/{number}.md"), "Record", "Edited."));
    write("d/bolt.md", "Bolt", "");
    assert_has(&beakr.run("sync d --yes").ok(), "d: 1 added, 60 moved, 1 deleted");
}
