//! Markdown from cards and documents, as HTML in which its writer controls no tag, attribute or request.

use beakr_sdk::flows::{citations, search::Terms};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream, html};
use url::Url;

use crate::{
    address::Addresses,
    evidence::{Evidence, web_address},
    page::Html,
};

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_WIKILINKS);

/// What a text is read against.
#[derive(Clone, Copy)]
pub struct Markdown<'a> {
    pub to: &'a Addresses,
    /// The path of the document that it is from, which its relative links start at.
    pub path: Option<&'a str>,
    /// The words to highlight.
    pub terms: Option<&'a Terms>,
    /// The numbered notes that its citation tokens become.
    pub notes: &'a [Evidence],
}

impl<'a> Markdown<'a> {
    pub fn new(to: &'a Addresses) -> Self {
        Self { to, path: None, terms: None, notes: &[] }
    }

    pub fn blocks(&self, text: &str) -> Html {
        written(self.events(text))
    }

    /// For the value of a row, which is meant letter for letter unless it has a link or code: `__init__` is not bold.
    pub fn value(&self, text: &str) -> Html {
        if ["[[", "](", "`"].iter().any(|sign| text.contains(sign)) { self.line(text) } else { self.plain(text) }
    }

    /// For words within a line. What would be a heading, a list or a rule on a line of its own, such as `# 1` or `-`, stays as it is.
    pub fn line(&self, text: &str) -> Html {
        match &self.events(text)[..] {
            [Event::Start(Tag::Paragraph), inner @ .., Event::End(TagEnd::Paragraph)] => written(inner.to_vec()),
            _ => self.plain(text),
        }
    }

    /// For text that is not Markdown.
    pub fn plain(&self, text: &str) -> Html {
        written(self.words(text))
    }

    fn events<'t>(&self, text: &'t str) -> Vec<Event<'t>> {
        // For each link or image that is open, whether it became a link.
        let (mut events, mut open) = (Vec::new(), Vec::<bool>::new());
        for event in TextMergeStream::new(Parser::new_ext(text, OPTIONS)) {
            match event {
                Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => events.extend(self.words(&words)),
                Event::Start(Tag::HtmlBlock) => events.push(markup("<pre>")),
                Event::End(TagEnd::HtmlBlock) => events.push(markup("</pre>")),
                // An image becomes a link to it, so that nothing is fetched until a person asks.
                Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
                    let target = self.target(link_type, &dest_url).filter(|_| !open.contains(&true));
                    open.push(target.is_some());
                    events.extend(target.map(|target| {
                        let (dest_url, title, id) = (target.into(), "".into(), "".into());
                        Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url, title, id })
                    }));
                }
                Event::End(TagEnd::Link | TagEnd::Image) => {
                    events.extend((open.pop() == Some(true)).then_some(Event::End(TagEnd::Link)));
                }
                // The first two levels are the screen's own.
                Event::Start(Tag::Heading { level, .. }) => {
                    events.push(markup(format!("<{}>", level.max(HeadingLevel::H3))))
                }
                Event::End(TagEnd::Heading(level)) => {
                    events.push(markup(format!("</{}>", level.max(HeadingLevel::H3))))
                }
                // Alignment would be a `style` attribute, which the content security policy forbids.
                Event::Start(Tag::Table(_)) => events.push(Event::Start(Tag::Table(Vec::new()))),
                other => events.push(other),
            }
        }
        events
    }

    /// Where a link leads, if that is a card, a document, a part of this screen, the web or a mailbox.
    fn target(&self, kind: LinkType, address: &str) -> Option<String> {
        match kind {
            LinkType::WikiLink { .. } => return Some(self.to.link(address).to_string()),
            LinkType::Email => return Some(format!("mailto:{address}")),
            _ => {}
        }
        if let Some(heading) = address.strip_prefix('#') {
            return Some(format!("#{}", anchor(&percent_decode_str(heading).decode_utf8_lossy())));
        }
        if let Ok(url) = Url::parse(address) {
            return if url.scheme() == "mailto" { Some(url.into()) } else { web_address(address) };
        }
        let mut document = Url::parse("document:/").ok()?;
        document.path_segments_mut().ok()?.clear().extend(self.path?.split('/'));
        let linked = document.join(address).ok().filter(|linked| !linked.has_host())?;
        let path = percent_decode_str(linked.path().trim_start_matches('/')).decode_utf8_lossy();
        Some(self.to.document(&path, None).to_string())
    }

    /// Text, with a note's number and marks for each token that has one.
    fn words(&self, text: &str) -> Vec<Event<'static>> {
        let (mut events, mut from) = (Vec::new(), 0);
        for token in citations::tokens(text) {
            let Some(note) = self.notes.iter().find(|note| Some(&*note.key) == token.key) else { continue };
            events.extend(self.highlighted(text[from..token.span.start].trim_end_matches(' ')));
            events.push(markup(format!(r##"<sup><a href="#note-{0}">{0}</a></sup>"##, note.number)));
            for mark in &note.marks {
                events.extend([markup(r#" <span class="mark">"#), Event::Text(mark.clone().into()), markup("</span>")]);
            }
            from = token.span.end;
        }
        events.extend(self.highlighted(&text[from..]));
        events
    }

    fn highlighted(&self, text: &str) -> Vec<Event<'static>> {
        let plain = |text: &str| Event::Text(text.to_owned().into());
        let Some(terms) = self.terms else { return vec![plain(text)] };
        let pieces = Terms::split(text).flat_map(|(word, rest)| match terms.matches(word) {
            true => vec![markup("<mark>"), plain(word), markup("</mark>"), plain(rest)],
            false => vec![plain(word), plain(rest)],
        });
        pieces.collect()
    }
}

/// The words of a summary, without its markup and tokens.
pub fn unmarked(text: &str) -> String {
    let text = citations::without_tokens(text);
    let words = Parser::new_ext(&text, OPTIONS).filter_map(|event| match event {
        Event::Text(words) | Event::Code(words) | Event::Html(words) | Event::InlineHtml(words) => Some(words),
        Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Item) => Some(" ".into()),
        _ => None,
    });
    words.fold(String::new(), |all, words| all + &words)
}

/// The id of a section's heading. After its prefix it is what GitHub would make, so a document's own links find it.
pub fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    format!("section-{}", String::from_iter(kept).to_lowercase().replace(' ', "-"))
}

fn markup(tags: impl Into<String>) -> Event<'static> {
    Event::InlineHtml(tags.into().into())
}

