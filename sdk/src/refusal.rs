//! Reads a reply as an error: the envelope, a web page, a missing route, or a door's refusal.

use beakr_runtime::{Operation, Output};
use serde_json::Value;

use crate::{
    Error, ErrorKind, Reply,
    api::knowledge::{COMMAND, DOCUMENTS, WRITE},
    sessions::refusals,
    text,
};

/// What a self-hosted installation may leave out, by path below the version; the first match wins.
const AREAS: [(&str, &str); 14] = [
    ("organizations/*/members", "organization members"),
    ("organizations/*/external-users", "external users"),
    ("organizations/*/service-accounts", "service accounts"),
    ("organizations/*/audit", "the audit log"),
    ("organizations", "organization administration"),
    ("me/organization", "organization administration"),
    ("auth/end-user-tokens", "end-user tokens"),
    ("invitations", "invitations"),
    ("integrations", "integrations"),
    ("skills", "skills"),
    ("me/skills", "skills"),
    ("knowledge/stats", "Knowledge statistics"),
    ("knowledge/wiki/graph", "the Knowledge graph"),
    ("knowledge/profiles", "Knowledge profiles"),
];

/// A door's refusal has a code and no status. These codes are conflicts where they do come with a status.
const CONFLICTS: [&str; 8] = [
    "ambiguous_page",
    "ambiguous_reference",
    "invalid_parent",
    "not_indexed",
    "proposal_changed",
    "proposal_closed",
    "session_ended",
    "title_taken",
];

/// The name of the optional area that `operation` belongs to, if it belongs to one.
pub fn optional_area(operation: &Operation) -> Option<&'static str> {
    let matches = |prefix: &str| {
        let mut segments = operation.path.split('/').skip(2);
        prefix.split('/').all(|wanted| segments.next().is_some_and(|segment| wanted == "*" || wanted == segment))
    };
    AREAS.iter().find(|(prefix, _)| matches(prefix)).map(|(_, area)| *area)
}

/// The error for an operation that this installation does not serve.
pub fn not_provided(operation: &Operation) -> Error {
    let what = optional_area(operation).map_or_else(|| format!("{} {}", operation.method, operation.path), Into::into);
    Error::http(404, format!("This Beakr installation does not provide {}.", what.trim_end())).with_code("not_provided")
}

pub(crate) fn read(operation: &Operation, reply: &Reply, address_source: Option<&str>) -> Option<Error> {
    let succeeded = reply.status().is_success();
    let error = match operation.output {
        Output::Text | Output::Bytes if succeeded => return None,
        _ if is_html(reply) => web_page(reply, address_source),
        _ if succeeded => inside_success(operation, reply)?,
        _ => envelope(operation, reply),
    };
    let error = refusals::advise(error);
    let error = match reply.header("x-request-id").filter(|_| error.request_id().is_none()) {
        Some(id) => error.with_request_id(id),
        None => error,
    };
    let message = text::mask(error.message());
    Some(match error.fix().map(text::mask) {
        Some(fix) => error.with_message(message).with_fix(fix),
        None => error.with_message(message),
    })
}

fn envelope(operation: &Operation, reply: &Reply) -> Error {
    let status = reply.status();
    let body: Value = reply.json().unwrap_or_default();
    if status == 404 && body["detail"] == "Not Found" && body.get("error").is_none() {
        return not_provided(operation);
    }
    // Older routes put what `error` holds inside `detail`, or send `detail` alone.
    let field = |name: &str| [&body["error"][name], &body["detail"][name]].into_iter().find(|value| !value.is_null());
    let said = |name| field(name).and_then(Value::as_str).filter(|text| !text.is_empty());
    let message = said("message").map(Into::into).or_else(|| detail(&body["detail"])).unwrap_or_else(|| {
        match reply.text().trim() {
            _ if status.is_redirection() => format!("The API answered {status}, and redirects are not followed."),
            text if body.is_null() && !text.is_empty() => format!("{status}: {}", text::clip(text, 200)),
            _ => format!("The API answered {status}."),
        }
    });
    let mut details =
        field("details").and_then(Value::as_object).or(body["detail"].as_object()).cloned().unwrap_or_default();
    for name in ["required_scope", "expected_base_index", "picker_url", "confirm_lock", "cost", "project", "reasons"] {
        details.extend(field(name).map(|value| (name.into(), value.clone())));
    }
    let code = said("code").unwrap_or(match status.as_u16() {
        400 => "bad_request",
        401 => "unauthorized",
        403 => "forbidden",
        404 => "not_found",
        409 => "conflict",
        422 => "validation_error",
        429 => "rate_limited",
        500.. => "internal_error",
        _ => "http_error",
    });
    let mut error = Error::http(status.as_u16(), message).with_code(code).with_details(details.into());
    if error.kind() == ErrorKind::Api && code.contains("not_found") {
        error = error.with_kind(ErrorKind::NotFound);
    }
    let scope_advice = error.missing_scope().map(|scope| format!("use a credential that has the scope {scope}"));
    let fix = match (said("fix"), error.missing_scope(), scope_advice) {
        (Some(fix), Some(scope), _) if !fix.contains(scope) && !error.message().contains(scope) => {
            Some(format!("{fix} (missing scope: {scope})"))
        }
        (fix, _, advice) => fix.map(Into::into).or(advice),
    };
    if let Some(fix) = fix {
        error = error.with_fix(fix);
    }
    match said("request_id") {
        Some(id) => error.with_request_id(id),
        None => error,
    }
}

