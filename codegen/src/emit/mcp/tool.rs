//! A declaration, resolved against the contract.

use serde_json::{Map, Value, json};

use super::{
    declaration::{self, App, Builtin, Hint, Tier},
    released::{self, Project},
};
use crate::{
    emit::schema,
    ident,
    model::{Api, Audience, Operation},
};

const NARROW: &str = "Ask for less to see the rest.";
const USUAL_BUDGET: usize = 20_000;
const TYPES: [&str; 5] = ["string", "integer", "boolean", "object", "array"];

/// A tool whose operations and fields are known to exist.
#[derive(Debug)]
#[non_exhaustive]
pub struct Tool<'a> {
    /// Its name, which is also that of its handler.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// What it does, for an agent that is choosing.
    pub description: String,
    /// Its sentence in the server's instructions.
    pub advice: String,
    /// When it is listed.
    pub tier: Tier,
    /// What a host may assume about it.
    pub hints: Vec<Hint>,
    /// It is not offered over HTTP.
    pub stdio_only: bool,
    /// Its parameters come from a Rust type, through [`Tool::derive`].
    pub derived: bool,
    /// Every operation that it may send, the main one first.
    pub operations: Vec<&'a Operation>,
    /// The operations that the API must serve for it to be listed.
    pub needs: Vec<&'a Operation>,
    /// The commands of its main operation, if its route serves many.
    pub commands: Vec<&'a Operation>,
    /// Its parameters.
    pub parameters: Vec<Parameter>,
    /// Fields that are always sent with these values.
    pub set: Map<String, Value>,
    /// The most characters of content in a result.
    pub budget: usize,
    /// How to ask for less, for a result that was cut.
    pub narrow: String,
    /// The arguments of a typical call.
    pub example: Map<String, Value>,
    pub(super) run: Run,
    pub(super) replaces_operation: bool,
    tier_key: Option<String>,
}

/// What a tool does.
#[derive(Debug)]
pub(super) enum Run {
    Handler,
    Builtin(Builtin),
    /// Its main operation, shown through a template: of each row if there is an `empty` result.
    Request {
        template: Vec<String>,
        empty: Option<String>,
    },
    /// Its main operation, with a parameter for each input.
    Operation,
}

/// A parameter of a tool.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its JSON Schema.
    pub schema: Value,
    /// It must be given.
    pub required: bool,
    /// The field of the tool's operations that it fills.
    pub field: Option<String>,
    /// The value that the tool uses when it is left out.
    pub default: Option<Value>,
    /// Other names that are accepted for it.
    pub aliases: Vec<String>,
    /// The function that turns what was given, or left out, into what the request needs.
    pub resolve: Option<String>,
    /// With `as_given`, the earlier spelling of `resolve`.
    pub project: Option<Project>,
    /// What was given is sent as it is.
    pub as_given: bool,
    /// It is left out of the schema while the server has pinned a default.
    pub hide_when_pinned: bool,
    pub(super) commands: bool,
}

impl<'a> Tool<'a> {
    pub(super) fn resolve(api: &'a Api, app: &App, tier: Tier, declared: declaration::Tool) -> Result<Self, String> {
        if ident::snake(&declared.name) != declared.name {
            return Err("its name must be in snake_case".into());
        }
        let find = |names: &[String]| -> Result<Vec<_>, String> {
            names
                .iter()
                .map(|name| api.operation(name).ok_or(format!("the contract has no operation {name}")))
                .collect()
        };
        let operations = find(&declared.operations)?;
        let main = operations.first().copied();
        let shares_route =
            |command: &&Operation| command.selector.is_some() && main.is_some_and(|m| m.path == command.path);
        let run = match (declared.builtin, declared.show, declared.row) {
            (Some(builtin), ..) => Run::Builtin(builtin),
            (_, show, row) if show.is_empty() && row.is_empty() && app.handlers => Run::Handler,
            _ if main.is_none() => return Err("it needs `operations`".into()),
            (_, template, row) if row.is_empty() => Run::Request { template, empty: None },
            (_, show, template) if show.is_empty() => {
                Run::Request { template, empty: declared.empty.or(Some("Nothing to list.".into())) }
            }
            _ => return Err("it may have `show` or `row`, not both".into()),
        };
        let mut hints = declared.hints;
        if !hints.iter().any(|hint| [Hint::ReadOnly, Hint::Destructive, Hint::Additive].contains(hint)) {
            hints.insert(0, Hint::Destructive);
        }
        let mut tool = Self {
            name: declared.name,
            title: declared.title,
            description: declared.description.trim().into(),
            advice: declared.advice,
            tier,
            hints,
            stdio_only: declared.stdio_only,
            derived: declared.derived,
            needs: declared.needs.as_deref().map_or_else(|| Ok(Vec::from_iter(main)), find)?,
            commands: api.operations.iter().filter(shares_route).collect(),
            operations,
            parameters: Vec::new(),
            set: declared.set,
            budget: declared.budget.unwrap_or(USUAL_BUDGET),
            narrow: declared.narrow.unwrap_or_else(|| NARROW.into()),
            example: declared.example,
            run,
            replaces_operation: declared.replaces_operation,
            tier_key: app.tier_key.clone(),
        };
        for parameter in declared.parameters {
            let name = parameter.name.clone();
            let resolved =
                tool.parameter(api, app, parameter).map_err(|problem| format!("parameter {name}: {problem}"))?;
            tool.parameters.push(resolved);
        }
        tool.check(&declared.supplies)?;
        Ok(tool)
    }

