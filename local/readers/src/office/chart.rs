//! Reads the words and the figures of a chart from the copy of its data that it keeps.

use std::collections::{BTreeMap, HashSet};

use super::shown::Formats;
use crate::{markdown, problem::Result, table::Table, xml::Node};

/// What holds words that are no figure or category.
const LABELS: [&str; 6] = ["title", "dispUnitsLbl", "trendline", "dLbl", "datalabelsRange", "dataLabel"];

/// The values of a series, or its categories, by their position.
type Points = BTreeMap<usize, String>;

/// The titles of the chart and its axes, and the labels that were typed on it.
pub fn labels(space: &Node) -> String {
    let mut seen = HashSet::new();
    let labels = LABELS.iter().flat_map(|name| space.find(name)).flat_map(|label| {
        // A field such as `[VALUE]` stands for a figure that the table has.
        let typed = label.find("p").into_iter().map(|line| {
            let runs = line.children.iter().filter(|run| matches!(run.name(), "r" | "br"));
            runs.map(|run| run.at("t").map_or(" ".into(), Node::text)).collect()
        });
        typed.chain(label.all("name").chain(label.find("v")).map(Node::text))
    });
    labels.filter(|label: &String| seen.insert(label.clone())).map(|label| markdown::paragraph(&label)).collect()
}

/// A column for each series, in a table for each set of categories.
pub fn figures(space: &Node) -> Result<String> {
    let from_1904 = space.at("date1904").is_some_and(|set| !matches!(set.attribute("val"), Some("0" | "false")));
    let (mut formats, mut tables) = (Formats::new(from_1904), Vec::<(Points, Vec<(String, Points)>)>::new());
    for (number, series) in (1..).zip([space.find("ser"), space.find("series")].concat()) {
        let name = series.at("tx").map(|name| Vec::from_iter(name.find("v").into_iter().map(Node::text)).join(" "));
        let name = name.filter(|name| !name.trim().is_empty()).unwrap_or_else(|| format!("Series {number}"));
        // The kinds of chart that came with Office 2016 keep their data apart from their series.
        let apart = space.find("data").into_iter().find(|data| data.attribute("id") == series.value("dataId"));
        let mut points = |names: &[&str]| {
            names.iter().find_map(|name| apart.unwrap_or(series).at(name)).map(|it| points(it, &mut formats))
        };
        let categories = points(&["cat", "xVal", "strDim"]).unwrap_or_default();
        let sizes = points(&["bubbleSize"]).map(|sizes| (format!("{name} (size)"), sizes));
        let columns = [(name, points(&["val", "yVal", "numDim"]).unwrap_or_default())].into_iter().chain(sizes);
        match tables.iter_mut().find(|(own, _)| *own == categories || categories.is_empty()) {
            Some((_, own)) => own.extend(columns),
            None => tables.push((categories, columns.collect())),
        }
    }
    let written = |(categories, columns): (Points, Vec<_>)| {
        let mut table = Table::default();
        for (column, (name, points)) in [(String::new(), categories)].into_iter().chain(columns).enumerate() {
            table.put((0, column), &name);
            points.iter().for_each(|(at, value)| table.put((at + 1, column), value));
        }
        table.markdown()
    };
    tables.into_iter().map(written).collect()
}

/// Categories in several levels read as `2025 / Q1`. The file has the finest first, and each wider one where it starts.
fn points(data: &Node, formats: &mut Formats) -> Points {
    let code = data.find("formatCode").first().map(|code| code.text());
    let levels = Some(data.find("lvl")).filter(|levels| !levels.is_empty()).unwrap_or(vec![data]);
    let mut read = |level: &Node| -> Points {
        let shown = |point: &Node| {
            let value = point.text();
            let code = point.attribute("formatCode").or(level.attribute("formatCode")).or(code.as_deref());
            let shown = value.trim().parse().ok().zip(code).map(|(number, code)| formats.number(number, code));
            (point.number::<u32>("idx").unwrap_or(0) as usize, shown.unwrap_or(value))
        };
        level.find("pt").into_iter().map(shown).filter(|(_, value)| !value.trim().is_empty()).collect()
    };
    let levels: Vec<_> = levels.into_iter().map(&mut read).collect();
    let whole = |at: &usize| {
        let wider = levels[1..].iter().rev().filter_map(|level| Some(level.range(..=at).next_back()?.1));
        (*at, Vec::from_iter(wider.chain(levels[0].get(at)).map(|name| name.trim())).join(" / "))
    };
    levels.iter().flat_map(Points::keys).map(whole).collect()
}
