//! The upload routes and their storage, with just enough state to show what ended up stored.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use beakr_sdk::text::hex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Answer, ID, Mock, Request, sample_with};

/// The size of the parts that [`Store`] asks for. It is tiny, so that tests need no large file.
const PART_SIZE: u64 = 1000;

/// One project's files on a [`Mock`]. Like the contract's server, it keeps no versions.
#[derive(Clone, Default)]
pub struct Store(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    origin: String,
    /// What was sent to storage, by the path of its link.
    objects: BTreeMap<String, Vec<u8>>,
    sessions: Vec<Value>,
    folders: Vec<String>,
    files: Vec<(String, Vec<u8>)>,
}

type Route = fn(&mut State, &Request) -> Answer;

impl Store {
    /// Takes over the upload routes of `mock`, the lists of files and folders, and `PUT /storage/*`.
    pub fn on(mock: &Mock) -> Self {
        let store = Self(Arc::new(Mutex::new(State { origin: mock.url().into(), ..State::default() })));
        let routes: [(&str, Route); 9] = [
            ("PUT /storage/*", State::put),
            ("POST /v1/uploads", State::create),
            ("GET /v1/uploads/{upload_id}", State::session),
            ("POST /v1/uploads/{upload_id}/parts", State::links),
            ("POST /v1/uploads/{upload_id}/complete", State::complete),
            ("POST /v1/bulk/prepare", State::prepare),
            ("POST /v1/bulk/complete", State::complete_bulk),
            ("GET /v1/folders", State::list_folders),
            ("GET /v1/artifacts", State::list_files),
        ];
        for (name, route) in routes {
            let state = store.0.clone();
            mock.handle(name, move |request| route(&mut state.lock().unwrap(), request));
        }
        store
    }

    /// Stores a `PUT`, for a test that stands between the client and storage.
    pub fn put(&self, request: &Request) -> Answer {
        self.0.lock().unwrap().put(request)
    }

    /// Answers a bulk prepare, for a test that refuses some of them itself.
    pub fn prepare(&self, request: &Request) -> Answer {
        self.0.lock().unwrap().prepare(request)
    }

    /// The path of each file, sorted.
    pub fn paths(&self) -> Vec<String> {
        let mut paths: Vec<_> = self.0.lock().unwrap().files.iter().map(|(path, _)| path.clone()).collect();
        paths.sort();
        paths
    }

    /// The text of the newest file at `path`.
    pub fn content(&self, path: &str) -> String {
        let state = self.0.lock().unwrap();
        String::from_utf8(state.files.iter().rfind(|(stored, _)| stored == path).unwrap().1.clone()).unwrap()
    }
}

/// The UUID of the thing at this position of its list.
fn id(index: usize) -> String {
    format!("00000000-0000-4000-8000-{index:012}")
}

fn position(id: &str) -> usize {
    id[24..].parse().unwrap()
}

fn upload_id(request: &Request) -> &str {
    request.path.split('/').nth(3).unwrap()
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

impl State {
    fn put(&mut self, request: &Request) -> Answer {
        if request.header("content-length").is_none() || request.header("authorization").is_some() {
            return Answer::raw(400, "application/xml", "<Error><Code>InvalidRequest</Code></Error>");
        }
        self.objects.insert(request.path.clone(), request.bytes.to_vec());
        Answer::raw(200, "text/plain", "").header("etag", &format!("\"{}\"", request.path))
    }

    fn create(&mut self, request: &Request) -> Answer {
        let length = request.body["content_length"].as_u64().unwrap();
        let fields = json!({"id": id(self.sessions.len()), "status": "open", "path": request.body["path"],
            "content_length": length, "part_size": PART_SIZE, "part_count": length.div_ceil(PART_SIZE)});
        let session = sample_with("UploadSessionOut", fields);
        self.sessions.push(session.clone());
        Answer::json(201, session)
    }

    fn session(&mut self, request: &Request) -> Answer {
        let prefix = format!("/storage/{}/", upload_id(request));
        let parts = self.objects.iter().filter_map(|(key, bytes)| {
            let number: u64 = key.strip_prefix(&prefix)?.parse().ok()?;
            Some(json!({"part_number": number, "etag": format!("\"{key}\""), "size": bytes.len()}))
        });
        let mut session = self.sessions[position(upload_id(request))].clone();
        session["uploaded_parts"] = parts.collect();
        session.into()
    }

    fn links(&mut self, request: &Request) -> Answer {
        let link = |number| {
            let url = format!("{}/storage/{}/{number}", self.origin, upload_id(request));
            sample_with("UploadPartUrl", json!({"part_number": number, "url": url}))
        };
        json!({"upload_id": upload_id(request), "parts": Value::from_iter(each(&request.body["part_numbers"]).map(link))}).into()
    }

    fn complete(&mut self, request: &Request) -> Answer {
        let parts = each(&request.body["parts"]).map(|part| part["etag"].as_str().unwrap().trim_matches('"'));
        let content = parts.flat_map(|key| self.objects[key].clone()).collect();
        let path = self.sessions[position(upload_id(request))]["path"].clone();
        sample_with("UploadCompleteResponse", json!({"artifact": self.add(&path, content)})).into()
    }

    fn prepare(&mut self, request: &Request) -> Answer {
        let link = |file: &Value| {
            let key = format!("/storage/{}", hex(file["path"].as_str().unwrap()));
            json!({"path": file["path"], "key": key, "url": format!("{}{key}", self.origin), "headers": {}})
        };
        let links = Value::from_iter(each(&request.body["files"]).map(link));
        sample_with("BulkPrepareResponse", json!({"batch_id": ID, "uploads": links})).into()
    }

    fn complete_bulk(&mut self, request: &Request) -> Answer {
        let add = |file: &Value| self.add(&file["path"], self.objects[file["key"].as_str().unwrap()].clone());
        sample_with(
            "BulkCompleteResponse",
            json!({"artifacts": Value::from_iter(each(&request.body["files"]).map(add))}),
        )
        .into()
    }

    fn add(&mut self, path: &Value, content: Vec<u8>) -> Value {
        let (path, id) = (path.as_str().unwrap(), id(self.files.len()));
        for (end, _) in path.match_indices('/') {
            if !self.folders.iter().any(|folder| *folder == path[..end]) {
                self.folders.push(path[..end].into());
            }
        }
        self.files.push((path.into(), content));
        sample_with("CreatedArtifactOut", json!({"id": id, "job_id": id, "path": path}))
    }

    fn list_folders(&mut self, _: &Request) -> Answer {
        let rows = self.folders.iter().enumerate().map(|(index, path)| {
            let parent = self.folders.iter().position(|folder| folder == split(path).0).map(id);
            json!({"id": id(index), "name": split(path).1, "parent_folder_id": parent})
        });
        json!({"data": Value::from_iter(rows)}).into()
    }

    fn list_files(&mut self, request: &Request) -> Answer {
        let folder = request.query("folder_id").and_then(|id| self.folders.get(position(id))).map_or("", |path| path);
        let rows = self.files.iter().enumerate().filter(|(_, (path, _))| split(path).0 == folder);
        let rows = rows.map(|(index, (path, content))| {
            let fields = json!({"id": id(index), "title": split(path).1, "checksum": hex(Sha256::digest(content))});
            sample_with("ArtifactOut", fields)
        });
        json!({"data": Value::from_iter(rows)}).into()
    }
}
