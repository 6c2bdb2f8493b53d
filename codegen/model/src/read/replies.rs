//! Reads the ways in which an operation succeeds, and what its method returns.

use super::{
    lower::{Media, Source},
    media, pointer_segment,
    schemas::{Reader, Site},
};
use crate::model::{Kind, Operation, Output, Reply, Shape};

pub(super) fn read<'a>(source: &'a Source<'a>, site: &Site, schemas: &mut Reader<'a>) -> (Vec<Reply>, Output) {
    let mut listed = Vec::new();
    for (status, content) in &source.successes {
        for Media { media_type, schema, .. } in content {
            let json = schemas.is_json(media_type, schema) && !media::streams(media_type);
            listed.push((status.clone(), Some(*media_type), Some(schema), json));
        }
        if content.is_empty() {
            listed.push((status.clone(), None, None, false));
        }
    }
    listed.sort_by_key(|(status, media_type, ..)| (status.clone(), *media_type));
    let (mut replies, mut documents) = (Vec::<Reply>::new(), Vec::new());
    for (index, (status, media_type, schema, json)) in listed.iter().enumerate() {
        let twin = listed[..index].iter().position(|(_, _, earlier, json)| *json && earlier == schema);
        let shape = match (media_type.filter(|_| *json), schema, twin) {
            (Some(_), _, Some(twin)) => replies[twin].shape.clone(),
            (Some(media_type), Some(schema), None) => {
                let step = format!("responses/{status}/content/{}/schema", pointer_segment(media_type));
                // `Reply` is kept for the union of them all.
                let several = listed.iter().any(|other| other.3 && other.2 != Some(*schema));
                let name = if several { format!("Reply{status}") } else { "Reply".into() };
                schemas.shape(schema, &site.child(&name, &step))
            }
            _ => Shape::default(),
        };
        documents.extend(json.then(|| shape.clone()));
        replies.push(Reply {
            status: status.clone(),
            media_type: media_type.map(Into::into),
            streams: media_type.is_some_and(media::streams),
            shape,
        });
    }
    let media_types: Vec<_> = replies.iter().filter_map(|reply| reply.media_type.as_deref()).collect();
    let is_text = |(_, media_type, schema, _): &(_, Option<&str>, Option<&'a _>, _)| {
        let plain = schema.is_some_and(|schema| schemas.is_text(schema));
        media_type.is_none_or(|it| it.starts_with("text/") || (plain && it == "*/*"))
    };
    let may_be_empty = media_types.len() < replies.len();
    let output = match &documents[..] {
        // Its content is that of the `GET`, and is never sent.
        _ if source.method == "head" => Output::Empty,
        [first, rest @ ..] if rest.iter().all(|other| other.kind == first.kind) => {
            Output::Json(Shape { nullable: first.nullable || may_be_empty, ..first.clone() })
        }
        [_, ..] => {
            let either = schemas.either(&documents, &site.child("Reply", "responses"));
            Output::Json(Shape { nullable: may_be_empty && either.kind != Kind::Any, ..either })
        }
        [] if media_types.is_empty() => Output::Empty,
        [] if media_types.iter().any(|it| media::is_events(it)) => Output::Events,
        [] if listed.iter().all(is_text) => Output::Text,
        [] if media_types.iter().any(|it| media::is_lines(it)) => Output::Lines,
        [] => Output::Bytes,
    };
    (replies, output)
}

/// Reads the failures that have types, and the items of a stream.
pub(super) fn read_others<'a>(
    source: &'a Source<'a>,
    site: &Site,
    operation: &mut Operation,
    schemas: &mut Reader<'a>,
) {
    let step = |status, media_type| format!("responses/{status}/content/{}/schema", pointer_segment(media_type));
    let mut offered = source.successes.iter().flat_map(|(status, content)| content.iter().map(move |it| (status, it)));
    if let Some((status, stream)) = offered.find(|(_, it)| media::streams(it.media_type)) {
        operation.item = Some(schemas.shape(&stream.schema, &site.child("Item", &step(status, stream.media_type))));
    }
    for (status, schema) in &source.failures {
        let site = site.child(&format!("Error{}", status.to_uppercase()), &step(status, "application/json"));
        let shape = schemas.shape(schema, &site);
        operation.errors.extend((shape.kind != Kind::Any).then(|| (status.clone(), shape)));
    }
}

/// A server that negotiates gives 406 unless it is asked for a type that it has.
pub(super) fn accept(replies: &[Reply], output: &Output) -> Option<String> {
    let offered = || replies.iter().filter_map(|reply| reply.media_type.as_deref());
    match output {
        Output::Json(_) if offered().any(|media_type| media::essence(media_type) == "application/json") => None,
        Output::Empty if replies.iter().all(|reply| reply.status == "204") => None,
        Output::Json(_) | Output::Empty => {
            let own = offered().find(|media_type| media::is_json(media_type) && !media_type.contains('*'));
            Some(own.unwrap_or("application/json, */*;q=0.8").into())
        }
        _ => None,
    }
}
