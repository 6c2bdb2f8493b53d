//! The numbers of list items.

/// `number` in the style whose first item is `first`: `1`, `a`, `A`, `i` or `I`.
pub fn written(number: i64, first: char) -> String {
    const ROMAN: [(i64, &str); 13] = [
        (1000, "m"),
        (900, "cm"),
        (500, "d"),
        (400, "cd"),
        (100, "c"),
        (90, "xc"),
        (50, "l"),
        (40, "xl"),
        (10, "x"),
        (9, "ix"),
        (5, "v"),
        (4, "iv"),
        (1, "i"),
    ];
    let lower = match (first.to_ascii_lowercase(), number) {
        // After "z" come "aa" and "bb".
        ('a', 1..=780) => {
            char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat((number as usize).div_ceil(26))
        }
        ('i', 1..4000) => {
            let mut left = number;
            ROMAN
                .map(|(value, letters)| {
                    let times = left / value;
                    left %= value;
                    letters.repeat(times as usize)
                })
                .concat()
        }
        _ => number.to_string(),
    };
    if first.is_uppercase() { lower.to_uppercase() } else { lower }
}

/// The deepest level of a list that is counted.
pub const LEVELS: usize = 10;

/// Where each level of one list has got to.
#[derive(Clone, Default)]
pub struct Counter(pub [Option<i64>; LEVELS]);

impl Counter {
    /// Counts an item, which starts the levels below it afresh.
    pub fn next(&mut self, level: usize, start: i64) -> i64 {
        self.0[level + 1..].fill(None);
        *self.0[level].insert(self.0[level].map_or(start, |last| last.saturating_add(1)))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn letters_and_roman_numerals() {
        let written = [(3, 'a'), (28, 'A'), (1994, 'I'), (4, 'i'), (0, 'i'), (12, '1')]
            .map(|(n, first)| super::written(n, first));
        assert_eq!(written, ["c", "BB", "MCMXCIV", "iv", "0", "12"]);
    }
}
