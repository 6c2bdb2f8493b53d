//! Finds tools and operations by words, so that all of them cost the listing one entry.

use std::{borrow::Cow, cmp::Reverse, collections::BTreeMap};

use beakr_runtime::{Operation, text};
use serde_json::json;

use crate::{Answer, Request, Selection, Tool, listing::Available, paging::lines};

/// How many matches are printed with their schemas, and how many more by name.
const IN_FULL: usize = 6;
const BY_NAME: usize = 30;
const FILLER: [&str; 10] = ["a", "an", "the", "to", "of", "for", "in", "my", "and", "all"];
/// Words that agents use for what the operations' names call the first of each.
const SYNONYMS: [&[&str]; 4] = [
    &["create", "new", "make", "add"],
    &["delete", "remove"],
    &["update", "edit", "change", "rename"],
    &["get", "show"],
];

struct Entry {
    name: &'static str,
    about: String,
    /// More to search, and to print with the schema.
    details: &'static str,
    schema: Cow<'static, str>,
    run_with: String,
    tool: Option<&'static Tool>,
}

impl Entry {
    fn of_tool(tool: &'static Tool, available: &Available, given: &Selection) -> Self {
        let listed = available.listed(tool);
        let (about, schema) =
            (listed.description.unwrap_or_default().into(), json!(*listed.input_schema).to_string().into());
        let run_with = given.runner(available.catalog, tool.reads).unwrap_or(tool.name).into();
        Self { name: tool.name, about, details: "", schema, run_with, tool: Some(tool) }
    }

    fn of_operation(operation: &Operation, schema: &'static str, available: &Available) -> Self {
        let runner = available.catalog.runner(operation.reads).unwrap_or_default();
        let run_with = format!("{runner}{}", if operation.destructive { ", confirm: true" } else { "" });
        let about = format!("{}.", operation.summary.trim_end_matches('.'));
        Self {
            name: operation.id,
            about,
            details: operation.description,
            schema: available.schema(operation, schema),
            run_with,
            tool: None,
        }
    }

    /// How many of `words` it holds, then how prominently.
    fn rank(&self, words: &[&str]) -> (usize, usize) {
        let places = [self.name.to_owned(), self.about.to_lowercase(), self.details.to_lowercase()];
        let weight = |word: &&str| {
            let stem = word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word);
            let same = SYNONYMS.iter().find(|words| words.contains(word)).map_or(stem, |words| words[0]);
            let found =
                places.iter().zip([6, 3, 1]).filter(|(place, _)| has_word(place, stem) || has_word(place, same));
            found.map(|(_, weight)| weight).max()
        };
        let weights: Vec<usize> = words.iter().filter_map(weight).collect();
        (weights.len(), weights.iter().sum::<usize>() + usize::from(self.tool.is_some()))
    }

    fn line(&self) -> String {
        format!("- {}: {}", self.name, self.about)
    }

    fn in_full(&self) -> String {
        let heading = text::one_line(&format!("{} {}", self.line(), self.details));
        format!("{heading}\n  run with: {}\n  input_schema: {}", self.run_with, self.schema)
    }
}

/// Only the start of a word counts, so that `member` does not find `remember`.
fn has_word(text: &str, start: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).any(|word| word.starts_with(start))
}

pub async fn search(request: &Request<'_>) -> Box<dyn Answer> {
    let search = text::clip(request.given("search").trim(), 200).to_lowercase();
    let available = request.app.available(request.is_remote).await;
    let (catalog, given) = (available.catalog, request.given);
    let tools = available.tools().filter(|tool| given.allows(catalog, tool) && (!tool.eager || tool.name == search));
    let operations = (catalog.operations.iter())
        .filter(|(operation, _)| available.has(operation) && given.allows_operations(catalog, operation.reads));
    let mut entries: Vec<_> = tools.map(|tool| Entry::of_tool(tool, &available, given)).collect();
    entries.extend(operations.map(|(operation, schema)| Entry::of_operation(operation, schema, &available)));
    let content = if search.is_empty() {
        index(&entries, request.tool.budget)
    } else {
        entries = matches(entries, &search);
        results(&entries, request.tool.budget)
    };
    if let Some(listing) = request.listing {
        entries.iter().filter_map(|entry| entry.tool).for_each(|tool| listing.found(tool));
    }
    request.app.answer(content)
}

/// The entry with exactly this name, else those that hold the most of the words, best first.
fn matches(mut entries: Vec<Entry>, search: &str) -> Vec<Entry> {
    if let Some(at) = entries.iter().position(|entry| entry.name == search && search.contains(['.', '_'])) {
        return vec![entries.swap_remove(at)];
    }
    let words = search.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && !FILLER.contains(word));
    let words: Vec<_> = words.collect();
    let mut ranked: Vec<_> = entries.into_iter().map(|entry| (entry.rank(&words), entry)).collect();
    let most = ranked.iter().map(|((held, _), _)| *held).max().unwrap_or(0).max(1);
    ranked.retain(|((held, _), _)| *held == most);
    ranked.sort_by_key(|(rank, entry)| (entry.name != search, Reverse(*rank), entry.name.len()));
    ranked.into_iter().map(|(_, entry)| entry).collect()
}

fn results(entries: &[Entry], budget: usize) -> String {
    let mut shown = Vec::new();
    for entry in entries.iter().take(IN_FULL).map(Entry::in_full) {
        if !shown.is_empty() && shown.iter().chain([&entry]).map(String::len).sum::<usize>() > budget / 2 {
            break;
        }
        shown.push(entry);
    }
    let rest = &entries[shown.len()..];
    if !rest.is_empty() {
        shown.push("\nAlso matching; search for a name to get its schema:".into());
        shown.extend(rest.iter().take(BY_NAME).map(Entry::line));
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
