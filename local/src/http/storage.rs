//! Stands in for object storage: takes and gives the bytes that a grant allows.

use std::{io, sync::Arc};

use axum::{
    body::{Body, to_bytes},
    http::{
        Method,
        header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE, ETAG},
    },
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};

use super::blocking::blocking;
use crate::{Fault, Result, grants::Grant, shared::Shared, stamps::sha256};

pub async fn respond(engine: Arc<Shared>, method: &Method, secret: &str, body: Body) -> Result<Response> {
    match engine.grants.find(secret) {
        Some(Grant::Put { upload, part, most }) if method == Method::PUT => put(engine, upload, part, most, body).await,
        Some(Grant::Get { content, size }) if method == Method::GET => get(engine, content, size).await,
        _ => Err(Fault::new(403, "forbidden", "This storage URL is wrong or has expired.").fix("ask for a new one")),
    }
}

async fn put(engine: Arc<Shared>, upload: String, part: i64, most: i64, body: Body) -> Result<Response> {
    let too_large = |_| Fault::new(400, "size_mismatch", format!("The part was cut off or is over {most} bytes."));
    let bytes = to_bytes(body, most as usize).await.map_err(too_large)?;
    blocking(move || {
        let hash = sha256(&bytes);
        engine.store.start_receiving()?;
        // The request that completes the upload makes its parts last.
        engine.store.write_unflushed(|db| db.put_part(&upload, part, &bytes, &hash))?;
        Ok([(ETAG, format!("\"{hash}\""))].into_response())
    })
    .await
}

async fn get(engine: Arc<Shared>, content: String, size: i64) -> Result<Response> {
    let (shared, wanted) = (engine.clone(), content.clone());
    let ids = blocking(move || shared.store.read(|db| db.chunk_ids(&wanted))).await?;
    if ids.is_empty() && size > 0 {
        return Err(Fault::new(404, "not_found", "The file has been deleted."));
    }
    let chunks = stream::iter(ids).then(move |id| {
        let (engine, content) = (engine.clone(), content.clone());
        async move {
            let chunk = blocking(move || engine.store.read(|db| db.chunk(&content, id))).await;
            chunk.map_err(|fault| io::Error::other(fault.message))
        }
    });
    // A transcript may have grown since its size was given out.
    let chunks = chunks.scan(size as usize, |left, chunk| {
        let wanted = (*left > 0).then(|| {
            chunk.map(|mut bytes| {
                bytes.truncate(*left);
                *left -= bytes.len();
                bytes
            })
        });
        std::future::ready(wanted)
    });
    // Never the file's own type: a browser must not run an uploaded page on the engine's origin.
    let headers = [(CONTENT_TYPE, "application/octet-stream"), (CONTENT_DISPOSITION, "attachment")];
    Ok((headers, [(CONTENT_LENGTH, size.to_string())], Body::from_stream(chunks)).into_response())
}
