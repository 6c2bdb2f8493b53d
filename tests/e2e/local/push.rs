//! Several people push to one project, again and again.

use std::fs;

use beakr_tests::Run;

use super::*;

struct Team {
    server: Server,
    /// A teammate who works at the other end.
    there: Sandbox,
    _host: Sandbox,
}

impl Team {
    fn start() -> Self {
        let host = sandbox();
        let server = Server::start(&host);
        Self { there: client_of(&server), server, _host: host }
    }

    /// Somebody with `docs/order.md`, and the card Acme with one fact.
    fn member(&self, attribute: &str, value: &str) -> Sandbox {
        let beakr = machine().env("BEAKR_API_KEY", &self.server.api.key);
        beakr.write("docs/order.md", "# Order\n\nAcme buys the Pro tier.\n");
        beakr.run("sync docs").ok();
        card(&beakr, "Acme", &format!("What we know of its {attribute}."));
        fact(&beakr, "Acme", attribute, value);
        beakr
    }

    fn push(&self, beakr: &Sandbox, flags: &str) -> Run {
        beakr.run(&format!("local push -P personal --api-url {} {flags}", self.server.api.url))
    }

    fn facts(&self) -> Vec<String> {
        let rows = self.there.run("kb rows --jq '.records[] | .attribute + \"=\" + .value'").ok();
        let mut rows: Vec<_> = rows.lines().map(Into::into).collect();
        rows.sort();
        rows
    }

    /// Accepts or dismisses all that waits at the other end.
    fn review(&self, verb: &str) {
        for pending in self.there.run("kb proposals ls --json").json().as_array().unwrap() {
            let how =
                if verb == "accept" { format!("--reviewed-hash {}", pending["content_hash"]) } else { "--yes".into() };
            self.there.run(&format!("kb proposals {verb} {} {how}", pending["id"])).ok();
        }
    }

    fn titles(&self) -> String {
        self.there.run("kb ls --jq '[.[].title] | join(\" \")'").ok().trim().into()
    }
}

fn card(beakr: &Sandbox, title: &str, text: &str) {
    beakr.run(&format!("kb propose create --mine -t {title} -c '{text}' --accept --yes")).ok();
}

fn fact(beakr: &Sandbox, card: &str, attribute: &str, value: &str) {
    accept(beakr, &format!("kb add-fact {card} --attribute {attribute} --value {value} --evidence docs/order.md:3"));
}

fn correct(beakr: &Sandbox, attribute: &str, old: &str, new: &str) {
    let [old, new] = [old, new].map(|value| json!({"attribute": attribute, "value": value}));
    accept(beakr, &format!("kb edit-rows Acme --table facts --old-row '{old}' --row '{new}'"));
}

#[test]
fn two_cards_of_one_title_are_joined_and_each_person_corrects_only_their_own() {
    let team = Team::start();
    let (one, two) = (team.member("tier", "Basic"), team.member("owner", "Ana"));
    std::thread::scope(|scope| [&one, &two].map(|beakr| scope.spawn(|| team.push(beakr, "--accept").ok())).len());
    assert_eq!(team.facts(), ["owner=Ana", "tier=Basic"]);
    // The two openings collide, so the later one waits for a person.
    assert_eq!(team.there.run("kb cat Acme").ok().matches("What we know").count(), 1);
    assert_eq!(team.there.run("kb proposals ls --jq length").ok(), "1\n");
    team.review("accept");
    let card = team.there.run("kb cat Acme").ok();
    ["of its tier.", "of its owner."].iter().for_each(|prose| assert_has(&card, prose));

    correct(&one, "tier", "Basic", "Pro");
    for beakr in [&one, &two, &one] {
        team.push(beakr, "--accept").ok();
    }
    assert_eq!(team.facts(), ["owner=Ana", "tier=Pro"]);
    assert_eq!(team.there.run("kb cat Acme").ok().matches("What we know").count(), 2);

    correct(&team.there, "tier", "Pro", "Gold");
    assert_has(&team.push(&one, "--accept").ok(), "1 unchanged");
    correct(&one, "tier", "Pro", "Team");
    assert_has(&team.push(&one, "--accept").ok(), "proposed\tAcme\tBoth ends changed the row \"tier\"");
    assert_eq!(team.facts(), ["owner=Ana", "tier=Gold"]);
}

