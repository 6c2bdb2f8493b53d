//! The upgrade from format 1. `beakr.db` was written by release 0.1.0 (`47f65e7`), and must never be written anew.
//!
//! It holds seven uploaded files, one in two versions; the card Acme with three revisions; a row on the page of a file;
//! two pending proposals; a compounded conversation; and the model of synonyms from `model.rs`.

use std::{thread, time::Duration};

use super::*;

fn released() -> Sandbox {
    let beakr = machine();
    beakr.write(beakr.home(DATABASE), include_bytes!("beakr.db"));
    beakr
}

fn wait_for_chores(beakr: &Sandbox) {
    eventually(|| {
        beakr.run("whoami").ok();
        count(beakr, "files WHERE reader = 1") + count(beakr, "outdated") + count(beakr, "erased") == 0
    });
}

#[track_caller]
fn assert_whole(beakr: &Sandbox) {
    assert_eq!(
        count(beakr, "pragma_integrity_check WHERE integrity_check != 'ok'") + count(beakr, "pragma_foreign_key_check"),
        0
    );
    assert_eq!([count(beakr, "files"), count(beakr, "versions"), count(beakr, "proposals")], [8, 9, 6]);
    assert_has(&beakr.run("research 'parental leave'").ok(), "Parental leave is 16 weeks.");
    assert_has(&beakr.run("research car").ok(), "The automobile is parked outside.");
    assert_has(&beakr.run("conversations search loam").ok(), "Pears");
    assert_has(&beakr.run("kb cat Leave --rev 1").ok(), "12 weeks");
    assert!(!beakr.run("kb cat Acme --rev 2").ok().contains("outer buoy"));
    let sources = beakr.run("kb sources Acme --json").json().to_string();
    assert!(!sources.contains(r#""source_moved":true"#), "{sources}");
    let card = beakr.run("kb cat Acme").ok();
    for (name, words) in [("docs/leave.md", "16 weeks"), ("docs/tariff.html", "Pilots board at the outer buoy.")] {
        let cited = &card[card.find(&format!("({name} ›")).unwrap()..];
        assert_has(&beakr.run(&format!("documents read '{}'", &cited[..=cited.find(')').unwrap()])).ok(), words);
    }
}

#[test]
fn a_released_database_works_at_once_and_after_its_files_are_read_again() {
    let beakr = released();
    let turn = std::fs::File::create(beakr.home(".beakr/local/beakr.chores.lock")).unwrap();
    turn.lock().unwrap();
    beakr.run("whoami").ok();
    assert_whole(&beakr);
    assert_eq!(count(&beakr, "files WHERE reader = 1"), 8, "no command reads them again itself");
    drop(turn);

    wait_for_chores(&beakr);
    assert_whole(&beakr);
    assert_has(&beakr.run("kb links Leave").ok(), "out: [[garage]]");
    for pending in beakr.run("kb proposals ls --json").json().as_array().unwrap() {
        beakr.run(&format!("kb proposals accept {} --reviewed-hash {}", pending["id"], pending["content_hash"])).ok();
    }
    assert_eq!(count(&beakr, "proposals WHERE status = 'accepted'"), 6);
    assert_has(&beakr.run("kb cat Acme").ok(), "| tier | Pro |");
    beakr.run("files download docs/garage.md").ok();
    assert_eq!(beakr.read("garage.md"), "The automobile is parked outside.\r\n");
}

#[test]
fn an_upgrade_that_is_killed_at_any_moment_ends_whole() {
    let beakr = released();
    // Each start gets a little further, until one has been killed on either side of the commit.
    for millis in (0..).step_by(2) {
        let mut command = beakr.command("whoami").stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(Duration::from_millis(millis));
        command.kill().unwrap();
        command.wait().unwrap();
        let is_new = count(&beakr, "pragma_user_version WHERE user_version > 1");
        assert_eq!(count(&beakr, "sqlite_schema WHERE name IN ('files_by_reader', 'erased')"), 2 * is_new);
        if is_new == 1 {
            break;
        }
    }
    wait_for_chores(&beakr);
    assert_whole(&beakr);
}
