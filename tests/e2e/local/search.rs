//! Which words match, what is quoted, what comes first, and what links to what.

use super::*;

fn with(files: &[(&str, &str)]) -> Sandbox {
    let beakr = machine();
    files.iter().for_each(|(name, content)| _ = beakr.write(format!("in/{name}"), content));
    beakr.run("upload in").ok();
    beakr
}

#[track_caller]
fn found(api: &Api, query: &str) -> Value {
    api.ok(DOCUMENTS, json!({"command": "search", "arguments": {"query": query}}))["results"].take()
}

#[track_caller]
fn research(api: &Api, query: &str) -> Value {
    api.ok("POST /v1/knowledge/research", json!({"query": query}))
}

#[track_caller]
fn first_quote(answer: &Value) -> &str {
    text(&answer["citations"][0]["evidence"]["excerpt"])
}

#[test]
fn a_section_that_is_headed_by_the_query_comes_before_a_mention() {
    let manual =
        "## Flags\n\nA refused write gives exit code 2, as other slips do.\n\n## Exit codes\n\n0 is success.\n";
    let beakr = with(&[("manual.md", manual)]);
    let Server { api, .. } = &Server::start(&beakr);
    assert_eq!(found(api, "exit code")[0]["passages"][0]["excerpt"], "0 is success.");
}

#[test]
fn a_terminal_gets_matches_in_colour_and_a_link_to_the_file() {
    let beakr = with(&[("trip.md", "Hotels in Łódź are on [the list](https://example.com/list).")]);
    let shown = beakr.env("CLICOLOR_FORCE", "1").run("search Lodz --output human").ok();
    assert_has(&shown, "\x1b]8;;file:///");
    assert_has(&shown, "/work/in/trip.md\x1b\\");
    assert_has(&shown, "Hotels in \x1b[33mŁódź\x1b[39m are on the list (https://example.com/list).");
}

#[test]
fn a_word_is_found_in_its_other_forms() {
    let cases = [
        ("ru.md", "Мы подписали договоры с поставщиками.", "договор поставщика"),
        ("de.md", "Die Häuser sind alt.", "Haus"),
        ("es.md", "Las canciones de los niños son cortas.", "canción"),
        ("fr.md", "Les chevaux sont dans le pré.", "cheval"),
        ("fi.md", "Hän on ollut talossa ja se oli kylmä.", "talo"),
        ("tr.md", "Bu kitapları ve kalemleri aldım.", "kitaplar"),
        ("el.md", "Οι άνθρωποι περπατούν.", "ανθρώπων"),
        ("ar.md", "قَرَأَ الطَّالِبُ الكِتَابَ", "كتاب"),
        ("hi.md", "लड़कियों ने गाना गाया", "लड़कियां"),
        ("pl.md", "Umowy są już podpisane przez dostawców.", "umowa"),
        ("cs.md", "Smlouvy jsou už podepsané, ale není to vše.", "smlouva"),
        ("uk.md", "Вони були з кошенятами, але це вже все.", "кошенятам"),
        ("fa.md", "این درخت\u{200c}ها را از باغ آورده است", "درخت"),
        ("city.md", "Łódź", "Lodz"),
        ("code.py", "raise HTTPServerError()", "server error"),
        ("build.log", "\u{1b}[1;31moverheated\u{1b}[0m", "overheating"),
        ("soft.md", "A wheel\u{ad}barrow.", "wheelbarrows"),
        ("Übersicht.py", "pass", "ubersicht"),
    ];
    let beakr = with(&cases.map(|(name, content, _)| (name, content)));
    let Server { api, .. } = &Server::start(&beakr);
    for (name, _, query) in cases {
        assert_eq!(each(&found(api, query), "filename"), [name], "{query}");
    }
    assert_has(&beakr.run("files ls --search übersicht").ok(), "Übersicht.py");
}

#[test]
fn a_quoted_phrase_comes_first() {
    let beakr = with(&[
        ("a.md", "# Notice periods\n\nNotices, periods: a period of notices."),
        ("b.md", "Ask Ana about the period of notice and much else."),
    ]);
    let Server { api, .. } = &Server::start(&beakr);
    assert_eq!(each(&found(api, "period of notice"), "filename"), ["a.md", "b.md"]);
    assert_eq!(each(&found(api, "\"period of notice\""), "filename"), ["b.md", "a.md"]);
}

#[test]
fn an_extract_is_whole_sentences_or_the_rows_that_match() {
    let filler = "The office has plants by the window, which are\nwatered by whoever comes first. ".repeat(8);
    let policy = format!(
        "---\ntitle: Security incidents\ntags: [breach]\n---\nA security incident is any loss. {filler}\n\nReport it within 1 hour. {filler}"
    );
    let rows: String = (0..400).map(|row| format!("item{row},{row}\n")).collect();
    let table: String = (0..400).map(|row| format!("| town{row} | {row} |\n")).collect();
    let beakr = with(&[
        ("policy.md", &policy),
        ("stock.csv", &format!("article,price\n{rows}")),
        ("fees.md", &format!("# Fees\n\n| Place | Toll |\n| --- | --- |\n{table}")),
    ]);
    let Server { api, .. } = &Server::start(&beakr);
    let answer = research(api, "How quickly must I report a security incident?");
    let quote = first_quote(&answer);
    assert!(
        quote.contains("within 1 hour.") && quote.ends_with('.') && quote.starts_with(char::is_uppercase),
        "{quote}"
    );
    assert_eq!([&answer["gaps"], &answer["confidence"]], ["", "high"]);
    assert!(first_quote(&research(api, "breach")).starts_with("A security incident"));
    assert_eq!(first_quote(&research(api, "price of item300")), "article,price\nitem300,300");
    let answer = research(api, "How much am I to pay as toll in town300?");
    assert_has(text(&answer["text"]), "| Place | Toll |\n| --- | --- |\n| town300 | 300 |\n(in/fees.md › line 305)");
    assert_eq!(answer["gaps"], "No passage here mentions: pay.");
    assert_eq!(research(api, "How big is the toll in town300?")["gaps"], "");
    let weak = api.get("/v1/knowledge/wiki/search?q=zebra+migration+plants");
    assert!(weak["match_strength"] == "weak" && weak["note"].is_string(), "{weak}");
}

