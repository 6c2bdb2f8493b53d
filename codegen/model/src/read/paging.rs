//! Recognises how a list is split into pages by its names, or takes that from `x-paging`.

use serde::Deserialize;
use serde_json::Value;

use super::{naming::Named, operations};
use crate::model::{Api, Field, Kind, Location, Operation, Output, PageStyle, Paging, Shape};

const EXTENSION: &str = "x-paging";

// Names are compared by their letters alone, and an earlier one wins.
const SIZES: &str = "limit perpage pagesize size pagelimit maxresults maxitems pagelen take top first count rows";
const CURSORS: &str = "cursor pagetoken nexttoken nextpagetoken continuationtoken paginationtoken pagecursor startcursor \
    nextcursor pageafter after marker continue page offset";
// These may be an offset, a filter or a cursor. Only a reply that says where to go on makes one a cursor.
const STARTS: &str = "from start fromid startid startkey startfrom since sinceid before until maxid";
const NEXT_STARTS: &str = "next nextcursor nextid nextkey nextpagestart nexttoken nextoffset";
const NOT_COUNTS: &str = "id uid identifier key cursor timestamp time date epoch unix sequence block";
const LAST_ROWS: &str = "startingafter afterid startafter after";
const OFFSETS: &str = "offset skip pageoffset startat";
const NUMBERS: &str = "page pagenumber pagenum pageno pageindex currentpage";
const ROWS: &str = "data items results records rows values value content entries hits elements list";
const NOT_ROWS: &str = "errors warnings messages links included facets sort";
const NEXT_CURSORS: &str = "nextcursor nextpagetoken nexttoken nextpagecursor nextcontinuationtoken nextmarker \
    nextoffset endcursor nextpage next continuationtoken continue after cursor";
const NEXT_LINKS: &str = "nexturl nextlink nextpageurl nextpageuri odatanextlink next nextpage";
const MORE: &str = "hasmore hasnextpage hasnext more";
// Not `count` or `size`, which as often count one page.
const TOTALS: &str = "total totalcount totalitems totalelements totalresults totalrecords totalsize";
const ENVELOPES: &str = "meta metadata pagination paging pageinfo page responsemetadata resultinfo cursor cursors links \
    next data result response embedded hits";

/// `x-paging`, where it is not `false`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declared {
    style: DeclaredStyle,
    input: Option<String>,
    size: Option<String>,
    rows: Option<String>,
    next: Option<String>,
    more: Option<String>,
    total: Option<String>,
    first: Option<u64>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum DeclaredStyle {
    Cursor,
    LastRow,
    Offset,
    Page,
    Link,
}

/// The error is the fault of an `x-paging`, which starts with its place.
pub(super) fn read(api: &Api, named: &Named<'_>, operation: &Operation) -> Result<Option<Paging>, String> {
    let list = match &operation.output {
        Output::Json(reply) => Some(List { api, operation, reply, links: named.source.links }),
        _ => None,
    };
    match named.source.raw.get(EXTENSION) {
        None => Ok(list.and_then(|list| list.recognise())),
        Some(Value::Bool(false)) => Ok(None),
        Some(declared) => {
            let paging = list.ok_or_else(|| "its reply is not JSON".into()).and_then(|list| list.declare(declared));
            paging.map(Some).map_err(|why| format!("{}/{EXTENSION}: {why}", operations::site(named).pointer))
        }
    }
}

struct List<'a> {
    api: &'a Api,
    operation: &'a Operation,
    reply: &'a Shape,
    links: bool,
}

