//! A file keeps its identity when it is renamed, unreadable for a while, or removed by a sync.

use std::fs;

use super::{space::holds, *};

const PLAN: &str = "# Plan\n\nThe xqzword is rowan.\n\nIt grows on the north slope, where little else does.\n";

fn synced() -> Sandbox {
    let beakr = machine();
    beakr.write("docs/keep.md", "Kept.");
    for text in ["# Plan\n\nThe xqzold one.\n", PLAN] {
        beakr.write("docs/plan.md", text);
        beakr.run("sync docs").ok();
    }
    beakr
}

fn remove(beakr: &Sandbox) {
    fs::remove_file(beakr.path("docs/plan.md")).unwrap();
    beakr.run("sync docs --yes").ok();
}

/// Accepts every proposal that waits.
fn accept_all(beakr: &Sandbox) {
    for pending in beakr.run("kb proposals ls --json").json().as_array().unwrap().iter().rev() {
        beakr.run(&format!("kb proposals accept {} --reviewed-hash {}", pending["id"], pending["content_hash"])).ok();
    }
}

#[test]
fn a_removed_file_leaves_every_search_and_returns_whole() {
    let beakr = synced();
    let ids = || {
        ["files show docs/plan.md --jq .id", "kb ls --jq '.[] | select(.title == \"Plan\") | .id'"]
            .map(|line| beakr.run(line).ok())
    };
    let before = ids();
    beakr.run("kb propose create --mine -t Trees -c 'A card.' --accept --yes").ok();
    accept(&beakr, "kb add-fact Trees --attribute slope --value north --evidence docs/plan.md:5");
    remove(&beakr);
    for line in [
        "research xqzword",
        "search xqzword",
        "ctx xqzword",
        "kb sections xqzword",
        "kb grep xqzword",
        "kb search xqzword",
        "documents grep xqzword",
        "documents search xqzword",
        "documents ls docs",
        "kb ls --json",
        "files ls",
        "context",
    ] {
        let said = beakr.run(line).stdout;
        assert!(!said.contains("rowan") && !said.contains("Plan") && !said.contains("plan.md"), "{line}: {said}");
    }
    assert_eq!(beakr.run("files trash ls --jq .[].path").ok(), "docs/plan.md\n");
    assert_eq!(beakr.run("kb stale --jq length").ok(), "1\n");

    beakr.write("docs/plan.md", PLAN);
    assert_eq!(beakr.run("sync docs --dry-run").ok(), beakr.run("sync docs").ok());
    assert_eq!((ids(), beakr.run("files versions plan.md --jq length").ok()), (before, "2\n".into()));
    assert_has(&beakr.run("research xqzword").ok(), "rowan");
    assert_eq!(beakr.run("kb stale --jq length").ok(), "0\n");

    remove(&beakr);
    beakr.run("files trash restore plan.md").ok();
    assert_eq!(stored_text(&beakr, "docs/plan.md"), PLAN);
}

#[test]
fn what_is_deleted_by_name_or_by_age_leaves_no_copy() {
    for line in ["files trash empty --yes", "files rm docs/plan.md --yes", "folders rm docs --yes", "whoami"] {
        let beakr = synced();
        remove(&beakr);
        assert!(holds(&beakr, "xqzold"));
        if line == "whoami" {
            let age = |days: u32| {
                let sql = format!("UPDATE files SET updated_at = strftime('%FT%T.000000Z', 'now', '-{days} days')");
                rusqlite::Connection::open(beakr.home(DATABASE)).unwrap().execute(&sql, []).unwrap();
            };
            age(29);
            assert_eq!(beakr.run("files trash ls --jq length").ok(), "1\n");
            age(31);
        }
        beakr.run(line).ok();
        eventually(|| count(&beakr, "removed_files") + count(&beakr, "erased") == 0 && !holds(&beakr, "xqz"));
    }
}

