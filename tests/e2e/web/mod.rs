//! `beakr web`, through the binary and over HTTP. `scripts/interop/web.sh` does each screen's job in a browser.

mod access;
mod editing;
mod hosted;
mod reading;
mod reviewing;

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Stdio},
};

use beakr_tests::Sandbox;
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::local::{accept, machine};

const ORDER: &str = "# Order\n\nWe are on the Basic plan.\n\nThe fee is 3 percent.\n\nAna owns the account.\n";

/// A machine with the document `docs/order.md`, and a card with one fact from it.
fn with_a_card() -> Sandbox {
    let beakr = machine();
    beakr.write("docs/order.md", ORDER);
    beakr.run("sync docs").ok();
    create(&beakr, "Stripe", "Takes payments.");
    accept(&beakr, "kb add-fact Stripe --attribute plan --value Basic --evidence docs/order.md:3");
    beakr
}

fn create(beakr: &Sandbox, title: &str, text: &str) {
    beakr.write("card.txt", text);
    beakr.run(&format!("kb propose create -t '{title}' -f card.txt --accept --yes")).ok();
}

/// Stages a fact about Stripe from a line of the order, and gives the id of the proposal.
fn stage(beakr: &Sandbox, attribute: &str, line: usize) -> String {
    let row = format!("--attribute {attribute} --value Proposed --evidence docs/order.md:{line}");
    beakr.run(&format!("kb add-fact Stripe {row} --rationale Test --jq .proposal.id")).ok().trim().into()
}

fn rewrite_order(beakr: &Sandbox, text: &str) {
    beakr.write("docs/order.md", text);
    beakr.run("sync docs").ok();
}

/// `beakr web`, until it is dropped, and a browser that has opened its address.
struct Web {
    child: Child,
    url: Url,
    cookie: String,
    /// Where the address led.
    home: String,
}

#[derive(Debug)]
struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Web {
    fn start(beakr: &Sandbox, flags: &str) -> Self {
        let line = format!("web --no-browser --json {flags}");
        let mut child = beakr.command(&line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let url = serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap().parse().unwrap();
        let mut web = Self { child, url, cookie: String::new(), home: String::new() };
        let welcome = web.send(&format!("GET /?{}", web.url.query().unwrap()), &[("host", web.host())], "");
        web.cookie = welcome.header("set-cookie").split(';').next().unwrap().into();
        web.home = web.as_browser("GET /", &[], "").header("location").into();
        web
    }

    fn host(&self) -> &str {
        self.url.authority()
    }

    /// Sends `METHOD /path` with these headers and no others.
    fn send(&self, request: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let mut stream = TcpStream::connect(self.host()).unwrap();
        let headers = String::from_iter(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        let form = format!("content-type: application/x-www-form-urlencoded\r\ncontent-length: {}", body.len());
        stream.write_all(format!("{request} HTTP/1.0\r\n{headers}{form}\r\n\r\n{body}").as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    fn as_browser(&self, request: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        self.send(request, &[&[("host", self.host()), ("cookie", &self.cookie)], headers].concat(), body)
    }

    fn followed(&self, reply: Reply) -> Reply {
        if reply.status == 303 { self.get(reply.header("location")) } else { reply }
    }

    /// An address that does not start with `/` is below the project's.
    fn get(&self, address: &str) -> Reply {
        let address = match address.split('#').next().unwrap() {
            "" => self.home.clone(),
            whole if whole.starts_with('/') => whole.into(),
            below => format!("{}/{below}", self.home),
        };
        self.followed(self.as_browser(&format!("GET {address}"), &[], ""))
    }

    fn submit(&self, form: &Form) -> Reply {
        let origin = format!("http://{}", self.host());
        self.followed(self.as_browser(&format!("POST {}", form.action), &[("origin", &origin)], &form.encoded()))
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Reply {
    fn header(&self, name: &str) -> &str {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or_default()
    }

    /// What a person reads, on one line.
    fn words(&self) -> String {
        words(between(&self.body, "<main", "</main>"))
    }

    /// Requires this status, and these words in this order.
    #[track_caller]
    fn shows(self, status: u16, wanted: &[&str]) -> Self {
        let words = self.words();
        assert_eq!(self.status, status, "{words}");
        wanted
            .iter()
            .fold(&*words, |rest, it| rest.split_once(it).unwrap_or_else(|| panic!("no {it:?} in: {words}")).1);
        self
    }

    #[track_caller]
    fn lacks(self, unwanted: &str) -> Self {
        assert!(!self.words().contains(unwanted), "{unwanted:?} is in: {}", self.words());
        self
    }

    /// The address of the first link that starts with these words.
    #[track_caller]
    fn link(&self, label: &str) -> String {
        let mut links = self.body.split("<a ").skip(1);
        let found = links.find(|link| words(link.split("</a>").next().unwrap()).starts_with(label));
        unescaped(between(found.unwrap_or_else(|| panic!("no link {label:?}: {}", self.words())), "href=\"", "\""))
    }

    /// The lines of a document that are marked.
    fn marked(&self) -> Vec<String> {
        self.body.split("<mark>").skip(1).map(|rest| unescaped(rest.split("</mark>").next().unwrap())).collect()
    }

    /// The form that changes something, filled in as it came.
    #[track_caller]
    fn form(&self) -> Form {
        let form = between(&self.body, "method=\"post\"", "</form>");
        let attribute = |tag: &str, name: &str| unescaped(between(tag, &format!("{name}=\""), "\""));
        let inputs = form.split("<input").skip(1).map(|tag| (attribute(tag, "name"), attribute(tag, "value")));
        let text = form.split_once("<textarea").map(|(_, rest)| ("text".into(), unescaped(between(rest, ">\n", "<"))));
        Form { action: attribute(form, "action"), fields: inputs.chain(text).collect() }
    }
}

#[derive(Clone)]
struct Form {
    action: String,
    fields: std::collections::BTreeMap<String, String>,
}

impl Form {
    fn with(mut self, name: &str, value: &str) -> Self {
        self.fields.insert(name.into(), value.into());
        self
    }

    #[track_caller]
    fn replacing(self, old: &str, new: &str) -> Self {
        assert!(self.fields["text"].contains(old), "{}", self.fields["text"]);
        let text = self.fields["text"].replace(old, new);
        self.with("text", &text)
    }

    fn encoded(&self) -> String {
        let fields = self.fields.iter().map(|(name, value)| (name, value.replace('\n', "\r\n")));
        form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
    }
}

#[track_caller]
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let found = text.split_once(start).and_then(|(_, rest)| rest.split_once(end));
    found.unwrap_or_else(|| panic!("no {start}...{end} in: {text}")).0
}

/// The text of some HTML that starts within a tag.
fn words(html: &str) -> String {
    let pieces = html.split('<').filter_map(|piece| Some(piece.split_once('>')?.1));
    beakr_sdk::text::one_line(&unescaped(&Vec::from_iter(pieces).join(" ")))
}

fn unescaped(html: &str) -> String {
    let entities =
        [("#60", "<"), ("lt", "<"), ("#62", ">"), ("gt", ">"), ("#34", "\""), ("#39", "'"), ("#38", "&"), ("amp", "&")];
    entities.iter().fold(html.into(), |text: String, (name, sign)| text.replace(&format!("&{name};"), sign))
}
