//! Operations: their parameters, bodies and replies.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{Lowering, Node};
use crate::read::{media, pointer_segment, servers};

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
/// Stands in for a body that cannot be read, so that one can still be sent.
static ANY_BODY: LazyLock<Value> = LazyLock::new(|| json!({"content": {"application/json": {}}}));

/// An operation, with its references followed.
pub struct Source<'a> {
    pub method: &'a str,
    pub path: &'a str,
    /// As it is written.
    pub raw: &'a Value,
    /// Its own server, or its path's.
    pub server: Option<String>,
    pub parameters: Vec<Parameter<'a>>,
    pub body: Vec<Media<'a>>,
    pub requires_body: bool,
    /// By status, in order.
    pub successes: Vec<(String, Vec<Media<'a>>)>,
    /// The JSON body of each, by status, the most specific first.
    pub failures: Vec<(String, Node<'a>)>,
    /// A success declares a `Link` header.
    pub links: bool,
}

pub struct Parameter<'a> {
    pub name: &'a str,
    /// Its `in`.
    pub place: &'a str,
    pub raw: &'a Value,
    pub schema: Node<'a>,
}

/// One media type of a body. The schema of a stream is that of one line or event.
pub struct Media<'a> {
    pub media_type: &'a str,
    pub schema: Node<'a>,
    pub encoding: &'a Value,
}

