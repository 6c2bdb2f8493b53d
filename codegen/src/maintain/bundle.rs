//! Makes one document of several files.
//!
//! What the root names in its own structure (a path, an operation, a component) is put in its place, so that it keeps
//! its name and an overlay finds it there. Anything else is copied under [`BUNDLED`].

use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use url::Url;

use super::fetch::{Fetch, describe};
use crate::{
    Error, Result,
    read::{BUNDLED, pointer_segment},
};

const MAX_FILES: usize = 20_000;
/// How often a reference may lead straight to another.
const MAX_STEPS: usize = 32;
/// The root's own structure, and how many levels of names each part has.
const STRUCTURE: [(&str, usize); 8] = [
    ("info", 0),
    ("tags", 0),
    ("servers", 0),
    ("components", 2),
    ("definitions", 1),
    ("securityDefinitions", 1),
    ("paths", 2),
    ("webhooks", 2),
];

/// Brings into `document`, which was read from `root`, all that it refers to. Gives what could not be read.
pub(super) fn apply(document: &mut Value, root: &Url, fetch: Fetch<'_>) -> Vec<String> {
    let mut bundle = Bundle {
        fetch,
        root: root.clone(),
        files: HashMap::new(),
        homes: HashMap::new(),
        names: HashSet::new(),
        pending: Vec::new(),
        warnings: Vec::new(),
    };
    let mut spread = false;
    references(document, false, &mut |reference| spread |= !reference.starts_with('#'));
    if !spread || !document.is_object() {
        return Vec::new();
    }
    // A copy, for what the root refers to within itself from a place that is being replaced.
    make_absolute(document, root);
    bundle.files.insert(root.clone(), Some(document.clone()));
    for (key, levels) in STRUCTURE {
        document.get_mut(key).into_iter().for_each(|part| bundle.hoist(part, &format!("/{key}"), levels));
    }
    references(document, false, &mut |reference| bundle.localise(reference));
    let mut copies = Map::new();
    while let Some((name, mut copy)) = bundle.pending.pop() {
        references(&mut copy, false, &mut |reference| bundle.localise(reference));
        copies.insert(name, copy);
    }
    document[BUNDLED] = copies.into();
    bundle.warnings
}

struct Bundle<'a> {
    fetch: Fetch<'a>,
    root: Url,
    /// `None` for one that cannot be read.
    files: HashMap<Url, Option<Value>>,
    /// Where each file and pointer now stands in the document.
    homes: HashMap<(Url, String), String>,
    names: HashSet<String>,
    pending: Vec<(String, Value)>,
    warnings: Vec<String>,
}

