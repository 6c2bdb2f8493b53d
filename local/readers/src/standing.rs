//! Whether a document says that it still holds: by its front matter, or as a decision record does by its status.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{outline::front_matter_block, text::patterns};

/// A status is looked for this far into a text.
const READ_BYTES: usize = 64 << 10;
/// The most that a document may name of each kind.
const MOST_NAMES: usize = 50;
/// This many states with no date or link are a list of those that there are, and no history.
const LISTED_STATES: usize = 3;

patterns! {
    MAY_TELL = r"(?i-u)status|super[sc]ed|replace[sd]|obsolete|deprecated";
    FIELD = r#"(?i)^[^\pL\pN]*(status|date|alias(?:es)?|deprecated|super[sc]ede[sd](?:[ _-]?by)?|replace(?:s|d[ _-]?by)|obsolete(?:s|d[ _-]?by))["']?\s*[:=：]\s*(.*)"#;
    CLAUSE = r"(?ix) (?: ^\PL* | [,;.(:>→—–-]\s* | \b(?:and|but|now|then|later)\s+ )
        (?: this\s+(?:(?:adr|decision|record|document|page|policy|proposal|rfc)\s+)* (?:(?:is|was|has\s+been)\s+)? (?:now\s+)? )?
        (super[sc]ede[sd]|replace[sd]|obsolete[sd]?|deprecated|retired|rejected|proposed|draft|accepted|approved)\b";
    SUCCESSOR = r"(?i)^[\W\d]*(?:(?:on|in)\s+[^\[]{4,20}?\s+)?(?:by|with|in favou?r of|see)\b:?(.*)";
    CIRCUMSTANCE = r"(?i)^\s*(?:after|and|as|at|because|but|by|due|for|from|in|now|on|see|since|with)\b";
    IN_PART = r"(?i)\b(?:in part|partly|partially|parts? of|sections? \S+ of)\b";
    LINK = r"\[\[([^\]|#]+)[^\]]*\]\]|\[([^\[\]]*)\]\(([^)]*)\)";
    SEPARATOR = r"[,;]|\s(?:and|&)\s";
    IS_SET = r"(?i)^\W*(?:true|yes|since|\d)";
    DAY = r"\d{4}-\d\d-\d\d";
}

/// What a document says of its own state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Status {
    /// It holds, or says nothing.
    #[default]
    Current,
    /// It does not hold yet, and so replaces nothing.
    Proposed,
    /// It never held.
    Rejected,
    /// It should no longer be followed.
    Deprecated,
    /// Another has taken its place.
    Superseded,
}

/// Another document, as this one names it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    /// Such as `ADR-7`, a title or a file's name.
    pub words: String,
    /// Where they link to; empty if they do not.
    pub address: String,
}

/// What a document says of its place among others.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Standing {
    /// Its state.
    pub status: Status,
    /// What took its place.
    pub superseded_by: Vec<Mention>,
    /// What it takes the place of.
    pub supersedes: Vec<Mention>,
    /// Its day, as `2026-05-04`.
    pub date: Option<String>,
    /// Its other names.
    pub aliases: Vec<String>,
}

impl Standing {
    /// Reads the front matter, the fields under the title, and a section that is headed `Status`.
    pub fn of(source: &str) -> Self {
        let (mut standing, matter) = (Self::default(), front_matter_block(source).unwrap_or_default());
        let body = &source[matter.len()..source.floor_char_boundary(READ_BYTES)];
        if MAY_TELL.is_match(body) {
            standing.read_body(body);
        }
        // By lines, since `superseded_by: [ADR-7](7.md)` is common and is no YAML, and `0010` is no octal number.
        let mut fields = Vec::<String>::new();
        for line in matter.lines().skip(1).filter(|line| !line.starts_with(['#', '+']) && !line.starts_with("---")) {
            let line = line.split_once(" # ").map_or(line, |(line, _comment)| line);
            // TOML need not indent the items of a list, and often indents the keys of a table.
            let goes_on = if matter.starts_with('+') {
                !line.contains('=') && !line.starts_with('[')
            } else {
                line.starts_with([' ', '\t', '-'])
            };
            match fields.last_mut().filter(|_| goes_on) {
                Some(field) => {
                    field.push_str(&line.trim().strip_prefix("- ").map_or(line.into(), |it| format!(",{it}")))
                }
                None => fields.push(line.into()),
            }
        }
        for field in fields.iter().filter_map(|field| FIELD.captures(field)) {
            match field[1].to_lowercase().starts_with("alias") {
                true => standing.aliases.extend(mentions(&field[2]).into_iter().map(|alias| alias.words)),
                false => standing.read_field(&field[1], &field[2]),
            }
        }
        if !standing.superseded_by.is_empty() && standing.status != Status::Deprecated {
            standing.status = Status::Superseded;
        }
        standing.superseded_by.truncate(MOST_NAMES);
        standing.supersedes.truncate(MOST_NAMES);
        standing
    }

