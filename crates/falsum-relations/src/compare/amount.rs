//! Parses numbers and money as a locale writes them, without rounding.

use std::fmt;

use serde::Deserialize;

const DECIMALS: usize = 9;

/// How the page's locale writes numbers, as the browser knows it.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct NumberFormat {
    pub locale: String,
    pub decimal: char,
    pub group: char,
    /// The locale's digits, from zero to nine.
    pub digits: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount {
    /// The currency as the page writes it, for money.
    pub unit: String,
    billionths: i128,
}

impl NumberFormat {
    /// Whether `c` separates groups of digits. Pages mix the kinds of space and of apostrophe, so any kind counts.
    fn is_group(&self, c: char) -> bool {
        c == self.group
            || (c.is_whitespace() && self.group.is_whitespace())
            || ("'’".contains(c) && "'’".contains(self.group))
    }
}

impl Amount {
    /// Refuses what the locale would not write, since `1.234` is another number in another locale.
    pub fn parse(original: &str, number_format: &NumberFormat, is_money: bool) -> Result<Self, String> {
        let ascii = |c| {
            number_format
                .digits
                .chars()
                .position(|digit| digit == c)
                .map_or(c, |at| char::from(b'0' + at as u8))
        };
        let text: String = original
            .chars()
            .map(ascii)
            .filter(|c| !matches!(c, '\u{200e}' | '\u{200f}' | '\u{61c}'))
            .collect();
        let is_digit = |c: char| c.is_ascii_digit();
        let (Some(first), Some(last)) = (text.find(is_digit), text.rfind(is_digit)) else {
            return Err(format!("{original:?} holds no number"));
        };
        // The point in `.5` belongs to the number, but the one in `Rs.5` does not.
        let bare = text[..first]
            .strip_suffix(number_format.decimal)
            .filter(|before| !before.ends_with(char::is_alphabetic));
        let first = bare.map_or(first, str::len);
        let (before, number, after) =
            (text[..first].trim_start(), &text[first..=last], text[last + 1..].trim());
        let (whole, fraction) = number.split_once(number_format.decimal).unwrap_or((number, ""));
        let groups: Vec<&str> = whole.split(|c| number_format.is_group(c)).collect();
        let is_grouped = match groups.as_slice() {
            [lead, middle @ .., end] => {
                (1..=3).contains(&lead.len())
                    && middle.iter().all(|group| (2..=3).contains(&group.len()))
                    && end.len() == 3
            }
            _ => true,
        };
        let digits = format!("{}{fraction:0<DECIMALS$}", groups.concat());
        let size = digits.parse::<i128>().ok().filter(|_| is_grouped && fraction.len() <= DECIMALS).ok_or_else(|| {
            format!("{original:?} is not one number as {} writes them; give a `pattern`, or the projection a `locale`", number_format.locale)
        })?;
        let has_minus = |word: &str| word.starts_with(['-', '−']) || word.ends_with(['-', '−']);
        let word = before.split_whitespace().last().unwrap_or_default();
        let is_set_apart = word.chars().count() == 1 && before.ends_with(' ') && before.trim() != word;
        let is_negative =
            (has_minus(word) && !is_set_apart) || (is_money && word.starts_with('(') && after.ends_with(')'));
        let units = [word, after.split_whitespace().next().unwrap_or_default()];
        let units = units.map(|word| word.trim_matches(['-', '−', '+', '(', ')'])).into_iter();
        let mut units = units.filter(|word| is_money && !word.is_empty() && !word.ends_with(':'));
        let unit = units.clone().find(|word| !word.contains(char::is_lowercase)).or(units.next_back());
        Ok(Self {
            unit: unit.unwrap_or_default().to_owned(),
            billionths: if is_negative { -size } else { size },
        })
    }

    pub fn as_count(&self) -> Option<usize> {
        let one = 10_i128.pow(DECIMALS as u32);
        usize::try_from(self.billionths / one).ok().filter(|_| self.billionths % one == 0)
    }

    pub fn is_below(&self, other: &Self) -> bool {
        self.billionths < other.billionths
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let digits = format!("{:0>1$}", self.billionths.unsigned_abs(), DECIMALS + 1);
        let (whole, fraction) = digits.split_at(digits.len() - DECIMALS);
        let (sign, fraction) = (if self.billionths < 0 { "-" } else { "" }, fraction.trim_end_matches('0'));
        match (fraction, self.unit.as_str()) {
            ("", "") => write!(out, "{sign}{whole}"),
            (_, "") => write!(out, "{sign}{whole}.{fraction}"),
            (_, unit) => write!(out, "{sign}{whole}.{fraction:0<2} {unit}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::fuzz;

    fn read(text: &str, locale: &str, is_money: bool) -> Result<String, String> {
        let (decimal, group, digits) = match locale {
            "de" => (',', '.', "0123456789"),
            "fr" => (',', '\u{202f}', "0123456789"),
            "de-CH" => ('.', '’', "0123456789"),
            "ar-EG" => ('٫', '٬', "٠١٢٣٤٥٦٧٨٩"),
            _ => ('.', ',', "0123456789"),
        };
        let number_format =
            NumberFormat { locale: locale.to_owned(), decimal, group, digits: digits.to_owned() };
        Amount::parse(text, &number_format, is_money).map(|amount| amount.to_string())
    }

    #[test]
    fn money_is_read_in_its_locale() {
        for (text, locale, expected) in [
            ("$1,234.50", "en", "1234.50 $"),
            ("Total: 1.234,5 €", "de", "1234.50 €"),
            ("Summe 1.234 €", "de", "1234.00 €"),
            ("1 234,50 €", "fr", "1234.50 €"),
            ("CHF 1'234.50", "de-CH", "1234.50 CHF"),
            ("Rs.1,23,456", "en-IN", "123456.00 Rs."),
            ("١٬٢٣٤٫٥ EGP", "ar-EG", "1234.50 EGP"),
            ("-$5", "en", "-5.00 $"),
            ("−5,00 €", "de", "-5.00 €"),
            ("($.05)", "en", "-0.05 $"),
            ("Mug - $5", "en", "5.00 $"),
        ] {
            assert_eq!(read(text, locale, true).as_deref(), Ok(expected), "{text}");
        }
        assert_eq!(read("Results (1,054)", "en", false).as_deref(), Ok("1054"));
        assert_eq!(read("Quantity - 3", "en", false).as_deref(), Ok("3"));
    }

    #[test]
    fn what_the_locale_would_not_write_is_refused() {
        for (text, locale) in
            [("1.234,50", "en"), ("12,50", "en"), ("12.50", "de"), ("1-20 of 54", "en"), ("Free", "en")]
        {
            assert!(read(text, locale, true).is_err(), "{text}");
        }
    }

    #[test]
    fn what_is_read_from_a_damaged_amount_is_read_again_as_it_is_shown() {
        fuzz(
            &["Total: $1,234.50", "−1.234,5 €", "($.05)", "١٬٢٣٤٫٥ EGP", "CHF 1'234"],
            2000,
            |text| {
                for locale in ["en", "de", "fr", "de-CH", "ar-EG"] {
                    assert_eq!(read(text, locale, true).is_ok(), read(text, locale, false).is_ok());
                    if let Ok(original) = read(text, locale, false) {
                        assert_eq!(read(&original, "en", false), Ok(original));
                    }
                }
            },
        );
    }
}
