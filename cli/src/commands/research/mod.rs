//! `beakr research`: one long call, and its cited answer.

pub mod hits;
pub mod origins;
pub mod search;

use beakr_sdk::{Result, render::Answer, text};
use console::style;
use serde_json::Value;

use hits::Layout;

use crate::{Context, View, args, progress, prose};

pub async fn run(cx: &Context, args: args::Research) -> Result<View> {
    let beakr = cx.beakr().await?;
    let narrowing = search::narrowing(cx, args.path, args.since, args.until)?;
    // A newer service answers quickly unless it is told not to.
    let is_quick = args.call.get("quick") == Some(&true.into());
    let call = narrowing.apply(beakr, args.call.with("quick", is_quick)).await?;
    let spinner = progress::spinner(cx, "Researching");
    let reply = beakr.execute(&call).await;
    spinner.finish_and_clear();
    let reply = reply?;
    let data: Value = reply.json()?;
    let answer = Answer::read(&data);
    let missed = answer.not_checked.as_ref().map(|places| format!(" Not checked: {places}")).unwrap_or_default();
    let view = View::default().with_json(reply.bytes().clone());
    let warning =
        answer.stopped_early.then(|| format!("Research stopped early, so the answer may be incomplete.{missed}"));
    if args.answer_only {
        return Ok(view.text(answer.text).each(warning, View::warn));
    }
    let layout = Layout::new(cx, call.get("query").and_then(Value::as_str).unwrap_or_default());
    let view = view.prose(answer.compact(), move |width| {
        let is_quoted = data["engine"].as_str().is_some_and(|engine| engine.starts_with("local-"));
        let cited = data["citations"].as_array().filter(|cited| is_quoted && !cited.is_empty());
        let body = cited.map_or_else(|| written(&answer, width), |cited| extracts(&layout, cited));
        prose::stacked([body, notes(&answer, width)])
    });
    Ok(view.each(warning, View::warn))
}

/// The answer of an engine that only quotes: each extract under its source.
fn extracts(layout: &Layout, cited: &[Value]) -> String {
    let extract = |cited: &Value| {
        let said = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (path, place) = (said(&cited["location"]["display_path"]), said(&cited["location"]["unit_locator"]));
        let lines = place.strip_prefix("line").and_then(|lines| {
            let lines = lines.trim_start_matches(['s', ' ']);
            let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
            first.parse().ok().zip(last.parse().ok())
        });
        let heading = match path.is_empty() {
            true => {
                style(prose::indented(&format!("[[{}]]", said(&cited["name"])), "", layout.width)).bold().to_string()
            }
            false => layout.noted(layout.source(&path, lines), &path, if lines.is_some() { "" } else { &place }),
        };
        let heading = prose::stacked([heading, layout.warning(&said(&cited["remark"]))]);
        format!("{heading}\n{}", layout.passage(&path, &said(&cited["evidence"]["excerpt"])).join("\n"))
    };
    prose::joined(cited.iter().map(extract), "\n\n")
}

fn written(answer: &Answer, width: usize) -> String {
    // An answer that is made of extracts has shown its excerpts already.
    let (said, mut sources) = (text::one_line(&answer.text), answer.sources.clone());
    for source in &mut sources {
        source.excerpt.take_if(|excerpt| said.contains(excerpt.trim_matches(['"', '.'])));
    }
    let markers = answer.sources.iter().map(|source| answer.marker(source));
    prose::stacked([
        prose::markdown(&prose::unwrapped(&answer.text), width),
        prose::sources(markers.zip(&sources), width),
    ])
}

fn notes(answer: &Answer, width: usize) -> String {
    let notes = [
        ("Confidence: ", &answer.confidence),
        ("Gaps: ", &answer.gaps),
        ("Checked: ", &answer.checked),
        ("Not checked: ", &answer.not_checked),
    ];
    let notes = notes.into_iter().filter_map(|(label, note)| Some(prose::labelled(label, note.as_ref()?, width)));
    let notes = prose::joined(notes, "\n");
    if notes.is_empty() { notes } else { format!("\n{}", style(notes).dim()) }
}
