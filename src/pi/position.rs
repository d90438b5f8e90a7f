//! A position in pi as people type it. Position 1 is the first hex digit after the point.

pub const MAX: u64 = 10u64.pow(15);

/// What may stand between groups of three digits: a comma, an underscore, or a plain, no-break, figure, thin or
/// narrow no-break space.
const SEPARATORS: [char; 7] = [',', '_', ' ', '\u{a0}', '\u{2007}', '\u{2009}', '\u{202f}'];

/// Reads `1e9`, `2.5e9`, `10^9` or digits that may be grouped in threes. The error is a message for the user.
pub fn parse(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let value = if let Some(exponent) = text.strip_prefix("10^") {
        scientific("1", exponent)
    } else if let Some((mantissa, exponent)) = text.split_once(['e', 'E']) {
        scientific(mantissa, exponent.strip_prefix('+').unwrap_or(exponent))
    } else {
        grouped(text)
    };
    value.filter(|value| (1..=MAX).contains(value)).ok_or_else(|| {
        "The position must be a whole number from 1 to 10^15, such as 1e9, 1,000,000,000 or 1 000 000 000.".into()
    })
}

/// Digits and nothing else; `str::parse` alone would take a sign.
fn plain(text: &str) -> Option<u64> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

fn scientific(mantissa: &str, exponent: &str) -> Option<u64> {
    let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    if whole.is_empty() || decimals.is_empty() {
        return None;
    }
    let decimals = decimals.trim_end_matches('0');
    let zeros = plain(exponent)?.checked_sub(decimals.len() as u64)?;
    plain(&format!("{whole}{decimals}"))?.checked_mul(10u64.checked_pow(zeros.try_into().ok()?)?)
}

fn grouped(text: &str) -> Option<u64> {
    let groups: Vec<&str> = text.split(SEPARATORS).collect();
    let (first, rest) = groups.split_first()?;
    let in_threes = (1..=3).contains(&first.len()) && rest.iter().all(|group| group.len() == 3);
    // In `0,500` and `1 000,000` the comma may be a decimal one.
    let commas = text.matches(',').count();
    let ambiguous = first.starts_with('0') || (commas != 0 && commas != rest.len());
    (rest.is_empty() || (in_threes && !ambiguous)).then(|| plain(&groups.concat()))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_usual_forms() {
        let billions = "1e9|1E9|1e+09|1.0e9|0.1e10|1000e6|10^9|1000000000|1,000,000,000|1 000 000 000|1_000_000_000|\
                        1\u{a0}000\u{2009}000\u{202f}000| \t1e9\r\n";
        for text in billions.split('|') {
            assert_eq!(parse(text), Ok(1_000_000_000), "{text:?}");
        }
        for (text, value) in [("1", 1), ("10^0", 1), ("2.5e9", 2_500_000_000), ("12,345", 12_345), ("1e15", MAX)] {
            assert_eq!(parse(text), Ok(value), "{text:?}");
        }
        assert_eq!(parse("9.99999999999999e14"), Ok(MAX - 1));
    }

    #[test]
    fn anything_else_gets_the_range() {
        let texts = "| |0|0e5|-1|+1|pi|0x10|1,5|1.5|1.000|1.000.000|1,00,000|1000,000|,100|100,|1  000|0,500|1 000,000|\
                     1,5e9|1.25e1|1e-3|1e|e9|.e9|.5e9|1.e9|1.2.3e9|1e9e9|10^|10^-1|2^10|1e16|10^16|1000000000000001|\
                     1e20|1e4294967296|19e18|99999999999999999999999|１２";
        for text in texts.split('|') {
            assert!(parse(text).is_err_and(|message| message.contains("from 1 to 10^15")), "{text:?}");
        }
    }
}
