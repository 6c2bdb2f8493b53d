//! Skills on disk: adding, downloading and two-way sync.

use std::sync::{Arc, Mutex};

use beakr_tests::{Answer, ID, Mock, sample_with};
use serde_json::{Value, json};

use crate::sandbox;

const BUNDLE: &str = "/v1/skills/{skill_id}/bundle";

/// A library with one skill of the caller's own, whose files a test can change.
fn library(files: Value) -> (Mock, Arc<Mutex<Value>>) {
    let (mock, files) = (Mock::start(), Arc::new(Mutex::new(files)));
    let bundle = |files: &Value| {
        let digest =
            files.to_string().bytes().fold(0u64, |digest, byte| digest.wrapping_mul(31).wrapping_add(byte.into()));
        sample_with(
            "SkillBundleOut",
            json!({"slug": "plates", "files": files, "files_sha256": format!("{digest:064x}")}),
        )
    };
    mock.reply("GET /v1/skills", json!({"data": [sample_with("SkillOut", json!({"slug": "plates"}))]}));
    mock.reply(
        "GET /v1/skills/{skill_id}",
        sample_with("SkillDetailOut", json!({"slug": "plates", "files": {"SKILL.md": "Read plates."}})),
    );
    let (read, written) = (files.clone(), files.clone());
    mock.handle(&format!("GET {BUNDLE}"), move |_| bundle(&read.lock().unwrap()).into());
    mock.handle(&format!("PUT {BUNDLE}"), move |request| {
        let mut files = written.lock().unwrap();
        if request.body.get("expected_sha256").is_some_and(|expected| *expected != bundle(&files)["files_sha256"]) {
            return Answer::error(409, "skill_conflict", "Changed.");
        }
        *files = request.body["files"].clone();
        bundle(&files).into()
    });
    (mock, files)
}

#[test]
fn sync_copies_one_sided_changes_and_never_overwrites_a_conflict() {
    let (mock, remote) = library(json!({"SKILL.md": "one", "scripts/a.py": "a"}));
    let beakr = sandbox().api(&mock);
    let main = beakr.home(".claude/skills/plates/SKILL.md");
    let sync = |flags: &str| beakr.run(&format!("skills sync -t claude --jq .[].action {flags}"));

    assert_eq!(sync("--dry-run").ok(), "pull\n");
    assert!(!main.exists());
    assert_eq!([sync("").ok(), sync("").ok()], ["pull\n", "unchanged\n"]);

    beakr.write(&main, "two");
    assert_eq!([sync("-d pull").ok(), sync("").ok()], ["skipped\n", "push\n"]);
    assert_eq!(*remote.lock().unwrap(), json!({"SKILL.md": "two", "scripts/a.py": "a"}));

    *remote.lock().unwrap() = json!({"SKILL.md": "three"});
    assert_eq!(sync("").ok(), "pull\n");
    assert!(!beakr.home(".claude/skills/plates/scripts/a.py").exists());

    *remote.lock().unwrap() = json!({"SKILL.md": "theirs"});
    beakr.write(&main, "mine");
    assert_eq!(sync("").fails(5, "changed on both sides").stdout, "conflict\n");
    assert_eq!((beakr.read(&main), remote.lock().unwrap()["SKILL.md"].clone()), ("mine".into(), json!("theirs")));
    sync("--force").fails(2, "which side wins");
    assert_eq!(sync("--force -d pull").ok(), "pull\n");
    assert_eq!(beakr.read(&main), "theirs");
    assert_eq!(beakr.run("skills ls -j").json()[0]["local"], json!({"claude": true, "codex": false}));
}

#[test]
fn sync_adds_a_skill_that_is_only_on_disk_but_never_our_own() {
    let (mock, _) = library(json!({"SKILL.md": "one"}));
    let beakr = sandbox().api(&mock);
    beakr.write(beakr.home(".codex/skills/new/SKILL.md"), "new");
    beakr.write(beakr.home(".codex/skills/beakr/SKILL.md"), "ours");
    beakr.run("skills sync -d push -t codex").ok();
    assert_eq!(mock.only("POST /v1/skills").body, json!({"files": {"SKILL.md": "new"}, "slug_hint": "new"}));
}

#[test]
fn a_download_stays_in_its_folder_and_keeps_your_edits() {
    let (mock, remote) = library(json!({"SKILL.md": "one"}));
    let beakr = sandbox().api(&mock);
    assert_eq!(beakr.run("skills show plates").ok(), "Read plates.\n");
    beakr.run("skills download plates ./").ok();
    beakr.run("skills download plates --zip").ok();
    assert_eq!([beakr.read("plates/SKILL.md"), beakr.read("plates.zip")], ["one", "sample"]);
    beakr.write("plates/SKILL.md", "edited");
    beakr.run("skills download plates").fails(5, "--force");
    *remote.lock().unwrap() = json!({"SKILL.md": "two", "z/../../escaped": "x"});
    beakr.run("skills download plates --force").fails(1, "outside its folder");
    assert_eq!((beakr.read("plates/SKILL.md"), beakr.path("escaped").exists()), ("edited".into(), false));
}

#[test]
fn add_sends_the_text_of_a_folder_or_a_zip() {
    let (mock, _) = library(json!({}));
    let beakr = sandbox().api(&mock);
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in
        [("mine/SKILL.md", "\u{feff}a\r\nb"), ("mine/.env", "secret"), ("mine/scripts/run.sh", "run")]
    {
        beakr.write(name, content);
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, content.as_bytes()).unwrap();
    }
    beakr.write("mine.zip", zip.finish().unwrap().into_inner());
    for path in ["./mine", "mine.zip"] {
        mock.clear();
        beakr.run(&format!("skills add {path}")).ok();
        assert_eq!(
            mock.only("POST /v1/skills").body,
            json!({"visibility": "private", "files": {"SKILL.md": "a\nb", "scripts/run.sh": "run"}})
        );
    }
    beakr.write("mine/logo.png", [0x89, 0, 0xff]);
    beakr.run("skills add mine").fails(2, "logo.png");
    beakr.write("other/skill.md", "a");
    beakr.run("skills add other").fails(2, "rename skill.md to SKILL.md");
    beakr.run(&format!("skills edit {ID} -f other/skill.md")).ok();
    assert_eq!(mock.only(&format!("PUT {BUNDLE}")).body, json!({"replace": false, "files": {"SKILL.md": "a"}}));
}

#[test]
fn a_skills_secrets_stay_home() {
    let (mock, remote) = library(json!({"SKILL.md": "one"}));
    let beakr = sandbox().api(&mock);
    beakr.run("skills sync -t codex").ok();
    for skill in ["plates", "new"] {
        for name in ["SKILL.md", "id_rsa", "scripts/prod.env", "credentials.json"] {
            beakr.write(beakr.home(&format!(".codex/skills/{skill}/{name}")), "two");
        }
    }
    beakr.run("skills sync -t codex").fails(0, "scripts/prod.env");
    assert_eq!(*remote.lock().unwrap(), json!({"SKILL.md": "two"}));
    assert_eq!(mock.only("POST /v1/skills").body["files"], json!({"SKILL.md": "two"}));
}
