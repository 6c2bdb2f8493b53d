//! A unified diff, as lines that a template colours.

use beakr_sdk::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Added,
    Removed,
    Kept,
    /// Stands for the unchanged lines between two hunks.
    Gap,
}

pub struct Line {
    pub kind: Kind,
    pub text: String,
}

/// Hidden characters are spelt out, since a reviewer must see all that they accept.
pub fn lines(unified: &str) -> Vec<Line> {
    let read = |line: &str| {
        let (kind, rest) = match line.split_at_checked(1) {
            Some(("+", rest)) => (Kind::Added, rest),
            Some(("-", rest)) => (Kind::Removed, rest),
            Some(("@", _)) => (Kind::Gap, ""),
            Some((" ", rest)) => (Kind::Kept, rest),
            _ => (Kind::Kept, line),
        };
        Line { kind, text: text::printable(rest).into() }
    };
    unified.lines().map(read).skip_while(|line| line.kind == Kind::Gap).collect()
}
