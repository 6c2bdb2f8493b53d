//! Reads a PowerPoint file, with a heading for each slide.

use std::{collections::HashMap, rc::Rc};

use super::drawing::{self, Part};
use crate::{
    layout::{self, Area, TextBox},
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
    let (mut text, mut layouts) = (String::new(), Layouts::new());
    for (number, entry) in (1..).zip(presentation.at("sldIdLst").iter().flat_map(|list| list.all("sldId"))) {
        let slide = slide(&package, main.path(entry.prefixed("id")).unwrap_or_default(), number, &mut layouts);
        text.extend(package.or_lost(slide, || format!("slide {number}"))?);
    }
    Ok(Extracted::without(markdown::unless_bare(text), &package.lost.take()))
}

/// Each layout and then its master, by the layout's path.
type Layouts = HashMap<String, Rc<[Node]>>;

fn slide(package: &Package, path: &str, number: usize, layouts: &mut Layouts) -> Result<String> {
    let (slide, part) = (package.xml(path)?, Part::new(package, path)?);
    let title = slide.find("sp").into_iter().find(|shape| matches!(role(shape), Some("title" | "ctrTitle")));
    let words = title.and_then(|title| title.at("txBody")).map(|body| part.paragraphs(body)).unwrap_or_default();
    let mut text = markdown::slide_heading(number, matches!(slide.attribute("show"), Some("0" | "false")), &words);
    let inherited = part.paths("slideLayout").next().map(|path| layout_at(package, path, layouts)).transpose()?;
    let mut boxes = Boxes {
        part: &part,
        inherited: &inherited.unwrap_or_default(),
        title,
        found: Vec::new(),
        footers: String::new(),
    };
    boxes.gather(slide.at("cSld/spTree").unwrap_or(&slide), &|area| area, None)?;
    text.extend([layout::in_reading_order(&boxes.found), boxes.footers]);
    for path in part.paths("notesSlide") {
        let (page, own) = (package.optional(path)?.unwrap_or_default(), Part::new(package, path)?);
        let notes = own.shapes(&page, &|shape| matches!(role(shape), Some("sldNum" | "hdr" | "ftr" | "dt")))?;
        text += &markdown::block(None, "Notes:", &notes);
    }
    Ok(text + &part.comments()?)
}

/// A damaged layout costs no text, so it is passed over.
fn layout_at(package: &Package, path: &str, layouts: &mut Layouts) -> Result<Rc<[Node]>> {
    if !layouts.contains_key(path) {
        let part = Part::new(package, path)?;
        let parts =
            [path].into_iter().chain(part.paths("slideMaster")).map(|path| package.xml(path).unwrap_or_default());
        layouts.insert(path.into(), parts.collect());
    }
    Ok(layouts[path].clone())
}

/// The boxes of one slide.
struct Boxes<'a> {
    part: &'a Part<'a>,
    inherited: &'a [Node],
    title: Option<&'a Node>,
    found: Vec<TextBox>,
    footers: String,
}

impl Boxes<'_> {
    /// `on_slide` takes an area from the coordinates of `parent` to those of the slide.
    fn gather(&mut self, parent: &Node, on_slide: &dyn Fn(Area) -> Area, group: Option<usize>) -> Result<()> {
        for shape in &parent.children {
            match (shape.name(), role(shape)) {
                (_, Some("sldNum")) => {}
                _ if self.title.is_some_and(|title| std::ptr::eq(title, shape)) => {}
                (_, Some("ftr" | "dt")) => self.footers += &self.part.shapes(shape, &|_| false)?,
                ("AlternateContent", _) => self.gather(drawing::chosen(shape), on_slide, group)?,
                ("grpSp", _) => {
                    let inside = |area| on_slide(out_of_group(shape, area).unwrap_or(area));
                    self.gather(shape, &inside, group.or(Some(self.found.len())))?;
                }
                _ => {
                    let first_run = shape.at("txBody/p/r/rPr");
                    self.found.push(TextBox {
                        text: self.part.shapes(shape, &|_| false)?,
                        area: area_of(shape).map(on_slide).or_else(|| self.inherited_area(shape)),
                        is_bold: first_run.is_some_and(|run| matches!(run.attribute("b"), Some("1" | "true"))),
                        group,
                    });
                }
            }
        }
        Ok(())
    }

    /// A placeholder stands where the layout has the one of its index, or else the master the one of its type.
    fn inherited_area(&self, shape: &Node) -> Option<Area> {
        let index = placeholder(shape)?.attribute("idx");
        let shapes = |at: usize| self.inherited.get(at).map(|part| part.find("sp")).unwrap_or_default().into_iter();
        let by_index =
            shapes(0).find(|own| index.is_some() && placeholder(own).and_then(|it| it.attribute("idx")) == index);
        let in_layout = by_index.or_else(|| shapes(0).find(|own| role(own).is_some() && role(own) == role(shape)));
        let kind = role(in_layout.unwrap_or(shape)).filter(|kind| matches!(*kind, "title" | "ctrTitle"));
        let in_master = || shapes(1).find(|own| role(own) == Some(kind.map_or("body", |_| "title")));
        in_layout.and_then(area_of).or_else(|| area_of(in_master()?))
    }
}

fn area_of(shape: &Node) -> Option<Area> {
    area(shape.at("spPr/xfrm").or(shape.at("xfrm"))?, "off", "ext")
}

fn area(transform: &Node, start: &str, size: &str) -> Option<Area> {
    let pair = |name, [x, y]: [&str; 2]| Some([transform.at(name)?.number(x)?, transform.at(name)?.number(y)?]);
    Some(Area { start: pair(start, ["x", "y"])?, size: pair(size, ["cx", "cy"]).unwrap_or_default() })
}

/// A group has coordinates of its own, which it moves, stretches and mirrors.
fn out_of_group(group: &Node, mut own: Area) -> Option<Area> {
    let transform = group.at("grpSpPr/xfrm")?;
    let (outer, inner) = (area(transform, "off", "ext")?, area(transform, "chOff", "chExt")?);
    for (axis, flip) in ["flipH", "flipV"].into_iter().enumerate() {
        let scale = if inner.size[axis] > 0.0 { outer.size[axis] / inner.size[axis] } else { 1.0 };
        let (offset, size) = ((own.start[axis] - inner.start[axis]) * scale, own.size[axis] * scale);
        let is_flipped = matches!(transform.attribute(flip), Some("1" | "true"));
        own.start[axis] = outer.start[axis] + if is_flipped { outer.size[axis] - offset - size } else { offset };
        own.size[axis] = size;
    }
    Some(own)
}

fn placeholder(shape: &Node) -> Option<&Node> {
    shape.at("nvSpPr/nvPr/ph").or(shape.at("nvGraphicFramePr/nvPr/ph"))
}

/// What the layout of the slide means the shape for.
fn role(shape: &Node) -> Option<&str> {
    placeholder(shape)?.attribute("type")
}
