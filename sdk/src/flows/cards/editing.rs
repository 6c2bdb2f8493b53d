//! Edits a page as text. What the page cites is carried into the proposal, so that nobody has to declare it again.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::{
    rows::Table,
    sections::{self, section_id, split_heading},
    tables::{self, Broken},
};
use crate::{
    Beakr, Call, Error, ErrorKind, Result,
    api::knowledge::PROPOSE,
    flows::citations,
    models::WikiPageDetail,
    render::{self, Rendered},
    runtime::Formats,
};

const SOURCES_AT_ONCE: usize = 200;

/// A page as it was read for editing.
#[derive(Debug, Clone)]
pub struct Editable {
    page: WikiPageDetail,
    /// The citation object of each key, by the section that has it. Under `""` is one from any section.
    cited: HashMap<(String, String), Value>,
}

impl Editable {
    /// Reads the page with this id, and what it cites.
    pub async fn open(beakr: &Beakr, page_id: &str) -> Result<Self> {
        let (page, mut cited) = (beakr.knowledge().page(page_id).await?, HashMap::new());
        for record in source_rows(beakr, page_id).await?.iter().map(render::page_source) {
            let Some(key) = record["citation_key"].as_str() else { continue };
            for section in [record["section"]["id"].as_str().unwrap_or_default(), ""] {
                cited.entry((section.into(), key.into())).or_insert_with(|| citation(&record));
            }
        }
        Ok(Self { page, cited })
    }

    /// The page.
    pub fn page(&self) -> &WikiPageDetail {
        &self.page
    }

    /// Its text as it is stored: a title, a marker before each section, and a token for each citation.
    pub fn text(&self) -> &str {
        self.page.content.as_deref().unwrap_or_default()
    }

