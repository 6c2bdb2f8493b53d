//! Packs the passages that bear on a question into a budget of characters, for a prompt.

use std::collections::HashSet;

use serde::Serialize;

use super::{
    facts::{self, Card},
    search::{self, DOCUMENTS_PER_REQUEST},
};
use crate::{Beakr, Error, Result, models::DocumentsSearchResult, text};

const PASSAGES_PER_FILE: i64 = 5;
/// The cards that a question names are looked for among this many pages, and this many are given.
const PAGES: usize = 25;
const CARDS: usize = 3;
/// A passage cut shorter than this says too little to be worth its heading.
const SHORTEST_CUT: usize = 20;

/// A question, where to look, and how much room there is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The question, in plain words.
    pub question: String,
    /// The project to search; without it, everything readable.
    pub project_id: Option<String>,
    /// Only files under this folder.
    pub path: Option<String>,
    /// Only files of these types.
    pub types: Vec<String>,
    /// The most characters in [`Pack::text`].
    pub max_chars: usize,
    /// The most files to draw on.
    pub max_files: usize,
}

impl Request {
    /// Up to 12,000 characters from up to 10 files.
    pub fn new(question: impl Into<String>) -> Self {
        Self {
            question: question.into(),
            project_id: None,
            path: None,
            types: vec![],
            max_chars: 12_000,
            max_files: 10,
        }
    }
}

/// One passage of a [`Pack`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Passage {
    /// The path of its file.
    pub path: String,
    /// Its page, slide or section.
    pub place: Option<String>,
    /// `FILE:FIRST-LAST`, which [`split_reference`] turns into the arguments of a documents `read`.
    pub reference: String,
    /// Its words.
    pub text: String,
    /// The line that it starts at.
    pub line: Option<i64>,
    /// How well it matches; larger is better.
    pub score: Option<f64>,
    /// Why its file no longer holds, if the server says so: `deprecated`, or `superseded by` another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outdated: Option<String>,
}

impl Passage {
    fn block(&self) -> String {
        let place = self.place.as_ref().map(|place| format!(" › {place}")).unwrap_or_default();
        let label = self.outdated.as_ref().map(|label| format!(" [{label}]")).unwrap_or_default();
        let heading = text::one_line(&format!("## {}{place} [{}]{label}", self.path, self.reference));
        // Escaped here, so that what is counted is what is printed.
        text::printable(&format!("{heading}\n{}\n", self.text)).into()
    }
}

/// The passages that fit.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Pack {
    /// The passages under their headings, ready to paste. Never over the budget.
    pub text: String,
    /// The same passages: the best file first, and each file's in reading order.
    pub passages: Vec<Passage>,
    /// How many more were found than fit.
    pub left_out: usize,
    /// The facts of the cards that the question names. They open the text, and take up to half of it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cards: Vec<Card>,
    /// Why cards could not be read. A key may allow only the files.
    #[serde(skip)]
    pub cards_skipped: Option<Error>,
}

/// Searches the original files and packs the best passages, after the facts of any card that is named.
pub async fn ctx(beakr: &Beakr, request: &Request) -> Result<Pack> {
    let (mut files, mut offset) = (Vec::new(), 0);
    while files.len() < request.max_files {
        let limit = (request.max_files - files.len()).min(DOCUMENTS_PER_REQUEST);
        let mut search = beakr.documents().search(&request.question).limit(limit as i64).passages(PASSAGES_PER_FILE);
        search = request.project_id.iter().fold(search, |search, id| search.project_id(id));
        search = request.path.iter().fold(search, |search, path| search.path(path));
        if !request.types.is_empty() {
            search = search.type_(&request.types);
        }
        let reply = if offset == 0 { search.await? } else { search.offset(offset).await? };
        let found = reply.results.unwrap_or_default();
        let next = reply.coverage.and_then(|coverage| coverage.next_offset);
        let next = next.filter(|next| *next > offset && !found.is_empty());
        files.extend(found.into_iter().take(limit));
        let Some(next) = next else { break };
        offset = next;
    }
    let (cards, cards_skipped) = match named_cards(beakr, request).await {
        Ok(cards) => (cards, None),
        Err(error) => (Vec::new(), Some(error)),
    };
    let mut blocks: Vec<_> = cards.iter().map(Card::block).collect();
    let used: usize = blocks.iter().map(|block| block.chars().count() + 1).sum();
    let packed = pack(&files, request.max_chars.saturating_sub(used));
    blocks.extend(Some(packed.text).filter(|text| !text.is_empty()));
    Ok(Pack { text: blocks.join("\n"), cards, cards_skipped, ..packed })
}

