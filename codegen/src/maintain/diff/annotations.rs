//! A report as GitHub's workflow commands, which show on a pull request.

use std::{collections::HashMap, fmt::Write};

use super::{Bump, Report};

impl Report {
    /// One annotation for each change: an error if it is major, else a notice.
    ///
    /// `file` is the name and text of the new document. A change stands at its path or webhook, if that is in there.
    pub fn annotations(&self, file: Option<(&str, &str)>) -> String {
        let mut keys = HashMap::new();
        for (number, line) in (1..).zip(file.map_or("", |(_, text)| text).lines()) {
            let key = line.trim().trim_end_matches(['{', ' ']).strip_suffix(':');
            key.into_iter().for_each(|key| _ = keys.entry(key.trim().trim_matches(['"', '\''])).or_insert(number));
        }
        let mut text = String::new();
        for change in &self.changes {
            let key = change.operation.as_deref().and_then(|operation| operation.rsplit(' ').next());
            let properties = [
                file.map(|(name, _)| format!("file={}", property(name))),
                key.and_then(|key| keys.get(key)).map(|number| format!("line={number}")),
                Some(format!("title={}", property(&format!("{} ({})", change.rule, change.bump)))),
            ];
            let place = Vec::from_iter([&change.operation, &change.field].into_iter().flatten().cloned()).join(" ");
            let message = data(&format!("{place}{}{}", if place.is_empty() { "" } else { ": " }, change.message));
            let level = if change.bump == Bump::Major { "error" } else { "notice" };
            _ = writeln!(text, "::{level} {}::{message}", Vec::from_iter(properties.into_iter().flatten()).join(","));
        }
        text + &format!("Bump: {}", self.bump)
    }
}

/// A line break would let a document's text start a command of its own.
fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A").replace(char::is_control, " ")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
