"""The MCP tools, the screens of the page and the SDK's flows. Each is a call to a process that is running already."""

import html
import json
import re
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from functools import partial
from pathlib import Path
from typing import Any

from commands import ID, READ, WRITE
from machine import Cost, Kind, Server
from project import QUESTION, RARE, Project


def tools(project: Project) -> list[str]:
    """Gives the tools that it did not call."""
    machine, file = project.machine, project.file.path
    with machine.serving("mcp", "--tools", "all") as server:

        def ask(method: str, parameters: dict[str, Any]) -> Any:
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}),
                file=server.input,
                flush=True,
            )
            while "id" not in (reply := json.loads(server.output.readline())):
                pass
            return reply.get("result", {"isError": True, "content": reply.get("error")})

        ask(
            "initialize",
            {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}},
        )
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.input, flush=True)
        listed = {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in ask("tools/list", {})["tools"]}
        called = set()

        def call(label: str, expected: str, /, **arguments: Any) -> str:
            name = label.split()[0]
            called.add(name)

            def attempt() -> str:
                result = ask("tools/call", {"name": name, "arguments": arguments})
                return ("FAILED " if result.get("isError") else "") + json.dumps(result["content"])

            return machine.note(f"MCP {label}", expected, lambda: server.cost(READ if listed[name] else WRITE, attempt))

        call("context", "Related to", question=QUESTION)
        call("list_projects", "Bench")
        call("research", "docs/", query=QUESTION)
        call("read_file", "docs/flat", path=file)
        hub = {"page": "Hub"}
        doors: list[tuple[str, str, str, dict[str, Any]]] = [
            ("knowledge_base", "ls", "Bench", {}),
            ("knowledge_base", "cat", "fact 21", hub),
            ("knowledge_base", "show", "fact 21", hub | {"rev": 1}),
            ("knowledge_base", "diff", "revision", hub | {"rev": 1}),
            ("knowledge_base", "hover", "Facts", hub),
            ("knowledge_base", "links", "Card 1", hub),
            ("knowledge_base", "sources", "docs/", hub),
            ("knowledge_base", "grep", "Rottnest", {"query": RARE}),
            ("knowledge_base", "sections", "section_id", {"query": QUESTION}),
            ("knowledge_base", "log", "rev", {}),
            ("knowledge_base", "timeline", "2026-01", {}),
            ("knowledge_base", "rows", "fact", {}),
            ("knowledge_base", "proposals", "pending", {}),
            ("documents", "search", "docs/", {"query": QUESTION}),
            ("documents", "grep", "Rottnest", {"pattern": RARE}),
            ("documents", "read", "lines 1-", {"document": file}),
            ("documents", "ls", "docs/", {}),
        ]
        for tool, command, expected, arguments in doors:
            call(f"{tool} {command}", expected, command=command, arguments=arguments)
        call("discover_tools", "folders", search="list folders")
        call("call_tool", "Pages", name="wiki_stats")
        call("get_profile", "", profile_type="project", project_id=project.id)
        call("wiki_stats", "Pages")
        call("wiki_graph", "Hub")
        call("stale_facts", "Or so it was")
        call("show_proposal", "proposed", proposal_id=project.proposals[-1])
        call("conversations_search", "March", query="launch in March")
        for verdict in ("accept", "dismiss"):
            staged = call("knowledge_base_write", ID, action="add_fact", arguments=project.fact("Card 8", verdict))
            proposal = {"proposal_id": re.findall(ID, staged)[0]}
            if verdict == "accept":
                proposal["reviewed_hash"] = re.findall(
                    "[0-9a-f]{64}", call("show_proposal of a new one", "accept", **proposal)
                )[0]
            call(f"{verdict}_proposal", f"(?i){verdict}", **proposal)
        (machine.folder / "three.md").write_text("# Three\n\nA new note.\n")
        call("upload_files", "three.md", paths=["three.md"])
        call("import_conversation", ID, client="generic", session_id="tool", summary="We chose May.")
        call("remember", "venue", text="We meet in Basel.", title="Venue")
        call("call_write_tool", "caterer", name="remember", arguments={"text": "Ana cooks.", "title": "Caterer"})
        call("forget", "(?i)venue", title="Venue")
    machine.run("whoami")
    machine.settle()
    return sorted(set(listed) - called)


