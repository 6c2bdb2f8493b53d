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

/// The relationships of a part, each with its kind as its id.
fn links(targets: &[(&str, &str)]) -> String {
    let link =
        |(kind, target): &(&str, &str)| format!(r#"<Relationship Id="{kind}" Type="a/{kind}" Target="{target}"/>"#);
    format!("<Relationships>{}</Relationships>", String::from_iter(targets.iter().map(link)))
}

/// A presentation of one slide, which refers to `parts` by their kinds.
fn presentation(shapes: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let targets = links(&[("slideLayout", "slideLayout"), ("chart", "chart"), ("hyperlink", "https://example.com/a")]);
    let (slide, list) = (format!("<sld><cSld><spTree>{shapes}</spTree></cSld></sld>"), links(&[("slide", "../slide")]));
    let own = [
        ("ppt/presentation.xml", r#"<presentation><sldIdLst><sldId r:id="slide"/></sldIdLst></presentation>"#),
        ("ppt/_rels/presentation.xml.rels", &list),
        ("slide", &slide),
        ("_rels/slide.rels", &targets),
    ];
    archive(&[&own, parts].concat())
}

#[test]
fn a_slide_is_read_by_where_its_layout_and_its_groups_put_the_boxes() {
    let at = |x, y, height| format!(r#"<off x="{x}" y="{y}"/><ext cx="40" cy="{height}"/>"#);
    let shape = |index, place: &str, words| {
        let (role, text) = (format!(r#"<nvPr><ph idx="{index}"/></nvPr>"#), format!("<p><r><t>{words}</t></r></p>"));
        format!("<sp><nvSpPr>{role}</nvSpPr><spPr><xfrm>{place}</xfrm></spPr><txBody>{text}</txBody></sp>")
    };
    let layout = [shape(1, &at(0, 0, 5), ""), shape(2, &at(45, 0, 5), ""), shape(3, &at(45, 9, 30), "")].concat();
    let frame = format!(r#"<xfrm>{}<chOff x="900" y="900"/><chExt cx="40" cy="30"/></xfrm>"#, at(0, 9, 30));
    let group = format!("<grpSp><grpSpPr>{frame}</grpSpPr>{}</grpSp>", shape(9, &at(900, 900, 30), "Crane"));
    let shapes = [shape(3, "", "Pier"), shape(2, "", "Rejected"), group, shape(1, "", "Approved")].concat();
    let text =
        read("vote.pptx", presentation(&shapes, &[("slideLayout", &format!("<sldLayout>{layout}</sldLayout>"))]));
    assert_has(&text, "Approved\n\nCrane\n\nRejected\n\nPier");

    let frame = |(y, words)| format!(r#"<frame x="1cm" y="{y}" width="9cm" height="1cm"><p>{words}</p></frame>"#);
    let frames = [("1in", "Pier"), ("12mm", "Rejected")].map(frame).concat();
    let content = format!("<a><body><presentation><page>{frames}</page></presentation></body></a>");
    assert_has(&read("vote.odp", archive(&[("content.xml", &content)])), "Rejected\n\nPier");
}

#[test]
fn a_chart_keeps_every_label() {
    let points = |points: &[(u8, &str)]| {
        String::from_iter(points.iter().map(|(at, value)| format!(r#"<pt idx="{at}"><v>{value}</v></pt>"#)))
    };
    let levels = [points(&[(0, "Q3"), (1, "Q4"), (2, "Q1")]), points(&[(0, "2025"), (2, "2026")])].join("</lvl><lvl>");
    let (title, name, values) = (points(&[(0, "Calls")]), points(&[(0, "Hull")]), points(&[(1, "8"), (2, "9")]));
    let chart = format!(
        "<chartSpace><chart><title><tx><strRef>{title}</strRef></tx></title>
        <ser><tx>{name}</tx><cat><lvl>{levels}</lvl></cat><val>{values}</val></ser>
        <ser><xVal>{}</xVal><yVal>{}</yVal></ser>
        <valAx><title><tx><rich><p><r><t>Ships</t></r></p></rich></tx></title></valAx></chart></chartSpace>",
        points(&[(0, "1.5")]),
        points(&[(0, "4")]),
    );
    let text = read("calls.pptx", presentation(r#"<frame><chart r:id="chart"/></frame>"#, &[("chart", &chart)]));
    assert_has(
        &text,
        "Calls\n\nShips\n\n| | Hull |\n| --- | --- |\n| 2025 / Q3 | |\n| 2025 / Q4 | 8 |\n| 2026 / Q1 | 9 |",
    );
    assert_has(&text, "| | Series 2 |\n| --- | --- |\n| 1.5 | 4 |");
}

#[test]
fn a_link_keeps_its_address_and_a_symbol_its_sign() {
    let mark = |kind| format!(r#"<r><fldChar fldCharType="{kind}"/></r>"#);
    let document = format!(
        r#"<document><body><p>{}<r><instrText>HYPER</instrText><instrText>LINK "https://example.com/a" \o "b"</instrText></r>
        {}<r><t>Tide</t></r><r><t>s </t></r>{}<r><sym font="Wingdings" char="F0FC"/><t> 5 </t></r>
        <r><rPr><rFonts ascii="Symbol"/></rPr><t>m&#xF057;</t></r><r><footnoteReference id="1"/></r></p></body></document>"#,
        mark("begin"),
        mark("separate"),
        mark("end"),
    );
    let note = r#"<a><footnote id="1"><p><hyperlink r:id="hyperlink" anchor="c"><r><t>Dues</t></r></hyperlink></p></footnote></a>"#;
    let targets = links(&[("hyperlink", "https://example.com/b")]);
    let word =
        [("word/document.xml", &*document), ("word/footnotes.xml", note), ("word/_rels/footnotes.xml.rels", &targets)];
    let open = r#"<a><automatic-styles><style name="s"><text-properties font-family="Symbol"/></style></automatic-styles>
        <body><text><p><a href="https://example.com/a">Tides</a> ✓ 5 <span style-name="s">m&#xF057;</span></p></text></body></a>"#;
    let rich = r#"{\rtf1{\fonttbl{\f1\fcharset2{\*\panose 05}Symbol;}{\f2 Wingdings;}}{\field{\*\fldinst{HYPERLINK }
{"https://example.com/a"}}{\fldrslt{\ul Tide}s}} {\f2\'fc} 5 {\f1 m}{\field{\*\fldinst SYMBOL 87 \\f "Symbol"}{\fldrslt\f1 W}}}"#;
    let run = |properties, words| format!("<r><rPr>{properties}</rPr><t>{words}</t></r>");
    let runs = [
        run(r#"<hlinkClick r:id="hyperlink"/>"#, "Tide"),
        run(r#"<hlinkClick r:id="hyperlink"/>"#, "s"),
        run(r#"<sym typeface="Wingdings"/>"#, " &#xF0FC; 5 "),
        run(r#"<latin typeface="Symbol"/>"#, "mW"),
    ];
    let slide = presentation(&format!("<sp><txBody><p>{}</p></txBody></sp>", runs.concat()), &[]);
    for (name, content) in [
        ("a.docx", archive(&word)),
        ("a.odt", archive(&[("content.xml", open)])),
        ("a.rtf", rich.into()),
        ("a.pptx", slide),
    ] {
        let text = read(name, content);
        assert_has(&text, "[Tides](https://example.com/a) ✓ 5 μΩ");
        assert!(!text.contains("ΩΩ") && (name != "a.docx" || text.contains("[^1]: [Dues](https://example.com/b#c)")));
    }
}

#[test]
fn whatever_is_called_xls_is_read_as_what_it_is() {
    let xml = r#"<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">
        <Styles><Style ss:ID="p"><NumberFormat ss:Format="Percent"/></Style></Styles><Worksheet ss:Name="Calls"><Table>
        <Row><Cell ss:MergeAcross="1"><Data>Ship</Data></Cell><Cell><Data>Share</Data></Cell></Row>
        <Row><Cell><Data>Heron</Data></Cell><Cell><Data ss:Type="DateTime">2026-03-17T09:05:00.000</Data></Cell></Row>
        <Row><Cell ss:Index="3" ss:StyleID="p"><Data ss:Type="Number">0.125</Data></Cell></Row></Table></Worksheet></Workbook>"#;
    for (content, expected) in [
        (xml, "| Ship | Ship | Share |\n| --- | --- | --- |\n| Heron | 2026-03-17 09:05 | |\n| | | 12.50% |"),
        ("<TABLE><Tr><Th>Ship<Th>t<Tr><Td>Heron<Td>4</TABLE>", "| Heron | 4 |"),
        ("MIME-Version: 1.0\nContent-Type: text/html\n\n<table><tr><td>Heron<td>4</table>", "| Heron | 4 |"),
        ("Ship;t\r\nHeron;4\r\n", "Heron;4"),
    ] {
        assert_has(&read("calls.xls", content), expected);
    }
}

#[test]
fn mail_is_read_however_it_was_saved() {
    let mixed = "Subject: a\nContent-Type: multipart/mixed; boundary=b\n\n";
    let utf16 = "\u{feff}Subject: a\r\n\r\nQuay.".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(Vec<u8>, &str); 12] = [
        ("\u{feff}\n\nFrom ann Tue Mar  3 09:00:00 2026\nSubject: a\n\nQuay.".into(), "# a\n\nQuay."),
        ("Subject: a\r\r\nTo: bo@example.com\r\r\nThe quay.".into(), "# a\n\nTo: bo@example.com\n\nThe quay."),
        (utf16, "# a\n\nQuay."),
        (format!("{mixed}Quay.").into(), "# a\n\nQuay."),
        (format!("{mixed}--other\nContent-Transfer-Encoding: base64\n\nUXVheS4=\n--oth").into(), "# a\n\nQuay."),
        (
            format!(
                "{mixed}--b\nContent-Type: multipart/alternative; boundary=b2\n\n--b2\n\nQuay.\n--b2\n\
                 Content-Type: text/html\n\n<p> \n--b\nContent-Type: message/rfc822\n\nSubject: b\n\
                 Content-Transfer-Encoding: quoted-printable\n\nPi=\ner =3D=="
            )
            .into(),
            "# a\n\nQuay.\n\n## b\n\nPier ==",
        ),
        (
            b"Subject: Caf\xe9 in K\xf6ln\nContent-Type: text/plain; charset=utf-8\n\nK\xf6ln caf\xe9.".into(),
            "# Café in Köln\n\nKöln café.",
        ),
        ("Subject: =?us-ascii?q?Caf=C3?=\n =?us-ascii?b?qQ==?= shuts\n\nQuay.".into(), "# Café shuts"),
        ("From: =?x-unknown?Q?J=F6rg_M=FCller?= <j@example.com>\n\nQuay.".into(), "From: Jörg Müller <j@example.com>"),
        (b"Content-Type: text/html\n\n<meta charset=koi8-r><p>\xc4\xc1".into(), "да"),
        ("Content-Type: text/plain; charset=utf-7\n\ncaf+AOk-".into(), "café"),
        ("Only a note.".into(), "Only a note."),
    ];
    let beakr = machine();
    (0..).zip(&cases).for_each(|(at, (content, _))| _ = beakr.write(format!("in/{at}.eml"), content));
    beakr.run("upload in").ok();
    (0..).zip(cases).for_each(|(at, (_, expected))| assert_has(&reading(&beakr, &format!("in/{at}.eml")), expected));

    let envelope = "From ann@example.com Tue Mar  3 09:00:00 2026\n";
    let mailbox = format!(
        "{envelope}Subject: a\n\n>From May.\n\nFrom June on\nBerth: 4\n\n{envelope}To: bo@example.com\n\nPier."
    );
    let expected = "## a\n\nFrom May.\n\nFrom June on\nBerth: 4\n\n## (no subject)\n\nTo: bo@example.com\n\nPier.";
    assert_eq!(read("all.mbox", mailbox).trim(), expected);
}

#[test]
fn a_file_with_none_of_its_text_read_has_failed() {
    let cases: [(&str, Vec<u8>); 5] = [
        ("sealed.eml", "Subject: a\nContent-Type: application/pkcs7-mime\n\nMIAG".into()),
        ("app.html", "<title>App</title><img src=a.png><script>draw()</script>".into()),
        ("scan.docx", archive(&[("word/document.xml", "<document><body><p><pict/></p></body></document>")])),
        ("photos.pptx", presentation("<pic/>", &[])),
        ("blank.rtf", r"{\rtf1{\pict 00}}".into()),
    ];
    let beakr = machine();
    cases.iter().for_each(|(name, content)| _ = beakr.write(format!("in/{name}"), content));
    beakr.run("upload in");
    let status = beakr.run("projects status --json").json();
    assert_eq!(status["failed_files"].to_string().matches("No text was found").count(), cases.len(), "{status}");
}

#[test]
fn markdown_is_searched_without_its_pictures_and_imports() {
    let (beakr, picture) = (machine(), "iVBOR+tug+w0KGgo".repeat(9));
    let matter = "+++\ntitle = \"Berth plan\"\nstatus = \"deprecated\"\naliases = [\n\"Mooring\",\n]\n+++\n";
    let body = format!(
        "import {{\n  Crane\n}} from 'ui'\n\n![](data:image/png;base64,{picture})\n\n# When\n\nDredge in May.\n"
    );
    beakr.write("plan.mdx", format!("{matter}{body}"));
    beakr.run("upload plan.mdx").ok();
    assert_eq!([found(&beakr, "tug"), found(&beakr, "crane")], [json!([]), json!([])]);
    assert_eq!(found(&beakr, "dredge")[0]["passages"][0]["unit_locator"], "line 16");
    assert_has(&found(&beakr, "mooring").to_string(), "deprecated");
    assert_has(&beakr.run("kb cat 'Berth plan'").ok(), "Dredge in May.");
}

#[test]
fn a_cell_keeps_its_exponent_its_signs_and_its_link() {
    let run = |properties, words| format!("<r><rPr>{properties}</rPr><t>{words}</t></r>");
    let raised = run("", "10") + &run(r#"<vertAlign val="superscript"/>"#, "6");
    let strings = format!("<sst><si><t>106</t></si><si>{raised}</si></sst>");
    let dose = run(r#"<rFont val="Symbol"/>"#, "m") + &run("", "g");
    let sheet = format!(
        r#"<worksheet><sheetData><row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c>
        <c r="C1" t="inlineStr"><is>{dose}</is></c>
        <c r="D1" t="str"><f>HYPERLINK("https://example.com/a","Tides")</f><v>Tides</v></c></row></sheetData></worksheet>"#
    );
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let links = |targets| links(targets).replace("Type=\"a", &format!("Type=\"{kinds}"));
    let workbook = archive(&[
        ("_rels/.rels", &links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="A" r:id="worksheet"/></sheets></workbook>"#),
        (
            "xl/_rels/workbook.xml.rels",
            &links(&[("worksheet", "worksheets/a.xml"), ("sharedStrings", "sharedStrings.xml")]),
        ),
        ("xl/sharedStrings.xml", &strings),
        ("xl/worksheets/a.xml", &sheet),
    ]);
    assert_has(&read("a.xlsx", workbook), "| 106 | 10^6 | μg | [Tides](https://example.com/a) |");
    let older = r#"<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet><Table><Row>
        <Cell><Data>10<Sup>6</Sup> <Font Face="Symbol">m</Font>g</Data></Cell></Row></Table></Worksheet></Workbook>"#;
    assert_has(&read("a.xls", older), "10^6 μg");
}

#[test]
fn no_part_of_a_message_is_passed_over() {
    let parts = |kind: &str, rest: &str| format!("Content-Type: multipart/{kind}; boundary=b\n\n{rest}\n--b--");
    for (message, expected) in [
        ("Content-Type: text/html\n\n<p>Do not pay.</p><main>It is due.</main>".into(), "Do not pay."),
        (parts("mixed", "Pay by Friday.\n--b\nContent-Type: text/plain; name=a.txt\n\nAttached."), "Pay by Friday."),
        (
            parts("alternative", "--b\n\nThe invoice is 4,200.\n--b\nContent-Type: text/html\n\nView it online."),
            "4,200",
        ),
        ("Content-Type: text/plain; format=flowed; delsp=yes\n\nsuper \nlong  \nword".into(), "superlong word"),
        ("Content-Type: text/plain; charset=us-ascii\n\n\x1b$B2q5D\x1b(B".into(), "会議"),
        ("\nA \x1b[1mbold\x1b[0m log.".into(), "log."),
    ] {
        assert_has(&read("a.eml", format!("Subject: a\n{message}")), expected);
    }
}
