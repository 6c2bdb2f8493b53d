//! Reads a PowerPoint file, with a heading for each slide.

use super::drawing::{self, Part};
use crate::{
    markdown,
    package::Package,
    problem::{Extracted, Problem, Result},
    xml::Node,
};

pub fn read(bytes: &[u8]) -> Result<Extracted> {
    let package = Package::open(bytes)?;
    let path = package.main_part("ppt/presentation.xml")?;
    let (presentation, main) = (package.xml(&path)?, Part::new(&package, &path)?);
    if presentation.name() != "presentation" {
        return Err(Problem::damaged("it is not a presentation"));
    }
    let mut text = String::new();
    for (number, entry) in (1..).zip(presentation.at("sldIdLst").iter().flat_map(|list| list.all("sldId"))) {
        let slide = slide(&package, main.path(entry.prefixed("id")).unwrap_or_default(), number);
        text.extend(package.or_lost(slide, || format!("slide {number}"))?);
    }
    Ok(Extracted::without(text, &package.lost.take()))
}

fn slide(package: &Package, path: &str, number: usize) -> Result<String> {
    let (slide, part) = (package.xml(path)?, Part::new(package, path)?);
    let title = slide.find("sp").into_iter().find(|shape| matches!(role(shape), Some("title" | "ctrTitle")));
    let words = title.and_then(|title| title.at("txBody")).map(drawing::paragraphs).unwrap_or_default();
    let mut text = markdown::slide_heading(number, matches!(slide.attribute("show"), Some("0" | "false")), &words);
    text += &part.shapes(&slide, &|shape| {
        role(shape) == Some("sldNum") || title.is_some_and(|title| std::ptr::eq(title, shape))
    })?;
    for path in part.paths("notesSlide") {
        let page = package.optional(path)?.unwrap_or_default();
        let notes = part.shapes(&page, &|shape| matches!(role(shape), Some("sldNum" | "hdr" | "ftr" | "dt")))?;
        text += &markdown::block(None, "Notes:", &notes);
    }
    Ok(text + &part.comments()?)
}

/// What the layout of the slide means the shape for.
fn role(shape: &Node) -> Option<&str> {
    shape.at("nvSpPr/nvPr/ph")?.attribute("type")
}
