//! An emitted crate's README, with an example of each surface that is taken from its own operations.

use super::program::title;
use crate::{
    emit::cli::Cli,
    model::{Api, Kind, Operation, Output, Scheme},
};

const MAINTAINING: &str = "\n## Releasing it\n\n```sh\n\
beakr-codegen snapshot refresh      # take the API's current document, and see what changed\n\
beakr-codegen release apply         # set the version that the changes need, and write CHANGELOG.md\n\
cargo test --all-features           # call every method against a mock\n\
beakr-codegen release record        # once it is published\n```\n";

/// `program` is its name and commands, if the crate has one.
pub fn text(
    api: &Api,
    package: &str,
    sdk: &str,
    prefix: &str,
    is_split: bool,
    program: Option<(&str, &Cli)>,
) -> String {
    let surfaces = if program.is_some() { "A Rust SDK, a command line and an MCP server" } else { "A Rust SDK" };
    let mut page = format!("# {package}\n\n{surfaces} for {}, generated from its OpenAPI document.\n", title(api));
    let example = api.operations.iter().filter(|operation| operation.command.is_some()).min_by_key(|operation| {
        let is_json = matches!(operation.output, Output::Json(_));
        (
            !operation.traits.reads,
            operation.arguments.len(),
            !is_json,
            !operation.traits.anonymous,
            operation.row().is_none(),
        )
    });
    page += &settings(api, prefix);
    let areas =
        if is_split { " Each area is a feature of this crate, and `all-areas` turns on every one." } else { "" };
    page += &format!(
        "\n## SDK\n\nAdd this folder, and `tokio` with the features `macros` and `rt-multi-thread`, as dependencies.{areas}\n\n\
         ```rust\n#[tokio::main]\nasync fn main() -> {sdk}::runtime::Result<()> {{\n    \
         let client = {sdk}::Client::from_env()?;\n{}    Ok(())\n}}\n```\n\n\
         `cargo doc --open` lists every method and model, and [the reference](docs/reference/sdk.md) every route.\n",
        example.map(|operation| rust(api, operation)).unwrap_or_default()
    );
    let Some((name, cli)) = program else { return page + MAINTAINING };
    let command = example.and_then(|operation| {
        let command =
            cli.commands.iter().find(|command| command.generated && command.operation == Some(operation.id()))?;
        let needed =
            command.args.iter().filter(|arg| arg.required == Some(true)).map(|arg| match arg.is_positional() {
                true => format!(" {}", arg.value_name),
                false => format!(" --{} {}", arg.flag, arg.value_name),
            });
        let all = if operation.row().is_some() { " --all" } else { "" };
        Some(format!("{name} {}{}{all}\n", command.path, needed.collect::<String>()))
    });
    page + &format!(
        "\n## Command line\n\n```sh\ncargo install --path . --features cli\n{name} --help\n{}```\n\n\
         Each operation is a command, with a flag for each input. `--data` gives a whole body, `--jq` and `--fields` pick from \
         the reply, `--dry-run` prints a write instead of making it, and `--read-only` refuses one. `{name} auth login` \
         saves a credential, in place of its variable. `{name} completions --install` sets up tab completion.\n\n\
         ## MCP server\n\nGive an agent's host this entry. The server uses the same variables and saved credentials.\n\n\
         ```json\n{{ \"mcpServers\": {{ \"{name}\": {{ \"command\": \"{name}\", \"args\": [\"mcp\"] }} }} }}\n```\n\n\
         `{name} mcp --http` serves many callers instead, each with a bearer token of their own.\n\n\
         ## Changing it\n\nDeclare everyday commands in `commands/*.toml` and tools in `tools/*.toml`, then run \
         `beakr-codegen emit` again.\n{MAINTAINING}",
        command.unwrap_or_default()
    )
}

fn settings(api: &Api, prefix: &str) -> String {
    let address = match api.servers.first() {
        Some(server) => format!("The address of the API; by default `{}`", server.replace(['`', '|', '\n'], "")),
        None => "The address of the API, which its document does not give".into(),
    };
    let mut table = format!("\n| Variable | Holds |\n|---|---|\n| `{prefix}_BASE_URL` | {address} |\n");
    for (name, scheme) in &api.schemes {
        table += &format!("| `{}` | {} |\n", variable(prefix, name), holds(scheme));
    }
    table
}

fn variable(prefix: &str, scheme: &str) -> String {
    format!("{prefix}_{scheme}").to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn holds(scheme: &Scheme) -> &'static str {
    match scheme {
        Scheme::Basic => "`NAME:PASSWORD`",
        Scheme::OAuth2 { client_credentials: Some(_), .. } => "A token, or `CLIENT_ID:CLIENT_SECRET`",
        Scheme::OAuth2 { password: Some(_), .. } => "A token, or `NAME:PASSWORD`",
        _ => "A token or key",
    }
}

fn rust(api: &Api, operation: &Operation) -> String {
    let inputs =
        operation.arguments.iter().filter_map(|name| operation.inputs.iter().find(|input| input.field.ident == *name));
    let arguments = inputs.map(|input| match input.field.shape.kind {
        Kind::String if input.field.shape.limits.format.is_none() => {
            format!("\"{}\"", input.field.ident.to_uppercase())
        }
        Kind::Integer => "1".into(),
        _ => "Default::default()".into(),
    });
    let whole = operation.body.iter().filter(|body| body.required && api.fields(&body.shape).is_empty());
    let arguments =
        arguments.chain(whole.map(|body| if body.opaque { "\"BODY\"" } else { "Default::default()" }.into()));
    let all = if operation.row().is_some() { ".stream().all()" } else { "" };
    let call = format!("client.{}().{}({})", operation.area, operation.name, arguments.collect::<Vec<_>>().join(", "));
    format!("    println!(\"{{:#?}}\", {call}{all}.await?);\n")
}
