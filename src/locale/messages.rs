//! The messages that make up the clock's texts: their ids and their length limits.

use std::path::Path;

/// The game's id for the template.
pub const TEMPLATE_ID: u32 = 604;
/// The game's ids for the names of the twelve branches.
pub const BRANCH_IDS: [u32; 12] = [1330, 1331, 1332, 1333, 1334, 1335, 1336, 1337, 1338, 1339, 1340, 1341];
/// The longest that a branch name or a rendered text may be.
pub const MAX_TEXT_CHARS: usize = 256;
/// The template of a date.
pub const DATE_ID: &str = "clock-date";
/// Begins the id of a month's, a weekday's, a season's or a phase's name.
const NAME_PREFIX: &str = "clock-name-";
/// The longest that such a name's translation may be. With this, the largest almanac still fits in one message.
pub const MAX_NAME_TEXT_CHARS: usize = 128;

pub fn table_ids() -> impl Iterator<Item = u32> {
    std::iter::once(TEMPLATE_ID).chain(BRANCH_IDS)
}

/// Fluent ids cannot start with a digit.
pub fn message_id(table_id: u32) -> String {
    format!("table-{table_id}")
}

pub fn is_clock_id(id: u32) -> bool {
    table_ids().any(|known| known == id)
}

/// Lower case, with `-` for spaces. An id is ASCII and has no other punctuation, so `Sun's Tür` is `suns-tu00fcr`.
pub fn name_as_id(name: &str) -> String {
    let mut id = String::new();
    for c in name.trim().to_lowercase().chars() {
        match c {
            'a'..='z' | '0'..='9' | '-' | '_' => id.push(c),
            _ if c.is_whitespace() => id.push('-'),
            _ if c.is_ascii() || c == '’' => {}
            _ => id += &format!("u{:04x}", u32::from(c)),
        }
    }
    id
}

pub fn name_message_id(name: &str) -> String {
    format!("{NAME_PREFIX}{}", name_as_id(name))
}

/// Whether it is any message of ours.
pub fn is_clock_message(id: &str) -> bool {
    is_minimap_message(id) || is_almanac_message(id)
}

pub fn is_minimap_message(id: &str) -> bool {
    id.starts_with("table-") && table_ids().any(|known| message_id(known) == id)
}

pub fn is_almanac_message(id: &str) -> bool {
    id == DATE_ID || is_name_message(id)
}

pub fn is_name_message(id: &str) -> bool {
    id.starts_with(NAME_PREFIX) && !id.contains(char::is_uppercase)
}

/// What is wanted instead, if `id` looks like a slip for one of ours, as `table_604` and `clock-name-Full-Moon` do.
pub fn near_miss(id: &str) -> Option<String> {
    let (word, rest) = id.split_at_checked("table".len())?;
    let is_near_a_table =
        word.eq_ignore_ascii_case("table") && rest.trim_start_matches(['-', '_']).parse::<u32>().is_ok();
    if is_clock_message(id) {
        None
    } else if is_near_a_table {
        Some("table-604 or table-1330 to table-1341".to_owned())
    } else if word.eq_ignore_ascii_case("clock") {
        Some(id.to_lowercase().replace('_', "-")).filter(|plain| is_almanac_message(plain))
    } else {
        None
    }
}

/// Whether the file has the name that ours have.
pub fn is_clock_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("clock.ftl"))
}
