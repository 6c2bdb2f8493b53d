//! Editing a card: it becomes a proposal, and nothing that was typed is lost.

use super::*;
use crate::local::{Server, client_of};

#[test]
fn an_edit_is_a_proposal_that_keeps_the_evidence() {
    let beakr = with_a_card();
    let web = Web::start(&beakr, "");
    let form = web.get("cards/Stripe/edit").form();
    web.submit(&form).shows(400, &["nothing to propose"]);
    let form =
        form.replacing("Takes payments.", "Takes 100% of café & bar payments.").replacing("# Stripe", "# Stripe Inc");
    let review =
        web.submit(&form.with("summary", "Say more")).shows(200, &["Say more", "Takes payments.", "café & bar"]);
    web.get("cards/Stripe").lacks("café");
    web.submit(&review.form().with("verdict", "accept")).shows(200, &["is accepted"]);
    let card = ["Stripe Inc", "100% of café & bar", "plan Basic docs/order.md › line 3", "Say more Revision 3"];
    web.get("cards/Stripe%20Inc").shows(200, &card);
    assert!(!beakr.run("kb cat 'Stripe Inc' --raw").ok().contains('\r'));
}

#[test]
fn a_corrected_value_is_reviewed_with_the_evidence_that_it_will_have() {
    let beakr = with_a_card();
    rewrite_order(&beakr, &ORDER.replace("Basic", "Pro"));
    let web = Web::start(&beakr, "");
    let form = web.get("cards/Stripe/edit").form();
    let cited_afresh = "plan Basic Pro docs/order.md › line 3 We are on the Pro plan. Its text";
    web.submit(&form.clone().replacing("| Basic |", "| Pro |")).shows(200, &[cited_afresh]);
    web.submit(&form.replacing("| Basic |", "| Gold |")).shows(200, &["plan Basic Gold unverified"]);
}

#[test]
fn a_change_made_meanwhile_is_merged_and_shown_first() {
    let beakr = with_a_card();
    let web = Web::start(&beakr, "");
    let form = web.get("cards/Stripe/edit").form().replacing("Takes payments.", "Takes cards.").with("summary", "Mine");
    accept(&beakr, "kb add-fact Stripe --attribute owner --value Ana --evidence docs/order.md:7");
    let merged =
        web.submit(&form).shows(409, &["changed while you were editing", "now has both", "owner | Ana"]).form();
    assert_eq!(beakr.run("kb proposals ls --jq length").ok().trim(), "0");
    let review = web.submit(&merged).shows(200, &["Mine"]);
    web.submit(&review.form().with("verdict", "accept")).shows(200, &["is accepted"]);
    web.get("cards/Stripe").shows(200, &["Takes cards.", "owner Ana docs/order.md › line 7"]);
}

#[test]
fn where_two_changes_collide_both_are_kept_until_the_person_chooses() {
    let beakr = with_a_card();
    let web = Web::start(&beakr, "");
    let form = web.get("cards/Stripe/edit").form().replacing("Takes payments.", "Takes cards.");
    beakr.run("kb propose replace --find 'Takes payments' --replace 'Takes cash' --accept --yes").ok();
    let marked = web.submit(&form).shows(409, &["both versions"]).form();
    let marked = web.submit(&marked).shows(400, &["still marks where two changes collide"]).form();
    let chosen = marked.replacing("<<<<<<< Yours\nTakes cards.\n=======\nTakes cash.\n>>>>>>> Theirs", "Takes both.");
    web.submit(&chosen).shows(200, &["Takes cash.", "Takes both.", "Accept"]);
}

#[test]
fn a_refusal_or_an_outage_hands_the_text_back() {
    let beakr = with_a_card();
    let server = Server::start(&beakr);
    let client = client_of(&server);
    let web = Web::start(&client, "--retries 0");
    let form = web.get("cards/Stripe/edit").form();
    for (typed, reason) in [("{{not a token}}", "not a citation token"), ("(docs/gone.md › line 1)", "gone.md")] {
        let typed = form.clone().replacing("payments.", typed);
        let reply = web.submit(&typed).lacks("--sections");
        assert!(reply.status >= 400 && reply.words().contains(reason), "{}", reply.words());
        assert_eq!(reply.form().fields, typed.fields);
    }
    drop(server);
    let typed = form.replacing("payments.", "a long time to type.").with("summary", "Mine");
    let handed_back = web.submit(&typed).shows(502, &["Cannot connect"]).form();
    assert_eq!((handed_back.action, handed_back.fields), (typed.action, typed.fields));
    web.get("").shows(502, &["Cannot connect"]);
}

#[test]
fn an_edit_that_breaks_a_table_is_refused_with_its_line() {
    let beakr = with_a_card();
    let web = Web::start(&beakr, "");
    let form = web.get("cards/Stripe/edit").form().replacing("| Basic |  |", "| Basic");
    web.submit(&form).shows(400, &["Line ", "the header has 4 cells, and this row 2"]);
}
