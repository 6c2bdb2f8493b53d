//! Lowers operations: their parameters, bodies and replies.

use serde_json::{Value, json};

use super::{HINTS, Lowering, Object, entries, pick};
use crate::{
    Error, Result,
    read::{media, pointer_segment, servers},
};

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

impl<'a> Lowering<'a> {
    pub(super) fn path_item(&mut self, item: &'a Value, at: &str) -> Result<Value> {
        let item = self.follow(item, at)?;
        let mut lowered = Object::new();
        for (method, operation) in entries(item, at)?.filter(|(key, _)| METHODS.contains(&key.as_str())) {
            let shared = self.parameters(item, at)?;
            let server = servers(operation).into_iter().chain(servers(item)).next();
            let mut operation = self.operation(operation, shared, &format!("{at}/{method}"))?;
            operation[HINTS]["server"] = server.into();
            lowered.insert(method.clone(), operation);
        }
        Ok(lowered.into())
    }

    fn operation(&mut self, operation: &'a Value, mut parameters: Vec<Value>, at: &str) -> Result<Value> {
        let mut lowered =
            pick(operation, &["operationId", "summary", "description", "tags", "deprecated", "security"], at)?;
        lowered.extend(
            entries(operation, at)?.filter(|(key, _)| key.starts_with("x-")).map(|(k, v)| (k.clone(), v.clone())),
        );
        let own = self.parameters(operation, at)?;
        parameters
            .retain(|shared| own.iter().all(|own| (&own["name"], &own["in"]) != (&shared["name"], &shared["in"])));
        parameters.extend(own);
        lowered.insert("parameters".into(), parameters.into());
        let mut hints = json!({"links": false, "encoding": {}});
        if let Some(body) = operation.get("requestBody") {
            let at = format!("{at}/requestBody");
            let body = self.follow(body, &at)?;
            lowered.insert(
                "requestBody".into(),
                json!({"required": body["required"] == true, "content": self.content(body, None, &at)?}),
            );
            for (media_type, media) in entries(&body["content"], &at)? {
                hints["encoding"][media_type] = media["encoding"].clone();
            }
        }
        let mut responses = Object::new();
        let listed = &operation["responses"];
        let only_default = listed.as_object().is_some_and(|all| all.keys().all(|status| !status.starts_with('2')));
        for (status, response) in entries(listed, &format!("{at}/responses"))? {
            let status = if status == "default" && only_default { "2XX".into() } else { status.to_uppercase() };
            if status.starts_with('2') {
                let at = format!("{at}/responses/{status}");
                if status != "2XX" && (status.len() != 3 || status.parse::<u16>().is_err()) {
                    return Err(Error::at(at, "expected a status such as 200 or 2XX"));
                }
                let resolved = self.follow(response, &at)?;
                if resolved["headers"].as_object().is_some_and(|all| all.keys().any(|it| it.to_lowercase() == "link")) {
                    hints["links"] = true.into();
                }
                let content = self.content(resolved, Some(response), &at)?;
                responses.insert(status, json!({"description": "", "content": content}));
            } else if is_failure(&status) {
                let status = status.replace("DEFAULT", "default");
                let lowered = self.failure(response, &format!("{at}/responses/{status}"));
                responses.extend(lowered.map(|response| (status, response)));
            }
        }
        lowered.extend([("responses".into(), responses.into()), (HINTS.into(), hints)]);
        Ok(lowered.into())
    }

    fn parameters(&mut self, owner: &'a Value, at: &str) -> Result<Vec<Value>> {
        let mut lowered = Vec::new();
        for (index, parameter) in owner["parameters"].as_array().into_iter().flatten().enumerate() {
            let at = format!("{at}/parameters/{index}");
            let parameter = self.follow(parameter, &at)?;
            let place = parameter["in"].as_str().filter(|place| ["path", "query", "header", "cookie"].contains(place));
            if place.is_none() || !parameter["name"].is_string() {
                return Err(Error::at(at, "a parameter needs a `name`, and an `in` of path, query, header or cookie"));
            }
            let mut kept = pick(parameter, &["name", "in", "description", "required", "explode"], &at)?;
            if place == Some("query") {
                kept.extend(pick(parameter, &["style"], &at)?);
            }
            if ["label", "matrix"].iter().any(|style| parameter["style"] == *style) {
                self.warnings.push(format!("{at}: its style is not written, so give the value with its prefix"));
            }
            // A parameter with `content` is serialised by the caller and travels as text.
            let schema = match parameter.get("schema") {
                Some(schema) => self.schema(schema, &format!("{at}/schema"), 0)?,
                None => json!({"type": "string"}),
            };
            kept.insert("schema".into(), schema);
            lowered.push(kept.into());
        }
        Ok(lowered)
    }

