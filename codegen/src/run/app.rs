//! One invocation of a program that was not compiled.

use std::{
    ffi::OsString,
    ops::Deref,
    path::PathBuf,
    process::{self, ExitCode},
    sync::OnceLock,
};

use beakr_cli_runtime::{App, Context, Handlers, Program, Running, Standard, View, launch};
use beakr_mcp_runtime::Catalog;
use beakr_runtime::{
    Api, Call, Client, Result,
    catalog::{Reader, Records, keys},
};

use super::{cache::Cache, store::Store, target::Target};
use crate::maintain::package::serve::serve;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Runs `target` with `words`, which end this process's command line.
pub fn run(target: &Target, words: &[OsString]) -> crate::Result<ExitCode> {
    launch::owns_last(words.len());
    let target = forever(target.clone());
    let (cache, name) = (Cache::of(target)?, &*target.name);
    let catalog = forever(Reader::of(forever(Kept { store: cache.open()?, cache, rebuilt: OnceLock::new() })));
    let program = forever(Program { package: name, version: VERSION, ..Program::read(catalog) });
    let api = forever(Api { user_agent: format!("{name}/{VERSION}").leak(), ..*catalog.get(keys::API) });
    Ok(beakr_cli_runtime::run(program, |cx| Invocation { standard: Standard::new(cx, api), catalog }))
}

fn forever<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// The records in the cache. Damage shows only when a record is read, and the store is then written anew.
struct Kept {
    cache: Cache<'static>,
    store: Store,
    rebuilt: OnceLock<Store>,
}

impl Records for Kept {
    fn get(&self, key: &str) -> Option<String> {
        let rebuild = || {
            self.cache.rebuild().unwrap_or_else(|fault| {
                eprintln!("error: {fault}");
                process::exit(1)
            })
        };
        String::from_utf8(self.store.get(key).or_else(|| self.rebuilt.get_or_init(rebuild).get(key))?).ok()
    }
}

struct Invocation {
    standard: Standard,
    catalog: &'static Reader,
}

impl Deref for Invocation {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.standard
    }
}

impl App for Invocation {
    fn client(&self) -> Running<'_, &Client> {
        Box::pin(async { self.standard.client() })
    }

    fn home(&self) -> Result<PathBuf> {
        self.standard.home()
    }
}

/// A program is not built if any command but the standard ones names a function.
impl Handlers for Invocation {
    fn flow(&self, path: &str, _: Option<Call>) -> Running<'_, View> {
        let cx = &self.standard;
        match path {
            "mcp" => Box::pin(async { serve(cx, forever(Catalog::read(self.catalog, VERSION))).await.map(View::from) }),
            _ => Box::pin(cx.auth()),
        }
    }

    fn view(&self, name: &str, _: &[u8]) -> Result<View> {
        unreachable!("no command names the view {name}")
    }

    fn resolve(&self, name: &str, _: Option<String>) -> Running<'_, Option<String>> {
        unreachable!("no command names the resolver {name}")
    }
}
