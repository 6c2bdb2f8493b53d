//! Writes a document's text as Markdown, escaping only what would change its outline.

use crate::text;

/// A heading, or nothing if it has no words.
pub fn heading(level: usize, title: &str) -> String {
    match text::one_line(title) {
        title if title.is_empty() => title,
        title => format!("{} {title}\n\n", "#".repeat(level.clamp(1, 6))),
    }
}

/// `body` under a heading, or nothing if it is empty.
pub fn section(level: usize, title: &str, body: &str) -> String {
    if body.trim().is_empty() { String::new() } else { format!("{}{}\n\n", heading(level, title), body.trim_end()) }
}

/// A paragraph that keeps its line breaks, or nothing if it has no words.
pub fn paragraph(words: &str) -> String {
    let mut block = String::new();
    for line in words.lines().map(text::one_line).filter(|line| !line.is_empty()) {
        let rule = line.chars().all(|c| c == '-') || line.chars().all(|c| c == '=');
        let heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
        let opens = ["```", "~~~", "<!--", "<?", "<pre", "<script", "<style"].iter().any(|mark| line.starts_with(mark));
        block.extend([if rule || heading || opens { "\\" } else { "" }, &line, "\n"]);
    }
    if block.is_empty() { block } else { block + "\n" }
}

/// A paragraph after its number or bullet, as a heading if it has a `level`.
pub fn block(level: Option<usize>, label: &str, words: &str) -> String {
    match level {
        _ if words.trim().is_empty() => String::new(),
        Some(level) => heading(level, &format!("{} {words}", if label == "-" { "" } else { label })),
        None => paragraph(&format!("{label} {}", words.trim_start())),
    }
}

/// Where text stands against its line.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Script {
    #[default]
    Level,
    Raised,
    Lowered,
}

/// A line of text in which an exponent stays apart from its base: `10^6`, and never `106`.
#[derive(Default)]
pub struct Line {
    done: String,
    script: Script,
    /// What has been written in `script`. Editors cut such text into runs at will.
    shifted: String,
    /// Where in `done` the link that is being written starts, and its address.
    link: Option<(usize, String)>,
}

impl Line {
    pub fn push(&mut self, words: &str, script: Script) {
        if words.is_empty() {
            return;
        }
        if script != self.script {
            self.settle();
            self.script = script;
        }
        if script == Script::Level { &mut self.done } else { &mut self.shifted }.push_str(words);
    }

    /// Lets what follows lead to `address`, or with none ends the link.
    pub fn link(&mut self, address: Option<&str>) {
        if self.link.as_ref().map(|(_, own)| &**own) == address {
            return;
        }
        self.settle();
        if let Some((start, own)) = self.link.take() {
            let words = self.done.split_off(start);
            self.done += &link(&words, &own);
        }
        self.link = address.map(|address| (self.done.len(), address.into()));
    }

    pub fn finish(mut self) -> String {
        self.link(None);
        self.settle();
        self.done
    }

    fn settle(&mut self) {
        let words = std::mem::take(&mut self.shifted);
        let after_digit = self.done.ends_with(|c: char| c.is_ascii_digit());
        self.done += &match self.script {
            Script::Raised => raised(&words),
            // "CO2" is how people search for it.
            Script::Lowered if after_digit => marked('_', &words),
            _ => words,
        };
    }
}

/// `[words](address)`, unless the words are the address or that is a place in the same document.
pub fn link(words: &str, address: &str) -> String {
    let (core, address) = (words.trim(), address.trim());
    let is_shown = [address, address.trim_end_matches('/'), address.trim_start_matches("mailto:")].contains(&core);
    if core.is_empty() || address.is_empty() || address.starts_with('#') || is_shown {
        return words.into();
    }
    let (before, after) = (&words[..words.len() - words.trim_start().len()], &words[words.trim_end().len()..]);
    let mut address = address.replace(char::is_whitespace, "%20");
    if address.matches('(').count() != address.matches(')').count() {
        address = address.replace('(', "%28").replace(')', "%29");
    }
    format!("{before}[{core}]({address}){after}")
}

pub fn raised(words: &str) -> String {
    let ordinal = ["st", "nd", "rd", "th", "e", "er", "re", "ème", "o", "a"].contains(&words.trim());
    if ordinal || words.starts_with('[') { words.into() } else { marked('^', words) }
}

/// `^2`, or `^(n+1)` where the end would be unclear.
pub fn marked(mark: char, words: &str) -> String {
    let (core, after) = (words.trim(), &words[words.trim_end().len()..]);
    if core.contains(char::is_alphanumeric) { format!("{mark}{}{after}", grouped(core)) } else { words.into() }
}

/// A term of a formula, in brackets unless it is one number or name.
pub fn grouped(term: &str) -> String {
    let plain = term.trim_start_matches(['-', '−']).chars().all(|c| c.is_alphanumeric() || c == '.');
    if plain { term.into() } else { format!("({term})") }
}

/// The heading by which a slide is cited.
pub fn slide_heading(number: usize, hidden: bool, title: &str) -> String {
    let (hidden, colon) = (if hidden { " (hidden)" } else { "" }, if title.trim().is_empty() { "" } else { ":" });
    heading(2, &format!("Slide {number}{hidden}{colon} {title}"))
}

/// The heading by which a sheet is cited.
pub fn sheet_heading(name: &str, hidden: bool) -> String {
    heading(2, &format!("{name}{}", if hidden { " (hidden)" } else { "" }))
}

/// The text of sheets or slides, or nothing if it is only their names and numbers. A sheet's name has no colon.
pub fn unless_bare(text: String) -> String {
    let is_bare = text.lines().all(|line| line.is_empty() || (line.starts_with("## ") && !line.contains(':')));
    if is_bare { String::new() } else { text }
}
