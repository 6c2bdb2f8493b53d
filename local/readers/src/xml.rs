//! An XML part of a document as a tree. Names are compared without their prefix, which each program picks for itself.

use std::{collections::HashSet, rc::Rc, str::FromStr};

use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_predefined_entity,
    events::{BytesStart, Event},
};

use crate::problem::{Problem, Result};

const MAX_DEPTH: usize = 1000;

/// An element, or with no name a piece of text.
#[derive(Default)]
pub struct Node {
    name: Option<Rc<str>>,
    text: Box<str>,
    attributes: Box<[(Rc<str>, Box<str>)]>,
    pub children: Vec<Node>,
}

impl Node {
    /// The root element of `source`.
    pub fn parse(source: &str) -> Result<Self> {
        let (mut reader, mut names) = (Reader::from_str(source), HashSet::new());
        let (mut open, mut node) = (Vec::new(), Self::default());
        let text = |text: &str| Self { text: text.into(), ..Self::default() };
        loop {
            let child = match reader.read_event().map_err(Problem::damaged)? {
                Event::Start(_) if open.len() == MAX_DEPTH => {
                    return Err(Problem::too_large(format!("its XML is nested more than {MAX_DEPTH} deep")));
                }
                Event::Start(tag) => {
                    open.push(std::mem::replace(&mut node, Self::element(&tag, &mut names)));
                    continue;
                }
                Event::End(_) => {
                    node.children.shrink_to_fit();
                    std::mem::replace(&mut node, open.pop().unwrap_or_default())
                }
                Event::Empty(tag) => Self::element(&tag, &mut names),
                Event::Text(words) => text(&words),
                Event::CData(words) => text(&words),
                Event::GeneralRef(entity) => match entity.resolve_char_ref() {
                    Ok(Some(character)) => text(&character.to_string()),
                    _ => text(resolve_predefined_entity(&entity).unwrap_or(" ")),
                },
                Event::Eof if open.is_empty() => break,
                Event::Eof => return Err(Problem::damaged("its XML is cut short")),
                _ => continue,
            };
            node.children.push(child);
        }
        node.children.into_iter().find(|root| root.name.is_some()).ok_or_else(|| Problem::damaged("a part is not XML"))
    }

    fn element(tag: &BytesStart<'_>, names: &mut HashSet<Rc<str>>) -> Self {
        let mut shared = |name: &str| {
            names.get(name).cloned().unwrap_or_else(|| {
                let name = Rc::<str>::from(name);
                names.insert(name.clone());
                name
            })
        };
        let name = Some(shared(local(tag.name().0)));
        let mut attributes = tag.attributes();
        let attributes = attributes.with_checks(false).flatten().map(|found| {
            let value = found.normalized_value(XmlVersion::Implicit1_0).unwrap_or_else(|_| found.value.clone());
            (shared(found.key.0), value.into())
        });
        Self { name, attributes: attributes.collect(), ..Self::default() }
    }

    /// Empty for text.
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| local(key) == name).map(|(_, value)| &**value)
    }

    /// An attribute such as `r:id`, on an element that may also have a plain `id`.
    pub fn prefixed(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| local(key) == name && key.len() > name.len()).map(|(_, value)| &**value)
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.attribute(name)?.trim().parse().ok()
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name() == name)
    }

    /// The first element down a path such as `pPr/numPr`.
    pub fn at(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |node, name| node.all(name).next())
    }

    /// The `val` of the element at `path`, which is how Office gives most settings.
    pub fn value(&self, path: &str) -> Option<&str> {
        self.at(path)?.attribute("val")
    }

    /// The outermost elements of this name, at any depth.
    pub fn find(&self, name: &str) -> Vec<&Self> {
        let (mut found, mut left) = (Vec::new(), Vec::from_iter(self.children.iter().rev()));
        while let Some(node) = left.pop() {
            if node.name() == name { found.push(node) } else { left.extend(node.children.iter().rev()) }
        }
        found
    }

    /// All the text inside.
    pub fn text(&self) -> String {
        self.children.iter().fold(self.text.to_string(), |text, child| text + &child.text())
    }
}

fn local(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(_, local)| local)
}
