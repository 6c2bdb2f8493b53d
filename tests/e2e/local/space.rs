//! What deleting leaves behind, how the database grows, full disks, and backups.

use std::fs;

use super::*;

/// Text that no compression shrinks much, with `word` on each line.
fn noise(word: &str, lines: usize) -> String {
    let mut random = fastrand::Rng::with_seed(lines as u64);
    (0..lines).map(|_| format!("{word} {:x} {:x}.\n\n", random.u128(..), random.u128(..))).collect()
}

fn size(beakr: &Sandbox) -> u64 {
    fs::metadata(beakr.home(DATABASE)).unwrap().len()
}

/// Whether any file of the engine has `word`, as it is or deflated in a row.
pub(super) fn holds(beakr: &Sandbox, word: &str) -> bool {
    let has = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(word);
    let database = rusqlite::Connection::open(beakr.home(DATABASE)).unwrap();
    let sql = "SELECT CAST(packed AS BLOB) FROM (SELECT packed FROM blocks UNION ALL SELECT sections FROM revisions UNION ALL
        SELECT payload FROM proposals UNION ALL SELECT changes FROM proposals UNION ALL SELECT body FROM replies) WHERE packed NOT NULL";
    let mut rows = database.prepare(sql).unwrap();
    let mut rows = rows.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap();
    let mut files = fs::read_dir(beakr.home(".beakr/local")).unwrap();
    files.any(|file| has(&fs::read(file.unwrap().path()).unwrap_or_default()))
        || rows.any(|packed| {
            let mut bytes = Vec::new();
            flate2::read::DeflateDecoder::new(&packed.unwrap()[..]).read_to_end(&mut bytes).unwrap();
            has(&bytes)
        })
}

fn remove(beakr: &Sandbox, name: &str) {
    let id = beakr.run(&format!("files ls --search {name} --jq .[0].id")).ok();
    beakr.run(&format!("files rm {id} --yes")).ok();
}

#[test]
fn a_deleted_file_leaves_no_word_and_gives_its_room_back() {
    let beakr = machine();
    beakr.write("keep.md", "Rowan.");
    beakr.run("upload keep.md").ok();
    let (before, _open) = (size(&beakr), Server::start(&beakr));
    for version in ["xqzold", "xqznew"] {
        beakr.write("plan.md", format!("# Plan\r\n\r\n{}", noise(version, 2000)));
        beakr.run("upload plan.md").ok();
    }
    let fact = "kb add-fact Plan --attribute crop --evidence keep.md --rationale x";
    let [first, pending] = ["pears", "plums"].map(|value| beakr.run(&format!("{fact} --value {value} --json")).json());
    let accept = |write: &Value| {
        let (id, hash) = (&write["proposal"]["id"], &write["proposal"]["content_hash"]);
        beakr.run(&format!("kb proposals accept {id} --reviewed-hash {hash}")).ok()
    };
    accept(&first);
    beakr.run("kb propose move Plan --title Scheme").ok();
    beakr.write("xqzname.md", "xqzbody");
    beakr.run("upload xqzname.md").ok();
    assert!(["xqzold", "xqznew", "xqzname", "xqzbody"].iter().all(|word| holds(&beakr, word)));

    remove(&beakr, "plan.md");
    remove(&beakr, "xqzname");
    eventually(|| count(&beakr, "erased") == 0);
    assert!(!holds(&beakr, "xqz"));
    assert!(size(&beakr) < before + 50_000, "{before} to {}", size(&beakr));
    accept(&pending);
    assert_has(&beakr.run("kb rows").ok(), "2 rows from 1 card");
    assert_has(&beakr.run("kb cat Plan --rev 3").ok(), "pears");
}

#[test]
fn a_deleted_conversation_takes_its_transcript_with_it() {
    let beakr = machine();
    beakr.write(
        "chat.json",
        json!({"messages": [{"role": "user", "content": "The xqzword\0 is swordfish."}]}).to_string(),
    );
    let id = beakr.run("conversations import --file chat.json --full-text --compound --jq .conversation_id").ok();
    assert_has(&beakr.run("research xqzword").ok(), "is swordfish.");
    beakr.run(&format!("conversations rm {id} --yes")).ok();
    assert!(!holds(&beakr, "xqzword"));
}

