//! Reads a web page as Markdown.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use encoding_rs::Encoding;
use htmd::{
    Element, HtmlToMarkdown,
    element_handler::{Context, HandlerResult, Handlers},
    node::Node,
};
use regex::{Captures, Regex};

use crate::{
    encoding, markdown,
    problem::{Problem, Result},
    symbols::Font,
    table::Table,
    text::patterns,
};

const MAX_DEPTH: usize = 2000;
const VOID: &str = "area base br col embed hr img input link meta source track wbr";

patterns! {
    CHARSET = r#"(?i-u)<(?:meta|\?xml)[ -=?-~\s]*?(?:charset|encoding)\s*=\s*["']?([\w.:-]+)"#;
    SELF_CLOSED = r"<([a-z][a-z0-9]*)(\s[^<>]*)?/>";
    ESCAPE = r"\\([\\&_*\[\]])|(`+[^`]*`+)";
}

/// Whether Markdown has a letter or digit outside the addresses of its pictures.
pub fn has_words(markdown: &str) -> bool {
    let mut pieces = markdown.split("![](");
    let first = pieces.next().into_iter();
    let mut outside = first.chain(pieces.map(|rest| rest.split_once(')').map_or(rest, |(_, after)| after)));
    outside.any(|words| words.contains(char::is_alphanumeric))
}

/// The source of a page, in the encoding that it declares.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let top = String::from_utf8_lossy(&bytes[..bytes.len().min(16 << 10)]);
    let declared = CHARSET.captures(&top).and_then(|found| Encoding::for_label_no_replacement(found[1].as_bytes()));
    encoding::decode(bytes, declared.map(Encoding::output_encoding))
}

/// The page without the escapes that would stop a grep for `snake_case` from matching its prose.
pub fn read(source: &str) -> Result<String> {
    convert(source, true)
}

/// The same with what surrounds `<main>`, which in a mail is a reply or a warning.
pub fn read_all(source: &str) -> Result<String> {
    convert(source, false)
}

fn convert(source: &str, only_main: bool) -> Result<String> {
    // XHTML may close any element in its opening tag. To an HTML parser, `<title/>` would swallow the page.
    let source =
        SELF_CLOSED.replace_all(source, |tag: &Captures<'_>| match VOID.split(' ').any(|void| *void == tag[1]) {
            true => tag[0].to_owned(),
            false => format!("{}></{}>", &tag[0][..tag[0].len() - 2], &tag[1]),
        });
    let refused = Arc::new(OnceLock::new());
    let refusal = refused.clone();
    let converter = HtmlToMarkdown::builder()
        .skip_tags(vec![
            "head",
            "script",
            "style",
            "nav",
            "svg",
            "template",
            "annotation",
            "annotation-xml",
            "rp",
            "rt",
        ])
        .add_handler(
            vec!["body"],
            move |handlers: &dyn Handlers, element: &Element| {
                if only_main { body(handlers, element) } else { handlers.fallback(element) }
            },
        )
        .add_handler(vec!["img", "a"], without_inline_data)
        .add_handler(vec!["font", "span"], signs)
        .add_handler(vec!["sup", "sub", "msup", "msub", "mfrac", "msqrt"], formula)
        .add_handler(vec!["table"], move |handlers: &dyn Handlers, element: &Element| {
            let written = table(handlers, element.node).map_err(|problem| refusal.set(problem)).ok()?;
            Some(HandlerResult::from(format!("\n\n{written}\n\n")))
        })
        .build();
    // Parsing takes time by the square of the depth, so ever longer beginnings are checked before the whole.
    let mut length = 16 << 10;
    let tree = loop {
        let tree = converter.html_to_tree(&source[..source.floor_char_boundary(length)]).map_err(Problem::damaged)?;
        check_depth(tree.root())?;
        if length >= source.len() {
            break tree;
        }
        length *= 8;
    };
    let markdown = converter.convert(tree).map_err(Problem::damaged)?;
    drop(converter);
    match Arc::into_inner(refused).and_then(OnceLock::into_inner) {
        Some(problem) => Err(problem),
        None => Ok(ESCAPE.replace_all(&markdown, "$1$2").into()),
    }
}

fn check_depth(root: Node<'_>) -> Result<()> {
    let mut left = vec![(root, 0)];
    while let Some((node, depth)) = left.pop() {
        if depth > MAX_DEPTH {
            return Err(Problem::too_large(format!("its HTML is nested more than {MAX_DEPTH} deep")));
        }
        left.extend(node.next_sibling().map(|next| (next, depth)));
        left.extend(node.first_child().map(|child| (child, depth + 1)));
    }
    Ok(())
}

/// What surrounds `<main>` is the same on every page of a site, and would hide how each one opens.
fn body(handlers: &dyn Handlers, body: &Element) -> Option<HandlerResult> {
    fn main_content(handlers: &dyn Handlers, node: &Node<'_>) -> String {
        match node.tag_name() {
            Some("main") => handlers.walk_children_content(node, Context::BLOCK) + "\n\n",
            _ => node.children().iter().map(|child| main_content(handlers, &child)).collect(),
        }
    }
    let main = main_content(handlers, body.node);
    if main.trim().is_empty() { handlers.fallback(body) } else { Some(main.into()) }
}

