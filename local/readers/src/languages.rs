//! The languages that Snowball stems, and telling them apart by their stop words.

use std::{
    collections::{HashMap, HashSet},
    ops::BitOr,
    sync::LazyLock,
};

use frostem::Algorithm;

include!(concat!(env!("OUT_DIR"), "/stop_words.rs"));

/// A guess reads this many words.
const SAMPLE_WORDS: usize = 160;
/// With this many different stop words, a text is taken to be in their language alone.
const SURE_VOTES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Latin,
    Cyrillic,
    Greek,
    Armenian,
    Hebrew,
    Arabic,
    Devanagari,
    Tamil,
}

impl Script {
    fn of(word: &str) -> Option<Self> {
        Some(match word.chars().next()? {
            '\0'..='\u{24f}' | '\u{1e00}'..='\u{1eff}' => Self::Latin,
            '\u{370}'..='\u{3ff}' | '\u{1f00}'..='\u{1fff}' => Self::Greek,
            '\u{400}'..='\u{52f}' => Self::Cyrillic,
            '\u{530}'..='\u{58f}' => Self::Armenian,
            '\u{590}'..='\u{5ff}' => Self::Hebrew,
            '\u{600}'..='\u{6ff}' => Self::Arabic,
            '\u{900}'..='\u{97f}' => Self::Devanagari,
            '\u{b80}'..='\u{bff}' => Self::Tamil,
            _ => return None,
        })
    }
}

/// One of them.
pub struct Language {
    pub(crate) code: &'static str,
    pub(crate) stemmer: Algorithm,
    script: Script,
    /// Stop words and question words that the published list lacks.
    more: &'static str,
}

const fn language(code: &'static str, stemmer: Algorithm, script: Script, more: &'static str) -> Language {
    Language { code, stemmer, script, more }
}

/// A language's position is its bit in a stored [`Languages`], so new ones go last.
#[rustfmt::skip]
static ALL: [Language; 37] = {
    use {Algorithm as A, Script::*};
    [
        language("en", A::English, Latin, ""),
        language("ru", A::Russian, Cyrillic, "сколько какие каких каком какое какого какую каким какова каков каково кем кого кому чему почему это является"),
        language("el", A::Greek, Greek, "ποιος ποια ποιο ποιες ποιον ποιοι πότε πού πώς πόσα πόσο πόσοι πόσες είναι ήταν της τους από για στην"),
        language("hy", A::Armenian, Armenian, ""),
        language("ar", A::Arabic, Arabic, ""),
        language("hi", A::Hindi, Devanagari, "क्या कब कहाँ कितने कितनी कैसे क्यों"),
        language("ta", A::Tamil, Tamil, ""),
        language("ca", A::Catalan, Latin, ""),
        language("da", A::Danish, Latin, "hvem hvilken hvilke hvornår hvordan hvorfor"),
        language("de", A::German, Latin, "wann warum wer wem wen wessen viele wurde wurden"),
        language("eo", A::Esperanto, Latin, ""),
        language("es", A::Spanish, Latin, "cuál cuáles cuándo cuánto cuánta cuántos cuántas cómo dónde quién quiénes"),
        language("et", A::Estonian, Latin, "ning ka või oli mis kus millal kuidas miks"),
        language("eu", A::Basque, Latin, ""),
        language("fi", A::Finnish, Latin, "milloin miten miksi montako"),
        language("fr", A::French, Latin, "quel quelle quels quelles quand comment combien où pourquoi quoi"),
        language("ga", A::Irish, Latin, "tá bhí"),
        language("hr", A::Serbian, Latin, ""),
        language("hu", A::Hungarian, Latin, "hány mennyi hol"),
        language("id", A::Indonesian, Latin, ""),
        language("it", A::Italian, Latin, "quando quali cosa"),
        language("lt", A::Lithuanian, Latin, "yra buvo"),
        language("ne", A::Nepali, Devanagari, ""),
        language("nl", A::Dutch, Latin, "welke wanneer waar waarom hoeveel"),
        language("no", A::Norwegian, Latin, ""),
        language("pt", A::Portuguese, Latin, "quais quanto quantos quantas onde"),
        language("ro", A::Romanian, Latin, "și în când câți câte"),
        language("sr", A::Serbian, Cyrillic, "је су се да од као што који која које није или али ће са у"),
        language("sv", A::Swedish, Latin, ""),
        language("tr", A::Turkish, Latin, "bir olarak olan sonra kadar hangi kaç nedir kimdir zaman"),
        language("yi", A::Yiddish, Hebrew, "און איז פון ניט נישט מיט דער די דאס זיינען אין"),
        language("az", A::Azerbaijani, Latin, "hansı neçə harada"),
        language("cs", A::Czech, Latin, "jaký jaká jaké"),
        language("fa", A::Persian, Arabic, ""),
        language("pl", A::Polish, Latin, ""),
        language("st", A::Sesotho, Latin, ""),
        language("uk", A::Ukrainian, Cyrillic, "на не до за по це що хто чому скільки який яка яке які був була було були"),
    ]
};
/// The first few are each assumed for a word of their script, when nothing speaks for another.
const ASSUMED: Languages = Languages((1 << 7) - 1);

