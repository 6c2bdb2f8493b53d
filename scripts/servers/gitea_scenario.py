"""Fills a Gitea with one of most things, reads every route, and takes it apart again."""

import base64

from session import Session

R = "/repos/{owner}/{repo}"
ISSUE = f"{R}/issues/{{index}}"
PULL = f"{R}/pulls/{{index}}"
TEXT = 'Zoë & "co" <1>\n'
CONTENT = base64.b64encode(TEXT.encode()).decode()
# It is never delivered, and names this same server.
HOOK = {"type": "gitea", "active": False, "config": {"url": "http://127.0.0.1:3000/", "content_type": "json"}}

s = Session({
    "owner": "ana", "repo": "notes", "org": "lab", "username": "bo", "user": "ana", "target": "ana", "collaborator": "bo",
    "issues/{index}": 1, "branch": "topic", "base": "main", "head": "topic", "ref": "main", "refs/{ref}": "heads/main",
    "basehead": "main...topic", "archive": "main.zip", "filepath": "a dir/é.txt", "tag": "v1", "topic": "rust",
    "pageName": "Home", "variablename": "COLOUR", "secretname": "KEY", "diffType": "diff", "q": "rust", "token": "ci",
    "branch_protections/{name}": "release", "licenses/{name}": "MIT", "templates/{name}": "Rust", "team": "Owners",
    "body": '{"files": ["README.md"]}',
})

s.call("POST /admin/users", {"username": "bo", "email": "bo@example.com", "password": "made-up-password"})
s.write("PATCH /admin/users/{username}", {"source_id": 0, "login_name": "bo", "full_name": "Bo Ø"}, "/users/{username}")
s.write("PATCH /user/settings", {"full_name": "Ana", "hide_email": True}, "/user/settings")
s.write("POST /orgs", {"username": "lab", "description": TEXT, "visibility": "public"}, "/orgs/{org}")
s.write("PATCH /orgs/{org}", {"location": "Oslo"}, "/orgs/{org}")
s.write("POST /orgs/{org}/teams", {"name": "qa", "permission": "read", "units": ["repo.code"]}, "/teams/{id}", "permission")
s.write("PATCH /teams/{id}", {"name": "qa", "description": "Tests"}, "/teams/{id}")
s.call("POST /orgs/{org}/repos", {"name": "notes"})
s.write("POST /user/repos", {"name": "notes", "auto_init": True, "default_branch": "main"}, R, "auto_init")
s.write(f"PATCH {R}", {"description": TEXT, "has_projects": False}, R)
for route in ["/teams/{id}/members/{username}", "/teams/{id}/repos/{org}/{repo}", "/user/following/{username}",
              "/user/starred/{owner}/{repo}", f"{R}/subscription", f"{R}/topics/{{topic}}"]:
    s.call(f"PUT {route}")
s.call(f"PUT {R}/collaborators/{{collaborator}}", {"permission": "write"})
s.write(f"PUT {R}/topics", {"topics": ["rust"]}, f"{R}/topics")

made = s.write(f"POST {R}/contents/{{filepath}}", {"content": CONTENT}, f"{R}/contents/{{filepath}}")
s.known["sha"], s.known["blobs/{sha}"] = made["commit"]["sha"], made["content"]["sha"]
s.expect("a raw file", TEXT, s.call(f"GET {R}/raw/{{filepath}}"))
s.call(f"POST {R}/branches", {"new_branch_name": "topic"})
s.call(f"POST {R}/contents", {"branch": "topic", "files": [{"operation": "create", "path": "b", "content": CONTENT}]})
s.call(f"POST {R}/file-contents", {"files": ["b", "README.md"]}, ref="topic")
s.call(f"POST {R}/statuses/{{sha}}", {"state": "success", "context": "ci"})
tag = s.write(f"POST {R}/tags", {"tag_name": "v1", "message": "One"}, f"{R}/tags/{{tag}}", "tag_name")
s.known["tags/{sha}"] = tag["id"]
s.write(f"POST {R}/branch_protections", {"rule_name": "release", "required_approvals": 2}, f"{R}/branch_protections/{{name}}")
s.write(f"PATCH {R}/branch_protections/{{name}}", {"enable_push": True}, f"{R}/branch_protections/{{name}}")
s.write(f"POST {R}/wiki/new", {"title": "Home", "content_base64": CONTENT}, f"{R}/wiki/page/{{pageName}}")
for owner in ["/user", "/orgs/{org}", R]:
    s.call(f"POST {owner}/actions/variables/{{variablename}}", {"value": "red"})
    s.call(f"PUT {owner}/actions/variables/{{variablename}}", {"value": "blue"})
    s.expect("a variable", {"data": "blue"}, s.call(f"GET {owner}/actions/variables/{{variablename}}"))
    s.call(f"PUT {owner}/actions/secrets/{{secretname}}", {"data": "made-up"})
    s.call(f"POST {owner}/actions/runners/registration-token")
