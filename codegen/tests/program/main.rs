//! Makes a small program, both compiled on the runtimes alone and linked, and runs it against a server on loopback.

mod sign_in;
mod uncompiled;
mod wire;

use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::LazyLock,
};

use axum::{
    Json, Router,
    extract::Query,
    http::{HeaderMap, Method, StatusCode, Uri},
    routing::{any, get},
};
use serde_json::{Value, json};

const COMMANDS: &str = r#"
[[command]]
path = "ls"
operation = "books.list_books"
examples = ["ls"]
"#;
const TOOLS: &str = r#"
[[tool]]
name = "titles"
title = "List titles"
description = "List the titles."
hints = ["read_only"]
operations = ["books.list_books"]
parameters = [{ name = "skip", field = "offset", about = "Rows to pass over." }]
row = "- {title}"
"#;

const CONTRACT: &str = include_str!("openapi.yaml");

const CODEGEN: &str = env!("CARGO_BIN_EXE_beakr-codegen");

/// The program, and the same with too many operations to list as tools. Each is compiled, and linked.
static PROGRAMS: LazyLock<[[PathBuf; 2]; 2]> = LazyLock::new(|| {
    let filler =
        |n| format!("  /more/{n}: {{get: {{operationId: more_{n}, summary: {}}}}}\n", "Another one ".repeat(9));
    let more = format!("paths:\n{}", (0..150).map(filler).collect::<String>());
    [("shelf", CONTRACT), ("stacks", &CONTRACT.replacen("paths:", &more, 1))]
        .map(|(name, it)| [build(name, it), link(name)])
});

fn root() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("program")
}

fn link(name: &str) -> PathBuf {
    let (root, mut link) = (root(), Command::new(CODEGEN));
    link.args(["link", name, "--contract", &format!("{name}.yaml"), "--dir", name, "--bin", "bin"]);
    assert!(link.current_dir(&root).env_clear().env("HOME", &root).output().unwrap().status.success());
    root.join("bin").join(name)
}

fn build(name: &str, document: &str) -> PathBuf {
    emit(name, document, &[("commands", COMMANDS), ("tools", TOOLS)])
}

fn emit(name: &str, document: &str, declared: &[(&str, &str)]) -> PathBuf {
    let root = root();
    let (out, target, contract) = (root.join(name), root.join("target"), root.join(format!("{name}.yaml")));
    for (folder, text) in declared {
        fs::create_dir_all(out.join(folder)).unwrap();
        fs::write(out.join(folder).join("mine.toml"), text).unwrap();
    }
    ["Cargo.toml", "Cargo.lock"].iter().for_each(|kept| _ = fs::remove_file(out.join(kept)));
    fs::write(&contract, document).unwrap();
    let mut emit = Command::new(CODEGEN);
    emit.args(["emit", "--cli", name, "--contract"]).arg(contract).arg("--out").arg(&out);
    assert!(emit.status().unwrap().success());
    // With this project's versions, no dependency moves.
    fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/../Cargo.lock"), out.join("Cargo.lock")).unwrap();
    let mut build = Command::new(env!("CARGO"));
    build
        .args(["build", "--quiet", "--features", "cli"])
        .env("CARGO_TARGET_DIR", &target)
        .env("CARGO_PROFILE_DEV_DEBUG", "0");
    let built = build.current_dir(&out).output().unwrap();
    assert!(built.status.success() && built.stderr.is_empty(), "{}", String::from_utf8_lossy(&built.stderr));
    let mut smoke = Command::new(env!("CARGO"));
    smoke
        .args(["test", "--features", "cli", "--test", "smoke"])
        .envs(build.get_envs().filter_map(|(k, v)| Some((k, v?))));
    let tested = smoke.current_dir(&out).output().unwrap();
    let said = String::from_utf8_lossy(&[tested.stdout, tested.stderr].concat()).into_owned();
    assert!(tested.status.success() && !said.contains(" 0 passed"), "{said}");
    let lock = fs::read_to_string(out.join("Cargo.lock")).unwrap();
    assert!(!lock.contains("name = \"beakr-") && lock.contains(&format!("name = \"{name}-sdk-runtime\"")));
    assert!(!fs::read_to_string(out.join("Cargo.toml")).unwrap().contains("path = \"/"));
    target.join("debug").join(name)
}

