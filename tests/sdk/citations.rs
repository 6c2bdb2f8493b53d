//! The citation parser against a regular-grammar oracle on seeded random text, and each preflight rule.

use beakr_sdk::flows::citations::{self, normalize_stances, preflight};
use serde_json::{Value, json};

const SCRAPS: [&str; 22] = [
    "{",
    "}",
    "{{",
    "}}",
    "!",
    ":",
    "doc",
    "a-1/b.c",
    "A",
    " ",
    "\n",
    "\r\n",
    "é",
    "›",
    "<!--",
    "-->",
    "--",
    ">",
    "<",
    "sec:",
    "{{doc:1}}",
    "<!-- sec:x -->",
];

fn noise(random: &mut fastrand::Rng) -> String {
    (0..random.usize(..24)).map(|_| SCRAPS[random.usize(..SCRAPS.len())]).collect()
}

/// The slow, obvious reading of the grammar: at every position, is a whole token here?
fn keys_by_brute_force(text: &str) -> Vec<&str> {
    let rests = text.char_indices().filter_map(|(at, _)| text[at..].strip_prefix("{{"));
    let inners = rests.filter_map(|rest| Some(rest.split_once("}}")?.0));
    inners.map(|inner| inner.strip_prefix('!').unwrap_or(inner)).filter(|key| citations::is_key(key)).collect()
}

#[test]
fn finds_exactly_the_tokens_of_the_grammar_in_any_text() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let text = noise(&mut random);
        let tokens: Vec<_> = citations::tokens(&text).collect();
        let keys: Vec<_> = tokens.iter().filter_map(|token| token.key).collect();
        assert_eq!(keys, keys_by_brute_force(&text), "{text:?}");
        assert!(tokens.is_sorted_by(|a, b| a.span.end <= b.span.start), "{text:?}");
        let same = citations::replace(&text, |key| format!("{{{{{key}}}}}"));
        assert_eq!(same.replace("{{!", "{{"), text.replace("{{!", "{{"));
    }
}

#[test]
fn sections_lose_nothing_but_their_markers() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..5000 {
        let text = noise(&mut random);
        let (before, sections) = citations::sections(&text);
        assert!(sections.len() >= text.matches("<!-- sec:x -->").count(), "{text:?}");
        let mut rest = text.strip_prefix(before).unwrap();
        for (id, body) in sections {
            let (marker, after) = rest.split_once("-->").unwrap();
            assert_eq!(marker.strip_prefix("<!--").unwrap().trim(), format!("sec:{id}"));
            rest = after.strip_prefix(body).unwrap();
        }
        assert_eq!(rest, "", "{text:?}");
    }
}

#[test]
fn a_consistent_page_passes_and_any_dropped_citation_is_named() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..300 {
        let (mut content, mut sections) = (String::from("# Title\r\n"), Vec::new());
        for section in 0..random.usize(1..5) {
            let pad = ["", " ", "  "][random.usize(..3)];
            content += &format!("<!--{pad}sec:s{section}{pad}-->\n");
            let keys: Vec<_> = (0..random.usize(1..4)).map(|n| format!("doc:{section}/{n}")).collect();
            content.extend(keys.iter().map(|key| format!("Claim é {{{{{}{key}}}}}\n", ["", "!"][random.usize(..2)])));
            let cited: Vec<_> = keys.iter().map(|key| json!({"key": key})).collect();
            sections.push(json!({"id": format!("s{section}"), "citations": cited}));
        }
        assert_eq!(preflight(&sections, Some(&content)), [""; 0]);
        let index = random.usize(..sections.len());
        let dropped = sections[index]["citations"].as_array_mut().unwrap().pop().unwrap();
        let key = dropped["key"].as_str().unwrap();
        assert_eq!(
            preflight(&sections, Some(&content)),
            [format!("section \"s{index}\": {key} is in its text but not declared")]
        );
    }
}

#[test]
fn preflight_reports_every_mistake_together() {
    let mut sections: Vec<Value> = serde_json::from_value(json!([
        "text",
        {"title": "No id", "event_start": "2026-02-29", "citations": {}},
        {"id": "a", "date_precision": "week", "event_start": "2024-02-29", "event_end": "2024-02-28T10:00:00Z"},
        {"id": "a"},
        {"id": "b", "citations": [
            7,
            {"key": "Doc 1", "stance": "maybe", "meta": []},
            {"stance": "Supports"},
            {"source_type": "agent_note", "source_id": "risk"},
            {"meta": {"citation_key": "doc:2"}, "stance": "contradict"},
        ]},
    ]))
    .unwrap();
    normalize_stances(&mut sections);
    assert_eq!(
        preflight(&sections, Some("<!-- sec:b -->\n{{doc:2}} {{ doc:3 }} {{doc:4}}")),
        [
            "section 1: must be an object",
            "section 2: event_start is \"2026-02-29\"; use a full date such as 2026-04-01",
            "section 2: citations must be an array",
            "section 2: needs an id",
            "section \"a\": date_precision is \"week\"; use one of day, month, quarter, year, approx",
            "section \"a\": event_end is before event_start",
            "section \"a\": the id is used twice",
            "section \"b\": citation 1 must be an object",
            "section \"b\": citation 2 has a meta that is not an object",
            "section \"b\": citation 2 has the stance \"maybe\"; use one of support, qualifies, contradicts",
            "section \"b\": citation 2 has the key \"Doc 1\"; a key is type:id, such as artifact:1f3a",
            "section \"b\": citation 3 needs a key, or a source_type and a source_id",
            "section \"b\": citation 4 is of type agent_note, so it needs a source_title",
            "section \"b\": citation 4 is of type agent_note, so it needs meta.excerpt, meta.content or meta.text",
            "{{ doc:3 }} is not a citation token; write {{type:id}} with no spaces",
            "section \"a\": the content has no marker <!-- sec:a -->",
            "section \"b\": agent_note:risk is declared but not in its text",
            "section \"b\": doc:4 is in its text but not declared",
        ]
    );
    assert_eq!(preflight(&[], Some("Claim {{doc:1}}")).len(), 2);
}