async fn named_cards(beakr: &Beakr, request: &Request) -> Result<Vec<Card>> {
    let (Request { question, project_id, .. }, mut cards) = (request, Vec::new());
    // A card is in no folder, and of no type.
    if request.path.is_some() || !request.types.is_empty() {
        return Ok(cards);
    }
    let pages = search::pages(beakr, question, project_id.as_deref(), PAGES).await?.data;
    for page in pages.iter().filter(|page| facts::is_named(page, question)).take(CARDS) {
        let card = Card::facts(beakr, &page.id).await?;
        cards.extend(Some(card).filter(|card| !card.lines.is_empty()));
    }
    let room = request.max_chars / 2 / cards.len().max(1);
    cards.iter_mut().for_each(|card| card.fit(question, room));
    cards.retain(|card| !card.lines.is_empty());
    Ok(cards)
}

/// Takes passages best first, passing over any that would not fit. If none does, the best is cut to size.
pub fn pack(files: &[DocumentsSearchResult], max_chars: usize) -> Pack {
    let mut candidates = candidates(files);
    // Without scores, every file's best passage comes before any file's second.
    let score = |candidate: &Candidate| candidate.passage.score.unwrap_or_default();
    candidates.sort_by(|a, b| score(b).total_cmp(&score(a)).then((a.rank, a.file).cmp(&(b.rank, b.file))));
    let (found, best) = (candidates.len(), candidates.first().cloned());
    // Each block but the first has a blank line before it.
    let mut room = max_chars.saturating_add(1);
    candidates.retain(|candidate| {
        room.checked_sub(candidate.passage.block().chars().count() + 1).map(|left| room = left).is_some()
    });
    if candidates.is_empty() {
        candidates.extend(best.and_then(|best| cut_to_fit(best, max_chars)));
    }
    candidates.sort_by_key(|candidate| (candidate.file, candidate.passage.line));
    let passages: Vec<_> = candidates.into_iter().map(|candidate| candidate.passage).collect();
    let text = passages.iter().map(Passage::block).collect::<Vec<_>>().join("\n");
    Pack { text, left_out: found - passages.len(), passages, ..Pack::default() }
}

/// The file and the lines that a reference names: `FILE`, `FILE:LINE` or `FILE:FIRST-LAST`.
pub fn split_reference(reference: &str) -> (&str, Option<(i64, i64)>) {
    let line = |digits: &str| digits.parse().ok().filter(|line| *line > 0);
    let split = reference.rsplit_once(':').and_then(|(file, range)| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        // The last part of a source reference is opaque, and may happen to be digits.
        Some((file, Some((line(first)?, line(last)?)))).filter(|_| !file.is_empty() && file != "beakr-source:v1")
    });
    split.unwrap_or((reference, None))
}

/// The passages of one search result that have any words, best first.
pub fn passages(found: &DocumentsSearchResult) -> Vec<Passage> {
    let path = path(found);
    // An id opens the same file from any project; a path may not.
    let document = found.location.as_ref().and_then(|location| location.file_id.as_ref()).unwrap_or(&path);
    let passages = found.passages.iter().map(|passage| {
        let lines = passage.line_start.map(|first| format!(":{first}-{}", passage.line_end.unwrap_or(first)));
        let place = passage.unit_locator.clone().filter(|place| lines.is_none() || !place.starts_with("line"));
        Passage {
            path: path.clone(),
            place: place.or(passage.section.clone()),
            reference: format!("{document}{}", lines.unwrap_or_default()),
            text: passage.excerpt.as_deref().unwrap_or_default().trim().into(),
            line: passage.line_start,
            score: passage.score,
            outdated: passage.extra.get("outdated").and_then(|label| label.as_str()).map(Into::into),
        }
    });
    passages.filter(|passage| !passage.text.is_empty()).collect()
}

/// The path of a search result, or failing that its name.
pub fn path(found: &DocumentsSearchResult) -> String {
    let path = found.location.as_ref().and_then(|location| location.display_path.as_ref());
    path.or(found.filename.as_ref()).or(found.name.as_ref()).cloned().unwrap_or_default()
}

#[derive(Clone)]
struct Candidate {
    file: usize,
    rank: usize,
    passage: Passage,
}

/// Every passage once, although copies of a file repeat it.
fn candidates(files: &[DocumentsSearchResult]) -> Vec<Candidate> {
    let mut seen = HashSet::new();
    let each = files.iter().enumerate().flat_map(|(file, found)| {
        passages(found).into_iter().enumerate().map(move |(rank, passage)| Candidate { file, rank, passage })
    });
    each.filter(|candidate| seen.insert(candidate.passage.text.clone())).collect()
}

fn cut_to_fit(mut candidate: Candidate, max_chars: usize) -> Option<Candidate> {
    let words = text::printable(&std::mem::take(&mut candidate.passage.text)).replace("\r\n", "\n");
    let room = max_chars.checked_sub(candidate.passage.block().chars().count()).filter(|room| *room >= SHORTEST_CUT)?;
    candidate.passage.text = text::clip(&words, room);
    Some(candidate)
}
