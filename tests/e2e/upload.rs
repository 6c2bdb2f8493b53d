//! `upload`, against a server that holds each request to the contract.

use std::{
    fs,
    sync::{Mutex, mpsc},
    time::Duration,
};

use beakr_tests::{Answer, ID, Mock, Sandbox, Store, sample_with};
use serde_json::{Value, json};

const CREATE: &str = "POST /v1/uploads";
const COMPLETE: &str = "POST /v1/uploads/{upload_id}/complete";
const ABORT: &str = "DELETE /v1/uploads/{upload_id}";
const PREPARE: &str = "POST /v1/bulk/prepare";
const COMPLETE_BULK: &str = "POST /v1/bulk/complete";
const FIRST: &str = "00000000-0000-4000-8000-000000000000";

/// A machine with these files, each holding its own path.
fn machine(files: &[&str]) -> (Mock, Store, Sandbox) {
    let mock = Mock::start();
    let (store, machine) = (Store::on(&mock), crate::sandbox().api(&mock).env("BEAKR_PROJECT_ID", ID));
    files.iter().for_each(|path| _ = machine.write(path, path));
    (mock, store, machine)
}

/// The last segment of each request to storage.
fn puts(mock: &Mock) -> Vec<String> {
    let to_storage = mock.requests().into_iter().filter(|request| request.route.starts_with("PUT /storage/"));
    to_storage.map(|request| request.path.rsplit('/').next().unwrap().into()).collect()
}

fn column(files: &Value, name: &str) -> Value {
    files.as_array().unwrap().iter().map(|file| file[name].clone()).collect()
}

/// Four and a half parts, each different from the others.
fn long_text(seed: char) -> String {
    (0..900).map(|n| format!("{seed}{n:04}")).collect()
}

#[test]
fn one_file_goes_through_a_session() {
    let (mock, store, machine) = machine(&["data/Yield.CSV"]);
    let shown = machine.run(&format!("files upload ./data/Yield.CSV --folder {FIRST} --no-knowledge")).ok();
    assert_eq!(shown, format!("{FIRST}\tYield.CSV\tjob={FIRST}\tresult=created\nnext: beakr jobs wait {FIRST}\n"));
    assert_eq!(store.content("Yield.CSV"), "data/Yield.CSV");
    let (created, completed) = (mock.only(CREATE).body, mock.only(COMPLETE).body);
    assert_eq!(
        json!([created["content_type"], created["ingest_to_wiki"], created["parent_folder_id"]]),
        json!(["text/csv", false, FIRST])
    );
    assert_eq!(json!([completed["artifact_type"], completed["relative_path"]]), json!(["dataset", "data/Yield.CSV"]));
    assert!(completed.get("on_existing").is_none());
}

#[test]
fn a_folder_takes_one_request_a_file_and_gives_the_same_tree_without_bulk() {
    let names: Vec<_> = (0..260).map(|n| format!("docs/{}/{n:03}.md", n / 100)).collect();
    let (mock, store, many) = machine(&names.iter().map(String::as_str).collect::<Vec<_>>());
    many.run("upload docs/").ok();
    assert_eq!((store.paths(), store.content(&names[259])), (names.clone(), names[259].clone()));
    // The list of folders, the installation's document, and two batches.
    assert_eq!(mock.requests().len(), 260 + 2 + 4);
    assert!(mock.sent(COMPLETE_BULK).iter().all(|request| request.body["ingest_to_wiki"] == true));

    let (mock, store, few) = machine(&[&names[0], &names[259]]);
    mock.reply(PREPARE, Answer::json(404, json!({"detail": "Not Found"})));
    few.run("upload docs").ok();
    assert_eq!(store.paths(), [&*names[0], &*names[259]]);
    assert!(mock.sent(CREATE).iter().all(|request| request.body["ingest_to_wiki"] == true));
}

