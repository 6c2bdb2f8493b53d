//! Knowledge pages and files as resources.

use beakr_mcp_runtime::{Collection, Items, Library, Running};
use beakr_sdk::{
    Beakr, Call, Result, api,
    models::FileReadOut,
    render::{self, Detail},
};
use serde_json::{Value, json};

use crate::service::Caller;

const PAGE: &str = "page";
pub static COLLECTIONS: [Collection; 2] = [
    Collection {
        name: PAGE,
        tool: "knowledge_base",
        about: "A Knowledge page with its sources, by title or id.",
        prefix: "beakr://pages/",
        mime_type: "text/markdown",
    },
    Collection {
        name: "file",
        tool: "read_file",
        about: "The text of an uploaded file, by path or id.",
        prefix: "beakr://files/",
        mime_type: "text/plain",
    },
];

/// The most that the API lists at once.
const ROWS: usize = 200;
/// How many lists of that length are searched for what was typed.
const LISTS_SEARCHED: usize = 5;
const MAX_FILE_CHARS: i64 = 400_000;

impl Library for Caller {
    fn list<'a>(&'a self, of: &'a Collection, cursor: Option<&'a str>) -> Running<'a, Items> {
        Box::pin(async move { list(&self.beakr, of.name, self.pinned().await?, cursor, "").await })
    }

    fn read<'a>(&'a self, of: &'a Collection, key: &'a str) -> Running<'a, String> {
        Box::pin(async move {
            let (beakr, project) = (&self.beakr, self.pinned().await?);
            if of.name == PAGE { page(beakr, key, project).await } else { file(beakr, key, project).await }
        })
    }

    fn suggest<'a>(&'a self, of: &'a Collection, typed: &'a str) -> Running<'a, Vec<String>> {
        Box::pin(async move {
            let (kind, project) = (of.name, self.pinned().await?);
            let (wanted, mut names, mut cursor) = (typed.to_lowercase(), Vec::new(), None);
            for _ in 0..LISTS_SEARCHED {
                let (items, next) = list(&self.beakr, kind, project.clone(), cursor.as_deref(), typed).await?;
                names.extend(
                    items.into_iter().map(|(_, name)| name).filter(|name| name.to_lowercase().contains(&wanted)),
                );
                cursor = next.filter(|_| names.len() < ROWS);
                if cursor.is_none() {
                    break;
                }
            }
            names.sort_by_cached_key(|name| (!name.to_lowercase().starts_with(&wanted), name.clone()));
            names.dedup();
            Ok(names)
        })
    }
}

/// The ids and names of some pages or files. `typed` lets the API narrow the files, unless it names a folder.
async fn list(beakr: &Beakr, kind: &str, project: Option<String>, cursor: Option<&str>, typed: &str) -> Result<Items> {
    let mut call = Call::new(if kind == PAGE { &api::knowledge::PAGES } else { &api::files::LIST }).with("limit", ROWS);
    let narrowing = Some(typed).filter(|typed| kind != PAGE && typed.contains('.') && !typed.contains('/'));
    let everywhere = (kind == PAGE && project.is_none()).then_some(true);
    let inputs = [
        ("project_id", json!(project)),
        ("cursor", json!(cursor)),
        ("search", json!(narrowing)),
        ("all", json!(everywhere)),
    ];
    for (name, value) in inputs.into_iter().filter(|(_, value)| !value.is_null()) {
        call.set(name, value);
    }
    let reply: Value = beakr.execute(&call).await?.json()?;
    let item = |row: &Value| {
        let name = row["metadata"]["path"].as_str().or(row["title"].as_str())?;
        Some((row["id"].as_str()?.into(), name.into()))
    };
    let items: Vec<_> = reply["data"].as_array().into_iter().flatten().filter_map(item).collect();
    let next = reply["next_cursor"].as_str().filter(|_| reply["has_more"] != false && !items.is_empty());
    Ok((items, next.map(Into::into)))
}

async fn page(beakr: &Beakr, name: &str, project: Option<String>) -> Result<String> {
    let mut call = Call::new(&api::knowledge::COMMAND);
    call.merge_body(json!({"command": "cat", "page": name}));
    project.into_iter().for_each(|project| call.merge_body(json!({"scope": project})));
    Ok(render::door(&beakr.execute(&call).await?.json()?, Detail::Brief).to_string())
}

async fn file(beakr: &Beakr, name: &str, project: Option<String>) -> Result<String> {
    let mut call = Call::new(&api::files::READ).with("reference", name);
    project.into_iter().for_each(|project| _ = call.set("project_id", project));
    let (mut text, mut offset) = (String::new(), 0);
    loop {
        let read: FileReadOut = beakr.execute(call.set("offset", offset)).await?.json()?;
        text += &read.text;
        let next = read.next_offset.unwrap_or(read.end);
        if !read.has_more {
            return Ok(text);
        } else if next >= MAX_FILE_CHARS || next <= offset {
            return Ok(format!(
                "{text}\n\n[More follows: call read_file with artifact_id={} and offset={next}.]",
                read.file.id
            ));
        }
        offset = next;
    }
}
