//! Completes a tool from the contract, and refuses one that does not fit it.

use beakr_model::catalog::schema;
use serde_json::{Map, Value, json};

use super::declaration::{App, Hint, Parameter, Tier, Tool};
use crate::{
    ident,
    model::{Api, Operation},
};

const USUAL_BUDGET: usize = 20_000;
const TYPES: [&str; 5] = ["string", "integer", "boolean", "object", "array"];

impl<'a> Tool<'a> {
    pub(super) fn complete(&mut self, api: &'a Api, app: &App) -> Result<(), String> {
        if self.name.is_empty() || ident::snake(&self.name) != self.name {
            return Err("its name must be in snake_case".into());
        } else if self.title.is_empty() || self.description.is_empty() {
            return Err("it needs `title` and `description`".into());
        }
        let find = |name: &String| api.operation(name).ok_or(format!("the contract has no operation {name}"));
        self.sends = self.operations.iter().map(find).collect::<Result<_, _>>()?;
        self.needs.iter().flatten().try_for_each(|name| find(name).map(drop))?;
        let main = self.sends.first().copied();
        if main.is_none() && self.builtin.is_none() && !self.has_handler(app) {
            return Err("it needs `operations`".into());
        } else if !self.show.is_empty() && !self.row.is_empty() {
            return Err("it may have `show` or `row`, not both".into());
        } else if self
            .prefer
            .iter()
            .chain(self.instead.iter().map(|it| &it.operation))
            .any(|it| !self.operations.contains(it))
        {
            return Err("what it prefers must be among its `operations`".into());
        }
        let shares_route =
            |command: &&Operation| command.selector.is_some() && main.is_some_and(|m| m.path == command.path);
        self.commands = api.operations.iter().filter(shares_route).collect();
        if !self.hints.iter().any(|hint| [Hint::ReadOnly, Hint::Destructive, Hint::Additive].contains(hint)) {
            self.hints.insert(0, Hint::Destructive);
        }
        self.description = self.description.trim().into();
        for mut parameter in std::mem::take(&mut self.parameters) {
            let completed = self.complete_parameter(api, app, &mut parameter);
            completed.map_err(|problem| format!("parameter {}: {problem}", parameter.name))?;
            self.parameters.push(parameter);
        }
        self.check()
    }

    pub(super) fn has_handler(&self, app: &App) -> bool {
        app.handlers && !self.generated && self.builtin.is_none() && self.show.is_empty() && self.row.is_empty()
    }

    pub(super) fn budget(&self) -> usize {
        self.budget.unwrap_or(USUAL_BUDGET)
    }

    /// The tool that is `operation`.
    pub(super) fn of_operation(api: &'a Api, operation: &'a Operation) -> Self {
        let inputs = schema::inputs(api, operation);
        let parameter = |(name, schema): (&String, &Value)| Parameter {
            name: name.clone(),
            schema: schema.clone(),
            required: inputs["required"].as_array().is_some_and(|names| names.contains(&json!(name))),
            ..Parameter::default()
        };
        let hints = [
            (Hint::ReadOnly, operation.traits.reads),
            (Hint::Destructive, !operation.traits.reads || operation.traits.destructive),
            (Hint::Idempotent, operation.traits.reads || ["PUT", "DELETE"].contains(&&*operation.method)),
        ];
        let title = operation.title();
        let summary = title.trim_end_matches('.');
        Self {
            name: format!("{}_{}", operation.area.trim_matches('_'), operation.name.trim_matches('_')),
            title: summary.into(),
            description: format!("{summary}. {}", operation.description).trim().into(),
            hints: hints.into_iter().filter_map(|(hint, holds)| holds.then_some(hint)).collect(),
            sends: vec![operation],
            parameters: inputs["properties"].as_object().into_iter().flatten().map(parameter).collect(),
            generated: true,
            ..Self::default()
        }
    }

    fn complete_parameter(&self, api: &Api, app: &App, declared: &mut Parameter) -> Result<(), String> {
        declared.field = declared.kind.is_none().then(|| declared.field.take().unwrap_or(declared.name.clone()));
        let mut schema = match (&declared.field, declared.kind.as_deref()) {
            (Some(field), _) => schema::field(api, self.field(field)?),
            (_, Some("array")) => json!({"type": "array", "items": {"type": "string"}}),
            (_, Some(kind)) if TYPES.contains(&kind) => json!({"type": kind}),
            _ => return Err(format!("its type must be one of {}", TYPES.join(", "))),
        };
        if let Some(max) = declared.max {
            let bound = schema["maximum"].as_i64().unwrap_or(i64::MAX);
            schema["maximum"] = max.min(bound).into();
        }
        if let Some(default) = &declared.default {
            let bound = |key| schema.get(key).and_then(Value::as_i64);
            let outside =
                |n| bound("minimum").is_some_and(|min| n < min) || bound("maximum").is_some_and(|max| n > max);
            if default.as_i64().is_some_and(outside) {
                return Err(format!("its default of {default} is outside its limits"));
            }
            schema["default"] = default.clone();
        }
        if let Some(values) = &declared.values {
            schema["enum"] = json!(values);
        }
        if let Some(keys) = schema.as_object_mut().filter(|_| declared.batched) {
            keys.shift_remove("maxItems");
        }
        let about = declared.about.take().or(schema["description"].as_str().map(Into::into));
        let about = about.ok_or("it needs `about`, as the contract does not describe it")?;
        schema["description"] = if declared.commands { format!("{about} {}", self.signatures()) } else { about }.into();
        declared.schema = schema;
        if let Some(name) = &declared.resolve {
            let resolver = app.resolver.iter().find(|resolver| resolver.names.contains(name));
            let others = &resolver.ok_or(format!("the server has no resolver {name}"))?.aliases;
            declared.aliases.extend(others.iter().filter(|alias| **alias != declared.name).cloned());
        }
        Ok(())
    }

