//! One proposal beside the queue of them, and the decision on it.

use askama::Template;
use beakr_sdk::{
    Error, ErrorKind, Result,
    flows::{
        cards::{self, Citation, Row},
        citations, proposals,
    },
    models::{Proposal, WikiProposalOut, WikiProposalPage},
    render::{self, ProposalChanges, RowChange},
    text,
};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    address::{Address, Addresses},
    diff::{self, Kind},
    evidence::{Evidence, UNVERIFIED},
    page::{Page, Problem},
    visit::{Visit, given},
};

const QUEUE: i64 = 12;
/// The remarks that have a place of their own on the screen.
const SHOWN_APART: [&str; 4] = ["Page", "Summary", "Status", "Warning"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Query {
    /// Where the queue starts.
    cursor: String,
    /// The proposal that was just decided.
    after: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Accept,
    Dismiss,
}

#[derive(Deserialize)]
pub struct Decision {
    verdict: Verdict,
    /// The hash of what the screen showed.
    #[serde(default)]
    hash: String,
    /// The proposal to show next, and where its queue starts.
    #[serde(default)]
    next: String,
    #[serde(default)]
    cursor: String,
}

#[derive(Template)]
#[template(path = "review.html")]
struct Review<'a> {
    to: &'a Addresses,
    can_write: bool,
    cursor: &'a str,
    queue: WikiProposalPage,
    decided: Option<Proposal>,
    problem: Option<Problem>,
    shown: Option<Shown>,
}

struct Shown {
    id: String,
    title: String,
    summary: String,
    status: String,
    hash: String,
    card: Option<Address>,
    warning: Option<String>,
    remarks: Vec<(String, String)>,
    rows: Vec<Change>,
    /// What it cites outside its rows.
    quotes: Vec<Evidence>,
    /// What the card cites already, and should not be relied on.
    doubts: Vec<Evidence>,
    diff: Vec<diff::Line>,
}

/// A row before and after.
struct Change {
    name: String,
    old: Option<String>,
    new: Option<String>,
    marks: Vec<String>,
    evidence: Vec<Evidence>,
}

pub async fn show(visit: Visit, query: Query) -> Result<Page> {
    screen(&visit, &query, None).await
}

pub async fn decide(visit: Visit, decision: Decision) -> Result<Page> {
    let outcome = match decision.verdict {
        Verdict::Accept => accept(&visit, given(&decision.hash)).await,
        Verdict::Dismiss => visit.beakr().knowledge().dismiss_proposal(&visit.id).await.map(drop),
    };
    let Decision { next, cursor, .. } = decision;
    if let Err(error) = outcome {
        let query = Query { cursor, ..Query::default() };
        return screen(&visit, &query, Some(Problem::from(&error))).await.map_err(|_| error);
    }
    let next = given(&next).map_or_else(|| visit.to.review(), |id| visit.to.proposal(id).with("cursor", &cursor));
    Ok(Page::Elsewhere(next.with("after", &visit.id)))
}

async fn accept(visit: &Visit, hash: Option<&str>) -> Result<()> {
    // Only an installation that gives no hash is asked to accept without one.
    if hash.is_none() && visit.beakr().knowledge().proposal(&visit.id).await?.content_hash.is_some() {
        return Err(Error::usage("The form did not say what was reviewed.").with_fix("read it below, and accept that"));
    }
    proposals::accept(visit.beakr(), &visit.id, hash).await.map(drop)
}

/// The proposals that wait, the latest first.
pub async fn pending(visit: &Visit, most: i64, cursor: Option<&str>) -> Result<WikiProposalPage> {
    let request = visit.beakr().knowledge().proposals().project_id(&visit.project_id).status("pending").limit(most);
    cursor.into_iter().fold(request, |request, cursor| request.cursor(cursor)).await
}

async fn screen(visit: &Visit, query: &Query, problem: Option<Problem>) -> Result<Page> {
    let knowledge = visit.beakr().knowledge();
    let queue = pending(visit, QUEUE, given(&query.cursor)).await?;
    let shown = match given(&visit.id).or(queue.data.first().map(|first| &*first.id)) {
        Some(id) => {
            let proposal: Value = knowledge.proposal(id).raw().await?.json()?;
            if let Some(home) = visit.elsewhere(proposal["project_id"].as_str()).filter(|_| problem.is_none()) {
                return Ok(Page::Elsewhere(home.proposal(id)));
            }
            Some(Shown::read(visit, &proposal).await?)
        }
        None if !query.cursor.is_empty() => return Ok(Page::Elsewhere(visit.to.review())),
        None => None,
    };
    // What became of it is read back, and not taken from the address.
    let decided = match given(&query.after) {
        Some(id) => knowledge.proposal(id).await.ok(),
        None => None,
    };
    let (to, can_write) = (&visit.to, visit.site.can_write());
    let review = Review { to, can_write, cursor: &query.cursor, queue, decided, problem, shown };
    Ok(Page::new("Review", &review).despite(review.problem.as_ref()))
}

