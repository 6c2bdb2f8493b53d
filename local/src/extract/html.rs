//! Reads a web page as Markdown.

use htmd::{
    Element, HtmlToMarkdown,
    element_handler::{Context, Handlers},
    node::Node,
};

use super::Problem;

/// The page without the escapes that would stop a grep for `snake_case` from matching its prose.
pub fn read(source: &str) -> Result<String, Problem> {
    // What surrounds `<main>` is the same on every page of a site, and would hide how each one opens.
    let body = |handlers: &dyn Handlers, body: &Element| {
        let main = main_content(handlers, body.node);
        if main.trim().is_empty() { handlers.fallback(body) } else { Some(main.into()) }
    };
    let converter = HtmlToMarkdown::builder().skip_tags(vec!["head", "script", "style", "nav", "svg"]);
    let markdown = converter.add_handler(vec!["body"], body).build().convert(source).map_err(Problem::damaged)?;
    let escape = regex::Regex::new(r"\\([\\&_*\[\]])|(`+[^`]*`+)").map_err(Problem::damaged)?;
    Ok(escape.replace_all(&markdown, "$1$2").into())
}

fn main_content(handlers: &dyn Handlers, node: &Node<'_>) -> String {
    match node.tag_name() {
        Some("main") => handlers.walk_children_content(node, Context::BLOCK) + "\n\n",
        _ => node.children().iter().map(|child| main_content(handlers, &child)).collect(),
    }
}
