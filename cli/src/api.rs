//! `beakr api`: sends an operation, or any other route, and prints the reply as it came.

use std::io::IsTerminal;

use beakr_sdk::{
    Call, Error, Reply, Result,
    api::OPERATIONS,
    runtime::{Events, Formats, Operation, Output},
};
use serde_json::Value;

use crate::{Context, args, command};

/// Makes `--data` the body, for flags to be laid over.
pub fn start_from_data(cx: &Context, call: &mut Call) -> Result<()> {
    let data = cx.value("data");
    if data.is_null() {
        return Ok(());
    }
    if !data.is_object() && call.operation().inputs.iter().any(|field| field.location.in_body()) {
        return Err(Error::usage("--data must be a JSON object."));
    }
    call.merge_body(data);
    let overridden = |name| {
        cx.command
            .args
            .iter()
            .any(|arg| cx.command.field(arg).is_some_and(|field| field.name == name) && is_set(&cx.value(arg.key)))
    };
    for field in call.operation().inputs.iter().filter(|field| !overridden(field.name)) {
        if let Some(value) = call.value_of(field) {
            field
                .shape
                .check(field.name, value, Formats::Enforce)
                .map_err(|problem| Error::usage(format!("In --data, {problem}")))?;
        }
    }
    Ok(())
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value.as_array().is_none_or(|each| !each.is_empty())
}

/// Runs one of the generated commands.
pub async fn send(cx: &Context, call: Call) -> Result<()> {
    if cx.value("every_page") == true {
        return command::fetch(cx, call).await?.0.map_or(Ok(()), |rows| cx.out.raw_json(&rows));
    }
    let transport = cx.beakr().await?.transport();
    match call.operation().output {
        Output::Bytes => save(cx, &call).await,
        Output::Events => {
            let mut events = Events::from(transport.open(&call).await?);
            while let Some(event) = events.try_next().await?.filter(|_| !cx.out.is_closed()) {
                let json = match serde_json::from_str(&event.data) {
                    _ if event.data.is_empty() => continue,
                    Ok(Value::Object(mut fields)) => {
                        fields.extend(event.id.map(|id| ("event_id".into(), id.into())));
                        Value::Object(fields)
                    }
                    other => other.unwrap_or(event.data.into()),
                };
                cx.out.json_lines([json.to_string().as_bytes()])?;
            }
            Ok(())
        }
        _ => print(cx, &transport.execute(&call).await?, call.operation().output == Output::Json),
    }
}

fn print(cx: &Context, reply: &Reply, json_expected: bool) -> Result<()> {
    let media_type = reply.header("content-type").unwrap_or_default();
    if reply.bytes().trim_ascii().is_empty() {
        return cx.out.raw_json(br#"{"ok": true}"#);
    } else if cx.value("out").is_string() || !(json_expected || media_type.contains("json")) {
        let mut sink = Sink::open(cx)?;
        sink.write(reply.bytes())?;
        return sink.close();
    }
    cx.out.raw_json(reply.bytes())?;
    if reply.text().contains("\"proposal") {
        let body: Value = reply.json()?;
        let staged = [&body["proposal"]].into_iter().chain(body["proposals"].as_array().into_iter().flatten());
        staged.filter_map(|proposal| proposal["id"].as_str()).for_each(|id| cx.out.note(&format!("Proposal: {id}")));
    }
    Ok(())
}

/// Streams a reply of bytes to `--out`, or to a pipe.
pub async fn save(cx: &Context, call: &Call) -> Result<()> {
    if cx.value("out").is_null() && std::io::stdout().is_terminal() {
        return Err(Error::usage("The reply is not text.").with_fix("pass --out FILE, or pipe it"));
    }
    let mut sink = Sink::open(cx)?;
    let mut response = cx.beakr().await?.transport().open(call).await?;
    while let Some(chunk) = response.chunk().await?.filter(|_| !cx.out.is_closed()) {
        sink.write(&chunk)?;
    }
    sink.close()
}

/// Where bytes go: standard output, or a file that gets its name only once it is whole.
struct Sink<'a> {
    cx: &'a Context,
    file: Option<(std::path::PathBuf, tempfile::NamedTempFile)>,
    bytes: u64,
}

impl<'a> Sink<'a> {
    fn open(cx: &'a Context) -> Result<Self> {
        let Some(path) = cx.value("out").as_str().filter(|path| *path != "-").map(std::path::PathBuf::from) else {
            return Ok(Self { cx, file: None, bytes: 0 });
        };
        cx.guard_file(&path)?;
        let create = |temporary: &std::path::Path| std::fs::File::create_new(temporary);
        let file = tempfile::Builder::new()
            .make_in(path.parent().unwrap_or(&path), create)
            .map_err(|cause| Error::io("write", &path, cause))?;
        Ok(Self { cx, file: Some((path, file)), bytes: 0 })
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes += bytes.len() as u64;
        match &mut self.file {
            Some((path, file)) => {
                std::io::Write::write_all(file, bytes).map_err(|cause| Error::io("write", path, cause))?
            }
            None => self.cx.out.verbatim(bytes),
        }
        Ok(())
    }

    fn close(self) -> Result<()> {
        let Some((path, file)) = self.file else { return Ok(()) };
        file.persist(&path).map_err(|cause| Error::io("write", &path, cause.error))?;
        self.cx.out.data(&serde_json::json!({"path": path, "bytes": self.bytes}))
    }
}

/// `beakr api request`. A route of the contract keeps its traits, so a POST that reads still reads.
pub async fn request(cx: &Context, args: args::ApiRequest) -> Result<()> {
    let method = cx.command.args[0].choices.iter().find(|method| **method == args.method).copied().unwrap_or("GET");
    let segments = |path: &str| path.split('/').map(str::to_owned).collect::<Vec<_>>();
    let given = segments(args.path.split(['?', '#']).next().unwrap_or_default());
    let fits = |operation: &&&Operation| {
        let template = segments(operation.path);
        let same = |(wanted, given): (&String, &String)| {
            wanted == given || (wanted.starts_with('{') && !given.starts_with(['.', '%']))
        };
        operation.method == method && template.len() == given.len() && template.iter().zip(&given).all(same)
    };
    let known = OPERATIONS.iter().filter(fits).min_by_key(|operation| operation.path.matches('{').count());
    let unlisted = Operation {
        method,
        reads: matches!(method, "GET" | "HEAD"),
        destructive: method == "DELETE",
        output: Output::Empty,
        ..Operation::BLANK
    };
    let operation = known.map_or(unlisted, |known| Operation { inputs: &[], body: None, ..**known });
    let mut call = Call::to(&operation, &args.path);
    args.data.into_iter().for_each(|data| call.merge_body(data));
    cx.globals.idempotency_key.iter().for_each(|key| call.set_header("idempotency-key", key));
    cx.beakr().await?.transport().guard(&call)?;
    if operation.destructive {
        cx.confirm(&format!("Send {method} {}?", args.path), args.yes)?;
    }
    send(cx, call).await
}