    /// The tool that is `operation`.
    pub(super) fn of_operation(api: &'a Api, app: &App, operation: &'a Operation) -> Self {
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
        let summary = operation.summary.trim_end_matches('.');
        Self {
            name: format!("{}_{}", operation.area.trim_matches('_'), operation.name.trim_matches('_')),
            title: summary.into(),
            description: format!("{summary}. {}", operation.description).trim().into(),
            advice: String::new(),
            tier: Tier::Eager,
            hints: hints.into_iter().filter_map(|(hint, holds)| holds.then_some(hint)).collect(),
            stdio_only: false,
            derived: false,
            operations: vec![operation],
            needs: vec![operation],
            commands: Vec::new(),
            parameters: inputs["properties"].as_object().into_iter().flatten().map(parameter).collect(),
            set: Map::new(),
            budget: USUAL_BUDGET,
            narrow: NARROW.into(),
            example: Map::new(),
            run: Run::Operation,
            replaces_operation: false,
            tier_key: app.tier_key.clone(),
        }
    }

    fn parameter(&self, api: &Api, app: &App, declared: declaration::Parameter) -> Result<Parameter, String> {
        let field = declared.kind.is_none().then(|| declared.field.unwrap_or_else(|| declared.name.clone()));
        let mut schema = match (&field, declared.kind.as_deref()) {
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
        if let Some(values) = declared.values {
            schema["enum"] = values.into();
        }
        if let Some(keys) = schema.as_object_mut().filter(|_| declared.batched) {
            keys.shift_remove("maxItems");
        }
        let about = declared.about.or(schema["description"].as_str().map(Into::into));
        let about = about.ok_or("it needs `about`, as the contract does not describe it")?;
        schema["description"] = if declared.commands { format!("{about} {}", self.signatures()) } else { about }.into();
        let mut aliases = declared.aliases;
        let resolve = declared.resolve.or(released::resolver(declared.project, declared.as_given));
        if let Some(name) = &resolve {
            let resolver = app.resolver.iter().find(|resolver| resolver.names.contains(name));
            if resolver.is_none() && !app.name.is_empty() {
                return Err(format!("the server has no resolver {name}"));
            }
            let others = resolver.into_iter().flat_map(|resolver| &resolver.aliases);
            aliases.extend(others.filter(|alias| **alias != declared.name).cloned());
        }
        let (project, as_given) = released::keys(resolve.as_deref());
        Ok(Parameter {
            name: declared.name,
            schema,
            required: declared.required,
            field,
            default: declared.default,
            aliases,
            resolve,
            project,
            as_given,
            commands: declared.commands,
            hide_when_pinned: declared.hide_when_pinned,
        })
    }

    fn field(&self, name: &str) -> Result<&'a crate::model::Field, String> {
        let input = self.operations.iter().find_map(|operation| operation.input(name));
        input.map(|input| &input.field).ok_or(format!("none of the tool's operations has a field {name}"))
    }

    /// The operation that can be called only through this tool.
    pub(super) fn replaced(&self) -> Option<String> {
        self.operations.first().filter(|_| self.replaces_operation).map(|main| main.id())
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

    fn check(&self, supplies: &[String]) -> Result<(), String> {
        for name in self.set.keys().chain(supplies) {
            self.field(name)?;
        }
        let filled: Vec<_> = self.parameters.iter().flat_map(|p| &p.field).chain(self.set.keys()).collect();
        let wanted = self.operations.iter().take(1).flat_map(|main| &main.inputs).map(|input| &input.field);
        for field in wanted.filter(|field| field.required) {
            if !filled.contains(&&field.name) && !supplies.contains(&field.name) {
                return Err(format!("nothing fills the required field {}", field.name));
            }
        }
        let names: Vec<_> = self.parameters.iter().flat_map(|p| p.aliases.iter().chain([&p.name])).collect();
        if let Some((_, name)) = names.iter().enumerate().find(|(at, name)| names[..*at].contains(name)) {
            return Err(format!("two parameters answer to {name}"));
        }
        if let Some(key) = self.example.keys().find(|key| !self.derived && !names.contains(key)) {
            return Err(format!("its example has {key}, which is not a parameter"));
        }
        match self.operations.iter().find(|operation| !operation.traits.reads && self.hints.contains(&Hint::ReadOnly)) {
            Some(write) => Err(format!("it is marked read_only, but {} is a write", write.id())),
            None => Ok(()),
        }
    }

    /// Takes its parameters from the JSON Schema of a flat struct, in the subset that hosts accept.
    pub fn derive(&mut self, schema: &Value) {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let kept = ["type", "items", "description"].into_iter();
            self.parameters.push(Parameter {
                name: name.clone(),
                schema: kept.filter_map(|key| Some((key, property.get(key)?.clone()))).collect(),
                required: schema["required"].as_array().is_some_and(|names| names.contains(&json!(name))),
                ..Parameter::default()
            });
        }
    }

    /// Its entry in `tools/list`, with or without a `pinned` default.
    pub fn listing(&self, pinned: bool) -> Value {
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
        if let Some(key) = &self.tier_key {
            listing["_meta"] = json!({key: if self.tier == Tier::Eager { "eager" } else { "discovery" }});
        }
        listing
    }
}

/// The operations that agents may call by name: the public ones, less any that mints a credential.
pub fn offered(api: &Api) -> impl Iterator<Item = &Operation> {
    api.operations
        .iter()
        .filter(|operation| operation.audience == Audience::Public && operation.selector.is_none())
        .filter(|operation| !operation.traits.mints)
}