#[test]
fn says_what_it_skips_and_patterns_only_narrow() {
    let (_mock, store, machine) = machine(&[
        ".git/HEAD",
        "d/a.md",
        "d/.env",
        "d/x.log",
        "d/keep.log",
        "d/build/out.md",
        "d/sub/draft.md",
        "d/Thumbs.db",
    ]);
    machine.write(".gitignore", "\u{feff}*.log\r\n\r\n# output\rbuild/\r\n");
    machine.write("d/.beakrignore", b"\xff\xfe!\0k\0*\0\n\0d\0r\0*\0");
    machine.write("d/empty.md", "");
    let run = machine.run("upload d").exits(0);
    assert_eq!(store.paths(), ["d/a.md", "d/keep.log"]);
    for line in [
        "(hidden): d/.beakrignore, d/.env, d/Thumbs.db",
        ".beakrignore): d/build/, d/sub/draft.md, d/x.log",
        "(empty): d/empty.md",
    ] {
        assert!(run.stderr.contains(line), "{}", run.stderr);
    }
    let planned = |flags: &str| column(&machine.run(&format!("upload d --dry-run --json {flags}")).json(), "path");
    assert_eq!(planned("--no-ignore --exclude '*.log' --exclude ./sub"), json!(["d/a.md", "d/build/out.md"]));
    assert_eq!(planned("--include '*.log'"), json!(["d/keep.log"]));
    assert_eq!(planned("--include 'build/*.md' --no-mirror --no-ignore"), json!(["out.md"]));
    machine.run("upload d --include '*.pdf'").fails(1, "nothing to upload");
    machine.run("upload d --include '[a'").fails(2, "pattern");
    assert_eq!(store.paths().len(), 2);
}

#[cfg(unix)]
#[test]
fn links_never_lead_out_of_the_folder() {
    let (_mock, store, machine) = machine(&["secret.txt", "d/a.md", "d/.env"]);
    for (target, link) in
        [("../secret.txt", "out"), ("..", "up"), (".", "loop"), ("gone", "dead"), (".env", "env"), ("a.md", "b.md")]
    {
        std::os::unix::fs::symlink(target, machine.path("d").join(link)).unwrap();
    }
    machine.run("upload d").fails(0, "(link out of the folder): d/dead, d/out, d/up");
    assert_eq!(store.paths(), ["d/a.md", "d/b.md"]);
}

#[test]
fn a_second_upload_sends_only_what_changed() {
    let (mock, _store, machine) = machine(&["d/a.md", "d/sub/a.md", "top.md"]);
    let routes = json!({"/v1/uploads/{id}/complete": {"post": {}}, "/v1/bulk/prepare": {"post": {}}});
    mock.reply("GET /v1/public/openapi.json", json!({"paths": routes}));
    machine.run("upload d top.md").ok();
    machine.write("d/sub/a.md", "changed");
    mock.clear();
    let run = machine.run("upload d top.md --json").fails(0, "second file");
    assert_eq!(column(&run.json(), "result"), json!(["unchanged", "second_file", "unchanged"]));
    assert_eq!(puts(&mock).len(), 1);
    assert_eq!(column(&machine.run("upload top.md --on-existing new --json").json(), "result"), json!(["created"]));
}

#[test]
fn newer_fields_go_only_where_the_installation_lists_them() {
    let (mock, _store, machine) = machine(&["a.md", "b.md"]);
    let takes = |fields| json!({"post": {"requestBody": {"content": {"application/json": {"schema": {"properties": fields}}}}}});
    let paths = json!({"/v1/bulk/prepare": takes(json!({})), "/v1/bulk/complete": takes(json!({"on_existing": {}})),
        "/v1/uploads/{id}/complete": takes(json!({"on_existing": {}, "written_by_agent": {}}))});
    mock.reply("GET /v1/public/openapi.json", json!({"paths": paths}));
    machine.run("upload a.md b.md").ok();
    assert_eq!(mock.only(COMPLETE_BULK).body["on_existing"], "version");

    mock.reply(COMPLETE, sample_with("UploadCompleteResponse", json!({"result": "versioned", "version_no": 2})));
    for name in ["a.md", "b.md"] {
        machine.write(name, "changed");
    }
    assert_eq!(
        machine.run("upload a.md b.md --written-by-agent").ok().matches("result=versioned\tversion=2").count(),
        2
    );
    assert!(mock.sent(COMPLETE).iter().all(|request| request.body["written_by_agent"] == true));
}

