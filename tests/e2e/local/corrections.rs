//! A fact is changed in each way that people change one, and the old one is no longer given as current.

use std::fs;

use super::*;

/// Everything that a person or an agent is told when they ask about `topic`.
fn told(beakr: &Sandbox, topic: &str) -> [String; 4] {
    let prompt =
        json!({"session_id": "s", "cwd": beakr.path(""), "prompt": format!("Tell me about the {topic}, please")});
    let [research, search, ctx] =
        ["research", "search", "ctx"].map(|command| beakr.run(&format!("{command} '{topic}'")).ok());
    [research, search, ctx, beakr.run_with_input("context --hook --recall", prompt.to_string()).ok()]
}

#[track_caller]
fn is_current(beakr: &Sandbox, topic: &str, new: Option<&str>, old: &str) {
    for answer in told(beakr, topic) {
        assert!(new.is_none_or(|new| answer.contains(new)) && !answer.contains(old), "{new:?}, not {old:?}:\n{answer}");
    }
}

fn bound() -> Sandbox {
    let beakr = sandbox().local();
    beakr.run("init --create Handbook").ok();
    beakr.run("hooks recall on").ok();
    beakr
}

/// A machine whose editor puts `edited` in place of whatever it is given, and exits with `code`.
#[cfg(unix)]
fn editing(beakr: Sandbox, edited: &str, code: u8) -> Sandbox {
    let source = beakr.write("edited.md", edited);
    beakr.env("EDITOR", format!("/bin/sh -c '/bin/cp {} \"$0\"; exit {code}'", source.display()))
}

#[test]
fn a_file_is_edited_moved_and_deleted() {
    let beakr = bound();
    beakr.write("docs/other.md", "# Desks\n\nDesks are shared.\n");
    beakr.write("docs/leave.md", "# Leave\n\nParental leave is 12 weeks.\n");
    beakr.run("sync docs").ok();
    is_current(&beakr, "parental leave", Some("12 weeks"), "16 weeks");
    beakr.write("docs/leave.md", "# Leave\n\nParental leave is 14 weeks.\n");
    beakr.run("sync").ok();
    is_current(&beakr, "parental leave", Some("14 weeks"), "12 weeks");
    fs::remove_file(beakr.path("docs/leave.md")).unwrap();
    beakr.write("docs/people/family.md", "# Leave\n\nParental leave is 16 weeks.\n");
    beakr.run("sync --yes").ok();
    is_current(&beakr, "parental leave", Some("16 weeks"), "14 weeks");
    fs::remove_dir_all(beakr.path("docs/people")).unwrap();
    beakr.run("sync --yes").ok();
    is_current(&beakr, "parental leave", None, "16 weeks");
}

#[test]
fn a_note_is_replaced_and_forgotten() {
    let beakr = bound();
    let path = beakr.run("remember The launch date is 3 March. -t 'Launch date' --jq .path").ok();
    beakr.run("remember The launch date is 7 April. -t 'launch DATE'").fails(0, "exists already").fails(0, "--replace");
    assert_eq!(beakr.run("remember The launch date is 9 May. -t 'Launch date' --replace --jq .path").ok(), path);
    is_current(&beakr, "launch date", Some("9 May"), "3 March");
    is_current(&beakr, "launch date", Some("9 May"), "7 April");
    let [research, _, ctx, _] = told(&beakr, "launch date");
    assert!(research.contains("[noted 2") && ctx.contains("[noted 2"), "{research}{ctx}");
    assert_eq!(beakr.run(&format!("files versions {} --jq length", path.trim())).ok(), "3\n");
    // The first text would get the first name again, and must not take the place of its correction.
    assert_ne!(beakr.run("remember The launch date is 3 March. -t 'Launch date' --jq .path").ok(), path);

    beakr.run("remember Templates -t C++").ok();
    beakr.run("forget C# --yes").fails(4, "No note is titled");
    beakr.run("forget Launch date").fails(2, "these 2 notes");
    beakr.run("forget 'launch date' --yes").ok();
    is_current(&beakr, "launch date", None, "9 May");
    beakr.run("remember Soon -t Lunch --replace").fails(0, "replaces none");
    assert_eq!(beakr.run("files ls --jq length").ok(), "2\n");
}

