//! `derived/facts.toml`: how operations behave, where the contract does not say.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::{Api, Audience, Operation};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Facts {
    reads: Vec<String>,
    replays: Vec<String>,
    mints: Vec<String>,
    internal: Vec<String>,
    timeouts: BTreeMap<String, u64>,
}

impl Facts {
    pub fn apply(&self, api: &mut Api) {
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