#[test]
fn carries_on_past_bad_files() {
    let (mock, store, machine) = machine(&["d/a.md", "d/b.md", "d/c.exe", "d/e.md", "d/sub/a.md"]);
    fs::File::create(machine.path("d/huge.bin")).unwrap().set_len((1 << 30) + 1).unwrap();
    let (refusal, inner) = (|| Answer::error(422, "unsupported_file_type", "No programs."), store.clone());
    mock.handle(
        PREPARE,
        move |request| if request.body.to_string().contains(".exe") { refusal() } else { inner.prepare(request) },
    );
    let session = sample_with("UploadSessionOut", json!({"id": FIRST, "part_size": 1000}));
    mock.handle(
        CREATE,
        move |request| if request.body["path"] == "c.exe" { refusal() } else { session.clone().into() },
    );
    mock.reply(COMPLETE, beakr_tests::sample("UploadCompleteResponse"));
    let run = machine.run("upload d --no-mirror").fails(1, "3 of 6 files failed");
    for code in ["error=unsupported_file_type", "error=file_too_large", "error=ambiguous_path"] {
        assert!(run.stdout.contains(code), "{}", run.stdout);
    }
    assert_eq!(run.stdout.matches("result=created").count(), 3);
}

#[test]
fn stops_at_a_failure_that_every_file_would_share() {
    let (mock, _store, machine) = machine(&["a.md", "b.md"]);
    machine.run("upload a.md missing.md").fails(4, "missing.md");
    machine.run("upload a.md b.md --read-only").fails(2, "read-only");
    assert!(mock.sent(CREATE).is_empty() && mock.sent(PREPARE).is_empty());
    mock.reply(PREPARE, Answer::error(403, "forbidden", "Viewers cannot upload."));
    machine.run("upload a.md b.md").fails(3, "Viewers cannot upload.");
    assert!(mock.sent(CREATE).is_empty());
}

/// Kills an upload of `big.txt` while its third part is on the wire.
fn kill_at_third_part(mock: &Mock, store: &Store, machine: &Sandbox) {
    let ((reached, arrival), (release, hold)) = (mpsc::channel(), mpsc::channel::<()>());
    let (hold, inner) = (Mutex::new(hold), store.clone());
    mock.handle("PUT /storage/*", move |request| {
        if request.path.ends_with("/3") && reached.send(()).is_ok() {
            _ = hold.lock().unwrap().recv();
            return Answer::raw(500, "text/plain", "");
        }
        inner.put(request)
    });
    let mut child = machine.command("upload big.txt --concurrency 1").spawn().unwrap();
    arrival.recv_timeout(Duration::from_secs(120)).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    drop(release);
    assert_eq!(puts(mock), ["1", "2", "3"]);
    mock.clear();
}

#[test]
fn a_killed_upload_resumes_without_resending_finished_parts() {
    for by_id in [false, true] {
        let (mock, store, machine) = machine(&[]);
        machine.write("big.txt", long_text('a'));
        kill_at_third_part(&mock, &store, &machine);
        let flags = if by_id { format!("--resume {FIRST}") } else { String::new() };
        let machine = if by_id { machine.env("BEAKR_HOME", "another-home") } else { machine };
        machine.run(&format!("upload big.txt --concurrency 1 {flags}")).ok();
        assert_eq!(puts(&mock), ["3", "4", "5"]);
        assert_eq!((store.content("big.txt"), mock.sent(CREATE).len()), (long_text('a'), 0));
    }
}

#[test]
fn a_file_that_changed_after_a_kill_starts_afresh() {
    let (mock, store, machine) = machine(&[]);
    machine.write("big.txt", long_text('a'));
    kill_at_third_part(&mock, &store, &machine);
    machine.write("big.txt", long_text('b'));
    machine.run(&format!("upload big.txt --resume {FIRST}")).fails(1, "not the content");
    machine.run("upload big.txt").ok();
    assert_eq!((store.content("big.txt"), puts(&mock).len()), (long_text('b'), 5));
    assert!(mock.only(ABORT).path.ends_with(FIRST));
}