    /// The media types of a body, or of the reply that `response` is or refers to.
    fn content(&mut self, owner: &'a Value, response: Option<&'a Value>, at: &str) -> Result<Object> {
        let mut lowered = Object::new();
        for (media_type, media) in entries(&owner["content"], &format!("{at}/content"))? {
            let at = format!("{at}/content/{}/schema", pointer_segment(media_type));
            let schema = match response {
                Some(_) if media::streams(media_type) => self.schema(self.item(media_type, media, &at), &at, 0)?,
                Some(response) => self.shared(response, "Reply", &media["schema"], &at)?,
                None => self.schema(&media["schema"], &at, 0)?,
            };
            lowered.insert(media_type.clone(), json!({"schema": schema}));
        }
        Ok(lowered)
    }

    /// The schema of one line or event. An event's may describe its data, or the fields around that.
    fn item(&self, media_type: &str, media: &'a Value, at: &str) -> &'a Value {
        let resolved = |schema| self.follow(schema, at).unwrap_or(schema);
        let item = match (media.get("itemSchema"), resolved(&media["schema"])) {
            (Some(item), _) => item,
            (None, whole) if whole["type"] == "array" => &whole["items"],
            (None, whole) if whole["type"] == "string" => &Value::Null,
            (None, _) => &media["schema"],
        };
        let fields = &resolved(item)["properties"];
        let frames = |name: &String| ["data", "event", "id", "retry"].contains(&name.as_str());
        match fields.get("data") {
            Some(data)
                if media::is_events(media_type) && fields.as_object().is_some_and(|it| it.keys().all(frames)) =>
            {
                data.get("contentSchema").unwrap_or(if data["contentMediaType"].is_null() {
                    data
                } else {
                    &Value::Null
                })
            }
            _ => item,
        }
    }

    /// The JSON body of a failure. One that cannot be read costs only its type.
    fn failure(&mut self, response: &'a Value, at: &str) -> Option<Value> {
        let mut lower = || {
            let content = entries(&self.follow(response, at)?["content"], at)?;
            let json = content.filter(|(media_type, _)| media::is_json(media_type) || *media_type == "*/*");
            let Some((media_type, media)) = json.min_by_key(|(media_type, _)| *media_type == "*/*") else {
                return Ok(None);
            };
            let at = format!("{at}/content/{}/schema", pointer_segment(media_type));
            let schema = self.shared(response, "Error", &media["schema"], &at)?;
            Ok(Some(json!({"description": "", "content": {"application/json": {"schema": schema}}})))
        };
        lower().unwrap_or_else(|fault: Error| {
            self.warnings.push(format!("{fault}, so this failure is left untyped"));
            None
        })
    }

    /// An object that is written inside a shared reply is one type, however many operations give that reply.
    fn shared(&mut self, response: &'a Value, suffix: &str, schema: &'a Value, at: &str) -> Result<Value> {
        match response["$ref"].as_str().and_then(|reference| reference.rsplit('/').next()) {
            Some(name) if schema["properties"].is_object() => {
                // Lowered here too, so that a fault in it is this reply's alone.
                self.schema(schema, at, 0)?;
                Ok(json!({"$ref": self.moved(schema, &format!("{name} {suffix}"), at)}))
            }
            _ => self.schema(schema, at, 0),
        }
    }
}

fn is_failure(status: &str) -> bool {
    let code = status.parse::<u16>().is_ok_and(|code| status.len() == 3 && (400..600).contains(&code));
    code || ["4XX", "5XX", "DEFAULT"].contains(&status)
}
