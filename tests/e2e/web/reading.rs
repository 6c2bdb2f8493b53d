//! Home, Search, Card and Graph.

use super::*;

#[test]
fn each_screen_of_an_empty_project_says_what_to_do() {
    let beakr = machine();
    let web = Web::start(&beakr, "");
    web.get("").shows(200, &["Nothing waits", "No cited words have changed", "No files yet", "No cards yet"]);
    for (address, advice) in [
        ("cards", "beakr kb propose create"),
        ("pages", "beakr sync"),
        ("stale", "No fact is stale"),
        ("search", "Ask in plain words"),
        ("search?q=zebra", "Nothing matches"),
        ("review", "Nothing waits"),
        ("graph", "nothing to draw"),
    ] {
        web.get(address).shows(200, &[advice]);
    }
}

#[test]
fn an_address_of_nothing_says_what_is_missing() {
    let beakr = with_a_card();
    let web = Web::start(&beakr, "");
    web.get("/nowhere").shows(404, &["no screen"]);
    web.get("/p/Persnal").shows(404, &["did you mean \"Personal\""]);
    web.get("cards/Stripe%20payments").shows(404, &["did you mean \"Stripe\""]);
    web.get("link?to=payments").shows(404, &["No page named \"payments\"", "Stripe"]);
    web.get(&format!("review/{}", beakr_tests::ID)).shows(404, &["proposal"]);
    web.get("document?name=gone.md").shows(404, &["gone.md"]);
    web.get("document?name=order.md&at=top").shows(400, &["not a place"]);
    web.get("document?name=order.md&from=x").shows(400, &["from"]);
    web.get("cards?cursor=x").shows(400, &["cursor"]);
    for place in ["90-95", "p2", "18446744073709551615"] {
        let reply = web.get(&format!("document?name=order.md&at={place}")).shows(200, &["nothing is marked", "Basic"]);
        assert_eq!(reply.marked(), [""; 0]);
    }
}

#[test]
fn a_change_to_a_document_marks_its_facts_wherever_they_are() {
    let beakr = with_a_card();
    create(&beakr, "Ana", "Pays the fee (docs/order.md › line 5).");
    accept(&beakr, "kb add-connection Stripe --relation owner --to Ana --evidence docs/order.md:7");
    stage(&beakr, "fee", 5);
    let web = Web::start(&beakr, "");
    let card = web.get("cards/Stripe").shows(200, &["plan Basic docs/order.md › line 3 We are on the Basic plan."]);
    assert_eq!(web.get(&card.lacks("since cited").link("docs/order.md")).marked(), ["We are on the Basic plan."]);

    // Words that only move are no change, and the link follows them.
    rewrite_order(&beakr, &ORDER.replace("# Order\n", "# Order\n\nSigned.\n"));
    web.get("stale").shows(200, &["No fact is stale"]);
    assert_eq!(web.get(&web.get("cards/Stripe").link("docs/order.md")).marked(), ["We are on the Basic plan."]);

    rewrite_order(&beakr, "# Order\n\nThe fee is 4 percent.\n\nBo owns the account.\n\nWe are on the Pro plan.\n");
    let changed = "changed since cited";
    let card =
        web.get("cards/Stripe").shows(200, &["Basic", changed, "Then We are on the Basic", "Now We are on the Pro"]);
    assert_eq!(web.get(&card.link("docs/order.md")).marked(), ["We are on the Pro plan."]);
    web.get("cards/Ana").shows(200, &["Pays the fee 1 changed since cited", "Now The fee is 4"]);
    web.get("").shows(200, &["check its evidence", "Stale facts", changed, "plan: Basic"]);
    web.get("stale").shows(200, &["Pays the fee", changed, "plan: Basic", changed, "owner: [[Ana]]", changed]);
    web.get("search?q=Stripe+Basic").shows(200, &["Cards Stripe", changed, "Basic"]).lacks("[docs/order.md");
    web.get("graph/Ana").shows(200, &["in doubt: owner", "Stripe owner Ana changed since cited"]);
    web.get("review").shows(200, &["Check its evidence: docs/order.md changed since cited", "Doubtful evidence"]);

    beakr.run("files rm docs/order.md --yes").ok();
    let card = web.get("cards/Stripe").shows(200, &["Basic deleted since cited"]);
    assert!(!card.body.contains("/document?"));
    web.get("stale").shows(200, &["plan: Basic deleted since cited"]);
}