/// A card with cited prose, and a row that cites line 3 of `docs/order.md`.
fn with_card() -> Sandbox {
    let beakr = bound();
    beakr.write("docs/order.md", "# Order\n\nThe tier is Basic.\n");
    beakr.run("sync docs").ok();
    let content = "## About\n\nThe renewal month is March. (docs/order.md › line 1)";
    beakr
        .run(&format!("kb propose create -t Stripe --type organization -c '{content}' --accept --yes"))
        .fails(0, "\"Handbook\"");
    accept(&beakr, "kb add-fact Stripe --attribute tier --value Basic --evidence docs/order.md:3");
    beakr
}

/// The card's text with another month, for which its citation was not given.
fn corrected(raw: &str, month: &str) -> String {
    let (above, cited) = raw.split_once("March. {{").unwrap();
    format!("{above}{month}. (unverified){}", cited.split_once("}}").unwrap().1)
}

/// `ctx` and recall draw on files alone.
#[cfg(unix)]
#[track_caller]
fn card_says(beakr: &Sandbox, new: &str, old: &str) {
    is_current(beakr, "renewal month", None, old);
    told(beakr, "renewal month")[..2].iter().for_each(|answer| assert_has(answer, new));
}

#[cfg(unix)]
#[test]
fn a_card_is_edited_and_reverted() {
    let beakr = with_card();
    let (raw, rows) = (beakr.run("kb cat Stripe --raw").ok(), beakr.run("kb rows").ok());
    let beakr = editing(beakr, &raw.replace("March", "October").replace('\n', "\r\n"), 0);
    beakr.run("kb edit Stripe --accept --yes").ok();
    card_says(&beakr, "October", "March");
    assert_eq!(beakr.run("kb cat Stripe --raw").ok(), corrected(&raw, "October"));
    assert_eq!(beakr.run("kb rows").ok(), rows);
    beakr.write("edited.md", corrected(&raw, "October"));
    beakr.run("kb edit Stripe").fails(0, "Nothing changed");

    beakr.run("kb revert Stripe 2 --accept --yes").ok();
    card_says(&beakr, "March", "October");
    assert_eq!((beakr.run("kb cat Stripe --raw").ok(), beakr.run("kb rows").ok()), (raw, rows));
    beakr.run("kb revert Stripe 99").exits(4);
    beakr.run("kb proposals review").fails(2, "needs a terminal");
}

#[cfg(unix)]
#[test]
fn text_that_cannot_be_saved_is_kept() {
    for (edited, code) in [("My work (docs/nope.md › line 9)", 0), ("My work", 1)] {
        let beakr = with_card();
        let scratch = beakr.home("");
        let run = editing(beakr.env("TMPDIR", &scratch), edited, code);
        let failed = run.run("kb edit Stripe");
        let kept =
            failed.stderr.split_whitespace().find(|word| word.ends_with(".md") && word.contains("beakr-")).unwrap();
        assert_eq!((failed.code != 0, &*fs::read_to_string(kept).unwrap()), (true, edited));
    }
}

#[test]
fn what_cat_prints_can_be_proposed_again() {
    let beakr = with_card();
    let raw = beakr.run("kb cat Stripe --raw").ok();
    for (flags, from, to) in [("--raw", "March", "June"), ("", "June", "July")] {
        beakr.write("card.md", beakr.run(&format!("kb cat Stripe {flags}")).ok().replace(from, to));
        beakr.run("kb propose edit Stripe -f card.md --accept --yes").ok();
        assert_eq!(beakr.run("kb cat Stripe --raw").ok(), corrected(&raw, to));
    }
}

