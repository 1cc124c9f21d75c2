//! A calendar's `leap_years`.

use super::keys::Keys;
use super::layers::RawValue;
use super::spelling::parse_integer;
use super::values;
use crate::clock::LeapYears;

pub fn read(keys: &mut Keys, key: &str) -> Option<LeapYears> {
    let rules = keys.list(key, 0..=LeapYears::MAX_RULES, "rules", |keys, item| keys.require(item, "a number", rule))?;
    let Some(leap_years) = LeapYears::new(rules) else {
        keys.reject(key, format_args!("want rules that repeat within {} years", LeapYears::MAX_PERIOD));
        return None;
    };
    if let Some(rule) = leap_years.needless_rule() {
        let why =
            "the last rule that divides a year decides, and a negative one says \"not leap\", as in [4, -100, 400]";
        keys.warn(key, format_args!("{rule} has no effect; {why}"));
    }
    Some(leap_years)
}

fn rule(raw: &RawValue) -> Result<i32, String> {
    match parse_integer(&values::unquoted(raw)).map(i32::try_from) {
        Some(Ok(rule)) if rule != 0 => Ok(rule),
        _ => Err("want a number of years, such as 4, or -100 for years that are not leap".to_owned()),
    }
}