/// Five books, at most two on a page. Anything else is answered with what was sent.
fn server() -> String {
    let list = async |headers: HeaderMap, Query(query): Query<HashMap<String, usize>>| {
        let rows =
            (query.get("offset").copied().unwrap_or(0)..5).take(query.get("limit").map_or(2, |limit| 2.min(*limit)));
        let page = json!({"items": rows.map(|n| json!({"title": format!("b{n}")})).collect::<Value>(), "total": 5});
        headers.get("x-key").filter(|key| *key == "k1").map(|_| Json(page)).ok_or(StatusCode::UNAUTHORIZED)
    };
    let echo = async |method: Method, uri: Uri, body: String| Json(format!("{method} {uri} {body}"));
    listen(Router::new().route("/books", get(list)).route("/books/{title}", any(echo)))
}

fn listen(router: Router) -> String {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || runtime.block_on(async { axum::serve(listener, router).await }));
    address
}

struct Shelf {
    program: &'static Path,
    home: tempfile::TempDir,
    address: String,
}

impl Shelf {
    fn signed_in() -> [Self; 2] {
        PROGRAMS[0].each_ref().map(|program| Self::running(program))
    }

    fn running(program: &'static Path) -> Self {
        let shelf = Self { program, home: tempfile::tempdir().unwrap(), address: server() };
        assert_eq!(shelf.run("auth login", "k1\r\n").0, 0);
        shelf
    }

    fn start(&self, line: &str) -> std::process::Child {
        let (mut command, name) = (Command::new(self.program), self.program.file_stem().unwrap().to_ascii_uppercase());
        command
            .args(line.split(' '))
            .env_clear()
            .env("HOME", root())
            .env(format!("{}_HOME", name.display()), self.home.path())
            .env(format!("{}_NO_KEYRING", name.display()), "1")
            .env(format!("{}_BASE_URL", name.display()), &self.address);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
    }

    fn run(&self, line: &str, input: &str) -> (i32, String) {
        let mut child = self.start(line);
        _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap().trim_end().into())
    }

    /// Starts the MCP server, which must list `tools`, and lets `work` call them.
    fn session(&self, tools: &[&str], work: impl FnOnce(&mut dyn FnMut(&str, Value) -> Result<String, String>)) {
        let mut server = self.start("mcp");
        let (mut input, mut output) =
            (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
        let mut ask = |method: &str, params: Value| {
            writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).unwrap();
            output.next().unwrap().unwrap().parse::<Value>().unwrap()["result"].take()
        };
        ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}),
        );
        let listed = ask("tools/list", json!({}));
        assert_eq!(Vec::from_iter(listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].clone())), tools);
        for tool in listed["tools"].as_array().unwrap() {
            assert_ne!(tool["annotations"]["destructiveHint"], tool["annotations"]["readOnlyHint"], "{}", tool["name"]);
        }
        work(&mut |name, arguments| {
            let result = ask("tools/call", json!({"name": name, "arguments": arguments}));
            let text = result["content"][0]["text"].as_str().unwrap().into();
            if result["isError"] == true { Err(text) } else { Ok(text) }
        });
        drop(input);
        assert!(server.wait().unwrap().success());
    }
}

#[test]
fn each_operation_is_a_command() {
    Shelf::signed_in().iter().for_each(runs_commands);
}

