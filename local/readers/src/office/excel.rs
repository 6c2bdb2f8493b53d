//! Reads an Excel workbook, with a heading and a table for each sheet.

use std::{collections::HashMap, io::Cursor};

use calamine::{Data, Dimensions, Reader, Sheet, SheetType, SheetVisible, Xls, XlsError, Xlsx};

use super::{
    biff::CellFormats,
    drawing::Part,
    shown::{self, Formats},
};
use crate::{
    encoding, html, markdown,
    package::{COMPOUND_FILE, Package},
    problem::{Extracted, Problem, Result},
    table::Table,
};

/// Goes by the content, since banks and web shops call whatever Excel can open `.xls`.
pub fn read(bytes: &[u8]) -> Result<Extracted> {
    if bytes.starts_with(COMPOUND_FILE) {
        return older(bytes).map(Extracted::from);
    }
    if !bytes.starts_with(b"PK") {
        let page = html::decode(bytes).unwrap_or_default();
        if page.contains("<td") || page.contains("<TD") {
            return html::read(&page).map(Extracted::from);
        }
        if page.contains('\t') && !page.starts_with('<') {
            return encoding::decode(bytes, None).map(Extracted::from);
        }
    }
    let package = Package::open(bytes)?;
    package.measure()?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(Problem::damaged)?;
    let path = package.main_part("xl/workbook.xml")?;
    let (index, main) = (package.xml(&path)?, Part::new(&package, &path)?);
    let paths = index.find("sheet").into_iter().map(|sheet| (sheet.attribute("name"), main.path(sheet.prefixed("id"))));
    let paths: HashMap<_, _> = paths.collect();
    let (mut text, mut formats) = (String::new(), Formats::new(workbook.has_1904_epoch()));
    for sheet in workbook.sheets_metadata().to_vec().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let table = cells(&mut workbook, &sheet.name, &mut formats);
        let Some(table) = package.or_lost(table, || format!("the sheet {}", sheet.name))? else { continue };
        text.extend([heading(sheet), table]);
        let Some(Some(path)) = paths.get(&Some(&*sheet.name)) else { continue };
        let part = Part::new(&package, path)?;
        for path in part.paths("drawing") {
            // A chart only repeats the cells.
            text += &part.shapes(&package.optional(path)?.unwrap_or_default(), &|node| node.name() == "chart")?;
        }
        text += &part.comments()?;
    }
    Ok(Extracted::without(text, &package.lost.take()))
}

/// Cell by cell, because a grid would be as large as the farthest cell is distant.
fn cells(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str, formats: &mut Formats) -> Result<String> {
    let (mut table, mut any_empty) = (Table::default(), false);
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(Problem::damaged)?;
    let stored = cells.styles().iter().map(|style| style.number_format.as_ref());
    let code = |format: &calamine::NumberFormat| {
        shown::code(format.format_id.unwrap_or(0), Some(&format.format_code)).to_owned()
    };
    let codes: Vec<_> = stored.map(|format| format.map(code)).collect();
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(Problem::damaged)? {
        let value = Data::from(cell.get_value().clone());
        any_empty |= value == Data::Empty;
        table.put(place(cell.get_position()), &written(&value, codes.get(style).and_then(Option::as_deref), formats));
    }
    drop(cells);
    if any_empty {
        // A program that writes a formula often leaves it to Excel to work out.
        let mut cells = workbook.worksheet_cells_reader(sheet).map_err(Problem::damaged)?;
        while let Ok(Some(cell)) = cells.next_cell_with_formula() {
            if let (Some(formula), calamine::DataRef::Empty) = (cell.formula, cell.value) {
                table.put(place(cell.pos), &format!("={formula}"));
            }
        }
    }
    merged(table, workbook.merge_cells_by_sheet_name(sheet).unwrap_or_default())
}

fn older(bytes: &[u8]) -> Result<String> {
    let mut workbook = Xls::new(Cursor::new(bytes)).map_err(|cause| match cause {
        XlsError::Password => Problem::encrypted(),
        _ if cfb::CompoundFile::open(Cursor::new(bytes)).is_ok_and(|file| file.exists("EncryptedPackage")) => {
            Problem::encrypted()
        }
        cause => Problem::damaged(cause),
    })?;
    let codes = CellFormats::read(bytes).unwrap_or_default();
    let (mut text, mut formats) = (String::new(), Formats::new(workbook.has_1904_epoch()));
    let sheets = workbook.sheets_metadata().to_vec();
    for (number, sheet) in sheets.iter().enumerate().filter(|(_, sheet)| sheet.typ == SheetType::WorkSheet) {
        let (range, mut table) = (workbook.worksheet_range(&sheet.name).map_err(Problem::damaged)?, Table::default());
        let (top, left) = place(range.start().unwrap_or_default());
        for (row, column, value) in range.used_cells() {
            let place = (top + row, left + column);
            table.put(place, &written(value, codes.code(number, place), &mut formats));
        }
        text.extend([
            heading(sheet),
            merged(table, workbook.merge_cells_by_sheet_name(&sheet.name).unwrap_or_default())?,
        ]);
    }
    Ok(text)
}

fn heading(sheet: &Sheet) -> String {
    let hidden = if sheet.visible == SheetVisible::Visible { "" } else { " (hidden)" };
    markdown::heading(2, &format!("{}{hidden}", sheet.name))
}

fn written(value: &Data, code: Option<&str>, formats: &mut Formats) -> String {
    match value {
        Data::Int(number) => formats.number(*number as f64, code.unwrap_or_default()),
        Data::Float(number) => formats.number(*number, code.unwrap_or_default()),
        Data::DateTime(time) => {
            let usual = match time.as_f64() {
                days if time.is_duration() || days < 1.0 => "[h]:mm:ss",
                days if days.fract() == 0.0 => "yyyy-mm-dd",
                _ => "yyyy-mm-dd hh:mm",
            };
            formats.number(time.as_f64(), code.filter(|code| !code.is_empty()).unwrap_or(usual))
        }
        Data::Bool(truth) => truth.to_string().to_uppercase(),
        other => other.to_string(),
    }
}

fn merged(mut table: Table, ranges: Vec<Dimensions>) -> Result<String> {
    for Dimensions { start, end } in ranges {
        let size = (end.0.saturating_sub(start.0) + 1, end.1.saturating_sub(start.1) + 1);
        table.merge(place(start), place(size))?;
    }
    table.markdown()
}

fn place((row, column): (u32, u32)) -> (usize, usize) {
    (row as usize, column as usize)
}