impl<'a> List<'a> {
    fn recognise(&self) -> Option<Paging> {
        let (rows, row) = self.rows()?;
        let size = self.input(SIZES, is_number).map(|field| field.name.clone());
        let more = self.reply_field(MORE, |shape| shape.kind == Kind::Boolean).map(|(path, _)| path);
        let is_get = self.operation.method == "GET";
        // A write that happens to take a position must never be sent again for each page.
        if !is_get && (self.operation.method != "POST" || size.is_none() && more.is_none()) {
            return None;
        }
        let cursor = self.input(CURSORS, is_text).or_else(|| self.input("cursor after", is_number));
        let next_cursor = self.reply_field(NEXT_CURSORS, |shape| is_text(shape) || is_number(shape));
        let has_id = self.api.fields(row).iter().any(|field| field.name == "id");
        let last_row = self.input(LAST_ROWS, is_text).filter(|_| has_id && more.is_some());
        let number = self.input(NUMBERS, is_number);
        let offset = self.input(OFFSETS, is_number);
        let start = self.start().filter(|_| number.or(offset).is_none());
        let offset = offset
            .or(self.input("start from", is_number).filter(|it| size.is_some() && number.is_none() && may_count(it)));
        let (style, input, next) = if let Some((cursor, (next, _))) = cursor.zip(next_cursor).or(start) {
            (PageStyle::Cursor, Some(cursor), next)
        } else if last_row.is_some() {
            (PageStyle::LastRow, last_row, "id".into())
        } else if let Some(next) = self.link().filter(|_| is_get) {
            (PageStyle::Link, number.or(offset), next)
        } else if offset.is_some() {
            (PageStyle::Offset, offset, String::new())
        } else if let Some(number) = number {
            // Spring's pages, which this total marks, count from 0.
            let is_spring =
                number.shape.limits.min == Some(0.0) && self.reply_field("totalelements", is_number).is_some();
            (PageStyle::Number(first_page(&number.shape).or(is_spring.then_some(0))), Some(number), String::new())
        } else if self.links && is_get {
            (PageStyle::Link, cursor, String::new())
        } else {
            return None;
        };
        Some(Paging {
            style,
            input: input.map(|field| field.name.clone()).unwrap_or_default(),
            size,
            rows,
            next,
            // A server may send this without declaring it.
            more: more.unwrap_or_else(|| "has_more".into()),
            total: self.reply_field(TOTALS, is_number).map(|(path, _)| path),
            links: self.links,
            row: row.clone(),
        })
    }

    fn declare(&self, declared: &Value) -> Result<Paging, String> {
        let declared = Declared::deserialize(declared).map_err(|cause| cause.to_string())?;
        for name in declared.input.iter().chain(&declared.size) {
            self.operation.input(name).ok_or_else(|| format!("the operation has no input {name:?}"))?;
        }
        let (rows, row) = match &declared.rows {
            Some(path) => match &self.field_at(self.reply, path)?.kind {
                Kind::List(row) => (path.clone(), (**row).clone()),
                Kind::Any => (path.clone(), Shape::default()),
                _ => return Err(format!("{path:?} is not a list")),
            },
            None if self.reply.kind == Kind::Any => Default::default(),
            None => self.rows().map(|(path, row)| (path, row.clone())).ok_or("give `rows`, the reply's list")?,
        };
        let next_in = if declared.style == DeclaredStyle::LastRow { &row } else { self.reply };
        for (owner, path) in [(next_in, &declared.next), (self.reply, &declared.more), (self.reply, &declared.total)] {
            path.iter().try_for_each(|path| self.field_at(owner, path).map(drop))?;
        }
        let input = declared.input.as_ref().and_then(|name| self.operation.input(name));
        let style = match (declared.style, input, &declared.next) {
            (DeclaredStyle::Link, ..) => PageStyle::Link,
            (_, None, _) => return Err("give `input`, the parameter or body field that names a page".into()),
            (DeclaredStyle::Offset, ..) => PageStyle::Offset,
            (DeclaredStyle::Page, Some(input), _) => {
                PageStyle::Number(declared.first.or(first_page(&input.field.shape)))
            }
            (.., None) => return Err("give `next`, the field that holds the cursor".into()),
            (DeclaredStyle::Cursor, ..) => PageStyle::Cursor,
            (DeclaredStyle::LastRow, ..) => PageStyle::LastRow,
        };
        Ok(Paging {
            style,
            input: declared.input.unwrap_or_default(),
            size: declared.size,
            rows,
            next: declared.next.unwrap_or_default(),
            more: declared.more.unwrap_or_default(),
            total: declared.total,
            links: self.links,
            row,
        })
    }

    /// A misspelt field would end the list early, so a path must fit as far as the reply has a type.
    fn field_at(&self, owner: &Shape, path: &str) -> Result<Shape, String> {
        let inside = |owner: Shape, name: &str| match self.api.fields(&owner) {
            [] => Some(Shape::default()),
            fields => fields.iter().find(|field| field.name == name).map(|field| field.shape.clone()),
        };
        (inside(owner.clone(), path).or_else(|| path.split('.').try_fold(owner.clone(), inside)))
            .ok_or_else(|| format!("the reply has no field {path:?}"))
    }

