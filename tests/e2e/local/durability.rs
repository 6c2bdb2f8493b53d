//! Kills, concurrent writers, and databases that this version must not touch.

use std::{fs, sync::mpsc, thread, time::Duration};

use rusqlite::Connection;

use super::*;

/// Uploads a file and accepts two rows about it, in turn, until the server dies. Reports each acknowledgement.
fn write_until_killed(
    api: &Api,
    project: &str,
    writer: &str,
    acknowledged: &mpsc::Sender<(&'static str, String)>,
) -> Option<()> {
    for number in 0.. {
        let name = format!("{writer}n{number}");
        api.try_upload(project, &format!("{name}.md"), format!("# {name}\n\nAbout {name}.\n").as_bytes())?;
        acknowledged.send(("upload", name.clone())).ok()?;
        let rows = json!([{"attribute": "first"}, {"attribute": "second"}]);
        let write = json!({"action": "add_fact", "page": "Card", "value": name, "rows": rows, "evidence": "{{doc:1}}", "rationale": name});
        let (accept, body) = accepting(&api.attempt(WRITE, "", &write)?.1["proposal"]);
        assert_eq!(api.attempt(&accept, "", &body)?.0, 200);
        acknowledged.send(("accept", name)).ok()?;
    }
    None
}

#[test]
fn a_kill_loses_no_acknowledged_write_and_leaves_none_half_made() {
    let (beakr, mut random) = (machine(), fastrand::Rng::with_seed(5));
    let project = {
        let server = Server::start(&beakr);
        server.api.card("Card");
        text(&server.api.get("/v1/projects")["data"][0]["id"]).to_owned()
    };
    let mut acknowledged = Vec::new();
    for round in 0..10 {
        let (server, (sender, receiver)) = (Server::start(&beakr), mpsc::channel());
        thread::scope(|scope| {
            for writer in 0..3 {
                let (api, project, sender) = (server.api.clone(), &project, sender.clone());
                scope.spawn(move || write_until_killed(&api, project, &format!("r{round}w{writer}"), &sender));
            }
            drop(sender);
            acknowledged.extend(receiver.iter().take(random.usize(1..10)));
            thread::sleep(Duration::from_micros(random.u64(..20_000)));
            drop(server);
        });
        acknowledged.extend(receiver);
    }

    // Any command sees to what was cut off.
    beakr.run("whoami").ok();
    let count = |rows| count(&beakr, rows);
    eventually(|| count("files WHERE status != 'indexed'") == 0);
    assert_eq!(count("pragma_integrity_check WHERE integrity_check != 'ok'") + count("pragma_foreign_key_check"), 0);
    assert_eq!(count("files"), count("pages WHERE file IS NOT NULL"));

    let Server { api, .. } = &Server::start(&beakr);
    let card = api.read(json!({"command": "cat", "page": "Card"}));
    let rows = |name: &str| card.matches(&format!("| {name} |")).count();
    for (kind, name) in &acknowledged {
        let found = api.ok(DOCUMENTS, json!({"command": "search", "arguments": {"query": name}}));
        assert_eq!(each(&found["results"], "filename"), [format!("{name}.md")]);
        assert!(*kind == "upload" || rows(name) == 2, "{name}");
    }
    for (status, expected) in [("accepted", 2), ("pending", 0)] {
        let proposals = api.get(&format!("/v1/knowledge/wiki/proposals?status={status}&limit=200"));
        for name in each(&proposals["data"], "summary").into_iter().filter(|name| name.starts_with('r')) {
            assert_eq!(rows(name), expected, "{name} is {status}");
        }
    }
    assert!(acknowledged.iter().any(|(kind, _)| *kind == "accept"));
}

#[test]
fn eight_processes_create_and_write_one_database() {
    let beakr = machine();
    let together =
        |work: &(dyn Fn(usize) + Sync)| thread::scope(|scope| (0..8).for_each(|n| _ = scope.spawn(move || work(n))));
    together(&|writer| {
        (0..5).for_each(|file| _ = beakr.write(format!("w{writer}/{file}.md"), format!("Written by w{writer}.")));
        beakr.run(&format!("upload w{writer}")).ok();
        let found = beakr.run(&format!("documents search w{writer} --json")).json();
        assert_eq!(found["results"].as_array().unwrap().len(), 5);
    });
    beakr.run("kb propose create --mine --title Card --content Shared --accept --yes").ok();
    together(&|writer| {
        let write = format!(
            "kb add-fact Card --attribute writer --value w{writer} --evidence w{writer}/0.md --rationale x --json"
        );
        let proposal = beakr.run(&write).json()["proposal"].take();
        beakr.run(&format!("kb proposals accept {} --reviewed-hash {}", proposal["id"], proposal["content_hash"])).ok();
    });
    assert_has(&beakr.run("kb rows").ok(), "8 rows from 1 card");
    assert_eq!(beakr.run("projects status --json").json()["synced"], 40);
}

#[test]
fn a_file_that_was_interrupted_twice_fails_until_it_is_retried() {
    let beakr = machine();
    beakr.write("a.pdf", formats::pdf(&["rowan"]));
    beakr.run("upload a.pdf").ok();
    let after_interruptions = |attempts: i64| {
        let database = Connection::open(beakr.home(DATABASE)).unwrap();
        database.execute("UPDATE files SET status = 'queued', attempts = ?", [attempts]).unwrap();
        eventually(|| beakr.run("projects status --json").json()["ready"] == true);
        beakr.run("projects status --json").json()
    };
    assert_eq!(after_interruptions(1)["synced"], 1);
    assert_has(text(&after_interruptions(2)["failed_files"][0]["reason"]), "interrupted twice");
    let project = beakr.run("api projects list-projects").json()["data"][0]["id"].take();
    assert_eq!(beakr.run(&format!("api projects retry-failed-knowledge {project}")).json()["queued"], 1);
    assert_has(&beakr.run("research rowan").ok(), "(a.pdf › p. 1)");
}

#[test]
fn no_command_waits_for_what_another_has_left() {
    let beakr = machine();
    beakr.write("a.pdf", formats::pdf(&["rowan"]));
    beakr.run("upload a.pdf").ok();
    let turn = fs::File::create(beakr.home(".beakr/local/beakr.chores.lock")).unwrap();
    turn.lock().unwrap();
    Connection::open(beakr.home(DATABASE)).unwrap().execute("UPDATE files SET status = 'queued'", []).unwrap();
    beakr.run("remember 'Pears suit loam.'").ok();
    let answer = beakr.run("research loam --json").json();
    assert_has(text(&answer["text"]), "Pears suit loam.");
    assert_has(text(&answer["not_checked"]), "1 file still being indexed");
    assert_eq!(count(&beakr, "files WHERE status = 'queued' AND attempts = 0"), 1);

    drop(turn);
    beakr.run("whoami").ok();
    eventually(|| count(&beakr, "files WHERE status = 'indexed'") == 2);
}

#[test]
fn eight_uploads_of_one_large_file_all_succeed() {
    let beakr = machine();
    beakr.write("run.bin", vec![7; 12 << 20]);
    thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(|| beakr.run("upload run.bin").ok())));
    assert_eq!([count(&beakr, "files"), count(&beakr, "versions")], [1, 1]);
}

