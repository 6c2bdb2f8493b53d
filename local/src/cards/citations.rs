//! Citations: resolving the tokens and readable references in a text, and showing them again.

use std::{borrow::Cow, sync::LazyLock};

use beakr_sdk::{models::SourceRecord, runtime::Object, text};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Head, Section};
use crate::{
    Fault, Request, Result,
    store::{
        Db,
        files::{File, base_name},
        reference::{Place, SOURCE_REF, bare, citation_key},
    },
};

pub static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{!?([a-z_]+:[a-zA-Z0-9_.:/#-]+)\}\}").expect("a valid pattern"));
/// `(plan.pdf › p. 2)`, where the name may hold one level of brackets.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\((?:[^()\n›]|\([^()\n]*\))+ › (?:p\.|page|lines?) ?[0-9][0-9–-]*\)").expect("a valid pattern")
});

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    pub key: String,
    /// The id of the file, page or other thing, without any place in it.
    pub source: String,
    pub title: String,
    pub place: Option<String>,
    /// The version of a file when it was cited.
    pub version: Option<String>,
    pub stance: Option<String>,
    pub excerpt: Option<String>,
    pub url: Option<String>,
}

impl Citation {
    pub fn of_file(file: &File, place: Option<Place>) -> Self {
        Self {
            key: citation_key(&file.id, place),
            source: file.id.clone(),
            title: file.path.clone(),
            place: place.map(|place| place.to_string()),
            version: Some(file.version.clone()),
            ..Self::default()
        }
    }

    pub fn of_page(head: &Head) -> Self {
        Self { key: format!("wiki:{}", head.id), source: head.id.clone(), title: head.title.clone(), ..Self::default() }
    }

    /// Such as `artifact`, `wiki` or `conversation`.
    pub fn kind(&self) -> &str {
        self.key.split(':').next().unwrap_or_default()
    }

    pub fn source_ref(&self) -> String {
        format!("{SOURCE_REF}{}", self.key)
    }

    pub fn token(&self) -> String {
        format!("{{{{{}}}}}", self.key)
    }

    /// `(plan.pdf › p. 2)`.
    pub fn reference(&self) -> String {
        format!("({}{})", self.title, self.place.as_ref().map(|place| format!(" › {place}")).unwrap_or_default())
    }

    /// The contract's record of it, saying whether a cited file has since changed or gone.
    pub fn record(&self, db: &Db) -> Result<SourceRecord> {
        let fields = |value: Value| value.as_object().cloned().unwrap_or_default();
        let record = model!(SourceRecord {
            source_ref: self.source_ref(),
            citation_key: &self.key,
            name: &self.title,
            source_kind: self.kind(),
            stance?: &self.stance,
            evidence?: self.excerpt.as_ref().map(|excerpt| fields(json!({"excerpt": excerpt}))),
            location?: self.url.as_ref().map(|url| model!(SourceLocation { url: url })),
        });
        let Some(version) = &self.version else { return Ok(record) };
        let file = db.file(&self.source)?;
        let location = model!(SourceLocation {
            file_id: &self.source,
            version_id: version,
            display_path: file.as_ref().map_or(&self.title, |file| &file.path),
            unit_locator?: &self.place,
        });
        let status = match file {
            Some(file) => json!({"changed_since_cited": file.version != *version}),
            None => json!({"availability": "deleted"}),
        };
        let name = base_name(&self.title);
        Ok(record
            .name(name)
            .filename(name)
            .provider("upload")
            .reference(self.reference())
            .location(location)
            .status(fields(status)))
    }
}

impl Section {
    /// The body with readable references for places in files, or with `all` for every citation.
    pub fn readable(&self, all: bool) -> String {
        self.spell_out(&self.body, all)
    }

    pub fn spell_out(&self, text: &str, all: bool) -> String {
        let show = |token: &Captures<'_>| {
            let cited = self.citations.iter().find(|citation| citation.key == token[1]);
            cited.filter(|citation| all || citation.place.is_some()).map_or(token[0].into(), Citation::reference)
        };
        TOKEN.replace_all(text, show).into()
    }

    /// Adds citations, and drops those whose token was in `old_body` and is now gone.
    pub fn recite(&mut self, old_body: &str, added: Vec<Citation>) {
        let named = |body: &str, key: &str| body.contains(&format!("{key}}}}}"));
        let stays = |old: &Citation| named(&self.body, &old.key) || !named(old_body, &old.key);
        self.citations.retain(|old| stays(old) && added.iter().all(|new| new.key != old.key));
        self.citations.extend(added);
    }
}

pub fn without_tokens(text: &str) -> Cow<'_, str> {
    if text.contains("{{") { TOKEN.replace_all(text, "") } else { text.into() }
}

