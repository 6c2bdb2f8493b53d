"""A project of real documents, with cards, proposals and conversations in proportion."""

import json
import os
import re
import shutil
import urllib.request
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from machine import Kind, Machine, Server

ENDINGS = (".md", ".rst", ".txt", ".rs", ".py", ".html")
BYTES = range(1 << 10, 16 << 10)
# For each of these there is one in this many files.
PER_WEB_PAGE, PER_CARD, PER_PROPOSAL, PER_CONVERSATION = 50, 20, 50, 50
QUESTION = "how do I read a file into a buffer without blocking the thread"
# No document has this, so a search for it reads them all.
RARE = "quokka"
SENTENCE = re.compile(r"(?:/// |//! )?[A-Z][A-Za-z ,]{40,100}\.?")


def documents(folders: list[Path], count: int) -> list[tuple[str, str]]:
    """Where each is, and its path below its folder, in an order that no name or content decides."""
    found = []
    for folder in folders:
        for parent, _, names in os.walk(folder):
            for path in (os.path.join(parent, name) for name in names if name.endswith(ENDINGS)):
                below = os.path.relpath(path, folder)
                if (
                    not re.search(r"(^|/)(\.|target/|node_modules/)|secret|credential|token|key", below)
                    and os.path.getsize(path) in BYTES
                ):
                    found.append((path, below))
    found.sort(key=lambda it: zlib.crc32(it[1].encode()))
    pages = [it for it in found if it[0].endswith(".html")]
    others = [it for it in found if not it[0].endswith(".html")]
    chosen = others[: count - min(len(pages), count // PER_WEB_PAGE)]
    chosen += pages[: count - len(chosen)]
    if len(chosen) < count:
        raise SystemExit(
            f"These folders have {len(chosen)} documents that fit, and {count} are needed. Name more folders."
        )
    return sorted(chosen, key=lambda it: zlib.adler32(it[1][::-1].encode()) % 1009)


@dataclass
class Cited:
    path: str
    line: int
    words: str


class Engine:
    """`beakr local serve`, and a client of it."""

    def __init__(self, server: Server) -> None:
        self.server, served = server, json.loads(server.output.readline())
        self.variables = {"BEAKR_LOCAL": "0", "BEAKR_BASE_URL": served["url"], "BEAKR_API_KEY": served["api_key"]}

    def post(self, route: str, body: dict[str, Any]) -> Any:
        headers = {"Authorization": f"Bearer {self.variables['BEAKR_API_KEY']}", "Content-Type": "application/json"}
        request = urllib.request.Request(self.variables["BEAKR_BASE_URL"] + route, json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)


class Project:
    """Half of its files are in one folder, and half in the folders that they came in.

    Every card links to the card `Hub`, which has as many facts as there are cards. A fifth of the cards are stale.
    """

    def __init__(self, machine: Machine, sources: list[tuple[str, str]]) -> None:
        self.machine, self.size = machine, len(sources)
        self.cited: list[Cited] = []
        self.proposals: list[str] = []
        for number, (source, below) in enumerate(sources):
            path = f"docs/flat/{number}-{Path(below).name}" if number % 2 else f"docs/tree/{below}"
            (machine.folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, machine.folder / path)
            lines = (
                Path(source).read_text(errors="replace").split("\n")
                if number % 2 and not path.endswith(".html")
                else []
            )
            self.cited += [Cited(path, at, line) for at, line in enumerate(lines, 1) if SENTENCE.fullmatch(line)][:1]
        self.cards = self.size // PER_CARD
        self.file = self.cited[-1]
        (machine.folder / "docs/rare.md").write_text(f"# Zoology\n\nThe {RARE} lives on Rottnest Island.\n")
        machine.run("init", "--create", "Bench", "--capture")
        self.id = json.loads(machine.run("projects", "show", "Bench", "--json"))["id"]

    @contextmanager
    def engine(self) -> Iterator[Engine]:
        with self.machine.serving("local", "serve", "--json") as server:
            yield Engine(server)

    def evidence(self, number: int) -> Cited:
        return self.cited[number % (len(self.cited) - 1)]

    def fact(self, page: str, attribute: str) -> dict[str, str]:
        evidence = f"{self.file.path}:{self.file.line}"
        return {"page": page, "attribute": attribute, "value": "Known", "evidence": evidence, "rationale": "It says so"}

    def write_card(self, title: str, about: str, facts: range) -> None:
        def row(number: int) -> str:
            cited = self.evidence(number)
            return f"| fact {number} | {cited.words.split()[2].strip(',')} | 2026-{number % 12 + 1:02} | {cited.path}:{cited.line} |\n"

        table = "| Attribute | Value | When | Evidence |\n| --- | --- | --- | --- |\n" + "".join(map(row, facts))
        (self.machine.folder / f"knowledge/{title}.md").write_text(
            f"# {title}\n\n## About\n\n{about}\n\n## Facts\n\n{table}"
        )

    def append(self, path: str, line: str) -> None:
        with (self.machine.folder / path).open("a") as file:
            file.write(f"\n{line}\n")

    def fill(self) -> None:
        machine = self.machine
        machine.time(Kind.BULK, "sync, the first", ["sync", "docs", "--json"], "added")
        (machine.folder / "knowledge").mkdir()
        self.write_card("Hub", "What every card is about.", range(self.cards))
        for number in range(self.cards):
            self.write_card(
                f"Card {number}",
                f"Part of [[Hub]]. {self.evidence(number).words.lstrip('/! ')}",
                range(3 * number, 3 * number + 3),
            )
        machine.time(Kind.BULK, "kb sync, taking in every card", ["kb", "sync", "knowledge", "--accept"], "Hub")
        with self.engine() as engine:
            for number in range(self.size // PER_PROPOSAL):
                arguments = self.fact(f"Card {number}" if number % 10 else "Hub", f"proposed {number}") | {
                    "scope": self.id
                }
                self.proposals.append(
                    engine.post("/v1/knowledge/wiki/write", {"action": "add_fact"} | arguments)["proposal"]["id"]
                )
            for number in range(self.size // PER_CONVERSATION):
                turns = [
                    {"role": ("user", "assistant")[turn % 2], "content": self.evidence(number + turn).words}
                    for turn in range(20)
                ]
                turns.append({"role": "user", "content": "The launch is in March."})
                session = {
                    "client": "codex",
                    "session_id": f"s{number}",
                    "project_id": self.id,
                    "compound": True,
                    "store_full_text": True,
                }
                self.conversation = engine.post("/v1/conversations/import", session | {"messages": turns})[
                    "conversation_id"
                ]
            machine.attempt(Kind.WRITE, ["projects", "status"], **engine.variables)
        for cited in map(self.evidence, range(0, 3 * self.cards, 15)):
            file = machine.folder / cited.path
            file.write_text(file.read_text(errors="replace").replace(cited.words, f"{cited.words} Or so it was."))
        machine.time(Kind.BULK, "sync, a hundredth changed", ["sync", "docs", "--json"], "updated")
        machine.settle()
