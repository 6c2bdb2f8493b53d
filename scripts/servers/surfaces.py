"""Runs every operation of fastapi_app.py through an emitted program: as a command, then as a tool.

Usage: surfaces.py PROGRAM URL     (PROGRAM was emitted with `--cli shop`; the server is left with no items)
"""

import base64
import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

PNG = b"\x89PNG\xff\x00"
CARD = {"kind": "card", "last4": "4242"}
BANK = {"kind": "bank", "iban": "DE89"}
ITEM = {"price": "1.10", "status": "in-stock", "priority": 2, "tags": ["a", "b"], "size": [1, 2], "attrs": {"n": 1}}


class Surface(Protocol):
    called: set[str]

    def call(self, route: str, **inputs: Any) -> Any:
        """The reply: JSON, a list of JSON lines, or bytes. A file is given as (name, content)."""

    def rows(self, route: str) -> list[Any]:
        """Every row of a paged list."""


def decode(reply: bytes) -> Any:
    try:
        return json.loads(reply)
    except ValueError:
        try:
            return [json.loads(line) for line in reply.splitlines()]
        except ValueError:
            return reply


def same(got: Any, wanted: Any) -> None:
    assert got == wanted, f"got {got!r}, wanted {wanted!r}"


def leaves(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if "operation" in node:
        yield node
    for child in node.get("commands", []):
        yield from leaves(child)


class Commands:
    def __init__(self, program: str) -> None:
        self.program, self.called = program, set[str]()
        self.commands = {node["operation"]["route"]: node for node in leaves(json.loads(self.run("schema")))}

    def run(self, *words: str, piped: bytes = b"") -> bytes:
        return subprocess.run([self.program, *words], input=piped, stdout=subprocess.PIPE, check=True).stdout

    def call(self, route: str, **inputs: Any) -> Any:
        command = self.commands[route]
        words = command["path"].split()
        for name, value in inputs.items():
            argument = next(a for a in command["arguments"] if (a["field"] or a["name"]) in (name, name == "body" and "--data"))
            for one in value if argument["repeatable"] else [value]:
                if isinstance(one, tuple):
                    Path(one[0]).write_bytes(one[1])
                text = one[0] if isinstance(one, tuple) else one if isinstance(one, str) else json.dumps(one)
                words += [text] if argument["positional"] else [argument["name"]] + [text] * (one is not True)
        self.called.add(route)
        return decode(self.run(*words, *["--yes"] * route.startswith("DELETE")))

    def rows(self, route: str) -> list[Any]:
        self.called.add(route)
        return list(json.loads(self.run(*self.commands[route]["path"].split(), "--all")))


class Tools:
    def __init__(self, program: str, summaries: dict[str, str]) -> None:
        self.server = subprocess.Popen([program, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        host = {"name": "surfaces", "version": "1"}
        self.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": host})
        listing = self.ask("tools/list", {})
        assert len(json.dumps(listing, separators=(",", ":"))) < 20_000
        by_title = {tool["title"]: tool["name"] for tool in listing["tools"]}
        self.names, self.called = {route: by_title[title] for route, title in summaries.items()}, set[str]()

    def ask(self, method: str, params: dict[str, Any]) -> Any:
        assert self.server.stdin and self.server.stdout
        self.server.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n")
        self.server.stdin.flush()
        return json.loads(self.server.stdout.readline())["result"]

    def text(self, route: str, inputs: dict[str, Any]) -> str:
        def plain(value: Any) -> Any:
            if isinstance(value, tuple):
                return {"filename": value[0], "base64": base64.b64encode(value[1]).decode()}
            return [plain(one) for one in value] if isinstance(value, list) else value

        arguments = {name: plain(value) for name, value in inputs.items()}
        result = self.ask("tools/call", {"name": self.names[route], "arguments": arguments})
        assert not result.get("isError"), f"{route}: {result}"
        self.called.add(route)
        return str(result["content"][0]["text"])

    def call(self, route: str, **inputs: Any) -> Any:
        reply = decode(self.text(route, inputs).encode())
        return base64.b64decode(reply["base64"]) if isinstance(reply, dict) and "base64" in reply else reply

    def rows(self, route: str) -> list[Any]:
        rows: list[Any] = []
        position: dict[str, Any] = {}
        while True:
            page, _, hint = self.text(route, position).partition("\n\n[More follow: call again with ")
            reply = json.loads(page)
            rows += reply if isinstance(reply, list) else reply["items"]
            if not hint:
                return rows
            position |= {name: json.loads(value) for name, value in re.findall(r'(\w+)=("[^"]*"|\d+)', hint)}


def items(api: Surface) -> None:
    names = [f"Item {number}" for number in range(5)]
    ids = [api.call("POST /items", name=name, **ITEM)["id"] for name in names]
    stored = api.call("GET /items/{item_id}", item_id=ids[0])
    same({key: stored[key] for key in ITEM}, ITEM | {"price": stored["price"]})
    same(float(stored["price"]), 1.1)
    for route in ["GET /items", "GET /items/linked", "GET /items/cursor"]:
        same([row["name"] for row in api.rows(route)], names)
    same(api.call("GET /admin/stats"), {"items": 5})
    api.call("PATCH /items/{item_id}", item_id=ids[0], note="é & ü")
    api.call("PUT /items/{item_id}/tags", item_id=ids[0], body=["x"])
    api.call("PUT /items/{item_id}/weight", item_id=ids[0], body=2.5)
    stored = api.call("GET /items/{item_id}", item_id=ids[0])
    same([stored[key] for key in ["name", "note", "tags", "weight"]], [names[0], "é & ü", ["x"], 2.5])
    same(api.call("GET /items", tag=["x"], priority=2)["total"], 1)
    same(api.call("GET /items/search", q="a b", status=["draft"]), {"q": "a b", "status": ["draft"]})
    for item in ids:
        api.call("DELETE /items/{item_id}", item_id=item)
    same(api.rows("GET /items"), [])


def the_rest(api: Surface) -> None:
    same(api.call("POST /token", username="ana", password="secret")["access_token"], "t1")
    same(api.call("POST /signup", email="a@example.com", password="seven77"), 7)
    same(api.call("GET /admin/feed"), "q1")
    same(api.call("POST /orders", payment=BANK, reference="007"), {"payment": BANK, "reference": "007"})
    same(api.call("POST /payments", body=CARD), CARD)
    tree = [{"name": "b", "children": [{"name": "c", "children": []}]}]
    same(api.call("POST /categories", name="a", children=tree), {"name": "a", "children": tree})
    same([api.call("POST /reports"), api.call("POST /reports", later=True)], [{"n": 1}, {"job_id": "j1"}])
    sent = {"name": "a.png", "type": "image/png", "hex": PNG.hex(), "caption": "Hi"}
    same(api.call("POST /files", file=("a.png", PNG), caption="Hi"), sent)
    same(api.call("POST /files/many", files=[("a.txt", b"a"), ("b.txt", b"b")]), ["a.txt", "b.txt"])
    same(api.call("POST /files/avatar", image=("me.png", PNG)), "me.png")
    same(api.call("GET /files/export.csv"), b"a,b\n1,2\n")
    same(api.call("GET /files/blob"), b"\xff\x00" * 3)
    same(api.call("GET /files/plain-stream"), b"hello")
    same(api.call("GET /files/tree/{path}", path="a/b c"), "a/b c")
    for route in ["GET /stream/events", "GET /stream/lines"]:
        same(api.call(route), [{"n": 0}, {"n": 1}, {"n": 2}])
    same(api.call("GET /health"), b"ok")
    assert api.call("GET /old-health")["agent"]
    echoed = api.call("GET /echo", **{"x-trace-id": "t", "session": "a=b", "theme": "dark"})
    same([echoed["trace"], echoed["session"], echoed["theme"]], ["t", "a=b", "dark"])


def main(program: str, url: str) -> None:
    paths = json.load(urllib.request.urlopen(f"{url}/openapi.json"))["paths"]
    summaries = {f"{method.upper()} {path}": one["summary"] for path in paths for method, one in paths[path].items()}
    for name in [name for name in os.environ if name.startswith("SHOP_")]:
        del os.environ[name]
    os.environ.update(SHOP_HOME=os.getcwd(), SHOP_BASE_URL=url, SHOP_APIKEYHEADER="k1", SHOP_APIKEYQUERY="q1")
    os.environ["SHOP_NO_KEYRING"] = "1"
    commands = Commands(program)
    commands.run("auth", "login", "--username", "ana", piped=b"secret\n")
    for item in commands.rows("GET /items"):
        commands.call("DELETE /items/{item_id}", item_id=item["id"])
    commands.called.clear()
    tools = Tools(program, summaries)
    surfaces: dict[str, Surface] = {"commands": commands, "tools": tools}
    for label, surface in surfaces.items():
        items(surface)
        the_rest(surface)
        same(surface.called, set(summaries))
        print(f"fastapi: {len(surface.called)} of {len(summaries)} operations work as {label}")
    tools.server.communicate()


if __name__ == "__main__":
    binary = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(binary, sys.argv[2].rstrip("/"))
