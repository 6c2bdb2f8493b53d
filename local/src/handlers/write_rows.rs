//! The write door's actions on the rows of a card. Each files a proposal.

use beakr_sdk::{
    flows::{
        cards::{Row, Table, supersession},
        citations::{keys, without_tokens},
    },
    models::WikiWriteResult,
    runtime::Object,
    text,
};
use serde_json::{Value, json};

use super::{plural, rows::table_named};
use crate::{
    Fault, Request, Result,
    cards::{Citation, Citer, Page, UNVERIFIED, dates, is_supported, proposals::Change, stands_for},
    routes::write_rows::{AddConnection, AddFact, AddFinding, EditRows, Handlers},
};

const KINDS: [&str; 5] = ["result", "lesson", "decision", "question", "correction"];

/// Stages the rows of an `add_*` input. Its fields in `$single` are the one row, or the defaults of a batch.
macro_rules! add {
    ($request:expr, $input:expr, $table:expr, [$($single:ident),*]) => {{
        let single = json!({$(stringify!($single): $input.$single),*});
        let page = $request.page($input.scope.as_deref(), &$input.page)?;
        let batch = $input.rows.unwrap_or_else(|| vec![Object::new()]);
        let (rows, citations) = Rows::new($request, &page, $table, $input.citations)?.read(&batch, &single, None)?;
        let what = format!("{} for the {} of \"{}\"", plural(rows.len(), "new row"), $table.title(), page.head.title);
        let change = Change::Add { page: page.head.id, table: $table, rows, citations };
        $request.stage("edit", vec![change], &what, $input.edit_note, &$input.rationale)
    }};
}

impl Handlers for Request<'_> {
    fn add_fact(&self, input: AddFact) -> Result<WikiWriteResult> {
        add!(self, input, Table::Facts, [attribute, value, when, evidence])
    }

    fn add_connection(&self, input: AddConnection) -> Result<WikiWriteResult> {
        add!(self, input, Table::Connections, [relation, to, when, evidence])
    }

    fn add_finding(&self, input: AddFinding) -> Result<WikiWriteResult> {
        add!(self, input, Table::Findings, [kind, text, date, evidence, about, finding_scope, supersedes])
    }

    fn edit_rows(&self, input: EditRows) -> Result<WikiWriteResult> {
        let (mut page, table) = (self.page(input.scope.as_deref(), &input.page)?, table_named(input.table.as_str()));
        let single = json!({"old_rows": input.old_rows, "rows": input.rows, "reason": input.reason});
        let original = page.clone();
        let reader = Rows::new(self, &original, table, input.citations)?;
        for edit in input.edits.map_or(vec![single], |edits| edits.into_iter().map(Value::from).collect()) {
            let (Some(old), Ok(new)) =
                (edit["old_rows"].as_array(), serde_json::from_value::<Vec<Object>>(edit["rows"].clone()))
            else {
                return Err(Fault::invalid("An edit needs old_rows and rows.").fix("send rows as [] to delete"));
            };
            if new.is_empty()
                && edit["reason"].as_str().or(input.reason.as_deref()).is_none_or(|reason| reason.trim().is_empty())
            {
                return Err(Fault::invalid("Deleting rows needs a reason."));
            }
            let old = old.iter().map(|given| find(&page, table, given)).collect::<Result<Vec<_>>>()?;
            let Some(first) = old.first() else { return Err(Fault::invalid("old_rows is empty.")) };
            let mut evidence: Vec<_> = old.iter().map(|row| row.evidence.as_str()).collect();
            evidence.dedup();
            let [name, value, when] = table.columns();
            let kept = json!({name: first.name, value: first.value, when: first.when});
            let (mut rows, mut citations) = reader.read(&new, &kept, Some(&evidence.join(" ")))?;
            let inherits = |given: &Object| given.get("evidence").is_none_or(Value::is_null);
            for (row, _) in rows.iter_mut().zip(&new).filter(|(_, given)| inherits(given)) {
                if !is_supported(row, &old, &citations) {
                    row.evidence = format!("({UNVERIFIED})");
                }
            }
            let had = |key: &str| evidence.iter().any(|old| keys(old).any(|it| it == key));
            citations.retain(|it| !had(&it.key) || rows.iter().any(|row| keys(&row.evidence).any(|key| key == it.key)));
            page.replace_rows(table, &old, &rows, citations);
        }
        let what = format!("edit to the {} of \"{}\" (rev {})", table.title(), page.head.title, page.head.revision);
        self.stage("edit", vec![page.into()], &what, input.edit_note.or(input.reason), &input.rationale)
    }
}

