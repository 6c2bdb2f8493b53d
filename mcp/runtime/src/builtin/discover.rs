//! Finds tools and operations by words, so that all of them cost the listing one entry.

use std::{borrow::Cow, collections::BTreeMap};

use beakr_runtime::{Kind, Operation, rank, text};
use serde_json::json;

use crate::{Answer, Request, Run, Selection, Tool, listing::Available, paging::lines};

/// How many matches are printed with their schemas, and how many more by name.
const IN_FULL: usize = 6;
const BY_NAME: usize = 30;

struct Entry {
    name: &'static str,
    /// That of a tool, which is searched as its summary.
    title: String,
    about: String,
    /// More to search, and to print with the schema.
    details: &'static str,
    schema: Cow<'static, str>,
    run_with: String,
    tool: Option<&'static Tool>,
    operation: Option<&'static Operation>,
    destructive: bool,
}

impl Entry {
    fn of_tool(tool: &'static Tool, available: &Available, given: &Selection) -> Self {
        let listed = available.listed(tool);
        // The hint alone also covers what only overwrites, and a harmless tool may delete what it made itself.
        let is_hinted = listed.annotations.as_ref().is_some_and(|hints| hints.destructive_hint == Some(true));
        let title = listed.title.or(listed.annotations.and_then(|hints| hints.title)).unwrap_or_default();
        let operation = match tool.run {
            Run::Operation(operation) => Some(operation),
            Run::Declared(declared) => Some(declared.operation),
            _ => tool.needs.iter().copied().find(|operation| {
                tool.parameters.iter().any(|it| it.required && operation.path.contains(&format!("{{{}}}", it.name)))
            }),
        };
        let destructive = is_hinted && tool.needs.iter().chain(&operation).any(|operation| operation.destructive);
        let (about, schema) =
            (listed.description.unwrap_or_default().into(), json!(*listed.input_schema).to_string().into());
        let run_with = given.runner(available.catalog, tool.reads).unwrap_or(tool.name).into();
        Self { name: tool.name, title, about, details: "", schema, run_with, tool: Some(tool), operation, destructive }
    }

    fn of_operation(operation: &'static Operation, schema: &'static str, mark: &str, available: &Available) -> Self {
        let runner = available.catalog.runner(operation.reads).unwrap_or_default();
        let run_with = format!("{runner}{}", if operation.destructive { ", confirm: true" } else { "" });
        let about = format!("{}.{mark}", operation.summary.trim_end_matches('.'));
        Self {
            name: operation.id,
            title: String::new(),
            about,
            details: operation.description,
            schema: available.schema(operation, schema),
            run_with,
            tool: None,
            operation: Some(operation),
            destructive: operation.destructive,
        }
    }

    fn searched(&self) -> rank::Entry<'_> {
        let of_operation = self.operation.map(rank::Entry::of).unwrap_or_default();
        let Some(tool) = self.tool else { return of_operation };
        let mut entry = rank::Entry { name: self.name, summary: &self.title, details: &self.about, ..of_operation };
        (entry.destructive, entry.preferred) = (self.destructive, true);
        if !matches!(tool.run, Run::Operation(_)) {
            // What is resolved may be given by its name.
            let required = tool.parameters.iter().filter(|it| it.required && it.resolve.is_none());
            entry.required = required.map(|it| it.name).collect();
        }
        for parameter in tool.parameters {
            entry.inputs.push(parameter.name);
            entry.inputs.extend(if let Kind::Enum(values) = parameter.shape.resolved() { values } else { &[] });
        }
        entry
    }

    fn line(&self) -> String {
        format!("- {}: {}", self.name, self.about)
    }

    fn in_full(&self, sources: &str) -> String {
        let heading = text::one_line(&format!("{} {}", self.line(), self.details));
        format!("{heading}\n  run with: {}{sources}\n  input_schema: {}", self.run_with, self.schema)
    }
}

/// An entry that was found, and the lines that say where its ids come from.
type Match<'a> = (&'a Entry, String);