for things, body, change in [
    ("/admin/hooks", HOOK, {"branch_filter": "main"}),
    ("/user/hooks", HOOK, {"branch_filter": "main"}),
    ("/orgs/{org}/hooks", HOOK, {"branch_filter": "main"}),
    (f"{R}/hooks", HOOK, {"branch_filter": "main"}),
    ("/orgs/{org}/labels", {"name": "wide", "color": "00aabb"}, {"description": "All"}),
    (f"{R}/labels", {"name": "bug", "color": "ff0000"}, {"name": "fault"}),
    (f"{R}/milestones", {"title": "M", "due_on": "2030-05-02T09:00:00Z"}, {"state": "closed"}),
    (f"{R}/releases", {"tag_name": "v1", "name": "One", "prerelease": False}, {"body": TEXT}),
    (f"{R}/tag_protections", {"name_pattern": "x*", "whitelist_usernames": ["ana"]}, {"name_pattern": "y*"}),
    ("/user/applications/oauth2", {"name": "app", "redirect_uris": ["http://127.0.0.1:3000/"]}, None),
]:
    s.known.pop(f"{things.rsplit('/')[-1]}/{{id}}", None)
    s.write(f"POST {things}", body, f"{things}/{{id}}")
    if change:
        s.write(f"PATCH {things}/{{id}}", change, f"{things}/{{id}}")

titles = [f"Issue {number}" for number in range(1, 13)]
for title in titles:
    s.call(f"POST {R}/issues", {"title": title})
for size in [3, 50]:
    rows = s.attempt(f"GET {R}/issues", every_page=True, limit=size).get("typed", [])
    s.expect(f"every page of {size}", sorted(titles), sorted(row["title"] for row in rows))
s.write(f"PATCH {ISSUE}", {"title": "Ünï", "body": TEXT}, ISSUE)
s.write(f"POST {ISSUE}/comments", {"body": TEXT}, f"{R}/issues/comments/{{id}}")
s.write(f"PATCH {R}/issues/comments/{{id}}", {"body": "Again"}, f"{R}/issues/comments/{{id}}")
for owner in [f"{R}/releases/{{id}}", f"{R}/issues/comments/{{id}}", ISSUE]:
    s.known["attachment_id"] = s.call(f"POST {owner}/assets", {"attachment": TEXT})["id"]
    s.expect("an attachment", {"size": len(TEXT.encode())}, s.call(f"GET {owner}/assets/{{attachment_id}}"))
    s.write(f"PATCH {owner}/assets/{{attachment_id}}", {"name": "b.txt"}, f"{owner}/assets/{{attachment_id}}")
for route, sent in [
    (f"POST {ISSUE}/labels", {"labels": ["fault"]}),
    (f"PUT {ISSUE}/labels", {"labels": ["fault"]}),
    (f"POST {ISSUE}/reactions", {"content": "+1"}),
    (f"POST {R}/issues/comments/{{id}}/reactions", {"content": "+1"}),
    (f"POST {ISSUE}/deadline", {"due_date": "2030-05-02T09:00:00Z"}),
    (f"POST {ISSUE}/dependencies", {"owner": "ana", "repo": "notes", "index": 2}),
    (f"POST {ISSUE}/blocks", {"owner": "ana", "repo": "notes", "index": 3}),
    (f"POST {ISSUE}/times", {"time": 60}),
    (f"POST {ISSUE}/pin", None),
    (f"POST {ISSUE}/stopwatch/start", None),
    (f"PUT {ISSUE}/subscriptions/{{user}}", None),
    ("POST /user/emails", {"emails": ["ana2@example.com"]}),
    ("POST /markup", {"Text": "*a*", "Mode": "markdown"}),
]:
    s.call(route, sent)
s.call("POST /users/{username}/tokens", {"name": "ci", "scopes": ["all"]}, username="ana")
s.expect("rendered text", '<p dir="auto"><em>a</em></p>\n', s.call("POST /markdown", {"Text": "*a*"}))
s.expect("rendered text", '<p dir="auto"><em>a</em></p>\n', s.call("POST /markdown/raw", "*a*"))

s.known["pulls/{index}"] = s.call(f"POST {R}/pulls", {"title": "P", "base": "main", "head": "topic"})["number"]
s.write(f"PATCH {PULL}", {"title": "Pull"}, PULL)
s.call(f"POST {PULL}/requested_reviewers", {"reviewers": ["bo"]})
s.write(f"POST {PULL}/reviews", {"event": "COMMENT", "body": "Fine"}, f"{PULL}/reviews/{{id}}", "event")
s.call(f"POST {R}/forks", {"organization": "lab", "name": "fork"})

s.sweep(lambda route: route.startswith("GET"))
s.call(f"POST {PULL}/merge", {"Do": "merge"})
s.sweep(lambda route: route.startswith("DELETE") and not s.takes_body(route) and route.count("/") > 3)
for route in [R, "/teams/{id}", "/admin/users/{username}"]:
    s.call(f"DELETE {route}")
s.finish(at_least=200)
