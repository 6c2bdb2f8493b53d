//! The workspace's layout: imports run one way, only the engine's store has SQL, and the runtimes and their emitters
//! know no API.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, UseTree};

type Words = Vec<String>;

/// One file: the names that it imports, the paths that it uses, and the types that it adds methods to.
#[derive(Default)]
struct Module {
    file: PathBuf,
    imports: BTreeMap<String, Words>,
    uses: Vec<Words>,
    extends: Words,
    /// Those of them to which it adds methods of their own, and not a trait's.
    inherent: Words,
}

struct Crate(BTreeMap<Words, Module>);

impl Crate {
    fn read(root: &Path) -> Self {
        let mut all = Self(BTreeMap::new());
        all.add(Words::new(), root, root.parent().unwrap());
        all
    }

    fn add(&mut self, path: Words, file: &Path, below: &Path) {
        let mut module = Module { file: file.into(), ..Module::default() };
        for item in syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap().items {
            match &item {
                Item::Mod(child) if child.ident == "tests" || child.content.is_some() => {}
                Item::Mod(child) => {
                    let (name, folder) = (child.ident.to_string(), below.join(child.ident.to_string()));
                    let file =
                        [folder.with_extension("rs"), folder.join("mod.rs")].into_iter().find(|file| file.exists());
                    file.into_iter()
                        .for_each(|file| self.add([&path[..], std::slice::from_ref(&name)].concat(), &file, &folder));
                }
                Item::Use(import) => flatten(&import.tree, Words::new(), &mut module.imports),
                _ => paths(item.to_token_stream(), &mut module.uses),
            }
            if let Item::Impl(block) = &item {
                let name = block.self_ty.to_token_stream().into_iter().next().map(|name| name.to_string());
                module.inherent.extend(name.clone().filter(|_| block.trait_.is_none()));
                module.extends.extend(name);
            }
        }
        self.0.insert(path, module);
    }

    /// The module that defines what `words` names in `from`, through any re-exports.
    fn owner(&self, from: &Words, words: &[String]) -> Option<Words> {
        let (first, rest) = words.split_first()?;
        let child = [&from[..], std::slice::from_ref(first)].concat();
        let inside = |module: Words| {
            self.owner(&module, rest)
                .or(Some([&module[..], rest].concat()).filter(|path| !rest.is_empty() && self.0.contains_key(path)))
                .or((!rest.is_empty()).then_some(module))
        };
        match first.as_str() {
            "crate" => inside(Words::new()),
            "self" => inside(from.clone()),
            "super" => inside(from.split_last()?.1.to_vec()),
            _ if self.0.contains_key(&child) && !rest.is_empty() => inside(child),
            _ => {
                let imported = self.0[from]
                    .imports
                    .get(first)
                    .filter(|path| path[0] != *first || path.len() > 1 && self.0.contains_key(&child))?;
                Some(self.owner(from, &[&imported[..], rest].concat()).unwrap_or_else(|| vec![OUTSIDE.into()]))
            }
        }
    }

    /// The files that each file imports from. One that extends another's type is part of that file.
    fn edges(&self) -> BTreeMap<&Words, BTreeSet<Words>> {
        let of = |(path, module): (&Words, &Module)| {
            let own: Vec<_> =
                module.extends.iter().filter_map(|name| self.owner(path, std::slice::from_ref(name))).collect();
            let used = module.uses.iter().filter_map(|words| self.owner(path, words));
            used.filter(|other| other != path && self.0.contains_key(other) && !own.contains(other)).collect()
        };
        self.0.iter().map(|entry| (entry.0, of(entry))).collect()
    }

    /// The shortest circle through each file that is in one.
    fn circles(&self) -> BTreeSet<BTreeSet<&Path>> {
        let edges = self.edges();
        let through = |start: &Words| {
            let (mut routes, mut seen) = (std::collections::VecDeque::from([vec![start.clone()]]), BTreeSet::new());
            while let Some(route) = routes.pop_front() {
                for next in &edges[route.last()?] {
                    if next == start {
                        return Some(route.iter().map(|path| self.0[path].file.as_path()).collect());
                    }
                    routes.extend(seen.insert(next).then(|| [&route[..], std::slice::from_ref(next)].concat()));
                }
            }
            None
        };
        self.0.keys().filter_map(through).collect()
    }
}

