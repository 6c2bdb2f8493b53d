//! Takes out of a text what its reader never sees. Every line keeps its number, since citations go by those.

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use crate::{outline, text::patterns};

/// A shorter `data:` address is an example in the prose, and holds no file.
const SHORTEST_FILE: usize = 56;
/// How far the end of a statement is looked for.
const STATEMENT_LINES: usize = 500;

patterns! {
    DATA = r#"(?x)
        [("'<] data:(?-u:[\w.+/=;-])*;(?i-u:base64), (?:[A-Za-z0-9+/=%]*[\ \t]*\n[\ \t]*)+ [A-Za-z0-9+/=%]* [)"'>]
        | data:(?-u:[\w.+/=;-])*;(?i-u:base64), \ ?[A-Za-z0-9+/=%_-]+
        | "data:image/svg[^"\n]*
        | 'data:image/svg[^'\n]*
        | data:image/svg[^,\s]*, (?: <svg[^\n]*?</svg> | (?:[^\s()>]|\([^\s()]*\))+ )"#;
    STATEMENT = r#"(?x-u) ^import \s* (?:type\s+)? (?: [{*'"] | \s[\w$]+ \s* (?:,|from\s*['"]|$) | [\w$]+\s+from\s*['"] )
        | ^export \s* (?: [{*] | \s(?:const|let|var|function|async|default|class|type|interface)\b )"#;
    STRING = r#""(?:[^"\\]|\\.)*"|\B'(?:[^'\\]|\\.)*'|\s//.*"#;
}

/// Puts `…` for each file that is written out in a `data:` address. Its letters would match nearly any short word.
pub fn without_inline_files(text: String) -> String {
    if !text.contains("data:") {
        return text;
    }
    let (mut left, mut from) = (String::new(), 0);
    for file in DATA.find_iter(&text).filter(|file| file.len() >= SHORTEST_FILE) {
        // The pattern takes the marks around an address where it needs them to tell the end.
        let line_ends = outline::newlines(file.as_str());
        let start = file.start() + usize::from(!file.as_str().starts_with('d'));
        let closing = &text[file.end() - usize::from(line_ends > 0)..file.end()];
        left.extend([&text[from..start], "…", closing, &"\n".repeat(line_ends)]);
        from = file.end();
    }
    left + &text[from..]
}

/// Empties the lines of MDX's `import` and `export` statements. Those in a block of code are its text.
pub fn without_statements(source: &str) -> String {
    let code = Parser::new(source).into_offset_iter();
    let mut code = code.filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_)))).peekable();
    let lines: Vec<_> = source.split_inclusive('\n').collect();
    let (mut text, mut offset, mut emptied_to, mut opens_block) = (String::new(), 0, 0, true);
    for (at, line) in lines.iter().enumerate() {
        while code.next_if(|(_, block)| block.end <= offset).is_some() {}
        let is_code = code.peek().is_some_and(|(_, block)| block.start <= offset);
        if at >= emptied_to && opens_block && !is_code && STATEMENT.is_match(line.trim_end()) {
            emptied_to = at + statement_length(&lines[at..]);
        }
        text += if at < emptied_to { "\n" } else { line };
        let ends_block =
            line.trim().is_empty() || ["#", "---", "+++", "```", "//"].iter().any(|it| line.starts_with(it));
        (offset, opens_block) = (offset + line.len(), at < emptied_to || ends_block);
    }
    text
}

/// A statement ends where its brackets have closed, and no indented line goes on with it.
fn statement_length(lines: &[&str]) -> usize {
    let (mut depth, mut in_template) = (0, false);
    for (at, line) in lines.iter().enumerate().take(STATEMENT_LINES) {
        for mark in STRING.replace_all(line, "").chars() {
            match mark {
                '`' => in_template = !in_template,
                '(' | '[' | '{' if !in_template => depth += 1,
                ')' | ']' | '}' if !in_template => depth -= 1,
                _ => {}
            }
        }
        let goes_on =
            |next: &&str| !next.trim().is_empty() && (next.starts_with([' ', '\t']) || next.starts_with("from "));
        if depth <= 0 && !in_template && !lines.get(at + 1).is_some_and(goes_on) {
            return at + 1;
        }
    }
    1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inline_file_goes_and_its_lines_stay() {
        let file = "iVBORw0KGgo+/AAA".repeat(4);
        for (source, left) in [
            ("![Pier](data:image/png;base64,FILE \"t\") opens", "![Pier](… \"t\") opens"),
            ("[pier]: <data:image/png;base64,FILE==>\nopens", "[pier]: <…>\nopens"),
            ("[pier]: data:image/png;base64,FILE\nIt's May", "[pier]: …\nIt's May"),
            ("<img src='data:image/gif;name=a;base64,FILE\n  FILE\nFILE='>\nopens", "<img src='…'\n\n>\nopens"),
            ("![](data:image/svg+xml,%3Csvg%20FILE%3E) opens", "![](…) opens"),
            ("<img src=\"data:image/svg+xml;utf8,<svg a='FILE'/>\"> opens", "<img src=\"…\"> opens"),
            ("Write `data:text/plain;base64,SGk=`.", "Write `data:text/plain;base64,SGk=`."),
        ] {
            assert_eq!(without_inline_files(source.replace("FILE", &file)), left);
        }
    }

    #[test]
    fn statements_go_but_not_from_code_or_prose() {
        let statements =
            "import A from 'a'\nimport {\n  B,\n\n  C } from \"b\";\nexport const d = {\n e: ':)',\n\n f: `\n\n}`\n}\n";
        let rest = "# Dues\n\n```js\n\nimport A from 'a'\n```\n\nimport duties rise, and we\nexport default risk.\n";
        assert_eq!(without_statements(&format!("{statements}{rest}")), "\n".repeat(12) + rest);
    }
}
