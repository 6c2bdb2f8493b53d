//! Follows the drawing instructions of a page, and notes where each glyph lands.
//!
//! hayro's own interpreter also decodes pictures and colour profiles, which would take far longer to build.

use std::rc::Rc;

use hayro_font::{
    hayro_syntax::{
        content::UntypedIter,
        object::{self, Array, Dict, Name, Object, Stream},
        page::{Page, Resources},
    },
    kurbo::{Affine, Point, Vec2},
};

use super::{
    fonts::{Font, Fonts},
    script,
};

const MAX_FORM_DEPTH: usize = 20;
/// Spacing between letters of up to this share of their size belongs to the letters. More sets words or cells apart.
const MAX_TRACKING: f64 = 0.4;

pub struct Glyph {
    pub text: Rc<str>,
    pub origin: Point,
    /// Of length 1, along its line.
    pub direction: Vec2,
    pub width: f64,
    /// The spacing that is set after each letter.
    pub tracking: f64,
    pub size: f64,
}

#[derive(Default)]
pub struct Drawn {
    pub glyphs: Vec<Glyph>,
    /// How many more there are whose text is unknown.
    pub unmapped: usize,
    pub pictures: bool,
    pub damaged: bool,
}

#[derive(Clone, Default)]
struct State<'a> {
    matrix: Affine,
    font: Option<Rc<Font<'a>>>,
    size: f64,
    letter_spacing: f64,
    word_spacing: f64,
    /// How much wider than usual, as a share.
    stretch: f64,
    leading: f64,
    rise: f64,
}

struct Painter<'a, 'f> {
    fonts: &'f mut Fonts<'a>,
    drawn: Drawn,
    /// The forms that are being drawn, so that one which draws itself ends.
    forms: Vec<object::ObjectIdentifier>,
}

pub fn draw<'a>(page: &Page<'a>, fonts: &mut Fonts<'a>) -> Drawn {
    let mut painter = Painter { fonts, drawn: Drawn::default(), forms: Vec::new() };
    // Decoded here, since the page would keep its copy until the whole document is read.
    let streams: Vec<_> = match page.raw().get::<Array<'_>>("Contents") {
        Some(array) => array.iter::<Object<'_>>().map(Object::into_stream).collect(),
        None => page.raw().contains_key("Contents").then(|| page.raw().get("Contents")).into_iter().collect(),
    };
    let mut instructions = Vec::new();
    for stream in streams {
        instructions.extend(painter.decoded(stream));
        instructions.push(b'\n');
    }
    painter.run(&instructions, page.resources(), State::default());
    for stamp in page.raw().get::<Array<'a>>("Annots").iter().flat_map(Array::iter::<Dict<'a>>) {
        let shown = stamp.get::<Name<'_>>("Subtype").is_some_and(|kind| matches!(kind.as_str(), "Stamp" | "Watermark"));
        if let (true, Some(look), Some([left, bottom, ..])) =
            (shown, stamp.get::<Dict<'a>>("AP").and_then(|looks| looks.get("N")), stamp.get::<[f64; 4]>("Rect"))
        {
            painter.form(
                look,
                page.resources(),
                State { matrix: Affine::translate((left, bottom)), ..State::default() },
            );
        }
    }
    painter.drawn.glyphs.retain(|glyph| !glyph.text.is_empty());
    painter.drawn
}

