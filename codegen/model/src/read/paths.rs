//! Reads a path template, in whatever dialect it slipped into, as one with plain `{name}` slots.

use serde_json::Value;

use super::lower::{Parameter, Source};

pub(super) struct Template {
    pub text: String,
    /// The slots that stand for several segments.
    pub spanning: Vec<String>,
}

pub(super) fn template(source: &Source<'_>) -> Template {
    let declared: Vec<_> = source.parameters.iter().filter(|it| it.place == "path").map(|it| it.name).collect();
    let mut template = Template { text: String::new(), spanning: Vec::new() };
    let path = source.path.trim().replace("%7B", "{").replace("%7D", "}").replace("${", "{");
    let mut path = path.replace("{{", "{").replace("}}", "}");
    // A fragment only keeps two operations of one route apart.
    path.truncate(path.find('#').unwrap_or(path.len()));
    let path = braced(&path, &declared);
    let mut rest = &*path;
    while let Some((before, (slot, after))) = rest.split_once('{').and_then(|(a, b)| Some((a, split_slot(b)?))) {
        template.text += before;
        template.slot(slot.trim(), &declared, &path);
        rest = after;
    }
    template.text += rest;
    template
}

/// What was repaired in the template of `source`, or could not be.
pub(super) fn slips(source: &Source<'_>) -> Vec<String> {
    let (text, path) = (template(source).text, source.path);
    let is_same = text == path.split('#').next().unwrap_or(path).replace("{+", "{");
    let lacking =
        source.parameters.iter().filter(|it| it.place == "path" && !text.contains(&format!("{{{}}}", it.name)));
    let lacking = lacking.map(|it| format!("the path {path} has no place for its parameter {:?}", it.name));
    (!is_same).then(|| format!("the path {path} is read as {text}")).into_iter().chain(lacking).collect()
}

impl Template {
    fn slot(&mut self, slot: &str, declared: &[&str], path: &str) {
        let (name, rule) =
            if declared.contains(&slot) { (slot, "") } else { slot.split_once(['=', ':']).unwrap_or((slot, "")) };
        match name.chars().next() {
            // The query is written from the parameters.
            Some('?' | '&') => return,
            Some(lead @ ('/' | '.')) => self.text.push(lead),
            _ => {}
        }
        let bare = if declared.contains(&name) { name } else { name.trim_matches(['+', '*', '?', '/', '.', ' ']) };
        let is_unused =
            |name: &&&str| !path.contains(&format!("{{{name}}}")) && !self.text.contains(&format!("{{{name}}}"));
        let bare = match bare {
            "" => declared
                .iter()
                .find(is_unused)
                .map_or_else(|| format!("part{}", self.text.matches('{').count() + 1), |it| (*it).into()),
            bare => bare.to_owned(),
        };
        self.text += &format!("{{{bare}}}");
        if name.contains(['+', '*']) || ["path", ".*", ".+", "**"].contains(&rule) || has_slash(rule) {
            self.spanning.push(bare);
        }
    }
}

/// A slot's inside, and what follows it. Its pattern may hold braces of its own.
fn split_slot(text: &str) -> Option<(&str, &str)> {
    let mut depth = 1;
    let end = text.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}

/// `path`, with both braces around each segment that is a parameter as some router writes one, or that lost a brace.
fn braced(path: &str, declared: &[&str]) -> String {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let segments: Vec<_> = path.split('/').collect();
    let mut open = 0;
    let repair = |(index, segment): (usize, &&str)| {
        let surplus = segment.matches('{').count() as i64 - segment.matches('}').count() as i64;
        let inside = segment.trim_matches(['<', '>', '[', ']', '(', ')', ':', '$', '*', '{', '}']);
        let name = inside.rsplit(':').next().unwrap_or(inside);
        // A slot such as `{name=shelves/*}` or `{/id}` goes on in a later segment.
        let goes_on = (segment.contains(['=', '[']) || segment.ends_with('{')) && index + 1 < segments.len();
        if open > 0 || surplus > 0 && goes_on {
            open += surplus;
            (*segment).to_owned()
        } else if surplus > 0 {
            let (before, slot) = segment.rsplit_once('{').unwrap_or_default();
            let (name, after) = slot.split_at(slot.find(['.', ':', ')', ']']).unwrap_or(slot.len()));
            format!("{before}{{{name}}}{}", after.trim_start_matches([')', ']']))
        } else if surplus < 0 {
            format!(
                "{{{}",
                segment.trim_start_matches(['(', '[']).replacen('}', "\0", 1).replace('}', "").replace('\0', "}")
            )
        } else if segment.contains('{') || !is_name(name) || path.contains(&format!("{{{name}}}")) {
            (*segment).to_owned()
        } else if segment.starts_with("<path:") || segment.starts_with('*') && declared.contains(&name) {
            format!("{{+{name}}}")
        } else if segment.starts_with([':', '<'])
            || declared.contains(&name) && *segment != name && !inside.contains(':')
        {
            format!("{{{name}}}")
        } else {
            (*segment).to_owned()
        }
    };
    segments.iter().enumerate().map(repair).collect::<Vec<_>>().join("/")
}

/// Whether the document says that a slash in this parameter is to stay one.
pub(super) fn keeps_slashes(
    document: &Value,
    source: &Source<'_>,
    parameter: &Parameter<'_>,
    pattern: Option<&str>,
) -> bool {
    let Parameter { name, raw, place, .. } = parameter;
    let is_marked = ["allowReserved", "x-ms-skip-url-encoding", "x-multi-segment"].iter().any(|key| raw[key] == true);
    if is_marked || *place != "path" {
        return is_marked;
    }
    // A resource name is the whole path after the version, such as `shelves/1/books/2` in `/v1/{name}`.
    let before = source.path.split_once(&format!("/{{{name}}}")).and_then(|(before, _)| before.rsplit('/').next());
    let follows_version =
        before.and_then(|it| it.strip_prefix('v')).is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    let about = raw["description"].as_str().unwrap_or_default();
    let is_spelt_out = ["s/{", "s/*", "s/[", "s/<"].iter().any(|form| about.contains(form))
        || about.to_lowercase().contains("resource name")
        || [&raw["example"], &raw["schema"]["example"]].iter().any(|it| it.as_str().is_some_and(|it| it.contains('/')));
    let is_google = document["servers"][0]["url"].as_str().is_some_and(|url| url.contains(".googleapis.com"));
    pattern.is_some_and(is_resource_pattern) || follows_version && (is_spelt_out || is_google)
}

/// A pattern such as `^shelves/[^/]+$`. One that only permits a slash, as that of an ARN does, is for one segment.
fn is_resource_pattern(pattern: &str) -> bool {
    let rest = pattern.trim_start_matches('^').trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    rest.trim_start_matches('\\').starts_with('/')
}

fn has_slash(rule: &str) -> bool {
    rule.replace("[^/]", "").contains('/')
}
