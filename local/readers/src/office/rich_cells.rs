//! Cells whose text changes its font or height on the way. As plain text `10⁶` would be `106`, and `μg` would be `mg`.

use std::collections::HashMap;

use regex::bytes::Regex;

use crate::{
    markdown::{Line, Script},
    package::Package,
    problem::Result,
    symbols::Font,
    text::patterns,
    xml::Node,
};

patterns! {
    TELLING = r#"(?i-u)vertAlign val=.su|rFont val=.(?:symbol|w[a-z]+dings)"#;
}

/// A row, a column and the text there.
pub type Placed = ((usize, usize), String);

/// What each such string of a workbook shows, by its number.
pub struct RichCells(HashMap<usize, String>);

impl RichCells {
    /// `strings` is the path of the shared strings. Most workbooks have no such cell, and are not parsed a second time.
    pub fn read(package: &Package, strings: Option<&str>) -> Result<Self> {
        let path = strings.filter(|path| package.bytes(path).is_ok_and(|bytes| TELLING.is_match(&bytes)));
        let all = path.map(|path| package.xml(path)).transpose()?.unwrap_or_default();
        Ok(Self(all.all("si").enumerate().filter_map(|(at, string)| Some((at, shown(string)?))).collect()))
    }

    /// Each that is on the sheet at `path`. `has_own` if some of its strings are not shared.
    pub fn on_sheet(&self, package: &Package, path: &str, has_own: bool) -> Result<Vec<Placed>> {
        if self.0.is_empty() && !(has_own && package.bytes(path).is_ok_and(|bytes| TELLING.is_match(&bytes))) {
            return Ok(Vec::new());
        }
        let text = |cell: &Node| match cell.attribute("t")? {
            "s" => self.0.get(&cell.at("v")?.text().trim().parse().ok()?).cloned(),
            _ => shown(cell.at("is")?),
        };
        Ok(package
            .xml(path)?
            .find("c")
            .into_iter()
            .filter_map(|cell| place(cell.attribute("r")?).zip(text(cell)))
            .collect())
    }
}

/// None if it reads the same as plain text.
fn shown(string: &Node) -> Option<String> {
    let (mut line, mut plain) = (Line::default(), String::new());
    for run in string.all("r") {
        let words = run.at("t").map(Node::text).unwrap_or_default();
        let script = match run.value("rPr/vertAlign") {
            Some("superscript") => Script::Raised,
            Some("subscript") => Script::Lowered,
            _ => Script::Level,
        };
        line.push(&Font::named(run.value("rPr/rFont").unwrap_or_default()).read(&words), script);
        plain += &words;
    }
    Some(line.finish()).filter(|shown| *shown != plain)
}

/// `B3` is row 2 and column 1.
fn place(name: &str) -> Option<(usize, usize)> {
    let (letters, digits) =
        name.split_at(name.find(|c: char| !c.is_ascii_uppercase()).filter(|at| (1..=3).contains(at))?);
    let column = letters.bytes().fold(0, |column, letter| column * 26 + usize::from(letter - b'A') + 1);
    Some((digits.parse::<usize>().ok()?.checked_sub(1)?, column - 1))
}
