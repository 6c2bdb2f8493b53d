//! Reads a PDF page by page.
//!
//! ```text
//! content (glyphs, by fonts) -> runs (words) -> rows (reading order) -> columns (tables) -> hyphens (whole words)
//! ```

mod annotations;
mod columns;
mod content;
mod fonts;
mod hyphens;
mod rows;
mod runs;
mod script;

use std::panic::{AssertUnwindSafe, catch_unwind};

use hayro_font::hayro_syntax::{LoadPdfError, Pdf, page::Page};

use super::problem::{Extracted, Problem, Result, check_size};
use fonts::Fonts;

/// Why a page is not all there.
#[derive(Clone, Copy, PartialEq)]
enum Loss {
    Damaged,
    Scanned,
    Unmapped,
}

pub fn read(bytes: &[u8]) -> Result<Extracted> {
    let document = Pdf::new(bytes.to_vec()).map_err(|cause| match cause {
        LoadPdfError::Decryption(_) => Problem::encrypted(),
        LoadPdfError::Invalid => Problem::damaged("it has no pages"),
    })?;
    let (mut fonts, mut pages, mut losses, mut size) = (Fonts::default(), Vec::new(), Vec::new(), 0);
    for page in document.pages().iter() {
        let (text, loss) = catch_unwind(AssertUnwindSafe(|| text(page, &mut fonts))).unwrap_or_else(|_| {
            fonts = Fonts::default();
            Ok((String::new(), Some(Loss::Damaged)))
        })?;
        size += text.len();
        check_size(size)?;
        pages.push(text);
        losses.push(loss);
    }
    if pages.iter().all(|page| page.is_empty()) {
        return Err(match () {
            () if pages.is_empty() => Problem::damaged("it has no pages"),
            () if losses.contains(&Some(Loss::Damaged)) => Problem::damaged("no page can be read"),
            () if losses.contains(&Some(Loss::Unmapped)) => {
                Problem::Unreadable("The PDF's fonts do not say which letters they show. Run OCR on it first.".into())
            }
            () => Problem::Unreadable("The PDF has no text, so it is probably scanned. Run OCR on it first.".into()),
        });
    }
    let reasons = [
        (Loss::Damaged, "damaged"),
        (Loss::Scanned, "a picture with no text"),
        (Loss::Unmapped, "letters that a font does not name"),
    ];
    let lost = reasons.iter().filter_map(|(loss, why)| Some(format!("{} ({why})", named(&losses, *loss)?)));
    let mut extracted = Extracted::without(String::new(), &Vec::from_iter(lost));
    let mut line = 1;
    for page in hyphens::mended(&pages) {
        extracted.pages.push(line);
        line += page.matches('\n').count() + 1;
        extracted.text.extend([&*page, "\n"]);
    }
    Ok(extracted)
}

fn text<'a>(page: &Page<'a>, fonts: &mut Fonts<'a>) -> Result<(String, Option<Loss>)> {
    let drawn = content::draw(page, fonts);
    let loss = match () {
        () if drawn.damaged => Some(Loss::Damaged),
        () if drawn.unmapped * 10 > drawn.glyphs.len() => Some(Loss::Unmapped),
        () if drawn.pictures && drawn.glyphs.is_empty() => Some(Loss::Scanned),
        () => None,
    };
    let (mut text, mut notes) = (String::new(), annotations::of(page));
    for runs in runs::by_direction(drawn.glyphs) {
        text += &columns::written(&rows::of(runs, &mut notes))?;
    }
    text.extend(notes.iter().map(|note| format!("{}{}\n", note.label, note.text)));
    Ok((text.trim().into(), loss))
}

/// "page 3", or "pages 3-5, 9".
fn named(losses: &[Option<Loss>], wanted: Loss) -> Option<String> {
    let numbers: Vec<_> =
        (1_usize..).zip(losses).filter(|(_, loss)| **loss == Some(wanted)).map(|(number, _)| number).collect();
    let ranges = numbers.chunk_by(|a, b| a + 1 == *b).map(|range| match range {
        [first, .., last] => format!("{first}-{last}"),
        _ => range[0].to_string(),
    });
    let word = if numbers.len() == 1 { "page" } else { "pages" };
    (!numbers.is_empty()).then(|| format!("{word} {}", ranges.collect::<Vec<_>>().join(", ")))
}