fn written(events: Vec<Event<'_>>) -> Html {
    let mut page = String::new();
    html::push_html(&mut page, events.into_iter());
    Html(page)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        Markdown { path: Some("docs/my #1/a.md"), ..Markdown::new(&Addresses::of("P")) }.line(text).0
    }

    #[test]
    fn a_link_leads_only_where_it_is_safe_to_go() {
        for address in ["javascript:alert(1)", "JaVa&#9;script:x", "data:text/html,x", "file:///etc", "//example.com/a"]
        {
            assert_eq!(shown(&format!("[a]({address}) ![b]({address})")), "a b", "{address}");
        }
        assert_eq!(shown("![a](https://example.com/a.png)"), r#"<a href="https://example.com/a.png">a</a>"#);
        assert_eq!(shown("[![a](http://a.test/)](http://b.test/)"), r#"<a href="http://b.test/">a</a>"#);
        assert_eq!(shown("[a](../b%20c.md#top)"), r#"<a href="/p/P/document?name=docs%2Fb%20c%2Emd">a</a>"#);
        assert_eq!(shown("[a](b.md)"), r#"<a href="/p/P/document?name=docs%2Fmy%20%231%2Fb%2Emd">a</a>"#);
        assert_eq!(shown("[[javascript:x|a]]"), r#"<a href="/p/P/link?to=javascript%3Ax">a</a>"#);
        assert_eq!(shown("[a](#Read-cards)"), r##"<a href="#section-read-cards">a</a>"##);
    }

    #[test]
    fn a_cell_loses_none_of_its_characters() {
        for cell in ["# 1", "-", "1. of 3", "---", "[a]: b", "+ 5"] {
            assert_eq!(shown(cell), cell);
        }
        assert_eq!(shown("> 5 <b>"), "&gt; 5 &lt;b&gt;");
        for value in ["__init__.py", "2*3*4", r"\\host\.cache"] {
            assert_eq!(Markdown::new(&Addresses::of("P")).value(value).0, value);
        }
    }
}
