//! The local engine, through the binary and over HTTP. Every reply that passes here is held to the contract.

mod access;
mod backups;
mod card_files;
mod card_round_trip;
mod cards;
mod conversations;
mod corrections;
mod durability;
mod evidence;
mod files;
mod format1;
mod format2;
mod formats;
mod histories;
mod lists;
mod model;
mod outcomes;
mod push;
mod readers;
mod recall;
mod reranking;
mod search;
mod shortcuts;
mod space;
mod spellings;
mod superseded;
mod sureness;
mod sync;
mod team;
mod trash;
mod watch;
mod workflow;

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Stdio},
};

use beakr_tests::{Sandbox, contract};
use serde_json::{Value, json};

use crate::sandbox;

/// A scratch machine that uses the embedded engine and its personal project.
pub fn machine() -> Sandbox {
    sandbox().local().env("BEAKR_PROJECT_ID", "personal")
}

/// Another scratch machine, which reaches the personal project of `server`.
pub fn client_of(server: &Server) -> Sandbox {
    let Api { url, key } = &server.api;
    sandbox().env("BEAKR_BASE_URL", url).env("BEAKR_API_KEY", key).env("BEAKR_PROJECT_ID", "personal")
}

fn paths(beakr: &Sandbox) -> Vec<String> {
    let mut paths: Vec<_> = beakr.run("files ls --jq .[].metadata.path").ok().lines().map(Into::into).collect();
    paths.sort();
    paths
}

/// What the project has at `path`.
#[track_caller]
fn stored_text(beakr: &Sandbox, path: &str) -> String {
    beakr.run(&format!("files download '{path}' --out -")).ok()
}

/// Runs a write, and accepts what it staged.
#[track_caller]
pub fn accept(beakr: &Sandbox, line: &str) {
    let staged = beakr.run(&format!("{line} --rationale Test --json")).json()["proposal"].clone();
    let (id, hash) = (&text(&staged["id"])[..28], &staged["content_hash"]);
    beakr.run(&format!("kb proposals accept {id} --reviewed-hash {hash}")).ok();
}

/// `beakr local serve`, until it is dropped.
pub struct Server {
    child: Child,
    api: Api,
}

impl Server {
    pub fn start(beakr: &Sandbox) -> Self {
        let mut child = beakr.command("local serve --json").stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let started: Value = serde_json::from_str(&line).unwrap();
        Self { child, api: Api { url: text(&started["url"]).into(), key: text(&started["api_key"]).into() } }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[derive(Clone)]
struct Api {
    url: String,
    key: String,
}

impl Api {
    /// One exchange with no client library in between. None if the connection broke.
    fn exchange(&self, request: &str, headers: &str, body: &[u8]) -> Option<(u16, Vec<u8>)> {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).ok()?;
        let (request, key, length) = (request.replace(&self.url, ""), &self.key, body.len());
        let head =
            format!("{request} HTTP/1.0\r\nauthorization: Bearer {key}\r\ncontent-length: {length}\r\n{headers}\r\n");
        stream.write_all(&[head.as_bytes(), body].concat()).ok()?;
        let mut reply = Vec::new();
        stream.read_to_end(&mut reply).ok()?;
        let end = reply.windows(4).position(|bytes| bytes == b"\r\n\r\n")?;
        Some((String::from_utf8_lossy(&reply[9..12]).parse().ok()?, reply.split_off(end + 4)))
    }

    /// Sends `METHOD /path`, and fails the test if the reply breaks the contract.
    #[track_caller]
    fn attempt(&self, request: &str, headers: &str, body: &Value) -> Option<(u16, Value)> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let (status, reply) = self.exchange(request, headers, body.as_bytes())?;
        let reply = if status == 204 { Value::Null } else { serde_json::from_slice(&reply).ok()? };
        let (method, target) = request.split_once(' ').unwrap();
        let (route, _) = contract::find(method, target.split('?').next().unwrap()).unwrap();
        assert_eq!(route.check_reply(status, &reply), [""; 0], "{request}: {reply}");
        Some((status, reply))
    }

