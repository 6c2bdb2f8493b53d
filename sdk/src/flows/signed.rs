//! Signed links to file storage. A link is a credential, so no message shows more than its origin.

use url::Url;

use crate::{Error, ErrorKind, Reply, Result, text};

pub(super) const REFUSED: &str = "storage_refused";

pub(super) fn url(link: &str) -> Result<Url> {
    let url = Url::parse(link).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::new(ErrorKind::Decode, "The server gave a storage link that is not an HTTP address."))
}

/// Storage's own 403 or 404 says nothing about the caller's credential, so the kind is always `Api`.
pub(super) fn refusal(reply: &Reply) -> Error {
    let body = reply.text();
    let code = body.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>"));
    let cause = code.map(|(code, _)| format!(" ({})", text::clip(code, 60))).unwrap_or_default();
    let message =
        format!("File storage at {} answered {}{cause}.", reply.url().origin().ascii_serialization(), reply.status());
    Error::http(reply.status().as_u16(), message).with_kind(ErrorKind::Api).with_code(REFUSED)
}
