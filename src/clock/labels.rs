//! The text that the clock shows when no locale has a string.

use super::TimeOfDay;

/// The twelve earthly branches, which name the double-hours.
pub const BRANCHES: [&str; 12] = ["子", "丑", "寅", "卯", "辰", "巳", "午", "未", "申", "酉", "戌", "亥"];

pub fn builtin_text(branch: &str, time: TimeOfDay) -> String {
    format!("{branch}（{}时）", time.hour())
}
