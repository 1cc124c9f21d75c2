//! Flags, whole numbers and rates.

pub fn parse_flag(text: &str) -> Option<bool> {
    match text.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// Reads the likes of `-480`, `200_000` and `3.0`. A fraction is never rounded.
pub fn parse_integer(text: &str) -> Option<i64> {
    let digits = with_plain_minus(text.trim()).replace('_', "");
    digits.strip_suffix(".0").unwrap_or(&digits).parse().ok()
}

/// Reads the likes of `12`, `1.5`, `144/7`, and `x12` as `status` prints it.
pub fn parse_rate(text: &str) -> Result<f64, String> {
    let rate = text.trim().trim_matches(['x', 'X', '×']);
    match rate.split_once('/') {
        Some((game, real)) => Ok(parse_decimal(game)? / parse_decimal(real)?),
        None => parse_decimal(rate),
    }
}

fn parse_decimal(text: &str) -> Result<f64, String> {
    let text = text.trim();
    let number = text.replace('_', "").replace(',', ".").parse();
    let number = number.map_err(|_| "want a number of game seconds per real second, such as 12 or 144/7")?;
    refuse_ambiguous_comma(text)?;
    Ok(number)
}

/// A comma is a decimal point in half of the world, and groups thousands in the other half.
pub fn refuse_ambiguous_comma(number: &str) -> Result<(), String> {
    match number.split_once(',') {
        Some((whole, rest)) if whole != "0" && rest.len() == 3 => {
            Err(format!("this could be {whole}{rest} or {whole}.{rest}; want one of those"))
        }
        _ => Ok(()),
    }
}

/// Text that is copied from a web page often has the typographic minus sign.
pub fn with_plain_minus(text: &str) -> String {
    text.replace(['\u{2212}', '\u{2013}'], "-")
}
