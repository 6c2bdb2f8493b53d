//! `names.toml`: the names that users' code depends on, held still while the contract moves.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
};

use serde::{Deserialize, Serialize, de::IgnoredAny};

use crate::{
    ident,
    model::{Api, Definition, Field, Operation},
};

/// The pinned names. Whatever is not pinned gets a derived one.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Names {
    /// The formats that stay text in Rust, such as `uuid`.
    pub text: BTreeSet<String>,
    /// Commands also get short names.
    #[serde(skip)]
    pub shortens: bool,
    /// Long derived names of types are cut short. A file that pinned operations without it keeps them whole.
    short_types: bool,
    /// Files that earlier generators wrote have this key.
    edition: Option<IgnoredAny>,
    /// By `METHOD /path`.
    pub operations: BTreeMap<String, Pin>,
    /// Rust names, by the schema or derived name that they replace.
    pub types: BTreeMap<String, String>,
    /// The arguments of each model's `new`.
    pub constructors: BTreeMap<String, Vec<String>>,
}

/// The names of one operation.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    /// `area.method`. Inline types are named after it.
    pub method: String,
    /// `AREA ACTION`.
    pub command: Option<String>,
    /// The action's short form.
    pub short: Option<String>,
    /// The method's arguments, in order.
    #[serde(default)]
    pub arguments: Vec<String>,
}

impl Pin {
    /// The names that `operation` has now.
    pub fn of(operation: &Operation) -> Self {
        Self {
            method: operation.id(),
            command: operation.command.as_ref().map(|(area, action)| format!("{area} {action}")),
            short: operation.short.clone(),
            arguments: operation.arguments.clone(),
        }
    }

    /// The method, and each way to type the command.
    fn claims(&self) -> impl Iterator<Item = String> {
        let area = self.command.as_ref().and_then(|command| command.split(' ').next());
        let short = area.zip(self.short.as_ref()).map(|(area, short)| format!("{area} {short}"));
        [Some(self.method.clone()), self.command.clone(), short].into_iter().flatten()
    }
}

impl Names {
    /// Adds the pins of `earlier` that differ with none here. Returns the routes that were settled without it.
    pub fn fall_back_on(&mut self, earlier: &BTreeMap<String, Pin>) -> BTreeSet<String> {
        self.short_types = self.shortens_types();
        let taken: BTreeSet<_> = self.operations.values().flat_map(Pin::claims).collect();
        let mut settled: BTreeSet<_> = self.operations.keys().cloned().collect();
        for (route, pin) in earlier {
            if pin.claims().any(|name| taken.contains(&name)) {
                settled.insert(route.clone());
            } else {
                self.operations.entry(route.clone()).or_insert_with(|| pin.clone());
            }
        }
        settled
    }

    pub(super) fn type_name(&self, key: &str) -> String {
        self.types.get(key).cloned().unwrap_or_else(|| ident::camel(key))
    }

    pub(super) fn shortens_types(&self) -> bool {
        self.short_types || (self.operations.is_empty() && self.constructors.is_empty())
    }

    /// A pinned constructor never grows: a field that a reply gains must break nobody.
    pub(super) fn constructor(&self, name: &str, fields: &[Field], derived: Vec<String>) -> Vec<String> {
        match self.constructors.get(name) {
            Some(pinned) => {
                pinned.iter().filter(|&name| fields.iter().any(|field| field.ident == *name)).cloned().collect()
            }
            None => derived,
        }
    }

    /// The text of a `names.toml` that pins every name in `api` as it stands.
    pub fn pinning(&self, api: &Api) -> String {
        let mut text = String::from(
            "# The names and argument order that callers depend on. `beakr-codegen` keeps to them, and adds what is new.\n\
             # Edit a line before it is released, never after. Remove one to derive it again.\n\n",
        );
        if !self.text.is_empty() {
            _ = writeln!(text, "# These formats stay text in Rust.\ntext = {:?}\n", Vec::from_iter(&self.text));
        }
        if self.shortens_types() {
            text.push_str(
                "# A long name that is derived for a type is cut short, and pinned below.\nshort_types = true\n\n",
            );
        }
        text.push_str("[types]\n");
        for (key, name) in api.shortened.iter().chain(&self.types).collect::<BTreeMap<_, _>>() {
            _ = writeln!(text, "{key:?} = {name:?}");
        }
        text.push_str("\n[operations]\n");
        for operation in api.operations.iter().filter(|operation| operation.selector.is_none()) {
            _ = write!(text, "{:?} = {{ method = {:?}", operation.route(), operation.id());
            if let Some((area, action)) = &operation.command {
                _ = write!(text, ", command = \"{area} {action}\"");
            }
            if let Some(short) = &operation.short {
                _ = write!(text, ", short = {short:?}");
            }
            if !operation.arguments.is_empty() {
                _ = write!(text, ", arguments = {:?}", operation.arguments);
            }
            text.push_str(" }\n");
        }
        text.push_str("\n[constructors]\n");
        for named in api.types.values() {
            if let Definition::Struct { arguments, .. } = &named.definition {
                _ = writeln!(text, "{} = {arguments:?}", named.name);
            }
        }
        text
    }
}
