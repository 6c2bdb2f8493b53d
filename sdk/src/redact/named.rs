//! Finds secrets by the name that code, config, SQL, a command or a sentence gives them.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{
    name,
    value::{self, Kind},
};

/// How far after a name its value may start, and how much of that is judged. It keeps the work linear.
const REACH: usize = 400;
const LONGEST_NAME: usize = 100;

/// What every secret's name has in it.
const STEMS: &str = "(?i-u)pass|pw|psw|psk|secret|token|cred|key|auth|bearer|jwt|pat|sas|salt|pepper|seed|cookie\
    |sessionid|pin|otp|mnemonic|phrase";

/// How sure it is that what follows is the name's value.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// It is, with quotes or without.
    Gives,
    /// It is if it has quotes.
    Quotes,
    /// It is if it has quotes, or could not be a word of the sentence.
    Says,
    /// It is only if it could not be a word, whatever its quotes.
    Precedes,
}

/// What stands between a name and its value. `END` is what may close a name, `Q` a quote, and `GAP` white space.
const LINKS: &[(Link, &str)] = &[
    // Kubernetes, .NET, CloudFormation and the like, where the name is itself a value.
    (Link::Gives, r"END,?GAP(?:--|Parameter)?Q?(?i-u:value|content)Q?(?: *[:=] *| +)"),
    (Link::Gives, r"</(?:key|name|[a-z]+-name)>GAP<(?:string|value|[a-z]+-value)>"),
    (Link::Quotes, r"Q *\{[^{}]{0,200}?(?:default|value) *= *"),
    // An element, with the name as its own or as an attribute.
    (Link::Gives, r#"Q?(?: +[a-zA-Z:]+="[^"<>]*")*>GAP(?:<!\[CDATA\[|<value>)?"#),
    // A declaration with a type.
    (Link::Quotes, r"(?:\??: *[A-Za-z&][A-Za-z0-9&'<>\[\]|.?! ]{0,30}| +(?:string|\[\]byte)|\[[0-9]*\]) *= *"),
    // A value on the next line, as YAML and formatters leave it.
    (Link::Gives, r": *[|>][+-]?\r?\nGAP"),
    (Link::Gives, r": +(?:&|!!?)[A-Za-z_]+ +"),
    (Link::Precedes, r"END *[:=] *[(\[]?\r?\nGAP(?:- +)?"),
    (Link::Quotes, r"END *(?:[!=]==?|\|\||\?\?|or |\?:) *"),
    (Link::Gives, r"END[ \t]*(?::[=-]|=>|<-|(?:\?|\|\|)?=|:|：)(?:\*\*)?[ \t]*"),
    // `setenv("NAME", "value")` and `setPassword("value")`.
    (Link::Says, r"Q *,GAP(?:default *= *)?"),
    (Link::Quotes, r"\( *"),
    (Link::Precedes, r"END *\| *"),
    (Link::Says, r"END(?: +(?:for|of|to|on|in)(?: +[A-Za-z0-9.@_'-]+){1,4}?)?(?: +(?:is|was|to|now))+:? +"),
    (Link::Precedes, r"END +(?:for|of|to|on|in)(?: +[A-Za-z0-9.@_':/-]+){1,4}?: +"),
    (Link::Says, r"[ \t]+(?:(?:--body|-b|-|->|→) +)?"),
];

/// What may stand before the quote of a literal: `SecretStr(`, `[`, `b`, `@`.
const OPENING: &str = r#"^(?:(?:new +)?(?:[A-Za-z_.:]*(?:Secret[A-Za-z]*|Some|String|from|new|of|[Ss]tr|byte|Password)|\[\]byte)(?:::[a-z]+)?\(|\[ *)*(?:[bBrRuUfLNE@]|r#)?("""|'''|\\*["']|[`“‘])"#;

/// Words with a space between them, up to the first punctuation that ends one.
const WORDS: &str = r"^(?:[!@$%^*+~]?WORD)(?: +WORD)+";

struct Rules {
    words: Regex,
    stems: Regex,
    links: Vec<(Link, Regex)>,
    opening: Regex,
}

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let compile = |rule: &str| Regex::new(rule).expect("a valid pattern");
    let expand = |rule: &str| {
        let rule = rule.replace("END", r"(?:Q|`|\*\*)?[\])]?").replace("GAP", r"(?:[ \t\r\n]|\\[nr])*");
        format!("^(?:{})", rule.replace('Q', r#"(?:\\*["'])"#))
    };
    let links = LINKS.iter().map(|(link, rule)| (*link, compile(&expand(rule)))).collect();
    let words =
        compile(&WORDS.replace("WORD", r"[A-Za-z0-9[^\x00-\x7F\s，。]](?:[.'’]?[^\s.,;:=<>(){}\[\]|'’`\x22\\，。])*"));
    Rules { words, stems: compile(STEMS), links, opening: compile(OPENING) }
});

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let (mut secrets, mut at) = (Vec::new(), 0);
    while let Some(stem) = RULES.stems.find_at(text, at) {
        let start = text[at..stem.start()].trim_end_matches(in_name).len() + at;
        at = text.len() - text[stem.end()..].trim_start_matches(in_name).len();
        // The `n` of a line end that is written out, as in pasted JSON, is no part of the name.
        let start = start + usize::from(text[..start].ends_with('\\') && start < stem.start());
        if at - start <= LONGEST_NAME
            && let Some(secret) = Named::at(text, start..at).and_then(|named| named.secret())
        {
            at = secret.end;
            secrets.push(secret);
        }
    }
    secrets
}

