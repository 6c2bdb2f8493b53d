//! Cuts RTF into braces, control words and text.

use std::iter;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Open,
    Close,
    /// A control word or symbol, with its number.
    Word(&'a str, Option<i32>),
    /// A byte of text, in the code page of the font.
    Byte(u8),
}

pub fn tokens(mut rest: &[u8]) -> impl Iterator<Item = Token<'_>> {
    iter::from_fn(move || {
        let line_ends = rest.iter().take_while(|byte| matches!(byte, b'\r' | b'\n' | 0)).count();
        let (token, after) = match &rest[line_ends..] {
            [] | [b'\\'] => return None,
            [b'{', after @ ..] => (Token::Open, after),
            [b'}', after @ ..] => (Token::Close, after),
            [b'\\', b'\'', high, low, after @ ..] => {
                let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(2) as u8;
                (Token::Byte(digit(high) << 4 | digit(low)), after)
            }
            [b'\\', byte @ (b'\\' | b'{' | b'}'), after @ ..] => (Token::Byte(*byte), after),
            [b'\\', b'\r' | b'\n', after @ ..] => (Token::Word("par", None), after),
            [b'\\', after @ ..] => word(after),
            [byte, after @ ..] => (Token::Byte(*byte), after),
        };
        rest = after;
        Some(token)
    })
}

fn word(source: &[u8]) -> (Token<'_>, &[u8]) {
    let letters = source.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let (name, rest) = source.split_at(letters.max(1));
    let name = str::from_utf8(name).unwrap_or_default();
    if letters == 0 {
        return (Token::Word(name, None), rest);
    }
    let sign = usize::from(matches!(rest, [b'-', b'0'..=b'9', ..]));
    let (number, rest) = rest.split_at(sign + rest[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count());
    let number = str::from_utf8(number).ok().and_then(|number| number.parse().ok());
    let rest = rest.strip_prefix(b" ").unwrap_or(rest);
    let binary = if name == "bin" { number.unwrap_or(0).max(0) as usize } else { 0 };
    (Token::Word(name, number), rest.get(binary..).unwrap_or_default())
}
