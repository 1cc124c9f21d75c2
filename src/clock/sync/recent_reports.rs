//! The latest reports that this daemon took itself, from which it learns the game server's drift.

use std::collections::VecDeque;

use crate::clock::drift::{DriftFit, max_drift_in};
use crate::clock::time::{ClockSample, Span, UnixTime};

/// With whole seconds, the best of this many is about 10 ms late.
const MAX_REPORTS: usize = 256;
/// Fewer tell less than the estimate that was restored, or that another replica shared.
const MIN_REPORTS: usize = 8;

/// This many late reports in a row can show a set-back. So can fewer, if they are rare.
const LATE_RUN: usize = 8;
const RARE_LATE_RUN: usize = 3;
const RARE_LATE_RUN_LASTS: Span = Span::MINUTE;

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
        if self.shows_a_set_forward(report, resolution) {
            self.clear();
        }
        if self.reports.len() == MAX_REPORTS {
            self.reports.pop_front();
        }
        self.reports.push_back(report);
        let mut line = DriftFit::fit(&self.reports)?;
        if let Some(outdated) = self.count_before_a_set_back(line, resolution) {
            self.reports.drain(..outdated);
            line = DriftFit::fit(&self.reports)?;
        } else if self.reports.len() < MIN_REPORTS {
            return None;
        }
        Some(line.time_at(report.at))
    }

    /// When the game server's clock is set forward a little, a report lies above the line. A fit would take that for drift.
    fn shows_a_set_forward(&self, report: ClockSample, resolution: Span) -> bool {
        let Some((line, last)) = DriftFit::fit(&self.reports).zip(self.reports.back()) else { return false };
        let usual = usual_lateness(self.total_lateness(line), self.reports.len(), resolution);
        // A line is less sure at its end than in its middle: about as sure as the best of a quarter of its reports.
        let by_chance = most_by_chance(usual, self.reports.len().div_ceil(4));
        -line.lateness_of(report) > by_chance + max_drift_in(report.at - last.at)
    }

    /// When it is set back a little, all reports since seem late.
    fn count_before_a_set_back(&self, line: DriftFit, resolution: Span) -> Option<usize> {
        let newest = self.reports.back()?;
        let mut lateness_before_run = self.total_lateness(line);
        let mut least_in_run = line.lateness_of(*newest);
        for count_before_run in (1..self.reports.len()).rev() {
            let first_of_run = self.reports[count_before_run];
            let lateness = line.lateness_of(first_of_run);
            least_in_run = least_in_run.min(lateness);
            lateness_before_run = lateness_before_run - lateness;

            let length = self.reports.len() - count_before_run;
            let is_rare = length >= RARE_LATE_RUN && newest.at - first_of_run.at >= RARE_LATE_RUN_LASTS;
            let usual = usual_lateness(lateness_before_run, count_before_run, resolution);
            if (length >= LATE_RUN || is_rare) && least_in_run > most_by_chance(usual, length) {
                return Some(count_before_run);
            }
        }
        None
    }

    fn total_lateness(&self, line: DriftFit) -> Span {
        self.reports.iter().map(|&report| line.lateness_of(report)).sum()
    }
}

/// Rounding alone makes reports late by half their resolution, even if a few were not.
fn usual_lateness(total: Span, count: usize, resolution: Span) -> Span {
    (total / count as i128).max(resolution / 2)
}

/// How late the best of `count` reports may be by chance: twice what is usual, and less for over 12 of them. Chance
/// gives more about once in 100,000 times.
fn most_by_chance(usual: Span, count: usize) -> Span {
    (usual * 2).min(usual * 24 / count as i128)
}
