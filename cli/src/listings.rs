//! Views that differ from the generic form by a line or two.

use beakr_sdk::{
    Result,
    models::{CanvasRevisionContent, ScopesOut},
};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::{
    Context,
    output::{self, Mode},
};

pub fn files(cx: &Context, files: Vec<Value>) -> Result<()> {
    if cx.out.mode() == Mode::Human {
        cx.out.rows(&files, &["title", "id", "knowledge_status", "size_bytes", "updated_at"]);
        return Ok(());
    }
    let line = |file: &Value| match &file["knowledge_status"] {
        Value::Null => output::compact_line(file),
        status => format!("{}\tknowledge={}", output::compact_line(file), output::cell(status)),
    };
    cx.out.text(&files.iter().map(line).collect::<Vec<_>>().join("\n"));
    Ok(())
}

pub fn scopes(cx: &Context, reply: ScopesOut) -> Result<()> {
    let rows = reply.scopes.into_iter().map(|scope| vec![scope.name, scope.description]);
    if cx.out.mode() == Mode::Human {
        cx.out.table(&["scope", "allows"], rows.collect())
    } else {
        rows.for_each(|row| cx.out.cells(row))
    }
    Ok(())
}

pub fn revision(cx: &Context, revision: CanvasRevisionContent) -> Result<()> {
    cx.out.text(&revision.content);
    Ok(())
}

/// For a reply that is read and not picked from. Its compact line would hold little but its id, so a pipe gets YAML.
pub fn whole(cx: &Context, reply: Value) -> Result<()> {
    match cx.out.mode() {
        Mode::Human => cx.out.record(&reply, cx.command.columns),
        _ => cx.out.text(&serde_norway::to_string(&reply).unwrap_or_default()),
    }
    Ok(())
}

/// For a removal whose reply says nothing worth a line.
pub fn nothing(_: &Context, _: IgnoredAny) -> Result<()> {
    Ok(())
}
