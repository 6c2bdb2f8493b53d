//! Reading and searching the original files.

use beakr_mcp_runtime::Request;
use beakr_sdk::{
    Call, Result, api,
    models::FileReadOut,
    render::{self, Rendered},
    runtime::Formats,
    text,
};
use serde_json::{Value, json};

use super::grep_window;
use crate::{parts, service::Caller};

const MAX_CANDIDATES: usize = 10;
/// Room for the heading of a file and for the way to go on.
const FRAME_CHARS: usize = 2000;

pub async fn read_file(_: &Caller, request: &Request<'_>) -> Result<Rendered> {
    let read = read_within_budget(request).await.map_err(|error| {
        let candidates = error.details()["files"].as_array().filter(|_| error.status() == Some(409));
        match candidates.map(|files| json!(files[..files.len().min(MAX_CANDIDATES)])) {
            Some(files) => error.with_fix(format!("give project, or the artifact_id of one of {files}")),
            None => error,
        }
    })?;
    let FileReadOut { file, start, end, text, .. } = &read;
    let locator = read.unit.as_ref().and_then(|unit| Some((unit.locator.as_ref()?, unit.found)));
    let place = locator.map(|(unit, found)| format!(" › {unit}{}", if found { "" } else { " (not found)" }));
    let total = read.total_chars.map(|total| format!(" of {total}"));
    let version = file.version_id.as_ref().map(|version| format!(" version {version}"));
    let [place, total, version] = [place, total, version].map(Option::unwrap_or_default);
    let heading = format!("{}{place} (characters {start}-{end}{total}; file {}{version})", file.display_path, file.id);
    let mut rendered = Rendered::new(format!("{heading}\n\n{text}"));
    let offset = read.next_offset.or(read.next_reference.is_none().then_some(*end)).filter(|_| read.has_more);
    let more = offset.map(|offset| format!("offset={offset}"));
    let more = more.or_else(|| read.next_reference.as_ref().map(|reference| format!("path={}", json!(reference))));
    rendered.content.extend(more.map(|more| format!("\n\n[More follows: call again with {more}.]")));
    Ok(rendered)
}

/// Hidden characters take six times the room once they are escaped, so a text that has many is read in less.
async fn read_within_budget(request: &Request<'_>) -> Result<FileReadOut> {
    let (call, room) = (request.call(&api::files::READ), request.tool.budget - FRAME_CHARS);
    let read: FileReadOut = request.send(call.clone()).await?.json()?;
    let escapes = text::printable(&read.text).len() - read.text.len();
    if read.text.chars().count() + escapes <= room {
        return Ok(read);
    }
    request.send(call.with("max_chars", room.saturating_sub(escapes).max(room / 6))).await?.json()
}

pub async fn documents(_: &Caller, request: &Request<'_>) -> Result<Rendered> {
    // The route declares its arguments only as an object, so they are checked as the command's own.
    let name = request.given("command");
    if let Some(command) = request.tool.commands.iter().find(|command| command.selector.is_some_and(|(_, n)| n == name))
    {
        let mut own = Call::new(command);
        own.merge_body(json!({"arguments": request.get("arguments")}));
        own.check(Formats::Ignore).map_err(|error| request.refuse(error.message()))?;
    }
    let (mut call, budget) = (request.call(&api::knowledge::DOCUMENTS), request.tool.budget);
    let (mut arguments, mut asked) = (request.get("arguments").cloned().unwrap_or(json!({})), usize::MAX);
    // Cutting a reply would lose what lies between the cut and the server's way to go on, so it is asked for less.
    loop {
        let mut rendered = render::documents(&request.send(call.clone()).await?.json()?);
        grep_window::fit(&mut rendered, budget);
        // The server gave all that it was last asked for, so it cannot know that the agent asked for more.
        if let Some(last) = arguments["end_line"].as_u64().filter(|_| name == "read" && asked < usize::MAX) {
            rendered.coverage.extend([("has_more".into(), true.into()), ("complete".into(), false.into())]);
            rendered.next.retain(|hint| !hint.contains("start_line"));
            rendered.next.push(format!("Read on with start_line {}.", last + 1));
        }
        match less(name, &arguments, &rendered.content, asked, budget) {
            Some((count, key, value)) => (asked, arguments[key]) = (count, value.into()),
            None => return parts::choose(rendered, request.get("part"), budget),
        }
        call.set("arguments", &arguments);
    }
}

/// If `content` is over the budget: how many rows or lines to ask for instead, and the argument that says so.
fn less(
    command: &str,
    arguments: &Value,
    content: &str,
    asked: usize,
    budget: usize,
) -> Option<(usize, &'static str, usize)> {
    let size = Some(parts::size(content)).filter(|size| *size > budget)?;
    let given = |key: &str| arguments[key].as_u64().map(|number| number as usize);
    let numbered =
        || content.lines().filter_map(|line| line.trim_start().split(['\t', ' ', ':', '|', '→']).next()?.parse().ok());
    let (key, first, rows) = match command {
        "read" => ("end_line", given("start_line").or_else(|| numbered().next())?, numbered().count()),
        "grep" => ("head_limit", 1, given("head_limit").unwrap_or(50).min(content.lines().count())),
        "ls" => ("limit", 1, given("limit").unwrap_or(usize::MAX).min(content.lines().count())),
        _ => ("limit", 1, given("limit").unwrap_or(8)),
    };
    // A tenth is left spare, as rows differ in length. One row that is still too long comes in parts.
    let rows = Some(rows.min(asked)).filter(|rows| *rows > 1)?;
    let count = (rows * budget * 9 / (size * 10)).max(1);
    Some((count, key, first + count - 1))
}
