//! A name with accents is one name, whether its letters are composed or not.

use std::{fs, path::Path};

use super::*;

const COMPOSED: &str = "d\u{e9}p\u{f4}t/\u{e9}t\u{e9}/caf\u{e9}.md";
const DECOMPOSED: &str = "de\u{301}po\u{302}t/e\u{301}te\u{301}/cafe\u{301}.md";

fn top(path: &str) -> &str {
    path.split('/').next().unwrap()
}

#[test]
fn either_spelling_finds_the_one_file() {
    for (on_disk, typed) in [(DECOMPOSED, COMPOSED), (COMPOSED, DECOMPOSED)] {
        let (beakr, name) = (machine(), typed.rsplit('/').next().unwrap());
        beakr.write(on_disk, "The quay closes.\n");
        beakr.run(&format!("sync {}", top(typed))).ok();
        for line in [
            format!("documents read {typed}"),
            format!("documents read {name}:1"),
            format!("files download {typed} --out -"),
            format!("documents grep quay --glob {name}"),
            format!("documents search quay --path {}", top(typed)),
        ] {
            assert_has(&beakr.run(&line).ok(), "The quay closes.");
        }
        beakr.write(Path::new("other").join(typed), "The quay opens.\n");
        beakr.run(&format!("upload other/{}", top(typed))).ok();
        assert_eq!(paths(&beakr), [COMPOSED]);
        assert_eq!(stored_text(&beakr, on_disk), "The quay opens.\n");

        beakr.write(format!("{}/plan.md", top(on_disk)), "Dredge.");
        assert_has(&beakr.run(&format!("sync {} --exclude {name}", top(on_disk))).ok(), "1 added, 0 unchanged");
    }
}

#[test]
fn a_project_that_was_synced_with_decomposed_names_is_neither_doubled_nor_emptied() {
    let beakr = machine();
    beakr.write(DECOMPOSED, "The quay closes.\n");
    beakr.run(&format!("sync {}", top(DECOMPOSED))).ok();
    // The database and the record, as a release of format 3 left them.
    let names = || COMPOSED.split('/').zip(DECOMPOSED.split('/'));
    let database = rusqlite::Connection::open(beakr.home(DATABASE)).unwrap();
    for (now, then) in names() {
        let files = "UPDATE files SET path = replace(path, ?1, ?2), name = replace(name, ?1, ?2)";
        for sql in [files, "UPDATE folders SET path = replace(path, ?1, ?2)"] {
            database.execute(sql, [now, then]).unwrap();
        }
    }
    database.pragma_update(None, "user_version", 3).unwrap();
    drop(database);
    let records = beakr.home(DATABASE).ancestors().map(|above| above.join("copied/local")).find(|it| it.exists());
    for record in fs::read_dir(records.unwrap()).unwrap().map(|entry| entry.unwrap().path()) {
        fs::write(&record, fs::read_to_string(&record).unwrap().replace(COMPOSED, DECOMPOSED)).unwrap();
    }

    beakr.write(DECOMPOSED, "The quay opens.\n");
    assert_has(&beakr.run("sync").ok(), "1 updated, 0 unchanged");
    assert_has(&beakr.run("sync").ok(), ": 1 unchanged");
    assert_eq!(paths(&beakr), [COMPOSED]);
    assert_eq!(beakr.run(&format!("files versions {DECOMPOSED} --jq length")).ok(), "2\n");
    assert_eq!(beakr.run("folders ls --jq length").ok(), "2\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_second_spelling_beside_the_first_replaces_nothing() {
    let beakr = machine();
    beakr.write("docs/caf\u{e9}.md", "First.");
    beakr.write("docs/other.md", "Other.");
    beakr.run("sync docs").ok();
    beakr.write("docs/cafe\u{301}.md", "Second.");
    beakr.run("sync --yes").fails(1, "spelled differently");
    assert_eq!(stored_text(&beakr, "docs/caf\u{e9}.md"), "First.");

    ["Caf\u{e9}", "Cafe\u{301}"]
        .iter()
        .for_each(|title| _ = beakr.write(format!("cards/{title}.md"), format!("# {title}\n\nText.")));
    assert_has(&beakr.run("kb sync cards --accept").exits(1).stdout, "is the same card");
}