#[test]
fn a_backup_restores_everything_under_a_running_server() {
    let beakr = machine();
    beakr.run("remember 'Pears suit loam.'").ok();
    let Server { api, .. } = &Server::start(&beakr);
    api.card("Acme");
    let saved = beakr.run("local backup copy.db --json").json();
    assert_eq!([&saved["files"], &saved["pages"]], [1, 2]);
    beakr.run("local backup copy.db").fails(2, "exists already");
    api.card("Later");
    beakr.write("junk.db", "Not a database at all.");
    beakr.run("local restore junk.db --yes").fails(2, "no backup");
    beakr.run("local restore copy.db").fails(2, "--yes");
    assert_eq!(api.get("/v1/knowledge/stats")["pages"], 3);

    beakr.run("local restore copy.db --yes").ok();
    assert_eq!(api.get("/v1/knowledge/stats")["pages"], 2);
    api.card("Later");

    let damaged = machine();
    damaged.write(damaged.home(DATABASE), "Not a database at all.");
    damaged.write("copy.db", fs::read(beakr.path("copy.db")).unwrap());
    damaged.run("local restore copy.db --yes").ok();
    assert_has(&damaged.run("research loam").ok(), "Pears suit loam.");
}

#[test]
fn a_newer_or_foreign_database_is_refused_untouched() {
    let beakr = machine();
    beakr.run("whoami").ok();
    Connection::open(beakr.home(DATABASE)).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = fs::read(beakr.home(DATABASE)).unwrap();
    beakr.run("projects create New").fails(1, "schema version 99");
    assert!(fs::read(beakr.home(DATABASE)).unwrap() == before);

    beakr.write(beakr.home(DATABASE), "Not a database at all.");
    beakr.run("projects ls").fails(1, "move it away");
    assert_eq!(beakr.read(beakr.home(DATABASE)), "Not a database at all.");
}

#[test]
fn a_sync_after_a_killed_one_ends_only_when_its_files_are_searchable() {
    let beakr = machine();
    (0..30).for_each(|number| _ = beakr.write(format!("docs/{number}.md"), format!("# Note {number}\n\nText.\n")));
    beakr.run("sync docs").ok();
    let database = Connection::open(beakr.home(DATABASE)).unwrap();
    database.execute_batch("UPDATE files SET status = 'queued', queued_by = 'killed'").unwrap();
    beakr.run("sync docs").ok();
    assert_eq!(count(&beakr, "files WHERE status != 'indexed'"), 0);
}
