//! Review: what is accepted is what was shown.

use super::*;

#[test]
fn only_the_hash_that_was_shown_accepts() {
    let beakr = with_a_card();
    let id = stage(&beakr, "fee", 5);
    let web = Web::start(&beakr, "");
    let shown = web.get("review").shows(200, &["fee Proposed docs/order.md › line 5 The fee is 3 percent."]);
    assert_eq!(web.get(&shown.link("docs/order.md")).marked(), ["The fee is 3 percent."]);
    let form = shown.form().with("verdict", "accept");
    assert_eq!(form.fields["hash"], beakr.run(&format!("kb proposals show {id} --jq .content_hash")).ok().trim());

    web.submit(&form.clone().with("hash", &"0".repeat(64))).shows(409, &["not that of this proposal", "Accept"]);
    web.submit(&form.clone().with("hash", "")).shows(400, &["did not say what was reviewed"]);
    web.get("cards/Stripe").lacks("Proposed");
    web.submit(&form).shows(200, &["The proposal for Stripe is accepted", "Nothing waits"]);
    web.get("cards/Stripe").shows(200, &["fee Proposed"]);
}

#[test]
fn a_cited_place_is_not_marked_once_other_words_stand_there() {
    let beakr = with_a_card();
    stage(&beakr, "fee", 5);
    let web = Web::start(&beakr, "");
    let cited = web.get("review").link("docs/order.md");
    rewrite_order(&beakr, &ORDER.replace("# Order\n", "# Order\n\nSigned.\n"));
    assert_eq!(web.get(&cited).shows(200, &["not at line 5 now"]).marked(), [""; 0]);
}

#[test]
fn a_second_persons_decision_or_change_is_reported() {
    let beakr = with_a_card();
    let id = stage(&beakr, "fee", 5);
    let web = Web::start(&beakr, "");
    let form = web.get("review").form().with("verdict", "accept");
    beakr.run(&format!("kb proposals dismiss {id} --yes")).ok();
    web.submit(&form).shows(409, &["already dismissed"]).lacks("Accept");

    let form = web.submit(&web.get("cards/Stripe/edit").form().replacing("Takes", "Makes")).form();
    accept(&beakr, "kb add-fact Stripe --attribute owner --value Ana --evidence docs/order.md:7");
    web.submit(&form.clone().with("verdict", "accept")).shows(409, &["has changed since this was proposed", "Dismiss"]);
    web.submit(&form.with("verdict", "dismiss")).shows(200, &["is dismissed"]);
    web.get("cards/Stripe").shows(200, &["Takes payments", "owner Ana"]);
}

#[test]
fn a_long_queue_can_be_walked_and_emptied() {
    let beakr = with_a_card();
    (0..14).for_each(|number| _ = stage(&beakr, &format!("row{number:02}"), 5));
    let web = Web::start(&beakr, "");
    let mut screen = web.get("review");
    for number in (1..14).rev() {
        screen = web.get(&screen.shows(200, &[&format!("Cited words row{number:02}")]).link("Next"));
    }
    screen = screen.shows(200, &["Cited words row00"]).lacks("Next");
    for _ in 0..14 {
        screen = web.submit(&screen.form().with("verdict", "accept")).shows(200, &["is accepted"]);
    }
    screen.shows(200, &["Nothing waits"]);
    assert_eq!(web.get("cards/Stripe").words().matches("Proposed").count(), 14);
}

#[test]
fn a_new_card_and_an_archiving_are_shown_whole() {
    let beakr = with_a_card();
    let web = Web::start(&beakr, "");
    beakr.run("kb propose create -t Billing -c 'Pay 1\u{202e}00 (docs/order.md › line 5).'").ok();
    let shown = web.get("review").shows(200, &["Billing", "Pay 1\\u202e00", "Cited words", "The fee is 3 percent."]);
    let accepted = web.submit(&shown.form().with("verdict", "accept"));
    web.get(&accepted.link("Billing")).shows(200, &["Billing", "Revision 1"]);
    beakr.run("kb propose archive Billing").ok();
    web.get("review").shows(200, &["Type archive", "Billing"]);
}
