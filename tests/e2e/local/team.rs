//! Two machines sync one folder to one project.

use std::fs;

use super::*;

const PLAN: &str = "# Plan\n\nWe launch in March.\n\nThe budget is small.\n";

/// The engine, and two machines that have each synced the same `docs`.
fn team() -> ((Server, Sandbox), Sandbox, Sandbox) {
    let host = sandbox();
    let server = Server::start(&host);
    let [one, two] = [(); 2].map(|()| client_of(&server));
    for beakr in [&one, &two] {
        beakr.write("docs/plan.md", PLAN);
        beakr.write("docs/old.md", "Old.");
        beakr.run("sync docs").ok();
    }
    ((server, host), one, two)
}

#[test]
fn what_only_the_other_changed_is_left_until_it_is_forced() {
    let (_engine, one, two) = team();
    one.write("docs/plan.md", "Theirs.");
    one.write("docs/new.md", "New.");
    fs::remove_file(one.path("docs/old.md")).unwrap();
    one.run("folders create drafts --parent docs").ok();
    one.run("sync docs --yes").ok();
    two.write("docs/mine.md", "Mine.");
    for _ in 0..2 {
        two.run("sync docs --yes").fails(0, "left so: docs/old.md, docs/plan.md").fails(0, "on disk: docs/new.md");
        assert_eq!(paths(&two), ["docs/mine.md", "docs/new.md", "docs/plan.md"]);
    }
    assert_eq!(
        (stored_text(&two, "plan.md"), two.run("folders ls --jq length").ok()),
        ("Theirs.".into(), "2\n".into())
    );

    two.run("sync docs --force").fails(2, "undo somebody's work");
    two.run("sync docs --force --yes").ok();
    assert_eq!(paths(&two), ["docs/mine.md", "docs/old.md", "docs/plan.md"]);
    assert_eq!(stored_text(&two, "plan.md"), PLAN);
}

#[test]
fn where_both_changed_both_are_kept_until_one_has_the_others_change() {
    let (_engine, one, two) = team();
    one.write("docs/plan.md", PLAN.replace("March", "May"));
    one.run("sync docs").ok();
    for budget in ["large", "huge"] {
        two.write("docs/plan.md", PLAN.replace("small", budget));
        assert_has(&two.run("sync docs").fails(5, "both sides").stdout, "conflict\tdocs/plan.md");
        let [_, copy, _] = &paths(&two)[..] else { panic!("{:?}", paths(&two)) };
        assert!(stored_text(&two, copy).contains(budget) && stored_text(&two, "docs/plan.md").contains("May"));
    }
    one.run("sync docs --yes").ok();
    assert_eq!(paths(&one).len(), 3);

    let merged = PLAN.replace("March", "May").replace("small", "huge");
    two.write("docs/plan.md", &merged);
    two.run("sync docs").ok();
    assert_eq!((paths(&two).len(), stored_text(&two, "plan.md")), (2, merged));
}

#[test]
fn a_change_that_came_by_git_is_no_conflict() {
    let (_engine, one, two) = team();
    let versions = ["Step one.\n", "Step one.\nStep two.\n"].map(|steps| format!("{PLAN}{steps}"));
    for text in &versions {
        one.write("docs/plan.md", text);
        one.run("sync docs").ok();
    }
    two.write("docs/plan.md", &versions[0]);
    two.run("sync docs").fails(0, "left so: docs/plan.md");
    two.write("docs/plan.md", format!("{}Step three.\n", versions[1]));
    assert_has(&two.run("sync docs").ok(), "updated\tdocs/plan.md");
}

#[test]
fn an_edit_outlasts_a_deletion_on_either_side() {
    let (_engine, one, two) = team();
    one.write("docs/plan.md", "Edited there.");
    one.run("files rm docs/old.md --yes").ok();
    one.run("sync docs").ok();
    two.write("docs/old.md", "Edited here.");
    fs::remove_file(two.path("docs/plan.md")).unwrap();
    two.run("sync docs --yes").ok();
    // A switch of branch brings the old text back, which is no change.
    two.write("docs/plan.md", PLAN);
    two.run("sync docs --yes").ok();
    assert_eq!(["plan.md", "old.md"].map(|path| stored_text(&two, path)), ["Edited there.", "Edited here."]);
}

