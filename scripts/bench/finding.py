#!/usr/bin/env python3
"""Measures `schema --search`: the mean share of a task's operations that are among the first five found.

Usage: scripts/bench/finding.py FOLDER PROGRAM...

FOLDER holds `openapi.json`, and `tasks.jsonl` with a `task` and its `operations` ("GET /path") on each line, as
RestBench (Song et al., 2023) labels them. PROGRAM is the command line of the program for that document.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import mean

FIRST = 5


def share(program: list[str], task: str, wanted: set[str]) -> float:
    command = [*program, "schema", f"--search={task}", "--json"]
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    routes = {entry["operation"]["route"] for entry in found[:FIRST] if "operation" in entry}
    return len(wanted & routes) / len(wanted)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    lines = (Path(sys.argv[1]) / "tasks.jsonl").read_text(encoding="utf-8").splitlines()
    tasks = [json.loads(line) for line in lines if line.strip()]
    shares = [share(sys.argv[2:], it["task"], {route.strip() for route in it["operations"]}) for it in tasks]
    print(f"{len(tasks)} tasks: {mean(shares):.3f} of their operations are in the first {FIRST}.")


if __name__ == "__main__":
    main()
