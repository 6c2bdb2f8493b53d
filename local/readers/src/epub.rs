//! Reads the chapters of an EPUB book in their order.

use std::collections::{HashMap, HashSet};

use crate::{
    html, markdown,
    package::{Package, resolve},
    problem::{Extracted, Problem, Result},
    xml::Node,
};

pub fn read(bytes: &[u8]) -> Result<Extracted> {
    let package = Package::open(bytes)?;
    let container = package.xml("META-INF/container.xml")?;
    let root = container.find("rootfile").first().and_then(|root| root.attribute("full-path"));
    let root = resolve("", root.ok_or_else(|| Problem::damaged("it names no contents"))?);
    let book = package.xml(&root)?;
    // Fonts are often encrypted in a book whose text is not.
    let encryption = package.optional("META-INF/encryption.xml")?.unwrap_or_default();
    let locked = encryption.find("CipherReference").into_iter().filter_map(|part| part.attribute("URI"));
    let locked: HashSet<_> = locked.map(|path| resolve("", path)).collect();
    let items: HashMap<_, _> = book.find("item").into_iter().map(|item| (item.attribute("id"), item)).collect();

    let mut text = markdown::heading(1, &book.find("title").first().map(|title| title.text()).unwrap_or_default());
    text += &markdown::paragraph(&book.find("creator").into_iter().map(Node::text).collect::<Vec<_>>().join(", "));
    let cover = text.len();
    for item in book.find("itemref").into_iter().filter_map(|entry| items.get(&entry.attribute("idref"))) {
        let path = resolve(&root, item.attribute("href").unwrap_or_default());
        if locked.contains(&path) {
            return Err(Problem::Unreadable("The book is encrypted (DRM). Upload a copy that is not.".into()));
        }
        if item.attribute("media-type").is_some_and(|kind| kind.starts_with("image/")) {
            continue;
        }
        let chapter = package.bytes(&path).and_then(|bytes| html::read(&html::decode(&bytes)?));
        text.extend(package.or_lost(chapter, || format!("the chapter {path}"))?.map(|chapter| chapter + "\n\n"));
    }
    if !html::has_words(&text[cover..]) {
        text.clear();
    }
    Ok(Extracted::without(text, &package.lost.take()))
}
