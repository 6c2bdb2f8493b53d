//! Reads Rich Text Format, with its headings, list numbers, tables and notes.

mod story;
mod tokens;

use std::{
    collections::{HashMap, HashSet},
    mem,
};

use encoding_rs::{Encoding, WINDOWS_1252};

use super::{
    field::Field,
    markdown::{self, Script},
    problem::{Problem, Result},
    symbols::Font,
};
use story::{Shape, Story};
use tokens::{Token, tokens};

const MAX_DEPTH: usize = 1000;
/// Groups that hold no text for a reader, although they are not marked as optional.
const UNSEEN: &str = "colortbl info pict objdata listtable listoverridetable revtbl nonshppict nonesttables shprslt \
    sn sv xe tc pn";
/// Windows' numbers for character sets, with their code pages.
const CHARSETS: [(i32, u16); 14] = [
    (77, 10000),
    (128, 932),
    (129, 949),
    (134, 936),
    (136, 950),
    (161, 1253),
    (162, 1254),
    (163, 1258),
    (177, 1255),
    (178, 1256),
    (186, 1257),
    (204, 1251),
    (222, 874),
    (238, 1250),
];

/// Where text goes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Place {
    #[default]
    Body,
    Boxes,
    Notes,
    Margins,
    Fonts,
    Styles,
    /// The instruction of a field.
    Instruction,
    Nowhere,
}

/// What a group inherits, and gives back when it closes.
#[derive(Clone, Copy, Default)]
struct State {
    place: Place,
    font: Option<i32>,
    style: i32,
    level: Option<usize>,
    in_table: bool,
    script: Script,
    hidden: bool,
    deleted: bool,
    /// In the number or bullet of a list item.
    in_label: bool,
    /// In the result of a field that is a link.
    in_link: bool,
    /// How many characters follow each Unicode one, for programs that do not know it.
    stand_ins: Option<i32>,
}

#[derive(Default)]
struct Reader {
    state: State,
    stories: HashMap<Place, Story>,
    /// The code page of each font, and under None the document's.
    encodings: HashMap<Option<i32>, &'static Encoding>,
    usual_font: Option<i32>,
    /// The fonts that show signs for letters.
    signs: HashMap<Option<i32>, Font>,
    instruction: String,
    /// The field whose instruction has just ended.
    field: Option<Field>,
    heading_styles: HashMap<i32, usize>,
    bytes: Vec<u8>,
    units: Vec<u16>,
    to_skip: i32,
    shape: Shape,
    notes: usize,
}

pub fn read(bytes: &[u8]) -> Result<String> {
    let start = bytes.windows(5).take(16).position(|start| start == b"{\\rtf");
    let mut tokens =
        tokens(&bytes[start.ok_or_else(|| Problem::damaged("it does not start as RTF does"))?..]).peekable();
    let (mut reader, mut outer) = (Reader::default(), Vec::new());
    while let Some(token) = tokens.next() {
        match token {
            Token::Byte(_) if reader.to_skip > 0 => reader.to_skip -= 1,
            Token::Byte(byte) => reader.bytes.push(byte),
            Token::Word("u", Some(unit)) => {
                if !reader.bytes.is_empty() {
                    reader.flush();
                }
                reader.units.push(unit as u16);
                reader.to_skip = reader.state.stand_ins.unwrap_or(1);
            }
            Token::Open if outer.len() == MAX_DEPTH => {
                return Err(Problem::too_large(format!("its groups are nested more than {MAX_DEPTH} deep")));
            }
            Token::Open => {
                reader.flush();
                outer.push(reader.state);
            }
            Token::Close => {
                reader.flush();
                let Some(state) = outer.pop().filter(|_| !outer.is_empty()) else { break };
                reader.leave_group(state)?;
            }
            // What follows may be passed over by a reader that does not know it.
            Token::Word("*", _) => {
                if !matches!(
                    tokens.peek(),
                    Some(Token::Word("shpinst" | "footnote" | "annotation" | "listtext" | "fldinst", _))
                ) {
                    reader.flush();
                    reader.state.place = Place::Nowhere;
                }
            }
            Token::Word(name, number) => {
                reader.flush();
                if reader.state.place != Place::Nowhere {
                    reader.obey(name, number)?;
                }
            }
        }
    }
    reader.flush();
    let mut story = |place| reader.stories.remove(&place).unwrap_or_default().finish();
    let (text, notes, margins) =
        (story(Place::Body)? + &story(Place::Boxes)?, story(Place::Notes)?, story(Place::Margins)?);
    let mut seen = HashSet::new();
    let margins: String = margins.split_inclusive("\n\n").filter(|block| seen.insert(*block)).collect();
    Ok(text + &markdown::section(2, "Notes", &notes) + &markdown::section(2, "Header and footer", &margins))
}

impl Reader {
    fn story(&mut self) -> &mut Story {
        self.stories.entry(self.state.place).or_default()
    }

    fn leave_group(&mut self, outer: State) -> Result<()> {
        let inner = self.state;
        if inner.in_link && !outer.in_link {
            self.story().line.link(None);
        }
        if inner.place != outer.place {
            self.story().end_paragraph(None, false)?;
        }
        self.state = outer;
        if inner.place == Place::Instruction && outer.place != Place::Instruction {
            self.field = Field::parse(&mem::take(&mut self.instruction));
            if let Some(Field::Symbol(sign)) = &self.field {
                self.write(&sign.clone());
            }
        }
        Ok(())
    }

