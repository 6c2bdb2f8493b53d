//! Reads what was filled into a form or noted on a page, which is kept apart from the page's own text.

use std::iter;

use hayro_font::{
    hayro_syntax::{
        object::{self, Array, Dict, Name, Object},
        page::Page,
    },
    kurbo::Rect,
};

use super::script;

use crate::text;

const HIDDEN: u32 = 1 << 1;
const PASSWORD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;

pub struct Note {
    pub text: String,
    /// What goes before it, if it stands beside no text of the page.
    pub label: String,
    /// Where it is, if it is a form's field.
    pub field: Option<Rect>,
}

pub fn of(page: &Page<'_>) -> Vec<Note> {
    let all = page.raw().get::<Array<'_>>("Annots");
    let shown =
        all.iter().flat_map(Array::iter::<Dict<'_>>).filter(|own| own.get::<u32>("F").unwrap_or(0) & HIDDEN == 0);
    let note = |own: Dict<'_>| match own.get::<Name<'_>>("Subtype")?.as_str() {
        "Widget" => field(&own),
        "Link" | "Popup" => None,
        kind => {
            let label = if kind == "FreeText" { "" } else { "Comment: " }.into();
            Some(Note { text: written(&own.get("Contents")?), label, field: None })
        }
    };
    shown.filter_map(note).filter(|note| !note.text.is_empty()).collect()
}

fn field(widget: &Dict<'_>) -> Option<Note> {
    let inherited = |key: &str| {
        iter::successors(Some(widget.clone()), |field| field.get("Parent"))
            .take(20)
            .find_map(|field| field.get::<Object<'_>>(key))
    };
    let flags = inherited("Ff").and_then(Object::into_i32).unwrap_or(0).cast_unsigned();
    let text = match inherited("FT")?.into_name()?.as_str() {
        _ if flags & (PASSWORD | PUSH_BUTTON) != 0 => return None,
        "Btn" => {
            let state = widget.get::<Name<'_>>("AS").or_else(|| inherited("V")?.into_name());
            if state.is_some_and(|state| !matches!(state.as_str(), "Off" | "")) { "☒" } else { "☐" }.into()
        }
        _ => {
            // A choice may be stored as a code, with the words that it shows beside it.
            let (value, options) = (written(&inherited("V")?), inherited("Opt").and_then(Object::into_array));
            let pairs = options.iter().flat_map(Array::iter::<Object<'_>>).filter_map(Object::into_array);
            let mut pairs = pairs.map(|pair| Vec::from_iter(pair.iter::<Object<'_>>().map(|part| written(&part))));
            pairs.find(|pair| pair.first() == Some(&value)).and_then(|mut pair| pair.pop()).unwrap_or(value)
        }
    };
    let label = inherited("TU").or(inherited("T")).map(|name| written(&name) + ": ").unwrap_or_default();
    let field = widget.get::<[f64; 4]>("Rect").map(|[x0, y0, x1, y1]| Rect::new(x0, y0, x1, y1).abs());
    Some(Note { text, label, field })
}

fn written(value: &Object<'_>) -> String {
    let string = |bytes: &[u8]| text::one_line(&script::plain(&script::string(bytes)));
    match value {
        Object::String(words) => string(words.as_bytes()),
        Object::Name(name) => string(name),
        Object::Number(number) => number.as_f64().to_string(),
        Object::Stream(words) => string(&words.decoded_data().unwrap_or_default()),
        Object::Array(chosen) => {
            Vec::from_iter(chosen.iter::<object::String<'_>>().map(|one| string(one.as_bytes()))).join(", ")
        }
        _ => String::new(),
    }
}
