//! Signs in through a browser: the authorization-code grant with PKCE and a loopback redirect.

use std::{
    collections::HashMap,
    io,
    net::{IpAddr, Ipv4Addr},
    sync::Arc,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::mpsc,
    task::JoinSet,
};
use url::{Host, Position, Url};

use super::{Issuer, Tokens};
use crate::{Error, ErrorKind, Result, Secret};

const WAIT: Duration = Duration::from_secs(300);
/// Browsers send every cookie that other programs on 127.0.0.1 have set.
const MAX_REQUEST_BYTES: u64 = 256 << 10;

type Query = HashMap<String, String>;

/// A sign-in that waits for someone to visit [`url`](Self::url).
#[derive(Debug)]
pub struct BrowserSignIn {
    issuer: Issuer,
    url: Url,
    listener: TcpListener,
    redirect_uri: String,
    awaited: Arc<Awaited>,
    verifier: Secret,
}

/// What marks the browser's return, and the title of the page that it then gets.
#[derive(Debug)]
struct Awaited {
    /// How its request starts, up to the query.
    start: String,
    state: String,
    title: &'static str,
}

impl Issuer {
    /// Starts to listen for the browser's return: at `redirect`, where the issuer knows only one address, else on a
    /// free loopback port.
    pub async fn browser(self, redirect: Option<&str>) -> Result<BrowserSignIn> {
        let Some(page) = &self.endpoints.authorization_endpoint else {
            return Err(self.names.unavailable("The sign-in service has no page for a browser."));
        };
        let methods = self.endpoints.code_challenge_methods_supported.as_ref();
        if methods.is_some_and(|methods| !methods.iter().any(|method| method == "S256")) {
            return Err(self.names.unavailable("The sign-in service does not support PKCE with S256."));
        }
        let (ip, port, path) = redirect.map_or(Ok((Ipv4Addr::LOCALHOST.into(), 0, "/callback".into())), parts)?;
        let cannot_listen = |cause: io::Error| {
            let (place, fix) = match port {
                0 => (ip.to_string(), "sign in with --device"),
                _ => (format!("port {port} of {ip}"), "stop what uses that port, or sign in with --device"),
            };
            Error::new(ErrorKind::Io, format!("Cannot listen on {place}: {cause}.")).with_fix(fix)
        };
        let listener = TcpListener::bind((ip, port)).await.map_err(cannot_listen)?;
        let bound = listener.local_addr().map_err(cannot_listen)?;
        // An issuer compares the address letter by letter.
        let redirect_uri = redirect.filter(|_| port != 0).map_or_else(|| format!("http://{bound}{path}"), Into::into);
        let (verifier, state) = (random::<64>()?, random::<32>()?);
        let mut url = self.secure(page)?;
        url.query_pairs_mut()
            .extend_pairs([
                ("response_type", "code"),
                ("client_id", &self.client.id),
                ("redirect_uri", &redirect_uri),
                ("state", &state),
                ("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier))),
                ("code_challenge_method", "S256"),
            ])
            .extend_pairs(self.scope());
        let awaited = Arc::new(Awaited { start: format!("GET {path}?"), state, title: self.names.title });
        Ok(BrowserSignIn { issuer: self, url, listener, redirect_uri, awaited, verifier: verifier.into() })
    }
}

impl BrowserSignIn {
    /// The page to open, in a browser on this machine.
    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// Waits up to five minutes for the person to approve. The tokens are not yet saved.
    pub async fn finish(self) -> Result<Tokens> {
        let names = self.issuer.names;
        let (sender, mut answers) = mpsc::channel(1);
        // Dropping the set stops the listener and every connection to it.
        let mut server = JoinSet::new();
        server.spawn(async move {
            // Each connection has a task, as browsers open spare ones that never send anything.
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = self.listener.accept().await {
                connections.spawn(answer(stream, self.awaited.clone(), sender.clone()));
            }
        });
        let query = tokio::time::timeout(WAIT, answers.recv()).await.ok().flatten().ok_or_else(|| {
            names
                .refused("login_timeout", "The browser did not come back within five minutes.")
                .with_fix("try again, with --device if your browser is on another machine")
        })?;
        if let Some(code) = query.get("error") {
            let reason = query.get("error_description").unwrap_or(code);
            return Err(names.refused(code, format!("The sign-in was not approved: {reason}")));
        }
        let code =
            query.get("code").ok_or_else(|| names.refused("missing_code", "The browser came back with no code."))?;
        let grant = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &self.redirect_uri),
            ("code_verifier", self.verifier.expose()),
        ];
        self.issuer.redeem(&grant).await
    }
}

/// Answers one request, and passes on its query only if it belongs to this sign-in.
async fn answer(mut stream: TcpStream, awaited: Arc<Awaited>, answers: mpsc::Sender<Query>) -> io::Result<()> {
    let mut lines = BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).split(b'\n');
    let request = lines.next_segment().await?.unwrap_or_default();
    // Closing with headers unread would reset the connection before the page is shown.
    while lines.next_segment().await?.is_some_and(|header| !header.trim_ascii().is_empty()) {}
    let target =
        request.strip_prefix(awaited.start.as_bytes()).and_then(|rest| rest.split(|byte| *byte == b' ').next());
    let query: Option<Query> = target.map(|query| url::form_urlencoded::parse(query).into_owned().collect());
    let ours = query.as_ref().filter(|query| query.get("state").is_some_and(|given| *given == awaited.state));
    let (status, words) = match ours {
        Some(query) if query.contains_key("error") => ("200 OK", "The sign-in was not approved. See your terminal."),
        Some(_) => ("200 OK", "Approved. Close this tab and return to your terminal."),
        None if query.is_some() => ("400 Bad Request", "This link is from another sign-in. Use the newest one."),
        None => ("404 Not Found", "There is nothing here."),
    };
    let title = awaited.title.replace('&', "&amp;").replace('<', "&lt;");
    let page = format!("<!doctype html><title>{title}</title><p style=\"font:1.2em system-ui;margin:3em\">{words}</p>");
    let headers = "Content-Type: text/html; charset=utf-8\r\nCache-Control: no-store\r\nConnection: close";
    let reply = format!("HTTP/1.1 {status}\r\n{headers}\r\nContent-Length: {}\r\n\r\n{page}", page.len());
    let written = stream.write_all(reply.as_bytes()).await;
    if let Some(query) = ours {
        _ = answers.send(query.clone()).await;
    }
    written
}

fn random<const BYTES: usize>() -> Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|cause| Error::failed(format!("The system gave no random bytes: {cause}.")))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

/// Where to listen for `redirect`, and its path. Only this machine may be sent the code.
fn parts(redirect: &str) -> Result<(IpAddr, u16, String)> {
    let read = |url: Url| {
        let ip: IpAddr = match url.host()? {
            Host::Domain(name) => (name == "localhost").then_some(Ipv4Addr::LOCALHOST)?.into(),
            Host::Ipv4(ip) => ip.into(),
            Host::Ipv6(ip) => ip.into(),
        };
        let is_plain = url.scheme() == "http" && url[Position::AfterPath..].is_empty();
        (is_plain && ip.is_loopback()).then_some((ip, url.port_or_known_default()?, url.path().into()))
    };
    Url::parse(redirect).ok().and_then(read).ok_or_else(|| {
        Error::usage(format!("The browser cannot be awaited at {redirect:?}."))
            .with_fix("give http://127.0.0.1:PORT/PATH or http://localhost:PORT/PATH, with no query")
    })
}
