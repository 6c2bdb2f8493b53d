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
