//! What start-up costs: one call, help, the MCP server and the Stop hook.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    time::Duration,
};

use axum::{Json, Router, routing::any};
use beakr_tests::{ID, KEY, Sandbox, sample, sample_with};
use serde_json::{Value, json};

use crate::{
    Programs, Row,
    measure::{interleaved, peak_memory, peak_memory_of, run, timed},
};

/// A sandbox in which both clients reach a server that only hands out fixed replies.
pub fn sandbox(programs: &Programs) -> (Sandbox, String) {
    let document = fs::read(beakr_contract::dir().join("beakr-engine/docs/api/public-openapi.json")).unwrap();
    let listing = sample_with("WikiCommandResult", json!({"content": [{"type": "text", "text": "- [topic] Launch"}]}));
    let fixed = |reply: Value| any(async move |_: axum::body::Bytes| Json(reply));
    let app = Router::new()
        .route("/user", fixed(json!({"login": "bench"})))
        .route("/v1/me", fixed(sample("MeOut")))
        .route("/v1/me/organization", fixed(sample("OrgOut")))
        .route("/v1/knowledge/wiki/command", fixed(listing))
        .route("/v1/conversations/import", fixed(sample("ConversationImported")))
        .route("/v1/compound", fixed(json!({"status": "queued"})))
        .route("/v1/public/openapi.json", any(async move || ([("content-type", "application/json")], document)));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || runtime.block_on(axum::serve(listener, app).into_future()));
    let sandbox = Sandbox::new(&programs.beakr).without("ALL_PROXY").env("BEAKR_API_KEY", KEY);
    (sandbox.env("BEAKR_BASE_URL", &url).env("BEAKR_API_URL", &url), url)
}

pub fn one_call(programs: &Programs) -> Vec<Row> {
    let (sandbox, url) = sandbox(programs);
    let (mut beakr, mut curl, mut python) =
        (sandbox.command("api account whoami"), sandbox.program(&programs.curl), sandbox.program(&programs.python));
    curl.args(["--silent", "--fail", "--header", &format!("Authorization: Bearer {KEY}"), &format!("{url}/v1/me")]);
    python.args(["auth", "whoami"]);
    let [our_memory, python_memory] = [&beakr, &python].map(|command| peak_memory(&sandbox, command));
    let [ours, curl, python] =
        interleaved(21, [&mut || run(&mut beakr), &mut || run(&mut curl), &mut || run(&mut python)]);
    vec![Row {
        work: "One API call, whole process",
        ours: format!("{ours:.1} ms, {our_memory:.0} MiB"),
        peer: format!("curl {curl:.1} ms; Python {python:.0} ms, {python_memory:.0} MiB"),
        result: format!("{:.2}x curl", ours / curl),
    }]
}

pub fn help(programs: &Programs) -> Vec<Row> {
    let (sandbox, _) = sandbox(programs);
    let help = |program: &Path| run(sandbox.program(program).arg("--help"));
    let [ours, python] = interleaved(21, [&mut || help(&programs.beakr), &mut || help(&programs.python)]);
    vec![faster("`--help`", ours, python)]
}

pub fn mcp(programs: &Programs) -> Vec<Row> {
    let (sandbox, _) = sandbox(programs);
    let start = |program: &Path| {
        let mut server = None;
        timed(|| server = Some(Server::start(&sandbox, program)))
    };
    let [our_start, python_start] = interleaved(11, [&mut || start(&programs.beakr), &mut || start(&programs.python)]);
    let [mut ours, mut python] = [&programs.beakr, &programs.python].map(|program| Server::start(&sandbox, program));
    let [our_memory, python_memory] = [&ours, &python].map(|server| peak_memory_of(server.process.id()));
    let call = |server: &mut Server| {
        timed(|| _ = server.request("tools/call", json!({"name": "knowledge_base", "arguments": {"command": "ls"}})))
    };
    let [our_call, python_call] = interleaved(101, [&mut || call(&mut ours), &mut || call(&mut python)]);
    let listing = faster("`beakr mcp`: start to tool list", our_start, python_start);
    let listing = Row {
        ours: format!("{}, {our_memory:.0} MiB", listing.ours),
        peer: format!("{}, {python_memory:.0} MiB", listing.peer),
        ..listing
    };
    vec![listing, faster("One MCP call", our_call, python_call)]
}

pub fn stop_hook(programs: &Programs) -> Vec<Row> {
    let (sandbox, url) = sandbox(programs);
    sandbox.write(
        ".beakr/project.json",
        json!({"project_id": ID, "name": "Bench", "base_url": url, "capture": true}).to_string(),
    );
    let line = |content: Value| {
        format!(
            "{}\n",
            json!({"type": "user", "sessionId": "s", "cwd": sandbox.path(""), "message": {"content": content}})
        )
    };
    let turn =
        line("Why does it fail?".into()) + &line(json!([{"type": "tool_result", "content": "x".repeat(100_000)}]));
    let transcript = sandbox.write("session.jsonl", turn.repeat(1000));
    let event =
        sandbox.write("event.json", json!({"cwd": sandbox.path(""), "transcript_path": transcript}).to_string());
    let captures = || fs::read_to_string(sandbox.home(".beakr/hooks.log")).unwrap_or_default().lines().count();
    let mut hook = || {
        let before = captures();
        let time = run(sandbox
            .command("compound --hook --client claude-code --background")
            .stdin(File::open(&event).unwrap()));
        // The detached capture logs a line when it ends. It must run, and not compete with the next turn.
        assert!((0..600).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            captures() > before
        }));
        time
    };
    // An idle core is slow to wake, so both are timed after a pause.
    let mut version = || {
        std::thread::sleep(Duration::from_millis(50));
        run(&mut sandbox.command("--version"))
    };
    let [ours, version] = interleaved(21, [&mut hook, &mut version]);
    vec![Row {
        work: "Stop hook returns, 100 MB transcript",
        ours: format!("{ours:.1} ms"),
        peer: format!("`beakr --version` {version:.1} ms"),
        result: format!("{:.2}x", ours / version),
    }]
}

fn faster(work: &'static str, ours: f64, python: f64) -> Row {
    let result = format!("{:.0}x faster", python / ours);
    Row { work, ours: format!("{ours:.1} ms"), peer: format!("Python {python:.0} ms"), result }
}

/// An MCP server on stdio that has listed its tools.
pub struct Server {
    pub listing: String,
    process: Child,
    replies: BufReader<ChildStdout>,
    requests: u64,
}

impl Server {
    fn start(sandbox: &Sandbox, program: &Path) -> Self {
        let server = Self::spawn(sandbox.program(program).arg("mcp"));
        assert!(server.listing.contains("knowledge_base"));
        server
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut server = Self { listing: String::new(), replies, process, requests: 0 };
        server.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}));
        server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server.listing = server.request("tools/list", json!({}));
        server
    }

    fn send(&mut self, message: Value) {
        self.process.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> String {
        self.requests += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}));
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        assert!(reply.contains("\"result\"") && !reply.contains("\"isError\":true"), "{reply}");
        reply
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
