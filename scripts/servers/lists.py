"""Fills a server's lists over plain HTTP, and reads each whole through every program, at several sizes of page.

Usage: lists.py SERVER PROGRAM...     (the address and the credential are the programs' own variables)
"""

import base64
import json
import os
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from typing import Any

# More than any of the servers gives on a page unasked.
NAMES = [f"row-{number:02}" for number in range(23)]
SERVER, *PROGRAMS = sys.argv[1:]

# A route, its arguments, the field that tells its rows apart, and the values that must be there.
Filled = Iterator[tuple[str, list[str], str, list[Any]]]


def send(method: str, path: str, body: Any = None) -> Any:
    headers = {"Content-Type": "application/json"}
    if SERVER == "gitea":
        headers["Authorization"] = "Basic " + base64.b64encode(os.environ["GITEA_BASICAUTH"].encode()).decode()
    elif SERVER == "meilisearch":
        headers["Authorization"] = "Bearer " + os.environ["MEILISEARCH_APIKEY"]
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(os.environ[f"{SERVER.upper()}_BASE_URL"] + path, data, headers, method=method)
    with urllib.request.urlopen(request) as reply:
        return json.loads(reply.read() or "null")


def fill(path: str, field: str, **others: Any) -> list[Any]:
    return [send("POST", path, {field: name, **others}) for name in NAMES]


def meilisearch() -> Filled:
    tasks = fill("/indexes", "uid")
    tasks.append(send("POST", "/indexes/row-00/documents", [{"id": name} for name in NAMES]))
    fill("/keys", "name", actions=["search"], indexes=["*"], expiresAt=None)
    while send("GET", "/tasks?statuses=enqueued,processing")["results"]:
        time.sleep(0.1)
    yield "GET /indexes", [], "uid", NAMES
    yield "GET /keys", [], "name", NAMES
    yield "GET /tasks", [], "uid", [task["taskUid"] for task in tasks]
    for route in ["GET /documents", "POST /documents/fetch", "GET /search", "POST /search"]:
        yield route.replace(" ", " /indexes/{indexUid}"), ["row-00"], "id", NAMES


def prefect() -> Filled:
    flow = fill("/flows/", "name")[0]["id"]
    fill("/deployments/", "name", flow_id=flow)
    fill("/flow_runs/", "name", flow_id=flow)
    fill("/variables/", "name", value=1)
    fill("/work_pools/", "name", type="process")
    for things in ["flows", "deployments", "flow_runs"]:
        yield f"POST /{things}/paginate", [], "name", NAMES
    for things in ["flows", "deployments", "flow_runs", "variables", "work_pools"]:
        yield f"POST /{things}/filter", [], "name", NAMES


def gitea() -> Filled:
    fill("/user/repos", "name")
    fill("/orgs", "username")
    yield "GET /user/repos", [], "name", NAMES
    yield "GET /repos/search", [], "name", NAMES
    yield "GET /orgs", [], "name", NAMES
    for things, field, others in [("issues", "title", {}), ("milestones", "title", {}), ("labels", "name", {"color": "#123456"})]:
        fill(f"/repos/ana/row-00/{things}", field, **others)
        yield f"GET /repos/{{owner}}/{{repo}}/{things}", ["ana", "row-00"], field, NAMES


def run(program: str, *words: str) -> Any:
    return json.loads(subprocess.run([program, *words], check=True, stdout=subprocess.PIPE).stdout)


def commands(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    for child in node.get("commands", []):
        yield from commands(child)


def main() -> None:
    schema, *others = [run(program, "schema")["commands"] for program in PROGRAMS]
    faults = ["the programs have different commands" for other in others if other != schema]
    by_route = {it["operation"]["route"]: it for it in commands({"commands": schema}) if it.get("operation")}
    lists = list({"meilisearch": meilisearch, "prefect": prefect, "gitea": gitea}[SERVER]())
    for route, arguments, field, wanted in lists:
        for size in [[], ["--limit", "1"], ["--limit", "4"], ["--limit", str(len(NAMES))]]:
            words = [*by_route[route]["path"].split(), *arguments, "--all", *size]
            found, *again = [[row[field] for row in run(program, *words)] for program in PROGRAMS]
            if sorted(value for value in found if value in wanted) != sorted(wanted) or any(it != found for it in again):
                faults.append(f"{' '.join(words)} gave {[found, *again]}")
    print(f"{len(lists)} lists read whole through {len(PROGRAMS)} programs, {len(faults)} faults")
    sys.exit("\n".join(faults) or None)


main()
