//! An emitted crate's `Cargo.toml`. One that is there already is its maintainer's, and only gains what it lacks.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, value};

use super::vendor::{FOLDER, Owner, RUNTIMES};
use crate::{Error, Result, emit::sdk::Features};

const FIRST_VERSION: &str = "0.1.0";
/// Under `package.metadata`, for the overlays and names that were given to `emit`.
const INPUTS: &str = "beakr-codegen";
const MAIN: &str = "src/cli/main.rs";

pub struct Manifest(DocumentMut);

impl Manifest {
    pub fn read(dir: &Path) -> Result<Option<Self>> {
        let path = dir.join("Cargo.toml");
        match fs::read_to_string(&path) {
            Ok(text) => {
                text.parse().map(|document| Some(Self(document))).map_err(|cause| Error::at(path.display(), cause))
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::at(path.display(), cause)),
        }
    }

    /// With no `runtime` folder to point at, the crate gets a copy.
    pub fn new(name: &str, title: &str, runtime: Option<&Path>, member: bool) -> Result<Self> {
        let found = |dir: &Path| {
            let real = dir.canonicalize().ok().filter(|dir| dir.join("Cargo.toml").is_file());
            real.ok_or_else(|| Error::at(dir.display(), "is not a crate. To fix: give --runtime DIR"))
        };
        let runtime =
            runtime.map(found).transpose()?.map_or(format!("{FOLDER}/sdk"), |dir| dir.to_string_lossy().into());
        // A client waits for the network, so it is built for size, which is quicker to compile and to load.
        let own = if member {
            ""
        } else {
            "\n[workspace]\n\n[profile.release]\nlto = \"off\"\nopt-level = \"s\"\nstrip = true\n"
        };
        let text = format!(
            "[package]\nname = \"{name}\"\nversion = \"{FIRST_VERSION}\"\nedition = \"2024\"\ndescription = {}\n\
             exclude = [\"/.github\", \"/snapshots\"]\n\n\
             [lib]\ndoctest = false\n\n[dependencies]\nbeakr-runtime = {{ path = {} }}\n{own}",
            toml::Value::from(format!("A client for {title}")),
            toml::Value::from(runtime)
        );
        Ok(Self(text.parse().expect("the name has been checked, and the rest is quoted")))
    }

    fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().try_fold(self.0.as_item(), |item, key| item.get(key))?.as_str()
    }

    pub fn name(&self) -> Option<&str> {
        self.text(&["package", "name"])
    }

    pub fn version(&self) -> &str {
        self.text(&["package", "version"]).unwrap_or(FIRST_VERSION)
    }

    pub fn is_root(&self) -> bool {
        self.0.contains_key("workspace")
    }

    /// The paths of its overlays, and of its names.
    pub fn inputs(&self) -> (Vec<String>, Option<String>) {
        let overlays =
            ["package", "metadata", INPUTS, "overlays"].iter().try_fold(self.0.as_item(), |it, key| it.get(key));
        let overlays = overlays.and_then(Item::as_array).into_iter().flatten().filter_map(|path| path.as_str());
        (overlays.map(Into::into).collect(), self.text(&["package", "metadata", INPUTS, "names"]).map(Into::into))
    }

    pub fn set_inputs(&mut self, overlays: &[String], names: Option<String>) {
        if self.inputs() == (overlays.to_vec(), names.clone()) {
            return;
        }
        let mut inputs = Table::from_iter(names.map(|path| ("names", path)));
        inputs.extend((!overlays.is_empty()).then(|| ("overlays", Array::from_iter(overlays))));
        let mut metadata = Table::new();
        metadata.set_implicit(true);
        self.0["package"]["metadata"].or_insert(Item::Table(metadata))[INPUTS] = Item::Table(inputs);
    }

    /// Points at the copies of the runtimes by the names and the version that they have.
    pub fn name_copies(&mut self, owner: Owner<'_>) {
        for runtime in &RUNTIMES {
            let path = self.text(&["dependencies", runtime.name, "path"]);
            if path.is_some_and(|path| Path::new(path) == Path::new(FOLDER).join(runtime.folder)) {
                for (key, text) in [("package", runtime.package(owner)), ("version", owner.version.into())] {
                    if self.text(&["dependencies", runtime.name, key]) != Some(&text) {
                        self.0["dependencies"][runtime.name][key] = value(text);
                        self.0["dependencies"][runtime.name]
                            .as_inline_table_mut()
                            .into_iter()
                            .for_each(InlineTable::fmt);
                    }
                }
            }
        }
    }

    /// What Rust code calls the library.
    pub fn library(&self) -> Option<String> {
        Some(self.text(&["lib", "name"]).or(self.name())?.replace('-', "_"))
    }

    /// The name of its program, if it has one.
    pub fn program(&self) -> Option<&str> {
        self.0.get("bin")?.as_array_of_tables()?.iter().find(|bin| is_ours(bin))?.get("name")?.as_str()
    }

    pub fn is_vendored(&self) -> bool {
        self.runtime() == Some(Path::new(FOLDER).join("sdk"))
    }

    fn runtime(&self) -> Option<PathBuf> {
        self.text(&["dependencies", "beakr-runtime", "path"]).map(Into::into)
    }

    /// Adds the program, behind the feature `cli`, with the runtimes that lie beside the SDK's.
    pub fn add_program(&mut self, name: &str) -> Result<()> {
        let (is_vendored, runtime) = (self.is_vendored(), self.runtime());
        for surface in ["cli", "mcp"] {
            let beside = |sdk: &PathBuf| Some(sdk.parent()?.parent()?.join(surface).join("runtime"));
            let path = if is_vendored {
                Some(format!("{FOLDER}/{surface}").into())
            } else {
                runtime.as_ref().and_then(beside)
            };
            let dependency = &mut self.0["dependencies"][&format!("beakr-{surface}-runtime")];
            if dependency.is_none() {
                let fix = "does not take beakr-runtime from a folder. To fix: add the other two runtimes yourself, as optional";
                let mut table = InlineTable::new();
                table.insert(
                    "path",
                    path.ok_or_else(|| Error::at("Cargo.toml", fix))?.to_string_lossy().as_ref().into(),
                );
                table.insert("optional", true.into());
                *dependency = value(table);
            }
        }
        let feature = Array::from_iter(["dep:beakr-cli-runtime", "dep:beakr-mcp-runtime"]);
        self.0["features"].or_insert(Item::Table(Table::new()))["cli"].or_insert(value(feature));
        let bins = self.0["bin"].or_insert(Item::ArrayOfTables(ArrayOfTables::new())).as_array_of_tables_mut();
        let bins = bins.ok_or_else(|| Error::at("Cargo.toml", "its `bin` is not written as [[bin]] tables"))?;
        if !bins.iter().any(is_ours) {
            let features = value(Array::from_iter(["cli"]));
            bins.push(Table::from_iter([
                ("name", value(name)),
                ("path", value(MAIN)),
                ("required-features", features),
            ]));
        }
        for bin in bins.iter_mut().filter(|bin| is_ours(bin) && bin.get("name").and_then(Item::as_str) != Some(name)) {
            bin["name"] = value(name);
        }
        Ok(())
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.0.get("features").is_some_and(|features| features.get(name).is_some())
    }

    /// Declares the areas' features. One whose area is gone stays, as other crates may name it.
    pub fn add_areas(&mut self, areas: &Features) -> Result<()> {
        let has_program = self.program().is_some();
        let features = self.0["features"].or_insert(Item::Table(Table::new()));
        let malformed = || Error::at("Cargo.toml", "its `features` is not a table of lists");
        let features = features.as_table_like_mut().ok_or_else(malformed)?;
        // A program runs from the catalog, and the types of a large API take many times as long to compile as it does.
        features.entry("default").or_insert(value(Array::from_iter((!has_program).then_some(Features::ALL))));
        let mut enable = |feature: &str, other: Option<&str>| {
            let list = features.entry(feature).or_insert(value(Array::new())).as_array_mut().ok_or_else(malformed)?;
            let missing = other.filter(|other| list.iter().all(|it| it.as_str() != Some(other)));
            missing.into_iter().for_each(|other| list.push(other));
            Ok(())
        };
        areas.names().into_iter().try_for_each(|name| enable(Features::ALL, Some(name)).and(enable(name, None)))
    }

    pub fn into_text(self) -> String {
        self.0.to_string()
    }
}

fn is_ours(bin: &Table) -> bool {
    bin.get("path").and_then(Item::as_str) == Some(MAIN)
}
