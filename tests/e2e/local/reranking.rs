//! The reranker and the reader, with models small enough to write here, and how a score is explained.

use super::{
    model::{WIDTH, config, found, synonyms, write_bert},
    *,
};

fn config_for(architecture: &str) -> Value {
    let mut config = config();
    config["architectures"] = json!([architecture]);
    config["id2label"] = json!({"0": "LABEL_0"});
    config["max_position_embeddings"] = json!(64);
    config
}

/// It takes the mean of all words, and likes whatever mentions a hound.
pub(super) fn write_reranker(beakr: &Sandbox, folder: &str) {
    let head = [("pooler.dense", WIDTH), ("classifier", 1)];
    write_bert(beakr, folder, config_for("BertForSequenceClassification"), &head, |name, at| {
        let passes_on = ["value.weight", "attention.output.dense.weight", "pooler.dense.weight"];
        match name {
            "classifier.weight" => 10.0 * f32::from(at == 4),
            _ if passes_on.iter().any(|part| name.ends_with(part)) => f32::from(at / WIDTH == at % WIDTH),
            _ => synonyms(name, at),
        }
    });
}

/// To it, a physician is the answer to everything.
pub(super) fn write_reader(beakr: &Sandbox, folder: &str) {
    write_bert(beakr, folder, config_for("BertForQuestionAnswering"), &[("qa_outputs", 2)], |name, at| match name {
        "qa_outputs.weight" => 2.0 * f32::from(at % WIDTH == 2),
        _ => synonyms(name, at),
    });
}

fn with_reranker() -> Sandbox {
    let beakr = recall::bound();
    beakr.write("docs/a.md", "The kennel permit is filed.");
    beakr.write("docs/b.md", "The kennel permit is for the old grey hound that sleeps.");
    beakr.run("upload docs").ok();
    assert_eq!(found(&beakr, "kennel permit"), "a.md b.md");
    write_reranker(&beakr, "judge");
    assert_eq!(beakr.run("local model judge --json").json()["reranker"], "judge");
    beakr
}

#[test]
fn a_reranker_orders_searches_and_research_but_no_hook_waits_for_it() {
    let beakr = with_reranker();
    assert_eq!(found(&beakr, "kennel permit"), "b.md a.md");
    assert_eq!(beakr.run("research 'kennel permit' --jq '.citations[0].filename'").ok(), "b.md\n");
    let recalled = recall::recalled(&beakr, "where is the kennel permit?");
    assert!(recalled.find("a.md").unwrap() < recalled.find("b.md").unwrap_or(usize::MAX), "{recalled}");

    beakr.run("local model --off").ok();
    assert_eq!(found(&beakr, "kennel permit"), "a.md b.md");
}

#[test]
fn a_reranker_for_english_leaves_another_language_alone() {
    let beakr = with_reranker();
    beakr.write("ru/a.md", "Это разрешение на будку, и оно уже в архиве.");
    beakr.write("ru/b.md", "Это разрешение на будку, и оно для старого серого пса по кличке hound, который спит.");
    beakr.run("upload ru").ok();
    assert_eq!(found(&beakr, "где разрешение на будку"), "a.md b.md");
}

#[test]
fn a_reader_makes_an_answer_sure_only_if_it_finds_one_to_this_question() {
    let beakr = machine();
    beakr.write("docs/a.md", "The waiver for interns is signed by a physician.");
    beakr.write("docs/b.md", "Nobody knows who pays the levy.");
    beakr.run("upload docs").ok();
    let sureness = |question: &str| beakr.run(&format!("research '{question}' --jq .confidence")).ok();
    assert_eq!(sureness("Who signs the waiver?"), "medium\n");
    write_reader(&beakr, "reader");
    assert_has(&beakr.run("local model reader").ok(), "judged by reader");
    assert_eq!(sureness("Who signs the waiver?"), "high\n");
    assert_eq!(sureness("Who signs the waiver for directors?"), "medium\n");
    assert_eq!(sureness("Who pays the levy?"), "medium\n");
}

#[test]
fn an_explanation_names_each_step_that_made_a_score() {
    let beakr = with_reranker();
    let shown = beakr.run("search 'kennel permit' --explain").ok();
    for step in ["BM25 of \"kennel\", IDF", "\"kennel permit\" side by side", "the reranker's verdict"] {
        assert_has(&shown, step);
    }
    let last = ".documents[].passages[0].explanation[-1].score";
    let scores = beakr.run(&format!("search 'kennel permit' --explain --jq '[{last}]'")).json();
    assert!(scores[0].as_f64().unwrap() > scores[1].as_f64().unwrap(), "{scores}");
    assert!(!beakr.run("search 'kennel permit' --json").ok().contains("explanation"));
}
