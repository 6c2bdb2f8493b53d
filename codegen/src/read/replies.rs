//! Reads the ways in which an operation succeeds, and what its method returns.

use super::{
    media, pointer_segment,
    schemas::{Reader, Site},
};
use crate::model::{Kind, Operation, Output, Reply, Shape};

pub(super) fn read<'a>(
    source: &'a openapiv3::Operation,
    site: &Site,
    schemas: &mut Reader<'a>,
) -> (Vec<Reply>, Output) {
    let mut listed = Vec::new();
    for (status, response) in &source.responses.responses {
        let status = status.to_string();
        let Some(response) = response.as_item().filter(|_| status.starts_with('2')) else { continue };
        for (media_type, media) in &response.content {
            let schema = media.schema.as_ref();
            let json = schemas.is_json(media_type, schema) && !media::streams(media_type);
            listed.push((status.clone(), Some(media_type), schema, json));
        }
        if response.content.is_empty() {
            listed.push((status, None, None, false));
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
                schemas.shape((*schema).into(), &site.child(&name, &step))
            }
            _ => Shape::default(),
        };
        documents.extend(json.then(|| shape.clone()));
        replies.push(Reply { status: status.clone(), media_type: media_type.cloned(), shape });
    }
    let media_types: Vec<_> = replies.iter().filter_map(|reply| reply.media_type.as_deref()).collect();
    let is_text = |(_, media_type, schema, _): &(_, Option<&String>, Option<&'a _>, _)| {
        let plain = schema.is_some_and(|schema| schemas.is_text(schema));
        media_type.is_none_or(|it| it.starts_with("text/") || (plain && it == "*/*"))
    };
    let may_be_empty = media_types.len() < replies.len();
    let output = match &documents[..] {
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
    source: &'a openapiv3::Operation,
    site: &Site,
    operation: &mut Operation,
    schemas: &mut Reader<'a>,
) {
    let mut responses: Vec<_> = source.responses.responses.iter().map(|(code, it)| (code.to_string(), it)).collect();
    responses.sort_by_key(|(status, _)| status.clone());
    responses.extend(source.responses.default.iter().map(|response| ("default".into(), response)));
    for (status, response) in responses {
        for (media_type, content) in response.as_item().into_iter().flat_map(|response| &response.content) {
            let Some(schema) = &content.schema else { continue };
            let step = format!("responses/{status}/content/{}/schema", pointer_segment(media_type));
            if !status.starts_with('2') {
                let site = site.child(&format!("Error{}", status.to_uppercase()), &step);
                let shape = schemas.shape(schema.into(), &site);
                operation.errors.extend((shape.kind != Kind::Any).then(|| (status.clone(), shape)));
            } else if media::streams(media_type) && operation.item.is_none() {
                operation.item = Some(schemas.shape(schema.into(), &site.child("Item", &step)));
            }
        }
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
