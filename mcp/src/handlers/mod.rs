//! One function for each declared tool, under the tool's name. A missing one fails the build.

mod by_name;
mod conversations;
mod discover;
mod files;
mod grep_window;
mod integrations;
mod knowledge;
mod organization;
mod overview;
mod program;
mod skills;
mod uploads;

pub use self::{
    by_name::*, conversations::*, discover::*, files::*, integrations::*, knowledge::*, organization::*, overview::*,
    program::*, skills::*, uploads::*,
};

/// ` -- text` on one line, or nothing if there is no text.
fn dashed(text: Option<&str>) -> String {
    let text = beakr_sdk::text::one_line(text.unwrap_or_default());
    if text.is_empty() { text } else { format!(" -- {text}") }
}
