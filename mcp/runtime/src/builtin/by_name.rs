//! Finds what a name stands for. Reads and writes have a tool each, so hosts can approve them apart.

use beakr_runtime::{Error, Object, Operation, Result, Value};

use crate::{Catalog, Offered, Request, Tool};

pub enum Target {
    Tool(&'static Tool),
    Operation(&'static Operation),
}

/// What the request names, with the arguments for it, if it may be run through this tool.
pub async fn target(request: &Request<'_>) -> Result<(Target, Object)> {
    let (catalog, name) = (request.app.catalog(), request.given("name").trim());
    let mut arguments = request.get("arguments").and_then(Value::as_object).cloned().unwrap_or_default();
    let tool = catalog.tools.iter().find(|tool| tool.name == name || tool.replaces == Some(name));
    let among = |all: &[Offered]| all.iter().find(|(it, _)| it.id == name).map(|(operation, _)| operation.whole());
    let operation = match among(catalog.operations) {
        None if tool.is_none() => among(request.app.offer().await.further),
        known => known,
    };
    let is_misplaced = !request.tool.reads && operation.is_none_or(|operation| operation.input("confirm").is_none());
    let inside = if is_misplaced { arguments.shift_remove("confirm") } else { None };
    let confirmed = inside.iter().chain(request.arguments.get("confirm")).any(|confirm| *confirm == true);
    let through_right_tool = |reads: bool| {
        if reads == request.tool.reads {
            return Ok(());
        }
        let error = Error::usage(format!("{name} {}.", if reads { "only reads" } else { "makes changes" }));
        let fix = catalog.runner(reads).map_or("call it directly".into(), |runner| format!("run it with {runner}"));
        Err(error.with_code("wrong_tool").with_fix(fix))
    };
    if let Some(tool) = tool {
        through_right_tool(tool.reads)?;
        if tool.name == request.tool.name {
            return Err(request.refuse(format!("{name} cannot run itself.")));
        }
        return Ok((Target::Tool(tool), arguments));
    }
    let operation = operation.ok_or_else(|| catalog.unknown(name))?;
    if !request.given.allows_operations(catalog, operation.reads) {
        return Err(Catalog::withheld(name));
    }
    through_right_tool(operation.reads)?;
    if operation.destructive && !confirmed {
        let error =
            Error::usage(format!("{name} cannot be undone, and was not run.")).with_code("confirmation_required");
        return Err(error.with_fix("ask the user, and if they agree, call again with confirm: true"));
    }
    Ok((Target::Operation(operation), arguments))
}
