//! A command declaration that no longer fits the contract is refused, by file and name.

use beakr_codegen::{emit::cli::Cli, snapshot::Snapshot};

const SOUND: &str = r#"
[[command]]
path = "make"
operation = "projects.create"
examples = ["make Launch"]
args = [{ field = "name", positional = true }, { field = "tags", flag = "tag", short = "t" }, "description"]
"#;

#[test]
fn a_declaration_is_held_to_the_contract() {
    let api = Snapshot::load(beakr_contract::dir()).unwrap().api().unwrap();
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("command-declarations");
    std::fs::create_dir_all(&folder).unwrap();
    let load = |text: &str| {
        std::fs::write(folder.join("mine.toml"), text).unwrap();
        Cli::load(&api, &folder)
    };
    let make = load(SOUND).unwrap().commands.into_iter().find(|command| command.path == "make").unwrap();
    assert_eq!((&*make.about, make.args[1].many), ("Create a project", Some(true)));

    let faults = [
        ("projects.create", "projects.make", "`make`: the contract has no operation projects.make"),
        (r#""description""#, r#""summary""#, "`make`: its operation has no input `summary`"),
        (r#"{ field = "name", positional = true },"#, "", "`make`: it omits the required input `name`"),
        (r#"flag = "tag""#, r#"flag = "description""#, "`make`: --description collides with another flag"),
        (r#"short = "t""#, r#"short = "j""#, "`make`: -j collides with another flag"),
        (r#"short = "t""#, r#"conflicts = ["gone"]"#, "`make`: it has no flag `gone`"),
        ("examples =", "merges = \"projects.read\"\nexamples =", "`make`: the contract has no operation projects.read"),
        ("examples =", "columns = [{ heading = \"a\" }]\nexamples =", "`make`: unknown field `heading`"),
        (r#"path = "make""#, r#"path = "new make""#, "`new make`: its group is not declared"),
        (r#"path = "make""#, r#"path = "api""#, "`api`: another command or group has this path"),
    ];
    for (from, to, problem) in faults {
        let error = load(&SOUND.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(&format!("mine.toml: {problem}")), "{error}");
    }
}
