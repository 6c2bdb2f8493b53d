//! Says which text each code of a font stands for, and how far it advances.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    rc::Rc,
    sync::Arc,
};

use hayro_cmap::{BfString, CMap, CMapName, CidFamily, load_embedded};
use hayro_font::{
    CMapResolverFn, FontCache, FontGlyph, FontQuery, FontResolverFn, StandardFont,
    hayro_syntax::object::{self, Array, Dict, Name, Stream},
    kurbo::Vec2,
};
use skrifa::MetadataProvider;

use super::script;

#[derive(Default)]
pub struct Fonts<'a> {
    cache: FontCache<'a>,
    /// By where their dictionary lies in memory.
    loaded: HashMap<*const [u8], Option<Rc<Font<'a>>>>,
}

pub struct Font<'a> {
    pub inner: hayro_font::Font<'a>,
    /// How large its letters are at size 1.
    pub scale: f64,
    dict: Dict<'a>,
    /// Whether Helvetica stands in for a font that is missing or damaged.
    substitute: bool,
    letters: RefCell<HashMap<u32, Letter>>,
    collection: OnceCell<Option<(CMap, CMap)>>,
    by_glyph: OnceCell<HashMap<u32, char>>,
}

#[derive(Clone)]
pub struct Letter {
    /// None if nothing in the file says what it is.
    pub text: Option<Rc<str>>,
    /// As a share of the font's size.
    pub advance: Vec2,
}

impl<'a> Fonts<'a> {
    pub fn get(&mut self, dict: Dict<'a>) -> Option<Rc<Font<'a>>> {
        let load = || {
            let programs: FontResolverFn = Arc::new(|query| {
                Some(match query {
                    FontQuery::Standard(font) => font.get_font_data(),
                    FontQuery::Fallback(like) => like.pick_standard_font().get_font_data(),
                })
            });
            let maps: CMapResolverFn = Arc::new(load_embedded);
            let own = self.cache.font(&dict, &programs, &maps);
            let substitute = own.is_none();
            let inner = own.or_else(|| self.cache.standard_font(StandardFont::Helvetica, &programs))?;
            let (letters, collection, by_glyph) = Default::default();
            Some(Rc::new(Font {
                inner,
                scale: scale(&dict),
                dict: dict.clone(),
                substitute,
                letters,
                collection,
                by_glyph,
            }))
        };
        self.loaded.entry(dict.data()).or_insert_with(load).clone()
    }
}

impl Font<'_> {
    pub fn letter(&self, code: u32) -> Letter {
        let new = || {
            let text = self.text(code).map(|text| script::plain(&text)).filter(|text| !text.is_empty());
            Letter { text: text.map(Rc::from), advance: self.inner.code_advance(code) / 1000.0 }
        };
        self.letters.borrow_mut().entry(code).or_insert_with(new).clone()
    }

    fn text(&self, code: u32) -> Option<String> {
        let composite = self.dict.get::<Name<'_>>("Subtype").is_some_and(|kind| kind.as_str() == "Type0");
        if composite && self.substitute {
            return None;
        }
        let glyph = self.inner.glyph(self.inner.map_code(code), code);
        let stated = match &glyph {
            FontGlyph::Outline(glyph) => glyph.as_unicode(),
            FontGlyph::Type3(glyph) => glyph.as_unicode(),
        };
        match stated.or_else(|| self.in_collection(code)) {
            Some(BfString::Char(letter)) => Some(letter.into()),
            Some(BfString::String(letters)) => Some(letters),
            None if composite => {
                let FontGlyph::Outline(glyph) = glyph else { return None };
                let read = || {
                    let embedded = self.descendant()?.get::<Dict<'_>>("FontDescriptor")?;
                    let program =
                        embedded.get::<Stream<'_>>("FontFile2").or(embedded.get("FontFile3"))?.decoded_data().ok()?;
                    let letters = Vec::from_iter(skrifa::FontRef::new(&program).ok()?.charmap().mappings());
                    Some(
                        letters
                            .iter()
                            .rev()
                            .filter_map(|(letter, glyph)| Some((glyph.to_u32(), char::from_u32(*letter)?)))
                            .collect(),
                    )
                };
                self.by_glyph
                    .get_or_init(|| read().unwrap_or_default())
                    .get(&glyph.glyph_id().to_u32())
                    .map(char::to_string)
            }
            // A font that names nothing mostly keeps its letters where Latin-1 has them.
            None => char::from_u32(code).map(String::from),
        }
    }

    fn descendant(&self) -> Option<Dict<'_>> {
        self.dict.get::<Array<'_>>("DescendantFonts")?.iter().next()
    }

    /// A Chinese, Japanese or Korean font may name only the standard collection that its characters are numbered in.
    fn in_collection(&self, code: u32) -> Option<BfString> {
        let read = || {
            let info = self.descendant()?.get::<Dict<'_>>("CIDSystemInfo")?;
            let [registry, ordering] = ["Registry", "Ordering"].map(|key| info.get::<object::String<'_>>(key));
            let family = CidFamily::from_registry_ordering(registry?.as_bytes(), ordering?.as_bytes());
            let named = |name: CMapName<'_>| match name {
                CMapName::IdentityH | CMapName::IdentityV => Some(CMap::identity_h()),
                name => CMap::parse(load_embedded(name)?, load_embedded),
            };
            let numbers = match self.dict.get::<Stream<'_>>("Encoding") {
                Some(own) => CMap::parse(&own.decoded_data().ok()?, load_embedded),
                None => named(CMapName::from_bytes(&self.dict.get::<Name<'_>>("Encoding")?)),
            };
            numbers.zip(named(family.ucs2_cmap()?))
        };
        let (numbers, letters) = self.collection.get_or_init(read).as_ref()?;
        letters.lookup_bf_string((1..=4).find_map(|length| numbers.lookup_cid_code(code, length))?)
    }
}

/// A font of drawings may use any scale.
fn scale(font: &Dict<'_>) -> f64 {
    let Some([unit, ..]) = font.get::<[f64; 6]>("FontMatrix") else { return 1.0 };
    let widths = font.get::<Vec<f64>>("Widths").unwrap_or_default();
    let widths: Vec<_> = widths.into_iter().filter(|width| *width > 0.0).collect();
    let usual = 2.0 * unit.abs() * widths.iter().sum::<f64>() / widths.len() as f64;
    if usual > 0.0 && !(0.4..2.5).contains(&usual) { usual } else { 1.0 }
}