#[test]
fn sessions_that_repeat_a_question_do_not_bury_its_answer() {
    let beakr = with(&[("roadmap.md", "# Roadmap\n\nThe budget is fixed. Zephyr goes out on 4 May.")]);
    let Server { api, .. } = &Server::start(&beakr);
    let question = "When do we ship Zephyr?";
    let replies = ["I am not sure when we ship Zephyr.", "Ask Ana when we ship Zephyr, she plans when we ship."];
    for session in 0..40 {
        let messages = json!([{"role": "user", "content": question}, {"role": "assistant", "content": replies[usize::from(session > 3)]}]);
        let batch = json!({"client": "codex", "session_id": format!("s{session}"), "title": question, "compound": true, "messages": messages});
        api.ok("POST /v1/conversations/import", batch);
        if session == 3 || session == 39 {
            api.settle(text(&api.get("/v1/projects")["data"][0]["id"]));
            assert_has(first_quote(&research(api, question)), "4 May");
            assert_eq!(found(api, question)[0]["filename"], "roadmap.md");
            assert_eq!(api.get("/v1/knowledge/wiki/search?q=When+do+we+ship+Zephyr")["data"][0]["title"], "Roadmap");
        }
    }
    assert_has(text(&api.ok("POST /v1/context", json!({}))["content"]), "[[Roadmap]]");
}

#[test]
fn a_match_far_along_a_line_is_shown_and_any_name_opens() {
    let long = format!("{}needle{}", "hay ".repeat(2000), " hay".repeat(2000));
    let names = ["a › b.md", "(draft)", "c › line 2", "notes:10-20"];
    let beakr =
        with(&[("long.txt", &long), (names[0], "one"), (names[1], "one"), (names[2], "one"), (names[3], "one")]);
    assert_has(&beakr.run("documents grep needle").ok(), "hay needle hay");
    assert_has(&beakr.run("documents read long.txt").ok(), &long);
    for name in names {
        assert_has(&beakr.run(&format!("documents read '{name}'")).ok(), "one");
        assert_has(&beakr.run(&format!("documents read '(in/{name} › line 1)'")).ok(), "one");
    }
}

#[test]
fn a_search_is_narrowed_by_path_and_date_or_says_that_it_cannot_be() {
    let beakr = with(&[("old/a.md", "Leave is 12 weeks."), ("new/a.md", "Leave is 16 weeks.")]);
    let sql = "UPDATE files SET updated_at = '2020-03-01T12:00:00.000000Z' WHERE path LIKE '%old%'";
    rusqlite::Connection::open(beakr.home(DATABASE)).unwrap().execute(sql, []).unwrap();
    for command in ["search", "research"] {
        for (flags, expected) in [
            ("--path in/new/", [false, true]),
            ("--since 2020-03-02", [false, true]),
            ("--until 2020-03-01", [true, false]),
        ] {
            let output = beakr.run(&format!("{command} leave {flags}")).ok();
            assert_eq!(["12 weeks", "16 weeks"].map(|words| output.contains(words)), expected, "{command} {flags}");
        }
        beakr.run(&format!("{command} leave --since soon")).fails(2, "not a day");
    }
    let mock = beakr_tests::Mock::start();
    mock.handle("GET /v1/public/openapi.json", |_| beakr_tests::Answer::json(200, json!({"paths": {}})));
    sandbox().api(&mock).run("research leave --since 2020-03-02").fails(4, "cannot narrow this search by date");
}

#[test]
fn links_between_files_are_edges() {
    let start = "# Start\n\n[a](guide/first%20steps.md#top), [b](/people/), [d][ref], [[index]], \
        [web](https://example.com/pay.md), [gone](nope.md), `[code](other.md) [[other]]`\n\n<img src=\"a.png\">\n[[pay#Rates|c]]\n\n## More\n\n[ref]: ./guide/last";
    let beakr = with(&[
        ("start.md", start),
        ("guide/first steps.md", "# First\n\n[up](../start.md)"),
        ("guide/last.md", "# Last\n\nEnd."),
        ("guide/index.md", "# Guide\n\nHere."),
        ("people/index.md", "# Team\n\nUs."),
        ("people/pay.md", "# Salaries\n\nFair."),
        ("other.md", "# Other\n\nAlone."),
    ]);
    let Server { api, .. } = &Server::start(&beakr);
    let links = api.read(json!({"command": "links", "page": "Start"}));
    let links: Vec<_> = links.lines().filter_map(|line| Some(line.split_once("]]")?.0.replace("[[", ""))).collect();
    assert_eq!(links, ["- in: First", "- out: First", "- out: Last", "- out: Salaries", "- out: Team"]);
    assert_eq!(api.get("/v1/knowledge/stats")["links"], 5);

    let guide = api.get("/v1/folders")["data"][1]["id"].take();
    api.ok(&format!("PATCH /v1/folders/{}", text(&guide)), json!({"name": "moved"}));
    assert_eq!(api.get("/v1/knowledge/stats")["links"], 3);
}
