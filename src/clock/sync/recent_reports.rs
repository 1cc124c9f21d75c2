//! The latest reports that this daemon took itself, from which it learns the game server's drift.

use std::collections::VecDeque;

use crate::clock::drift::Line;
use crate::clock::time::{ClockSample, Span, UnixTime};

/// With whole seconds, the best of this many is about 10 ms late.
const MAX_REPORTS: usize = 256;
/// Fewer tell less than the estimate that was restored, or that another replica shared.
const MIN_REPORTS: usize = 8;

/// This many late reports in a row can show a set-back. So can fewer, if they are rare.
const LATE_RUN: usize = 8;
const RARE_LATE_RUN: usize = 3;
const RARE_LATE_RUN_LASTS: Span = Span::MINUTE;
/// A run shows one if even its best report is this many times as late as is usual.
const LATE_FACTOR: f64 = 2.0;
/// A long run needs less: this, divided by its length. Chance gives that about once in 100,000 runs.
const LATE_FACTOR_TIMES_LENGTH: f64 = 24.0;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RecentReports {
    /// Oldest first, with no other replica's report between them.
    reports: VecDeque<ClockSample>,
}

impl RecentReports {
    /// For when time steps, or a report has gone to another replica.
    pub fn clear(&mut self) {
        self.reports.clear();
    }

    /// Returns the server time at which `report` arrived, once there are enough reports to tell.
    pub(super) fn add(&mut self, report: ClockSample, resolution: Span) -> Option<UnixTime> {
        if self.reports.len() == MAX_REPORTS {
            self.reports.pop_front();
        }
        self.reports.push_back(report);
        let mut line = Line::fit(&self.reports)?;
        if let Some(outdated) = self.count_before_a_set_back(line, resolution) {
            self.reports.drain(..outdated);
            line = Line::fit(&self.reports)?;
        } else if self.reports.len() < MIN_REPORTS {
            return None;
        }
        Some(line.time_at(report.at))
    }

    /// When the game server's clock is set back a little, all reports since seem late.
    fn count_before_a_set_back(&self, line: Line, resolution: Span) -> Option<usize> {
        let newest = self.reports.back()?;
        let mut lateness_before: Span = self.reports.iter().map(|&report| line.lateness_of(report)).sum();
        let mut least_in_run = line.lateness_of(*newest);
        for (before, &first_of_run) in self.reports.iter().enumerate().skip(1).rev() {
            let lateness = line.lateness_of(first_of_run);
            least_in_run = least_in_run.min(lateness);
            lateness_before = lateness_before - lateness;
            let usual = (lateness_before / before as i128).max(resolution / 2);

            let length = self.reports.len() - before;
            let is_rare = length >= RARE_LATE_RUN && newest.at - first_of_run.at >= RARE_LATE_RUN_LASTS;
            let factor = LATE_FACTOR.min(LATE_FACTOR_TIMES_LENGTH / length as f64);
            if (length >= LATE_RUN || is_rare) && least_in_run > usual.scaled(factor) {
                return Some(before);
            }
        }
        None
    }
}
