//! The messages that make up the clock's text: their ids and their length limit.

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