#[test]
fn a_long_session_is_one_file_and_each_step_indexes_only_itself() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    let project = api.project("Orchard");
    let step = |number: usize| {
        let messages = json!([{"role": "user", "content": format!("{}last{number}", noise("é", 200 + number))}]);
        let batch = json!({"client": "codex", "session_id": "s", "project_id": project, "compound": true, "base_index": number, "messages": messages});
        api.ok("POST /v1/conversations/import", batch);
        api.settle(&project);
    };
    (0..7).for_each(step);
    rusqlite::Connection::open(beakr.home(DATABASE)).unwrap().execute("UPDATE passages SET pdf_page = 1", []).unwrap();
    let marked = count(&beakr, "passages WHERE line > 0");
    (7..10).for_each(step);
    assert_eq!([count(&beakr, "passages WHERE pdf_page"), count(&beakr, "versions")], [marked, 1]);

    let found = api.ok(DOCUMENTS, json!({"command": "search", "arguments": {"query": "last9"}}))["results"][0].take();
    let last = api.ok("POST /v1/artifacts/read", json!({"reference": found["passages"][0]["citation_key"]}));
    assert!(text(&last["text"]).ends_with("> last9"), "{last}");
    assert_eq!(api.get("/v1/conversations/search?q=last0+last9")["data"].as_array().unwrap().len(), 1);
    let link = api.ok("POST /v1/artifacts/download-url", json!({"reference": found["filename"]}));
    let whole = api.exchange(&format!("GET {}", text(&link["url"])), "", b"").unwrap().1;
    let hash = beakr_sdk::text::hex(<sha2::Sha256 as sha2::Digest>::digest(&whole));
    assert_eq!(api.get(&format!("/v1/artifacts/{}", text(&link["file"]["id"])))["checksum"], hash);
    assert_eq!(String::from_utf8(whole).unwrap().matches("> last").count(), 10);
}

#[test]
fn a_card_grows_by_its_rows_and_keeps_every_revision() {
    let beakr = sandbox();
    let Server { api, .. } = &Server::start(&beakr);
    api.card("Acme");
    let mut stored = Vec::new();
    for number in 0..40 {
        let (value, evidence) =
            (noise("v", number + 1).replace('\n', "")[..60].to_owned(), format!("{{{{doc:{number}}}}}"));
        api.write(json!({"action": "add_fact", "page": "Acme", "attribute": format!("a{number}"), "value": value, "evidence": evidence}));
        let rows = "SELECT sections AS kept FROM revisions UNION ALL SELECT payload FROM proposals";
        let sql = format!("SELECT sum(length(kept)) FROM ({rows})");
        stored.push(
            rusqlite::Connection::open(beakr.home(DATABASE))
                .unwrap()
                .query_row(&sql, [], |row| row.get::<_, i64>(0))
                .unwrap(),
        );
    }
    assert!(stored[39] - stored[29] < (stored[19] - stored[9]) * 5 / 4, "{stored:?}");
    for revision in [1, 2, 20, 41] {
        assert_eq!(
            api.read(json!({"command": "show", "page": "Acme", "rev": revision})).matches("\n| a").count(),
            revision - 1
        );
    }
    let proposal = api.get("/v1/knowledge/wiki/proposals?status=accepted&limit=21")["data"][20].take();
    let shown = api.get(&format!("/v1/knowledge/wiki/proposals/{}", text(&proposal["id"])));
    assert_eq!(text(&shown["payload"]["proposed_content"]).matches("\n| a").count(), 20);
}

/// The disk is 6 MiB of memory that only this test sees.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs unshare, and leave to mount in a user namespace"]
fn a_full_or_read_only_disk_is_named_and_can_be_read_and_freed() {
    let beakr = machine().env("PATH", "/usr/bin:/bin:/usr/sbin:/sbin").env("BEAKR_HOME", "disk");
    beakr.write("keep.md", "Rowan trees.");
    beakr.write("large.bin", vec![7; 1_500_000]);
    let shell = |script: &str| {
        let program = beakr.command("").get_program().to_owned();
        let script = format!("mkdir -p disk && mount -t tmpfs -o size=6m none disk && {script}");
        beakr.program("unshare").args(["-rm", "sh", "-c", &script]).arg(program).output().unwrap()
    };
    let mounted = shell("true");
    assert!(mounted.status.success(), "{mounted:?}");
    let script = r#"exec 2>&1
        step() { name=$1; shift; said=$("$0" "$@" 2>&1); echo "$name $? $(echo "$said" | tr '\n' ' ')"; }
        "$0" upload keep.md large.bin >/dev/null; large=$("$0" files ls --search large --jq '.[0].id')
        cat /dev/zero >disk/filler
        step write remember 'A note.'; step read research rowan; step export local export out
        step free files rm "$large" --yes; step again remember 'A note.'
        mount -o remount,bind,ro disk
        step locked remember 'Another.'; step still research note"#;
    let output = String::from_utf8(shell(script).stdout).unwrap();
    for (start, words) in [
        ("write 1 ", "disk full"),
        ("read 0 ", "Rowan trees."),
        ("export 0 ", "Personal"),
        ("free 0 ", ""),
        ("again 0 ", ""),
        ("locked 1 ", "read-only"),
        ("still 0 ", "A note."),
    ] {
        assert!(output.lines().any(|line| line.starts_with(start) && line.contains(words)), "{start}in:\n{output}");
    }
}
