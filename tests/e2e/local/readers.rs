//! What the readers make of documents as other programs write them, and where they stop.

use std::{fs, path::Path};

use super::{
    formats::{archive, drawn, pdf},
    *,
};

/// The text of a file, without the line numbers and the lines around it.
#[track_caller]
fn reading(beakr: &Sandbox, name: &str) -> String {
    let shown = beakr.run(&format!("documents read {name}")).ok();
    let lines = shown.lines().filter_map(|line| {
        let words = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
        (words.len() < line.trim_start().len()).then(|| words.get(1..).unwrap_or_default())
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn read(name: &str, content: impl AsRef<[u8]>) -> String {
    let beakr = machine();
    beakr.write(name, content);
    beakr.run(&format!("upload {name}")).ok();
    reading(&beakr, name)
}

#[track_caller]
fn found(beakr: &Sandbox, question: &str) -> Value {
    beakr.run(&format!("documents search '{question}' --json")).json()["results"].take()
}

/// The `lease`, `ledger`, `plan` and `scripts` files were written by LibreOffice, openpyxl and python-pptx.
#[test]
fn each_sample_reads_as_its_author_sees_it() {
    let (beakr, folder) = (machine(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/e2e/local/documents"));
    for entry in fs::read_dir(&folder).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != "readings.tsv")
    {
        beakr.write(Path::new("in").join(entry.file_name()), fs::read(entry.path()).unwrap());
    }
    beakr.run("upload in").ok();
    let (readings, mut wrong) = (fs::read_to_string(folder.join("readings.tsv")).unwrap(), Vec::new());
    for (names, expected) in readings.lines().filter_map(|line| line.split_once('\t')) {
        for name in names.split(' ') {
            let (actual, unwanted) = (reading(&beakr, &format!("in/{name}")), expected.strip_prefix('!'));
            if actual.contains(&unwanted.unwrap_or(expected).replace("\\n", "\n")) == unwanted.is_some() {
                wrong.push(format!("{name} should read {expected}, and reads:\n{actual}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert_has(&found(&beakr, "North berth tonnage")[0].to_string(), "vessel, tonnage, berth");
    assert_has(&found(&beakr, "dredge")[0].to_string(), "Slide 1: Plan");
}

#[test]
fn mail_reads_the_same_with_any_line_end() {
    let mail = "From: ann@example.com\nSubject: Dues\n\nThey rise in May.\n";
    for end in ["\n", "\r\n", "\r"] {
        assert_has(&read("dues.eml", mail.replace('\n', end)), "# Dues\n\nFrom: ann@example.com\n\nThey rise in May.");
    }
}

#[test]
fn a_table_that_is_drawn_column_by_column_keeps_its_rows() {
    let cells = [
        (72, 700, "Item"),
        (72, 685, "Rent"),
        (72, 670, "Refund"),
        (72, 658, "of dues"),
        (200, 700, "Debit"),
        (250, 685, "900"),
        (300, 700, "Credit"),
        (320, 670, "250"),
    ];
    let page: String = cells.map(|(x, y, words)| format!("BT /F 10 Tf {x} {y} Td ({words}) Tj ET\n")).concat();
    let expected = "| Item | Debit | Credit |\n| --- | --- | --- |\n| Rent | 900 | |\n| Refund of dues | | 250 |";
    assert_has(&read("upright.pdf", drawn(std::slice::from_ref(&page))), expected);
    assert_has(&read("turned.pdf", drawn(&[format!("0 1 -1 0 792 0 cm {page}")])), expected);
}

#[test]
fn a_bad_page_costs_only_itself_and_is_named() {
    let (beakr, whole) = (machine(), String::from_utf8(pdf(&["First", "Second", "Third"])).unwrap());
    beakr.write("torn.pdf", whole.replace("/Contents 7 0 R", "/Contents 1 0 R"));
    beakr.run("upload torn.pdf");
    assert_has(&beakr.run("projects status --json").json().to_string(), "Could not read page 2 (damaged).");
    assert_eq!(found(&beakr, "third")[0]["passages"][0]["unit_locator"], "p. 3");
}

#[test]
fn rtf_is_read_in_the_code_page_of_each_font() {
    let source =
        r"{\rtf1\ansi{\fonttbl{\f0\fcharset204 A;}}caf\'e9 {\f0 \'e4\'e0} \u-10179?\uc1\u-8704?{\*\unknown x}\par}";
    assert_eq!(read("memo.rtf", source).trim(), "café да 😀");
}

#[test]
fn two_columns_of_prose_are_read_one_after_the_other() {
    let line = |side, at| format!("This is line {at} of the {side} column of prose");
    let column = |side, x| {
        format!("BT /F 10 Tf 12 TL {x} 700 Td {} ET ", [1, 2, 3].map(|at| format!("({})'", line(side, at))).concat())
    };
    let text = read("paper.pdf", drawn(&[column("left", 72) + &column("right", 320)]));
    for side in ["left", "right"] {
        assert_has(&text, &[1, 2, 3].map(|at| line(side, at)).join("\n"));
    }
}

#[test]
fn word_shows_a_text_box_a_note_and_a_field_once_and_no_deleted_text() {
    let run = |words| format!("<w:r><w:t>{words}</w:t></w:r>");
    let mark = |kind| format!(r#"<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>"#);
    let frame = format!("<w:txbxContent><w:p>{}</w:p></w:txbxContent>", run("Boxed."));
    let body = [
        run("# of ships: "),
        [mark("begin"), "<w:r><w:instrText>REF a</w:instrText></w:r>".into(), mark("separate"), run("12"), mark("end")]
            .concat(),
        format!("<w:del>{}</w:del>", run("13")),
        r#"<w:r><w:footnoteReference w:id="4"/></w:r>"#.into(),
        format!(
            "<w:r><mc:AlternateContent><mc:Choice>{frame}</mc:Choice><mc:Fallback>{frame}</mc:Fallback></mc:AlternateContent></w:r>"
        ),
    ];
    let document = format!("<w:document><w:body><w:p>{}</w:p></w:body></w:document>", body.concat());
    let notes =
        format!(r#"<w:footnotes><w:footnote w:id="4"><w:p>{}</w:p></w:footnote></w:footnotes>"#, run("In May."));
    let text = read("memo.docx", archive(&[("word/document.xml", &document), ("word/footnotes.xml", &notes)]));
    assert_eq!(text.trim(), "\\# of ships: 12[^1]\n\nBoxed.\n\n## Notes\n\n[^1]: In May.");
}

#[test]
fn text_is_read_in_the_encoding_of_its_region() {
    let cases: [(&str, &[u8], &str); 4] = [
        ("ru.csv", b"\xe3\xee\xf0\xee\xe4;\xf1\xf3\xec\xec\xe0\r\n\xcc\xee\xf1\xea\xe2\xe0;12\r\n", "Москва;12"),
        ("ja.csv", b"\x93\x73\x8e\x73,\x8b\xe0\x8a\x7a\r\n\x93\x8c\x8b\x9e,12\r\n", "東京,12"),
        ("el.html", b"<meta http-equiv=Content-Type content='text/html; charset=iso-8859-7'><p>\xe1\xe2", "αβ"),
        ("chat.md", b"Before the stray\0byte and after it.", "stray byte"),
    ];
    for (name, content, expected) in cases {
        assert_has(&read(name, content), expected);
    }
}

#[test]
fn a_long_cell_pads_no_other_row() {
    let page =
        format!("<table><tr><th>a<th>b<tr><td>{}<td>1<tr><td colspan=2>c<tr><td><td>2</table>", "long ".repeat(99));
    assert_has(&read("wide.html", page), "| 1 |\n| c | |\n| | 2 |");
}

#[test]
fn any_number_of_headings_is_searched() {
    let beakr = machine();
    let above: String = (1..6).map(|level| format!("{} {}\n", "#".repeat(level), "long ".repeat(40))).collect();
    beakr.write("many.md", format!("{above}{}###### capstan\n", "###### x\n".repeat(400_000)));
    beakr.run("upload many.md").ok();
    assert_has(&beakr.run("research capstan").ok(), "many.md");
}

#[test]
fn a_reader_stops_at_its_memory_limit() {
    let beakr = machine().env("BEAKR_LOCAL_READER_MIB", "1");
    beakr.write("long.pdf", pdf(&["x"; 2000]));
    beakr.run("upload long.pdf");
    let status = beakr.run("projects status --json").json();
    assert_has(text(&status["failed_files"][0]["reason"]), "too large: reading it takes more than 1 MiB");
}

#[cfg(unix)]
#[test]
fn a_server_still_reads_documents_after_its_program_was_replaced() {
    let beakr = machine();
    let (original, copy) = (beakr.command("").get_program().to_owned(), beakr.bin().join("beakr"));
    fs::hard_link(&original, &copy).or_else(|_| fs::copy(&original, &copy).map(drop)).unwrap();
    let mut child = beakr.program(&copy).args(["local", "serve", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    let started: Value = serde_json::from_str(&line).unwrap();
    let server =
        Server { child, api: Api { url: text(&started["url"]).into(), key: text(&started["api_key"]).into() } };
    fs::remove_file(&copy).unwrap();
    std::os::unix::fs::symlink(&original, &copy).unwrap();

    let project = server.api.project("Quay");
    server.api.try_upload(&project, "late.pdf", &pdf(&["bollard"])).unwrap();
    server.api.settle(&project);
    assert_has(&beakr.run("documents read late.pdf -P Quay").ok(), "bollard");
}
