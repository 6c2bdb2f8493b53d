"""Checks that each document of a seeded sample runs with every operation, and that the programs of some compile."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parents[2]
RUN, COMPILED = 300, 30
METHODS = {"get", "put", "post", "delete", "options", "head", "patch", "trace"}


class Fault(Exception):
    pass


def call(*words: str | Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(words, check=False, capture_output=True, text=True, env=env, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise Fault(f"{Path(words[0]).name} {words[1]} failed: {done.stderr[-2000:]}")
    return done.stdout


def declared(file: Path) -> list[str]:
    """The document's routes, read with nothing of the generator's."""
    document, routes = json.loads(file.read_bytes()), []
    for path, item in document.get("paths", {}).items():
        if path.startswith("x-"):
            continue
        while "$ref" in item:
            keys, item = unquote(item["$ref"]).split("/")[1:], document
            for key in keys:
                item = item[key.replace("~1", "/").replace("~0", "~")]
        routes += [f"{method.upper()} {path}" for method in item.keys() & METHODS]
    return routes


def offered(node: dict[str, Any]) -> Iterator[str]:
    """The commands that send an operation."""
    if node.get("operation"):
        yield node["path"]
    for child in node.get("commands", []):
        yield from offered(child)


def check_linked(codegen: Path, file: Path, name: str, home: Path) -> int:
    """Returns the number of operations."""
    env, routes = {"HOME": str(home)}, declared(file)
    call(codegen, "link", name, "--contract", file, "--bin", home, env=env)
    pinned = [tomllib.loads(it.read_text())["operations"] for it in home.glob(".local/state/beakr-codegen/*.toml")]
    pins = pinned[0] if pinned else {}
    if pins.keys() != set(routes):
        raise Fault(f"these are only in the document or only in the program: {sorted(pins.keys() ^ set(routes))[:5]}")
    commands = set(offered(json.loads(call(home / name, "schema", env=env))))
    # Help leaves out some, such as the deprecated, so each of those is asked for by its name.
    for pin in (pin for pin in pins.values() if "command" not in pin):
        words = [word.strip("_").replace("_", "-") for word in pin["method"].split(".")]
        commands.update(offered(json.loads(call(home / name, "schema", *words, env=env))))
    if len(commands) != len(routes):
        raise Fault(f"it has {len(routes)} operations and {len(commands)} commands")
    return len(routes)


def check_compiled(codegen: Path, file: Path, name: str, home: Path, crates: Path) -> None:
    """The compiled program must have the commands of the linked one."""
    crate, env = crates / name, {"HOME": str(home)}
    shutil.rmtree(crates, ignore_errors=True)
    call(codegen, "emit", "--contract", file, "--out", crate, "--cli", name, "--member", "--runtime", ROOT / "sdk/runtime")
    # With this project's lock file no dependency moves, so each is built once.
    workspace = f'[workspace]\nmembers = ["{name}"]\nresolver = "3"\n\n[profile.dev]\ndebug = false\nincremental = false\n'
    (crates / "Cargo.toml").write_text(workspace)
    shutil.copy(ROOT / "Cargo.lock", crates)
    build: list[str | Path] = ["--quiet", "--manifest-path", crate / "Cargo.toml"]
    call("cargo", "build", *build, "--all-features")
    program = Path(os.environ["CARGO_TARGET_DIR"], "debug", name)
    compiled, linked = (json.loads(call(it, "schema", env=env))["commands"] for it in [program, home / name])
    call("cargo", "clean", *build, "--package", f"{name}-sdk")
    if compiled != linked:
        raise Fault("the compiled program has other commands than the linked one")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("codegen", type=Path)
    parser.add_argument("documents", type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--compile", type=Path, metavar="DIR", help="where to write the crates; it is emptied")
    given = parser.parse_args()
    files = sorted(file for file in given.documents.rglob("*.json") if file.name != "_index.json")
    ran = compiled = operations = 0
    for number, file in enumerate(random.Random(given.seed).sample(files, RUN)):
        with tempfile.TemporaryDirectory() as home:
            try:
                operations += check_linked(given.codegen, file, f"sample{number}", Path(home))
                ran += 1
                if given.compile and number < COMPILED:
                    check_compiled(given.codegen, file, f"sample{number}", Path(home), given.compile)
                    compiled += 1
            except Fault as fault:
                print(f"{file.relative_to(given.documents)}: {fault}", flush=True)
    print(f"{ran} of {RUN} documents, drawn from {len(files)}, run with all of their {operations} operations")
    if given.compile:
        print(f"{compiled} of {COMPILED} programs compile")
    sys.exit(ran < RUN or bool(given.compile and compiled < COMPILED))


main()