    #[track_caller]
    fn ok(&self, request: &str, body: Value) -> Value {
        let (status, reply) = self.attempt(request, "", &body).unwrap();
        assert!(
            status < 300 && reply["outcome"]["status"] != "error" && reply["is_error"] != true,
            "{request}: {reply}"
        );
        reply
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), Value::Null)
    }

    /// Requires a refusal with this status and code, whether in the envelope or inside a door's reply.
    #[track_caller]
    fn refuses(&self, request: &str, body: Value, status: u16, code: &str) -> Value {
        let (actual, reply) = self.attempt(request, "", &body).unwrap();
        let codes = [&reply["error"]["code"], &reply["outcome"]["error_code"], &reply["error_code"]];
        assert!(actual == status && codes.contains(&&json!(code)), "{request} {body}: {actual} {reply}");
        reply
    }

    fn project(&self, name: &str) -> String {
        text(&self.ok("POST /v1/projects", json!({"name": name}))["id"]).into()
    }

    /// Uploads one file, and gives the reply that completes it. None if the connection broke.
    fn try_upload(&self, project: &str, path: &str, content: &[u8]) -> Option<Value> {
        let start = json!({"target_project_id": project, "path": path, "content_length": content.len()});
        let upload = format!("/v1/uploads/{}", text(&self.attempt("POST /v1/uploads", "", &start)?.1["id"]));
        let (_, parts) = self.attempt(&format!("POST {upload}/parts"), "", &json!({"part_numbers": [1]}))?;
        self.exchange(&format!("PUT {}", text(&parts["parts"][0]["url"])), "", content)?;
        let (status, done) = self.attempt(&format!("POST {upload}/complete"), "", &json!({}))?;
        assert_eq!(status, 200, "{done}");
        Some(done)
    }

    /// Uploads one file, waits for it to be indexed, and gives its id.
    fn upload(&self, project: &str, path: &str, content: &str) -> String {
        let done = self.try_upload(project, path, content.as_bytes()).unwrap();
        self.settle(project);
        text(&done["artifact"]["id"]).into()
    }

    fn settle(&self, project: &str) {
        while self.get(&format!("/v1/projects/{project}/knowledge-summary"))["ready"] == false {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }

    /// The text of a read command.
    #[track_caller]
    fn read(&self, command: Value) -> String {
        text(&self.ok(READ, command)["content"][0]["text"]).into()
    }

    /// Files a write, and gives the route and body that accept it.
    #[track_caller]
    fn propose(&self, mut action: Value) -> (String, Value) {
        action["rationale"] = "A test".into();
        accepting(&self.ok(WRITE, action)["proposal"])
    }

    #[track_caller]
    fn write(&self, action: Value) -> Value {
        let (accept, body) = self.propose(action);
        self.ok(&accept, body)
    }

    fn card(&self, title: &str) {
        self.write(json!({"action": "new", "title": title, "sections": [{"title": "About", "body": "A card."}]}));
    }
}

const DATABASE: &str = ".beakr/local/beakr.db";
const READ: &str = "POST /v1/knowledge/wiki/command";
const WRITE: &str = "POST /v1/knowledge/wiki/write";
const DOCUMENTS: &str = "POST /v1/knowledge/documents";

/// The number of rows in `FROM rows`.
#[track_caller]
fn count(beakr: &Sandbox, rows: &str) -> i64 {
    let database = rusqlite::Connection::open(beakr.home(DATABASE)).unwrap();
    database.query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0)).unwrap()
}

/// Waits for what another process is to bring about.
#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !holds() {
        assert!(started.elapsed().as_secs() < 120, "it never came about");
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}

fn accepting(proposal: &Value) -> (String, Value) {
    let route = format!("POST /v1/knowledge/wiki/proposals/{}/accept", text(&proposal["id"]));
    (route, json!({"reviewed_hash": proposal["content_hash"]}))
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}"))
}

/// One text field of each item of a list.
#[track_caller]
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| text(&item[field])).collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