/// The modules of the engine. Each may use only those after it.
const ROOMS: &str = "engine backup export model http upkeep handlers conversations cards search shared grants pace \
    store stamps scratch macros fault";

impl Crate {
    /// Each file that uses an earlier one of `rooms`, or adds methods to another room's type. Those could be called from
    /// below with no import to show it.
    fn climbs(&self, rooms: &[&str]) -> BTreeSet<String> {
        let floor = |path: &Words| rooms.iter().position(|room| path.first().is_some_and(|first| first == room));
        let mut found = BTreeSet::new();
        for (path, module) in self.0.iter().filter(|(path, _)| !path.is_empty()) {
            let own = floor(path).unwrap_or_else(|| panic!("{} has no place among the rooms", module.file.display()));
            let room_of = |words: &[String]| floor(&self.owner(path, words)?);
            let used = module.uses.iter().filter_map(|words| room_of(words)).filter(|other| *other < own);
            let extended = module.inherent.iter().filter_map(|name| room_of(std::slice::from_ref(name)));
            let others = used.chain(extended.filter(|other| *other != own));
            found.extend(others.map(|other| format!("{} reaches into {}", path.join("::"), rooms[other])));
        }
        found
    }
}

/// Stands for the module of what another crate defines.
const OUTSIDE: &str = "::";

fn flatten(tree: &UseTree, mut path: Words, imports: &mut BTreeMap<String, Words>) {
    let (last, name) = match tree {
        UseTree::Path(step) => {
            path.push(step.ident.to_string());
            return flatten(&step.tree, path, imports);
        }
        UseTree::Group(group) => return group.items.iter().for_each(|tree| flatten(tree, path.clone(), imports)),
        UseTree::Glob(_) => return,
        UseTree::Name(last) => (&last.ident, None),
        UseTree::Rename(last) => (&last.ident, Some(last.rename.to_string())),
    };
    path.extend((last != "self").then(|| last.to_string()));
    imports.insert(name.unwrap_or_else(|| path.last().unwrap().clone()), path);
}

/// Each name and `a::b` path in the code, less fields, methods and the templates of generated code.
fn paths(tokens: TokenStream, found: &mut Vec<Words>) {
    let mut before = [String::new(), String::new()];
    for token in tokens {
        match &token {
            TokenTree::Group(_) if before == ["quote", "!"] => {}
            TokenTree::Group(group) => paths(group.stream(), found),
            TokenTree::Ident(name) if before == [":", ":"] => {
                found.last_mut().into_iter().for_each(|path| path.push(name.to_string()))
            }
            TokenTree::Ident(name) if before[1] != "." || before[0] == "." => found.push(vec![name.to_string()]),
            _ => {}
        }
        let text = if matches!(token, TokenTree::Group(_)) { String::new() } else { token.to_string() };
        before = [std::mem::take(&mut before[1]), text];
    }
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let manifest: toml::Value = toml::from_str(&fs::read_to_string(workspace().join("Cargo.toml")).unwrap()).unwrap();
    let members = manifest["workspace"]["members"].as_array().unwrap().iter().map(|member| member.as_str().unwrap());
    let roots =
        members.flat_map(|member| ["src/lib.rs", "src/main.rs"].map(|root| workspace().join(member).join(root)));
    let crates: Vec<_> = roots.filter(|root| root.exists()).map(|root| Crate::read(&root)).collect();
    let circles: Vec<_> = crates.iter().flat_map(Crate::circles).map(|files| format!("{files:?}")).collect();
    assert!(circles.is_empty(), "{}", circles.join("\n").replace(&*workspace().to_string_lossy(), ""));
}

