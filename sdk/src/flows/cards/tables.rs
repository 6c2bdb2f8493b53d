//! Reads the section of a card's Facts, Connections or Findings strictly, for text that a person has typed.

use std::sync::LazyLock;

use regex::Regex;

use super::rows::{Row, Table, cells, is_rule};
use crate::text;

/// A line that cannot be read as a row, and why.
pub(crate) struct Broken {
    pub line: String,
    pub problem: String,
}

/// The text before the rows, the rows, and the text after them. `evidence` reads an Evidence cell.
pub(crate) fn split(
    table: Table,
    body: &str,
    evidence: fn(&str) -> String,
) -> Result<(String, Vec<Row>, String), Broken> {
    let lines: Vec<_> = body.lines().collect();
    let is_part = |at: &usize| match table {
        Table::Findings => looks_like_a_finding(lines[*at]),
        _ => lines[*at].trim_start().starts_with('|') || (lines[*at].contains('|') && is_beside_rule(&lines, *at)),
    };
    let (Some(first), Some(last)) = ((0..lines.len()).find(is_part), (0..lines.len()).rfind(is_part)) else {
        return Ok((body.into(), Vec::new(), String::new()));
    };
    // As in Markdown, the rows go on to the next blank line.
    let end = (last..lines.len()).find(|at| lines[*at].trim().is_empty()).unwrap_or(lines.len());
    let block = lines[first..end].iter().copied().filter(|line| !line.trim().is_empty());
    let rows = match table {
        Table::Findings => block.map(finding).collect::<Result<_, _>>()?,
        _ => of_table(table, block.collect(), evidence)?,
    };
    Ok((lines[..first].join("\n"), rows, lines[end..].join("\n")))
}

fn is_beside_rule(lines: &[&str], at: usize) -> bool {
    lines.get(at + 1).is_some_and(|next| next.contains('|') && is_rule(next))
}

fn looks_like_a_finding(line: &str) -> bool {
    let start = line.strip_prefix(['-', '*', '+']).and_then(|rest| rest.strip_prefix(' ')).unwrap_or_default();
    start.trim_start_matches(['*', '~']).starts_with(|c: char| c.is_ascii_digit()) && start.contains(['·', '*'])
        || Table::Findings.parse(line).is_some()
}

fn finding(line: &str) -> Result<Row, Broken> {
    let listed = line.strip_prefix(['*', '+']).map_or(line.into(), |rest| format!("-{rest}"));
    let row = Table::Findings.parse(&text::one_line(&listed));
    checked(
        row.ok_or_else(|| broken(line, "a finding is one line, written as - **2026-05-02** · decision · its text"))?,
        line,
    )
}

fn of_table(table: Table, lines: Vec<&str>, evidence: fn(&str) -> String) -> Result<Vec<Row>, Broken> {
    let cut = |line: &str| cells(line).or_else(|| cells(&format!("|{line}"))).unwrap_or_default();
    let [name, value, when] = table.columns();
    let (columns, header) = ([name, value, when, "evidence"], cut(lines[0]));
    let places = columns.map(|column| header.iter().position(|cell| cell.eq_ignore_ascii_case(column)));
    if places[..2].contains(&None) || places.iter().flatten().count() < header.len() {
        return Err(broken(lines[0], &format!("the table must start with {}", table.header()[0])));
    } else if !lines.get(1).is_some_and(|line| is_rule(line)) {
        return Err(broken(
            lines.get(1).unwrap_or(&lines[0]),
            &format!("{} must follow the header", table.header()[1]),
        ));
    }
    let mut rows = Vec::new();
    for (line, cells) in lines[2..].iter().map(|line| (line, cut(line))).filter(|(_, it)| !it.concat().is_empty()) {
        if !line.contains('|') {
            return Err(broken(line, "this is no row. Other text goes after the table, and a blank line"));
        } else if cells.len() != header.len() {
            let problem =
                format!("the header has {} cells, and this row {}. In a cell, | is \\|", header.len(), cells.len());
            return Err(broken(line, &problem));
        } else if cells == header || is_rule(line) {
            return Err(broken(line, "the table has a second header"));
        }
        let [name, mut value, when, cited] = places.map(|at| at.map_or(String::new(), |at| text::one_line(&cells[at])));
        if table == Table::Connections && !value.is_empty() && !value.contains("[[") {
            value = format!("[[{value}]]");
        }
        rows.push(checked(Row { name, value, when, evidence: evidence(&cited) }, line)?);
    }
    Ok(rows)
}

fn checked(row: Row, line: &str) -> Result<Row, Broken> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("^(~*[0-9]{4}(-([Qq][1-4]|(0?[1-9]|1[0-2])(-(0?[1-9]|[12][0-9]|3[01]))?))?~*)?$")
            .expect("a valid pattern")
    });
    if row.name.is_empty() || row.value.is_empty() {
        Err(broken(line, "a row needs a name and a value"))
    } else if !DATE.is_match(&row.when) {
        Err(broken(line, &format!("\"{}\" is not a date such as 2026-05-02, 2026-05, 2026-Q2 or 2026", row.when)))
    } else {
        Ok(row)
    }
}

fn broken(line: &str, problem: &str) -> Broken {
    Broken { line: line.into(), problem: problem.into() }
}
