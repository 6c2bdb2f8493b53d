//! What the keys of a declaration do, in the commands that have no code of their own.

use beakr_tests::{ID, Mock, sample_with};
use serde_json::json;

use crate::sandbox;

#[test]
fn a_table_has_labelled_columns_and_a_pipe_keeps_each_cell_in_its_place() {
    let mock = Mock::start();
    let sources = json!([{"name": "a.md", "citation_key": "k1"}, {"citation_key": "k2"}]);
    let conflict =
        json!({"page_id": ID, "page_title": null, "section_id": "s\t1", "supporting": sources, "contradicting": []});
    mock.reply("GET /v1/knowledge/conflicts", json!({"data": [conflict]}));
    let beakr = sandbox().api(&mock);
    assert_eq!(beakr.run("kb conflicts").ok(), format!("{ID}\t\ts 1\ta.md, k2\t\n"));
    assert_eq!(
        beakr.run("kb conflicts --output human").ok(),
        "PAGE  SECTION  FOR       AGAINST\n      s 1      a.md, k2\n"
    );
    assert_eq!(beakr.run("kb conflicts --json").json(), json!([conflict]));
}

#[test]
fn nested_rows_reach_their_parent_and_a_labelled_cell_with_no_value_is_left_out() {
    let mock = Mock::start();
    let links = json!([{"link_id": "l1", "status": "open", "expires_at": "soon"}, {"link_id": "l2", "status": "used"}]);
    mock.reply("GET /v1/interview/sendables", json!({"data": [{"title": "Assay", "links": links}, {"title": "None"}]}));
    let beakr = sandbox().api(&mock);
    assert_eq!(beakr.run("interviews link ls").ok(), "l1\tAssay\tstatus=open\texpires=soon\nl2\tAssay\tstatus=used\n");
    assert_eq!(
        beakr.run("interviews link ls --output human").ok(),
        "TITLE  ID  STATUS  EXPIRES\nAssay  l1  open    soon\nAssay  l2  used\n"
    );
}

#[test]
fn text_from_a_reply_is_never_read_as_a_template_or_sent_to_the_terminal() {
    let mock = Mock::start();
    let revision = sample_with("CanvasRevisionContent", json!({"content": "  {output_id}\n\u{1b}[2J"}));
    mock.reply("GET /v1/outputs/{output_id}/revisions/{revision_no}/content", revision);
    for format in ["compact", "human"] {
        let printed = sandbox().api(&mock).run(&format!("outputs cat {ID} 1 --output {format}")).ok();
        assert_eq!(printed, "  {output_id}\n\\u001b[2J\n");
    }
}

#[test]
fn a_switch_that_only_previews_needs_no_consent() {
    let mock = Mock::start();
    let beakr = sandbox().api(&mock);
    beakr.run("kb undo nightly").fails(2, "Reverse every Knowledge write of the run nightly?");
    assert!(mock.requests().is_empty());
    beakr.run("kb undo nightly --preview").ok();
    beakr.run("kb undo nightly --yes").ok();
    let previews: Vec<_> =
        mock.requests().iter().map(|it| it.body["dry_run"] == true || it.query("dry_run") == Some("true")).collect();
    assert_eq!(previews, [true, false]);
}

#[test]
fn the_text_of_a_file_goes_under_the_key_that_another_argument_gives() {
    let mock = Mock::start();
    let beakr = sandbox().api(&mock);
    beakr.write("new.md", "\u{feff}a\r\n{path}");
    beakr.run(&format!("skills edit {ID} -f new.md --path docs/a.b.md")).ok();
    assert_eq!(mock.requests()[0].body, json!({"files": {"docs/a.b.md": "a\n{path}"}, "replace": false}));
}

#[test]
fn a_change_of_nothing_is_refused_before_any_request() {
    let mock = Mock::start();
    let beakr = sandbox().api(&mock);
    beakr.run("kb propose move Acme").fails(2, "Nothing would change. To fix: pass --title or --parent");
    beakr.run("kb agent-review set").fails(2, "pass --proposals, --uploads, --capture-auto-approve or --follow-org");
    beakr.run(&format!("org policy set --org {ID}")).fails(2, "Name at least one part");
    assert!(mock.requests().is_empty());
}