impl Language {
    /// Its commonest words, which say nothing of a subject.
    pub fn stop_words(&self) -> impl Iterator<Item = &'static str> {
        stop_words(self.code).split(' ').chain(self.more.split(' ')).filter(|word| !word.is_empty())
    }
}

/// A set of languages.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Languages(pub i64);

impl BitOr for Languages {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Languages {
    /// For a text whose language is not known.
    pub const NONE: Self = Self(0);
    /// English alone.
    pub const ENGLISH: Self = Self(1);

    fn such_that(holds: impl Fn(usize) -> bool) -> Self {
        Self((0..ALL.len()).filter(|at| holds(*at)).map(|at| 1 << at).sum())
    }

    fn has(self, at: usize) -> bool {
        self.0 & 1 << at != 0
    }

    /// Each of them, with the set that holds it alone.
    pub fn iter(self) -> impl Iterator<Item = (Self, &'static Language)> {
        ALL.iter().enumerate().filter(move |(at, _)| self.has(*at)).map(|(at, language)| (Self(1 << at), language))
    }

    fn written_in(self, script: Script) -> Self {
        Self::such_that(|at| self.has(at) && ALL[at].script == script)
    }

    /// Those by which `word` is stemmed.
    pub fn for_word(self, word: &str) -> Self {
        let Some(script) = Script::of(word) else { return Self::NONE };
        Some(self.written_in(script)).filter(|own| *own != Self::NONE).unwrap_or_else(|| ASSUMED.written_in(script))
    }

    /// These, and the usual one of each script.
    pub fn with_assumed(self) -> Self {
        self | ASSUMED
    }

    /// What `text` may be written in.
    pub fn of(text: &str) -> Self {
        Self::NONE.of_part(text)
    }

    /// What `text` may be written in, as a part of a document in these. A short text gets every language that fits.
    pub fn of_part(self, text: &str) -> Self {
        static SPEAKERS: LazyLock<HashMap<&str, Languages>> = LazyLock::new(|| {
            let mut speakers = HashMap::new();
            for (bit, language) in Languages::such_that(|_| true).iter() {
                for word in language.stop_words() {
                    speakers.entry(word).and_modify(|all: &mut Languages| *all = *all | bit).or_insert(bit);
                }
            }
            speakers
        });
        let sample = text[..text.floor_char_boundary(SAMPLE_WORDS * 16)].to_lowercase();
        let words =
            sample.split_whitespace().map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation() || c == '¿'));
        let (mut votes, mut seen, mut count) = ([0_usize; ALL.len()], HashSet::new(), 0);
        for word in words.filter(|word| word.len() > 1).take(SAMPLE_WORDS) {
            count += 1;
            if let Some(speakers) = SPEAKERS.get(word).filter(|_| seen.insert(word)) {
                (0..ALL.len()).filter(|at| speakers.has(*at)).for_each(|at| votes[at] += 1);
            }
        }
        let needed = if count <= 12 { 1 } else { (count / 15).clamp(2, 4) };
        let of_script = |script| {
            let votes = |at: usize| if ALL[at].script == script { votes[at] } else { 0 };
            let most = (0..ALL.len()).map(votes).max().unwrap_or_default();
            let leaders = match Self::such_that(|at| votes(at) * 5 >= most * 4) {
                _ if most < needed => return self.written_in(script),
                _ if votes(0) == most => Self::ENGLISH,
                leaders => leaders,
            };
            if most >= SURE_VOTES { leaders } else { leaders | (self | ASSUMED).written_in(script) }
        };
        [Script::Latin, Script::Cyrillic, Script::Hebrew, Script::Arabic, Script::Devanagari]
            .map(of_script)
            .into_iter()
            .fold(Self::NONE, BitOr::bitor)
    }
}
