//! `install.sh`, `version`, `update` and the daily notice, against a loopback release server.
//!
//! A release here is a shell script that records how it is run.
#![cfg(unix)]

use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::{Arc, Mutex},
    thread,
};

use beakr_sdk::text::hex;
use beakr_tests::Sandbox;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

const CURRENT: &str = concat!("beakr-cli ", env!("CARGO_PKG_VERSION"), "\n");
const TARGETS: [&str; 4] =
    ["x86_64-unknown-linux-musl", "aarch64-unknown-linux-musl", "x86_64-apple-darwin", "aarch64-apple-darwin"];
const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../install.sh");

#[derive(Clone, Default)]
pub struct Releases {
    url: String,
    files: Arc<Mutex<HashMap<String, String>>>,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Releases {
    pub fn with(version: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let releases = Self { url: format!("http://{}/releases", listener.local_addr().unwrap()), ..Self::default() };
        let server = releases.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<_> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap().trim_start_matches("/releases/");
                server.asked.lock().unwrap().push(path.into());
                let file = server.files.lock().unwrap().get(path).cloned();
                let (status, body) = file.map_or(("404 Not Found", String::new()), |body| ("200 OK", body));
                _ = write!(
                    stream,
                    "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                    body.len()
                );
            }
        });
        releases.publish(version, &program(version));
        releases
    }

    fn publish(&self, version: &str, program: &str) {
        let sums = TARGETS.map(|target| format!("{}  beakr-{target}\n", hex(Sha256::digest(program))));
        self.put("latest/download/VERSION", &format!("{version}\n"));
        self.put(&format!("download/v{version}/SHA256SUMS"), &sums.concat());
        self.put_binaries(version, program);
    }

    fn put_binaries(&self, version: &str, program: &str) {
        TARGETS.iter().for_each(|target| self.put(&format!("download/v{version}/beakr-{target}"), program));
    }

    fn put(&self, path: &str, body: &str) {
        self.files.lock().unwrap().insert(path.into(), body.into());
    }

    pub fn requests(&self) -> usize {
        self.asked.lock().unwrap().len()
    }
}

fn program(version: &str) -> String {
    format!(
        "#!/bin/sh\n[ \"$1\" != --version ] || {{ echo beakr-cli {version}; exit; }}\n\
         printf '[%s]' \"$@\" >>\"$HOME/ran\"\n[ ! -t 0 ] || echo ' at a terminal' >>\"$HOME/ran\"\n"
    )
}

/// The real binary as `install.sh` leaves it, with `releases` as its release address.
pub fn installed(releases: &Releases) -> (Sandbox, PathBuf, TempDir) {
    let dir = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let binary = dir.path().join("bin/beakr");
    fs::create_dir(dir.path().join("bin")).unwrap();
    // A link, because a file that is being copied cannot be run while another test starts a process.
    fs::hard_link(env!("CARGO_BIN_EXE_beakr"), &binary).unwrap();
    (Sandbox::new(&binary).env("BEAKR_RELEASES_URL", &releases.url), binary, dir)
}

