//! Limits on JSON from a caller. Once parsed, a value of two bytes takes some hundreds.

/// What one message may be.
pub(crate) const MAX_BYTES: usize = 16 << 20;
/// How many keys and values it may hold.
pub(crate) const MAX_VALUES: usize = 500_000;

/// About how many keys and values `json` holds, without parsing it.
///
/// A string that may be JSON itself counts by its content, since arguments that came as text are parsed too.
pub(crate) fn values(json: &[u8]) -> usize {
    let (mut bytes, mut is_quoted, mut is_text, mut count) = (json.iter(), false, false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => {
                is_quoted = !is_quoted;
                is_text =
                    is_quoted && !bytes.as_slice().trim_ascii_start().first().is_some_and(|it| b"[{\\".contains(it));
            }
            b'[' | b'{' | b',' | b':' if !is_text => count += 1,
            _ => {}
        }
    }
    count
}
