//! Turns bytes into text with `\n` line ends.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::problem::{Problem, Result};

/// `declared` is what the file says of itself, which counts unless it has a byte order mark, is UTF-8, or cannot be
/// what it says.
pub fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> Result<String> {
    let guess = || {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Allow)
    };
    let fits = |declared: &&'static Encoding| {
        let text = declared.decode(bytes).0;
        text.matches('\u{fffd}').count() * 2 <= text.chars().filter(|c| !c.is_ascii()).count()
    };
    // ISO-2022-JP is made of ASCII's bytes.
    let is_shifted = bytes.is_ascii() && bytes.contains(&0x1b) && guess() != UTF_8;
    let declared = declared.filter(|declared| !is_shifted || !declared.is_ascii_compatible());
    let utf8 = !is_shifted && str::from_utf8(bytes).is_ok() && declared.is_none_or(Encoding::is_ascii_compatible);
    let (text, used, _) = if utf8 { UTF_8 } else { declared.filter(fits).unwrap_or_else(guess) }.decode(bytes);
    // A log or a transcript may hold a stray NUL. Binary data and UTF-16 without its mark are full of them.
    let nuls = text.bytes().filter(|byte| *byte == 0).count();
    if nuls * 3 > text.len() || (nuls > 0 && used.output_encoding() != UTF_8) {
        return Err(Problem::Unreadable("The file holds binary data, not text. Save it as UTF-8.".into()));
    }
    let text = if nuls > 0 { text.replace('\0', " ").into() } else { text };
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() })
}