/// `detail` as a sentence: the text itself, or each validation issue as `place: message`.
fn detail(detail: &Value) -> Option<String> {
    let issue = |issue: &Value| {
        let place = issue["loc"].as_array().into_iter().flatten().filter(|part| *part != "body");
        let place: Vec<_> = place.map(|part| part.as_str().map_or_else(|| part.to_string(), Into::into)).collect();
        let message = issue["msg"].as_str().map_or_else(|| issue.to_string(), Into::into);
        if place.is_empty() { message } else { format!("{}: {message}", place.join(".")) }
    };
    let text = match detail {
        Value::Array(issues) => issues.iter().map(issue).collect::<Vec<_>>().join("; "),
        other => other.as_str()?.into(),
    };
    Some(text).filter(|text| !text.is_empty())
}

/// The doors answer 200 to a command that they refuse. The whole reply is kept as the details.
fn inside_success(operation: &Operation, reply: &Reply) -> Option<Error> {
    [&COMMAND, &WRITE, &DOCUMENTS].into_iter().find(|door| door.shares_route(operation))?;
    let body: Value = reply.json().ok()?;
    let (message, code) = if body["outcome"]["status"] == "error" {
        let blocks = body["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
        (blocks.collect::<Vec<_>>().join("\n"), &body["outcome"]["error_code"])
    } else if body["is_error"] == true {
        (body["content"].as_str().unwrap_or_default().into(), &body["error_code"])
    } else {
        return None;
    };
    let code = code.as_str().unwrap_or("refused").to_owned();
    let kind = match &*code {
        "invalid_arguments" | "unknown_argument" | "invalid_citations" | "citation_not_citeable" => ErrorKind::Usage,
        code if code == "not_provided" || code.contains("not_found") => ErrorKind::NotFound,
        code if CONFLICTS.contains(&code) || code.contains("conflict") => ErrorKind::Conflict,
        "forbidden" | "insufficient_scope" | "person_review_required" => ErrorKind::Auth,
        code if code.starts_with("session_") || code.starts_with("cross_project_") => ErrorKind::Auth,
        _ => ErrorKind::Api,
    };
    let message = if message.is_empty() { format!("The command was refused ({code}).") } else { message };
    // A door has one text for what happened and what to do.
    let error = match message.rsplit_once(" To fix: ") {
        Some((what, fix)) => Error::new(kind, what).with_fix(fix.strip_suffix('.').unwrap_or(fix)),
        None => Error::new(kind, message),
    };
    Some(error.with_code(code).with_details(body))
}

fn is_html(reply: &Reply) -> bool {
    let body = reply.bytes().trim_ascii_start();
    body.starts_with(b"<")
        || (!body.is_empty() && reply.header("content-type").is_some_and(|kind| kind.contains("html")))
}

/// Says which address answered and what the page calls itself, and never prints the page.
fn web_page(reply: &Reply, address_source: Option<&str>) -> Error {
    let head = String::from_utf8_lossy(&reply.bytes()[..reply.bytes().len().min(4096)]);
    let lower = head.to_ascii_lowercase();
    let start = lower.find("<title").and_then(|tag| Some(tag + lower[tag..].find('>')? + 1));
    let title = start.and_then(|start| Some(&head[start..start + lower[start..].find("</title")?]));
    let title = title
        .map(|title| text::clip(&text::one_line(title).replace(char::is_control, ""), 80))
        .filter(|title| !title.is_empty());
    let (status, url) = (reply.status(), reply.url());
    let message = format!(
        "{}{} answered {} with a web page{}, not the Beakr API.",
        url.origin().ascii_serialization(),
        url.path(),
        status.as_u16(),
        title.map(|title| format!(" titled \"{title}\"")).unwrap_or_default(),
    );
    let source = address_source.map(|source| format!(", which comes from {source}")).unwrap_or_default();
    let fix = if status.is_server_error() {
        format!("a proxy in front of the API may be down, so try again; else check the API address{source}")
    } else {
        format!("check the API address{source}")
    };
    // A sign-in page or a web app's 404 says nothing about the credential or the thing asked for.
    let error = if status.is_success() {
        Error::new(ErrorKind::Decode, message)
    } else {
        Error::http(status.as_u16(), message).with_kind(ErrorKind::Api)
    };
    error.with_code("unexpected_response").with_fix(fix)
}
