//! Reading and searching the original files.

use beakr_sdk::{
    Result, api,
    models::FileReadOut,
    render::{self, Rendered},
    runtime::Formats,
};
use serde_json::json;

use super::grep_window;
use crate::request::Request;

const MAX_CANDIDATES: usize = 10;

pub async fn read_file(request: &Request<'_>) -> Result<Rendered> {
    if request.get("path").or(request.get("artifact_id")).is_none() {
        return Err(request.refuse("Give path or artifact_id."));
    }
    let read: FileReadOut = request.fetch(&api::files::READ).await.map_err(|error| {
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

pub async fn documents(request: &Request<'_>) -> Result<Rendered> {
    // The route declares its arguments only as an object, so they are checked as the command's own.
    let name = request.given("command");
    if let Some(command) = request.tool.commands.iter().find(|command| command.selector.is_some_and(|(_, n)| n == name))
    {
        let mut own = beakr_sdk::Call::new(command);
        own.merge_body(json!({"arguments": request.get("arguments")}));
        own.check(Formats::Ignore).map_err(|error| request.refuse(error.message()))?;
    }
    let mut rendered = render::documents(&request.fetch(&api::knowledge::DOCUMENTS).await?);
    grep_window::fit(&mut rendered, request.tool.budget);
    Ok(rendered)
}