    /// The list, if the reply is one or holds one that is plainly its point.
    fn rows(&self) -> Option<(String, &'a Shape)> {
        let is_list = |shape: &Shape| matches!(shape.kind, Kind::List(_));
        let fields = self.reply_fields();
        let lists = fields.iter().filter(|(_, field)| is_list(&field.shape) && rank(NOT_ROWS, &field.name).is_none());
        let (top, nested): (Vec<_>, Vec<_>) = lists.partition(|(path, field)| *path == field.name);
        let (path, list) = match if top.is_empty() { &nested[..] } else { &top[..] } {
            [] => (String::new(), self.reply),
            [(path, only)] => (path.clone(), &only.shape),
            _ => self.reply_field(ROWS, is_list)?,
        };
        if let Kind::List(row) = &list.kind { Some((path, row)) } else { None }
    }

    /// An input such as `from`, and the reply's field that holds its next value.
    fn start(&self) -> Option<(&'a Field, (String, &'a Shape))> {
        let pair = |name| {
            let input = self.input(name, |shape| is_text(shape) || is_number(shape))?;
            let alike = |shape: &Shape| if is_text(&input.shape) { is_text(shape) } else { is_number(shape) };
            let is_time = input.shape.has_format("date-time") || input.shape.has_format("date");
            let any = || self.reply_field(NEXT_STARTS, alike).filter(|_| !is_time && self.link().is_none());
            Some((input, self.reply_field(&format!("next{name}"), alike).or_else(any)?))
        };
        STARTS.split(' ').find_map(pair)
    }

    /// The field that holds the next page's address. A bare `next` might hold its number.
    fn link(&self) -> Option<String> {
        let href = self.reply_fields().into_iter().map(|(path, _)| path).find(|path| path.ends_with("next.href"));
        let (path, shape) = match self.reply_field(NEXT_LINKS, is_text) {
            Some(found) => found,
            None => return href,
        };
        let says_so = |text: &str| ["url", "uri", "link"].iter().any(|word| text.to_lowercase().contains(word));
        (says_so(&path) || shape.limits.format.as_deref().is_some_and(says_so)).then_some(path)
    }

    fn input(&self, names: &str, fits: impl Fn(&Shape) -> bool) -> Option<&'a Field> {
        let inputs = self.operation.inputs.iter();
        let inputs =
            inputs.filter(|it| matches!(it.location, Location::Query | Location::Body) && fits(&it.field.shape));
        let ranked = inputs.filter_map(|input| Some((rank(names, &input.field.name)?, &input.field)));
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, field)| field)
    }

    fn reply_field(&self, names: &str, fits: impl Fn(&Shape) -> bool) -> Option<(String, &'a Shape)> {
        let fields = self.reply_fields().into_iter().filter(|(_, field)| fits(&field.shape));
        let ranked = fields.filter_map(|(path, field)| Some((rank(names, &field.name)?, path, &field.shape)));
        ranked.min_by_key(|(rank, ..)| *rank).map(|(_, path, shape)| (path, shape))
    }

    /// The reply's own fields, then those of the objects that usually describe a page, with their paths.
    fn reply_fields(&self) -> Vec<(String, &'a Field)> {
        let mut all: Vec<_> = self.api.fields(self.reply).iter().map(|field| (field.name.clone(), field)).collect();
        let mut level = 0..all.len();
        for _ in 0..2 {
            let envelopes = all[level.clone()].iter().filter(|(_, field)| rank(ENVELOPES, &field.name).is_some());
            let inside = |(path, owner): &(String, &'a Field)| -> Vec<_> {
                self.api.fields(&owner.shape).iter().map(|field| (format!("{path}.{}", field.name), field)).collect()
            };
            let nested: Vec<_> = envelopes.flat_map(inside).collect();
            all.extend(nested);
            level = level.end..all.len();
        }
        all
    }
}

fn is_text(shape: &Shape) -> bool {
    shape.kind == Kind::String
}

fn is_number(shape: &Shape) -> bool {
    matches!(shape.kind, Kind::Integer | Kind::Number)
}

/// Whether nothing in its description says that it is something other than a number of rows.
fn may_count(field: &Field) -> bool {
    field.docs.split(|c: char| !c.is_alphabetic()).all(|word| rank(NOT_COUNTS, word).is_none())
        || field.docs.to_lowercase().contains("offset")
}

/// The page that a request gets when it names none. With a least value of 0 that is still open.
fn first_page(number: &Shape) -> Option<u64> {
    let default = number.default.as_ref().and_then(Value::as_u64).filter(|first| *first <= 1);
    default.or((number.limits.min == Some(1.0)).then_some(1))
}

fn rank(names: &str, name: &str) -> Option<usize> {
    let letters = name.to_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
    names.split(' ').position(|known| known == letters)
}