#[test]
fn with_no_record_nothing_is_replaced_unasked() {
    let ((server, _host), ..) = team();
    let third = client_of(&server);
    third.write("docs/plan.md", "Another plan.");
    third.write("docs/old.md", "Old.");
    third.run("sync docs").fails(2, "Replace 1 file");
    assert_eq!(stored_text(&third, "plan.md"), PLAN);
    third.run("sync docs --yes").ok();
    assert_eq!(stored_text(&third, "plan.md"), "Another plan.");
}

#[test]
fn of_two_syncs_at_one_moment_neither_replaces_the_other() {
    let (_engine, one, two) = team();
    for round in 0..5 {
        let (path, machines) = (format!("docs/{round}.md"), [&one, &two]);
        let texts = [0, 1].map(|n| format!("Written on machine {n} in round {round}."));
        machines.iter().zip(&texts).for_each(|(beakr, text)| _ = beakr.write(&path, text));
        for _ in 0..2 {
            std::thread::scope(|scope| machines.iter().for_each(|beakr| _ = scope.spawn(|| beakr.run("sync docs"))));
        }
        let mut kept: Vec<_> = paths(&one).into_iter().filter(|it| it.starts_with(&path[..6])).collect();
        kept = kept.iter().map(|path| stored_text(&one, path)).collect();
        kept.sort();
        assert_eq!(kept, texts);
    }
}

#[test]
fn a_switch_to_an_old_branch_does_not_undo_a_teammates_edit() {
    let (_engine, one, two) = team();
    for beakr in [&one, &two] {
        beakr.write("docs/plan.md", "Decided.");
        beakr.run("sync docs").ok();
    }
    two.write("docs/plan.md", "Decided, and done.");
    two.run("sync docs").ok();
    two.write("docs/plan.md", PLAN);
    two.run("sync docs").fails(0, "left so: docs/plan.md");
    two.write("docs/plan.md", "Decided.");
    assert_has(&two.run("sync docs").ok(), "1 updated");
    two.write("docs/plan.md", PLAN);
    two.run("sync docs --ours docs/plans.md").fails(2, "no file");
    two.run("sync docs --ours docs/plan.md").ok();
    assert_eq!(stored_text(&two, "plan.md"), PLAN);
}

#[test]
fn one_conflict_is_settled_alone_and_deleting_the_file_erases_its_copy() {
    let ((_server, host), one, two) = team();
    for (beakr, text) in [(&one, "One."), (&two, "The xqzword.")] {
        beakr.write("docs/plan.md", text);
        beakr.write(format!("docs/{}.md", text.len()), "New.");
        beakr.run("sync docs");
    }
    two.write("docs/plan.md", "Settled.");
    two.run("sync docs --ours docs/plan.md").ok();
    assert_eq!(paths(&two), ["docs/12.md", "docs/4.md", "docs/old.md", "docs/plan.md"]);
    two.run("files rm plan.md --yes").ok();
    eventually(|| !space::holds(&host, "xqzword"));
}

#[test]
#[ignore = "needs git"]
fn a_text_that_git_has_had_is_no_conflict() {
    let (_engine, one, two) = team();
    let two = two.env("PATH", std::env::var_os("PATH").unwrap());
    for beakr in [&one, &two] {
        beakr.write("docs/plan.md", PLAN.replace("March", "Mai"));
    }
    one.run("sync docs").ok();
    for line in ["init -q", "add .", "-c user.name=A -c user.email=a@example.com commit -qm Pulled"] {
        assert!(two.program("git").args(line.split(' ')).status().unwrap().success());
    }
    two.write("docs/plan.md", PLAN.replace("March", "May"));
    assert_has(&two.run("sync docs").ok(), "updated\tdocs/plan.md");
}
