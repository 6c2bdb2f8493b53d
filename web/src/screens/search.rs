//! A question, and the cards and passages that match it.

use askama::Template;
use beakr_sdk::{
    ErrorKind, Result,
    flows::{
        cards::link_target,
        citations::{self, Place},
        ctx, pages,
        search::{Hits, Search, Terms, search},
    },
    models::{DocumentsSearchResult, WikiSearchHit},
    text,
};
use serde::Deserialize;

use crate::{
    address::{Address, Addresses},
    markdown::Markdown,
    page::{Html, Page, Problem},
    visit::Visit,
};

const FIRST: usize = 8;
/// The most files that a search gives.
const MOST: usize = 25;
const MARKDOWN_ENDINGS: [&str; 3] = [".md", ".markdown", ".mdx"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Query {
    q: String,
    more: String,
}

#[derive(Deserialize)]
pub struct Link {
    to: String,
}

#[derive(Default, Template)]
#[template(path = "search.html")]
struct Results {
    action: Address,
    question: String,
    /// The cards and the documents, the better half first.
    halves: Vec<(&'static str, Vec<Hit>)>,
    note: Option<String>,
    problems: Vec<Problem>,
    more: Option<Address>,
    /// More match than any search shows.
    is_cut: bool,
}

/// A card, or one passage of a document.
struct Hit {
    address: Address,
    title: String,
    place: String,
    strength: Option<String>,
    mark: Option<String>,
    words: Html,
}

pub async fn show(visit: Visit, query: Query) -> Result<Page> {
    let results = ask(&visit, query.q.trim(), if query.more.is_empty() { FIRST } else { MOST }).await;
    let failure = results.problems.first().filter(|_| results.halves.is_empty());
    Ok(Page::new(if results.question.is_empty() { "Search" } else { &results.question }, &results).despite(failure))
}

/// Opens the card that a `[[link]]` names. If none has that name, it says so above a search for the name.
pub async fn follow_link(visit: Visit, link: Link) -> Result<Page> {
    let name = link_target(&link.to);
    let project = Some(&*visit.project_id).filter(|_| !text::is_id(name));
    match pages::exact(visit.beakr(), name, project).await {
        Ok(page) => Ok(Page::Elsewhere(visit.to.card(&page.id))),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let mut results = ask(&visit, name, FIRST).await;
            results.problems.insert(0, Problem { fix: None, ..Problem::from(&error) });
            Ok(Page::new(name, &results).despite(results.problems.first()))
        }
        Err(error) => Err(error),
    }
}

/// A failure is part of the results, so that the question stays in its box.
async fn ask(visit: &Visit, question: &str, limit: usize) -> Results {
    let mut results = Results { action: visit.to.search(), question: question.into(), ..Results::default() };
    if question.is_empty() {
        return results;
    }
    let mut wanted = Search::new(question);
    (wanted.project_id, wanted.limit) = (Some(visit.project_id.clone()), limit);
    match search(visit.beakr(), &wanted).await {
        Ok(hits) => results.fill(hits, &visit.to, limit),
        Err(error) => results.problems.push(Problem::from(&error)),
    }
    results
}

impl Results {
    fn fill(&mut self, mut hits: Hits, to: &Addresses, limit: usize) {
        hits.drop_mirrors();
        let terms = Terms::new(&self.question);
        let markdown = Markdown { terms: Some(&terms), ..Markdown::new(to) };
        let cards = hits.pages.iter().map(|hit| card(hit, markdown)).collect();
        let passages = hits.documents.iter().flat_map(|found| passages(found, markdown)).collect();
        self.halves = vec![("Cards", cards), ("Documents", passages)];
        if hits.files_lead() {
            self.halves.reverse();
        }
        self.halves.retain(|(_, hits)| !hits.is_empty());
        self.problems.extend(hits.skipped.map(|(half, error)| {
            let problem = Problem::from(&error);
            Problem { message: format!("The search left out {half}: {}", problem.message), ..problem }
        }));
        self.more = (hits.has_more && limit < MOST).then(|| to.search().with("q", &self.question).with("more", "1"));
        (self.note, self.is_cut) = (hits.note, hits.has_more && limit == MOST);
    }
}

fn card(hit: &WikiSearchHit, markdown: Markdown<'_>) -> Hit {
    let words = [&hit.content_snippet, &hit.summary].into_iter().flatten().find(|words| !words.is_empty());
    let words = citations::without_tokens(words.map_or("", String::as_str));
    // The snippet opens with the same label, for a client that does not know this field.
    let mark = hit.extra.get("outdated").and_then(|label| label.as_str());
    let unlabelled = mark.and_then(|mark| words.strip_prefix(&format!("[{mark}] ")));
    Hit {
        address: markdown.to.card(&hit.id),
        title: hit.title.clone(),
        place: hit.page_type.clone().unwrap_or_default(),
        strength: hit.relevance.as_ref().map(ToString::to_string),
        mark: mark.map(Into::into),
        words: markdown.line(unlabelled.unwrap_or(&words)),
    }
}

fn passages(found: &DocumentsSearchResult, markdown: Markdown<'_>) -> Vec<Hit> {
    let mut strength = found.match_.as_ref().map(ToString::to_string);
    let hit = |passage: ctx::Passage| {
        let (document, lines) = ctx::split_reference(&passage.reference);
        let lines = lines.map(|(first, last)| Place::Lines(first as usize, last as usize));
        let place = lines.or_else(|| Place::parse(passage.place.as_ref()?));
        let markdown = Markdown { path: Some(&passage.path), ..markdown };
        let is_markdown = MARKDOWN_ENDINGS.iter().any(|ending| passage.path.to_lowercase().ends_with(ending));
        Hit {
            address: markdown.to.document(document, place),
            words: if is_markdown && stands_alone(&passage.text) {
                markdown.blocks(&passage.text)
            } else {
                markdown.plain(&passage.text)
            },
            place: Vec::from_iter(passage.place.into_iter().chain(lines.map(|it| it.to_string()))).join(" · "),
            strength: strength.take(),
            mark: passage.outdated,
            title: passage.path,
        }
    };
    ctx::passages(found).into_iter().map(hit).collect()
}

/// Whether a piece of Markdown reads rightly by itself. One that starts or ends within a block of code or a table does not.
fn stands_alone(passage: &str) -> bool {
    let lines = || passage.lines().map(str::trim_start);
    let has_header = lines().nth(1).is_some_and(|line| line.contains("--"));
    lines().filter(|line| line.starts_with("```")).count() % 2 == 0 && (!passage.starts_with('|') || has_header)
}
