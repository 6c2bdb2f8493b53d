//! How sure an answer says that it is, and what may follow it.

use super::*;

#[test]
fn a_quote_that_lacks_a_telling_word_is_not_sure() {
    let beakr = machine();
    beakr.write("in/interns.md", "# Interns\n\nThe notice period in the contract of interns is two weeks.\n");
    beakr.write("in/board.md", "# Board\n\nThe directors meet in May.\n\n## Pay\n\nDirectors are not paid.\n");
    beakr.run("upload in").ok();
    let sureness = |question: &str| beakr.run(&format!("research '{question}' --jq .confidence")).ok();
    assert_eq!(sureness("What is the notice period for interns?"), "high\n");
    for whom in ["directors", "auditors", "the contract of directors"] {
        assert_eq!(sureness(&format!("What is the notice period for {whom}?")), "medium\n", "{whom}");
    }
}

#[test]
fn weak_extracts_do_not_trail_a_strong_one() {
    let beakr = machine();
    beakr.run(&format!("upload '{}/../docs'", env!("CARGO_MANIFEST_DIR"))).ok();
    let answer = beakr.run("research 'Which exit code means that a person must review the work?' --json").json();
    assert_eq!(each(&answer["citations"], "filename"), ["cli.md"]);
    let answer = beakr.run("research 'zebra exit proxy' --json").json();
    assert!(answer["citations"].as_array().unwrap().len() > 1, "where none is strong, the rest stay: {answer}");
}

#[test]
fn a_page_that_is_only_on_the_subject_is_not_sure() {
    let beakr = machine();
    beakr.write("in/tundra.md", "# Project Tundra\n\nProject Tundra started small, and has grown since.\n");
    beakr.write("in/other.md", "# Parking\n\nThe garage closes at night.\n");
    beakr.run("upload in").ok();
    for question in ["Where can I find Tundra?", "Who started Project Tundra?"] {
        assert_eq!(beakr.run(&format!("research '{question}' --jq .confidence")).ok(), "medium\n", "{question}");
    }
}

#[test]
fn a_sentence_with_the_whole_question_beats_a_page_that_repeats_some_of_it() {
    let beakr = machine();
    beakr.write(
        "in/a.md",
        format!("# Volume snapshots\n\n{}", "Each volume snapshot is a copy of a volume. ".repeat(6)),
    );
    beakr.write("in/b.md", "# Keys\n\nKeys rotate yearly, in May. You can encrypt a volume snapshot with any key.\n");
    beakr.write("in/c.md", "# Mail\n\nWe encrypt mail.\n");
    beakr.run("upload in").ok();
    assert_eq!(beakr.run("documents search 'encrypt a volume snapshot' --jq '.results[0].filename'").ok(), "b.md\n");
}

#[test]
fn an_answer_to_the_opposite_question_is_not_sure() {
    let beakr = machine();
    beakr.write("in/net.md", "# Proxies\n\nTo install signed packages with internet access, set a proxy.\n");
    beakr.run("upload in").ok();
    for (word, expected) in [("with", "high\n"), ("without", "medium\n"), ("with no", "medium\n")] {
        let asked = format!("research 'How do I install signed packages {word} internet access?' --jq .confidence");
        assert_eq!(beakr.run(&asked).ok(), expected, "{word}");
    }
}
