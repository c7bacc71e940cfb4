//! Numbers as people read them.

use gpcurves_model::Observable;

/// A difference under this is rounding, and shows as 0.
const NEGLIGIBLE: f64 = 1e-12;

/// `value` to `digits` significant digits, without trailing zeros.
pub fn significant(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits - 1);
    let rounded: f64 = scientific.parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}

/// Four significant digits: `0.01269`, `3`, `1e-6`.
pub fn number(value: f64) -> String {
    significant(value, 4)
}

/// A fraction as a percentage, to two significant digits, or three from 99%.
pub fn percent(fraction: f64) -> String {
    let value = 100.0 * fraction;
    let digits = if value.abs() < 99.0 { 2 } else { 3 };
    format!("{}%", significant(value, digits))
}

/// As [`percent`], rounded up, so that a bound stays true.
pub fn percent_up(fraction: f64) -> String {
    amount_up(Observable::Error, fraction)
}

/// The size of a difference of `observable`: `4.9%`, or `0.049 nats`.
pub fn amount(observable: Observable, size: f64) -> String {
    match observable.is_relative() {
        true => percent(size),
        false => format!("{} nats", significant(size, 2)),
    }
}

/// As [`amount`], rounded up, so that a bound stays true.
pub fn amount_up(observable: Observable, size: f64) -> String {
    let unit = 10f64.powf(size.log10().floor() - 1.0);
    let rounded = (size / unit - 1e-9).ceil() * unit;
    amount(observable, if rounded.is_finite() { rounded } else { size })
}

/// A difference of `observable` with its sign, and its standard error unless that is mere rounding:
/// `−4.9% ± 0.2%`, or `+0.049 ± 0.002 nats`.
pub fn difference(observable: Observable, value: f64, std_error: f64) -> String {
    let size = if value.abs() < NEGLIGIBLE {
        0.0
    } else {
        value.abs()
    };
    let sign = match value {
        _ if size == 0.0 => "",
        ..0.0 => "−",
        _ => "+",
    };
    match (std_error > NEGLIGIBLE, observable.is_relative()) {
        (false, _) => format!("{sign}{}", amount(observable, size)),
        (true, true) => format!("{sign}{} ± {}", percent(size), percent(std_error)),
        (true, false) => format!(
            "{sign}{} ± {}",
            significant(size, 2),
            amount(observable, std_error)
        ),
    }
}

/// As [`percent`], always with a sign. Rounding noise shows as `0%`.
pub fn signed_percent(fraction: f64) -> String {
    difference(Observable::Error, fraction, 0.0)
}

/// A value with its standard error in units of the last digit: `0.06169(31)`, `1.555(12)e-4`.
pub fn measured(value: f64, std_error: f64) -> String {
    if std_error <= 1e-10 * value.abs() {
        return significant(value, 6);
    }
    if std_error >= value.abs() || value.abs() >= 1e100 || value.abs() <= 1e-100 {
        return format!("{} ± {}", significant(value, 2), significant(std_error, 2));
    }
    let plain = (1e-3..1e4).contains(&value.abs());
    let exponent = if plain {
        0
    } else {
        value.abs().log10().floor() as i32
    };
    let (value, std_error) = (
        value / 10f64.powi(exponent),
        std_error / 10f64.powi(exponent),
    );
    let decimals = (1.0 - (std_error * 1.005).log10().floor()).max(0.0) as usize;
    let digits = (std_error * 10f64.powi(decimals as i32)).round();
    let power = if plain {
        String::new()
    } else {
        format!("e{exponent}")
    };
    format!("{value:.decimals$}({digits}){power}")
}

/// `1 point`, `2 points`.
pub fn count(how_many: usize, noun: &str) -> String {
    format!("{how_many} {noun}{}", if how_many == 1 { "" } else { "s" })
}

/// A method with its size, if that is finite: `simulation (V = 500)`.
pub fn curve_name(method: &str, nodes: Option<usize>) -> String {
    nodes.map_or(method.into(), |nodes| format!("{method} (V = {nodes})"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        let cases = [
            (number(0.012_689_6), "0.01269"),
            (number(1e-4), "0.0001"),
            (number(2.5e-7), "2.5e-7"),
            (number(-0.0), "0"),
            (percent(0.05), "5%"),
            (percent(2.904), "290%"),
            (percent_up(0.023_01), "2.4%"),
            (percent_up(0.05), "5%"),
            (percent_up(0.0), "0%"),
            (signed_percent(-0.001_26), "−0.13%"),
            (
                difference(Observable::Error, -0.99, 1.6e-5),
                "−99% ± 0.0016%",
            ),
            (
                difference(Observable::LogLoss, 0.049, 0.002),
                "+0.049 ± 0.002 nats",
            ),
            (difference(Observable::Evidence, -1e-15, 0.0), "0 nats"),
            (measured(0.061_69, 3.1e-4), "0.06169(31)"),
            (measured(1.5553e-4, 1.2e-6), "1.555(12)e-4"),
            (measured(0.5, 0.009_97), "0.500(10)"),
            (measured(1.0, 0.0), "1"),
            (measured(0.0, 0.0), "0"),
            (measured(-1e-3, 2e-3), "-0.001 ± 0.002"),
        ];
        for (text, expected) in cases {
            assert_eq!(text, expected);
        }
    }
}