fn runs_commands(shelf: &Shelf) {
    for (line, printed) in [
        ("books list --all --jq .[].title", "b0\nb1\nb2\nb3\nb4"),
        ("books list-books --jq .total", "5"),
        ("ls -n 3 --cursor 1 --fields title", "b1\nb2\nb3"),
        ("books update a/b --shelf 007 --jq .", r#"PATCH /books/a%2Fb {"shelf":"007"}"#),
        ("books update a --shelf 7 --body-title b --jq .", r#"PATCH /books/a {"shelf":7,"title":"b"}"#),
        ("books set-cover a --data - --jq .", "PUT /books/a piped"),
        ("books delete a --yes --jq .", "DELETE /books/a"),
        ("books delete a --dry-run --jq .method", "DELETE"),
    ] {
        assert_eq!(shelf.run(line, "piped"), (0, printed.into()), "{line}");
    }
    for line in ["books delete a", "books update a --hook --read-only", "books set-cover a", "books list --limit 101"] {
        assert_eq!(shelf.run(line, "").0, 2, "{line}");
    }
}

#[test]
fn a_saved_credential_goes_only_to_its_own_address() {
    for shelf in Shelf::signed_in() {
        assert_eq!(shelf.run("auth status --jq .[0].status", "").1, "saved");
        assert_eq!(shelf.run(&format!("books list --api-url {}", server()), "").0, 3);
        assert_eq!(shelf.run("books list", "").0, 0);
        assert_eq!(shelf.run("auth logout", "").0, 0);
        assert_eq!(shelf.run("books list", "").0, 3);
    }
}

#[test]
fn a_linked_program_describes_itself_as_the_compiled_one_does() {
    let [compiled, linked] = Shelf::signed_in();
    for line in
        ["--help", "books --help", "books update --help", "help --agent books", "schema books", "completions bash"]
    {
        let expected = compiled.run(line, "");
        assert!(expected.1.len() > 100, "{line}");
        assert_eq!(linked.run(line, ""), expected, "{line}");
    }
    let complete = |shelf: Shelf| {
        let mut tab = Command::new(shelf.program);
        tab.args(["--", "shelf", "books", "up"]).env_clear().env("HOME", root()).env("_SHELF_COMPLETING", "fish");
        String::from_utf8(tab.output().unwrap().stdout).unwrap()
    };
    let offered = complete(linked);
    assert!(offered.starts_with("update") && offered == complete(compiled), "{offered}");
}

#[test]
fn each_operation_is_a_tool() {
    let listed =
        ["titles", "books_list_books", "books_delete_book", "books_update_book", "books_set_cover", "admin_reset"];
    for shelf in Shelf::signed_in() {
        shelf.session(&listed, |call| {
            for (name, arguments, text) in [
                ("titles", json!({"skip": "1"}), "- b1\n- b2\n\n[More follow: call again with skip=3.]"),
                (
                    "books_update_book",
                    json!({"title": "a", "body_title": "b"}),
                    r#""PATCH /books/a {\"title\":\"b\"}""#,
                ),
                ("books_set_cover", json!({"title": "a", "body": {"base64": "aGk="}}), r#""PUT /books/a hi""#),
            ] {
                assert_eq!(call(name, arguments), Ok(text.into()));
            }
        });
    }
}

#[test]
fn many_operations_are_found_by_words_and_called_by_name() {
    for program in &PROGRAMS[1] {
        Shelf::running(program).session(&["titles", "discover_tools", "call_tool", "call_write_tool"], |call| {
            assert!(call("discover_tools", json!({"search": "delete a book"})).unwrap().contains("books.delete_book"));
            let page = call("call_tool", json!({"name": "books.list_books", "arguments": {"offset": "4"}})).unwrap();
            assert!(page.contains("b4") && !page.contains("b3"), "{page}");

            let mut deletion = json!({"name": "books.delete_book", "arguments": {"title": "a"}});
            assert!(call("call_tool", deletion.clone()).unwrap_err().contains("call_write_tool"));
            assert!(call("call_write_tool", deletion.clone()).unwrap_err().contains("confirm"));
            deletion["confirm"] = true.into();
            assert_eq!(call("call_write_tool", deletion), Ok(r#""DELETE /books/a ""#.into()));
        });
    }
}
