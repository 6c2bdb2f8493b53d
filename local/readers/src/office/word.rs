//! Reads what a reader of a Word document sees, once and with tracked changes accepted.

use std::collections::{HashMap, HashSet};

use super::{
    drawing::{self, Part},
    math,
    numbering::Numbering,
    styles::{Styles, is_on},
};
use crate::{
    field::{self, Field},
    html,
    markdown::{self, Line, Script},
    package::Package,
    problem::{Extracted, Problem, Result},
    symbols::Font,
    table::Table,
    xml::Node,
};

/// The body in reading order, then the notes, the comments, and what stands at the top and foot of the pages.
pub fn read(bytes: &[u8]) -> Result<Extracted> {
    let package = Package::open(bytes)?;
    let path = package.main_part("word/document.xml")?;
    let (document, main) = (package.xml(&path)?, Part::new(&package, &path)?);
    let body = document.at("body").ok_or_else(|| Problem::damaged("it is not a Word document"))?;
    let path_of = |kind: &str| main.paths(kind).next().map_or_else(|| format!("word/{kind}.xml"), String::from);
    let styles = package.optional(&path_of("styles"))?.unwrap_or_default();
    let numbering = package.optional(&path_of("numbering"))?.unwrap_or_default();
    let mut reader =
        Reader { styles: Styles::new(&styles), numbering: Numbering::new(&numbering), notes: HashMap::new() };
    let mut text = reader.blocks(body, &main)?;

    for (title, kinds) in [("Notes", &["footnotes", "endnotes"][..]), ("Comments", &["comments"])] {
        let mut notes = String::new();
        for path in kinds.iter().map(|kind| path_of(kind)) {
            let (list, part) = (package.optional(&path)?.unwrap_or_default(), Part::new(&package, &path)?);
            for note in &list.children {
                let key = (note.name().to_owned(), note.attribute("id").unwrap_or_default().to_owned());
                let label = match (reader.notes.get(&key), note.name()) {
                    (Some(number), _) => format!("[^{number}]:"),
                    (None, "comment") => {
                        note.attribute("author").map(|author| format!("{author}:")).unwrap_or_default()
                    }
                    // A separator, or a note whose mark was deleted.
                    (None, _) => continue,
                };
                notes += &format!("{label} {}", reader.blocks(note, &part)?);
            }
        }
        text += &markdown::section(2, title, &notes);
    }
    let (mut margins, mut seen) = (String::new(), HashSet::new());
    for path in main.paths("header").chain(main.paths("footer")) {
        let blocks = reader.blocks(&package.optional(path)?.unwrap_or_default(), &Part::new(&package, path)?)?;
        margins.extend(blocks.split_inclusive("\n\n").filter(|block| seen.insert(block.to_string())));
    }
    text += &markdown::section(2, "Header and footer", &margins);
    Ok(Extracted::without(text, &package.lost.take()))
}

struct Reader<'a> {
    styles: Styles<'a>,
    numbering: Numbering<'a>,
    /// The number of each note that the text refers to, by its kind and id.
    notes: HashMap<(String, String), usize>,
}

/// A paragraph as it is read.
#[derive(Default)]
struct Paragraph {
    line: Line,
    /// The text boxes, charts and diagrams that are anchored in it.
    floating: String,
    fields: Vec<OpenField>,
}

/// A field that has begun. Only its result is shown.
#[derive(Default)]
struct OpenField {
    instruction: String,
    /// None while the instruction goes on.
    is_shown: Option<bool>,
    is_link: bool,
}

impl Paragraph {
    /// The instruction of the innermost field is whole.
    fn begin_result(&mut self, script: Script) {
        let Some(open) = self.fields.last_mut().filter(|open| open.is_shown.is_none()) else { return };
        let field = Field::parse(&open.instruction);
        (open.is_shown, open.is_link) =
            (Some(!matches!(field, Some(Field::Symbol(_)))), matches!(field, Some(Field::Link(_))));
        match field {
            Some(Field::Link(address)) => self.line.link(Some(&address)),
            Some(Field::Symbol(sign)) => self.line.push(&sign, script),
            None => {}
        }
    }

    fn end_field(&mut self, script: Script) {
        self.begin_result(script);
        if self.fields.pop().is_some_and(|open| open.is_link) {
            self.line.link(None);
        }
    }
}

