//! Resolves the tokens, references and places that a write cites, and refuses those that lead nowhere.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet, hash_map::Entry},
};

use beakr_sdk::{
    flows::citations::{self, Place, bare, names_a_file, names_a_place, references, token, unnumbered},
    runtime::Object,
    text,
};
use serde_json::Value;

use super::{Citation, Page, citations::EXCERPT_CHARS, standing::Reading};
use crate::{
    Fault, Result,
    store::{Db, File, Head, Json, Projects},
};

/// How many words before `:LINE` may belong to a file's name.
const MAX_NAME_WORDS: usize = 16;

/// Citations by their keys and by their readable references.
#[derive(Default)]
struct Known(HashMap<String, Citation>);

impl Known {
    fn new<'a>(citations: impl IntoIterator<Item = &'a Citation>) -> Self {
        let mut known = HashMap::new();
        for citation in citations {
            for name in [citation.key.clone(), citation.reference()] {
                known.entry(name).or_insert_with(|| citation.clone());
            }
        }
        Self(known)
    }
}

/// What a name means if the page cites it already.
#[derive(Clone, Copy)]
enum Meaning<'a> {
    /// What it meant before, even if its file has changed or gone. These, the section's own, come first.
    Kept(&'a Known),
    /// The file as it is now.
    Fresh,
}

/// Resolves the citations of one write.
pub struct Citer<'a> {
    db: &'a Db,
    /// Those that the writer may cite from.
    projects: Projects,
    head: Head,
    known: Known,
    /// What earlier revisions cited, once a revert asks.
    earlier: RefCell<HashMap<i64, Known>>,
    /// The keys that were taken from those.
    restored: RefCell<HashSet<String>>,
}

impl<'a> Citer<'a> {
    pub fn new(db: &'a Db, projects: Projects, page: &Page) -> Self {
        let (earlier, restored) = Default::default();
        Self { db, projects, head: page.head.clone(), known: Known::new(page.citations()), earlier, restored }
    }

    /// `text` with a token for each reference, and the citations of those tokens and of `declared`.
    /// `own` are the citations that the text had before.
    pub fn cite(&self, text: &str, declared: &[Object], own: &[Citation]) -> Result<(String, Vec<Citation>)> {
        self.tokenize(text, declared, Meaning::Kept(&Known::new(own)))
    }

    /// As [`cite`](Self::cite), for the evidence of a new row. It may also be a file's path, a source's key, or hold
    /// places as a search prints them.
    pub fn evidence(&self, text: &str, declared: &[Object]) -> Result<(String, Vec<Citation>)> {
        let is_one_name = !text.contains("{{") && references(text).next().is_none();
        let text = match self.resolve(text, Meaning::Fresh) {
            Ok(citation) if matches!(citation.kind(), "artifact" | "wiki") && !text.contains("{{") => citation.token(),
            Err(fault) if is_one_name && (names_a_file(text) || names_a_place(text)) => return Err(fault),
            _ => self.with_places_as_tokens(text)?,
        };
        self.tokenize(&text, declared, Meaning::Fresh)
    }

    /// Ends an edit of the page's text: a value that it corrected does not keep the old value's citation.
    pub fn review(&self, page: &mut Page) -> Result<()> {
        page.review_citations(self, &Page::load(self.db, self.head.clone())?)
    }

    /// Whether the write cites this key as an earlier revision did, which a revert does on purpose.
    pub(super) fn is_restored(&self, key: &str) -> bool {
        self.restored.borrow().contains(key)
    }

    /// The same place as its file has it now, if that is in other words.
    pub(super) fn afresh(&self, citation: &Citation) -> Option<Citation> {
        let fresh = citation.version.as_ref().and_then(|_| self.look_up(unnumbered(&citation.key)).ok())?;
        Some(Citation { stance: citation.stance.clone(), ..fresh }).filter(|fresh| !fresh.says_the_same(citation))
    }

    /// All of the words that it cites while its file has them, and otherwise those that it quotes.
    pub(super) fn words_of(&self, citation: &Citation) -> Result<String> {
        let file = self.db.file(&citation.source)?;
        let reading = file.as_ref().map(|file| Reading::of(self.db, file)).transpose()?.flatten();
        let whole = file.zip(reading).and_then(|(file, reading)| {
            let is_current = citation.version.as_ref() == Some(&file.version);
            let lines =
                if is_current { reading.lines(citation.parsed_place()) } else { citation.lines_in(&reading)? };
            Some(reading.between(lines))
        });
        Ok(whole.or(citation.excerpt.clone()).unwrap_or_default())
    }

