//! One invocation of a program that was not compiled.

use std::{ffi::OsString, ops::Deref, path::PathBuf, process::ExitCode};

use beakr_cli_runtime::{App, Context, Handlers, Program, Running, Standard, View, launch, parse};
use beakr_mcp_runtime::Catalog;
use beakr_runtime::{Api, Call, Client, Error, Result};

use super::{cache::Cache, load::Loader, store::Store, target::Target};
use crate::maintain::package::serve::serve;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Runs `target` with `words`, which end this process's command line.
pub fn run(target: &Target, words: &[OsString]) -> crate::Result<ExitCode> {
    launch::owns_last(words.len());
    let (cache, name) = (Cache::of(target)?, &*target.name.clone().leak());
    let load = |store: &Store, only| {
        let mut loader = Loader::new(store, only);
        let program = Program { package: name, version: VERSION, ..loader.constant("DECLARED")? };
        let api = Api { user_agent: format!("{name}/{VERSION}").leak(), ..loader.constant("api::API")? };
        Some((&*Box::leak(Box::new(program)), &*Box::leak(Box::new(api))))
    };
    let (program, api) = cache.load(|store| {
        // The command of one operation needs no other. Help, completion and mistakes take the whole program.
        let part = load(store, Some(words))?;
        if parse(part.0, &launch::words()).is_ok_and(|it| it.command.generated) {
            Some(part)
        } else {
            load(store, None)
        }
    })?;
    Ok(beakr_cli_runtime::run(program, |cx| Invocation { standard: Standard::new(cx, api), cache }))
}

struct Invocation<'a> {
    standard: Standard,
    cache: Cache<'a>,
}

impl Invocation<'_> {
    fn catalog(&self) -> Result<&'static Catalog> {
        let catalog = self.cache.load(|store| Loader::new(store, None).constant("CATALOG"));
        let catalog = catalog.map_err(|fault| Error::failed(fault.to_string()))?;
        Ok(Box::leak(Box::new(Catalog { version: VERSION, ..catalog })))
    }
}

impl Deref for Invocation<'_> {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.standard
    }
}

impl App for Invocation<'_> {
    fn client(&self) -> Running<'_, &Client> {
        Box::pin(async { self.standard.client() })
    }

    fn home(&self) -> Result<PathBuf> {
        self.standard.home()
    }
}

/// A program is not built if any command but the standard ones names a function.
impl Handlers for Invocation<'_> {
    fn flow(&self, path: &str, _: Option<Call>) -> Running<'_, View> {
        let cx = &self.standard;
        match path {
            "auth login" => {
                Box::pin(async { cx.login(cx.arg("scheme")?, cx.arg("username")?, cx.arg("client_id")?).await })
            }
            "auth logout" => Box::pin(async { cx.logout(cx.arg("scheme")?) }),
            "auth status" => Box::pin(async { cx.status() }),
            "mcp" => Box::pin(async { serve(cx, self.catalog()?).await.map(View::from) }),
            _ => unreachable!("{path} has no flow"),
        }
    }

    fn view(&self, name: &str, _: &[u8]) -> Result<View> {
        unreachable!("no command names the view {name}")
    }

    fn resolve(&self, name: &str, _: Option<String>) -> Running<'_, Option<String>> {
        unreachable!("no command names the resolver {name}")
    }
}
