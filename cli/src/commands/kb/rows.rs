//! `kb rows` and `kb query`: every card's rows as one table.

use std::path::PathBuf;

use beakr_sdk::{Error, Result, models::WikiCommandResult};
use serde_json::{Value, value::RawValue};

use super::door;
use crate::{Context, View, args, command, input};

/// A field with exactly the name asked for wins over the server's looser default, which would add its neighbours.
pub async fn rows(cx: &Context, args: args::KbRows) -> Result<()> {
    let lists_values = matches!(args.view.as_deref(), None | Some("values" | "conflicts"));
    if let Some(attribute) = args.attribute.filter(|_| args.match_.is_none() && lists_values) {
        let exact = cx.beakr().await?.execute(&args.call.clone().with("match", "exact")).await?;
        let reply: Value = exact.json()?;
        // A page past the end of an exact match is empty too, and must not turn into another query.
        let found =
            reply["coverage"]["total"].as_u64().map_or(reply["outcome"]["status"] != "empty", |total| total > 0);
        if found {
            return command::show(cx, &exact);
        }
        cx.out.warn(&format!("No rows have a field named exactly \"{attribute}\", so similar names are matched."));
    }
    command::send(cx, args.call).await
}

pub fn table(cx: &Context, reply: Box<RawValue>) -> Result<View> {
    door::with_records(cx, &reply, door::text, |read: WikiCommandResult| read.rows())
}

pub async fn query(cx: &Context, args: args::KbQuery) -> Result<()> {
    let file = args.file.or(args.text.as_ref().filter(|text| *text == "-").map(PathBuf::from));
    let (source, text) = match file {
        Some(path) => (input::name(&path), input::text(&path)?),
        None => ("The query".into(), args.text.unwrap_or_default()),
    };
    let call = match text.trim() {
        "" => return Err(Error::usage(format!("{source} is empty.")).with_fix("give a SELECT, as text or with --file")),
        spec if spec.starts_with('{') => args.call.with("spec", input::json(&source, &text)?),
        sql => args.call.with("sql", sql),
    };
    command::send(cx, call).await
}
