//! What a screen answers, and the frame that goes around it.

use std::fmt;

use askama::{Template, filters::HtmlSafe};
use axum::{
    http::StatusCode,
    response::{self, IntoResponse, Redirect, Response},
};
use beakr_sdk::{Error, ErrorKind, Result, runtime::DateTime, text};
use jiff::tz::TimeZone;

use crate::address::{Address, Addresses};

/// Markup that a template does not escape again. It comes only from a template, or from `markdown.rs`.
#[derive(Debug, Clone, Default)]
pub struct Html(pub String);

impl fmt::Display for Html {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl HtmlSafe for Html {}

/// An error as a person may read it.
#[derive(Debug, Clone)]
pub struct Problem {
    pub status: StatusCode,
    pub message: String,
    pub fix: Option<String>,
}

impl From<&Error> for Problem {
    fn from(error: &Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Auth => StatusCode::FORBIDDEN,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::Usage => StatusCode::BAD_REQUEST,
            _ if matches!(error.status(), Some(400 | 413 | 422)) => StatusCode::BAD_REQUEST,
            _ => StatusCode::BAD_GATEWAY,
        };
        // A server may quote the credential that it refuses.
        Self { status, message: text::mask(error.message()), fix: error.fix().map(text::mask) }
    }
}

/// A part of a screen that can fail without taking the rest with it.
pub type Panel<T> = Result<T, Problem>;

pub fn panel<T>(outcome: Result<T>) -> Panel<T> {
    outcome.map_err(|error| Problem::from(&error))
}

/// The entries of the navigation bar.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Home,
    Cards,
    Search,
    Review,
    Graph,
}

/// The bar at the top of a project's screens.
pub struct Bar<'a> {
    pub project: &'a str,
    pub to: &'a Addresses,
    pub tab: Tab,
    pub can_write: bool,
}

impl Bar<'_> {
    fn tabs(&self) -> [(Tab, &'static str, Address); 5] {
        [
            (Tab::Home, "Home", self.to.home()),
            (Tab::Cards, "Cards", self.to.cards()),
            (Tab::Search, "Search", self.to.search()),
            (Tab::Review, "Review", self.to.review()),
            (Tab::Graph, "Graph", self.to.graph()),
        ]
    }
}

pub enum Page {
    Shown { status: StatusCode, title: String, body: Html },
    Elsewhere(Address),
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    title: &'a str,
    bar: Option<Bar<'a>>,
    body: Html,
}

#[derive(Template)]
#[template(path = "failure.html")]
struct Failure<'a> {
    title: &'a str,
    problem: &'a Problem,
}

impl Page {
    pub fn new(title: &str, screen: &impl Template) -> Self {
        Self::Shown { status: StatusCode::OK, title: title.into(), body: rendered(screen) }
    }

    pub fn failure(error: &Error) -> Self {
        let problem = Problem::from(error);
        let title = match problem.status {
            StatusCode::FORBIDDEN => "Not allowed",
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::BAD_GATEWAY => "Beakr did not answer",
            _ => "That did not work",
        };
        Self::new(title, &Failure { title, problem: &problem }).despite(Some(&problem))
    }

    /// Gives a screen that shows a problem the status of that problem.
    pub fn despite(mut self, problem: Option<&Problem>) -> Self {
        if let (Self::Shown { status, .. }, Some(problem)) = (&mut self, problem) {
            *status = problem.status;
        }
        self
    }

    pub fn framed(self, bar: Option<Bar<'_>>) -> Response {
        match self {
            Self::Shown { status, title, body } => {
                (status, response::Html(rendered(&Frame { title: &title, bar, body }).0)).into_response()
            }
            Self::Elsewhere(address) => Redirect::to(&address.to_string()).into_response(),
        }
    }
}

fn rendered(template: &impl Template) -> Html {
    Html(template.render().expect("no template has a step that can fail"))
}

/// A time in this machine's zone, or as the server wrote it if it is none.
pub fn local_time(time: &DateTime) -> String {
    let local = time.timestamp().map(|instant| instant.to_zoned_datetime(TimeZone::system()));
    local.map_or_else(|| time.to_string(), |local| local.strftime("%-d %b %Y, %H:%M").to_string())
}
