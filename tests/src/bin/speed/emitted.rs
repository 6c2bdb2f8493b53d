//! The program of GitHub's document, compiled and not, beside curl, FastMCP and mcp2cli.

use std::{env, ffi::OsString, fs, process::Command};

use beakr_tests::KEY;

use crate::{
    Programs, Row,
    measure::{interleaved, run, timed},
    start::{Server, sandbox},
};

const FASTMCP: &str = "import json, sys, fastmcp
fastmcp.FastMCP.from_openapi(json.load(open(sys.argv[1])) | {'servers': [{'url': sys.argv[2]}]}).run(show_banner=False)";

pub fn github(programs: &Programs) -> Vec<Row> {
    let [program, contract, python] = ["EMITTED_BIN", "EMITTED_CONTRACT", "FASTMCP_PYTHON"].map(variable);
    let (sandbox, url) = sandbox(programs);
    let sandbox = sandbox.env("HUB_BASE_URL", &url).env("HUB_TOKEN", KEY).env("FASTMCP_CHECK_FOR_UPDATES", "off");
    let (mut ours, mut curl) = (sandbox.program(&program), sandbox.program(&programs.curl));
    ours.args(["users", "get-authenticated"]);
    curl.args(["--silent", "--fail", "--header", &format!("Authorization: Bearer {KEY}"), &format!("{url}/user")]);
    let [call, curl] = interleaved(21, [&mut || run(&mut ours), &mut || run(&mut curl)]);

    let (mut ours, mut peer) = (sandbox.program(&program), sandbox.program(&python));
    ours.arg("mcp");
    peer.args(["-c", FASTMCP]).arg(contract).arg(&url);
    let (mut our_bytes, mut peer_bytes) = (0, 0);
    let start = |command: &mut Command, bytes: &mut usize| {
        let mut server = None;
        let time = timed(|| server = Some(Server::spawn(command)));
        *bytes = server.map_or(0, |server| server.listing.len());
        time
    };
    let [listed, peer] =
        interleaved(3, [&mut || start(&mut ours, &mut our_bytes), &mut || start(&mut peer, &mut peer_bytes)]);
    vec![
        Row {
            work: "Program from GitHub's document: one call",
            ours: format!("{call:.1} ms"),
            peer: format!("curl {curl:.1} ms"),
            result: format!("{:.2}x curl", call / curl),
        },
        Row {
            work: "Its `mcp`: start to tool list",
            ours: format!("{listed:.1} ms, {:.1} KB", our_bytes as f64 / 1000.0),
            peer: format!("FastMCP {peer:.0} ms, {} KB", peer_bytes / 1000),
            result: format!("{:.0}x faster", peer / listed),
        },
    ]
}

pub fn uncompiled(programs: &Programs) -> Vec<Row> {
    let [codegen, contract, mcp2cli] = ["BEAKR_CODEGEN_BIN", "EMITTED_CONTRACT", "MCP2CLI_BIN"].map(variable);
    let (sandbox, url) = sandbox(programs);
    let (cache, header) = (tempfile::tempdir().unwrap(), format!("Authorization:Bearer {KEY}"));
    let sandbox = sandbox.env("HUB_BASE_URL", &url).env("HUB_TOKEN", KEY);
    let [mut ours, mut curl, mut peer] = [&codegen, programs.curl.as_os_str(), &mcp2cli].map(|it| sandbox.program(it));
    ours.args(["run", "--name", "hub", "--contract"]).arg(&contract).args(["--", "users", "get-authenticated"]);
    ours.env("XDG_CACHE_HOME", cache.path()).env("XDG_STATE_HOME", cache.path());
    curl.args(["--silent", "--fail", "--header", &header, &format!("{url}/user")]);
    peer.arg("--spec").arg(&contract).args(["--base-url", &url, "--auth-header", &header, "users/get-authenticated"]);
    let [warm, curl] = interleaved(21, [&mut || run(&mut ours), &mut || run(&mut curl)]);
    let mut first = || {
        _ = fs::remove_dir_all(cache.path());
        run(&mut ours)
    };
    let [first, peer] = interleaved(3, [&mut first, &mut || run(&mut peer)]);
    vec![
        Row {
            work: "`run` on GitHub's document: one call",
            ours: format!("{warm:.1} ms"),
            peer: format!("curl {curl:.1} ms"),
            result: format!("{:.2}x curl", warm / curl),
        },
        Row {
            work: "The same with no cache",
            ours: format!("{first:.0} ms"),
            peer: format!("mcp2cli {peer:.0} ms"),
            result: format!("{:.1}x faster", peer / first),
        },
    ]
}

fn variable(name: &str) -> OsString {
    env::var_os(name).unwrap_or_else(|| panic!("{name} is not set; run scripts/bench.sh"))
}