impl<'a> Painter<'a, '_> {
    fn decoded(&mut self, stream: Option<Stream<'_>>) -> Vec<u8> {
        let data = stream.and_then(|stream| {
            // An empty stream takes a few bytes when packed. Anything longer that gives nothing is damaged.
            stream.decoded_data().ok().filter(|data| !data.is_empty() || stream.raw_data().len() < 16)
        });
        self.drawn.damaged |= data.is_none();
        data.unwrap_or_default().into_owned()
    }

    fn run(&mut self, instructions: &[u8], resources: &Resources<'a>, mut state: State<'a>) {
        let (mut saved, mut marks) = (Vec::new(), Vec::new());
        let (mut line, mut cursor) = (Affine::IDENTITY, Affine::IDENTITY);
        let mut instructions = UntypedIter::new(instructions);
        while let Some(instruction) = instructions.next() {
            let operand = |at: usize| instruction.operands().nth(at);
            let number = |at: usize| if let Some(Object::Number(number)) = operand(at) { number.as_f64() } else { 0.0 };
            let name = || if let Some(Object::Name(name)) = operand(0) { Some(name) } else { None };
            let operator = &**instruction.operator;
            match operator {
                b"q" => saved.push(state.clone()),
                b"Q" => state = saved.pop().unwrap_or(state),
                b"cm" => state.matrix *= Affine::new([0, 1, 2, 3, 4, 5].map(number)),
                b"Tc" => state.letter_spacing = number(0),
                b"Tw" => state.word_spacing = number(0),
                b"Tz" => state.stretch = number(0) / 100.0 - 1.0,
                b"TL" => state.leading = number(0),
                b"Ts" => state.rise = number(0),
                b"TD" => state.leading = -number(1),
                b"\"" => (state.word_spacing, state.letter_spacing) = (number(0), number(1)),
                b"Tf" => self.set_font(
                    &mut state,
                    name().and_then(|name| resources.get_font(name)).unwrap_or_default(),
                    number(1),
                ),
                b"gs" => {
                    let settings = name().and_then(|name| resources.get_ext_g_state(name));
                    if let Some((font, size)) = settings.and_then(|settings| settings.get::<(Dict<'a>, f64)>("Font")) {
                        self.set_font(&mut state, font, size);
                    }
                }
                b"Do" => name()
                    .and_then(|name| resources.get_x_object(name))
                    .into_iter()
                    .for_each(|form| self.form(form, resources, state.clone())),
                b"BI" => self.drawn.pictures = true,
                b"BMC" | b"BDC" => {
                    let actual = |marks: &Dict<'_>| {
                        marks.get::<object::String<'_>>("ActualText").map(|text| script::string(text.as_bytes()))
                    };
                    let text = match operand(1) {
                        Some(Object::Dict(own)) => actual(own),
                        Some(Object::Name(name)) => resources.properties.get(name).as_ref().and_then(actual),
                        _ => None,
                    };
                    marks.push(text.map(|text| (text, self.drawn.glyphs.len(), self.drawn.unmapped)));
                }
                b"EMC" => marks
                    .pop()
                    .flatten()
                    .into_iter()
                    .for_each(|(text, start, unmapped)| self.replace(&text, start, unmapped)),
                _ => {}
            }
            let moved = match operator {
                b"BT" => Some(Affine::IDENTITY),
                b"Tm" => Some(Affine::new([0, 1, 2, 3, 4, 5].map(number))),
                b"Td" | b"TD" => Some(line * Affine::translate((number(0), number(1)))),
                b"T*" | b"'" | b"\"" => Some(line * Affine::translate((0.0, -state.leading))),
                _ => None,
            };
            (line, cursor) = moved.map_or((line, cursor), |start| (start, start));
            if let (b"Tj" | b"TJ" | b"'" | b"\"", Some(shown)) = (operator, instruction.operands().last()) {
                if state.font.is_none() {
                    self.set_font(&mut state, Dict::empty(), 10.0);
                }
                self.show(shown, &state, &mut cursor);
            }
        }
    }

    fn set_font(&mut self, state: &mut State<'a>, font: Dict<'a>, size: f64) {
        state.font = self.fonts.get(font);
        state.size = size;
    }

    fn form(&mut self, form: Stream<'a>, outer: &Resources<'a>, mut state: State<'a>) {
        if form.dict().get::<Name<'_>>("Subtype").is_some_and(|kind| kind.as_str() == "Image") {
            self.drawn.pictures = true;
        } else if self.forms.len() < MAX_FORM_DEPTH && !self.forms.contains(&form.obj_id()) {
            state.matrix *= form.dict().get("Matrix").map_or(Affine::IDENTITY, Affine::new);
            let own = form.dict().get("Resources").map(Resources::new);
            self.forms.push(form.obj_id());
            let instructions = self.decoded(Some(form));
            self.run(&instructions, own.as_ref().unwrap_or(outer), state);
            self.forms.pop();
        }
    }

    fn show(&mut self, shown: &Object<'_>, state: &State<'a>, cursor: &mut Affine) {
        let Some(font) = &state.font else { return };
        let across = font.inner.is_horizontal();
        let along = if across { Vec2::new(1.0 + state.stretch, 0.0) } else { Vec2::new(0.0, 1.0) };
        match shown {
            Object::Array(parts) => parts.iter::<Object<'_>>().for_each(|part| self.show(&part, state, cursor)),
            Object::Number(back) => *cursor *= Affine::translate(along * -back.as_f64() / 1000.0 * state.size),
            Object::String(codes) => {
                let (codes, mut at) = (codes.as_bytes(), 0);
                while at < codes.len() {
                    let (code, length) = font.inner.read_code(codes, at);
                    let (letter, matrix) = (font.letter(code), state.matrix * *cursor);
                    let on_page = |vector: Vec2| matrix * vector.to_point() - matrix * Point::ZERO;
                    let advance = if across { letter.advance.x } else { letter.advance.y } * state.size;
                    let forward = on_page(along * if across { state.size } else { -state.size });
                    let size = on_page(Vec2::new(0.0, state.size * font.scale)).length();
                    let (origin, unit) = (matrix * Point::new(0.0, state.rise), on_page(along).length());
                    let tracking =
                        Some(state.letter_spacing * unit).filter(|extra| *extra < MAX_TRACKING * size).unwrap_or(0.0);
                    if forward.length().is_normal() && size.is_normal() && origin.is_finite() {
                        self.drawn.unmapped += usize::from(letter.text.is_none());
                        let (text, direction) = (letter.text.unwrap_or_default(), forward.normalize());
                        self.drawn.glyphs.push(Glyph {
                            text,
                            origin,
                            direction,
                            width: advance.abs() * unit,
                            tracking,
                            size,
                        });
                    }
                    let spacing =
                        state.letter_spacing + if (code, length) == (32, 1) { state.word_spacing } else { 0.0 };
                    *cursor *= Affine::translate(along * (advance + spacing));
                    at += length.max(1);
                }
            }
            _ => {}
        }
    }

    /// Makes one glyph of those from `start` on, which the file says to read as `text`.
    fn replace(&mut self, text: &str, start: usize, unmapped: usize) {
        let glyphs = self.drawn.glyphs.split_off(start.min(self.drawn.glyphs.len()));
        let Some(first) = glyphs.first() else { return };
        let offsets = glyphs.iter().map(|glyph| ((glyph.origin - first.origin).dot(first.direction), glyph.width));
        let (left, right) =
            offsets.fold((0.0_f64, 0.0_f64), |(left, right), (at, width)| (left.min(at), right.max(at + width)));
        let origin = first.origin + first.direction * left;
        self.drawn.glyphs.push(Glyph { text: script::plain(text).into(), origin, width: right - left, ..*first });
        self.drawn.unmapped = unmapped;
    }
}
