//! Filters that a server runs for its callers.
//!
//! jq is a whole language: it can read the environment, end the process, and run or grow without end. Here a filter
//! may call only the functions that select and reshape, and is rewritten to pay for each step and each value it builds.

use std::{cell::Cell, thread};

use jaq_core::{
    Exn,
    box_iter::box_once,
    load::{
        self,
        lex::StrPart,
        parse::{BinaryOp, Def, Pattern, Term},
    },
    native::{self, Fun},
    ops::Math,
    path::Part,
};
use jaq_json::{Num, Val};

use super::{Data, Filter, definitions, parse, print};
use crate::{Error, Result};

const CALLED: &str = "jq filter";
const FUNCTIONS: &str = "IN INDEX abs add all any arrays ascii_downcase ascii_upcase booleans capture ceil contains del \
    empty endswith error false first flatten floor from_entries fromdate getpath group_by has in index inside isempty \
    join keys keys_unsorted last leaf_paths length limit ltrimstr map map_values max max_by min min_by not nth null \
    nulls numbers objects path paths pick reverse round rtrimstr scalars select sort sort_by split startswith strings \
    test to_entries todate tojson tonumber tostring trim true type unique unique_by values walk with_entries \
    @base64 @csv @json @text @tsv @uri";
/// These pay as the filter runs, and stand in for what could do too much in one step.
const METERED: &str = r#"
    def stepped: pay_step as $paid | .;
    def weighed: pay_size as $paid | .;
    def metered_join($between): (.[] | $between | weighed | empty), join($between);
    def metered_tonumber: if isstring and length > 100 then error("that text is no number") else tonumber end;
    def metered_times($a; $b): if any($a, $b; isstring) then error("text cannot be repeated here") else $a * $b end;
"#;
const MOST_BYTES: usize = 1000;
const MOST_DEPTH: usize = 256;
/// Room for jaq to recurse through the longest filter and the deepest value.
const STACK_BYTES: usize = 128 << 20;
/// What a filter may spend, roughly in bytes built: this much, and more for each byte of its input.
const ALLOWANCE: usize = 32 << 20;
const FOR_EACH_BYTE: usize = 32;
const STEP: usize = 64;
const VALUE: usize = 16;

thread_local!(static LEFT: Cell<usize> = const { Cell::new(0) });

/// A filter that compiles, and can do nothing but reshape its input.
#[derive(Debug, Clone)]
pub struct Confined(String);

impl Confined {
    /// Refuses `code` if it does not compile or is not allowed.
    pub fn new(code: &str) -> Result<Self> {
        if code.len() > MOST_BYTES {
            return Err(Error::usage(format!("The {CALLED} is longer than {MOST_BYTES} bytes.")));
        }
        apart(|| compile(code).map(|_| Self(code.into())))
    }

    /// A line for each result.
    pub fn apply(&self, json: &[u8]) -> Result<String> {
        apart(|| {
            LEFT.set(ALLOWANCE.saturating_add(json.len().saturating_mul(FOR_EACH_BYTE)));
            let printed = print([parse(json)], Some(&compile(&self.0)?), false)?;
            Ok(printed.strip_suffix('\n').unwrap_or_default().into())
        })
    }
}

fn apart<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.ok().and_then(|it| it.join().ok()).unwrap_or_else(|| Err(Error::failed("The jq filter could not run.")))
    })
}

fn compile(code: &str) -> Result<Filter> {
    let refuse = |problem: &str| super::refusal(CALLED, code, problem);
    let mut body = load::parse(code, |parser| parser.term()).ok_or_else(|| refuse("does not parse"))?;
    meter(&mut body, true).map_err(|name| {
        let error = refuse(&format!("uses {name}, which is not offered here"));
        error.with_fix(format!("use paths, operators and these: {FUNCTIONS}"))
    })?;
    let mut own: Vec<Def<&str>> = definitions(METERED);
    own.push(Def { name: "metered", args: Vec::new(), body });
    let natives: [Fun<Data>; 2] = [
        native::run::<Data>(("pay_step", native::v(0), |_| box_once(paid(pay(STEP))))),
        native::run::<Data>(("pay_size", native::v(0), |cv| box_once(paid(pay(STEP).and(weigh(&cv.1, 0)))))),
    ];
    Filter::build("metered", own, natives, CALLED, true).map_err(|problem| refuse(&problem))
}

