//! Reads XML Spreadsheet 2003, which many programs export under the name `.xls`.

use std::collections::HashMap;

use super::shown::{self, Formats};
use crate::{
    markdown::{self, Line, Script},
    problem::Result,
    symbols::Font,
    table::Table,
    xml::Node,
};

pub fn read(workbook: &Node) -> Result<String> {
    let styles = workbook.at("Styles").into_iter().flat_map(|styles| styles.all("Style"));
    let styles: HashMap<_, _> = styles.map(|style| (style.attribute("ID"), style)).collect();
    let code = |id: Option<&str>| {
        let chain = std::iter::successors(styles.get(&id), |style| styles.get(&style.attribute("Parent")));
        chain.take(20).find_map(|style| style.at("NumberFormat")?.attribute("Format")).map_or("", code)
    };
    let (mut text, mut formats) = (String::new(), Formats::default());
    for sheet in workbook.all("Worksheet") {
        let is_hidden = sheet.at("WorksheetOptions/Visible").is_some_and(|shown| shown.text().contains("Hidden"));
        text += &markdown::sheet_heading(sheet.attribute("Name").unwrap_or_default(), is_hidden);
        let Some(grid) = sheet.at("Table") else { continue };
        let (mut table, mut comments) = (Table::default(), String::new());
        let columns: Vec<_> = placed(grid, "Column", "Span").collect();
        for (row, cells) in placed(grid, "Row", "Span") {
            for (column, cell) in placed(cells, "Cell", "MergeAcross") {
                let covers = |(at, own): &&(usize, &Node)| (*at..=at + count(own, "Span")).contains(&column);
                let styled = [cell, cells].into_iter().chain(columns.iter().find(covers).map(|(_, own)| *own));
                let style = styled.chain([grid]).find_map(|node| node.attribute("StyleID"));
                let value = match cell.at("Data") {
                    Some(data) => written(data, code(style), &mut formats),
                    None => cell.attribute("Formula").unwrap_or_default().into(),
                };
                table.put((row, column), &markdown::link(&value, cell.attribute("HRef").unwrap_or_default()));
                table.merge((row, column), (count(cell, "MergeDown") + 1, count(cell, "MergeAcross") + 1))?;
                comments.extend(cell.at("Comment").map(|comment| markdown::block(None, "Comment:", &comment.text())));
            }
        }
        text.extend([table.markdown()?, comments]);
    }
    Ok(text)
}

fn count(node: &Node, name: &str) -> usize {
    node.number::<u32>(name).unwrap_or(0) as usize
}

/// The rows or cells with their positions. Each follows the one before, and its `span`, unless it has an index.
fn placed<'a>(parent: &'a Node, name: &'a str, span: &'a str) -> impl Iterator<Item = (usize, &'a Node)> {
    parent.all(name).scan(0, move |next, node| {
        let at = count(node, "Index").checked_sub(1).unwrap_or(*next);
        *next = at + 1 + count(node, span);
        Some((at, node))
    })
}

fn written(data: &Node, code: &str, formats: &mut Formats) -> String {
    let mut line = Line::default();
    push(data, Script::Level, Font::named(""), &mut line);
    let value = line.finish();
    let shown = match data.attribute("Type") {
        Some("Number") => value.trim().parse().ok().map(|number| formats.number(number, code)),
        Some("DateTime") => serial(value.trim()).map(|days| formats.time(days, code)),
        Some("Boolean") => Some(if value.trim() == "0" { "FALSE" } else { "TRUE" }.into()),
        _ => None,
    };
    shown.unwrap_or(value)
}

/// A cell's text may have the tags of HTML.
fn push(node: &Node, script: Script, font: Font, line: &mut Line) {
    let script = match node.name() {
        "" => return line.push(&font.read(&node.text()), script),
        "Sup" => Script::Raised,
        "Sub" => Script::Lowered,
        _ => script,
    };
    node.children.iter().for_each(|child| push(child, script, node.attribute("Face").map_or(font, Font::named), line));
}

/// Excel's count of days for `2026-03-17T09:05:00.000`. A time alone is on the last day of 1899.
fn serial(time: &str) -> Option<f64> {
    let parts = time.split(['-', 'T', ':', 'Z']).map(|part| part.parse().unwrap_or(0.0)).chain([0.0; 3]);
    let [year, month, day, hour, minute, second, ..] = parts.collect::<Vec<f64>>()[..] else { return None };
    let days = match (year as i32, month as u32, day as u32) {
        (1899, 12, 30..) => 0.0,
        (year @ 1900..=9999, month @ 1..=12, day @ 1..=31) => {
            ssfmt::date_serial::date_to_serial(year, month, day, ssfmt::DateSystem::Date1900)
        }
        _ => return None,
    };
    Some(days + (hour * 3600.0 + minute * 60.0 + second) / 86_400.0)
}

/// This format has names for the usual codes.
fn code(format: &str) -> &str {
    let id = match format {
        "General Number" => 0,
        "Fixed" => 2,
        "Standard" | "Currency" => 4,
        "Percent" => 10,
        "Scientific" => 11,
        "Short Date" | "Long Date" => 14,
        "Medium Date" => 15,
        "Medium Time" => 18,
        "Long Time" => 19,
        "Short Time" => 20,
        "General Date" => 22,
        "Euro Currency" => return "[$€]#,##0.00",
        "Yes/No" => return r#""Yes";"Yes";"No""#,
        "True/False" => return r#""True";"True";"False""#,
        "On/Off" => return r#""On";"On";"Off""#,
        code => return code,
    };
    shown::code(id, None)
}
