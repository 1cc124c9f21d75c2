//! Refining server time by one report at a time, while there are too few recent ones to learn the drift from. All
//! that this needs is in a checkpoint, so it goes on after a restart and when reports go to several replicas.
//!
//! Every report is a lower bound, so the best estimate is the highest bound seen. Two rules keep an old bound
//! from lasting for ever. It is lowered as fast as a host's clock may drift, and it is replaced by the best of the
//! later reports once enough of them have fallen short of it.

use crate::clock::time::Span;

/// A host's clock may gain one part in this many: 100 ppm.
const MAX_DRIFT_DIVISOR: i128 = 10_000;
/// At this weight the estimate is replaced. A report that falls short by no more than its resolution adds 1.
const MAX_WEIGHT: u32 = 64;
/// The weight of a report that falls short by more than its resolution, and so contradicts the estimate.
const CONTRADICTION_WEIGHT: u32 = 8;
/// A contradiction adds 1 more for each such span since the last report, so that rare reports count for more.
const GAP_PER_EXTRA_WEIGHT: Span = Span::seconds(30);

/// The evidence that the current estimate is too far ahead.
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
