//! The upgrade from format 2. `backup.db` was written by the release at `fd6f4f7`, and must never be written anew.
//!
//! It holds the synced `docs/leave.md` in two versions and `docs/garage.md`; the card Acme, which cites the first; a
//! pending row and a pending rename; and a compounded conversation.

use sha2::{Digest, Sha256};

use super::*;

const BACKUP: &[u8] = include_bytes!("backup.db");
const LEAVE: &str = "# Leave\n\nParental leave is 16 weeks.\n";
const GARAGE: &str = "# Garage\n\nThe automobile is parked outside.\n";

fn released() -> Sandbox {
    let beakr = machine();
    let database = rusqlite::Connection::open(beakr.write(beakr.home(DATABASE), BACKUP)).unwrap();
    database.pragma_update(None, "journal_mode", "WAL").unwrap();
    beakr
}

#[test]
fn a_released_database_and_its_backup_open_whole() {
    let restored = machine();
    restored.write("backup.db", BACKUP);
    restored.run("local restore backup.db").ok();
    for beakr in [released(), restored] {
        assert_has(&beakr.run("research 'parental leave'").ok(), "16 weeks");
        assert_has(&beakr.run("conversations search loam").ok(), "Pears");
        assert_eq!(
            [count(&beakr, "files"), count(&beakr, "versions"), count(&beakr, "pragma_foreign_key_check")],
            [3, 4, 0]
        );
        for pending in beakr.run("kb proposals ls --json").json().as_array().unwrap() {
            beakr
                .run(&format!("kb proposals accept {} --reviewed-hash {}", pending["id"], pending["content_hash"]))
                .ok();
        }
        assert_has(&beakr.run("kb cat 'Leave policy' --rev 1").ok(), "12 weeks");
        assert_has(&beakr.run("kb rows").ok(), "2 rows from 2 cards");
        assert_eq!(beakr.run("kb stale --jq length").ok(), "0\n");
    }
}

#[test]
fn a_database_of_format_1_is_restored_as_a_backup() {
    let beakr = machine();
    beakr.write("old.db", include_bytes!("../format1/beakr.db"));
    assert_eq!(beakr.run("local restore old.db --jq .files").ok(), "8\n");
}

#[test]
fn a_released_sync_list_goes_on_with_its_options_and_its_base() {
    let (beakr, hex) = (released(), |text: &str| beakr_sdk::text::hex(Sha256::digest(text)));
    let (project, directory) = (beakr.run("projects ls --json").json()[0]["id"].take(), beakr.path("docs"));
    let key = |scope: String| hex(&json!([scope, [project, null, "docs"]]).to_string())[..32].to_owned();
    let folder = json!({"directory": directory, "project_id": project, "folder_id": null, "include": [], "exclude": ["pay.md"], "ignore_files": true});
    let note = json!({"installation": "local", "from": directory.parent(), "folder": folder});
    beakr.write(beakr.home(&format!(".beakr/synced/{}.json", key("local".into()))), note.to_string());
    let seen = json!({"docs/leave.md": [hex(LEAVE), null], "docs/garage.md": [hex(GARAGE), null]});
    let name = key(format!("local {}", directory.display()));
    beakr.write(beakr.home(&format!(".beakr/cache/sync-{name}.json")), seen.to_string());

    beakr.write("docs/leave.md", "Twenty weeks.");
    beakr.write("docs/garage.md", GARAGE);
    beakr.write("docs/pay.md", "Kept back.");
    assert_eq!(beakr.run("sync").ok(), "updated\tdocs/leave.md\ndocs: 1 updated, 1 unchanged.\n");
    assert_eq!(beakr.run("sync docs").ok(), "docs: 2 unchanged.\n");
    assert_eq!(beakr.run("sync").ok(), "docs: 2 unchanged.\n");
}
