//! A server that misbehaves at the level of TCP, one scripted step for each request.

use std::{
    collections::HashSet,
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use beakr_sdk::{Beakr, Builder};
use beakr_tests::KEY;
use serde_json::Value;

/// What to do with one request.
pub enum Step {
    /// Resets the connection without acting on the request.
    ResetBefore,
    /// Acts on the request, then resets the connection.
    ResetAfter,
    /// Acts on the request, then says nothing until the client hangs up.
    Stall,
    /// Sends these pieces and closes. It acts on the request if they start a success.
    Send(Vec<Vec<u8>>),
}

impl Step {
    pub fn reply(status: u16, headers: &str, body: &str) -> Self {
        Self::Send(vec![format!("{}{body}", head(status, headers, body.len())).into()])
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::reply(status, "content-type: application/json\r\n", &body.to_string())
    }

    /// A success that stops halfway through the body that it announced.
    pub fn truncated(body: &str) -> Self {
        Self::Send(vec![format!("{}{}", head(200, "", body.len()), &body[..body.len() / 2]).into()])
    }

    /// An event stream in these chunks, which the connection then drops with no closing chunk.
    pub fn events<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let head = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\nconnection: close\r\n\r\n";
        let framed =
            chunks.into_iter().map(|chunk| [format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
        Self::Send([head.to_vec()].into_iter().chain(framed).collect())
    }
}

pub fn head(status: u16, headers: &str, length: usize) -> String {
    format!("HTTP/1.1 {status} Scripted\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n")
}

#[derive(Default)]
struct Log {
    requests: Vec<String>,
    keys: HashSet<String>,
    writes: usize,
}

/// Like the API, it deduplicates `POST /v1/projects` by its idempotency key, and nothing else.
pub struct Faults {
    pub url: String,
    log: Arc<Mutex<Log>>,
}

impl Faults {
    pub fn start(steps: impl IntoIterator<Item = Step>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let faults = Self { url: format!("http://{}", listener.local_addr().unwrap()), log: Arc::default() };
        let (log, steps) = (faults.log.clone(), Vec::from_iter(steps));
        thread::spawn(move || {
            // A request past the end of the script is counted too, so that a test can rule one out.
            let steps = steps.into_iter().chain(std::iter::repeat_with(|| Step::reply(418, "", "unscripted")));
            for (step, connection) in steps.zip(listener.incoming()) {
                let log = log.clone();
                thread::spawn(move || serve(&connection.unwrap(), step, &log));
            }
        });
        faults
    }

    pub fn builder(&self) -> Builder {
        Beakr::builder().base_url(&self.url).api_key(KEY)
    }

    pub fn client(&self) -> Beakr {
        self.builder().build().unwrap()
    }

    /// Each request so far, whole.
    pub fn requests(&self) -> Vec<String> {
        self.log.lock().unwrap().requests.clone()
    }

    /// How many writes took effect.
    pub fn writes(&self) -> usize {
        self.log.lock().unwrap().writes
    }
}

pub fn header<'a>(request: &'a str, name: &str) -> Option<&'a str> {
    request.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}

fn serve(mut connection: &TcpStream, step: Step, log: &Mutex<Log>) {
    // Closing a socket with unread bytes is what sends a reset, so the request is only peeked at.
    let mut buffer = vec![0; 1 << 16];
    let request = loop {
        let length = connection.peek(&mut buffer).unwrap();
        let text = String::from_utf8_lossy(&buffer[..length]);
        let expected = header(&text, "content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        if length == 0 || text.split_once("\r\n\r\n").is_some_and(|(_, body)| body.len() >= expected) {
            break text.into_owned();
        }
        thread::sleep(Duration::from_millis(1));
    };
    let acts = match &step {
        Step::ResetBefore => false,
        Step::ResetAfter | Step::Stall => true,
        Step::Send(pieces) => pieces[0].starts_with(b"HTTP/1.1 2"),
    };
    let mut log = log.lock().unwrap();
    if acts && !request.starts_with("GET ") {
        let key = header(&request, "idempotency-key").filter(|_| request.starts_with("POST /v1/projects "));
        log.writes += usize::from(key.is_none_or(|key| log.keys.insert(key.into())));
    }
    log.requests.push(request.clone());
    drop(log);
    match step {
        Step::ResetBefore | Step::ResetAfter => {}
        Step::Stall => _ = connection.read_to_end(&mut Vec::new()),
        Step::Send(pieces) => {
            connection.set_nodelay(true).unwrap();
            connection.read_exact(&mut buffer[..request.len()]).unwrap();
            _ = pieces.iter().try_for_each(|piece| connection.write_all(piece));
        }
    }
}
