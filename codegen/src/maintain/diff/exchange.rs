//! Finds the requests in a document: those of its operations, webhooks and callbacks.

use super::document::{Document, Node};
use crate::model::Operation;

pub(super) const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

/// One request and its replies.
#[derive(Clone, Copy)]
pub(super) struct Exchange<'a> {
    /// The path, with each parameter as `{name}`.
    pub template: &'a str,
    pub item: Node<'a>,
    pub operation: Node<'a>,
}

impl<'a> Exchange<'a> {
    /// `operation`, in the first of `documents` that has it.
    pub fn find(documents: &'a [Document<'a>], operation: &'a Operation) -> Option<Self> {
        let paths = [&*operation.path, operation.path.trim_start_matches('/')];
        let items = documents.iter().flat_map(|document| paths.map(|path| Node::root(document).get("paths").get(path)));
        let mut all = items.flat_map(|item| Self::all(item, &operation.template));
        all.find(|(method, _)| *method == operation.method).map(|(_, exchange)| exchange)
    }

    /// Those of one path, by method.
    fn all(item: Node<'a>, template: &'a str) -> impl Iterator<Item = (String, Self)> {
        let usual = item.entries().filter(|(key, _)| METHODS.contains(key));
        let all = usual.chain(item.get("additionalOperations").entries());
        all.map(move |(method, operation)| (method.to_uppercase(), Self { template, item, operation }))
    }

    /// A document's webhooks, by `METHOD webhook NAME`.
    pub fn webhooks(root: Node<'a>) -> impl Iterator<Item = (String, Self)> {
        let hooks = ["x-webhooks", "webhooks"].into_iter().flat_map(move |key| root.get(key).entries());
        hooks.flat_map(|(name, item)| {
            Self::all(item, "").map(move |(method, it)| (format!("{method} webhook {name}"), it))
        })
    }

    /// Its callbacks, by name, method and address.
    pub fn callbacks(self) -> Vec<(String, Self)> {
        let mut all = Vec::new();
        for (name, callback) in self.operation.get("callbacks").entries() {
            for (address, item) in callback.entries().filter(|(key, _)| !key.starts_with("x-")) {
                all.extend(
                    Self::all(item, "").map(|(method, it)| (format!("callback({name} {method} {address})"), it)),
                );
            }
        }
        all
    }
}
