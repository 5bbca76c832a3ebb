//! The format of the numbers in a label's reason.

/// Formats a number with about two significant digits.
pub(super) fn brief(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        1e7.. => format!("{value:.2e}"),
        10.0.. => format!("{value:.0}"),
        0.01.. => format!("{value:.2}"),
        _ => format!("{value:.1e}"),
    }
}
