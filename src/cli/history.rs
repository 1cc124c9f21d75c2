//! The history as lines of text.

use super::output::describe_time;
use crate::proto::{GameInstant, HistoryEntry};

const COLUMNS: usize = 7;

pub fn describe(entries: &[HistoryEntry]) -> Vec<String> {
    if entries.is_empty() {
        return vec!["the history is empty".to_owned()];
    }
    let rows: Vec<_> = entries.iter().map(columns).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; COLUMNS] = std::array::from_fn(width);
    let line = |row: &[String; COLUMNS]| {
        let padded: String = row.iter().zip(widths).map(|(text, width)| format!("{text:<width$}  ")).collect();
        padded.trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// The reason is free text, so it comes last, where it cannot pass for another column.
fn columns(entry: &HistoryEntry) -> [String; COLUMNS] {
    let or_dash = |text: &str| if text.is_empty() { "-".to_owned() } else { text.to_owned() };
    let movement = match (entry.game_time_before, entry.game_time_after) {
        (Some(before), Some(after)) => format!("{} -> {}", describe_instant(before), describe_instant(after)),
        _ => String::new(),
    };
    [
        describe_time(entry.server_time),
        or_dash(&entry.world),
        or_dash(&entry.caller),
        entry.command.clone(),
        or_dash(&movement),
        or_dash(&entry.request_id),
        entry.reason.clone(),
    ]
}

fn describe_instant(GameInstant { day, hour, minute, .. }: GameInstant) -> String {
    format!("day {day} {hour:02}:{minute:02}")
}
