//! Runs a tool that sends one request and fills its templates from the reply.

use std::sync::OnceLock;

use beakr_runtime::{Batches, Error, ErrorKind, Operation, Page, Reply, Result, Value, template, text};

use super::operation::as_it_came;
use crate::{
    Answer, Declared, Instead, Parameter, Request,
    catalog::generated,
    paging::{lines, page},
};

pub async fn send(request: &Request<'_>, declared: &Declared) -> Result<Box<dyn Answer>> {
    let mut parameters = request.tool.parameters.iter().filter(|it| request.is_on(it.name));
    if let Some((name, other)) =
        parameters.find_map(|it| Some((it.name, it.requires.filter(|other| !request.is_on(other))?)))
    {
        return Err(request.refuse(format!("{name} needs {other}.")));
    }
    let Some(Instead { when, after, other }) = declared.instead else { return send_one(request, declared).await };
    let is_chosen = match when.split_once('=') {
        Some((name, value)) => request.text(name) == Some(value),
        None => !when.is_empty() && request.is_on(when),
    };
    let chosen = if is_chosen { other } else { declared };
    if let Some(stray) = stray(request, chosen.operation) {
        return Err(
            request.refuse(format!("{stray} cannot be used {} {when}.", if is_chosen { "with" } else { "without" }))
        );
    }
    match send_one(request, chosen).await {
        Err(error) if error.code() == after => send_one(request, other).await,
        outcome => outcome,
    }
}

async fn send_one(request: &Request<'_>, declared: &Declared) -> Result<Box<dyn Answer>> {
    let operation = declared.prefer.filter(|preferred| fits(request, preferred)).unwrap_or(declared.operation);
    let mut call = request.call(operation);
    request.caller.prepare(&mut call).await?;
    declared.previews.into_iter().for_each(|input| call.reads_if(input));
    let preview =
        (call.operation().reads && !operation.reads).then(|| "This was a preview, and nothing has changed.".to_owned());
    if let Some(batches) = declared.batches {
        request.check(&call).await?;
        let whole = generated::<Batches>(batches).send(request.caller.client(), call).await?;
        let shown = fill(declared.show, &[&whole, &request.arguments.clone().into()], str::to_owned);
        return Ok(request.app.answer(lines([shown].into_iter().chain(preview), "")));
    }
    let (most, total) = (declared.most.unwrap_or(usize::MAX), OnceLock::new());
    let show = |reply: &Reply| match declared {
        Declared { show: [], row: [], .. } => as_it_came(request, operation, reply),
        Declared { row: [], show, .. } => {
            Ok(fill(show, &[&reply.json()?, &request.arguments.clone().into()], str::to_owned))
        }
        Declared { row, empty, remarks, .. } => {
            let (rows, whole) = (rows(operation, declared, reply)?, reply.json()?);
            total.get_or_init(|| rows.len());
            let rows = lines(rows.iter().take(most).map(|each| fill(row, &[each], text::one_line)), empty);
            Ok(lines([rows].into_iter().chain(template::whole(remarks, &whole)), ""))
        }
    };
    let mut answer = request.app.answer(String::new());
    page(request, call, &show, &mut *answer).await?;
    answer.parts().capped(most, total.into_inner().unwrap_or(0), request.tool.narrow);
    answer.parts().content.extend(preview.map(|preview| format!("\n{preview}")));
    Ok(answer)
}

/// Whether `operation` takes every argument, and gets every input that it requires.
fn fits(request: &Request<'_>, operation: &Operation) -> bool {
    let call = request.call(operation);
    stray(request, operation).is_none()
        && operation.inputs.iter().all(|field| !field.required || call.value_of(field).is_some())
}

/// An argument that `operation` cannot take.
fn stray(request: &Request<'_>, operation: &Operation) -> Option<&'static str> {
    let is_stray = |it: &&Parameter| {
        request.get(it.name).is_some() && it.field.is_some_and(|name| operation.input(name).is_none())
    };
    request.tool.parameters.iter().find(is_stray).map(|parameter| parameter.name)
}

fn rows(operation: &Operation, declared: &Declared, reply: &Reply) -> Result<Vec<Value>> {
    let rows = match (declared.rows, operation.paging) {
        (None, Some(paging)) => {
            Page::read(reply, &paging)?.rows.into_iter().map(|row| serde_json::from_str(row.get())).collect()
        }
        (path, _) => {
            let whole: Value = reply.json()?;
            let list = path.into_iter().flat_map(|path| path.split('.')).fold(&whole, |value, key| &value[key]);
            serde_json::from_value(list.clone()).map(Option::unwrap_or_default)
        }
    };
    rows.map_err(|cause| Error::new(ErrorKind::Decode, format!("Cannot read a row: {cause}.")))
}

/// Joins the pieces. One after the first is left out if it has a gap.
fn fill(pieces: &[&str], sources: &[&Value], clean: fn(&str) -> String) -> String {
    let filled = pieces.iter().map(|piece| template::fill(piece, sources, clean)).enumerate();
    filled.filter_map(|(index, (piece, is_whole))| (is_whole || index == 0).then_some(piece)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_gap_takes_its_fallback_or_drops_its_piece() {
        let template = ["- {name}{gone} by {by.login|nobody}", " on {shelf}", " x{count}"];
        let row = |row| fill(&template, &[&row], text::one_line);
        assert_eq!(row(json!({"name": "a\n{shelf}", "count": 0})), "- a {shelf} by nobody x0");
        assert_eq!(row(json!({"name": "a", "by": {"login": "b"}, "shelf": "c"})), "- a by b on c");
    }
}
