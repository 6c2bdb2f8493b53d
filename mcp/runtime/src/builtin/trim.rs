//! The `jq` filter of a call by name. It sees the reply before the budget does.

use beakr_runtime::{Operation, Output, Reply, Result, Value, jq::Confined};

use super::by_name::Target;
use crate::{Request, Run};

/// The request's filter. One that cannot work is refused here, before anything is sent.
pub fn filter(request: &Request<'_>, target: &Target) -> Result<Option<Confined>> {
    let code = request.arguments.get("jq").and_then(Value::as_str);
    let Some(code) = code.filter(|code| !code.trim().is_empty()) else { return Ok(None) };
    let operation = match *target {
        Target::Operation(operation) => Some(operation),
        Target::Tool(tool) => match tool.run {
            Run::Operation(operation) => Some(operation),
            _ => None,
        },
    };
    if !operation.is_some_and(|operation| matches!(operation.output, Output::Json | Output::Empty)) {
        let error = request.refuse(format!("{} does not answer with one JSON document.", request.given("name").trim()));
        return Err(error.with_fix("call it again without jq"));
    }
    Confined::new(code).map(Some).map_err(|error| error.with_code("invalid_arguments"))
}

/// What `filter` makes of a reply that has a body.
pub fn reply(filter: Option<&Confined>, operation: &Operation, reply: &Reply) -> Option<Result<String>> {
    let filter = filter.filter(|_| !reply.bytes().trim_ascii().is_empty())?;
    Some(match filter.apply(reply.bytes()) {
        // An error would have the agent make the change a second time.
        Err(error) if !operation.reads => {
            let whole = String::from_utf8_lossy(reply.bytes());
            Ok(format!("Done: {} succeeded. {} Its reply, unfiltered:\n{whole}", operation.id, error.message()))
        }
        outcome => outcome,
    })
}
