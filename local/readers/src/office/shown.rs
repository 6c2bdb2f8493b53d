//! Writes a number as Excel shows it.

use std::collections::HashMap;

use regex::{Captures, Regex};
use ssfmt::{
    FormatOptions, NumberFormat,
    ast::{Condition, DatePart, DigitPlaceholder, ElapsedPart, FormatPart, Section},
};

use crate::text::patterns;

/// The days from Excel's usual first day to 1 January 1904.
const DAYS_TO_1904: f64 = 1462.0;
/// Stands for an `m` while ssfmt parses a code. It would take each one after an hour for minutes.
const M: &str = "\u{e000}";
/// Stands for `General`, which it would move or drop among other text.
const GENERAL: &str = "\u{e001}";

patterns! {
    TOKEN = r#"(?x) "[^"]*" | [\\_*]. | \[[^\]]*\] | (?i-u: am/pm | a/p | s\.0 )
        | (?<general>(?i-u:general)) | (?<m>[mM]+) | (?<dotted>[hHsS])\. | (?<weekday>aaaa?)
        | (?<era>g+e+) | (?<noon>上午/下午)"#;
}

/// The format codes that a workbook uses, each parsed once.
#[derive(Default)]
pub struct Formats {
    parsed: HashMap<String, Vec<Rule>>,
    counts_from_1904: bool,
}

/// One section of a code, and the numbers that it is for.
struct Rule {
    condition: Option<Condition>,
    format: NumberFormat,
}

impl Formats {
    pub fn new(counts_from_1904: bool) -> Self {
        Self { parsed: HashMap::new(), counts_from_1904 }
    }

    pub fn number(&mut self, number: f64, code: &str) -> String {
        if code.is_empty() || code == "@" || code.eq_ignore_ascii_case("general") {
            return general(number);
        }
        if !self.parsed.contains_key(code) {
            self.parsed.insert(code.into(), rules(code));
        }
        let rule = self.parsed[code].iter().find(|rule| rule.condition.is_none_or(|it| it.evaluate(number)));
        let shown = rule.and_then(|rule| rule.show(number, self.counts_from_1904));
        shown.filter(|shown| !shown.trim().is_empty()).unwrap_or_else(|| general(number))
    }

    /// A number that is known to be a date or a time, even if it has no code.
    pub fn time(&mut self, days: f64, code: &str) -> String {
        let code = match code {
            "" | "General" if days < 1.0 => "[h]:mm:ss",
            "" | "General" if days.fract() == 0.0 => "yyyy-mm-dd",
            "" | "General" => "yyyy-mm-dd hh:mm",
            code => code,
        };
        self.number(days, code)
    }
}

impl Rule {
    fn show(&self, number: f64, counts_from_1904: bool) -> Option<String> {
        let section = self.format.sections().first().filter(|section| !section.parts.is_empty())?;
        // A section that is for negative numbers alone spells their sign itself.
        let is_signed = match self.condition {
            Some(Condition::LessThan(limit)) => limit > 0.0,
            Some(Condition::LessOrEqual(limit) | Condition::Equal(limit)) => limit >= 0.0,
            _ => true,
        };
        let mut size = number.abs();
        if section.has_date_parts() {
            // Rounded as a whole, so that the last instant of a day carries into the date.
            let ticks = 86_400.0 * 10_f64.powi(section.metadata.max_subsecond_precision.unwrap_or(0).into());
            size = (size * ticks).round() / ticks;
            let has_day =
                section.parts.iter().any(|part| matches!(part, FormatPart::DatePart(part) if !is_of_clock(*part)));
            if has_day && number < 0.0 {
                return None;
            }
            size += if has_day && counts_from_1904 && !section.metadata.has_elapsed_time { DAYS_TO_1904 } else { 0.0 };
        } else if size < 1e13 && (size.fract() != 0.0 || is_scaled(section)) {
            // A half rounds up, but 1.005 is stored as a little less, and ssfmt cuts a whole number that it scales.
            size *= 1.0 + 2.0 * f64::EPSILON;
        }
        let shown = self.format.try_format(size, &FormatOptions::default()).ok()?;
        let shown = if shown.contains(GENERAL) { shown.replace(GENERAL, &general(number.abs())) } else { shown };
        let has_minus = number < 0.0 && is_signed && shown.contains(|c| matches!(c, '1'..='9'));
        Some(if has_minus { format!("-{}", shown.trim_start()) } else { shown })
    }
}