#[test]
fn a_file_that_changes_on_the_way_is_not_stored() {
    let (mock, store, machine) = machine(&[]);
    let (path, inner) = (machine.write("big.txt", long_text('a')), store.clone());
    mock.handle("PUT /storage/*", move |request| {
        fs::write(&path, long_text('b')).unwrap();
        inner.put(request)
    });
    machine.run("upload big.txt --concurrency 1").fails(1, "changed while it was being uploaded");
    assert_eq!((store.paths().len(), mock.sent(ABORT).len()), (0, 1));
}

#[test]
fn a_storage_fault_names_the_upload_and_not_the_signed_link() {
    let (mock, _store, machine) = machine(&["a.md"]);
    mock.reply("PUT /storage/*", Answer::raw(503, "application/xml", "<Error><Code>SlowDown</Code></Error>"));
    let run = machine.run("upload a.md --retries 0").fails(1, "SlowDown").fails(1, FIRST);
    assert!(!run.stderr.contains("/storage/") && mock.sent(ABORT).is_empty(), "{}", run.stderr);
}

#[test]
fn waits_report_duplicates_and_only_its_own_knowledge_failures() {
    let (mock, _store, machine) = machine(&["a.md", "b.md"]);
    mock.handle("GET /v1/jobs/{job_id}", |request| {
        let duplicate =
            json!({"status": "failed", "error": {"code": "duplicate", "duplicate_of": {"artifact_id": ID}}});
        sample_with("JobStatus", if request.path.ends_with(FIRST) { json!({"status": "succeeded"}) } else { duplicate })
            .into()
    });
    let failure =
        |id| sample_with("KnowledgeFailedFile", json!({"artifact_id": id, "reason": format!("Cannot read {id}.")}));
    let readings = Mutex::new(vec![
        json!({"ready": true, "failed": 2, "failed_files": [failure("other"), failure(FIRST)]}),
        json!({"queued": 12, "running": 3}),
    ]);
    mock.handle("GET /v1/projects/{project_id}/knowledge-summary", move |_| {
        readings.lock().unwrap().pop().unwrap().into()
    });
    mock.handle("GET /v1/artifacts/{artifact_id}", |request| {
        sample_with(
            "ArtifactOut",
            json!({"knowledge_status": if request.path.ends_with(ID) { "created" } else { "failed" }}),
        )
        .into()
    });
    let run = machine.run("upload a.md b.md --wait-knowledge").fails(1, "Knowledge: 12 queued, 3 running, 0 failed");
    assert!(
        run.stderr.contains("Failed: a.md  processing_failed  Cannot read 0") && !run.stderr.contains("other"),
        "{run:?}"
    );
    assert!(
        run.stdout.ends_with(&format!("duplicate_of={ID}\tknowledge=created\nnext: beakr projects retry -P {ID}\n")),
        "{run:?}"
    );

    mock.reply("GET /v1/jobs/{job_id}", sample_with("JobStatus", json!({"status": "running"})));
    let late = machine.run("upload a.md --on-existing new --wait --timeout 0").fails(1, "did not finish in time");
    assert!(late.stdout.contains("next: beakr jobs wait"), "{late:?}");
}

#[test]
fn a_wait_covers_an_unchanged_file_whose_indexing_is_still_running() {
    let (mock, _store, machine) = machine(&["a.md"]);
    machine.run("upload a.md").ok();
    let readings = Mutex::new(vec![
        json!({"index_status": "failed", "index_error": "Encrypted."}),
        json!({"index_status": "indexing"}),
    ]);
    mock.handle("GET /v1/artifacts/{artifact_id}", move |_| {
        sample_with("ArtifactOut", readings.lock().unwrap().pop().unwrap()).into()
    });
    assert!(
        machine.run("upload a.md --wait").fails(1, "Encrypted.").stdout.contains("result=unchanged\tstatus=failed")
    );
}

