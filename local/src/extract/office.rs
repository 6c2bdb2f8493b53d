//! Reads Word and Excel files as Markdown.

use std::io::{self, Cursor, Read};

use beakr_sdk::text;
use calamine::{Data, Reader, Xlsx};
use quick_xml::{
    escape::resolve_predefined_entity,
    events::{BytesStart, Event},
};
use zip::ZipArchive;

use super::{MAX_BYTES, Problem};

/// Office wraps an encrypted file in its older container, which starts like this.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

/// Opens the archive after measuring it by unpacking, since its own sizes may be false.
fn archive(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, Problem> {
    if bytes.starts_with(COMPOUND_FILE) {
        return Err(Problem::encrypted());
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(Problem::damaged)?;
    let mut room = MAX_BYTES;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(Problem::damaged)?;
        let size = match entry.size() {
            declared if declared > room => declared,
            _ => io::copy(&mut entry.take(room + 1), &mut io::sink()).map_err(Problem::damaged)?,
        };
        room = room.checked_sub(size).ok_or_else(Problem::oversized)?;
    }
    Ok(archive)
}

/// A heading for each sheet, and a line for each row.
pub fn excel(bytes: &[u8]) -> Result<String, Problem> {
    archive(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(Problem::damaged)?;
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    let mut markdown = String::new();
    for sheet in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        markdown.push_str(&format!("## {sheet}\n"));
        // Cell by cell, because a grid would be as large as the farthest cell is distant.
        let (mut cells, mut row) = (workbook.worksheet_cells_reader(&sheet).map_err(Problem::damaged)?, None);
        while let Some(cell) = cells.next_cell().map_err(Problem::damaged)? {
            let value = match Data::from(cell.get_value().clone()) {
                Data::Empty => continue,
                Data::DateTime(time) if time.is_datetime() => {
                    let (year, month, day, hour, minute, ..) = time.to_ymd_hms_milli();
                    format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}").replace(" 00:00", "")
                }
                other => text::one_line(&other.to_string()),
            };
            if row.replace(cell.get_position().0) != Some(cell.get_position().0) {
                markdown.push_str("\n|");
            }
            markdown.push_str(&format!(" {value} |"));
            if markdown.len() as u64 > MAX_BYTES {
                return Err(Problem::oversized());
            }
        }
        markdown.push_str("\n\n");
    }
    Ok(markdown)
}

/// The body in reading order, then the notes.
pub fn word(bytes: &[u8]) -> Result<String, Problem> {
    let mut archive = archive(bytes)?;
    let mut part = |name| archive.by_name(name).map_err(io::Error::from).and_then(io::read_to_string);
    let body = part("word/document.xml").map_err(Problem::damaged)?;
    let [styles, footnotes, endnotes] =
        ["word/styles.xml", "word/footnotes.xml", "word/endnotes.xml"].map(|name| part(name).unwrap_or_default());
    let headings = heading_styles(&styles).map_err(Problem::damaged)?;
    [body, footnotes, endnotes].iter().map(|xml| paragraphs(xml, &headings).map_err(Problem::damaged)).collect()
}

/// The id and depth of each heading style. Ids follow the author's language, while names are always English.
fn heading_styles(xml: &str) -> quick_xml::Result<Vec<(String, usize)>> {
    let (mut reader, mut style, mut found) = (quick_xml::Reader::from_str(xml), String::new(), Vec::new());
    loop {
        match reader.read_event()? {
            Event::Start(tag) if tag.name().0 == "w:style" => style = attribute(&tag, "w:styleId"),
            Event::Empty(tag) if tag.name().0 == "w:name" => {
                found.extend(heading_depth(&attribute(&tag, "w:val")).map(|depth| (style.clone(), depth)));
            }
            Event::Eof => return Ok(found),
            _ => {}
        }
    }
}

fn heading_depth(style: &str) -> Option<usize> {
    match &*style.to_lowercase() {
        "title" => Some(1),
        style => style.strip_prefix("heading")?.trim().parse().ok().map(|depth: usize| depth.clamp(1, 6)),
    }
}

fn paragraphs(xml: &str, headings: &[(String, usize)]) -> quick_xml::Result<String> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let (mut markdown, mut prefix, mut paragraph) = (String::new(), String::new(), String::new());
    let (mut in_text, mut rows) = (false, 0_usize);
    loop {
        match reader.read_event()? {
            Event::Start(tag) => match tag.name().0 {
                "w:t" => in_text = true,
                "w:numPr" if prefix.is_empty() => prefix = "- ".into(),
                "w:tr" => {
                    rows += 1;
                    markdown.push('|');
                }
                // A second copy of a text box, for older programs.
                "mc:Fallback" => _ = reader.read_to_end(tag.name())?,
                _ => {}
            },
            Event::Empty(tag) => match tag.name().0 {
                "w:tab" | "w:br" | "w:cr" => paragraph.push(' '),
                "w:noBreakHyphen" => paragraph.push('-'),
                "w:pStyle" => {
                    let style = attribute(&tag, "w:val");
                    let depth = headings.iter().find(|(id, _)| *id == style).map(|(_, depth)| *depth);
                    prefix = depth.or(heading_depth(&style)).map_or_else(String::new, |depth| "#".repeat(depth) + " ");
                }
                _ => {}
            },
            Event::Text(words) if in_text => paragraph.push_str(&words),
            Event::GeneralRef(entity) if in_text => match entity.resolve_char_ref()? {
                Some(character) => paragraph.push(character),
                None => paragraph.extend(resolve_predefined_entity(&entity)),
            },
            Event::End(tag) => match tag.name().0 {
                "w:t" => in_text = false,
                "w:p" => {
                    let (prefix, words) =
                        (std::mem::take(&mut prefix), text::one_line(&std::mem::take(&mut paragraph)));
                    match &*words {
                        "" => {}
                        _ if rows > 0 => markdown.push_str(&format!(" {words}")),
                        _ => markdown.push_str(&format!("{prefix}{words}\n\n")),
                    }
                }
                "w:tc" => markdown.push_str(" |"),
                "w:tr" => {
                    rows = rows.saturating_sub(1);
                    markdown.push('\n');
                }
                "w:tbl" => markdown.push('\n'),
                _ => {}
            },
            Event::Eof => return Ok(markdown),
            _ => {}
        }
    }
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> String {
    tag.try_get_attribute(name).ok().flatten().map(|found| found.value.into_owned()).unwrap_or_default()
}
