"""Reads every list that a program pages, at several sizes of page, and compares each row with what plain HTTP gives.

Usage: lists.py SERVER PROGRAM...     (the address and the credential are the programs' own variables)
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from filled import SERVERS, Server

# With fewer, a list could be read whole by a program that stops at its second page.
LEAST_ROWS = 3


def run(program: str, *words: str) -> Any:
    return json.loads(subprocess.run([program, *words], check=True, capture_output=True).stdout)


def commands(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    for child in node.get("commands", []):
        yield from commands(child)


def compare(server: Server, command: dict[str, Any], programs: list[str]) -> tuple[int, list[str]]:
    """The number of rows in the command's list, and the faults in reading it."""

    def comparable(rows: list[Any]) -> list[str]:
        lasting = json.loads(json.dumps(rows), object_hook=lambda it: {key: it[key] for key in it.keys() - server.passing})
        return sorted(json.dumps(row, sort_keys=True) for row in lasting)

    route = command["operation"]["route"]
    given = {it["field"]: server.argument(route, it["field"]) for it in command["arguments"] if it["required"]}
    words = command["path"].split()
    for it in command["arguments"]:
        if it["required"]:
            words += [given[it["field"]]] if it["positional"] else [it["name"], given[it["field"]]]
    method, path = re.sub(r"\{(\w+)\}", lambda name: given.pop(name[1]), route).split()
    wanted = comparable(server.rows(method, path, given))
    if len(wanted) < LEAST_ROWS:
        return len(wanted), [f"{route} has {len(wanted)} rows: fill it, or skip it with a reason"]
    flags = [it["name"] for it in command["arguments"] if it["field"] in ("limit", "per_page")]
    faults = []
    for size in [[], *([flag, str(count)] for flag in flags for count in (1, 2, len(wanted)))]:
        for program in programs:
            line = [program, *words, "--all", *size]
            try:
                found = comparable(run(*line))
            except subprocess.CalledProcessError as failure:
                faults.append(f"{' '.join(line)}: {failure.stderr.decode()}")
                continue
            if found != wanted:
                odd = min(set(found) ^ set(wanted), default="none")
                faults.append(f"{' '.join(line)}: {len(found)} rows of {len(wanted)}; in only one: {odd:.300}")
    return len(wanted), faults


def main() -> None:
    name, *programs = sys.argv[1:]
    schema, *others = [run(program, "schema")["commands"] for program in programs]
    faults = ["the programs have different commands" for other in others if other != schema]
    paged = {
        it["operation"]["route"]: it
        for it in commands({"commands": schema})
        if it.get("operation") and any(argument["name"] == "--all" for argument in it["arguments"])
    }
    server = SERVERS[name]()
    server.fill()
    faults += [f"{route} is skipped, and is not paged" for route in server.skipped.keys() - paged.keys()]
    faults += [] if paged else ["no list is paged"]
    total = 0
    for route, command in paged.items():
        if route in server.skipped:
            print(f"Skipped {route}: {server.skipped[route]}.")
            continue
        rows, found = compare(server, command, programs)
        total, faults = total + rows, faults + found
    compared = len(paged.keys() - server.skipped.keys())
    print(f"{compared} of {len(paged)} paged lists, with {total} rows, read through {len(programs)} programs, {len(faults)} faults")
    sys.exit("\n".join(faults) or None)


main()
