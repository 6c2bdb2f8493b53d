//! The requests that the API makes of its callers: webhooks and callbacks.

use serde_json::Value;

use super::{Lowering, Node, Source};
use crate::read::{media, pointer_segment};

/// The body of one such request.
pub struct Payload<'a> {
    /// What the document calls the webhook or callback.
    pub name: &'a str,
    pub schema: Node<'a>,
    pub at: String,
}

impl<'a> Lowering<'a> {
    pub(super) fn payloads(&mut self, operations: &[Source<'a>]) -> Vec<Payload<'a>> {
        let (root, mut items) = (self.root, Vec::new());
        for key in ["webhooks", "x-webhooks"] {
            let hooks = root[key].as_object().into_iter().flatten();
            items.extend(hooks.map(|(name, item)| (name, item, format!("#/{key}/{}", pointer_segment(name)))));
        }
        for Source { path, method, raw, .. } in operations {
            let at = format!("#/paths/{}/{method}/callbacks", pointer_segment(path));
            for (name, callback) in self.entries(&raw["callbacks"], &at) {
                let at = format!("{at}/{}", pointer_segment(name));
                let addresses = self.entries(callback, &at);
                items.extend(addresses.map(|(url, item)| (name, item, format!("{at}/{}", pointer_segment(url)))));
            }
        }
        let (mut payloads, mut seen) = (Vec::new(), std::collections::HashSet::new());
        items.sort_by(|a, b| a.2.cmp(&b.2));
        for (name, item, at) in items {
            let item = self.follow(item, &at).and_then(Value::as_object);
            for (method, raw) in item.into_iter().flatten() {
                let at = format!("{at}/{method}/requestBody");
                let Some(body) = self.follow(&raw["requestBody"], &at) else { continue };
                let content = self.entries(&body["content"], &at);
                let best = content.min_by_key(|(media_type, _)| (!media::is_json(media_type), *media_type));
                if let Some((media_type, media)) = best.filter(|(_, media)| seen.insert(std::ptr::from_ref(*media))) {
                    let at = format!("{at}/content/{}/schema", pointer_segment(media_type));
                    let schema = &self.follow(media, &at).unwrap_or(&Value::Null)["schema"];
                    payloads.push(Payload { name, schema: self.schema(schema, &at, 0), at });
                }
            }
        }
        payloads
    }
}