#[test]
fn evidence_that_has_changed_or_gone_says_so() {
    let beakr = with_card();
    beakr.write("docs/keep.md", "Kept.");
    assert_eq!(beakr.run("kb stale --json").json(), json!([]));
    beakr.write("docs/order.md", "# Draft\n\nNothing is agreed.\n");
    for state in ["changed", "deleted"] {
        beakr.run("sync --yes").ok();
        for line in ["kb cat Stripe", "kb rows", "kb sources Stripe", "research 'Stripe tier'", "kb stale"] {
            assert_has(&beakr.run(line).ok(), &format!("{state} since cited"));
        }
        let stale = beakr.run("kb stale --json").json();
        assert_eq!(each(&stale, "text"), ["The renewal month is March.", "tier: Basic"]);
        _ = fs::remove_file(beakr.path("docs/order.md"));
    }
}

#[test]
fn evidence_is_checked_and_each_row_keeps_its_own() {
    let beakr = with_card();
    for evidence in ["docs/nope.md:9999", "docs/order.md:9999", "docs/nope.md", "see docs/nope.md:1"] {
        let line = format!("kb add-fact Stripe --attribute a --value b --rationale r --evidence '{evidence}'");
        beakr.run(&line).fails(2, "cannot be cited");
    }
    for (name, words) in [("owner", "Ana runs it."), ("Attribute", "It is called Value.")] {
        accept(
            &beakr,
            &format!(
                "kb add-fact Stripe --attribute {name} --value Value --cite-conversation call --excerpt '{words}'"
            ),
        );
    }
    let shown = beakr.run("kb cat Stripe --full").ok();
    assert!(shown.contains("Ana runs it.") && shown.contains("It is called Value."), "{shown}");
    let records = &beakr.run("kb rows --json").json()["records"];
    assert_eq!(each(records, "attribute"), ["tier", "owner", "Attribute"]);
}

#[test]
fn a_pushed_project_gives_the_same_rows_and_answers() {
    let (beakr, host) = (with_card(), sandbox());
    let Server { api, .. } = &Server::start(&host);
    beakr
        .run("kb propose create -t Billing --parent Stripe -c 'Invoices go out monthly. [[Stripe]]' --accept --yes")
        .ok();
    accept(
        &beakr,
        "kb add-connection Billing --relation uses --to Stripe --cite-conversation call --excerpt 'We use it.'",
    );
    accept(&beakr, "kb add-finding Order --date 2026-10-01 --kind decision --text Signed --evidence docs/order.md:1-3");
    let beakr = beakr.env("BEAKR_API_KEY", &api.key);
    let push = |flags: &str| beakr.run(&format!("local push -P Handbook --api-url {} --json {flags}", api.url)).json();
    let results = |pushed: &Value| each(&pushed["cards"], "result").join(" ");

    assert_eq!(results(&push("--dry-run")), "proposed proposed proposed");
    assert_eq!(api.get("/v1/projects")["data"].as_array().unwrap().len(), 1);
    assert_eq!(push("")["cards"], push("")["cards"]);
    assert_eq!(results(&push("--accept")), "accepted accepted accepted");
    assert_eq!((results(&push("--accept")), &push("")["files"]), ("unchanged unchanged unchanged".into(), &json!([])));
    let there = format!("-P Handbook --api-url {}", api.url);
    for line in [
        "kb rows --jq '.records[] | del(.cite)'",
        "kb rows -t connections --jq '.records[] | del(.cite)'",
        "kb rows -t findings --jq '.records[] | del(.cite)'",
        "kb ls --jq '[.[] | [.title, .page_type, .parent_page_id != null]]'",
        "kb backlinks Stripe --jq .[].title",
        "research 'what is the tier?' --jq .text",
        "research 'when do invoices go out?' --jq .text",
    ] {
        assert_eq!(beakr.run(&format!("{line} {there}")).ok(), beakr.run(line).ok(), "{line}");
    }
    assert_has(&beakr.run(&format!("kb cat Billing --full {there}")).ok(), "We use it.");

    // What a teammate wrote there is not replaced unread, and stale evidence does not pass for fresh.
    beakr.run(&format!("kb propose replace --find March --replace May --accept --yes {there}")).ok();
    beakr.write("docs/order.md", "# Draft\n\nNothing is agreed.\n");
    beakr.run("sync").ok();
    let pushed = push("--accept");
    let stripe = pushed["cards"].as_array().unwrap().iter().find(|card| card["title"] == "Stripe").unwrap();
    assert_eq!(stripe["result"], "proposed");
    assert_has(&pushed["left_behind"].to_string(), "docs/order.md › line 3 (changed since cited) is quoted");
}