impl Review<'_> {
    fn address(&self, listed: &WikiProposalOut) -> Address {
        self.to.proposal(&listed.id).with("cursor", self.cursor)
    }

    fn is_shown(&self, listed: &WikiProposalOut) -> bool {
        self.shown.as_ref().is_some_and(|shown| shown.id == listed.id)
    }

    fn position(&self) -> Option<usize> {
        self.queue.data.iter().position(|listed| self.is_shown(listed))
    }

    fn previous(&self) -> Option<Address> {
        let before = self.position().and_then(|at| self.queue.data.get(at.checked_sub(1)?));
        before.map(|listed| self.address(listed)).or((!self.cursor.is_empty()).then(|| self.to.review()))
    }

    /// The one after this in the queue. After one that is not in it comes the first.
    fn following(&self) -> Option<&WikiProposalOut> {
        self.queue.data.get(self.position().map_or(0, |at| at + 1))
    }

    fn next(&self) -> Option<Address> {
        self.following().map(|listed| self.address(listed)).or_else(|| self.older())
    }

    fn older(&self) -> Option<Address> {
        self.to.review().continued("cursor", self.queue.next_cursor.as_deref())
    }
}

impl Shown {
    async fn read(visit: &Visit, proposal: &Value) -> Result<Self> {
        let (to, page_id) = (&visit.to, proposal["page_id"].as_str());
        let cited = match page_id.filter(|_| proposal["status"] == "pending") {
            Some(id) => match Citation::of_page(visit.beakr(), id).await {
                Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
                cited => cited?,
            },
            None => Vec::new(),
        };
        let known = Vec::from_iter(cited.iter().map(|citation| Evidence::of(citation, to)));
        let ProposalChanges { rows, quotes, .. } = ProposalChanges::of(proposal);
        // The card's own record also says whether a citation holds. Under the same key a proposal may cite new words.
        let recorded = |new: Evidence| known.iter().find(|it| it.cites_the_same(&new)).cloned().unwrap_or(new);
        let mut quotes = Vec::from_iter(quotes.iter().map(|quote| recorded(Evidence::proposed(quote, to))));
        let rows = Vec::from_iter(rows.into_iter().map(|row| Change::new(row, quotes.iter().chain(&known))));
        quotes.retain(|quote| rows.iter().flat_map(|row| &row.evidence).all(|beside| beside.key != quote.key));

        let (apart, remarks): (Vec<_>, Vec<_>) = (render::proposal_remarks(proposal).into_iter())
            .map(|(label, words)| (label, text::printable(&words).into_owned()))
            .partition(|(label, _)| SHOWN_APART.contains(&&**label));
        let remark = |name: &str| apart.iter().find(|(label, _)| label == name).map(|(_, words)| words.clone());
        let said = |key: &str| proposal[key].as_str().unwrap_or_default().to_owned();
        Ok(Self {
            id: said("id"),
            title: remark("Page").unwrap_or_else(|| "Proposal".into()),
            summary: remark("Summary").unwrap_or_default(),
            status: said("status"),
            hash: said("content_hash"),
            card: page_id.map(|id| to.card(id)),
            warning: remark("Warning"),
            remarks,
            rows,
            quotes,
            doubts: known.into_iter().filter(|evidence| !evidence.marks.is_empty()).collect(),
            diff: diff::lines(&render::proposal_diff(proposal)),
        })
    }
}

impl Change {
    fn new<'a>(RowChange { name, old, new, .. }: RowChange, cited: impl Iterator<Item = &'a Evidence> + Clone) -> Self {
        let words = |row: &Row| {
            let when = if row.when.is_empty() { String::new() } else { format!(" ({})", row.when) };
            text::printable(&(citations::without_tokens(row.subject()) + &when)).into_owned()
        };
        let line = new.as_ref().map(|row| format!("{} {}", row.value, row.evidence)).unwrap_or_default();
        let evidence = |key| cited.clone().find(|it| it.key == key).cloned().unwrap_or_else(|| Evidence::named(key));
        Self {
            name: text::printable(&name).into(),
            old: old.as_ref().map(words),
            new: new.as_ref().map(words),
            marks: Vec::from_iter(line.contains(cards::UNVERIFIED).then(|| UNVERIFIED.into())),
            evidence: citations::keys(&line).map(evidence).collect(),
        }
    }
}
