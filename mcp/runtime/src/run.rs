//! Runs one tool: its arguments, its resolvers, its work and its budget.

use beakr_runtime::{BoxFuture, Error, Object, Result, Value, Writes};

use crate::{
    Caller, Catalog, Handlers, Request, Run, Tool,
    builtin::{
        by_name::{self, Target},
        discover, operation, template,
    },
    repair, revision,
};

/// Boxed, since one tool runs another by name.
pub(crate) fn tool<'a, A: Handlers>(
    caller: &'a Caller<'a, A>,
    tool: &'static Tool,
    given: Object,
) -> BoxFuture<'a, Result<A::Answer>> {
    Box::pin(async move {
        admit(caller, tool)?;
        let mut arguments = arguments(caller, tool, given).await?;
        let mut screened = None;
        if !tool.reads && !matches!(tool.run, Run::ByName) {
            screened = caller.app.screen(tool.name, &mut arguments);
        }
        let request = Request { caller, tool, arguments };
        let outcome = match tool.run {
            Run::Handler => A::handle(&request).await,
            Run::Request { operation, template, empty } => template::send(&request, operation, template, empty).await,
            Run::Operation(operation) => operation::send(&request, operation, request.arguments.clone()).await,
            Run::Discover => Ok(discover::search(&request).await),
            Run::ByName => match by_name::target(&request)? {
                // That tool holds the result to its own budget.
                (Target::Tool(other), arguments) => return self::tool(caller, other, arguments).await,
                (Target::Operation(operation), mut arguments) => {
                    screened = (!operation.reads).then(|| caller.app.screen(operation.id, &mut arguments)).flatten();
                    operation::send(&request, operation, arguments).await
                }
            },
        };
        let mut answer = outcome.map_err(|error| explain(caller, tool, error))?;
        A::cut(&mut answer, tool.budget, tool.narrow);
        A::parts(&mut answer).next.extend(screened);
        Ok(answer)
    })
}

fn admit<A: Handlers>(caller: &Caller<'_, A>, tool: &Tool) -> Result<()> {
    if !caller.given.allows(caller.app.catalog(), tool) {
        return Err(Catalog::withheld(tool.name));
    }
    if !tool.reads && caller.app.writes() == Writes::Refuse {
        let error = Error::usage(format!("{} makes changes, and this server is read-only.", tool.name));
        return Err(error.with_code("read_only").with_fix("ask the user to make the change, or to allow writes"));
    }
    if tool.stdio_only && caller.is_remote {
        let error =
            Error::usage(format!("{} acts on the server's machine, so it is not offered over HTTP.", tool.name));
        let fix = format!("use the {} command on the user's own machine", caller.app.catalog().name);
        return Err(error.with_code("not_provided").with_fix(fix));
    }
    Ok(())
}

async fn arguments<A: Handlers>(caller: &Caller<'_, A>, tool: &Tool, given: Object) -> Result<Object> {
    // An operation's inputs are mended against the contract, where `null` may have a meaning.
    let mut arguments = if matches!(tool.run, Run::Operation(_)) {
        given
    } else if let Ok(repaired) = repair::arguments(tool, given.clone()) {
        repaired
    } else {
        let offer = caller.app.offer().await;
        repair::arguments_of(tool, given, |parameter| revision::shape(&offer, tool, parameter))?
    };
    for parameter in tool.parameters {
        let (name, Some(resolver)) = (parameter.name, parameter.resolve) else { continue };
        let given = arguments.shift_remove(name);
        let found = caller.app.resolve(&caller.client, resolver, given.as_ref().and_then(Value::as_str)).await?;
        arguments.extend(found.map(|found| (name.into(), found.into())));
    }
    Ok(arguments)
}

fn explain<A: Handlers>(caller: &Caller<'_, A>, tool: &Tool, error: Error) -> Error {
    if let Some(listing) = caller.listing.filter(|_| caller.app.is_absent(&error) && !tool.needs.is_empty()) {
        listing.lost(tool);
    }
    match (error.code(), error.fix()) {
        ("invalid_arguments", None) => error.with_fix(repair::advice(tool)),
        _ => error,
    }
}
