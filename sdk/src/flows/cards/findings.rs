//! How one finding says that it replaces another.

use super::rows::Row;

/// What a finding says if it replaces `old`, which is one of `all`.
pub fn supersession(old: &Row, all: &[Row]) -> String {
    let [brief, quoting] = supersessions(old);
    if all.iter().any(|other| other != old && (&other.name, &other.when) == (&old.name, &old.when)) {
        quoting
    } else {
        brief
    }
}

/// Whether a later one of `all` replaces `finding`. Where kind and date fit several, the first that was there is meant.
pub fn is_superseded(finding: &Row, all: &[Row]) -> bool {
    let [brief, quoting] = supersessions(finding);
    let is_first = all.iter().find(|it| (&it.name, &it.when) == (&finding.name, &finding.when)) == Some(finding);
    all.iter().any(|it| it != finding && (it.value.contains(&quoting) || (is_first && it.value.contains(&brief))))
}

fn supersessions(old: &Row) -> [String; 2] {
    let start = Vec::from_iter(old.value.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).take(12));
    let named = format!("(supersedes the {} of {}", old.name, old.when);
    [format!("{named})"), format!("{named}, \"{}\")", start.join(" "))]
}