    /// Whether it says that this document, or another, does not hold.
    pub fn tells(&self) -> bool {
        self.status != Status::Current || !self.supersedes.is_empty()
    }

    fn read_body(&mut self, body: &str) {
        let sections = sections(body);
        let is_status =
            |heading: &str| heading.trim_matches(|c: char| !c.is_alphabetic()).eq_ignore_ascii_case("status");
        let states = |line: &&String| FIELD.captures(line).is_some_and(|field| is_status(&field[1]));
        let stated = |it: &Section| usize::from(is_status(&it.heading)).max(it.lines.iter().filter(states).count());
        // A log of decisions, or a list of features, has a status for each and none of its own.
        if sections.iter().map(stated).sum::<usize>() > 1 {
            return;
        }
        for (at, Section { heading, level, lines }) in sections.iter().enumerate() {
            let is_top = at == 0 || (at == 1 && (*level == 1 || sections[0].lines.is_empty()));
            let is_own = *level <= 2 || at <= 2;
            if is_own && is_status(heading) {
                // A manual may list the states that an order or a request can be in.
                let is_term =
                    |line: &&String| CLAUSE.is_match(line) && !line.contains(|c: char| c.is_numeric() || c == '[');
                if lines.iter().filter(is_term).count() < LISTED_STATES {
                    lines.iter().for_each(|line| self.read_line(line, true));
                }
            } else if is_top || (is_own && ["metadata", "links"].contains(&&*heading.trim().to_lowercase())) {
                lines.iter().for_each(|line| self.read_line(line, false));
            }
            if is_own && states(&heading) {
                self.read_line(heading, false);
            }
        }
    }

    fn read_line(&mut self, line: &str, is_status: bool) {
        if let Some(field) = FIELD.captures(line) {
            // Under a title, it may speak of some option below.
            if is_status || !field[1].eq_ignore_ascii_case("deprecated") {
                self.read_field(&field[1], &field[2]);
            }
        } else if let Some(clause) = CLAUSE.captures(line).filter(|clause| clause.get_match().start() == 0) {
            // Elsewhere, "Replaces the cache" and "Rejected requests" are prose.
            let (is_about_itself, word) = (clause[0].to_lowercase().contains("this "), clause[1].to_lowercase());
            if is_status || word.starts_with("super") || (is_about_itself && word != "replaces") {
                self.read_status(line);
            }
        }
    }

    fn read_field(&mut self, name: &str, value: &str) {
        match &*name.to_lowercase() {
            "status" => self.read_status(value),
            "date" => self.date = DAY.find(value).map(|day| day.as_str().into()),
            name if name.starts_with("alias") || IN_PART.is_match(value) => {}
            name if name.ends_with("by") => self.superseded_by.extend(mentions(value)),
            name if name.ends_with('s') => self.supersedes.extend(mentions(value)),
            // In "Deprecated: the old flags" it is not the document that is.
            "deprecated" if !IS_SET.is_match(value) => {}
            name if !is_blank(value) => self.read_status(&format!("{name}: {value}")),
            _ => {}
        }
    }

