//! Makes the runtimes' values of the constants in a store. They last as long as the process.
//!
//! Each type is listed here with all of its fields or variants, so one that gains another does not compile until
//! it is listed too.

use std::{any::Any, collections::HashMap, ffi::OsString, ops::Deref, sync::OnceLock, time::Duration};

use beakr_cli_runtime::{Node, Program, Switch};
use beakr_mcp_runtime::{Catalog, Declared, Instead, Parameter, Run, Tool};
use beakr_runtime::{
    Api, Body, Field, Kind, Location, NamedShape, Operation, Output, PageStyle, Paging, Scheme, SchemeKind, Shape,
};
use serde_json::Value;

use super::{
    constants::{REFERENCE, ROOT},
    store::Store,
};

pub(super) struct Loader<'a> {
    store: &'a Store,
    /// The only words whose commands are wanted.
    words: Option<&'a [OsString]>,
    shared: HashMap<String, &'static dyn Any>,
    /// Shapes that have been named, and are still to be read.
    pending: Vec<(String, &'static Late)>,
}

impl<'a> Loader<'a> {
    /// With `words`, a program has only the commands that they could name, and no list of routes.
    pub fn new(store: &'a Store, words: Option<&'a [OsString]>) -> Self {
        Self { store, words, shared: HashMap::new(), pending: Vec::new() }
    }

    /// The constant at `path`, with all that it refers to. `None` means that the store is damaged.
    pub fn constant<T: Load>(&mut self, path: &str) -> Option<T> {
        let loaded = self.record(path)?;
        while let Some((path, late)) = self.pending.pop() {
            late.0.set(self.record(&path)?).ok()?;
        }
        Some(loaded)
    }

    fn record<T: Load>(&mut self, path: &str) -> Option<T> {
        let bytes = self.store.get(path)?;
        T::load(&serde_json::from_slice(&bytes).ok()?, self)
    }

    fn inner<T: Load>(&mut self, value: &Value) -> Option<T> {
        match reference(value) {
            Some(path) => T::named(path, self),
            None => T::load(value, self),
        }
    }

    fn share<T>(&mut self, path: &str, make: impl FnOnce(&mut Self) -> Option<&'static T>) -> Option<&'static T> {
        if let Some(known) = self.shared.get(path) {
            return known.downcast_ref();
        }
        let made = make(self)?;
        self.shared.insert(path.into(), made);
        Some(made)
    }

    fn wants(&self, value: &Value) -> bool {
        let word = reference(value).filter(|path| path.starts_with(ROOT)).and_then(|path| path.rsplit(' ').next());
        self.words.zip(word).is_none_or(|(words, word)| words.iter().any(|typed| typed == word))
    }
}

fn reference(value: &Value) -> Option<&str> {
    value.get(REFERENCE)?.as_str()
}

pub(super) trait Load: Sized + 'static {
    fn load(value: &Value, from: &mut Loader<'_>) -> Option<Self>;

    fn named(path: &str, from: &mut Loader<'_>) -> Option<Self> {
        from.record(path)
    }
}

impl Load for &'static str {
    fn load(value: &Value, _: &mut Loader<'_>) -> Option<Self> {
        Some(value.as_str()?.to_owned().leak())
    }
}

impl Load for bool {
    fn load(value: &Value, _: &mut Loader<'_>) -> Option<Self> {
        value.as_bool()
    }
}

impl Load for Duration {
    fn load(value: &Value, from: &mut Loader<'_>) -> Option<Self> {
        from.inner(&value["from_secs"][0]).map(Self::from_secs)
    }
}

impl<T: Load> Load for Option<T> {
    fn load(value: &Value, from: &mut Loader<'_>) -> Option<Self> {
        if value.is_null() { Some(None) } else { T::load(value, from).map(Some) }
    }

    fn named(path: &str, from: &mut Loader<'_>) -> Option<Self> {
        T::named(path, from).map(Some)
    }
}

impl<A: Load, B: Load> Load for (A, B) {
    fn load(value: &Value, from: &mut Loader<'_>) -> Option<Self> {
        Some((from.inner(&value[0])?, from.inner(&value[1])?))
    }
}

impl<T: Load> Load for &'static [T] {
    fn load(value: &Value, from: &mut Loader<'_>) -> Option<Self> {
        let wanted: Vec<_> = value.as_array()?.iter().filter(|item| from.wants(item)).collect();
        Some(wanted.into_iter().map(|item| from.inner(item)).collect::<Option<Vec<_>>>()?.leak())
    }

    fn named(path: &str, from: &mut Loader<'_>) -> Option<Self> {
        if from.words.is_some() { Some(&[]) } else { from.record(path) }
    }
}

impl<T: Load> Load for &'static T {
    fn load(value: &Value, from: &mut Loader<'_>) -> Option<Self> {
        Some(Box::leak(Box::new(T::load(value, from)?)))
    }

    fn named(path: &str, from: &mut Loader<'_>) -> Option<Self> {
        from.share(path, |from| from.record(path))
    }
}

