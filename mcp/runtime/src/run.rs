//! Runs one tool: its arguments, its resolvers, its work and its budget.

use beakr_runtime::{Error, Result, Value, Writes, jq::Confined};

use crate::{
    Answering, Catalog, Request, Run,
    builtin::{
        by_name::{self, Target},
        declared, discover, operation, trim,
    },
    repair, revision,
};

/// Runs `request`, whose arguments are still as they came.
pub(crate) fn tool(request: Request<'_>) -> Answering<'_> {
    filtered(request, None)
}

/// Boxed, since one tool runs another by name.
fn filtered(mut request: Request<'_>, jq: Option<Confined>) -> Answering<'_> {
    Box::pin(async move {
        let Request { app, tool, .. } = request;
        admit(&request)?;
        settle(&mut request).await?;
        let mut screened = None;
        if !tool.reads && !matches!(tool.run, Run::ByName) {
            screened = app.screen(tool.name, &mut request.arguments);
        }
        let outcome = match tool.run {
            Run::Handler => request.caller.handle(&request).await,
            Run::Declared(declared) => declared::send(&request, declared).await,
            Run::Operation(operation) => {
                operation::send(&request, operation, request.arguments.clone(), jq.as_ref()).await
            }
            Run::Discover => Ok(discover::search(&request).await),
            Run::ByName => {
                let (target, mut arguments) = by_name::target(&request).await?;
                let jq = trim::filter(&request, &target)?;
                match target {
                    // That tool holds the result to its own budget.
                    Target::Tool(tool) => return filtered(Request { tool, arguments, ..request }, jq).await,
                    Target::Operation(operation) => {
                        screened = (!operation.reads).then(|| app.screen(operation.id, &mut arguments)).flatten();
                        operation::send(&request, operation, arguments, jq.as_ref()).await
                    }
                }
            }
        };
        let mut answer = outcome.map_err(|error| explain(&request, error))?;
        answer.cut(tool.budget, tool.narrow);
        answer.parts().next.extend(screened);
        Ok(answer)
    })
}

fn admit(&Request { app, tool, given, is_remote, .. }: &Request<'_>) -> Result<()> {
    if !given.allows(app.catalog(), tool) {
        return Err(Catalog::withheld(tool.name));
    }
    if !tool.reads && app.writes() == Writes::Refuse {
        let error = Error::usage(format!("{} makes changes, and this server is read-only.", tool.name));
        return Err(error.with_code("read_only").with_fix("ask the user to make the change, or to allow writes"));
    }
    if tool.stdio_only && is_remote {
        let error =
            Error::usage(format!("{} acts on the server's machine, so it is not offered over HTTP.", tool.name));
        let fix = format!("use the {} command on the user's own machine", app.catalog().name);
        return Err(error.with_code("not_provided").with_fix(fix));
    }
    Ok(())
}

/// Repairs the arguments, and resolves them.
async fn settle(Request { app, caller, tool, arguments, .. }: &mut Request<'_>) -> Result<()> {
    // An operation's inputs are mended against the contract, where `null` may have a meaning.
    if !matches!(tool.run, Run::Operation(_)) {
        *arguments = match repair::arguments(tool, arguments.clone()) {
            Ok(repaired) => repaired,
            Err(_) => {
                let offer = app.offer().await;
                repair::arguments_of(tool, std::mem::take(arguments), |it| revision::shape(&offer, tool, it))?
            }
        };
    }
    let replaced: Vec<_> =
        tool.parameters.iter().filter(|it| arguments.contains_key(it.name)).filter_map(|it| it.replaces).collect();
    arguments.retain(|name, _| !replaced.contains(&name.as_str()));
    for parameter in tool.parameters.iter().filter(|parameter| !replaced.contains(&parameter.name)) {
        let (name, Some(resolver)) = (parameter.name, parameter.resolve) else { continue };
        let given = arguments.shift_remove(name);
        let found = caller.resolve(resolver, given.as_ref().and_then(Value::as_str)).await?;
        arguments.extend(found.map(|found| (name.into(), found.into())));
    }
    if !tool.one_of.is_empty() && !tool.one_of.iter().any(|name| arguments.contains_key(*name)) {
        return Err(repair::refusal(tool, format!("Give {}.", tool.one_of.join(" or "))));
    }
    Ok(())
}

fn explain(&Request { app, tool, listing, .. }: &Request<'_>, error: Error) -> Error {
    if let Some(listing) = listing.filter(|_| app.is_absent(&error) && !tool.needs.is_empty()) {
        listing.lost(tool);
    }
    match (error.code(), error.fix()) {
        ("invalid_arguments", None) => error.with_fix(repair::advice(tool)),
        _ => error,
    }
}