    fn tokenize(&self, text: &str, declared: &[Object], meaning: Meaning<'_>) -> Result<(String, Vec<Citation>)> {
        let declared = declared.iter().map(|fields| self.declared(fields, meaning)).collect::<Result<Vec<_>>>()?;
        let mut cited: Vec<_> = declared.iter().map(|(_, citation)| citation.clone()).collect();
        let declared: HashMap<_, _> = declared.into_iter().rev().collect();
        let mut key_of = |name: &str| {
            let citation = declared.get(bare(name)).cloned().map_or_else(|| self.resolve(name, meaning), Ok)?;
            Ok(cited.push_mut(citation).key.clone())
        };
        let text = text.replace("\r\n", "\n");
        let keys =
            citations::keys(&text).map(|key| Ok((key, key_of(&token(key))?))).collect::<Result<HashMap<_, _>>>()?;
        let text = citations::rekey(&text, |key| keys.get(key).cloned());
        let tokens = references(&text).map(|span| key_of(&text[span.clone()]).map(|key| (span, token(&key))));
        let text = citations::splice(&text, tokens.collect::<Result<Vec<_>>>()?);
        let mut seen = HashSet::new();
        cited.retain(|citation| seen.insert(citation.key.clone()));
        Ok((text, cited))
    }

    /// Rewrites each `docs/a.md:70`. A name may hold spaces, so the longest run of words that is a file wins.
    fn with_places_as_tokens(&self, text: &str) -> Result<String> {
        let (mut tokens, mut from) = (Vec::new(), 0);
        for place in citations::places(text) {
            let (own, name_end) = (place.span.start, place.span.start + place.file.len());
            let earlier = text[from..own].rmatch_indices([' ', '(']).map(|(at, _)| from + at + 1).take(MAX_NAME_WORDS);
            let mut starts: Vec<_> = earlier.chain([from]).filter(|start| *start < own).collect();
            starts.reverse();
            let longer = starts.into_iter().find_map(|start| Some((start, self.file(&text[start..name_end]).ok()?.0)));
            let (start, file) = match longer.map_or_else(|| self.file(place.file).map(|(file, _)| (own, file)), Ok) {
                Ok(found) => found,
                Err(fault) if place.certain || fault.status >= 500 => return Err(uncitable(&text[place.span], fault)),
                Err(_) => continue,
            };
            let (first, last) = place.lines;
            if first == 0 || last < first {
                return Err(uncitable(&text[place.span], Fault::invalid("Lines count up from 1.")));
            }
            let citation = self.quoting(&file, Some(Place::Lines(first, last)));
            let span = start..place.span.end;
            tokens.push((span.clone(), citation.map_err(|fault| uncitable(&text[span], fault))?.token()));
            from = place.span.end;
        }
        Ok(citations::splice(text, tokens))
    }

    /// Files and pages must exist. Any other kind of key is kept as given, since nothing here can check it.
    fn resolve(&self, reference: &str, meaning: Meaning<'_>) -> Result<Citation> {
        let name = bare(reference);
        let known = match meaning {
            Meaning::Kept(own) => own.0.get(name).or(self.known.0.get(name)),
            Meaning::Fresh => self.known.0.get(name),
        };
        if let Some(known) = known {
            let renewed = matches!(meaning, Meaning::Fresh) && known.version.is_some();
            let fresh = renewed.then(|| self.look_up(unnumbered(&known.key)).ok()).flatten();
            return Ok(fresh.unwrap_or_else(|| known.clone()));
        }
        self.look_up(name).map_err(|fault| uncitable(reference, fault))
    }