/// Turns the objects that a write gives into rows of one table.
struct Rows<'a> {
    page: &'a Page,
    table: Table,
    citer: Citer<'a>,
    declared: Vec<Object>,
}

impl<'a> Rows<'a> {
    fn new(request: &'a Request<'a>, page: &'a Page, table: Table, declared: Option<Vec<Object>>) -> Result<Self> {
        Ok(Self { page, table, citer: request.citer(page)?, declared: declared.unwrap_or_default() })
    }

    /// A row for each of `batch`, taking what it leaves out from `defaults`.
    /// One with no evidence has `kept`, the evidence of the rows that it replaces, as that was cited.
    fn read(&self, batch: &[Object], defaults: &Value, kept: Option<&str>) -> Result<(Vec<Row>, Vec<Citation>)> {
        let (mut rows, mut citations) = (Vec::new(), Vec::<Citation>::new());
        for given in batch {
            let field = |name: &str| given.get(name).filter(|value| !value.is_null()).unwrap_or(&defaults[name]);
            let need = |name: &str| {
                Some(cell(field(name)))
                    .filter(|text| !text.is_empty())
                    .ok_or_else(|| Fault::invalid(format!("{name} is required.")))
            };
            let [name, value, when] = self.table.columns();
            let (evidence, cited) = match kept.filter(|kept| field("evidence").is_null() && !kept.is_empty()) {
                Some(kept) => {
                    let own = self.page.table(self.table).map_or(&[][..], |section| &section.citations);
                    self.citer.cite(kept, &self.declared, own)?
                }
                None => self.citer.evidence(&need("evidence")?, &self.declared)?,
            };
            let mut row = Row { name: need(name)?, value: need(value)?, when: cell(field(when)), evidence };
            if !row.when.is_empty() || self.table == Table::Findings {
                dates::checked(&need(when)?)?;
            }
            match self.table {
                Table::Facts => {}
                Table::Connections => row.value = format!("[[{}]]", row.subject()),
                Table::Findings => {
                    self.annotate(&mut row, field("about"), &cell(field("finding_scope")), &cell(field("supersedes")))?
                }
            }
            rows.push(row);
            citations.retain(|earlier| cited.iter().all(|citation| citation.key != earlier.key));
            citations.extend(cited);
        }
        Ok((rows, citations))
    }

    /// A finding is one line, so what else is said of it goes into its text.
    fn annotate(&self, row: &mut Row, about: &Value, scope: &str, supersedes: &str) -> Result<()> {
        if !KINDS.contains(&&*row.name) {
            return Err(Fault::invalid(format!("kind must be one of {}.", KINDS.join(", "))));
        }
        let about =
            about.as_array().map_or(std::slice::from_ref(about), Vec::as_slice).iter().filter_map(Value::as_str);
        row.value.extend(about.map(|title| format!(" [[{}]]", text::one_line(title).trim_matches(['[', ']']))));
        if !scope.is_empty() {
            row.value.push_str(&format!(" (scope: {scope})"));
        }
        if !supersedes.is_empty() {
            let named = |old: &Row, prefix| old.when == supersedes || stands_for(supersedes, &old.value, prefix);
            let old = self.page.row(Table::Findings, &format!("\"{supersedes}\""), named)?;
            row.value.push_str(&format!(" {}", supersession(&old, &self.page.rows(Table::Findings))));
        }
        if !without_tokens(&row.evidence).trim().is_empty() {
            row.evidence = format!("(evidence: {})", row.evidence);
        }
        Ok(())
    }
}

/// The row that an item of `old_rows` means: some of its cells, or its line as `cat` shows it.
fn find(page: &Page, table: Table, given: &Value) -> Result<Row> {
    let [name, value, when] = table.columns();
    let shown =
        |row: &Row| page.table(table).map(|section| section.spell_out(&table.line(row), false)).unwrap_or_default();
    page.row(table, &given.to_string(), |row, prefix| match given.as_str() {
        Some(line) => {
            [table.line(row), shown(row), row.value.clone()].iter().any(|actual| stands_for(line, actual, prefix))
        }
        None => {
            let cells = [(name, &*row.name, false), (value, row.subject(), prefix), (when, &*row.when, false)];
            let mut named = cells.iter().filter(|(column, ..)| !given[column].is_null()).peekable();
            let fits =
                |text: String, actual, prefix| stands_for(&text, actual, prefix) || text == format!("[[{actual}]]");
            named.peek().is_some() && named.all(|(column, actual, prefix)| fits(cell(&given[column]), actual, *prefix))
        }
    })
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text::one_line(text),
        other => other.to_string(),
    }
}
