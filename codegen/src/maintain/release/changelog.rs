//! `CHANGELOG.md`: a section for each release, in which only the API's subsections are generated.

use semver::Version;

use crate::maintain::diff::Bump;

pub(super) const FILE: &str = "CHANGELOG.md";

/// `text` with one section for `version` in place of everything that is not yet released.
///
/// Whatever was written by hand in those sections is kept, so this can run again and again.
pub(super) fn with_release(
    text: &str,
    name: &str,
    released: Option<&Version>,
    version: &Version,
    date: jiff::civil::Date,
    generated: &[(&str, Vec<String>)],
) -> String {
    let (preamble, sections) = split(text, "## ");
    let is_released =
        |title: &str| version_in(title).is_some_and(|its| released.map_or(its < *version, |last| its <= *last));
    let (pending, past) = sections.split_at(sections.iter().take_while(|(title, _)| !is_released(title)).count());

    let mut blocks = vec![preamble, format!("## {name} {version} ({date})")];
    let mut by_hand = indexmap::IndexMap::<&str, Vec<String>>::new();
    for (_, body) in pending {
        let (lead, subsections) = split(body, "### ");
        blocks.push(lead);
        for (title, body) in subsections {
            let own = || Vec::from_iter(body.lines().filter(|line| !names_a_rule(line))).join("\n").trim().to_owned();
            let (title, body) = if is_generated(title) { ("Notes", own()) } else { (title, body.clone()) };
            if !body.is_empty() {
                by_hand.entry(title).or_default().push(body);
            }
        }
    }
    let subsections =
        by_hand.iter().map(|(title, lines)| (*title, lines)).chain(generated.iter().map(|(t, lines)| (*t, lines)));
    blocks.extend(subsections.map(|(title, lines)| format!("### {title}\n\n{}", lines.join("\n"))));
    blocks.extend(past.iter().flat_map(|(title, body)| [format!("## {title}"), body.clone()]));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

/// The section of `version`, without its heading.
pub(super) fn notes(text: &str, version: &Version) -> Option<String> {
    split(text, "## ")
        .1
        .into_iter()
        .find(|(title, _)| version_in(title).as_ref() == Some(version))
        .map(|(_, body)| body)
}

fn is_generated(title: &str) -> bool {
    [Bump::Major, Bump::Minor, Bump::Patch].iter().any(|bump| bump.heading() == title)
}

/// Whether `line` is a generated bullet, which ends in the id of its rule.
fn names_a_rule(line: &str) -> bool {
    let id = line.trim_end().strip_suffix(')').and_then(|line| line.rsplit_once(" (")).map(|(_, id)| id);
    id.is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'))
}

fn version_in(title: &str) -> Option<Version> {
    title.split([' ', '[', ']']).find_map(|word| word.trim_start_matches('v').parse().ok())
}

/// The text before the first heading that starts with `marker`, then each such heading with its text.
fn split<'a>(text: &'a str, marker: &str) -> (String, Vec<(&'a str, String)>) {
    let (mut lead, mut sections, mut fenced) = (Vec::new(), Vec::<(&str, Vec<&str>)>::new(), false);
    for line in text.lines() {
        fenced ^= line.trim_start().starts_with("```");
        match line.strip_prefix(marker).filter(|_| !fenced) {
            Some(title) => sections.push((title.trim(), Vec::new())),
            None => sections.last_mut().map_or(&mut lead, |(_, lines)| lines).push(line),
        }
    }
    let join = |lines: Vec<&str>| lines.join("\n").trim().to_owned();
    (join(lead), sections.into_iter().map(|(title, lines)| (title, join(lines))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hand_written_notes_survive_and_generated_ones_are_replaced() {
        let past = "## beakr 0.1.0 (2026-01-01)\n\n### API wording\n\n- Old.\n";
        let before = format!(
            "# Changelog\n\n## Unreleased\n\n### CLI and SDK\n\n- Later.\n```\n## not a heading\n```\n\n\
             ## beakr 0.1.1 (2026-02-01)\n\n### CLI and SDK\n\n- Earlier.\n\n### API wording\n\n- Stale. (wording-changed)\n- Mine.\n\n{past}"
        );
        let apply = |text: &str| {
            let generated = [("Breaking API changes", vec!["- Gone. (field-removed)".into()])];
            with_release(
                text,
                "beakr",
                Some(&Version::new(0, 1, 0)),
                &Version::new(0, 2, 0),
                jiff::civil::date(2026, 3, 1),
                &generated,
            )
        };
        let after = format!(
            "# Changelog\n\n## beakr 0.2.0 (2026-03-01)\n\n### CLI and SDK\n\n- Later.\n```\n## not a heading\n```\n\
             - Earlier.\n\n### Notes\n\n- Mine.\n\n### Breaking API changes\n\n- Gone. (field-removed)\n\n{past}"
        );
        assert_eq!(apply(&before), after);
        assert_eq!(apply(&after), after);
        assert_eq!(apply(&before.replace('\n', "\r\n")), after);
    }
}
