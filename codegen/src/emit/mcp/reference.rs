//! The tool reference, as Markdown.

use serde_json::Value;

use super::{Hint, Parameter, Tier, Tool, offered};
use crate::model::Api;

/// One section for each tool, then the operations that can be called by name.
pub fn reference(api: &Api, tools: &[Tool<'_>], preface: &str) -> String {
    let mut page = format!("# MCP tools\n\n{preface}\n\n| Tool | Title | Tier |\n|---|---|---|\n");
    for Tool { name, title, tier, .. } in tools {
        let tier = if *tier == Tier::Eager { "eager" } else { "discovery" };
        page += &format!("| [`{name}`](#{name}) | {} | {tier} |\n", cell(title));
    }
    page.extend(tools.iter().map(section));
    if tools.iter().all(|tool| tool.builtin.is_none()) {
        return page;
    }
    page += "\n## Operations\n\n`discover_tools` prints the input schema of each. Reads run through `call_tool` and \
             writes through `call_write_tool`; a destructive one needs `confirm: true`.\n\n\
             | Name | Kind | Summary |\n|---|---|---|\n";
    let mut operations: Vec<_> = offered(api).collect();
    operations.sort_by_key(|operation| operation.id());
    for operation in operations {
        let write = if operation.traits.destructive { "destructive" } else { "write" };
        let kind = if operation.traits.reads { "read" } else { write };
        page += &format!("| `{}` | {kind} | {} |\n", operation.id(), cell(&operation.summary));
    }
    page
}

fn section(tool: &Tool<'_>) -> String {
    let hints = tool.hints.iter().map(|hint| match hint {
        Hint::ReadOnly => "read-only",
        Hint::Destructive => "destructive",
        Hint::Additive => "additive",
        Hint::Idempotent => "idempotent",
        Hint::OpenWorld => "open world",
    });
    let facts = [
        ("Hints", hints.map(String::from).collect::<Vec<_>>()),
        ("Sends", tool.sends.iter().map(|operation| format!("`{}`", operation.route())).collect()),
        ("Transport", Vec::from_iter(tool.stdio_only.then(|| "stdio only".into()))),
        ("Budget", vec![format!("{} characters", tool.budget())]),
        ("Example", vec![format!("`{}`", Value::from(tool.example.clone()))]),
    ];
    let mut text = format!("\n## {}\n\n{}\n\n", tool.name, tool.description);
    for (label, values) in facts.iter().filter(|(_, values)| !values.is_empty()) {
        text += &format!("- {label}: {}\n", values.join(", "));
    }
    if !tool.parameters.is_empty() {
        text += "\n| Parameter | Type | Description |\n|---|---|---|\n";
        text.extend(tool.parameters.iter().map(row));
    }
    text
}

fn row(parameter: &Parameter) -> String {
    let Parameter { name, schema, .. } = parameter;
    let mut kind = vec![schema["type"].as_str().unwrap_or_default().to_owned()];
    kind.extend(parameter.required.then(|| "required".into()));
    for (key, label) in [("minimum", "at least"), ("maximum", "at most"), ("default", "default")] {
        kind.extend(schema.get(key).map(|value| format!("{label} `{value}`")));
    }
    let mut about = cell(schema["description"].as_str().unwrap_or_default());
    let values: Vec<_> = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    for (label, names) in [("One of", values.join("`, `")), ("Also accepted as", parameter.aliases.join("`, `"))] {
        if !names.is_empty() {
            about += &format!(" {label} `{names}`.");
        }
    }
    format!("| `{name}` | {} | {about} |\n", kind.join(", "))
}

fn cell(text: &str) -> String {
    text.replace('|', "\\|").replace('\n', " ")
}
