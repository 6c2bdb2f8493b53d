//! The text of a card reads back as it was written, and as people type it.

use beakr_sdk::flows::{
    cards::{Row, Table, read_page, section_id, write_page, write_section},
    citations::{self, Place},
};

fn read(text: &str) -> Vec<[String; 3]> {
    read_page(text, "Acme").into_iter().map(|section| [section.id, section.title, section.body]).collect()
}

#[test]
fn a_page_reads_back_as_the_same_sections() {
    let sections = [
        ["a", "", "# A comment in a script"],
        ["b", "Issue *7* #", "    code\n\n### Soon\n\nShip."],
        ["c", "", "Not a title\n---"],
        ["d", "Plan", ""],
    ];
    let text = write_page("Acme", sections.map(|[id, title, body]| write_section(Some(id), title, body)));
    assert_eq!(read(&text), sections);
    assert_eq!(read(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), sections);
}

#[test]
fn plain_markdown_is_divided_only_at_real_headings() {
    let (opening, plan) = ("---\ntags: x\n---\nIntro.", "````\n```\n## no\n````\n> ## nor\n\n- a\n  ## this");
    let text = format!("{opening}\n## Plan\n{plan}\n\n## End\n");
    assert_eq!(read(&text), [["", "", opening], ["", "Plan", plan], ["", "End", ""]]);
}

#[test]
fn a_section_is_named_after_its_title() {
    let ids = ["Q3 Plan: C++ / Zürich", "???", "Plan", "発売日"].map(|title| section_id(title, |id| id == "sec_plan"));
    assert_eq!(ids, ["sec_q3_plan_cplusplus_zurich", "sec_text", "sec_plan_2", "sec_発売日"]);
}

#[test]
fn a_row_reads_back_whatever_its_text() {
    let value = "a | b \\| c · d {{x:in}} e \\".into();
    let row = Row { name: "result".into(), value, when: "~2026".into(), evidence: "{{x:1}} {{x:2#b}}".into() };
    for table in Table::ALL {
        let body = [table.header(), vec![table.line(&row)]].concat().join("\n");
        assert_eq!(Vec::from_iter(table.rows(&body)), std::slice::from_ref(&row));
        let shown = read_page(&write_section(Some(table.section_id()), table.title(), &body), "")[0].rows();
        let cells: Vec<_> = shown.iter().map(|it| [it.name(), it.value(), it.when(), it.evidence()]).collect();
        assert_eq!(cells, [[&row.name, &row.value, &row.when, &row.evidence].map(|cell| Some(cell.as_str()))]);
    }
}

#[test]
fn a_table_may_lack_its_last_bars_and_one_in_code_is_none() {
    let table = "|Attribute|Value\n|-|-\n|Seats|40";
    let rows = read_page(&format!("Facts:\n{table}\n2 more.\n\n```\n{table}\n```"), "")[0].rows();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| (row.name(), row.value()))), [(Some("Seats"), Some("40"))]);
}

#[test]
fn a_reference_reads_back_as_its_file_and_place() {
    for place in [Place::Lines(3, 3), Place::Lines(3, 9), Place::Page(2)] {
        for shown in [place.to_string(), format!("{place} #2")] {
            let text = format!("See {}.", citations::reference("plan (2).pdf", shown));
            let (file, read) = citations::split_reference(&text[citations::references(&text).next().unwrap()]);
            assert_eq!((file, read.and_then(Place::parse)), ("plan (2).pdf", Some(place)));
        }
    }
    assert_eq!(citations::rekey("{{!a:1}} {{a:2}}", |key| (key == "a:1").then(|| "b:10".into())), "{{!b:10}} {{a:2}}");
}