    /// The title that `edited` opens with, if it is another than the one that [the text](Self::text) opens with.
    pub fn new_title<'a>(&self, edited: &'a str) -> Option<&'a str> {
        let old = split_heading(self.text(), &["# "]).0?;
        split_heading(edited, &["# "]).0.filter(|title| *title != old && *title != self.page.title)
    }

    /// Fails with a conflict if the page has been changed since it was read, as a proposal would undo that change.
    pub async fn check_current(&self, beakr: &Beakr) -> Result<()> {
        if beakr.knowledge().page(&self.page.id).await?.revision == self.page.revision {
            return Ok(());
        }
        Err(self.overtaken())
    }

    fn overtaken(&self) -> Error {
        let message = format!("\"{}\" was changed while you were editing it.", self.page.title);
        Error::new(ErrorKind::Conflict, message).with_code("page_changed").with_fix("make your change to its new text")
    }

    /// Proposes a person's edit of [the text](Self::text), and gives the proposal. There is none if nothing differs.
    ///
    /// A new first heading renames the page. It fails with the code `page_changed` rather than undo another's change.
    pub async fn propose(
        &self,
        beakr: &Beakr,
        edited: &str,
        summary: Option<&str>,
        rationale: Option<&str>,
    ) -> Result<Option<Value>> {
        if edited.trim() == self.text().trim() {
            return Ok(None);
        } else if edited.trim().is_empty() {
            return Err(Error::usage("The text is empty.").with_fix("to remove a page, use `beakr kb propose archive`"));
        }
        self.check_current(beakr).await?;
        let mut call = self.proposal(edited, Vec::new())?;
        for (name, value) in [("title", self.new_title(edited)), ("summary", summary), ("rationale", rationale)] {
            value.into_iter().for_each(|value| _ = call.set(name, value));
        }
        call.check(Formats::Ignore)?;
        let proposal = Value::Object(beakr.execute(&call).await?.json()?);
        // A change may have landed between the check and the write. The proposal says what it was made against.
        let is_overtaken = proposal["payload"]["expected_revision"].as_i64().is_some_and(|it| it > self.page.revision);
        if let Some(id) = proposal["id"].as_str().filter(|_| is_overtaken && proposal["status"] == "pending") {
            beakr.knowledge().dismiss_proposal(id).await?;
            return Err(self.overtaken());
        }
        Ok(Some(proposal))
    }

    /// The request that proposes `edited` as the whole page. `declared` are sections with citations and dates of
    /// their own, as in [`citations::preflight`]; to them come the citations and dates that the page has already.
    pub fn proposal(&self, edited: &str, declared: Vec<Value>) -> Result<Call> {
        let content = self.marked(&without_display(edited));
        self.check_tables(&content, edited)?;
        let described = self.described(&content, declared);
        // Braces that a document brought onto its page are not the editor's mistake.
        let inherited = citations::preflight(&self.described(self.text(), Vec::new()), Some(self.text()));
        let mut problems = citations::preflight(&described, Some(&content));
        problems.retain(|problem| !inherited.contains(problem));
        if !problems.is_empty() {
            return Err(
                Error::usage(format!("Invalid --sections:\n- {}", problems.join("\n- "))).with_code("invalid_sections")
            );
        }
        let mut call = Call::new(&PROPOSE).with("action", "edit").with("page", &*self.page.id).with("content", content);
        self.page.project_id.iter().for_each(|project| _ = call.set("project_id", &**project));
        Ok(if described.is_empty() { call } else { call.with("sections", described) })
    }

    /// Refuses an edit that breaks a table of rows, which would then be read with its cells in the wrong columns.
    fn check_tables(&self, content: &str, edited: &str) -> Result<()> {
        let broken = |text: &str, table: Table| {
            let section = sections::marked(text).into_iter().find(|section| section.id == table.section_id())?;
            Some(tables::split(table, &section.body, str::to_owned).err())
        };
        let was_whole = |table: &Table| matches!(broken(self.text(), *table), Some(None));
        let Some(Broken { line, problem }) =
            Table::ALL.into_iter().filter(was_whole).find_map(|it| broken(content, it)?)
        else {
            return Ok(());
        };
        let number = edited.lines().position(|it| it.trim() == line.trim()).unwrap_or(0) + 1;
        Err(Error::usage(format!("Line {number}: {problem}.")).with_code("invalid_card"))
    }

    /// `text` with a marker before each new `##` heading. Plain Markdown stays as it is: the server divides that.
    fn marked(&self, text: &str) -> String {
        let mut taken: HashSet<String> = citations::sections(text).1.iter().map(|(id, _)| (*id).into()).collect();
        if taken.is_empty() && citations::keys(text).next().is_none() {
            return text.into();
        }
        let (old, text) =
            (sections::marked(self.text()), String::from_iter(text.lines().flat_map(|line| [line, "\n"])));
        let inner: HashSet<_> = old.iter().flat_map(|section| section.body.lines()).collect();
        let (mut markers, mut from) = (Vec::new(), 0);
        for at in sections::headings(&text) {
            let (line, above) =
                (text[at..].lines().next().unwrap_or_default(), &text[std::mem::replace(&mut from, at)..at]);
            let is_marked = citations::sections(above).1.last().is_some_and(|(_, rest)| rest.trim().is_empty());
            let Some(title) = line.strip_prefix("## ").filter(|_| !is_marked && !inner.contains(line)) else {
                continue;
            };
            let same = old.iter().find(|section| section.title == title.trim() && !taken.contains(&section.id));
            let fresh = || section_id(title, |id| taken.contains(id) || old.iter().any(|section| section.id == id));
            let id = same.map_or_else(fresh, |section| section.id.clone());
            markers.push((at..at, citations::marker(&id) + "\n"));
            taken.insert(id);
        }
        citations::splice(&text, markers)
    }

    fn described(&self, content: &str, mut declared: Vec<Value>) -> Vec<Value> {
        for (id, body) in citations::sections(content).1 {
            let at = declared.iter().position(|section| section["id"] == id);
            let mut section = at.map_or_else(|| json!({"id": id}), |at| declared[at].clone());
            let own = section["citations"].as_array().into_iter().flatten();
            let mut named: HashSet<_> = own.filter_map(citations::declared_key).collect();
            let keys = citations::keys(body).filter(|key| named.insert((*key).into()));
            let known = |key: &str| [id, ""].iter().find_map(|id| self.cited.get(&((*id).into(), key.into()))).cloned();
            let carried: Vec<_> = keys.filter_map(known).collect();
            match &mut section["citations"] {
                Value::Array(own) => own.extend(carried),
                none @ Value::Null if !carried.is_empty() => *none = carried.into(),
                _ => {}
            }
            let dates = ["event_start", "event_end", "date_precision"];
            if let Some(old) = self.page.sections.get(id).filter(|_| dates.iter().all(|name| section[name].is_null())) {
                dates.iter().for_each(|name| section[name] = old[name].clone());
            }
            section.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
            match at {
                Some(at) => declared[at] = section,
                None if section.as_object().is_some_and(|fields| fields.len() > 1) => declared.push(section),
                None => {}
            }
        }
        declared
    }
}

