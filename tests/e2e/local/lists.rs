//! An answer that is drawn from a part of a list says so.

use super::*;

#[test]
fn a_list_is_called_partial_unless_all_of_a_whole_one_is_quoted() {
    let beakr = machine();
    let kit = String::from_iter((1..=60).map(|number| format!("- Spare part number {number}, in its box\n")));
    let hosts =
        String::from_iter((1..=9).map(|number| format!("host{number},{}\n", ["Oslo", "Lima", "Pune"][number % 3])));
    beakr.write("docs/kit.md", format!("# Field kit\n\n{kit}"));
    beakr.write("docs/hosts.csv", format!("server,city\n{hosts}"));
    beakr.write("docs/regions.md", "# Regions\n\nWe sell in these regions:\n\n- Nordics\n- Iberia\n- Benelux\n");
    beakr.write("docs/vendors.md", "# Vendors\n\nOur vendors include:\n\n- Marlow\n- Quill\n");
    beakr.write("docs/a.md", "Ana reviews grants.\n");
    beakr.write("docs/b.md", "Bo reviews grants too.\n");
    beakr.run("sync docs").ok();
    for (question, warning) in [
        ("What is in the field kit?", Some("of 60 items are quoted")),
        ("Which servers are in Oslo?", Some("3 of 9 items are quoted")),
        ("Who are our vendors?", Some("its source does not claim to name them all")),
        ("Which people review grants?", Some("only the best passages are quoted")),
        ("Which regions do we sell in?", None),
        ("What city is host4 in?", None),
        ("Does Ana review grants?", None),
    ] {
        let flagged = beakr.run(&format!("research '{question}' --jq .completeness.may_be_incomplete")).ok();
        assert_eq!(flagged.trim(), warning.is_some().to_string(), "{question}");
        for ask in ["research", "research --output human", "context -q"] {
            let answer = beakr_sdk::text::one_line(&beakr.run(&format!("{ask} '{question}'")).ok());
            assert_eq!(answer.contains("may be partial"), warning.is_some(), "{ask} {question}: {answer}");
            assert_has(&answer, warning.unwrap_or_default());
        }
    }
}