    fn field(&self, name: &str) -> Result<&'a crate::model::Field, String> {
        let input = self.sends.iter().find_map(|operation| operation.input(name));
        input.map(|input| &input.field).ok_or(format!("none of the tool's operations has a field {name}"))
    }

    /// The operation that can be called only through this tool.
    pub(super) fn replaced(&self) -> Option<String> {
        self.sends.first().filter(|_| self.replaces_operation).map(|main| main.id())
    }

    /// `name(required!,optional)` for each command, without the inputs that all of them take.
    fn signatures(&self) -> String {
        let signature = |command: &&Operation| {
            let own = command.inputs.iter().map(|input| &input.field);
            let own = own.filter(|field| self.commands.iter().any(|other| other.input(&field.name).is_none()));
            let names: Vec<_> =
                own.map(|field| format!("{}{}", field.name, if field.required { "!" } else { "" })).collect();
            format!("{}({})", command.selector.as_ref().map_or("", |(_, name)| name), names.join(","))
        };
        self.commands.iter().map(signature).collect::<Vec<_>>().join(" ")
    }

    fn check(&self) -> Result<(), String> {
        let set = self.parameters.iter().flat_map(|parameter| parameter.sets.keys());
        for name in self.set.keys().chain(&self.supplies).chain(set).chain(&self.previews) {
            self.field(name)?;
        }
        let filled: Vec<_> = self.parameters.iter().flat_map(|p| &p.field).chain(self.set.keys()).collect();
        let wanted = self.sends.iter().take(1).flat_map(|main| &main.inputs).map(|input| &input.field);
        for field in wanted.filter(|field| field.required) {
            if !filled.contains(&&field.name) && !self.supplies.contains(&field.name) {
                return Err(format!("nothing fills the required field {}", field.name));
            }
        }
        let names: Vec<_> = self.parameters.iter().flat_map(|p| p.aliases.iter().chain([&p.name])).collect();
        if let Some((_, name)) = names.iter().enumerate().find(|(at, name)| names[..*at].contains(name)) {
            return Err(format!("two parameters answer to {name}"));
        }
        if let Some(key) = self.example.keys().find(|key| !names.contains(key)) {
            return Err(format!("its example has {key}, which is not a parameter"));
        }
        let mut named =
            self.parameters.iter().flat_map(|it| it.replaces.iter().chain(&it.requires)).chain(&self.one_of);
        if let Some(name) = named.find(|name| self.parameters.iter().all(|parameter| parameter.name != **name)) {
            return Err(format!("it has no parameter {name}"));
        }
        match self.sends.iter().find(|operation| !operation.traits.reads && self.hints.contains(&Hint::ReadOnly)) {
            Some(write) => Err(format!("it is marked read_only, but {} is a write", write.id())),
            None => Ok(()),
        }
    }

    /// Its entry in `tools/list`, with or without a `pinned` default.
    pub fn listing(&self, app: &App, pinned: bool) -> Value {
        let shown = self.parameters.iter().filter(|parameter| !(pinned && parameter.hide_when_pinned));
        let properties: Map<_, _> = shown.clone().map(|p| (p.name.clone(), p.schema.clone())).collect();
        let required: Vec<_> = shown.filter(|parameter| parameter.required).map(|parameter| &parameter.name).collect();
        let mut schema = json!({"type": "object", "properties": properties});
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        let has = |hint| self.hints.contains(&hint);
        let mut listing = json!({
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": schema,
            "annotations": {
                "readOnlyHint": has(Hint::ReadOnly),
                "destructiveHint": has(Hint::Destructive),
                "idempotentHint": has(Hint::Idempotent),
                "openWorldHint": has(Hint::OpenWorld),
            },
        });
        if let Some(key) = &app.tier_key {
            listing["_meta"] = json!({key: if self.tier == Tier::Eager { "eager" } else { "discovery" }});
        }
        listing
    }
}
