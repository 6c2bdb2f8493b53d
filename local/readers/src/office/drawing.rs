//! Reads the shapes, tables, charts and diagrams that all three Office programs draw in the same way.

use std::collections::HashMap;

use super::{chart, math};
use crate::{
    markdown::{self, Line, Script},
    numerals::{self, Counter, LEVELS},
    package::{Link, Package},
    problem::Result,
    symbols::Font,
    table::Table,
    xml::Node,
};

/// A part of a package, with what it refers to.
pub struct Part<'a> {
    pub package: &'a Package,
    links: Vec<Link>,
    by_id: HashMap<String, usize>,
    with_figures: bool,
}

impl<'a> Part<'a> {
    pub fn new(package: &'a Package, path: &str) -> Result<Self> {
        let links = package.links(path)?;
        let by_id = links.iter().enumerate().map(|(at, link)| (link.id.clone(), at)).collect();
        Ok(Self { package, links, by_id, with_figures: true })
    }

    /// In a workbook, the figures of a chart only repeat the cells.
    pub fn without_figures(self) -> Self {
        Self { with_figures: false, ..self }
    }

    /// The address that a shape or a run with these properties leads to.
    pub fn address(&self, properties: &Node) -> Option<&str> {
        let link = &self.links[*self.by_id.get(properties.at("hlinkClick")?.prefixed("id")?)?];
        (link.kind == "hyperlink").then_some(&link.path)
    }

    pub fn path(&self, id: Option<&str>) -> Option<&str> {
        Some(&self.links[*self.by_id.get(id?)?].path)
    }

    pub fn paths(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.links.iter().filter(move |link| link.kind == kind).map(|link| &*link.path)
    }

    /// The chart or diagram that `node` refers to.
    pub fn graphic(&self, node: &Node) -> Result<String> {
        let path = self.path(node.prefixed("id").or(node.prefixed("dm"))).unwrap_or_default();
        let graphic = self.package.optional(path)?.unwrap_or_default();
        let part = Part::new(self.package, if path.is_empty() { "?" } else { path })?;
        if graphic.at("chart").is_none() {
            let points = graphic.find("pt").into_iter().filter_map(|point| point.at("t"));
            return Ok(points.map(|body| part.paragraphs(body)).collect());
        }
        let mut text = chart::labels(&graphic);
        for path in part.paths("chartUserShapes") {
            let drawn = self.package.optional(path)?.unwrap_or_default();
            text.extend(drawn.find("txBody").into_iter().map(|body| part.paragraphs(body)));
        }
        Ok(if self.with_figures { text + &chart::figures(&graphic)? } else { text })
    }

    /// The text of the shapes under `parent` in the order of drawing, but for those that `skip` picks.
    pub fn shapes(&self, parent: &Node, skip: &dyn Fn(&Node) -> bool) -> Result<String> {
        let mut text = String::new();
        for node in parent.children.iter().filter(|node| !skip(node)) {
            text += &match node.name() {
                "txBody" => {
                    self.linked_paragraphs(node, parent.at("nvSpPr/cNvPr").and_then(|shape| self.address(shape)))
                }
                "tbl" => self.table(node)?,
                "chart" | "relIds" => self.graphic(node)?,
                "AlternateContent" => self.shapes(chosen(node), skip)?,
                _ => self.shapes(node, skip)?,
            };
        }
        Ok(text)
    }

    /// The comments on a slide or a sheet, each after its cell if it has one.
    pub fn comments(&self) -> Result<String> {
        let mut text = String::new();
        for path in self.paths("comments") {
            let list = self.package.optional(path)?.unwrap_or_default();
            for comment in [list.find("comment"), list.find("cm")].concat() {
                let place = comment.attribute("ref").map(|cell| format!(" on {cell}")).unwrap_or_default();
                let words = comment.at("text").map_or_else(
                    || comment.find("txBody").into_iter().map(|body| self.paragraphs(body)).collect(),
                    Node::text,
                );
                text += &markdown::block(None, &format!("Comment{place}:"), &words);
            }
        }
        Ok(text)
    }

