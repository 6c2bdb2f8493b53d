"""Fills each server's lists, and reads one whole, over plain HTTP and with nothing of the generator's."""

import base64
import json
import os
import time
import urllib.error
import urllib.request
from abc import ABC, abstractmethod
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urljoin

# More than Meilisearch gives on a page unasked.
NAMES = [f"row-{number:02}" for number in range(23)]
# More than `gitea.ini` lets Gitea give.
FEW = NAMES[:7]


class Server(ABC):
    def __init__(self, prefix: str, authorization: str = "") -> None:
        self.address = os.environ[f"{prefix}_BASE_URL"]
        self.headers = {"Authorization": authorization} if authorization else {}
        # The required inputs of lists, by `SEGMENT/{NAME}` or by name.
        self.known: dict[str, Any] = {}
        # Why each list that is not compared cannot be.
        self.skipped: dict[str, str] = {}
        # The fields of a row that differ from one reading to the next.
        self.passing: set[str] = set()

    @abstractmethod
    def fill(self) -> None: ...

    @abstractmethod
    def rows(self, method: str, path: str, query: dict[str, str]) -> list[Any]: ...

    def argument(self, route: str, name: str) -> str:
        placed = (value for key, value in self.known.items() if key.endswith(f"/{{{name}}}") and key in route)
        return str(next(placed, None) or self.known[name])

    def send(self, method: str, path: str, body: Any = None, **headers: str) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", **self.headers, **headers}
        request = urllib.request.Request(urljoin(f"{self.address}/", path.removeprefix("/")), data, headers, method=method)
        try:
            with urllib.request.urlopen(request) as reply:
                return json.loads(reply.read() or "null")
        except urllib.error.HTTPError as refusal:
            refusal.add_note(f"{method} {path}: {refusal.read()!r:.400}")
            raise

    def add(self, path: str, field: str, names: list[str] = NAMES, **others: Any) -> list[Any]:
        return [self.send("POST", path, {field: name, **others}) for name in names]


def listed(reply: Any) -> list[Any]:
    """The reply, or the one list in it."""
    if not isinstance(reply, dict):
        return list(reply or [])
    [rows] = [value for value in reply.values() if isinstance(value, list)] or [[]]
    return rows


class Shop(Server):
    def __init__(self) -> None:
        super().__init__("SHOP", "Bearer t1")
        self.items: list[Any] = []

    def fill(self) -> None:
        self.items = self.add("/items", "name", price="1.10")

    def rows(self, method: str, path: str, query: dict[str, str]) -> list[Any]:
        return self.items


class Meilisearch(Server):
    def __init__(self) -> None:
        super().__init__("MEILISEARCH", "Bearer " + os.environ["MEILISEARCH_APIKEY"])

    def fill(self) -> None:
        self.known["indexUid"] = NAMES[0]
        self.add("/indexes", "uid")
        self.send("POST", f"/indexes/{NAMES[0]}/documents", [{"id": name} for name in NAMES])
        self.add("/keys", "name", actions=["search"], indexes=["*"], expiresAt=None)
        while self.send("GET", "/tasks?statuses=enqueued,processing")["results"]:
            time.sleep(0.1)

    def rows(self, method: str, path: str, query: dict[str, str]) -> list[Any]:
        return listed(self.send(method, path, {"limit": 1000}) if method == "POST" else self.send(method, f"{path}?limit=1000"))


class Prefect(Server):
    def __init__(self) -> None:
        super().__init__("PREFECT")
        self.skipped["GET /events/filter/next"] = "events are stored by a service, and the server runs with none"
        self.passing = {"estimated_run_time", "estimated_start_time_delta", "time_in_current_state", "duration", "lateness"}

    def fill(self) -> None:
        pool, start = NAMES[0], "2020-01-01T00:00:00Z"
        flow = self.add("/flows/", "name", FEW)[0]["id"]
        self.add("/work_pools/", "name", FEW, type="process")
        queue = self.add(f"/work_pools/{pool}/queues", "name", FEW)[0]
        self.known = {"name": pool, "work_pool_name": pool, "id": queue["id"]}
        self.add(f"/work_pools/{pool}/workers/heartbeat", "name", FEW)
        deployment = self.add("/deployments/", "name", FEW, flow_id=flow, work_pool_name=pool, work_queue_name=queue["name"])[0]
        run = self.add(f"/deployments/{deployment['id']}/create_flow_run", "name", FEW, state={"type": "RUNNING"})[0]["id"]
        self.add("/task_runs/", "task_key", FEW, flow_run_id=run, dynamic_key="0")
        self.add("/variables/", "name", FEW, value=1)
        self.add("/artifacts/", "key", FEW, data=1)
        self.add("/concurrency_limits/", "tag", FEW, concurrency_limit=1)
        # Prefect picks the limits of tags out of a page of these, so one that sorts before `tag:` would empty that page.
        self.add("/v2/concurrency_limits/", "name", [f"v-{name}" for name in FEW], limit=1)
        self.add("/automations/", "name", FEW, trigger={"type": "event", "posture": "Reactive"}, actions=[{"type": "do-nothing"}])
        for second, name in enumerate(FEW):
            self.send("PUT", "/saved_searches/", {"name": name, "filters": []})
            self.send("POST", "/logs/", [{"name": name, "level": 20, "message": name, "timestamp": start.replace("00Z", f"0{second}Z")}])
            kind = self.send("POST", "/block_types/", {"name": name, "slug": name})["id"]
            schema = self.send("POST", "/block_schemas/", {"block_type_id": kind, "fields": {"title": name}})["id"]
            self.send("POST", "/block_documents/", {"name": name, "block_type_id": kind, "block_schema_id": schema})

    def rows(self, method: str, path: str, query: dict[str, str]) -> list[Any]:
        rows = listed(self.send(method, path, {"limit": 200}))
        assert len(rows) < 200, f"{path} does not fit on one page"
        return rows