#[test]
fn an_older_file_does_not_replace_a_newer_one() {
    let team = Team::start();
    let (one, two) = (team.member("tier", "Pro"), team.member("owner", "Ana"));
    team.push(&one, "--accept").ok();
    team.there.write("docs/order.md", "Newer.");
    team.there.run("upload docs").ok();
    for beakr in [&one, &two] {
        team.push(beakr, "--accept").fails(0, "docs/order.md was changed");
    }
    one.write("docs/order.md", "Also newer.");
    one.run("sync").ok();
    team.push(&one, "").fails(5, "both sides");
    let texts: Vec<_> = paths(&team.there).iter().map(|path| stored_text(&team.there, path)).collect();
    assert_eq!(texts, ["Also newer.", "Newer."]);
    team.push(&one, "--force").fails(2, "--yes");
    team.push(&one, "--force --yes").ok();
    assert_eq!((paths(&team.there).len(), stored_text(&team.there, "order.md")), (1, "Also newer.".into()));
}

#[test]
fn a_card_that_was_archived_or_renamed_there_stays_so() {
    let team = Team::start();
    let (one, two) = (team.member("tier", "Pro"), team.member("owner", "Ana"));
    [&one, &two].iter().for_each(|beakr| card(beakr, "Draft", "Scratch."));
    team.push(&one, "").ok();
    team.review("accept");
    team.there.run("kb propose archive Draft --accept --yes").ok();
    team.there.run("kb propose move Acme --title Apex --accept --yes").ok();
    fact(&one, "Acme", "seats", "80");
    for beakr in [&one, &two] {
        assert_has(&team.push(beakr, "--accept").ok(), "left\tDraft");
    }
    assert_eq!((team.titles(), team.facts().len()), ("Apex Order".into(), 3));
}

#[test]
fn a_new_parent_title_and_path_travel_and_a_file_that_is_gone_stops_nothing() {
    let team = Team::start();
    let one = team.member("tier", "Pro");
    ["Customers", "Former"].iter().for_each(|title| card(&one, title, "A group."));
    fact(&one, "Order", "signed", "yes");
    for parent in ["Customers", "Former", "/"] {
        Server::start(&one).api.write(json!({"action": "mv", "page": "Acme", "parent": parent}));
        team.push(&one, "--accept").ok();
        let above = team.there.run("api knowledge get-wiki-page-by-title --title Acme --jq .breadcrumb").ok();
        assert_eq!(above.trim(), parent.trim_matches('/'));
    }
    one.run("kb propose move Acme --title Apex --accept --yes").ok();
    fs::rename(one.path("docs/order.md"), one.path("docs/signed.md")).unwrap();
    one.run("sync").ok();
    team.push(&one, "--accept").ok();
    assert_eq!(
        (team.titles(), paths(&team.there)),
        ("Apex Customers Former Order".into(), vec!["docs/signed.md".into()])
    );
    one.run("files rm signed.md --yes").ok();
    team.push(&one, "--accept").ok();
    assert_eq!(team.facts(), ["signed=yes", "tier=Pro"]);
}

#[test]
fn conversations_stay_behind() {
    let team = Team::start();
    let one = team.member("tier", "Pro");
    one.write("chat.json", json!([{"role": "user", "content": "The xqzword is private."}]).to_string());
    one.run("conversations import --file chat.json --full-text --compound").ok();
    let transcript = paths(&one).remove(0);
    accept(&one, &format!("kb add-fact Acme --attribute secret --value yes --evidence {transcript}:6"));
    one.run("folders edit conversations --name chats").ok();
    team.push(&one, "--accept").fails(0, "Captured conversations (1)");
    assert_eq!((paths(&team.there), team.facts().len()), (vec!["docs/order.md".into()], 2));
    assert!(!team.there.run("kb sources Acme --json").ok().contains("xqzword"));
}

#[test]
fn what_a_reviewer_dismissed_is_not_pushed_again() {
    let team = Team::start();
    let one = team.member("tier", "Basic");
    team.push(&one, "--accept").ok();
    correct(&one, "tier", "Basic", "Pro");
    card(&one, "Draft", "Scratch.");
    team.push(&one, "").ok();
    team.review("dismiss");
    assert_has(&team.push(&one, "--accept").ok(), "Cards: 2 left");
    fact(&one, "Acme", "seats", "80");
    team.push(&one, "--accept").ok();
    assert_eq!((team.facts().join(" "), team.titles()), ("seats=80 tier=Basic".into(), "Acme Order".into()));
    team.push(&one, "--accept --ours acme").ok();
    assert_eq!(team.facts(), ["seats=80", "tier=Pro"]);
}