#[test]
fn a_circle_is_seen_through_a_re_export_and_not_within_one_type() {
    let circles = |b: &str| {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in
            [("lib.rs", "mod a; mod b; pub use a::A;"), ("a.rs", "pub struct A(super::b::B);"), ("b.rs", b)]
        {
            fs::write(dir.path().join(name), text).unwrap();
        }
        Crate::read(&dir.path().join("lib.rs")).circles().len()
    };
    assert_eq!(circles("use crate::{A}; pub struct B(Box<A>);"), 1);
    assert_eq!(circles("use crate::A; pub struct B; impl A {}"), 0);
}

#[test]
fn the_engines_imports_run_one_way() {
    let rooms: Vec<_> = ROOMS.split(' ').collect();
    assert_eq!(Crate::read(&workspace().join("local/src/lib.rs")).climbs(&rooms), BTreeSet::new());
}

#[test]
fn a_climb_is_seen_in_an_import_and_in_a_method() {
    let climbs = |upper: &str, lower: &str| {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in [("lib.rs", "mod a; mod b; use a::A;"), ("a.rs", upper), ("b.rs", lower)] {
            fs::write(dir.path().join(name), text).unwrap();
        }
        Vec::from_iter(Crate::read(&dir.path().join("lib.rs")).climbs(&["a", "b"]))
    };
    assert_eq!(climbs("use crate::b::B; pub struct A(B); impl Clone for B {}", "pub struct B;"), [""; 0]);
    assert_eq!(climbs("pub struct A;", "use crate::A; pub struct B(A);"), ["b reaches into a"]);
    assert_eq!(climbs("use crate::b::B; impl B {}", "pub struct B;"), ["a reaches into b"]);
}

#[test]
fn only_the_engines_store_has_sql() {
    const SIGNS: [&str; 7] = ["rusqlite", "SELECT ", "INSERT ", "UPDATE ", "DELETE FROM", "PRAGMA ", " WHERE "];
    let engine = Crate::read(&workspace().join("local/src/lib.rs"));
    let has_sql = |module: &Module| {
        let text = fs::read_to_string(&module.file).unwrap();
        SIGNS.iter().any(|sign| text.contains(sign))
    };
    let with_sql = engine.0.iter().filter(|(_, module)| has_sql(module));
    let rooms: BTreeSet<_> = with_sql.map(|(path, _)| path.first().map_or("lib", String::as_str)).collect();
    assert_eq!(rooms, BTreeSet::from(["store"]));
}

#[test]
fn the_readers_and_the_encoder_know_no_database_and_no_other_crate_of_ours() {
    for folder in ["local/readers", "local/embed"] {
        let manifest = fs::read_to_string(workspace().join(folder).join("Cargo.toml")).unwrap();
        let (_, dependencies) = manifest.split_once("dependencies]").unwrap();
        assert!(!dependencies.contains("beakr") && !dependencies.contains("sqlite"), "{folder}");
    }
}

#[test]
fn the_runtimes_and_their_emitters_know_no_api() {
    // Their own crates are named after the project, and so is the program that writes the reference.
    const OWN: [&str; 8] = [
        "beakr_catalog",
        "beakr_model",
        "beakr_runtime",
        "beakr_cli_runtime",
        "beakr_mcp_runtime",
        "beakr-mcp-runtime",
        "beakr-runtime",
        "beakr-codegen",
    ];
    const WORDS: [&str; 8] = ["beakr", "project", "proposal", "knowledge", "door", "installation", "org_id", "/v1/"];
    let mut pending = Vec::from(
        [
            "sdk/catalog/src",
            "cli/runtime/src",
            "mcp/runtime/src",
            "codegen/model/src/catalog/commands",
            "codegen/src/emit/cli",
            "codegen/src/emit/mcp",
        ]
        .map(|dir| workspace().join(dir)),
    );
    let mut found = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let text =
                OWN.iter().fold(fs::read_to_string(&path).unwrap().to_lowercase(), |text, own| text.replace(own, ""));
            found.extend(
                text.lines()
                    .filter(|line| WORDS.iter().any(|word| line.contains(word)))
                    .map(|line| format!("{}: {line}", path.display())),
            );
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}
