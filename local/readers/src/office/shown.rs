//! Writes a number as Excel shows it.

use std::collections::HashMap;

use ssfmt::{DateSystem, FormatOptions, NumberFormat};

/// The format codes that a workbook uses, each parsed once.
#[derive(Default)]
pub struct Formats {
    parsed: HashMap<String, Option<NumberFormat>>,
    options: FormatOptions,
}

impl Formats {
    pub fn new(counts_from_1904: bool) -> Self {
        let date_system = if counts_from_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        Self { parsed: HashMap::new(), options: FormatOptions { date_system, ..FormatOptions::default() } }
    }

    pub fn number(&mut self, number: f64, code: &str) -> String {
        if code.is_empty() || code == "@" || code.eq_ignore_ascii_case("general") {
            return general(number);
        }
        if !self.parsed.contains_key(code) {
            self.parsed.insert(code.into(), NumberFormat::parse(code).ok());
        }
        let shown = self.parsed[code].as_ref().and_then(|format| format.try_format(number, &self.options).ok());
        shown.filter(|shown| !shown.trim().is_empty()).unwrap_or_else(|| general(number))
    }
}

/// The code of the format `id`, where `stored` is what the file has for it.
pub fn code(id: u32, stored: Option<&str>) -> &str {
    match id {
        // These follow the reader's own region, so they get the one form that every region reads alike.
        14 | 27..=31 | 34..=36 | 50..=58 => "yyyy-mm-dd",
        22 => "yyyy-mm-dd hh:mm",
        32 | 33 => "h:mm:ss",
        47 => "mm:ss.0",
        _ => stored.filter(|code| *code != "General").or(ssfmt::format_code_from_id(id)).unwrap_or_default(),
    }
}

/// Excel keeps 15 digits, and so hides the error in a sum such as 0.1 + 0.2.
fn general(number: f64) -> String {
    match format!("{number:.14e}").parse().unwrap_or(number) {
        rounded if rounded == 0.0 || (1e-9..1e21).contains(&f64::abs(rounded)) => rounded.to_string(),
        rounded => format!("{rounded:E}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_reads_as_it_is_shown() {
        for (number, code, shown) in [
            (0.1 + 0.2, "General", "0.3"),
            (123_456_789_012_345.0, "General", "123456789012345"),
            (0.125, "0.0%", "12.5%"),
            (0.40625, "h:mm", "9:45"),
            (1.5625, "[h]:mm", "37:30"),
            (1234.5, "\"$\"#,##0.00", "$1,234.50"),
            (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
            (-5.0, "#,##0;[Red](#,##0)", "(5)"),
            (501.0, "00000", "00501"),
            (45_000.0, code(14, None), "2023-03-15"),
        ] {
            assert_eq!(Formats::default().number(number, code), shown, "{code}");
        }
    }
}
