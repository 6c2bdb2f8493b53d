//! The address of each screen. `routes.rs` reads what is written here.

use std::fmt;

use beakr_sdk::flows::citations::Place;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// An address on this page. Each part is escaped as it is added.
#[derive(Debug, Clone, Default)]
pub struct Address {
    path: String,
    query: String,
    fragment: String,
}

impl Address {
    fn below(&self, name: &str) -> Self {
        Self { path: format!("{}/{}", self.path, utf8_percent_encode(name, ESCAPED)), ..Self::default() }
    }

    /// The same with a parameter, unless its value is empty.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        if !value.is_empty() {
            let lead = if self.query.is_empty() { '?' } else { '&' };
            self.query += &format!("{lead}{name}={}", utf8_percent_encode(value, ESCAPED));
        }
        self
    }

    /// The same, scrolled to the element with this id.
    pub fn at(self, id: &str) -> Self {
        Self { fragment: format!("#{id}"), ..self }
    }

    /// The same for the next part of a list, if there is one.
    pub fn continued(self, name: &str, cursor: Option<&str>) -> Option<Self> {
        cursor.map(|cursor| self.with(name, cursor))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.path, self.query, self.fragment)
    }
}

/// The screens of one project.
#[derive(Debug, Clone)]
pub struct Addresses(Address);

impl Addresses {
    pub fn of(project_id: &str) -> Self {
        Self(Address::default().below("p").below(project_id))
    }

    pub fn home(&self) -> Address {
        self.0.clone()
    }

    pub fn cards(&self) -> Address {
        self.0.below("cards")
    }

    /// The cards, and also the pages that only mirror a document.
    pub fn pages(&self) -> Address {
        self.0.below("pages")
    }

    pub fn stale(&self) -> Address {
        self.0.below("stale")
    }

    pub fn search(&self) -> Address {
        self.0.below("search")
    }

    pub fn review(&self) -> Address {
        self.0.below("review")
    }

    pub fn graph(&self) -> Address {
        self.0.below("graph")
    }

    pub fn card(&self, id: &str) -> Address {
        self.cards().below(id)
    }

    pub fn edit(&self, id: &str) -> Address {
        self.card(id).below("edit")
    }

    pub fn around(&self, id: &str) -> Address {
        self.graph().below(id)
    }

    pub fn proposal(&self, id: &str) -> Address {
        self.review().below(id)
    }

    /// Wherever `[[name]]` leads.
    pub fn link(&self, name: &str) -> Address {
        self.0.below("link").with("to", name)
    }

    /// The document with this id or path, with a place in it marked.
    pub fn document(&self, name: &str, place: Option<Place>) -> Address {
        let whole = self.0.below("document").with("name", name);
        match place {
            Some(Place::Lines(first, last)) => whole.with("at", &format!("{first}-{last}")).at("cited"),
            Some(Place::Page(page)) => whole.with("at", &format!("p{page}")).at("cited"),
            None => whole,
        }
    }
}
