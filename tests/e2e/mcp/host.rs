//! A minimal MCP host over the binary's pipes. Any line of standard output that is not JSON-RPC fails the test.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
    sync::mpsc::{self, Receiver},
    time::Duration,
};

use beakr_tests::Sandbox;
use serde_json::{Value, json};

/// Only so that a hang fails the test, and far beyond what a loaded machine needs.
pub const HANG: Duration = Duration::from_secs(120);

pub struct Host {
    pub sandbox: Sandbox,
    /// The result of the handshake.
    pub server: Value,
    pub notifications: Vec<Value>,
    child: Child,
    lines: Receiver<String>,
    /// What each request carries under 2026-07-28.
    meta: Option<Value>,
    last_id: u64,
}

impl Host {
    /// A server that has not been spoken to.
    pub fn spawn(sandbox: Sandbox, line: &str) -> Self {
        let mut child = sandbox.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { sandbox, server: Value::Null, notifications: Vec::new(), child, lines, meta: None, last_id: 0 }
    }

    pub fn start(sandbox: Sandbox, line: &str) -> Self {
        let mut host = Self::spawn(sandbox, line);
        host.initialize("2025-11-25");
        host
    }

    /// A server spoken to under 2026-07-28, with no `initialize`.
    pub fn start_modern(sandbox: Sandbox, line: &str) -> Self {
        let mut host = Self::spawn(sandbox, line);
        host.meta = Some(modern_meta());
        host.server = host.request("server/discover", json!({}));
        host
    }

    pub fn initialize(&mut self, revision: &str) {
        self.server = self.request("initialize", handshake(revision));
        self.write(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string());
    }

    pub fn write(&mut self, line: &str) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Sends a request without waiting for it, and gives its id.
    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.last_id += 1;
        self.write(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    pub fn receive(&mut self) -> Value {
        let line = self.lines.recv_timeout(HANG).expect("a message from the server");
        let message: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("not protocol: {line}"));
        assert_eq!(message["jsonrpc"], "2.0");
        message
    }

    /// The result of request `id`. Notifications on the way are kept.
    pub fn result(&mut self, id: u64) -> Value {
        loop {
            let mut message = self.receive();
            if message["id"] == id {
                assert_eq!(message["error"], Value::Null);
                return message["result"].take();
            }
            self.notifications.extend(message.get("method").is_some().then_some(message));
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result(id)
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["tools"].as_array().unwrap().clone()
    }

    pub fn names(&mut self) -> Vec<String> {
        self.tools().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }

    pub fn lists(&mut self, name: &str) -> bool {
        self.names().iter().any(|listed| listed == name)
    }

    /// The text of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, name: &str, arguments: Value) -> String {
        text(&self.request("tools/call", json!({"name": name, "arguments": arguments})), false)
    }

    /// The error of a call that must fail with `code`.
    #[track_caller]
    pub fn fails(&mut self, name: &str, arguments: Value, code: &str) -> Value {
        let text = text(&self.request("tools/call", json!({"name": name, "arguments": arguments})), true);
        let error: Value = serde_json::from_str(&text).unwrap();
        assert_eq!((&error["status"], &error["error_code"]), (&json!("error"), &json!(code)), "{error}");
        error
    }

    /// Closes the server's input, and gives its exit code.
    pub fn close(&mut self) -> Option<i32> {
        drop(self.child.stdin.take());
        self.child.wait().unwrap().code()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[track_caller]
pub fn text(result: &Value, is_error: bool) -> String {
    assert_eq!(result["isError"] == true, is_error, "{result}");
    assert_eq!(result["content"].as_array().unwrap().len(), 1);
    result["content"][0]["text"].as_str().unwrap().into()
}

pub fn handshake(revision: &str) -> Value {
    json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "test (host)", "version": "1.2"}})
}

pub fn modern_meta() -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "modern", "version": "2"},
        "io.modelcontextprotocol/clientCapabilities": {},
    })
}