/// A secret's name, in its text.
struct Named<'a> {
    text: &'a str,
    name: &'a str,
    before: &'a str,
    end: usize,
    kind: Kind,
    /// It is the name of something that has several words.
    is_phrase: bool,
}

impl<'a> Named<'a> {
    fn at(text: &'a str, place: Range<usize>) -> Option<Self> {
        let (before, name) = (&text[..place.start], &text[place.clone()]);
        let last_word = before.strip_suffix(' ').map(|rest| &rest[rest.trim_end_matches(char::is_alphabetic).len()..]);
        // In a sentence or a heading, "API key" is two words.
        let kind = match last_word.filter(|_| value::is_among("key phrase", name)) {
            Some(word) => name::kind(&format!("{word} {name}").to_lowercase()),
            None => name::kind(name),
        }?;
        let is_phrase = ["phrase", "mnemonic"].iter().any(|word| name.to_lowercase().contains(word));
        (!name.ends_with('.')).then_some(Self { text, name, before, end: place.end, kind, is_phrase })
    }

    fn secret(&self) -> Option<Range<usize>> {
        let after = self.window(self.end);
        RULES.links.iter().find_map(|(link, rule)| {
            let between = rule.find(after)?.as_str();
            self.value(*link, between, self.end + between.len())
        })
    }

