//! Hooks, capture and the Codex wrapper, against a server that stores conversations as the real one is said to.

mod accounts;
mod capture;
mod codex;
mod consent;
mod context;
mod cursor;
mod deleted;
mod import;
mod install;
mod local;
mod recorded;
mod state;

use std::{
    collections::HashMap,
    fs,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, mpsc},
    time::{Duration, Instant},
};

use beakr_tests::{Answer, ID, Mock, Request, Sandbox, sample_with};
use serde_json::{Value, json};

const IMPORT: &str = "POST /v1/conversations/import";
const COMPOUND: &str = "POST /v1/compound";
const CONTEXT: &str = "POST /v1/context";
const PROJECT: &str = "2c5cd7a8-2225-4170-b71d-b49fd1bb4b9b";

/// What the server holds, and how it misbehaves.
#[derive(Default)]
struct Store {
    sessions: HashMap<String, Vec<String>>,
    down: bool,
    /// Refuses a batch that overlaps what it has. The contract allows either that or skipping the overlap.
    strict: bool,
    /// Runs after the next batch is stored, and the client gets no good reply to that batch.
    lose_reply: Option<Box<dyn FnOnce() + Send>>,
}

impl Store {
    fn import(&mut self, request: &Request) -> Answer {
        if self.down {
            return Answer::error(503, "unavailable", "Down.");
        }
        let held = self.sessions.entry(request.body["session_id"].as_str().unwrap().into()).or_default();
        let (batch, before) = (contents(&request.body), held.len());
        match request.body["base_index"].as_u64().map(|index| index as usize) {
            None if batch.is_empty() => {}
            None => *held = batch,
            Some(at)
                if at == before
                    || (!self.strict && at < before && held[at..].iter().zip(&batch).all(|(a, b)| a == b)) =>
            {
                held.extend(batch.into_iter().skip(before - at));
            }
            Some(_) => {
                let error =
                    json!({"code": "conflict", "message": "Out of step.", "details": {"expected_base_index": before}});
                return Answer::json(409, json!({"error": error}));
            }
        }
        let counts = json!({
            "conversation_id": ID,
            "message_count": held.len(),
            "appended": held.len().saturating_sub(before),
            "compound_queued": request.body["compound"] == true,
        });
        match self.lose_reply.take() {
            Some(then) => (then(), Answer::error(502, "bad_gateway", "Lost.")).1,
            None => sample_with("ConversationImported", counts).into(),
        }
    }
}

/// A bound repository, signed in to a server of its own.
struct Repo {
    sandbox: Sandbox,
    mock: Mock,
    store: Arc<Mutex<Store>>,
}

impl std::ops::Deref for Repo {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Repo {
    fn new(opt_ins: Value) -> Self {
        let (mock, store) = (Mock::start(), Arc::<Mutex<Store>>::default());
        let shared = store.clone();
        mock.handle(IMPORT, move |request| shared.lock().unwrap().import(request));
        mock.reply(COMPOUND, Answer::json(202, json!({"status": "queued"})));
        let repo = Self { sandbox: crate::sandbox().api(&mock), mock, store };
        repo.bind("", opt_ins);
        repo
    }

    fn capturing() -> Self {
        Self::new(json!({"capture": true}))
    }

    fn with(self, change: impl FnOnce(Sandbox) -> Sandbox) -> Self {
        Self { sandbox: change(self.sandbox), ..self }
    }

    fn bind(&self, folder: &str, fields: Value) {
        let mut binding = json!({"project_id": PROJECT, "name": "Research", "base_url": self.mock.url()});
        binding.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.write(self.path(folder).join(".beakr/project.json"), binding.to_string());
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap()
    }

    fn stored(&self, session: &str) -> Vec<String> {
        self.store().sessions.get(session).cloned().unwrap_or_default()
    }

    /// Starts a detached capture, and returns once the server has its batch. Dropping the result fails the request.
    fn capture_in_flight(&self) -> mpsc::Sender<()> {
        let (release, held) = mpsc::channel();
        self.store().lose_reply = Some(Box::new(move || _ = held.recv()));
        transcript(self, "s", "", &["a"]);
        stop(self, "s", "--background");
        wait_until(|| !self.mock.sent(IMPORT).is_empty());
        release
    }

    fn queue(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> = fs::read_dir(self.home(".beakr/hook_queue"))
            .into_iter()
            .flatten()
            .map(|file| file.unwrap().path())
            .collect();
        files.sort();
        files
    }

    fn bodies(&self) -> Vec<Value> {
        self.mock.sent(IMPORT).into_iter().map(|request| request.body).collect()
    }

    fn log(&self) -> String {
        fs::read_to_string(self.home(".beakr/hooks.log")).unwrap_or_default()
    }
}

/// Writes `SESSION.jsonl`: a typed Claude Code session in `folder`, whose speakers take turns.
fn transcript(sandbox: &Sandbox, session: &str, folder: &str, turns: &[impl AsRef<str>]) -> PathBuf {
    let lines = turns.iter().zip(["user", "assistant"].iter().cycle()).map(|(text, role)| {
        let line = json!({
            "type": role, "sessionId": session, "cwd": sandbox.path(folder), "entrypoint": "cli", "promptSource": "typed",
            "message": {"role": role, "content": text.as_ref()},
        });
        format!("{line}\n")
    });
    sandbox.write(format!("{session}.jsonl"), lines.collect::<String>())
}

fn event(sandbox: &Sandbox, session: &str) -> String {
    json!({"cwd": sandbox.path(""), "transcript_path": sandbox.path(format!("{session}.jsonl"))}).to_string()
}

/// Runs the Stop hook in the foreground. It must say nothing and succeed, whatever happens.
#[track_caller]
fn stop(sandbox: &Sandbox, session: &str, flags: &str) {
    let run = sandbox.run_with_input(&format!("compound --hook --client claude-code {flags}"), event(sandbox, session));
    assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, "", ""));
}

fn contents(body: &Value) -> Vec<String> {
    body["messages"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|message| message["content"].as_str().unwrap().into())
        .collect()
}

#[track_caller]
fn wait_until(done: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !done() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}
