//! Limits the log lines that strangers can cause, so that they cannot crowd out the others.

use crate::clock::{Monotonic, Span};

const WINDOW: Span = Span::MINUTE;
const LINES_IN_A_WINDOW: u32 = 10;

pub struct LogLimit {
    window_end: Monotonic,
    lines_left: u32,
    left_out: u64,
}

impl LogLimit {
    pub const fn new() -> Self {
        Self { window_end: Monotonic(0), lines_left: 0, left_out: 0 }
    }

    /// If a line may be logged now, this returns how many were left out since the last one.
    pub fn admit(&mut self, now: Monotonic) -> Option<u64> {
        if now >= self.window_end {
            self.window_end = now + WINDOW;
            self.lines_left = LINES_IN_A_WINDOW;
        }
        if self.lines_left == 0 {
            self.left_out += 1;
            return None;
        }
        self.lines_left -= 1;
        Some(std::mem::take(&mut self.left_out))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_window_tells_what_the_last_one_left_out() {
        let mut limit = LogLimit::new();
        let at = |seconds| Monotonic(0) + Span::seconds(seconds);
        assert_eq!((0..60).filter_map(|second| limit.admit(at(second))).collect::<Vec<_>>(), [0; 10]);
        assert_eq!([limit.admit(at(60)), limit.admit(at(60))], [Some(50), Some(0)]);
    }
}
