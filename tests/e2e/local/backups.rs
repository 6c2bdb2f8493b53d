//! What a restore refuses, and what an interrupted backup or restore leaves.

use std::fs;

use super::*;

fn backed_up() -> (Sandbox, Vec<u8>) {
    let beakr = machine();
    beakr.run("remember 'Pears suit loam.'").ok();
    beakr.run("local backup copy.db").ok();
    let backup = fs::read(beakr.path("copy.db")).unwrap();
    (beakr, backup)
}

#[test]
fn another_programs_database_and_a_changed_byte_are_refused() {
    let ((beakr, backup), mut random) = (backed_up(), fastrand::Rng::with_seed(23));
    let tables =
        ["projects", "files", "pages", "conversations"].map(|name| format!("CREATE TABLE {name} (id);")).concat();
    for version in [1, 2, 3, 40] {
        let other = rusqlite::Connection::open(beakr.path(format!("other{version}.db"))).unwrap();
        other.execute_batch(&format!("{tables} PRAGMA user_version = {version}")).unwrap();
        beakr.run(&format!("local restore other{version}.db --yes")).fails(2, "no backup");
    }
    let released = include_bytes!("format2/backup.db");
    let in_a_file = released.windows(10).position(|bytes| bytes == b"automobile").unwrap();
    let places =
        [63, backup.len() - 1, backup.len() - 70].into_iter().chain((0..8).map(|_| random.usize(..backup.len())));
    for (whole, at) in places.map(|at| (&backup[..], at)).chain([(&released[..], in_a_file)]) {
        let mut changed = whole.to_vec();
        changed[at] ^= 1;
        beakr.write("changed.db", changed);
        beakr.run("local restore changed.db --yes").fails(2, "damaged");
    }
    beakr.write("short.db", &backup[..backup.len() / 8192 * 4096]);
    beakr.run("local restore short.db --yes").fails(2, "damaged");
    assert_has(&beakr.run("research loam").ok(), "Pears suit loam.");
    let opened = rusqlite::Connection::open(beakr.path("copy.db")).unwrap();
    assert_eq!(opened.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
}

#[test]
fn after_a_restore_sync_asks_and_sends_what_the_backup_lacks() {
    let beakr = sync::with(&["docs/a.md"]);
    beakr.run("sync docs").ok();
    beakr.run("local backup copy.db").ok();
    beakr.write("docs/a.md", "Later.");
    beakr.write("docs/b.md", "Later too.");
    beakr.run("sync docs").ok();
    beakr.run("local restore copy.db --yes").ok();
    beakr.run("sync docs").fails(2, "Replace 1 file");
    assert_has(&beakr.run("sync docs --yes").ok(), "1 added, 1 updated");
}

#[cfg(unix)]
#[test]
fn an_interrupted_backup_or_restore_leaves_no_copy() {
    let (beakr, _) = backed_up();
    beakr.write("large.bin", (0..12 << 20).map(|at: u32| at as u8).collect::<Vec<_>>());
    beakr.run("upload large.bin").ok();
    beakr.run("local backup large.db").ok();
    let scratch = |folder: &std::path::Path| {
        let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        entries.filter(|path| path.is_dir() && !["local", "cache"].iter().any(|known| path.ends_with(known))).count()
    };
    for (line, folder) in
        [("local backup new.db", beakr.path("")), ("local restore large.db --yes", beakr.home(".beakr"))]
    {
        for signal in ["INT", "KILL"] {
            _ = fs::remove_file(beakr.path("new.db"));
            let mut child = beakr.command(line).stdout(Stdio::null()).spawn().unwrap();
            eventually(|| scratch(&folder) == 1 || child.try_wait().unwrap().is_some());
            beakr.program("/bin/sh").args(["-c", &format!("kill -{signal} {}", child.id())]).output().unwrap();
            child.wait().unwrap();
            // Nothing runs after a kill, so the next command sees to it.
            if signal == "KILL" {
                _ = fs::remove_file(beakr.path("new.db"));
                beakr.run(if line.contains("backup") { line } else { "whoami" }).ok();
            }
            assert_eq!(scratch(&folder), 0, "{line}, {signal}");
        }
    }
}