#[test]
fn a_rename_keeps_the_file_its_page_and_what_waits_for_that() {
    let beakr = synced();
    let id = beakr.run("files show plan.md --jq .id").ok();
    beakr.run("kb propose move Keep --title Retained --accept --yes").ok();
    beakr.run("kb propose archive Retained --accept --yes").ok();
    accept(&beakr, "kb add-fact Plan --attribute slope --value north --evidence docs/plan.md:5");
    beakr.run("kb propose move Plan --title Scheme").ok();
    beakr.run("kb add-fact Plan --attribute tree --value rowan --evidence docs/plan.md:3 --rationale Test").ok();
    fs::create_dir(beakr.path("docs/new")).unwrap();
    for name in ["plan.md", "keep.md"] {
        fs::rename(beakr.path("docs").join(name), beakr.path("docs/new").join(name)).unwrap();
    }
    beakr.run("sync docs").ok();
    assert_eq!(beakr.run("kb stale --jq length").ok(), "0\n");
    assert_has(&beakr.run("kb rows").ok(), "(docs/new/plan.md › line 5)");

    fs::remove_file(beakr.path("docs/new/plan.md")).unwrap();
    beakr.write("docs/scheme.md", format!("{PLAN}\nEdited too.\n"));
    assert_has(&beakr.run("sync docs").ok(), "moved\tdocs/scheme.md\tfrom=docs/new/plan.md");
    accept_all(&beakr);
    assert_eq!(beakr.run("files show scheme.md --jq .id").ok(), id);
    assert_eq!(beakr.run("kb ls --jq .[].title").ok(), "Scheme\n");
    let page = beakr.run("kb cat Scheme").ok();
    ["Edited too.", "| slope | north |", "| tree | rowan |"].iter().for_each(|part| assert_has(&page, part));
}

#[test]
fn a_half_written_save_keeps_the_page() {
    let (beakr, whole) = (machine(), formats::pdf(&["The venue is the old boathouse."]));
    let save = |bytes: &[u8]| {
        beakr.write("docs/venue.pdf", bytes);
        beakr.run("sync docs");
    };
    save(&whole);
    beakr.run("kb propose move venue --title Boathouse --accept --yes").ok();
    beakr.run("kb add-fact Boathouse --attribute seats --value 80 --evidence docs/venue.pdf --rationale Test").ok();
    save(&whole[..40]);
    assert!(!beakr.run("research venue").ok().contains("old boathouse"));
    save(&whole);
    accept_all(&beakr);
    assert_eq!(beakr.run("kb ls --jq .[].title").ok(), "Boathouse\n");
    assert_has(&beakr.run("kb cat Boathouse").ok(), "old boathouse");
    assert_has(&beakr.run("kb rows").ok(), "| seats | 80 |");
}

#[test]
fn an_upload_that_was_cut_off_leaves_no_text() {
    let beakr = synced();
    let cut_off = |api: &Api, path: &str| {
        let project = api.get("/v1/projects")["data"][0]["id"].take();
        let batch = api.ok("POST /v1/bulk/prepare", json!({"target_project_id": project, "files": [{"path": path}]}));
        api.exchange(&format!("PUT {}", text(&batch["uploads"][0]["url"])), "", b"xqzpiece").unwrap();
        assert!(holds(&beakr, "xqzpiece"));
    };
    let server = Server::start(&beakr);
    cut_off(&server.api, "docs/plan.md");
    beakr.run("files rm docs/plan.md --yes").ok();
    eventually(|| !holds(&beakr, "xqz"));
    cut_off(&server.api, "docs/never.md");
    drop(server);
    beakr.run("files rm docs/keep.md --yes").ok();
    assert!(!holds(&beakr, "xqz"));
}

#[test]
fn a_file_that_grows_while_it_is_sent_leaves_no_pieces() {
    let beakr = synced();
    let (_server, growing) = (Server::start(&beakr), std::sync::atomic::AtomicBool::new(true));
    let mut log = fs::File::create(beakr.path("docs/run.log")).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while growing.load(std::sync::atomic::Ordering::Relaxed) {
                log.write_all(b"line\n").unwrap();
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        });
        for round in 0..4 {
            beakr.write("docs/keep.md", format!("Round {}.", round / 2));
            beakr.run("sync docs");
        }
        growing.store(false, std::sync::atomic::Ordering::Relaxed);
    });
    assert_eq!(count(&beakr, "chunks WHERE content NOT IN (SELECT content FROM versions)"), 0);
}