class Gitea(Server):
    def __init__(self) -> None:
        super().__init__("GITEA", "Basic " + base64.b64encode(os.environ["GITEA_BASICAUTH"].encode()).decode())
        repo = "GET /repos/{owner}/{repo}"
        self.skipped = {
            f"{repo}/actions/tasks": "a task is made when a runner takes a job, and there is no runner",
            f"{repo}/push_mirrors": "a mirror needs another host",
            "GET /user/stopwatches": "a person has one stopwatch at a time",
            **dict.fromkeys(["GET /user/gpg_keys", "GET /users/{username}/gpg_keys"], "a key has to be made and signed by GnuPG"),
        }
        self.passing = {"units"}

    def fill(self) -> None:
        people, org = [f"person-{name}" for name in FEW], f"org-{FEW[0]}"
        repo = f"/repos/{org}/{FEW[0]}"
        self.known = {"owner": org, "org": org, "repo": FEW[0], "username": "ana", "q": "row", "pageName": "Home"}
        self.fill_people(people, org)
        self.fill_settings(repo, org)
        self.fill_code(repo)
        self.fill_issues(repo, people)
        self.settle()

    def fill_people(self, people: list[str], org: str) -> None:
        self.add("/orgs", "username", [f"org-{name}" for name in FEW])
        self.add(f"/orgs/{org}/repos", "name", FEW, auto_init=True, default_branch="main")
        self.add("/user/repos", "name", FEW)
        team = self.add(f"/orgs/{org}/teams", "name", FEW, permission="write", units=["repo.code", "repo.issues"])[0]["id"]
        self.known["teams/{id}"], repo = team, f"{org}/{FEW[0]}"
        for name, person in zip(FEW, people):
            for user in [person, f"blocked-{name}"]:
                account = {"username": user, "email": f"{user}@example.com", "must_change_password": False}
                self.send("POST", "/admin/users", {**account, "password": "made-up-password"})
            for path in [
                f"/teams/{team}/members/{person}", f"/teams/{team}/repos/{org}/{name}", f"/user/following/{person}",
                f"/user/starred/{org}/{name}", f"/user/blocks/blocked-{name}", f"/orgs/{org}/blocks/blocked-{name}",
                f"/repos/{repo}/collaborators/{person}", f"/repos/{repo}/topics/{name}", f"/repos/{org}/{name}/subscription",
            ]:
                self.send("PUT", path, {})
            for path in ["/user/following/ana", f"/user/starred/{repo}", f"/orgs/{org}/public_members/{person}", f"/repos/{repo}/subscription"]:
                self.send("PUT", path, {}, Sudo=person)
            self.send("POST", f"/repos/{repo}/forks", {}, Sudo=person)
            Path(os.environ["GITEA_HOME"], f"data/gitea-repositories/ana/unadopted-{name}.git").mkdir(parents=True)

    def fill_settings(self, repo: str, org: str) -> None:
        # It is never delivered, and names this same server.
        hook = {"url": self.address, "content_type": "json", "is_system_webhook": "true"}
        self.known |= {"type": "generic", "name": "package"}
        self.add("/user/applications/oauth2", "name", FEW, redirect_uris=[self.address])
        self.add("/users/ana/tokens", "name", FEW, scopes=["read:user"])
        self.add(f"/orgs/{org}/labels", "name", FEW, color="#123456")
        for number, name in enumerate(FEW):
            self.send("PUT", f"../packages/{org}/generic/package/{number}/file", name)
            for owner in ["/admin", "/user", f"/orgs/{org}", repo]:
                self.send("POST", f"{owner}/hooks", {"type": "gitea", "active": False, "config": hook})
            for owner in ["/user", f"/orgs/{org}", repo]:
                self.send("POST", f"{owner}/actions/variables/ROW_{number}", {"value": name})
                self.send("PUT", f"{owner}/actions/secrets/ROW_{number}", {"data": name})
            for owner in ["/user", repo]:
                key = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + f"{name}{owner}".encode().ljust(32)[:32]
                self.send("POST", f"{owner}/keys", {"title": name, "key": f"ssh-ed25519 {base64.b64encode(key).decode()}"})

    def fill_code(self, repo: str) -> None:
        def encoded(text: str) -> str:
            return base64.b64encode(text.encode()).decode()

        jobs = {name: {"runs-on": "none", "steps": [{"run": "true"}]} for name in FEW}
        workflow = encoded(json.dumps({"on": {"push": {"branches": ["main"]}}, "jobs": jobs}))
        own = f"/repos/ana/{FEW[0]}"
        for place in [repo, own]:
            files = [{"operation": "create", "path": f".gitea/workflows/{name}.yml", "content": workflow} for name in FEW[:3]]
            self.send("POST", f"{place}/contents/README", {"content": encoded("A"), "branch": "main"})
            self.send("POST", f"{place}/contents", {"files": files, "branch": "main"})
        self.add(f"{repo}/branches", "new_branch_name", FEW)
        self.send("POST", f"{repo}/wiki/new", {"title": "Home", "content_base64": encoded("A")})
        self.add(f"{repo}/wiki/new", "title", FEW, content_base64=encoded("A"))
        for name in FEW:
            made = self.send("POST", f"{repo}/contents/{name}", {"content": encoded(name), "branch": FEW[0]})
            self.send("PATCH", f"{repo}/wiki/page/Home", {"title": "Home", "content_base64": encoded(name)})
        self.known["sha"] = self.known["ref"] = made["commit"]["sha"]
        self.add(f"{repo}/statuses/{self.known['sha']}", "context", FEW, state="success")
        self.add(f"{repo}/releases", "tag_name", [f"v-{name}" for name in FEW], target_commitish="main")

    def fill_issues(self, repo: str, people: list[str]) -> None:
        self.add(f"{repo}/milestones", "title", FEW)
        self.add(f"{repo}/labels", "name", FEW, color="#123456")
        first, *others = [self.send("POST", f"{repo}/issues", {"title": name}, Sudo=people[0])["number"] for name in NAMES[:15]]
        pull = self.add(f"{repo}/pulls", "head", FEW, title="A change", base="main")[0]["number"]
        self.known |= {"issues/{index}": first, "pulls/{index}": pull}
        self.add(f"{repo}/pulls/{pull}/reviews", "body", FEW, event="COMMENT")
        issue, owner = f"{repo}/issues/{first}", {"owner": self.known["owner"], "repo": self.known["repo"]}
        for person, blocker, blocked in zip(people, others, others[len(people) :]):
            self.send("POST", f"{issue}/comments", {"body": person}, Sudo=person)
            self.send("POST", f"{issue}/reactions", {"content": "+1"}, Sudo=person)
            self.send("POST", f"{issue}/times", {"time": 60})
            self.send("POST", f"{issue}/dependencies", {**owner, "index": blocker})
            self.send("POST", f"{issue}/blocks", {**owner, "index": blocked})
            # Whoever watches the repository is listed only after leaving the issue and coming back.
            for method in ["DELETE", "PUT"]:
                self.send(method, f"{issue}/subscriptions/{person}")

    def settle(self) -> None:
        """Waits for the queues that make runs, notifications and feeds."""
        watched = ["/admin/actions/jobs", "/notifications", f"/orgs/{self.known['org']}/activities/feeds", "/repos/search"]
        before, now = None, list[Any]()
        while before != now:
            time.sleep(3)
            before, now = now, [self.rows("GET", path, {}) for path in watched]
        self.known["run"] = self.rows("GET", f"/repos/{self.known['org']}/{FEW[0]}/actions/runs", {})[0]["id"]

    def rows(self, method: str, path: str, query: dict[str, str]) -> list[Any]:
        rows: list[Any] = []
        for page in count(1):
            more = listed(self.send(method, f"{path}?{urlencode({**query, 'page': page, 'limit': 5})}"))
            # A few routes declare pages, and give the whole list for each.
            if not more or more == rows:
                break
            rows += more
        return rows


SERVERS: dict[str, type[Shop | Meilisearch | Prefect | Gitea]] = {
    "shop": Shop, "meilisearch": Meilisearch, "prefect": Prefect, "gitea": Gitea,
}
