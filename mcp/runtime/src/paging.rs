//! One page of a list, small enough to show whole, with the way to the next.

use beakr_runtime::{Call, Object, Page, PageStyle, Reply, Result, Value};
use serde_json::json;

use crate::{App, Request, app::answer};

/// Room for the line that says how to go on.
const HINT_CHARS: usize = 1000;

/// Sends `call` and writes its reply with `show`.
///
/// Cutting a page would lose the rows between the cut and the next page, so one that is over the
/// budget is asked for again with fewer rows.
pub async fn page<A: App>(
    request: &Request<'_, A>,
    mut call: Call,
    show: impl Fn(&Reply) -> Result<String>,
) -> Result<A::Answer> {
    let (client, operation) = (request.caller.transport(), *call.operation());
    let Some(paging) = operation.paging else { return show(&request.caller.send(&call).await?).map(answer::<A>) };
    crate::revision::check(request.caller.app, &call).await?;
    // Past the first, a numbered page of another size would hold other rows.
    let is_fixed = matches!(paging.style, PageStyle::Number(_)) && call.get(paging.cursor).is_some();
    let size = paging.size.or(operation.input("limit").map(|field| field.name)).filter(|_| !is_fixed);
    let (room, mut asked) = (request.tool.budget.saturating_sub(HINT_CHARS), None);
    loop {
        let (reply, Page { rows, next, .. }) = client.page(&call).await?;
        let content = show(&reply)?;
        let length = content.chars().count();
        // A server that ignores the size is not asked a third time.
        if let Some(size) = size.filter(|_| length > room && (2..=asked.unwrap_or(usize::MAX)).contains(&rows.len())) {
            call.set(size, *asked.insert((rows.len() * room / length).max(1)));
            continue;
        }
        let mut answer = answer::<A>(content);
        A::cut(&mut answer, room, request.tool.narrow);
        if let Some(next) = next {
            let resized = size.zip(asked).filter(|_| matches!(paging.style, PageStyle::Number(_)));
            let mut changes = following(&call, paging.style, paging.cursor, &next);
            changes.extend(resized.map(|(size, asked)| (size.into(), asked.into())));
            let parts = A::parts(&mut answer);
            *parts.content += &hint(request, &changes);
            let coverage = [("returned", json!(rows.len())), ("has_more", json!(true)), ("next_cursor", json!(next))];
            parts.coverage.extend(coverage.map(|(key, value)| (key.into(), value)));
        }
        return Ok(answer);
    }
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

fn hint<A: App>(request: &Request<'_, A>, changes: &Object) -> String {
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