impl<'a> Lowering<'a> {
    pub(super) fn path_item(&mut self, path: &'a str, item: &'a Value, at: &str) -> Vec<Source<'a>> {
        if !path.starts_with('/') {
            self.fault(at, "a path must start with /");
        }
        let item = self.follow(item, at).unwrap_or(&Value::Null);
        let operations = self.entries(item, at).filter(|(key, _)| METHODS.contains(&key.as_str()));
        let operations = operations.chain(self.entries(&item["additionalOperations"], at));
        operations.map(|(method, raw)| self.operation(path, item, method, raw, at)).collect()
    }

    fn operation(&mut self, path: &'a str, item: &'a Value, method: &'a str, raw: &'a Value, at: &str) -> Source<'a> {
        let mut parameters = self.parameters(item, at);
        let at = &format!("{at}/{method}");
        let raw = self.follow(raw, at).unwrap_or(raw);
        _ = self.written_entries(raw, at);
        if !raw["tags"].is_null() && !raw["tags"].is_array() {
            self.fault(&format!("{at}/tags"), "expected a list of text");
        }
        let own = self.parameters(raw, at);
        parameters.retain(|shared| own.iter().all(|own| (own.name, own.place) != (shared.name, shared.place)));
        parameters.extend(own);
        let body = self.follow(&raw["requestBody"], &format!("{at}/requestBody")).unwrap_or(&ANY_BODY);
        let mut source = Source {
            method,
            path,
            raw,
            server: servers::own(self.root, [raw, item]),
            parameters,
            body: self.content(body, None, &format!("{at}/requestBody")),
            requires_body: body["required"] == true,
            successes: Vec::new(),
            failures: Vec::new(),
            links: false,
        };
        let listed = self.follow(&raw["responses"], at).unwrap_or(&Value::Null);
        let only_default = listed.as_object().is_some_and(|all| all.keys().all(|status| !status.starts_with('2')));
        for (status, response) in self.entries(listed, &format!("{at}/responses")) {
            let at = format!("{at}/responses/{status}");
            let status = match status.to_uppercase() {
                status if status != "DEFAULT" => status,
                _ => if only_default { "2XX" } else { "default" }.into(),
            };
            let is_code = status.len() == 3 && (status.ends_with("XX") || status.parse::<u16>().is_ok());
            if status.starts_with('2') && !is_code {
                self.fault(&at, "expected a status such as 200 or 2XX");
            } else if status.starts_with('2') {
                let resolved = self.follow(response, &at).unwrap_or(&Value::Null);
                let headers = resolved["headers"].as_object();
                source.links |= headers.is_some_and(|all| all.keys().any(|name| name.eq_ignore_ascii_case("link")));
                source.successes.push((status, self.content(resolved, Some(response), &at)));
            } else if status == "default" || (is_code && status.starts_with(['4', '5'])) {
                source.failures.extend(self.failure(response, &at).map(|schema| (status, schema)));
            }
        }
        source.successes.sort_by(|a, b| a.0.cmp(&b.0));
        source.failures.sort_by(|a, b| a.0.cmp(&b.0));
        source
    }

    fn parameters(&mut self, owner: &'a Value, at: &str) -> Vec<Parameter<'a>> {
        let mut parameters = Vec::new();
        let listed = self.follow(&owner["parameters"], at).unwrap_or(&Value::Null);
        for (index, raw) in listed.as_array().into_iter().flatten().enumerate() {
            let at = format!("{at}/parameters/{index}");
            let Some(raw) = self.follow(raw, &at) else { continue };
            let place = raw["in"].as_str().filter(|place| ["path", "query", "header", "cookie"].contains(place));
            let Some((name, place)) = raw["name"].as_str().zip(place) else {
                self.fault(&at, "a parameter needs a `name`, and an `in` of path, query, header or cookie");
                continue;
            };
            if ["label", "matrix"].iter().any(|style| raw["style"] == *style) {
                self.warnings.push(format!("{at}: its style is not written, so give the value with its prefix"));
            }
            // A parameter with `content` is serialised by the caller and travels as text.
            let schema = raw.get("schema").map_or_else(Node::text, |it| self.schema(it, &format!("{at}/schema"), 0));
            parameters.push(Parameter { name, place, raw, schema });
        }
        parameters
    }

    /// The media types of a body, or of the reply that `response` is or refers to.
    fn content(&mut self, owner: &'a Value, response: Option<&'a Value>, at: &str) -> Vec<Media<'a>> {
        let lower = |(media_type, media): (&'a String, &'a Value), this: &mut Self| {
            let at = format!("{at}/content/{}/schema", pointer_segment(media_type));
            let media = this.follow(media, &at).unwrap_or(&Value::Null);
            let schema = match response {
                Some(_) if media::streams(media_type) => {
                    let item = this.item(media_type, media, &at);
                    this.schema(item, &at, 0)
                }
                Some(response) => this.shared(response, "Reply", &media["schema"], &at),
                None => this.schema(&media["schema"], &at, 0),
            };
            Media { media_type, schema, encoding: &media["encoding"] }
        };
        self.entries(&owner["content"], &format!("{at}/content")).map(|entry| lower(entry, self)).collect()
    }

    /// The schema of one line or event. An event's may describe its data, or the fields around that.
    fn item(&mut self, media_type: &str, media: &'a Value, at: &str) -> &'a Value {
        let mut resolved = |schema| self.follow(schema, at).unwrap_or(&Value::Null);
        let item = match (media.get("itemSchema"), resolved(&media["schema"])) {
            (Some(item), _) => item,
            (None, whole) if whole["type"] == "array" => &whole["items"],
            (None, whole) if whole["type"] == "string" || whole.is_null() => &Value::Null,
            (None, _) => &media["schema"],
        };
        let fields = &resolved(item)["properties"];
        let frames = |name: &String| ["data", "event", "id", "retry"].contains(&name.as_str());
        let is_frame = media::is_events(media_type) && fields.as_object().is_some_and(|it| it.keys().all(frames));
        match fields.get("data").filter(|_| is_frame) {
            Some(data) if data["contentMediaType"].is_null() => data.get("contentSchema").unwrap_or(data),
            Some(data) => &data["contentSchema"],
            None => item,
        }
    }

    /// The JSON body of a failure. One that cannot be read costs only its type.
    fn failure(&mut self, response: &'a Value, at: &str) -> Option<Node<'a>> {
        let before = self.faults.len();
        let resolved = self.follow(response, at).unwrap_or(&Value::Null);
        let content = self.entries(&resolved["content"], at);
        let json = content.filter(|(media_type, _)| media::is_json(media_type) || *media_type == "*/*");
        let schema = json.min_by_key(|(media_type, _)| *media_type == "*/*").map(|(media_type, media)| {
            let at = format!("{at}/content/{}/schema", pointer_segment(media_type));
            let media = self.follow(media, &at).unwrap_or(&Value::Null);
            self.shared(response, "Error", &media["schema"], &at)
        });
        let faults = self.faults.split_off(before);
        self.warnings.extend(faults.iter().map(|fault| format!("{fault}, so this failure is left untyped")));
        schema.filter(|_| faults.is_empty())
    }

    /// An object that is written inside a shared reply is one type, however many operations give that reply.
    fn shared(&mut self, response: &'a Value, suffix: &str, schema: &'a Value, at: &str) -> Node<'a> {
        let before = self.faults.len();
        let own = self.schema(schema, at, 0);
        match response["$ref"].as_str().and_then(|reference| reference.rsplit('/').next()) {
            Some(name) if schema["properties"].is_object() && self.faults.len() == before => {
                Node::Component(self.moved(schema, &format!("{name} {suffix}"), at))
            }
            _ => own,
        }
    }
}
