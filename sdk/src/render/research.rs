//! A research answer with its sources.

use serde_json::{Value, json};

use super::{
    Detail, Rendered, SOURCES_BUDGET, Source, items, lines, paragraphs, said,
    sources::{fit, list, marker},
    strings,
};
use crate::{flows::citations, runtime::IndexMap, text};

const USAGE: [&str; 7] = ["engine", "lead_model", "turns", "subtasks", "sources_consulted", "cost_usd", "duration_s"];

/// A research reply, read the same way whichever of its two forms the server sent.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Answer {
    /// The answer, with readable references or numbers in place of citation tokens.
    pub text: String,
    /// What it cites.
    pub sources: Vec<Source>,
    /// Whether the text cites by `[n]`.
    pub numbered: bool,
    /// How sure the researcher is.
    pub confidence: Option<String>,
    /// What could not be found.
    pub gaps: Option<String>,
    /// Where it looked.
    pub checked: Option<String>,
    /// Where it did not look.
    pub not_checked: Option<String>,
    /// Research ran out of time or turns, so the answer may be incomplete.
    pub stopped_early: bool,
    rest: Rendered,
}

impl Answer {
    /// Reads a research reply.
    pub fn read(reply: &Value) -> Self {
        let tokens = said(&reply["answer"]).filter(|answer| citations::tokens(answer).any(|token| token.key.is_some()));
        let (text, records) = match (said(&reply["text"]), items(&reply["citations"]), tokens) {
            (None, _, Some(answer)) | (_, [], Some(answer)) => number(answer, &reply["sources"]),
            (text, records, _) => (text.or(said(&reply["answer"])).unwrap_or_default().into(), records.to_vec()),
        };
        let line = |key: &str| said(&reply[key]).map(text::one_line);
        let stopped_early = reply["stopped_early"] == true;
        let mut coverage = reply["coverage"].as_object().cloned().unwrap_or_default();
        if stopped_early {
            coverage.extend([("complete".into(), false.into()), ("stopped_early".into(), true.into())]);
        }
        // A server may know that a list is partial, and leave the saying of it to its client.
        let extent = &reply["completeness"];
        let is_unsaid = extent["may_be_incomplete"] == true && extent["note_added"] != true;
        let gaps = line("gaps").into_iter().chain(is_unsaid.then(|| "The answer may be partial.".into()));
        let usage = USAGE.into_iter().filter(|key| !reply[key].is_null()).map(|key| (key.into(), reply[key].clone()));
        Self {
            numbered: (1..=records.len()).any(|number| text.contains(&format!("[{number}]"))),
            text: text.trim_end().into(),
            sources: Source::gather(&records),
            confidence: line("confidence"),
            gaps: gaps.reduce(|said, more| format!("{said} {more}")),
            checked: line("checked"),
            not_checked: line("not_checked"),
            stopped_early,
            rest: Rendered { coverage, usage: usage.collect(), next: strings(&reply["next"]), ..Rendered::default() },
        }
    }

    /// What leads the line of `source`: the numbers that the text cites it by, or a dash.
    pub fn marker(&self, source: &Source) -> String {
        if self.numbered { marker(source) } else { "-".into() }
    }

    /// The form for scripts: the text, then labelled, tab-separated lines.
    pub fn compact(&self) -> String {
        let mut tail = Vec::new();
        if !self.sources.is_empty() {
            let entries = self.sources.iter().map(|source| format!("{}\t{}", self.marker(source), source.place()));
            tail.extend(["sources:".into(), fit(entries, SOURCES_BUDGET)]);
        }
        if !self.rest.next.is_empty() {
            tail.push("next:".into());
            tail.extend(self.rest.next.iter().map(|hint| format!("- {}", text::one_line(hint))));
        }
        tail.extend(self.verdict("confidence=", "gaps=", "\t"));
        tail.extend(self.reach().chain(self.rest.coverage_line()).chain(self.rest.usage_line()));
        text::printable(&paragraphs([self.text.clone(), lines(tail)])).into()
    }

    fn verdict(&self, confidence: &str, gaps: &str, between: &str) -> Option<String> {
        let parts: Vec<_> = labelled([(confidence, &self.confidence), (gaps, &self.gaps)]).collect();
        (!parts.is_empty()).then(|| parts.join(between))
    }

    fn reach(&self) -> impl Iterator<Item = String> {
        labelled([("Checked: ", &self.checked), ("Not checked: ", &self.not_checked)])
    }
}

/// A research reply for an agent: the answer, its Sources list, how to cite them, and how far to trust it.
pub fn research(reply: &Value, detail: Detail) -> Rendered {
    let answer = Answer::read(reply);
    let sources = list(answer.sources.clone(), detail, &answer.text, SOURCES_BUDGET, answer.numbered);
    let citing = (!sources.is_empty()).then(|| "To cite a source in a Knowledge write, pass its source_ref.".into());
    let notes = citing.into_iter().chain(answer.verdict("Confidence: ", "Gaps: ", " | ")).chain(answer.reach());
    let below = paragraphs([sources, lines(notes)]);
    let rule = if below.is_empty() { "" } else { "---" };
    Rendered { content: paragraphs([answer.text, rule.into(), below]), ..answer.rest }
}

fn labelled<'a>(parts: [(&'a str, &'a Option<String>); 2]) -> impl Iterator<Item = String> {
    parts.into_iter().filter_map(|(label, value)| Some(format!("{label}{}", value.as_ref()?)))
}

/// Replaces each token by `[n]`, counting by first use, and gives the record of each number.
fn number(answer: &str, known: &Value) -> (String, Vec<Value>) {
    let mut records = IndexMap::new();
    let text = citations::replace(answer, |key| {
        let entry = records.entry(key.to_owned());
        let number = entry.index() + 1;
        entry.or_insert_with(|| {
            let mut record = if known[key].is_object() { known[key].clone() } else { json!({}) };
            record["citation_key"] = key.into();
            record
        });
        format!("[{number}]")
    });
    (text, records.into_values().collect())
}
