//! What no longer holds ranks below what took its place, and says so wherever it is quoted.

use super::{
    recall::{bound, recalled},
    *,
};

const OLD: &str = "# 1. Use MySQL\n\n## Status\n\nAccepted\n\n## Decision\n\nThe orders database is MySQL. Each orders database is backed up.\n";
const NEW: &str = "# 2. Move to Postgres\n\nDate: 2026-03-01\n\n## Status\n\nAccepted\n\nSupersedes [1. Use MySQL](0001-mysql.md)\n\n\
    ## Decision\n\nFrom now on we keep orders in Postgres, a database that the team knows well.\n";

/// The label of each file that holds the word `zebra`.
fn labels(beakr: &Sandbox, paths: &[String]) -> Vec<String> {
    let Server { api, .. } = &Server::start(beakr);
    let label = |path: &String| {
        let found = api.ok(DOCUMENTS, json!({"command": "search", "arguments": {"query": "zebra", "document": path}}));
        assert_eq!(found["results"].as_array().unwrap().len(), 1, "{path}");
        found["results"][0]["passages"][0]["outdated"].as_str().unwrap_or_default().to_owned()
    };
    paths.iter().map(label).collect()
}

#[test]
fn a_status_is_read_as_people_write_it() {
    const BY: &str = "superseded by 0002-new.md";
    let own = [
        ("---\nstatus: superseded by ADR-0002\n---\n# Old", BY),
        ("\u{feff}---\r\nStatus: \"Superseded\"\r\nsuperseded_by: 0002\r\n---\r\n# Old", BY),
        ("---\nsuperseded-by: [ADR-2](0002-new.md)\n---\n# Old", BY),
        ("---\nsupersededBy:\n  - \"[[Fresh start]]\"\n---\n# Old", BY),
        ("+++\nstatus = \"deprecated\"\n+++\n# Old", "deprecated"),
        ("---\ndeprecated: true\n---\n# Old", "deprecated"),
        ("# Old\n\n* Status: superseded by [ADR-0002](./0002-new.md)\n* Date: 2020-01-01", BY),
        ("# Old\n\n**Status:** SUPERSEDED by ADR 2 on 2024-03-01", BY),
        ("# Old\n\n**Status**: ⚠️ Deprecated", "deprecated"),
        ("# Old\n\n## Status\n\nAccepted\n\nSuperceded by [2. New](0002-new.md)", BY),
        ("# Old\n\n## STATUS\n\n~~Accepted~~ Superseded by\n[the new one][new]\n\n[new]: 0002-new.md", BY),
        ("# Old\n\n## Status\n\nAccepted, later superseded by ADR-2.", BY),
        ("# Old\n\n| Field | Value |\n|---|---|\n| Status | Superseded |\n| Superseded by | ADR-002 |", BY),
        ("# Old\n\n> This decision has been superseded by [[0002-new]].", BY),
        ("# Old\n\nStatus: Superseded by ADR-99", "superseded by ADR-99"),
        ("# Old\n\n## Status\n\nRejected", "rejected"),
        ("---\nstatus: accepted\nsuperseded_by: null\nsupersedes: []\ndeprecated: false\n---\n# Old", ""),
        ("# Old\n\nStatus: Accepted\nSuperseded by: N/A", ""),
        ("# Old\n\nStatus: proposed | accepted | deprecated | superseded by [ADR-2](0002-new.md)", ""),
        ("# Old\n\n## Status\n\nAccepted. Partially superseded by ADR-2.", ""),
        ("# Old\n\n## Status\n\nNot deprecated.", ""),
        ("# Old\n\n## Status\n\n- [x] Accepted\n- [ ] Superseded", ""),
        ("# Old\n\n```yaml\nstatus: deprecated\n```", ""),
        ("# Old\n\nStatus: Deprecated since the move", "deprecated"),
        ("# API\n\n## Status\n\nRejected requests give 403.", ""),
        ("# Archive\n\nSuperseded papers are kept here.", ""),
        ("# Orders\n\n## Status\n\n- Draft: not sent\n- Approved: paid\n- Rejected: not paid", ""),
        ("# Flags\n\nAll of them.\n\n## --fast\n\nStatus: deprecated", ""),
        ("# Log\n\n## One\n\n### Status\n\nDeprecated\n\n## Two\n\n### Status\n\nAccepted", ""),
    ];
    let by_another = [
        ("---\nsupersedes: [0001]\ndate: 2026-03-01\n---\n# New", "superseded by 0002-new.md of 2026-03-01"),
        ("---\nsupersedes:\n- 0001-old.md\n---\n# New", BY),
        ("# New\n\n**Supersedes:** ADR-7 and ADR-1", BY),
        ("# New\n\nStatus: Accepted (supersedes [Old](0001-old.md))", BY),
        ("# New\n\nStatus: Proposed\nSupersedes: ADR-1", ""),
        ("# New\n\nSupersedes ADR-7, 1 May 2024", ""),
    ];
    let own = own.map(|(old, label)| (old, "---\naliases: [Fresh start]\n---\n# New", label));
    let cases: Vec<_> = own.into_iter().chain(by_another.map(|(new, label)| ("# Old", new, label))).collect();
    let (beakr, mut paths) = (machine(), Vec::new());
    for (at, (old, new, _)) in cases.iter().enumerate() {
        paths.push(format!("in/{at}/0001-old.md"));
        beakr.write(&paths[at], format!("{old}\n\n## Decision\n\nA zebra.\n"));
        beakr.write(format!("in/{at}/0002-new.md"), format!("{new}\n\n## Decision\n\nA horse.\n"));
    }
    beakr.run("upload in").ok();
    let found = labels(&beakr, &paths).into_iter().enumerate().map(|(at, it)| it.replace(&format!("in/{at}/"), ""));
    let wrong: Vec<_> = found.zip(cases).filter(|(found, (.., label))| found != label).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn it_ranks_below_its_successor_and_is_labelled_until_that_goes() {
    let beakr = bound();
    beakr.write("adr/0001-mysql.md", OLD);
    beakr.write("adr/0002-postgres.md", NEW);
    beakr.run("sync adr").ok();
    let label = "superseded by adr/0002-postgres.md of 2026-03-01";
    let asks = ["research", "search", "ctx", "documents search", "kb sections", "kb search", "context -q"];
    let for_people = ["research --output human", "search --output human", "documents search --output human"];
    let told = asks.iter().chain(&for_people).map(|ask| beakr.run(&format!("{ask} 'orders database'")).ok());
    for answer in told.chain([recalled(&beakr, "which is the orders database?")]) {
        assert_has(&answer, label);
        assert!(answer.find("in Postgres").unwrap() < answer.find("is MySQL").unwrap(), "{answer}");
    }
    for read in ["documents read adr/0001-mysql.md", "documents grep backed", "kb cat '1. Use MySQL'", "kb grep backed"]
    {
        let run = beakr.run(read);
        assert_has(&format!("{}{}", run.stdout, run.stderr), label);
    }
    assert_eq!(beakr.run("research 'what is backed up?' --jq .confidence").ok().trim(), "medium");

    std::fs::remove_file(beakr.path("adr/0002-postgres.md")).unwrap();
    beakr.run("sync --yes").ok();
    assert!(!beakr.run("research 'orders database'").ok().contains("superseded"));
    beakr.write("adr/0002-postgres.md", NEW);
    beakr.write("adr/0003-sqlite.md", "# 3. SQLite\n\nSupersedes ADR-2\n\n## Decision\n\nOrders fit in one file.\n");
    beakr.run("sync --yes").ok();
    let order = beakr.run("documents search 'orders database' --jq .results[].filename").ok();
    assert_eq!(order, "0003-sqlite.md\n0002-postgres.md\n0001-mysql.md\n");
}

#[test]
fn what_is_only_proposed_says_so_and_is_not_sure() {
    let beakr = machine();
    beakr.write(
        "adr/0001-logs.md",
        "# Logs\n\nStatus: Proposed\n\n## Decision\n\nAudit logs are retained for 10 years.\n",
    );
    beakr.run("upload adr").ok();
    let answer = beakr.run("research 'How long are audit logs retained?' --json").json();
    assert_has(text(&answer["text"]), "[only proposed]");
    assert_eq!(answer["confidence"], "medium");
}

#[test]
fn a_successor_is_quoted_by_its_decision_and_not_by_its_status() {
    let beakr = machine();
    beakr.write("adr/0001-ci.md", "# CI\n\nStatus: Superseded by ADR-2\n\n## Decision\n\nThe CI server is Jenkins.\n");
    beakr.write("adr/0002-ci.md", "# CI\n\n## Status\n\nAccepted\n\n## Decision\n\nWe build with GitHub Actions.\n");
    beakr.run("upload adr").ok();
    let first = beakr.run("research 'What is the CI server?' --jq '.citations[0].evidence.excerpt'").ok();
    assert_eq!(first, "We build with GitHub Actions.\n");
}
