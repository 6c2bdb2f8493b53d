//! `kb sync`: cards as files, on one machine and between two.

use std::fs;

use super::*;

const PLAN: &str = "# Plan\n\nAna owns billing.\n\nWe launch in May.\n\nThe budget is 40,000 | \"firm\".\n";
const ACME: &str = "cards/Acme.md";
const SYNC: &str = "kb sync cards --accept --yes";

/// A machine with a document, and a card that cites it in a fact and in prose, in step with the folder `cards`.
fn started(beakr: Sandbox) -> Sandbox {
    beakr.write("docs/plan.md", PLAN);
    beakr.run("sync docs").ok();
    beakr.run("kb propose create -t Acme -c '## About\n\nA customer. (docs/plan.md › line 5)' --accept --yes").ok();
    fact(&beakr, "owner", "Ana", 3);
    fact(&beakr, "launch", "May", 5);
    beakr.run("kb sync cards").ok();
    beakr
}

fn fact(beakr: &Sandbox, attribute: &str, value: &str, line: usize) {
    accept(beakr, &format!("kb add-fact Acme --attribute {attribute} --value {value} --evidence docs/plan.md:{line}"));
}

#[track_caller]
fn edit(beakr: &Sandbox, path: &str, old: &str, new: &str) {
    assert_has(&beakr.read(path), old);
    beakr.write(path, beakr.read(path).replace(old, new));
}

fn card(beakr: &Sandbox, title: &str) -> String {
    beakr.run(&format!("kb cat '{title}'")).ok()
}

fn pending(beakr: &Sandbox) -> Vec<String> {
    beakr.run("kb proposals ls --jq .[].id").ok().lines().map(Into::into).collect()
}