    fn look_up(&self, name: &str) -> Result<Citation> {
        let (file, place) = match name.split_once(':').filter(|_| citations::is_key(name)) {
            Some(("wiki", _)) => return Ok(Citation::of_page(&self.db.head_named(&self.projects, name)?)),
            Some((kind, id)) if kind != "artifact" => {
                return Ok(Citation { key: name.into(), source: id.into(), title: id.into(), ..Citation::default() });
            }
            _ => self.file(unnumbered(name))?,
        };
        let mut citation = self.quoting(&file, place)?;
        // `(a.md › line 3 #2)` asks for a citation apart from the one that the page has of that place.
        let number = name.strip_suffix(')').and_then(|name| name.rsplit_once(" #")?.1.parse::<u32>().ok());
        citation.key.extend(number.filter(|_| place.is_some()).map(|number| format!(".{number}")));
        Ok(citation)
    }

    /// The file of this name in the page's project, else in any.
    fn file(&self, name: &str) -> Result<(File, Option<Place>)> {
        let own = Json(vec![self.head.project.clone()]);
        self.db.file_named(&own, name).or_else(|_| self.db.file_named(&self.projects, name))
    }

    fn quoting(&self, file: &File, place: Option<Place>) -> Result<Citation> {
        let mut citation = Citation::of_file(file, place);
        if let Some(place) = place {
            let beyond = || Fault::invalid(format!("{} ends before {place}.", file.path));
            let words = self.db.text(file)?.at(place).ok_or_else(beyond)?;
            if !words.contains(char::is_alphanumeric) {
                return Err(Fault::invalid(format!("{} has no words at {place}.", file.path)));
            }
            citation.excerpt = Some(text::clip(words.trim(), EXCERPT_CHARS));
        }
        citation.words = Reading::of(self.db, file)?.and_then(|reading| reading.mark(place));
        Ok(citation)
    }

    /// A citation object, and the name that it gave its source.
    fn declared(&self, fields: &Object, meaning: Meaning<'_>) -> Result<(String, Citation)> {
        let fields = Value::from(fields.clone());
        let field = |name: &str| {
            [&fields[name], &fields["meta"][name]].into_iter().find_map(|v| v.as_str().filter(|s| !s.is_empty()))
        };
        let first = |names: &[&str]| names.iter().find_map(|name| field(name)).map(String::from);
        let refuse = |problem: &str| Fault::invalid(problem).code("invalid_citations");
        let name = first(&["key", "citation_key", "source_ref", "reference"])
            .or_else(|| Some(format!("{}:{}", field("source_type")?, first(&["source_id", "record_id"])?)))
            .ok_or_else(|| refuse("A citation needs a key, a source_ref or a reference."))?;
        let pinned = fields["meta"]["page_revision"].as_i64().map(|number| self.as_cited_in(number, bare(&name)));
        let mut citation = pinned.transpose()?.flatten().map_or_else(|| self.resolve(&name, meaning), Ok)?;
        citation.stance = match field("stance") {
            None => citation.stance,
            // The request's model fills in the default, which says nothing new of a citation that had no stance.
            Some("support") if citation.stance.is_none() => None,
            Some(stance @ ("support" | "qualifies" | "contradicts")) => Some(stance.into()),
            Some(_) => return Err(refuse("A stance is support, qualifies or contradicts.")),
        };
        citation.excerpt = first(&["excerpt", "quote", "content", "text"]).or(citation.excerpt);
        citation.url = first(&["url"]).or(citation.url);
        if !matches!(citation.kind(), "artifact" | "wiki") {
            citation.title = first(&["source_title", "title", "label"]).unwrap_or(citation.title);
        }
        Ok((bare(&name).into(), citation))
    }

    /// The citation with this key in an earlier revision of the page, with the version and words that it had then.
    fn as_cited_in(&self, revision: i64, key: &str) -> Result<Option<Citation>> {
        let mut earlier = self.earlier.borrow_mut();
        let known = match earlier.entry(revision) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(room) => {
                room.insert(Known::new(Page::load_revision(self.db, self.head.clone(), revision)?.citations()))
            }
        };
        Ok(known.0.get(key).cloned().inspect(|cited| _ = self.restored.borrow_mut().insert(cited.key.clone())))
    }
}

fn uncitable(reference: &str, fault: Fault) -> Fault {
    match fault.status {
        500.. => fault,
        _ => Fault::invalid(format!("{reference} cannot be cited. {}", fault.message))
            .code("citation_not_citeable")
            .fix("cite a reference exactly as a search or a read gave it"),
    }
}