    pub fn paragraphs(&self, body: &Node) -> String {
        self.linked_paragraphs(body, None)
    }

    /// `address` is where the whole shape leads.
    fn linked_paragraphs(&self, body: &Node, address: Option<&str>) -> String {
        let mut counter = Counter::default();
        let block = |paragraph: &Node| {
            let mut line = Line::default();
            self.inline(paragraph, address, &mut line);
            let words = line.finish();
            let level = paragraph.at("pPr").and_then(|own| own.number("lvl")).unwrap_or(0).min(LEVELS - 1);
            let label = match paragraph.at("pPr/buAutoNum") {
                _ if words.trim().is_empty() => String::new(),
                Some(rule) => label(
                    counter.next(level, rule.number("startAt").unwrap_or(1)),
                    rule.attribute("type").unwrap_or_default(),
                ),
                None => {
                    counter.0[level..].fill(None);
                    paragraph.at("pPr/buChar").map_or("", |_| "-").into()
                }
            };
            markdown::block(None, &label, &words)
        };
        body.all("p").map(block).collect()
    }

    fn inline(&self, parent: &Node, address: Option<&str>, line: &mut Line) {
        for node in &parent.children {
            match node.name() {
                "t" => {
                    let script = match parent.at("rPr").and_then(|run| run.attribute("baseline")) {
                        None | Some("0" | "0%") => Script::Level,
                        Some(shift) if shift.starts_with('-') => Script::Lowered,
                        Some(_) => Script::Raised,
                    };
                    let font =
                        |path| Font::named(parent.at(path).and_then(|it| it.attribute("typeface")).unwrap_or_default());
                    line.link(parent.at("rPr").and_then(|run| self.address(run)).or(address));
                    line.push(&font("rPr/latin").read_with(font("rPr/sym"), &node.text()), script);
                }
                "br" => line.push("\n", Script::Level),
                "oMath" | "oMathPara" => line.push(&math::linear(node), Script::Level),
                "AlternateContent" => self.inline(chosen(node), address, line),
                _ => self.inline(node, address, line),
            }
        }
    }

    fn table(&self, node: &Node) -> Result<String> {
        let mut table = Table::default();
        for (row, cells) in node.all("tr").enumerate() {
            for (column, cell) in cells.all("tc").enumerate() {
                if ["hMerge", "vMerge"].iter().all(|covered| !matches!(cell.attribute(covered), Some("1" | "true"))) {
                    let span = |name| cell.number::<u16>(name).unwrap_or(1).into();
                    table.put_blocks(
                        (row, column),
                        &cell.at("txBody").map(|body| self.paragraphs(body)).unwrap_or_default(),
                    );
                    table.merge((row, column), (span("rowSpan"), span("gridSpan")))?;
                }
            }
        }
        table.markdown()
    }
}

/// One of the forms in which something is stored for newer and for older programs.
pub fn chosen(alternatives: &Node) -> &Node {
    let has_text = |form: &&Node| !form.find("t").is_empty();
    let mut forms = alternatives.children.iter().filter(|form| !form.name().is_empty());
    forms.clone().find(has_text).or(forms.next()).unwrap_or(alternatives)
}

/// `scheme` is a name such as `alphaLcParenR`.
fn label(number: i64, scheme: &str) -> String {
    let styles = [("alphaLc", 'a'), ("alphaUc", 'A'), ("romanLc", 'i'), ("romanUc", 'I')];
    let number = numerals::written(
        number,
        styles.iter().find(|(name, _)| scheme.starts_with(name)).map_or('1', |style| style.1),
    );
    match scheme {
        _ if scheme.ends_with("ParenBoth") => format!("({number})"),
        _ if scheme.ends_with("ParenR") => format!("{number})"),
        _ => format!("{number}."),
    }
}