pub async fn search(request: &Request<'_>) -> Box<dyn Answer> {
    let search = text::clip(request.given("search").trim(), 200);
    let available = request.app.available(request.is_remote).await;
    let (catalog, given) = (available.catalog, request.given);
    let tools = available
        .tools()
        .filter(|tool| given.allows(catalog, tool) && (!tool.eager || tool.name.eq_ignore_ascii_case(&search)));
    let mut entries: Vec<_> = tools.map(|tool| Entry::of_tool(tool, &available, given)).collect();
    for (operations, mark) in [(**catalog.operations, ""), (available.offer.further, " [this server only]")] {
        let is_allowed = |it: &Operation| available.has(it) && given.allows_operations(catalog, it.reads);
        let allowed = operations.iter().filter(|(operation, _)| is_allowed(operation));
        entries.extend(allowed.map(|(it, schema)| Entry::of_operation(it.whole(), schema, mark, &available)));
    }
    let (content, found) = if search.is_empty() {
        (index(&entries, request.tool.budget), entries.iter().collect())
    } else {
        let matches = matches(&entries, &search);
        (results(&matches, request.tool.budget), Vec::from_iter(matches.iter().take(IN_FULL).map(|(entry, _)| *entry)))
    };
    if let Some(listing) = request.listing {
        found.iter().filter_map(|entry| entry.tool).for_each(|tool| listing.found(tool));
    }
    request.app.answer(content)
}

/// The entry with exactly this name, else those that the words find, best first.
fn matches<'a>(entries: &'a [Entry], search: &str) -> Vec<Match<'a>> {
    let searched: Vec<_> = entries.iter().map(Entry::searched).collect();
    let is_name = search.contains(['.', '_']) && entries.iter().any(|entry| entry.name.eq_ignore_ascii_case(search));
    let source = |&(input, source): &(&str, usize)| format!("\n  get {input} from: {}", entries[source].name);
    let hits = rank::search(&searched, search).take(if is_name { 1 } else { usize::MAX });
    hits.map(|hit| (&entries[hit.entry], hit.ids.iter().map(source).collect())).collect()
}

fn results(entries: &[Match], budget: usize) -> String {
    let mut shown = Vec::new();
    for entry in entries.iter().take(IN_FULL).map(|(entry, sources)| entry.in_full(sources)) {
        if !shown.is_empty() && shown.iter().chain([&entry]).map(String::len).sum::<usize>() > budget / 2 {
            break;
        }
        shown.push(entry);
    }
    let rest = &entries[shown.len()..];
    if !rest.is_empty() {
        shown.push("\nAlso matching; search for a name to get its schema:".into());
        shown.extend(rest.iter().take(BY_NAME).map(|(entry, _)| entry.line()));
        shown.extend((rest.len() > BY_NAME).then(|| format!("+{} more; add a word.", rest.len() - BY_NAME)));
    }
    lines(shown, "Nothing matches. Try other words, or leave out search for an index.")
}

fn index(entries: &[Entry], budget: usize) -> String {
    let mut areas = BTreeMap::<_, Vec<_>>::new();
    for (area, action) in entries.iter().filter_map(|entry| entry.name.split_once('.')) {
        areas.entry(area).or_default().push(action);
    }
    let tools = entries.iter().filter(|entry| entry.tool.is_some()).map(Entry::line);
    // Every area is worth more than every name of the first few.
    let fits = entries.iter().map(|entry| entry.name.len()).sum::<usize>() < budget / 2;
    let areas = areas.iter().map(|(area, actions)| match actions.len() {
        _ if fits => format!("- {area}: {}", actions.join(", ")),
        count => format!("- {area}: {count} in all"),
    });
    format!(
        "Tools:\n{}\n\nOperations, named AREA.ACTION:\n{}\n\nSearch for a name or words to get input schemas.",
        lines(tools, "None."),
        lines(areas, "None.")
    )
}
