//! Any card survives the way to a file and back, whatever its text looks like.

use beakr_sdk::flows::{
    card_files::Card,
    cards::{Row, Table, write_page, write_section},
};
use fastrand::Rng;

use super::{
    card_files::{exported, files_in},
    *,
};

const WORDS: [&str; 34] = [
    "plain",
    "Word",
    "é",
    "日本語",
    "|",
    "\\",
    "\\|",
    "`",
    "`a.md`",
    "\"",
    "“",
    "”",
    "[",
    "]",
    "[[Link]]",
    "[^1]",
    "[a: b](c)",
    "(",
    ")",
    "(contradicts)",
    "*",
    "**",
    "#",
    "<b>",
    "<!-- 3f2a -->",
    "a.md",
    "a.md:3",
    "·",
    ":",
    "%20",
    "{",
    "...",
    "'",
    "-",
];
const LINES: [&str; 16] = [
    "",
    "## Heading",
    "# Title",
    "```",
    "---",
    "===",
    "    code",
    "- item",
    "| a | b |",
    "| --- | --- |",
    "<<<<<<< HEAD",
    "\\>>>>>>> x",
    "[^1]: `a.md` “words”",
    "<!-- when: 2026 -->",
    "<!-- free form -->",
    "- **2026** · result · It held.",
];
const PATHS: [&str; 3] = ["docs/a.md", "docs/b c (1).md", "docs/d`%20é.md"];

fn words(random: &mut Rng) -> String {
    Vec::from_iter((0..random.usize(1..5)).map(|_| random.choice(WORDS).unwrap()))
        .join(random.choice([" ", " ", ""]).unwrap())
}

/// Sections as the write door takes them. `cite` gives a citation's text, and any object that declares it.
fn sections(random: &mut Rng, cite: &mut dyn FnMut(&mut Rng) -> (String, Value)) -> Vec<Value> {
    let mut kinds = vec![None, None, None, Some(Table::Facts), Some(Table::Connections), Some(Table::Findings)];
    random.shuffle(&mut kinds);
    kinds.truncate(random.usize(1..=6));
    let section = |(number, table): (usize, Option<Table>)| {
        let mut declared = Vec::new();
        let mut cited = |random: &mut Rng| {
            let (text, citation) = cite(random);
            declared.extend(Some(citation).filter(|citation| !citation.is_null()));
            text
        };
        let mut lines = table.map(Table::header).unwrap_or_default();
        for _ in 0..random.usize(1..5) {
            let evidence = if random.bool() {
                cited(random)
            } else {
                format!("{} {} {}", cited(random), words(random), cited(random))
            };
            lines.push(match table.filter(|_| random.u8(..12) > 0) {
                Some(table) => {
                    let (name, value) =
                        (format!("n{}", words(random).replace('·', "")), format!("[[{}]]", words(random)));
                    table.line(&Row { name, value, when: random.choice(["2026", "2026-Q1"]).unwrap().into(), evidence })
                }
                None if random.bool() => random.choice(LINES).unwrap().into(),
                None => format!("Said {} {evidence}", words(random)),
            });
        }
        let titles = ["", "Facts", "About", "About", "C# | `x`"];
        let title = table.map(Table::title).filter(|_| random.u8(..8) > 0).unwrap_or(random.choice(titles).unwrap());
        let id = table.map_or(format!("s{number}"), |table| table.section_id().into());
        let body = format!("{}{}", if random.bool() || title.is_empty() { "Lead.\n\n" } else { "" }, lines.join("\n"));
        let mut section = json!({"id": id, "title": title, "body": body, "citations": declared});
        if random.u8(..4) == 0 {
            (section["event_start"], section["event_end"]) = ("2026-01-02".into(), "2026-03-04".into());
            section["date_precision"] = random.choice(["day", "month"]).into();
        }
        section
    };
    kinds.into_iter().enumerate().map(section).collect()
}

fn quoted(random: &mut Rng) -> (String, Value) {
    let key = format!("{}:k{}", random.choice(["conversation", "web"]).unwrap(), random.u32(..));
    let (stance, url) = (
        random.choice(["support", "support", "contradicts"]),
        format!("https://example.com/{}", random.choice(WORDS).unwrap()),
    );
    let (url, excerpt) = (random.bool().then_some(url), random.bool().then(|| words(random)));
    (
        format!("{{{{{key}}}}}"),
        json!({"key": key, "source_title": words(random), "stance": stance, "url": url, "meta": {"excerpt": excerpt}}),
    )
}

