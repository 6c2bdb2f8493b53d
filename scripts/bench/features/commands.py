"""The commands, as whole processes."""

import json
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from typing import Any

from machine import Cost, Kind, Machine
from project import QUESTION, RARE, Project

READ, WRITE, BULK = Kind.READ, Kind.WRITE, Kind.BULK
ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

# Each command, and what its output must match. `Shell` fills in the braces.
READS = {
    "whoami": "local",
    "auth status": "(?i)local",
    "doctor --offline": "",
    "org show": "Local",
    "projects ls": "Bench",
    "projects show Bench": "Bench",
    "projects status": r"\d",
    "search {question}": "docs/",
    "search {question} --path docs/flat": "docs/flat",
    "research {question}": "docs/",
    "kb research {question} --since 2020-01-01": "docs/",
    "ctx {question}": "## docs/",
    "ctx 'fact 3 of Hub'": "## Hub",
    "context": "Recent pages",
    "context --question {question}": "Related to",
    "documents search {question}": "docs/",
    "documents search {question} --type md": r"\.md",
    "documents search 'self'": "docs/",
    "documents grep buffer": "buffer",
    "documents grep {rare}": "Rottnest",
    "documents grep -i '{rare}s? l[a-z]+'": "Rottnest",
    "documents grep buffer --document {file} --count": "",
    "documents ls": "docs/",
    "documents ls docs/flat": "docs/flat/",
    "documents read {file}": "lines 1-",
    "files ls": "docs/",
    "files ls --folder docs/flat": "docs/flat",
    "files ls --search rare.md": "rare",
    "files show {file}": ID,
    "files show {name}": ID,
    "files versions {file}": "1",
    "files download {file} --out -": ".",
    "files trash ls": "",
    "folders ls": "docs",
    "folders show docs/flat": "flat",
    "folders contents docs/flat": "-",
    "kb ls": ".",
    "kb ls --sort updated_at": ".",
    "kb entities": ".",
    "kb cat 'Card 7'": "fact 21",
    "kb cat Hub": "fact 21",
    "kb hover Hub": "Facts",
    "kb sources Hub": "docs/|-",
    "kb links Hub": "Card 1",
    "kb backlinks Hub": "Card 1",
    "kb log": "rev",
    "kb diff Hub 1": "same text",
    "kb log Hub": "Hub",
    "kb search {question}": ".",
    "kb sections {question}": "section_id",
    "kb grep buffer": "buffer",
    "kb grep {rare}": "Rottnest",
    "kb rows": "fact",
    "kb rows --entity 'Card 7'": "fact 21",
    "kb rows --order-by value --current-only": "fact",
    "kb timeline": "2026-01",
    "kb stale": "changed since cited",
    "kb stats": r"\d",
    "kb graph": "Hub",
    "kb proposals ls": "Card",
    "kb proposals show {proposal}": "proposed",
    "kb profiles ls": "",
    "hooks status": "(?i)capture",
    "conversations ls": ID,
    "conversations search 'launch in March'": "March",
    "conversations show {conversation}": ID,
}
FACT = "--evidence {evidence} --rationale Known"
WRITES = {
    "remember 'We launch on 3 March' --title 'Launch date'": "launch-date",
    "upload one.md --wait": "one.md",
    "files upload two.md --folder docs/flat": "two.md",
    f"kb add-fact 'Card 7' --attribute tier --value Pro {FACT}": ID,
    f"kb add-fact Hub --attribute tier --value Pro {FACT}": ID,
    f"kb add-connection 'Card 7' --relation uses --to Hub {FACT}": ID,
    f"kb add-finding 'Card 7' --date 2026-05-02 --kind decision --text Stay {FACT}": ID,
    """kb edit-rows Hub -t facts --old-row '{{"attribute":"fact 7"}}' --row '{{"when":"2025"}}' --rationale Known""": ID,
    "kb propose create --title Plan --content 'We ship in May.' --accept --yes": "",
    "kb propose edit Plan --content 'We ship in June.' --accept --yes": "",
    "kb revert Plan 1 --accept --yes": "",
    "kb propose move Plan --parent Hub --accept --yes": "",
    "kb propose archive Plan --accept --yes": "",
    "kb edit Hub --accept --yes": "",
    "folders create Reports": "Reports",
    "folders edit Reports --name Archive": "Archive",
    "projects create Other": "Other",
    "projects edit Other --description Spare": "Other",
    "projects archive Other": "",
    "projects profile set --name Bench --description Timing --industry Software --guidance None": "",
    "projects profile show": "Timing",
    "projects retry": "",
    "end-user-tokens mint --subject customer -P Bench --scope kb:read": "bk_",
    "end-user-tokens ls": "customer",
    "conversations import --from-transcript imported.jsonl --full-text": "",
    "compound --from-transcript compounded.jsonl": "",
}
IN_BULK = {
    "sync docs": "unchanged",
    "upload docs": "unchanged",
    "kb sync knowledge": "",
    "files ls --all --output jsonl": "rare.md",
    "folders ls --all --output jsonl": "flat",
    "kb propose replace --find Rottnest --replace Wadjemup": ID,
    "local export ../exported": "Bench",
    "local backup ../backup.db": "",
}
DELETIONS = {
    "forget 'Launch date' --yes": "",
    "files rm one.md --yes": "",
    "conversations rm {conversation} --yes": "",
}


