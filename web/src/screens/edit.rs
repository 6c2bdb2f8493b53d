//! A card's text in a form, which becomes a proposal. Whatever goes wrong, the form comes back with what was typed.

use askama::Template;
use beakr_sdk::{Error, ErrorKind, Result, flows::cards::Editable, text};
use serde::{Deserialize, de::IgnoredAny};
use similar::{TextDiff, TextMerge};

use crate::{
    address::Addresses,
    diff::{self, Kind},
    guard,
    page::{Page, Problem},
    visit::{Visit, given},
};

const YOURS: &str = "Yours";
const THEIRS: &str = "Theirs";

#[derive(Default, Deserialize)]
pub struct Draft {
    title: String,
    /// The revision that the edit started from, and its text.
    revision: i64,
    base: String,
    text: String,
    summary: String,
}

#[derive(Template)]
#[template(path = "edit.html")]
struct Edit<'a> {
    to: &'a Addresses,
    id: &'a str,
    draft: Draft,
    problem: Option<Problem>,
    /// What another person changed meanwhile.
    theirs: Vec<diff::Line>,
}

pub async fn open(visit: Visit, _: IgnoredAny) -> Result<Page> {
    if !visit.site.can_write() {
        return Err(guard::read_only());
    }
    let page = visit.card().await?;
    let text = page.content.unwrap_or_default();
    let draft = Draft { title: page.title, revision: page.revision, base: text.clone(), text, ..Draft::default() };
    Ok(Edit { to: &visit.to, id: &page.id, draft, problem: None, theirs: Vec::new() }.page())
}

pub async fn propose(visit: Visit, mut draft: Draft) -> Result<Page> {
    (draft.base, draft.text) = (with_line_feeds(&draft.base), with_line_feeds(&draft.text));
    let mut form = Edit { to: &visit.to, id: &visit.id, draft, problem: None, theirs: Vec::new() };
    match form.submit(&visit).await {
        Ok(proposal) => Ok(Page::Elsewhere(visit.to.proposal(&proposal))),
        Err(error) => Ok(Edit { problem: Some(Problem::from(&error)), ..form }.page()),
    }
}

impl Edit<'_> {
    fn page(&self) -> Page {
        Page::new(&format!("Edit {}", self.draft.title), self).despite(self.problem.as_ref())
    }

    /// Gives the id of the proposal.
    async fn submit(&mut self, visit: &Visit) -> Result<String> {
        let Draft { base, text, summary, .. } = &self.draft;
        let unchanged = || Error::usage("The text is as it was, so there is nothing to propose.");
        let markers = [format!("<<<<<<< {YOURS}"), format!(">>>>>>> {THEIRS}")];
        if let Some(line) = text.lines().position(|line| markers.iter().any(|marker| line.trim() == marker)) {
            return Err(Error::usage(format!("Line {} still marks where two changes collide.", line + 1))
                .with_fix("keep the lines that should stay, and delete the three that mark them"));
        } else if text.trim() == base.trim() {
            return Err(unchanged());
        }
        let current = Editable::open(visit.beakr(), self.id).await?;
        if current.page().revision != self.draft.revision && with_line_feeds(current.text()) != *base {
            return Err(self.catch_up(&current));
        }
        let proposal = current.propose(visit.beakr(), text, given(&text::one_line(summary)), None).await;
        // The SDK names the command's flag, which a form does not have.
        let proposal = proposal.map_err(|error| match error.message().strip_prefix("Invalid --sections:") {
            Some(mistakes) => Error::usage(format!("The text has mistakes:{mistakes}")),
            None => error,
        })?;
        Ok(proposal.ok_or_else(unchanged)?["id"].as_str().unwrap_or_default().into())
    }

    /// Merges what was typed with the card as it is now, and says so. The person reads that before it is proposed.
    fn catch_up(&mut self, current: &Editable) -> Error {
        let (Draft { base, text, .. }, now) = (&self.draft, with_line_feeds(current.text()));
        let mut merge = TextMerge::from_lines(base, text, &now);
        merge.labels("Before", YOURS, THEIRS);
        let fix = match merge.is_conflicted() {
            true => {
                "both versions are in the text below, between <<<<<<< and >>>>>>>; keep what should stay, and propose it again"
            }
            false => "the text below now has both changes; read it, and propose it again",
        };
        self.theirs = diff::lines(&TextDiff::from_lines(base, &now).unified_diff().context_radius(1).to_string());
        self.draft.text = merge.to_string();
        (self.draft.base, self.draft.revision) = (now, current.page().revision);
        Error::new(ErrorKind::Conflict, "This card was changed while you were editing it.").with_fix(fix)
    }
}

/// A browser sends each line end as CRLF, and a person may leave out the last.
fn with_line_feeds(text: &str) -> String {
    text.lines().flat_map(|line| [line, "\n"]).collect()
}
