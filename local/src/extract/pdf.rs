//! Reads a PDF page by page.

use pdf_extract::{Document, PlainTextOutput, output_doc_page};

use super::{Extracted, MAX_BYTES, Problem, outline::newlines};

pub fn read(bytes: &[u8]) -> Result<Extracted, Problem> {
    let mut document = Document::load_mem(bytes).map_err(Problem::damaged)?;
    // A PDF that only restricts printing or copying opens with the empty password.
    if document.is_encrypted() && document.decrypt("").is_err() {
        return Err(Problem::encrypted());
    }
    let (mut extracted, mut line) = (Extracted::default(), 1);
    for number in document.get_pages().into_keys() {
        let mut page = String::new();
        output_doc_page(&document, &mut PlainTextOutput::new(&mut page), number)
            .map_err(|cause| Problem::damaged(format!("page {number}: {cause}")))?;
        let page = format!("{}\n", page.trim().replace(['\r', '\0'], ""));
        extracted.pages.push(line);
        extracted.text.push_str(&page);
        line += newlines(&page);
        if extracted.text.len() as u64 > MAX_BYTES {
            return Err(Problem::oversized());
        }
    }
    match extracted.text.trim() {
        "" if extracted.pages.is_empty() => Err(Problem::damaged("it has no pages")),
        "" => Err(Problem::Unreadable("The PDF has no text, so it is probably scanned. Run OCR on it first.".into())),
        _ => Ok(extracted),
    }
}