class Shell:
    def __init__(self, project: Project) -> None:
        self.machine, file = project.machine, project.file
        values = {"question": QUESTION, "rare": RARE, "file": file.path, "name": file.path.rpartition("/")[2]}
        values |= {
            "evidence": f"{file.path}:{file.line}",
            "proposal": project.proposals[-1],
            "conversation": project.conversation,
        }
        self.values = {name: shlex.quote(value) for name, value in values.items()}

    def time(self, kind: Kind, line: str, expected: str = "", remark: str = "", given: str = "", **values: str) -> str:
        name = re.sub(
            r"(?<!\{)\{(\w+)\}", lambda blank: blank[1].upper(), line.replace(FACT, "").split(" --old-row")[0]
        ).strip()
        words = shlex.split(line.format_map(self.values | values))
        return self.machine.time(
            kind, name + remark, words, expected, given, EDITOR=f"{shutil.which('sed')} -i s/every/each/"
        )


def transcript(project: Project, session: str) -> str:
    """Writes a session of Claude Code, and gives the event that its hooks get."""
    folder = project.machine.folder
    head = {"sessionId": session, "cwd": str(folder)}
    turns = [
        head | {"type": ("user", "assistant")[turn % 2], "message": {"content": project.evidence(turn).words}}
        for turn in range(40)
    ]
    (folder / f"{session}.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    return json.dumps({"cwd": str(folder), "session_id": session, "transcript_path": f"{folder}/{session}.jsonl"})


def read(project: Project) -> None:
    shell, machine = Shell(project), project.machine
    for line, expected in READS.items():
        shell.time(READ, line, expected)
    shell.time(
        READ, "context --format claude_md --project auto --hook", "Recent pages", given=transcript(project, "start")
    )
    machine.run("hooks", "recall", "on")
    sessions = iter(range(100))

    def recall() -> tuple[str, Cost]:
        prompt = {
            "cwd": str(machine.folder),
            "session_id": f"r{next(sessions)}",
            "prompt": f"Which island does the {RARE} live on?",
        }
        return machine.attempt(READ, ["context", "--recall", "--hook"], json.dumps(prompt))

    machine.note("context --recall --hook", "Rottnest", recall)


def write(project: Project) -> None:
    shell, machine = Shell(project), project.machine
    for line, expected in IN_BULK.items():
        shell.time(BULK, line, expected)
    shell.time(BULK, "kb sync knowledge", "unchanged", ", with nothing changed")
    for name in ("one", "two"):
        (machine.folder / f"{name}.md").write_text(f"# {name}\n\nA new note.\n")
    for session in ("imported", "compounded"):
        transcript(project, session)
    for line, expected in WRITES.items():
        shell.time(WRITE, line, expected)
    shell.time(WRITE, "compound --hook --client claude-code", given=transcript(project, "captured"))
    if '"captured"' not in machine.run("conversations", "ls", "--json"):
        machine.failures.append("The hook captured nothing.")
    for verdict in ("accept {id} --reviewed-hash {hash}", "dismiss {id} --yes"):
        row = [f"--{name}={value}" for name, value in project.fact("Hub", verdict[:6]).items() if name != "page"]
        staged = json.loads(machine.run("kb", "add-fact", "Hub", *row, "--json"))["proposal"]
        shell.time(WRITE, f"kb proposals {verdict}", id=staged["id"], hash=staged["content_hash"])
    shell.time(BULK, "folders edit docs/flat --name level")
    machine.run("folders", "edit", "docs/level", "--name", "flat")
    watch(project)


def watch(project: Project) -> None:
    machine = project.machine
    with machine.serving("sync", "docs", "--watch", "--output", "jsonl") as watcher:

        def save(word: str) -> str:
            project.append(project.file.path, word)
            while "docs/" not in (found := machine.run("documents", "search", word)) and watcher.process.poll() is None:
                time.sleep(0.05)
            return found

        save("wombat")
        machine.note(
            "sync --watch, from a save until it is found", "numbat", lambda: watcher.cost(WRITE, lambda: save("numbat"))
        )


def beside_indexing(project: Project) -> None:
    """Searches while another client's long file is indexed: in the same engine, and from a process of its own."""
    machine = project.machine
    with (machine.folder / "long.md").open("w") as file:
        for number in range(400_000):
            file.write(f"{project.evidence(number).words} {number}\n\n")
    with project.engine() as engine:
        for name, variables in {"local serve": engine.variables, "a second process": {}}.items():
            project.append("long.md", "More.")
            machine.attempt(WRITE, ["upload", "long.md", "-P", "Bench"], **engine.variables)
            searched = machine.attempt(READ, ["documents", "search", RARE, "--json"], **variables)
            machine.keep(
                f"documents search beside indexing, in {name}",
                "(?s)Rottnest.*still being|still being.*Rottnest",
                *searched,
            )
            machine.attempt(WRITE, ["upload", "long.md", "-P", "Bench", "--wait"], **engine.variables)


def delete(project: Project) -> None:
    shell, machine = Shell(project), project.machine
    for number, file in enumerate(sorted((machine.folder / "docs/flat").iterdir())):
        if number % 25 == 0:
            file.unlink()
        elif number % 25 == 1:
            file.rename(file.parent.parent / file.name)
    shell.time(BULK, "sync docs --yes", "moved", ", a fiftieth deleted and as many moved")
    removed = re.findall(r"docs/flat/\S+", shell.time(READ, "files trash ls", "docs/flat", ", with those in it"))
    shell.time(WRITE, "files trash restore {removed}", removed=removed[0])
    for line, expected in DELETIONS.items():
        shell.time(WRITE, line, expected)
        machine.settle()
    for line in (
        "files trash empty --yes",
        "folders rm docs/flat --yes",
        "projects rm Bench --yes",
        "local restore ../backup.db --yes",
    ):
        shell.time(BULK, line)
        machine.settle()


def not_covered(machine: Machine) -> list[str]:
    """The commands that the engine serves and that were not run. Those of `beakr api` are one request each."""

    def served(group: dict[str, Any]) -> Iterator[str]:
        words = [str(machine.beakr), *group["path"].split(), "--help"]
        listing = subprocess.run(words, env=machine.environment, capture_output=True, text=True, check=True).stdout
        listing = re.sub(r"\n {6,}", " ", listing)
        for command in group["commands"]:
            if command["name"] != "api" and re.search(rf"(?m)^  {command['name']} (?!.*needs a server)", listing):
                yield from served(command) if command.get("commands") else [command["path"]]

    everything = list(served(json.loads(machine.run("schema"))))
    return [
        path for path in everything if not any(words[: len(path.split())] == path.split() for words in machine.commands)
    ]