/// A shape that others point to before it has been read, as one that contains itself does.
#[derive(Default)]
struct Late(OnceLock<Shape>);

impl Deref for Late {
    type Target = Shape;

    fn deref(&self) -> &Shape {
        self.0.get().expect("a constant is given out only when its shapes are read")
    }
}

impl Load for NamedShape {
    fn load(_: &Value, _: &mut Loader<'_>) -> Option<Self> {
        None
    }

    fn named(path: &str, from: &mut Loader<'_>) -> Option<Self> {
        let late: &Late = from.share(path, |from| {
            let late: &Late = Box::leak(Box::default());
            from.pending.push((path.into(), late));
            Some(late)
        })?;
        Some(late)
    }
}

/// Kept as text, so that a number has every digit.
macro_rules! parsed {
    ($($name:ty),*) => {$(
        impl Load for $name {
            fn load(value: &Value, _: &mut Loader<'_>) -> Option<Self> {
                value.as_str()?.parse().ok()
            }
        }
    )*};
}

/// After `..` comes what a constant leaves unsaid, and after `;` the fields that none ever sets.
macro_rules! structs {
    () => {};
    ($name:ident { $($field:ident),* $(; $($kept:ident),*)? } ..$base:expr; $($rest:tt)*) => {
        impl Load for $name {
            fn load(value: &Value, from: &mut Loader<'_>) -> Option<Self> {
                Some(Self {
                    $($field: value.get(stringify!($field)).map_or(Some($base.$field), |given| from.inner(given))?,)*
                    $($($kept: $base.$kept,)*)?
                })
            }
        }
        structs!($($rest)*);
    };
    ($name:ident { $($field:ident),* }; $($rest:tt)*) => {
        impl Load for $name {
            fn load(value: &Value, from: &mut Loader<'_>) -> Option<Self> {
                Some(Self { $($field: from.inner(value.get(stringify!($field))?)?),* })
            }
        }
        structs!($($rest)*);
    };
}

macro_rules! enums {
    ($($name:ident { $($variant:ident $(($position:tt))? $({ $($field:ident),* })?),* })*) => {$(
        impl Load for $name {
            #[allow(unused_variables)]
            fn load(value: &Value, from: &mut Loader<'_>) -> Option<Self> {
                let _is_complete = |it: Self| match it { $(Self::$variant { .. } => ()),* };
                let name = value.as_str().or_else(|| Some(value.as_object()?.keys().next()?))?;
                match name {
                    $(stringify!($variant) => Some(Self::$variant
                        $((from.inner(&value[name][$position])?))?
                        $({ $($field: from.inner(&value[name][stringify!($field)])?),* })?
                    ),)*
                    _ => None,
                }
            }
        }
    )*};
}

parsed!(char, f64, u64, usize);

structs! {
    Api { title, user_agent, servers, schemes, default_security } ..Api::BLANK;
    Scheme { name, kind };
    Operation {
        id, method, path, summary, description, scope, security, oauth_scopes, server, accept, inputs, selector, body,
        output, paging, timeout, reads, destructive, replays, mints, anonymous, private, stream, reserved, reply_fields
    } ..Operation::BLANK;
    Field { name, location, required, docs, shape };
    Shape { kind, nullable, min, max, above_min, below_max, pattern, format, default } ..Shape::ANY;
    Body { media_type, required, shape, part_types, form_styles, others };
    Paging { style, cursor, rows, next, more, size, total, links };

    Program {
        root, package, version, start_here, for_agents, api, switches, options, never_fails, routes, selected;
        style, exit_code, gaps, mask
    } ..Program::BLANK;
    Node { name, about, hidden, declaration, operation, children } ..Node::BLANK;
    Switch { flag, help };

    Catalog { name, title, version, introduction, tools, operations, routes };
    Tool {
        name, advice, eager, reads, stdio_only, listing, pinned_listing, needs, commands, replaces, parameters, one_of,
        set, budget, narrow, example, run
    };
    Declared { operation, prefer, instead, previews, batches, show, row, rows, most, empty, remarks };
    Instead { when, after, other };
    Parameter { name, aliases, required, shape, default, field, resolve, replaces, commands, sets, requires };
}

enums! {
    SchemeKind { Bearer, Basic, Header(0), Query(0), Cookie(0), OAuth2 { client_credentials, password } }
    Location { Path, Query, JoinedQuery(0), DeepQuery, Header, Cookie, Body, Within(0) }
    Kind { Any, Boolean, Integer, Number, String, Enum(0), List(0), Map(0), Object { fields, closed }, Either(0), Named(0) }
    Output { Empty, Json, Text, Bytes, Events, Lines }
    PageStyle { Cursor, LastRow, Offset, Number(0), Link }
    Run { Handler, Declared(0), Operation(0), Discover, ByName }
}
