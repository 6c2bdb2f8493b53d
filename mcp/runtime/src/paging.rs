//! One page of a list, small enough to show whole, with the way to the next.

use beakr_runtime::{Call, Object, Page, PageStyle, Reply, Result, Value};
use serde_json::json;

use crate::{Answer, Request, Running};

/// Room for the line that says how to go on.
const HINT_CHARS: usize = 1000;

/// Sends `call`, and writes its reply into `answer` with `show`.
///
/// Cutting a page would lose the rows between the cut and the next page, so one that is over the
/// budget is asked for again with fewer rows.
pub fn page<'a>(
    request: &'a Request<'a>,
    mut call: Call,
    show: &'a (dyn Fn(&Reply) -> Result<String> + Sync),
    answer: &'a mut dyn Answer,
) -> Running<'a, ()> {
    Box::pin(async move {
        let operation = *call.operation();
        let Some(paging) = operation.paging else {
            let reply = request.send(call).await?;
            return show(&reply).map(|content| *answer.parts().content = content);
        };
        request.check(&call).await?;
        // Past the first, a numbered page of another size would hold other rows.
        let is_fixed = matches!(paging.style, PageStyle::Number(_)) && call.get(paging.cursor).is_some();
        let size = paging.size.or(operation.input("limit").map(|field| field.name)).filter(|_| !is_fixed);
        let (room, mut asked) = (request.tool.budget.saturating_sub(HINT_CHARS), None);
        loop {
            let (reply, Page { rows, next, .. }) = request.caller.client().page(&call).await?;
            let content = show(&reply)?;
            let length = content.chars().count();
            // A server that ignores the size is not asked a third time.
            let is_over = length > room && (2..=asked.unwrap_or(usize::MAX)).contains(&rows.len());
            if let Some(size) = size.filter(|_| is_over) {
                call.set(size, *asked.insert((rows.len() * room / length).max(1)));
                continue;
            }
            *answer.parts().content = content;
            answer.cut(room, request.tool.narrow);
            let Some(next) = next else { return Ok(()) };
            let resized = size.zip(asked).filter(|_| matches!(paging.style, PageStyle::Number(_)));
            let mut changes = following(&call, paging.style, paging.cursor, &next);
            changes.extend(resized.map(|(size, asked)| (size.into(), asked.into())));
            let parts = answer.parts();
            *parts.content += &hint(request, &changes);
            let coverage = [("returned", json!(rows.len())), ("has_more", json!(true)), ("next_cursor", json!(next))];
            parts.coverage.extend(coverage.map(|(key, value)| (key.into(), value)));
            return Ok(());
        }
    })
}

/// The inputs that ask for the page at `next`, which is a position or a link.
fn following(call: &Call, style: PageStyle, position: &str, next: &str) -> Object {
    if matches!(style, PageStyle::Cursor | PageStyle::LastRow) {
        return Object::from_iter([(position.into(), next.into())]);
    }
    let typed = |text: &str| text.parse::<i64>().map_or_else(|_| text.into(), Value::from);
    let Ok(link) = beakr_runtime::reqwest::Url::parse(&format!("link:{next}")) else { return Object::new() };
    let is_new = |name: &str, value: &Value| call.operation().input(name).is_some() && call.get(name) != Some(value);
    match link.query() {
        Some(_) => (link.query_pairs().map(|(name, value)| (name.into_owned(), typed(&value))))
            .filter(|(name, value)| is_new(name, value) && !call.get(name).is_some_and(Value::is_array))
            .collect(),
        None => next.parse::<i64>().map(|number| (position.into(), number.into())).into_iter().collect(),
    }
}

fn hint(request: &Request<'_>, changes: &Object) -> String {
    let change = |(field, value): (&String, &Value)| {
        let renamed = request.tool.parameters.iter().find(|parameter| parameter.field == Some(field.as_str()));
        format!("{}={value}", renamed.map_or(field.as_str(), |parameter| parameter.name))
    };
    match changes.iter().map(change).collect::<Vec<_>>().join(" and ") {
        changes if changes.is_empty() => "\n\n[More follow, which no input of this operation reaches.]".into(),
        changes => format!("\n\n[More follow: call again with {changes}.]"),
    }
}

/// One line for each row, or `empty` if there is none.
pub fn lines(rows: impl IntoIterator<Item = String>, empty: &str) -> String {
    let text = rows.into_iter().collect::<Vec<_>>().join("\n");
    if text.is_empty() { empty.into() } else { text }
}
