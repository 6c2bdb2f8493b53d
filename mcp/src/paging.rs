//! One page of a list, small enough to show whole, with the way to the next.

use beakr_sdk::{Call, Reply, Result, render::Rendered, runtime::Page};
use serde_json::json;

use crate::request::Request;

/// Room for the line that gives the cursor.
const HINT_CHARS: usize = 1000;

/// Sends `call` and writes its reply with `show`.
///
/// Cutting a page would lose the rows between the cut and the cursor, so one that is over the
/// budget is asked for again with fewer rows.
pub async fn page(request: &Request<'_>, mut call: Call, show: impl Fn(&Reply) -> Result<String>) -> Result<Rendered> {
    let room = request.tool.budget - HINT_CHARS;
    let mut asked = usize::MAX;
    loop {
        let reply = request.caller.send(&call).await?;
        let mut rendered = Rendered::new(show(&reply)?);
        let Some(paging) = call.operation().paging else { return Ok(rendered) };
        let Page { rows, next, .. } = Page::read(&reply, &paging)?;
        let length = rendered.content.chars().count();
        // A server that ignores the limit is not asked a third time.
        if length > room && (2..=asked).contains(&rows.len()) && call.operation().input("limit").is_some() {
            asked = (rows.len() * room / length).max(1);
            call.set("limit", asked);
            continue;
        }
        rendered.cut(room, request.tool.narrow);
        if let Some(cursor) = next {
            rendered.content += &format!("\n\n[More follow: call again with cursor={}.]", json!(cursor));
            let coverage = [("returned", json!(rows.len())), ("has_more", json!(true)), ("next_cursor", json!(cursor))];
            rendered.coverage.extend(coverage.map(|(key, value)| (key.into(), value)));
        }
        return Ok(rendered);
    }
}

/// The first rows of a list that has no cursor, saying how many of `total` they are and how to `narrow` it.
pub fn capped(content: String, shown: usize, total: usize, narrow: &str) -> Rendered {
    let mut rendered = Rendered::new(content);
    if total > shown {
        rendered.content += &format!("\n\n[Showing {shown} of {total}. {narrow}]");
        let coverage = [("returned", json!(shown)), ("has_more", json!(true)), ("total", json!(total))];
        rendered.coverage.extend(coverage.map(|(key, value)| (key.into(), value)));
    }
    rendered
}

/// One line for each row, or `empty` if there is none.
pub fn lines(rows: impl IntoIterator<Item = String>, empty: &str) -> String {
    let text = rows.into_iter().collect::<Vec<_>>().join("\n");
    if text.is_empty() { empty.into() } else { text }
}