/// The request that proposes an earlier revision's title, text and evidence as the page's next.
pub async fn revert(beakr: &Beakr, page_id: &str, revision: i64) -> Result<Call> {
    let mut page = Editable::open(beakr, page_id).await?;
    if revision == page.page.revision {
        return Err(Error::usage(format!("\"{}\" is at revision {revision} already.", page.page.title)));
    }
    let (mut text, mut records, mut keys) = (String::new(), Vec::new(), HashSet::new());
    // A reply lists a few hundred sources at most.
    for offset in std::iter::successors(Some(0), |offset| Some(offset + SOURCES_AT_ONCE)) {
        let read = beakr.kb().cat(page_id).rev(revision).detail("full").source_offset(offset as i64);
        let reply: Value = read.raw().await?.json()?;
        if offset == 0 {
            let shown: Rendered = render::documents(&reply);
            if shown.coverage.get("truncated").is_some_and(|cut| *cut == true) {
                return Err(Error::failed(format!("The server gave only part of revision {revision}.")));
            }
            text = shown.content;
        }
        let (listed, before) = (reply["sources"].as_array().cloned().unwrap_or_default(), records.len());
        let full = listed.len() >= SOURCES_AT_ONCE;
        records.extend(listed.into_iter().filter(|record| keys.insert(record["citation_key"].to_string())));
        if !full || (records.len() == before && offset > keys.len()) {
            break;
        }
    }
    text = without_display(&text);
    page.cited.clear();
    for record in &records {
        let Some(key) = record["citation_key"].as_str() else { continue };
        if let Some(reference) = record["reference"].as_str().filter(|reference| reference.contains('›')) {
            text = text.replace(reference, &citations::token(key));
        }
        // Cited as it was then. Cited afresh, old words would pass for what the file says now.
        let mut pinned = citation(record);
        pinned["meta"] = json!({"page_revision": revision});
        page.cited.insert((String::new(), key.into()), pinned);
    }
    let call = page.proposal(&text, Vec::new())?.with("summary", format!("Revert to revision {revision}"));
    Ok(page.new_title(&text).into_iter().fold(call, |call, title| call.with("title", title)))
}

/// What `kb cat` printed, without the lines that it adds above and below the page. Any other text stays as it is.
pub fn without_display(text: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    let [title, id, rest @ ..] = &lines[..] else { return text.into() };
    if !title.starts_with("# ") || !id.starts_with("KB page ID: ") {
        return text.into();
    }
    let mut body: Vec<_> = rest.iter().copied().skip_while(|line| line.starts_with("Type: ")).collect();
    if let Some(start) = body.iter().rposition(|line| line.starts_with("Sources (") && line.ends_with("):")) {
        let is_entry = |line: &&&str| {
            (line.starts_with("- ") && line.contains("source_ref "))
                || line.starts_with("  \"")
                || (line.starts_with('+') && line.contains(" more source"))
        };
        let entries = body[start + 1..].iter().take_while(is_entry).count();
        if entries > 0 {
            body.drain(start..=start + entries);
        }
    }
    body.retain(|line| !line.starts_with(render::STALE_LEAD) && !line.starts_with("Coverage: {"));
    while body.last().is_some_and(|line| line.trim().is_empty() || line.starts_with("next: ")) {
        body.pop();
    }
    format!("{title}\n\n{}\n", body.join("\n").trim_start_matches('\n'))
}

/// Every row of a page's own list of sources.
pub(crate) async fn source_rows(beakr: &Beakr, page_id: &str) -> Result<Vec<Value>> {
    beakr.transport().rows(beakr.knowledge().sources(page_id).limit(200).into_call()).all().await
}

/// The citation object that cites a source record again.
pub(crate) fn citation(record: &Value) -> Value {
    let mut cited = json!({"key": record["citation_key"]});
    // Support is the default, and saying it would count as a change to a citation that never did.
    for name in
        ["source_ref", "stance"].into_iter().filter(|name| record[name].is_string() && record[name] != "support")
    {
        cited[name] = record[name].clone();
    }
    cited
}
