//! The result of a comparison, as data and as Markdown.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

/// The part of the version that a change moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Bump {
    /// Nothing changed.
    None,
    /// Only wording changed.
    Patch,
    /// Something was added or changed, and existing code keeps working.
    Minor,
    /// Existing code or scripts may stop working.
    Major,
}

impl Bump {
    /// The heading of the changes of this size.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Major => "Breaking API changes",
            Self::Minor => "Compatible API changes",
            Self::Patch | Self::None => "API wording",
        }
    }
}

impl fmt::Display for Bump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// One difference.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Change {
    /// The stable id of the rule that found it.
    pub rule: &'static str,
    /// The bump that it needs.
    pub bump: Bump,
    /// `METHOD /path`, unless no operation is involved.
    pub operation: Option<String>,
    /// The path of the field, such as `body.tags[]` or `reply.owner.name`, unless it is the whole operation.
    pub field: Option<String>,
    /// What happened, in a sentence.
    pub message: String,
}

/// Every difference, the most serious first.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    /// The greatest bump that any change needs.
    pub bump: Bump,
    /// The changes.
    pub changes: Vec<Change>,
}

impl Report {
    pub(super) fn new(mut changes: Vec<Change>) -> Self {
        changes.sort_by_cached_key(|change| (std::cmp::Reverse(change.bump), change.operation.clone(), change.clone()));
        changes.dedup();
        Self { bump: changes.first().map_or(Bump::None, |change| change.bump), changes }
    }

    /// A heading and Markdown bullets for each size of change. What many operations share is said once.
    pub fn sections(&self) -> Vec<(&'static str, Vec<String>)> {
        let section = |bump: Bump| {
            let mut shared = BTreeMap::<_, Vec<&str>>::new();
            for change in self.changes.iter().filter(|change| change.bump == bump) {
                let operations = shared.entry((change.rule, &change.field, &change.message)).or_default();
                operations.extend(change.operation.as_deref());
            }
            let bullets = shared.into_iter().map(|((rule, field, message), operations)| {
                let operations: Vec<_> = operations.into_iter().map(code).collect();
                let place = [operations.join(", "), field.as_deref().map(code).unwrap_or_default()].join(" ");
                let colon = if place.trim().is_empty() { "" } else { ": " };
                format!("- {}{colon}{message} ({rule})", place.trim())
            });
            let mut bullets: Vec<_> = bullets.collect();
            bullets.sort();
            (!bullets.is_empty()).then_some((bump.heading(), bullets))
        };
        [Bump::Major, Bump::Minor, Bump::Patch].into_iter().filter_map(section).collect()
    }
}

/// Markdown for a pull request.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bump: **{}**", self.bump)?;
        self.sections()
            .iter()
            .try_for_each(|(heading, bullets)| write!(f, "\n\n### {heading}\n\n{}", bullets.join("\n")))
    }
}

/// A contract's text as a code span, from which it cannot escape into the page or the terminal.
pub(super) fn code(text: impl fmt::Display) -> String {
    format!("`{}`", text.to_string().replace('`', "'").replace(char::is_control, " "))
}
