//! Reads OpenDocument text, spreadsheets and presentations. Their cells hold each number as it is shown.

use std::collections::{HashMap, HashSet};

use crate::{
    layout::{self, Area, TextBox},
    markdown::{self, Line, Script},
    numerals::{self, Counter, LEVELS},
    package::{Package, resolve},
    problem::{Extracted, Problem, Result, check_size},
    symbols::Font,
    table::Table,
    xml::Node,
};

/// How many cells with text may come of repeating one.
const MAX_REPEATED: usize = 4 << 20;

pub fn read(bytes: &[u8]) -> Result<Extracted> {
    let package = Package::open(bytes)?;
    if !package.optional("META-INF/manifest.xml")?.unwrap_or_default().find("encryption-data").is_empty() {
        return Err(Problem::encrypted());
    }
    let (content, common) = (package.xml("content.xml")?, package.optional("styles.xml")?.unwrap_or_default());
    let body = content.at("body").ok_or_else(|| Problem::damaged("it has no body"))?;
    let sets =
        [common.at("styles"), common.at("automatic-styles"), content.at("automatic-styles")].into_iter().flatten();
    let named = |kind| {
        sets.clone().flat_map(|set| set.all(kind)).filter_map(|style| Some((style.attribute("name")?, style))).collect()
    };
    let fonts =
        [&common, &content].into_iter().filter_map(|part| part.at("font-face-decls")).flat_map(|it| &it.children);
    let mut reader = Reader {
        package: &package,
        styles: named("style"),
        list_styles: named("list-style"),
        fonts: fonts.filter_map(|face| Some((face.attribute("name")?, face.attribute("font-family")?))).collect(),
        outline: common.at("styles/outline-style"),
        state: State::default(),
    };

    let mut text = String::new();
    for sheet in body.at("spreadsheet").iter().flat_map(|sheets| sheets.all("table")) {
        text += &markdown::heading(2, sheet.attribute("name").unwrap_or_default());
        text += &reader.table(sheet)?;
        text += &sheet.at("shapes").map_or(Ok(String::new()), |shapes| reader.blocks(shapes))?;
        text += &std::mem::take(&mut reader.state.notes);
    }
    for (number, slide) in (1..).zip(body.at("presentation").iter().flat_map(|slides| slides.all("page"))) {
        let title = slide.all("frame").filter(|frame| frame.attribute("class") == Some("title"));
        let title = title.map(|frame| reader.blocks(frame)).collect::<Result<String>>()?;
        let hidden = reader.property(slide, "drawing-page-properties", "visibility") == Some("hidden");
        let mut boxes = Vec::new();
        reader.gather(slide, None, &mut boxes)?;
        text.extend([
            markdown::slide_heading(number, hidden, &title),
            layout::in_reading_order(&boxes),
            slide.all("notes").map(|notes| reader.block(notes)).collect::<Result<_>>()?,
            std::mem::take(&mut reader.state.notes),
        ]);
    }
    text = markdown::unless_bare(text);
    if let Some(document) = body.at("text") {
        text += &reader.blocks(document)?;
        text += &markdown::section(2, "Notes", &reader.state.notes);
        let pages = common.at("master-styles").map_or(Ok(String::new()), |pages| reader.blocks(pages))?;
        let mut seen = HashSet::new();
        let margins: String = pages.split_inclusive("\n\n").filter(|block| seen.insert(*block)).collect();
        text += &markdown::section(2, "Header and footer", &margins);
    }
    Ok(Extracted::without(text, &package.lost.take()))
}

struct Reader<'a> {
    package: &'a Package,
    styles: HashMap<&'a str, &'a Node>,
    list_styles: HashMap<&'a str, &'a Node>,
    /// The family of each font that is declared.
    fonts: HashMap<&'a str, &'a str>,
    /// How headings are numbered.
    outline: Option<&'a Node>,
    state: State<'a>,
}

#[derive(Default)]
struct State<'a> {
    /// Footnotes and comments, which follow the text.
    notes: String,
    headings: Counter,
    /// Where the lists of each style have got to.
    lists: HashMap<&'a str, Counter>,
    /// The number or bullet that the next paragraph takes.
    label: Option<String>,
    repeated: usize,
}

impl<'a> Reader<'a> {
    fn blocks(&mut self, parent: &'a Node) -> Result<String> {
        parent.children.iter().map(|node| self.block(node)).collect()
    }

    /// The boxes of a slide or a group. All of them are placed on the slide itself.
    fn gather(&mut self, parent: &'a Node, group: Option<usize>, boxes: &mut Vec<TextBox>) -> Result<()> {
        for shape in &parent.children {
            match shape.name() {
                "notes" => {}
                "g" | "a" => self.gather(shape, group.or(Some(boxes.len())), boxes)?,
                _ => {
                    let first = shape.find("span").first().copied().or(shape.find("p").first().copied());
                    let weight = first.and_then(|run| self.property(run, "text-properties", "font-weight"));
                    boxes.push(TextBox {
                        text: self.block(shape)?,
                        area: area(shape),
                        is_bold: weight == Some("bold"),
                        group,
                    });
                }
            }
        }
        Ok(())
    }

