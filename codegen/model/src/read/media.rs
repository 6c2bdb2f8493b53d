//! What a media type says about its body.

/// The type less its parameters.
pub(super) fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

pub(super) fn is_json(media_type: &str) -> bool {
    essence(media_type).ends_with("/json") || essence(media_type).ends_with("+json")
}

pub(super) fn is_events(media_type: &str) -> bool {
    essence(media_type) == "text/event-stream"
}

/// One JSON document on each line, under any of its names.
pub(super) fn is_lines(media_type: &str) -> bool {
    let subtype = essence(media_type).rsplit('/').next().unwrap_or_default();
    ["jsonl", "ndjson", "jsonlines", "json-lines", "json-seq", "stream+json"]
        .contains(&subtype.trim_start_matches("x-"))
}

/// Whether a reply of this type is read item by item.
pub(super) fn streams(media_type: &str) -> bool {
    is_events(media_type) || is_lines(media_type)
}

/// Orders the types of one kind of body. A JSON Patch is a list of steps, and not the thing that the others describe.
pub(super) fn preference(media_type: &str) -> u8 {
    match essence(media_type) {
        "application/json" => 0,
        "application/json-patch+json" => 3,
        range if range.contains('*') => 2,
        _ => 1,
    }
}
