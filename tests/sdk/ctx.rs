//! Packing passages into a budget.

use beakr_sdk::{
    flows::ctx::{pack, split_reference},
    models::DocumentsSearchResult,
};
use serde_json::{Value, json};

fn file(name: &str, passages: Vec<Value>) -> DocumentsSearchResult {
    let location = json!({"file_id": format!("id-{name}"), "display_path": name});
    serde_json::from_value(json!({"location": location, "passages": passages})).unwrap()
}

fn passage(line: usize, score: f64, words: &str) -> Value {
    json!({"line_start": line, "line_end": line + 1, "score": score, "excerpt": words})
}

#[test]
fn never_goes_over_budget_and_every_reference_splits() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..500 {
        let mut files = Vec::new();
        for name in 0..random.usize(1..5) {
            let passages = (1..random.usize(2..5)).map(|line| {
                let words: String =
                    (0..random.usize(..150)).map(|_| ["a", "é ", "\u{1b}", "界", "\r\n"][random.usize(..5)]).collect();
                passage(line, random.f64(), &format!("w{words}"))
            });
            files.push(file(&format!("{name}.md"), passages.collect()));
        }
        let budget = random.usize(..900);
        let packed = pack(&files, budget);
        assert!(packed.text.chars().count() <= budget, "{budget}: {packed:?}");
        assert_eq!(beakr_sdk::text::printable(&packed.text), packed.text);
        assert!(budget < 60 || !packed.passages.is_empty(), "{budget}: {files:?}");
        for passage in &packed.passages {
            let (document, lines) = split_reference(&passage.reference);
            assert_eq!((document, lines.is_some()), (&*format!("id-{}", passage.path), true));
        }
    }
}

#[test]
fn takes_the_best_that_fit_and_prints_them_in_reading_order() {
    let long = "long ".repeat(40);
    let files = [
        file("a.md", vec![passage(9, 0.9, "Best."), passage(5, 0.8, &long), passage(1, 0.7, "Third.")]),
        file("copy.md", vec![passage(9, 0.9, "Best."), passage(1, 0.1, "Least.")]),
    ];
    let expected = "## a.md [id-a.md:1-2]\nThird.\n\n## a.md [id-a.md:9-10]\nBest.\n";
    let packed = pack(&files, expected.len());
    assert_eq!((&*packed.text, packed.left_out), (expected, 2));
}

#[test]
fn a_reference_without_lines_stays_whole() {
    for reference in ["notes/a.md", "beakr-source:v1:1234", "a.md:0", "c:d", ":3"] {
        assert_eq!(split_reference(reference), (reference, None));
    }
    assert_eq!(split_reference("a:b.md:7"), ("a:b.md", Some((7, 7))));
}