/// Makes each part of `term` pay for its results: by their size if it builds them, or `is_kept`. Fails with what is
/// not allowed.
fn meter<'s>(term: &mut Term<&'s str>, is_kept: bool) -> Result<(), &'s str> {
    let allowed = |name: &'s str| FUNCTIONS.split(' ').any(|it| it == name).then_some(()).ok_or(name);
    let mut parts: Vec<&mut Term<&str>> = Vec::new();
    let mut builds = true;
    match &mut *term {
        Term::Def(..) => return Err("def"),
        Term::BinOp(_, BinaryOp::UpdateMath(Math::Mul), _) => return Err("*="),
        Term::Id | Term::Recurse | Term::Num(_) | Term::Var(_) | Term::Break(_) => builds = false,
        Term::Str(format, pieces) => {
            format.map_or(Ok(()), allowed)?;
            parts.extend(
                pieces.iter_mut().filter_map(|it| if let StrPart::Term(term) = it { Some(term) } else { None }),
            );
        }
        Term::Arr(items) => parts.extend(items.as_deref_mut()),
        Term::Obj(pairs) => {
            for (key, value) in pairs {
                // In `{$name}`, the key must stay a variable.
                parts.extend((value.is_some() || !matches!(key, Term::Var(_))).then_some(key));
                parts.extend(value);
            }
        }
        Term::Neg(inner) | Term::Label(_, inner) => parts.push(inner),
        Term::BinOp(left, operator, right) => {
            builds = !matches!(operator, BinaryOp::Pipe(_) | BinaryOp::Comma | BinaryOp::Alt);
            if let BinaryOp::Pipe(Some(pattern)) = operator {
                keys(pattern, &mut parts);
            }
            parts.extend([&mut **left, &mut **right]);
        }
        Term::Fold(_, source, pattern, steps) => {
            keys(pattern, &mut parts);
            parts.extend(steps.iter_mut().chain([&mut **source]));
        }
        Term::TryCatch(tried, caught) => parts.extend(caught.as_deref_mut().into_iter().chain([&mut **tried])),
        Term::IfThenElse(branches, otherwise) => {
            parts.extend(branches.iter_mut().flat_map(|(test, then)| [test, then]).chain(otherwise.as_deref_mut()));
        }
        Term::Call(name, arguments) => {
            allowed(name)?;
            *name = match *name {
                "join" => "metered_join",
                "tonumber" => "metered_tonumber",
                other => other,
            };
            parts.extend(arguments);
        }
        Term::Path(start, path) => {
            builds = false;
            parts.push(start);
            for (part, _) in &mut path.0 {
                match part {
                    Part::Index(index) => parts.push(index),
                    Part::Range(from, to) => parts.extend(from.iter_mut().chain(to)),
                }
            }
        }
    }
    // `.` and a constant give one result at no cost, and are most of a filter.
    let is_free = |part: &Term<&str>| match part {
        Term::Str(None, pieces) => !pieces.iter().any(|piece| matches!(piece, StrPart::Term(_))),
        other => matches!(other, Term::Id | Term::Num(_)) && !builds,
    };
    parts.into_iter().filter(|part| !is_free(part)).try_for_each(|part| meter(part, builds))?;
    let inner = match std::mem::take(term) {
        Term::BinOp(left, BinaryOp::Math(Math::Mul), right) => Term::Call("metered_times", vec![*left, *right]),
        other => other,
    };
    let payment = Term::Call(if builds || is_kept { "weighed" } else { "stepped" }, Vec::new());
    *term = Term::BinOp(inner.into(), BinaryOp::Pipe(None), payment.into());
    Ok(())
}

/// The filters that compute the keys of a pattern.
fn keys<'t, 's>(pattern: &'t mut Pattern<&'s str>, found: &mut Vec<&'t mut Term<&'s str>>) {
    match pattern {
        Pattern::Var(_) => {}
        Pattern::Arr(items) => items.iter_mut().for_each(|item| keys(item, found)),
        Pattern::Obj(pairs) => {
            for (key, inner) in pairs {
                found.push(key);
                keys(inner, found);
            }
        }
    }
}

/// `try` cannot catch a halt.
fn paid<'a>(payment: Option<()>) -> Result<Val, Exn<'a, Val>> {
    payment.map(|()| Val::Null).ok_or_else(|| Exn::halt(1))
}

fn pay(cost: usize) -> Option<()> {
    LEFT.get().checked_sub(cost).map(|left| LEFT.set(left))
}

fn weigh(value: &Val, depth: usize) -> Option<()> {
    pay(VALUE).filter(|()| depth < MOST_DEPTH)?;
    match value {
        Val::TStr(text) | Val::BStr(text) => pay(text.len()),
        Val::Num(Num::Dec(digits)) => pay(digits.len()),
        Val::Num(Num::BigInt(number)) => pay(usize::try_from(number.bits() / 8).ok()?.checked_pow(2)?),
        Val::Arr(items) => items.iter().try_for_each(|item| weigh(item, depth + 1)),
        Val::Obj(map) => map.iter().try_for_each(|(key, each)| weigh(key, depth + 1).and(weigh(each, depth + 1))),
        _ => Some(()),
    }
}
