//! Finding an operation by words, as an agent and as a person, and trimming its reply.

use beakr_tests::{Answer, ID};
use serde_json::{Value, json};

use super::{Host, api, assert_has, connect};

fn found(host: &mut Host, search: &str) -> Vec<String> {
    let text = host.ok("discover_tools", json!({"search": search}));
    text.lines().filter_map(|line| Some(line.strip_prefix("- ")?.split_once(": ")?.0.into())).collect()
}

fn commands(line: &str) -> Vec<Value> {
    serde_json::from_value(crate::sandbox().run(&format!("schema --json {line}")).json()).unwrap()
}

#[test]
fn what_destroys_is_found_only_by_words_that_ask_for_it() {
    let mock = api();
    let mut host = connect(&mock);
    for search in ["stale facts", "project", "list projects", "delete stale facts", "remove a file"] {
        assert!(!found(&mut host, search).contains(&"projects.delete".into()), "{search}");
        let commands = commands(&format!("--search '{search}'"));
        assert!(!commands.iter().any(|it| it["operation"]["route"] == "DELETE /v1/projects/{project_id}"), "{search}");
    }
    assert_eq!(commands("--search 'delete project'")[0]["operation"]["route"], "DELETE /v1/projects/{project_id}");
    assert_eq!(found(&mut host, "stale facts")[0], "stale_facts");
    assert!(!found(&mut host, "source").contains(&"remove_source".into()));
    assert_eq!(found(&mut host, "remove a source")[0], "remove_source");
    for search in ["delete a project", "Removing projects", "projects.delete"] {
        assert!(found(&mut host, search).iter().take(3).any(|name| name == "projects.delete"), "{search}");
    }
}

#[test]
fn a_hit_is_followed_by_what_yields_its_id() {
    let mock = api();
    let mut host = connect(&mock);
    assert_eq!(found(&mut host, "rename folder")[..2], ["folders.update", "folders.list"]);
    assert_has(&host.ok("discover_tools", json!({"search": "folders.update"})), "get folder_id from: folders.list\n");

    let mut commands = commands("api --search 'rename folder'");
    assert_eq!([&commands[0]["path"], &commands[1]["path"]], ["api folders update-folder", "api folders list-folders"]);
    let ids = commands[0].as_object_mut().unwrap().shift_remove("ids_from").unwrap();
    assert_eq!(Vec::from_iter(ids.as_object().unwrap().values()), ["api folders list-folders"]);
    assert_eq!(commands[0], crate::sandbox().run("schema api folders update-folder").json());
}

#[test]
fn words_that_find_nothing_give_an_empty_list() {
    for words in ["zzzz", "the"] {
        assert_eq!(commands(&format!("--search {words}")), [Value::Null; 0]);
    }
}

#[test]
fn a_filter_trims_a_reply_before_the_budget_cuts_it() {
    let mock = api();
    let body =
        format!(r#"{{"notes":"{}","size":12345678901234567890123,"a":[{{"n":1}},{{"n":2}}]}}"#, "x".repeat(99_000));
    mock.reply("GET /v1/projects/{project_id}", Answer::raw(200, "application/json", body));
    let mut host = connect(&mock);
    let call = |jq: &str| json!({"name": "projects.get", "arguments": {"project_id": ID}, "jq": jq});
    for (jq, wanted) in [
        ("{size}", r#"{"size":12345678901234567890123}"#),
        (".a[] | select(.n > 0) | .n * 2", "2\n4"),
        ("del(.notes, .size) | .a[0].n |= . + 4 | .a[-1].n = 7", r#"{"a":[{"n":5},{"n":7}]}"#),
        (r#".a | map("n\(.n)") | join(",")"#, "n1,n2"),
        (".a[0] as {$n} | {$n, sum: (reduce .a[] as $it (0; . + $it.n))}", r#"{"n":1,"sum":3}"#),
        ("[.a[].n] | @csv", "1,2"),
    ] {
        assert_eq!(host.ok("call_tool", call(jq)), wanted, "{jq}");
    }
    for jq in [".size[0]", r#""x" * 1000000000000"#, &format!("try (.notes{}) catch 1", " | . + .".repeat(60))] {
        let result = host.request("tools/call", json!({"name": "call_tool", "arguments": call(jq)}));
        assert_has(&result.to_string(), "The jq filter failed");
    }
}

#[test]
fn a_filter_neither_hides_a_write_nor_reaches_past_the_reply() {
    const CREATE: &str = "POST /v1/projects";
    let mock = api();
    let mut host = connect(&mock);
    let call = |jq: &str| json!({"name": "projects.create", "arguments": {"name": "Launch"}, "jq": jq});
    for jq in [".[", "env", "$ENV", r#""\(env)""#, ". as {(env.A): $a} | 1", "halt", "def f: f; f", "repeat(1)"] {
        host.fails("call_write_tool", call(jq), "invalid_arguments");
    }
    host.fails("call_write_tool", call(&"(".repeat(1000)), "invalid_arguments");
    host.fails("call_tool", json!({"name": "list_projects", "jq": "."}), "invalid_arguments");
    assert!(mock.sent(CREATE).is_empty());
    assert_has(&host.ok("call_write_tool", call(".id[0]")), "Done: projects.create succeeded. The jq filter failed");
    assert_eq!(mock.sent(CREATE).len(), 1);
}