fn names_in(dir: &Path) -> Vec<String> {
    fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// Puts these programs of the real machine on the sandbox's `PATH`.
fn lend(sandbox: &Sandbox, programs: &str) {
    let path = std::env::var_os("PATH").unwrap_or_default();
    for name in programs.split(' ').filter(|name| !sandbox.bin().join(name).exists()) {
        let found = std::env::split_paths(&path).map(|dir| dir.join(name)).find(|file| file.is_file());
        symlink(found.unwrap_or_else(|| panic!("{name} is not installed")), sandbox.bin().join(name)).unwrap();
    }
}

/// A machine with the tools that `install.sh` needs.
fn machine(releases: &Releases) -> Sandbox {
    let sandbox = crate::sandbox().env("BEAKR_RELEASES_URL", &releases.url).env("no_proxy", "127.0.0.1");
    let hasher = if cfg!(target_os = "macos") { "shasum" } else { "sha256sum" };
    lend(&sandbox, &format!("sh awk cat chmod curl dirname grep mkdir mktemp mv rm tr uname {hasher}"));
    sandbox
}

/// `cat install.sh | sh -s -- ARGUMENTS`: whether it succeeded, and what it said.
fn pipe_to_sh(sandbox: &Sandbox, arguments: &[&str]) -> (bool, String) {
    let script = fs::File::open(SCRIPT).unwrap();
    let output = sandbox.program("/bin/sh").args(["-s", "--"]).args(arguments).stdin(script).output().unwrap();
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

/// Runs a shell line with a terminal as its output.
#[cfg(target_os = "linux")]
fn at_a_terminal(sandbox: &Sandbox, line: &str) -> String {
    lend(sandbox, "script");
    stdout(sandbox.program(sandbox.bin().join("script")).args(["-qec", line, "/dev/null"]).output().unwrap())
}

fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn update_swaps_the_binary_and_refreshes_skills() {
    let releases = Releases::with("99.0.0");
    let (sandbox, binary, _dir) = installed(&releases);
    assert_eq!(sandbox.run("version --offline").ok(), CURRENT);
    assert_eq!(releases.requests(), 0);
    assert!(sandbox.run("version").ok().starts_with(&format!("{CURRENT}beakr 99.0.0 is available")));
    assert_eq!(sandbox.run("update --check --json").json()["update_available"], true);
    sandbox.run("update --dry-run").ok();
    sandbox.run("update --read-only").fails(2, "read-only");
    assert_eq!(sandbox.run("--version").ok(), CURRENT);

    assert!(sandbox.run("update").ok().contains("to 99.0.0"));
    assert_eq!(sandbox.run("--version").ok(), "beakr-cli 99.0.0\n");
    assert_eq!(sandbox.read(sandbox.home("ran")), "[install][--refresh]");
    assert_eq!(names_in(binary.parent().unwrap()), ["beakr"]);
}

#[test]
fn a_bad_release_leaves_the_old_binary_working() {
    let releases = Releases::with("99.0.0");
    let (sandbox, binary, _dir) = installed(&releases);
    releases.put_binaries("99.0.0", "#!/bin/sh\necho >\"$HOME/ran\"\n");
    sandbox.run("update").fails(1, "does not match its checksum");
    assert!(!sandbox.home("ran").exists());
    releases.publish("99.0.0", "not a program");
    sandbox.run("update").fails(1, "does not run here");
    releases.put("download/v99.0.0/SHA256SUMS", "");
    sandbox.run("update").fails(1, "Release 99.0.0 has no beakr-");
    releases.put("latest/download/VERSION", "<html>Sign in to the network</html>");
    sandbox.run("update").fails(1, "holds no version");
    assert_eq!(sandbox.run("version").ok(), CURRENT);
    assert_eq!(names_in(binary.parent().unwrap()), ["beakr"]);
}

#[test]
fn an_older_release_is_installed_only_by_force() {
    let (sandbox, _, _dir) = installed(&Releases::with("0.0.1"));
    assert!(sandbox.run("update").ok().contains("is up to date"));
    assert_eq!(sandbox.run("update --force --json").json()["updated"], true);
    assert_eq!(sandbox.run("--version").ok(), "beakr-cli 0.0.1\n");
}

#[test]
fn builds_from_source_and_cargo_are_told_how_to_update() {
    let (sandbox, _, dir) = installed(&Releases::with("99.0.0"));
    fs::write(dir.path().join("bin/.cargo-lock"), "").unwrap();
    sandbox.run("update").fails(1, "pull the source");
    fs::write(dir.path().join(".crates.toml"), "[v1]\n\"beakr-cli 0.1.0 (git+file:///b)\" = [\"beakr\"]\n").unwrap();
    sandbox.run("update").fails(1, "cargo install");

    let sandbox = sandbox.env("BEAKR_RELEASES_URL", "ftp://127.0.0.1:9");
    sandbox.run("update").fails(2, "give an https:// address");
    assert!(sandbox.without("BEAKR_RELEASES_URL").run("update --check").ok().contains("checks for no releases"));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs util-linux's script"]
fn the_notice_is_daily_and_only_for_a_person_at_a_terminal() {
    let releases = Releases::with("99.0.0");
    let (sandbox, binary, _dir) = installed(&releases);
    let sandbox = sandbox.without("BEAKR_NO_UPDATE_CHECK");
    let line = format!("'{}' api request DELETE /v1/nothing --dry-run", binary.display());
    assert!(!sandbox.run("api request DELETE /v1/nothing --dry-run").stderr.contains("99.0.0"));
    let silent = at_a_terminal(&sandbox, &format!("CI=true {line}; BEAKR_NO_UPDATE_CHECK=yes {line}; true"));
    assert_eq!((silent.contains("99.0.0"), releases.requests()), (false, 0));

    let notices = || at_a_terminal(&sandbox, &format!("{line}; {line}; true")).matches("99.0.0 is available").count();
    assert_eq!((notices(), releases.requests()), (1, 1));
    sandbox.write(sandbox.home(".beakr/release_check.json"), r#"{"version": 1, "checked_at": 0}"#);
    assert_eq!((notices(), releases.requests()), (1, 2));
}

#[test]
#[ignore = "needs curl"]
fn the_script_installs_a_version_and_passes_flags_to_setup() {
    let releases = Releases::with("1.0.0");
    releases.publish("2.0.0", &program("2.0.0"));
    let sandbox = machine(&releases);
    let version = |path| stdout(Command::new(path).arg("--version").output().unwrap());

    let (ok, said) = pipe_to_sh(&sandbox, &["--client", "claude", "--version", "v1.0.0", "--name", "two words"]);
    assert!(ok && said.contains("is not on your PATH"), "{said}");
    assert_eq!(version(sandbox.home(".local/bin/beakr")), "beakr-cli 1.0.0\n");
    assert!(pipe_to_sh(&sandbox, &["--no-setup", "--dir=my bin"]).0);
    assert_eq!(version(sandbox.path("my bin/beakr")), "beakr-cli 2.0.0\n");
    assert_eq!(sandbox.read(sandbox.home("ran")), "[setup][--client][claude][--name][two words]");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs curl and util-linux's script"]
fn a_piped_script_gives_setup_the_terminal() {
    let releases = Releases::with("1.0.0");
    let sandbox = machine(&releases);
    at_a_terminal(&sandbox, &format!("cat '{SCRIPT}' | sh"));
    assert_eq!(sandbox.read(sandbox.home("ran")), "[setup] at a terminal\n");
}

#[test]
#[ignore = "needs curl"]
fn the_script_keeps_the_old_binary_on_a_wrong_checksum() {
    let releases = Releases::with("1.0.0");
    let sandbox = machine(&releases);
    assert!(pipe_to_sh(&sandbox, &["--no-setup"]).0);
    releases.publish("2.0.0", &program("2.0.0"));
    releases.put_binaries("2.0.0", &program("6.6.6"));
    for (arguments, reason) in [
        (&[][..], "does not match its checksum"),
        (&["--version", "3.0.0"], "Cannot download"),
        (&["--version", "../1"], "not a version"),
    ] {
        let (ok, said) = pipe_to_sh(&sandbox, arguments);
        assert!(!ok && said.contains(reason), "{said}");
    }
    assert_eq!(sandbox.read(sandbox.home(".local/bin/beakr")), program("1.0.0"));
    assert_eq!(names_in(&sandbox.home(".local/bin")), ["beakr"]);
    assert!(!sandbox.home("ran").exists());
}

#[test]
#[ignore = "needs curl"]
fn the_script_builds_from_source_where_no_binary_fits() {
    let releases = Releases::with("1.0.0");
    releases.put("download/v1.0.0/SHA256SUMS", "");
    let sandbox = machine(&releases);
    assert!(pipe_to_sh(&sandbox, &[]).1.contains("Cargo is not installed"));

    sandbox.write("built", program("1.0.0"));
    let stand_in = "#!/bin/sh\nmkdir -p \"$4/bin\"\ncat built >\"$4/bin/beakr\"\nshift 4\necho \"$@\" >asked\n";
    fs::set_permissions(sandbox.write(sandbox.bin().join("cargo"), stand_in), PermissionsExt::from_mode(0o755))
        .unwrap();
    let (ok, said) = pipe_to_sh(&sandbox, &[]);
    assert!(ok && said.contains("Installed beakr-cli 1.0.0"), "{said}");
    let repository = releases.url.trim_end_matches("/releases");
    assert_eq!(sandbox.read("asked"), format!("--git {repository} --tag v1.0.0 beakr-cli\n"));
}

#[cfg(all(target_os = "linux", target_endian = "little"))]
#[test]
fn the_executable_is_position_independent() {
    const SHARED_OBJECT: [u8; 2] = [3, 0];
    let mut header = [0; 18];
    std::io::Read::read_exact(&mut std::fs::File::open(env!("CARGO_BIN_EXE_beakr")).unwrap(), &mut header).unwrap();
    assert_eq!(header[16..], SHARED_OBJECT);
}
