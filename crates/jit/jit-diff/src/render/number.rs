//! Numbers as .NET prints them in the invariant culture.

use crate::Metric;

fn not_finite(value: f64) -> Option<String> {
    let word = if value.is_nan() {
        "NaN"
    } else if value > 0.0 {
        "Infinity"
    } else {
        "-Infinity"
    };
    (!value.is_finite()).then(|| word.to_owned())
}

/// The digits of `{:e}` output, with its point, and its exponent.
fn split_exponent(text: &str) -> (&str, i32) {
    text.split_once('e').map_or((text, 0), |(digits, power)| {
        (digits, power.parse().unwrap_or(0))
    })
}

/// The shortest digits that read back exactly.
pub(super) fn general(value: f64) -> String {
    not_finite(value).unwrap_or_else(|| {
        if value == 0.0 || (1e-4..1e17).contains(&value.abs()) {
            return value.to_string();
        }
        let text = format!("{value:e}");
        let (digits, power) = split_exponent(&text);
        format!("{digits}E{power:+03}")
    })
}

/// A value or delta of `metric`, as the text report shows it.
pub fn value(metric: Metric, value: f64) -> String {
    if metric == Metric::PerfScore && value.is_finite() {
        format!("{value:.2}")
    } else {
        general(value)
    }
}

/// A ratio as a percentage with two decimals, such as `1,250.00 %`.
pub fn percent(ratio: f64) -> String {
    not_finite(ratio).unwrap_or_else(|| {
        // Multiplying by 100 would round twice, so the point moves in the text.
        let digits = format!("{:.4}", ratio.abs()).replace('.', "");
        let digits = format!("{:0>3}", digits.trim_start_matches('0'));
        let (whole, cents) = digits.split_at(digits.len() - 2);
        let mut text = String::from(if ratio.is_sign_negative() { "-" } else { "" });
        for (i, digit) in whole.char_indices() {
            if i > 0 && (whole.len() - i) % 3 == 0 {
                text.push(',');
            }
            text.push(digit);
        }
        format!("{text}.{cents} %")
    })
}

/// Two decimals, after rounding to 15 significant digits, with ties away from zero.
pub(super) fn relative(value: f64) -> String {
    not_finite(value).unwrap_or_else(|| {
        let text = format!("{:.14e}", value.abs());
        let (digits, power) = split_exponent(&text);
        let digits: u64 = digits.replace('.', "").parse().unwrap_or(0);
        let cents = match u32::try_from(12 - power) {
            Ok(dropped) => 10u64
                .checked_pow(dropped)
                .map_or(0, |unit| (digits + unit / 2) / unit)
                .to_string(),
            Err(_) => format!("{digits}{}", "0".repeat(power as usize - 12)),
        };
        let cents = format!("{cents:0>3}");
        let (whole, cents) = cents.split_at(cents.len() - 2);
        format!("{}{whole}.{cents}", if value < 0.0 { "-" } else { "" })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_dotnet() {
        assert_eq!(
            [12.0, 0.3 - 0.1, 1e17, 1e-5].map(general),
            ["12", "0.19999999999999998", "1E+17", "1E-05"]
        );
        assert_eq!(
            [
                1.0 / 32.0,
                1.0 / 800.0,
                29.0 / 20000.0,
                1234.0,
                -1e-9,
                f64::INFINITY
            ]
            .map(percent),
            [
                "3.12 %",
                "0.13 %",
                "0.14 %",
                "123,400.00 %",
                "-0.00 %",
                "Infinity"
            ]
        );
        assert_eq!(
            [0.125, 1.005, -0.001, 1e-30, 1e15].map(relative),
            ["0.13", "1.01", "-0.00", "0.00", "1000000000000000.00"]
        );
    }
}