#[test]
fn what_is_superseded_or_unverified_says_so() {
    let beakr = with_a_card();
    let finding = "kb add-finding Stripe --kind decision --cite-conversation call --excerpt Agreed";
    accept(&beakr, &format!("{finding} --date 2026-01-01 --text Stay"));
    accept(&beakr, &format!("{finding} --date 2026-02-01 --text Leave --supersedes Stay"));
    accept(&beakr, "kb add-fact Stripe --attribute seats --value Ten --evidence {{doc:abc123}}");
    accept(&beakr, "kb add-fact Stripe --attribute fee --value 3 --evidence docs/order.md:5");
    accept(&beakr, r#"kb edit-rows Stripe -t facts --old-row '{"attribute": "fee"}' --row '{"value": "Nine"}'"#);
    beakr.write("docs/new.md", "# New order\n\nSupersedes [the order](order.md)\n");
    beakr.run("sync docs").ok();
    let web = Web::start(&beakr, "");
    let rows = [
        "Basic superseded",
        "Ten unverified",
        "Nine unverified",
        "Stay superseded 2026-01-01",
        "2026-01-01) 2026-02-01",
    ];
    web.get("cards/Stripe").shows(200, &rows);
    web.get("stale").shows(200, &["plan: Basic superseded"]);
    for address in ["cards/Order", "document?name=order.md", "search?q=percent"] {
        web.get(address).shows(200, &["superseded by docs/new.md"]);
    }
}

#[test]
fn a_documents_page_shows_the_evidence_that_a_person_added_to_it() {
    let beakr = with_a_card();
    beakr.write("docs/plan.md", "# Plan\n\n## Costs\n\nWe pay by card.\n");
    beakr.run("sync docs").ok();
    beakr.run("kb propose replace --find 'by card.' --replace 'by card. It costs 3 percent (docs/order.md › line 5).' --accept --yes").ok();
    rewrite_order(&beakr, &ORDER.replace('3', "4"));
    Web::start(&beakr, "").get("cards/Plan").shows(200, &["It costs 3 percent", "changed since cited"]).lacks("{{");
}

#[test]
fn a_passage_opens_with_its_lines_marked_and_the_rest_can_be_reached() {
    let beakr = machine();
    let filler = |lines: std::ops::Range<usize>| String::from_iter(lines.map(|line| format!("Filler {line}.\n\n")));
    beakr.write(
        "docs/long & odd #1.md",
        format!("{}## Date\n\nThe zebra leaves in May.\n\n## Rest\n\n{}", filler(0..300), filler(300..600)),
    );
    beakr.write("docs/lease.pdf", include_bytes!("../local/documents/lease.pdf"));
    beakr.run("sync docs").ok();
    let web = Web::start(&beakr, "");
    let results = web.get("search?q=when+does+the+zebra+leave").shows(200, &["docs/long & odd #1.md", "line 603"]);
    assert_eq!(results.marked(), ["zebra", "leaves"]);
    let document = web.get(&results.link("docs/long"));
    assert_eq!(document.marked(), ["The zebra leaves in May."]);
    let (earlier, later) = (web.get(&document.link("Earlier")), web.get(&document.link("Later")));
    web.get(&earlier.link("Earlier")).shows(200, &["Filler 0."]).lacks("Earlier");
    later.shows(200, &["Filler 599."]).lacks("Later");
    assert!(!web.get("document?name=docs/lease.pdf&at=p1").shows(200, &["marked: p. 1"]).marked().is_empty());
}

#[test]
fn lists_go_on_to_their_end() {
    let beakr = machine();
    (0..70).for_each(|number| {
        _ = beakr.write(format!("docs/{number}.md"), format!("# Note {number:02}\n\n[[Note 00]]\n"))
    });
    beakr.run("sync docs").ok();
    let web = Web::start(&beakr, "");
    web.get("cards").shows(200, &["No cards yet"]);
    let first = web.get("pages").shows(200, &["Note 00", "Note 59"]).lacks("Note 60");
    web.get(&first.link("More")).shows(200, &["Note 60", "Note 69"]).lacks("More");

    let (mut card, mut linking) = (web.get("cards/Note%2000"), 0);
    loop {
        linking += between(&card.body, "id=\"backlinks\"", "</ul>").matches("<a ").count();
        if !card.words().contains("More links") {
            break;
        }
        card = web.get(&card.link("More links"));
    }
    assert_eq!(linking, 69);
    web.get("graph/Note%2000").shows(200, &["Only the nearest 24"]);
}

#[test]
fn the_graph_reaches_two_links_and_a_card_opens_in_its_own_project() {
    let beakr = machine();
    for (title, text) in
        [("Alpha", "[[Beta#Top|the next]]"), ("Beta", "[[Gamma]]"), ("Gamma", "[[Delta]]"), ("Delta", "Last.")]
    {
        create(&beakr, title, text);
    }
    let other = beakr.run("projects create Other --jq .id").ok();
    let web = Web::start(&beakr, "");
    let graph =
        web.get("graph/Alpha").shows(200, &["Beta", "Gamma", "Alpha mentions Beta"]).lacks("Delta").lacks("nearest");
    web.get(&graph.link("Gamma")).shows(200, &["Around Gamma", "Delta"]);
    let beta = web.get(&web.get("cards/Alpha").link("the next")).shows(200, &["Beta", "Linked from Alpha"]);

    let misplaced = beta.link("Alpha").replace(&web.home, &format!("/p/{}", other.trim()));
    assert_eq!(web.as_browser(&format!("GET {misplaced}"), &[], "").header("location"), beta.link("Alpha"));
    let beakr = beakr.without("BEAKR_PROJECT_ID");
    let unbound = Web::start(&beakr, "");
    unbound.get(&unbound.get("/").shows(200, &["Projects"]).link("Other")).shows(200, &["Other", "No cards yet"]);
}