#[test]
fn remember_stores_a_note_once_in_the_personal_project() {
    let (mock, store, machine) = machine(&[]);
    let machine = machine.without("BEAKR_PROJECT_ID");
    mock.reply("GET /v1/projects", json!({"data": [sample_with("ProjectOut", json!({"project_type": "personal"}))]}));
    let note = machine.run("remember We launch in March --title 'Launch date' --json").json();
    let path = note["path"].as_str().unwrap();
    assert!(path.starts_with("notes/launch-date-"), "{path}");
    assert_eq!(store.content(path), "# Launch date\n\nWe launch in March\n");
    let again = machine.run_with_input("retain - -t 'Launch date' --json", "\u{feff}We launch in March\r\n").json();
    assert_eq!((&again["result"], &mock.only(CREATE).body["target_project_id"]), (&json!("unchanged"), &json!(ID)));
    machine.run("remember").fails(2, "empty");
}

/// Storage that refuses the first two `PUT`s of each object whose link ends in one of `endings`.
fn refusing_twice(mock: &Mock, store: &Store, endings: &'static [&str], status: u16, code: &'static str) {
    let (seen, inner) = (Mutex::new(Vec::new()), store.clone());
    mock.handle("PUT /storage/*", move |request| {
        let mut seen = seen.lock().unwrap();
        seen.push(request.path.clone());
        let tries = seen.iter().filter(|path| **path == request.path).count();
        match tries <= 2 && endings.iter().any(|ending| request.path.ends_with(ending)) {
            true => Answer::raw(status, "application/xml", format!("<Error><Code>{code}</Code></Error>")),
            false => inner.put(request),
        }
    });
}

#[test]
fn an_idle_socket_is_tried_again_and_an_expired_link_signed_again() {
    for (status, code, signings) in [(400, "RequestTimeout", 1), (400, "ExpiredToken", 3), (403, "AccessDenied", 3)] {
        let (mock, store, machine) = machine(&["d/a", "d/b", "d/c"]);
        machine.write("big.txt", long_text('a'));
        // The third part, and the files `d/b` and `d/c`.
        refusing_twice(&mock, &store, &["/3", "2f62", "2f63"], status, code);
        machine.run("upload big.txt --concurrency 1").ok();
        assert_eq!(puts(&mock), ["1", "2", "3", "3", "3", "4", "5"], "{code}");
        assert_eq!(mock.sent("POST /v1/uploads/{upload_id}/parts").len(), signings);
        machine.run("upload d").ok();
        assert_eq!((store.content("big.txt"), store.content("d/c")), (long_text('a'), "d/c".into()));
        assert_eq!(store.paths().len(), 4);
    }
}

#[test]
fn a_refusal_by_storage_keeps_the_finished_parts() {
    let (mock, store, machine) = machine(&[]);
    machine.write("big.txt", long_text('a'));
    refusing_twice(&mock, &store, &["/3"], 400, "ExpiredToken");
    machine.run("upload big.txt --concurrency 1 --retries 0").fails(1, "continues upload");
    assert!(mock.sent(ABORT).is_empty());
    mock.clear();
    machine.run("upload big.txt --concurrency 1").ok();
    assert_eq!(puts(&mock), ["3", "4", "5"]);
}

#[test]
fn an_option_that_cannot_be_sent_is_named() {
    let (mock, _store, machine) = machine(&["a.md"]);
    mock.reply("GET /v1/public/openapi.json", Answer::error(500, "internal", "Down."));
    machine.run("upload a.md --on-existing new --retries 0").fails(0, "--on-existing is not sent");
}

#[test]
fn a_refused_file_of_a_batch_has_its_code() {
    let (mock, _store, machine) = machine(&["a.md", "b.md"]);
    let failed = json!([{"path": "a.md", "error": "A program.", "error_code": "content_rejected"}]);
    mock.reply(COMPLETE_BULK, sample_with("BulkCompleteResponse", json!({"artifacts": [], "failed": failed})));
    machine.run("upload a.md b.md").fails(1, "a.md  content_rejected");
}
