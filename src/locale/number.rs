//! Fluent's `NUMBER`, with the two options for a clock that it lacks: leading zeros, and other scripts' digits.

use fluent::types::FluentNumberOptions;
use fluent::{FluentArgs, FluentValue};
use icu_decimal::DecimalFormatter;
use icu_decimal::input::Decimal;
use icu_decimal::options::GroupingStrategy;
use icu_locale::Locale;

pub const INTEGER_DIGITS: &str = "minimumIntegerDigits";
pub const FRACTION_DIGITS: &str = "minimumFractionDigits";
pub const NUMBERING_SYSTEM: &str = "numberingSystem";
/// Fluent's plural rules overflow on long numbers, and it pads to any number of digits that it is asked for.
pub const MAX_DIGITS: usize = 9;

/// The result stays a number, so that a selector can choose by its plural form. `format` writes it.
pub fn function<'a>(positional: &[FluentValue<'a>], named: &FluentArgs) -> FluentValue<'a> {
    let FluentValue::Number(mut number) = fluent::builtins::NUMBER(positional, named) else {
        return FluentValue::Error;
    };
    let text_option = |name| match named.get(name) {
        Some(FluentValue::String(text)) => Some(text.to_string()),
        _ => None,
    };
    let options = &mut number.options;
    let quoted_digits = text_option(INTEGER_DIGITS).and_then(|digits| digits.parse().ok());
    let at_most_the_limit = |digits: usize| digits.min(MAX_DIGITS);
    options.minimum_integer_digits = options.minimum_integer_digits.or(quoted_digits).map(at_most_the_limit);
    options.minimum_fraction_digits = options.minimum_fraction_digits.map(at_most_the_limit);
    set_numbering_system(options, text_option(NUMBERING_SYSTEM));
    FluentValue::Number(number)
}

/// Fluent's numbers have no field for it, and Fluent makes no use of their currency.
fn set_numbering_system(options: &mut FluentNumberOptions, system: Option<String>) {
    options.currency = system;
}

fn numbering_system(options: &FluentNumberOptions) -> Option<&str> {
    options.currency.as_deref()
}

/// `None` leaves the value to Fluent.
pub fn format<Memoizer>(value: &FluentValue, _: &Memoizer) -> Option<String> {
    let FluentValue::Number(number) = value else { return None };
    let options = &number.options;
    if options.minimum_integer_digits.is_none() && numbering_system(options).is_none() {
        return None;
    }
    let mut decimal: Decimal = number.as_string().parse().ok()?;
    decimal.absolute.pad_start(options.minimum_integer_digits.unwrap_or(1).try_into().ok()?);
    let latin = decimal.to_string();
    let Some(digits) = numbering_system(options).and_then(digits_of) else { return Some(latin) };
    Some(latin.chars().map(|c| c.to_digit(10).map_or(c, |digit| digits[digit as usize])).collect())
}

/// The digits 0 to 9 of a numbering system, such as `arab`. `None` if it is unknown.
pub fn digits_of(system: &str) -> Option<[char; 10]> {
    let all = match system.to_ascii_lowercase().as_str() {
        "latn" => "0123456789".to_owned(),
        // ICU4X has only the systems that some language uses by default.
        "fullwide" => "０１２３４５６７８９".to_owned(),
        // It gives Latin digits for a system that it does not know.
        other => format_in_system(other, "0123456789").filter(|digits| !digits.is_ascii())?,
    };
    Vec::from_iter(all.chars()).try_into().ok()
}

fn format_in_system(system: &str, number: &str) -> Option<String> {
    let locale: Locale = format!("und-u-nu-{system}").parse().ok()?;
    let formatter = DecimalFormatter::try_new(locale.into(), GroupingStrategy::Never.into()).ok()?;
    Some(formatter.format(&number.parse().ok()?).to_string())
}