impl Reader<'_> {
    fn blocks(&mut self, parent: &Node, part: &Part<'_>) -> Result<String> {
        let mut text = String::new();
        for node in &parent.children {
            text += &match node.name() {
                "p" => self.paragraph(node, part)?,
                "tbl" => self.table(node, part)?,
                "oMath" | "oMathPara" => markdown::paragraph(&math::linear(node)),
                "altChunk" => inserted(node, part)?,
                "AlternateContent" => self.blocks(drawing::chosen(node), part)?,
                "del" | "moveFrom" => continue,
                _ => self.blocks(node, part)?,
            };
        }
        Ok(text)
    }

    fn paragraph(&mut self, node: &Node, part: &Part<'_>) -> Result<String> {
        let mut paragraph = Paragraph::default();
        self.inline(node, Script::Level, part, &mut paragraph)?;
        let words = paragraph.line.finish();
        let removed = ["pPr/rPr/del", "pPr/rPr/moveFrom", "pPr/rPr/vanish", "pPr/sectPr"]
            .iter()
            .any(|mark| node.at(mark).is_some());
        let label = if removed && words.is_empty() { None } else { self.numbering.label(node, &self.styles) };
        Ok(markdown::block(self.styles.heading_level(node), &label.unwrap_or_default(), &words) + &paragraph.floating)
    }

    fn inline(&mut self, parent: &Node, script: Script, part: &Part<'_>, out: &mut Paragraph) -> Result<()> {
        for node in &parent.children {
            match node.name() {
                "t" if out.fields.iter().all(|open| open.is_shown == Some(true)) => {
                    let fonts = self.styles.setting(parent, "rPr/rFonts");
                    let name = fonts.and_then(|fonts| fonts.attribute("ascii").or(fonts.attribute("hAnsi")));
                    out.line.push(&Font::named(name.unwrap_or_default()).read(&node.text()), script);
                }
                "instrText" => out.fields.last_mut().into_iter().for_each(|open| open.instruction += &node.text()),
                "fldSimple" => {
                    let instruction = node.attribute("instr").unwrap_or_default().into();
                    out.fields.push(OpenField { instruction, ..OpenField::default() });
                    out.begin_result(script);
                    self.inline(node, script, part, out)?;
                    out.end_field(script);
                }
                "hyperlink" if let Some(address) = part.path(node.prefixed("id")) => {
                    out.line.link(Some(&field::with_anchor(address, node.attribute("anchor"))));
                    self.inline(node, script, part, out)?;
                    out.line.link(None);
                }
                "tab" | "ptab" => out.line.push(" ", script),
                "br" | "cr" => out.line.push("\n", Script::Level),
                "noBreakHyphen" => out.line.push("-", script),
                "sym" => out.line.push(&symbol(node).unwrap_or(" ".into()), script),
                "oMath" | "oMathPara" => out.line.push(&math::linear(node), Script::Level),
                "footnoteReference" | "endnoteReference" => {
                    let key = (node.name().replace("Reference", ""), node.attribute("id").unwrap_or_default().into());
                    let next = self.notes.len() + 1;
                    out.line.push(&format!("[^{}]", self.notes.entry(key).or_insert(next)), Script::Level);
                }
                "fldChar" => {
                    match node.attribute("fldCharType") {
                        Some("begin") => out.fields.push(OpenField::default()),
                        Some("separate") => out.begin_result(script),
                        _ => out.end_field(script),
                    }
                    out.line.push(node.at("ffData").and_then(form_value).unwrap_or_default(), Script::Level);
                }
                "r" if is_on(self.styles.setting(node, "rPr/vanish")) => {}
                "r" => {
                    let script =
                        match self.styles.setting(node, "rPr/vertAlign").and_then(|align| align.attribute("val")) {
                            Some("superscript") => Script::Raised,
                            Some("subscript") => Script::Lowered,
                            _ => Script::Level,
                        };
                    self.inline(node, script, part, out)?;
                }
                "txbxContent" => out.floating += &self.blocks(node, part)?,
                "chart" | "relIds" => out.floating += &part.graphic(node)?,
                "AlternateContent" => self.inline(drawing::chosen(node), script, part, out)?,
                "t" | "pPr" | "rPr" | "sdtPr" | "del" | "moveFrom" | "rt" => {}
                _ => self.inline(node, script, part, out)?,
            }
        }
        Ok(())
    }

    fn table(&mut self, node: &Node, part: &Part<'_>) -> Result<String> {
        // For each column, the row in which its latest cell starts.
        let (mut table, mut tops) = (Table::default(), HashMap::new());
        for (row, cells) in node.find("tr").into_iter().filter(|row| row.at("trPr/del").is_none()).enumerate() {
            let count = |node: &Node, path| node.at(path).and_then(|count| count.number::<u16>("val")).map(usize::from);
            let mut column = count(cells, "trPr/gridBefore").unwrap_or(0);
            for cell in cells.find("tc") {
                let columns = count(cell, "tcPr/gridSpan").unwrap_or(1).max(1);
                let continues = |path| cell.at(path).is_some_and(|merge| merge.attribute("val") != Some("restart"));
                table.put_blocks((row, column), &self.blocks(cell, part)?);
                if continues("tcPr/vMerge") && tops.get(&column).is_some_and(|above| above + 1 == row) {
                    table.merge((row - 1, column), (2, columns))?;
                } else if continues("tcPr/hMerge") && column > 0 {
                    table.merge((row, column - 1), (1, columns + 1))?;
                }
                table.merge((row, column), (1, columns))?;
                tops.insert(column, row);
                column += columns;
            }
        }
        table.markdown()
    }
}

/// A web page that a report generator left for Word to convert.
fn inserted(node: &Node, part: &Part<'_>) -> Result<String> {
    let path = part.path(node.prefixed("id")).unwrap_or_default();
    let page = match path.rsplit('.').next() {
        Some("html" | "htm" | "xhtml") => part.package.bytes(path).and_then(|page| html::read(&html::decode(&page)?)),
        _ => Err(Problem::NotText),
    };
    Ok(part
        .package
        .or_lost(page, || format!("the inserted document {path}"))?
        .map(|page| page + "\n\n")
        .unwrap_or_default())
}

/// What a check box or a drop-down list of a form shows.
fn form_value(field: &Node) -> Option<&str> {
    if let Some(check) = field.at("checkBox") {
        return Some(if is_on(check.at("checked").or(check.at("default"))) { "☒ " } else { "☐ " });
    }
    let list = field.at("ddList")?;
    list.all("listEntry").nth(list.at("result").and_then(|at| at.number("val")).unwrap_or(0))?.attribute("val")
}

fn symbol(node: &Node) -> Option<String> {
    let code = char::from_u32(u32::from_str_radix(node.attribute("char")?, 16).ok()?)?;
    Some(Font::named(node.attribute("font").unwrap_or_default()).read(&code.to_string()))
}