    fn window(&self, start: usize) -> &'a str {
        &self.text[start..self.text.floor_char_boundary(start + REACH)]
    }

    fn value(&self, link: Link, between: &str, start: usize) -> Option<Range<usize>> {
        let (is_flag, is_spaced) = (self.name.starts_with('-'), between.trim().is_empty());
        // One name in a list of names is followed by the next, and a function that reads a secret is given its name.
        let is_call = between.starts_with('(');
        let is_listed = between.trim_start_matches(['\\', '"', '\'']).starts_with(',') && link == Link::Says;
        if is_listed && !self.before.trim_end_matches(['\\', '"', '\'']).trim_end().ends_with('(')
            || is_call && !self.is_setter()
        {
            return self.quoted(start).filter(|found| value::looks_random(&self.text[found.clone()]) && is_call);
        }
        if let Some(found) = self.quoted(start) {
            let literal = &self.text[found.clone()];
            let is_sentence = link == Link::Says && !is_flag && self.kind != Kind::Password && !self.is_variable();
            let is_secret =
                match link == Link::Precedes || is_sentence || self.text[..found.start].ends_with('`') && is_spaced {
                    true => value::stands_out(self.kind, literal),
                    false => {
                        let words: Vec<_> = literal.split(' ').collect();
                        let is_phrase = self.is_phrase && !literal.to_lowercase().contains("phrase");
                        value::is_literal_secret(self.kind, literal)
                            || is_phrase && !value::is_placeholder(literal) && value::phrase_length(&words, true) > 0
                    }
                };
            return is_secret.then_some(found);
        }
        if between.ends_with('>') && !between.ends_with("=>") || between.contains(">\n") || between.ends_with("CDATA[")
        {
            return self.element(start);
        }
        if let Some(phrase) = self.phrase(link, between, start) {
            return Some(phrase);
        }
        let found = self.bare(between, start);
        let word = &self.text[found.start..self.text.floor_char_boundary(found.end.min(start + REACH))];
        let is_setting = between == "=" && (self.is_variable() || is_flag || self.before.ends_with(';'));
        let is_plain = || {
            value::is_plain_secret(word.trim_start_matches(['!', '#', '%', '^', '+', '~'])) && self.ends_line(found.end)
        };
        let is_secret = match link {
            Link::Gives if is_setting && !word.starts_with('=') => value::is_literal_secret(self.kind, word),
            Link::Gives => {
                value::is_bare_secret(self.kind, word) || self.kind == Kind::Secret && self.starts_line() && is_plain()
            }
            Link::Says if self.kind == Kind::Password && between.ends_with(" is ") && is_plain() => true,
            Link::Says if is_spaced && self.is_directive() && !word.starts_with('-') => {
                value::is_bare_secret(self.kind, word) && (is_flag || self.ends_line(found.end))
                    || value::stands_out(self.kind, word)
            }
            Link::Says if is_spaced && value::is_among("pw pwd", self.name) => false,
            Link::Says | Link::Precedes => !is_listed && value::stands_out(self.kind, word),
            Link::Quotes => false,
        };
        is_secret.then(|| self.whole(found))
    }

    /// A password of several words with no quotes. It runs to the end of its line or sentence.
    fn phrase(&self, link: Link, between: &str, start: usize) -> Option<Range<usize>> {
        let is_given = match link {
            Link::Gives => true,
            Link::Says => !between.trim().is_empty() && !between.contains(','),
            Link::Precedes => self.is_phrase && !between.contains('\n'),
            Link::Quotes => false,
        };
        let is_field = link == Link::Gives && between.contains(':') && self.starts_line();
        let is_password = self.kind == Kind::Password;
        if !is_given || self.name.starts_with('-') || !(is_password || is_field && self.kind == Kind::Secret) {
            return None;
        }
        let window = self.window(start);
        let found = RULES.words.find(window)?.as_str();
        let mut words: Vec<_> = found.split(' ').filter(|word| !word.is_empty()).collect();
        // The last is the name of the next setting, or of a function.
        words.pop_if(|_| window[found.len()..].starts_with(['=', ':', '(', '[', '<']));
        let is_expected = self.is_phrase || is_password && is_field && self.ends_line(start + found.len());
        // Set against such a name, even a sentence is one.
        let is_sure = self.is_phrase && link == Link::Gives && words.len() > 3 && !found.contains("phrase");
        let last = words[..if is_sure { words.len() } else { value::phrase_length(&words, is_expected) }].last()?;
        Some(start..start + (last.as_ptr().addr() - found.as_ptr().addr()) + last.len())
    }

    /// What is between the quotes that open at `start`.
    fn quoted(&self, start: usize) -> Option<Range<usize>> {
        let opening = RULES.opening.captures(self.window(start))?;
        let (open, start) = (&opening[1], start + opening[0].len());
        let close = match open {
            "“" => "”",
            "‘" => "’",
            same => same,
        };
        let mut rest = self.text[start..].char_indices();
        while let Some((at, c)) = rest.next() {
            if self.text[start + at..].starts_with(close) {
                return (at > 0).then_some(start..start + at);
            } else if c == '\n' && close.len() != 3 || at > 20 * REACH {
                break;
            } else if c == '\\' {
                rest.next();
            }
        }
        // A paste that was cut short.
        Some(self.bare("", start)).filter(|found| value::stands_out(self.kind, &self.text[found.clone()]))
    }

    fn element(&self, start: usize) -> Option<Range<usize>> {
        let inside = self.window(start);
        let content = inside[..inside.find("]]>").or_else(|| inside.find("</"))?].trim_end();
        let is_secret = !content.contains(['<', '\n']) && value::is_literal_secret(self.kind, content);
        is_secret.then_some(start..start + content.len())
    }

    /// The word at `start`, up to [`REACH`], without the punctuation around it.
    fn bare(&self, between: &str, start: usize) -> Range<usize> {
        let window = self.window(start);
        let in_query = between == "=" && self.before.ends_with(['?', '&']);
        let mut word = window.split(|c| ends_word(c) || c == '&' && in_query).next().unwrap_or_default();
        // What follows is the next setting of a connection string, or the next line of pasted JSON.
        let is_setting = |rest: &str| {
            rest.trim_start_matches(|c: char| c.is_ascii_alphabetic() || " ._".contains(c)).starts_with('=')
        };
        let next = word.match_indices([';', ',', '&']).find(|(at, _)| is_setting(&window[at + 1..]));
        word = &word[..next.map_or(word.len(), |(at, _)| at)];
        word = word.split("\\n").next().unwrap_or_default();
        start..start + word.trim_end_matches([',', ';', '.', ')', '}', ']', '\\', ':']).len()
    }

    /// `found`, and the rest of it if it was too long to be judged whole.
    fn whole(&self, found: Range<usize>) -> Range<usize> {
        let rest = self.text[found.end..].split(ends_word).next().unwrap_or_default();
        found.start..found.end + if found.len() + 4 >= REACH { rest.len() } else { 0 }
    }

    fn starts_line(&self) -> bool {
        self.before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n')
    }

    fn ends_line(&self, at: usize) -> bool {
        self.window(at).lines().next().is_none_or(|rest| rest.trim_matches([' ', ';', '.', '\r']).is_empty())
    }

    /// Whether it is written as a variable of the environment is.
    fn is_variable(&self) -> bool {
        !self.name.contains(char::is_lowercase)
    }

    /// Whether a space alone gives it a value, as for a flag, in a Dockerfile, or in `redis.conf` and `.netrc`.
    fn is_directive(&self) -> bool {
        let starts_line = self.starts_line();
        self.name.starts_with('-')
            || self.name.contains('_') && (self.is_variable() || starts_line)
            || starts_line && self.kind == Kind::Password && !self.name.contains(char::is_uppercase)
    }

    fn is_setter(&self) -> bool {
        let method = self.name.rsplit('.').next().unwrap_or_default();
        let is_bare = self.name.contains('.') && value::is_among("password secret token apikey api_key", method);
        is_bare || ["set", "Set", "with", "With", "PASSWORD"].iter().any(|start| method.starts_with(start))
    }
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || "\"'`，。".contains(c)
}
