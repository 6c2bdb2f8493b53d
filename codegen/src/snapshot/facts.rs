//! `derived/facts.toml`: how operations behave, where the contract does not say.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{
    ident::{self, Scope},
    model::{Api, Audience, Definition, Kind, Operation, Type, Variant},
};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Facts {
    reads: Vec<String>,
    replays: Vec<String>,
    mints: Vec<String>,
    internal: Vec<String>,
    timeouts: BTreeMap<String, u64>,
    #[serde(default)]
    vocabularies: BTreeMap<String, Vocabulary>,
}

/// The known values of some text fields, as an enum.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Vocabulary {
    about: String,
    /// `Type.field`, for each.
    fields: Vec<String>,
    values: Vec<String>,
}

impl Facts {
    /// The contract wins: a name that it takes, or a field that it types or drops, gets no vocabulary.
    fn add_vocabularies(&self, api: &mut Api) {
        for (name, Vocabulary { about, fields, values }) in &self.vocabularies {
            if api.types.contains_key(name) {
                continue;
            }
            for (owner, field) in fields.iter().filter_map(|field| field.split_once('.')) {
                if let Some(Type { definition: Definition::Struct { fields, .. }, sent: false, .. }) =
                    api.types.get_mut(owner)
                    && let Some(field) = fields.iter_mut().find(|it| it.name == field && it.shape.kind == Kind::String)
                {
                    field.shape.kind = Kind::Named(name.clone());
                }
            }
            let mut scope = Scope::reserving(&["Unrecognized"]);
            let variant = |value: &String| Variant { value: value.clone(), ident: scope.claim(ident::camel(value)) };
            let definition = Definition::Enum(values.iter().map(variant).collect());
            let named =
                Type { name: name.clone(), docs: about.clone(), definition, audience: Audience::Public, sent: false };
            api.types.insert(name.clone(), named);
        }
    }

    pub fn apply(&self, api: &mut Api) {
        self.add_vocabularies(api);
        let mut state = |route: &String, fact: &dyn Fn(&mut Operation)| match api
            .operations
            .iter_mut()
            .find(|operation| operation.route() == *route)
        {
            Some(operation) => fact(operation),
            None => api.warnings.push(format!("derived/facts.toml: the contract has no {route}")),
        };
        self.reads.iter().for_each(|route| state(route, &|operation| operation.traits.reads = true));
        self.replays.iter().for_each(|route| state(route, &|operation| operation.traits.replays = true));
        self.mints.iter().for_each(|route| state(route, &|operation| operation.traits.mints = true));
        for route in &self.internal {
            state(route, &|operation| operation.audience = operation.audience.min(Audience::Internal));
        }
        for (route, &seconds) in &self.timeouts {
            state(route, &|operation| operation.traits.timeout = Some(seconds));
        }
    }
}