/// Each Markdown file of a folder, with its text.
pub fn files_in(beakr: &Sandbox, folder: &str) -> Vec<(String, String)> {
    let names =
        fs::read_dir(beakr.path(folder)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut files: Vec<_> = names
        .filter(|name| name.ends_with(".md"))
        .map(|name| (name.clone(), beakr.read(format!("{folder}/{name}"))))
        .collect();
    files.sort();
    files
}

/// What the engine has, whatever the folder has.
pub fn exported(beakr: &Sandbox) -> Vec<(String, String)> {
    _ = fs::remove_dir_all(beakr.path("../out"));
    let projects = beakr.run("local export ../out --json").json();
    files_in(beakr, &format!("{}/pages", text(&projects[0]["path"])))
}

#[track_caller]
fn assert_in_step(beakr: &Sandbox) {
    assert_eq!(beakr.run("kb sync cards --json").json()["changes"], json!([]));
    assert_eq!((exported(beakr), pending(beakr)), (files_in(beakr, "cards"), vec![]));
}

#[test]
fn a_card_is_a_file_with_its_cited_words_and_no_ids() {
    let beakr = started(machine());
    let file = "---\ntype: topic\n---\n\n# Acme\n\n## About\n\nA customer. [^LABEL]\n\n[^LABEL]: `docs/plan.md` “We launch in May.”\n\n\
        ## Facts\n\n| Attribute | Value | When | Evidence |\n| --- | --- | --- | --- |\n\
        | launch | May |  | `docs/plan.md` “We launch in May.” |\n| owner | Ana |  | `docs/plan.md` “Ana owns billing.” |\n";
    let written = beakr.read(ACME);
    let label = &written.split_once("[^").unwrap().1[..6];
    assert_eq!(files_in(&beakr, "cards"), [("Acme.md".into(), file.replace("LABEL", label))]);

    accept(&beakr, "kb add-fact Plan --attribute budget --value 40k --evidence docs/plan.md:7");
    assert_has(&beakr.run("sync").ok(), "cards/Plan.md");
    let plan = beakr.read("cards/Plan.md");
    assert!(
        plan.contains("file: docs/plan.md") && plan.contains("40,000 \\| \"firm\"") && !plan.contains("Ana"),
        "{plan}"
    );
    assert_in_step(&beakr);

    // A sync of the folder above them does not take them for documents.
    beakr.run("sync .").ok();
    assert!(paths(&beakr).iter().all(|path| !path.contains("cards/")));
    beakr.run("sync cards").fails(2, "holds cards");
    beakr.run("kb sync docs").fails(2, "holds documents");
}

#[test]
fn a_changed_file_is_one_proposal_until_it_is_decided() {
    let beakr = started(machine());
    edit(&beakr, ACME, "| owner |", "| budget | 40k | 2026-Q2 | docs/plan.md: \"is 40,000\" |\n| owner |");
    let typed = beakr.read(ACME);
    assert_has(&beakr.run("kb sync cards --dry-run").ok(), "proposed");
    beakr.run("kb sync cards --read-only").fails(2, "read-only");
    assert!(pending(&beakr).is_empty());
    beakr.run("kb sync cards").ok();
    let first = pending(&beakr);
    beakr.run("sync").ok();
    assert_eq!((pending(&beakr), first.len(), beakr.read(ACME)), (first.clone(), 1, typed));
    assert!(!card(&beakr, "Acme").contains("40k"));

    edit(&beakr, ACME, "40k", "40,000");
    beakr.run("kb sync cards").ok();
    assert!(pending(&beakr).len() == 1 && pending(&beakr) != first);
    beakr.run("sync --accept").ok();
    assert_has(&card(&beakr, "Acme"), "| budget | 40,000 | 2026-Q2 | (docs/plan.md › line 7) |");
    assert_has(&beakr.read(ACME), "“The budget is 40,000");
    assert_in_step(&beakr);

    // What a reviewer dismisses does not come back with the next change.
    edit(&beakr, ACME, "A customer.", "A customer. Sold!");
    beakr.run("kb sync cards").ok();
    beakr.run(&format!("kb proposals dismiss {} --yes", pending(&beakr)[0])).ok();
    edit(&beakr, ACME, "| owner |", "| size | 9 |  | docs/plan.md:3 |\n| owner |");
    assert_has(&beakr.run(SYNC).ok(), "dismissed");
    let stored = card(&beakr, "Acme");
    assert!(
        stored.contains("| size | 9 |") && !stored.contains("Sold!") && beakr.read(ACME).contains("Sold!"),
        "{stored}"
    );
    edit(&beakr, ACME, "Sold!", "Sold! And more.");
    assert_has(&beakr.run(SYNC).ok(), "waits for review");
    assert!(!card(&beakr, "Acme").contains("Sold!"));
}

#[test]
fn a_corrected_value_loses_the_old_words() {
    let beakr = started(machine());
    edit(&beakr, ACME, "| Ana |", "| Bob |");
    assert_has(&beakr.run(SYNC).ok(), "marked (unverified)");
    assert_has(&beakr.read(ACME), "| owner | Bob |  | (unverified) |");
    assert_in_step(&beakr);
}

#[test]
fn a_value_that_a_teammate_corrected_and_cited_keeps_its_words() {
    let (one, other) = (started(machine()), started(machine()));
    let rows = r#"--old-row '{"attribute":"launch"}' --row '{"value":"spring","evidence":"docs/plan.md:5"}'"#;
    accept(&one, &format!("kb edit-rows Acme --table facts {rows}"));
    one.run("sync").ok();
    other.write(ACME, one.read(ACME));
    other.run(SYNC).ok();
    assert_has(&card(&other, "Acme"), "| launch | spring |  | (docs/plan.md › line 5) |");
    assert_eq!(exported(&other), files_in(&one, "cards"));

    edit(&other, ACME, "| spring |", "| autumn |");
    other.run(SYNC).ok();
    assert_has(&other.read(ACME), "| launch | autumn |  | (unverified) |");
}

#[test]
fn a_proposal_that_another_has_overtaken_says_so() {
    let beakr = started(machine());
    edit(&beakr, ACME, "A customer.", "A customer. Large.");
    beakr.run("kb sync cards").ok();
    fact(&beakr, "budget", "40k", 7);
    assert_has(&beakr.run(&format!("kb proposals show {}", pending(&beakr)[0])).ok(), "It cannot be accepted.");
    beakr.run(SYNC).ok();
    assert_in_step(&beakr);
}

#[test]
fn links_lead_to_the_same_cards_in_a_new_clone() {
    let (one, other) = (machine(), machine());
    one.write("cards/Ana.md", "# Ana\n\nShe knows [[Bo|him]] and [[Acme Inc]].\n");
    one.write("cards/Bo.md", "# Bo\n\nA colleague.\n");
    one.write("cards/Acme Inc.md", "# Acme\n\nA customer.\n");
    one.run(SYNC).ok();
    edit(&one, "cards/Bo.md", "# Bo", "# Robert");
    one.run(SYNC).ok();
    assert_has(&one.read("cards/Ana.md"), "[[Robert|him]]");
    files_in(&one, "cards").iter().for_each(|(name, text)| _ = other.write(format!("cards/{name}"), text));
    other.run(SYNC).ok();
    for title in ["Robert", "Acme"] {
        assert_has(&other.run(&format!("kb links {title}")).ok(), "Ana");
    }
}

#[test]
fn changes_on_both_sides_are_merged_and_a_collision_keeps_both() {
    let beakr = started(machine());
    edit(&beakr, ACME, "| launch | May |  | `docs/plan.md` “We launch in May.” |\n", "");
    edit(&beakr, ACME, "type: topic\n", "type: topic\ntags: [mine] # kept\n");
    edit(&beakr, ACME, "## Facts", "## Risks\n\nLate.\n\n## Facts");
    fact(&beakr, "budget", "40k", 7);
    beakr.run(SYNC).ok();
    for text in [card(&beakr, "Acme"), beakr.read(ACME)] {
        assert!(text.contains("| budget |") && text.contains("Late.") && !text.contains("| launch |"), "{text}");
    }
    edit(&beakr, ACME, "tags: [mine] # kept\n", "");

    edit(&beakr, ACME, "Late.", "Very late.");
    edit(&beakr, ACME, "| Ana |", "| Bob |");
    for (old, new) in [("Late.", "On time."), ("| Ana |", "| Cy |")] {
        beakr.run(&format!("kb propose replace --find '{old}' --replace '{new}' --accept --yes")).ok();
    }
    let said = beakr.run(SYNC).fails(5, "both sides").stdout;
    assert_has(&said, "the section \"Risks\", the row \"owner\"");
    for text in [card(&beakr, "Acme"), beakr.read(ACME)] {
        ["Very late.", "On time.", "| Bob |  | (unverified) |", "| Cy |"]
            .iter()
            .for_each(|part| assert_has(&text, part));
    }
    assert_in_step(&beakr);
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_its_line_and_the_others_go_on() {
    let beakr = started(machine());
    let good = beakr.read(ACME);
    for (old, new, problem) in [
        ("| owner", "<<<<<<< HEAD\n| owner", "Line 18: a merge has left"),
        ("| Ana |  |", "| Ana |", "Line 18: the header has 4 cells, and this row 3"),
        ("| Ana |", "| Ana | Bob |", "Line 18: the header has 4 cells, and this row 5"),
        ("| Ana |  |", "| Ana | 3/4/26 |", "Line 18: \"3/4/26\" is not a date"),
        ("| --- | --- | --- | --- |\n", "", "Line 16: | --- |"),
        ("| Value |", "| Worth |", "Line 15: the table must start"),
        ("type: topic", "type: [topic", "the front matter is not YAML"),
        ("“Ana owns billing.”", "\"Ana owns nothing\"", "Line 18: docs/plan.md does not say"),
        (&good, "", "the file is empty"),
    ] {
        beakr.write(ACME, good.replace(old, new));
        beakr.write("cards/Other.md", format!("It has {} letters.", problem.len()));
        assert_has(&beakr.run(SYNC).fails(1, "1 card was not synced").stdout, problem);
        assert_has(&card(&beakr, "Other"), &format!("It has {} letters.", problem.len()));
        assert_has(&card(&beakr, "Acme"), "| owner | Ana |  | (docs/plan.md › line 3) |");
    }
    beakr.write(ACME, &good);
    beakr.write("cards/Acme copy.md", &good);
    assert_has(&beakr.run(SYNC).exits(1).stdout, "Acme.md is the same card");
}

#[test]
fn another_way_to_save_a_file_is_no_change() {
    let beakr = started(machine());
    let good = beakr.read(ACME);
    let aligned =
        good.replace("| --- | --- |", "|:--------|------:|").replace("| owner | Ana |", "|owner     |   Ana|");
    let lines: Vec<_> = good.lines().collect();
    let swapped = [&lines[..16], &[lines[17], "", lines[16]]].concat().join("\n");
    let utf16 = Vec::from_iter(format!("\u{feff}{good}").encode_utf16().flat_map(u16::to_le_bytes));
    let texts =
        [format!("\u{feff}{}", good.replace('\n', "\r\n")), aligned, swapped, good.replace("Attribute", "ATTRIBUTE")];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        beakr.write(ACME, &bytes);
        assert_eq!(beakr.run("kb sync cards --json").json()["changes"], json!([]));
        assert_eq!(fs::read(beakr.path(ACME)).unwrap(), bytes);
    }
}

#[test]
fn a_deleted_file_archives_its_card_only_with_consent_and_only_if_that_loses_nothing() {
    let beakr = started(machine());
    fs::remove_file(beakr.path(ACME)).unwrap();
    beakr.run("kb sync cards --accept").fails(2, "Archive 1 card?");
    fact(&beakr, "budget", "40k", 7);
    beakr.run(SYNC).fails(5, "both sides");
    assert_has(&beakr.read(ACME), "budget");

    fs::rename(beakr.path("cards"), beakr.path("away")).unwrap();
    beakr.run(SYNC).fails(2, "is gone");
    fs::rename(beakr.path("away"), beakr.path("cards")).unwrap();

    let kept = beakr.read(ACME);
    fs::remove_file(beakr.path(ACME)).unwrap();
    assert_has(&beakr.run("kb sync cards --yes").ok(), "archived");
    assert!(!beakr.run("kb ls").ok().contains("Acme"));

    beakr.write(ACME, &kept);
    beakr.run(SYNC).ok();
    assert_in_step(&beakr);
    beakr.run("kb propose archive Acme --accept --yes").ok();
    assert_has(&beakr.run("kb sync cards").ok(), "removed");
    assert_eq!(files_in(&beakr, "cards"), []);
}

#[test]
fn a_card_stays_itself_when_it_is_renamed_on_either_side() {
    let beakr = started(machine());
    let id = |title: &str| beakr.run(&format!("api knowledge get-wiki-page-by-title --title {title} --jq .id")).ok();
    let first = id("Acme");
    beakr.write("cards/customers/Apex.md", beakr.read(ACME).replace("# Acme", "# Apex"));
    fs::remove_file(beakr.path(ACME)).unwrap();
    beakr.run("kb sync cards --accept").ok();
    assert_eq!(id("Apex"), first);

    fs::rename(beakr.path("cards/customers/Apex.md"), beakr.path("cards/Apex.md")).unwrap();
    beakr.run("kb propose move Apex --title Zenith --accept --yes").ok();
    beakr.run("kb sync cards").ok();
    assert_eq!(files_in(&beakr, "cards")[0].0, "Zenith.md");
    assert_in_step(&beakr);
}

#[test]
fn words_that_a_teammate_lacks_are_stale_there_until_they_come() {
    let (one, other) = (started(machine()), machine());
    other.write("docs/plan.md", PLAN.replace("Ana owns", "It is not true that Ana owns"));
    other.write(ACME, one.read(ACME));
    other.run("sync docs").ok();
    assert_has(&other.run(SYNC).ok(), "docs/plan.md does not say \"Ana owns billing.\"");
    let stale = other.run("kb stale").ok();
    assert!(
        stale.contains("owner: Ana") && stale.contains("changed since cited") && !stale.contains("launch"),
        "{stale}"
    );
    assert_eq!(exported(&other), files_in(&one, "cards"));

    other.write("docs/plan.md", format!("Intro.\n\n{PLAN}"));
    other.run("sync --accept").ok();
    assert_has(&card(&other, "Acme"), "| owner | Ana |  | (docs/plan.md › line 5) |");
    assert_in_step(&other);
}

#[test]
fn a_row_that_is_cited_anew_has_the_new_words_for_a_teammate_too() {
    let (one, other) = (started(machine()), started(machine()));
    for beakr in [&one, &other] {
        edit(beakr, "docs/plan.md", "in May", "in June");
        beakr.run("sync").ok();
    }
    fact(&one, "start", "June", 5);
    one.run("sync").ok();
    other.write(ACME, one.read(ACME));
    other.run(SYNC).ok();
    assert_eq!(exported(&other), exported(&one));
    let stale = other.run("kb stale").ok();
    assert!(stale.contains("launch: May") && !stale.contains("start"), "{stale}");
}

#[test]
fn a_private_conversation_stays_out_of_the_folder() {
    let beakr = started(machine());
    beakr.write("chat.json", json!([{"role": "user", "content": "The password is swordfish."}]).to_string());
    beakr.run("conversations import --file chat.json --full-text --compound").ok();
    let transcript = paths(&beakr).remove(0);
    accept(&beakr, &format!("kb add-fact Acme --attribute secret --value yes --evidence {transcript}:6"));
    beakr.run("kb sync cards").ok();
    let all = format!("{:?}", files_in(&beakr, "cards"));
    assert!(
        all.contains("[conversation: private ") && !all.contains("swordfish") && !all.contains("conversations/"),
        "{all}"
    );
}

#[test]
fn a_watch_follows_both_sides_of_a_server() {
    let host = machine();
    let server = Server::start(&host);
    let beakr = started(client_of(&server));
    let mut watch =
        beakr.command("kb sync cards --watch --accept").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    edit(&beakr, ACME, "A customer.", "A customer. Since then.");
    eventually(|| card(&host, "Acme").contains("Since then."));
    fact(&host, "budget", "40k", 7);
    eventually(|| beakr.read(ACME).contains("| budget |"));
    watch.kill().unwrap();
    watch.wait().unwrap();
}

#[test]
fn runs_that_are_killed_or_at_once_do_nothing_twice() {
    let beakr = started(machine());
    for number in 0..12 {
        let front = format!("---\ntype: topic\nparent: '[[Card {}]]'\n---\n", number + 1).replace("Card 12", "Acme");
        beakr.write(format!("cards/Card {number}.md"), format!("{front}\n# Card {number}\n\nText.\n"));
    }
    let start = || beakr.command(SYNC).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    for rows in ["proposals", "pages"] {
        let (before, mut run) = (count(&beakr, rows), start());
        eventually(|| count(&beakr, rows) > before || run.try_wait().unwrap().is_some());
        _ = run.kill();
        run.wait().unwrap();
    }
    assert!([start(), start()].map(|mut run| run.wait().unwrap().success()) == [true; 2]);
    assert_in_step(&beakr);
    assert_eq!((files_in(&beakr, "cards").len(), count(&beakr, "pages WHERE written")), (13, 13));
}

#[test]
#[ignore = "needs git"]
fn two_engines_share_a_project_through_git() {
    let program = crate::ignore::git().expect("git is installed");
    let git = |beakr: &Sandbox, line: &str| {
        let mut git = beakr.program(&program);
        git.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "pull.rebase=false"]);
        let output = git.args(shlex::split(line).unwrap()).output().unwrap();
        assert!(output.status.success(), "git {line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let commit = |beakr: &Sandbox| _ = (git(beakr, "add -A"), git(beakr, "commit -qm Change"));
    let (one, other) = (sandbox().local(), sandbox().without("BEAKR_BASE_URL"));
    one.run("init --create Team").ok();
    // On the other machine the document comes first, and has the title before this card does.
    one.run("kb propose create -t Plan -c 'Ours.' --accept --yes").ok();
    let one = started(one);
    accept(&one, "kb add-fact 'Plan (docs/plan.md)' --attribute budget --value 40k --evidence docs/plan.md:7");
    one.run("kb propose move Acme --parent Plan --accept --yes").ok();
    one.write("docs/draft.md", "Not for the project.");
    one.run("sync docs --exclude draft.md").ok();
    one.run("sync").ok();
    git(&one, "init -qb main");
    commit(&one);

    git(&other, &format!("clone -q '{}' .", one.path("").display()));
    other.run("kb ls").fails(3, "run `beakr local use on`, and then `beakr init`");
    other.run("local use on").ok();
    other.run("kb ls").fails(4, "run `beakr init`");
    other.run("sync").fails(2, "run `beakr init`");
    other.run("init").ok();
    assert_eq!((exported(&other), paths(&other)), (exported(&one), paths(&one)));
    assert_eq!(git(&other, "status --porcelain"), "");
    assert_has(&other.run("research 'Who owns billing?'").ok(), "Ana");

    fact(&one, "budget", "40k", 7);
    one.write("cards/Zed.md", "# Zed\n\nA supplier.\n");
    fact(&other, "team", "billing", 3);
    edit(&other, ACME, "A customer.", "A customer. A large one.");
    edit(&other, "docs/plan.md", "# Plan\n", "# Plan\n\nAn introduction.\n");
    for beakr in [&one, &other] {
        beakr.run("sync --accept").ok();
        commit(beakr);
    }
    git(&other, "pull -q --no-edit");
    git(&one, &format!("pull -q '{}' main", other.path("").display()));
    for beakr in [&one, &other] {
        beakr.run("sync --accept").ok();
        assert_eq!((git(beakr, "status --porcelain"), beakr.run("kb stale --json").json()), (String::new(), json!([])));
        let acme = card(beakr, "Acme");
        ["| budget | 40k |  | (docs/plan.md › line 9) |", "| team |", "A large one."]
            .iter()
            .for_each(|part| assert_has(&acme, part));
    }
    assert_eq!((exported(&one), files_in(&one, "cards")), (exported(&other), files_in(&other, "cards")));
    assert_eq!(exported(&one).len(), 4);
}

#[test]
fn a_binding_from_a_clone_names_nothing_outside_it() {
    let beakr = sandbox().local();
    beakr.write(beakr.home("private/notes.md"), "Mine.");
    let documents =
        [beakr.home("private").display().to_string(), "../private".into()].map(|path| json!({"path": path}));
    let binding = json!({"project_id": beakr_tests::ID, "base_url": "local", "synced": {"documents": documents, "cards": [".."]}});
    beakr.write(".beakr/project.json", binding.to_string());
    assert_has(&beakr.run("init").exits(0).stderr, "no folder inside this directory");
    assert_eq!(paths(&beakr), [""; 0]);
}

#[test]
fn a_second_init_makes_no_second_project() {
    let beakr = sandbox().local();
    let [first, second] = [(); 2].map(|()| beakr.run("init --create Team --jq .project_id").ok());
    assert_eq!(first, second);
    beakr.write("docs/plan.md", PLAN);
    beakr.run("sync docs").ok();
    beakr.run("projects rm Team --yes").ok();
    beakr.run("sync").fails(4, "beakr sync --stop");
    assert_eq!(beakr.run("init --create Team --jq .project_id").ok(), first);
    assert_eq!(paths(&beakr), ["docs/plan.md"]);
}
