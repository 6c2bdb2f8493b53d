#!/usr/bin/env python3
"""Times each screen of `beakr web` on a generated project, as the median and the worst of ten requests.

Usage: scripts/bench/web.py BEAKR [FOLDER]

The project has 10,000 linked documents, 100 cards with a stale fact each, and 200 proposals that wait. It is made in a
scratch folder, or in FOLDER, where a later run finds it again.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from itertools import accumulate, product
from pathlib import Path
from statistics import median

DOCUMENTS = 10_000
CARDS = 100
RUNS = 10
SYLLABLES = ["bak", "del", "fin", "gor", "hum", "jat", "kel", "lom", "mur", "nip"]
SYLLABLES += ["pov", "quz", "rab", "sut", "tem", "vox", "wal", "yor", "zin", "crup"]
WORDS = ["".join(parts) for parts in product(SYLLABLES, repeat=3)]
# The Zipf frequencies of real text.
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


class Project:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        self.env = {"HOME": str(folder), "BEAKR_LOCAL": "1", "BEAKR_PROJECT_ID": "personal"}
        self.env |= {"BEAKR_NO_KEYRING": "1", "BEAKR_NO_UPDATE_CHECK": "1"}

    def run(self, *words: str) -> bytes:
        command = [str(self.binary), *words]
        return subprocess.check_output(command, cwd=self.folder, env=self.env, stderr=subprocess.DEVNULL)

    def fill(self) -> None:
        chance = random.Random(1)

        def words(count: int) -> str:
            return " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=count))

        docs = self.folder / "docs"
        docs.mkdir(parents=True)
        for number in range(DOCUMENTS):
            # Every document links to the first, so its page is the worst case for backlinks and the graph.
            links = " ".join(f"[[Note {other}]]" for other in [0, *chance.sample(range(DOCUMENTS), 3)])
            text = f"# Note {number}\n\nThe fee is 1.\n\n{words(60)}.\n\n## {words(3)}\n\n{words(60)}. {links}\n"
            (docs / f"{number}.md").write_text(text)
        self.run("sync", "docs")
        for number in range(CARDS):
            title, cited = f"Card {number}", docs / f"{number}.md"
            self.run("kb", "propose", "create", "-t", title, "-c", f"See [[Note {number}]].", "--accept", "--yes")
            for attribute, line in [("fee", 3), ("motto", 5), ("slogan", 9)]:
                row = ["--attribute", attribute, "--value", "1", "--evidence", f"docs/{cited.name}:{line}"]
                written = self.run("kb", "add-fact", title, *row, "--rationale", "Made up", "--json")
                staged = json.loads(written)["proposal"]
                if attribute == "fee":
                    self.run("kb", "proposals", "accept", staged["id"], "--reviewed-hash", staged["content_hash"])
            cited.write_text(cited.read_text().replace("fee is 1", "fee is 2"))
        self.run("sync", "docs")


def measure(url: str) -> None:
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    home = browser.open(url).url
    screens = {
        "Home": ("", "changed since cited"),
        "Stale facts": ("/stale", "The fee is 2"),
        "Cards": ("/cards", "Card 1"),
        "Search": (f"/search?q=what+is+the+{WORDS[20]}+of+{WORDS[200]}+{WORDS[2000]}", "<mark>"),
        "Document": ("/document?name=docs/7.md&at=5-5", "<mark>"),
        "Card": ("/cards/Card%207", "changed since cited"),
        "Card that all link to": ("/cards/Note%200", "More links"),
        "Review": ("/review", "Accept"),
        "Graph": ("/graph/Card%207", "Note 7"),
        "Graph of the card that all link to": ("/graph/Note%200", "Only the nearest"),
    }
    for name, (path, expected) in screens.items():
        times = []
        for _ in range(RUNS):
            start = time.perf_counter()
            page = browser.open(home + path).read().decode()
            times.append((time.perf_counter() - start) * 1000)
            if expected not in page or 'role="alert"' in page:
                sys.exit(f"{name} did not show {expected!r}, or showed a problem.")
        print(f"{name}: {median(times):.0f} ms, at worst {max(times):.0f} ms")


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(sys.argv[1]).resolve(), Path(sys.argv[2] if sys.argv[2:] else scratch).resolve())
        if not (project.folder / "docs").exists():
            project.fill()
        command = [str(project.binary), "web", "--no-browser", "--json"]
        with subprocess.Popen(command, cwd=project.folder, env=project.env, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                measure(json.loads(server.stdout.readline())["url"])
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
