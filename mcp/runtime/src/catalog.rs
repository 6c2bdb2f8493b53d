//! Tools as data. The generator's `emit::mcp` explains each field, with the key that declares it.

use beakr_runtime::{
    Described, Error, ErrorKind, Operation, Shape,
    catalog::{Lazy, Reader, keys, load_enums, load_structs},
    text,
};

/// An operation that can be called by name, with the JSON Schema of its inputs.
pub type Offered = (Described, &'static Lazy<&'static str>);

/// Everything that one server can run.
#[derive(Debug, Clone, Copy)]
pub struct Catalog {
    /// The name of the server, and of its command line.
    pub name: &'static str,
    /// What prose calls the API.
    pub title: &'static str,
    /// The version of the server.
    pub version: &'static str,
    /// The start of its instructions.
    pub introduction: &'static str,
    /// Every tool, in listing order.
    pub tools: &'static [Tool],
    /// The operations that can be called by name.
    pub operations: &'static Lazy<&'static [Offered]>,
    /// Every route of the contract.
    pub routes: &'static Lazy<&'static [Described]>,
}

/// A compiled declaration.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Tool {
    pub name: &'static str,
    pub advice: &'static str,
    pub eager: bool,
    pub reads: bool,
    pub stdio_only: bool,
    /// Its entry in `tools/list`, as JSON.
    pub listing: &'static str,
    /// The entry while a default is pinned, where that differs.
    pub pinned_listing: Option<&'static str>,
    pub needs: &'static [&'static Operation],
    /// The commands that one of its parameters holds the arguments of.
    pub commands: &'static [&'static Operation],
    /// The operation that can be called only through this tool.
    pub replaces: Option<&'static str>,
    pub parameters: &'static [Parameter],
    pub one_of: &'static [&'static str],
    /// Fields that are sent unless a parameter sets them, with their values as JSON.
    pub set: &'static [(&'static str, &'static str)],
    pub budget: usize,
    pub narrow: &'static str,
    pub example: &'static str,
    pub run: Run,
}

/// What a tool does.
#[derive(Debug, Clone, Copy)]
pub enum Run {
    /// It calls the application's function of its name.
    Handler,
    /// It sends one request, and fills templates from the reply.
    Declared(&'static Declared),
    /// It is this operation, with an argument for each input.
    Operation(&'static Operation),
    /// It finds tools and operations by the words in `search`.
    Discover,
    /// It runs the tool or operation `name` with `arguments`, if that reads or writes as it does itself.
    ByName,
}

/// The request of a tool that needs no code, and what it makes of the reply.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Declared {
    pub operation: &'static Operation,
    pub prefer: Option<&'static Operation>,
    pub instead: Option<Instead>,
    pub previews: Option<&'static str>,
    /// As JSON.
    pub batches: Option<&'static str>,
    pub show: &'static [&'static str],
    pub row: &'static [&'static str],
    pub rows: Option<&'static str>,
    pub most: Option<usize>,
    pub empty: &'static str,
    pub remarks: &'static [&'static str],
}

/// Another request for a tool to send.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Instead {
    pub when: &'static str,
    pub after: &'static str,
    pub other: &'static Declared,
}

/// A compiled parameter.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Parameter {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub required: bool,
    pub shape: Shape,
    /// As JSON.
    pub default: Option<&'static str>,
    /// The field of the request that it fills.
    pub field: Option<&'static str>,
    pub resolve: Option<&'static str>,
    pub replaces: Option<&'static str>,
    /// It holds the arguments of the tool's commands.
    pub commands: bool,
    /// Fields, with their values as JSON.
    pub sets: &'static [(&'static str, &'static str)],
    pub requires: Option<&'static str>,
}

load_structs! {
    Catalog { name, title, introduction, tools, operations, routes; version: "" }
    Tool {
        name, advice, eager, reads, stdio_only, listing, pinned_listing, needs, commands, replaces, parameters, one_of,
        set, budget, narrow, example, run
    }
    Declared { operation, prefer, instead, previews, batches, show, row, rows, most, empty, remarks }
    Instead { when, after, other }
    Parameter { name, aliases, required, shape, default, field, resolve, replaces, commands, sets, requires }
}

load_enums! { Run { Handler, Declared(request), Operation(operation), Discover, ByName } }

impl Catalog {
    /// The tools that `catalog` holds, for a server of this version.
    pub fn read(catalog: &'static Reader, version: &'static str) -> Self {
        Self { version, ..*catalog.get(keys::TOOLS) }
    }

    /// The tool with this name.
    pub fn tool(&self, name: &str) -> Option<&'static Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// The name of the tool that finds the others.
    pub(crate) fn finder(&self) -> Option<&'static str> {
        self.tools.iter().find(|tool| matches!(tool.run, Run::Discover)).map(|tool| tool.name)
    }

    /// The name of the tool that runs reads, or writes, by name.
    pub(crate) fn runner(&self, reads: bool) -> Option<&'static str> {
        self.tools.iter().find(|tool| matches!(tool.run, Run::ByName) && tool.reads == reads).map(|tool| tool.name)
    }

    /// The error for a tool or operation that the server was started without.
    pub(crate) fn withheld(name: &str) -> Error {
        Error::usage(format!("{name} is not among the tools that this server was given."))
            .with_code("unknown_tool")
            .with_fix("use a listed tool, or ask the user to change the server's --tools")
    }

    /// The error for a name that is neither a tool nor, where one may be given, an operation.
    pub(crate) fn unknown(&self, name: &str) -> Error {
        let name = &*text::clip(name, 100);
        let route = self.routes.iter().find(|route| route.id == name && !route.private);
        let operations = self.operations.iter().filter(|_| self.finder().is_some()).map(|(operation, _)| operation.id);
        let near = text::near_matches(name, self.tools.iter().map(|tool| tool.name).chain(operations));
        let fix = if route.is_some_and(|route| route.mints) {
            format!("it makes a credential, so the user must run it with the {} command", self.name)
        } else if let Some(runner) = route.and_then(|route| self.runner(route.reads)) {
            format!("run it with {runner}")
        } else if near.is_empty() {
            format!("find the name with {}", self.finder().unwrap_or("tools/list"))
        } else {
            format!("did you mean {}?", near.join(" or "))
        };
        Error::new(ErrorKind::NotFound, format!("No tool named \"{name}\".")).with_code("unknown_tool").with_fix(fix)
    }
}

impl Tool {
    /// The parameter with this name.
    pub fn parameter(&self, name: &str) -> Option<&'static Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    pub(crate) fn listed(&self, pinned: bool) -> rmcp::model::Tool {
        generated(self.pinned_listing.filter(|_| pinned).unwrap_or(self.listing))
    }
}

/// Reads JSON that the generator wrote.
pub(crate) fn generated<T: serde::de::DeserializeOwned>(json: &'static str) -> T {
    serde_json::from_str(json).expect("the generator writes valid JSON")
}