/// A comma after the last digit divides by a thousand.
fn is_scaled(section: &Section) -> bool {
    section.parts.iter().rfind(|part| part.is_numeric_part()) == Some(&FormatPart::ThousandsSeparator)
}

fn is_of_clock(part: DatePart) -> bool {
    use DatePart::{Hour, Hour2, Minute, Minute2, Second, Second2, SubSecond};
    matches!(part, Hour | Hour2 | Minute | Minute2 | Second | Second2 | SubSecond(_))
}

/// The sections for numbers, in the order in which they are tried.
fn rules(code: &str) -> Vec<Rule> {
    let code = TOKEN.replace_all(code, |token: &Captures<'_>| {
        let found =
            ["general", "m", "dotted", "weekday", "era", "noon"].into_iter().find(|name| token.name(name).is_some());
        match found {
            Some("general") => format!("\"{GENERAL}\""),
            Some("m") => format!("\"{}\"", M.repeat(token[0].len())),
            Some("dotted") => format!("{}\".\"", &token["dotted"]),
            Some("weekday") => "d".repeat(token[0].len()),
            Some("era") => "yyyy".into(),
            Some(_) => "AM/PM".into(),
            None => token[0].into(),
        }
    });
    let mut sections = NumberFormat::parse(&code).map(|format| format.sections().to_vec()).unwrap_or_default();
    sections.truncate(3);
    sections.pop_if(|last| last.has_text_placeholder());
    let count = sections.len();
    let rule = |(at, mut section): (usize, Section)| {
        let usual = match (at, count) {
            (0, 2) => Some(Condition::GreaterOrEqual(0.0)),
            (0, 3) => Some(Condition::GreaterThan(0.0)),
            (1, 3) => Some(Condition::LessThan(0.0)),
            _ => None,
        };
        mend_times(&mut section);
        Rule { condition: section.condition.take().or(usual), format: NumberFormat::from_sections(vec![section]) }
    };
    let mut rules: Vec<_> = sections.into_iter().enumerate().map(rule).collect();
    if let [Rule { condition: Some(Condition::GreaterOrEqual(0.0)), .. }, second] = &mut rules[..] {
        second.condition.get_or_insert(Condition::LessThan(0.0));
    }
    rules
}

