//! The tools and operations that the build generated, and the types that they are made of.

use beakr_sdk::{BoxFuture, Result, api, render::Rendered, runtime as rt};

use crate::{handlers, request::Request};

/// One declaration of `tools/`, whose keys are explained in the generator's `emit/mcp/declaration.rs`.
pub struct Tool {
    pub name: &'static str,
    pub advice: &'static str,
    pub eager: bool,
    pub reads: bool,
    pub stdio_only: bool,
    /// Its entry in `tools/list`, as JSON.
    listing: &'static str,
    /// The entry while a project is pinned, where that differs.
    pinned_listing: Option<&'static str>,
    pub needs: &'static [&'static rt::Operation],
    /// The commands that its `arguments` are for, if it is a door.
    pub commands: &'static [&'static rt::Operation],
    pub parameters: &'static [Parameter],
    /// Fields that are always sent, with their values as JSON.
    pub set: &'static [(&'static str, &'static str)],
    pub budget: usize,
    pub narrow: &'static str,
    pub example: &'static str,
    pub run: for<'a> fn(&'a Request<'a>) -> BoxFuture<'a, Result<Rendered>>,
}

pub struct Parameter {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub required: bool,
    pub shape: rt::Shape,
    /// As JSON.
    pub default: Option<&'static str>,
    /// The field of the request that it fills.
    pub field: Option<&'static str>,
    pub project: Option<Project>,
    pub as_given: bool,
}

/// What a parameter that names a project means when it is left out.
#[derive(Clone, Copy, PartialEq)]
pub enum Project {
    /// No project.
    Named,
    /// The pinned project.
    Pinned,
    /// The pinned project, else the saved default.
    Usual,
}

impl Tool {
    pub fn named(name: &str) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| tool.name == name)
    }

    pub fn parameter(&self, name: &str) -> Option<&'static Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    pub fn listing(&self, pinned: bool) -> rmcp::model::Tool {
        generated(self.pinned_listing.filter(|_| pinned).unwrap_or(self.listing))
    }
}

/// Reads JSON that the generator wrote.
pub fn generated<T: serde::de::DeserializeOwned>(json: &'static str) -> T {
    serde_json::from_str(json).expect("the generator writes valid JSON")
}

include!(concat!(env!("OUT_DIR"), "/catalog.rs"));