def screens(project: Project) -> None:
    machine = project.machine
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    with machine.serving("web", "--no-browser", "--json") as server:
        home = browser.open(json.loads(server.output.readline())["url"]).url

        def visit(name: str, path: str, expected: str, form: dict[str, str] | None = None) -> dict[str, str]:
            """Gives the fields of the forms on the screen."""

            def attempt() -> str:
                address = (
                    home.split("/p/")[0] + path if path == "/projects" else home + urllib.parse.quote(path, safe="/?=&")
                )
                try:
                    page: str = (
                        browser.open(address, urllib.parse.urlencode(form).encode() if form else None).read().decode()
                    )
                except urllib.error.HTTPError as refusal:
                    return f"FAILED {refusal}"
                return ("FAILED " if 'role="alert"' in page else "") + page

            page = machine.note(f"Page: {name}", expected, lambda: server.cost(WRITE if form else READ, attempt))
            return {name: html.unescape(value) for name, value in re.findall(r'name="(\w+)" value="([^"]*)"', page)}

        visit("projects", "/projects", "Bench")
        visit("home", "", "changed since cited")
        visit("stale facts", "/stale", "Or so it was")
        visit("cards", "/cards", "Card 1")
        visit("all pages", "/pages", "All pages")
        visit("search", f"/search?q={QUESTION}", "<mark>")
        visit("document", f"/document?name={project.file.path}&at={project.file.line}-{project.file.line}", "<mark>")
        visit("card", "/cards/Card 5", "changed since cited")
        visit("card Hub", "/cards/Hub", "fact 21")
        visit("graph", "/graph/Card 7", "Hub")
        visit("graph of Hub", "/graph/Hub", "Only the nearest")
        visit("graph of the latest card", "/graph", "Around")
        visit("review", "/review", "Accept")
        form = visit("edit", "/cards/Card 9/edit", "fact 27")
        card = re.findall(f"KB page ID: ({ID})", machine.run("kb", "hover", "Card 9"))[0]
        edited = form | {"text": form.get("base", "").replace("Part of", "Half of"), "summary": "Shorter"}
        visit("propose an edit", f"/cards/{card}/edit", "Half of", edited)
        form = visit("a proposal for Hub", f"/review/{project.proposals[0]}", "Accept")
        visit("accept", f"/review/{project.proposals[0]}", "(?i)accepted", form | {"verdict": "accept"})


def flows(project: Project, program: Path) -> None:
    """`program` runs the flow that each line names, against `local serve`. The costs are of the two together."""
    machine, pipe = project.machine, subprocess.PIPE
    with project.engine() as engine:
        words, environment = (
            [str(program), project.id, QUESTION, project.file.path],
            machine.environment | engine.variables,
        )
        with subprocess.Popen(words, cwd=machine.folder, env=environment, stdin=pipe, stdout=pipe, text=True) as child:
            client = Server(child)

            def run(name: str) -> str:
                print(name, file=client.input, flush=True)
                return client.output.readline()

            def attempt(kind: Kind, name: str) -> tuple[str, Cost]:
                (output, own), served = engine.server.cost(kind, lambda: client.cost(kind, lambda: run(name)))
                own.cpu, own.megabytes = own.cpu + served.cpu, own.megabytes + served.megabytes
                return output, own

            for kind, name in (flow.split(":") for flow in client.output.readline().split()):
                machine.note(f"SDK {name}", "^true", partial(attempt, Kind(kind), name))
