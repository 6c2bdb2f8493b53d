//! The address of an installation, and the digest that names it.

use sha2::{Digest, Sha256};
use url::Url;

/// What stands for the local engine where a server's origin would be: its port changes with every run.
pub const LOCAL_IDENTITY: &str = "local";

/// The `scheme://host[:port]` that a saved credential is tied to. No scheme means `https`.
pub fn origin(address: &str) -> Option<String> {
    parse_address(address).map(|url| url.origin().ascii_serialization())
}

/// The SHA-256 of `text`, in lower-case hexadecimal.
#[doc(hidden)]
pub fn sha256(text: &str) -> String {
    crate::text::hex(Sha256::digest(text))
}

pub(super) fn parse_address(address: &str) -> Option<Url> {
    let address = address.trim();
    let scheme = if address.contains("://") { "" } else { "https://" };
    Url::parse(&format!("{scheme}{address}")).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
