//! The names of months, weekdays, seasons, cycles, phases and events.

use ::config::ValueKind;

use super::keys::Keys;
use super::layers::RawValue;
use super::values;

const MAX_NAME_CHARS: usize = 64;

pub fn check(name: &str) -> Result<(), String> {
    if name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARS {
        return Err(format!("want a name of 1 to {MAX_NAME_CHARS} characters"));
    }
    Ok(())
}

pub fn read(raw: &RawValue) -> Result<String, String> {
    if matches!(raw.value, ValueKind::Array(_) | ValueKind::Table(_)) {
        return Err("want a name, in quotes".into());
    }
    let name = values::unquoted(raw);
    check(&name)?;
    Ok(name)
}

/// Of an item of a list, which is a name or a table that has one.
pub fn of_item(keys: &mut Keys, item: &str) -> Option<String> {
    if keys.is_table(item) { keys.require(&format!("{item}.name"), "a name", read) } else { keys.get(item, read) }
}
