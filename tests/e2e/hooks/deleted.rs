//! What was deleted is not sent again, and what a restore took away is.

use super::*;

const GET: &str = "GET /v1/conversations/{conversation_id}";

fn engine() -> Sandbox {
    let beakr = crate::sandbox().local();
    beakr.run("init --create Research --capture").ok();
    beakr
}

fn turn(beakr: &Sandbox, turns: &[&str]) {
    transcript(beakr, "s", "", turns);
    stop(beakr, "s", "--force");
}

fn counts(beakr: &Sandbox) -> Value {
    beakr.run("conversations ls --jq [.[].message_count]").json()
}

fn first_id(beakr: &Sandbox, list: &str) -> String {
    beakr.run(&format!("{list} ls --jq .[0].id")).ok().trim().into()
}

fn delete(beakr: &Sandbox) {
    beakr.run(&format!("conversations rm {} --yes", first_id(beakr, "conversations"))).ok();
}

#[test]
fn a_deleted_conversation_stays_deleted_until_its_transcript_is_named() {
    let beakr = engine();
    turn(&beakr, &["a", "b"]);
    delete(&beakr);
    // The session goes on, is rewritten, and goes on after its cursor is forgotten.
    turn(&beakr, &["a", "b", "c"]);
    turn(&beakr, &["a", "x"]);
    fs::remove_file(beakr.home(".beakr/hooks_state.json")).unwrap();
    turn(&beakr, &["a", "x", "y"]);
    assert_eq!(counts(&beakr), json!([]));
    assert_eq!(beakr.read(beakr.home(".beakr/hooks.log")).matches(r#""reason":"deleted""#).count(), 3);

    beakr.run("compound --from-transcript s.jsonl").ok();
    turn(&beakr, &["a", "x", "y", "z"]);
    assert_eq!(counts(&beakr), json!([4]));
}

#[test]
fn a_deletion_from_before_there_were_receipts_holds_too() {
    let beakr = engine();
    turn(&beakr, &["a", "b"]);
    delete(&beakr);
    fs::remove_dir_all(beakr.home(".beakr/hook_receipts")).unwrap();
    let database = rusqlite::Connection::open(beakr.home(".beakr/local/beakr.db")).unwrap();
    database.execute("DELETE FROM replies", []).unwrap();
    turn(&beakr, &["a", "b", "c"]);
    assert_eq!(counts(&beakr), json!([]));
}

#[test]
fn a_transcript_that_was_deleted_as_a_file_goes_on_without_what_it_held() {
    let beakr = engine();
    turn(&beakr, &["quince", "b"]);
    turn(&beakr, &["quince", "b", "medlar"]);
    beakr.run(&format!("files rm {} --yes", first_id(&beakr, "files"))).ok();
    turn(&beakr, &["quince", "b", "medlar", "damson"]);
    turn(&beakr, &["quince", "b", "medlar", "sloe"]);
    let filed = beakr.run(&format!("files download {} --out -", first_id(&beakr, "files"))).ok();
    assert!(filed.contains("sloe") && !filed.contains("medlar"), "{filed}");
}

#[test]
fn a_deletion_on_the_server_stops_the_queue_and_a_new_key_whether_or_not_it_may_read() {
    for refusal in [Answer::error(404, "not_found", "Gone."), Answer::error(403, "insufficient_scope", "No.")] {
        let repo = Repo::capturing();
        turn(&repo, &["a", "b"]);
        repo.store().down = true;
        turn(&repo, &["a", "x"]);
        assert_eq!(repo.queue().len(), 1);
        *repo.store() = Store::default();
        repo.mock.reply(GET, refusal).clear();

        repo.run("hooks flush").ok();
        turn(&repo, &["a", "x", "y"]);
        let repo = repo.with(|sandbox| sandbox.env("BEAKR_API_KEY", "bk_test_rotated"));
        turn(&repo, &["a", "x", "y", "z"]);
        assert!(repo.queue().is_empty());
        assert!(repo.bodies().iter().all(|body| body["messages"].is_null() && body["title"].is_null()));
    }
}

#[test]
fn a_key_that_may_only_write_still_captures() {
    let repo = Repo::capturing();
    repo.mock.reply(GET, Answer::error(403, "insufficient_scope", "No."));
    turn(&repo, &["a"]);
    turn(&repo, &["a", "b"]);
    assert_eq!(repo.stored("s"), ["a", "b"]);
}

#[test]
fn what_a_restore_took_away_is_sent_again() {
    let beakr = engine();
    beakr.run("local backup none.db").ok();
    turn(&beakr, &["a", "b"]);
    beakr.run("local backup two.db").ok();
    turn(&beakr, &["a", "b", "c"]);
    codex::rollout(&beakr, "r", "");
    beakr.run("compound --from-codex-sessions").ok();

    for (backup, lacking) in [("two.db", 1), ("none.db", 3)] {
        beakr.run(&format!("local restore {backup} --yes")).ok();
        assert!(beakr.run("compound --from-transcript s.jsonl --dry-run").ok().contains("\"c\""));
        let outcome = beakr.run("compound --from-transcript s.jsonl --json").json();
        assert_eq!((&outcome["new_messages"], &outcome["compounded"]), (&json!(lacking), &json!(true)));
        assert_eq!(beakr.run("compound --from-codex-sessions --jq [.[].new_messages]").json(), json!([1]));
    }
    beakr.run("local restore none.db --yes").ok();
    stop(&beakr, "s", "");
    assert_eq!(counts(&beakr), json!([3]));

    beakr.run("compound --from-codex-sessions").ok();
    delete(&beakr);
    assert_eq!(beakr.run("compound --from-codex-sessions --json").json(), json!([]));
    assert_eq!(counts(&beakr), json!([3]));
}
