//! The messages that make up the clock's text: their ids and their length limit.

use std::path::Path;

/// The game's id for the template.
pub const TEMPLATE_ID: u32 = 604;
/// The game's ids for the names of the twelve branches.
pub const BRANCH_IDS: [u32; 12] = [1330, 1331, 1332, 1333, 1334, 1335, 1336, 1337, 1338, 1339, 1340, 1341];
/// The longest that a branch name or a rendered text may be.
pub const MAX_TEXT_CHARS: usize = 256;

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

pub fn is_clock_message(id: &str) -> bool {
    id.starts_with("table-") && table_ids().any(|known| message_id(known) == id)
}

/// Whether `id` looks like a slip for one of ours, as `Table-604`, `table_604` and `table-1342` do.
pub fn is_near_miss(id: &str) -> bool {
    let Some((word, rest)) = id.split_at_checked("table".len()) else { return false };
    let has_a_number = rest.trim_start_matches(['-', '_']).parse::<u32>().is_ok();
    word.eq_ignore_ascii_case("table") && has_a_number && !is_clock_message(id)
}

/// Whether the file has the name that ours have.
pub fn is_clock_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("clock.ftl"))
}