    /// Of several states the last counts, as in "Accepted, superseded by ADR-7".
    fn read_status(&mut self, status: &str) {
        // The title in a link may hold any word.
        let masked = LINK.replace_all(status, |link: &regex::Captures<'_>| "x".repeat(link[0].len()));
        let is_template = masked.contains(['|', '/', ',']) && {
            let lower = masked.to_lowercase();
            ["proposed", "accepted", "deprecated"].iter().all(|state| lower.contains(state))
        };
        if is_template || CLAUSE.find(&masked).is_none_or(|first| first.start() > 0) {
            return;
        }
        let clauses: Vec<_> = CLAUSE.captures_iter(&masked).collect();
        for (at, clause) in clauses.iter().enumerate() {
            let end = clauses.get(at + 1).map_or(status.len(), |next| next.get_match().start());
            let (word, rest) = (clause[1].to_lowercase(), &status[clause.get_match().end()..end]);
            // "Rejected requests are logged" states nothing.
            let goes_on = rest.trim_start().starts_with(char::is_alphabetic) && !CIRCUMSTANCE.is_match(rest);
            self.status = match &*word {
                _ if IN_PART.is_match(rest) => continue,
                "supersedes" | "supercedes" | "replaces" | "obsoletes" => {
                    self.supersedes.extend(mentions(rest));
                    continue;
                }
                "proposed" | "draft" if at == 0 => Status::Proposed,
                _ if goes_on => continue,
                "accepted" | "approved" => Status::Current,
                "proposed" | "draft" => Status::Proposed,
                "rejected" => Status::Rejected,
                "deprecated" | "retired" | "obsolete" => Status::Deprecated,
                _ => Status::Superseded,
            };
            // "Deprecated by the board" names no successor.
            let named = SUCCESSOR.captures(rest).map(|by| mentions(&by[1])).unwrap_or_default().into_iter();
            self.superseded_by.extend(named.filter(|named| match self.status {
                Status::Deprecated => !named.address.is_empty() || named.words.contains(char::is_numeric),
                status => status == Status::Superseded,
            }));
        }
    }
}

/// Whether it is what people write in a field that does not apply.
fn is_blank(value: &str) -> bool {
    let word = value.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    ["", "null", "nil", "none", "nothing", "n/a", "na", "no", "false", "tbd", "not applicable"].contains(&&*word)
        || value.trim_start_matches(['"', '\'', ' ']).starts_with(['{', '<', '('])
        || ["xxx", "nnn"].iter().any(|blank| word.contains(blank))
}

/// The links in `value` or, if it has none, the items of the list that it is.
fn mentions(value: &str) -> Vec<Mention> {
    let linked = LINK.captures_iter(value).map(|link| {
        let part = |at| link.get(at).map_or("", |part| part.as_str().trim());
        Mention { words: [part(1), part(2)].concat(), address: part(3).into() }
    });
    let mut found: Vec<_> = linked.collect();
    if found.is_empty() && !value.trim_start().starts_with(['{', '<']) {
        let items = SEPARATOR.split(value).map(|item| item.trim_matches([' ', '\t', '[', ']', '"', '\'', ':']));
        found.extend(items.map(|item| Mention { words: item.trim_end_matches('.').into(), address: String::new() }));
    }
    found.retain(|mention| !is_blank(&mention.words));
    found.truncate(MOST_NAMES);
    found
}

#[derive(Default)]
struct Section {
    heading: String,
    level: usize,
    lines: Vec<String>,
}

/// Plain lines, with links as `[words](address)` and a row as `cell: cell`. Code and what is struck out are left out.
fn sections(markdown: &str) -> Vec<Section> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_WIKILINKS;
    let (mut done, mut open, mut line) = (Vec::new(), Section::default(), String::new());
    let (mut is_hidden, mut link_end) = (false, String::new());
    let end_line = |line: &mut String, open: &mut Section| {
        let ended = std::mem::take(line).trim_end_matches([':', ' ']).trim().to_owned();
        // "Superseded by" may have its links on the next lines.
        let leads = |last: &&mut String| {
            let is_item = ended.starts_with('[') || (ended.len() < 12 && ended.contains(char::is_numeric));
            let verb = last.split('[').next().unwrap_or_default().trim_end().to_lowercase();
            is_item && ["ded by", "sedes"].iter().any(|end| verb.ends_with(end))
        };
        match open.lines.last_mut().filter(leads) {
            Some(last) => *last += &format!(" {ended}"),
            None => open.lines.extend(Some(ended).filter(|ended| !ended.is_empty())),
        }
    };
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Strikethrough) | Event::TaskListMarker(false) => is_hidden = true,
            Event::End(TagEnd::CodeBlock | TagEnd::Strikethrough) => is_hidden = false,
            Event::End(TagEnd::Item) if is_hidden => is_hidden = false,
            _ if is_hidden => {}
            Event::Start(Tag::Heading { level, .. }) => {
                done.push(std::mem::replace(&mut open, Section { level: level as usize, ..Section::default() }));
            }
            Event::End(TagEnd::Heading(_)) => open.heading = std::mem::take(&mut line),
            Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                let ending = if matches!(link_type, LinkType::WikiLink { .. }) { ".md" } else { "" };
                link_end = format!("]({dest_url}{})", if dest_url.contains('.') { "" } else { ending });
                line.push('[');
            }
            Event::End(TagEnd::Link) => line.push_str(&link_end),
            Event::Text(words) | Event::Code(words) => line.push_str(&words),
            Event::End(TagEnd::TableCell) => line.push_str(": "),
            Event::SoftBreak
            | Event::HardBreak
            | Event::Start(Tag::List(_))
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableRow | TagEnd::TableHead) => {
                end_line(&mut line, &mut open);
            }
            Event::InlineHtml(tag) if tag.starts_with("<br") => end_line(&mut line, &mut open),
            _ => {}
        }
    }
    done.push(open);
    done
}
