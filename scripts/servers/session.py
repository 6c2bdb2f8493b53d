"""Calls a server through the program that `driver.py` wrote, and keeps the score."""

import atexit
import json
import re
import subprocess
import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any


def difference(expected: Any, found: Any, at: str = "") -> str | None:
    """Where `found` lacks something that `expected` holds. Null, absent and empty count as one."""
    if expected in (None, [], {}) and not found:
        return None
    if isinstance(expected, dict) and isinstance(found, dict):
        each = (difference(value, found.get(key), f"{at}.{key}") for key, value in expected.items())
        return next(filter(None, each), None)
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return next(filter(None, (difference(*pair, f"{at}[]") for pair in zip(expected, found))), None)
    if expected == found or same_time(expected, found):
        return None
    return f"{at or 'the value'} is {found!r:.200}, not {expected!r:.200}"


def same_time(one: Any, other: Any) -> bool:
    try:
        return datetime.fromisoformat(one) == datetime.fromisoformat(other)
    except (TypeError, ValueError):
        return False


class Session:
    """`known` gives a path parameter by `SEGMENT/{NAME}` or by its name, and a required query parameter by its name."""

    def __init__(self, known: dict[str, Any]) -> None:
        paths = json.loads(Path(sys.argv[1]).read_text())["paths"]
        self.operations = {f"{method.upper()} {path}": it for path, item in paths.items() for method, it in item.items()}
        self.driver = subprocess.Popen(sys.argv[2], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.known = known
        self.called: set[str] = set()
        self.succeeded: set[str] = set()
        self.compared = 0
        self.faults: list[str] = []
        # Also when a scenario stops on a reply that never came.
        atexit.register(lambda: sys.stderr.writelines(f"{fault}\n" for fault in self.faults))

    def attempt(self, route: str, body: Any = None, *, every_page: bool = False, **given: Any) -> dict[str, Any]:
        """One call, which the server may refuse. A success must decode, and lose nothing on the way."""
        arguments = {**body} if isinstance(body, dict) else {}
        pairs = re.findall(r"([^/]*)/\{([^}]*)\}", route)
        for parameter in self.operations[route].get("parameters", []):
            if parameter.get("required") and parameter["in"] not in ("body", "formData"):
                name = parameter["name"]
                keys = [f"{segment}/{{{name}}}" for segment, each in pairs if each == name] + [name]
                value = given.pop(name) if name in given else next((self.known[k] for k in keys if k in self.known), 1)
                if name in arguments:
                    arguments[f"body{name}"] = arguments[name]
                arguments[name] = str(value) if parameter.get("schema", parameter).get("type") == "string" else value
        arguments = {re.sub("[^a-z0-9]", "", name.lower()): value for name, value in arguments.items()}
        line = {"route": route, "arguments": arguments, "body": body, "fields": given, "all": every_page}
        assert self.driver.stdin and self.driver.stdout
        print(json.dumps(line), file=self.driver.stdin, flush=True)
        answer: dict[str, Any] = json.loads(self.driver.stdout.readline())
        self.called.add(route)
        if "error" not in answer:
            self.succeeded.add(route)
            if answer.get("unrecognized"):
                self.faults.append(f"{route}: part of the reply is unrecognized: {answer['sent']:.600}")
            if not every_page and answer["sent"].startswith(("{", "[")) and not isinstance(answer["typed"], str):
                lost = difference(json.loads(answer["sent"]), answer["typed"])
                self.faults += [f"{route}: once decoded, {lost}"] if lost else []
        elif answer["status"] is None:
            self.faults.append(f"{route}: {answer['error']}")
        return answer

    def call(self, route: str, body: Any = None, **given: Any) -> Any:
        """One call that must succeed."""
        answer = self.attempt(route, body, **given)
        if answer.get("status"):
            self.faults.append(f"{route}: {answer['error']:.600}")
        return answer.get("typed")

    def expect(self, what: str, expected: Any, found: Any) -> None:
        self.compared += 1
        lost = difference(expected, found)
        self.faults += [f"{what}: {lost}"] if lost else []

    def write(self, route: str, body: Any, read: str, unlike: str = "", **given: Any) -> Any:
        """Writes `body`, and compares it with what `GET read` gives, less the keys that read `unlike` it.

        A reply's id becomes the last parameter of `read`, unless that is known already.
        """
        reply = self.call(route, body, **given)
        last = re.search(r"[^/]*/\{([^}]*)\}$", read)
        if last and isinstance(reply, dict) and last[1] not in self.known:
            self.known.setdefault(last[0], reply.get("id"))
        written = {key: value for key, value in body.items() if key not in unlike.split()}
        self.expect(f"{route}, read back", written, self.call(f"GET {read}"))
        return reply

    def sweep(self, chosen: Callable[[str], bool], body: Any = None) -> None:
        """Attempts each chosen operation that has not been called, the deepest first."""
        for route in sorted(set(self.operations) - self.called, key=lambda route: (-route.count("/"), route)):
            if chosen(route):
                self.attempt(route, body if self.takes_body(route) else None)

    def takes_body(self, route: str) -> bool:
        places = {parameter["in"] for parameter in self.operations[route].get("parameters", [])}
        return "requestBody" in self.operations[route] or bool(places & {"body", "formData"})

    def finish(self, at_least: int) -> None:
        self.driver.communicate()
        print(
            f"{len(self.called)} of {len(self.operations)} operations called, {len(self.succeeded)} succeeded, "
            f"{self.compared} results compared, {len(self.faults)} faults"
        )
        if len(self.succeeded) < at_least:
            self.faults.append(f"fewer than {at_least} succeeded; refused: {sorted(self.called - self.succeeded)}")
        sys.exit(bool(self.faults))
