//! The shortcuts that keep a large project quick give what the long way would.

use std::fs;

use super::*;

#[test]
fn a_file_is_found_by_the_end_of_its_path_without_a_list_of_each_folder() {
    let beakr = machine();
    (0..20).for_each(|folder| _ = beakr.write(format!("docs/{folder}/index.md"), format!("Folder {folder}.")));
    beakr.run("upload docs").ok();
    let run = beakr.run("files show 7/index.md --verbose --jq .metadata.path");
    assert!(run.stderr.matches("> GET").count() < 10, "{}", run.stderr);
    assert_eq!(run.ok().trim(), "docs/7/index.md");
    beakr.run("files show index.md").fails(2, "names 20 files");
    beakr.run("files show docs/7/indx.md").fails(4, "did you mean \"docs/7/index.md\"");
}

#[test]
fn grep_passes_over_no_file_or_page_that_has_a_match() {
    let beakr = machine();
    beakr.write("docs/plan.md", "# Plan\r\n\r\nWe said \"May\\June\".\r\nÉté ends\r\n");
    (0..80).for_each(|number| _ = beakr.write(format!("docs/{number}.md"), "Nothing."));
    beakr.run("upload docs").ok();
    for pattern in ["'^Été'", "'ends$'", r"'\AWe'", r"'ends\z'", r"'\bÉté\b'"] {
        assert_has(&beakr.run(&format!("documents grep {pattern}")).ok(), "docs/plan.md:");
    }
    assert!(!beakr.run(r"documents grep 'June..\s+Été'").ok().contains("plan.md"));
    for pattern in [r#"'"may\june"'"#, "'éTÉ ENDS'", r"'\'", "'plan.md › lines'", "--regex '^été e.*s$'"] {
        assert_has(&beakr.run(&format!("kb grep {pattern}")).ok(), "Plan  (1 matching line)");
    }
}

#[test]
fn a_search_through_a_server_answers_while_a_long_file_waits_and_says_so() {
    let beakr = machine();
    let server = Server::start(&beakr);
    let (reader, writer) = (client_of(&server), client_of(&server));
    writer.run("remember 'Pears suit loam.'").ok();
    assert_has(&reader.run("research loam").ok(), "Pears suit loam.");

    let indexing = fs::File::create(beakr.home(".beakr/local/beakr.indexing.lock")).unwrap();
    indexing.lock().unwrap();
    writer.write("long.md", "Plums suit clay.\n".repeat(100_000));
    writer.run("upload long.md").ok();
    let answer = reader.run("research loam --json").json();
    assert_has(text(&answer["text"]), "Pears suit loam.");
    assert_has(text(&answer["not_checked"]), "1 file still being indexed");
}

#[test]
fn many_backlinks_are_listed_in_order_and_each_once() {
    let beakr = machine();
    beakr.write("docs/hub.md", "# Hub\n\nSee [[Hub]].");
    beakr.write("docs/other.md", "# Other\n\nSee [[Note 001]].");
    let titles = Vec::from_iter((0..410).map(|number| format!("Note {number:03}")));
    titles.iter().for_each(|title| _ = beakr.write(format!("docs/{title}.md"), "See [[Hub]], or [it](hub.md)."));
    beakr.run("upload docs").ok();
    assert_eq!(beakr.run("kb backlinks Hub --all --jq .[].title").ok().trim(), titles.join("\n"));
}
