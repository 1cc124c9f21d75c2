//! Estimating server time from reports. Each is a lower bound, since it can arrive late but never early.
//!
//! With enough [`RecentReports`], a line is fitted above them. Until then, each is weighed by itself against an
//! [`Uncertainty`]. That is part of a checkpoint, so it goes on after a restart, and when reports go to several replicas.

use std::collections::VecDeque;

use crate::clock::{ClockSample, DriftFit, Span, UnixTime, max_drift_in};

/// With whole seconds, the best of this many is about 10 ms late.
const MAX_REPORTS: usize = 256;
/// Fewer tell less than the estimate that was restored, or that another replica shared.
const MIN_REPORTS: usize = 8;

/// This many late reports in a row can show a set-back. So can fewer, if they are rare.
const LATE_RUN: usize = 8;
const RARE_LATE_RUN: usize = 3;
const RARE_LATE_RUN_LASTS: Span = Span::MINUTE;

/// The latest reports that this daemon took itself, from which it learns the game server's drift.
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

/// A host's clock may gain one part in this many: 100 ppm.
const MAX_DRIFT_DIVISOR: i128 = 10_000;
/// At this weight the estimate is replaced. A report that falls short by no more than its resolution adds 1.
const MAX_WEIGHT: u32 = 64;
/// The weight of a report that falls short by more than its resolution, and so contradicts the estimate.
const CONTRADICTION_WEIGHT: u32 = 8;
/// A contradiction adds 1 more for each such span since the last report, so that rare reports count for more.
const GAP_PER_EXTRA_WEIGHT: Span = Span::seconds(30);

/// The evidence that the current estimate is too far ahead.
///
/// The best estimate is the highest bound seen, and two rules keep an old bound from lasting for ever. It is lowered as
/// fast as a host's clock may drift, and it is replaced by the best of the later reports once enough of them have
/// fallen short of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Uncertainty {
    pub weight: u32,
    /// How far the best of the reports since the estimate's own fell short of it.
    pub least_shortfall: Option<Span>,
}

impl Uncertainty {
    /// A restored estimate depends on a wall clock, so the first contradiction replaces it.
    pub const RESTORED: Self = Self { weight: MAX_WEIGHT - CONTRADICTION_WEIGHT, least_shortfall: None };

    /// Weighs a report that is `lead` ahead of the estimate and came `gap` after the last one.
    /// Returns how far the estimate moves.
    pub fn weigh(&mut self, lead: Span, resolution: Span, gap: Span) -> Span {
        let max_drift = gap / MAX_DRIFT_DIVISOR;
        let shortfall = -lead - max_drift;
        if shortfall <= Span::ZERO {
            *self = Self::default();
            return lead;
        }
        let least_shortfall = self.least_shortfall.map_or(shortfall, |least| least.min(shortfall));
        self.least_shortfall = Some(least_shortfall);
        let added_weight = if shortfall > resolution {
            CONTRADICTION_WEIGHT.saturating_add(gap.ratio_to(GAP_PER_EXTRA_WEIGHT) as u32)
        } else {
            1
        };
        self.weight = self.weight.saturating_add(added_weight);
        if self.weight < MAX_WEIGHT {
            return -max_drift;
        }
        *self = Self::default();
        -max_drift - least_shortfall
    }
}
