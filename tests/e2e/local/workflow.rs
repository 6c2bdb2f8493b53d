//! What a newcomer types: the quick start, card writes, review, and the `local` commands.

use beakr_tests::{Answer, Mock, Sandbox};

use super::*;

fn quick_start_and_review(beakr: &Sandbox) {
    beakr.write("docs/launch.md", "# Launch Plan\n\n## Date\n\nWe decided that the launch date is 4 May.\n");
    beakr.write("docs/vendors/stripe.md", "# Stripe\n\nStripe handles our billing.\n");
    beakr.write("notes.pdf", formats::pdf(&["Agenda", "The venue is the old boathouse."]));
    beakr.run("init --create Research").ok();
    beakr.run("upload docs/ notes.pdf --wait-knowledge").ok();
    let answer = beakr.run("research 'what did we decide about the launch date?'").ok();
    assert_has(&answer, "the launch date is 4 May.\n(docs/launch.md › line 5)");
    assert_has(&beakr.run("research 'where is the venue?'").ok(), "(notes.pdf › p. 2)");
    assert_has(&beakr.run("research 'zebra migration'").ok(), "Nothing in Knowledge matches");
    assert_has(&beakr.run("kb sections 'launch date'").ok(), "1. [[Launch Plan]] › Date [match: strong]");
    assert_has(&beakr.run("kb cat 'Launch Plan'").ok(), "4 May.\n\n(docs/launch.md › lines 3-5)");

    let evidence = "--evidence '(stripe.md › line 3)' --rationale Because";
    for write in [
        format!("add-fact Stripe --attribute tier --value Basic {evidence}"),
        format!("add-connection Stripe --relation 'bills for' --to 'Launch Plan' {evidence}"),
        format!("add-finding Stripe --date 2026-10-01 --kind decision --text 'Stay on Stripe' {evidence}"),
        "add-fact Stripe --attribute owner --value Ana --cite-conversation call --excerpt 'Ana runs it.' --rationale Said".into(),
        r#"edit-rows Stripe --table facts --old-row '{"attribute": "tier", "value": "Basic"}' --row '{"attribute": "tier", "value": "Pro"}' --rationale Upgraded"#.into(),
    ] {
        let id = text(&beakr.run(&format!("kb {write} --json")).json()["proposal"]["id"]).to_owned();
        assert_has(&beakr.run("kb proposals ls").ok(), &id);
        let hash = beakr.run(&format!("kb proposals show {id} --jq .content_hash")).ok();
        beakr.run(&format!("kb proposals accept {id} --reviewed-hash {}", "0".repeat(64))).exits(5);
        beakr.run(&format!("kb proposals accept {id} --reviewed-hash {hash}")).ok();
    }
    let facts = beakr.run("kb rows --table facts --entity Stripe --current-only").ok();
    assert_has(&facts, "| Stripe | document | tier | Pro |  | (unverified) |");
    assert_has(&facts, "2 rows from 1 card");
    assert_has(
        &beakr.run("kb cat Stripe").ok(),
        "- **2026-10-01** · decision · Stay on Stripe (docs/vendors/stripe.md › line 3)",
    );
    assert_has(&beakr.run("kb sources Stripe").ok(), "stripe.md");
    assert_has(&beakr.run("kb log Stripe").ok(), "Upgraded");

    let id = beakr.run("kb propose create -P Research --title Scratch --content Note --jq .id").ok();
    beakr.run(&format!("kb proposals dismiss --yes {id}")).ok();
    assert!(!beakr.run("kb ls").ok().contains("Scratch"));
}

#[test]
fn the_quick_start_card_writes_and_review_work_with_no_account() {
    quick_start_and_review(&sandbox().local());
}

#[test]
fn every_reply_in_that_workflow_is_within_the_contract() {
    let host = sandbox();
    let (server, relay) = (Server::start(&host), Mock::start());
    let api = server.api.clone();
    relay.handle("*", move |request| {
        let query: String = request.query.iter().map(|(name, value)| format!("{name}={}&", escape(value))).collect();
        let method = request.route.split(' ').next().unwrap();
        let (status, reply) = api.attempt(&format!("{method} {}?{query}", request.path), "", &request.body).unwrap();
        Answer::json(status, reply)
    });
    quick_start_and_review(&sandbox().api(&relay));
    assert!(relay.requests().len() > 30);
}

fn escape(value: &str) -> String {
    value.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

#[test]
fn what_is_not_served_says_so_and_exits_4() {
    let beakr = machine();
    for line in [
        "skills ls",
        "keys scopes",
        "integrations ls",
        "ask hello",
        "kb query 'SELECT * FROM facts'",
        "api organizations list-orgs",
    ] {
        let run = beakr.run(&format!("{line} --json")).exits(4);
        assert_has(&run.stdout, "not_provided");
    }
    let document = beakr.run("api openapi public-openapi").json();
    assert!(document["paths"]["/v1/projects"]["post"].is_object() && document["paths"]["/v1/skills"].is_null());
    let commands =
        &document["paths"]["/v1/knowledge/wiki/command"]["post"]["requestBody"]["content"]["application/json"];
    let commands = commands["schema"]["properties"]["command"]["enum"].as_array().unwrap();
    assert!(commands.contains(&json!("cat")) && !commands.contains(&json!("query")));
}

#[test]
fn the_engine_is_used_only_when_chosen() {
    let beakr = sandbox().without("BEAKR_BASE_URL");
    assert_eq!(beakr.run("local use --json").json()["local"], false);
    beakr.run("local use on --dry-run").ok();
    assert!(!beakr.home(".beakr/config.json").exists());
    beakr.run("local use on").ok();
    assert_has(&beakr.run("projects ls").ok(), "Personal");
    assert_eq!(beakr.run("local use off --json").json()["local"], false);
}

#[test]
fn an_export_uploads_to_another_installation() {
    let beakr = machine();
    beakr.write("docs/a/plan.md", "# Plan\r\n\r\nPears go in first.\r\n");
    beakr.write("docs/photo.png", [0x89, 0, 0xff]);
    beakr.run("upload docs").ok();
    beakr.run("kb propose create --mine --title '../Soil/pH' --content 'Acid (plan.md › line 3)' --accept --yes").ok();
    beakr.run("local export out --dry-run").ok();
    assert!(!beakr.path("out").exists());

    let exported = beakr.run("local export out --json").json();
    assert_eq!((&exported[0]["files"], &exported[0]["pages"]), (&json!(2), &json!(1)));
    assert_eq!(beakr.read("out/personal/files/docs/a/plan.md"), beakr.read("docs/a/plan.md"));
    assert_eq!(std::fs::read(beakr.path("out/personal/files/docs/photo.png")).unwrap(), [0x89, 0, 0xff]);
    assert_has(&beakr.read("out/personal/pages/-Soil-pH.md"), "]: `docs/a/plan.md` “Pears go in first.”\n");
    beakr.run("local export out").fails(2, "not an empty folder");

    let other = machine();
    let out = shlex::try_quote(beakr.path("out/personal").to_str().unwrap()).unwrap().into_owned();
    other.run(&format!("upload {out}")).ok();
    assert_has(&other.run("research acid").ok(), "personal/pages/-Soil-pH.md");
    other.run(&format!("kb sync {out}/pages --accept")).ok();
    assert_has(&other.run("kb cat ../Soil/pH").ok(), "Acid (personal/files/docs/a/plan.md › line 3)");
}
