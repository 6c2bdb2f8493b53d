//! Gets a document from a file or an address.

use std::{path::Path, time::Duration};

use beakr_runtime::{Bytes, Pool};
use url::Url;

use super::document::Document;
use crate::{Error, Result};

/// How long a server may say nothing. Some build their document when it is first asked for.
const SILENCE: Duration = Duration::from_secs(120);

pub(crate) fn is_url(location: &str) -> bool {
    ["http://", "https://"].iter().any(|scheme| location.starts_with(scheme))
}

/// `location` as it may be committed: no folder of this machine, and no password or query of a URL.
pub(crate) fn describe(location: &str) -> String {
    match location.split_once("://").filter(|_| is_url(location)) {
        Some((scheme, rest)) => {
            let rest = rest.split(['?', '#']).next().unwrap_or_default();
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            format!("{scheme}://{}{path}", authority.rsplit('@').next().unwrap_or_default())
        }
        None => Path::new(location).file_name().unwrap_or_default().to_string_lossy().into(),
    }
}

/// Gives the document at a location.
pub(crate) type Fetch<'a> = &'a dyn Fn(&str) -> Result<Document>;

pub(super) fn fetch(location: &str) -> Result<Document> {
    if !is_url(location) {
        return Document::read(Path::new(location));
    }
    let (address, body) = download(location)?;
    downloaded(location, address, &body)
}

/// The document that `address` gave when `location` was asked for.
pub(crate) fn downloaded(location: &str, address: Url, body: &[u8]) -> Result<Document> {
    let mut document = Document::from_reader(&describe(location), body)?;
    document.address = Some(address);
    Ok(document)
}

/// The address that answered, and what it sent. A URL's password is sent as basic authentication, and only to its own host.
pub(crate) fn download(location: &str) -> Result<(Url, Bytes)> {
    get(location).map_err(|cause| Error::at(describe(location), cause))
}

fn get(location: &str) -> Result<(Url, Bytes), Box<dyn std::error::Error>> {
    let (url, runtime) = (Url::parse(location)?, tokio::runtime::Builder::new_current_thread().enable_all().build()?);
    let reply = runtime.block_on(async { Pool::default().fetch(url.clone(), SILENCE).await?.read().await })?;
    if !reply.status().is_success() {
        return Err(format!("the server answered {}", reply.status()).into());
    }
    let mut address = reply.url().clone();
    if address.origin() == url.origin() {
        _ = (address.set_username(url.username()), address.set_password(url.password()));
    }
    Ok((address, reply.bytes().clone()))
}
