//! What `upload` leaves out because git would. The test that needs git runs with `--ignored`.

use std::{collections::BTreeSet, env, path::PathBuf};

use beakr_tests::{ID, Mock, Sandbox, Store};

pub fn git() -> Option<PathBuf> {
    let name = format!("git{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file())
}

/// A machine whose folder `d` is a repository.
fn repository(config: &str) -> (Mock, Sandbox) {
    let mock = Mock::start();
    Store::on(&mock);
    let beakr = crate::sandbox().api(&mock).env("BEAKR_PROJECT_ID", ID).env("GIT_CONFIG_NOSYSTEM", "1");
    for (path, text) in
        [("HEAD", "ref: refs/heads/main\n"), ("objects/keep", ""), ("refs/keep", ""), ("config", config)]
    {
        beakr.write(format!("d/.git/{path}"), text);
    }
    (mock, beakr)
}

/// Makes these files in `folder`, and requires that exactly those in `sent` are uploaded.
#[track_caller]
fn check(beakr: &Sandbox, folder: &str, ignored: &[&str], sent: &[&str]) {
    ignored.iter().chain(sent).for_each(|path| _ = beakr.write(format!("{folder}/{path}"), "text"));
    let planned = beakr.run(&format!("upload {folder} --dry-run --jq .[].path")).ok();
    let planned: BTreeSet<_> = planned.lines().map(|path| path.split_once('/').unwrap().1).collect();
    assert_eq!(planned, sent.iter().copied().collect());
}

#[cfg(unix)]
#[test]
fn lines_that_git_tolerates_mean_what_they_mean_to_git() {
    let (_mock, beakr) = repository("");
    let lines = "build\\\nfoo{\n*.{md,txt}\n[abc\n[z-a]x\nlog[[:digit:]]\n[[:nope:]]y\n\\#note\n\\!bang\nspace\\ \n[]]b\n[!a-c]c\n\
                 [\\-x]d\n**/deep/**\ntrail  \n";
    beakr.write("d/.gitignore", [lines.as_bytes(), b"# caf\xe9\nlast\n"].concat());
    let ignored =
        ["foo{", "a.{md,txt}", "zx", "log7", "#note", "!bang", "space ", "]b", "dc", "-d", "x/deep/a", "trail", "last"];
    check(&beakr, "d", &ignored, &["build", "a.md", "[abc", "bx", "logs", "ny", "space", "bc", "ad", "deep"]);
}

#[test]
fn the_repository_and_the_user_have_their_own_ignore_files() {
    let (_mock, beakr) = repository("[core]\n\tignoreCase = true\n");
    beakr.write("d/.git/info/exclude", "private/\n!wanted.bak\n");
    beakr.write(beakr.home(".config/git/ignore"), "*.bak\n");
    beakr.write("d/.gitignore", "*.LOG\n!private.bak\n");
    check(&beakr, "d", &["Private/a.md", "s/a.bak", "s/b.log"], &["a.md", "s/wanted.bak", "private.bak"]);
    check(&beakr, "d/s", &["a.bak", "b.log"], &["wanted.bak"]);
}

#[test]
fn the_ignore_file_that_a_configuration_names_is_used() {
    let (_mock, beakr) = repository("");
    beakr.write(beakr.home(".gitconfig"), "[user]\nname = A\n[includeIf \"gitdir:work/\"]\n  path = more.inc ; mine\n");
    beakr.write(beakr.home("more.inc"), "[Core] ExcludesFile = \"~/my ignore\" # here\n");
    beakr.write(beakr.home("my ignore"), "secret.md\n");
    beakr.write(beakr.home(".config/git/ignore"), "a.md\n");
    check(&beakr, "d", &["secret.md"], &["a.md", "other.md"]);
}

#[test]
fn a_linked_work_tree_and_a_repository_further_down_keep_their_rules() {
    let (_mock, beakr) = repository("");
    beakr.write("d/.git/info/exclude", "secret.md\n");
    for (name, text) in [("commondir", "../..\n"), ("HEAD", "ref: refs/heads/w\n")] {
        beakr.write(format!("d/.git/worktrees/w/{name}"), text);
    }
    beakr.write("w/.git", "gitdir: ../d/.git/worktrees/w\n");
    check(&beakr, "w", &["secret.md"], &["a.md"]);
    beakr.write("d/secret.md", "text");
    assert_eq!(beakr.run("upload . --dry-run --jq .[].path").ok(), "work/w/a.md\n");
}

#[test]
fn an_include_may_depend_on_a_remote_or_a_branch() {
    for condition in ["hasconfig:remote.*.url:https://example.com/firm/**", "onbranch:main"] {
        let (_mock, beakr) = repository("[remote \"origin\"]\nurl = https://example.com/firm/site.git\n");
        beakr.write(beakr.home(".gitconfig"), format!("[includeIf \"{condition}\"]\npath = firm.inc\n"));
        beakr.write(beakr.home("firm.inc"), "[core]\nexcludesFile = ~/firm\n");
        beakr.write(beakr.home("firm"), "pay.md\n");
        check(&beakr, "d", &["pay.md"], &["a.md"]);
    }
}

#[cfg(unix)]
#[test]
fn an_include_may_name_the_repository_through_a_link() {
    let (_mock, beakr) = repository("");
    std::os::unix::fs::symlink(beakr.path(""), beakr.home("firm")).unwrap();
    beakr.write(beakr.home(".gitconfig"), "[includeIf \"gitdir:~/firm/\"]\npath = firm.inc\n");
    beakr.write(beakr.home("firm.inc"), "[core]\nexcludesFile = ~/ignore\n");
    beakr.write(beakr.home("ignore"), "pay.md\n");
    check(&beakr, "d", &["pay.md"], &["a.md"]);
}

#[test]
fn gits_rules_end_at_a_nested_repository_and_ours_go_on() {
    let (_mock, beakr) = repository("");
    beakr.write("d/.gitignore", "*.log\n");
    beakr.write("d/.beakrignore", "*.{tmp,csv}\r");
    beakr.write("d/inner/.git/HEAD", "ref: refs/heads/main\n");
    check(&beakr, "d", &["a.log", "inner/a.csv"], &["inner/a.log"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs git"]
fn random_rules_leave_out_what_git_says() {
    const NAMES: [&str; 7] = ["a", "b", "A", "a.md", "b.log", "a b", "[a]"];
    const PIECES: [&str; 14] =
        ["a", "b", "A", "*", "**", "?", "[ab]", "[!a]", "[[:upper:]]", ".md", ".log", "\\ ", "\\[", "{a,b}"];
    let git = git().expect("git is installed");
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (_mock, beakr) = repository(if random.bool() { "[core]\nignoreCase = true\n" } else { "" });
        let mut files = BTreeSet::new();
        for _ in 0..25 {
            let folders: String =
                (0..random.usize(..3)).map(|_| format!("{}/", random.choice(&NAMES[..3]).unwrap())).collect();
            files.insert(format!("{folders}{}", random.choice(&NAMES[3..]).unwrap()));
        }
        files.iter().for_each(|path| _ = beakr.write(format!("d/{path}"), "text"));
        let is_nested = random.bool();
        if is_nested {
            ["HEAD", "objects/keep", "refs/keep"]
                .iter()
                .for_each(|it| _ = beakr.write(format!("d/b/.git/{it}"), "ref: refs/heads/main\n"));
        }
        let lists = ["d/.gitignore", "d/a/.gitignore", "d/b/.gitignore", "d/b/a/.gitignore", "d/.git/info/exclude"];
        for path in lists.map(|path| beakr.path(path)).into_iter().chain([beakr.home(".config/git/ignore")]) {
            let mut lines = String::new();
            for _ in 0..random.usize(..4) {
                let mut name = |_| (0..random.usize(1..3)).map(|_| random.choice(PIECES).unwrap()).collect::<String>();
                let names: Vec<_> = (0..1 + lines.len() % 3).map(&mut name).collect();
                let [start, end] =
                    [["", "", "/", "!", "!/"], ["", "", "/", "  ", "\r"]].map(|it| random.choice(it).unwrap());
                lines += &format!("{start}{}{end}\n", names.join("/"));
            }
            beakr.write(path, lines);
        }
        let ignores = |folder: &str, path: &str| {
            let mut ask = beakr.program(&git);
            let status = ask.current_dir(beakr.path(folder)).args(["check-ignore", "-q", "--", path]).status().unwrap();
            assert!(matches!(status.code(), Some(0 | 1)));
            status.success()
        };
        files.retain(|path| match path.strip_prefix("b/").filter(|_| is_nested) {
            Some(inner) => !ignores("d", "b") && !ignores("d/b", inner),
            None => !ignores("d", path),
        });
        let planned = beakr.run("upload d --dry-run --jq .[].path").stdout;
        assert_eq!(planned.lines().map(|path| path[2..].to_owned()).collect::<BTreeSet<_>>(), files, "seed {seed}");
    }
}
