//! What a page is called and what it points to: `[[wiki links]]`, connections, and links between files.
//!
//! A link is a name. The name of a path starts with `/`.

use std::collections::HashMap;

use beakr_readers::terms::slug;
use beakr_sdk::flows::spelling::composed;
use beakr_sdk::{
    flows::cards::{Table, link_target},
    render::Stale,
};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

use super::Page;
use crate::{
    Result,
    store::{Db, Head, Link, base_name},
};

/// The relation of a plain link.
const MENTIONS: &str = "mentions";
/// A link may leave these out, or name the page that a site builds from the file.
const PAGE_ENDINGS: [&str; 5] = [".md", ".markdown", ".mdx", ".html", ".htm"];
/// A link to a folder means the file of this name in it.
const FOLDER_PAGES: [&str; 3] = ["readme", "index", "_index"];

impl Page {
    /// Records its names, links and sources.
    pub fn relate(&self, db: &Db) -> Result<()> {
        let Head { id, title, aliases, previous_titles, file, .. } = &self.head;
        let path = file.as_ref().map(|file| db.path_of(file)).transpose()?.flatten();
        let own =
            [title].into_iter().chain(aliases.iter()).chain(previous_titles.iter()).map(|name| (slug(name), false));
        let names: Vec<_> = own.chain(path.iter().flat_map(|path| names_of(path)).map(|name| (name, true))).collect();
        let connections = self.rows(Table::Connections).into_iter();
        let mut links: Vec<_> =
            connections.map(|row| [slug(row.subject()), row.name.clone(), row.subject().into()]).collect();
        // A document's links may be defined in any of its sections. Code that one writer left open hides no other's.
        let texts = self.sections.chunk_by(|a, b| a.from_file && b.from_file);
        for sections in texts.filter(|sections| sections[0].id != Table::Connections.section_id()) {
            let bodies: Vec<_> = sections.iter().map(|section| &*section.body).collect();
            links.extend(links_in(&bodies.join("\n\n"), path.as_deref()));
        }
        db.put_links(id, &names, &links, self.cited_versions())
    }

    /// Each source, with the version that all of its citations name if they agree.
    fn cited_versions(&self) -> HashMap<&str, Option<&str>> {
        let mut versions = HashMap::new();
        for citation in self.citations() {
            // One whose words were not to be found has a version that no file has.
            let version = citation.version.as_deref().or(Stale::of_key(&citation.key).map(Stale::words));
            let version = version.unwrap_or_default();
            versions.entry(&*citation.source).or_insert(Some(version)).take_if(|known| *known != version);
        }
        versions
    }
}

/// The wiki links in some Markdown and, if it is in the document at `path`, its links to other files.
fn links_in(text: &str, path: Option<&str>) -> Vec<Link> {
    let mut links = Vec::new();
    if !["[[", "](", "]:"].iter().any(|sign| text.contains(sign)) {
        return links;
    }
    for event in Parser::new_ext(text, Options::ENABLE_WIKILINKS) {
        match (event, path) {
            (Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }), _)
                if matches!(link_type, LinkType::WikiLink { .. }) =>
            {
                let to = without_ending(link_target(&dest_url));
                links.push([slug(to), MENTIONS.into(), to.into()]);
            }
            (Event::Start(Tag::Link { dest_url, .. }), Some(path)) => {
                links.extend(targets(&dest_url, path).into_iter().map(|name| [name.clone(), MENTIONS.into(), name]));
            }
            // CommonMark takes every line from a tag to the next blank one for HTML, but its writer meant the link.
            (Event::Html(line), _) => links.extend(links_in(line.replace('<', " ").trim(), path)),
            _ => {}
        }
    }
    links
}

fn without_ending(path: &str) -> &str {
    PAGE_ENDINGS.iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path)
}

/// What other files may call this one: by its path, by its folder, or as a wiki link by the end of its path.
fn names_of(path: &str) -> Vec<String> {
    let path = composed(path).to_lowercase();
    let path = without_ending(&path);
    let mut names = vec![format!("/{path}"), slug(path)];
    names.extend(path.rmatch_indices('/').take(2).map(|(at, _)| slug(&path[at + 1..])));
    if FOLDER_PAGES.contains(&base_name(path)) {
        names.push(format!("/{}", path.rsplit_once('/').map_or("", |(folder, _)| folder)));
    }
    names
}

/// The names of the paths that `address` may mean in the document at `path`.
fn targets(address: &str, path: &str) -> Vec<String> {
    let target = percent_decode_str(address.split(['#', '?']).next().unwrap_or_default()).decode_utf8_lossy();
    if target.is_empty() || target.starts_with("//") || target.contains([':', '@']) {
        return Vec::new();
    }
    let folder: Vec<_> = path.split('/').take(path.matches('/').count()).collect();
    // The root of the site may be any folder above the file.
    let roots = if target.starts_with('/') { 0..=folder.len() } else { folder.len()..=folder.len() };
    roots.filter_map(|depth| resolve(&folder[..depth], &target)).collect()
}

/// None if `target` leads out of the project.
fn resolve(folder: &[&str], target: &str) -> Option<String> {
    let mut path = folder.to_vec();
    for name in target.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = path.pop()?,
            name => path.push(name),
        }
    }
    Some(format!("/{}", without_ending(&composed(&path.join("/")).to_lowercase())))
}