/// An `m` or `mm` is minutes right after hours or right before seconds, whatever text is between, and else the month.
fn mend_times(section: &mut Section) {
    use {DatePart::*, ElapsedPart::*, FormatPart::Elapsed};
    let length = |part: &FormatPart| match part {
        FormatPart::Literal(text) if text.starts_with(M) => text.len() / M.len(),
        _ => 0,
    };
    let parts = &mut section.parts;
    let units: Vec<_> = (0..parts.len()).filter(|at| parts[*at].is_date_part() || length(&parts[*at]) > 0).collect();
    for (index, at) in units.iter().enumerate() {
        let [before, after] = [index.wrapping_sub(1), index + 1].map(|index| units.get(index).map(|at| &parts[*at]));
        let is_minutes = matches!(before, Some(FormatPart::DatePart(Hour | Hour2) | Elapsed(Hours | Hours2)))
            || matches!(after, Some(FormatPart::DatePart(Second | Second2) | Elapsed(Seconds | Seconds2)));
        parts[*at] = FormatPart::DatePart(match length(&parts[*at]) {
            0 => continue,
            1 if is_minutes => Minute,
            2 if is_minutes => Minute2,
            1 => Month,
            2 => Month2,
            3 => MonthAbbr,
            5 => MonthLetter,
            _ => MonthFull,
        });
    }
    for part in parts.iter_mut().filter(|_| !units.is_empty()) {
        match part {
            FormatPart::Skip(_) => *part = FormatPart::Literal(" ".into()),
            FormatPart::Digit(DigitPlaceholder::Zero) => *part = FormatPart::Literal("0".into()),
            _ => {}
        }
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
            (-5.0, "0.00;@", "-5.00"),
            (-5.0, "0.0;(0.0);\"nil\";@", "(5.0)"),
            (0.0, "0.0;(0.0);\"nil\";@", "nil"),
            (-0.001, "0.00", "0.00"),
            (-1234.5, "$#,##0.00", "-$1,234.50"),
            (-5.0, r#"[>=1000000]0.0,,"M";[>=1000]0.0,"K";0"#, "-5"),
            (2500.0, r#"[>=1000000]0.0,,"M";[>=1000]0.0,"K";0"#, "2.5K"),
            (-5.0, r#"[<0]"owed "0;0"#, "owed 5"),
            (5_551_234.0, "[<=9999999]###-####;(###) ###-####", "555-1234"),
            (-2.5, r#"General" kg""#, "-2.5 kg"),
            (12.0, r#"0" mm""#, "12 mm"),
            (12.0, r"0\ \m", "12 m"),
            (12.5, "[$CHF-807] 0.00", "CHF 12.50"),
            (12.5, "0.00 [$USD]", "12.50 USD"),
            (-12_345.0, "0.00E+00", "-1.23E+04"),
            (-1.5, "# ?/?", "-1 1/2"),
            (1.005, "0.00", "1.01"),
            (0.285, "0%", "29%"),
            (1_234_567.0, "#,##0,\"k\"", "1,235k"),
            (2_500_000.0, "0,,\" m\"", "3 m"),
            (2_000_000.0, "0.0,,", "2.0"),
            (-3.0, "General;(General)", "(3)"),
            (-3.0, "0;[Red]-General", "-3"),
            (-0.5, "[Blue]General", "-0.5"),
            (2.675, "0.00", "2.68"),
            (1234.0, r#"_(* #,##0_);_(* \(#,##0\);_(* "-"_);_(@_)"#, "1,234"),
            (1.5625, "[mm]:ss", "2250:00"),
            (1.5625, r#"[h]"h" mm"m""#, "37h 30m"),
            (-0.0625, "[h]:mm", "-1:30"),
            (-0.0625, "[h]:mm;([h]:mm)", "(1:30)"),
            (46_098.999_999, "yyyy-mm-dd hh:mm:ss", "2026-03-18 00:00:00"),
            (59.96 / 86_400.0, "mm:ss.0", "01:00.0"),
        ] {
            assert_eq!(Formats::default().number(number, code).trim(), shown, "{code}");
        }
    }

    #[test]
    fn an_m_is_minutes_only_beside_hours_or_seconds() {
        let time = 46_098.0 + (9.0 * 3600.0 + 5.0 * 60.0 + 7.0) / 86_400.0;
        for (code, shown) in [
            ("hh:mm dd/mm/yyyy", "09:05 17/03/2026"),
            ("h:mm d mmm yyyy", "9:05 17 Mar 2026"),
            ("hh:mm mm/dd/yyyy", "09:05 03/17/2026"),
            ("HH:MM:SS M/D/YY", "09:05:07 3/17/26"),
            ("hh mmmm", "09 March"),
            ("h AM/PM mm/dd", "9 AM 03/17"),
            ("h:mm AM/PM, mmmm d", "9:05 AM, March 17"),
            ("yyyy-mm-dd\"T\"hh:mm:ss", "2026-03-17T09:05:07"),
            ("yyyymmddhhmmss", "20260317090507"),
            ("dd.mm.yyyy hh.mm.ss", "17.03.2026 09.05.07"),
            (r#"m"m" s"s""#, "5m 7s"),
            (r"mm\:ss", "05:07"),
            ("mm:ss.00", "05:07.00"),
            (r#""h" mm"#, "h 03"),
            (r"\h mm", "h 03"),
            ("mmm", "Mar"),
            ("mmmmm", "M"),
            ("dddd", "Tuesday"),
            ("h:mm:00_)", "9:05:00 "),
            ("[$-409]h:mm\\ AM/PM\\ d\\-mmm;@", "9:05 AM 17-Mar"),
            ("[$-en-US]mmmm d, yyyy", "March 17, 2026"),
            ("[Magenta]mm/yy", "03/26"),
            (r#"h"時"mm"分" m"月"d"日""#, "9時05分 3月17日"),
            (r#"[$-411]ggge"年"m"月""#, "2026年3月"),
        ] {
            assert_eq!(Formats::default().number(time, code), shown, "{code}");
            assert_eq!(Formats::new(true).number(time - DAYS_TO_1904, code), shown, "{code} from 1904");
        }
    }
}
