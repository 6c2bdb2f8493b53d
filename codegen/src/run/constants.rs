//! Reads the constants that the emitters write as JSON, by the path that names each.
//!
//! A struct is an object, and a variant is its name, or an object of its name and contents. The path of another
//! constant is `{"@": PATH}`.

use proc_macro2::TokenStream;
use quote::ToTokens;
use serde_json::{Map, Value, json};
use syn::{Expr, Item, Lit, Path};

use crate::{Error, Result};

/// The key of a reference.
pub(super) const REFERENCE: &str = "@";
/// What the emitters are told to call the SDK's crate.
pub(super) const SDK: &str = "sdk";
/// The tree of commands. Each node below it is a constant of this name and the node's words.
pub(super) const ROOT: &str = "ROOT";

#[derive(Default)]
pub(super) struct Constants(pub Vec<(String, Vec<u8>)>);

impl Constants {
    /// Adds the constants among the items of `module`.
    pub fn add(&mut self, module: &str, items: TokenStream) -> Result<()> {
        let fault = |cause| Error::at("the generated program", cause);
        for item in syn::parse2::<syn::File>(items).map_err(fault)?.items {
            let (name, expression) = match item {
                Item::Const(item) => (item.ident, item.expr),
                Item::Static(item) => (item.ident, item.expr),
                _ => continue,
            };
            self.keep(format!("{module}{name}"), value(&expression).map_err(fault)?);
        }
        Ok(())
    }

    fn keep(&mut self, key: String, mut value: Value) {
        let children = value.get_mut("children").filter(|_| key.starts_with(ROOT)).and_then(Value::as_array_mut);
        for child in children.into_iter().flatten() {
            let below = format!("{key} {}", child["name"].as_str().unwrap_or_default());
            self.keep(below.clone(), std::mem::replace(child, json!({REFERENCE: below})));
        }
        self.0.push((key, value.to_string().into()));
    }
}

fn value(expression: &Expr) -> syn::Result<Value> {
    Ok(match expression {
        Expr::Reference(inner) => value(&inner.expr)?,
        Expr::Array(array) => values(&array.elems)?.into(),
        Expr::Tuple(tuple) => values(&tuple.elems)?.into(),
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => text.value().into(),
        Expr::Lit(syn::ExprLit { lit: Lit::Char(letter), .. }) => letter.value().to_string().into(),
        Expr::Lit(syn::ExprLit { lit: Lit::Bool(on), .. }) => on.value.into(),
        Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => number.base10_digits().into(),
        Expr::Lit(syn::ExprLit { lit: Lit::Float(number), .. }) => number.base10_digits().into(),
        Expr::Unary(negative) => format!("-{}", value(&negative.expr)?.as_str().unwrap_or_default()).into(),
        // These name the crate that is being compiled, and here none is.
        Expr::Macro(_) => "".into(),
        Expr::Path(none) if none.path.is_ident("None") => Value::Null,
        Expr::Path(named) => variant(&named.path).map_or_else(|| json!({REFERENCE: key(&named.path)}), Value::from),
        Expr::Call(call) => {
            let mut arguments = values(&call.args)?;
            match &*call.func {
                Expr::Path(named) => match variant(&named.path) {
                    Some(name) if name == "of" => one("kind".into(), arguments.remove(0)),
                    Some(name) => one(name, arguments.into()),
                    None => arguments.remove(0),
                },
                other => return Err(not_data(other)),
            }
        }
        Expr::Struct(literal) => {
            let mut fields = match literal.rest.as_deref().map(value).transpose()? {
                Some(Value::Object(rest)) => rest,
                _ => Map::new(),
            };
            for field in &literal.fields {
                fields.insert(field.member.to_token_stream().to_string(), value(&field.expr)?);
            }
            match variant(&literal.path) {
                Some(name) => one(name, fields.into()),
                None => fields.into(),
            }
        }
        other => return Err(not_data(other)),
    })
}

fn values<'a>(expressions: impl IntoIterator<Item = &'a Expr>) -> syn::Result<Vec<Value>> {
    expressions.into_iter().map(value).collect()
}

fn one(key: String, value: Value) -> Value {
    Map::from_iter([(key, value)]).into()
}

/// The last name of a path, if it is that of something in a type, and not in a module.
fn variant(path: &Path) -> Option<String> {
    let mut names = path.segments.iter().rev().map(|segment| segment.ident.to_string());
    names.next().filter(|_| names.next().is_some_and(|owner| owner.starts_with(|c: char| c.is_ascii_uppercase())))
}

fn key(path: &Path) -> String {
    let names = path.segments.iter().map(|segment| segment.ident.to_string());
    names.skip_while(|name| name == SDK).collect::<Vec<_>>().join("::")
}

fn not_data(expression: &Expr) -> syn::Error {
    syn::Error::new_spanned(expression, format!("`{}` is not data", expression.to_token_stream()))
}
