//! The result of a tool.

use std::fmt;

use beakr_runtime::{BoxFuture, Object, Result, text};
use serde_json::json;

/// Work that has started.
pub type Running<'a, T> = BoxFuture<'a, Result<T>>;
/// A tool that has started.
pub type Answering<'a> = Running<'a, Box<dyn Answer>>;

/// The result of a tool, in the form that its application gives it.
pub trait Answer: fmt::Display + Send {
    /// What the runtime writes.
    fn parts(&mut self) -> Parts<'_>;

    /// Keeps the first `budget` characters of the content. If that loses any, it says so and gives `hint`.
    fn cut(&mut self, budget: usize, hint: &str);
}

/// What every answer has.
pub struct Parts<'a> {
    /// The result itself.
    pub content: &'a mut String,
    /// How much of the whole that is.
    pub coverage: &'a mut Object,
    /// Hints at what to do next.
    pub next: &'a mut Vec<String>,
}

impl Parts<'_> {
    /// Says how many of `total` rows are shown of a list that has no cursor, and how to `narrow` it.
    pub fn capped(self, shown: usize, total: usize, narrow: &str) {
        if total > shown {
            *self.content += &format!("\n\n[Showing {shown} of {total}. {narrow}]");
            let coverage = [("returned", json!(shown)), ("has_more", json!(true)), ("total", json!(total))];
            self.coverage.extend(coverage.map(|(key, value)| (key.into(), value)));
        }
    }
}

/// A result, with the hints that follow it.
#[derive(Default)]
pub(crate) struct Text {
    pub content: String,
    pub coverage: Object,
    pub next: Vec<String>,
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::printable(if self.content.is_empty() { "(no output)" } else { &self.content }))?;
        self.next.iter().try_for_each(|hint| write!(f, "\n\nnext: {}", text::printable(hint)))
    }
}

impl Answer for Text {
    fn parts(&mut self) -> Parts<'_> {
        Parts { content: &mut self.content, coverage: &mut self.coverage, next: &mut self.next }
    }

    fn cut(&mut self, budget: usize, hint: &str) {
        if let Some((end, _)) = self.content.char_indices().nth(budget) {
            let dropped = self.content.split_off(end).chars().count();
            self.content += &format!("\n\n[truncated: {dropped} more characters]");
            self.next.insert(0, hint.into());
        }
    }
}