/// Resolves the citations of one write.
pub struct Citer<'a> {
    request: &'a Request<'a>,
    project: String,
    /// What the page cites already. It stays valid even if its file has gone.
    known: Vec<Citation>,
}

impl<'a> Citer<'a> {
    pub fn new(request: &'a Request<'a>, page: &super::Page) -> Self {
        Self { request, project: page.head.project.clone(), known: page.citations().cloned().collect() }
    }

    /// `text` with a token for each reference, and the citations of those tokens and of `declared`.
    pub fn cite(&self, text: &str, declared: &[Object]) -> Result<(String, Vec<Citation>)> {
        let declared = declared.iter().map(|fields| self.declared(fields)).collect::<Result<Vec<_>>>()?;
        let mut citations: Vec<_> = declared.iter().map(|(_, citation)| citation.clone()).collect();
        let mut text = text.replace("\r\n", "\n");
        for pattern in [&TOKEN, &REFERENCE] {
            let mut failure = None;
            let replaced = pattern.replace_all(&text, |found: &Captures<'_>| {
                let given = declared.iter().find(|(name, _)| name == bare(&found[0]));
                match given.map_or_else(|| self.resolve(&found[0]), |(_, citation)| Ok(citation.clone())) {
                    Ok(citation) => {
                        let token = citation.token();
                        citations.push(citation);
                        if found[0].starts_with("{{!") { token.replacen("{{", "{{!", 1) } else { token }
                    }
                    Err(fault) => {
                        failure.get_or_insert(fault);
                        String::new()
                    }
                }
            });
            text = replaced.into_owned();
            failure.map_or(Ok(()), Err)?;
        }
        let mut seen = std::collections::HashSet::new();
        citations.retain(|citation| seen.insert(citation.key.clone()));
        Ok((text, citations))
    }

    /// As [`cite`](Self::cite), where the whole text may also be just a file's path or a source's key.
    pub fn evidence(&self, text: &str, declared: &[Object]) -> Result<(String, Vec<Citation>)> {
        match self.resolve(text) {
            Ok(citation) if matches!(citation.kind(), "artifact" | "wiki") && text.matches("{{").count() == 0 => {
                self.cite(&citation.token(), declared)
            }
            _ => self.cite(text, declared),
        }
    }

    /// Files and pages must exist. Any other kind of key is kept as given, since nothing here can check it.
    fn resolve(&self, reference: &str) -> Result<Citation> {
        let (name, db) = (bare(reference), self.request.db);
        if let Some(known) = self.known.iter().find(|known| known.key == name || known.reference() == name) {
            return Ok(known.clone());
        }
        let uncitable = |fault: Fault| match fault.status {
            500.. => fault,
            _ => Fault::invalid(format!("{reference} cannot be cited. {}", fault.message))
                .code("citation_not_citeable")
                .fix("cite a reference exactly as a search or a read gave it"),
        };
        let everywhere = self.request.projects(None)?;
        match name.split_once(':').filter(|_| TOKEN.is_match(&format!("{{{{{name}}}}}"))) {
            Some(("wiki", _)) => Ok(Citation::of_page(&db.head_named(&everywhere, name).map_err(uncitable)?)),
            Some((kind, id)) if kind != "artifact" => {
                Ok(Citation { key: name.into(), source: id.into(), title: id.into(), ..Citation::default() })
            }
            _ => {
                let nearby = db.file_named(&self.request.projects(Some(&self.project))?, name);
                let (file, place) = nearby.or_else(|_| db.file_named(&everywhere, name)).map_err(uncitable)?;
                let mut citation = Citation::of_file(&file, place);
                if let Some(place) = place {
                    let whole = db.text(&file).map_err(uncitable)?;
                    let beyond = || uncitable(Fault::invalid(format!("{} ends before {place}.", file.path)));
                    citation.excerpt =
                        Some(text::clip(whole.slice(&place.lines_in(&whole).ok_or_else(beyond)?).trim(), 500));
                }
                Ok(citation)
            }
        }
    }

    /// A citation object, and the name that it gave its source.
    fn declared(&self, fields: &Object) -> Result<(String, Citation)> {
        let fields = Value::from(fields.clone());
        let field = |name: &str| {
            [&fields[name], &fields["meta"][name]].into_iter().find_map(|v| v.as_str().filter(|s| !s.is_empty()))
        };
        let first = |names: &[&str]| names.iter().find_map(|name| field(name)).map(String::from);
        let refuse = |problem: &str| Fault::invalid(problem).code("invalid_citations");
        let name = first(&["key", "citation_key", "source_ref", "reference"])
            .or_else(|| Some(format!("{}:{}", field("source_type")?, first(&["source_id", "record_id"])?)))
            .ok_or_else(|| refuse("A citation needs a key, a source_ref or a reference."))?;
        let mut citation = self.resolve(&name)?;
        citation.stance = match field("stance") {
            None => citation.stance,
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
}
