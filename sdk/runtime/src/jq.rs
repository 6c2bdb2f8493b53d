//! jq filters, for commands and tools. They work on jaq's values, which keep every digit.

mod confined;

pub use confined::Confined;
use jaq_core::{
    Compiler, Ctx, Vars,
    data::JustLut,
    load::{self, Arena, File, Loader, parse::Def},
    native::Fun,
};
pub use jaq_json::Val;
use jaq_json::{Num, write::Pp};

use crate::{Error, ErrorKind, Result, text};

type Data = JustLut<Val>;

/// A compiled filter.
pub struct Filter {
    compiled: jaq_core::Filter<Data>,
    /// What messages call it.
    called: &'static str,
    is_confined: bool,
}

impl Filter {
    /// The whole language, for the user's own command line.
    pub fn new(code: &str) -> Result<Self> {
        let called = "--jq filter";
        Self::build(code, Vec::new(), [], called, false).map_err(|problem| refusal(called, code, &problem))
    }

    fn build<'s>(
        code: &'s str,
        more: Vec<Def<&'s str>>,
        natives: impl IntoIterator<Item = Fun<Data>>,
        called: &'static str,
        is_confined: bool,
    ) -> Result<Self, String> {
        let arena = Arena::default();
        let standard = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs());
        let mut all: Vec<Def<&str>> = standard.chain(definitions(include_str!("jq/defs.jq"))).collect::<Vec<_>>();
        all.extend(more);
        let modules = Loader::new(all).load(&arena, File { code, path: () }).map_err(|_| "does not parse")?;
        let natives = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs()).chain(natives);
        let compiler = Compiler::default().with_funs(natives.map(|(name, binds, run)| (name as &str, binds, run)));
        let compiled = compiler.compile(modules).map_err(|files| {
            let names: Vec<_> = files.iter().flat_map(|(_, undefined)| undefined).map(|(name, _)| *name).collect();
            format!("uses {}, which is not defined", names.join(", "))
        })?;
        Ok(Self { compiled, called, is_confined })
    }

    fn run(&self, value: Val) -> impl Iterator<Item = Result<Val>> {
        let failed = |cause: &str| Error::failed(format!("The {} failed: {}.", self.called, text::clip(cause, 300)));
        self.compiled.id.run((Ctx::<Data>::new(&self.compiled.lut, Vars::new([])), value)).map(move |result| {
            let result = match result {
                // On a halt, jaq would end the process.
                Err(stop) if self.is_confined => {
                    Err(stop.get_err().map_err(|_| failed("it takes too many steps, or builds too much"))?)
                }
                result => jaq_core::unwrap_valr(result),
            };
            result.map(whole_numbers).map_err(|cause| failed(&cause.to_string()))
        })
    }
}

fn definitions(code: &'static str) -> Vec<Def<&'static str>> {
    load::parse(code, |parser| parser.defs()).expect("these definitions parse")
}

fn refusal(called: &str, code: &str, problem: &str) -> Error {
    Error::usage(format!("The {called} {code:?} {problem}."))
}

/// Reads a reply.
pub fn parse(json: &[u8]) -> Result<Val> {
    let refuse = |cause: &dyn std::fmt::Display| {
        let start = text::clip(&text::one_line(&String::from_utf8_lossy(&json[..json.len().min(800)])), 200);
        Error::new(ErrorKind::Decode, format!("The reply is not JSON ({cause}): {start}"))
    };
    // jaq reads more than JSON and recurses without a limit, so serde_json vouches for the text first.
    serde_json::from_slice::<serde_json::Value>(json).map_err(|cause| refuse(&cause))?;
    jaq_json::read::parse_single(json).map_err(|cause| refuse(&cause))
}

/// Each value, or each result that `filter` has for it, with a line break after it.
pub fn print(values: impl IntoIterator<Item = Result<Val>>, filter: Option<&Filter>, indented: bool) -> Result<String> {
    let style = Pp { indent: indented.then(|| "  ".into()), sep_space: indented, ..Pp::default() };
    let mut printed = Vec::new();
    let mut emit = |value: &Val| {
        match value {
            // As with `jq -r`, text that a filter picks out is ready for the next command.
            Val::TStr(text) if filter.is_some() => printed.extend_from_slice(text),
            _ => _ = jaq_json::write::write(&mut printed, &style, 0, value),
        }
        printed.push(b'\n');
    };
    for value in values {
        match filter {
            Some(filter) => filter.run(value?).try_for_each(|result| result.map(|value| emit(&value)))?,
            None => emit(&value?),
        }
    }
    // In JSON, `\uXXXX` is the same character, so nothing is lost.
    Ok(text::printable(&String::from_utf8_lossy(&printed)).into_owned())
}

/// jq prints the result of `10 / 2` as `5`. A number that came from the server is not touched.
fn whole_numbers(value: Val) -> Val {
    match value {
        Val::Num(Num::Float(number)) if number.fract() == 0.0 && number.abs() < 1e15 => {
            Val::Num(Num::from_integral(number as i64))
        }
        Val::Arr(items) => items.iter().cloned().map(whole_numbers).collect(),
        Val::Obj(map) => Val::obj(map.iter().map(|(key, each)| (key.clone(), whole_numbers(each.clone()))).collect()),
        other => other,
    }
}
