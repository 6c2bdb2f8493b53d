//! One function for each tool that has no template, under the tool's name. A missing one fails the build.

mod conversations;
mod files;
mod grep_window;
mod integrations;
mod knowledge;
mod organization;
mod overview;
mod program;
mod projects;
mod reviews;
mod sessions;
mod skills;
mod uploads;

use self::{
    conversations::*, files::*, integrations::*, knowledge::*, organization::*, overview::*, program::*, projects::*,
    reviews::*, sessions::*, skills::*, uploads::*,
};

use crate::{answer::answer, service::Caller};

include!(concat!(env!("OUT_DIR"), "/handlers.rs"));

/// ` -- text` on one line, or nothing if there is no text.
fn dashed(text: Option<&str>) -> String {
    let text = beakr_sdk::text::one_line(text.unwrap_or_default());
    if text.is_empty() { text } else { format!(" -- {text}") }
}