    fn block(&mut self, node: &'a Node) -> Result<String> {
        Ok(match node.name() {
            "p" | "h" => self.paragraph(node)?,
            "list" => self.list(node, "", 0)?,
            "table" => self.table(node)?,
            "notes" => markdown::block(None, "Notes:", &self.blocks(node)?),
            "annotation" => {
                let comment = markdown::block(None, "Comment:", &self.blocks(node)?);
                self.state.notes += &comment;
                String::new()
            }
            "object" => {
                let folder = resolve("", node.attribute("href").unwrap_or_default());
                let object = self
                    .package
                    .optional(&format!("{folder}/content.xml"))
                    .map(|part| part.filter(|_| !folder.is_empty()))?;
                object.map_or(Ok(String::new()), |object| embedded(&object, self.package))?
            }
            "frame" if matches!(node.attribute("class"), Some("title" | "page-number")) => String::new(),
            "tracked-changes" | "forms" => String::new(),
            name if name.ends_with("-source")
                || node.attribute("display").is_some_and(|shown| matches!(shown, "none" | "false")) =>
            {
                String::new()
            }
            _ => self.blocks(node)?,
        })
    }

    fn paragraph(&mut self, node: &'a Node) -> Result<String> {
        let (mut line, mut floating, mut label) = (Line::default(), String::new(), self.state.label.take());
        self.inline(node, (Script::Level, Font::default()), &mut line, &mut floating)?;
        let titled = self.chain(node).any(|style| style.attribute("name") == Some("Title"));
        let level = (node.name() == "h" || titled).then(|| node.number("outline-level").unwrap_or(1).clamp(1, LEVELS));
        if let (Some(level), Some(outline), None, "h", None) = (
            level,
            self.outline,
            &label,
            node.name(),
            node.attribute("is-list-header").filter(|plain| *plain == "true"),
        ) {
            label = numbered(outline, level - 1, &mut self.state.headings, node.number("start-value"));
        }
        Ok(markdown::block(level, &label.unwrap_or_default(), &line.finish()) + &floating)
    }

    fn inline(
        &mut self,
        parent: &'a Node,
        (script, font): (Script, Font),
        line: &mut Line,
        floating: &mut String,
    ) -> Result<()> {
        if self.property(parent, "text-properties", "display") == Some("none") {
            return Ok(());
        }
        let script =
            match self.property(parent, "text-properties", "text-position").and_then(|shift| shift.split(' ').next()) {
                None => script,
                Some("0" | "0%") => Script::Level,
                Some(shift) if shift == "sub" || shift.starts_with('-') => Script::Lowered,
                Some(_) => Script::Raised,
            };
        let named = ["font-name", "font-family"].iter().find_map(|name| self.property(parent, "text-properties", name));
        let font = named.map_or(font, |name| Font::named(self.fonts.get(name).unwrap_or(&name)));
        for node in &parent.children {
            match node.name() {
                "" => line.push(&font.read(&node.text().replace('\n', " ")), script),
                "a" => {
                    line.link(node.attribute("href"));
                    self.inline(node, (script, font), line, floating)?;
                    line.link(None);
                }
                "s" | "tab" => line.push(" ", script),
                "line-break" => line.push("\n", Script::Level),
                "note" => {
                    let mark = format!("[^{}]", node.at("note-citation").map(Node::text).unwrap_or_default());
                    let note = self.blocks(node)?;
                    line.push(&mark, Script::Level);
                    self.state.notes += &format!("{mark}: {note}");
                }
                "frame" if node.at("object").is_some() && node.attribute("anchor-type") == Some("as-char") => {
                    match self.block(node)? {
                        table if table.contains('|') => *floating += &table,
                        formula => line.push(formula.trim(), Script::Level),
                    }
                }
                "frame" | "annotation" | "custom-shape" | "rect" | "ellipse" | "g" => *floating += &self.block(node)?,
                "ruby-text" | "number" | "desc" => {}
                _ => self.inline(node, (script, font), line, floating)?,
            }
        }
        Ok(())
    }

    fn list(&mut self, list: &'a Node, outer: &'a str, depth: usize) -> Result<String> {
        let name = list.attribute("style-name").unwrap_or(outer);
        if depth == 0
            && list.attribute("continue-numbering") != Some("true")
            && list.attribute("continue-list").is_none()
        {
            self.state.lists.remove(name);
        }
        let mut text = String::new();
        for item in &list.children {
            // An item that only holds a deeper list has no number.
            let opening = item.children.iter().find(|node| !node.name().is_empty());
            if item.name() == "list-item" && opening.is_some_and(|node| node.name() != "list") {
                let (style, counter) = (self.list_styles.get(name), self.state.lists.entry(name).or_default());
                let label =
                    style.and_then(|style| numbered(style, depth.min(LEVELS - 1), counter, item.number("start-value")));
                self.state.label = label.or(Some("-".into()));
            }
            for node in &item.children {
                text += &if node.name() == "list" { self.list(node, name, depth + 1) } else { self.block(node) }?;
            }
        }
        Ok(text)
    }

