//! What only callers of the SDK can ask of a transfer, and transfers over a faulty connection.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use beakr_sdk::{
    api::{skills, uploads},
    blocking::Wait,
    flows::{
        download::Download,
        installation::Installation,
        upload::{SkipReason, Upload},
    },
};
use beakr_tests::{Answer, ID, Mock, Store, sample_with};
use serde_json::json;

use crate::faults::{Faults, Step, header};

const DOCUMENT: &str = "GET /v1/public/openapi.json";

#[test]
fn bytes_upload_with_progress_that_ends_complete() {
    let (mock, seen) = (Mock::start(), Arc::new(Mutex::new(Vec::new())));
    let (store, log) = (Store::on(&mock), seen.clone());
    let upload = Upload::to(ID).bytes("a/one.txt", "one").bytes("two.txt", "three").bytes("../out.txt", "x");
    let report = upload.on_progress(move |progress| log.lock().unwrap().push(progress)).send(&mock.client()).wait();
    assert_eq!(report.unwrap().files[0].error.as_ref().unwrap().code(), "invalid_path");
    assert_eq!((store.paths(), store.content("two.txt")), (vec!["a/one.txt".into(), "two.txt".into()], "three".into()));
    let last = *seen.lock().unwrap().last().unwrap();
    assert_eq!((last.files, last.files_done, last.bytes, last.bytes_done), (2, 2, 8, 8));
}

#[test]
fn a_confined_upload_stays_in_its_directory_and_leaves_credentials() {
    let (mock, scratch) = (Mock::start(), tempfile::tempdir().unwrap());
    let (store, work) = (Store::on(&mock), scratch.path().join("work"));
    fs::create_dir_all(work.join("docs")).unwrap();
    fs::create_dir_all(work.join(".aws")).unwrap();
    for (path, content) in [
        ("../outside.txt", "x"),
        (".aws/config", "x"),
        ("docs/plan.md", "x"),
        ("docs/Server.PEM", "x"),
        ("docs/deploy", "-----BEGIN OPENSSH PRIVATE KEY-----"),
        ("credentials.json", "{}"),
    ] {
        fs::write(work.join(path), content).unwrap();
    }
    let (beakr, upload) = (mock.client(), Upload::to(ID).confine(&work).skip_credentials(true));
    let mut outside = vec!["../outside.txt".into(), "../missing.txt".into(), scratch.path().join("outside.txt")];
    #[cfg(unix)]
    std::os::unix::fs::symlink("../outside.txt", work.join("link.txt")).unwrap();
    outside.extend(cfg!(unix).then(|| "link.txt".into()));
    for path in outside {
        assert_eq!(upload.clone().path(path).send(&beakr).wait().unwrap_err().code(), "path_outside_directory");
    }
    assert_eq!(upload.clone().path("docs").max_files(0).send(&beakr).wait().unwrap_err().code(), "too_many_files");
    assert!(mock.requests().is_empty());

    let report = upload.paths(["docs", "credentials.json", ".aws/config"]).send(&beakr).wait().unwrap();
    let reasons: Vec<_> = report.skipped.iter().map(|skipped| skipped.reason).collect();
    assert_eq!(reasons, [SkipReason::Credential, SkipReason::Credential, SkipReason::Credential, SkipReason::Hidden]);
    assert_eq!(store.paths(), ["docs/plan.md"]);
}

#[test]
fn storage_that_resets_or_fails_gets_the_part_again() {
    let (mock, storage) = (
        Mock::start(),
        Faults::start([Step::ResetAfter, Step::reply(503, "", ""), Step::reply(200, "etag: \"e\"\r\n", "")]),
    );
    mock.reply("POST /v1/uploads", sample_with("UploadSessionOut", json!({"part_size": 5 << 20})));
    let part = sample_with("UploadPartUrl", json!({"part_number": 1, "url": format!("{}/p?sig=a%2Fb", storage.url)}));
    mock.reply("POST /v1/uploads/{upload_id}/parts", json!({"upload_id": ID, "parts": [part]}));
    Upload::to(ID).bytes("a.txt", "content").send(&mock.client()).wait().unwrap().check().unwrap();
    assert_eq!(
        mock.only("POST /v1/uploads/{upload_id}/complete").body["parts"],
        json!([{"etag": "\"e\"", "part_number": 1}])
    );
    for request in storage.requests() {
        assert!(request.starts_with("PUT /p?sig=a%2Fb ") && request.ends_with("content"), "{request}");
        assert!(
            header(&request, "content-length") == Some("7")
                && !request.contains("beakr")
                && !request.contains("Bearer")
        );
    }
}

#[test]
fn a_download_that_is_cut_short_starts_again_and_storage_gets_no_credential() {
    let (mock, scratch) = (Mock::start(), tempfile::tempdir().unwrap());
    let bucket = Faults::start([Step::truncated("content"), Step::reply(200, "", "content")]);
    let front = Faults::start((0..2).map(|_| Step::reply(302, &format!("location: {}/b\r\n", bucket.url), "")));
    let link = sample_with("FileDownloadOut", json!({"url": front.url, "filename": "a.txt"}));
    let beakr = mock.reply("POST /v1/artifacts/download-url", link).client();
    let saved = Download::of(ID).to(scratch.path()).save(&beakr).wait().unwrap();
    assert_eq!(
        (&*fs::read_to_string(saved.path).unwrap(), fs::read_dir(scratch.path()).unwrap().count()),
        ("content", 1)
    );
    assert!(
        front.requests().iter().chain(&bucket.requests()).all(|request| header(request, "authorization").is_none())
    );
}

#[tokio::test]
async fn an_installation_is_read_from_its_document_and_cached() {
    let (mock, cache) = (Mock::start(), tempfile::tempdir().unwrap());
    let body = json!({"content": {"application/json": {"schema": {"anyOf": [{"$ref": "#/components/schemas/Done"}]}}}});
    let schemas =
        json!({"Done": {"properties": {"on_existing": {}}, "allOf": [{"$ref": "#/components/schemas/Done"}]}});
    let paths = json!({"/v1/uploads/{renamed}/complete": {"post": {"requestBody": body}}});
    let beakr = mock.reply(DOCUMENT, json!({"paths": paths, "components": {"schemas": schemas}})).client();
    for _ in 0..2 {
        let installation = Installation::load(&beakr, Some(cache.path())).await;
        assert!(
            installation.lists(&uploads::COMPLETE, "on_existing") && !installation.lists(&uploads::COMPLETE, "other")
        );
        assert!(installation.require(&skills::LIST).unwrap_err().message().contains("skills"));
    }
    assert_eq!(mock.only(DOCUMENT).header("authorization"), None);

    let other = Mock::start();
    let beakr = other.reply(DOCUMENT, Answer::error(404, "not_found", "No document.")).client();
    for _ in 0..2 {
        let installation = Installation::load(&beakr, Some(cache.path())).await;
        assert!(installation.serves(&skills::LIST) && !installation.lists(&uploads::COMPLETE, "on_existing"));
    }
    other.only(DOCUMENT);
}