/// Files one turn as the transcript of a session of its own.
fn said(beakr: &Sandbox, session: &str, at: &str, words: &str) {
    let project = beakr.run("projects show Handbook --jq .id").ok();
    let Server { api, .. } = &Server::start(beakr);
    let messages = json!([{"role": "user", "content": words, "at": at}]);
    let import = json!({"client": "generic", "session_id": session, "project_id": project.trim(), "compound": true, "messages": messages});
    api.ok("POST /v1/conversations/import", import);
    api.settle(project.trim());
}

/// Requires these words in this order wherever `topic` is asked about. A later one may be left out.
#[track_caller]
fn comes_first(beakr: &Sandbox, topic: &str, order: &[&str]) {
    for answer in told(beakr, topic) {
        let places = Vec::from_iter(order.iter().map(|words| answer.find(words).unwrap_or(usize::MAX)));
        assert!(places[0] < usize::MAX && places.is_sorted(), "{order:?}:\n{answer}");
    }
}

#[test]
fn a_later_correction_comes_before_the_value_that_it_corrects() {
    let beakr = bound();
    beakr.write("docs/heron.md", "# Heron timeout\n\nThe Heron timeout is 45 seconds.\n");
    beakr.run("sync docs").ok();
    beakr.run("remember 'After the long outage of last week, the Heron timeout is now 90 seconds.' -t Outage").ok();
    comes_first(&beakr, "Heron timeout", &["90 seconds", "45 seconds"]);
    said(
        &beakr,
        "one",
        "2100-01-01T00:00:00Z",
        "Good morning. I was wrong. The Heron timeout is 120 seconds, as the vendor asks.",
    );
    comes_first(&beakr, "Heron timeout", &["120 seconds", "90 seconds", "45 seconds"]);

    beakr.run("remember 'The launch date is 3 March.' -t 'Launch date'").ok();
    beakr.run("remember 'We met the auditors and talked it over, and so: the launch date is 7 April.' -t Audit").ok();
    comes_first(&beakr, "launch date", &["7 April", "3 March"]);
}

#[test]
fn sessions_are_ordered_by_when_they_were_held_and_not_by_when_they_were_imported() {
    let beakr = bound();
    said(
        &beakr,
        "late",
        "2026-05-02T09:00:00Z",
        "Good morning to you. Correction: the wash buffer is saline from today.",
    );
    said(&beakr, "early", "2026-05-01T09:00:00Z", "Correction: the wash buffer is water.");
    comes_first(&beakr, "wash buffer", &["is saline", "is water"]);
}

#[test]
fn what_is_only_later_keeps_its_place() {
    let beakr = bound();
    beakr.run("remember 'The Heron gateway timeout is 45 seconds.' -t 'Heron gateway timeout'").ok();
    for (at, note) in [
        "Correction: the Kestrel gateway timeout is 90 seconds.",
        "Correction: the Heron gateway port is 8080.",
        "Is the Heron gateway timeout now 60 seconds? Nobody at the meeting could say.",
        "If traffic grows a good deal, the Heron gateway timeout is now 70 seconds.",
        "The Heron gateway timeout is now shown on the dashboard for the whole team.",
    ]
    .iter()
    .enumerate()
    {
        beakr.run(&format!("remember '{note}' -t 'Meeting {at}'")).ok();
    }
    beakr.write(
        "docs/minutes.md",
        "# Minutes\n\nAt another firm that we visited, the Heron gateway timeout is now 30 seconds.\n",
    );
    beakr.run("sync docs").ok();
    for later in ["90 seconds", "8080", "60 seconds", "70 seconds", "dashboard", "30 seconds"] {
        comes_first(&beakr, "Heron gateway timeout", &["45 seconds", later]);
    }
}
