//! What a link to Notion, Drive or Slack points at.

use url::Url;

use crate::{Error, Result};

/// The services that are connected through Nango, whose names then end so.
const THROUGH_NANGO: [&str; 16] = [
    "box",
    "confluence",
    "dropbox",
    "gcalendar",
    "gdrive",
    "github",
    "gmail",
    "jira",
    "linear",
    "microsoft-teams",
    "netsuite",
    "notion",
    "one-drive",
    "outlook",
    "sharepoint",
    "slack",
];

/// The server's name for the service that people call `name`. One that is not known is left as it is.
pub fn provider(name: &str) -> String {
    match name.to_lowercase().as_str() {
        "drive" | "google-drive" => "gdrive:nango".into(),
        known if THROUGH_NANGO.contains(&known) => format!("{known}:nango"),
        _ => name.into(),
    }
}

/// Something in a connected service.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item {
    /// The server's name for the service.
    pub provider: String,
    /// Its id there.
    pub id: String,
    /// What it is, if the link tells.
    pub kind: Option<&'static str>,
}

impl Item {
    /// Reads a link.
    pub fn of_link(link: &str) -> Result<Self> {
        Url::parse(link).ok().as_ref().and_then(Self::read).ok_or_else(|| {
            let error = Error::usage("That is not a link to a Notion page, a Drive folder or a Slack channel.");
            error.with_fix("give the item's id, with its provider and type")
        })
    }

    fn read(link: &Url) -> Option<Self> {
        let (host, segments) = (link.host_str()?, Vec::from_iter(link.path_segments()?.filter(|it| !it.is_empty())));
        let is_at = |domain: &str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        let query = |name: &str| link.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
        let after = |word: &str, steps: usize| {
            Some(segments.get(segments.iter().position(|it| *it == word)? + steps)?.to_string())
        };
        let (service, id, kind) = if ["notion.so", "notion.site", "notion.com"].into_iter().any(is_at) {
            // A page that is open over a database is in `p`, and a database's view in `v`.
            let peeked = query("p");
            let kind = peeked.as_ref().map(|_| "page").or(query("v").map(|_| "database"));
            let digits = peeked.or(segments.last().map(ToString::to_string))?.replace('-', "");
            ("notion", uuid::Uuid::try_parse(digits.get(digits.len().checked_sub(32)?..)?).ok()?.to_string(), kind)
        } else if is_at("drive.google.com") || is_at("docs.google.com") {
            let found = [(after("folders", 1), Some("folder")), (after("d", 1), Some("file")), (query("id"), None)];
            found.into_iter().find_map(|(id, kind)| Some(("gdrive", id?, kind)))?
        } else if is_at("slack.com") {
            ("slack", after("archives", 1).or(after("client", 2))?, Some("channel"))
        } else {
            return None;
        };
        Some(Self { provider: provider(service), id, kind })
    }
}

#[cfg(test)]
mod tests {
    use super::Item;

    #[test]
    fn a_link_gives_its_service_its_id_and_its_kind() {
        let read = |link: &str| Item::of_link(link).ok().map(|it| format!("{} {} {:?}", it.provider, it.id, it.kind));
        let (a, b) = ("0123456789abcdef0123456789abcdef", "f".repeat(32));
        let dashed = "notion:nango 01234567-89ab-cdef-0123-456789abcdef";
        assert_eq!(read(&format!("https://www.notion.so/team/Plan-{a}")).unwrap(), format!("{dashed} None"));
        assert_eq!(read(&format!("https://notion.so/{a}?v={b}")).unwrap(), format!("{dashed} Some(\"database\")"));
        assert_eq!(read(&format!("https://notion.so/{b}?v={b}&p={a}")).unwrap(), format!("{dashed} Some(\"page\")"));
        assert_eq!(
            read("https://drive.google.com/drive/u/0/folders/1A?usp=x").unwrap(),
            "gdrive:nango 1A Some(\"folder\")"
        );
        assert_eq!(read("https://app.slack.com/client/T1/C2").unwrap(), "slack:nango C2 Some(\"channel\")");
        assert_eq!(read("https://notslack.com/archives/C2"), None);
    }
}
