//! What every request and the indexer share.

use beakr_sdk::Secret;

use crate::{
    grants::{Grant, Grants, PREFIX},
    pace::Pace,
    stamps::new_secret,
    store::Store,
};

pub struct Shared {
    pub store: Store,
    pub pace: Pace,
    pub grants: Grants,
    pub url: String,
    pub key: Secret,
}

impl Shared {
    pub fn new(store: Store, url: String) -> Self {
        Self { store, pace: Pace::default(), grants: Grants::default(), url, key: new_secret("bk_test_").into() }
    }

    pub fn url_for(&self, grant: Grant) -> String {
        format!("{}{PREFIX}{}", self.url, self.grants.give(grant))
    }
}