/// A `data:` address holds a whole file, which is no text.
fn without_inline_data(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let address = element.node.attr("src").or(element.node.attr("href"));
    if !address
        .is_some_and(|address| address.trim_start().get(..5).is_some_and(|start| start.eq_ignore_ascii_case("data:")))
    {
        return handlers.fallback(element);
    }
    let described = element.node.attr("alt").map(|alt| format!(" {alt} "));
    Some(described.unwrap_or_else(|| handlers.walk_children_content(element.node, element.context)).into())
}

/// Outlook writes a smiling face as a `J` in Wingdings.
fn signs(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let styled = element.node.attr("style").and_then(|style| Some(style.split_once("font-family:")?.1.to_owned()));
    let family = styled.or(element.node.attr("face").map(|face| face.to_string())).unwrap_or_default();
    let font = Font::named(family.split([',', ';']).next().unwrap_or_default());
    match element.node.first_child().filter(|only| font.has_signs() && only.next_sibling().is_none()) {
        Some(only) if only.tag_name().is_none() => Some(font.read(&only.text()?).into()),
        _ => handlers.fallback(element),
    }
}

fn formula(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let inside = |node: &Node<'_>| handlers.walk_children_content(node, Context::INLINE);
    let terms = || {
        let children = element.node.children();
        let mut terms = children
            .iter()
            .filter(|child| child.tag_name().is_some())
            .filter_map(|child| handlers.handle(&child, Context::INLINE));
        [(); 2].map(|()| terms.next().map(|term| term.content.trim().to_owned()).unwrap_or_default())
    };
    let after_digit = || {
        element
            .node
            .prev_sibling()
            .is_some_and(|before| before.text().is_some_and(|text| text.ends_with(char::is_numeric)))
    };
    Some(HandlerResult::from(match element.tag {
        "sup" => markdown::raised(&inside(element.node)),
        "sub" if after_digit() => markdown::marked('_', &inside(element.node)),
        "sub" => inside(element.node),
        "msqrt" => format!("√({})", inside(element.node).trim()),
        "mfrac" => terms().map(|term| markdown::grouped(&term)).join("/"),
        script => {
            let [base, shifted] = terms();
            base + &markdown::marked(if script == "msup" { '^' } else { '_' }, &shifted)
        }
    }))
}

fn table(handlers: &dyn Handlers, node: &Node<'_>) -> Result<String> {
    let content = |node: &Node<'_>| handlers.walk_children_content(node, Context::BLOCK);
    let caption: String = children(node, &["caption"]).map(|caption| content(&caption) + "\n\n").collect();
    let groups = ["thead", "tbody", "tfoot"].into_iter().flat_map(|name| Vec::from_iter(children(node, &[name])));
    let groups: Vec<Vec<_>> = groups.map(|group| children(&group, &["tr"]).collect()).collect();
    let cells = || groups.iter().flatten().flat_map(|row| children(row, &["td", "th"]));
    // A table that lays out a page holds headings or other tables, and has no header of its own.
    let structure = |node: &Node<'_>| matches!(node.tag_name(), Some("table" | "h1" | "h2" | "h3" | "pre"));
    let lays_out =
        cells().all(|cell| cell.tag_name() == Some("td")) && cells().any(|cell| cell.find(structure).is_some());
    if lays_out || node.attr("role").is_some_and(|role| role == "presentation") {
        return Ok(cells().fold(caption, |page, cell| page + &content(&cell) + "\n\n"));
    }
    let (mut table, mut row) = (Table::default(), 0);
    for group in &groups {
        // For each column, the first row that no cell above reaches down to.
        let (mut free_from, end) = (HashMap::new(), row + group.len());
        for cells in group {
            let mut column = 0;
            for cell in children(cells, &["td", "th"]) {
                while free_from.get(&column).is_some_and(|free| *free > row) {
                    column += 1;
                }
                let span = |name| cell.attr(name).and_then(|span| span.trim().parse::<usize>().ok()).unwrap_or(1);
                let rows = Some(span("rowspan")).filter(|rows| (1..end - row).contains(rows)).unwrap_or(end - row);
                let columns = span("colspan").clamp(1, 1000);
                table.put_blocks((row, column), &content(&cell));
                table.merge((row, column), (rows, columns))?;
                if rows > 1 {
                    free_from.extend((column..column + columns).map(|column| (column, row + rows)));
                }
                column += columns;
            }
            row += 1;
        }
    }
    Ok(caption + &table.markdown()?)
}

fn children<'a>(node: &Node<'a>, names: &[&str]) -> impl Iterator<Item = Node<'a>> {
    let all = std::iter::successors(node.first_child(), Node::next_sibling);
    all.filter(|child| child.tag_name().is_some_and(|name| names.contains(&name)))
}