impl Bundle<'_> {
    fn hoist(&mut self, value: &mut Value, at: &str, levels: usize) {
        for _ in 0..MAX_STEPS {
            let place = value["$ref"].as_str().and_then(split).filter(|(file, _)| *file != self.root);
            // Two names for one schema stay one type.
            let is_named = at.starts_with("/components/") || at.starts_with("/definitions/");
            let place = place.filter(|place| !is_named || !self.homes.contains_key(place));
            let Some((target, place)) = place.and_then(|place| Some((self.target(&place)?, place))) else { break };
            self.homes.entry(place).or_insert(at.into());
            let beside = std::mem::replace(value, target);
            if let (Value::Object(fields), Value::Object(beside)) = (&mut *value, beside) {
                fields.extend(beside.into_iter().filter(|(key, _)| key != "$ref"));
            }
        }
        for (key, inner) in value.as_object_mut().into_iter().flatten().filter(|_| levels > 0) {
            self.hoist(inner, &format!("{at}/{}", pointer_segment(key)), levels - 1);
        }
    }

    fn localise(&mut self, reference: &mut String) {
        let Some(place @ (file, pointer)) = &split(reference) else { return };
        let ends = pointer.match_indices('/').map(|(end, _)| end).chain([pointer.len()]);
        let housed = |end: usize| {
            Some(format!("{}{}", self.homes.get(&(file.clone(), pointer[..end].into()))?, &pointer[end..]))
        };
        let home = if *file == self.root { Some(pointer.clone()) } else { ends.rev().find_map(housed) };
        // A part of a copied file is a thing of its own, with its own name.
        let home = home.filter(|home| !home.starts_with(&format!("/{BUNDLED}/")) || self.homes.contains_key(place));
        let home = home.or_else(|| {
            let copy = self.target(place)?;
            let stem = file.path().rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
            let name = pointer.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or(stem);
            let mut name = name.replace(|c: char| !c.is_alphanumeric(), " ");
            while !self.names.insert(name.clone()) {
                name.push(' ');
            }
            let home = format!("/{BUNDLED}/{name}");
            self.homes.insert(place.clone(), home.clone());
            self.pending.push((name, copy));
            Some(home)
        });
        *reference =
            home.map_or_else(|| format!("{}#{pointer}", shown(file)), |it| format!("#{}", it.replace('%', "%25")));
    }

    fn target(&mut self, (file, pointer): &(Url, String)) -> Option<Value> {
        if !self.files.contains_key(file) {
            let content = self.read(file).map_err(|fault| self.warnings.push(fault.to_string())).ok();
            self.files.insert(file.clone(), content);
        }
        let found = self.files[file].as_ref()?.pointer(pointer).cloned();
        if found.is_none() {
            self.warnings.push(format!("{}: has nothing at #{pointer}", shown(file)));
        }
        found
    }

    /// A file leads only to files, and an address only to its own host: a document reaches nothing on its own say.
    fn read(&self, file: &Url) -> Result<Value> {
        let location = match file.to_file_path() {
            _ if self.files.len() > MAX_FILES => Err(format!("is past the limit of {MAX_FILES} files")),
            Ok(path) if self.root.scheme() == "file" && file.scheme() == "file" => Ok(path.display().to_string()),
            _ if file.origin() == self.root.origin() => Ok(file.to_string()),
            _ => Err("is not read, as it lies outside the document's own place. To fix: save it beside the document, \
                      and refer to that copy"
                .into()),
        };
        let mut content = (self.fetch)(&location.map_err(|problem| Error::at(shown(file), problem))?)?;
        make_absolute(&mut content.value, content.address.as_ref().unwrap_or(file));
        Ok(content.value)
    }
}

fn shown(file: &Url) -> String {
    if file.scheme() == "file" {
        file.path().rsplit('/').next().unwrap_or_default().into()
    } else {
        describe(file.as_str())
    }
}

fn make_absolute(content: &mut Value, file: &Url) {
    references(content, false, &mut |reference| {
        if let Ok(absolute) = file.join(reference) {
            *reference = absolute.into();
        }
    });
}

/// The file and JSON pointer of an absolute reference.
fn split(reference: &str) -> Option<(Url, String)> {
    let mut file = Url::parse(reference).ok()?;
    let pointer = percent_decode_str(file.fragment().unwrap_or_default()).decode_utf8_lossy().into();
    file.set_fragment(None);
    Some((file, pointer))
}

/// Visits each `$ref`, and each reference in a discriminator's mapping. Where `keys_are_names`, none is a keyword.
fn references(value: &mut Value, keys_are_names: bool, visit: &mut dyn FnMut(&mut String)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| references(item, false, visit)),
        Value::Object(fields) => {
            for (key, value) in fields {
                match (key.as_str(), value) {
                    ("$ref", Value::String(reference)) => visit(reference),
                    (_, value) if keys_are_names => references(value, false, visit),
                    ("example" | "examples" | "x-codeSamples" | "x-code-samples", _) => {}
                    ("discriminator", value) if value["propertyName"].is_string() => {
                        let mapping = value.get_mut("mapping").and_then(Value::as_object_mut);
                        for target in mapping.into_iter().flat_map(|mapping| mapping.values_mut()) {
                            let is_file = |it: &str| [".json", ".yaml", ".yml"].iter().any(|end| it.ends_with(end));
                            match target {
                                Value::String(it) if it.contains(['/', '#']) || is_file(it) => visit(it),
                                _ => {}
                            }
                        }
                    }
                    (key, value) => references(value, matches!(key, "properties" | "schemas" | "definitions"), visit),
                }
            }
        }
        _ => {}
    }
}