    fn table(&mut self, node: &'a Node) -> Result<String> {
        let (mut table, mut row) = (Table::default(), 0);
        let count = |node: &Node, name| node.number::<u32>(name).unwrap_or(1).max(1) as usize;
        for cells in node.find("table-row") {
            let (rows, mut column) = (count(cells, "number-rows-repeated"), 0);
            for cell in cells.children.iter().filter(|cell| cell.name().ends_with("table-cell")) {
                let columns = count(cell, "number-columns-repeated");
                let mut text = if cell.name() == "table-cell" { self.blocks(cell)? } else { String::new() };
                if text.is_empty() && cell.name() == "table-cell" {
                    text.extend(
                        ["string-value", "value", "date-value", "boolean-value"]
                            .iter()
                            .find_map(|name| cell.attribute(name)),
                    );
                }
                if !text.is_empty() {
                    self.state.repeated = self.state.repeated.saturating_add(rows.saturating_mul(columns) - 1);
                    if self.state.repeated > MAX_REPEATED {
                        return Err(Problem::too_large("it repeats cells more than 4 million times"));
                    }
                    check_size(text.len() * rows * columns)?;
                    for place in
                        (row..row + rows).flat_map(|row| (column..column + columns).map(move |column| (row, column)))
                    {
                        table.put_blocks(place, &text);
                        table.merge(
                            place,
                            (count(cell, "number-rows-spanned"), count(cell, "number-columns-spanned")),
                        )?;
                    }
                }
                column += columns;
            }
            row += rows;
        }
        table.markdown()
    }

    /// The style of `node`, and then those that it is based on.
    fn chain(&self, node: &Node) -> impl Iterator<Item = &'a Node> {
        let style = |name: Option<&str>| self.styles.get(name?).copied();
        std::iter::successors(style(node.attribute("style-name")), move |own| style(own.attribute("parent-style-name")))
            .take(20)
    }

    fn property(&self, node: &Node, group: &str, name: &str) -> Option<&'a str> {
        self.chain(node).find_map(|style| style.at(group)?.attribute(name))
    }
}

/// In points. A shape that is turned has its place in a transform, as in `rotate (1.57) translate (2cm 3cm)`.
fn area(shape: &Node) -> Option<Area> {
    let points = |length: &str| {
        let units =
            [("cm", 72.0 / 2.54), ("mm", 7.2 / 2.54), ("in", 72.0), ("pt", 1.0), ("pc", 12.0), ("px", 0.75), ("", 1.0)];
        units.iter().find_map(|(unit, points)| Some(length.trim().strip_suffix(unit)?.parse::<f64>().ok()? * points))
    };
    let pair = |names: [&str; 2]| Some([points(shape.attribute(names[0])?)?, points(shape.attribute(names[1])?)?]);
    let moved = || {
        let (x, y) =
            shape.attribute("transform")?.split_once("translate")?.1.trim_matches([' ', '(', ')']).split_once(' ')?;
        Some([points(x)?, points(y)?])
    };
    Some(Area { start: pair(["x", "y"]).or_else(moved)?, size: pair(["width", "height"]).unwrap_or_default() })
}

/// Counts an item at `depth` of a list or outline style, and gives its number if it has one.
fn numbered(style: &Node, depth: usize, counter: &mut Counter, restart: Option<i64>) -> Option<String> {
    let level = |depth: usize| style.children.iter().find(|level| level.number("level") == Some(depth + 1));
    let start = |depth| level(depth).and_then(|level| level.number("start-value")).unwrap_or(1);
    let first = |depth| level(depth)?.attribute("num-format")?.chars().next();
    counter.next(depth, start(depth));
    counter.0[depth] = restart.or(counter.0[depth]);
    let own = first(depth).and(level(depth))?;
    let shown = (depth + 1).saturating_sub(own.number("display-levels").unwrap_or(1))..=depth;
    let numbers = shown.filter_map(|at| Some(numerals::written(counter.0[at].unwrap_or(start(at)), first(at)?)));
    let [before, after] = ["num-prefix", "num-suffix"].map(|name| own.attribute(name).unwrap_or_default());
    Some(format!("{before}{}{after}", numbers.collect::<Vec<_>>().join(".")))
}

/// A formula as its author typed it, or the titles and figures of a chart.
fn embedded(object: &Node, package: &Package) -> Result<String> {
    if object.name() == "math" {
        return Ok(markdown::paragraph(&object.find("annotation").first().unwrap_or(&object).text()));
    }
    let chart = object
        .at("body/chart/chart")
        .into_iter()
        .flat_map(|chart| ["title", "subtitle", "footer", "data-label", "table"].map(|name| chart.find(name)))
        .flatten();
    let mut reader = Reader {
        package,
        styles: HashMap::new(),
        list_styles: HashMap::new(),
        fonts: HashMap::new(),
        outline: None,
        state: State::default(),
    };
    // An object inside a chart could name the chart itself.
    chart.filter(|part| part.find("object").is_empty()).map(|part| reader.block(part)).collect()
}
