//! What help and completion know of the engine in use.

use crate::sandbox;

#[test]
fn completion_offers_projects_pages_and_paths() {
    let beakr = sandbox().local();
    beakr.write("notes.md", "# Notes\n\nThe launch is in May.\n");
    beakr.write("$(odd).md", "Odd.\n");
    for line in [
        "projects create Research",
        "upload . -P Research --wait",
        "kb propose create -t 'Launch plan' -c May -P Research --accept --yes",
    ] {
        beakr.run(line).ok();
    }
    let offered = |line: &str| {
        let mut asking = beakr.command("-- beakr");
        asking.env("_CLAP_COMPLETE_INDEX", line.split(' ').count().to_string());
        let output = asking.args(line.split(' ')).env("_BEAKR_COMPLETING", "bash").output().unwrap();
        String::from_utf8(output.stdout)
            .unwrap()
            .lines()
            .filter(|line| !line.starts_with('-'))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(offered("kb ls -P Res"), "research");
    assert_eq!(offered("kb cat -P research la"), r"Launch\ plan");
    assert_eq!(offered("documents read -P research "), "work/notes.md");
}

#[test]
fn help_marks_what_the_local_engine_does_not_serve() {
    let beakr = sandbox();
    let marked = |line: &str, word: &str| {
        let help = beakr.run(line).ok();
        let entry = help.lines().find(|entry| entry.trim_start_matches([' ', '-', '`']).starts_with(word));
        entry.unwrap().contains("[needs a server]")
    };
    assert!(marked("--local --help", "interviews") && marked("help interviews --local", "link"));
    assert!(marked("help --agent --local", "interviews link create"));
    assert!(!marked("--help", "interviews") && !marked("--local --help", "upload") && !marked("--local --help", "man"));
}

#[test]
fn every_hint_in_the_source_names_a_real_command() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut pending: Vec<_> = ["agents/src", "cli/src", "cli/commands", "local/src", "mcp/src", "sdk/src", "web/src"]
        .map(|it| root.join(it))
        .into();
    let mut hints = std::collections::BTreeSet::new();
    while let Some(path) = pending.pop() {
        pending.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        for after in std::fs::read_to_string(&path).unwrap_or_default().split("`beakr ").skip(1) {
            let words = after.split('`').next().unwrap().split(' ');
            let is_name = |word: &&str| {
                word.starts_with(|c: char| c.is_ascii_lowercase())
                    && word.bytes().all(|c| c.is_ascii_lowercase() || c == b'-')
            };
            hints.insert(words.take_while(is_name).collect::<Vec<_>>().join(" "));
        }
    }
    assert!(hints.len() > 30, "{hints:?}");
    let beakr = crate::sandbox();
    hints.retain(|hint| !hint.starts_with("codex") && beakr.run(&format!("{hint} --help")).code != 0);
    assert!(hints.is_empty(), "{hints:?}");
}
