//! Settles a flag that Knowledge has raised, with a fix that somebody has seen.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::{
    Beakr, Call, Error, ErrorKind, Result,
    models::{WikiConflictDetail, WikiConflictResolutionOption, WikiConflictResolutionOptions},
    runtime::template,
    text,
};

/// A flag, and the fixes that the server has drafted for it. It displays as text for a person or an agent.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// The proposal that stands for the flag.
    pub proposal: Value,
    /// What is disputed. A flag that is decided has neither this nor drafts.
    pub conflict: Option<WikiConflictDetail>,
    /// The fixes.
    pub drafts: Option<WikiConflictResolutionOptions>,
}

impl Review {
    /// Drafting may take two minutes, the first time.
    pub async fn load(beakr: &Beakr, id: &str) -> Result<Self> {
        let read = async || beakr.knowledge().proposal(id).raw().await?.json::<Value>();
        let proposal = read().await?;
        if proposal["status"].as_str().is_some_and(|status| status != "pending") {
            return Ok(Self { proposal, conflict: None, drafts: None });
        }
        let (conflict, drafts) = (beakr.reviews().conflict(id).await?, beakr.reviews().options(id).await?);
        // Somebody may have answered or decided meanwhile.
        Ok(Self { proposal: read().await?, conflict: Some(conflict), drafts: Some(drafts) })
    }
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_open = self.proposal["status"].as_str().is_none_or(|status| status == "pending");
        let (Some(conflict), Some(drafts), true) = (&self.conflict, &self.drafts, is_open) else {
            let parts = [
                "This flag is {status}",
                " by {reviewed_by_name}",
                " on {reviewed_at:day}",
                ", so there is nothing to settle.",
            ];
            return f.write_str(&template::whole(&parts, &self.proposal).collect::<String>());
        };
        write!(f, "{} › {}", text::one_line(&conflict.page_title), text::one_line(&conflict.section_title))?;
        drafts
            .current_revision
            .or(conflict.current_revision)
            .map_or(Ok(()), |revision| write!(f, " (revision {revision})"))?;
        write!(f, "\n{}\n\n{}", conflict.reason, conflict.section_content.trim())?;
        if conflict.is_stale {
            f.write_str("\n\nThis text was edited after it was flagged.")?;
        }
        for (number, option) in (1..).zip(&drafts.options) {
            write!(f, "\n\nOption {number} ({}): {}", option.id, describe(option))?;
        }
        if drafts.options.is_empty() {
            let why = drafts.no_draft_explanation.as_ref().or(drafts.no_draft_reason.as_ref());
            write!(
                f,
                "\n\nNo fix was drafted ({}), so give text of your own.",
                why.map_or("no reason is given", String::as_str)
            )?;
        }
        let answers = ["Interview answers: {interview_answers.answer/text}", "{interview_answers_note}"];
        template::whole(&answers, &self.proposal).try_for_each(|line| write!(f, "\n\n{line}"))
    }
}

fn describe(option: &WikiConflictResolutionOption) -> String {
    let body: Vec<_> = option.new_section_body.trim().lines().map(|line| format!("    {line}")).collect();
    format!("{}\n{}\n{}", text::one_line(&option.label), text::one_line(&option.summary), body.join("\n"))
}

/// How to settle a flag.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resolution {
    /// With the drafted fix of this letter or number.
    Option(String),
    /// With this text for the whole section.
    Body(String),
    /// For rows that contradict each other across cards: `keep_disputed`, `adopt_disputing` or `both_valid`.
    Outcome(String),
}

impl Resolution {
    /// The request that settles the flag `id`, and what it does in words. It is a conflict if the page is past the
    /// revision that was `seen`, or if the option is from drafts that nobody can have seen.
    pub async fn plan(self, beakr: &Beakr, id: &str, seen: Option<i64>) -> Result<(Call, String)> {
        let reviews = beakr.reviews();
        if let Self::Outcome(outcome) = &self {
            return Ok((
                reviews.resolve_cards(id, outcome.as_str()).into_call(),
                format!("The outcome is {outcome}, on every card."),
            ));
        }
        let conflict = reviews.conflict(id).await?;
        let overtaken = |message: &str| {
            let error =
                Error::new(ErrorKind::Conflict, format!("{message} Nothing was written.")).with_code("review_changed");
            Err(error.with_fix("read the flag's options again"))
        };
        let revision = conflict.current_revision;
        if seen.is_some() && seen != revision {
            return overtaken("The page has changed since that revision.");
        }
        let (body, option, said) = match self {
            Self::Option(chosen) => {
                let drafts = reviews.options(id).await?;
                if !drafts.cached || drafts.current_revision.is_some_and(|drafted| Some(drafted) != revision) {
                    return overtaken("The options were drafted anew, so they are not those that were shown.");
                }
                let is_it = |(number, it): &(i32, &WikiConflictResolutionOption)| {
                    it.id.eq_ignore_ascii_case(&chosen) || number.to_string() == chosen
                };
                let missing = || Error::usage(format!("There is no option {chosen}, of {}.", drafts.options.len()));
                let (_, option) = (1..).zip(&drafts.options).find(is_it).ok_or_else(missing)?;
                if let (Some(_), Some(revision)) = (&option.row_operation, revision) {
                    return Ok((reviews.resolve_rows(id, revision, &option.id).into_call(), describe(option)));
                }
                (option.new_section_body.clone(), Some(option.id.clone()), describe(option))
            }
            Self::Body(body) | Self::Outcome(body) => (body.clone(), None, body),
        };
        let section = conflict
            .section_id
            .filter(|_| conflict.section_kind.as_deref() != Some("card_table"))
            .ok_or_else(|| {
                Error::usage("This flag is not on a section of text.")
                    .with_fix("choose one of its options or an outcome, or dismiss it")
            })?;
        if body.trim().is_empty() {
            return Err(Error::usage("The new text is empty."));
        }
        let request = revision
            .into_iter()
            .fold(reviews.resolve(id, body, section), |it, revision| it.expected_revision(revision));
        Ok((option.into_iter().fold(request, |it, option| it.option_id(option)).into_call(), said))
    }
}

/// The reply to that request, in words. It is a conflict if the flag is still open.
pub fn outcome(reply: &Value) -> Result<String> {
    let parts = [
        " The page is at revision {new_revision}.",
        " Changed: {updated.page_title/page_id}.",
        " Left as they were: {skipped.page_title/page_id} ({skipped.reason}).",
    ];
    let said: String = template::whole(&parts, reply).collect();
    match reply["status"].as_str() {
        Some("unchanged") => {
            Err(Error::new(ErrorKind::Conflict, format!("No card changed, so the flag is still open.{said}"))
                .with_code("review_changed"))
        }
        _ => Ok(format!("The flag is settled.{said}")),
    }
}
