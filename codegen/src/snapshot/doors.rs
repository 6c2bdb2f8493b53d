//! `derived/doors.toml`: routes that serve many commands, split into one operation for each.
//!
//! A command takes its inputs from fields that the contract declares, so it gets a typed method,
//! flags and checks exactly as any other operation does.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::{
    Error, Result, ident,
    model::{Api, Field, Input, Kind, Location, Operation, Shape},
};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Doors {
    areas: IndexMap<String, String>,
    door: Vec<Door>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Door {
    route: String,
    area: String,
    /// The body field that names the command.
    selector: String,
    /// Optional inputs of every command.
    common: Vec<String>,
    /// The body field that holds the arguments, and the type that declares them.
    nested: Option<(String, String)>,
    commands: IndexMap<String, Command>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Command {
    summary: String,
    /// The method's name, where the command's own will not do.
    method: Option<String>,
    #[serde(default)]
    required: Vec<String>,
    #[serde(default)]
    optional: Vec<String>,
}

impl Doors {
    pub fn apply(&self, api: &mut Api) -> Result<()> {
        for door in &self.door {
            let Some(route) = api.operations.iter_mut().find(|operation| operation.route() == door.route) else {
                api.warnings.push(format!("derived/doors.toml: the contract has no {}", door.route));
                continue;
            };
            // One command's `offset` and `limit` do not make the whole route a list.
            route.paging = None;
            let route = route.clone();
            let mut fields = route.inputs.clone();
            if let Some((key, name)) = &door.nested {
                let arguments = api.fields(&Shape::of(Kind::Named(name.clone()))).iter().cloned();
                fields.extend(arguments.map(|field| Input {
                    location: Location::Within(key.clone()),
                    field,
                    implied: false,
                }));
            }
            for (name, command) in &door.commands {
                let operation = door.split(&route, &fields, name, command, &mut api.warnings);
                if api.operation(&operation.id()).is_some() {
                    return Err(Error::at(
                        "derived/doors.toml",
                        format!("{} is already the name of a method", operation.id()),
                    ));
                }
                api.operations.push(operation);
            }
            api.areas
                .entry(door.area.clone())
                .or_insert_with(|| self.areas.get(&door.area).cloned().unwrap_or_default());
        }
        Ok(())
    }
}

impl Door {
    fn split(
        &self,
        route: &Operation,
        fields: &[Input],
        name: &str,
        command: &Command,
        warnings: &mut Vec<String>,
    ) -> Operation {
        let mut inputs = Vec::new();
        for wanted in command.required.iter().chain(&command.optional).chain(&self.common) {
            match fields.iter().find(|input| input.field.name == *wanted) {
                Some(Input { location, field, .. }) => inputs.push(Input {
                    implied: false,
                    location: location.clone(),
                    field: Field { required: command.required.contains(wanted), ..field.clone() },
                }),
                None => warnings.push(format!("derived/doors.toml: {} {name} has no field {wanted}", self.route)),
            }
        }
        Operation {
            area: self.area.clone(),
            name: ident::snake(command.method.as_deref().unwrap_or(name)),
            command: None,
            short: None,
            summary: command.summary.clone(),
            description: String::new(),
            arguments: inputs
                .iter()
                .filter(|input| input.field.required)
                .map(|input| input.field.ident.clone())
                .collect(),
            inputs,
            selector: Some((self.selector.clone(), name.into())),
            ..route.clone()
        }
    }
}
