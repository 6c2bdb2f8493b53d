//! Opens a web page for the person at the terminal.

use std::{
    io::{self, Write},
    process::{Command, Stdio},
};

use beakr_runtime::text;

/// Starts `$BROWSER` (a command line, as a shell would split it) or the system's browser, and says whether it started. Only web addresses are
/// opened, since an opener would also run a local program that a server named.
pub fn open(url: &str) -> bool {
    let chosen = std::env::var("BROWSER").ok().and_then(|words| shlex::split(&words)).unwrap_or_default();
    let start = |(program, arguments): (&String, &[String])| {
        let mut opener = Command::new(program);
        opener.args(arguments).arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        opener.spawn().is_ok()
    };
    (url.starts_with("https://") || url.starts_with("http://"))
        && chosen.split_first().map_or_else(|| webbrowser::open(url).is_ok(), start)
}

/// Sends the person to the page of a sign-in, which is opened for them if `opens`.
pub fn show_link(url: &str, opens: bool) {
    let lead = match opens && open(url) {
        true => "Finish signing in with your browser. If it did not open, go to:",
        false => "To sign in, open this in a browser on this machine (from another, use --device):",
    };
    instruct(lead, url);
}

/// Tells the person where to confirm a device's code.
pub fn show_code(code: &str, url: &str) {
    instruct(&format!("To sign in, confirm the code {code} on any device, at:"), url);
}

/// Even under --quiet: without these lines there is no way to go on.
fn instruct(lead: &str, url: &str) {
    _ = writeln!(io::stderr(), "{}", text::printable(&format!("{lead}\n  {url}")));
}
