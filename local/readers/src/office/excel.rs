//! Reads an Excel workbook, with a heading and a table for each sheet.

use std::{collections::HashMap, io::Cursor};

use calamine::{Data, Dimensions, Reader, Sheet, SheetType, SheetVisible, Xls, XlsError, Xlsx};

use super::{
    biff::CellFormats,
    drawing::Part,
    rich_cells::{Placed, RichCells},
    shown::{self, Formats},
    xml_sheets,
};
use crate::{
    field, html, markdown, opendocument,
    package::{COMPOUND_FILE, Package},
    problem::{Extracted, Problem, Result},
    symbols::Font,
    table::Table,
    xml::Node,
};

/// Goes by the content, since banks and web shops call whatever Excel can open `.xls`.
pub fn read(bytes: &[u8]) -> Result<Extracted> {
    if bytes.starts_with(COMPOUND_FILE) {
        return older(bytes).map(|text| markdown::unless_bare(text).into());
    }
    if !bytes.starts_with(b"PK") {
        return exported(&html::decode(bytes).unwrap_or_default()).map(Extracted::from);
    }
    let package = Package::open(bytes)?;
    if package.has("content.xml") {
        return opendocument::read(bytes);
    }
    package.measure()?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(Problem::damaged)?;
    let path = package.main_part("xl/workbook.xml")?;
    let (index, main) = (package.xml(&path)?, Part::new(&package, &path)?);
    let paths = index.find("sheet").into_iter().map(|sheet| (sheet.attribute("name"), main.path(sheet.prefixed("id"))));
    let paths: HashMap<_, _> = paths.collect();
    let (mut text, mut formats) = (String::new(), Formats::new(workbook.has_1904_epoch()));
    let rich = RichCells::read(&package, main.paths("sharedStrings").next())?;
    for sheet in workbook.sheets_metadata().to_vec().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let path = paths.get(&Some(&*sheet.name)).copied().flatten().unwrap_or("?");
        let (part, rich) = (Part::new(&package, path)?, |has_own| rich.on_sheet(&package, path, has_own));
        let table = cells(&mut workbook, &sheet.name, &mut formats, part.paths("hyperlink").next().is_some(), &rich);
        let Some(table) = package.or_lost(table, || format!("the sheet {}", sheet.name))? else { continue };
        text.extend([heading(sheet), table]);
        for path in part.paths("drawing") {
            let drawing = Part::new(&package, path)?.without_figures();
            text += &drawing.shapes(&package.optional(path)?.unwrap_or_default(), &|_| false)?;
        }
        text += &part.comments()?;
    }
    Ok(Extracted::without(markdown::unless_bare(text), &package.lost.take()))
}

/// XML, a web page, or values between commas or the like.
fn exported(source: &str) -> Result<String> {
    let source = source.trim_start_matches(['\n', ' ']);
    let is_markup = source.starts_with('<');
    let has = |mark| source.as_bytes().windows(3).any(|own| own.eq_ignore_ascii_case(mark));
    if is_markup && source.contains("urn:schemas-microsoft-com:office:spreadsheet") && source.contains("Workbook>") {
        match Node::parse(source) {
            Ok(root) if root.name() == "Workbook" => return xml_sheets::read(&root).map(markdown::unless_bare),
            Err(problem) if !has(b"<td") => return Err(problem),
            _ => {}
        }
    }
    let has_values = source.trim_end().contains([',', ';', '\t', '|', '\n']);
    let is_binary = source.contains(|c: char| c < ' ' && !c.is_whitespace() && c != '\x1a');
    match () {
        () if has(b"<td") || (is_markup && has(b"<th")) => html::read(source),
        () if has_values && !is_markup && !is_binary => Ok(source.into()),
        () => Err(Problem::damaged("it is not a workbook")),
    }
}

/// Cell by cell, because a grid would be as large as the farthest cell is distant.
fn cells(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    formats: &mut Formats,
    has_links: bool,
    rich: &dyn Fn(bool) -> Result<Vec<Placed>>,
) -> Result<String> {
    let (mut table, mut any_empty, mut has_own_strings) = (Table::default(), false, false);
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(Problem::damaged)?;
    let stored = cells.styles().iter().map(|style| style.number_format.as_ref());
    let code = |format: &calamine::NumberFormat| {
        shown::code(format.format_id.unwrap_or(0), Some(&format.format_code)).to_owned()
    };
    let codes: Vec<_> = stored.map(|format| format.map(code)).collect();
    let font = |style: &calamine::Style| {
        Font::named(style.font.as_ref().and_then(|it| it.name.as_deref()).unwrap_or_default())
    };
    let fonts: Vec<_> = cells.styles().iter().map(font).collect();
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(Problem::damaged)? {
        has_own_strings |= matches!(cell.get_value(), calamine::DataRef::String(_));
        let value = match (Data::from(cell.get_value().clone()), fonts.get(style).filter(|font| font.has_signs())) {
            (Data::String(words), Some(font)) => Data::String(font.read(&words)),
            (value, _) => value,
        };
        any_empty |= value == Data::Empty;
        table.put(place(cell.get_position()), &written(&value, codes.get(style).and_then(Option::as_deref), formats));
    }
    drop(cells);
    rich(has_own_strings)?.into_iter().for_each(|(place, words)| table.put(place, &words));
    if any_empty || has_own_strings {
        // A program that writes a formula often leaves it to Excel to work out.
        let mut cells = workbook.worksheet_cells_reader(sheet).map_err(Problem::damaged)?;
        while let Ok(Some(cell)) = cells.next_cell_with_formula() {
            let Some(formula) = cell.formula else { continue };
            let linked = formula.strip_prefix("HYPERLINK(\"").and_then(|rest| rest.split_once('"'));
            if cell.value == calamine::DataRef::Empty {
                table.put(place(cell.pos), &format!("={formula}"));
            } else if let Some((address, _)) = linked.filter(|(_, rest)| rest.starts_with([',', ')'])) {
                table.link(place(cell.pos), address);
            }
        }
    }
    for link in has_links.then(|| workbook.hyperlinks_by_sheet_name(sheet).ok()).flatten().unwrap_or_default() {
        let Some(address) = &link.target else { continue };
        table.link(place(link.range.start), &field::with_anchor(address, link.location.as_deref()));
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
    markdown::sheet_heading(&sheet.name, sheet.visible != SheetVisible::Visible)
}

fn written(value: &Data, code: Option<&str>, formats: &mut Formats) -> String {
    match value {
        Data::Int(number) => formats.number(*number as f64, code.unwrap_or_default()),
        Data::Float(number) => formats.number(*number, code.unwrap_or_default()),
        Data::DateTime(time) => {
            let usual = if time.is_duration() { "[h]:mm:ss" } else { "" };
            formats.time(time.as_f64(), code.filter(|code| !code.is_empty()).unwrap_or(usual))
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