    /// Decodes the text since the last control word. A character may take several bytes or units.
    fn flush(&mut self) {
        self.to_skip = 0;
        if self.bytes.is_empty() && self.units.is_empty() {
            return;
        }
        let encoding = self.encodings.get(&self.state.font.or(self.usual_font)).or(self.encodings.get(&None));
        let bytes = mem::take(&mut self.bytes);
        let is_shown = !matches!(self.state.place, Place::Fonts | Place::Styles | Place::Instruction);
        let font =
            self.signs.get(&self.state.font.or(self.usual_font)).filter(|_| is_shown).copied().unwrap_or_default();
        let decoded = match font.has_signs() {
            true => bytes.iter().filter_map(|byte| char::from_u32(0xf000 + u32::from(*byte.max(&b' ')))).collect(),
            false => encoding.copied().unwrap_or(WINDOWS_1252).decode_without_bom_handling(&bytes).0,
        };
        // The second half of a character such as an emoji may follow another control word.
        let half = self.units.pop_if(|unit| bytes.is_empty() && (0xd800..0xdc00).contains(unit));
        let text = String::from_utf16_lossy(&mem::replace(&mut self.units, Vec::from_iter(half))) + &*decoded;
        if self.state.place == Place::Styles {
            let name = text.trim_matches([' ', ';']).to_lowercase();
            let level = name.strip_prefix("heading ").and_then(|level| level.parse().ok());
            let level = level.or(self.state.level).or((name == "title").then_some(1));
            self.heading_styles.extend(level.map(|level| (self.state.style, level)));
        }
        if self.state.place == Place::Fonts && Font::named(&text).has_signs() {
            self.signs.insert(self.state.font, Font::named(&text));
        }
        // Bullets are private characters of a symbol font.
        let is_bullet = |c| self.state.in_label && ('\u{f021}'..='\u{f0ff}').contains(&c);
        self.write(&Font::default().read_with(font, &text.replace(is_bullet, "-").replace('\0', "")));
    }

    fn write(&mut self, text: &str) {
        let State { place, script, hidden, deleted, .. } = self.state;
        match place {
            Place::Instruction => self.instruction += text,
            Place::Fonts | Place::Styles | Place::Nowhere => {}
            _ if hidden || deleted => {}
            _ => self.story().line.push(text, script),
        }
    }

    fn obey(&mut self, name: &str, number: Option<i32>) -> Result<()> {
        let (state, value, on) = (&mut self.state, number.unwrap_or(0), number != Some(0));
        match name {
            "fonttbl" => state.place = Place::Fonts,
            "stylesheet" => state.place = Place::Styles,
            "listtext" | "pntext" => state.in_label = true,
            "fldinst" => state.place = Place::Instruction,
            "fldrslt" => match self.field.take() {
                Some(Field::Link(address)) => {
                    state.in_link = true;
                    self.story().line.link(Some(&address));
                }
                Some(Field::Symbol(_)) => state.hidden = true,
                None => {}
            },
            "shptxt" => state.place = Place::Boxes,
            "footnote" | "annotation" => {
                *state = State { place: Place::Notes, stand_ins: state.stand_ins, ..State::default() }
            }
            "header" | "headerl" | "headerr" | "headerf" | "footer" | "footerl" | "footerr" | "footerf" => {
                state.place = Place::Margins
            }
            "ansicpg" => self.encodings.extend(codepage::to_encoding(value as u16).map(|encoding| (None, encoding))),
            "fcharset" => {
                let page = CHARSETS.iter().find(|(charset, _)| *charset == value);
                self.encodings.extend(
                    page.and_then(|(_, page)| codepage::to_encoding(*page)).map(|encoding| (state.font, encoding)),
                );
            }
            "deff" => self.usual_font = number,
            "f" => state.font = number,
            "uc" => state.stand_ins = number,
            "s" => state.style = value,
            "outlinelevel" => state.level = (0..9).contains(&value).then(|| value as usize + 1),
            "pard" => (state.style, state.level, state.in_table) = (0, None, false),
            "plain" => (state.font, state.script, state.hidden, state.deleted) = (None, Script::Level, false, false),
            "super" | "up" if on => state.script = Script::Raised,
            "sub" | "dn" if on => state.script = Script::Lowered,
            "nosupersub" | "super" | "sub" | "up" | "dn" => state.script = Script::Level,
            "v" => state.hidden = on,
            "deleted" => state.deleted = on,
            "intbl" => state.in_table = true,
            "par" | "sect" => {
                let (level, in_table) =
                    (state.level.or(self.heading_styles.get(&state.style).copied()), state.in_table);
                self.story().end_paragraph(level, in_table)?;
            }
            "trowd" => (self.story().left, self.story().shapes) = (0, Vec::new()),
            "trleft" => self.story().left = value,
            "clvmrg" => self.shape.joins_above = true,
            "clmrg" => self.shape.joins_left = true,
            "cellx" => {
                let shape = Shape { right: value, ..mem::take(&mut self.shape) };
                self.story().shapes.push(shape);
            }
            "cell" => self.story().end_cell()?,
            "row" => self.story().end_row(),
            "chftn" if state.place == Place::Notes => self.write(&format!("[^{}]: ", self.notes)),
            "chftn" => {
                self.notes += 1;
                self.write(&format!("[^{}]", self.notes));
            }
            "line" | "page" => self.write("\n"),
            "tab" | "~" | "emspace" | "enspace" | "nestcell" => self.write(" "),
            "_" | "bullet" => self.write("-"),
            "emdash" => self.write("—"),
            "endash" => self.write("–"),
            "lquote" => self.write("‘"),
            "rquote" => self.write("’"),
            "ldblquote" => self.write("“"),
            "rdblquote" => self.write("”"),
            _ if UNSEEN.split(' ').any(|unseen| unseen == name) => state.place = Place::Nowhere,
            _ => {}
        }
        Ok(())
    }
}