#[test]
fn any_card_is_read_back_from_its_file() {
    for seed in 0..1500 {
        let mut random = Rng::with_seed(seed);
        let sections = sections(&mut random, &mut |random| {
            let (token, mut source) = quoted(random);
            if random.bool() {
                (source["meta"]["artifact_id"], source["meta"]["path"]) = ("id".into(), words(random).into());
            }
            (token, source)
        });
        let title = words(&mut random);
        let written = sections.iter().map(|it| write_section(it["id"].as_str(), text(&it["title"]), text(&it["body"])));
        let page = json!({
            "id": "", "revision": 1, "source_count": 0, "created_at": "", "updated_at": "", "title": title,
            "content": write_page(&title, written), "summary": words(&mut random), "aliases": [words(&mut random), "1", "no"],
            "ancestors": [{"id": "", "page_id": "", "title": words(&mut random)}],
            "sections": Value::from_iter(sections.iter().map(|section| (text(&section["id"]), section.clone()))),
        });
        let sources =
            Vec::from_iter(sections.iter().flat_map(|section| section["citations"].as_array().unwrap().clone()));
        let card = Card::of_page(serde_json::from_value(page).unwrap(), &sources);
        let file = card.to_markdown();
        for saved in [file.clone(), format!("\u{feff}{}", file.replace('\n', "\r\n"))] {
            assert_eq!(
                Card::from_markdown(&saved, "").map_err(|error| error.to_string()),
                Ok(card.clone()),
                "seed {seed}:\n{file}"
            );
        }
    }
}

#[test]
fn any_card_is_the_same_in_another_engine() {
    let (one, other, mut random) = (machine(), machine(), Rng::with_seed(1));
    for path in PATHS {
        let mut line = |number: usize| {
            format!("Line {number} {}\n", Vec::from_iter((0..number * number).map(|_| words(&mut random))).join(" "))
        };
        let document = String::from_iter((1..=9).map(&mut line));
        [&one, &other].iter().for_each(|beakr| _ = beakr.write(path, &document));
    }
    [&one, &other].iter().for_each(|beakr| _ = beakr.run("sync docs").ok());
    let (server, mut pages) = (Server::start(&one), Vec::<String>::new());
    let files = one.run("files ls --jq .[].id").ok();
    for number in 0..25 {
        let sections = sections(&mut random, &mut |random| match (random.u8(..4), random.choice(&pages)) {
            (0, _) => quoted(random),
            (1, Some(page)) => (format!("{{{{wiki:{page}}}}}"), Value::Null),
            (kind, _) => {
                let (file, first) = (random.choice(Vec::from_iter(files.lines())).unwrap(), random.usize(1..9));
                let place = format!("-l{first}-{}", first + random.usize(..2));
                (
                    format!("{{{{artifact:{file}{}}}}}", if kind == 2 && random.bool() { "" } else { &place }),
                    Value::Null,
                )
            }
        });
        let made = server.api.write(json!({
            "action": "new", "title": format!("{} {}", random.u16(..), words(&mut random)), "sections": sections, "scope": "personal",
            "summary": words(&mut random), "page_aliases": [format!("alias {number}")], "parent": random.choice(&pages),
        }));
        pages.push(text(&made["page_ids"][0]).into());
    }
    one.run("kb sync cards").ok();
    let files = files_in(&one, "cards");
    files.iter().for_each(|(name, text)| _ = other.write(format!("cards/{name}"), text));
    other.run("kb sync cards --accept").ok();

    assert_eq!((files.len(), files_in(&other, "cards")), (25, files.clone()));
    assert_eq!((exported(&one), exported(&other)), (files.clone(), files));
    assert_eq!(other.run("kb sync cards --json").json()["changes"], json!([]));
    // The files could agree and still have lost something, so the engines are compared without them.
    let said = |beakr: &Sandbox| {
        let server = Server::start(beakr);
        let listed = server.api.get("/v1/knowledge/wiki/pages?only_written=true&limit=200");
        let mut all = std::collections::BTreeSet::new();
        for id in each(&listed["data"], "id") {
            let page = server.api.get(&format!("/v1/knowledge/wiki/pages/{id}"));
            let content = beakr_sdk::flows::citations::without_tokens(text(&page["content"]));
            let lines = content.lines().filter(|line| !line.starts_with("<!-- sec:")).map(|line| line.replace(' ', ""));
            all.extend(
                lines
                    .filter(|line| !line.is_empty())
                    .map(|line| format!("{} {} {line}", page["breadcrumb"], page["title"])),
            );
            for source in
                server.api.get(&format!("/v1/knowledge/wiki/pages/{id}/sources?limit=200"))["data"].as_array().unwrap()
            {
                let quote = beakr_sdk::text::one_line(source["meta"]["quote"].as_str().unwrap_or_default());
                all.insert(format!(
                    "{} {} {} {} {quote}",
                    page["title"], source["source_type"], source["source_title"], source["stance"]
                ));
            }
        }
        all
    };
    assert_eq!(Vec::from_iter(said(&one).symmetric_difference(&said(&other))), [""; 0]);
}
